"""Lemma 1: after perturbing, no λ has more than two optimal policies."""

from dataclasses import replace
from fractions import Fraction
from functools import partial

from exactcmdp.examples import example1
from exactcmdp.lemmas import check
from proofs_checks.draws import DELTA, PRINTED
from proofs_checks.evidence import Calculation
from proofs_checks.facts import Comparison
from proofs_checks.families import EXAMPLE_1, LEVEL
from proofs_checks.lab import under_both_constants
from proofs_checks.noise import every_draw, probability
from proofs_checks.theorems.least_grid import failure_probability
from proofs_checks.ties import examine_ties, lemma1_fails

_STATEMENT = (
    "With probability 1 − δ over the noise, no λ in [0, 1] has more than two deterministic "
    "policies that are optimal at every (step, state) for λR̃ − (1−λ)C̃, and two such policies "
    "differ at one (step, state) only."
)


def _enumerated(states: int, K: int) -> Fraction:
    """The exact chance that Lemma 1 fails on Example 1, by checking every draw of the noise."""
    model = example1(states)
    chosen = replace(PRINTED, grid=K).parameters(model, EXAMPLE_1.epsilon)
    return probability(lambda drawn: not check(drawn).lemma1.holds, every_draw(model, chosen))


def _small_grids() -> Calculation:
    found = {K: _enumerated(2, K) for K in (2, 3)}
    formula = partial(failure_probability, 2)
    true_K = PRINTED.parameters(example1(2), EXAMPLE_1.epsilon).K
    most = check(example1(3)).lemma1.max_optimal_policies
    assert most is not None
    return Calculation(
        "On Example 1 with S = 2, every draw of the noise is checked for K = 2 and K = 3. The "
        "counts test the formula for this model, here 1 − (1 − 1/K)(1 − (2K² + 1)/(3K³)), which "
        "then gives the failure probability at the paper's K.",
        steps=[
            *(
                Comparison(f"failure probability at K = {K}", p, "=", formula(K), "the formula")
                for K, p in found.items()
            ),
            Comparison(f"the formula at K = {true_K:,}", formula(true_K), "≤", DELTA, "δ"),
        ],
        controls=[
            *(
                Comparison(f"failure probability at K = {K}", found[K], "≤", DELTA, "δ")
                for K in found
            ),
            Comparison("optimal policies at one λ, with S = 3 and no perturbation", most, "≤", 2),
        ],
    )


_COUNTED = "finds every breakpoint in λ exactly, and counts the optimal policies at each"
_MEANING = "The noise does break ties: it leaves at most two optimal policies at any λ."
_examine = examine_ties(_COUNTED, lemma1_fails, LEVEL, _small_grids, _MEANING, coarse=True)
CLAIMS = (
    under_both_constants(
        "lemma1",
        "Lemma 1: at most two optimal policies",
        _examine,
        _STATEMENT,
        written_proof="theorem-a",
    ),
)
