"""`learn`: from a user's arguments to a run of Algorithm 1, and from the run to its result."""

from __future__ import annotations

import inspect
import warnings
from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any, Unpack, cast

from exactcmdp.arithmetic.rationals import Number, to_fmpq, to_rational, to_switch
from exactcmdp.errors import InputError, InputWarning
from exactcmdp.learning.constants import not_covered, parameters
from exactcmdp.learning.empirical import to_samples
from exactcmdp.learning.learned import Learned, estimated_figures
from exactcmdp.learning.oracle_choice import chosen_oracle, is_exact, require_suited
from exactcmdp.learning.oracle_gap import OracleGap
from exactcmdp.learning.perturbation import check_noise_size
from exactcmdp.learning.premises import unmet_premises
from exactcmdp.learning.run import StagedRun
from exactcmdp.learning.scope import require_poolable
from exactcmdp.learning.seeds import Seed
from exactcmdp.learning.settings import (
    Keywords,
    RunKeywords,
    Settings,
    refuse_unknown,
    shows_keywords,
)
from exactcmdp.learning.sources import Source, model_of, require_learnable
from exactcmdp.learning.theta import default_theta, round_budget, to_theta
from exactcmdp.model import Model, Problem
from exactcmdp.model.samples import SampleLog
from exactcmdp.oracles.asking import AnyOracle
from exactcmdp.support.display import bit_size

if TYPE_CHECKING:
    from exactcmdp.learning.adaptive.doubling import Doubling

ADAPTIVE_KEYWORDS = ("epsilon", "delta", "rewards")
UNUSED_BY_ADAPTIVE = (
    "has no effect with --samples adaptive, which plans exactly in the plain estimate, and finds "
    "its own margin"
)


@shows_keywords(Settings)
def prepare(
    source: Source,
    *,
    rewards: str = "exact",
    theta: Number | None = None,
    perturb: bool = True,
    oracle: str | AnyOracle = "structured",
    pool: bool = False,
    **settings: Unpack[Keywords],
) -> StagedRun:
    """The stages of a run:

    rewards         "exact", or "bernoulli" to observe each reward and cost as a coin flip.
    theta           The estimate is rounded to multiples of θ, or not at all for "exact". The
                    default is too fine to matter.
    perturb         False adds no noise and no smoothing. B′ still applies.
    oracle          A name, or a function from a model to a policy (None if it is infeasible).
    pool            True draws one set of samples for all the steps of a stationary model.
    """
    # This checks the arguments, and does all the work that depends on neither the seed nor N.
    model, known = model_of(source), isinstance(source, Problem)
    require_learnable(source, rewards)
    if pool := to_switch(pool, "pool"):
        if isinstance(source, SampleLog):
            raise InputError("pool is for samples that learn draws; a log without steps is pooled")
        require_poolable(model)
    is_pooled = source.pooled if isinstance(source, SampleLog) else pool
    if is_pooled and settings.get("constants") == "counted":
        raise not_covered("Theorem G, behind the counted constants,", "these are pooled")
    unrounded = isinstance(theta, str) and theta.strip().lower() == "exact"
    unit = None if theta is None or unrounded else to_theta(theta)
    require_suited(oracle, model)
    chosen_oracle(oracle, cast(Model, model) if known else None)
    if to_switch(perturb, "perturb"):
        chosen = parameters(model, known=known, **settings)
    else:
        for name in ("v", "alpha", "perturbation"):
            if settings.get(name) is not None:
                raise InputError(f"{name} has no effect where nothing is perturbed")
        if settings.get("grid") is not None:
            warnings.warn(
                "grid adds no noise where nothing is perturbed", InputWarning, stacklevel=3
            )
        settings["v"] = settings["alpha"] = 0
        chosen = parameters(model, known=known, **settings).unperturbed()
    if theta is None:
        unit = default_theta(model, chosen)
    if unit is not None:
        rounded = (round_budget(bound, to_fmpq(unit)).budget for bound in chosen.tightened(model))
        chosen = replace(
            chosen, budget=model.per_constraint(list(map(to_rational, rounded)), bare=True)
        )
    check_noise_size(model, bit_size(chosen.v))
    run = StagedRun(source, chosen, rewards=rewards, theta=unit, oracle=oracle, pool=pool)
    return run.but(optimum=run.optimum)  # solved now, so that trials share it


@shows_keywords(prepare)
def learn(
    source: Source,
    *,
    samples: Number | None = None,
    seed: Seed = 0,
    guarantee: bool = False,
    max_samples: Number | None = None,
    **options: Unpack[RunKeywords],
) -> Learned:
    """Run Algorithm 1 on a true model, a log of samples or a simulator.

    `samples` is the N of each (step, state, action): by default the theorem's, and "exact" for the
    true model itself. The policy is graded exactly where the true model is known, and
    `guarantee=True` bounds that grade from the samples alone.

    `samples="adaptive"` doubles N until the samples certify that the policy is feasible and
    ε-optimal, or until it would pass `max_samples`; `.guarantee.certified_optimal` says which. Of
    the keywords below it takes only `epsilon`, `delta` and `rewards`.

    >>> from exactcmdp.examples import example1
    >>> learned = learn(example1(4))
    >>> learned.optimum, learned.feasible, learned.epsilon_optimal
    (1/2, True, True)
    """
    refuse_unknown(learn, options)
    if isinstance(source, SampleLog) and samples is not None:
        raise InputError("samples: a log brings its own")
    wants_bounds = to_switch(guarantee, "guarantee")
    if is_adaptive(samples, max_samples):
        from exactcmdp.learning.adaptive.result import learn_adaptively

        if wants_bounds:
            message = "guarantee has no effect: adaptive sampling always gives its own"
            warnings.warn(message, InputWarning, stacklevel=2)
        return learn_adaptively(prepare_adaptive(source, max_samples, options), seed)
    run, N = prepare(source, **options), None
    if not isinstance(source, SampleLog):
        N = to_samples("theorem" if samples is None else samples, theorem_samples(run))
    warn_if_unused(run, [N])
    run = run.but(samples=N, seed=seed)
    if not wants_bounds:
        return _learned(run)
    from exactcmdp.learning.guarantee import guarantee_of

    return replace(_learned(run), guarantee=guarantee_of(run))


def is_adaptive(samples: object, max_samples: object) -> bool:
    asked = isinstance(samples, str) and samples.strip().lower() == "adaptive"
    if max_samples is not None and not asked:
        raise InputError(
            "max_samples is the cap of --samples adaptive, and has no effect otherwise"
        )
    return asked


def prepare_adaptive(source: Source, max_samples: Number | None, options: RunKeywords) -> Doubling:
    """Check the keywords of `learn` for Theorem F, which has no use for most of them."""
    from exactcmdp.learning.adaptive.doubling import Doubling

    defaults = {name: x.default for name, x in inspect.signature(prepare).parameters.items()}
    if to_switch(options.get("pool", False), "pool"):
        raise not_covered("Theorem F, behind adaptive sampling,", "these are pooled")
    for name, value in options.items():
        is_default = isinstance(value, str | int | None) and value == defaults[name]
        if name not in (*ADAPTIVE_KEYWORDS, "pool") and not is_default:
            raise InputError(f"{name} {UNUSED_BY_ADAPTIVE}")
    given: dict[str, Any] = defaults | options
    return Doubling.of(source, max_samples, **{name: given[name] for name in ADAPTIVE_KEYWORDS})


def theorem_samples(run: StagedRun) -> int | None:
    """The N of the constants. None with a discount, where no theorem stands behind it."""
    return run.parameters.N if isinstance(model_of(run.source), Model) else None


def warn_if_unused(run: StagedRun, sizes: Sequence[int | None]) -> None:
    for name, is_given in ("rewards", run.rewards != "exact"), ("pool", run.pool):
        if is_given and not any(sizes):
            message = f"{name} has no effect where no samples are drawn"
            warnings.warn(message, InputWarning, stacklevel=3)


def _unmet(run: StagedRun) -> tuple[str, ...]:
    if not isinstance(run.source, Model):
        return ("a finite horizon",)
    unmet = unmet_premises(run.source, run.parameters, run.samples, run.theta, run.rewards)
    if run.pool and run.samples and run.source.horizon > 1:
        unmet.append("independent samples for each step")
    return (*unmet, *([] if is_exact(run.oracle) else ["an oracle known to be exact"]))


def _learned(run: StagedRun) -> Learned:
    figures: dict[str, Any] = {}
    if not is_exact(run.oracle):
        figures["oracle_gap"] = OracleGap.of(run.perturbed, run.policy, run.solution)
    if run.true is not None:
        figures |= run.grade.figures(run.true) | {"unmet_premises": _unmet(run)}
    else:
        figures |= estimated_figures(run.estimate, run.policy)
    return Learned(
        status="infeasible" if run.policy is None else "optimal",
        policy=run.policy,
        model=run.perturbed,
        constraint=run.estimate.constraints[0],
        further_constraints=run.estimate.constraints[1:],
        parameters=replace(run.parameters, N=run.samples or run.parameters.N),
        theorem_N=theorem_samples(run),
        pooled=run.pool and run.samples is not None,
        samples=run.samples,
        theta=run.theta,
        optimum=run.optimum,
        log=run.source if isinstance(run.source, SampleLog) else None,
        **figures,
    )
