"""Exact probabilities over the K² draws of noise on a bandit with two arms.

More noise on either arm lowers that arm's cost, so a mixture that was within the budget stays so.
While the first arm has the higher reward, the solver therefore plays it more as either noise
grows. An event that only gains from that is a staircase in the K × K square, and its area takes
about K solves, not K².
"""

from bisect import bisect_left
from collections.abc import Callable
from fractions import Fraction
from functools import cache

from exactcmdp.learning.constants import Parameters
from exactcmdp.learning.run import StagedRun
from exactcmdp.model import Model
from proofs_checks.draws import Setting
from proofs_checks.facts import Comparison
from proofs_checks.families import Family, bandit

EPSILON = Fraction(1, 20)
_SURE = bandit((1, 1), (0, 0))
SURE_ARMS = Family.of("the arms (1, 1) and (0, 0)", _SURE, EPSILON)
SURE_ARMS_TEXT = (
    "One state and one step, with two arms whose (reward, cost) is always (1, 1) and (0, 0); "
    "B = ζ = 1/2, ε = 1/20 and δ = 1/10. Samples carry no error here, so N plays no part."
)


def rising_probability(event: Callable[[int, int], bool], K: int) -> Fraction:
    """The probability of an event of (k₁, k₂) in [K]² that stays true when either number grows.

    >>> rising_probability(lambda k1, k2: k1 + k2 > 640, 1280)
    Fraction(4481, 5120)
    """

    def misses(k1: int, low: int, high: int) -> int:
        """How many k₂ lack the event, known to be from `low` to `high`."""
        return bisect_left(range(1, K + 1), True, low, high, key=lambda k2: event(k1, k2))

    def between(first: int, most: int, last: int, least: int) -> int:
        """Sum `misses` over the k₁ strictly between `first` and `last`, whose own are given."""
        if most == least or last - first < 2:
            return most * (last - first - 1)
        middle = (first + last) // 2
        found = misses(middle, least, most)
        return between(first, most, middle, found) + found + between(middle, found, last, least)

    most = misses(1, 0, K)
    if K == 1:
        return Fraction(1 - most)
    least = misses(K, 0, most)
    return 1 - Fraction(most + between(1, most, K, least) + least, K * K)


class NoisyArms:
    """Algorithm 1 on one estimate of a bandit, for any draw ς = (k₁v, k₂v)."""

    def __init__(self, true: Model, chosen: Parameters, estimated: Model | None = None) -> None:
        run = StagedRun(true, chosen).but(estimate=estimated or true)
        self.true, self.chosen, self.estimated = true, chosen, run.rounded
        run = run.but(optimum=run.optimum)  # solved now, so that all draws share it
        self.run = cache(lambda k1, k2: run.but(noise=[[k1, k2]]))

    def perturbed(self, k1: int, k2: int) -> Model:
        return self.run(k1, k2).perturbed

    @property
    def staircase_premise(self) -> Comparison:
        better, worse = (row.reward for row in self.estimated.rows())
        noise = self.chosen.K * self.chosen.v
        return Comparison("the largest noise", noise, "<", better - worse, "the first arm's lead")

    def failure_probability(self) -> Fraction:
        """The chance that the policy is over the budget, or more than ε short of the optimum."""
        K = self.chosen.K
        over = rising_probability(lambda *k: not self.run(*k).grade.feasible, K)
        # A policy over the budget plays the first arm more than the optimum does, so is not short.
        return over + 1 - rising_probability(lambda *k: self.run(*k).grade.within_epsilon, K)


def sure_arms(setting: Setting) -> NoisyArms:
    return NoisyArms(_SURE, setting.parameters(_SURE, EPSILON))


def printed_assumption(model: Model, chosen: Parameters) -> Comparison:
    assert chosen.slater is not None
    needed = 20 * chosen.zeta * chosen.epsilon
    return Comparison("Slater number · H", chosen.slater * model.horizon, "≥", needed, "20ζε")


def repaired_assumption(chosen: Parameters) -> Comparison:
    assert chosen.slater is not None
    return Comparison("ζ", chosen.zeta, "≤", chosen.slater, "the Slater number")
