import pickle
import re
import shutil
import subprocess
from fractions import Fraction

import numpy as np
import pytest

from exactcmdp import Row, build_model, load, save, solve, verify
from exactcmdp.solving.stationary import bellman, neighbourhood, proposals
from tests.discounted.support import NEARLY_ONE, degenerate, machine, plain_values
from tests.support import run_cli, run_json

METHODS = ("structured", "simplex")
HAIR = Fraction(1, 10**40)


def proved(model, method="structured"):
    result = solve(model, method=method)
    assert verify(model, result)
    if result.policy is not None:
        rows = sum(map(len, result.policy.values()))
        assert rows <= model.state_count + len(model.constraints), "the policy is not basic"
    return result


def test_the_machine_through_the_command_line(tmp_path):
    save(machine(), model := tmp_path / "machine.json")
    answer = run_cli("solve", model, "--json")
    (tmp_path / "result.json").write_text(answer.stdout)
    assert '"value": "5795/454"' in answer.stdout and '"step"' not in answer.stdout
    assert run_json("verify", model, tmp_path / "result.json")["valid"]
    grade = run_json("evaluate", model, tmp_path / "result.json")
    assert grade == {"value": "5795/454", "cost": "1", "feasible": True, "optimum": "5795/454"}
    assert re.search(r"worn +mend +← randomises", run_cli("solve", model).stdout)


@pytest.mark.parametrize("seed", range(60))
def test_degenerate_models_by_both_methods(seed):
    model = degenerate(seed, jitter=[0, HAIR, Fraction(1, 10**13)][seed % 3])
    results = [proved(model, method) for method in METHODS]
    assert results[0].value == results[1].value
    if (policy := results[0].policy) is not None:
        found = {s: [v.reward, *v.cost.values()] for s, v in results[0].values.items()}
        assert found == plain_values(model, policy)


@pytest.mark.skipif(not shutil.which("esolver"), reason="QSopt_ex is not installed")
@pytest.mark.parametrize("seed", range(100, 130))
def test_the_optimum_is_qsopt_exs(tmp_path, seed):
    save(model := degenerate(seed, states=12), tmp_path / "m.lp")
    subprocess.run(["esolver", "-L", "-O", "m.sol", "m.lp"], cwd=tmp_path, capture_output=True)
    theirs, ours = (tmp_path / "m.sol").read_text(), solve(model)
    assert f"status = {ours.status.upper()}" in theirs
    assert ours.value is None or f"Value = {ours.value}\n" in theirs


@pytest.mark.parametrize("method", METHODS)
class TestHardCases:
    def test_a_tie_that_floats_cannot_break(self, method):
        rows = [Row("s", a, 1 + lead, 1, {"s": 1}) for a, lead in (("worse", 0), ("better", HAIR))]
        model = build_model(
            [*rows, Row("s", "idle", next={"s": 1})], discount="1/2", initial="s", budget=1
        )
        result = proved(model, method)
        assert (result.value, set(result.policy["s"])) == (1 + HAIR, {"better", "idle"})

    def test_a_discount_that_floats_take_for_1(self, method):
        # 10²⁹ at once, or 1 at every step, which is 10³⁰ in all. Each step of the latter costs 1.
        rows = [
            Row("s", "sell", 10**29, 0, {"sold": 1}),
            Row("s", "keep", 1, 1, {"s": 1}),
        ]
        flags = {"discount": NEARLY_ONE, "initial": "s", "terminal": ["sold"]}
        result = proved(build_model(rows, budget=10**30 // 2, **flags), method)
        assert result.value == 10**30 // 2 + 10**29 // 2

    def test_with_no_discount_at_all_only_the_first_step_counts(self, method):
        result = proved(machine(discount=0, initial="worn", budget="1/4"), method)
        assert result.value == Fraction(3, 2) / 4 - 2 * Fraction(3, 4)

    def test_a_state_that_is_never_reached_plays_its_best_action(self, method):
        rows = [Row("island", a, r, 0, {"island": 1}) for a, r in (("bad", 0), ("good", HAIR))]
        model = build_model([*machine().rows(), *rows], discount="9/10", initial="new", budget=1)
        result = proved(model, method)
        assert (result.value, result.policy["island"]) == (Fraction(5795, 454), {"good": 1})

    def test_budgets_at_the_edge(self, method):
        # Always mending costs c = 1/10 + (9/10)(3/4)c + (9/10)²(1/4)c.
        least = Fraction(40, 49)
        assert proved(machine(budget=least), method).policy["worn"] == {"mend": 1}
        short = proved(machine(budget=least - HAIR), method)
        assert (short.status, short.least_cost, short.values) == ("infeasible", least, None)

    def test_no_constraint(self, method):
        rows = [row._replace(cost=None) for row in machine().rows()]
        # Running a worn machine earns 15, so v = 2 + (9/10)(3v/4 + 15/4).
        result = proved(build_model(rows, discount="9/10", initial="new"), method)
        assert result.value == Fraction(215, 13)


@pytest.mark.parametrize("seed", range(20))
def test_a_bad_proposal_costs_only_time(monkeypatch, seed):
    model, rng = degenerate(seed, states=12), np.random.default_rng(seed)
    expected = solve(model).value

    def nonsense(self, policy, payoffs):
        return rng.normal(size=(len(policy), len(payoffs)))

    monkeypatch.setattr(proposals.FloatIteration, "_evaluate", nonsense)
    monkeypatch.setattr(proposals, "_ROUNDS", 1)
    assert proved(model).value == expected


def test_where_every_action_ties_the_exact_programs_stay_small(monkeypatch):
    drawn = load("builtin:random,states=100,actions=3,branching=3,constraints=2", discount="9/10")
    rows = [row._replace(reward=sum(row.cost.values())) for row in drawn.rows()]
    sizes, maximise = [], neighbourhood.maximise
    monkeypatch.setattr(
        neighbourhood, "maximise", lambda lp: sizes.append(len(lp.columns)) or maximise(lp)
    )
    model = build_model(rows, discount="9/10", initial="s0", budget={"c0": 5, "c1": 5})
    assert proved(model).value == 10
    assert max(sizes) <= 6


@pytest.mark.parametrize("smoothing", [0, "1/7"])
def test_sparse_floats_propose_what_dense_ones_do(monkeypatch, smoothing):
    rows = load("builtin:random,states=60,branching=3", discount="9/10").rows()
    model = build_model(rows, discount="9/10", initial="s0", budget=4, smoothing=smoothing)
    dense = proved(model)
    monkeypatch.setattr(bellman, "_FEW_STATES", 0)
    monkeypatch.setattr(
        "exactcmdp.solving.stationary.structured.best_mixture", None
    )  # one solve proves it
    assert solve(model) == dense


def test_a_result_pickles_with_its_certificate():
    for method in METHODS:
        result = solve(machine(), method=method)
        assert pickle.loads(pickle.dumps(result)).to_json() == result.to_json()


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("discount", ["1e-400", "1/2", 1 - Fraction(1, 10**400)], ids=range(3))
@pytest.mark.parametrize("size", ["1e-500", "1e500"])
@pytest.mark.parametrize("constraints", [1, 5])
def test_numbers_past_the_range_of_floats(discount, size, constraints):
    rare, names = Fraction(1, 10**400), [f"c{i}" for i in range(constraints)]
    rows = [
        Row("s", "bold", size, dict.fromkeys(names, 1), {"s": 1 - rare, "t": rare}),
        Row("s", "calm", 0, dict.fromkeys(names, size), {"s": 1}),
        Row("t", "back", 1, None, {"s": 1}),
    ]
    for budget in ("1e-600", 1, "1e600"):
        bounds = dict.fromkeys(names, budget)
        proved(build_model(rows, discount=discount, initial="s", budget=bounds))
