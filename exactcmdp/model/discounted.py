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
    """A discounted constrained MDP, with 0 ≤ `discount` < 1. Its one layer leads back to itself."""

    discount: Rational = field(kw_only=True)

    @property
    def layer(self) -> Layer:
        return self.layers[0]

    @property
    def transitions(self) -> tuple[Distribution, ...]:
        assert self.layer.transitions is not None, "there is no last step"
        return self.layer.transitions

    def rows(self, *, per_step: bool = False) -> Iterator[Row]:
        """Every row, without the smoothing. None has a step."""
        return self._rows(self.layer, self.layer, None)

    def _header(self) -> tuple[object, ...]:
        return self.discount, self.initial, self.constraints, self.smoothing, self.minimize

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, DiscountedModel):
            return NotImplemented
        return self._header() == other._header() and list(self.rows()) == list(other.rows())

    def __hash__(self) -> int:
        return hash((self.discount, self.constraints))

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
    """The same, and refuse a model that has no horizon too."""
    require_model(value, purpose)
    if isinstance(value, DiscountedModel):
        raise InputError(
            f"{purpose} is about the paper's finite horizon, and this model is discounted and has "
            "none; give --horizon to cut it off"
        )
