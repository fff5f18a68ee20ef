"""Chances of reaching a target, and totals until then, as plain totals of rewards.

Play goes on after a target is reached, and only the first visit counts. So each state remembers
which targets are decided, and a row earns the chance that its move wins one that is not. H rows
thus see the states after moves 1 … H. A target that the start itself wins is paid by the first
row, which makes the total Storm's `F<=H`.
"""

import math
from collections.abc import Mapping, Sequence
from itertools import accumulate, compress, count

from exactcmdp.arithmetic.rationals import Ratio
from exactcmdp.formats.drn.explicit import Explicit
from exactcmdp.formats.drn.moves import merged
from exactcmdp.formats.properties.question import Target
from exactcmdp.model import Distribution
from exactcmdp.model.names import TERMINAL_ACTION, TERMINAL_STATE
from exactcmdp.support.progress import track

ENDED = -1  # in place of a state of the file, and of its row, once every total has ended
_ZERO, _ONE = (0, 1), (1, 1)


class _Arrivals(dict[int, int]):
    """{a state of the file: its visit}, for moves that start with these targets decided."""

    def __init__(self, memory: "Memory", decided: int) -> None:
        self._memory, self._decided = memory, decided

    def __missing__(self, state: int) -> int:
        self[state] = visit = self._memory.arrive(state, self._decided)
        return visit


class Memory:
    """The *visits*: pairs of a state of the file and a bit for each target decided on the way.

    With targets, only those are kept that can be reached from `first`, which are the first ones.
    If it `ends`, all visits with every target decided are one terminal state.
    """

    def __init__(
        self,
        explicit: Explicit,
        moves: Sequence[Distribution],
        deciding: Mapping[Target, Sequence[bool]],
        first: Sequence[int],
        *,
        ends: bool,
    ) -> None:
        self._explicit, self._moves = explicit, moves
        self._bit = {target: 1 << i for i, target in enumerate(deciding)}
        self._bits = [0] * len(explicit.names)  # what each state of the file decides
        for target, holds in deciding.items():
            for state in compress(count(), holds):
                self._bits[state] |= self._bit[target]
        self._last = (1 << len(deciding)) - 1 if ends else None
        states = first if deciding else range(len(explicit.names))
        self.visits = [(state, 0) for state in states]
        self._index = {visit: i for i, visit in enumerate(self.visits)} if deciding else {}
        self.transitions = self._explore() if deciding else moves
        rows = [explicit.rows_of(state) if state != ENDED else [ENDED] for state, _ in self.visits]
        self.starts = tuple(accumulate(map(len, rows), initial=0))
        self.rows = [row for own in rows for row in own]  # the file's row behind each of ours
        self._visit_of = [v for v, own in zip(self.visits, rows, strict=True) for _ in own]

    def arrive(self, state: int, decided: int) -> int:
        decided |= self._bits[state]
        visit = (ENDED if decided == self._last else state, decided)
        if (index := self._index.setdefault(visit, len(self.visits))) == len(self.visits):
            self.visits.append(visit)
        return index

    def _explore(self) -> list[Distribution]:
        arrivals: dict[int, _Arrivals] = {}
        transitions, starts = [], self._explicit.starts
        # The list grows on the way, so its length is not known.
        for index, (state, decided) in enumerate(track(iter(self.visits), "following targets")):
            if state == ENDED:
                transitions.append(Distribution((index,), (1,), 1))
                continue
            if (decided := decided | self._bits[state]) not in arrivals:
                arrivals[decided] = _Arrivals(self, decided)
            find = arrivals[decided].__getitem__
            for successors, weights, total in self._moves[starts[state] : starts[state + 1]]:
                after = tuple(map(find, successors))
                is_simple = len(after) == 1 or len(set(after)) == len(after)
                transitions.append(
                    Distribution(after, weights, total) if is_simple else merged(after, weights)
                )
        return transitions

    def state_names(self) -> tuple[str, ...]:
        names, ended = self._explicit.names, TERMINAL_STATE
        while self._last is not None and ended in names:
            ended += "_"
        memories = {bits: self._remembered(bits) for bits in {bits for _, bits in self.visits}}
        return tuple([ended if s == ENDED else names[s] + memories[d] for s, d in self.visits])

    def _remembered(self, decided: int) -> str:
        """Such as " [reached a, b]"."""
        names = sorted(target.name for target, bit in self._bit.items() if decided & bit)
        reached = [name.removeprefix("reached ") for name in names if name.startswith("reached ")]
        parts = [f"reached {', '.join(reached)}"] if reached else []
        parts += [name for name in names if not name.startswith("reached ")]
        return f" [{'; '.join(parts)}]" if parts else ""

    def action_names(self, of_file: Sequence[str]) -> tuple[str, ...]:
        return tuple([TERMINAL_ACTION if row == ENDED else of_file[row] for row in self.rows])

    def _is_open(self, target: Target, visits: Sequence[tuple[int, int]]) -> list[bool]:
        bit, bits = self._bit[target], self._bits
        return [not (decided | bits[state]) & bit for state, decided in visits]

    def before(self, target: Target | None) -> Sequence[int]:
        """The visits at which a total until this target still runs."""
        if target is None:
            return range(len(self.visits))
        return list(compress(count(), self._is_open(target, self.visits)))

    def paid_until(self, target: Target | None, paid: Sequence[Ratio]) -> list[Ratio]:
        """For each of our rows, from what each row of the file pays."""
        if target is None:
            return [paid[row] for row in self.rows]
        pairs = zip(self.rows, self._is_open(target, self._visit_of), strict=True)
        return [paid[row] if is_open else _ZERO for row, is_open in pairs]

    def chances(self, target: Target, wins: Sequence[bool], *, moves: bool) -> list[Ratio]:
        """For each row, the chance that it wins the target. Without `moves`, only a start can."""
        goals, bit = set(compress(count(), wins)), self._bit[target]
        chances: list[Ratio] = []
        for row, (state, decided) in zip(self.rows, self._visit_of, strict=True):
            if decided & bit or self._bits[state] & bit or not moves:
                chances.append(_ONE if state in goals and not decided & bit else _ZERO)
            elif goals.isdisjoint((move := self._moves[row]).successors):
                chances.append(_ZERO)
            else:
                won = sum(compress(move.weights, map(goals.__contains__, move.successors)))
                common = math.gcd(won, move.total)
                chances.append((won // common, move.total // common))
        return chances
