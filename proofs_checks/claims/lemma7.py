"""Lemma 7: the returned policy's value and cost are within ε₃ of what the LP believes."""

from fractions import Fraction

from exactcmdp.planning.evaluation import totals
from proofs_checks import error_sums
from proofs_checks.claims.lemma6 import assumed_events
from proofs_checks.draws import DELTA, PRINTED, REPAIRED, Draw, epsilon3
from proofs_checks.evidence import Calculation, Counterexample, Finding, Replay, Trials
from proofs_checks.facts import Comparison
from proofs_checks.families import COARSE, EXAMPLE_1, GRID, HALF, LEVEL, bandit
from proofs_checks.lab import Claim, Lab, on, on_each
from proofs_checks.symbolic import printed_N, printed_v, repaired_N, repaired_v
from proofs_checks.two_arms import (
    EPSILON,
    SURE_ARMS,
    SURE_ARMS_TEXT,
    NoisyArms,
    printed_assumption,
    printed_sure_arms,
    repaired_sure_arms,
    rising_probability,
)

_ALLOWED = 3 * DELTA  # what the events of Lemmas 4 and 6 are said to leave

_REPLAY = """\
from fractions import Fraction
import exactcmdp
from exactcmdp.learning.constants import parameters

c = parameters(exactcmdp.load("true.json"), epsilon="1/20", constants="printed")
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
from fractions import Fraction
import exactcmdp

true, perturbed = exactcmdp.load("true.json"), exactcmdp.load("perturbed.json")
result = exactcmdp.solve(perturbed)
assert result.value - exactcmdp.solve(true).value <= Fraction(1, 800)  # as Lemma 6 has it

error = result.value - exactcmdp.evaluate(true, result.policy).value
print("the policy's value is off by", error, "and ε₃ is 1/800")
assert error == Fraction("{error}") > Fraction(1, 800)
"""


def fails(draw: Draw) -> bool | None:
    if (policy := draw.solution.policy) is None:
        return None
    pairs = zip(totals(draw.true, policy), totals(draw.perturbed, policy), strict=True)
    return any(abs(true - believed) > epsilon3(draw.chosen) for true, believed in pairs)


def _failure_probability(arms: NoisyArms) -> Fraction:
    def is_off(k1: int, k2: int) -> bool:
        # The believed cost is B′, and both errors equal the true cost's excess over it.
        value, cost, believed_value, believed_cost = arms.outcome(k1, k2)
        return max(abs(value - believed_value), abs(cost - believed_cost)) > epsilon3(arms.chosen)

    return rising_probability(is_off, arms.chosen.K)


def _within_the_events() -> Counterexample:
    """The sure arms break the lemma only where they break Lemma 6 too. This draw does not."""
    true = bandit((HALF, 0), (HALF / 2, 0))
    chosen = PRINTED.parameters(true, EPSILON)
    arms = NoisyArms(true, chosen, bandit((HALF, 0), (HALF, 0)))

    def error(name: str, *draw: int) -> Comparison:
        value, _, believed, _ = arms.outcome(*draw)
        return Comparison(name, abs(value - believed), "≤", epsilon3(chosen), "ε₃")

    conclusion = error("the error in the policy's value", 1, 2)
    models = {"true.json": true, "perturbed.json": arms.perturbed(1, 2)}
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
        replay=Replay("lemma7.events", _CONDITIONAL_REPLAY.format(error=conclusion.value), models),
    )


def _printed(lab: Lab) -> Finding:
    arms = lab.once(printed_sure_arms)
    probability = _failure_probability(arms)
    repaired = _failure_probability(lab.once(repaired_sure_arms))
    witness = Counterexample(
        f"{SURE_ARMS_TEXT} The exact solver's policy is graded in both models, over all K² draws "
        "of the noise. The two events that the lemma assumes may fail with probability 3δ in all.",
        premises=[printed_assumption(arms.true, arms.chosen), arms.staircase_premise],
        conclusion=Comparison("failure probability", probability, "≤", _ALLOWED, "3δ"),
        control=Comparison("with the repaired constants", repaired, "≤", _ALLOWED, "3δ"),
        replay=Replay("lemma7", _REPLAY.format(probability=probability), {"true.json": arms.true}),
    )
    return Finding(
        "On the events of Lemmas 4 and 6, so with probability 1 − 3δ, the returned policy's value "
        "and cost each differ by at most ε₃ between the perturbed model and the true one.",
        [witness, _within_the_events()],
    )


def _repaired(lab: Lab) -> Finding:
    errors = Calculation(
        "The proof's error budget, for all H ≥ 1 and all ε, ζ ≤ 1. Its probabilistic steps are "
        "not checked, which is why this is not a whole proof.",
        steps=[
            error_sums.variance("the sum of variances, within 9H²", repaired_N, repaired_v),
            error_sums.lemma7_small_terms("the small terms, within ε₃/4", repaired_N, repaired_v),
            error_sums.lemma7_total("all errors, within ε₃", repaired_N, repaired_v),
        ],
        controls=[
            error_sums.lemma7_total("with the printed N", printed_N, repaired_v),
            error_sums.lemma7_total("with the printed v", repaired_N, printed_v),
        ],
    )
    trials = Trials(
        "Each trial runs Algorithm 1, and grades its policy exactly in both models.",
        allowed=DELTA,
        families=lab.tally(on_each(fails, (SURE_ARMS, EXAMPLE_1, COARSE, LEVEL, GRID), REPAIRED)),
        controls=lab.controls({f"printed constants ({COARSE.name})": on(fails, COARSE, PRINTED)}),
    )
    return Finding("The same with probability 1 − δ, with the repaired N and v.", [trials, errors])


CLAIMS = (Claim("lemma7", "Lemma 7: the policy's totals move by at most ε₃", _printed, _repaired),)
