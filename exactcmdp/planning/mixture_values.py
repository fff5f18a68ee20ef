"""A mixture's values from every state."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from exactcmdp.model import Problem
from exactcmdp.model.per_constraint import listed
from exactcmdp.planning.values import Value, Values
from exactcmdp.policy.mixture import Mixture


class MixtureValues(Mapping[Any, Value]):
    """The totals if the run starts there, with a fresh draw. Each policy must have an entry."""

    def __init__(self, model: Problem, mixture: Mixture, parts: Sequence[Values]) -> None:
        self._model, self._mixture, self._parts = model, mixture, parts

    def __getitem__(self, key: Any) -> Value:
        values = (part[key] for part in self._parts)
        reward, *costs = self._mixture.mean((x.reward, *listed(x.cost)) for x in values)
        return Value(reward, self._model.per_constraint(costs))

    def __iter__(self) -> Iterator[Any]:
        return (key for key in self._parts[0] if all(key in part for part in self._parts))

    def __len__(self) -> int:
        return sum(1 for _ in self)

    def __repr__(self) -> str:
        return "<a mixture's reward and cost, from each state>"
