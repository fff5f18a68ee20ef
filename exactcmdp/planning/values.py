"""A policy's value vectors as a user sees them: by (step, state), in the model's own signs."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, TypeAlias

from exactcmdp.arithmetic.rationals import Rational
from exactcmdp.model.data import PerConstraint
from exactcmdp.model.per_constraint import numbers_json


@dataclass(frozen=True)
class Value:
    """The expected reward and cost of a policy from one (step, state) to the end."""

    reward: Rational
    cost: PerConstraint


# By (step, state), or for a discounted model by state.
Values: TypeAlias = Mapping[Any, Value]


def place_of(key: tuple[int, str] | str) -> dict[str, object]:
    return {"state": key} if isinstance(key, str) else {"step": key[0], "state": key[1]}


def values_to_json(values: Values) -> list[dict[str, object]]:
    return [
        {**place_of(key), "reward": str(v.reward), "cost": numbers_json(v.cost)}
        for key, v in values.items()
    ]
