"""The search for a threshold, on failure rates that are known."""

import math
from fractions import Fraction
from statistics import NormalDist, median

import numpy as np
import pytest

from exactcmdp.studies.learning_curve import CurvePoint
from exactcmdp.studies.samples.search import MAX_POINTS, search

DELTA, THRESHOLD = Fraction(1, 10), 50_000


def normal(luck):
    """The rate of a normal error with this mean, which meets δ at THRESHOLD."""
    reach = luck + NormalDist().inv_cdf(1 - float(DELTA))
    return lambda N: NormalDist().cdf(luck - reach * math.sqrt(N / THRESHOLD))


CURVES = {
    "gentle": normal(0),
    "steep": normal(8),
    "a cliff": lambda N: 1 if N < THRESHOLD else 0,
    "nearly flat": lambda N: 0.12 if N < THRESHOLD else 0.08,
}


def searched(rate, seed=0, start=10**9, most=10**12):
    rng = np.random.default_rng(seed)

    def trials(count):
        return lambda N: CurvePoint(N, count, 0, int(rng.binomial(count, rate(N))), 0)

    return search(trials(20), trials(200), DELTA, start, most)


@pytest.mark.parametrize("curve", CURVES)
def test_the_interval_holds_the_threshold(curve):
    found = [searched(CURVES[curve], seed) for seed in range(40)]
    intervals = [x.interval for x in found]
    assert sum(not low <= THRESHOLD <= (high or math.inf) for low, high in intervals) <= 2
    assert all(len(x.points) <= MAX_POINTS for x in found)
    if curve != "nearly flat":
        assert median(x.N for x in found) == pytest.approx(THRESHOLD, rel=0.15)
        assert median(high / low for low, high in intervals) < 8


def test_luck_at_a_small_n_is_not_taken_for_the_threshold():
    low, high = searched(lambda N: 0.9 if 1000 < N < THRESHOLD else 0).interval
    assert 1000 < low <= THRESHOLD <= high


def test_it_climbs_where_its_start_fails():
    assert 0.7 < searched(CURVES["a cliff"], start=1).N / THRESHOLD < 1.3


def test_it_finds_none_where_every_n_fails():
    found = searched(lambda N: 0.5)
    assert (found.N, found.interval) == (None, (10**12 + 1, None))


def test_one_sample_is_enough_where_nothing_fails():
    found = searched(lambda N: 0)
    assert (found.N, found.interval) == (1, (1, 1))


def test_it_works_past_the_range_of_floats():
    found = searched(lambda N: int(N < 10**400), start=10**402, most=10**402)
    assert found.interval[0] <= 10**400 <= found.interval[1] < 2 * found.N
