"""Undiscounted totals against enumeration and QSopt_ex, and the models that trap a solver."""

import json
import math
import pickle
import re
import shutil
import subprocess
from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest

from exactcmdp import InputError, Row, build_model, evaluate, frontier, load, save, solve, verify
from exactcmdp.solving.stationary import bellman, proposals
from tests.support import run_cli
from tests.totals.support import degenerate, every_policy, plain_totals, truth

TRAPS = Path(__file__).with_name("traps")
METHODS = ("structured", "simplex")


def proved(model, method="structured"):
    result = solve(model, method=method)
    assert verify(model, json.loads(json.dumps(result.to_json())))
    if result.policy is not None:
        grade = evaluate(model, result.policy)
        assert grade.feasible and grade.value == grade.optimum
        assert result.value == (grade.value if result.status == "optimal" else None)
    return result


def endless(rows, **keys):
    return build_model(rows, **{"horizon": "inf", "initial": "s"} | keys)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize(
    ("name", "budget", "status", "value"),
    [
        ("stay-or-leave", None, "optimal", 2),  # only one coin, tossed once, meets the budget
        ("loan", None, "optimal", 1),  # any horizon borrows at its last step, and gets 5
        ("avoidable-cycle", None, "optimal", Fraction(15, 2)),  # a chance of 10⁻³⁰ is a chance
        ("unavoidable-cycle", None, "infinite", None),
        ("unavoidable-cycle", {"money": 4}, "optimal", 1),
        ("unavoidable-cycle", {"money": "1/2"}, "infeasible", None),
        ("unpriced-cycle", None, "optimal", -3),  # at μ = 0 idling looks free
    ],
)
def test_traps(name, budget, status, value, method):
    result = proved(load(TRAPS / f"{name}.json", budget=budget), method)
    assert (result.status, result.value) == (status, value)
    assert bool(result.policy and result.policy.settle) == (name == "stay-or-leave")


def test_a_gaining_cycle_under_a_budget_is_refused(tmp_path):
    message = "action 'dig' at state 'mine' can be repeated for ever, and each time it improves"
    for command in ["solve"], ["frontier"], ["convert", "-o", tmp_path / "m.lp"]:
        answer = run_cli(*command, TRAPS / "gaining-cycle.json")
        assert answer.exit_code == 2 and message in answer.stderr


def test_evaluate_blames_the_model_for_its_gaining_cycle(tmp_path):
    (policy := tmp_path / "p.csv").write_text("state,action\ns,home\nend,stay\n", "utf-8")
    for flags in [], ["--fill", "first"]:
        answer = run_cli("evaluate", TRAPS / "gaining-cycle.json", policy, *flags)
        assert answer.exit_code == 2 and "gaining-cycle.json: action 'dig'" in answer.stderr


MISSED = [
    Row("s", "try", 1, next={"goal": "1/2", "pit": "1/2"}),
    Row("s", "sure", 4, next={"goal": 1}),
    *(Row(state, "stay", next={state: 1}) for state in ("goal", "pit")),
]


def test_a_missed_target_is_infinite_even_for_nothing():
    owes = {"reward": ["s", "pit"]}
    assert proved(endless(MISSED, minimize=True)).value == 1
    assert proved(endless(MISSED, minimize=True, owes=owes)).value == 4
    assert proved(endless(MISSED, owes=owes)).status == "unbounded"
    never = endless(MISSED, minimize=True, owes={"reward": ["s", "goal"]})
    assert proved(never).status == "infinite"
    with pytest.raises(InputError, match=r"'pit'.*can be missed, which makes the objective inf"):
        solve(endless(MISSED, owes=owes, budget=1))
    with pytest.raises(InputError, match="makes 'time' infinite; it cannot be bounded from below"):
        solve(endless(MISSED, owes={"cost": {"time": ["pit"]}}, budget={"time": ">=1"}))


def test_a_cycle_that_gains_and_one_that_loses_are_refused():
    rows = [Row("s", "up", 1, next={"t": 1}), Row("t", "down", -1, next={"s": 1})]
    with pytest.raises(InputError, match="action 'up' at state 's'"):
        solve(endless(rows))


def test_statuses_on_the_command_line(tmp_path):
    save(endless([Row("s", "mint", 1, next={"s": 1})]), mint := tmp_path / "mint.json")
    for path, status in (mint, "unbounded"), (TRAPS / "unavoidable-cycle.json", "infinite"):
        answer = run_cli("solve", path, "--json")
        assert answer.exit_code == 1
        assert [json.loads(answer.stdout)[key] for key in ("status", "value")] == [status, None]
        assert re.match(f"status +{status}: .* has the value inf\n", run_cli("solve", path).stdout)
        (result := tmp_path / "result.json").write_text(answer.stdout)
        assert run_cli("verify", path, result).exit_code == 0
        grade = json.loads(run_cli("evaluate", path, result, "--json", "--values").stdout)
        assert grade["value"] == grade["optimum"] == grade["values"][0]["reward"] == "inf"
        assert re.search("optimum +inf", run_cli("evaluate", path, result, "--values").stdout)


@pytest.mark.parametrize("seed", range(90))
def test_degenerate_models_against_enumeration(monkeypatch, seed):
    if seed % 3 == 0:
        monkeypatch.setattr(bellman, "_FEW_STATES", 0)
    status, value = truth(model := degenerate(seed, states=4))
    if status is None:
        with pytest.raises(InputError, match="can be repeated for ever"):
            solve(model)
    else:
        result = proved(model, METHODS[seed % 2])
        assert (result.status, result.value) == (status, value)


@pytest.mark.skipif(not shutil.which("esolver"), reason="QSopt_ex is not installed")
def test_the_written_lp_has_the_optimum(tmp_path):
    compared = 0
    for seed in range(25):
        status, value = truth(model := degenerate(seed, states=4))
        if status == "optimal":
            save(model, tmp_path / "m.lp")
            command = ["esolver", "-L", "-O", "m.sol", "m.lp"]
            subprocess.run(command, cwd=tmp_path, capture_output=True)
            assert f"Value = {value}\n" in (tmp_path / "m.sol").read_text()
            compared += 1
    assert compared > 8


def test_floats_that_close_cycles_cost_only_time(monkeypatch):
    rng = np.random.default_rng(0)
    monkeypatch.setattr(proposals, "_ROUNDS", 2)
    monkeypatch.setattr(
        proposals.FloatIteration, "_evaluate", lambda _, x, y: rng.normal(size=(len(x), len(y)))
    )
    for seed in range(25):
        status, value = truth(model := degenerate(seed, states=4))
        assert status is None or solve(model).value == value


@pytest.mark.parametrize("prize", [2, 1 + Fraction(1, 10**30)])
def test_a_deep_model_takes_few_linear_solves(monkeypatch, prize):
    rows, solves, factorised = [Row(2000, "win", prize, next={"end": 1})], [], proposals.factorised
    for i in range(2000):
        rows += [Row(i, "quit", 1, next={"end": 1}), Row(i, "go", next={i + 1: "1/2", i: "1/2"})]
    monkeypatch.setattr(proposals, "factorised", lambda x: solves.append(x) or factorised(x))
    assert solve(endless(rows, initial=0, terminal=["end"])).value == prize
    assert len(solves) < 20


def test_any_policy_is_graded():
    infinite = 0
    for seed in range(25):
        model = degenerate(seed, states=3, constraints=1).with_budget({"c0": None})
        for rows in every_policy(model)[:3]:
            policy = {state: row.action for state, row in rows.items()}
            if any(x != x for x in plain_totals(model, rows)):
                with pytest.raises(InputError, match="both gain and lose"):
                    evaluate(model, policy)
                continue
            grade = evaluate(model, policy)
            assert (grade.value, grade.cost["c0"]) == plain_totals(model, rows)
            infinite += abs(grade.value) == math.inf
    assert infinite > 3


def test_the_frontier_is_the_hull_of_the_finite_policies():
    corners = 0
    for seed in range(1, 100, 2):
        model = degenerate(seed, states=4, constraints=1)
        points = {plain_totals(model, rows) for rows in every_policy(model)}
        finite = {point for point in points if all(abs(x) < math.inf for x in point)}
        if truth(model)[0] is None or not finite:
            with pytest.raises(InputError, match=r"repeated for ever|no frontier"):
                frontier(model)
            continue
        curve, (up, down) = frontier(model, values=True), model.signs
        for vertex in curve.vertices:
            grade = evaluate(model.with_budget({"c0": None}), vertex.policy)
            assert (grade.value, grade.cost["c0"]) == (vertex.reward, vertex.cost)
        for at in {end for piece in curve.pieces for end in (piece.from_, piece.to)}:
            found = [(vertex.reward, vertex.cost) for vertex in curve.vertices]
            best = [max(at * up * r - (1 - at) * down * c for r, c in x) for x in (found, finite)]
            assert best[0] == best[1]
        corners += len(curve.vertices) > 1
    assert corners > 5


def test_ties_that_may_go_round_for_ever_are_not_counted_as_policies():
    exits = [Row("s", "bold", 2, 1, {"end": 1}), Row("s", "calm", 1, 0, {"end": 1})]
    (point,) = frontier(endless(exits, terminal=["end"])).breakpoints
    assert (point.lambda_, point.optimal_policies) == (Fraction(1, 2), 2)
    curve = frontier(endless([*exits, Row("s", "wait", next={"s": 1})], terminal=["end"]))
    assert curve.to_json()["breakpoints"][0]["optimal_policies"] is None
    assert re.search("several +s: bold = calm = wait", curve.summary())


@pytest.mark.parametrize("flags", [[], ["--discount", "1/2"]])
def test_the_frontiers_values_under_a_named_constraint(flags):
    command = "frontier", TRAPS / "stay-or-leave.json", "--values", *flags
    assert re.search(r"to 1 +s +go +6 +1\n", run_cli(*command).stdout)
    values = json.loads(run_cli(*command, "--json").stdout)["pieces"][-1]["values"]
    assert values[0] == {"state": "s", "reward": "6", "cost": {"risk": "1"}}


def test_a_result_pickles_with_its_certificate():
    for name in "stay-or-leave", "unavoidable-cycle":
        document = (result := solve(load(TRAPS / f"{name}.json"))).to_json()
        assert pickle.loads(pickle.dumps(result)).to_json() == document
