"""Algorithm 1: estimate, round to θ, perturb, set the budget to B′, and ask the oracle."""

from dataclasses import dataclass, replace
from typing import TypeAlias

from exactcmdp.display import bit_size
from exactcmdp.errors import InputError, located, quoted
from exactcmdp.learning.constants import Parameters, parameters
from exactcmdp.learning.empirical import (
    check_rewards,
    estimate,
    out_of_range,
    require_unit_range,
    to_samples,
)
from exactcmdp.learning.perturbation import check_noise_size, perturb_with
from exactcmdp.learning.results import Learned
from exactcmdp.learning.seeds import Seed
from exactcmdp.learning.simulator import Simulator
from exactcmdp.learning.theta import default_theta, round_budget, round_model, to_theta
from exactcmdp.lp import solve
from exactcmdp.model import Model
from exactcmdp.model.samples import SampleLog
from exactcmdp.oracles.asking import AnyOracle, ask, to_oracle
from exactcmdp.planning.evaluation import totals
from exactcmdp.rationals import Number, Rational, to_fmpq

Source: TypeAlias = Model | SampleLog | Simulator


def learn(
    source: Source,
    *,
    samples: Number | None = None,
    rewards: str = "exact",
    theta: Number | None = None,
    perturb: bool = True,
    oracle: str | AnyOracle = "structured",
    epsilon: Number = "1/10",
    delta: Number = "1/10",
    zeta: Number | None = None,
    constants: str = "repaired",
    grid: Number | None = None,
    seed: Seed = 0,
) -> Learned:
    """Run Algorithm 1 on a true model, a log of samples or a simulator.

    `samples` defaults to the theorem's N, and `theta` to one that is too fine to matter; either may
    be "exact". `oracle` is a name, or any callable from a model to a policy (None if infeasible).
    The policy is graded exactly where the true model is known.

    >>> from exactcmdp.examples import example1
    >>> learned = learn(example1(4))
    >>> learned.optimum, learned.feasible, learned.epsilon_optimal
    (1/2, True, True)
    """
    if isinstance(source, SampleLog) and samples is not None:
        raise InputError("samples: a log brings its own")
    N = None if samples is None else to_samples(samples)
    learner = Learner.prepare(
        source,
        rewards=rewards,
        theta=theta,
        perturb=perturb,
        oracle=oracle,
        epsilon=epsilon,
        delta=delta,
        zeta=zeta,
        constants=constants,
        grid=grid,
    )
    if samples is None and not isinstance(source, SampleLog):
        with located("the theorem's N"):
            N = to_samples(learner.parameters.N)
    return learner.run(N, seed)


@dataclass(frozen=True)
class Learner:
    """All of Algorithm 1 that depends on neither the seed nor N, so that trials can share it."""

    source: Source
    parameters: Parameters  # with B′ rounded, and v = α = 0 where nothing is perturbed
    rewards: str
    theta: Rational | None
    oracle: AnyOracle
    optimum: Rational | None

    @classmethod
    def prepare(
        cls,
        source: Source,
        *,
        rewards: str = "exact",
        theta: Number | None = None,
        perturb: bool = True,
        oracle: str | AnyOracle = "structured",
        epsilon: Number = "1/10",
        delta: Number = "1/10",
        zeta: Number | None = None,
        constants: str = "repaired",
        grid: Number | None = None,
    ) -> "Learner":
        """Check the arguments of `learn`, before any sample is drawn."""
        model, known = _model_of(source), isinstance(source, Model)
        constraint = model.require_one_constraint("learn")
        model.require_budgets()
        if isinstance(source, SampleLog) and source.outside_unit:
            raise out_of_range(source.outside_unit)
        require_unit_range(model)
        check_rewards(rewards)
        if rewards != "exact" and not known:
            raise InputError("rewards: only a true model's can be drawn as Bernoulli variables")
        unrounded = isinstance(theta, str) and theta.strip().lower() == "exact"
        unit = None if theta is None or unrounded else to_theta(theta)
        asked = to_oracle(oracle)
        chosen = parameters(
            model,
            epsilon=epsilon,
            delta=delta,
            zeta=zeta,
            constants=constants,
            grid=grid,
            known=known,
        )
        if theta is None:
            unit = default_theta(model, chosen)
        if unit is not None:
            rounded = round_budget(replace(constraint, budget=chosen.budget), to_fmpq(unit))
            chosen = replace(chosen, budget=rounded.budget)
        if perturb:
            check_noise_size(model, bit_size(chosen.v))
        else:
            chosen = replace(chosen, v=Rational(0), alpha=Rational(0))
        return cls(source, chosen, rewards, unit, asked, solve(model).value if known else None)

    def run(self, N: int | None, seed: Seed) -> Learned:
        """One run with N samples a row. None draws nothing."""
        plain = self._estimate(N, seed)
        constraint = plain.constraints[0]
        model = plain if self.theta is None else round_model(plain, self.theta)
        if self.parameters.v:
            model = perturb_with(model, self.parameters, seed)
        model = replace(model, constraints=(replace(constraint, budget=self.parameters.budget),))
        policy = ask(self.oracle, model)
        learned = Learned(
            status="infeasible" if policy is None else "optimal",
            policy=policy,
            model=model,
            constraint=constraint,
            parameters=replace(self.parameters, N=N or self.parameters.N),
            theorem_N=self.parameters.N,
            samples=N,
            theta=self.theta,
            optimum=self.optimum,
            log=self.source if isinstance(self.source, SampleLog) else None,
        )
        if isinstance(self.source, Model):
            return self._graded(learned, self.source)
        if policy is None:
            return learned
        value, cost = totals(plain, policy)
        return replace(learned, estimated_value=value, estimated_cost=cost)

    def _estimate(self, N: int | None, seed: Seed) -> Model:
        if isinstance(self.source, Model):
            return estimate(self.source, N or "exact", rewards=self.rewards, seed=seed)
        if isinstance(self.source, SampleLog):
            return self.source.model
        if N is None:
            raise InputError("samples: a simulator has no exact model; give a number")
        return self.source.estimate(N, seed)

    def _graded(self, learned: Learned, truth: Model) -> Learned:
        if learned.policy is None:
            return replace(learned, feasible=False, epsilon_optimal=False)
        value, cost = totals(truth, learned.policy)
        feasible = learned.constraint.admits(cost)
        learned = replace(learned, value=value, cost=cost, feasible=feasible)
        loss = learned.loss
        close = loss is not None and loss <= self.parameters.epsilon
        return replace(learned, epsilon_optimal=feasible and close)


def _model_of(source: object) -> Model:
    if isinstance(source, Model):
        return source
    if isinstance(source, SampleLog):
        return source.model
    if isinstance(source, Simulator):
        return source.shape
    hint = "; describe a function's states and actions with Simulator" if callable(source) else ""
    raise InputError(f"learn takes a Model, a SampleLog or a Simulator, not {quoted(source)}{hint}")
