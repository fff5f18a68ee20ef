"""A model without a horizon, whose totals are E[Σₜ γᵗ⁻¹·rₜ] over t = 1, 2, …, not normalised."""

import os
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import TypeAlias

from exactcmdp.arithmetic.rationals import Rational
from exactcmdp.errors import InputError, quoted
from exactcmdp.model.data import Distribution, Layer, Model, Problem, Row
from exactcmdp.support.console import printed


@dataclass(frozen=True, eq=False, repr=False)
class DiscountedModel(Problem):
    """A constrained MDP without a horizon. Its one layer leads back to itself.

    0 ≤ `discount` ≤ 1, and at 1 its totals are undiscounted. Only then may it have `owing`: for
    the objective and then each constraint, the states that owe it (see `model.owing`).
    """

    discount: Rational = field(kw_only=True)
    owing: tuple[frozenset[int], ...] = field(default=(), kw_only=True)

    @property
    def layer(self) -> Layer:
        return self.layers[0]

    @property
    def transitions(self) -> tuple[Distribution, ...]:
        assert self.layer.transitions is not None, "there is no last step"
        return self.layer.transitions

    @property
    def is_plain(self) -> bool:
        return not any(self.owing[1:]) and super().is_plain

    def owed_at(self, column: int) -> frozenset[int]:
        """The states that owe a total. Column 0 is the objective, and the costs follow."""
        return self.owing[column] if self.owing else frozenset()

    @property
    def owes(self) -> dict[str, object]:
        """The owing states by name, as a model file has them. Empty if there are none."""
        reward, *costs = (
            [self.layer.states[state] for state in sorted(self.owed_at(column))]
            for column in range(1 + len(self.constraints))
        )
        owes: dict[str, object] = {"reward": reward} if reward else {}
        return owes | ({"cost": self.per_constraint(costs)} if any(costs) else {})

    def following(self, step: int) -> Layer:
        return self.layer

    def rows(self, *, per_step: bool = False) -> Iterator[Row]:
        """Every row, without the smoothing. None has a step."""
        return self._rows(self.layer, self.layer, None)

    def _length(self) -> object:
        return self.discount, self.owes

    @printed
    def __repr__(self) -> str:
        return (
            f"<DiscountedModel: S = {self.state_count}, A = {self.action_count}, "
            f"γ = {self.discount}, budget {self.budget!r}>"
        )


# What a reader returns: a `DiscountedModel` where there is no horizon.
Built: TypeAlias = Model | DiscountedModel


def require_model(value: object, purpose: str) -> None:
    """Refuse anything but a model of either kind, as the first argument of `purpose`."""
    if not isinstance(value, Problem):
        is_path = isinstance(value, str | os.PathLike)
        hint = "; read it first with exactcmdp.load(...)" if is_path else ""
        given = quoted(value) if is_path else f"a {type(value).__name__}"
        raise InputError(f"{purpose} takes a model as its first argument, not {given}{hint}")


def require_horizon(value: object, purpose: str) -> None:
    """Refuse anything but a model with a horizon, as the first argument of `purpose`."""
    require_model(value, purpose)
    if isinstance(value, DiscountedModel):
        kind = "is discounted and has" if value.discount < 1 else "has"
        raise InputError(
            f"{purpose} is about the paper's finite horizon, and this model {kind} none; give "
            "--horizon a number to cut it off"
        )
