"""The failure rates at each θ, over fresh draws of the samples and the noise."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, TypeVar

from exactcmdp.arithmetic.rationals import Rational
from exactcmdp.learning.run import StagedRun, revised
from exactcmdp.learning.seeds import Seed
from exactcmdp.studies.lemma_rates import FailureCount, Verdicts, verdicts_of
from exactcmdp.studies.precision.grading import rounded_runs
from exactcmdp.studies.precision.runs import RoundedRun, Run
from exactcmdp.trials import Runner

_Run = TypeVar("_Run", bound=Run)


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
    thetas = list(dict.fromkeys(row.theta for row in rows))

    def campaign(label: str, revision: int, judge: Callable[..., Any], run: StagedRun) -> Any:
        revision = revised(revision, run.samples, run.parameters)
        trial, identity = partial(_trial, judge, run, thetas), (label, revision, run, thetas)
        results = runner.run(trial, count, seed=run.seed, label=label, identity=identity)
        return zip(*results, strict=True)

    lemmas = campaign("precision", 1, _lemmas, for_lemmas)
    grades = campaign("precision, graded", 2, _succeeds, for_grade)
    first = _with_rates(unrounded, next(lemmas), next(grades))
    return first, list(map(_with_rates, rows, lemmas, grades))


def _trial(
    judge: Callable[[StagedRun], Any], template: StagedRun, thetas: Sequence[Rational], seed: Seed
) -> list[Any]:
    return list(map(judge, _runs(template.but(seed=seed), thetas)))


def _runs(run: StagedRun, thetas: Sequence[Rational]) -> Iterator[StagedRun]:
    yield run
    for theta in thetas:
        yield from rounded_runs(run, theta).values()


def _lemmas(run: StagedRun) -> Verdicts:
    return verdicts_of(run.perturbed)


def _succeeds(run: StagedRun) -> bool:
    return run.grade.epsilon_optimal


def _with_rates(run: _Run, verdicts: Sequence[Verdicts], successes: Sequence[bool]) -> _Run:
    first, second = map(FailureCount.of, zip(*verdicts, strict=True))
    grade = FailureCount.of(successes)
    return replace(run, lemma1_trials=first, lemma2_trials=second, grade_trials=grade)
