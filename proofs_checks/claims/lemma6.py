"""Lemma 6: the perturbed model's optimal values are within ε₃ of the true ones."""

from fractions import Fraction

from proofs_checks import error_sums
from proofs_checks.claims.lemma4 import events
from proofs_checks.claims.theorem1_faults import noise_witness
from proofs_checks.draws import PRINTED, REPAIRED, Draw, epsilon3
from proofs_checks.evidence import Calculation, Evidence, Finding
from proofs_checks.facts import Comparison
from proofs_checks.families import COARSE, EXAMPLE_1, GRID, LEVEL
from proofs_checks.lab import Check, Claim, Control, Lab
from proofs_checks.symbolic import Budget, H, epsilon2, printed_N, printed_v, repaired_N, repaired_v
from proofs_checks.symbolic import epsilon3 as symbolic_epsilon3
from proofs_checks.two_arms import SURE_ARMS, NoisyArms, rising_probability
from proofs_checks.values import largest_gap

_REPLAY = """\
c = parameters(true, epsilon="1/20", constants="printed")
limit = c.zeta * c.epsilon / 20 // c.v  # ε₃, in units of v

# At λ = 1 the optimal value moves by ς₁, at λ = 0 by ς₂,
# and in between by no more than the larger of the two.
draws = range(1, c.K + 1)
bad = sum(k1 > limit or k2 > limit for k1 in draws for k2 in draws)
print("failure probability:", Fraction(bad, c.K**2))
assert Fraction(bad, c.K**2) == Fraction("{probability}") > c.delta
"""


def fails(draw: Draw) -> bool:
    return largest_gap(draw.true, draw.perturbed) > epsilon3(draw.chosen)


def assumed_events(arms: NoisyArms, k1: int, k2: int) -> list[Comparison]:
    """That one draw is in the events of Lemmas 4 and 6, on which Lemmas 7 and 8 are stated."""
    true, perturbed = arms.true, arms.perturbed(k1, k2)
    broken = events(true, arms.estimated, perturbed, arms.chosen).count(False)
    gap = largest_gap(true, perturbed)
    return [
        Comparison("steps at which Lemma 4's bounds fail", broken, "=", 0),
        Comparison("the gap of Lemma 6", gap, "≤", epsilon3(arms.chosen), "ε₃"),
    ]


def _failure_probability(arms: NoisyArms) -> Fraction:
    # Each noise adds to its arm's λ-reward, so the gap grows with both.
    limit = epsilon3(arms.chosen)
    return rising_probability(
        lambda *k: largest_gap(arms.true, arms.perturbed(*k)) > limit, arms.chosen.K
    )


def _printed(lab: Lab) -> Finding:
    setup = (
        "The noise alone moves the optimal value too far. The gap over all λ comes from the exact "
        "frontier, and is counted over all K² draws."
    )
    witness = noise_witness(lab, "lemma6", setup, _failure_probability, _REPLAY)
    return Finding(
        "With probability 1 − δ, for every λ in [0, 1], the optimal value of λR − (1−λ)C differs "
        "by at most ε₃ = ζε/20 between the perturbed model and the true one.",
        [witness],
    )


def repaired_evidence(
    lab: Lab, setup: str, fails: Check, sums: list[Budget], controls: list[Budget]
) -> list[Evidence]:
    """Trials with the repaired constants, and the proof's sums of errors. Lemma 7 has the same."""
    families = SURE_ARMS, EXAMPLE_1, COARSE, LEVEL, GRID
    printed = Control("printed constants", COARSE, PRINTED)
    variances = error_sums.variance("the sum of variances, within 9H²", repaired_N, repaired_v)
    errors = Calculation(
        "The proof's error budget, for all H ≥ 1 and all ε, ζ ≤ 1. Its probabilistic steps are "
        "not checked, which is why this is not a whole proof.",
        [variances, *sums],
        controls,
    )
    return [lab.experiment(setup, fails, families, REPAIRED, printed), errors]


def _repaired(lab: Lab) -> Finding:
    net = error_sums.lemma6_on_the_net
    sums = [
        net("the errors on the net of λ, within ε₃/8", repaired_N, repaired_v),
        Budget("the way to the net, within 7ε₃/8", 6 * H * epsilon2, 7 * symbolic_epsilon3 / 8),
    ]
    controls = [
        net("with the printed N", printed_N, repaired_v),
        net("with the 10⁶ of N merely moved to the numerator", 10**12 * printed_N, repaired_v),
        net("with the printed v", repaired_N, printed_v),
    ]
    setup = "Each trial samples and perturbs a model, and takes the exact largest gap over all λ."
    evidence = repaired_evidence(lab, setup, fails, sums, controls)
    return Finding("The same, with the repaired N and v.", evidence)


CLAIMS = (Claim("lemma6", "Lemma 6: optimal values move by at most ε₃", _printed, _repaired),)
