"""Lemma 2: the optimal policies' value vectors form a chain."""

import sympy

from proofs_checks.evidence import Calculation
from proofs_checks.families import EXAMPLE_1
from proofs_checks.lab import under_both_constants
from proofs_checks.symbolic import Identity
from proofs_checks.ties import examine_ties, lemma2_fails

_STATEMENT = (
    "With probability 1 − δ over the noise, take all deterministic policies that are optimal for "
    "some λ. Of any two, one has at least the other's reward value at every (step, state). The "
    "same goes for cost."
)


def _algebra() -> Calculation:
    l1, l2, R1, R2, C1, C2, noise = sympy.symbols("λ1 λ2 R1 R2 C1 C2 ς")
    first = l1 * (R1 - R2) - (1 - l1) * (C1 - C2)
    second = l2 * (R2 - R1) - (1 - l2) * (C2 - C1)
    return Calculation(
        "The algebra of the proof. Let π¹ be optimal at λ₁ and π² at λ₂ > λ₁, with values R₁, C₁ "
        "and R₂, C₂ at one (step, state). Let g₁ ≥ 0 be the lead of π¹ at λ₁, and g₂ ≥ 0 that of "
        "π² at λ₂. The identities then give R₁ ≤ R₂ and C₁ ≤ C₂. The case λ₁ = λ₂ rests on "
        "Lemma 1, which is why this is not a whole proof.",
        steps=[
            Identity(
                "(1−λ₂)g₁ + (1−λ₁)g₂ = (λ₂−λ₁)(R₂−R₁)",
                (1 - l2) * first + (1 - l1) * second,
                (l2 - l1) * (R2 - R1),
            ),
            Identity(
                "λ₂g₁ + λ₁g₂ = (λ₂−λ₁)(C₂−C₁)", l2 * first + l1 * second, (l2 - l1) * (C2 - C1)
            ),
            Identity(
                "λ(R + ς) − (1−λ)(C − ς) = λR − (1−λ)C + ς",
                l1 * (R1 + noise) - (1 - l1) * (C1 - noise),
                l1 * R1 - (1 - l1) * C1 + noise,
            ),
        ],
        controls=[
            Identity(
                "the first identity with its weights swapped",
                (1 - l1) * first + (1 - l2) * second,
                (l2 - l1) * (R2 - R1),
            )
        ],
    )


_COUNTED = "and compares the exact value vectors of its optimal policies entry by entry"
_MEANING = "After perturbing, the optimal policies' value vectors are ordered across all λ."
_examine = examine_ties(_COUNTED, lemma2_fails, EXAMPLE_1, _algebra, _MEANING)
CLAIMS = (
    under_both_constants("lemma2", "Lemma 2: the value vectors form a chain", _examine, _STATEMENT),
)
