"""The filter in fixed point, for a model in which floats leave most comparisons open.

An unavoidable penalty of 10³⁰, or noise of 10⁻¹⁵, makes such a model. The sweep then also carries
the values of every piece in fixed point. They settle close calls in bulk, and give a ball for any
row of the present window without going through the later steps.
"""

from collections.abc import Sequence
from fractions import Fraction
from functools import cache
from itertools import pairwise

import numpy as np
from flint import arb, fmpq

from exactcmdp.arithmetic.scaling import exponent_of
from exactcmdp.breakpoints.sweep.comparisons import Comparisons
from exactcmdp.breakpoints.sweep.filters import ONE_STATE, Filter, drift
from exactcmdp.breakpoints.sweep.lines import Window
from exactcmdp.breakpoints.sweep.points import Point
from exactcmdp.planning.filters import EXACT, Precision
from exactcmdp.planning.fixed import FixedBackup
from exactcmdp.planning.floats import FloatBackup
from exactcmdp.planning.steps import Floats, Indexes, Mask, Numbers, Step, numbers
from exactcmdp.planning.valuations import Tails

_SPARE_BITS = 60  # below the least difference of two payoffs; the error takes about 20 of them
_MOST_BITS = 400  # the time grows as the square of the bits, and closer calls are left to balls


class FixedPointComparisons(Comparisons):
    """The first ball that a comparison tries is read from the held window's fixed point."""

    def __init__(self, steps: Sequence[Step], alpha: Fraction, tails: Tails) -> None:
        super().__init__(steps, alpha, tails)
        self.fixed = FixedBackup(steps, alpha, min(_payoff_range(steps) + _SPARE_BITS, _MOST_BITS))
        self.precision = self.fixed.digits.bits
        self.place = cache(self._place_of)
        self._window: Window | None = None

    def hold(self, window: Window | None) -> None:
        self._window = window

    def note_close_call(self, backups: int) -> None:
        pass

    def precisions(self, h: int) -> list[Precision]:
        finer = (p for p in super().precisions(h) if p is None or p > self.precision)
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

    def _place_of(self, point: Point) -> tuple[int, float]:
        """The point's λ rounded down to fixed point, and a bound on what that took off."""
        low, high = point.bounds(self.precision)
        start = (low * 2**self.precision).floor()
        return int(start), float(high - fmpq(start, 2**self.precision))


class FixedPointFilter(Filter):
    """Drops rows that the filter in floats has kept, and encloses each new point more tightly."""

    def __init__(
        self, window: Window, step: Step, floats: FloatBackup, comparisons: FixedPointComparisons
    ) -> None:
        super().__init__(window, step, floats)
        self._comparisons = comparisons

    def drop_beaten(self, optimal: Mask) -> None:
        window, step, fixed = self._window, self._step, self._comparisons.fixed
        doubts = np.flatnonzero(optimal.sum(axis=1) > len(step.starts))
        if window.fixed is None or not len(doubts):  # the last step is left to the balls
            return
        places = (self._comparisons.place(window.points[i]) for i in doubts.tolist())
        lows, gaps = zip(*places, strict=True)
        lambdas = fixed.digits.split(numbers(lows), fixed.digits.count + 1)
        pieces = np.minimum(doubts, len(window.q) - 1)
        scores = _Scores(fixed, window.h, step, window.fixed.take(pieces, axis=-1), lambdas)
        # Scaled so that a width times a slope in floats comes out in units of the last digit.
        widths = np.ldexp(gaps, self._floats.exponents[0] + fixed.shift)
        unsure = step.count(optimal[doubts].T.copy()) > 1
        for state in np.flatnonzero(unsure.any(axis=1)).tolist():
            at, rows = np.flatnonzero(unsure[state]), slice(*step.layer.starts[state : state + 2])
            most = drift(window.q[pieces[at], 0, rows], self._slope_error, widths[at], ONE_STATE)
            optimal[doubts[at], rows] &= ~scores.beaten(state, at, most[:, 0]).T

    def enclose(self, point: Point, piece: int, flat: int, steep: int) -> None:
        point.value(self._comparisons.precision)  # cheap only while this window is held


class _Scores:
    """λT − C in fixed point, for the rows of one step at several points.

    Each λ is rounded down, and a score is backed up from the next step's scores there. It is off by
    the errors of T and of C and by that of a product, so the difference of two is off by at most 6
    errors. The caller bounds the drift up to the true λ. Doubling covers the last roundings.
    """

    def __init__(
        self, fixed: FixedBackup, h: int, step: Step, later: Floats, lambdas: Floats
    ) -> None:
        self._fixed, self._h, self._step, self._lambdas = fixed, h, step, lambdas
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
    """About log₂ of the largest payoff over the least difference between neighbouring rows."""
    columns = [column for step in set(steps) for column in (step.layer.reward, step.columns[1])]
    largest = exponent_of(columns)
    gaps = (
        (a - b).bit_length() - column.denominator.bit_length()
        for column in columns
        for a, b in pairwise(column.numerators)
        if a != b
    )
    return largest - min(gaps, default=largest)
