"""Expected values come from the formulas, in `Fraction` and in sympy."""

import math
import pickle
import warnings
from fractions import Fraction
from itertools import product

import pytest
import sympy
from flint import fmpq
from hypothesis import given

from exactcmdp import InputError, InputWarning
from exactcmdp.examples import example1, gridworld, random_model
from exactcmdp.learning.constants import parameters, slater_number
from exactcmdp.learning.formulas import ceiling_of_logarithm
from exactcmdp.learning.theta import default_theta
from exactcmdp.strategies import models
from tests import support


@pytest.mark.parametrize("constants", ["printed", "repaired"])
@pytest.mark.parametrize("epsilon", ["1/20", "1e-30"])
def test_the_formulas(constants, epsilon):
    S, A, H, eps, zeta = 5, 2, 2, Fraction(epsilon), Fraction(1, 4)
    printed = constants == "printed"
    delta = Fraction(3, 70) / (1 if printed else 3)
    K = math.ceil(2 * S**2 * H**2 * A**4 * A ** (2 * S * H) / delta)
    delta1 = eps * delta * zeta**2 / (12800 * S**2 * A * H**5)
    factor = (Fraction(1, 10**6) if printed else 10**8) * H**3 / (eps * zeta) ** 2
    N = sympy.ceiling((sympy.Rational(factor) * sympy.log(sympy.Rational(1 / delta1))).evalf(200))
    v = eps / (10 * K * H**2) if printed else zeta * eps / (1000 * K * H)
    chosen = parameters(example1(S), epsilon=epsilon, delta="3/70", constants=constants)
    assert (K, N, v, v, delta1) == (chosen.K, chosen.N, chosen.v, chosen.alpha, chosen.delta1)
    assert (chosen.zeta, chosen.budget) == (zeta, Fraction(1, 2) - zeta * eps / 20)


def test_a_product_within_a_hair_of_an_integer_rounds_up_correctly():
    below = int((10**100 / sympy.log(2)).evalf(150))  # below/10¹⁰⁰ · ln 2 is just under 1
    assert ceiling_of_logarithm(fmpq(below, 10**100), fmpq(2)) == 1
    assert ceiling_of_logarithm(fmpq(below + 1, 10**100), fmpq(2)) == 2


def test_v_follows_the_grid():
    full, small = parameters(example1(3)), parameters(example1(3), grid="1e1")
    assert small.K == 10 and small.K * small.v == full.K * full.v


@given(models(signs=True, states=2))
def test_the_slater_number_against_every_deterministic_policy(model):
    table, bound = support.action_table(model), model.constraints[0]
    costs = [
        support.from_start(model, support.value_vectors(table, policy))[1]
        for policy in support.deterministic_policies(table)
    ]
    room = max(costs) - bound.budget if bound.at_least else bound.budget - min(costs)
    assert slater_number(model) == room / model.horizon


def test_zeta_is_at_most_one_and_a_lower_bound_moves_up():
    assert parameters(example1(2).with_budget(9)).zeta == 1
    assert parameters(example1(2).with_budget(">=1/2")).budget == Fraction(401, 800)


@pytest.mark.parametrize("budget", [None, 0, -1])
def test_zeta_is_asked_for_where_it_has_no_default(budget):
    with pytest.raises(InputError, match="--zeta"):
        parameters(example1(2).with_budget(budget))


@pytest.mark.parametrize(
    ("options", "warns"),
    [
        ({"zeta": "1/4", "epsilon": 1}, False),
        ({"zeta": "0.2501"}, True),
        ({"epsilon": "1.01"}, True),
        ({"constants": "printed", "zeta": "1/4"}, False),
        ({"constants": "printed", "zeta": "0.2501"}, True),
        ({"constants": "printed", "zeta": 1, "epsilon": "1/40"}, False),
    ],
)
def test_a_broken_assumption_warns_and_runs(options, warns):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        parameters(example1(2), **options)
    assert [warning.category for warning in caught] == [InputWarning] * warns


@pytest.mark.parametrize(
    "options",
    [
        {"epsilon": 0},
        {"epsilon": "nan"},
        {"epsilon": "1e-999999"},
        {"epsilon": "1e30"},
        {"delta": 1},
        {"delta": "-0.1"},
        {"zeta": 0},
        {"zeta": True},
        {"grid": 0},
        {"grid": "3/2"},
        {"constants": "fixed"},
    ],
)
def test_bad_constants_are_named(options):
    with pytest.raises(InputError, match=next(iter(options))):
        parameters(example1(2), **options)


def test_a_huge_grid_prints_and_pickles():
    chosen = parameters(example1(5000))
    assert chosen.K.bit_length() > 20_000 and len(repr(chosen)) < 500
    assert pickle.loads(pickle.dumps(chosen)) == chosen


def test_the_sharp_constants_of_example_1():
    chosen = parameters(example1(4), constants="sharp")
    assert (chosen.N, chosen.K, chosen.budget) == (8_096_217, 3_200_000, Fraction(79, 160))
    assert (1 / chosen.v, 1 / chosen.alpha) == (5_120_000_000, 9600)
    assert 1 / default_theta(example1(4), chosen) == 576_000
    assert parameters(example1(8192), constants="sharp").N == 14_159_605


def test_the_sharp_constants_of_two_constraints():
    model = random_model(states=2, horizon=2, constraints=2).with_budget({"c0": 3, "c1": ">=-1"})
    chosen = parameters(model, constants="sharp", zeta="1/2", epsilon="4/5")
    # n = 6, Δ = 1/10 and σ = 1/100
    assert (chosen.K, chosen.K * chosen.v) == (20 * 1000**2 * 10, Fraction(1, 100))
    assert math.ceil(1600 * math.log(6 * 3 * 6 * 12_000**2 * 10)) == chosen.N
    assert chosen.budget == {"c0": Fraction(29, 10), "c1": Fraction(-9, 10)}


@given(models(states=2, actions=2, horizon=2, constraints=2, signs=True))
def test_the_slater_number_of_two_constraints_is_that_of_the_best_pair_of_policies(model):
    table = support.action_table(model)
    rooms = set()
    for policy in support.deterministic_policies(table):
        _, *costs = support.from_start(model, support.value_vectors(table, policy))
        pairs = zip(model.constraints, costs, strict=True)
        rooms.add(tuple(c - b.budget if b.at_least else b.budget - c for b, c in pairs))
    # The best mixture is one policy, or two that are mixed so as to leave equal room.
    best = max(map(min, rooms))
    for (a, b), (c, d) in product(rooms, repeat=2):
        if a < b and c > d:
            best = max(best, (b * c - a * d) / (b - a + c - d))
    assert slater_number(model) == best / model.horizon


def test_a_slow_K_is_announced_with_its_remedy():
    model = gridworld(8, 8, 100)
    with pytest.warns(InputWarning, match="slow; --constants sharp"):
        parameters(model)
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        for remedy in ({"constants": "sharp"}, {"grid": 1000}, {"v": 0, "alpha": 0}):
            parameters(model, **remedy)


def test_a_slater_number_that_would_make_a_run_slow_is_shortened():
    model = gridworld(8, 8, 100).with_budget(Fraction(1, 2) + Fraction(1, 3**2000))
    chosen = parameters(model, constants="sharp")
    assert chosen.zeta.denominator.bit_length() < 80
    assert chosen.slater * (1 - Fraction(1, 2**60)) < chosen.zeta < chosen.slater
