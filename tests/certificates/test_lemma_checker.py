"""Certificates of `check` and `frontier`: true ones pass, and false ones do not."""

import json
import random
from collections import Counter
from fractions import Fraction
from itertools import combinations
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import exactcmdp
from exactcmdp import Row, build_model, checker, lemma_checker, verify
from exactcmdp.certificates.problem import problem_of
from exactcmdp.formats.json_model import model_document
from exactcmdp.lemmas import chains
from exactcmdp.strategies import models
from tests import support
from tests.certificates.support import certificate_of, edited, mutations

FILES = Path(__file__).parent / "files"
JITTER = st.sampled_from([0, 0, Fraction(1, 10**12), Fraction(1, 10**400)])
DEGENERATE = st.one_of(
    models(signs=True, jitter=JITTER), models(signs=True, jitter=JITTER, stationary=True)
)


def arms(*payoffs, horizon=1, **options):
    rows = [Row("s", f"a{i}", r, c, {"s": 1}) for i, (r, c) in enumerate(payoffs)]
    return build_model(rows, horizon=horizon, initial="s", **options)


def doubling(horizon):
    """Each step outweighs all those before it, so at λ = 1/2 the 2^horizon vectors form a chain."""
    steps = range(1, horizon + 1)
    rows = [Row("s", x, x * 2**h, x * 2**h, {"s": 1}, h) for h in steps for x in (0, 1)]
    return build_model(rows, horizon=horizon, initial="s")


@settings(max_examples=60)
@given(DEGENERATE, st.booleans())
def test_a_certificate_passes_and_its_mutations_do_not(model, frontier):
    certificate = certificate_of(model, frontier=frontier)
    verdict = verify(model, certificate)
    reread = checker.Model(model_document(model), needs_budgets=False)
    assert verdict.valid and lemma_checker.check(reread, certificate) == verdict.reason
    for label, false in mutations(certificate):
        assert not verify(model, false), label


@given(models(signs=True))
def test_a_frontiers_certificate_states_what_was_printed(model):
    certificate, printed = certificate_of(model, frontier=True), exactcmdp.frontier(model).to_json()
    assert certificate["vertices"] == printed["vertices"]
    optimal = {(c["step"], c["state"]): c["after"] for c in certificate["start"]["changes"]}
    for stated, point in zip(certificate["breakpoints"], printed["breakpoints"], strict=True):
        assert stated["lambda"] == point["lambda"]
        assert stated["optimal_policies"] == point["optimal_policies"]
        at = optimal | {(c["step"], c["state"]): c["actions"] for c in stated["changes"]}
        ties = {(tie["step"], tie["state"]): tie["actions"] for tie in point["ties"]}
        assert {pair: actions for pair, actions in at.items() if len(actions) > 1} == ties
        optimal |= {(c["step"], c["state"]): c["after"] for c in stated["changes"]}


@given(models(states=2, actions=2), st.sampled_from([0, Fraction(1, 2), 1]))
def test_the_chain_at_a_point_matches_the_definition(model, weight):
    table = support.action_table(model)
    vectors = [support.value_vectors(table, p) for p in support.deterministic_policies(table)]
    scores = [[weight * r - (1 - weight) * c for r, c in vector.values()] for vector in vectors]
    best = [max(column) for column in zip(*scores, strict=True)]
    optimal = [vector for vector, score in zip(vectors, scores, strict=True) if score == best]
    ordered = all(
        all(a[pair][k] <= b[pair][k] for pair in a) or all(a[pair][k] >= b[pair][k] for pair in a)
        for a, b in combinations(optimal, 2)
        for k in (0, 1)
    )
    exact = lemma_checker.Induction(problem_of(model), exact=True)
    rows = exact.optimal(weight.as_integer_ratio())
    if ordered:
        lemma_checker.require_chain(exact, rows, "here")
    else:
        with pytest.raises(checker.Rejected, match="fails at here"):
            lemma_checker.require_chain(exact, rows, "here")


def test_a_bracket_that_passes_holds_exactly_one_breakpoint():
    """At a few bits, where the error and the drift are as large as the gaps that they guard."""
    outcomes = Counter()
    for seed in range(150):
        rng = random.Random(seed)
        rows = [
            Row(s, a, Fraction(rng.randint(-9, 9), 7), Fraction(rng.randint(-9, 9), 7), moves)
            for s in "st"[: 1 + seed % 2]
            for a in "abc"
            for moves in [{"s": "1/3", "t": "2/3"} if seed % 2 and a == "a" else {s: 1}]
        ]
        model = build_model(rows, horizon=1 + seed % 3 // 2, initial="s", smoothing=seed % 5 / 8)
        points = exactcmdp.frontier(model).breakpoints
        rounded = lemma_checker.Induction(problem_of(model), exact=False)
        for point in points * 30:
            bits = rng.randint(4, 10)
            low = int(point.lambda_ * 2**bits) - rng.randint(-2, 8)
            ends = (low, 2**bits), (low + rng.randint(1, 16), 2**bits)
            try:
                lemma_checker.examine_bracket(rounded, *ends, bits, "")
            except checker.Rejected:
                outcomes["rejected"] += 1
                continue
            outcomes["passed"] += 1
            low, high = (Fraction(*end) for end in ends)
            if 0 < low < high < 1:
                inside = [p for p in points if low <= p.lambda_ <= high]
                assert [(p.optimal_policies, low < p.lambda_ < high) for p in inside] == [(2, True)]
    assert min(outcomes["passed"], outcomes["rejected"]) > 300


@given(models(jitter=Fraction(1, 77)), st.integers(0, 2**6))
def test_rounding_stays_within_its_error(model, numerator):
    exact, rounded = (lemma_checker.Induction(problem_of(model), exact=x) for x in (True, False))
    steps = zip(*(each.shortfalls((numerator, 2**6)) for each in (exact, rounded)), strict=True)
    for left, (true, floored) in enumerate(steps, 1):
        unit = exact.units[-1 - left]
        worst = max(abs(Fraction(x, unit) - y) for x, y in zip(true, floored, strict=True))
        assert worst < lemma_checker.ERROR_PER_STEP * left


@pytest.mark.parametrize(
    ("below", "above", "lag", "passes"),
    [(2, 2, 22, True), (2, 2, 21, False), (1, 2, 99, False), (2, 1, 99, False)],
)
def test_a_bracket_needs_the_whole_of_each_margin(below, above, lag, passes):
    # In units of 2^−10, the error is 3. The lead is twice the distance from λ = 1/2, and over 4
    # units the drift is 2·4 + 1. The third arm trails by `lag`, which must pass 3 + 2·9.
    model = arms((0, 0), (1, 1), (Fraction(-lag, 1024), Fraction(lag, 1024)))
    bracket = {"bracket": [f"{512 - below}/1024", f"{512 + above}/1024"], "precision": 10}
    certificate = certificate_of(model)
    certificate["breakpoints"][0] |= bracket
    assert verify(model, certificate).valid == passes


@pytest.mark.parametrize(
    ("model", "verdicts"),
    [
        (arms((1, 0)), "Lemma 1 holds; Lemma 2 holds"),
        (arms((0, 0), (1, 1), (2, 2)), "Lemma 1 fails; Lemma 2 holds"),
        (arms((0, 0), (0, 0), (1, 1)), "Lemma 1 fails; Lemma 2 holds"),
        (arms((0, 0), (1, 0), (1, 1)), "Lemma 1 holds; Lemma 2 holds"),
        (arms((0, 0), (1, 1), horizon=2), "Lemma 1 fails; Lemma 2 holds"),
        (arms((0, 0), (1, 1), horizon=3), "Lemma 1 fails; Lemma 2 fails"),
        (doubling(5), "Lemma 1 fails; Lemma 2 holds"),
        (arms((0, 0), (1, 2), horizon=2, discount=0), "Lemma 1 fails; Lemma 2 holds"),
        (arms((0, 0), ("1e500", "1e-500")), "Lemma 1 holds; Lemma 2 holds"),
        (arms((0, 0), ("1e-500", "2e-500")), "Lemma 1 holds; Lemma 2 holds"),
    ],
)
def test_known_verdicts(model, verdicts):
    assert verify(model, certificate_of(model, frontier=True)).reason.endswith(verdicts)


@pytest.mark.parametrize("source", ["builtin:random,states=4,actions=3", "builtin:example1"])
def test_the_papers_noise_needs_no_long_number(source):
    model = exactcmdp.perturb(exactcmdp.load(source))
    certificate = certificate_of(model)
    assert verify(model, certificate).reason.endswith("Lemma 1 holds; Lemma 2 holds")
    assert all("lambda" not in point for point in certificate["breakpoints"])
    assert not verify(exactcmdp.perturb(exactcmdp.load(source), seed=1), certificate)


def test_what_is_undecided_is_not_certified(monkeypatch):
    assert lemma_checker.MAX_VECTORS >= chains.MAX_VECTORS
    for module in (chains, lemma_checker):
        monkeypatch.setattr(module, "MAX_VECTORS", 16)
    model = doubling(7)
    certificate = certificate_of(model)
    assert verify(model, certificate).reason.endswith("left undecided, and is not certified")
    assert (
        "too many vectors" in verify(model, edited(certificate, ("lemma2", "holds"), True)).reason
    )


def test_a_certificate_for_another_kind_of_model():
    certificate = certificate_of(arms((0, 0), (1, 1)))
    for other, reason in [
        (arms((0, 0), (1, 1), minimize=True), "minimize does not match"),
        (arms((0, 0), (1, 1), budget=">=1"), "at_least does not match"),
        (arms((0, 0), (1, 1), horizon=None, discount="1/2"), "with a horizon"),
        (arms((0, {"a": 0, "b": 1})), "exactly one constraint"),
    ]:
        assert reason in verify(other, certificate).reason


def test_the_stored_certificate_passes():
    assert verify(exactcmdp.load(FILES / "model.json"), FILES / "valid.json")


@pytest.mark.parametrize("path", sorted(FILES.glob("invalid-*.json")), ids=lambda path: path.stem)
def test_a_stored_invalid_certificate_is_rejected(path):
    verdict = verify(exactcmdp.load(FILES / "model.json"), path)
    assert not verdict and json.loads(path.read_text())["rejected_because"] in verdict.reason


def places(document, path=()):
    if isinstance(document, dict | list):
        for key in document if isinstance(document, dict) else range(len(document)):
            yield (*path, key), document[key]
            yield from places(document[key], (*path, key))


def test_junk_in_any_place_is_rejected_without_a_crash():
    model = exactcmdp.load(FILES / "model.json")
    certificate = json.loads((FILES / "valid.json").read_text())
    for path, true in places(certificate):
        for junk in (None, [], {}, "x", -1, 0.5, [[]], "1e99"):
            if junk != true and (path, junk) != (("lemma2", "holds"), None):
                assert not verify(model, edited(certificate, path, junk)), (path, junk)
