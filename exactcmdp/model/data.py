"""The data of a model.

A model maximises E[Σₕ R(sₕ, aₕ, h)] subject to E[Σₕ Cᵢ(sₕ, aₕ, h)] ≤ Bᵢ over steps h = 1 … H.
With smoothing α, a step moves by (1−α)·P + α·uniform over the next step's states; P is stored and
α is never multiplied in. Everything is kept in the user's signs, and `canonical` flips them.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain, pairwise
from typing import Any, NamedTuple, Self, TypeAlias, TypeVar

from flint import fmpq, fmpz

from exactcmdp.console import printed
from exactcmdp.errors import InputError, located, quoted
from exactcmdp.limits import MAX_STEP_BITS
from exactcmdp.memory import require_room
from exactcmdp.rationals import Ratio, Rational, refuse_bool, to_ratio, to_rational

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
class Column:
    """One number a row, as integers over one positive denominator; not in lowest terms."""

    numerators: tuple[fmpz, ...]
    denominator: fmpz

    @classmethod
    def of(cls, values: Iterable[object]) -> "Column":
        return cls.of_ratios([to_ratio(value) for value in values])

    @classmethod
    def of_ratios(cls, ratios: Sequence[Ratio]) -> "Column":
        common, denominators = fmpz(1), [q for _, q in ratios]
        short = {q for q in denominators if type(q) is int}  # hashing a long fmpz is slow
        for q in chain(short, (q for q in denominators if type(q) is not int)):
            if q != common and common % q:
                common = common.lcm(q)
                if common.bit_length() * len(ratios) > MAX_STEP_BITS:
                    raise InputError(
                        "over their common denominator, the numbers of one step pass the limit "
                        f"of {MAX_STEP_BITS // 2**33} GiB"
                    )
        require_room(len(ratios), common.bit_length(), "the numbers of one step")
        factors = {q: common // q for q in short}
        numerators = [
            factors[q] * p if type(q) is int else fmpz(p) if q == common else common // q * p
            for p, q in ratios
        ]
        return cls(tuple(numerators), common)

    def __len__(self) -> int:
        return len(self.numerators)

    def __getitem__(self, row: int) -> fmpq:
        return fmpq(self.numerators[row], self.denominator)

    def __iter__(self) -> Iterator[fmpq]:
        return (fmpq(p, self.denominator) for p in self.numerators)

    def __neg__(self) -> "Column":
        return Column(tuple(-p for p in self.numerators), self.denominator)

    def __mul__(self, factor: fmpq) -> "Column":
        return Column(tuple(p * factor.p for p in self.numerators), self.denominator * factor.q)

    def __add__(self, other: "Column") -> "Column":
        common = self.denominator.lcm(other.denominator)
        mine, theirs = common // self.denominator, common // other.denominator
        pairs = zip(self.numerators, other.numerators, strict=True)
        return Column(tuple(p * mine + q * theirs for p, q in pairs), common)

    def __sub__(self, other: "Column") -> "Column":
        return self + -other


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
        """Read a budget such as 2, "<=2" or ">=2"."""
        if budget is None:
            return cls(name, None)
        sense = "<="
        if isinstance(budget, str) and budget.lstrip()[:2] in ("<=", ">="):
            sense, budget = budget.lstrip()[:2], budget.lstrip()[2:]
        with located("budget" if name is None else f"budget {quoted(name)}"):
            return cls(name, to_rational(refuse_bool(budget)), sense == ">=")

    @property
    def text(self) -> str | None:
        """The budget as a model file writes it."""
        return None if self.budget is None else f"{'>=' if self.at_least else ''}{self.budget}"

    def admits(self, cost: Rational) -> bool:
        if self.budget is None:
            return True
        return cost >= self.budget if self.at_least else cost <= self.budget


@dataclass(frozen=True, eq=False, repr=False)
class Problem:
    """What a model has whether it ends at a horizon or is discounted."""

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
        """Steps that share a layer go on sharing it."""
        changed = {layer: change(layer) for layer in set(self.layers)}
        return replace(self, layers=tuple(map(changed.__getitem__, self.layers)), **fields)

    def per_constraint(self, values: Sequence[_T]) -> _T | dict[str, _T]:
        """One value a constraint, in the shape that the model's budget has."""
        if len(self.constraints) == 1 and self.constraints[0].name is None:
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
            Constraint(c.name, to_rational(-c.budget)) if c.at_least and c.budget is not None else c
            for c in self.constraints
        )
        return self._with_layers(flipped, constraints=constraints, minimize=False)

    def user_signs(self, totals: Sequence[fmpq]) -> tuple[Rational, ...]:
        """The canonical model's (value, cost, …), in this model's own signs."""
        flips = (self.minimize, *(constraint.at_least for constraint in self.constraints))
        return tuple(to_rational(-x if flip else x) for x, flip in zip(totals, flips, strict=True))

    def rows(self, *, per_step: bool = False) -> Iterator[Row]:
        raise NotImplementedError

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
            following = self.layers[step] if step < self.horizon else None
            yield from self._rows(layer, following, None if stationary else step)

    def _header(self) -> tuple[object, ...]:
        return self.horizon, self.initial, self.constraints, self.smoothing, self.minimize

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Model):
            return NotImplemented
        per_step = self.is_stationary != other.is_stationary
        return self._header() == other._header() and (
            list(self.rows(per_step=per_step)) == list(other.rows(per_step=per_step))
        )

    def __hash__(self) -> int:
        return hash((self.horizon, self.constraints))

    @printed
    def __repr__(self) -> str:
        return (
            f"<Model: S = {self.state_count}, A = {self.action_count}, H = {self.horizon}, "
            f"budget {self.budget!r}>"
        )
