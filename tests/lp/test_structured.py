"""The structured solver against duality, checked by enumerating every deterministic policy."""

from fractions import Fraction
from unittest import mock

import pytest
import sympy
from hypothesis import given, settings
from hypothesis import strategies as st

from exactcmdp import Row, build_model, evaluate, solve
from exactcmdp.formats.json_model import model_document, model_from_document
from exactcmdp.planning.evaluation import occupancy
from exactcmdp.planning.filters import filters_off
from exactcmdp.solving import column_generation
from exactcmdp.strategies import models
from tests.support import (
    WEATHER,
    action_table,
    deterministic_policies,
    from_start,
    value_vectors,
)

ONE_TO_THREE = st.integers(1, 3)
HAIRS = st.sampled_from([0, 0, "1e-17", "1e-400"])


def listed(value):
    return list(value.values()) if isinstance(value, dict) else [value]


def best_total(model, weights):
    """The most that weights·(reward, cost, …) can be, by plain backward induction."""
    table, best = action_table(model), {}
    for step, state in sorted(table, reverse=True):
        best[step, state] = max(
            sum(w * x for w, x in zip(weights, payoffs, strict=True))
            + sum(p * best[step + 1, s] for s, p in moves.items())
            for payoffs, moves in table[step, state].values()
        )
    return sum(p * best[1, state] for state, p in model.initial.items())


def assert_certified(model, result):
    signs = [-1 if c.at_least else 1 for c in model.constraints]
    budgets, mu = listed(model.budget), listed(result.multiplier)
    assert all(x >= 0 for x in mu)
    prices = [-x * sign for x, sign in zip(mu, signs, strict=True)]
    allowance = -sum(price * budget for price, budget in zip(prices, budgets, strict=True))
    if result.status == "infeasible":
        assert best_total(model, [0, *prices]) + allowance < 0
        return
    value, *costs = from_start(model, value_vectors(action_table(model), result.policy))
    assert (value, costs) == (result.value, listed(result.cost))
    assert all(s * (b - c) >= 0 for s, b, c in zip(signs, budgets, costs, strict=True))
    sign = -1 if model.minimize else 1
    assert best_total(model, [sign, *prices]) + allowance == sign * value
    extras = sum(len(actions) - 1 for actions in result.policy.values())
    assert extras <= sum(b == c for b, c in zip(budgets, costs, strict=True))


def test_the_weather_model():
    # Running when dry buys 1/2 for 2/5; the last 1/10 of budget buys 3/40 when wet.
    result = solve(model_from_document(WEATHER))
    assert (result.value, result.cost, result.multiplier) == tuple(
        map(Fraction, ("33/40", "1/2", "3/4"))
    )
    assert result.policy[2, "wet"] == {"run": Fraction(3, 10), "walk": Fraction(7, 10)}


@settings(max_examples=240)
@given(models(constraints=ONE_TO_THREE, states=4, horizon=5, jitter=HAIRS, signs=True))
def test_every_answer_carries_its_proof(model):
    result = solve(model)
    assert_certified(model, result)
    with filters_off():
        assert solve(model) == result


def all_tied(model):
    """Reward equals the sum of the costs, so every policy that spends the budgets is optimal."""
    document = model_document(model)
    for row in document["rows"]:
        row["reward"] = sum(map(Fraction, listed(row.get("cost", 0))))
    model = model_from_document(document)
    uniform = {
        pair: dict.fromkeys(actions, Fraction(1, len(actions)))
        for pair, actions in action_table(model).items()
    }
    return model.with_budget(evaluate(model, uniform).cost)


@settings(max_examples=90)
@given(models(constraints=ONE_TO_THREE, states=4, actions=4, horizon=6).map(all_tied))
def test_the_policy_is_a_vertex_where_everything_ties(model):
    result = solve(model)
    assert_certified(model, result)
    assert result.value == sum(listed(model.budget))
    # A vertex: the columns of its support are independent in the flow and budget rows.
    table = action_table(model)
    columns = [
        [
            int(pair == (step, state)) - (moves[pair[1]] if pair[0] == step + 1 else 0)
            for pair in table
        ]
        + list(payoffs[1:])
        for (step, state, action), d in occupancy(model, result.policy).items()
        for payoffs, moves in [table[step, state][action]]
        if d
    ]
    exact = [[sympy.Rational(x.numerator, x.denominator) for x in line] for line in columns]
    assert sympy.Matrix(exact).to_DM().rank() == len(columns)


@given(models(constraints=ONE_TO_THREE, states=4, horizon=5, signs=True))
def test_a_useless_proposal_costs_only_time(model):
    first_actions = lambda planner, _: ([planner.name([s.starts for s in planner.steps])], [], None)  # noqa: E731
    with mock.patch.object(column_generation, "propose", first_actions):
        assert_certified(model, solve(model))


@given(models(states=2))
def test_a_budget_at_the_least_cost_and_a_hair_below(model):
    table = action_table(model)
    totals = [from_start(model, value_vectors(table, p)) for p in deterministic_policies(table)]
    least = min(cost for _, cost in totals)
    assert solve(model, budget=least).value == max(r for r, cost in totals if cost == least)
    below = solve(model, budget=least - Fraction(1, 10**400))
    assert (below.status, below.least_cost, below.policy) == ("infeasible", least, None)


@pytest.mark.parametrize("scale", [Fraction(10**500), Fraction(1, 10**500)])
def test_numbers_outside_the_range_of_floats(scale):
    arms = [Row("s", "bold", scale, 1 / scale), Row("s", "idle")]
    result = solve(build_model(arms, horizon=1, initial="s", budget=1 / scale / 4))
    assert (result.value, result.multiplier) == (scale / 4, scale**2)


def test_no_constraints():
    arms = [Row("s", "bold", 2, next={"s": 1}), Row("s", "idle", next={"s": 1})]
    result = solve(build_model(arms, horizon=3, initial="s", budget={}))
    assert (result.value, result.cost, result.multiplier) == (6, {}, {})
