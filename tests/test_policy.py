from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given

from exactcmdp import InputError, Policy, Row, build_model, evaluate
from exactcmdp.formats.json_model import model_from_document
from exactcmdp.planning import evaluation
from exactcmdp.strategies import models
from tests.support import WEATHER, action_table, from_start, value_vectors


@given(models(constraints=2, horizon=4, signs=True))
def test_evaluation_agrees_with_the_textbook_recursion(model):
    table = action_table(model)
    policy = Policy(
        {
            pair: {a: Fraction(2 * i, n * (n + 1)) for i, a in enumerate(actions, start=1)}
            for pair, actions in table.items()
            for n in [len(actions)]
        }
    )
    expected = value_vectors(table, policy)
    assert evaluation.value_vectors(model, policy) == expected
    assert evaluation.totals(model, policy) == from_start(model, expected)
    occupancy = evaluation.occupancy(model, policy).items()
    reward = sum(d * table[h, s][a][0][0] for (h, s, a), d in occupancy)
    assert reward == from_start(model, expected)[0]


def test_a_grade_stands_beside_the_optimum():
    policy = {(1, "start"): "go", (2, "dry"): "run", (2, "wet"): {"run": 0.5, "walk": 0.5}}
    grade = evaluate(model_from_document(WEATHER), policy)
    assert (grade.value, grade.cost) == (Fraction(7, 8), Fraction(17, 30))
    assert (grade.feasible, grade.optimum) == (False, Fraction(33, 40))


@pytest.mark.parametrize(
    ("policy", "message"),
    [
        ({(1, "start"): "go", (2, "dry"): "run"}, "no action at step 2, state 'wet'"),
        ({(1, "start"): "goo"}, "no action 'goo' there"),
        ({(1, "dry"): "run"}, "step 1 has no state 'dry'"),
        ({(3, "dry"): "run"}, "step 3 is past"),
        ({(2, "dry"): {"run": 0.5}}, "step 2, state 'dry'.*sum to 1/2"),
        (np.ones((3, 2, 2)) / 2, "3 steps"),
        ("run", "expected a Policy"),
    ],
)
def test_bad_policies(policy, message):
    with pytest.raises(InputError, match=message):
        evaluate(model_from_document(WEATHER), policy)


def test_an_arrays_indexes_are_the_numbered_names():
    rows = [Row(s, a, 10 * s + a, next={1: 1}) for s in (1, 0) for a in (1, 0)]
    model = build_model([*rows, Row("terminal", "stay", next={1: 1})], horizon=2, initial=0)
    table = np.array([[0.75, 0.25], [0, 1]], np.float32)
    for array in table, np.stack([table, table]), table.tolist(), np.vstack([table, [1, 0]]):
        assert evaluate(model, array).value == Fraction(1, 4) + 11


def test_the_table_keeps_what_randomises_and_shows_names_as_text():
    choices = {(h, f"s{s}"): "left" for h in (1, 2, 3) for s in range(50)}
    policy = Policy(choices | {(2, "<b>\x1b[2J"): {"left": "1/3", "right": "2/3"}})
    assert "s0" in repr(policy) and "1–3" in repr(policy)
    assert "randomises, with probability 2/3" in repr(policy)
    assert "\x1b" not in repr(policy)
    assert "<b>" not in policy._repr_html_()
    assert len(policy.table(None).splitlines()) == 54


def test_a_terminal_state_needs_no_entry():
    rows = [Row("s", "go", 1, next={"s": "1/2", "end": "1/2"}), Row("s", "wait", next={"s": 1})]
    model = build_model(rows, horizon=2, initial="s", terminal=["end"])
    assert evaluate(model, {(1, "s"): "go", (2, "s"): "go"}).value == Fraction(3, 2)
