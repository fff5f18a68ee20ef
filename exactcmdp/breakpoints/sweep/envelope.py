"""One step of the sweep: the best rows of each state, all along one window."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from flint import fmpz

from exactcmdp.breakpoints.sweep.comparisons import Comparisons
from exactcmdp.breakpoints.sweep.filters import Filter
from exactcmdp.breakpoints.sweep.lasting import LastingTies, misled
from exactcmdp.breakpoints.sweep.lines import Window
from exactcmdp.breakpoints.sweep.points import Crossing, Event, Point, Rows, in_order
from exactcmdp.planning.steps import Indexes, Mask, Step
from exactcmdp.planning.valuations import Weights


class Refined(NamedTuple):
    """A window after its pieces are cut at the step's own crossings."""

    first: Indexes  # the rows chosen just above the window's first point
    last: Mask  # the rows that are optimal just below its last point
    points: list[Point]  # the window's, and the crossings
    parents: Indexes  # for each piece between those points, the window's piece that holds it


class Envelope:
    """The upper envelope of each state's lines: which rows are highest at each λ of a window.

    The optimal rows at the two ends of a piece decide it. If the ends share rows, exactly those
    are optimal inside. If not, lines cross inside, and each crossing on top is a new point.
    Every comparison goes to the `filters` in turn, and what they leave open to `comparisons`.
    """

    def __init__(
        self,
        window: Window,
        step: Step,
        filters: Sequence[Filter],
        comparisons: Comparisons,
        lasting: LastingTies | None,
    ) -> None:
        self._window, self._h, self._points, self._step = window, window.h, window.points, step
        self._filters, self._comparisons, self._lasting = filters, comparisons, lasting
        self._precisions = comparisons.precisions(window.h)

    def refine(self, below: Mask | None) -> Refined:
        """Find the new points, and add each change of a state's optimal rows to its point's events.

        `below` has the rows that are optimal just below the first point, or is None at λ = 0.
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
        """In order, each (i, state) for which mask[i, row] is set at some row of the state."""
        indexes, rows = np.divmod(np.flatnonzero(mask), mask.shape[1])
        pairs = zip(indexes.tolist(), self._step.state_of[rows].tolist(), strict=True)
        return list(dict.fromkeys(pairs))

    def _rows(self, mask: Mask, state: int) -> Rows:
        return tuple(row for row in self._step.layer.rows_of(state) if mask[row])

    def _optimal_at_points(self) -> Mask:
        """[point, row], for the points that the window came with."""
        step = self._step
        optimal = np.ones((len(self._points), len(step.rows)), bool)
        for filter_ in self._filters:
            filter_.drop_beaten(optimal)
        doubts = np.flatnonzero(optimal.sum(axis=1) > len(step.starts))
        if not len(doubts):
            return optimal
        candidates = optimal[doubts]
        unsure = np.add.reduceat(candidates, step.starts, 1, np.int32) > 1
        lasting = np.zeros_like(unsure)
        if self._lasting:
            lasting = unsure & self._lasting.among(self._window, optimal, doubts)
        asked = unsure & ~lasting
        while asked.any():
            self._settle_points(optimal, doubts, asked)
            lasting &= ~asked
            asked = misled(lasting, candidates != optimal[doubts], step)
        return optimal

    def _settle_points(self, optimal: Mask, points: Indexes, asked: Mask) -> None:
        """Make optimal[point, row] exact for each [one of `points`, state] that is `asked`."""
        step, state_of = self._step, self._step.layer.state_of

        def found_at(place: int) -> int:
            crossing = self._points[points.item(place)].crossing
            return crossing.h if crossing else 0

        # In a stationary model the breakpoints converge, so a new one lies beside the newest.
        # Settling those first lets `_rule_out` settle the rest of their cluster.
        for place in sorted(np.flatnonzero(asked.any(axis=1)).tolist(), key=found_at):
            i = points.item(place)
            if np.count_nonzero(optimal[i]) == len(step.starts):
                continue
            states = asked[place] & (step.count(optimal[i]) > 1)
            unsure = np.flatnonzero(optimal[i] & states[step.state_of])
            best = self._settle(min(i, len(self._points) - 2), unsure.tolist(), self._points[i])
            optimal[i, unsure] = False
            optimal[i, best] = True
            if len(best) < len(unsure):
                winners = {state_of[row]: row for row in best}
                for loser in unsure[~optimal[i, unsure]].tolist():
                    self._rule_out(optimal, i, loser, winners[state_of[loser]])

    def _rule_out(self, optimal: Mask, i: int, loser: int, winner: int) -> None:
        """A row that is worse at point i stays worse, each way, while its gap provably widens."""
        upwards = range(i, len(self._points) - 1), 1, (winner, loser)
        downwards = range(i - 1, -1, -1), 0, (loser, winner)
        for pieces, far_end, pair in upwards, downwards:
            for piece in pieces:
                if not optimal[piece + far_end, loser]:
                    break
                if not any(filter_.is_steeper(piece, *pair) for filter_ in self._filters):
                    break
                optimal[piece + far_end, loser] = False

    def _settle(self, piece: int, rows: list[int], point: Point) -> list[int]:
        return self._maximisers(piece, rows, point.weights)

    def _maximisers(self, piece: int, rows: Sequence[int], weights: Weights) -> list[int]:
        tail = self._window.first_tail + piece
        return self._comparisons.maximisers(self._h, tail, rows, weights, self._precisions)

    def _by_slope(self, piece: int, rows: Rows, sign: int) -> Rows:
        """Of rows tied at a point, those still optimal just above it (sign 1) or below (−1)."""
        for filter_ in self._filters:
            if len(rows) > 1:
                rows = filter_.steepest(piece, rows, sign)
        if len(rows) == 1:
            return rows
        weights = fmpz(sign), fmpz(0)
        return tuple(self._maximisers(piece, rows, lambda _: weights))

    def _crossing(self, piece: int, flat: int, steep: int) -> Point:
        tail = self._window.first_tail + piece
        crossing = Crossing(self._comparisons, self._precisions, self._h, tail, flat, steep)
        point = Point(self._points[piece].low, self._points[piece + 1].high, crossing)
        for filter_ in self._filters:
            filter_.enclose(point, piece, flat, steep)
        return point

    def _crossings(self, piece: int, state: int, first: Rows, last: Rows) -> list[Point]:
        """The breakpoints of one state inside a piece, where `first` leads at first, and `last` at
        the end. The rows of one tuple have one line.

        Where two lines of the envelope cross, either they are on top, or a third line is.
        """
        rows = self._step.layer.rows_of(state)
        points, gaps, tries = [], [(first, last)], 0
        while gaps:
            flat, steep = gaps.pop()
            # Each line of the envelope opens at most two gaps. More means that a filter lied.
            tries += 1
            assert tries <= 2 * len(rows), "the envelope has more corners than lines"
            point = self._crossing(piece, flat[0], steep[0])
            near = set(rows).intersection(
                *(filter_.not_beaten_at(point, piece, rows) for filter_ in self._filters)
            )
            # The two lines meet here by construction, so one row stands for both.
            tied = {*flat, *steep}
            rivals = {flat[0] if row in tied else row for row in near}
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
