"""Exact values and advantages in a discounted model.

The *advantage* of a row is Q − V: what is gained by playing it once, and the policy afterwards. A
policy is optimal from every state exactly when no row has a positive advantage.
"""

from collections.abc import Mapping, Sequence
from operator import mul
from typing import TypeAlias

import numpy as np
from flint import fmpq, fmpz

from exactcmdp.arithmetic.column import Column
from exactcmdp.arithmetic.rationals import common_denominator, to_fmpq
from exactcmdp.errors import InputError
from exactcmdp.model import DiscountedModel
from exactcmdp.planning.steps import Moves
from exactcmdp.policy.stationary import Plays
from exactcmdp.solving.stationary.equations import Equation, solve_exactly

Choices: TypeAlias = tuple[int, ...]  # a deterministic policy: each state's row

_ZERO, _ONE = fmpq(0), fmpq(1)


def surely(choices: Choices) -> list[Mapping[int, fmpq]]:
    return [{row: _ONE} for row in choices]


def weighted(weights: Sequence[fmpq], columns: Sequence[Column]) -> Column:
    """Σ weight·column."""
    factors = Column.of(weights)
    common = common_denominator(column.denominator for column in columns)
    scaled = [
        w * (common // c.denominator) for w, c in zip(factors.numerators, columns, strict=True)
    ]
    entries = zip(*(column.numerators for column in columns), strict=True)
    sums = tuple(sum(map(mul, scaled, entry), fmpz(0)) for entry in entries)
    return Column(sums, common * factors.denominator)


class Bellman:
    """The operator V ↦ payoff + γ·((1−α)·P·V + α·mean(V)) of one model."""

    def __init__(self, model: DiscountedModel) -> None:
        if model.discount == 1:
            raise InputError("undiscounted totals cannot be solved yet")
        self.model, self.layer = model, model.layer
        self.payoffs = (model.layer.reward, *model.layer.costs)
        self.moves = Moves(model.transitions, model.state_count)
        gamma, alpha = to_fmpq(model.discount), to_fmpq(model.smoothing)
        self.follow = gamma * (1 - alpha)  # the weight of P·V
        self.spread = gamma * alpha / model.state_count  # the weight of ΣV

    def values(self, plays: Plays, payoffs: Sequence[Column]) -> list[Column]:
        """Each payoff's total from every state, over one denominator."""
        equations = [self._equation(rows, payoffs) for rows in plays]
        if self.spread:  # ΣV is one more unknown, so that the others stay sparse
            equations.append(dict.fromkeys(range(len(plays)), _ONE))
        solved = solve_exactly(equations, len(payoffs))
        return [Column(x.numerators[: len(plays)], x.denominator) for x in solved]

    def _equation(self, rows: Mapping[int, fmpq], payoffs: Sequence[Column]) -> Equation[fmpq]:
        equation = {len(self.layer.states): self.spread} if self.spread else {}
        for row, p in rows.items():
            successors, weights, total = self.model.transitions[row]
            terms = {~c: p * x[row] for c, x in enumerate(payoffs) if x.numerators[row]}
            if unit := p * self.follow / total:
                terms.update(zip(successors, map(unit.__mul__, weights), strict=True))
            equation |= terms | {j: equation[j] + terms[j] for j in equation.keys() & terms.keys()}
        return equation

    def at_start(self, values: Column) -> fmpq:
        states, weights, total = self.model.start
        summed = sum((values.numerators[s] * w for s, w in zip(states, weights, strict=True)), 0)
        return fmpq(summed, values.denominator * total)

    def advantages(
        self, payoff: Column, values: Column, rows: Sequence[int] | None = None
    ) -> list[fmpq]:
        """Of `rows`, or of all, times `values.denominator`: that spares a long gcd for each."""
        rows = range(len(payoff)) if rows is None else rows
        if not rows:
            return []
        V, state_of = values.numerators, self.layer.state_of
        sums = self.moves.weighted_sums(np.array(rows), np.array(V, object)[:, None])[:, 0]
        unit, smoothed = fmpq(values.denominator, payoff.denominator), self.spread * sum(V, 0)
        return [
            unit * payoff.numerators[row]
            + self.follow * fmpq(expected, self.model.transitions[row].total)
            + smoothed
            - V[state_of[row]]
            for row, expected in zip(rows, sums, strict=True)
        ]

    def reached(self, plays: Plays) -> set[int]:
        """The states of positive occupancy."""
        if self.spread:
            return set(range(len(plays)))
        found = set(self.model.start.successors)
        waiting = list(found) if self.follow else []
        while waiting:
            for row in plays[waiting.pop()]:
                new = set(self.model.transitions[row].successors) - found
                found |= new
                waiting += new
        return found


def switched(
    bellman: Bellman, policy: Choices, gains: Sequence[fmpq] | Sequence[tuple[fmpq, fmpq]]
) -> Choices:
    """Each state's row of greatest gain, and its present one if that is among them."""
    rows_of = bellman.layer.rows_of
    return tuple(max(row, *rows_of(s), key=gains.__getitem__) for s, row in enumerate(policy))
