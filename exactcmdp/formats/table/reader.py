"""Tables: one line a transition with its probability, or one line a sample."""

import os
import re
import unicodedata
import warnings
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import chain
from numbers import Integral
from typing import TypeVar

from exactcmdp.arithmetic.rationals import to_switch
from exactcmdp.errors import InputError, InputWarning, quoted
from exactcmdp.formats.lookalikes import respelt, warn_of_lookalikes, warn_of_missing_values
from exactcmdp.formats.table.columns import COST_PREFIX, open_table
from exactcmdp.formats.table.entries import ENDED, NOWHERE, Entries
from exactcmdp.formats.table.summaries import (
    Summary,
    from_samples,
    from_transitions,
    spread_cut_off,
)
from exactcmdp.formats.text import PathLike
from exactcmdp.model import Built, Row, build_model
from exactcmdp.model.length import is_infinite, to_length
from exactcmdp.model.names import TERMINAL_ACTION, TERMINAL_STATE, suggestion, to_name, to_names
from exactcmdp.model.samples import Pair, SampleLog

_T = TypeVar("_T")
_ROLES = (
    *("state", "action", "next", "probability", "count", "reward", "cost", "step"),
    *("done", "timeout", "episode"),
)


def read(
    path: PathLike,
    *,
    horizon: object = None,
    discount: object = None,
    initial: object = None,
    terminal: Iterable[object] = (),
    unseen_terminal: bool = False,
    maximize: object = None,
    minimize: object = None,
) -> Built | SampleLog:
    _check_objective(maximize, minimize)
    counts: dict[Pair, int] = {}
    with open_table(path, _ROLES) as table:
        is_log, has_steps = "probability" not in table.roles, "step" in table.roles
        if not is_log and "count" in table.roles:
            raise InputError("a table has probabilities or counts, not both; remove one column")
        if to_switch(unseen_terminal, "unseen_terminal") and not is_log:
            raise InputError(
                "--unseen-terminal is for a log of samples, and this table has probabilities; "
                "name its last states with --terminal"
            )
        # Check the horizon and the discount before a long log is read.
        H = None if horizon is None and has_steps else to_length(horizon, discount)
        pool = is_log and has_steps and is_infinite(horizon)
        entries = Entries(table, pool=pool, needs_next=H != 1)
        if is_log:
            summaries, counts, outside_unit = from_samples(entries)
        else:
            summaries = from_transitions(entries)
    without_next = entries.without_next
    if from_zero := 0 in entries.early_states:
        summaries, counts, without_next = _later(summaries), _later(counts), _later(without_next)
    pairs = list(counts or summaries)
    if horizon is None:
        horizon = H = _last_step(summaries, discount, is_log)
    cut_off = _cut_off(summaries, counts, without_next, H) if entries.has_episodes else {}

    ends, states = to_names(terminal), {pair.state for pair in summaries}
    named = {pair.state for pair in pairs}
    names = respelt(entries.successors, named.union(ends))
    end = names[ENDED] = _unused(TERMINAL_STATE, named | entries.successors | set(ends))
    _rename_successors(summaries.values(), names)
    states = states.union(*(summary.next for summary in summaries.values()))
    named |= {names.get(name, name) for name in entries.successors - {NOWHERE}}
    # Under --unseen-terminal, a mistyped successor would pass for a terminal state.
    spelt = named if unseen_terminal else (pair.state for pair in pairs)
    warn_of_lookalikes(spelt, (pair.action for pair in pairs))
    warn_of_missing_values(named if is_log else ())
    ends = [str(_as_in_table(name, states | named)) for name in ends]
    if initial is None:
        early = entries.early_states
        first = (pair.state for pair in summaries if pair.step in (None, 1))
        initial = _only_start(early[min(early)] if pool and early else set(first))
    initial = _as_in_table(initial, states)
    # A terminal state to which only lines that are `done`, or impossible, lead needs no rows.
    starts = to_names(initial if isinstance(initial, Mapping) else [initial])
    stopping = [name for name in ends if name in states or name in starts or name not in named]
    unseen = _unseen(summaries, {end, *ends}, H) if is_log else {}
    ends_early = any(end in x.next and _moves_on(at, H) for at, x in summaries.items())
    added = [Row(end, TERMINAL_ACTION, next={end: 1})] if ends_early else []
    rows = (_row(*item, entries.payoffs[1:], H, without_next) for item in summaries.items())
    with _explaining_steps(from_zero):
        if unseen and not unseen_terminal:
            raise _unseen_error(unseen, summaries)
        model = build_model(
            chain(rows, added),
            horizon=horizon,
            discount=discount,
            initial=initial,
            terminal=[*stopping, *unseen],
            minimize=minimize is not None,
        )
    if not is_log:
        return model
    log = SampleLog(
        model,
        counts,
        outside_unit,
        named_states=frozenset(named),
        terminal=frozenset(ends) - {pair.state for pair in summaries},
        end=end if "done" in table.roles else None,
        cut_off=cut_off if entries.has_episodes else None,
    )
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
        if column not in (None, True) and str(column).lower() not in ("reward", "rewards"):
            raise InputError(f"a table's objective is its reward: write {flag} reward")


def _later(by_pair: Mapping[Pair, _T]) -> dict[Pair, _T]:
    """From steps that count from 0 to steps that count from 1."""
    return {
        pair if pair.step is None else pair._replace(step=pair.step + 1): value
        for pair, value in by_pair.items()
    }


@contextmanager
def _explaining_steps(from_zero: bool) -> Iterator[None]:
    """An error names a step as the model counts it, which may not be as the file does."""
    try:
        yield
    except InputError as error:
        if not (from_zero and re.search(r"\bstep:? [0-9]", str(error))):
            raise
        raise InputError(f"{error} (the file's step 0 is step 1 here)") from None


def _moves_on(pair: Pair, H: int | None) -> bool:
    return H is None or (pair.step or 1) < H


def _last_step(summaries: Mapping[Pair, Summary], discount: object, is_log: bool) -> int | None:
    """The horizon where no flag gives one."""
    steps = [pair.step or 0 for pair in summaries]
    if discount is None and any(steps) and not all(steps):
        line = next(summary.line for pair, summary in summaries.items() if pair.step is None)
        raise InputError(f"line {line}: the step is empty; if it means every step, give --horizon")
    H = to_length(max(steps) if all(steps) else None, discount)
    if H and discount is not None:
        pooling = ", or --horizon inf to pool the steps and never stop" if is_log else ""
        warnings.warn(
            f"the table has steps, so the process stops after the last, at a horizon of {H}, in "
            f"spite of the discount; give --horizon {H} if you mean that{pooling}",
            InputWarning,
            stacklevel=3,
        )
    return H


def _cut_off(
    summaries: dict[Pair, Summary],
    counts: dict[Pair, int],
    lines: Mapping[Pair, int],
    H: int | None,
) -> dict[Pair, int]:
    """Count each pair's samples that lack a next state, and take them out of its successors."""
    cut_off = {
        pair: summary.next.weights[NOWHERE]
        for pair, summary in summaries.items()
        if NOWHERE in summary.next and _moves_on(pair, H)
    }
    for pair in cut_off:
        if not spread_cut_off(summaries[pair]):
            del summaries[pair]
            counts[pair] = 0
    if not summaries:
        raise InputError("no line has a next state: each is the last of its episode")
    if cut_off:
        warnings.warn(
            f"{sum(cut_off.values()):,} sample(s) have no next state, and were taken to be cut off "
            f"and not ended; the first is line {min(lines[pair] for pair in cut_off)}",
            InputWarning,
            stacklevel=3,
        )
    return cut_off


def _only_start(first: Collection[str]) -> str:
    if len(first) != 1:
        some = ", ".join(map(quoted, sorted(first)[:3])) + (", …" if len(first) > 3 else "")
        raise InputError(f"the table may start in {some or 'no state'}; give --initial")
    return min(first)


def _unused(name: str, taken: Collection[str]) -> str:
    return _unused(f"{name}_", taken) if name in taken else name


def _rename_successors(summaries: Iterable[Summary], names: Mapping[str, str]) -> None:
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


def _unseen(
    summaries: Mapping[Pair, Summary], ends: Collection[str], H: int | None
) -> dict[str, Pair]:
    """Each successor that has no rows when it is reached, with the first pair that leads to it."""
    steps: dict[str, set[int | None]] = defaultdict(set)
    for step, state, _ in summaries:
        steps[state].add(step)
    unseen: dict[str, Pair] = {}
    for pair, summary in summaries.items():
        if _moves_on(pair, H) and (H or pair.step is None):
            arrivals = [pair.step + 1] if pair.step else range(2, (H or 2) + 1)
            for name in summary.next:
                has_rows = None in steps[name] or steps[name].issuperset(arrivals)
                if not has_rows and name not in ends and name != NOWHERE:
                    unseen.setdefault(name, pair)
    return unseen


def _unseen_error(unseen: Mapping[str, Pair], summaries: Mapping[Pair, Summary]) -> InputError:
    states = {pair.state for pair in summaries}
    listed = ", ".join(
        quoted(name)
        + (f" at step {pair.step + 1}" if pair.step else "")
        + f" (from line {summaries[pair].lines.get(name, summaries[pair].line)})"
        + ("" if name in states or position > 9 else suggestion(name, states))
        for position, (name, pair) in enumerate(unseen.items())
    )
    return InputError(
        f"{len(unseen):,} unknown successor(s), without rows of their own: {listed}; if the "
        "process ends in one, name it with --terminal; if episodes were cut off there, "
        "--unseen-terminal lets them all stay where they are, for no reward or cost"
    )


def _row(
    pair: Pair,
    summary: Summary,
    costs: Sequence[str],
    H: int | None,
    without_next: Mapping[Pair, int],
) -> Row:
    step, state, action = pair
    if NOWHERE in summary.next and _moves_on(pair, H):
        raise InputError(
            f"line {without_next[pair]} ({pair}): 'next' is missing; only lines of the last step "
            "may leave it out, or those of a log with the column 'episode'"
        )
    reward, *amounts = summary.payoffs
    named = {role.removeprefix(COST_PREFIX): x for role, x in zip(costs, amounts, strict=True)}
    cost = named["cost"] if costs == ["cost"] else named or None
    return Row(state, action, reward, cost, summary.next, step, f"line {summary.line}")
