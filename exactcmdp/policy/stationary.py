"""Policies without steps: a distribution over actions at each state, and perhaps a bit of memory.

Under a budget, undiscounted totals can need that bit: whether the policy has *settled*. To gamble
with probability 1/3 and otherwise wait for ever, it must remember that it chose to wait.
"""

from collections.abc import Iterator, Mapping, Sequence
from textwrap import fill
from types import MappingProxyType
from typing import Any, NamedTuple, TypeAlias, cast

import numpy as np
from flint import fmpq
from numpy.typing import NDArray

from exactcmdp.arithmetic.rationals import Rational, to_fmpq, to_rational
from exactcmdp.errors import InputError, located, quoted
from exactcmdp.model import DiscountedModel
from exactcmdp.model.length import to_share
from exactcmdp.model.names import TERMINAL_ACTION, suggestion
from exactcmdp.policy.arrays import as_policy
from exactcmdp.policy.markov import TABLE_LINES, Policy
from exactcmdp.support.console import printed
from exactcmdp.support.display import describe, printable, table

Plays: TypeAlias = Sequence[Mapping[int, fmpq]]  # each state's {row: probability}

HOW_TO_SETTLE = (
    "This policy remembers whether it has settled. Until it has, before each move, it settles with "
    "the state's probability, and otherwise plays its usual action. Once settled, it plays the "
    "settled actions for ever."
)
_ONE = fmpq(1)


class MostlySure(Sequence[Mapping[int, fmpq]]):
    """`Plays` stored compactly: state s plays `rows[s]` for sure, unless it is in `mixed`."""

    def __init__(self, rows: Sequence[int], changed: Mapping[int, Mapping[int, fmpq]]) -> None:
        """`changed` overrides `rows`."""
        self.rows = list(rows) if changed else rows
        self.mixed: dict[int, Mapping[int, fmpq]] = {}
        for state, mixture in changed.items():
            played = {row: p for row, p in mixture.items() if p}
            self.rows[state] = min(played)  # type: ignore[index]
            if len(played) > 1:
                self.mixed[state] = played

    @classmethod
    def of(cls, plays: Plays) -> "MostlySure":
        if isinstance(plays, MostlySure):
            return plays
        return cls(list(map(min, plays)), {s: x for s, x in enumerate(plays) if len(x) > 1})

    def played(self) -> list[int]:
        """Every row that has a chance. Some may come twice."""
        return [*self.rows, *(row for mixture in self.mixed.values() for row in mixture)]

    def __getitem__(self, state: int) -> Mapping[int, fmpq]:  # type: ignore[override]
        return self.mixed.get(state) or {self.rows[state]: _ONE}

    def __len__(self) -> int:
        return len(self.rows)


class StationaryPolicy(Mapping[str, dict[str, Rational]]):
    """`policy[state]` is {action: probability}, without the actions of probability 0.

    If it has memory, that holds until it settles. Before each move it does so with the probability
    `settle[state]`, and from then on it plays `settled[state]`. Otherwise those two are empty.
    """

    settle: Mapping[str, Rational] = MappingProxyType({})
    settled: Mapping[str, str] = MappingProxyType({})

    def __init__(
        self,
        model: DiscountedModel,
        plays: Plays,
        settle: Mapping[int, fmpq] | None = None,
        settled: Mapping[int, int] | None = None,
    ) -> None:
        plays, layer = MostlySure.of(plays), model.layer
        mixed = {(0, state): rows for state, rows in plays.mixed.items()}
        self.one_step = Policy.from_rows(model, [plays.rows], mixed)
        if settle and settled:
            self.settle = {layer.states[s]: to_rational(settle[s]) for s in sorted(settle)}
            self.settled = {layer.states[s]: layer.actions[row] for s, row in settled.items()}

    @property
    def randomised(self) -> tuple[str, ...]:
        """The states where more than one action is played, or a coin decides whether to settle."""
        tossing = (state for state, chance in self.settle.items() if chance < 1)
        return tuple(dict.fromkeys([*(state for _, state in self.one_step.randomised), *tossing]))

    def __getitem__(self, state: object) -> dict[str, Rational]:
        try:
            return self.one_step[1, state]
        except KeyError:
            raise KeyError(state) from None

    def __iter__(self) -> Iterator[str]:
        return (state for _, state in self.one_step)

    def __len__(self) -> int:
        return len(self.one_step)

    def __eq__(self, other: object) -> bool:
        memory = getattr(other, "settle", {}), getattr(other, "settled", {})
        return (self.settle, self.settled) == memory and super().__eq__(other)

    def to_json(self) -> list[dict[str, object]]:
        entries = [{"state": e["state"], "actions": e["actions"]} for e in self.one_step.to_json()]
        for state, entry in zip(self, entries, strict=True) if self.settle else ():
            entry |= {"settle": str(self.settle[state])} if state in self.settle else {}
            entry |= {"settled": self.settled[state]} if state in self.settled else {}
        return entries

    def to_array(self) -> NDArray[np.float64]:
        """Floats by [state, action], in the order of `Policy.to_array`."""
        if self.settle:
            raise InputError(
                "this policy remembers whether it has settled, and an array cannot say so; save it "
                "as .json or .csv"
            )
        array: NDArray[np.float64] = self.one_step.to_array()[0]
        return array

    def _memory(self, style: str, limit: int | None) -> tuple[str, str]:
        """The table of its memory, and a line on what was left out."""
        states = [*self.settle, *(state for state in self.settled if state not in self.settle)]
        lines = [
            (printable(state), describe(self.settle.get(state, 0)), printable(self.settled[state]))
            for state in states[:limit]
        ]
        text = table(lines, ("state", "settles with probability", "settled action"), style)
        rest = len(states) - len(lines)
        return text, f"… and {rest:,} more lines" if rest else ""

    def table(self, limit: int | None = TABLE_LINES) -> str:
        """A table of at most `limit` lines. Those that randomise are the last to be left out."""
        parts = [self.one_step.tabulated("simple", limit, steps=False)]
        if self.settle:
            parts += [(fill(HOW_TO_SETTLE, 90), ""), self._memory("simple", limit)]
        return "\n\n".join("\n".join(part).rstrip() for part in parts)

    @printed
    def __repr__(self) -> str:
        return self.table()

    def _repr_html_(self) -> str:
        parts = [*self.one_step.tabulated("html", TABLE_LINES, steps=False)]
        if self.settle:
            parts += [f"<p>{HOW_TO_SETTLE}</p>", *self._memory("html", TABLE_LINES)]
        return "".join(parts)


class WithMemory(NamedTuple):
    """A policy with memory, as read from a file. `StationaryPolicy` explains the fields."""

    actions: Mapping[str, Any]
    settle: Mapping[str, Any]
    settled: Mapping[str, Any]


class ReadPolicy(NamedTuple):
    """A policy by the indexes of one model. A state's `plays` are empty where it says nothing."""

    plays: Plays
    settle: Mapping[int, fmpq]
    settled: Mapping[int, int]


def read_for(model: DiscountedModel, policy: object) -> ReadPolicy:
    """A policy of any form by this model's indexes. Refuses a state or action that it lacks."""
    layer, actions, settle, settled = model.layer, policy, {}, {}
    if isinstance(policy, StationaryPolicy | WithMemory) and (
        model.discount == 1 or not policy.settle
    ):
        actions = policy.actions if isinstance(policy, WithMemory) else policy.one_step
        index = {state: i for i, state in enumerate(layer.states)}
        for state, chance in policy.settle.items():
            if state not in index:
                hint = suggestion(state, index)
                raise InputError(f"policy: the model has no state {quoted(state)}{hint}")
            with located(f"policy at state {quoted(state)}"):
                if share := to_share(chance, "settle"):
                    settle[index[state]] = to_fmpq(share)
        if policy.settled:
            (rows,) = as_policy(model, policy.settled).on_rows(model)
            settled = {state: min(row) for state, row in rows.items()}
    is_read = isinstance(actions, Policy) and actions is not policy
    (given,) = (cast(Policy, actions) if is_read else as_policy(model, actions)).on_rows(model)
    for s, row in enumerate(layer.starts[:-1]):
        if layer.actions[row : layer.starts[s + 1]] == (TERMINAL_ACTION,):
            given.setdefault(s, {row: _ONE})  # the reader added it, so its user never saw it
            settled.setdefault(s, row)
    return ReadPolicy([given.get(s, {}) for s in range(len(layer.states))], settle, settled)
