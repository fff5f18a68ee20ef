"""The public functions' own part: their arguments, and a policy's values."""

from fractions import Fraction

import pytest
from hypothesis import given

import exactcmdp
from exactcmdp import InputError, Row, build_model, evaluate, solve
from exactcmdp.strategies import models
from tests.support import action_table, value_vectors

TWO_ARGUMENTS = (
    "evaluate",
    "verify",
    "save",
    "estimate",
    "round_model",
    "cost_range",
    "optimal_at",
)


@pytest.mark.parametrize(
    "name", ["solve", "frontier", "check", "learn", "perturb", "precision", *TWO_ARGUMENTS]
)
def test_a_path_in_place_of_a_model_is_named(name):
    with pytest.raises(InputError, match=r"m\.json"):
        getattr(exactcmdp, name)("m.json", *["1/2"][: name in TWO_ARGUMENTS])


@given(models(signs=True))
def test_a_policy_s_values_at_every_state(model):
    table = action_table(model)
    policy = {at: {a: Fraction(1, len(actions)) for a in actions} for at, actions in table.items()}
    values = evaluate(model, policy).values
    assert {at: (x.reward, x.cost) for at, x in values.items()} == value_vectors(table, policy)


def test_a_state_that_leads_to_a_gap_in_the_policy_has_no_value():
    rows = [Row(s, "go", reward=1, next={s: 1}) for s in ("here", "there")]
    model = build_model(rows, horizon=2, initial="here")
    grade = evaluate(model, {(1, "here"): "go", (2, "here"): "go", (1, "there"): "go"})
    assert {at: x.reward for at, x in grade.values.items()} == {(1, "here"): 2, (2, "here"): 1}
    assert (grade.feasible, grade.optimum, solve(model).value) == (True, 2, 2)


@pytest.mark.parametrize(
    ("name", "keyword", "given"),
    [
        ("frontier", "values", "no"),
        ("check", "verdicts_only", "no"),
        ("check", "certificate", True),
    ],
)
def test_a_keyword_of_the_wrong_type_is_refused(name, keyword, given):
    with pytest.raises(InputError, match="expected"):
        getattr(exactcmdp, name)(exactcmdp.examples.example1(2), **{keyword: given})
