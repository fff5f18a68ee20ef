"""solve, evaluate and frontier, and what all commands share."""

import json
import subprocess
import sys

import pytest

from exactcmdp.cli import main
from tests.support import WEATHER, WEATHER_RESULT, run_cli, run_json


@pytest.fixture
def weather(tmp_path):
    (tmp_path / "weather.json").write_text(json.dumps(WEATHER))
    return tmp_path / "weather.json"


@pytest.mark.parametrize("flags", [[], ["--method", "simplex"], ["--no-filters"]])
def test_solve_prints_the_certificate(weather, flags):
    assert run_json("solve", weather, *flags) == WEATHER_RESULT


def test_an_infeasible_budget_exits_1_with_the_nearest_cost(weather):
    assert run_cli("solve", weather, "--budget", "-1").exit_code == 1
    assert run_json("solve", weather, "--budget", "-1")["least_cost"] == "0"
    assert "most cost   11/15" in run_cli("solve", weather, "--budget", ">=1").stdout


def test_evaluate_grades_a_result(weather, tmp_path):
    result = tmp_path / "result.json"
    result.write_text(run_cli("solve", weather, "--json").stdout)
    grade = {"value": "33/40", "cost": "1/2", "feasible": True, "optimum": "33/40"}
    assert run_json("evaluate", weather, result) == grade
    over = run_cli("evaluate", weather, result, "--budget", "2/5")
    assert (over.exit_code, "-3/40" in over.stdout) == (0, True)


def test_frontier(weather):
    # Running gains 3/4 for a cost of c, which pays from λ = c / (c + 3/4) on.
    curve = run_json("frontier", weather)
    assert [point["lambda"] for point in curve["breakpoints"]] == ["4/9", "4/7"]
    assert curve["breakpoints"][0]["optimal_policies"] == "2"
    assert curve["breakpoints"][0]["ties"] == [
        {"step": 2, "state": "dry", "actions": ["run", "walk"]}
    ]
    assert [vertex["cost"] for vertex in curve["vertices"]] == ["0", "2/5", "11/15"]
    assert "step 2, wet: run = walk" in run_cli("frontier", weather).stdout


def test_a_missing_budget_and_a_second_constraint_exit_2(weather):
    weather.write_text(json.dumps({k: v for k, v in WEATHER.items() if k != "budget"}))
    missing = run_cli("solve", weather)
    assert (missing.exit_code, missing.stdout, "--budget" in missing.stderr) == (2, "", True)
    two = run_cli("solve", "builtin:random,constraints=2", "--plot", weather.with_suffix(".png"))
    assert (two.exit_code, "exactly one constraint" in two.stderr) == (2, True)


@pytest.mark.parametrize("name", main.list_commands(None))
def test_every_help_has_an_example(name):
    assert f"  exactcmdp {name}" in run_cli(name, "--help").stdout.partition("Example")[2]


def test_solve_imports_nothing_heavy(weather):
    command = [sys.executable, "-X", "importtime", "-m", "exactcmdp", "solve", weather]
    log = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    imported = {line.rpartition("|")[2].strip().partition(".")[0] for line in log.splitlines()}
    assert "flint" in imported
    assert not imported & {"sympy", "matplotlib", "dask", "distributed", "gymnasium", "scipy"}


def test_ctrl_c_ends_quietly(weather, monkeypatch):
    def interrupted(*_, **__):
        raise KeyboardInterrupt

    monkeypatch.setattr("exactcmdp.cli.solve.solve", interrupted)
    result = run_cli("solve", weather)
    assert (result.exit_code, result.stdout, result.stderr.strip()) == (130, "", "interrupted")


def test_running_out_of_memory_is_not_a_negative_answer(weather, monkeypatch):
    def refused(*_, **__):
        raise MemoryError

    monkeypatch.setattr("exactcmdp.cli.frontier.frontier", refused)
    result = run_cli("frontier", weather)
    assert (result.exit_code, result.stdout) == (3, "")
    assert "out of memory" in result.stderr
