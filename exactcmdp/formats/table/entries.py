"""What each line of a table says: its state and action, where that led, and what it paid."""

import warnings
from collections import defaultdict
from collections.abc import Iterable, Iterator
from operator import itemgetter
from typing import NamedTuple

from flint import fmpq

from exactcmdp.errors import InputWarning, quoted
from exactcmdp.formats.table.columns import Line, Table
from exactcmdp.model.samples import Pair
from exactcmdp.support.limits import MAX_HORIZON

# Two successors that are no states. No name can be a lone surrogate, so they clash with none.
NOWHERE = "\udc00"  # the line does not say where it led
ENDED = "\udc01"  # the episode ended there

_OWN_ROLES = ("next", "probability", "count", "done", "timeout", "episode")
_ZERO = fmpq(0)


class Entry(NamedTuple):
    line: Line
    pair: Pair
    successor: str
    payoffs: list[fmpq]  # the reward, and then each cost


class Entries:
    """Iterate over it once. Its attributes then describe the whole table.

    Steps are as the file numbers them. With `pool` they are dropped, so that all share their lines.
    """

    def __init__(self, table: Table, *, pool: bool, needs_next: bool) -> None:
        self._table, self._pool, roles = table, pool, set(table.roles)
        self.payoffs = ["reward", *(role for role in table.roles if role.startswith("cost"))]
        marks_episodes = bool(roles & {"episode", "timeout"})
        self._chained = (
            needs_next
            and (marks_episodes or "done" in roles)
            and not roles & {"next", "probability", "count"}
        )
        self.has_episodes = marks_episodes or self._chained or pool
        self.without_next: dict[Pair, int] = {}  # the first such line of each pair
        self.successors: set[str] = set()  # every `next`, even of a line that is done or counts 0
        self.early_states: dict[int, set[str]] = defaultdict(set)  # at the steps 0 and 1

    def __iter__(self) -> Iterator[Entry]:
        entries = self._in_episodes() if self._chained else self._with_next()
        for entry in entries:
            step, state, action = entry.pair
            if step is not None:
                if step < 2:
                    self.early_states[step].add(state)
                if self._pool:
                    entry = entry._replace(pair=Pair(None, state, action))
                elif step > MAX_HORIZON:
                    raise entry.line.error(f"the step is past the limit of {MAX_HORIZON:,}")
            if entry.successor == NOWHERE:
                self.without_next.setdefault(entry.pair, entry.line.number)
            yield entry

    def _read(self, line: Line) -> tuple[Pair, list[fmpq]]:
        pair = Pair(_step(line), line.name("state"), line.name("action"))
        return pair, self._payoffs(line)

    def _payoffs(self, line: Line) -> list[fmpq]:
        return [line.exact(x)[1] if line.cells.get(x) else _ZERO for x in self.payoffs]

    def _ends(self, line: Line) -> bool:
        """`done` is often true at a time-out too, which is no end. `terminated` means an end."""
        if "done" not in line.cells or not line.truth("done"):
            return False
        return not (_times_out(line) and "done" in self._table.heading("done").casefold())

    def _with_next(self) -> Iterator[Entry]:
        # The lines of one pair mostly stand together, and repeat its step, names and payoffs.
        shared = itemgetter(*(x for x in self._table.roles if x not in _OWN_ROLES))
        before = None
        for line in self._table.lines():
            if before != (before := shared(line.cells)):
                pair, payoffs = self._read(line)
            successor = line.name("next") if line.cells.get("next") else NOWHERE
            self.successors.add(successor)
            yield Entry(line, pair, ENDED if self._ends(line) else successor, payoffs)

    def _in_episodes(self) -> Iterable[Entry]:
        """Each line leads to the state of its episode's following line."""
        waiting: dict[tuple[int, str], Entry] = {}  # the last line of each episode that goes on
        doubt = None
        if not {"episode", "timeout"} & set(self._table.roles):
            doubt = (
                "the log has no 'next', so each line that is not done was taken to lead to the "
                "line below; if some episodes are cut off, add the column 'episode' or 'timeouts'"
            )
        before = None
        for line in self._table.lines(in_order=True):
            name = line.name("episode") if "episode" in line.cells else ""
            episode = self._table.repeated_headers, name  # no episode spans two joined files
            state, step = line.name("state"), _step(line)
            if earlier := waiting.pop(episode, None):
                if self._follows(earlier, line, step):
                    self.successors.add(state)
                    earlier = earlier._replace(successor=state)
                    if episode != before and step is None and not doubt:
                        doubt = (
                            f"line {line.number}: episode {quoted(name)} was taken to go on from "
                            f"line {earlier.line.number}, although other episodes lie between"
                        )
                yield earlier
            before = episode
            if earlier and not line.cells["action"] and not any(self._payoffs(line)):
                # It only shows where the episode stopped.
                if self._ends(line):
                    raise line.error("it has no action, so mark the line before it as done")
                continue
            pair, payoffs = self._read(line)
            entry = Entry(line, pair, ENDED if self._ends(line) else NOWHERE, payoffs)
            if entry.successor == ENDED or _times_out(line):
                yield entry
            else:
                waiting[episode] = entry
        yield from waiting.values()
        if doubt:
            warnings.warn(doubt, InputWarning, stacklevel=2)

    def _follows(self, earlier: Entry, line: Line, step: int | None) -> bool:
        """False where the steps start again. Lines that are out of order are an error."""
        last = earlier.pair.step
        if step is None or last is None or step == last + 1:
            return True
        if step <= min(last, 1) and "episode" not in line.cells:
            return False
        raise line.error(
            f"step {step} comes after step {last} of line {earlier.line.number}; without the "
            "column 'next', each episode needs all its lines, in order"
        )


def _step(line: Line) -> int | None:
    return line.whole("step", least=0) if line.cells.get("step") else None


def _times_out(line: Line) -> bool:
    return "timeout" in line.cells and line.truth("timeout")
