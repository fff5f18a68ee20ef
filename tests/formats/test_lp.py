"""The exported LP is solved by QSopt_ex, an exact solver that shares nothing with ours."""

import json
import re
import shutil
import subprocess
from dataclasses import replace
from fractions import Fraction

import pytest

from exactcmdp import InputWarning, Rational, Row, build_model, load, save, solve
from tests.formats.support import awkward_model, refusal
from tests.support import tiny_model

needs_qsopt = pytest.mark.skipif(not shutil.which("esolver"), reason="needs QSopt_ex's esolver")


def qsopt_optimum(model, folder):
    save(model, folder / "m.lp")
    command = ["esolver", "-L", "-O", "m.sol", "m.lp"]
    subprocess.run(command, cwd=folder, check=True, capture_output=True)
    solution = (folder / "m.sol").read_text()
    if "INFEASIBLE" in solution:
        return None
    return Fraction(re.search(r"Value = (\S+)", solution)[1])


@needs_qsopt
@pytest.mark.parametrize("seed", range(24))
def test_qsopt_finds_our_optimum(tmp_path, seed):
    model = tiny_model(seed, constraints=1 + seed % 3, signs=True, hair=Fraction(seed % 2, 10**40))
    assert qsopt_optimum(model, tmp_path) == solve(model).value


@needs_qsopt
def test_full_smoothing_and_columns_of_zeros(tmp_path):
    rows = [Row("a", "go", 0, 0, {"a": 1}), Row("b", "go", 1, 0, {"a": 1})]
    model = build_model(rows, horizon=3, initial="a", budget=0, smoothing=1)
    assert qsopt_optimum(model, tmp_path) == 1  # half a chance of b at each of two steps
    idle = build_model(rows[:1], horizon=2, initial="a", budget=0)
    assert qsopt_optimum(idle, tmp_path) == 0
    assert qsopt_optimum(idle.with_budget(-1), tmp_path) is None


@needs_qsopt
def test_names_do_not_reach_the_solver(tmp_path):
    assert qsopt_optimum(awkward_model(), tmp_path) == solve(awkward_model()).value


def test_names_can_be_recovered(tmp_path):
    model = awkward_model()
    save(model, tmp_path / "m.lp")
    text = (tmp_path / "m.lp").read_text("ascii").replace("\n\\ + ", "")
    legend = [json.loads(entry) for entry in re.findall(r"(?m)^\\ \w+ (\{.*)$", text)]
    rows = [{"step": r.step, "state": r.state, "action": r.action} for r in model.rows()]
    assert legend == rows + [{"constraint": c.name} for c in model.constraints]


def test_smoothing_adds_no_terms(tmp_path):
    def terms(model):
        save(model, tmp_path / "m.lp")
        return re.findall(r"x\d+_\d+", (tmp_path / "m.lp").read_text())

    plain = load("builtin:gridworld")
    assert terms(replace(plain, smoothing=Rational(1, 1000))) == terms(plain)


def test_a_number_too_long_for_soplex_is_pointed_out(tmp_path):
    model = build_model([Row("a", "go", reward="1e8200")], horizon=1, initial="a", budget=0)
    with pytest.warns(InputWarning, match="SoPlex"):
        save(model, tmp_path / "m.lp")


def test_an_lp_needs_a_budget_and_is_not_read(tmp_path):
    model = build_model([Row("a", "go", cost=1)], horizon=1, initial="a")
    assert "no budget" in refusal(save, model, tmp_path / "m.lp")
    assert not list(tmp_path.iterdir())
    assert "not read" in refusal(load, tmp_path / "m.lp")
