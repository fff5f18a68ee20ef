"""The search for the least N from which Algorithm 1 fails at a rate of at most δ.

It assumes that there is one such threshold: that the rate is above δ at every smaller N, and within
δ at every other. A few trials at each N first find the threshold roughly. They decide nothing.
Then at most ten N get fresh trials, each judged by its two-sided 99% interval. An N can be
misjudged in only one direction, so all ten judgements hold with probability 1 − 10·0.005 = 95%.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import lru_cache
from itertools import pairwise
from statistics import NormalDist
from typing import TypeAlias

from exactcmdp.arithmetic.rationals import Rational
from exactcmdp.studies.learning_curve import CurvePoint
from exactcmdp.support.display import exact_text
from exactcmdp.trials.statistics import Interval, clopper_pearson, trials_needed

Measure: TypeAlias = Callable[[int], CurvePoint]  # runs trials at one N

MAX_POINTS = 10
POINT_CONFIDENCE = Rational(99, 100)
SCOUT_STRIDE = 8
_SCOUT_HALVINGS = 3  # which leave a factor of 8^(1/8) ≈ 1.3
# The least factor by which N moves outwards. Each later factor is the square of the last.
_FIRST_STRIDE = Rational(4, 3)
_NARROW = Rational(3, 2)  # two N within this factor get no other between them
_BELOW_ONE = math.nextafter(1, 0)


_interval = lru_cache(maxsize=1024)(clopper_pearson)  # the search asks again after each N


def failure_interval(point: CurvePoint) -> Interval:
    return _interval(point.failures, point.trials, POINT_CONFIDENCE)


def least_trials(delta: Fraction) -> int:
    """The fewest trials at one N that can show a rate within δ."""
    return trials_needed(delta, POINT_CONFIDENCE)


@dataclass(frozen=True)
class Measured:
    """The trials of one search, by increasing N, and the threshold that they show."""

    points: tuple[CurvePoint, ...]
    scouts: tuple[CurvePoint, ...]  # the few trials that chose where to look
    delta: Rational

    @property
    def too_few(self) -> int | None:
        """The greatest N that is shown to fail more often than δ."""
        failing = (_size(p) for p in self.points if failure_interval(p).lower > self.delta)
        return max(failing, default=None)

    @property
    def enough(self) -> int | None:
        """The least N beyond that, which is shown to fail within δ."""
        return next((N for N in self._passing if (self.too_few or 0) < N), None)

    @property
    def interval(self) -> tuple[int, int | None]:
        """The threshold lies within these, at 95% confidence. None is no upper end."""
        return (self.too_few or 0) + 1, self.enough

    @property
    def is_contradicted(self) -> bool:
        """Whether a smaller N passed where a larger one failed, against the assumption."""
        return any((self.too_few or 0) > N for N in self._passing)

    @property
    def N(self) -> int | None:
        """An estimate, between the last N whose observed rate is above δ and the next one tried."""
        least, most = self.interval
        if most is None:
            return None
        points = [p for p in self.points if least - 1 <= _size(p) <= most]
        crossings = [pair for pair in pairwise(points) if _seems_to_fail(pair[0], self.delta)]
        if not crossings:
            return _size(points[0])
        return min(most, max(least, _interpolated(*crossings[-1], self.delta)))

    @property
    def _passing(self) -> list[int]:
        return [_size(p) for p in self.points if failure_interval(p).upper <= self.delta]

    def to_json(self) -> dict[str, object]:
        return {
            "N": self.N and exact_text(self.N),
            "interval": [end and exact_text(end) for end in self.interval],
            "contradicted": self.is_contradicted,
            "points": [point.to_json() for point in self.points],
            "scouts": [point.to_json() for point in self.scouts],
        }


def search(scout: Measure, measure: Measure, delta: Rational, start: int, most: int) -> Measured:
    """Look from `start` downwards, or if that fails upwards to `most`.

    The trials of `scout` must be independent of those of `measure`.
    """
    N: int | None
    N, scouts = _scouted(scout, delta, start, most)
    found = Measured((), scouts, delta)
    while N is not None and len(found.points) < MAX_POINTS:
        found = Measured(tuple(sorted((*found.points, measure(N)), key=_size)), scouts, delta)
        N = _next_size(found, most)
    return found


def _scouted(
    scout: Measure, delta: Rational, start: int, most: int
) -> tuple[int, tuple[CurvePoint, ...]]:
    """A rough threshold and its trials. It comes down from above, as a small N may be lucky."""
    points: dict[int, CurvePoint] = {}

    def fails(N: int) -> bool:
        if N not in points:
            points[N] = scout(N)
        return _seems_to_fail(points[N], delta)

    low = high = start
    while fails(high) and high < most:
        low, high = high, min(most, high * SCOUT_STRIDE)
    while not fails(low) and low > 1:
        low, high = _rounded(max(1, low // SCOUT_STRIDE)), low
    if fails(high):
        rough = high
    elif not fails(low):  # nothing seems to fail, so look where it came closest
        rough = max(sorted(points), key=lambda N: points[N].failures)
    else:
        for _ in range(_SCOUT_HALVINGS):
            middle = _between(low, high)
            low, high = (middle, high) if fails(middle) else (low, middle)
        rough = _between(low, high)
    return rough, tuple(points[N] for N in sorted(points))


def _next_size(found: Measured, most: int) -> int | None:
    """The next N to try, or None to stop.

    It goes outwards until one N is shown to be enough and one too few, and then between those.
    """
    sizes, too_few, enough = list(map(_size, found.points)), found.too_few, found.enough
    if enough is None:
        return None if sizes[-1] >= most else min(most, _beyond(sizes[-2:]))
    if too_few is None and sizes[0] > 1:
        return _beyond(sizes[1::-1], downwards=True)
    gaps = list(pairwise(N for N in sizes if (too_few or 1) <= N <= enough))
    wide = [(a, b) for a, b in gaps[:1] + gaps[-1:] if b > a * _NARROW and b > a + 1]
    return _between(*max(wide, key=lambda gap: Rational(gap[1], gap[0]))) if wide else None


def _beyond(last: Sequence[int], downwards: bool = False) -> int:
    """The next N outwards. `last` holds the outermost one or two so far, the outermost last."""
    stride = max(_FIRST_STRIDE, Rational(max(last), min(last)) ** 2)
    N = last[-1]
    if downwards:
        return max(1, min(N - 1, _rounded(int(N / stride))))
    return max(N + 1, _rounded(int(N * stride)))


def _between(low: int, high: int) -> int:
    return min(high, max(low + 1, _rounded(math.isqrt(low * high))))


def _interpolated(failing: CurvePoint, passing: CurvePoint, delta: Rational) -> int:
    """Where a line through two rates meets δ, on the scales of log N and the normal quantile."""
    rates = ((p.failures + 0.5) / (p.trials + 1) for p in (failing, passing))
    above, below, target = map(NormalDist().inv_cdf, (*rates, min(float(delta), _BELOW_ONE)))
    share = min(1.0, max(0.0, (above - target) / (above - below)))
    bits = share * (math.log2(_size(passing)) - math.log2(_size(failing)))
    return _rounded(math.ceil(_size(failing) * 2 ** int(bits) * Rational(2 ** (bits % 1))))


def _rounded(N: int) -> int:
    """N to three significant digits, since no trials can tell more."""
    return round(N, min(0, 3 - len(exact_text(N))))


def _seems_to_fail(point: CurvePoint, delta: Rational) -> bool:
    return point.failures > delta * point.trials


def _size(point: CurvePoint) -> int:
    assert point.N is not None
    return point.N
