"""The exported LP is solved by QSopt_ex, an exact solver that shares nothing with ours."""

import json
import re
import shutil
import subprocess
from dataclasses import replace
from fractions import Fraction

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from exactcmdp import InputWarning, Rational, Row, build_model, load, save, solve
from exactcmdp.strategies import models
from tests.formats.support import awkward_model, refusal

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
@given(models(constraints=st.integers(1, 3), signs=True, jitter=st.sampled_from([0, "1e-40"])))
@settings(max_examples=24)
def test_qsopt_finds_our_optimum(tmp_path_factory, model):
    assert qsopt_optimum(model, tmp_path_factory.mktemp("lp")) == solve(model).value


@needs_qsopt
@pytest.mark.parametrize("smoothing", [0, "1/5", 1])
@pytest.mark.parametrize("discount", [0, "9/10"])
def test_qsopt_finds_our_discounted_optimum(tmp_path, smoothing, discount):
    rows = load("builtin:random,stationary=true,branching=2").rows()
    setting = {"discount": discount, "smoothing": smoothing, "initial": "s0", "budget": 5}
    model = build_model(rows, **setting)
    assert qsopt_optimum(model, tmp_path) == solve(model).value is not None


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
