"""A model without a horizon, whose totals are E[Σₜ γᵗ⁻¹·rₜ] over t = 1, 2, …, not normalised."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from exactcmdp.model.data import Distribution, Layer, Row
from exactcmdp.model.data import Model as Problem
from exactcmdp.rationals import Rational, to_rational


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
        layer = self.layer
        for row, action in enumerate(layer.actions):
            yield Row(
                layer.states[layer.state_of[row]],
                action,
                to_rational(layer.reward[row]),
                self.per_constraint([to_rational(cost[row]) for cost in layer.costs]),
                self.transitions[row].named(layer.states),
            )

    def _header(self) -> tuple[object, ...]:
        return self.discount, self.initial, self.constraints, self.smoothing, self.minimize

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, DiscountedModel):
            return NotImplemented
        return self._header() == other._header() and list(self.rows()) == list(other.rows())

    def __hash__(self) -> int:
        return hash((self.discount, self.constraints))

    def __repr__(self) -> str:
        return (
            f"<DiscountedModel: S = {self.state_count}, A = {self.action_count}, "
            f"γ = {self.discount}, budget {self.budget!r}>"
        )
