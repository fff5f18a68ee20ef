"""The opening paragraph, the order of the claims, the page's safety, and the exported tables."""

import csv
import io
import sys
from dataclasses import replace

import proofs_checks
from exactcmdp import Row, build_model
from proofs_checks.claims import all_claims
from proofs_checks.evidence import Counterexample, Enumeration, Finding, Replay, Slip
from proofs_checks.facts import Comparison
from proofs_checks.report import render
from proofs_checks.report.tables import csv_table, latex_table, latex_text
from proofs_checks.results import Audit, ClaimResult
from tests.proofs_checks.pages import Page

TRUE, FALSE = Comparison("one", 1, "<", 2), Comparison("three", 3, "<", 2)
LISTED, WITNESS = Enumeration("", [TRUE], [FALSE]), Counterexample("", [], FALSE, TRUE)
HOLDS, OPEN, FALLS = Finding("", [LISTED]), Finding("", []), Finding("", [WITNESS])
FATAL = Finding("", [replace(WITNESS, severity="fatal", meaning="It fails on a bandit.")])
SLIPS = Finding("", [LISTED, Slip("", [], FALSE, TRUE)])


def audit_of(*claims):
    results = (ClaimResult(name, f"{name}: a title", *findings) for name, *findings in claims)
    return Audit(tuple(results), trials=1, seed=0)


MIXED = audit_of(
    ("Lemma 1", HOLDS, HOLDS),
    ("Lemma 3", SLIPS, HOLDS),
    ("The minimax claim", OPEN, OPEN),
    ("Lemma 6", FALLS, HOLDS),
    ("Lemma 7", FALLS, OPEN),
    ("Theorem A", None, HOLDS),
    ("Theorem 1", FATAL, HOLDS),
)


def test_the_paragraph_says_what_the_verdicts_say():
    assert MIXED.summary == (
        "What fails. Theorem 1 is false as printed. It fails on a bandit. Lemmas 6 and 7 are also "
        "false as printed. There is a slip in Lemma 3, which changes no result. "
        "What holds. Lemmas 1 and 3 are supported by computation. "
        "What repairs it. Once repaired, Theorem 1 and Lemma 6 are supported by computation. "
        "Beyond the paper, Theorem A is supported by computation. "
        "What is undecided. This run does not decide the minimax claim. "
        "The repair of Lemma 7 is left unchecked."
    )


def test_the_paragraph_speaks_only_of_the_claims_that_ran():
    assert audit_of(("Lemma 1", HOLDS, HOLDS)).summary == (
        "What holds. Lemma 1 is supported by computation."
    )
    assert audit_of(("Lemma 6", FALLS, OPEN)).summary == (
        "What fails. Lemma 6 is false as printed. "
        "What is undecided. The repair of Lemma 6 is left unchecked."
    )


def test_a_theorem_is_not_called_repaired_while_one_of_its_parts_is_open():
    parts = audit_of(("Theorem 1", FATAL, HOLDS), ("Theorem 1", FATAL, OPEN))
    assert "What repairs it" not in parts.summary


def test_every_form_leads_with_what_matters():
    order = ["Theorem 1", "Lemma 6", "Lemma 7", "Theorem A", "Lemma 1", "Lemma 3", "The minimax"]
    page = Page(render(MIXED)).text
    tables = repr(MIXED), csv_table(MIXED), latex_table(MIXED), page[page.index("As repaired\n") :]
    for text in tables:
        assert sorted(order, key=text.index) == order
    assert page.index("What fails.") < page.index("Theorem 1: a title")
    assert MIXED.totals.startswith("Faults: 1 fatal, 2 repairable, 1 slip.")


def test_a_claim_beyond_the_paper_has_no_printed_verdict_and_no_severity():
    document = MIXED["Theorem A"].to_json()
    assert (document["printed"], document["severity"]) == (None, None)
    rows = {row["id"]: row for row in csv.DictReader(io.StringIO(csv_table(MIXED)))}
    cells = [rows["Theorem A"][column] for column in ("printed", "repaired", "severity")]
    assert cells == ["", "supported", ""]


def test_the_page_treats_names_as_text_and_loads_nothing():
    name = '"><script>alert(1)</script> & <img src=x> {{ 7 * 7 }}'
    model = build_model([Row(name, name)], horizon=1, initial=name)
    true, false = Comparison(name, 1, "<", 2, name), Comparison(name, 3, "<", 2, name)
    replay = Replay(name, name, {name: model})
    witness = Counterexample(name, [true], false, true, replay, "fatal", meaning=name)
    claim = ClaimResult(name, name, Finding(name, [witness]), Finding(name, [], unsettled=name))
    source = render(Audit((claim,), trials=1, seed=0))
    page = Page(source)
    assert not {"script", "img", "link", "iframe"} & set(page.tags)
    assert "url(" not in source and "@import" not in source
    assert page.links == {f"#{name}", f"#witness-{name}", "#key"}
    assert name in page.text


def test_names_stay_text_in_csv_and_latex():
    name = '=1+1, "a_b" & 5% \\input{x} $#~^'
    audit = audit_of((name, HOLDS, HOLDS))
    (row,) = csv.DictReader(io.StringIO(csv_table(audit)))
    assert (row["id"], row["printed"]) == (f"'{name}", "supported")
    escaped = (
        r"=1+1, ''a\_b'' \& 5\% \textbackslash{}input\{x\} \$\#\textasciitilde{}\textasciicircum{}"
    )
    assert f"\n{escaped} & " in latex_table(audit)


def test_every_title_has_a_latex_form_in_ascii():
    assert all(latex_text(claim.title).isascii() for claim in all_claims())


def test_without_matplotlib_the_page_says_how_to_get_the_figures(monkeypatch, tmp_path):
    monkeypatch.setitem(sys.modules, "matplotlib", None)
    proofs_checks.audit("example1", trials=1, out=tmp_path)
    page = Page((tmp_path / "report.html").read_text(encoding="utf-8"))
    assert 'pip install ".[plot]"' in page.text
    assert "img" not in page.tags and not (tmp_path / "figures").exists()


def test_a_result_prints_where_the_output_has_no_greek(monkeypatch):
    monkeypatch.setattr(sys, "stdout", io.TextIOWrapper(io.BytesIO(), "cp1252"))
    greek = audit_of(("λ", HOLDS, HOLDS))
    print(greek, greek["λ"], flush=True)
    assert b"lambda: a title" in sys.stdout.buffer.getvalue()
