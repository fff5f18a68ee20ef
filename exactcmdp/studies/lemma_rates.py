"""How often Lemmas 1 and 2 fail, over draws of the perturbation."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, TypeAlias, Unpack

from exactcmdp.arithmetic.rationals import Number, Rational, to_count
from exactcmdp.breakpoints.sweep.cap import capped, to_cap
from exactcmdp.errors import InputError, LimitReached, located
from exactcmdp.formats.result_table import TableRow, require_table, with_table
from exactcmdp.formats.text import PathLike
from exactcmdp.learning.constants import Parameters, parameters, require_noise
from exactcmdp.learning.perturbation import perturb_with
from exactcmdp.learning.seeds import Seed
from exactcmdp.learning.settings import KeywordsButGrid, Settings, refuse_unknown, shows_keywords
from exactcmdp.lemmas import check
from exactcmdp.model import Model, require_horizon
from exactcmdp.support.console import printed
from exactcmdp.support.display import decimal_text, describe, exact_text, table
from exactcmdp.trials.batch import trial_seed
from exactcmdp.trials.runner import Runner
from exactcmdp.trials.statistics import CONFIDENCE, Interval, clopper_pearson

# Whether Lemma 1 holds, and whether Lemma 2 does. None is undecided.
Verdicts: TypeAlias = tuple[bool | None, bool | None]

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

    def is_within(self, rate: Rational) -> bool:
        """Whether the trials show that the rate of failure is at most this."""
        return self.interval.upper <= rate

    def cells(self) -> tuple[str, str]:
        """The failures and their rate, for a table."""
        undecided = f" (+{self.undecided:,} undecided)" if self.undecided else ""
        return f"{self.failures:,}{undecided}", str(self.interval)

    def columns(self, name: str) -> TableRow:
        """The counts and the interval, as columns of `--table` that begin with `name`."""
        return {
            f"{name}_failures": self.failures,
            f"{name}_undecided": self.undecided,
            f"{name}_rate_low": self.interval.lower,
            f"{name}_rate_high": self.interval.upper,
        }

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
            "parameters": self.parameters.to_json("K", "v", "alpha"),
            "lemma1": self.lemma1.to_json(),
            "lemma2": self.lemma2.to_json(),
        }


@dataclass(frozen=True, repr=False)
class FailureRates:
    """A row for each K."""

    rows: tuple[LemmaRates, ...]
    constraint_count: int

    def to_json(self) -> dict[str, object]:
        entries = [row.to_json() for row in self.rows]
        shared = entries[0] if len(entries) == 1 else {"trials": self.rows[0].lemma1.trials}
        return shared | {"rows": entries}

    def table_rows(self) -> list[TableRow]:
        return [
            {
                "K": row.parameters.K,
                "trials": row.lemma1.trials,
                **row.lemma1.columns("lemma1"),
                **row.lemma2.columns("lemma2"),
            }
            for row in self.rows
        ]

    @printed
    def __repr__(self) -> str:
        return "\n".join(self._lines())

    def _lines(self) -> Iterator[str]:
        rows, chosen = self.rows, self.rows[0].parameters
        draws = f"{rows[0].lemma1.trials:,} draws of the noise"
        yield f"{draws}, with {chosen.origin_text}"
        if chosen.replaced or chosen.constants == "own" or chosen.perturbation:
            yield from (f"noise: {row.parameters.noise_text}" for row in rows)
        yield ""
        yield table(
            [(describe(r.parameters.K), *r.lemma1.cells(), *r.lemma2.cells()) for r in rows],
            ("K", "Lemma 1 fails", "rate", "Lemma 2 fails", "rate"),
        )
        yield "\nEach rate is a 95% Clopper–Pearson interval."
        if any(row.lemma2.undecided for row in rows):
            yield "An undecided trial counts as a failure for the upper end alone."
        expects_order = self.constraint_count == 1
        if not expects_order:
            yield "With several constraints Lemma 2 can fail at every K, so only Lemma 1 counts."
        enough = [
            row.parameters.K
            for row in rows
            if row.lemma1.is_within(chosen.delta)
            and (row.lemma2.is_within(chosen.delta) or not expects_order)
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


@shows_keywords(Settings)
def failure_rates(
    model: Model,
    *,
    trials: Number,
    grid: Number | Iterable[Number] | None = None,
    seed: Seed = 0,
    runner: Runner | None = None,
    table: PathLike | None = None,
    max_breakpoints: object = None,
    **settings: Unpack[KeywordsButGrid],
) -> FailureRates:
    """Perturb the model afresh in each trial, and count how often Lemmas 1 and 2 fail.

    `grid` is one K, a list, or a text such as "2,10,100". A trial past `max_breakpoints`,
    which is as in `check`, is undecided.

    >>> from exactcmdp.examples import example1
    >>> [row.lemma1.failures for row in failure_rates(example1(2), trials=9, grid=[1, 1e9]).rows]
    [9, 0]
    """
    refuse_unknown(failure_rates, settings)
    require_table(table)
    require_horizon(model, "failure_rates")
    require_noise(settings.get("constants"))
    if settings.get("b_prime") is not None:
        raise InputError("b_prime has no effect on the lemmas, which do not depend on the budget")
    given: Any = grid.split(",") if isinstance(grid, str) else grid
    grids = list(given) if isinstance(given, Iterable) else [given]
    if not grids:
        raise InputError("grid: the list is empty")
    choices = [parameters(model, grid=K, **settings) for K in grids]
    running = runner or Runner()
    rows = tuple(
        lemma_rates(model, c, trials, seed=seed, runner=running, max_breakpoints=max_breakpoints)
        for c in choices
    )
    return with_table(FailureRates(rows, len(model.constraints)), table)


def lemma_rates(
    model: Model,
    chosen: Parameters,
    trials: Number,
    *,
    seed: Seed = 0,
    runner: Runner | None = None,
    max_breakpoints: object = None,
) -> LemmaRates:
    """One row of `failure_rates`, for constants that are known already."""
    with located("trials"):
        count = to_count(trials, least=1)
    cap = to_cap(model, max_breakpoints)
    trial = partial(_trial, model, chosen, cap)
    identity = (_LABEL, 1, model, chosen) + (() if cap is None else (cap,))
    verdicts = (runner or Runner()).run(trial, count, seed=seed, label=_LABEL, identity=identity)
    return LemmaRates(chosen, *map(FailureCount.of, zip(*verdicts, strict=True)))


def replayed(model: Model, chosen: Parameters, trial: int, *, seed: Seed = 0) -> Model:
    """The perturbed model of one trial of `lemma_rates`. Trials count from 0."""
    with located("trial"):
        number = to_count(trial)
    return perturb_with(model, chosen, trial_seed(seed, _LABEL, number))


def verdicts_of(model: Model) -> Verdicts:
    try:
        result = check(model, verdicts_only=True)
    except LimitReached:  # one draw past a cap should not cost all the others
        return None, None
    return result.lemma1.holds, result.lemma2.holds


def _trial(model: Model, chosen: Parameters, cap: int | None, seed: Seed) -> Verdicts:
    with capped(model, cap):
        return verdicts_of(perturb_with(model, chosen, seed))
