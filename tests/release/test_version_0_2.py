"""What version 0.2 wrote and documented still works. Never write `files/0.2` again."""

import importlib
import json
import pickle
import shlex
import shutil
import subprocess
import sys

import numpy
import pytest

import exactcmdp
from exactcmdp.formats import load_policy
from exactcmdp.trials.batch import Campaign
from tests.release import test_stored_files
from tests.release.test_stored_files import holds_all_of
from tests.support import run_cli

FILES = test_stored_files.FILES / "0.2"
SHARP = "--constants sharp"
CAMPAIGNS = {
    "check": f"check builtin:example1,states=2 --perturb --grid 2,10 --trials 8 {SHARP}",
    "learn": f"learn two.json --samples 10,100 --trials 8 --zeta 1/10 {SHARP}",
    "precision": f"precision builtin:example1,states=2 --bits 7,30 --trials 8 {SHARP}",
    "example1": f"example1 --states 4 --samples 100 --oracles worst,sweep --trials 4 {SHARP}",
    "audit": "audit --claim lemma1,theoremA --trials 4",
}
IMPORT_PATHS = {
    "exactcmdp": "DiscountedModel LimitReached estimate failure_rates optimal_at round_model "
    "strategies",
    "exactcmdp.display": "decimal_text samples_text table",
    "exactcmdp.formats": "load_policy",
    "exactcmdp.lemma_checker": "check main",
    "exactcmdp.plots": "plot_failure_rates",
    "exactcmdp.strategies": "models",
    "proofs_checks.evidence": "Enumeration Failures Search Slip",
    "proofs_checks.theorems": "failure_probability least_grid",
}


def stored(name):
    return json.loads((FILES / f"{name}.json").read_text("utf-8"))


def unpickled(name):
    return pickle.loads((FILES / f"{name}.pickle").read_bytes())


def command(name):
    return [FILES / w if w.endswith(".json") else w for w in shlex.split(CAMPAIGNS[name])]


def test_the_discounted_result_verifies_and_is_still_the_answer():
    model = exactcmdp.load(FILES / "discounted.json")
    assert model == unpickled("discounted_model")
    assert exactcmdp.verify(model, FILES / "discounted-result.json").valid
    assert exactcmdp.verify(model, unpickled("solve_discounted")).valid
    assert holds_all_of(exactcmdp.solve(model).to_json(), stored("discounted-result"))


@pytest.mark.parametrize("name", ["lemmas.json", "frontier-certificate.json"])
def test_a_lemma_certificate_verifies(name):
    assert exactcmdp.verify(exactcmdp.load(FILES / "model.json"), FILES / name).valid


@pytest.mark.parametrize("ending", ["json", "csv", "pickle"])
@pytest.mark.parametrize(
    ("model", "policy", "result"),
    [("model", "policy", "solve"), ("discounted", "stationary-policy", "solve_discounted")],
)
def test_a_policy_has_the_stored_value(model, policy, result, ending):
    if ending == "pickle":
        given = unpickled(policy.replace("-", "_"))
    else:
        given = load_policy(FILES / f"{policy}.{ending}")
    grade = exactcmdp.evaluate(exactcmdp.load(FILES / f"{model}.json"), given)
    assert str(grade.value) == stored("pickled")[result]["value"]


@pytest.mark.parametrize("name", sorted(path.stem for path in FILES.glob("*.pickle")))
def test_a_pickle_opens_prints_and_gives_its_json(name):
    result, expected = unpickled(name), stored("pickled").get(name)
    assert repr(result) and repr(pickle.loads(pickle.dumps(result))) == repr(result)
    assert expected is None or holds_all_of(json.loads(json.dumps(result.to_json())), expected)


@pytest.mark.parametrize("name", ["check", "learn", "precision", "example1"])
def test_seeded_output_is_that_of_the_release(name):
    assert holds_all_of(json.loads(run_cli(*command(name), "--json").stdout), stored(name))


@pytest.mark.parametrize("name", CAMPAIGNS)
def test_a_journal_continues_without_running_a_trial_again(name, tmp_path, monkeypatch):
    journal = shutil.copy(FILES / f"{name}.journal", tmp_path)
    monkeypatch.setattr(Campaign, "run", lambda *_: pytest.fail("a kept trial ran again"))
    assert run_cli(*command(name), "--jobs", 1, "--journal", journal).exit_code == 0


@pytest.mark.skipif(
    (sys.version_info[:2], numpy.__version__) != ((3, 11), "2.4.6"),
    reason="such a journal belongs to the Python and the numpy that wrote it",
)
def test_the_journal_of_a_users_own_function_continues(tmp_path):
    journal = shutil.copy(FILES / "own.journal", tmp_path)
    script = [sys.executable, FILES / "own_trial.py", journal, "5"]
    lines = subprocess.run(script, capture_output=True, check=True, text=True).stdout.splitlines()
    assert lines[::2] == ["ran", "ran"]
    assert lines[1].startswith("[True, True, False, False, ")


@pytest.mark.parametrize("module", IMPORT_PATHS)
def test_a_documented_import_path_works(module):
    imported = importlib.import_module(module)
    assert [name for name in IMPORT_PATHS[module].split() if not hasattr(imported, name)] == []
