"""Theorem 1 as a whole."""

import warnings

from exactcmdp.errors import InputWarning
from exactcmdp.learning import learn
from proofs_checks.claims.theorem1_faults import (
    COIN_ARMS,
    REPAIR_PROOF,
    STEEP_ARMS,
    one_sample_witness,
)
from proofs_checks.draws import DELTA, PRINTED, REPAIRED, Draw
from proofs_checks.evidence import Calculation, Finding
from proofs_checks.families import TIE_HEAVY
from proofs_checks.lab import Claim, Control, Lab
from proofs_checks.symbolic import Budget, Expression, H, K, epsilon, epsilon3, repaired_v, zeta
from proofs_checks.two_arms import SURE_ARMS


def fails(draw: Draw) -> bool:
    """Whether `learn` misses the target when run as a user would, θ-rounding included."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", InputWarning)
        learned = learn(
            draw.true,
            rewards=draw.family.rewards,
            epsilon=draw.family.epsilon,
            delta=DELTA,
            constants=draw.setting.constants,
            seed=draw.seed,
        )
    return not learned.epsilon_optimal


def _printed(_: Lab) -> Finding:
    meaning = "On a bandit with two arms, Algorithm 1 fails with probability {}."
    return Finding(
        "If Slater number · H ≥ 20ζε, then with probability 1 − δ Algorithm 1 returns a policy "
        "that keeps the budget in the true model and is within ε of the optimum. Its N, its v "
        "and its assumption are also audited one at a time.",
        [one_sample_witness("theorem1", PRINTED, meaning)],
    )


def _last_step() -> Calculation:
    def loss(name: str, room: Expression) -> Budget:
        return Budget(name, 5 * epsilon3 * (1 + (H + H * K * repaired_v) / room), epsilon)

    return Calculation(
        "The proof's last step, for all H ≥ 1 and all ε, ζ ≤ 1. It needs 5ε₃/λ* ≤ ε, where Lemma 8 "
        "gives 1/λ* ≤ 1 + (H + HKv)/(B − B* − 2ε₃). The repaired assumption gives B − B* ≥ ζH.",
        steps=[
            Budget("2ε₃, within a tenth of ζH", 2 * epsilon3, zeta * H / 10),
            loss("5ε₃/λ*, within ε", 9 * zeta * H / 10),
        ],
        controls=[loss("with only B − B* ≥ 20ζε", 20 * zeta * epsilon - 2 * epsilon3)],
    )


def _repaired(lab: Lab) -> Finding:
    families = (COIN_ARMS, SURE_ARMS, STEEP_ARMS, *TIE_HEAVY)
    trials = lab.experiment(
        "Each trial runs Algorithm 1 at the theorem's full N, with θ-rounding, and grades its "
        "policy exactly in the true model. ζ is the Slater number.",
        fails,
        families,
        REPAIRED,
        Control("printed constants", COIN_ARMS, PRINTED),
        meaning="Other constants mend Theorem 1 at the same rate: more samples, noise in "
        "proportion to ζ, and ζ at most the Slater number.",
    )
    return Finding(
        "The same if 0 < ζ ≤ min(1, Slater number) and ε ≤ 1, with N = 10⁸·H³·ln(1/δ₁)/(ε²ζ²), "
        "v = α = ζε/(1000KH), and δ/3 for δ in K and δ₁.",
        [trials, _last_step()],
    )


_TITLE = "Theorem 1: the policy is feasible and ε-optimal"
CLAIMS = (Claim("theorem1", _TITLE, _printed, _repaired, REPAIR_PROOF),)
