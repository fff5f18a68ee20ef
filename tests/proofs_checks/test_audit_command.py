"""Choosing claims, bad input, the page's safety, and verdicts that follow the toolkit."""

import runpy
from dataclasses import replace
from fractions import Fraction

import pytest

import proofs_checks
from exactcmdp import InputError, Row, build_model
from exactcmdp.learning import perturbation
from proofs_checks.claims import lemma5, lemma8
from proofs_checks.evidence import Counterexample, Finding, Replay
from proofs_checks.facts import Comparison
from proofs_checks.report import render
from proofs_checks.results import Audit, ClaimResult
from tests.proofs_checks.pages import Page
from tests.support import run_cli, run_json


def test_the_summary_is_a_table_of_the_chosen_claims():
    result = run_cli("audit", "--claim", "minimax, constants", "--claim", "constants")
    assert result.exit_code == 0
    assert [line.split()[:3] for line in result.stdout.splitlines()[2:5]] == [
        ["constants", "refuted", "proved"],
        ["minimax", "unchecked", "unchecked"],
        [],
    ]
    assert "lower bound" in result.stdout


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


def test_the_page_treats_names_as_text_and_loads_nothing():
    name = '"><script>alert(1)</script> & <img src=x> {{ 7 * 7 }}'
    model = build_model([Row(name, name)], horizon=1, initial=name)
    true, false = Comparison(name, 1, "<", 2, name), Comparison(name, 3, "<", 2, name)
    witness = Counterexample(name, [true], false, true, Replay(name, name, {name: model}))
    claim = ClaimResult(name, name, Finding(name, [witness]), Finding(name, [], unsettled=name))
    source = render(Audit((claim,), trials=1, seed=0))
    page = Page(source)
    assert not {"script", "img", "link", "iframe"} & set(page.tags)
    assert "url(" not in source and "@import" not in source
    assert page.links == {f"#{name}", f"#witness-{name}"}
    assert name in page.text
    assert page.tags.index("table") < page.tags.index("h2")


def test_a_summary_says_that_its_rate_is_not_of_all_the_trials_together():
    # With no failure in 2 trials, the upper end is 1 − √0.025 = 0.8419.
    reason = proofs_checks.audit("lemma11", trials=2)["lemma11"].repaired.reason
    assert reason == "0 of 10 trials fail; rate per family 0 to 0.842"
