"""One step of the sweep: the best rows of each state, all along one window."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from flint import fmpz

from exactcmdp.breakpoints.sweep.comparisons import FixedStages, Stages
from exactcmdp.breakpoints.sweep.points import Crossing, Event, Point, Rows, in_order
from exactcmdp.planning.filters import filters_enabled
from exactcmdp.planning.floats import ROUNDOFF, FloatBackup
from exactcmdp.planning.steps import Floats, Indexes, Mask, Step
from exactcmdp.planning.valuations import Weights

_BLOCK_ENTRIES = 2**16  # work on this many floats at a time, so that they stay in the cache
_ONE_STATE = np.zeros(1, np.intp)  # the `starts` of a table with one state's rows


def block_size(width: int) -> int:
    return max(1, _BLOCK_ENTRIES // width)


class Window(NamedTuple):
    """A run of the pieces that the steps after h leave, with the lines of step h on them."""

    h: int
    points: list[Point]  # the ends of the pieces
    q: Floats  # q[piece] holds the floats of (T, C) for each row; beside a penalty, their sizes too
    first_tail: int  # the number of its first piece among all those of step h + 1
    share: float = 1.0  # its part of the step's work
    fixed: Floats | None = None  # the next step's values on each piece, if fixed point is in use


class Refined(NamedTuple):
    first: Indexes  # the rows chosen just above the window's first point
    last: Mask  # the rows that are optimal just below its last point
    points: list[Point]  # the old and the new
    parents: Indexes  # the window's old piece that holds each new one


class Envelope:
    """The upper envelope of each state's lines: which rows are highest at each λ of a window.

    The optimal rows at the two ends of a piece decide it. If the ends share rows, exactly those
    are optimal inside. If not, lines cross inside, and each crossing on top is a new point.
    """

    def __init__(self, window: Window, step: Step, floats: FloatBackup, valuations: Stages) -> None:
        h, self._points, self._q, self._first_tail, *_ = window
        self._h, self._step = h, step
        self._valuations = valuations
        self._stages = valuations.stages(h)
        self._filtered = filters_enabled()
        # Bounds on the errors of a difference of two rows: in T, in C, and in λT − C for λ ≤ 1.
        self._slope_error, self._cost_error = (2 * floats.error[h, :2]).tolist()
        self._score_error = 2 * floats.score_error(h, np.array([1.0, 1, 0, 0])[: self._q.shape[1]])
        self._floats, self._sized = floats, self._q.shape[1] > 2

    def refine(self, below: Mask | None) -> Refined:
        """Find the new points, and add each change of a state's optimal rows to its point's events.

        `below` is the `last` of this step's previous window, or None at λ = 0.
        """
        step, points = self._step, self._points
        at = self._optimal_at_points()
        after = at[:-1] & at[1:]  # just above point i
        before = after.copy()  # just below point i + 1
        inside: dict[int, list[Point]] = {}
        for piece, state in self._pairs(at[:-1] ^ after):
            if self._rows(after[piece], state):
                continue  # it loses a row here, and keeps another
            ends = self._rows(at[piece], state), self._rows(at[piece + 1], state)
            first, last = self._by_slope(piece, ends[0], 1), self._by_slope(piece, ends[1], -1)
            after[piece, first] = before[piece, last] = True
            inside.setdefault(piece, []).extend(self._crossings(piece, state, first, last))

        changed = np.zeros_like(at)
        changed[:-1] |= at[:-1] ^ after
        changed[1:] |= at[1:] ^ before
        # At λ = 0, the ties that are there from the start count as changes.
        changed[0] |= (step.count(at[0]) > 1)[step.state_of] if below is None else at[0] ^ below
        if points[-1].crossing:  # the next window begins there, and knows both sides
            changed[-1] = False
        for i, state in self._pairs(changed):
            above = self._rows(after[i], state) if i < len(after) else ()
            points[i].events.append(Event(self._h, state, self._rows(at[i], state), above))

        refined, splits = [], np.ones(len(after), np.intp)
        for piece, point in enumerate(points):
            refined.append(point)
            if piece in inside:
                new = in_order(inside[piece])
                refined += new
                splits[piece] += len(new)
        parents = np.arange(len(after)).repeat(splits)
        return Refined(step.first(after[0]), before[-1].copy(), refined, parents)

    def _pairs(self, mask: Mask) -> list[tuple[int, int]]:
        """In order, each (index, state) that has a row in the sparse mask[index, row]."""
        indexes, rows = np.divmod(np.flatnonzero(mask), mask.shape[1])
        pairs = zip(indexes.tolist(), self._step.state_of[rows].tolist(), strict=True)
        return list(dict.fromkeys(pairs))

    def _rows(self, mask: Mask, state: int) -> Rows:
        return tuple(row for row in self._step.layer.rows_of(state) if mask[row])

    def _not_beaten(
        self, q: Floats, low: Floats, high: Floats, starts: Indexes, state_of: Indexes
    ) -> Mask:
        """The rows that floats cannot prove worse at each point, from q[point, column, row].

        Scores are compared at the low end of the enclosure. A row is proved worse if it is further
        behind than the error of the scores and the drift together.
        """
        slopes = q[:, 0]
        if not self._filtered:
            return np.ones(slopes.shape, bool)
        scores = low[:, None] * slopes - q[:, 1]
        if self._sized:
            # One bound for all the rows would be the penalty's. So each row has its own error, and
            # moves by at most the width times its slope's size, doubled for the rounding of that.
            blur = self._floats.row_errors(self._h, low[:, None] * q[:, 2] + q[:, 3])
            blur += 2 * (high - low)[:, None] * q[:, 2]
            least = np.maximum.reduceat(scores - blur, starts, 1)
            return np.greater_equal(scores + blur, least.take(state_of, axis=1))
        drift = self._drift(slopes, high - low, starts)
        bar = np.maximum.reduceat(scores, starts, 1) - (drift + self._score_error)
        mask: Mask = scores >= bar.take(state_of, axis=1)
        return mask

    def _drift(self, slopes: Floats, widths: Floats, starts: Indexes) -> Floats:
        """For [point, state], a bound on what a row can gain on another over that width of λ.

        It is the width times the spread of the state's slopes. The factor covers four roundings.
        """
        spread = np.maximum.reduceat(slopes, starts, 1) - np.minimum.reduceat(slopes, starts, 1)
        drift: Floats = widths[:, None] * (spread + self._slope_error) * (1 + 4 * ROUNDOFF)
        return drift

    def _optimal_at_points(self) -> Mask:
        step, points = self._step, self._points
        low, high = np.array([p.low for p in points]), np.array([p.high for p in points])
        pieces = np.minimum(np.arange(len(points)), len(self._q) - 1)
        optimal = np.empty((len(points), len(step.rows)), bool)
        size = block_size(len(step.rows))
        for start in range(0, len(points), size):
            block = slice(start, start + size)
            optimal[block] = self._not_beaten(
                self._q[pieces[block]], low[block], high[block], step.starts, step.state_of
            )
        if isinstance(self._valuations, FixedStages):
            self._drop_in_fixed_point(self._valuations, optimal, pieces)
        in_doubt = np.flatnonzero(optimal.sum(axis=1) > len(step.starts)).tolist()
        if self._filtered:
            # In a stationary model the breakpoints converge, so a new one lies beside the newest.
            # Settling those first lets `_rule_out` settle the rest of their cluster.
            in_doubt.sort(key=lambda i: crossing.h if (crossing := points[i].crossing) else 0)
        for i in in_doubt:
            if np.count_nonzero(optimal[i]) == len(step.starts):
                continue
            unsure = np.flatnonzero(optimal[i] & (step.count(optimal[i]) > 1)[step.state_of])
            best = self._settle(int(pieces[i]), unsure.tolist(), points[i])
            optimal[i, unsure] = False
            optimal[i, best] = True
            if self._filtered and len(best) < len(unsure):
                winners = {step.layer.state_of[row]: row for row in best}
                for loser in unsure[~optimal[i, unsure]].tolist():
                    self._rule_out(optimal, i, loser, winners[step.layer.state_of[loser]])
        return optimal

    def _drop_in_fixed_point(self, stages: FixedStages, optimal: Mask, pieces: Indexes) -> None:
        """Clear optimal[point, row] wherever fixed point proves the row worse."""
        step = self._step
        doubts = np.flatnonzero(optimal.sum(axis=1) > len(step.starts))
        if step.moves is None or not len(doubts):
            return
        scores = stages.scores([self._points[i] for i in doubts.tolist()], pieces[doubts])
        widths = np.ldexp(
            scores.widths, self._floats.exponents[0] + stages.fixed.shift
        )  # to its units
        unsure = step.count(optimal[doubts].T.copy()) > 1
        for state in np.flatnonzero(unsure.any(axis=1)).tolist():
            at, rows = doubts[unsure[state]], slice(*step.layer.starts[state : state + 2])
            drift = self._drift(self._q[pieces[at], 0, rows], widths[unsure[state]], _ONE_STATE)
            optimal[at, rows] &= ~scores.beaten(state, np.flatnonzero(unsure[state]), drift[:, 0]).T

    def _rule_out(self, optimal: Mask, i: int, loser: int, winner: int) -> None:
        """A row that is worse at point i stays worse for as long as floats prove its gap widens."""
        slopes = self._q[:, 0]
        for sign, pieces in (1, range(i, len(slopes))), (-1, range(i - 1, -1, -1)):
            for piece in pieces:
                far_end = piece + (sign > 0)
                widening = sign * (slopes.item(piece, winner) - slopes.item(piece, loser))
                if widening <= self._slope_error or not optimal[far_end, loser]:
                    break
                optimal[far_end, loser] = False

    def _settle(self, piece: int, rows: list[int], point: Point) -> list[int]:
        return self._maximisers(piece, rows, point.weights)

    def _maximisers(self, piece: int, rows: Sequence[int], weights: Weights) -> list[int]:
        tail = self._first_tail + piece
        return self._valuations.maximisers(self._h, tail, rows, weights, self._stages)

    def _by_slope(self, piece: int, rows: Rows, sign: int) -> Rows:
        """Of rows tied at a point, those still optimal just above it (sign 1) or below (−1)."""
        if len(rows) > 1 and self._filtered:
            slopes = sign * self._q[piece, 0, rows]
            rows = tuple(np.array(rows)[slopes >= slopes.max() - self._slope_error].tolist())
        if len(rows) == 1:
            return rows
        weights = fmpz(sign), fmpz(0)
        return tuple(self._maximisers(piece, rows, lambda _: weights))

    def _crossing(self, piece: int, flat: int, steep: int) -> Point:
        low, high = self._points[piece].low, self._points[piece + 1].high
        crossing = Crossing(self._valuations, self._h, self._first_tail + piece, flat, steep)
        point = Point(low, high, crossing)
        if self._filtered:
            a, b = self._q[piece, :, flat], self._q[piece, :, steep]
            slope, cost = (b - a)[:2].tolist()
            slope_error, cost_error = self._slope_error, self._cost_error
            if self._sized:
                slope_error, cost_error = self._floats.row_errors(self._h, (a + b)[2:]).tolist()
            # λ = ΔC/ΔT, and both are known to be positive. The factors cover five roundings.
            if cost > cost_error:
                least = (cost - cost_error) / (slope + slope_error)
                point.low = max(low, least * (1 - 4 * ROUNDOFF))
            if slope > slope_error:
                most = (cost + cost_error) / (slope - slope_error)
                point.high = min(high, most * (1 + 4 * ROUNDOFF))
        if isinstance(self._valuations, FixedStages):
            point.value(self._valuations.precision)  # cheap only while this window is held
        return point

    def _crossings(self, piece: int, state: int, first: Rows, last: Rows) -> list[Point]:
        """The breakpoints of one state inside a piece. Rows in one tuple lie on one line."""
        rows = self._step.layer.rows_of(state)
        q = self._q[piece : piece + 1, :, rows.start : rows.stop]
        one_state = np.zeros(len(rows), np.intp)
        points, gaps, tries = [], [(first, last)], 0
        while gaps:
            flat, steep = gaps.pop()
            # Each line of the envelope opens at most two gaps. More means that a filter lied.
            tries += 1
            assert tries <= 2 * len(rows), "the envelope has more corners than lines"
            point = self._crossing(piece, flat[0], steep[0])
            ends = np.array([point.low]), np.array([point.high])
            near = np.flatnonzero(self._not_beaten(q, *ends, _ONE_STATE, one_state)[0])
            # The two lines meet here by construction, so one row stands for both.
            tied = {*flat, *steep}
            rivals = {flat[0] if row in tied else row for row in (near + rows.start).tolist()}
            best = tuple(self._settle(piece, sorted(rivals), point))
            if flat[0] in best:
                at, after = tuple(sorted(tied.union(best))), steep
            else:
                at, after = best, self._by_slope(piece, best, 1)
                below = self._by_slope(piece, best, -1)
                gaps += [(flat, below), (after, steep)]
                if below == after:
                    continue
                point = self._crossing(piece, below[0], after[0])
            point.events.append(Event(self._h, state, at, after))
            points.append(point)
        return points
