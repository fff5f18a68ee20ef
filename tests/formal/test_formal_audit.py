"""`audit --formal`: Coq's word counts only in a run that asked it."""

from functools import partial

import pytest

import proofs_checks
from exactcmdp.trials import Runner
from proofs_checks import auditing
from proofs_checks.claims import all_claims
from proofs_checks.formal.acceptance import theorems
from proofs_checks.formal.claims import FORMAL, Formal
from proofs_checks.formal.coq import building
from tests.support import run_cli, run_json

audit = partial(proofs_checks.audit, trials=1, runner=Runner(jobs=1))


def test_each_row_of_the_table_names_a_theorem_and_a_version_of_a_claim():
    claims, known = {claim.id: claim for claim in all_claims()}, theorems()
    for row in FORMAL:
        assert row.name in known and getattr(claims[row.claim], row.version), row
    assert len({row[:3] for row in FORMAL}) == len(FORMAL)


def test_without_the_flag_a_row_names_its_theorem_and_the_command(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    command = "audit", "--claim", "constants,lemma8", "--trials", 1, "--jobs", 1
    data = run_json(*command)
    assert [claim["formal"] for claim in data["claims"]] == [[], ["constants_agree_holds"]]
    assert not data["coq_ran"]
    text = run_cli(*command, "--out", tmp_path).stdout
    assert "audit --formal has Coq check constants_agree_holds" in text
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert "audit --formal --claim constants" in page and "Coq accepted it" not in page

    result = run_cli(*command, "--formal")
    assert result.exit_code == 2 and "apt-get install coq" in result.stderr


@pytest.mark.coq
def test_coq_refutes_and_proves_from_the_sources(tmp_path):
    result = audit(["theorem1.assumption", "lemma10"], formal=True, out=tmp_path)
    assert result["theorem1.assumption"].coq_lines[0].startswith("Coq accepted printed_assumption")
    assert "Coq proves that Theorem 1 cannot hold as printed." in result.summary
    assert "Lemma 10 is proved in Coq." in result.summary
    assert "Coq accepted it in this run" in (tmp_path / "report.html").read_text(encoding="utf-8")


@pytest.mark.coq
@pytest.mark.parametrize(
    ("role", "proof", "verdict"),
    [
        ("proves", "Proof. exact I. Qed.", "proved"),
        ("part", "Proof. exact I. Qed.", "supported"),
        ("proves", "Admitted.", "unchecked"),
        ("proves", "Proof. exact 0. Qed.", "unchecked"),
        ("refutes", "Proof. exact I. Qed.", "unchecked"),  # it contradicts the enumeration
    ],
)
def test_the_verdict_follows_what_coq_says(tmp_path, monkeypatch, role, proof, verdict):
    for folder, text in {
        "statements": "Definition planted : Prop := True.",
        "proofs": f"Require Import CMDP.statements.A.\nTheorem planted_holds : planted. {proof}",
    }.items():
        (tmp_path / folder).mkdir()
        (tmp_path / folder / "A.v").write_text(text)
    monkeypatch.setattr(auditing, "building", partial(building, sources=tmp_path))
    monkeypatch.setattr(auditing, "FORMAL", [Formal("planted", "lp3", "printed", role, "Planted.")])
    assert audit("lp3")["lp3"].printed.verdict == "supported"
    claim = audit("lp3", formal=True)["lp3"]
    assert claim.printed.verdict == verdict
    assert claim.coq_lines == [f"Coq {'accepted' if 'I.' in proof else 'rejected'} planted_holds"]
