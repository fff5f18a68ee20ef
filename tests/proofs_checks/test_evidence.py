"""A verdict follows from the numbers in its evidence, and changes when they do."""

import itertools
from dataclasses import replace
from fractions import Fraction

import pytest
import sympy
from flint import arb
from scipy.stats import beta

from proofs_checks.evidence import (
    Calculation,
    Counterexample,
    Enumeration,
    Failures,
    Finding,
    Proof,
    Replay,
    Search,
    Slip,
    Tally,
    Trials,
)
from proofs_checks.facts import Answer, Comparison, ball, exceeds
from proofs_checks.symbolic import Budget, H, Identity, K, epsilon, zeta

TRUE, FALSE = Comparison("one", 1, "<", 2), Comparison("three", 3, "<", 2)
x = sympy.Symbol("x")
SQUARE, WRONG = Identity("square", (x + 1) ** 2, x**2 + 2 * x + 1), Identity("wrong", x, 2 * x)

WITNESS = Counterexample("", [TRUE], conclusion=FALSE, control=TRUE, replay=Replay("w", "pass"))
PROOF = Proof("", [SQUARE], controls=[WRONG])
PART = Calculation("", [TRUE], controls=[FALSE])
TRIALS = Trials("", Fraction(1, 10), [Tally("ties", 100, 3)], controls=[Tally("control", 20, 3)])
FEW = replace(TRIALS, families=[Tally("ties", 2, 0)])
ALL_FAIL = Tally("control", 20, 20)
SEARCH = Search("", Fraction(0), [Tally("ties", 100, 0)], controls=[Tally("control", 20, 3)])
LISTED = Enumeration("", [TRUE], controls=[FALSE])
SLIP = Slip("", [TRUE], conclusion=FALSE, control=TRUE)
FAILURES = Failures("", Fraction(1, 10), [Tally("worst", 50, 50)], controls=[Tally("best", 50, 0)])


def finding(*evidence):
    return Finding("a claim", evidence, unsettled="left open")


@pytest.mark.parametrize(
    ("evidence", "verdict"),
    [
        ([WITNESS], "refuted"),
        ([PROOF], "proved"),
        ([TRIALS], "supported"),
        ([TRIALS, PROOF], "proved"),
        ([TRIALS, PART], "supported"),
        ([WITNESS, replace(TRIALS, families=[Tally("ties", 10, 10)])], "refuted"),
        ([WITNESS, FEW], "refuted"),
        ([FEW], "unchecked"),
        ([FEW, TRIALS], "unchecked"),
        ([FEW, LISTED], "unchecked"),
        ([FEW, PROOF], "proved"),
        ([SEARCH], "unchecked"),
        ([SEARCH, LISTED], "supported"),
        ([replace(SEARCH, families=[Tally("ties", 100, 1)]), LISTED], "unchecked"),
        ([SLIP], "unchecked"),
        ([SLIP, LISTED], "supported"),
        ([SLIP, PROOF], "proved"),
        ([FAILURES], "supported"),
        ([replace(FAILURES, families=[Tally("worst", 1, 1)])], "unchecked"),
        ([PART], "unchecked"),
        ([WITNESS, PROOF], "unchecked"),
        ([], "unchecked"),
    ],
)
def test_what_evidence_earns(evidence, verdict):
    assert finding(*evidence).verdict == verdict


@pytest.mark.parametrize(
    ("evidence", "why"),
    [
        (replace(WITNESS, premises=[TRUE, FALSE]), "misses a premise (three: 3 ≥ 2)"),
        (replace(WITNESS, premises=[Answer("LP", "feasible", "infeasible")]), "LP: feasible"),
        (replace(WITNESS, conclusion=TRUE), "does not break the claim"),
        (replace(WITNESS, control=FALSE), "rejects its control"),
        (replace(PROOF, steps=[SQUARE, WRONG]), "a step fails"),
        (replace(PROOF, steps=[TRUE]), "one case only"),
        (replace(PROOF, steps=[]), "lacks steps"),
        (replace(PROOF, controls=[SQUARE]), "a control did not fail"),
        (replace(PROOF, controls=[]), "a control"),
        (replace(TRIALS, families=[Tally("ties", 100, 11)]), "11 of 100 fail"),
        (replace(TRIALS, families=[Tally("ties", 0, 0)]), "no trial met"),
        (replace(TRIALS, controls=[Tally("control", 20, 2)]), "a control did not fail"),
        (replace(TRIALS, controls=[Tally("control", 0, 0)]), "a control did not fail"),
        (replace(TRIALS, controls=[]), "no control"),
        (replace(LISTED, steps=[FALSE]), "a step fails"),
        (replace(LISTED, steps=[SQUARE]), "no exact figure"),
        (replace(LISTED, controls=[TRUE]), "a control did not fail"),
        (replace(SLIP, conclusion=TRUE), "does not break the claim"),
        (replace(FAILURES, families=[Tally("worst", 50, 5)]), "no more often than 1/10"),
        (replace(FAILURES, controls=[Tally("best", 50, 6)]), "a control failed too"),
    ],
)
def test_evidence_that_does_not_stand_gives_no_verdict(evidence, why):
    found = finding(evidence)
    assert (found.verdict, found.severity, found.replays) == ("unchecked", None, [])
    assert why in found.reason
    assert found.to_json()["evidence"][0]["flaw"] == found.reason


def test_a_failed_calculation_blocks_support():
    assert finding(TRIALS, replace(PART, steps=[FALSE])).verdict == "unchecked"


def test_support_gives_a_clopper_pearson_bound():
    bound = Fraction(Tally("ties", 100, 0).to_json()["rate_at_most"])
    # With no failure, the upper end solves (1 − p)¹⁰⁰ = 1/40.
    assert (1 - bound) ** 100 <= Fraction(1, 40) < (1 - bound + Fraction(1, 10**6)) ** 100


@pytest.mark.parametrize("allowed", [Fraction(1, 10), Fraction(1, 5), Fraction(1, 100)])
def test_trials_support_a_rate_exactly_when_their_bound_is_within_it(allowed):
    for trials, failures in itertools.product((1, 2, 16, 17, 35, 36, 100, 367, 368), range(6)):
        if failures < trials:
            tallies = [Tally("large", 10**4, 0), Tally("small", trials, failures)]
            found = finding(replace(TRIALS, allowed=allowed, families=tallies, controls=[ALL_FAIL]))
            upper = beta.ppf(0.975, failures + 1, trials - failures)
            assert (found.verdict == "supported") == (upper <= allowed)


def test_an_inconclusive_verdict_shows_the_bound_the_claim_and_what_would_settle_it():
    # With no failure in 2 trials the upper end is 1 − √0.025 = 0.8419, and 0.9³⁶ < 0.025 < 0.9³⁵.
    assert finding(FEW).reason == (
        "inconclusive: 0 of 2 trials fail; rate per family 0 to 0.842, claimed at most 1/10; "
        "that takes at least 36 trials a family"
    )
    assert finding(replace(FEW, families=[Tally("ties", 36, 0)])).verdict == "supported"


@pytest.mark.parametrize("allowed", [Fraction(0), Fraction(1, 10**400)])
def test_trials_never_support_a_rate_beyond_their_reach(allowed):
    found = finding(replace(TRIALS, allowed=allowed, families=[Tally("ties", 10**5, 0)]))
    assert (found.verdict, "cannot reach" in found.reason) == ("unchecked", True)


@pytest.mark.parametrize(
    ("evidence", "severity"),
    [
        ([TRIALS], None),
        ([WITNESS], "repairable"),
        ([SLIP, FEW], "slip"),
        ([SLIP, WITNESS, replace(WITNESS, severity="fatal")], "fatal"),
        ([replace(WITNESS, severity="fatal", conclusion=TRUE)], None),
        ([WITNESS, PROOF], None),
    ],
)
def test_a_severity_needs_a_witness_that_stands(evidence, severity):
    assert finding(*evidence).severity == severity


def test_only_conclusive_evidence_is_put_into_words():
    assert finding(replace(TRIALS, meaning="It holds.")).meaning == "It holds."
    assert finding(replace(FEW, meaning="It holds.")).meaning == ""
    assert finding(replace(LISTED, meaning="It holds."), FEW).meaning == ""


def test_a_budget_is_decided_at_its_worst_case():
    errors = epsilon / (4 * H) + epsilon * sympy.sqrt(zeta) / 2 + epsilon * H**2 / (2 * K)
    assert Budget("", errors, epsilon).to_json()["worst_share"] == "1"
    assert Budget("", errors, epsilon).holds
    assert not Budget("", errors + epsilon / 10**30, epsilon).holds


@pytest.mark.parametrize("growing", [H, 1 / zeta, 1 / epsilon, K, H**3 / K, sympy.log(H + 1), x**2])
def test_a_budget_with_a_growing_term_fails_however_small_its_factor(growing):
    assert not Budget("", growing / 10**9, sympy.Integer(1)).holds


def test_enclosures_tighten_until_they_decide():
    below = Fraction(1414213562373095048801688724209698078569, 10**39)  # √2, cut off
    assert below**2 < 2 < (below + Fraction(1, 10**39)) ** 2
    assert not exceeds(below, lambda: ball(2).sqrt())
    assert exceeds(below + Fraction(1, 10**39), lambda: ball(2).sqrt())
    with pytest.raises(ArithmeticError):
        exceeds(Fraction(1), lambda: arb(1, 1))
