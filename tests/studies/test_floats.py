import random
from fractions import Fraction

import numpy as np
import pytest
from flint import fmpq
from hypothesis import given

from exactcmdp.arithmetic.rationals import to_fmpq, to_rational
from exactcmdp.examples import example1
from exactcmdp.strategies import models
from exactcmdp.studies.precision.floats import FLOAT32, FLOAT64, cast_model


def cast(kind, number):
    return to_rational(kind.cast(to_fmpq(number)))


def test_casts_are_those_of_python_and_numpy_down_to_the_subnormals():
    rng = random.Random(0)
    for _ in range(500):
        ratio = Fraction(rng.randrange(-(10**30), 10**30), rng.randrange(10**29, 10**30))
        number = ratio * Fraction(2) ** rng.choice([0, 1000, -1030, -1070, -1080])
        assert cast(FLOAT64, number) == Fraction(float(number))
        double = float(ratio) * 2.0 ** rng.choice([0, 100, -130, -148, -152])
        assert cast(FLOAT32, Fraction(double)) == Fraction(float(np.float32(double)))


def test_a_tie_goes_to_the_even_float_and_nothing_is_rounded_twice():
    ulp = Fraction(1, 2**23)
    for sign in (1, -1):
        assert cast(FLOAT32, sign * (1 + ulp / 2)) == sign
        assert cast(FLOAT32, sign * (1 + 3 * ulp / 2)) == sign * (1 + 2 * ulp)
        assert cast(FLOAT32, sign * (1 + ulp / 2 + Fraction(1, 2**100))) == sign * (1 + ulp)


def test_overflow_starts_where_ieee_says():
    limit = 2**128 - 2**103
    assert cast(FLOAT32, limit - 1) == int(np.finfo(np.float32).max)
    with pytest.raises(OverflowError):
        FLOAT32.cast(fmpq(limit))


def test_a_cast_model_holds_binary_values_and_not_the_fractions_near_them():
    third = Fraction(float(np.float32(1 / 3)))
    model = cast_model(example1(3).with_budget("1/10"), FLOAT32)
    assert list(next(model.rows()).next.values()) == [1 - 2 * third, third, third]
    assert model.budget == Fraction(float(np.float32(0.1))) != Fraction(1, 10)


@given(models(signs=True, jitter=Fraction(1, 7000)))
def test_every_number_of_a_model_is_cast(model):
    held = cast_model(model, FLOAT64)
    assert 1 - held.smoothing == Fraction(float(1 - model.smoothing))
    for old, new in zip(model.rows(), held.rows(), strict=True):
        assert (new.reward, new.cost) == (Fraction(float(old.reward)), Fraction(float(old.cost)))
        if old.next:
            assert sum(new.next.values()) == 1
            assert sum(new.next[s] != Fraction(float(p)) for s, p in old.next.items()) <= 1
