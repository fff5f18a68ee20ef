"""Tables: one line a transition with its probability, or one line a sample."""

import os
import re
import unicodedata
import warnings
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain
from numbers import Integral
from operator import itemgetter

from flint import fmpq

from exactcmdp.errors import InputError, InputWarning, quoted
from exactcmdp.formats.lookalikes import respelt, warn_of_lookalikes
from exactcmdp.formats.table.columns import COST_PREFIX, Line, Table, open_table
from exactcmdp.formats.text import PathLike
from exactcmdp.formats.transitions import Outcomes
from exactcmdp.model import Built, Row, build_model
from exactcmdp.model.length import to_length
from exactcmdp.model.mending import DUST
from exactcmdp.model.names import TERMINAL_ACTION, TERMINAL_STATE, to_name, to_names
from exactcmdp.model.probabilities import ProbabilityReader, Shares
from exactcmdp.model.samples import Pair, SampleLog
from exactcmdp.support.display import describe
from exactcmdp.support.limits import MAX_HORIZON

_ROLES = ("state", "action", "next", "probability", "count", "reward", "cost", "step", "done")
_OWN_ROLES = ("next", "probability", "count", "done")
_PLAIN_SHARE = re.compile(r"[0-9]{1,20}/[1-9][0-9]{0,19}|[01]")  # needs no reading of its own
_ZERO = fmpq(0)
_NOWHERE = "\udc00"  # stands for an empty `next`; no name can be a lone surrogate
_ENDED = "\udc01"  # and this for the successor of a line that is `done`


@dataclass(slots=True)
class _Summary:
    """What the lines of one pair add up to."""

    line: int
    payoffs: list[fmpq]
    next: Shares


def read(
    path: PathLike,
    *,
    horizon: object = None,
    discount: object = None,
    initial: object = None,
    terminal: Iterable[object] = (),
    maximize: object = None,
    minimize: object = None,
) -> Built | SampleLog:
    _check_objective(maximize, minimize)
    counts = None
    with open_table(path, _ROLES) as table:
        if {"probability", "count"} <= set(table.roles):
            raise InputError("a table has probabilities or counts, not both; remove one column")
        # Refuse now what a long log would otherwise be read through for.
        H = None if horizon is None and "step" in table.roles else to_length(horizon, discount)
        costs = [role for role in table.roles if role.startswith("cost")]
        lines = _Lines(table, ["reward", *costs])
        if "probability" in table.roles:
            summaries = _from_transitions(lines)
        else:
            summaries, counts = _from_samples(lines)
    pairs = list(counts or summaries)
    warn_of_lookalikes((pair.state for pair in pairs), (pair.action for pair in pairs))
    steps = [pair.step or 0 for pair in summaries]
    if horizon is None and discount is None and any(steps) and not all(steps):
        line = next(summary.line for pair, summary in summaries.items() if pair.step is None)
        raise InputError(f"line {line}: the step is empty; if it means every step, give --horizon")
    if horizon is None:
        H = to_length(max(steps) if all(steps) else None, discount)
    ends, states = to_names(terminal), {pair.state for pair in summaries}
    names = respelt(lines.successors, states.union(ends))
    end = names[_ENDED] = _unused(TERMINAL_STATE, states | lines.successors | set(ends))
    _rename_successors(summaries.values(), names)
    states = states.union(*(summary.next for summary in summaries.values()))
    # A terminal state to which only lines that are `done`, or impossible, lead needs no rows.
    spared = {names.get(name, name) for name in lines.successors} - states
    ends = [str(_as_in_table(name, states | spared)) for name in ends]
    ends_early = any(end in x.next and (not H or (at.step or 1) < H) for at, x in summaries.items())
    added = [Row(end, TERMINAL_ACTION, next={end: 1})] if ends_early else []
    model = build_model(
        chain((_row(*item, costs, H, lines.without_next) for item in summaries.items()), added),
        horizon=H or "inf",
        discount=discount,
        initial=_first_state(summaries) if initial is None else _as_in_table(initial, states),
        terminal=[name for name in ends if name not in spared],
        minimize=minimize is not None,
    )
    if counts is None:
        return model
    log = SampleLog(model, counts, lines.outside_unit)
    if log.pooled and H:
        warnings.warn(
            f"{os.fspath(path)} has no probabilities, so it is a log of samples; those without a "
            "step are pooled over all steps, which Theorem 1 does not cover",
            InputWarning,
            stacklevel=2,
        )
    return log


def _check_objective(maximize: object, minimize: object) -> None:
    if maximize is not None and minimize is not None:
        raise InputError("give --maximize or --minimize, not both")
    for flag, column in (("--maximize", maximize), ("--minimize", minimize)):
        if column not in (None, True) and str(column).lower() != "reward":
            raise InputError(f"a table's objective is its reward: write {flag} reward")


def _first_state(pairs: Iterable[Pair]) -> str:
    first = {pair.state for pair in pairs if pair.step in (None, 1)}
    if len(first) != 1:
        some = ", ".join(map(quoted, sorted(first)[:3])) + (", …" if len(first) > 3 else "")
        raise InputError(f"the table may start in {some or 'no state'}; give --initial")
    return first.pop()


def _unused(name: str, taken: Collection[str]) -> str:
    return _unused(f"{name}_", taken) if name in taken else name


def _rename_successors(summaries: Iterable[_Summary], names: Mapping[str, str]) -> None:
    for weights in (summary.next.weights for summary in summaries):
        for old in [name for name in weights if name in names]:
            weights[names[old]] = weights.get(names[old], 0) + weights.pop(old)


def _as_in_table(given: object, states: Collection[str]) -> object:
    """A flag's names, with their accents composed and their numbers spelt as in the table."""
    if isinstance(given, Mapping):
        return {_as_in_table(name, states): p for name, p in given.items()}
    if isinstance(given, str | Integral) and (name := to_name(given)) not in states:
        return respelt([name], states).get(name) or unicodedata.normalize("NFC", name)
    return given


class _Lines:
    """Each line of a table with its pair, its successor, and its reward and costs."""

    def __init__(self, table: Table, payoffs: Sequence[str]) -> None:
        self._table, self.payoffs = table, payoffs
        self.without_next: dict[Pair, int] = {}
        self.successors: set[str] = set()
        self.outside_unit: str | None = None

    def __iter__(self) -> Iterator[tuple[Line, Pair, str, list[fmpq]]]:
        # The lines of one pair mostly stand together, and repeat its step, names and payoffs.
        shared = itemgetter(*(x for x in self._table.roles if x not in _OWN_ROLES))
        before = None
        for line in self._table.lines():
            cells = line.cells
            if before != (before := shared(cells)):
                step = line.whole("step", least=1) if cells.get("step") else None
                if step and step > MAX_HORIZON:
                    raise line.error(f"the step is past the limit of {MAX_HORIZON:,}")
                pair = Pair(step, line.name("state"), line.name("action"))
                payoffs = [line.exact(x)[1] if cells.get(x) else _ZERO for x in self.payoffs]
            successor = line.name("next") if cells.get("next") else _NOWHERE
            self.successors.add(successor)
            if "done" in cells and line.truth("done"):
                successor = _ENDED
            elif successor == _NOWHERE:
                self.without_next.setdefault(pair, line.number)
            yield line, pair, successor, payoffs


def _from_transitions(lines: _Lines) -> dict[Pair, _Summary]:
    groups: dict[Pair, list[tuple[int, str, str, list[fmpq]]]] = defaultdict(list)
    for line, pair, successor, payoffs in lines:
        probability = line.cells["probability"]
        if successor == _NOWHERE and not probability:
            probability = "1"  # a row of the last step needs neither
        elif not _PLAIN_SHARE.fullmatch(probability):
            probability, value = line.exact("probability")
            if value < 0 and value * DUST < -1:
                raise line.error(f"the probability {describe(value)} is negative")
        groups[pair] += [(line.number, successor, probability, payoffs)] * line.repeats
    reader = ProbabilityReader()
    summaries = {}
    for pair, group in groups.items():
        (first, *_), successors, probabilities, amounts = zip(*group, strict=True)
        outcomes = Outcomes(successors, probabilities, reader, f"line {first} ({pair})")
        means = [outcomes.mean(column) for column in zip(*amounts, strict=True)]
        summaries[pair] = _Summary(first, means, outcomes.next)
    reader.warn()
    return summaries


def _from_samples(lines: _Lines) -> tuple[dict[Pair, _Summary], dict[Pair, int]]:
    sums: dict[Pair, _Summary] = {}
    counts: dict[Pair, int] = defaultdict(int)
    gap = None
    for line, pair, successor, payoffs in lines:
        count = line.repeats * (line.whole("count", least=0) if "count" in line.cells else 1)
        counts[pair] += count
        for role, x in () if lines.outside_unit else zip(lines.payoffs, payoffs, strict=True):
            if not lines.outside_unit and not 0 <= x <= 1:
                kind = role.partition(":")[0]
                lines.outside_unit = f"line {line.number}: the {kind} is {describe(x)}"
        if count:
            if not gap and "" in line.cells.values():
                gap = next((line.place(x) for x in lines.payoffs if line.cells.get(x) == ""), None)
            if (seen := sums.get(pair)) is None:
                seen = sums[pair] = _Summary(line.number, [_ZERO] * len(payoffs), Shares({}, 0))
            seen.next.weights[successor] = seen.next.weights.get(successor, 0) + count
            seen.payoffs = [x + count * y for x, y in zip(seen.payoffs, payoffs, strict=True)]
    if gap:  # in a log that is more often a missing measurement than a 0
        message = f"empty cells count as samples of 0; the first is {gap}"
        warnings.warn(message, InputWarning, stacklevel=2)
    if not sums:
        raise InputError("the log has no samples: every count is 0")
    for pair, seen in sums.items():
        seen.next.total = counts[pair]
        seen.payoffs = [total / counts[pair] for total in seen.payoffs]
    return sums, dict(counts)


def _row(
    pair: Pair,
    summary: _Summary,
    costs: Sequence[str],
    H: int | None,
    without_next: Mapping[Pair, int],
) -> Row:
    step, state, action = pair
    if _NOWHERE in summary.next and (H is None or (step or 1) < H):
        raise InputError(
            f"line {without_next[pair]} ({pair}): 'next' is missing; "
            "only lines of the last step may leave it out"
        )
    reward, *amounts = summary.payoffs
    named = {role.removeprefix(COST_PREFIX): x for role, x in zip(costs, amounts, strict=True)}
    cost = named["cost"] if costs == ["cost"] else named or None
    return Row(state, action, reward, cost, summary.next, step, f"line {summary.line}")
