"""The failure rates at each θ, over fresh draws of the samples and the noise."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, TypeAlias, TypeVar

from exactcmdp.arithmetic.rationals import Rational
from exactcmdp.learning.run import StagedRun
from exactcmdp.learning.seeds import Seed
from exactcmdp.studies.lemma_rates import FailureCount, Verdicts, verdicts_of
from exactcmdp.studies.precision.grading import rounded_runs
from exactcmdp.studies.precision.runs import STAGES, RoundedRun, Run, Stage
from exactcmdp.trials import Runner

_Run = TypeVar("_Run", bound=Run)
Wanted: TypeAlias = dict[Rational, list[Stage]]  # the stages to try at each θ


def with_failure_rates(
    unrounded: Run,
    rows: Sequence[RoundedRun],
    *,
    for_lemmas: StagedRun,
    for_grade: StagedRun,
    count: int,
    runner: Runner,
) -> tuple[Run, list[RoundedRun]]:
    """The same runs with their rates. One campaign decides the lemmas, and another grades."""
    wanted: Wanted = {}
    for row in rows:
        wanted.setdefault(row.theta, []).append(row.stage)
    # Released journals name a campaign with both stages by its θ alone.
    is_whole = len(rows) == len(STAGES) * len(wanted)
    named = list(wanted) if is_whole else list(wanted.items())

    def campaign(label: str, revision: int, judge: Callable[..., Any], run: StagedRun) -> Any:
        trial, identity = partial(_trial, judge, run, wanted), (label, revision, run, named)
        results = runner.run(trial, count, seed=run.seed, label=label, identity=identity)
        return zip(*results, strict=True)

    lemmas = campaign("precision", 1, _lemmas, for_lemmas)
    grades = campaign("precision, graded", 2, _succeeds, for_grade)
    first = _with_rates(unrounded, next(lemmas), next(grades))
    return first, list(map(_with_rates, rows, lemmas, grades))


def _trial(
    judge: Callable[[StagedRun], Any], template: StagedRun, wanted: Wanted, seed: Seed
) -> list[Any]:
    return list(map(judge, _runs(template.but(seed=seed), wanted)))


def _runs(run: StagedRun, wanted: Wanted) -> Iterator[StagedRun]:
    yield run
    for theta, stages in wanted.items():
        yield from map(rounded_runs(run, theta).__getitem__, stages)


def _lemmas(run: StagedRun) -> Verdicts:
    return verdicts_of(run.perturbed)


def _succeeds(run: StagedRun) -> bool:
    return run.grade.epsilon_optimal


def _with_rates(run: _Run, verdicts: Sequence[Verdicts], successes: Sequence[bool]) -> _Run:
    first, second = map(FailureCount.of, zip(*verdicts, strict=True))
    grade = FailureCount.of(successes)
    return replace(run, lemma1_trials=first, lemma2_trials=second, grade_trials=grade)
