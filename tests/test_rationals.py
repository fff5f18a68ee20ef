import copy
import pickle
import random
import sys
from decimal import Decimal
from fractions import Fraction

import numpy as np
import pytest
import sympy
from flint import fmpq, fmpz

from exactcmdp import InputError, Rational
from exactcmdp.arithmetic.rationals import to_count, to_rational
from exactcmdp.support.display import decimal_text, describe


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        (3, "3"),
        ("0.6", "3/5"),
        (" -1.5e-2 ", "-3/200"),
        ("+.5", "1/2"),
        ("6 / -8", "-3/4"),
        (Decimal("1E+3"), "1000"),
        (Fraction(2, 6), "1/3"),
        (fmpq(1, 7), "1/7"),
        (fmpz(7), "7"),
        (np.int64(-4), "-4"),
        (np.True_, "1"),
        (np.float32(0.1), "1/10"),
        (np.float64(2 / 7), "2/7"),
        (sympy.Rational(5, 9), "5/9"),
        (sympy.Float(0.25), "1/4"),
        (0.33333333333333337, "1/3"),
        (0.09999999999999998, "1/10"),
        (0.3333333333, "3333333333/10000000000"),
        (1e-30, f"1/{10**30}"),
        (5e-324, f"1/{2 * 10**323}"),
        (1e23, f"{10**23}"),
        (-0.0, "0"),
    ],
)
def test_conversion(given, expected):
    number = to_rational(given)
    assert isinstance(number, Fraction)
    assert (str(number), number) == (expected, Fraction(expected))


def test_a_float_of_a_small_fraction_is_that_fraction():
    rng = random.Random(0)
    for _ in range(500):
        q = rng.randint(1, 10**6)
        p = rng.randint(-q, q)
        assert to_rational(p / q) == Fraction(p, q)


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        ("1 2/3", "not a number"),
        ("", "not a number"),
        ("0,5", "with a point"),
        ("50%", "percentage"),
        ("1_000", "not a number"),
        ("٣/٤", "not a number"),
        ("1/0", "divides by zero"),
        (float("nan"), "not a finite number"),
        (np.float32("inf"), "not a finite number"),
        (Decimal("-Infinity"), "not a finite number"),
        ("1e999999999", "limit"),
        ("9" * 2_000_001, "limit"),
        (None, "not a number"),
        (1j, "not a number"),
        (sympy.sqrt(2), "not a number"),
    ],
    ids=lambda value: ascii(value)[:20],
)
def test_refusals(given, cause):
    with pytest.raises(InputError, match=cause):
        to_rational(given)


def test_a_million_digits_print_without_touching_the_hosts_limit():
    limit = sys.get_int_max_str_digits()
    text = "1/3" + "0" * 10**6
    number = to_rational(text)
    assert str(number) == f"{number}" == str(abs(-number)) == text
    assert pickle.loads(pickle.dumps(number)) == copy.deepcopy(number) == number
    assert repr(number) == "≈3.33333333333e-1000001 (rounded; 3,321,930 bits)"
    assert f"{number:.2e}" == "3.33e-1000001"
    assert sys.get_int_max_str_digits() == limit


def test_rounded_decimals_agree_with_the_decimal_module():
    rng = random.Random(1)
    for _ in range(300):
        p, q = rng.randint(-(10**9), 10**9), 7 * 10 ** rng.randint(0, 20) + 1
        shown = Decimal(decimal_text(Fraction(p, q), 5).lstrip("≈"))
        assert shown == Decimal(f"{Decimal(p) / Decimal(q):.4e}")
    assert decimal_text("0.9999999", 3) == "≈1"
    assert describe(Rational(33, 40)) == "33/40"


def test_counts():
    assert to_count("1e20") == 10**20
    for bad in "2.5", True, -1:
        with pytest.raises(InputError):
            to_count(bad)


@pytest.mark.parametrize(
    ("number", "spec", "text"),
    [
        (Fraction(1, 3), ".80f", "0." + "3" * 80),
        (Fraction(10**70 + 1), ".0f", str(10**70 + 1)),
        (Fraction(1, 8) + Fraction(1, 10**90), ".2f", "0.13"),
        (Fraction(-1, 8), ".2f", "-0.12"),
        (Fraction(2, 3), "f", "0.666667"),
        (Fraction(2, 3), ">8.1%", "   66.7%"),
        (Fraction(0), ".2f", "0.00"),
    ],
)
def test_every_formatted_digit_is_right(number, spec, text):
    assert format(to_rational(number), spec) == text
