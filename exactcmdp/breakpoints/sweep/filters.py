"""The sweep's filters: quick tests that prove a row worse than another, or prove nothing.

`Filter` is the interface. Each window gets one of the two filters in floats that follow it here,
and perhaps also the one in fixed_point.py. With the filters off it gets none.
"""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from exactcmdp.breakpoints.sweep.lines import Window, block_size
from exactcmdp.breakpoints.sweep.points import Point, Rows
from exactcmdp.planning.floats import ROUNDOFF, FloatBackup
from exactcmdp.planning.steps import Floats, Indexes, Mask, Step

ONE_STATE = np.zeros(1, np.intp)  # the `starts` of a table that has one state's rows


class Filter:
    """The questions that a filter is asked about one window. These answers prove nothing."""

    def __init__(self, window: Window, step: Step, floats: FloatBackup) -> None:
        self._window, self._step, self._floats = window, step, floats
        # Bounds on the error of a difference of two rows, in T and in C.
        self._slope_error, self._cost_error = (2 * floats.error[window.h, :2]).tolist()

    def drop_beaten(self, optimal: Mask) -> None:
        """Clear optimal[point, row] where the row is proved worse than another of its state."""

    def not_beaten_at(self, point: Point, piece: int, rows: range) -> Sequence[int]:
        """Of all the rows of one state, those that may be optimal at a new point in the piece."""
        return rows

    def steepest(self, piece: int, rows: Rows, sign: int) -> Rows:
        """Those of the rows whose slope, times `sign`, may be the greatest."""
        return rows

    def is_steeper(self, piece: int, row: int, other: int) -> bool:
        """True only if the row's slope is proved greater than the other's."""
        return False

    def enclose(self, point: Point, piece: int, flat: int, steep: int) -> None:
        """Tighten the bounds of a new point, at which row `steep` overtakes row `flat`."""


class FloatFilter(Filter):
    """Floats, with one bound on the error of all the rows of a step."""

    def drop_beaten(self, optimal: Mask) -> None:
        step, points, q = self._step, self._window.points, self._window.q
        low, high = np.array([p.low for p in points]), np.array([p.high for p in points])
        pieces = np.minimum(np.arange(len(points)), len(q) - 1)
        size = block_size(len(step.rows))
        for start in range(0, len(points), size):
            block = slice(start, start + size)
            optimal[block] &= self._not_beaten(
                q[pieces[block]], low[block], high[block], step.starts, step.state_of
            )

    def not_beaten_at(self, point: Point, piece: int, rows: range) -> list[int]:
        q = self._window.q[piece : piece + 1, :, rows.start : rows.stop]
        ends = np.array([point.low]), np.array([point.high])
        kept = self._not_beaten(q, *ends, ONE_STATE, np.zeros(len(rows), np.intp))[0]
        return [row for row, is_kept in zip(rows, kept.tolist(), strict=True) if is_kept]

    def steepest(self, piece: int, rows: Rows, sign: int) -> Rows:
        slopes = sign * self._window.q[piece, 0, rows]
        return tuple(np.array(rows)[slopes >= slopes.max() - self._slope_error].tolist())

    def is_steeper(self, piece: int, row: int, other: int) -> bool:
        q = self._window.q
        return bool(q.item(piece, 0, row) - q.item(piece, 0, other) > self._slope_error)

    def enclose(self, point: Point, piece: int, flat: int, steep: int) -> None:
        a, b = self._window.q[piece, :, flat], self._window.q[piece, :, steep]
        slope, cost = (b - a)[:2].tolist()
        slope_error, cost_error = self._difference_errors(a, b)
        # λ = ΔC/ΔT, and both are known to be positive. The factors cover five roundings.
        if cost > cost_error:
            least = (cost - cost_error) / (slope + slope_error)
            point.low = max(point.low, least * (1 - 4 * ROUNDOFF))
        if slope > slope_error:
            most = (cost + cost_error) / (slope - slope_error)
            point.high = min(point.high, most * (1 + 4 * ROUNDOFF))

    def _difference_errors(self, a: Floats, b: Floats) -> list[float]:
        """Bounds on the errors of ΔT and ΔC, for two rows whose columns are a and b."""
        return [self._slope_error, self._cost_error]

    @cached_property
    def _score_error(self) -> float:
        """A bound on the error of the difference of two scores λT − C, for λ ≤ 1."""
        return 2 * self._floats.score_error(self._window.h, np.ones(2))

    def _not_beaten(
        self, q: Floats, low: Floats, high: Floats, starts: Indexes, state_of: Indexes
    ) -> Mask:
        """[point, row], from q[point, column, row] at points that lie between `low` and `high`.

        Scores are compared at `low`. A row is proved worse if it is further behind than the error
        of the scores and the drift together.
        """
        scores = low[:, None] * q[:, 0] - q[:, 1]
        margin = drift(q[:, 0], self._slope_error, high - low, starts) + self._score_error
        bar = np.maximum.reduceat(scores, starts, 1) - margin
        mask: Mask = scores >= bar.take(state_of, axis=1)
        return mask


class PenaltyFilter(FloatFilter):
    """Floats, with a bound for each row, in proportion to its own |T| and |C|.

    Where a few payoffs dwarf the rest, one bound for the whole step would be as large as theirs.
    """

    def _difference_errors(self, a: Floats, b: Floats) -> list[float]:
        errors: list[float] = self._floats.row_errors(self._window.h, (a + b)[2:]).tolist()
        return errors

    def _not_beaten(
        self, q: Floats, low: Floats, high: Floats, starts: Indexes, state_of: Indexes
    ) -> Mask:
        scores = low[:, None] * q[:, 0] - q[:, 1]
        blur = self._floats.row_errors(self._window.h, low[:, None] * q[:, 2] + q[:, 3])
        # From `low` to `high` a score moves by at most the width times |T|. The 2 covers rounding.
        blur += 2 * (high - low)[:, None] * q[:, 2]
        least = np.maximum.reduceat(scores - blur, starts, 1)
        return np.greater_equal(scores + blur, least.take(state_of, axis=1))


def drift(slopes: Floats, slope_error: float, widths: Floats, starts: Indexes) -> Floats:
    """For [point, state], the most that one row can gain on another while λ rises by the width.

    That is the width times the spread of the state's slopes. The factor covers four roundings.
    """
    spread = np.maximum.reduceat(slopes, starts, 1) - np.minimum.reduceat(slopes, starts, 1)
    most: Floats = widths[:, None] * (spread + slope_error) * (1 + 4 * ROUNDOFF)
    return most
