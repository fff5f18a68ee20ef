"""The sweep over S and N that compares the oracles."""

import warnings
from collections.abc import Iterable, Iterator, Sequence
from contextlib import nullcontext
from dataclasses import replace
from statistics import median_low
from typing import Any, TypeAlias

from exactcmdp.arithmetic.rationals import Number, to_count, to_fmpq, to_rational
from exactcmdp.errors import InputError, InputWarning, located, quoted
from exactcmdp.examples import example1
from exactcmdp.formats.result_table import require_table, with_table
from exactcmdp.formats.text import PathLike
from exactcmdp.learning.constants import Parameters, parameters, require_constrained
from exactcmdp.learning.empirical import check_rewards, samples_word, to_samples
from exactcmdp.learning.perturbation import check_noise_size
from exactcmdp.learning.run import revised
from exactcmdp.learning.settings import OwnConstants, Settings, refuse_unknown, shows_keywords
from exactcmdp.model import Model
from exactcmdp.oracles.highs import packages_behind
from exactcmdp.oracles.ordinary import ORACLES
from exactcmdp.oracles.worst import DEFAULT_CAP
from exactcmdp.solving.finite.methods import solve
from exactcmdp.studies.oracle_comparison import OracleComparison, OracleRow
from exactcmdp.support.display import describe
from exactcmdp.trials import Runner
from proofs_checks.example1.trial import EXTREMES, OracleResult, OracleTrial

ORACLE_NAMES = (*EXTREMES, *ORACLES)
PERTURBATIONS = ("none", "printed", "repaired", "sharp")
DEFAULT_PERTURBATIONS = ("none", "printed", "repaired")
DEFAULT_STATES, DEFAULT_SAMPLES, DEFAULT_TRIALS = 128, 4_000_000, 20
_NOISE = ("grid", "v", "alpha", "perturbation")  # the settings that only perturbed rows use
# Past this many (step, state, action) triples, the oracle is slow and runs only if named.
_SLOW_PAST = {"simplex": 600, "highs": 10_000}

Numbers: TypeAlias = Number | Iterable[Number]


@shows_keywords(Settings)
def compare_oracles(
    states: Numbers | None = None,
    samples: Numbers = DEFAULT_SAMPLES,
    *,
    trials: int = DEFAULT_TRIALS,
    model: Model | None = None,
    oracles: str | Iterable[str] | None = None,
    perturbations: str | Iterable[str] | None = None,
    constants: str | OwnConstants | None = None,
    rewards: str = "exact",
    cap: int = DEFAULT_CAP,
    seed: int = 0,
    runner: Runner | None = None,
    table: PathLike | None = None,
    **settings: Any,
) -> OracleComparison:
    """Run Algorithm 1 on Example 1 with each oracle, and grade its policies in the true model.

    `states` (128 by default) and `samples` are counts or lists of them. `oracles` defaults to
    worst, best and the others, less the simplex and HiGHS on large models. With `model` in place of
    `states`, worst and best come from a search of at most `cap` supports. Within a trial all rows
    share their samples.

    `constants` gives the unperturbed rows their B′, and `samples="theorem"` its N. It is also the
    one perturbation tried, unless `perturbations` names others.

    >>> result = compare_oracles(64, 10**5, trials=3, oracles="worst", perturbations="none")
    >>> result.row("worst").failures
    3
    """
    refuse_unknown(compare_oracles, settings)
    require_table(table)
    with located("trials"):
        trials = to_count(trials, least=1)
    with located("cap"):
        cap = to_count(cap, least=1)
    check_rewards(rewards)
    sizes = _listed("samples", samples)
    by_theorem = any(to_samples(N, 1) != to_samples(N, 2) for N in sizes)  # this checks them too
    chosen = [*EXTREMES, *ORACLES] if oracles is None else oracles
    names = _names("oracles", chosen, ORACLE_NAMES)
    kinds = _kinds(perturbations, constants, by_theorem)
    settings["constants"] = Settings.constants if constants is None else constants
    if kinds == ("none",) and (unused := [x for x in _NOISE if settings.get(x) is not None]):
        message = f"{unused[0]} has no effect, since no row is perturbed"
        warnings.warn(message, InputWarning, stacklevel=2)
    setups = [
        (true, {kind: _parameters(true, kind, settings) for kind in kinds})
        for true in _true_models(states, model)
    ]
    first, given = setups[0][0], setups[0][1][kinds[0]]
    if model is None and given.epsilon > 1:
        raise InputError(
            f"epsilon: {describe(given.epsilon)} is more than 1, Example 1's greatest value"
        )

    rows: list[OracleRow] = []
    with Runner() if runner is None else nullcontext(runner) as running:
        for true, perturbing in setups:
            optimum = solve(true).value
            used = _quick(names, true) if oracles is None else names
            theorem_N = _parameters(true, "none", settings).N if by_theorem else None
            for N in dict.fromkeys(to_samples(size, theorem_N) for size in sizes):
                trial = OracleTrial(
                    true, optimum, N, rewards, used, perturbing, None if model is None else cap
                )
                rows += _summarised(trial, _results(trial, trials, seed, running))
    (budget,) = first.require_budgets()
    applied = {(true.state_count, k): x for true, by_kind in setups for k, x in by_kind.items()}
    found = OracleComparison(tuple(rows), model is None, budget, given.epsilon, given.zeta, applied)
    return with_table(found, table)


def _results(trial: OracleTrial, count: int, seed: int, runner: Runner) -> dict[str, list[Any]]:
    """For each oracle, the results of all trials.

    The sweep oracle is a campaign of its own on the same seeds, so that journals that were written
    without it stay whole.
    """
    label = f"S = {trial.true.state_count}, N = {samples_word(trial.samples)}"
    results: dict[str, list[Any]] = {}
    for revision, is_sweep in (1, False), (2, True):
        if oracles := tuple(name for name in trial.oracles if (name == "sweep") == is_sweep):
            part = replace(trial, oracles=oracles)
            current = revised(revision, part.samples, *part.perturbations.values())
            identity = "example1", current, vars(part)
            found = runner.run(
                part,
                count,
                seed=seed,
                label=label,
                identity=identity,
                packages=packages_behind(*oracles),
            )
            results |= dict.fromkeys(oracles, found)
    return results


def _kinds(perturbations: object, constants: object, by_theorem: bool) -> tuple[str, ...]:
    is_own = not (constants is None or isinstance(constants, str))
    name = "own" if is_own else constants
    if perturbations is None:
        own_rows = ("none",) if name == "counted" else ("none", name)  # `counted` adds no noise
        perturbations = DEFAULT_PERTURBATIONS if name is None else own_rows
    kinds = _names("perturbations", perturbations, (*PERTURBATIONS, *["own"] * is_own))
    if name is not None and not by_theorem and not {"none", name} & set(kinds):
        raise InputError(f"constants: no row would use {name}; list it or none as a perturbation")
    return kinds


def _listed(what: str, given: object) -> list[Any]:
    items = list(given) if isinstance(given, Iterable) and not isinstance(given, str) else [given]
    if not items:
        raise InputError(f"{what}: the list is empty")
    return items


def _names(what: str, given: object, known: Sequence[str]) -> tuple[str, ...]:
    names = _listed(what, given)
    for name in names:
        if name not in known:
            raise InputError(f"{what}: {quoted(name)} is not one of {', '.join(known)}")
    return tuple(dict.fromkeys(names))


def _true_models(states: Numbers | None, model: Model | None) -> list[Model]:
    if model is None:
        listed = _listed("states", DEFAULT_STATES if states is None else states)
        with located("states"):
            counts = dict.fromkeys(to_count(S, least=1) for S in listed)
        return [example1(S) for S in counts]
    if states is not None:
        raise InputError("give states or a model, not both: a model has its own states")
    require_constrained(model, "example1")
    model.require_one_constraint("comparing oracles")
    return [model]


def _parameters(true: Model, kind: str, settings: dict[str, Any]) -> Parameters:
    if kind == "none":  # only for B′ and N
        given: dict[str, Any] = settings | dict.fromkeys(_NOISE) | {"grid": 1}
        return parameters(true, **given).unperturbed()
    chosen = parameters(true, **(settings if kind == "own" else settings | {"constants": kind}))
    check_noise_size(true, chosen.K.bit_length())  # now, and not after the smaller S have run
    return chosen


def _quick(names: tuple[str, ...], true: Model) -> tuple[str, ...]:
    rows = sum(len(layer.actions) for layer in true.layers)
    slow = [name for name in names if rows > _SLOW_PAST.get(name, rows)]
    for name in slow:
        message = f"{name} is slow at S = {true.state_count:,}, and runs only if --oracles names it"
        warnings.warn(message, InputWarning, stacklevel=3)
    return tuple(name for name in names if name not in slow)


def _summarised(trial: OracleTrial, results: dict[str, list[Any]]) -> Iterator[OracleRow]:
    for kind, chosen in trial.perturbations.items():
        budget = to_fmpq(chosen.budget)
        for oracle in trial.oracles:
            outcomes = [OracleResult(*result[kind][oracle]) for result in results[oracle]]
            costs = sorted(to_fmpq(o.cost) for o in outcomes if o.cost is not None)
            errors: list[Any] = [abs(cost - budget) for cost in costs]
            yield OracleRow(
                states=trial.true.state_count,
                samples=trial.samples,
                oracle=oracle,
                perturbation=kind,
                trials=len(outcomes),
                failures=sum(o.failed for o in outcomes),
                infeasible=len(outcomes) - len(costs),
                bounded=sum(o.bounded for o in outcomes),
                capped=sum(o.capped for o in outcomes),
                budget=to_rational(budget),
                least_cost=to_rational(costs[0]) if costs else None,
                median_cost=to_rational(costs[(len(costs) - 1) // 2]) if costs else None,
                greatest_cost=to_rational(costs[-1]) if costs else None,
                median_error=to_rational(median_low(errors)) if costs else None,
            )
