"""How often Lemmas 1 and 2 fail, over draws of the perturbation."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

from exactcmdp.display import decimal_text, describe, exact_text, table
from exactcmdp.errors import located
from exactcmdp.learning.constants import Parameters, parameters
from exactcmdp.learning.perturbation import perturb_with
from exactcmdp.learning.seeds import Seed
from exactcmdp.lemmas import check
from exactcmdp.model import Model
from exactcmdp.rationals import to_count
from exactcmdp.trials.batch import trial_seed
from exactcmdp.trials.runner import Runner
from exactcmdp.trials.statistics import CONFIDENCE, Interval, clopper_pearson

_LABEL = "check"
_NAMED_TRIALS = 10


@dataclass(frozen=True)
class FailureCount:
    """One claim over many trials. Only the first few failed and undecided trials are named."""

    trials: int
    failures: int
    undecided: int
    failed_trials: tuple[int, ...]
    undecided_trials: tuple[int, ...]

    @classmethod
    def of(cls, holds: Sequence[bool | None]) -> "FailureCount":
        failed = [i for i, verdict in enumerate(holds) if verdict is False]
        undecided = [i for i, verdict in enumerate(holds) if verdict is None]
        named = tuple(failed[:_NAMED_TRIALS]), tuple(undecided[:_NAMED_TRIALS])
        return cls(len(holds), len(failed), len(undecided), *named)

    @property
    def interval(self) -> Interval:
        """Bounds on the failure rate that hold whichever way the undecided trials would go."""
        return Interval(
            clopper_pearson(self.failures, self.trials).lower,
            clopper_pearson(self.failures + self.undecided, self.trials).upper,
        )

    def cells(self) -> tuple[str, str]:
        """The failures and their rate, for a table."""
        undecided = f" (+{self.undecided:,} undecided)" if self.undecided else ""
        return f"{self.failures:,}{undecided}", str(self.interval)

    def to_json(self) -> dict[str, object]:
        lower, upper = self.interval
        return {
            "failures": self.failures,
            "undecided": self.undecided,
            "rate": {"lower": str(lower), "upper": str(upper), "confidence": str(CONFIDENCE)},
            "failed_trials": list(self.failed_trials),
            "undecided_trials": list(self.undecided_trials),
        }


@dataclass(frozen=True)
class LemmaRates:
    parameters: Parameters
    lemma1: FailureCount
    lemma2: FailureCount

    def to_json(self) -> dict[str, object]:
        return {
            "trials": self.lemma1.trials,
            "K": exact_text(self.parameters.K),
            "lemma1": self.lemma1.to_json(),
            "lemma2": self.lemma2.to_json(),
        }


@dataclass(frozen=True, repr=False)
class FailureRates:
    """A row for each K."""

    rows: tuple[LemmaRates, ...]

    def to_json(self) -> dict[str, object]:
        entries = [row.to_json() for row in self.rows]
        shared = entries[0] if len(entries) == 1 else {"trials": self.rows[0].lemma1.trials}
        return shared | {"rows": entries}

    def __repr__(self) -> str:
        return "\n".join(self._lines())

    def _lines(self) -> Iterator[str]:
        rows, chosen = self.rows, self.rows[0].parameters
        draws = f"{rows[0].lemma1.trials:,} draws of the noise"
        yield f"{draws}, with the {chosen.constants} constants\n"
        yield table(
            [(describe(r.parameters.K), *r.lemma1.cells(), *r.lemma2.cells()) for r in rows],
            ("K", "Lemma 1 fails", "rate", "Lemma 2 fails", "rate"),
        )
        yield "\nEach rate is a 95% Clopper–Pearson interval."
        if any(row.lemma2.undecided for row in rows):
            yield "An undecided trial counts as a failure for the upper end alone."
        enough = [
            row.parameters.K
            for row in rows
            if max(row.lemma1.interval.upper, row.lemma2.interval.upper) <= chosen.delta
        ]
        within = f"are shown to be within δ = {decimal_text(chosen.delta)}"
        if len(rows) > 1 and enough:
            yield f"The least K tried whose rates {within} is {describe(min(enough))}."
        elif len(rows) > 1:
            yield f"No K tried has rates that {within}."
        for row in reversed(rows):
            if failed := row.lemma1.failed_trials + row.lemma2.failed_trials:
                grid = f"--grid {exact_text(row.parameters.K)} " if len(rows) > 1 else ""
                flags = f"{grid}--replay {failed[0]}"
                yield f"To see a failure, run again with {flags} and no --trials."
                break


def failure_rates(
    model: Model,
    *,
    trials: int,
    grid: str | None = None,
    seed: Seed = 0,
    runner: Runner | None = None,
    **settings: Any,
) -> FailureRates:
    """`lemma_rates` at each K of a list such as "2,10,100"."""
    grids = [None] if grid is None else grid.split(",")
    choices = [parameters(model, grid=K, **settings) for K in grids]
    return FailureRates(
        tuple(lemma_rates(model, c, trials, seed=seed, runner=runner) for c in choices)
    )


def lemma_rates(
    model: Model, chosen: Parameters, trials: int, *, seed: Seed = 0, runner: Runner | None = None
) -> LemmaRates:
    """Perturb the model afresh in each trial, and decide both lemmas for every λ.

    With one level of noise every action gets the same, so the ties of Example 1 all stay:

    >>> from exactcmdp.examples import example1
    >>> lemma_rates(example1(2), parameters(example1(2), grid=1), 20).lemma1.failures
    20
    """
    with located("trials"):
        count = to_count(trials, least=1)
    trial, identity = partial(_trial, model, chosen), (_LABEL, 1, model, chosen)
    verdicts = (runner or Runner()).run(trial, count, seed=seed, label=_LABEL, identity=identity)
    return LemmaRates(chosen, *map(FailureCount.of, zip(*verdicts, strict=True)))


def replayed(model: Model, chosen: Parameters, trial: int, *, seed: Seed = 0) -> Model:
    """The perturbed model of one trial of `lemma_rates`. Trials count from 0."""
    with located("trial"):
        number = to_count(trial)
    return perturb_with(model, chosen, trial_seed(seed, _LABEL, number))


def verdicts_of(model: Model) -> tuple[bool, bool | None]:
    """Whether Lemma 1 holds, and whether Lemma 2 does."""
    result = check(model)
    return result.lemma1.holds, result.lemma2.holds


def _trial(model: Model, chosen: Parameters, seed: Seed) -> tuple[bool, bool | None]:
    return verdicts_of(perturb_with(model, chosen, seed))
