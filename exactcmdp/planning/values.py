"""A policy's value vectors as a user sees them: by (step, state), in the model's own signs."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TypeAlias

from exactcmdp.model.data import PerConstraint
from exactcmdp.rationals import Rational


@dataclass(frozen=True)
class Value:
    """The expected reward and cost of a policy from one (step, state) to the end."""

    reward: Rational
    cost: PerConstraint


Values: TypeAlias = Mapping[tuple[int, str], Value]


def cost_to_json(cost: PerConstraint) -> object:
    return {name: str(x) for name, x in cost.items()} if isinstance(cost, dict) else str(cost)


def values_to_json(values: Values) -> list[dict[str, object]]:
    return [
        {"step": step, "state": state, "reward": str(v.reward), "cost": cost_to_json(v.cost)}
        for (step, state), v in values.items()
    ]
