"""The data of a model.

A model maximises E[Σₕ R(sₕ, aₕ, h)] subject to E[Σₕ Cᵢ(sₕ, aₕ, h)] ≤ Bᵢ over steps h = 1 … H.
With smoothing α, a step moves by (1−α)·P + α·uniform over the next step's states; P is stored and
α is never multiplied in. Everything is kept in the user's signs, and `canonical` flips them.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from typing import Any, NamedTuple, Self, TypeAlias, TypeVar

from flint import fmpq

from exactcmdp.arithmetic.column import Column
from exactcmdp.arithmetic.rationals import Rational, refuse_bool, to_rational
from exactcmdp.errors import InputError, located, quoted
from exactcmdp.support.console import printed

_T = TypeVar("_T")

# One number for a model whose constraint has no name, and {name: number} otherwise.
PerConstraint: TypeAlias = Rational | dict[str, Rational]


class Row(NamedTuple):
    """One action of one state. Without `step` it belongs to every step."""

    state: Any
    action: Any
    reward: Any = 0
    cost: Any = None
    next: Mapping[Any, Any] | None = None
    step: Any = None
    place: str | None = None  # where a reader found it, for messages


class Distribution(NamedTuple):
    """Probability weights[i]/total on the state of index successors[i]. Weights are positive."""

    successors: tuple[int, ...]
    weights: tuple[int, ...]
    total: int

    def probabilities(self) -> Iterator[tuple[int, fmpq]]:
        for successor, weight in zip(self.successors, self.weights, strict=True):
            yield successor, fmpq(weight, self.total)

    def named(self, states: Sequence[str]) -> dict[str, Rational]:
        return {states[index]: to_rational(p) for index, p in self.probabilities()}


@dataclass(frozen=True, eq=False)
class Layer:
    """One step. Its rows are grouped by state: state i has rows starts[i] … starts[i+1] − 1.

    A stationary model holds the same layer at every step. The last step's `transitions` are
    ignored, and may be None.
    """

    states: tuple[str, ...]
    starts: tuple[int, ...]
    actions: tuple[str, ...]
    reward: Column
    costs: tuple[Column, ...]
    transitions: tuple[Distribution, ...] | None

    def rows_of(self, state: int) -> range:
        return range(self.starts[state], self.starts[state + 1])

    @cached_property
    def state_of(self) -> tuple[int, ...]:
        """The index of each row's state."""
        return tuple(s for s in range(len(self.states)) for _ in self.rows_of(s))


@dataclass(frozen=True)
class Constraint:
    """A bound on one cost. The only constraint of a model may have no name, or no budget yet."""

    name: str | None
    budget: Rational | None
    at_least: bool = False

    @classmethod
    def parse(cls, name: str | None, budget: object) -> "Constraint":
        """Read a budget such as 2, "<=2" or ">=2". A bare ">=" is a lower bound yet to be set."""
        if budget is None or (isinstance(budget, str) and budget == ">="):
            return cls(name, None, budget is not None)
        sense = "<="
        if isinstance(budget, str) and budget.lstrip()[:2] in ("<=", ">="):
            sense, budget = budget.lstrip()[:2], budget.lstrip()[2:]
        with located("budget" if name is None else f"budget {quoted(name)}"):
            return cls(name, to_rational(refuse_bool(budget)), sense == ">=")

    @property
    def text(self) -> str | None:
        """The budget as a model file writes it."""
        return (
            f"{'>=' if self.at_least else ''}{'' if self.budget is None else self.budget}" or None
        )

    @property
    def sign(self) -> int:
        """The factor that makes this an upper bound: −1 for ">=", and otherwise 1."""
        return -1 if self.at_least else 1

    def admits(self, cost: Rational) -> bool:
        if self.budget is None:
            return True
        return cost >= self.budget if self.at_least else cost <= self.budget


@dataclass(frozen=True, eq=False, repr=False)
class Problem:
    """What a model has with a horizon or without one."""

    layers: tuple[Layer, ...]
    start: Distribution
    constraints: tuple[Constraint, ...]
    smoothing: Rational
    minimize: bool = False

    @property
    def initial(self) -> dict[str, Rational]:
        return self.start.named(self.layers[0].states)

    @property
    def budget(self) -> PerConstraint | None:
        budgets = [c.budget for c in self.constraints if c.budget is not None]
        return self.per_constraint(budgets) if len(budgets) == len(self.constraints) else None

    @property
    def sign(self) -> int:
        """The factor that makes the objective a maximisation: −1 to minimise, and otherwise 1."""
        return -1 if self.minimize else 1

    @property
    def signs(self) -> tuple[int, ...]:
        """The factors that turn (value, cost, …) into the canonical model's, and back."""
        return self.sign, *(constraint.sign for constraint in self.constraints)

    @property
    def state_count(self) -> int:
        """The paper's S: the most states at any step."""
        return max(len(layer.states) for layer in self.layers)

    @property
    def action_count(self) -> int:
        """The paper's A: the most actions at any state."""
        return max(b - a for layer in set(self.layers) for a, b in pairwise(layer.starts))

    @property
    def is_plain(self) -> bool:
        """Whether it is a plain MDP, with no cost and no budget.

        Such a model may still hold one nameless cost of 0, so that it can be given a budget, and
        has a frontier.
        """
        if self.constraints != (Constraint(None, None),):
            return not self.constraints
        return not any(any(layer.costs[0].numerators) for layer in set(self.layers))

    def for_solving(self) -> Self:
        """The model with a budget for each constraint. A plain MDP then has no constraint."""
        if self.constraints and self.is_plain:
            return self._with_layers(lambda layer: replace(layer, costs=()), constraints=())
        self.require_budgets()
        return self

    def _with_layers(self, change: Callable[[Layer], Layer], **fields: Any) -> Self:
        """A copy with `change` applied to each layer. Steps that share a layer go on sharing it."""
        changed = {layer: change(layer) for layer in set(self.layers)}
        return replace(self, layers=tuple(map(changed.__getitem__, self.layers)), **fields)

    def per_constraint(self, values: Sequence[_T], *, bare: bool = False) -> _T | dict[str, _T]:
        """One value a constraint: {name: value}, or the value alone if its constraint has no name.

        With `bare`, the value of a model's only constraint stands alone even if that has a name.
        """
        if len(self.constraints) == 1 and (bare or self.constraints[0].name is None):
            return values[0]
        return {str(c.name): value for c, value in zip(self.constraints, values, strict=True)}

    def with_budget(self, budget: object) -> Self:
        """The same model with another budget; a mapping replaces the budgets that it names.

        A bare number is an upper bound, as in a model file. Write ">=2" for a lower bound.
        """
        names = [constraint.name for constraint in self.constraints]
        known = ", ".join(quoted(name) for name in names if name is not None) or "none by name"
        if not isinstance(budget, Mapping):
            if len(names) != 1:
                raise InputError(f"budget: give each constraint's name; the model has {known}")
            budget = {names[0]: budget}
        for name in budget:
            if name not in names:
                raise InputError(f"budget: no constraint {quoted(name)}; the model has {known}")
        constraints = (
            Constraint.parse(c.name, budget[c.name]) if c.name in budget else c
            for c in self.constraints
        )
        return replace(self, constraints=tuple(constraints))

    def require_budgets(self) -> tuple[Rational, ...]:
        for constraint in self.constraints:
            if constraint.budget is None:
                name = "" if constraint.name is None else f" for {quoted(constraint.name)}"
                raise InputError(f'the model has no budget{name}; give "budget" or --budget')
        return tuple(c.budget for c in self.constraints if c.budget is not None)

    def require_one_constraint(self, purpose: str) -> Constraint:
        if len(self.constraints) != 1:
            raise InputError(
                f"{purpose} needs exactly one constraint, and the model has {len(self.constraints)}"
            )
        return self.constraints[0]

    def canonical(self) -> Self:
        """The same problem as a maximisation with upper bounds only."""
        if not self.minimize and not any(c.at_least for c in self.constraints):
            return self

        def flipped(layer: Layer) -> Layer:
            pairs = zip(layer.costs, self.constraints, strict=True)
            costs = tuple(-cost if constraint.at_least else cost for cost, constraint in pairs)
            reward = -layer.reward if self.minimize else layer.reward
            return replace(layer, reward=reward, costs=costs)

        constraints = tuple(
            Constraint(c.name, c.budget and to_rational(-c.budget)) if c.at_least else c
            for c in self.constraints
        )
        return self._with_layers(flipped, constraints=constraints, minimize=False)

    def user_signs(self, totals: Sequence[fmpq]) -> tuple[Rational, ...]:
        """The canonical model's (value, cost, …), in this model's own signs."""
        return tuple(to_rational(x * sign) for x, sign in zip(totals, self.signs, strict=True))

    def following(self, step: int) -> Layer | None:
        """The layer that `step`, from 1, leads to. None after the last step."""
        return self.layers[step] if step < len(self.layers) else None

    def rows(self, *, per_step: bool = False) -> Iterator[Row]:
        raise NotImplementedError

    def _length(self) -> object:
        """What says how long the process runs, such as the horizon. Equal models agree on it."""
        raise NotImplementedError

    def _header(self) -> tuple[object, ...]:
        return self._length(), self.initial, self.constraints, self.smoothing, self.minimize

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Problem):
            return NotImplemented
        per_step = any(len(set(model.layers)) > 1 for model in (self, other))
        return self._header() == other._header() and (
            list(self.rows(per_step=per_step)) == list(other.rows(per_step=per_step))
        )

    def __hash__(self) -> int:
        return hash((len(self.layers), self.constraints))

    def _rows(self, layer: Layer, following: Layer | None, step: int | None) -> Iterator[Row]:
        moves = layer.transitions
        for row, action in enumerate(layer.actions):
            yield Row(
                layer.states[layer.state_of[row]],
                action,
                to_rational(layer.reward[row]),
                self.per_constraint([to_rational(cost[row]) for cost in layer.costs]),
                moves[row].named(following.states) if moves and following else None,
                step,
            )


@dataclass(frozen=True, eq=False, repr=False)
class Model(Problem):
    """A constrained MDP. Make one with `load`, `build_model`, `from_arrays` or `from_gymnasium`."""

    @property
    def horizon(self) -> int:
        return len(self.layers)

    @property
    def is_stationary(self) -> bool:
        return self.horizon > 1 and len(set(self.layers)) == 1

    def rows(self, *, per_step: bool = False) -> Iterator[Row]:
        """Every row, without the smoothing. A stationary model's have no step, unless asked."""
        stationary = self.is_stationary and not per_step
        for step, layer in enumerate(self.layers[:1] if stationary else self.layers, start=1):
            yield from self._rows(layer, self.following(step), None if stationary else step)

    def _length(self) -> object:
        return self.horizon

    @printed
    def __repr__(self) -> str:
        return (
            f"<Model: S = {self.state_count}, A = {self.action_count}, H = {self.horizon}, "
            f"budget {self.budget!r}>"
        )
