"""One whole audit, from the command line: its verdicts, its figures, its page and its witnesses."""

import contextlib
import io
import json
import os
import runpy
import subprocess
import sys
from fractions import Fraction

from tests.proofs_checks.pages import Page
from tests.support import run_cli

# (printed, repaired, severity) at one trial a family, which leaves every sampled rate inconclusive.
VERDICTS = {
    **{f"theorem1{x}": ("refuted", "unchecked", "fatal") for x in ("", ".N", ".v", ".assumption")},
    **dict.fromkeys(
        ["lemma6", "lemma7", "example1.always"], ("refuted", "unchecked", "repairable")
    ),
    **dict.fromkeys(["lemma3", "lemma12", "lemma13"], ("supported", "supported", "slip")),
    **dict.fromkeys(["lemma5", "lemma9", "lp3"], ("supported", "supported", None)),
    **dict.fromkeys(["lemma1", "lemma2", "lemma11", "example1"], ("unchecked", "unchecked", None)),
    "minimax": ("refuted", "supported", "repairable"),
    "lemma4": ("unchecked", "unchecked", "slip"),
    "lemma8": ("refuted", "supported", "slip"),
    "lemma10": ("proved", "proved", "slip"),
    "constants": ("refuted", "proved", "slip"),
    "theta": ("supported", "unchecked", None),
}

# On the sure arms ε₃ = 320v and K = 1280. The budget breaks if k₁ + k₂ > 640, and Lemma 6 if
# either is above 320. The replay scripts count these again without the solver.
OVER_BUDGET = 1 - Fraction(640 * 639 // 2, 1280**2)
FIGURES = {
    "theorem1": [1],
    "theorem1.N": [1],
    "theorem1.v": [OVER_BUDGET],
    "theorem1.assumption": [150 * (Fraction(1, 20000) - Fraction(1, 30000))],
    "lemma1": [Fraction(11, 16), Fraction(119, 243), 2**4],
    "lemma6": [1 - Fraction(320, 1280) ** 2],
    "lemma7": [OVER_BUDGET],
    "lemma8": [Fraction("0.24876") / (1 + Fraction(159, 256000))],
    "lemma13": [1],
    "theta": [Fraction(3 * 341, 1024)],
}


def evidence_of(claim, version):
    return claim["details"][version]["evidence"] if claim[version] else []


def check_figures(claims, page):
    for name, figures in FIGURES.items():
        facts = [
            fact
            for item in evidence_of(claims[name], "printed")
            for fact in ([item["conclusion"]] if "conclusion" in item else item["controls"])
        ]
        for figure in figures:
            texts = {fact["text"] for fact in facts if fact.get("value") == str(figure)}
            assert texts and all(text in page.text for text in texts)


def check_budgets(claims):
    def shares(name):
        steps = evidence_of(claims[name], "repaired")[1]["facts"]
        return [step["worst_share"] for step in steps]

    # Term by term, in units of ζε: the noise, three sampling terms, and the smoothing.
    on_the_net = sum(map(Fraction, ["0.002", "0.0008", "8e-8", "0.0024", "0.0005"]))
    assert Fraction(shares("lemma6")[1]) == on_the_net * 160
    assert Fraction(shares("lemma7")[2]) == Fraction("0.0153") * 20


def check_evidence(claims):
    for claim in claims.values():
        for version in ("printed", "repaired"):
            evidence = evidence_of(claim, version)
            assert all(item["flaw"] is None and item["controls"] for item in evidence)
            kinds = {item["kind"] for item in evidence}
            needed = {"refuted": {"counterexample"}, "proved": {"proof"}}
            needed["supported"] = {"trials", "enumeration"}
            assert claim[version] in (None, "unchecked") or needed[claim[version]] & kinds
            bounds = [
                Fraction(family["rate_at_most"]) <= Fraction(item["allowed"])
                for item in evidence
                if item["kind"] == "trials"
                for family in item["families"]
            ]
            assert claim[version] != "supported" or all(bounds)


def check_witnesses(claims, out, page):
    named = {
        item["witness"]
        for claim in claims.values()
        for version in ("printed", "repaired")
        for item in evidence_of(claim, version)
        if "witness" in item
    }
    assert {folder.name for folder in (out / "witnesses").iterdir()} == named
    for name in sorted(named):
        script = out / "witnesses" / name / "replay.py"
        assert "assert" in script.read_text(encoding="utf-8")
        assert f"python witnesses/{name}/replay.py" in page.text
        with contextlib.redirect_stdout(io.TextIOWrapper(io.BytesIO(), "cp1252")):
            runpy.run_path(str(script), run_name="__main__")
    # The command on the page, as a reader would type it.
    command = [sys.executable, "witnesses/lemma8/replay.py"]
    windows = os.environ | {"PYTHONIOENCODING": "cp1252"}
    printed = subprocess.run(command, cwd=out, env=windows, capture_output=True, check=True).stdout
    assert b"1592064/6403975" in printed


def test_the_whole_audit(tmp_path, monkeypatch):
    """One test, so that parallel workers do not each repeat the audit."""
    monkeypatch.chdir(tmp_path)  # the replay scripts change the directory, and this restores it
    out = tmp_path / "new" / "folder"
    result = run_cli("audit", "--trials", 1, "--jobs", 1, "--out", out, "--json")
    assert (result.exit_code, "warning" in result.stderr) == (0, False)
    document = json.loads(result.stdout)
    assert json.loads((out / "audit.json").read_text(encoding="utf-8")) == document
    claims = {claim["id"]: claim for claim in document["claims"]}
    found = {name: (c["printed"], c["repaired"], c["severity"]) for name, c in claims.items()}
    assert {name: row for name, row in found.items() if row[0]} == VERDICTS
    assert {name for name, row in found.items() if not row[0]} == {f"theorem{x}" for x in "ABCD"}

    page = Page((out / "report.html").read_text(encoding="utf-8"))
    images = {link for link in page.links if link.startswith("data:image/svg+xml")}
    assert len(images) == len(list((out / "figures").iterdir())) == 3
    assert {"#proof-theorem-a", "#proof-the-repaired-theorem-1"} <= page.links
    assert page.links - images <= {f"#{name}" for name in page.ids}
    assert document["summary"].startswith("What fails. Theorem 1 is false as printed.")
    assert document["summary"] in page.text
    assert "has four gaps" in document["summary"] and "Faults: 3 fatal, 4 repairable" in page.text
    assert page.ids >= set(claims)
    check_figures(claims, page)
    check_budgets(claims)
    check_evidence(claims)
    check_witnesses(claims, out, page)
