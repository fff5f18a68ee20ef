"""Lemma 7: the returned policy's value and cost are within ε₃ of what the LP believes."""

from fractions import Fraction

from exactcmdp.learning.run import StagedRun
from exactcmdp.planning.evaluation import totals
from proofs_checks import error_sums
from proofs_checks.claims.lemma6 import assumed_events, repaired_evidence
from proofs_checks.claims.theorem1_faults import noise_witness
from proofs_checks.draws import PRINTED, Draw, epsilon3
from proofs_checks.evidence import Counterexample, Finding, Replay
from proofs_checks.facts import Comparison
from proofs_checks.families import HALF, bandit
from proofs_checks.lab import Claim, Lab
from proofs_checks.symbolic import printed_N, printed_v, repaired_N, repaired_v
from proofs_checks.two_arms import (
    EPSILON,
    NoisyArms,
    printed_assumption,
    rising_probability,
    sure_arms,
)

_REPLAY = """\
c = parameters(true, epsilon="1/20", constants="printed")
one, budget, limit = (x // c.v for x in (1, c.budget, c.zeta * c.epsilon / 20))

# In units of v, the LP plays the first arm with probability
# p = (budget + k2) / (one - k1 + k2). Value and cost are both
# off by p·k1 + (1 - p)·k2.
draws = range(1, c.K + 1)
bad = sum(
    (budget + k2) * (k1 - k2) > (limit - k2) * (one - k1 + k2)
    for k1 in draws
    for k2 in draws
)
print("failure probability:", Fraction(bad, c.K**2))
assert Fraction(bad, c.K**2) == Fraction("{probability}") > 3 * c.delta
"""

_CONDITIONAL_REPLAY = """\
result = exactcmdp.solve(perturbed)
assert result.value - exactcmdp.solve(true).value <= Fraction(1, 800)  # as Lemma 6 has it

error = result.value - exactcmdp.evaluate(true, result.policy).value
print("the policy's value is off by", error, "and ε₃ is 1/800")
assert error == Fraction("{error}") > Fraction(1, 800)
"""


def _error(run: StagedRun) -> Fraction:
    """The larger of the errors in the policy's value and in its cost."""
    assert run.policy is not None and run.grade.value is not None
    pairs = zip((run.grade.value, *run.grade.costs), totals(run.perturbed, run.policy), strict=True)
    return max(abs(true - believed) for true, believed in pairs)


def fails(draw: Draw) -> bool | None:
    return None if draw.run.policy is None else _error(draw.run) > epsilon3(draw.chosen)


def _failure_probability(arms: NoisyArms) -> Fraction:
    # The believed cost is B′, and both errors equal the true cost's excess over it, which rises.
    limit = epsilon3(arms.chosen)
    return rising_probability(lambda *k: _error(arms.run(*k)) > limit, arms.chosen.K)


def _within_the_events() -> Counterexample:
    """The sure arms break the lemma only where they break Lemma 6 too. This draw does not."""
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


def _printed(lab: Lab) -> Finding:
    setup = (
        "The exact solver's policy is graded in both models, over all K² draws of the noise. The "
        "two events that the lemma assumes may fail with probability 3δ in all."
    )
    premise = lab.once(sure_arms, PRINTED).staircase_premise
    witness = noise_witness(lab, "lemma7", setup, _failure_probability, _REPLAY, premise, deltas=3)
    return Finding(
        "On the events of Lemmas 4 and 6, so with probability 1 − 3δ, the returned policy's value "
        "and cost each differ by at most ε₃ between the perturbed model and the true one.",
        [witness, _within_the_events()],
    )


def _repaired(lab: Lab) -> Finding:
    sums = [
        error_sums.lemma7_small_terms("the small terms, within ε₃/4", repaired_N, repaired_v),
        error_sums.lemma7_total("all errors, within ε₃", repaired_N, repaired_v),
    ]
    controls = [
        error_sums.lemma7_total("with the printed N", printed_N, repaired_v),
        error_sums.lemma7_total("with the printed v", repaired_N, printed_v),
    ]
    setup = "Each trial runs Algorithm 1, and grades its policy exactly in both models."
    evidence = repaired_evidence(lab, setup, fails, sums, controls)
    return Finding("The same with probability 1 − δ, with the repaired N and v.", evidence)


CLAIMS = (Claim("lemma7", "Lemma 7: the policy's totals move by at most ε₃", _printed, _repaired),)
