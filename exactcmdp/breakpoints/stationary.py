"""The exact frontier of a model without a horizon, by policy iteration with λ as a parameter.

Under one policy, each row's advantage in λ·reward − (1−λ)·cost is a line in λ. The policy stays
optimal until the first of those lines rises through 0, and that λ is the next breakpoint.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import count
from typing import NamedTuple

import numpy as np
from flint import fmpq

from exactcmdp.arithmetic.column import Column
from exactcmdp.arithmetic.rationals import to_rational
from exactcmdp.breakpoints.records import Breakpoint, Frontier, Piece, Tie, Vertex
from exactcmdp.errors import InputError
from exactcmdp.model import DiscountedModel
from exactcmdp.policy.stationary import StationaryPolicy
from exactcmdp.solving.stationary.bellman import Bellman, Choices, surely
from exactcmdp.solving.stationary.proposals import FloatIteration
from exactcmdp.solving.stationary.proved_solution import StateValues
from exactcmdp.solving.stationary.valuation import Valuation
from exactcmdp.support import progress
from exactcmdp.support.display import decimal_text


class _Lines(NamedTuple):
    """A policy, its values, and each row's advantage λ·slope − cost, times one positive number."""

    policy: Choices
    values: Sequence[Column]
    slopes: Sequence[fmpq]
    costs: Sequence[fmpq]

    @classmethod
    def of(cls, bellman: Bellman, policy: Choices) -> "_Lines":
        values = Valuation(bellman, surely(policy), bellman.payoffs).everywhere()
        rewards, costs = (
            bellman.advantages(payoff, column, bellman.step.rows).reduced()
            for payoff, column in zip(bellman.payoffs, values, strict=True)
        )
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
    rows_of = bellman.layer.rows_of

    def reached() -> str:
        return f"at λ = {decimal_text(lambda_)}, on the way to 1"

    for _ in progress.track(count(), "exact frontier", note=reached):
        gains = list(zip(lines.at(lambda_), lines.slopes, strict=True))
        # Each state's row of greatest gain just above λ, and its present one if that is among them.
        better = tuple(
            max(row, *rows_of(s), key=gains.__getitem__) for s, row in enumerate(lines.policy)
        )
        if better != lines.policy:
            lines = _Lines.of(bellman, better)
            continue
        yield lambda_, (end := lines.end()), lines
        if end == 1:
            return
        lambda_ = end


def _policy(model: DiscountedModel, choices: Choices) -> StationaryPolicy:
    return StationaryPolicy(model, surely(choices))


class _Swept(NamedTuple):
    """The model that is swept, and the way back from it to the user's."""

    bellman: Bellman
    states: Sequence[int]  # those that have finite totals
    added: frozenset[int]  # the rows that settle
    policy: Callable[[Choices], StationaryPolicy]

    @classmethod
    def of(cls, model: DiscountedModel) -> "_Swept":
        if model.discount < 1:
            states = range(model.state_count)
            return cls(Bellman(model.canonical()), states, frozenset(), partial(_policy, model))
        from exactcmdp.solving.stationary.settling import Cycles, Settling  # which imports SciPy

        settling = Settling(Cycles(model))
        if not settling.is_possible:
            raise InputError(
                "every policy makes the objective or the cost infinite, so there is no frontier"
            )
        safe = np.flatnonzero(settling.safe).tolist()
        return cls(Bellman(settling.model), safe, settling.added_rows(), settling.greedy_policy)

    def breakpoint(self, lambda_: fmpq, advantages: Sequence[fmpq]) -> Breakpoint:
        layer, ties = self.bellman.layer, []
        for state in self.states:
            best = [row for row in layer.rows_of(state) if not advantages[row]]
            if len(actions := [layer.actions[row] for row in best if row not in self.added]) > 1:
                ties.append(Tie(None, layer.states[state], tuple(actions)))
        # Where settling loses, the rows that it stands for tie all the same, and go round for ever.
        can_count = not any(advantages[row] for row in self.added)
        policies = math.prod(len(tie.actions) for tie in ties) if can_count else None
        return Breakpoint(to_rational(lambda_), policies, tuple(ties))


def frontier(model: DiscountedModel, *, values: bool = False) -> Frontier:
    """Every breakpoint of λ·reward − (1−λ)·cost, and every Pareto vertex.

    `optimal_policies` counts the deterministic stationary policies that are optimal everywhere.
    `values` adds the `pieces` between the breakpoints, each with its policy and value vectors.
    """
    constraint = model.require_one_constraint("the frontier of a model without a horizon")
    swept = _Swept.of(model)
    bellman = swept.bellman
    breakpoints: list[Breakpoint] = []
    vertices: list[Vertex] = []
    pieces: list[Piece] = []
    for lambda_, end, lines in _pieces(bellman):
        if lambda_:
            breakpoints.append(swept.breakpoint(lambda_, lines.at(lambda_)))
        reward, cost = model.user_signs([bellman.at_start(column) for column in lines.values])
        vertex = Vertex(cost, reward, partial(swept.policy, lines.policy))
        if vertices[-1:] != [vertex]:  # a change at a state that is never reached makes no corner
            vertices.append(vertex)
        if values:
            named = StateValues(model, lines.values, swept.states)
            pieces.append(Piece(to_rational(lambda_), to_rational(end), vertex.policy, named))
    if constraint.at_least:
        vertices.reverse()
    return Frontier(tuple(breakpoints), tuple(vertices), tuple(pieces) if values else None)
