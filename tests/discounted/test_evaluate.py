import random
from fractions import Fraction

import numpy as np
import pytest

from exactcmdp import Row, build_model, evaluate, load, save, solve
from exactcmdp.formats import load_policy
from tests.discounted.support import degenerate, machine, plain_totals, plain_values
from tests.formats.support import refusal


@pytest.mark.parametrize("seed", range(30))
def test_any_policy_from_every_state(seed):
    model, rng = degenerate(seed, constraints=2), random.Random(seed)
    weights = {}
    for row in model.rows():  # long probabilities take another path
        weights.setdefault(row.state, {})[row.action] = rng.randint(1, 10 ** (200 * (seed % 2) + 1))
    policy = {
        s: {a: Fraction(w, sum(own.values())) for a, w in own.items()} for s, own in weights.items()
    }
    grade = evaluate(model, policy)
    assert [grade.value, *grade.cost.values()] == plain_totals(model, policy)
    found = {s: [v.reward, *v.cost.values()] for s, v in grade.values.items()}
    assert found == plain_values(model, policy)


@pytest.mark.parametrize(
    "policy",
    [
        {"new": "run", "worn": "run"},
        ["run", "run"],
        lambda state: "run",
        np.array([[1.0, 0.0], [1.0, 0.0]]),
    ],
    ids=["mapping", "vector", "function", "array"],
)
def test_the_forms_of_a_policy(policy):
    grade = evaluate(machine(), policy)
    assert (grade.value, grade.feasible) == (Fraction(215, 13), False)
    assert (grade.values["worn"].reward, grade.values["worn"].cost) == (15, 10)
    assert grade.optimum == Fraction(5795, 454)


@pytest.mark.filterwarnings("ignore:mended")
@pytest.mark.parametrize("ending", ["csv", "json", "npy"])
def test_a_saved_policy_is_graded_as_optimal(tmp_path, ending):
    model = load("builtin:random,states=20,constraints=2", discount="9/10")
    best = solve(model)
    save(best.policy, tmp_path / f"policy.{ending}")
    value = evaluate(model, load_policy(tmp_path / f"policy.{ending}")).value
    assert value == (pytest.approx(best.value) if ending == "npy" else best.value)


def test_a_policy_may_leave_out_only_what_it_never_reaches():
    rows = [
        *machine().rows(),
        Row("shop", "buy", next={"new": 1}),
        Row("shop", "go", next={"x": 1}),
    ]
    model = build_model(rows, discount="9/10", initial="worn", terminal=["x"])
    grade = evaluate(model, {"worn": "run", "shop": "buy"})
    assert (grade.value, grade.optimum, set(grade.values)) == (15, None, {"worn", "x"})
    assert "it reaches state 'new'" in refusal(evaluate, model, {"worn": "mend"})
    assert "it names steps" in refusal(evaluate, model, {(1, "worn"): "run"})
