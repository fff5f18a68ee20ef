"""One run of Algorithm 1 with its parts laid open, and with any one of them changed."""

import warnings
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property, partial
from random import Random

from numpy.random import SeedSequence

from exactcmdp.arithmetic.rationals import Rational
from exactcmdp.errors import InputWarning
from exactcmdp.learning.constants import Parameters, parameters
from exactcmdp.learning.run import StagedRun
from exactcmdp.lemmas import check
from exactcmdp.lemmas.verdicts import LemmaCheck
from exactcmdp.model import Model
from exactcmdp.solving.solution import Solution
from proofs_checks.families import Family, per_model

DELTA = Fraction(1, 10)


@dataclass(frozen=True)
class Setting:
    """A set of constants, and what a control changes in it."""

    constants: str
    printed_N: bool = False
    printed_v: bool = False
    zeta: Fraction | None = None
    grid: int | None = None
    samples: int | None = None  # how many to draw, if not N; the lemmas' bounds still use N
    noise: bool = True
    smoothing: bool = True

    def parameters(self, model: Model, epsilon: Fraction) -> Parameters:
        of = partial(
            parameters, model, epsilon=epsilon, delta=DELTA, zeta=self.zeta, grid=self.grid
        )
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", InputWarning)  # some controls break the assumption
            chosen = of(constants=self.constants)
            if self.printed_N:
                chosen = replace(chosen, N=of(constants="printed").N)
            if self.printed_v:
                printed = of(constants="printed")
                chosen = replace(chosen, K=printed.K, v=printed.v, alpha=printed.alpha)
        if not self.noise:
            chosen = replace(chosen, v=Rational(0))
        return chosen if self.smoothing else replace(chosen, alpha=Rational(0))


PRINTED, REPAIRED = Setting("printed"), Setting("repaired")
UNPERTURBED = replace(REPAIRED, noise=False, smoothing=False)


@per_model
def _parameters(model: Model, setting: Setting, epsilon: Fraction) -> Parameters:
    return setting.parameters(model, epsilon)


def epsilon3(chosen: Parameters) -> Fraction:
    return chosen.zeta * chosen.epsilon / 20


def random_source(seed: SeedSequence) -> Random:
    return Random(int.from_bytes(seed.generate_state(4).astype("<u4").tobytes()))


class Draw:
    """A model of a family, its samples and its noise. Each part is made when first asked for."""

    def __init__(self, family: Family, setting: Setting, seed: SeedSequence) -> None:
        self.family, self.setting, self.seed = family, setting, seed
        self.rng = random_source(seed)
        self.true = family.make(self.rng)

    @cached_property
    def chosen(self) -> Parameters:
        return _parameters(self.true, self.setting, self.family.epsilon)

    @cached_property
    def run(self) -> StagedRun:
        samples = self.setting.samples or self.chosen.N
        return StagedRun(self.true, self.chosen, samples, self.family.rewards, self.seed)

    def perturb(self, model: Model) -> Model:
        """The model with this draw's noise and smoothing, and B′ as its budget."""
        return self.run.but(estimate=model).perturbed

    @cached_property
    def perturbed_truth(self) -> Model:
        """The true model, perturbed. The lemmas hold for any model, and samples break ties."""
        return self.perturb(self.true)

    @cached_property
    def lemmas(self) -> LemmaCheck:
        # Entry by entry: the fast check of large models leans on the very proof under test.
        return check(self.perturbed_truth, entrywise=True)

    @property
    def estimated(self) -> Model:
        return self.run.estimate

    @property
    def perturbed(self) -> Model:
        return self.run.perturbed

    @property
    def solution(self) -> Solution:
        return self.run.solution


def misses_the_target(draw: Draw) -> bool:
    """Whether Algorithm 1 fails to return a feasible policy within ε of the optimum."""
    return not draw.run.grade.epsilon_optimal
