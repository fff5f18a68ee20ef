"""The Bellman backup in float64, with a rigorous bound on its error.

Each column is divided by a power of two, so that no payoff exceeds 1 and nothing overflows.
Write u = 2⁻⁵³, and Mₕ = Σ_{t ≥ h} max|payoff at t|, which bounds every policy's |Qₕ|.

The exact backup Q = r + (1−α)·P·V + α·mean(V) averages V, so it passes on V's error unchanged.
Computing it adds, to first order, at most u·Mₕ for each of these roundings:
    n       a dot product with n non-zero terms, in any order, with or without FMA
    α·S′    the mean of S′ values, which is then multiplied by α
    8       converting r, P, α and 1−α; two products and two sums
So errorₕ = errorₕ₊₁ + (n + α·S′ + 8)·u·Mₕ + 2⁻¹⁰⁰. The last term covers underflow. We use
2u for u: that covers the terms of higher order, cutting long integers to 128 bits before they are
divided, and the rounding in the bounds and comparisons themselves.
"""

import math
from collections.abc import Sequence
from fractions import Fraction

import numpy as np

from exactcmdp.arithmetic.scaling import exponent_of, scaled_floats
from exactcmdp.planning.steps import Floats, Moves, Step

ROUNDOFF = 2.0**-52
FLOOR = 2.0**-100
_DENSE_WASTE = 16  # a dense product is about this many times faster an entry
_DENSE_ANYWAY = 4096


class FloatMoves:
    """The product P·V in floats. `probabilities` go with `moves.successors`."""

    def __init__(self, moves: Moves) -> None:
        self._moves = moves
        if moves.common_total < 2**53:
            totals = moves.totals.astype(float).repeat(moves.lengths)
            self.probabilities = moves.weights.astype(float) / totals
        else:  # Python divides integers of any size with one rounding
            exact = moves.weights / moves.totals.repeat(moves.lengths)
            self.probabilities = exact.astype(float)
        self._dense = None
        if len(moves.rows) * moves.width <= _DENSE_WASTE * len(moves.successors) + _DENSE_ANYWAY:
            self._dense = np.zeros((len(moves.rows), moves.width))
            rows = np.arange(len(moves.rows)).repeat(moves.lengths)
            self._dense[rows, moves.successors] = self.probabilities
        elif (entries := moves.padded_entries) is not None:
            is_real = np.arange(len(entries))[:, None] < moves.lengths
            self._by_slot = self.probabilities[entries] * is_real

    def times(self, values: Floats) -> Floats:
        """P·V for each line of `values`, whose last axis is the next step's states."""
        if self._dense is not None:
            return values @ self._dense.T
        if (slots := self._moves.slots) is not None:
            # The first term comes last, as in `reduceat`, so both round alike. Padding adds 0.
            first, *others = (*range(1, len(slots)), 0)
            sums: Floats = values.take(slots[first], axis=-1) * self._by_slot[first]
            for k in others:
                term = values.take(slots[k], axis=-1)
                sums += np.multiply(term, self._by_slot[k], out=term)
            return sums
        terms = values.take(self._moves.successors, axis=-1) * self.probabilities
        return np.add.reduceat(terms, self._moves.offsets, axis=-1)


class FloatBackup:
    """`error[h, c]` bounds the error of column c of any policy's Q at step h, in scaled units."""

    def __init__(self, steps: Sequence[Step], alpha: Fraction, *, one_scale: bool = False) -> None:
        self._steps = steps
        self._alpha, self._keep = float(alpha), float(1 - alpha)
        distinct = set(steps)
        width = len(steps[0].columns)
        if one_scale:
            self.exponents = [exponent_of([c for step in distinct for c in step.columns])] * width
        else:
            self.exponents = [exponent_of([s.columns[c] for s in distinct]) for c in range(width)]
        self._payoffs = {step: self._scaled(step) for step in distinct}
        self._moves = {moves: FloatMoves(moves) for moves in {s.moves for s in distinct} if moves}

        largest = {step: np.abs(payoffs).max(axis=1) for step, payoffs in self._payoffs.items()}
        roundings = {step: self._roundings(step) for step in distinct}
        means = {s: s.moves.width if s.moves and alpha else 0 for s in distinct}
        self._roundings_from = np.cumsum([roundings[s] + means[s] for s in steps[::-1]])[::-1]
        self.magnitude: Floats = np.cumsum([largest[s] for s in steps[::-1]], axis=0)[::-1]
        local = self.magnitude * np.array([[roundings[s] * ROUNDOFF] for s in steps]) + FLOOR
        self.error: Floats = local[::-1].cumsum(axis=0)[::-1]

    def _scaled(self, step: Step) -> Floats:
        pairs = zip(step.columns, self.exponents, strict=True)
        return np.array([scaled_floats(c.numerators, c.denominator, e) for c, e in pairs])

    def _roundings(self, step: Step) -> int:
        if step.moves is None:
            return 1
        return int(step.moves.lengths.max()) + math.ceil(self._alpha * step.moves.width) + 8

    def q(self, h: int, values: Floats | None) -> Floats:
        """Q[…, column, row] from V[…, column, next state], which is None after the last step."""
        step = self._steps[h]
        if step.moves is None or values is None:
            return self._payoffs[step]
        expected = self._expected(step.moves, values)
        expected += self._payoffs[step]
        return expected

    def _expected(self, moves: Moves, values: Floats) -> Floats:
        lines = values.reshape(-1, values.shape[-1])
        expected = self._moves[moves].times(lines)
        if self._alpha:
            expected *= self._keep
            expected += self._alpha * lines.mean(axis=1, keepdims=True)
        return expected.reshape(*values.shape[:-1], -1)

    def sizes(self, h: int, weights: Floats, later: Floats | None) -> Floats:
        """For each row, the backup of |weights|·|payoffs|, from each next state's `later` size."""
        step = self._steps[h]
        sizes: Floats = np.abs(weights) @ np.abs(self._payoffs[step])
        if step.moves is None or later is None:
            return sizes
        return sizes + self._expected(step.moves, later)

    def row_errors(self, h: int, sizes: Floats) -> Floats:
        """A bound on the error of weights·Q in each row, which a penalty elsewhere does not spoil.

        Each rounding counted above is also at most u times the row's own size, but the mean now
        counts as S′ of them. A size is at least the expected size after it, so the counts add up
        over the steps, with one for each weight and two more. Underflow adds under 2⁻⁹⁰⁰.
        """
        count = int(self._roundings_from[h]) + len(self.exponents) + 2
        return count * ROUNDOFF * sizes + 2.0**-900

    def score_error(self, h: int, weights: Floats) -> float:
        """A bound on the error of weights·Q, where each weight was itself rounded once."""
        product_error = (len(weights) + 1) * ROUNDOFF * self.magnitude[h]
        rounding = np.abs(weights) @ (self.error[h] + product_error)
        return float(rounding + FLOOR * self.magnitude[h].sum())
