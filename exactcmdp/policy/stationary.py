"""Stationary policies: a distribution over actions at each state."""

from collections.abc import Iterator, Mapping, Sequence
from typing import TypeAlias

import numpy as np
from flint import fmpq
from numpy.typing import NDArray

from exactcmdp.arithmetic.rationals import Rational
from exactcmdp.model import DiscountedModel
from exactcmdp.policy.markov import TABLE_LINES, Policy
from exactcmdp.support.console import printed

Plays: TypeAlias = Sequence[Mapping[int, fmpq]]  # each state's {row: probability}


class StationaryPolicy(Mapping[str, dict[str, Rational]]):
    """`policy[state]` is {action: probability}, without the actions of probability 0."""

    def __init__(self, model: DiscountedModel, plays: Plays) -> None:
        mixed = {(0, state): rows for state, rows in enumerate(plays) if len(rows) > 1}
        self.one_step = Policy.from_rows(model, [map(min, plays)], mixed)

    @property
    def randomised(self) -> tuple[str, ...]:
        """The states where more than one action is played."""
        return tuple(state for _, state in self.one_step.randomised)

    def __getitem__(self, state: object) -> dict[str, Rational]:
        try:
            return self.one_step[1, state]
        except KeyError:
            raise KeyError(state) from None

    def __iter__(self) -> Iterator[str]:
        return (state for _, state in self.one_step)

    def __len__(self) -> int:
        return len(self.one_step)

    def to_json(self) -> list[dict[str, object]]:
        return [{"state": e["state"], "actions": e["actions"]} for e in self.one_step.to_json()]

    def to_array(self) -> NDArray[np.float64]:
        """Floats by [state, action], in the order of `Policy.to_array`."""
        array: NDArray[np.float64] = self.one_step.to_array()[0]
        return array

    def table(self, limit: int | None = TABLE_LINES) -> str:
        """A table of at most `limit` lines. Those that randomise are the last to be left out."""
        return "\n".join(self.one_step.tabulated("simple", limit, steps=False)).rstrip()

    @printed
    def __repr__(self) -> str:
        return self.table()

    def _repr_html_(self) -> str:
        return "".join(self.one_step.tabulated("html", TABLE_LINES, steps=False))
