"""`samples_needed`: from a user's arguments to the four answers, for one model or for a family."""

from __future__ import annotations

import math
from typing import Unpack

from exactcmdp.arithmetic.rationals import Number, Rational, to_count, to_fmpq, to_switch
from exactcmdp.errors import InputError, located
from exactcmdp.formats.result_table import require_table, with_table
from exactcmdp.formats.text import PathLike
from exactcmdp.learning import formulas
from exactcmdp.learning.adaptive.doubling import Doubling
from exactcmdp.learning.algorithm import prepare, prepare_adaptive
from exactcmdp.learning.constants import require_constrained
from exactcmdp.learning.formulas import Targets
from exactcmdp.learning.run import StagedRun
from exactcmdp.learning.seeds import Seed
from exactcmdp.learning.settings import OwnConstants, RunKeywords, refuse_unknown, shows_keywords
from exactcmdp.learning.simulator import Simulator
from exactcmdp.model import Model
from exactcmdp.model.samples import SampleLog
from exactcmdp.studies.learning_curve import CurvePoint, curve_point
from exactcmdp.studies.samples.answers import SampleNeeds, SampleSweep
from exactcmdp.studies.samples.lower_bounds import worst_case_samples
from exactcmdp.studies.samples.search import Measured, least_trials, search
from exactcmdp.studies.samples.varying import AnyModel, Case, Vary, cases
from exactcmdp.studies.stopping import stopping_trials
from exactcmdp.support.display import brief
from exactcmdp.trials import Runner
from exactcmdp.trials.batch import trial_seed
from exactcmdp.trials.runner import MAX_TRIALS

DEFAULT_CONSTANTS, DEFAULT_ADAPTIVE_RUNS = "sharp", 9
# The trials at one N are as many as would have this many failures at the threshold.
_EXPECTED_FAILURES, _EXPECTED_SCOUT_FAILURES = 20, 2


@shows_keywords(prepare)
def samples_needed(  # type: ignore[misc]  # `constants` has a default of its own here
    model: AnyModel,
    *,
    vary: Vary | None = None,
    constants: str | OwnConstants = DEFAULT_CONSTANTS,
    trials: Number | None = None,
    adaptive_runs: Number = DEFAULT_ADAPTIVE_RUNS,
    max_samples: Number | None = None,
    seed: Seed = 0,
    runner: Runner | None = None,
    table: PathLike | None = None,
    **options: Unpack[RunKeywords],
) -> SampleNeeds | SampleSweep:
    """How many samples of each (step, state, action) a model needs.

    The result has a lower bound for the worst model of this H and ζ, the N from which Algorithm 1
    is measured to succeed at a rate of 1 − δ, where Theorem F stops, and the N that each theorem
    proves enough. `trials` are run at each N, 20/δ by default. `max_samples` caps the search and
    each of the `adaptive_runs`.

    `vary`, such as "horizon=8..64:2" or {"epsilon": [0.1, 0.05]}, repeats all that and fits an
    exponent. To vary an option of the model, give its name, as "builtin:ladder", or a function.

    >>> found = samples_needed("builtin:example1,states=1", delta="1/2", adaptive_runs=0)
    >>> found.measured.N, found.sufficient["counted"] < found.sufficient["sharp"]
    (1, True)
    """
    refuse_unknown(samples_needed, options)
    require_table(table)
    if to_switch(options.get("pool", False), "pool"):
        raise InputError("pool: the bounds are for samples of each step; use learning_curve")
    with located("adaptive_runs"):
        runs = to_count(adaptive_runs)
    with located("max_samples"):
        cap = None if max_samples is None else to_count(max_samples, least=1)
    name, listed = cases(model, vary, {"constants": constants, **options})
    # Every case is checked before the first trial, so that a bad last value costs nothing.
    prepared = [_prepared(case, trials) for case in listed]
    stopping = [_stopping_rule(run, cap) if runs else None for run, _ in prepared]
    running, rows = runner or Runner(), []
    for case, (run, count), rule in zip(listed, prepared, stopping, strict=True):
        assert run.true is not None
        chosen = run.parameters
        targets = Targets(*map(to_fmpq, (chosen.epsilon, chosen.delta, chosen.zeta)))
        enough = _theorems_samples(run.true, targets)
        most = cap or max(chosen.N, *enough.values())
        start = min(most, max(chosen.N, enough["sharp"]))
        rows.append(
            SampleNeeds(
                at=case.at,
                horizon=run.true.horizon,
                parameters=chosen,
                oracle=run.oracle if isinstance(run.oracle, str) else "your own",
                worst_case_at_least=worst_case_samples(run.true.horizon, targets),
                adaptive=stopping_trials(rule, runs, seed, running) if rule else None,
                measured=_measured(run, count, start, most, seed, running),
                sufficient={k: N if _is_covered(run, k) else None for k, N in enough.items()},
            )
        )
    return with_table(rows[0] if name is None else SampleSweep(name, tuple(rows)), table)


def _prepared(case: Case, trials: Number | None) -> tuple[StagedRun, int]:
    """The run that each trial repeats, and the number of trials at each N."""
    if isinstance(case.model, SampleLog | Simulator):
        raise InputError("samples needs a true model, to draw from and to grade in")
    require_constrained(case.model, "samples")
    run = prepare(case.model, **case.settings)
    if run.optimum is None:
        raise InputError("no policy keeps the budget, so no number of samples is enough")
    delta = run.parameters.delta
    with located("trials"):
        count = to_count(math.ceil(_EXPECTED_FAILURES / delta) if trials is None else trials)
        if (count if trials is None else 1 / delta) > MAX_TRIALS:
            raise InputError(f"δ = {brief(delta)} takes more than the limit of {MAX_TRIALS:,}")
        if count < (least := least_trials(delta)):
            raise InputError(f"it takes at least {least:,} to show a rate within {brief(delta)}")
    return run, count


def _measured(
    run: StagedRun, count: int, start: int, most: int, seed: Seed, runner: Runner
) -> Measured:
    delta, scout_seed = run.parameters.delta, trial_seed(seed, "scouts", 0)

    def scout(N: int) -> CurvePoint:
        few = math.ceil(_EXPECTED_SCOUT_FAILURES / delta)
        return curve_point(run.but(samples=N), few, scout_seed, runner)

    def measure(N: int) -> CurvePoint:
        return curve_point(run.but(samples=N), count, seed, runner)

    return search(scout, measure, delta, start, most)


def _stopping_rule(run: StagedRun, cap: int | None) -> Doubling:
    """Theorem F takes ε, δ and the rewards from the run, and none of its other settings."""
    chosen = run.parameters
    taken: RunKeywords = {"epsilon": chosen.epsilon, "delta": chosen.delta, "rewards": run.rewards}
    try:
        return prepare_adaptive(run.source, cap, taken)
    except InputError as error:
        raise InputError(f"{error}; or leave Theorem F out, with --adaptive-runs 0") from None


def _theorems_samples(model: Model, targets: Targets) -> dict[str, int]:
    """The N of each set of constants. None depends on K, so a K of 1 spares computing it."""
    return {
        "counted": formulas.counted(model, targets, K=1).N,
        "sharp": formulas.sharp(model, targets, K=1).N,
        "repaired": formulas.paper(model, targets, K=1, repaired=True).N,
    }


def _is_covered(run: StagedRun, constants: str) -> bool:
    """Whether ε and ζ meet the assumption of that set's theorem."""
    assert run.true is not None
    chosen, largest_epsilon = run.parameters, 1 if constants == "repaired" else run.true.horizon
    return chosen.epsilon <= largest_epsilon and chosen.zeta <= min(Rational(1), chosen.slater or 0)
