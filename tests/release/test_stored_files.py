"""Files that version 0.1 wrote still open. Never write those in `files/` again."""

import importlib
import json
import pickle
import shutil
import subprocess
import sys
from fractions import Fraction
from pathlib import Path

import pytest

import exactcmdp

FILES = Path(__file__).parent / "files"
TABLE_FLAGS = {"horizon": 3, "initial": "new", "budget": "3/10"}
MODEL_FLAGS = {
    "model.json": {},
    "model.csv": TABLE_FLAGS,
    "model.tsv": TABLE_FLAGS,
    "model.drn": {"horizon": 3, "maximize": "reward", "limit": "cost<=3/10"},
}
PICKLED_JSON = json.loads((FILES / "pickled.json").read_text("utf-8"))
IMPORT_PATHS = {
    "exactcmdp": "InputError InputWarning Model Policy Rational Row Simulator build_model check "
    "cost_range evaluate from_arrays from_gymnasium frontier learn learning_curve load perturb "
    "precision save solve verify worst_oracle examples plots",
    "exactcmdp.checker": "Model Rejected check main",
    "exactcmdp.examples": "builtin example1 gridworld random_model",
    "exactcmdp.formats": "load_source",
    "exactcmdp.formats.text": "read_lines",
    "exactcmdp.learning.constants": "Parameters parameters slater_number",
    "exactcmdp.learning.empirical": "estimate",
    "exactcmdp.learning.theta": "round_model rounding_bound",
    "exactcmdp.lp": "Evaluation Solution evaluate solve",
    "exactcmdp.lp.occupancy": "occupancy_lp",
    "exactcmdp.lp.simplex": "Infeasible LinearProgram Optimal Unbounded maximise",
    "exactcmdp.planning.filters": "filters_off",
    "exactcmdp.plots": "plot_breakpoints plot_frontier plot_overshoot plot_precision plot_success "
    "save_figure",
    "exactcmdp.trials": "Runner trial_seed",
    "exactcmdp.trials.statistics": "clopper_pearson",
    "proofs_checks": "audit compare_oracles",
    "proofs_checks.draws": "DELTA PRINTED REPAIRED UNPERTURBED Draw Setting",
    "proofs_checks.evidence": "Calculation Counterexample Finding Proof Tally Trials",
    "proofs_checks.families": "EXAMPLE_1 TIE_HEAVY Family",
    "proofs_checks.lab": "Claim Lab on on_each",
}


def unpickled(name):
    return pickle.loads((FILES / f"{name}.pickle").read_bytes())


def holds_all_of(new, old):
    """Later releases may add keys."""
    if isinstance(old, dict):
        return all(key in new and holds_all_of(new[key], old[key]) for key in old)
    if isinstance(old, list):
        return len(new) == len(old) and all(map(holds_all_of, new, old))
    return new == old


@pytest.mark.parametrize("name", MODEL_FLAGS)
def test_a_model_of_each_format_has_the_stored_optimum(name):
    model = exactcmdp.load(FILES / name, **MODEL_FLAGS[name])
    assert exactcmdp.solve(model).value == Fraction(827, 320)


def test_the_result_verifies_and_serves_as_a_policy():
    model = exactcmdp.load(FILES / "model.json")
    assert exactcmdp.verify(model, FILES / "result.json").valid
    policy = exactcmdp.formats.load_policy(FILES / "result.json")
    assert exactcmdp.evaluate(model, policy).value == Fraction(827, 320)


def test_the_pickled_model_and_result_still_work():
    model = unpickled("model")
    assert model == exactcmdp.load(FILES / "model.json")
    assert exactcmdp.solve(model).value == Fraction(827, 320)
    assert exactcmdp.verify(model, unpickled("solve")).valid
    assert unpickled("verify").valid


@pytest.mark.parametrize("name", PICKLED_JSON)
def test_a_pickled_result_gives_its_json_and_prints(name):
    result = unpickled(name)
    assert holds_all_of(result.to_json(), PICKLED_JSON[name])
    assert repr(result)


def test_pickled_vertices_and_extremes_keep_their_policies():
    model = exactcmdp.examples.example1(2)
    for vertex in unpickled("frontier").vertices:
        assert exactcmdp.evaluate(model, vertex.policy).cost == vertex.cost
    worst = unpickled("cost_range").worst
    assert exactcmdp.evaluate(model, worst.policy).cost == worst.cost


@pytest.mark.parametrize("folder", sorted((FILES / "witnesses").iterdir()), ids=lambda f: f.name)
def test_a_witness_replays(folder, tmp_path):
    script = shutil.copytree(folder, tmp_path / "witness") / "replay.py"
    ran = subprocess.run([sys.executable, script], capture_output=True, check=True)
    assert ran.stdout == (folder / "output.txt").read_bytes()


@pytest.mark.parametrize("module", IMPORT_PATHS)
def test_a_documented_import_path_works(module):
    imported = importlib.import_module(module)
    assert [name for name in IMPORT_PATHS[module].split() if not hasattr(imported, name)] == []
