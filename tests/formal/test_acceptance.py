"""The gate itself, on a development of a few lines in which faults are planted."""

import re

import pytest

from exactcmdp.errors import InputError
from proofs_checks import check_proofs
from proofs_checks.formal.acceptance import holes, objections, theorems
from proofs_checks.formal.coq import SOURCES, Coq, Rejected, building, source_files

STATEMENTS = """\
Definition sound : Prop := 1 + 1 = 2.
Definition planted : Prop := 1 + 1 = 3.
"""
SOUND = """\
From CMDP Require Import statements.Sums.
Theorem sound_holds : sound. Proof. reflexivity. Qed.
"""
PLANTED = {
    "hole": ("Theorem planted_holds : planted. Admitted.", "assumes Planted.planted_holds"),
    "hole in a lemma": (
        "Lemma step : False. Proof. admit. Admitted.\n"
        "Theorem planted_holds : planted. Proof. destruct step. Qed.",
        "assumes Planted.step",
    ),
    "axiom with a listed name": (
        "Module Classical_Prop. Axiom classic : False. End Classical_Prop.\n"
        "Theorem planted_holds : planted. Proof. destruct Classical_Prop.classic. Qed.",
        "assumes Planted.Classical_Prop.classic",
    ),
    "unlisted axiom of the standard library": (
        "Require Import Coq.Logic.ProofIrrelevance.\n"
        "Theorem extra_holds : extra. Proof. exact proof_irrelevance. Qed.",
        "assumes ProofIrrelevance.proof_irrelevance",
    ),
    "endless recursion": (
        "Unset Guard Checking. Fixpoint loop (n : nat) : False := loop n. Set Guard Checking.\n"
        "Theorem planted_holds : planted. Proof. destruct (loop 0). Qed.",
        "assumes Planted.loop",
    ),
    "hidden premise": (
        "Section S. Hypothesis absurd : False.\n"
        "Theorem planted_holds : planted. Proof. destruct absurd. Qed. End S.",
        "expected to have type",
    ),
    "another statement": (
        "Definition planted := True.\nTheorem planted_holds : planted. Proof. exact I. Qed.",
        "expected to have type",
    ),
    "wrong proof": ("Theorem planted_holds : planted. Proof. reflexivity. Qed.", "Unable to unify"),
}


def development(folder, planted):
    extra = "Definition extra : Prop := forall (P : Prop) (p q : P), p = q.\n"
    files = {
        "statements/Sums.v": STATEMENTS + extra,
        "proofs/Sound.v": SOUND,
        "proofs/Planted.v": f"From CMDP Require Import statements.Sums.\n{planted}\n",
    }
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    return folder


@pytest.mark.coq
@pytest.mark.parametrize(("planted", "reason"), PLANTED.values(), ids=PLANTED)
def test_a_planted_fault_is_caught_and_the_sound_theorem_stands(tmp_path, planted, reason):
    sources = development(tmp_path, planted)
    with building(sources=sources) as coq:
        found = objections(coq, theorems(sources))
    assert len(theorems(sources)) == 2 and "sound" not in found
    (objection,) = found.values()
    assert reason in objection


def test_holes_are_found_outside_comments(tmp_path):
    planted = "(* No Axiom,\n no admit. *)\nAxiom unused : False.\nGoal False. Admitted."
    assert holes(development(tmp_path, planted)) == [
        "proofs/Planted.v, line 4: Axiom",
        "proofs/Planted.v, line 5: Admitted",
    ]


def test_the_development_has_no_hole():
    assert holes() == []


def test_what_a_header_states_has_a_theorem_and_the_manual_names_its_file():
    manual = (SOURCES.parents[1] / "docs" / "formal.md").read_text(encoding="utf-8")
    known, announced = theorems(), set()
    for file in source_files(SOURCES, "statements"):
        assert file.name in manual
        header = (SOURCES / file).read_text(encoding="utf-8").partition("*)")[0]
        for line in header.partition("states:")[2].splitlines():
            announced.update(re.findall(r"\w+", line.strip().partition("  ")[0]))
    assert announced == known.keys()
    table = manual.partition("## What is proved")[2].partition("### What is narrower")[0]
    cells = re.findall(r"\| (`.*) \| \w+\.v \|$", table, flags=re.M)
    assert known.keys() >= set(re.findall(r"`(\w+)`", " ".join(cells))) != set()


@pytest.mark.coq
def test_a_kept_build_follows_its_sources(tmp_path):
    sources, folder = development(tmp_path / "sources", ""), tmp_path / "a folder"
    assert objections(Coq(folder, sources), ["sound", "planted"]) == {
        "planted": "it has no statement or no proof"
    }
    built = (folder / "CMDP/proofs/Sound.vo").stat().st_mtime_ns
    assert objections(Coq(folder, sources), ["sound"]) == {}
    assert (folder / "CMDP/proofs/Sound.vo").stat().st_mtime_ns == built
    assert not list(sources.rglob("*.vo"))

    (sources / "statements/Sums.v").write_text(STATEMENTS.replace("= 2", "= 4"))
    assert "Unable to unify" in objections(Coq(folder, sources), ["sound"])["sound"]
    (sources / "proofs/Sound.v").unlink()
    with pytest.raises(Rejected):
        Coq(folder, sources).run("Require CMDP.proofs.Sound.")


def test_without_coq_the_error_says_how_to_install_it(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(InputError, match=r"not installed.*apt-get install coq "):
        Coq(tmp_path)


@pytest.mark.coq
def test_the_whole_check_also_fails_on_what_no_theorem_uses(tmp_path):
    assert check_proofs(sources=development(tmp_path, "")) == {"sound": None}
    found = check_proofs(sources=development(tmp_path, "Axiom unused : False.\nCheck nonsense."))
    assert [name for name in found if found[name]] == [
        "the build",
        "proofs/Planted.v, line 2: Axiom",
    ]
