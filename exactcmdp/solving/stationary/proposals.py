"""Policy iteration in floats. It only proposes, so an error here costs time and nothing else.

At γ = 1 a tie or a rounding error can close a cycle, so `Bellman.policy_among` checks each policy.
"""

from collections.abc import Iterable
from contextlib import suppress
from functools import cached_property
from typing import Any

import numpy as np
from flint import fmpq

from exactcmdp.arithmetic.column import Column
from exactcmdp.arithmetic.rationals import to_fmpq
from exactcmdp.arithmetic.scaling import exponent_of, scaled_floats
from exactcmdp.planning.floats import FloatMoves
from exactcmdp.planning.steps import Floats, Indexes, numbers
from exactcmdp.solving.stationary.bellman import Bellman, Choices
from exactcmdp.solving.stationary.lifting import Stalled, factorised
from exactcmdp.solving.stationary.ordered_sweep import OrderedSweep
from exactcmdp.support import progress

# Floats lose a digit for each 9 of γ. Nearer to 1 they plan with this 1 − γ instead, which leaves
# them half of their digits, and the best policy seldom changes any more.
_LEAST_GAP = fmpq(1, 2**26)
_TIE = 2.0**-44  # of the largest value: a smaller advantage is taken for rounding noise
_LEAK = 2.0**-48  # 1 − γ for γ = 1: less than a tie, but no system is singular
_NEAR_TIE = 2.0**-24  # a smaller one may be due to the error in the multipliers
# Sweeps of value iteration between two linear solves. With 0, 8, 24 and 64, a proposal takes 0.26,
# 0.14, 0.11 and 0.14 s on 500 random states, and 2.3, 0.48, 0.30 and 0.29 s on a 30 × 30 grid.
_SWEEPS = 24
_ROUNDS = 100
_QUICK_ROUNDS = 6  # after so many, a large model is also swept in order
_JITTER = 2.0**-16  # far above the master problem's tolerance, and far below a payoff
_HUGE = 2.0**200


class FloatIteration:
    """Column c is held divided by 2**exponents[c]. Each call starts from the last one's policy."""

    def __init__(self, bellman: Bellman) -> None:
        self._bellman, self._step, model = bellman, bellman.step, bellman.model
        gap, alpha = 1 - to_fmpq(model.discount), float(model.smoothing)
        gamma = 1 - (float(max(gap, _LEAST_GAP)) if gap else _LEAK)
        stretch = Column.of([max(gap, _LEAST_GAP) / gap if gap else 1])  # true totals over ours
        shift = exponent_of([stretch]) - 1
        self._stretch = scaled_floats(stretch.numerators, stretch.denominator, shift)[0]
        exponents = [exponent_of([column]) for column in bellman.payoffs]
        self.exponents = [e + shift for e in exponents]
        self._payoffs = np.zeros((len(exponents), len(model.transitions)))
        for floats, column, e in zip(self._payoffs, bellman.payoffs, exponents, strict=True):
            paid = np.flatnonzero(amounts := numbers(column.numerators))
            floats[paid] = scaled_floats(amounts[paid].tolist(), column.denominator, e)
        self._allowed = np.ones(len(model.transitions), bool)

        self._moves = FloatMoves(bellman.moves)
        self._follow, self._spread = gamma * (1 - alpha), gamma * alpha / model.state_count
        self._start = np.zeros(model.state_count)
        self._start[list(model.start.successors)] = [w / model.start.total for w in model.start[1]]

        self.policy: Indexes = bellman.policy_among(self._allowed)
        self._advantages = np.zeros(len(self._allowed))
        self._size = 0.0  # of the largest value
        self._values = np.zeros((model.state_count, len(self._payoffs)))
        if not gap:  # from 0, sweeps would favour cycles that only put off a loss
            self._values = self._evaluate(self.policy, self._payoffs)

    def break_ties_among(self, rows: Iterable[int]) -> None:
        """From now on play only these rows, with a little noise on their rewards."""
        self._allowed = self._bellman.mask(rows)
        noise = _JITTER * np.random.default_rng(0).random(len(self._allowed))
        self._payoffs[0] += -noise if self._bellman.is_undiscounted else noise  # no cycle may gain
        if self._bellman.is_undiscounted:
            self.policy = self._bellman.policy_among(self._allowed)
            self._values = self._evaluate(self.policy, self._payoffs)

    def _q(self, payoff: Floats, values: Floats) -> Floats:
        q = payoff + self._moves.times(self._follow * values)
        return q + self._spread * float(values.sum()) if self._spread else q

    def _most(self, q: Floats) -> Floats:
        return np.maximum.reduceat(q, self._step.starts)

    @cached_property
    def _matrix(self) -> Any:
        """I − γ·(1−α)·P, with a line for each row. A large model's is sparse."""
        moves, step = self._bellman.moves, self._step
        lines = np.r_[step.rows, step.rows.repeat(moves.lengths)]
        columns, shape = np.r_[step.state_of, moves.successors], (len(step.rows), moves.width)
        entries = np.r_[np.ones(len(step.rows)), -self._follow * self._moves.probabilities]
        if self._bellman.is_large:
            from scipy.sparse import csr_array

            return csr_array((entries, (lines, columns)), shape)
        return np.bincount(lines * shape[1] + columns, entries, np.prod(shape)).reshape(shape)

    def _evaluate(self, policy: Indexes, payoffs: Floats) -> Floats:
        """values[state, payoff], or 0 where floats fail."""
        matrix, sides = self._matrix[policy], payoffs[:, policy].T
        if self._spread:  # smoothing adds to all states alike, so one more column accounts for it
            sides = np.c_[sides, np.full(len(policy), self._spread)]
        x: Floats = np.zeros_like(sides)
        with suppress(Stalled, np.linalg.LinAlgError), np.errstate(all="ignore"):
            is_large = self._bellman.is_large
            x = factorised(matrix).solve(sides) if is_large else np.linalg.solve(matrix, sides)
            if self._spread:
                x = x[:, :-1] + x[:, -1:] * x[:, :-1].sum(0) / (1 - x[:, -1].sum())
        return np.where(np.abs(x) < _HUGE, x, 0)[:, : len(payoffs)]

    @cached_property
    def _ordered_sweep(self) -> OrderedSweep:
        return OrderedSweep(self._bellman, self._follow * self._moves.probabilities)

    def _hastened(self, payoff: Floats, values: Floats, rounds: int) -> Floats:
        """A policy's values, or better ones once the iteration has proved slow."""
        if rounds < _QUICK_ROUNDS or not self._bellman.is_large:
            return values
        return self._ordered_sweep(payoff + self._spread * float(values.sum()), values)

    def propose(self, weights: Floats) -> tuple[Choices, Floats]:
        """A policy that looks best for weights·(reward, cost, …), and its totals."""
        payoff = np.where(self._allowed, weights @ self._payoffs, -np.inf)
        q, state_of, before = self._q(payoff, self._values @ weights), self._step.state_of, -np.inf
        for rounds in progress.track(iter(range(_ROUNDS)), "policy iteration in floats"):
            for _ in range(_SWEEPS):
                q = self._q(payoff, self._most(q))
            # The first of the rows that tie, so that ties always fall one way.
            near = q >= self._most(q)[state_of] - _TIE * np.abs(q[self._allowed]).max()
            self.policy = self._bellman.policy_among(near, self.policy)
            self._values = self._evaluate(self.policy, self._payoffs)
            self._size = (np.abs(self._values) @ np.abs(weights)).max()
            q = self._q(payoff, values := self._values @ weights)
            self._advantages = q - q[self.policy][state_of]
            if self._advantages.max() <= 2 * _TIE * self._size or values.sum() <= before:
                break
            before, q = values.sum(), self._q(payoff, self._hastened(payoff, values, rounds))
        return tuple(self.policy.tolist()), self._stretch * self._start @ self._values

    def look_ahead(self, advantages: Floats, start: Indexes) -> Choices:
        """Iterate from `start`, with some policy's exact advantages as the rewards.

        They have the same optimal policies as the true rewards, and what the values had in common
        is gone from them. So floats now see differences that were too small for them before.
        """
        policy, step = start, self._step
        for rounds in range(_ROUNDS):
            values = self._evaluate(policy, advantages[None])[:, 0]
            values = self._hastened(advantages, values, rounds)
            most = self._most(q := self._q(advantages, values))
            is_better = most > q[policy] + _TIE * np.abs(values).max()
            better = np.where(is_better, step.first(q == most[step.state_of]), policy)
            if is_better.any() and self._bellman.is_undiscounted:
                better = self._bellman.policy_among(self._bellman.mask(better), policy)
            if (better == policy).all():
                break
            policy = better
        return tuple(policy.tolist())

    def leaning(self, other: Choices) -> Choices:
        """The last policy, with the rows of `other` wherever they tie with its own."""
        ties = self._advantages[list(other)] >= -2 * _TIE * self._size
        rows = self._bellman.mask(np.where(ties, other, self.policy))
        return tuple(self._bellman.policy_among(rows, self.policy).tolist())

    def by_effect(self, base: Choices, rows: list[int]) -> list[int]:
        """`rows`, by how much each would change the costs of `base`. For a large model."""
        policy, state_of = np.array(base), self._step.state_of
        values = self._evaluate(policy, self._payoffs[1:])
        q = np.array(list(map(self._q, self._payoffs[1:], values.T))).reshape(-1, len(state_of))
        with suppress(Stalled):
            visits = factorised(self._matrix[policy]).solve(self._start + self._spread, "T")
            effects = visits[state_of] * np.abs(q - values.T[:, state_of]).sum(0)
            return sorted(rows, key=lambda row: -effects[row])
        return rows

    def nearly_tied(self, rows: Iterable[int]) -> list[int]:
        """Those of `rows` that are about as good as the last policy's own, the best first."""
        near = [row for row in rows if self._advantages[row] >= -_NEAR_TIE * self._size]
        return sorted(near, key=lambda row: (-self._advantages[row], row))
