"""The sweep's points. Two lines λT − C cross at λ = ΔC/ΔT, which can have 10⁵ digits.

So a point is stored as the two rows that cross, with two floats that enclose its λ. More digits
are computed only when a comparison needs them.
"""

import math
from collections.abc import Mapping, Sequence
from functools import cmp_to_key
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from flint import arb, ctx, fmpq

from exactcmdp.planning.filters import EXACT, Precision
from exactcmdp.planning.valuations import Valuations

Rows: TypeAlias = tuple[int, ...]
Ties: TypeAlias = Mapping[tuple[int, int], Rows]  # the optimal rows of each (h, state) with several


class Event(NamedTuple):
    """A change in one state's optimal rows: those at the point, and those just above it."""

    h: int
    state: int
    at: Rows
    after: Rows


class Crossing(NamedTuple):
    """Where row `steep` overtakes row `flat` at step h, on piece `tail` of step h + 1."""

    valuations: Valuations
    precisions: Sequence[
        Precision
    ]  # at which to compute it, in turn, until a comparison is decided
    h: int
    tail: int
    flat: int
    steep: int


class Point:
    """A λ with low ≤ λ ≤ high. These bounds tighten whenever more digits are computed.

    λ = 0 and λ = 1 have no `crossing`.
    """

    __slots__ = ("_known", "crossing", "events", "high", "low")

    def __init__(self, low: float, high: float, crossing: Crossing | None = None) -> None:
        self.low, self.high, self.crossing = low, high, crossing
        self.events: list[Event] = []
        self._known: dict[Precision, Any] = {} if crossing else {EXACT: fmpq(int(low))}

    def value(self, precision: Precision) -> Any:
        """λ as a ball of that precision, or as an fmpq."""
        if precision not in self._known:
            value: arb | fmpq
            with ctx.workprec(precision or 64):
                if self.crossing is None or EXACT in self._known:
                    value = arb(self._known[EXACT])
                else:
                    valuations, _, h, tail, *rows = self.crossing
                    flat, steep = valuations.q(h, tail, np.array(rows), precision)
                    slope, cost = steep - flat
                    value = fmpq(cost, slope) if precision is EXACT else cost / slope
                self._known[precision] = value
                self._tighten(arb(value))
        return self._known[precision]

    def _tighten(self, ball: arb) -> None:
        if ball.is_finite():
            # float() rounds to the nearest, so one more step outwards is an enclosure.
            self.low = max(self.low, math.nextafter(float(ball.lower()), -math.inf))
            self.high = min(self.high, math.nextafter(float(ball.upper()), math.inf))

    def bounds(self, bits: int | None = None) -> tuple[fmpq, fmpq]:
        """`low` and `high` as fractions, tightened by the ball of `bits` bits if that is given."""
        ball = self.value(bits) if bits else None
        low, high = fmpq(*self.low.as_integer_ratio()), fmpq(*self.high.as_integer_ratio())
        if ball is None or not ball.is_finite():
            return low, high
        middle, radius = ball.mid().fmpq(), ball.rad().fmpq()
        return max(low, middle - radius), min(high, middle + radius)

    @property
    def is_exact(self) -> bool:
        """Whether `exact` is known already."""
        return EXACT in self._known

    @property
    def exact(self) -> fmpq:
        exact: fmpq = self.value(EXACT)
        return exact

    @exact.setter
    def exact(self, value: fmpq) -> None:
        self._known[EXACT] = value

    def weights(self, precision: Precision) -> Sequence[Any]:
        """A positive multiple of (λ, −1), whose product with a row's (T, C) is its score here."""
        if precision is EXACT:
            return self.exact.p, -self.exact.q
        return self.value(precision), -1


def _compare(first: Point, second: Point) -> int:
    if first.high < second.low or second.high < first.low:  # disjoint enclosures prove the order
        return -1 if first.high < second.low else 1
    assert first.crossing is not None
    for precision in first.crossing.precisions:
        a, b = first.value(precision), second.value(precision)
        if a < b or a > b:  # overlapping balls answer False to both
            return -1 if a < b else 1
    return 0


def in_order(points: list[Point]) -> list[Point]:
    """The distinct points by increasing λ. Equal ones become one, with the events of all."""
    distinct: list[Point] = []
    for point in sorted(sorted(points, key=lambda p: p.low), key=cmp_to_key(_compare)):
        if distinct and _compare(distinct[-1], point) == 0:
            distinct[-1].events += point.events
        else:
            distinct.append(point)
    return distinct
