"""Journals that version 0.1 wrote are continued whole, on the user's word."""

import json
import shlex
import shutil

import pytest

from exactcmdp.trials.batch import Campaign
from tests.release.test_stored_files import FILES, holds_all_of
from tests.support import run_cli

COMMANDS = {
    "check": ["check", "builtin:example1,states=2", "--perturb", "--grid", "2,10", "--trials", "8"],
    "learn": ["learn", FILES / "model.json", "--samples", "10,100", "--trials", 8],
    "precision": ["precision", "builtin:example1,states=2", "--bits", "7,30", "--trials", "8"],
    "example1": [
        "example1",
        "--states",
        "4",
        "--samples",
        "100",
        "--oracles",
        "worst,structured",
        "--trials",
        "8",
    ],
    "oracles": shlex.split(
        "example1 --states 5 --samples 20 --trials 4 --perturbations none "
        "--oracles worst,best,structured,simplex,lowest-index"
    ),
    "audit": ["audit", "--claim", "lemma1", "--trials", "4"],
}


def copied(name, folder):
    return shutil.copy(FILES / f"{name}.journal", folder / "journal")


def entries(path):
    return [json.loads(line) for line in path.read_text().splitlines()[1:]]


@pytest.mark.parametrize("name", COMMANDS)
def test_every_campaign_is_adopted_and_never_runs_again(name, tmp_path, monkeypatch):
    journal, command = copied(name, tmp_path), [*COMMANDS[name], "--json", "--jobs", 1]
    old = {entry["campaign"] for entry in entries(journal)}
    adopted = run_cli(*command, "--journal", journal, "--adopt-journal")
    assert adopted.stdout == run_cli(*command).stdout
    assert journal.read_bytes().startswith((FILES / f"{name}.journal").read_bytes())
    pairs = dict(entry["result"] for entry in entries(journal) if entry["campaign"] == "adopted")
    assert set(pairs.values()) == old
    assert not pairs.keys() & {entry["campaign"] for entry in entries(journal)}

    monkeypatch.setattr(Campaign, "run", lambda *_: pytest.fail("a kept trial ran again"))
    assert run_cli(*command, "--journal", journal).stdout == adopted.stdout


@pytest.mark.parametrize("name", ["check", "learn", "example1", "oracles"])
def test_seeded_output_is_that_of_the_release(name):
    stored = json.loads((FILES / f"{name}.json").read_text("utf-8"))
    assert holds_all_of(json.loads(run_cli(*COMMANDS[name], "--json").stdout), stored)


@pytest.mark.parametrize(
    ("flags", "cause"),
    [([], "add --adopt-journal"), (["--adopt-journal", "--seed", 1], "give other results")],
)
def test_a_refused_journal_stays_as_it_is(flags, cause, tmp_path):
    journal = copied("example1", tmp_path)
    refused = run_cli(*COMMANDS["example1"], "--journal", journal, *flags)
    assert (refused.exit_code, cause in refused.stderr) == (2, True)
    assert journal.read_bytes() == (FILES / "example1.journal").read_bytes()


def test_the_flag_is_never_ignored(tmp_path):
    command = [*COMMANDS["check"], "--adopt-journal"]
    assert "needs --journal" in run_cli(*command).stderr
    assert "nothing to adopt" in run_cli(*command, "--journal", tmp_path / "new").stderr


def test_adoption_ends_with_the_run_that_asked_for_it(tmp_path):
    journal = shutil.copy(FILES / "one-grid.journal", tmp_path / "journal")
    command = ["check", "builtin:example1,states=2", "--perturb", "--trials", 200, "--json"]
    assert not run_cli(*command, "--grid", 10**6, "--journal", journal, "--adopt-journal").exit_code
    later = json.loads(run_cli(*command, "--grid", "1000000,30", "--journal", journal).stdout)
    assert [later["rows"][1][lemma]["failures"] for lemma in ("lemma1", "lemma2")] == [5, 2]
