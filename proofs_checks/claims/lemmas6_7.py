"""Lemmas 6 and 7: optimal values, and the returned policy's totals, move by at most ε₃."""

from collections.abc import Callable
from dataclasses import replace
from fractions import Fraction
from functools import partial

from exactcmdp.learning.run import StagedRun
from exactcmdp.model import Model
from exactcmdp.planning.evaluation import totals
from proofs_checks import error_sums
from proofs_checks.claims.lemma4 import events
from proofs_checks.claims.theorem1_faults import noise_witness
from proofs_checks.draws import PRINTED, REPAIRED, Draw, epsilon3
from proofs_checks.evidence import Calculation, Counterexample, Evidence, Finding, Replay
from proofs_checks.facts import Comparison
from proofs_checks.families import COARSE, EXAMPLE_1, GRID, HALF, LEVEL, bandit
from proofs_checks.lab import Check, Claim, Control, Lab
from proofs_checks.symbolic import Budget, H, epsilon2, printed_N, printed_v, repaired_N, repaired_v
from proofs_checks.symbolic import epsilon3 as symbolic_epsilon3
from proofs_checks.two_arms import (
    EPSILON,
    SURE_ARMS,
    NoisyArms,
    printed_assumption,
    rising_probability,
    sure_arms,
)
from proofs_checks.values import largest_gap

_LEMMA6_EVENT = """\
# At λ = 1 the optimal value moves by ς₁, at λ = 0 by ς₂,
# and in between by no more than the larger of the two.
def fails(k1, k2):
    return max(k1, k2) > eps3
"""
_LEMMA7_EVENT = """\
# The LP plays the first arm with probability p = (budget + k2) / (one - k1 + k2).
# Value and cost are both off by p·k1 + (1 - p)·k2.
def fails(k1, k2):
    return (budget + k2) * (k1 - k2) > (eps3 - k2) * (one - k1 + k2)
"""
_CONDITIONAL_REPLAY = """\
result = exactcmdp.solve(perturbed)
assert result.value - exactcmdp.solve(true).value <= Fraction(1, 800)  # as Lemma 6 has it

error = result.value - exactcmdp.evaluate(true, result.policy).value
print("the policy's value is off by", error, "and ε₃ is 1/800")
assert error == Fraction("{error}") > Fraction(1, 800)
"""


def _gap(run: StagedRun) -> Fraction:
    """Lemma 6's error. Each noise adds to its arm's λ-reward, so on a bandit it grows with both."""
    assert isinstance(run.source, Model)
    return largest_gap(run.source, run.perturbed)


def _error(run: StagedRun) -> Fraction:
    """Lemma 7's error, in value or in cost. On the sure arms both are the true cost less B′."""
    assert run.policy is not None and run.grade.value is not None
    pairs = zip((run.grade.value, *run.grade.costs), totals(run.perturbed, run.policy), strict=True)
    return max(abs(true - believed) for true, believed in pairs)


def _lemma6_fails(draw: Draw) -> bool:
    return _gap(draw.run) > epsilon3(draw.chosen)


def _lemma7_fails(draw: Draw) -> bool | None:
    return None if draw.run.policy is None else _error(draw.run) > epsilon3(draw.chosen)


def _chance(error: Callable[[StagedRun], Fraction], arms: NoisyArms) -> Fraction:
    limit = epsilon3(arms.chosen)
    return rising_probability(lambda *k: error(arms.run(*k)) > limit, arms.chosen.K)


def assumed_events(arms: NoisyArms, k1: int, k2: int) -> list[Comparison]:
    """The checks that the draw (k₁, k₂) is in the events of Lemmas 4 and 6, as 7 and 8 assume."""
    true, perturbed = arms.true, arms.perturbed(k1, k2)
    broken = events(true, arms.estimated, perturbed, arms.chosen).count(False)
    gap = largest_gap(true, perturbed)
    return [
        Comparison("steps at which Lemma 4's bounds fail", broken, "=", 0),
        Comparison("the gap of Lemma 6", gap, "≤", epsilon3(arms.chosen), "ε₃"),
    ]


def _printed6(lab: Lab) -> Finding:
    setup = (
        "The noise alone moves the optimal value too far. The gap over all λ comes from the exact "
        "frontier, and is counted over all K² draws."
    )
    witness = noise_witness(lab, "lemma6", setup, partial(_chance, _gap), _LEMMA6_EVENT)
    return Finding(
        "With probability 1 − δ, for every λ in [0, 1], the optimal value of λR − (1−λ)C differs "
        "by at most ε₃ = ζε/20 between the perturbed model and the true one.",
        [replace(witness, meaning="The noise alone moves an optimal value by more than ε₃.")],
    )


def _repaired_evidence(
    lab: Lab, setup: str, fails: Check, sums: list[Budget], controls: list[Budget]
) -> list[Evidence]:
    """Trials with the repaired constants, and the proof's sums of errors."""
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


def _repaired6(lab: Lab) -> Finding:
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
    evidence = _repaired_evidence(lab, setup, _lemma6_fails, sums, controls)
    return Finding("The same, with the repaired N and v.", evidence)


def _within_the_events() -> Counterexample:
    """A witness against Lemma 7 on which Lemma 6 holds. On the sure arms both fail together."""
    true = bandit((HALF, 0), (HALF / 2, 0))
    chosen = PRINTED.parameters(true, EPSILON)
    arms = NoisyArms(true, chosen, bandit((HALF, 0), (HALF, 0)))

    def error(name: str, *draw: int) -> Comparison:
        return Comparison(name, _error(arms.run(*draw)), "≤", epsilon3(chosen), "ε₃")

    conclusion = error("the error in the policy's value", 1, 2)
    script = _CONDITIONAL_REPLAY.format(error=conclusion.value)
    return Counterexample(
        "The failing draws above all lie outside the event of Lemma 6, so here is one inside both "
        "events. Two arms cost nothing. One always pays 1/2; the other pays 0 or 1/2 by a fair "
        "coin, and its one sample is 1/2. B, ζ and ε are as above, and the noise is (v, 2v).",
        premises=[
            printed_assumption(true, chosen),
            Comparison("the printed N", chosen.N, "=", 1),
            *assumed_events(arms, 1, 2),
        ],
        conclusion=conclusion,
        control=error("with the noise (2v, v)", 2, 1),
        replay=Replay.of("lemma7.events", script, true=true, perturbed=arms.perturbed(1, 2)),
    )


def _printed7(lab: Lab) -> Finding:
    setup = (
        "The exact solver's policy is graded in both models, over all K² draws of the noise. The "
        "two events that the lemma assumes may fail with probability 3δ in all."
    )
    premise, chance = lab.once(sure_arms, PRINTED).staircase_premise, partial(_chance, _error)
    witness = noise_witness(lab, "lemma7", setup, chance, _LEMMA7_EVENT, premise, deltas=3)
    return Finding(
        "On the events of Lemmas 4 and 6, so with probability 1 − 3δ, the returned policy's value "
        "and cost each differ by at most ε₃ between the perturbed model and the true one.",
        [
            replace(witness, meaning="The noise alone moves the policy's cost by more than ε₃."),
            _within_the_events(),
        ],
    )


def _repaired7(lab: Lab) -> Finding:
    sums = [
        error_sums.lemma7_small_terms("the small terms, within ε₃/4", repaired_N, repaired_v),
        error_sums.lemma7_total("all errors, within ε₃", repaired_N, repaired_v),
    ]
    controls = [
        error_sums.lemma7_total("with the printed N", printed_N, repaired_v),
        error_sums.lemma7_total("with the printed v", repaired_N, printed_v),
    ]
    setup = "Each trial runs Algorithm 1, and grades its policy exactly in both models."
    evidence = _repaired_evidence(lab, setup, _lemma7_fails, sums, controls)
    return Finding("The same with probability 1 − δ, with the repaired N and v.", evidence)


CLAIMS = (
    Claim("lemma6", "Lemma 6: optimal values move by at most ε₃", _printed6, _repaired6),
    Claim("lemma7", "Lemma 7: the policy's totals move by at most ε₃", _printed7, _repaired7),
)
