"""Confidence bounds on a failure rate, proved in ball arithmetic."""

import math
from decimal import ROUND_CEILING, ROUND_FLOOR, Context
from fractions import Fraction
from typing import NamedTuple

from flint import arb, ctx, fmpq

from exactcmdp.arithmetic.rationals import Number, Rational, to_count, to_fmpq, to_rational
from exactcmdp.errors import InputError, located
from exactcmdp.support.display import describe

CONFIDENCE = Rational(95, 100)
_EXTRA_DIGITS = 6  # a bound has this many more digits than the number of trials


class Interval(NamedTuple):
    """Bounds on a probability. `str` rounds them outwards, so that what is printed still holds."""

    lower: Rational
    upper: Rational

    def __str__(self) -> str:
        ends = (
            Context(3, rounding).divide(end.numerator, end.denominator).normalize()
            for end, rounding in zip(self, (ROUND_FLOOR, ROUND_CEILING), strict=True)
        )
        return "{:g} to {:g}".format(*ends)


def clopper_pearson(failures: int, trials: int, confidence: Number = CONFIDENCE) -> Interval:
    """The two-sided Clopper–Pearson interval, widened to the nearest short decimals.

    Each end is wrong with probability at most (1 − confidence)/2.

    >>> print(clopper_pearson(0, 1000))
    0 to 0.00369
    >>> print(clopper_pearson(40, 1000, "0.99"))
    0.0257 to 0.0588
    """
    with located("trials"):
        n = to_count(trials)
    with located("failures"):
        k = to_count(failures)
        if k > n:
            raise InputError(f"{describe(k)} is more than the {describe(n)} trials")
    with located("confidence"):
        tail = (1 - to_fmpq(confidence)) / 2
        if not 0 < 2 * tail < 1:
            raise InputError(f"{describe(1 - 2 * tail)} is not strictly between 0 and 1")
    with ctx.workprec(128 + 2 * n.bit_length()):
        return Interval(to_rational(1 - _upper(n - k, n, tail)), to_rational(_upper(k, n, tail)))


def trials_needed(rate: Fraction, confidence: Fraction = CONFIDENCE) -> int:
    """The fewest trials whose upper confidence bound is within `rate`, if none of them fails.

    >>> trials_needed(Fraction(1, 10))
    36
    """
    # Start from a lower bound. A float cannot tell a rate near 1 from 1, so there it is 0.
    count = 0 if 2 * rate > 1 else math.floor(math.log((1 - confidence) / 2) / math.log1p(-rate))
    while clopper_pearson(0, count, confidence).upper > rate:
        count += 1
    return count


def _upper(k: int, n: int, tail: fmpq) -> fmpq:
    """The least p on the grid that is proved to have P[Binomial(n, p) ≤ k] < tail, or else 1."""
    if k == n:
        return fmpq(1)
    grid = 10 ** (len(str(n)) + _EXTRA_DIGITS)
    low, high = k * grid // n, grid  # up to p = k/n the probability is at least 1/2
    while high - low > 1:
        middle = (low + high) // 2
        if _at_most(k, n, fmpq(middle, grid)) < arb(tail):
            high = middle
        else:
            low = middle
    return fmpq(high, grid)


def _at_most(k: int, n: int, p: fmpq) -> arb:
    """A ball whose upper end is at least P[Binomial(n, p) ≤ k], for k/n < p < 1."""
    term = arb.bin_uiui(n, k) * arb(p) ** k * arb(1 - p) ** (n - k)
    odds, total, negligible = arb((1 - p) / p), arb(0), term / 2**50
    for j in range(k, -1, -1):
        if term < negligible:
            # Below the mean the terms only shrink, so none of the j + 1 left is larger.
            return total + (j + 1) * term
        total += term
        term *= odds * j / (n - j + 1)
    return total
