"""How often Algorithm 1 succeeds at each N, and so how many samples a model really needs."""

import functools
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal, Unpack, overload

from exactcmdp.arithmetic.rationals import Number, Rational, to_count, to_rational, to_switch
from exactcmdp.errors import InputError, located, quoted
from exactcmdp.formats.result_table import TableRow, require_table, with_table
from exactcmdp.formats.text import PathLike
from exactcmdp.learning.algorithm import (
    is_adaptive,
    prepare,
    prepare_adaptive,
    theorem_samples,
    warn_if_unused,
)
from exactcmdp.learning.constants import Parameters
from exactcmdp.learning.empirical import samples_word, to_samples
from exactcmdp.learning.learned import parameters_lines, setting_lines
from exactcmdp.learning.run import StagedRun, revised
from exactcmdp.learning.seeds import Seed
from exactcmdp.learning.settings import RunKeywords, refuse_unknown, shows_keywords
from exactcmdp.learning.simulator import Simulator
from exactcmdp.model import Built
from exactcmdp.model.samples import SampleLog
from exactcmdp.oracles.highs import packages_behind
from exactcmdp.studies.stopping import StoppingTrials, stopping_trials
from exactcmdp.support.console import printed
from exactcmdp.support.display import decimal_text, exact_text, labelled, samples_text, table
from exactcmdp.trials.runner import Runner
from exactcmdp.trials.statistics import Interval, clopper_pearson

MAX_POINTS = 1_000


@dataclass(frozen=True, repr=False)
class CurvePoint:
    """The trials at one N, with the failures by cause. N is None for the true model itself."""

    N: int | None
    trials: int
    no_policy: int
    over_budget: int
    suboptimal: int

    @property
    def failures(self) -> int:
        return self.no_policy + self.over_budget + self.suboptimal

    @property
    def success_rate(self) -> Rational:
        return Rational(self.trials - self.failures, self.trials)

    @property
    def interval(self) -> Interval:
        """The 95% Clopper–Pearson interval of the success rate."""
        return clopper_pearson(self.trials - self.failures, self.trials)

    def to_json(self) -> dict[str, object]:
        counts = ("trials", "failures", "no_policy", "over_budget", "suboptimal")
        return {
            "N": samples_word(self.N),
            **{name: getattr(self, name) for name in counts},
            "success_rate": str(self.success_rate),
            "interval": [str(end) for end in self.interval],
        }

    @printed
    def __repr__(self) -> str:
        return f"<N = {samples_text(self.N)}: {self.failures} of {self.trials} trials failed>"


@dataclass(frozen=True, repr=False)
class LearningCurve:
    """A trial succeeds if its policy is feasible and ε-optimal in the true model."""

    rows: tuple[CurvePoint, ...]
    parameters: Parameters
    theta: Rational | None
    caveats: tuple[tuple[str, str], ...] = ()  # ("discount" or "pooled", what that means)

    @property
    def theorem_N(self) -> int | None:
        """The N of the constants. None with a discount, which no theorem covers."""
        return None if "discount" in dict(self.caveats) else self.parameters.N

    @property
    def needed_N(self) -> int | None:
        """The least N tried from which every larger N tried succeeds at a rate of 1 − δ or more."""
        needed = None
        for row in reversed(self.rows):
            if row.N is not None:
                if row.success_rate < 1 - self.parameters.delta:
                    break
                needed = row.N
        return needed

    def to_json(self) -> dict[str, object]:
        return {
            "trials": self.rows[0].trials,
            "parameters": self.parameters.to_json(),
            "theta": None if self.theta is None else str(self.theta),
            "theorem_N": self.theorem_N and exact_text(self.theorem_N),
            **({"caveats": dict(self.caveats)} if self.caveats else {}),
            "needed_N": None if self.needed_N is None else exact_text(self.needed_N),
            "rows": [row.to_json() for row in self.rows],
        }

    def table_rows(self) -> list[TableRow]:
        counts = "trials", "failures", "no_policy", "over_budget", "suboptimal", "success_rate"
        return [
            {
                "N": row.N or "exact",
                **{name: getattr(row, name) for name in counts},
                "success_low": row.interval.lower,
                "success_high": row.interval.upper,
            }
            for row in self.rows
        ]

    @printed
    def __repr__(self) -> str:
        headers = ("N", "successes", "95% interval", "no policy", "over budget", "loss > ε")
        lines = [
            (
                samples_text(row.N),
                f"{row.trials - row.failures}/{row.trials}",
                *map(str, (row.interval, row.no_policy, row.over_budget, row.suboptimal)),
            )
            for row in self.rows
        ]
        closing = {"N needed": self._needed_text()}
        if self.theorem_N:
            closing["theorem's N"] = samples_text(self.theorem_N)
        opening = dict(self.caveats) | parameters_lines(self.parameters, self.theta)
        return "\n\n".join((labelled(opening), table(lines, headers), labelled(closing)))

    def _needed_text(self) -> str:
        target = f"a success rate of {decimal_text(1 - self.parameters.delta)}"
        tried = [row.N for row in self.rows if row.N is not None]
        if not tried:
            return "not measured: no samples were drawn"
        if self.needed_N is None:
            return f"not found: the largest N tried falls short of {target}"
        if self.needed_N == tried[0]:
            return f"at most {samples_text(tried[0])}: no N tried falls short of {target}"
        return f"{samples_text(self.needed_N)}: from there on, every N tried reaches {target}"


@overload
def learning_curve(  # type: ignore[overload-overlap]
    model: Built,
    *,
    trials: Number,
    samples: Literal["adaptive"],
    seed: Seed = 0,
    runner: Runner | None = None,
    max_samples: Number | None = None,
    **options: Unpack[RunKeywords],
) -> StoppingTrials: ...
@overload
def learning_curve(
    model: Built,
    *,
    trials: Number,
    samples: Number | Iterable[Number] | None = None,
    seed: Seed = 0,
    runner: Runner | None = None,
    table: PathLike | None = None,
    **options: Unpack[RunKeywords],
) -> LearningCurve: ...
@shows_keywords(prepare)
def learning_curve(
    model: Built,
    *,
    trials: Number,
    samples: Number | Iterable[Number] | None = None,
    seed: Seed = 0,
    runner: Runner | None = None,
    guarantee: bool = False,
    max_samples: Number | None = None,
    table: PathLike | None = None,
    **options: Unpack[RunKeywords],
) -> LearningCurve | StoppingTrials:
    """Run `learn` many times at each N.

    `samples` is a list, or a text such as "100,500" or "1e2..1e6". A range goes by factors of 10,
    or by the factor after a colon: "16..1024:2". "theorem" and "exact" may be listed too.
    "adaptive", by itself, tells where each run stops and how often its bounds are wrong.

    >>> from exactcmdp.examples import example1
    >>> learning_curve(example1(2), trials=5, samples="1e9,exact").rows
    (<N = 1,000,000,000: 0 of 5 trials failed>, <N = exact: 0 of 5 trials failed>)
    """
    refuse_unknown(learning_curve, options)
    require_table(table)
    if isinstance(model, SampleLog | Simulator):
        raise InputError("trials need a true model, to draw from and to grade in")
    if to_switch(guarantee, "guarantee"):
        raise InputError("guarantee is for a single run; trials are graded in the true model")
    with located("trials"):
        count = to_count(trials, least=1)
    running = runner or Runner()
    if is_adaptive(samples, max_samples):
        doubling = prepare_adaptive(model, max_samples, options)
        return with_table(stopping_trials(doubling, count, seed, running), table)
    run = prepare(model, **options)
    sizes = _sample_sizes("theorem" if samples is None else samples, theorem_samples(run))
    warn_if_unused(run, sizes)
    rows = tuple(curve_point(run.but(samples=N), count, seed, running) for N in sizes)
    caveats = tuple(setting_lines(model, run.pool and any(sizes)).items())
    return with_table(LearningCurve(rows, run.parameters, run.theta, caveats), table)


def curve_point(run: StagedRun, count: int, seed: Seed, runner: Runner) -> CurvePoint:
    # The label seeds the trials, so a row does not depend on which other N are tried.
    label = f"N = {samples_word(run.samples)}"
    trial = functools.partial(_trial, run)
    identity = "learn", revised(1, run.samples, run.parameters), run
    packages = packages_behind(run.oracle)
    tally = Counter(
        runner.run(trial, count, seed=seed, label=label, identity=identity, packages=packages)
    )
    causes = tally["no policy"], tally["over budget"], tally["suboptimal"]
    return CurvePoint(run.samples, count, *causes)


def _trial(run: StagedRun, seed: Seed) -> str:
    return run.but(seed=seed).grade.verdict


def _sample_sizes(samples: object, theorem_N: int | None) -> list[int | None]:
    """Each N once, in increasing order, and None for "exact" last."""
    if isinstance(samples, str):
        samples = samples.split(",")
    sizes: set[int | None] = set()
    for item in samples if isinstance(samples, Iterable) else [samples]:
        word = item.strip().lower() if isinstance(item, str) else ""
        if ".." in word:
            sizes.update(_range(word, theorem_N))
        else:
            sizes.add(to_samples(item, theorem_N))
        if len(sizes) > MAX_POINTS:
            raise InputError(f"samples: more than {MAX_POINTS:,} values of N")
    if not sizes:
        raise InputError("samples: the list is empty")
    return sorted(sizes, key=lambda N: (N is None, N))


def _range(text: str, theorem_N: int | None) -> list[int]:
    ends, _, step = text.partition(":")
    first, _, last = ends.partition("..")
    low, high = (to_samples(end, theorem_N) for end in (first, last))
    with located(f"samples {quoted(text)}"):
        factor = to_rational(step or 10)
        if low is None or high is None or low > high or factor <= 1:
            raise InputError("write LOW..HIGH or LOW..HIGH:FACTOR, with LOW ≤ HIGH and FACTOR > 1")
    sizes = [low]
    while sizes[-1] < high and len(sizes) <= MAX_POINTS:
        sizes.append(min(high, max(sizes[-1] + 1, round(sizes[-1] * factor))))
    return sizes
