"""What `frontier` returns."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import cached_property

from exactcmdp.display import describe, exact_text, printable
from exactcmdp.model import Model
from exactcmdp.policy import Policy
from exactcmdp.rationals import Rational


@dataclass(frozen=True)
class Tie:
    """Two or more actions that are optimal at one (step, state)."""

    step: int
    state: str
    actions: tuple[str, ...]

    @classmethod
    def of(cls, model: Model, h: int, state: int, rows: Iterable[int]) -> "Tie":
        layer = model.layers[h]
        return cls(h + 1, layer.states[state], tuple(map(layer.actions.__getitem__, rows)))

    def to_json(self) -> dict[str, object]:
        return {"step": self.step, "state": self.state, "actions": list(self.actions)}

    def __str__(self) -> str:
        actions = " = ".join(map(printable, self.actions))
        return f"step {self.step}, {printable(self.state)}: {actions}"


@dataclass(frozen=True, repr=False)
class Breakpoint:
    """A λ in (0, 1) where the optimal actions change. `ties` holds every tie at that λ."""

    lambda_: Rational
    optimal_policies: int
    ties: tuple[Tie, ...]

    def to_json(self) -> dict[str, object]:
        return {
            "lambda": str(self.lambda_),
            "optimal_policies": exact_text(self.optimal_policies),
            "ties": [tie.to_json() for tie in self.ties],
        }

    def __repr__(self) -> str:
        return f"<λ = {self.lambda_!r}: {describe(self.optimal_policies)} optimal policies>"


@dataclass(frozen=True)
class Vertex:
    """A corner of the Pareto frontier, in the model's own signs."""

    cost: Rational
    reward: Rational
    _make_policy: Callable[[], Policy] = field(repr=False, compare=False)

    @cached_property
    def policy(self) -> Policy:
        """A deterministic policy with exactly this cost and reward."""
        return self._make_policy()


@dataclass(frozen=True, repr=False)
class Frontier:
    """Every breakpoint by increasing λ, and every Pareto vertex by increasing cost."""

    breakpoints: tuple[Breakpoint, ...]
    vertices: tuple[Vertex, ...]

    def to_json(self) -> dict[str, object]:
        return {
            "breakpoints": [point.to_json() for point in self.breakpoints],
            "vertices": [{"cost": str(v.cost), "reward": str(v.reward)} for v in self.vertices],
        }

    def __repr__(self) -> str:
        return f"<Frontier: {len(self.breakpoints)} breakpoints, {len(self.vertices)} vertices>"
