"""What decides a comparison of the sweep that the floats leave open.

A *close call* is a comparison in which one row is worse, but by too little for floats to prove.
Balls value one piece at a time, which suits a few of those. But a penalty of 10³⁰, or noise of
10⁻¹⁵, makes close calls of most comparisons. The sweep then also carries all the pieces in fixed
point, which settles them in bulk and gives a ball for any piece without going through later steps.
"""

from collections.abc import Sequence
from fractions import Fraction
from functools import cache
from itertools import pairwise
from typing import TYPE_CHECKING

import numpy as np
from flint import arb, fmpq

from exactcmdp.arithmetic.scaling import exponent_of
from exactcmdp.planning.filters import EXACT, Precision, filters_enabled, ladder
from exactcmdp.planning.fixed import FixedBackup
from exactcmdp.planning.steps import Floats, Indexes, Mask, Numbers, Step, numbers
from exactcmdp.planning.valuations import Tails, Valuations, Weights

if TYPE_CHECKING:
    from exactcmdp.breakpoints.sweep.envelope import Window
    from exactcmdp.breakpoints.sweep.points import Point

# Measured on FrozenLake 8x8: a backup in balls takes 0.4 ms, and fixed point 0.05 ms a piece, after
# about 6 ms for the window. The balls may cost that much before the sweep starts again.
_PIECES_A_BACKUP = 8
_PIECES_A_WINDOW = 128
_SPARE_BITS = 60  # below the least difference of two payoffs; the error takes about 20 of them
_MOST_BITS = 400  # the time grows as the square of the bits, and closer calls are left to balls


class TooManyCloseCalls(Exception):
    """The sweep should start again, with `FixedStages`."""


class Stages(Valuations):
    """The values of the pieces, in balls and in integers. A tail is named by its piece."""

    def __init__(self, steps: Sequence[Step], alpha: Fraction, tails: Tails) -> None:
        super().__init__(steps, alpha, tails)
        self._backups = self._credit = 0

    def stages(self, h: int) -> list[Precision]:
        return ladder(self.bits(h))

    def hold(self, window: "Window | None") -> None:
        """Take up a window, or with None end the sweep."""
        self._credit += len(window.q) + _PIECES_A_WINDOW if window else 0

    def backup(
        self, h: int, rows: Indexes, following: Numbers | None, precision: Precision = EXACT
    ) -> Numbers:
        self._backups += 1
        return super().backup(h, rows, following, precision)

    def maximisers(
        self, h: int, tail: int, rows: Sequence[int], weights: Weights, stages: Sequence[Precision]
    ) -> list[int]:
        before = self._backups
        best = super().maximisers(h, tail, rows, weights, stages)
        if filters_enabled() and len(best) < len(rows):  # a tie would need integers in any case
            self.note_close_call(self._backups - before)
        return best

    def note_close_call(self, backups: int) -> None:
        self._credit -= backups * _PIECES_A_BACKUP
        if self._credit < 0:
            raise TooManyCloseCalls


class FixedStages(Stages):
    """The same, after a first stage that reads the held window in fixed point."""

    def __init__(self, steps: Sequence[Step], alpha: Fraction, tails: Tails) -> None:
        super().__init__(steps, alpha, tails)
        self.fixed = FixedBackup(steps, alpha, min(_payoff_range(steps) + _SPARE_BITS, _MOST_BITS))
        self.precision = self.fixed.digits.bits
        self._place = cache(self._place_of)
        self._window: Window | None = None

    def hold(self, window: "Window | None") -> None:
        self._window = window

    def note_close_call(self, backups: int) -> None:
        pass

    def stages(self, h: int) -> list[Precision]:
        finer = (p for p in super().stages(h) if p is None or p > self.precision)
        return [self.precision, *finer]

    def q(self, h: int, tail: int, rows: Indexes, precision: Precision = EXACT) -> Numbers:
        window, fixed = self._window, self.fixed
        if precision != self.precision or not window or window.h != h or window.fixed is None:
            return super().q(h, tail, rows, precision)
        assert tail >= window.first_tail, (
            "a point of an earlier window was valued when it was found"
        )
        later = window.fixed[..., tail - window.first_tail, None]
        raw = np.array([fixed.expected(h, row, later) for row in rows.tolist()])
        raw += fixed.payoffs(self._steps[h])[rows]
        middles = fixed.digits.joined(fixed.digits.carried(raw[..., 0].transpose(2, 0, 1)))
        radius = fixed.error[h], -fixed.shift
        return numbers([arb((x, -fixed.shift), radius) for x in middles.flat]).reshape(-1, 2)

    def _place_of(self, point: "Point") -> tuple[int, float]:
        """A number just below the point, in fixed point, and how far below it may be."""
        low, high = point.bounds(self.precision)
        start = (low * 2**self.precision).floor()
        return int(start), float(high - fmpq(start, 2**self.precision))

    def scores(self, points: Sequence["Point"], pieces: Indexes) -> "Scores":
        """The scores at some points of the held window, each of which touches its piece."""
        window = self._window
        assert window is not None and window.fixed is not None
        starts, widths = zip(*map(self._place, points), strict=True)
        lambdas = self.fixed.digits.split(numbers(starts), self.fixed.digits.count + 1)
        later = window.fixed.take(pieces, axis=-1)
        return Scores(self.fixed, window.h, self._steps[window.h], later, lambdas, np.array(widths))


class Scores:
    """The filter in fixed point: λT − C for the rows of one step, at several points.

    A score is backed up from the next step's scores, just below λ. It is off by the errors of T and
    of C and by that of a product, so a lead is off by at most 6 errors. The true λ is higher by at
    most `widths`, and the caller bounds the drift up to there. Doubling covers the last roundings.
    """

    def __init__(
        self, fixed: FixedBackup, h: int, step: Step, later: Floats, lambdas: Floats, widths: Floats
    ) -> None:
        self._fixed, self._h, self._step = fixed, h, step
        self._lambdas, self.widths = lambdas, widths
        self._later = np.empty_like(later[:1])
        for scores, slopes, costs in zip(self._later[0, :-1], *later, strict=False):
            raw = fixed.digits.times(lambdas, slopes)
            raw[1:] -= costs
            scores[:] = fixed.digits.carried(raw)
        self._later[0, -1] = self._later[0, :-1].sum(axis=0)

    def beaten(self, state: int, at: Indexes, drift: Floats) -> Mask:
        """Which [row, point] of a state are proved worse than another, at the points `at`."""
        fixed, digits, rows = self._fixed, self._fixed.digits, self._step.layer.rows_of(state)
        slopes, costs = fixed.payoffs(self._step)[rows.start : rows.stop].transpose(1, 2, 0, 3)
        scores = digits.times(self._lambdas[:, at], slopes[1:]) - costs
        for place, row in enumerate(rows):
            scores[:, place] += fixed.expected(self._h, row, self._later)[0][:, at]
        leader = digits.rounded(scores - scores[:, :1]).argmax(axis=0)
        lead = digits.rounded(scores[:, None, leader, np.arange(len(at))] - scores) / digits.base
        beaten: Mask = lead > 2 * (6 * fixed.error[self._h] + drift)
        return beaten


def _payoff_range(steps: Sequence[Step]) -> int:
    """The bits from the largest payoff down to the least difference between neighbouring rows."""
    columns = [column for step in set(steps) for column in (step.layer.reward, step.columns[1])]
    largest = exponent_of(columns)
    gaps = (
        (a - b).bit_length() - column.denominator.bit_length()
        for column in columns
        for a, b in pairwise(column.numerators)
        if a != b
    )
    return largest - min(gaps, default=largest)
