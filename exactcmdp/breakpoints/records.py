"""What `frontier` returns, and its text."""

# ruff: noqa: RUF009 - `Deferred()` is a descriptor, and no default

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, TypeVar

from exactcmdp.arithmetic.rationals import Rational
from exactcmdp.breakpoints.deferred import Deferred, Record
from exactcmdp.model import Model
from exactcmdp.model.per_constraint import listed, numbers_json
from exactcmdp.planning.values import Values, place_of, values_to_json
from exactcmdp.policy import Policy
from exactcmdp.support import memory, progress
from exactcmdp.support.console import printed
from exactcmdp.support.display import bit_size, brief, describe, exact_text, printable, table

_T = TypeVar("_T")
_ENDS = 6  # lines shown at each end of a long table
# The memory that a value takes on its way to JSON, over that of one of its integers. Its two
# integers are held, and also their digits, 2.4 times as large, in three copies.
JSON_GROWTH = 16


@dataclass(frozen=True)
class Tie:
    """Two or more actions that are optimal at one (step, state). Without a horizon, no step."""

    step: int | None
    state: str
    actions: tuple[str, ...]

    @classmethod
    def of(cls, model: Model, h: int, state: int, rows: Iterable[int]) -> "Tie":
        layer = model.layers[h]
        return cls(h + 1, layer.states[state], tuple(map(layer.actions.__getitem__, rows)))

    def to_json(self) -> dict[str, object]:
        place = place_of(self.state if self.step is None else (self.step, self.state))
        return place | {"actions": list(self.actions)}

    @printed
    def __str__(self) -> str:
        actions = " = ".join(map(printable, self.actions))
        step = "" if self.step is None else f"step {self.step}, "
        return f"{step}{printable(self.state)}: {actions}"


@dataclass(frozen=True, repr=False)
class Breakpoint(Record):
    """A λ in (0, 1) where the optimal actions change. `ties` holds every tie at that λ.

    `optimal_policies` is None for undiscounted totals if some choices among the ties go round a
    cycle in place of collecting the value. The other choices are too hard to count.
    """

    lambda_: Deferred[Rational] = Deferred()
    optimal_policies: int | None = field()  # type: ignore[misc]
    ties: Deferred[tuple[Tie, ...]] = Deferred()

    def to_json(self) -> dict[str, object]:
        return {
            "lambda": str(self.lambda_),
            "optimal_policies": self.optimal_policies and exact_text(self.optimal_policies),
            "ties": [tie.to_json() for tie in self.ties],
        }

    @printed
    def __repr__(self) -> str:
        return f"<λ = {self.lambda_!r}: {_count_text(self)} optimal policies>"


@dataclass(frozen=True)
class Vertex(Record):
    """A corner of the Pareto frontier, in the model's own signs."""

    cost: Deferred[Any] = Deferred()  # a Rational, or with several constraints {name: Rational}
    reward: Deferred[Rational] = Deferred()
    _make_policy: Callable[[], Any] = field(repr=False, compare=False)  # type: ignore[misc]

    @cached_property
    def policy(self) -> Policy:
        """A deterministic policy with exactly this cost and reward."""
        policy: Policy = self._make_policy()
        return policy

    def to_json(self) -> dict[str, object]:
        return {"cost": numbers_json(self.cost), "reward": str(self.reward)}


@dataclass(frozen=True, repr=False)
class Piece(Record):
    """An interval of λ, a policy that is optimal all over it, and `values[step, state]`.

    Inside the interval, every optimal policy has these same values.
    """

    from_: Deferred[Rational] = Deferred()
    to: Deferred[Rational] = Deferred()
    policy: Deferred[Any] = Deferred()  # a Policy, or for a discounted model a stationary one
    values: Deferred[Values] = Deferred()

    def to_json(self) -> dict[str, object]:
        return {
            "from": str(self.from_),
            "to": str(self.to),
            "policy": self.policy.to_json(),
            "values": values_to_json(self.values),
        }

    @printed
    def __repr__(self) -> str:
        return f"<Piece from λ = {self.from_!r} to {self.to!r}>"


@dataclass(frozen=True, repr=False)
class Frontier:
    """Every breakpoint by increasing λ, and every Pareto vertex by increasing cost.

    `pieces`, by increasing λ, is there if the values were asked for.
    """

    breakpoints: tuple[Breakpoint, ...]
    vertices: tuple[Vertex, ...]
    pieces: tuple[Piece, ...] | None = None

    def to_json(self) -> dict[str, object]:
        if self.pieces:
            first = self.pieces[0].values.values()
            bits = sum(bit_size(x) for value in first for x in (value.reward, *listed(value.cost)))
            count, each = 2 * len(first) * len(self.pieces), bits // (2 * len(first))
            memory.require_room(JSON_GROWTH * count, each, "the values of all the pieces")
        return {
            name: [item.to_json() for item in progress.track(getattr(self, name), f"exact {name}")]
            for name in ("breakpoints", "vertices", "pieces")
            if getattr(self, name) is not None
        }

    @printed
    def summary(self) -> str:
        """What the command prints: the counts, and the two ends of each table."""
        parts = [f"breakpoints: {len(self.breakpoints):,}, vertices: {len(self.vertices):,}"]
        if self.breakpoints:
            headers = "λ", "optimal policies", "ties"
            parts.append(shortened(self.breakpoints, _breakpoint_line, *headers))
        parts.append(shortened(self.vertices, _vertex_line, "cost", "reward"))
        if self.pieces:
            parts.append(_pieces_table(self.pieces))
        return "\n\n".join(parts)

    @printed
    def __repr__(self) -> str:
        return f"<Frontier: {len(self.breakpoints)} breakpoints, {len(self.vertices)} vertices>"


def shortened(items: Sequence[_T], line: Callable[[_T], Sequence[str]], *headers: str) -> str:
    """A table with a line for each item, or for those at its two ends if they are many."""
    if len(items) <= 3 * _ENDS:
        return table(map(line, items), headers)
    gap = [f"… {len(items) - 2 * _ENDS:,} more; --json has them all"]
    return table([*map(line, items[:_ENDS]), gap, *map(line, items[-_ENDS:])], headers)


def _count_text(point: Breakpoint) -> str:
    return "several" if point.optimal_policies is None else describe(point.optimal_policies)


def _breakpoint_line(point: Breakpoint) -> Sequence[str]:
    ties = str(point.ties[0]) if len(point.ties) == 1 else f"at {len(point.ties):,} pairs"
    return describe(point.lambda_), _count_text(point), ties


def _vertex_line(vertex: Vertex) -> Sequence[str]:
    return describe(vertex.cost), describe(vertex.reward)


def _pieces_table(pieces: Sequence[Piece]) -> str:
    pairs = list(pieces[0].values)

    def line(index: int) -> Sequence[str]:
        piece, pair = pieces[index // len(pairs)], pairs[index % len(pairs)]
        value = piece.values[pair]
        return (
            f"{brief(piece.from_)} to {brief(piece.to)}",
            *(printable(str(part)) for part in (*place_of(pair).values(), *piece.policy[pair])),
            *map(brief, (value.reward, *listed(value.cost))),
        )

    headers = "piece of λ", *place_of(pairs[0]), "action", "reward", "cost"
    return shortened(range(len(pieces) * len(pairs)), line, *headers)
