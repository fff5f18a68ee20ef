"""What `samples_needed` returns, as data, as a table and in words."""

import math
import textwrap
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from exactcmdp.formats.result_table import TableRow
from exactcmdp.learning.constants import Parameters
from exactcmdp.studies.samples.search import MAX_POINTS, SCOUT_STRIDE, Measured, failure_interval
from exactcmdp.studies.samples.varying import Value
from exactcmdp.studies.stopping import StoppingTrials
from exactcmdp.support.console import printed
from exactcmdp.support.display import (
    brief,
    decimal_text,
    exact_text,
    printable,
    samples_text,
    table,
)

THEOREMS = {"counted": "Theorem G", "sharp": "Theorem C", "repaired": "Theorem 1, repaired"}
_WIDTH = 100
_SUCCESS = "A run succeeds if its policy keeps the budget and is within ε of the optimum."
_ANOTHER_MODEL = (
    "The lower bound is about another model: under any algorithm, some model with this H and ζ "
    "needs at least that many. Yours may need far fewer."
)
_PROVED = "A theorem's N is enough with its own constants, unchanged, and an exact oracle."
_ASSUMED = (
    "The search assumes one threshold: that runs fail more often than δ below it, and no more "
    "often from it on. If so, the interval holds it with 95% confidence. Success need not rise "
    f"with N, and the search comes down by factors of {SCOUT_STRIDE}, so it can miss failures at "
    "an N that it skips."
)


@dataclass(frozen=True, repr=False, kw_only=True)
class SampleNeeds:
    """The samples of each (step, state, action) that one model needs, answered in four ways."""

    worst_case_at_least: int | None  # on another model; None where no lower bound applies
    measured: Measured
    adaptive: StoppingTrials | None  # None where no runs were asked for
    sufficient: Mapping[str, int | None]  # by the constants; None where ε or ζ breaks the premises
    horizon: int
    parameters: Parameters
    oracle: str
    at: Value | None = None  # in a sweep, the value of what varies

    def to_json(self) -> dict[str, object]:
        at_least = self.worst_case_at_least
        return {
            **({} if self.at is None else {"at": str(self.at)}),
            "worst_case_at_least": at_least and exact_text(at_least),
            "measured": self.measured.to_json(),
            "adaptive": self.adaptive.to_json() if self.adaptive else {"median": None},
            "sufficient": {name: N and exact_text(N) for name, N in self.sufficient.items()},
            "parameters": self.parameters.to_json("epsilon", "delta", "zeta", "budget"),
        }

    def table_rows(self) -> list[TableRow]:
        low, high = self.measured.interval
        return [
            {
                "worst_case_at_least": self.worst_case_at_least,
                "measured": self.measured.N,
                "measured_low": low,
                "measured_high": high,
                "adaptive_median": self.adaptive.median if self.adaptive else None,
                **{f"sufficient_{name}": N for name, N in self.sufficient.items()},
            }
        ]

    @property
    def method_text(self) -> str:
        chosen = self.parameters
        noise = ", with no noise" if chosen.noise == "none" else ""
        return f"{chosen.origin_text} and {self.oracle} oracle{noise}"

    @printed
    def __repr__(self) -> str:
        points = [
            (samples_text(p.N), f"{p.failures:,} of {p.trials:,}", str(failure_interval(p)))
            for p in self.measured.points
        ]
        blocks = (
            _title([self]),
            table(self._answers()),
            _paragraphs(f"Plug-in ran with {self.method_text}. {_SUCCESS}"),
            table(points, ("N", "failures", "rate, 99% interval")),
            _paragraphs(*_cautions(self.measured), _ASSUMED, _ANOTHER_MODEL, _PROVED),
        )
        return "\n\n".join(blocks)

    def _answers(self) -> Iterator[tuple[str, str, str]]:
        at_least, stops = self.worst_case_at_least, self.adaptive
        why = "about another model" if at_least else "none is known for this H, ε, δ and ζ"
        yield "Lower bound", _count(at_least), why
        estimate, interval = _measured_cells(self.measured)
        yield "Plug-in, measured", estimate, f"{interval}, at 95% confidence"
        if stops:
            drawn = [*stops.stops, *[None] * stops.undecided]
            ends = " to ".join(dict.fromkeys(map(_stop, (drawn[0], drawn[-1]))))
            runs = f"the median of {stops.trials:,} runs, which drew {ends}"
            note = runs if stops.trials > 1 else "in one run"
            yield "Theorem F certifies at", _stop(stops.median), note
        for name, N in self.sufficient.items():
            note = f"with --constants {name}" if N else "ε or ζ breaks its assumption"
            yield f"Enough by {THEOREMS[name]}", _count(N), note


class Fit(NamedTuple):
    """The least-squares slope of log N on the log of what varies."""

    exponent: float
    interval: tuple[float, float]  # its extremes, as each N ranges over its own interval


@dataclass(frozen=True, repr=False)
class SampleSweep:
    """A row for each value of `name`."""

    name: str
    rows: tuple[SampleNeeds, ...]

    @property
    def fit(self) -> Fit | None:
        """None unless there are several values, all positive numbers, and each has a measured N."""
        places, logs = [], []
        for row in self.rows:
            N, (low, high) = row.measured.N, row.measured.interval
            if row.at is None or isinstance(row.at, str) or row.at <= 0 or not N or not high:
                return None
            places.append(math.log(row.at.numerator) - math.log(row.at.denominator))
            logs.append([math.log(x) for x in (N, low, high)])
        return _fitted(places, logs) if len(set(places)) > 1 else None

    @property
    def exponent(self) -> float | None:
        return self.fit.exponent if self.fit else None

    @property
    def exponent_interval(self) -> tuple[float, float] | None:
        return self.fit.interval if self.fit else None

    @property
    def exponent_text(self) -> str:
        """The fitted exponent, with its interval rounded outwards."""
        if self.fit is None:
            return "no exponent"
        low, high = self.fit.interval
        ends = f"{math.floor(100 * low) / 100:.2f} to {math.ceil(100 * high) / 100:.2f}"
        return f"exponent {self.fit.exponent:.2f} ({ends})"

    def to_json(self) -> dict[str, object]:
        return {
            "vary": self.name,
            "rows": [row.to_json() for row in self.rows],
            "exponent": self.exponent,
            "exponent_interval": self.exponent_interval and list(self.exponent_interval),
        }

    def table_rows(self) -> list[TableRow]:
        return [{self.name: row.at, **row.table_rows()[0]} for row in self.rows]

    @printed
    def __repr__(self) -> str:
        name, first = printable(self.name), self.rows[0]
        headers = name, "lower\nbound", "plug-in,\nmeasured", "95% interval", "Theorem F,\nmedian"
        lines = [
            (
                row.at if isinstance(row.at, str) else brief(row.at),
                _count(row.worst_case_at_least, short=True),
                *_measured_cells(row.measured, short=True),
                _stop(row.adaptive.median, short=True) if row.adaptive else "-",
                *(_count(N, short=True) for N in row.sufficient.values()),
            )
            for row in self.rows
        ]
        theorems = (f"enough,\n{constants}" for constants in THEOREMS)
        cautions = (
            f"At {name} = {line[0]}: {text}"
            for row, line in zip(self.rows, lines, strict=True)
            for text in _cautions(row.measured)
        )
        blocks = (
            _title(self.rows),
            table(lines, (*headers, *theorems)),
            _paragraphs(self._growth(), *cautions),
            _paragraphs(f"Plug-in ran with {first.method_text}. {_SUCCESS}"),
            _paragraphs(_ASSUMED, _ANOTHER_MODEL, _PROVED),
        )
        return "\n\n".join(blocks)

    def _growth(self) -> str:
        if self.fit is None:
            return (
                "No exponent is fitted. That takes several values above 0, each with a measured N."
            )
        return (
            f"The measured N against {printable(self.name)}: {self.exponent_text}. That is the "
            "least-squares slope on log axes, over these values alone. Its interval has every "
            "slope that the rows' intervals allow, so it holds if they all do."
        )


def _title(rows: Sequence[SampleNeeds]) -> str:
    """It names those of H, ε, δ and ζ that all the rows share."""
    settings = (
        (x.horizon, x.parameters.epsilon, x.parameters.delta, x.parameters.zeta) for x in rows
    )
    columns = zip("Hεδζ", zip(*settings, strict=True), strict=True)
    shared = ", ".join(f"{name} = {brief(xs[0])}" for name, xs in columns if len(set(xs)) == 1)
    return f"Samples of each (step, state, action), for {shared}"


def _fitted(places: Sequence[float], logs: Sequence[Sequence[float]]) -> Fit:
    """The slope of `logs` against `places`. Each of `logs` is (estimate, lower end, upper end)."""
    centred = [x - sum(places) / len(places) for x in places]
    weights = [x / sum(x * x for x in centred) for x in centred]
    terms = [[weight * y for y in ys] for weight, ys in zip(weights, logs, strict=True)]
    return Fit(sum(term[0] for term in terms), (sum(map(min, terms)), sum(map(max, terms))))


def _count(N: int | None, short: bool = False) -> str:
    if N is None:
        return "none"
    return decimal_text(N, 3) if short and N >= 10**4 else samples_text(N)


def _stop(N: int | None, short: bool = False) -> str:
    return "past the cap" if N is None else _count(N, short)


def _measured_cells(found: Measured, short: bool = False) -> tuple[str, str]:
    low, high = _count(found.too_few or 1, short), _count(found.enough, short)
    if found.enough is None:
        return "not found", f"above {low}" if found.too_few else "nothing is shown"
    return _count(found.N, short), f"{low} to {high}"


def _cautions(found: Measured) -> Iterator[str]:
    largest = samples_text(found.points[-1].N)
    if found.too_few == found.points[-1].N:
        yield (
            f"No N was found: runs fail more often than δ even at {largest}, where the search "
            "ended. Other constants, another oracle or a larger --max-samples may succeed."
        )
    elif found.enough is None:
        yield (
            f"No N was found: up to {largest}, the trials leave open whether the rate is within δ. "
            f"The search tries at most {MAX_POINTS} N in full, and more --trials may settle them."
        )
    if found.is_contradicted:
        yield "A smaller N passed where a larger one failed, against the search's assumption."


def _paragraphs(*texts: str) -> str:
    return "\n".join(textwrap.fill(text, _WIDTH, break_on_hyphens=False) for text in texts)
