"""Lemma 11: no λ has ties at two (step, state) pairs."""

from exactcmdp.examples import example1
from exactcmdp.lemmas import check
from proofs_checks.evidence import Calculation
from proofs_checks.facts import Comparison
from proofs_checks.families import HALF, LEVEL, bandit
from proofs_checks.lab import under_both_constants
from proofs_checks.ties import examine_ties, lemma11_fails, most_tied_pairs

_STATEMENT = (
    "With probability 1 − δ over the noise, each λ in [0, 1] has at most one (step, state) where "
    "the optimal action is not unique."
)


def _three_way_tie() -> Calculation:
    model = bandit((1, 1), (HALF, HALF), (0, 0))
    policies = check(model).lemma1.max_optimal_policies
    assert policies is not None
    return Calculation(
        "The paper derives Lemma 1 from this lemma alone, but its event allows a tie of three. "
        "The arms (1, 1), (1/2, 1/2) and (0, 0) are in this lemma's event and not in Lemma 1's. "
        "The second case in the proof of Lemma 13 closes that gap.",
        steps=[
            Comparison("tied (step, state) pairs at one λ", most_tied_pairs(model), "≤", 1),
            Comparison("optimal policies at one λ", policies, ">", 2),
        ],
        controls=[
            Comparison("tied pairs in unperturbed Example 1", most_tied_pairs(example1(3)), "≤", 1)
        ],
    )


_COUNTED = "and counts the tied (step, state) pairs at every breakpoint and at λ = 0 and 1"
_examine = examine_ties(_COUNTED, lemma11_fails, LEVEL, _three_way_tie)
CLAIMS = (
    under_both_constants(
        "lemma11",
        "Lemma 11: at most one tied state",
        _examine,
        _STATEMENT,
        written_proof="theorem-a",
    ),
)
