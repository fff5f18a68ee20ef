"""Choosing claims, bad input, the page's safety, and verdicts that follow the toolkit."""

import re
import runpy
from dataclasses import replace
from fractions import Fraction

import pytest

import proofs_checks
from exactcmdp import InputError
from exactcmdp.learning import perturbation
from exactcmdp.trials import Runner
from proofs_checks.claims import lemma5, lemma8
from proofs_checks.lab import Lab
from tests.support import run_cli, run_json


def test_the_summary_is_a_table_of_the_chosen_claims():
    result = run_cli("audit", "--claim", "minimax, constants", "--claim", "constants")
    assert result.exit_code == 0
    assert [line.split()[:4] for line in result.stdout.splitlines()[2:] if line[:1] != " "][:3] == [
        ["minimax", "refuted", "supported", "repairable"],
        ["constants", "refuted", "proved", "slip"],
        [],
    ]
    assert "Section 4.2's δ₁ is 32 times Appendix A's" in result.stdout
    assert "no algorithm has the stated" in result.stdout


def test_evidence_depends_on_the_seed_and_not_on_workers_or_other_claims(tmp_path):
    def lp3(*arguments):
        claims = run_json("audit", "--trials", 3, "--claim", "lp3", *arguments)["claims"]
        return next(claim for claim in claims if claim["id"] == "lp3")

    journal = ("--journal", tmp_path / "journal")
    alone = lp3("--jobs", 1, *journal)
    assert alone["details"]["repaired"]["evidence"][0]["families"][0]["trials"] == 3
    assert lp3("--jobs", 2, "--claim", "lemma3") == alone == lp3(*journal)
    assert lp3("--seed", 1) != alone


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--claim", "lema6"], "no claim 'lema6' (did you mean 'lemma6'?)"),
        (["--claim", ""], "no claim ''"),
        (["--trials", "0"], "--trials"),
        (["--trials", 10**12], "past the limit"),
        (["--seed", "-1"], "--seed"),
        (["--out", ""], "has no name"),
        (["--out", "taken"], "cannot write to taken: it is not a folder"),
        (["--out", "taken/below"], "cannot write to taken/below"),
    ],
)
def test_bad_input_is_refused(arguments, message, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "taken").write_text("mine")
    result = run_cli("audit", *arguments)
    assert (result.exit_code, result.stdout) == (2, "")
    assert message in result.stderr
    assert (tmp_path / "taken").read_text() == "mine"


@pytest.mark.parametrize("keywords", [{"claims": []}, {"claims": 6}, {"trials": 1.5}, {"seed": -1}])
def test_bad_input_from_python(keywords):
    with pytest.raises(InputError):
        proofs_checks.audit(**keywords)


def test_without_the_noise_a_supported_lemma_loses_its_verdict(monkeypatch):
    def without_noise(model, chosen, seed):
        return perturbation.perturb_with(model, replace(chosen, v=Fraction(0)), seed)

    monkeypatch.setattr("exactcmdp.learning.run.perturb_with", without_noise)
    found = proofs_checks.audit("lemma11", trials=1)
    assert found["lemma11"].repaired.verdict == "unchecked"
    assert "trials fail more often" in repr(found)


def test_a_check_that_cannot_fail_supports_nothing(monkeypatch):
    monkeypatch.setattr(lemma5, "fails", lambda draw: False)
    found = proofs_checks.audit("lemma5", trials=1)["lemma5"].printed
    assert found.verdict == "unchecked"
    assert "a control did not fail" in found.reason


def test_a_witness_that_stops_being_one_is_not_saved(monkeypatch, tmp_path):
    near_miss = lemma8._near_miss
    monkeypatch.setattr(
        lemma8, "_near_miss", lambda chosen, k1, k2, _: near_miss(chosen, k1, k2, Fraction(1, 100))
    )
    found = proofs_checks.audit("lemma8", trials=1, out=tmp_path)["lemma8"].printed
    assert found.verdict == "unchecked"
    assert not (tmp_path / "witnesses").exists()
    assert "does not break the claim" in (tmp_path / "report.html").read_text(encoding="utf-8")


def test_a_replay_fails_on_another_model(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    proofs_checks.audit("lemma8", trials=1, out=tmp_path)
    folder = tmp_path / "witnesses" / "lemma8"
    (folder / "perturbed.json").write_bytes((folder / "true.json").read_bytes())
    with pytest.raises(AssertionError):
        runpy.run_path(str(folder / "replay.py"))


def test_two_trials_are_inconclusive_and_the_number_advised_is_enough():
    # With no failure in 2 trials, the upper end is 1 − √0.025 = 0.8419.
    few = proofs_checks.audit("theorem1.N", trials=2)["theorem1.N"].repaired
    assert few.verdict == "unchecked"
    assert (
        few.reason.startswith("inconclusive") and "0 to 0.842, claimed at most 1/10" in few.reason
    )
    advised = int(re.search(r"at least (\d+) trials", few.reason)[1])
    enough = proofs_checks.audit("theorem1.N", trials=advised)["theorem1.N"].repaired
    assert enough.verdict == "supported"


def test_a_journal_tells_apart_two_checks_of_a_claim_that_is_not_in_the_table(tmp_path):
    with Runner(jobs=1, journal=tmp_path / "journal") as runner:
        lab = Lab(3, 0, runner)
        always, never = ({"family": check} for check in (lambda _: True, lambda _: False))
        assert [lab.tally(x)[0].failures for x in (always, never)] == [3, 0]


@pytest.mark.parametrize("name", ["report.html", "verdicts.tex", "witnesses/lemma8/replay.py"])
def test_the_report_never_overwrites_the_journal(name, tmp_path):
    journal = tmp_path / name
    journal.parent.mkdir(parents=True, exist_ok=True)
    run_cli("audit", "--claim", "lemma3", "--trials", 1, "--journal", journal)
    kept = journal.read_bytes()
    result = run_cli("audit", "--claim", "lemma3", "--journal", journal, "--out", tmp_path)
    assert (result.exit_code, "would overwrite" in result.stderr) == (2, True)
    assert journal.read_bytes() == kept
