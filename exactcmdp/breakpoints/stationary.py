"""The exact frontier of a discounted model, by policy iteration with λ as a parameter.

Under one policy, each row's advantage in λ·reward − (1−λ)·cost is a line in λ. The policy stays
optimal until the first of those lines rises through 0, and that λ is the next breakpoint.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import count
from typing import NamedTuple

import numpy as np
from flint import fmpq

from exactcmdp.arithmetic.column import Column
from exactcmdp.arithmetic.rationals import to_rational
from exactcmdp.breakpoints.records import Breakpoint, Frontier, Piece, Tie, Vertex
from exactcmdp.model import DiscountedModel, Layer
from exactcmdp.policy.stationary import StationaryPolicy
from exactcmdp.solving.stationary.bellman import Bellman, Choices, surely, switched
from exactcmdp.solving.stationary.proposals import FloatIteration
from exactcmdp.solving.stationary.proved_solution import StateValues
from exactcmdp.support import progress
from exactcmdp.support.display import printable


@dataclass(frozen=True)
class StationaryTie(Tie):
    """Two or more actions that are optimal at one state, at every step."""

    step: None  # type: ignore[assignment]

    def to_json(self) -> dict[str, object]:
        return {"state": self.state, "actions": list(self.actions)}

    def __str__(self) -> str:
        return f"{printable(self.state)}: {' = '.join(map(printable, self.actions))}"


class _Lines(NamedTuple):
    """A policy, its values, and each row's advantage λ·slope − cost, times one positive number."""

    policy: Choices
    values: Sequence[Column]
    slopes: Sequence[fmpq]
    costs: Sequence[fmpq]

    @classmethod
    def of(cls, bellman: Bellman, policy: Choices) -> "_Lines":
        values = bellman.values(surely(policy), bellman.payoffs)
        rewards, costs = map(bellman.advantages, bellman.payoffs, values)
        return cls(policy, values, [r + c for r, c in zip(rewards, costs, strict=True)], costs)

    def at(self, lambda_: fmpq) -> list[fmpq]:
        """Each row's advantage, times one positive number."""
        pairs = zip(self.slopes, self.costs, strict=True)
        return [slope * lambda_.p - cost * lambda_.q for slope, cost in pairs]

    def end(self) -> fmpq:
        """Where the policy stops being optimal, or 1."""
        top, bottom = fmpq(1), fmpq(1)  # compared by products, which spares a long gcd a row
        for slope, cost in zip(self.slopes, self.costs, strict=True):
            if slope > 0 and cost * bottom < top * slope:
                top, bottom = cost, slope
        return top / bottom


def _pieces(bellman: Bellman) -> Iterator[tuple[fmpq, fmpq, _Lines]]:
    """The ends of each interval between breakpoints, and a policy that is optimal all over it."""
    cheapest, _ = FloatIteration(bellman).propose(np.array([0.0, -1.0]))
    lambda_, lines = fmpq(0), _Lines.of(bellman, cheapest)
    for _ in progress.track(count(), "exact frontier"):
        gains = list(zip(lines.at(lambda_), lines.slopes, strict=True))
        if (better := switched(bellman, lines.policy, gains)) != lines.policy:
            lines = _Lines.of(bellman, better)
            continue
        yield lambda_, (end := lines.end()), lines
        if end == 1:
            return
        lambda_ = end


def _breakpoint(layer: Layer, lambda_: fmpq, advantages: Sequence[fmpq]) -> Breakpoint:
    optimal = (
        (name, tuple(layer.actions[row] for row in layer.rows_of(state) if not advantages[row]))
        for state, name in enumerate(layer.states)
    )
    ties = tuple(StationaryTie(None, name, best) for name, best in optimal if len(best) > 1)
    return Breakpoint(to_rational(lambda_), math.prod(len(tie.actions) for tie in ties), ties)


def _policy(model: DiscountedModel, choices: Choices) -> StationaryPolicy:
    return StationaryPolicy(model, surely(choices))


def frontier(model: DiscountedModel, *, values: bool = False) -> Frontier:
    """Every breakpoint of λ·reward − (1−λ)·cost, and every Pareto vertex.

    `optimal_policies` counts the deterministic stationary policies that are optimal everywhere.
    `values` adds the `pieces` between the breakpoints, each with its policy and value vectors.
    """
    constraint = model.require_one_constraint("the frontier of a discounted model")
    bellman = Bellman(model.canonical())
    breakpoints: list[Breakpoint] = []
    vertices: list[Vertex] = []
    pieces: list[Piece] = []
    for lambda_, end, lines in _pieces(bellman):
        if lambda_:
            breakpoints.append(_breakpoint(model.layer, lambda_, lines.at(lambda_)))
        reward, cost = model.user_signs([bellman.at_start(column) for column in lines.values])
        vertex = Vertex(cost, reward, partial(_policy, model, lines.policy))
        if vertices[-1:] != [vertex]:  # a change at a state that is never reached makes no corner
            vertices.append(vertex)
        if values:
            named = StateValues(model, lines.values, range(model.state_count))
            pieces.append(Piece(to_rational(lambda_), to_rational(end), vertex.policy, named))
    if constraint.at_least:
        vertices.reverse()
    return Frontier(tuple(breakpoints), tuple(vertices), tuple(pieces) if values else None)
