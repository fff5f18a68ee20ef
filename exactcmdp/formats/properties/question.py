"""What is asked of a model checker's model, whether by flags or by a property."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple

from exactcmdp.formats.properties.expressions import TRUE, Expression, joined

REACH = "reach:"


class Target(NamedTuple):
    """`hold` U `goal`. The first state where `goal` is true or `hold` is false decides it."""

    name: str  # as it appears in the names of states, such as [reached door]
    goal: Expression
    hold: Expression = TRUE

    @property
    def decided(self) -> Expression:
        return self.goal if self.hold == TRUE else joined("|", self.goal, ("!", self.hold))


@dataclass(frozen=True)
class Quantity:
    """The chance of a target (P), a reward (R) or the steps (T), until the target if it has one."""

    name: str  # of the constraint that bounds it
    kind: Literal["P", "R", "T"]
    target: Target | None = None
    reward: str | int | None = None  # a name, a position from 1, or None for the only one
    of_states: bool = True  # whether the rewards of states count, and those of actions
    of_actions: bool = True


class Limit(NamedTuple):
    quantity: Quantity
    at_least: bool
    budget: Expression | None  # None for an axis of a Pareto curve


@dataclass(frozen=True)
class Question:
    """An objective and its limits. Without an objective, it asks whether the limits can be met."""

    objective: Quantity | None
    minimize: bool = False
    limits: tuple[Limit, ...] = ()
    step_bounds: tuple[Expression | None, ...] = ()  # a property's, one for each quantity
    is_multi: bool = False
    is_for_chain: bool = False  # as in P=? […], which says neither min nor max

    @property
    def quantities(self) -> list[Quantity]:
        return [q for q in (self.objective, *(limit.quantity for limit in self.limits)) if q]

    @property
    def targets(self) -> list[Target]:
        return list(dict.fromkeys(q.target for q in self.quantities if q.target))

    def mapped(self, change: Callable[[Expression], Expression]) -> "Question":
        """With `change` applied to each of its expressions."""

        def quantity(q: Quantity) -> Quantity:
            t = q.target
            return replace(q, target=t and Target(t.name, change(t.goal), change(t.hold)))

        def optional(x: Expression | None) -> Expression | None:
            return None if x is None else change(x)

        return replace(
            self,
            objective=self.objective and quantity(self.objective),
            limits=tuple(Limit(quantity(q), up, optional(b)) for q, up, b in self.limits),
            step_bounds=tuple(map(optional, self.step_bounds)),
        )


def reaching(label: str) -> Quantity:
    return Quantity(REACH + label, "P", Target(f"reached {label}", f'"{label}"'))
