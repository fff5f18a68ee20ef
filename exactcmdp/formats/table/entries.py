"""What each line of a table says: its state and action, where that led, and what it paid."""

import warnings
from collections import defaultdict
from collections.abc import Iterator
from operator import itemgetter
from typing import TypeAlias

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


# A line, its pair, its successor, and its reward and costs
Entry: TypeAlias = tuple[Line, Pair, str, list[fmpq]]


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
        return self._in_episodes() if self._chained else self._with_next()

    def _pair(self, line: Line) -> Pair:
        step, state = _step(line), line.name("state")
        if step is not None:
            if step < 2:
                self.early_states[step].add(state)
            if self._pool:
                step = None
            elif step > MAX_HORIZON:
                raise line.error(f"the step is past the limit of {MAX_HORIZON:,}")
        return Pair(step, state, line.name("action"))

    def _payoffs(self, line: Line) -> list[fmpq]:
        return [line.exact(x)[1] if line.cells.get(x) else _ZERO for x in self.payoffs]

    def _ends(self, line: Line) -> bool:
        """Whether the episode ends here. A time-out overrides `done`, but not `terminated`."""
        if "done" not in line.cells or not line.truth("done"):
            return False
        return not (_times_out(line) and "done" in self._table.heading("done").casefold())

    def _with_next(self) -> Iterator[Entry]:
        # The lines of one pair mostly stand together, and repeat its step, names and payoffs.
        shared = itemgetter(*(x for x in self._table.roles if x not in _OWN_ROLES))
        before = None
        for line in self._table.lines():
            cells = line.cells
            if before != (before := shared(cells)):
                pair, payoffs = self._pair(line), self._payoffs(line)
            successor = line.name("next") if cells.get("next") else NOWHERE
            self.successors.add(successor)
            if "done" in cells and self._ends(line):
                successor = ENDED
            elif successor == NOWHERE:
                self.without_next.setdefault(pair, line.number)
            yield line, pair, successor, payoffs

    def _leading(self, line: Line, successor: str) -> Entry:
        pair = self._pair(line)
        if successor == NOWHERE:
            self.without_next.setdefault(pair, line.number)
        return line, pair, successor, self._payoffs(line)

    def _in_episodes(self) -> Iterator[Entry]:
        """Each line leads to the state of its episode's following line."""
        waiting: dict[tuple[int, str], Line] = {}  # the last line of each episode that goes on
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
            if earlier := waiting.pop(episode, None):
                successor = line.name("state") if _follows(earlier, line) else NOWHERE
                self.successors.add(successor)
                if episode != before and not line.cells.get("step") and not doubt:
                    doubt = (
                        f"line {line.number}: episode {quoted(name)} was taken to go on from "
                        f"line {earlier.number}, although other episodes lie between"
                    )
                yield self._leading(earlier, successor)
            before = episode
            if earlier and not line.cells["action"] and not any(self._payoffs(line)):
                # It only shows where the episode stopped.
                if self._ends(line):
                    raise line.error("it has no action, so mark the line before it as done")
            elif (ends := self._ends(line)) or _times_out(line):
                yield self._leading(line, ENDED if ends else NOWHERE)
            else:
                waiting[episode] = line
        yield from (self._leading(line, NOWHERE) for line in waiting.values())
        if doubt:
            warnings.warn(doubt, InputWarning, stacklevel=2)


def _follows(earlier: Line, line: Line) -> bool:
    """Whether `line` continues the episode of `earlier`. Steps out of order are an error."""
    last, step = _step(earlier), _step(line)
    if step is None or last is None or step == last + 1:
        return True
    if step <= min(last, 1) and "episode" not in line.cells:
        return False
    raise line.error(
        f"step {step} comes after step {last} of line {earlier.number}; without the column "
        "'next', each episode needs all its lines, in order"
    )


def _step(line: Line) -> int | None:
    return line.whole("step", least=0) if line.cells.get("step") else None


def _times_out(line: Line) -> bool:
    return "timeout" in line.cells and line.truth("timeout")
