"""The three faults of Theorem 1, each with the other two repaired."""

from collections.abc import Callable
from dataclasses import replace
from fractions import Fraction

from exactcmdp.learning.constants import Parameters
from exactcmdp.model import Model
from exactcmdp.solving.finite.methods import solve
from proofs_checks.draws import DELTA, PRINTED, REPAIRED, Setting, misses_the_target
from proofs_checks.evidence import Counterexample, Finding, Replay
from proofs_checks.facts import Comparison, Fact
from proofs_checks.families import EXAMPLE_1, Family, bandit
from proofs_checks.lab import Claim, Control, Lab
from proofs_checks.two_arms import (
    EPSILON,
    SURE_ARMS,
    SURE_ARMS_TEXT,
    NoisyArms,
    printed_assumption,
    repaired_assumption,
    sure_arms,
)

REPAIR_PROOF = "the-repaired-theorem-1"

_HEADS = Fraction(3, 4)
_COIN = bandit((1, _HEADS), (0, 0))
_STEEP = bandit((1, Fraction(1, 150)), (0, 0), budget=Fraction(1, 50), horizon=3)

COIN_ARMS = Family.of("the arms (1, Bernoulli 3/4) and (0, 0)", _COIN, EPSILON, "bernoulli")
STEEP_ARMS = Family.of("the arms (1, 1/150) and (0, 0), H = 3", _STEEP, Fraction(1, 1000))

# A Slater number above 1 is no safe ζ: the noise grows with ζ, until it drowns the rewards.
_HUGE = Fraction(10**6)
_LOOSE_ARMS = Family.of("ten free arms, B = 10⁶", bandit((1, 0), *[(0, 0)] * 9, budget=_HUGE))

_ONE_SAMPLE_REPLAY = """\
for seed in range(20):
    run = exactcmdp.learn(
        true,
        samples={samples},
        rewards="bernoulli",
        epsilon="1/20",
        constants="{constants}",
        seed=seed,
    )
    print(f"value {{run.value:.3f}} of {{run.optimum:.3f}}, cost {{run.cost:.3f}} of 0.5")
    assert not run.epsilon_optimal

# Every draw. After a sampled cost of 0 the first arm is always played, at a
# true cost of 3/4. After a 1 the value is highest at the largest noise.
c = run.parameters
assert c.budget + c.K * c.v < Fraction(2, 3) - c.epsilon
"""

_EVERY_DRAW_REPLAY = """\
c = parameters(true, epsilon="1/20", constants="printed")
one, budget, eps3 = (x // c.v for x in (1, c.budget, c.zeta * c.epsilon / 20))  # in units of v

{event}
bad = sum(fails(k1, k2) for k1 in range(1, c.K + 1) for k2 in range(1, c.K + 1))
print("failure probability:", Fraction(bad, c.K**2))
assert Fraction(bad, c.K**2) == Fraction("{probability}") > {deltas} * c.delta
"""
_OVER_BUDGET = """\
# The largest draw of the noise, through the solver.
grade = exactcmdp.evaluate(true, exactcmdp.solve(perturbed).policy)
print("true cost:", grade.cost, "budget:", true.budget)
assert not grade.feasible

# Every draw. The true cost is (budget + k2) / (one - k1 + k2).
def fails(k1, k2):
    return 2 * (budget + k2) > one - k1 + k2
"""

_ASSUMPTION_REPLAY = """\
run = exactcmdp.learn(true, epsilon="1/1000", zeta=1, constants="printed")
assert run.feasible and not run.epsilon_optimal

# Every draw. The noise hides at most H·K·v of the true cost.
c = run.parameters
loss = run.optimum - exactcmdp.solve(true, budget=c.budget + 3 * c.K * c.v).value
print("every draw loses at least", loss, "and ε is", c.epsilon)
assert loss == Fraction("{loss}") > c.epsilon
"""


def one_sample_witness(name: str, setting: Setting, meaning: str) -> Counterexample:
    """The witness that the printed N is too small. It is 1 here, so the estimate has two outcomes.

    `meaning` is a sentence with {} for the failure probability.
    """
    chosen = setting.parameters(_COIN, EPSILON)
    heads, tails = (NoisyArms(_COIN, chosen, bandit((1, cost), (0, 0))) for cost in (1, 0))
    probability = _HEADS * heads.failure_probability() + (1 - _HEADS) * tails.failure_probability()
    informed = NoisyArms(_COIN, REPAIRED.parameters(_COIN, EPSILON)).failure_probability()
    samples = "None" if setting == PRINTED else chosen.N
    script = _ONE_SAMPLE_REPLAY.format(samples=samples, constants=setting.constants)
    return Counterexample(
        "One state and one step. One arm has reward 1 and a cost that is 1 with probability 3/4; "
        "the other has neither. B = ζ = 1/2, ε = 1/20 and δ = 1/10. After a sampled cost of 0 the "
        "policy breaks the budget, and after a 1 it is too careful. The probability is over both "
        "values of the sample and all K² draws of the noise.",
        premises=[
            printed_assumption(_COIN, chosen),
            repaired_assumption(chosen),
            Comparison("the printed N", chosen.N, "=", 1),
            heads.staircase_premise,
        ],
        conclusion=Comparison("failure probability", probability, "≤", DELTA, "δ"),
        control=Comparison("with the true means and the repaired v", informed, "≤", DELTA, "δ"),
        replay=Replay.of(name, script, true=_COIN),
        severity="fatal",
        meaning=meaning.format(probability),
    )


def _printed_N(_: Lab) -> Finding:
    meaning = "N is far too small: with 10⁶ in its denominator, it can be a single sample."
    return Finding(
        "N = H³·ln(1/δ₁)/(10⁶ε²ζ²) samples a row are enough, with v and the assumption repaired.",
        [one_sample_witness("theorem1.N", replace(REPAIRED, printed_N=True), meaning)],
    )


def noise_witness(
    lab: Lab,
    name: str,
    setup: str,
    chance: Callable[[NoisyArms], Fraction],
    event: str,
    *premises: Fact,
    repair: str = "constants",
    deltas: int = 1,
) -> Counterexample:
    """The witness that the printed noise is too large, on two arms whose payoffs are certain.

    Their `chance` of failure passes `deltas`·δ until the constants are repaired.

    `event` defines `fails(k1, k2)` for the replay. Lemmas 6 and 7 fail on the same arms.
    """
    arms, allowed = lab.once(sure_arms, PRINTED), (deltas * DELTA, f"{deltas}δ".removeprefix("1"))
    printed, repaired = chance(arms), chance(lab.once(sure_arms, REPAIRED))
    script = _EVERY_DRAW_REPLAY.format(event=event, probability=printed, deltas=deltas)
    largest = arms.perturbed(arms.chosen.K, arms.chosen.K)
    return Counterexample(
        f"{SURE_ARMS_TEXT} {setup}",
        [printed_assumption(arms.true, arms.chosen), *premises],
        conclusion=Comparison("failure probability", printed, "≤", *allowed),
        control=Comparison(f"with the repaired {repair}", repaired, "≤", *allowed),
        replay=Replay.of(name, script, true=arms.true, perturbed=largest),
    )


def _printed_v(lab: Lab) -> Finding:
    arms, chance = lab.once(sure_arms, PRINTED), NoisyArms.failure_probability
    setup = (
        "The noise takes more off the costs than B′ takes off the budget. The exact solver's "
        f"policy is graded over all {arms.chosen.K}² draws of the noise."
    )
    premises = repaired_assumption(arms.chosen), arms.staircase_premise
    witness = noise_witness(lab, "theorem1.v", setup, chance, _OVER_BUDGET, *premises, repair="v")
    meaning = "The noise hides more cost than the margin B − B′ covers, whatever N is."
    return Finding(
        "The noise step v = ε/(10KH²) is small enough, with any N and the assumption repaired.",
        [replace(witness, severity="fatal", meaning=meaning)],
    )


def least_loss(true: Model, chosen: Parameters) -> Fraction:
    """What every draw loses, where the estimate is exact and there is one state.

    The noise hides at most HKv of a policy's cost, so the LP's policy is within B′ + HKv.
    """
    reach = chosen.budgets[0] + true.horizon * chosen.K * chosen.v
    optimum, at_most = solve(true).value, solve(true, budget=reach).value
    assert optimum is not None and at_most is not None
    return optimum - at_most


def _printed_zeta(_: Lab) -> Finding:
    def chosen(setting: Setting) -> Parameters:
        return setting.parameters(_STEEP, STEEP_ARMS.epsilon)

    def loss(name: str, setting: Setting) -> Comparison:
        return Comparison(name, least_loss(_STEEP, chosen(setting)), "≤", STEEP_ARMS.epsilon, "ε")

    printed, isolated = (replace(setting, zeta=Fraction(1)) for setting in (PRINTED, REPAIRED))
    conclusion = loss("the least loss of any draw", printed)
    premises: list[Fact] = [
        printed_assumption(_STEEP, chosen(printed)),
        replace(loss("the least loss with N and v repaired", isolated), relation=">"),
    ]
    script = _ASSUMPTION_REPLAY.format(loss=conclusion.value)
    witness = Counterexample(
        "One state and H = 3, with arms that are always (1, 1/150) and (0, 0); B = 1/50, ζ = 1 and "
        "ε = 1/1000. A unit of budget is worth 150 of reward, so the margin B − B′ costs more than "
        "ε. The noise hides at most HKv of a cost, so no draw does better than the exact optimum "
        "at the budget B′ + HKv, and the failure probability is 1.",
        premises,
        conclusion,
        control=loss("the least loss with ζ = the Slater number", REPAIRED),
        replay=Replay.of("theorem1.assumption", script, true=_STEEP),
        severity="fatal",
        meaning="The assumption lets ζ be so large that the margin alone loses more than ε.",
    )
    return Finding(
        "It is enough to assume that Slater number · H ≥ 20ζε, with the printed N and v or the "
        "repaired ones.",
        [witness],
    )


def _repair(statement: str, lab: Lab, *controls: Control) -> Finding:
    """Try the repaired constants on the families where undoing one part of them must fail."""
    setup = (
        "Each trial runs Algorithm 1 with the repaired constants, and grades its policy exactly in "
        "the true model. A control undoes one part of the repair."
    )
    families = [control.family for control in controls]
    return Finding(
        statement, [lab.experiment(setup, misses_the_target, families, REPAIRED, *controls)]
    )


def _repaired_N(lab: Lab) -> Finding:
    control = Control("the printed N", COIN_ARMS, replace(REPAIRED, printed_N=True))
    return _repair("N = 10⁸·H³·ln(1/δ₁)/(ε²ζ²) samples a row are enough.", lab, control)


def _repaired_v(lab: Lab) -> Finding:
    undone = replace(REPAIRED, printed_v=True)
    controls = (Control("the printed v", family, undone) for family in (SURE_ARMS, EXAMPLE_1))
    return _repair("v = ζε/(1000KH) is small enough.", lab, *controls)


def _repaired_zeta(lab: Lab) -> Finding:
    return _repair(
        "It is enough to assume that 0 < ζ ≤ min(1, Slater number) and ε ≤ 1.",
        lab,
        Control("ζ = 1", STEEP_ARMS, replace(REPAIRED, zeta=Fraction(1))),
        Control("ζ = the Slater number", _LOOSE_ARMS, replace(REPAIRED, zeta=_HUGE)),
    )


CLAIMS = tuple(
    Claim(f"theorem1.{part}", f"Theorem 1: {title}", printed, repaired, REPAIR_PROOF)
    for part, title, printed, repaired in (
        ("N", "the number of samples", _printed_N, _repaired_N),
        ("v", "the size of the noise", _printed_v, _repaired_v),
        ("assumption", "the assumption on ζ", _printed_zeta, _repaired_zeta),
    )
)
