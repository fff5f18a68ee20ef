"""A solver's policy as it found it: one row index for each (step, state).

A large model has millions of these pairs, so their names are looked up only when someone asks.
"""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from itertools import chain
from typing import TypeAlias

from exactcmdp.arithmetic.rationals import Rational

Pair: TypeAlias = tuple[int, str]  # (step, state), with steps from 1
Choice: TypeAlias = str | dict[str, Rational]  # an action, or {action: probability}
# Each step's `states`, `starts` and `actions`, as in `Layer`.
Layout: TypeAlias = Sequence[tuple[Sequence[str], Sequence[int], Sequence[str]]]


class ChosenRows(Mapping[Pair, Choice]):
    """State i plays rows[h][i] at step h + 1, unless `overrides` has a choice for (h, i)."""

    def __init__(
        self,
        layout: Layout,
        rows: Sequence[Sequence[int]],
        overrides: Mapping[tuple[int, int], Choice],
    ) -> None:
        self._layout, self._rows = layout, rows
        self._overrides = dict(sorted(overrides.items()))

    @cached_property
    def _indexes(self) -> dict[int, dict[str, int]]:
        """{step: {state: its index}}. Steps with the same states share one."""
        distinct = {id(states): states for states, _, _ in self._layout}
        made = {key: {s: i for i, s in enumerate(states)} for key, states in distinct.items()}
        return {h: made[id(states)] for h, (states, _, _) in enumerate(self._layout, start=1)}

    def __getitem__(self, pair: Pair) -> Choice:
        index, h = self._indexes[pair[0]][pair[1]], int(pair[0]) - 1
        return self._overrides.get((h, index)) or self._layout[h][2][self._rows[h][index]]

    def __iter__(self) -> Iterator[Pair]:
        steps = enumerate(self._layout, start=1)
        return ((step, state) for step, (states, _, _) in steps for state in states)

    def __len__(self) -> int:
        return sum(map(len, self._rows))

    def entries(self) -> Iterator[tuple[Pair, Choice]]:
        """As `items`, without looking up each pair."""
        steps = zip(self._layout, self._rows, strict=True)
        for h, ((states, _, actions), rows) in enumerate(steps):
            for index, (state, row) in enumerate(zip(states, rows, strict=True)):
                yield (h + 1, state), self._overrides.get((h, index)) or actions[row]

    def overridden(self) -> dict[Pair, Choice]:
        """The overriding choices by (step, state), in order. Every pair that randomises is here."""
        return {(h + 1, self._layout[h][0][i]): x for (h, i), x in self._overrides.items()}

    def excerpt(self, count: int) -> tuple[dict[Pair, Choice], int]:
        """All the steps of the first `count` states and of the overridden ones, state by state.

        With them comes the number of lines that a table needs for the other states.
        """
        states = list(dict.fromkeys(chain.from_iterable(_distinct(x[0] for x in self._layout))))
        wanted = {*states[:count], *(state for _, state in self.overridden())}
        shown = {
            (step, state): self[step, state]
            for state in filter(wanted.__contains__, states)
            for step, index in self._indexes.items()
            if state in index
        }
        return shown, self._runs(states, wanted) if len(wanted) < len(states) else 0

    def _runs(self, states: Sequence[str], skipped: Collection[str]) -> int:
        """The runs of consecutive steps at which one state plays one action."""
        import numpy as np

        def numbered(lists: Iterable[Sequence[str]]) -> dict[int, "np.ndarray"]:
            number: dict[str, int] = {}
            return {
                id(names): np.array([number.setdefault(name, len(number)) for name in names])
                for names in _distinct(lists)
            }

        places = numbered(names for names, _, _ in self._layout)
        actions = numbered(names for _, _, names in self._layout)
        runs, before = np.zeros(len(states), int), np.full(len(states), -1)
        for (own_states, _, own_actions), rows in zip(self._layout, self._rows, strict=True):
            now = np.full(len(states), -1)
            now[places[id(own_states)]] = actions[id(own_actions)].take(rows)
            runs += (now != before) & (now >= 0)
            before = now
        return int(runs[[state not in skipped for state in states]].sum())


def _distinct(lists: Iterable[Sequence[str]]) -> Iterable[Sequence[str]]:
    """Each object once: a stationary model has the same one at every step."""
    return {id(names): names for names in lists}.values()
