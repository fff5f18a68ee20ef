"""Algorithm 1, stage by stage. `learn`, the studies and the audit all run this one."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, cast

from exactcmdp.arithmetic.rationals import Rational
from exactcmdp.errors import InputError
from exactcmdp.learning.constants import Parameters
from exactcmdp.learning.empirical import estimate
from exactcmdp.learning.grade import Grade
from exactcmdp.learning.oracle_choice import chosen_oracle
from exactcmdp.learning.perturbation import apply_noise, perturb_with
from exactcmdp.learning.seeds import Seed
from exactcmdp.learning.sources import Source as Source
from exactcmdp.learning.theta import round_model
from exactcmdp.model import Model, Problem
from exactcmdp.model.samples import SampleLog
from exactcmdp.oracles.asking import AnyOracle, ask
from exactcmdp.policy import Policy
from exactcmdp.solving.by_kind import solve
from exactcmdp.solving.solution import Solution

# What each stage is made from. A stage comes after all that it needs.
_NEEDS = {
    "optimum": {"source"},
    "estimate": {"source", "samples", "rewards", "seed", "pool"},
    "rounded": {"estimate", "parameters", "theta"},
    "perturbed": {"rounded", "parameters", "noise", "seed"},
    "solution": {"perturbed"},
    "policy": {"solution", "oracle"},
    "grade": {"policy", "optimum", "parameters"},
}


def revised(revision: int, samples: int | None, *choices: Parameters) -> int:
    """A campaign's revision for its journal, plus 1 where version 0.2 gave other results.

    That version told a user's perturbation the theorem's N, and not the number of samples drawn.
    """
    return revision + any(x.perturbation and samples not in (None, x.N) for x in choices)


@dataclass(frozen=True, eq=False)
class StagedRun:
    """One run. Each stage is made when it is first read, and `but` replaces an input or a stage.

    The stages are annotated for the paper's setting. With a discount, each model is a
    `DiscountedModel` and the policy is stationary; a user's oracle may make it a `Mixture`.

    >>> from exactcmdp.examples import example1
    >>> from exactcmdp.learning.constants import parameters
    >>> run = StagedRun(example1(3), parameters(example1(3)), samples=10**9)
    >>> run.grade.verdict, run.but(theta=Rational(1, 4)).grade.verdict
    ('success', 'suboptimal')
    """

    source: Source
    parameters: Parameters
    samples: int | None = None  # None draws nothing: the source is its own estimate
    rewards: str = "exact"
    seed: Seed = 0
    theta: Rational | None = None  # None rounds nothing
    noise: Sequence[Sequence[int]] | None = None  # ς/v by step and row, in place of a draw
    oracle: str | AnyOracle = "structured"
    pool: bool = False  # all steps share one set of samples

    def but(self, **changes: Any) -> "StagedRun":
        """A copy with these inputs or stages replaced. It reuses the stages that do not change."""
        given = {stage: changes.pop(stage) for stage in _NEEDS if stage in changes}
        other, changed = replace(self, **changes), {*changes, *given}
        for stage, needs in _NEEDS.items():
            if needs & changed:
                changed.add(stage)
            elif stage in vars(self):
                vars(other)[stage] = vars(self)[stage]
        vars(other).update(given)
        return other

    @property
    def true(self) -> Model | None:
        """The true model, where the source is one."""
        return cast(Model, self.source) if isinstance(self.source, Problem) else None

    @cached_property
    def estimate(self) -> Model:
        """The frequencies of the samples, with the true budgets."""
        if isinstance(self.source, Problem):
            true, N = cast(Model, self.source), self.samples or "exact"
            return estimate(true, N, rewards=self.rewards, seed=self.seed, pool=self.pool)
        if isinstance(self.source, SampleLog):
            return cast(Model, self.source.model)
        if self.samples is None:
            raise InputError("samples: a simulator has no exact model; give a number")
        return cast(Model, self.source.estimate(self.samples, self.seed, pool=self.pool))

    @cached_property
    def rounded(self) -> Model:
        """The estimate with B′ for each budget, all in multiples of θ."""
        model = replace(self.estimate, constraints=self.parameters.tightened(self.estimate))
        return model if self.theta is None else round_model(model, self.theta)

    @cached_property
    def perturbed(self) -> Model:
        """What the oracle is given."""
        chosen = self.parameters
        if self.noise is not None:
            return apply_noise(self.rounded, self.noise, v=chosen.v, alpha=chosen.alpha)
        drawn = self.source.smallest_count if isinstance(self.source, SampleLog) else self.samples
        return perturb_with(self.rounded, replace(chosen, N=drawn or chosen.N), self.seed)

    @cached_property
    def solution(self) -> Solution:
        return solve(self.perturbed)

    @cached_property
    def policy(self) -> Policy | None:
        if self.oracle == "structured":
            return self.solution.policy
        return cast(Policy | None, ask(chosen_oracle(self.oracle, self.true), self.perturbed))

    @cached_property
    def optimum(self) -> Rational | None:
        """The true model's optimum. None if that model is unknown or infeasible."""
        return None if self.true is None else solve(self.true).value

    @cached_property
    def grade(self) -> Grade:
        assert self.true is not None, "only a true model can grade a policy"
        return Grade.of(self.true, self.policy, self.optimum, self.parameters.epsilon)
