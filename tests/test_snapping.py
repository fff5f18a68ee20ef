"""Which number a float stands for. Expected values come from the text that made the float."""

import math
import random
from fractions import Fraction

import numpy as np
import pytest

from exactcmdp import from_arrays
from exactcmdp.arithmetic.rationals import to_rational


@pytest.mark.parametrize(
    ("kind", "places", "largest"),
    [(float, 6, 10**4), (float, 2, 10**9), (float, 10, 1), (np.float32, 4, 1), (np.float32, 4, 99)],
)
def test_a_short_decimal_means_that_decimal(kind, places, largest):
    rng = random.Random(0)
    for _ in range(2000):
        exact = Fraction(rng.randrange(-largest * 10**places, largest * 10**places), 10**places)
        assert to_rational(kind(float(exact))) == exact


@pytest.mark.parametrize(
    ("given", "meant"),
    [
        (4000.403661, "4000.403661"),
        (4000 + 1 / 7, "28001/7"),
        ((1 - 1 / 3) / 2, "1/3"),
        (0.1 + 0.2, "3/10"),
        (1 / 300, "1/300"),
        (np.float32(1 / 300), "1/300"),
        (np.float32(0.857143), "0.857143"),  # 2 ulps from 6/7
        (np.float32(129 / 1024), "129/1024"),
        (np.float16(0.1), "1/10"),
        (np.longdouble(1) / 3, "1/3"),
    ],
)
def test_what_a_float_means(given, meant):
    assert to_rational(given) == Fraction(meant)


def test_a_float32_of_a_simple_fraction_is_that_fraction():
    for q in range(1, 46):
        for p in range(q):
            assert to_rational(np.float32(p / q)) == Fraction(p, q)


@pytest.mark.parametrize("kind", [np.float64, np.float32])
def test_random_floats_are_hardly_ever_taken_for_fractions(kind):
    floats = np.random.default_rng(0).uniform(0, 2, 10_000).astype(kind)
    assert sum(to_rational(x) != Fraction(str(x)) for x in floats) <= 10


@pytest.mark.filterwarnings("ignore:mended")
@pytest.mark.parametrize("width", [2, 8])
def test_a_float32_model_has_no_longer_numbers_than_its_float64_twin(width):
    def bits(kind):
        rng = np.random.default_rng(0)
        weights = rng.random((width, 20, width)).astype(kind)
        P, R = weights / weights.sum(axis=2, keepdims=True), rng.random((width, 20)).astype(kind)
        layer = from_arrays(P, R, horizon=2, initial=0).layers[0]
        totals = (row.total for row in layer.transitions)
        return math.lcm(int(layer.reward.denominator), *totals).bit_length()

    assert bits(np.float32) <= bits(np.float64) < 100
