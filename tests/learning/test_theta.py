import random
from dataclasses import replace
from fractions import Fraction

import pytest
from hypothesis import given
from hypothesis import strategies as st

from exactcmdp import InputError, Row, build_model
from exactcmdp.examples import example1, gridworld, random_model
from exactcmdp.learning.constants import parameters
from exactcmdp.learning.empirical import estimate
from exactcmdp.learning.theta import default_theta, round_model, rounding_bound, to_theta
from exactcmdp.strategies import models
from tests import support

THETAS = [Fraction(t) for t in ("1/1024", "1/7", "3/100", "2/7", "1", "5/2")]


def fan(probabilities, rewards=None):
    """One row that leads to each of the states 0, 1, …"""
    rows = [Row("s", "go", next=dict(enumerate(probabilities)), step=1)]
    rows += [Row(s, "end", r, step=2) for s, r in enumerate(rewards or [0] * len(probabilities))]
    return build_model(rows, horizon=2, initial="s")


def rounded_row(probabilities, theta):
    row = next(round_model(fan(probabilities), theta).rows()).next
    return [row.get(str(s), 0) for s in range(len(probabilities))]


def test_the_largest_remainders_round_up():
    assert rounded_row(["0.14", "0.47", "0.39"], "0.1") == [Fraction(n, 10) for n in (1, 5, 4)]
    assert rounded_row(["1/3"] * 3, "2^-10") == [Fraction(n, 1024) for n in (342, 341, 341)]
    assert rounded_row(["0.55", "0.45"], "0.3") == [Fraction(6, 10), Fraction(4, 10)]


@pytest.mark.parametrize("theta", THETAS)
def test_a_row_sums_to_one_and_moves_little(theta):
    rng = random.Random(0)
    for _ in range(60):
        weights = [rng.randint(1, 30) for _ in range(rng.randint(1, 7))]
        row, k = [Fraction(w, sum(weights)) for w in weights], len(weights)
        rounded = rounded_row(row, theta)
        errors = [abs(p - q) for p, q in zip(row, rounded, strict=True)]
        assert sum(rounded) == 1 and max(errors) < theta
        assert sum(errors) / 2 <= theta * (k * k // 4) / k
        assert sum(p % theta != 0 for p in rounded) == (1 % theta != 0)


@given(models(constraints=2, signs=True, jitter=Fraction(2, 3)), st.sampled_from(THETAS))
def test_numbers_go_to_the_nearest_multiple_and_budgets_to_the_safe_side(model, theta):
    rounded = round_model(model, theta)
    for old, new in zip(model.rows(), rounded.rows(), strict=True):
        assert new.reward == round(old.reward / theta) * theta
        assert new.cost == {name: round(c / theta) * theta for name, c in old.cost.items()}
    for name, budget in model.canonical().budget.items():
        assert rounded.canonical().budget[name] == budget // theta * theta
    assert (rounded.smoothing, rounded.initial) == (model.smoothing, model.initial)


def largest_move(model, theta):
    """Over every deterministic policy, (step, state) and column, by the textbook recursion."""
    before, after = support.action_table(model), support.action_table(round_model(model, theta))
    return max(
        abs(x - y)
        for policy in support.deterministic_policies(before)
        for old, new in [[support.value_vectors(table, policy) for table in (before, after)]]
        for pair in old
        for x, y in zip(old[pair], new[pair], strict=True)
    )


@given(models(actions=2, signs=True, jitter=st.fractions(0, 9)), st.sampled_from(THETAS))
def test_the_bound_holds_for_every_policy(model, theta):
    assert largest_move(model, theta) <= rounding_bound(model, theta)


def test_both_terms_of_the_bound_are_needed():
    quarter = Fraction(1, 4)
    bandit = build_model([Row("s", "a", "1/8", next={"s": 1})], horizon=5, initial="s")
    assert largest_move(bandit, quarter) == rounding_bound(bandit, quarter) == Fraction(5, 8)
    # Half of each step of 1/4 goes to the wrong side, where it is worth 1,000.
    model = fan(["1/8", "1/8", "3/8", "3/8"], [1000, 1000, 0, 0])
    assert (largest_move(model, quarter), rounding_bound(model, quarter)) == (250, 250 + quarter)


def test_a_stationary_model_stays_one():
    assert round_model(gridworld(), "1/8").is_stationary


@pytest.mark.parametrize("model", [example1(7), gridworld(), random_model(horizon=6)])
def test_the_default_spends_a_ten_thousandth_of_the_margin(model):
    chosen = parameters(model)
    theta = default_theta(model, chosen)
    sampled = estimate(replace(model, smoothing=Fraction(1, 2)), 999, rewards="bernoulli")
    allowed = chosen.zeta * chosen.epsilon / 10**4
    assert allowed / 1000 < rounding_bound(sampled, theta) + theta <= allowed


def test_the_default_divides_a_short_budget():
    chosen = parameters(gridworld())
    assert chosen.budget % default_theta(gridworld(), chosen) == 0


@pytest.mark.parametrize("theta", [0, "-1/4", "fine", True, "2^-99999999999"])
def test_a_bad_theta_is_named(theta):
    with pytest.raises(InputError, match="theta"):
        to_theta(theta)
