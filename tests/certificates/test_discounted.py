"""Results of discounted models, which are proved by the value vectors that they state."""

from fractions import Fraction

import pytest
from hypothesis import given
from hypothesis import strategies as st

from exactcmdp import checker, solve, verify
from exactcmdp.formats.json_model import model_document, model_from_document
from exactcmdp.strategies import models
from tests.certificates.support import HAIR, edited, plus

# Hauling for ever earns 3/(1 − 1/2) = 6 and costs 2. Half of it meets the budget, at μ = 2.
MODEL = {
    "format": "exactcmdp/1",
    "discount": "1/2",
    "initial": "s",
    "budget": 1,
    "rows": [
        {"state": "s", "action": "haul", "reward": 3, "cost": 1, "next": {"s": 1}},
        {"state": "s", "action": "wait", "reward": 1, "next": {"s": 1}},
    ],
}
OPTIMAL = {
    "format": "exactcmdp-result/1",
    "status": "optimal",
    "budget": "1",
    "value": "4",
    "cost": "1",
    "multiplier": "2",
    "policy": [{"state": "s", "actions": {"haul": "1/2", "wait": "1/2"}}],
    "values": [{"state": "s", "reward": "4", "cost": "1", "bound": "2"}],
}
INFEASIBLE = OPTIMAL | dict.fromkeys(["value", "cost", "policy"])
INFEASIBLE |= {"status": "infeasible", "budget": ">=3", "multiplier": "1/2", "least_cost": "2"}
INFEASIBLE |= {"values": [{"state": "s", "bound": "1"}]}


def check(result, *budgets, model=MODEL):
    return checker.check(checker.Model(model, budgets), result)


def values(**changes):
    return {"values": [OPTIMAL["values"][0] | changes]}


def test_accepts_true_results():
    assert "feasible" in check(OPTIMAL)
    assert "no policy" in check(INFEASIBLE, ">=3")


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        ({"values": None}, "values is not a list"),
        ({"values": []}, "values at state 's' is missing"),
        ({"values": OPTIMAL["values"] * 2}, "given twice"),
        (values(reward="5") | {"value": "5"}, "reward of state 's' fails"),
        (values(cost="0") | {"cost": "0"}, "cost of state 's' fails"),
        (values(bound="3") | {"multiplier": "1"}, "bound of state 's' fails"),
        (values(bound="4") | {"multiplier": "1"}, "duality gap is 1"),
        (values(bound=None), "bound of state 's': None is not"),
        ({"value": "5"}, "value is stated as '5', but is 4"),
        ({"policy": [OPTIMAL["policy"][0] | {"step": 1}]}, "has no steps"),
        ({"policy": [{"state": "s", "actions": {"haul": "1"}}]}, "reward of state 's' fails"),
    ],
)
def test_rejects_a_corrupt_optimum(change, reason):
    with pytest.raises(checker.Rejected, match=reason):
        check(OPTIMAL | change)


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        ({"budget": ">=2"}, "infeasibility is not proved"),
        ({"budget": ">=2", "values": [{"state": "s", "bound": "0"}]}, "Bellman"),
        ({"least_cost": "1"}, "least_cost is stated as '1', but is 2"),
    ],
)
def test_rejects_a_corrupt_infeasibility(change, reason):
    with pytest.raises(checker.Rejected, match=reason):
        check(INFEASIBLE | change, (INFEASIBLE | change)["budget"])


@pytest.mark.parametrize("discount", ["3/2", -1, None, True])
def test_without_a_horizon_the_discount_is_at_most_one(discount):
    with pytest.raises(checker.Rejected, match="discount"):
        checker.Model(MODEL | {"discount": discount})


def test_with_a_horizon_the_discount_weighs_each_step():
    # Hauling at both steps earns 3 + 3/2 and costs 1 + 1/2.
    policy = [{"step": h, "state": "s", "actions": {"haul": "1"}} for h in (1, 2)]
    result = OPTIMAL | {"budget": 2, "value": "9/2", "cost": "3/2", "multiplier": 0}
    assert check(result | {"policy": policy}, "2", model=MODEL | {"horizon": 2})
    document = MODEL | {"horizon": 5, "smoothing": "1/3"}
    assert check(solve(model_from_document(document)).to_json(), model=document)


@given(
    models(stationary=True, signs=True, constraints=st.integers(0, 3)).filter(
        lambda model: model.is_stationary
    ),
    st.sampled_from([0, Fraction(1, 2), Fraction(9, 10), 1 - Fraction(1, 10**400)]),
)
def test_what_the_solver_finds_is_proved_and_no_value_can_move(finite, discount):
    document = model_document(finite) | {"discount": str(discount)}
    del document["horizon"]
    model = model_from_document(document)
    result = solve(model)
    data = result.to_json()
    assert verify(model, result) and check(data, model=document)
    for i, entry in enumerate(data["values"]):
        for key in entry.keys() & {"reward", "bound"}:
            assert not verify(model, edited(data, ("values", i, key), plus(entry[key], HAIR)))
