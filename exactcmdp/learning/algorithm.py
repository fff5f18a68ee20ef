"""`learn`: from a user's arguments to a run of Algorithm 1, and from the run to its result."""

from dataclasses import replace
from typing import Any

from exactcmdp.display import bit_size
from exactcmdp.errors import InputError, located, quoted
from exactcmdp.learning.constants import parameters
from exactcmdp.learning.empirical import check_rewards, out_of_range, require_unit_range, to_samples
from exactcmdp.learning.perturbation import check_noise_size
from exactcmdp.learning.results import Learned
from exactcmdp.learning.run import Source, StagedRun
from exactcmdp.learning.seeds import Seed
from exactcmdp.learning.simulator import Simulator
from exactcmdp.learning.theta import default_theta, round_budget, to_theta
from exactcmdp.model import Model
from exactcmdp.model.samples import SampleLog
from exactcmdp.oracles.asking import AnyOracle, to_oracle
from exactcmdp.planning.evaluation import totals
from exactcmdp.rationals import Number, to_fmpq


def learn(
    source: Source, *, samples: Number | None = None, seed: Seed = 0, **options: Any
) -> Learned:
    """Run Algorithm 1 on a true model, a log of samples or a simulator.

    `samples` defaults to the theorem's N, and `theta` to one that is too fine to matter; either may
    be "exact". `oracle` is a name, or any callable from a model to a policy (None if infeasible).
    `rewards="bernoulli"` observes coin flips, and `perturb=False` adds no noise. The other keywords
    are those of `Settings`. The policy is graded exactly where the true model is known.

    >>> from exactcmdp.examples import example1
    >>> learned = learn(example1(4))
    >>> learned.optimum, learned.feasible, learned.epsilon_optimal
    (1/2, True, True)
    """
    if isinstance(source, SampleLog) and samples is not None:
        raise InputError("samples: a log brings its own")
    N = None if samples is None else to_samples(samples)
    run = prepare(source, **options)
    if samples is None and not isinstance(source, SampleLog):
        with located("the theorem's N"):
            N = to_samples(run.parameters.N)
    return _learned(run.but(samples=N, seed=seed))


def prepare(
    source: Source,
    *,
    rewards: str = "exact",
    theta: Number | None = None,
    perturb: bool = True,
    oracle: str | AnyOracle = "structured",
    **settings: Any,
) -> StagedRun:
    """Check the arguments of `learn`, and do all that depends on neither the seed nor N."""
    model, known = _model_of(source), isinstance(source, Model)
    model.require_one_constraint("learn")
    model.require_budgets()
    if isinstance(source, SampleLog) and source.outside_unit:
        raise out_of_range(source.outside_unit)
    require_unit_range(model)
    check_rewards(rewards)
    if rewards != "exact" and not known:
        raise InputError("rewards: only a true model's can be drawn as Bernoulli variables")
    unrounded = isinstance(theta, str) and theta.strip().lower() == "exact"
    unit = None if theta is None or unrounded else to_theta(theta)
    to_oracle(oracle)
    chosen = parameters(model, known=known, **settings)
    if theta is None:
        unit = default_theta(model, chosen)
    if unit is not None:
        (tight,) = chosen.tightened(model)
        chosen = replace(chosen, budget=round_budget(tight, to_fmpq(unit)).budget)
    if not perturb:
        chosen = chosen.unperturbed()
    check_noise_size(model, bit_size(chosen.v))
    run = StagedRun(source, chosen, rewards=rewards, theta=unit, oracle=oracle)
    return run.but(optimum=run.optimum)  # solved now, so that trials share it


def _learned(run: StagedRun) -> Learned:
    figures: dict[str, Any] = {}
    if isinstance(run.source, Model):
        grade = run.grade
        figures = {name: getattr(grade, name) for name in ("value", "feasible", "epsilon_optimal")}
        figures["cost"] = next(iter(grade.costs), None)
    elif run.policy is not None:
        figures["estimated_value"], figures["estimated_cost"] = totals(run.estimate, run.policy)
    return Learned(
        status="infeasible" if run.policy is None else "optimal",
        policy=run.policy,
        model=run.perturbed,
        constraint=run.estimate.constraints[0],
        parameters=replace(run.parameters, N=run.samples or run.parameters.N),
        theorem_N=run.parameters.N,
        samples=run.samples,
        theta=run.theta,
        optimum=run.optimum,
        log=run.source if isinstance(run.source, SampleLog) else None,
        **figures,
    )


def _model_of(source: object) -> Model:
    if isinstance(source, Model):
        return source
    if isinstance(source, SampleLog):
        return source.model
    if isinstance(source, Simulator):
        return source.shape
    hint = "; describe a function's states and actions with Simulator" if callable(source) else ""
    raise InputError(f"learn takes a Model, a SampleLog or a Simulator, not {quoted(source)}{hint}")
