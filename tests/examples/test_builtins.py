import hashlib
from fractions import Fraction

import pytest

from exactcmdp import InputError, frontier, solve
from exactcmdp.examples import builtin, coin, example1, gridworld, ladder, random_model, tent
from exactcmdp.learning.constants import slater_number


def test_example1_is_the_papers():
    model = example1(3)
    rows = list(model.rows())
    assert (model.horizon, model.budget, model.initial) == (2, Fraction(1, 2), {"start": 1})
    assert [row.next for row in rows[:2]] == [dict.fromkeys(["s1", "s2", "s3"], Fraction(1, 3))] * 2
    assert [(row.reward, row.cost) for row in rows] == [(0, 0)] * 2 + [(1, 1), (0, 0)] * 3


def test_the_gridworlds_budget_binds_and_leaves_room():
    model = gridworld()
    result = solve(model)
    assert result.cost == model.budget and result.multiplier > 0
    assert slater_number(model) == Fraction(1, 16)  # staying at the start costs nothing


def test_without_slipping_the_gridworld_mixes_two_routes():
    # Through the puddles: 5 steps at the goal for a cost of 2. Around them: 3 steps for nothing.
    assert solve(gridworld(slip=0)).value == Fraction(1, 4) * 5 + Fraction(3, 4) * 3


@pytest.mark.parametrize(
    ("options", "digest"),
    [
        ({}, "183bc1169766"),
        ({"branching": 2, "constraints": 2, "perturbed": "true"}, "3f94a4ab5fcb"),
    ],
)
def test_random_models_never_change(options, digest):
    """The digests pin the models on which the benchmarks were measured."""
    model = builtin("random", states="4", actions="3", horizon="3", seed="7", **options)
    text = str([str(x) for row in model.rows() for x in row] + [str(model.smoothing)])
    assert hashlib.sha256(text.encode()).hexdigest()[:12] == digest


def test_a_perturbed_random_model_is_the_plain_one_plus_noise():
    plain, perturbed = random_model(3, 2, 2), random_model(3, 2, 2, perturbed=True)
    K = 2 * 3**2 * 2**2 * 2**4 * 2**12 * 20
    assert perturbed.smoothing == Fraction(1, 10 * 10 * K * 2**2)
    for before, after in zip(plain.rows(), perturbed.rows(), strict=True):
        level = (after.reward - before.reward) / perturbed.smoothing
        assert level.denominator == 1 and 1 <= level <= K
        assert (after.reward + after.cost, after.next) == (before.reward + before.cost, before.next)


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("gridwrld", {}, "did you mean 'gridworld'"),
        ("example1", {"state": "3"}, "did you mean 'states'"),
        ("example1", {"name": "3"}, "no option 'name'"),
        ("example1", {"states": "0"}, "states: 0 is less than 1"),
        ("example1", {"states": "2.5"}, "not a whole number"),
        ("example1", {"states": "1e12"}, "past the limit"),
        ("gridworld", {"slip": "2"}, "slip: 2 is not between 0 and 1"),
        ("gridworld", {"columns": "2"}, "columns: 2 is less than 3"),
        ("gridworld", {"horizon": "1e12"}, "horizon"),
        ("coin", {"zeta": "1/3"}, "zeta: 1/3 is not between 0 and 1/4"),
        ("ladder", {"gamma": "-1"}, "gamma: -1 is not between 0 and 1/2"),
        ("ladder", {"horizon": "2"}, "horizon: 2 is less than 3"),
        ("ladder", {"states": "1e5"}, "past the limit"),
        ("tent", {"horizon": "1e9"}, "at most 10,000"),
        ("random", {"states": "1e5"}, "past the limit"),
        ("random", {"perturbed": "maybe"}, "neither true nor false"),
        ("random", {"states": 999, "horizon": 999, "branching": 1, "perturbed": 1}, "noise"),
    ],
)
def test_bad_options_are_named(name, options, message):
    with pytest.raises(InputError, match=message):
        builtin(name, **options)


def test_a_discounted_random_model_has_the_stationary_ones_rows():
    stationary, discounted = random_model(stationary=True), random_model(discount="9/10")
    assert stationary.is_stationary and list(stationary.rows()) == list(discounted.rows())
    assert discounted.budget == Fraction(2, 5) * 10
    assert random_model(horizon=2, discount="1/2").budget == Fraction(2, 5) * Fraction(3, 2)


def test_the_coins_two_models_share_a_budget_and_differ_in_optimum():
    easy, hard = coin(4), coin(4, hard="true")
    assert easy.budget == hard.budget == Fraction(37, 20)
    assert (solve(easy).value, solve(hard).value) == (4, Fraction(40, 13))
    assert slater_number(easy) == slater_number(hard) == Fraction(1, 4)


@pytest.mark.parametrize("zeta", [Fraction(1, 16), Fraction(1, 4)])
def test_the_ladders_best_policy_just_keeps_the_budget(zeta):
    model = ladder(states=3, actions=3, horizon=4, zeta=zeta, gamma="1/10", seed=5)
    result = solve(model)
    assert (result.value, result.cost, model.budget) == (4, Fraction(31, 16), Fraction(31, 16))
    assert slater_number(model) == zeta


def test_a_ladder_with_much_slack_has_no_cost():
    model = ladder(horizon=4, zeta="1/2", gamma="1/10")
    assert (solve(model).value, slater_number(model)) == (4 - Fraction(31, 16), Fraction(1, 2))


@pytest.mark.parametrize("H", [2, 3, 8])
def test_the_tents_breakpoints_are_all_the_dyadic_numbers(H):
    found = [point.lambda_ for point in frontier(tent(H)).breakpoints]
    assert found == [Fraction(j, 2 ** (H - 1)) for j in range(1, 2 ** (H - 1))]
