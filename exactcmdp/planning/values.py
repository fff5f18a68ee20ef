"""A policy's value vectors as a user sees them: by (step, state), in the model's own signs."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, TypeAlias

from exactcmdp.model.data import PerConstraint
from exactcmdp.rationals import Rational


@dataclass(frozen=True)
class Value:
    """The expected reward and cost of a policy from one (step, state) to the end."""

    reward: Rational
    cost: PerConstraint


# By (step, state), or for a discounted model by state.
Values: TypeAlias = Mapping[Any, Value]


def place_of(key: tuple[int, str] | str) -> dict[str, object]:
    return {"state": key} if isinstance(key, str) else {"step": key[0], "state": key[1]}


def cost_to_json(cost: PerConstraint) -> object:
    return {name: str(x) for name, x in cost.items()} if isinstance(cost, dict) else str(cost)


def values_to_json(values: Values) -> list[dict[str, object]]:
    return [
        {**place_of(key), "reward": str(v.reward), "cost": cost_to_json(v.cost)}
        for key, v in values.items()
    ]
