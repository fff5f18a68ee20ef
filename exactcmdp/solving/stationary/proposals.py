"""Policy iteration in floats. It only proposes, so an error here costs time and nothing else."""

from collections.abc import Iterable, Sequence

import numpy as np
from flint import fmpq

from exactcmdp.arithmetic.column import Column
from exactcmdp.arithmetic.rationals import to_fmpq
from exactcmdp.arithmetic.scaling import exponent_of, scaled_floats
from exactcmdp.planning.steps import Floats, Indexes
from exactcmdp.solving.stationary.bellman import Bellman, Choices
from exactcmdp.solving.stationary.equations import solve_in_floats

# Floats lose a digit for each 9 of γ. Nearer to 1 they plan with this 1 − γ instead, which leaves
# them half of their digits, and the best policy seldom changes any more.
_LEAST_GAP = fmpq(1, 2**26)
_TIE = 2.0**-44  # of the largest value: a smaller advantage is taken for rounding noise
_NEAR_TIE = 2.0**-24  # a smaller one may be due to the error in the multipliers
_FAR_BITS = 64  # a row that loses 2⁶⁴ times the greatest gain is never played
# Sweeps of value iteration between two linear solves. With 0, 8, 24 and 64, a proposal takes 0.26,
# 0.14, 0.11 and 0.14 s on 500 random states, and 2.3, 0.48, 0.30 and 0.29 s on a 30 × 30 grid.
_SWEEPS = 24
_ROUNDS = 100
# With 3 successors a row, dense solves are twice as fast as sparse ones at 500 states, and even at
# about 900.
_DENSE_STATES = 900
_JITTER = 2.0**-16  # far above the master problem's tolerance, and far below a payoff


class FloatIteration:
    """Column c is held divided by 2**exponents[c]. Each call starts from the last one's policy."""

    def __init__(self, bellman: Bellman) -> None:
        model, self._moves = bellman.model, bellman.moves
        gap = 1 - to_fmpq(model.discount)
        gamma, alpha = 1 - float(max(gap, _LEAST_GAP)), float(model.smoothing)
        stretch = Column.of([max(gap, _LEAST_GAP) / gap])  # how much the true totals are larger
        shift = exponent_of([stretch]) - 1
        self._stretch = scaled_floats(stretch.numerators, stretch.denominator, shift)[0]
        exponents = [exponent_of([column]) for column in bellman.payoffs]
        self.exponents = [e + shift for e in exponents]
        scaled = zip(bellman.payoffs, exponents, strict=True)
        self._payoffs = np.array([scaled_floats(c.numerators, c.denominator, e) for c, e in scaled])
        self._allowed = np.ones(len(model.transitions), bool)

        chances = self._moves.weights / self._moves.totals.repeat(self._moves.lengths)
        self._entries = gamma * (1 - alpha) * chances.astype(float)
        self._spread = gamma * alpha / model.state_count
        self._start = np.zeros(model.state_count)
        self._start[list(model.start.successors)] = [w / model.start.total for w in model.start[1]]
        self._first_rows = np.array(model.layer.starts[:-1])
        self._state_of = np.array(model.layer.state_of)
        self._dense: Floats | None = None
        if model.state_count <= _DENSE_STATES:
            self._dense = np.full((len(self._state_of), model.state_count), self._spread)
            rows = np.arange(len(self._state_of)).repeat(self._moves.lengths)
            self._dense[rows, self._moves.successors] += self._entries

        self.policy: Indexes = self._first_rows
        self._advantages = np.zeros(len(self._state_of))
        self._size = 0.0  # of the largest value
        self._values = np.zeros((model.state_count, len(self._payoffs)))

    def break_ties_among(self, rows: Iterable[int]) -> None:
        """From now on play only these rows, with a little noise on their rewards."""
        self._allowed[:] = False
        self._allowed[list(rows)] = True
        self._payoffs[0] += _JITTER * np.random.default_rng(0).random(len(self._allowed))

    def _q(self, payoff: Floats, values: Floats) -> Floats:
        if self._dense is not None and self._dense.size < 16 * len(self._entries):
            return payoff + self._dense @ values
        terms = values[self._moves.successors] * self._entries
        expected: Floats = np.add.reduceat(terms, self._moves.offsets)
        return payoff + expected + self._spread * float(values.sum())

    def _greedy(self, q: Floats, tie: float) -> Indexes:
        """Each state's first row within `tie` of its best, so that ties always fall one way."""
        near = q >= np.maximum.reduceat(q, self._first_rows)[self._state_of] - tie
        return np.minimum.reduceat(np.where(near, np.arange(len(q)), len(q)), self._first_rows)

    def _evaluate(self, policy: Indexes, payoffs: Floats) -> Floats:
        S, sides = len(policy), payoffs[:, policy].T
        if self._dense is not None:
            return np.linalg.solve(np.eye(S) - self._dense[policy], sides).astype(float)
        entries, offsets = self._entries.tolist(), self._moves.offsets
        equations = []
        for row, side in zip(policy.tolist(), sides.tolist(), strict=True):
            successors = self._moves.rows[row].successors
            own = entries[offsets[row] : offsets[row] + len(successors)]
            equation = dict(zip(successors, own, strict=True))
            equation |= {~c: b for c, b in enumerate(side) if b}
            equations.append(equation | {S: self._spread} if self._spread else equation)
        if self._spread:
            equations.append(dict.fromkeys(range(S), 1.0))
        return solve_in_floats(equations, len(payoffs))[:S]

    def propose(self, weights: Floats) -> tuple[Choices, Floats]:
        """A policy that looks best for weights·(reward, cost, …), and its totals."""
        payoff = np.where(self._allowed, weights @ self._payoffs, -np.inf)
        q = self._q(payoff, self._values @ weights)
        for _ in range(_ROUNDS):
            for _ in range(_SWEEPS):
                q = self._q(payoff, np.maximum.reduceat(q, self._first_rows))
            self.policy = self._greedy(q, _TIE * np.abs(q[self._allowed]).max())
            self._values = self._evaluate(self.policy, self._payoffs)
            self._size = (np.abs(self._values) @ np.abs(weights)).max()
            q = self._q(payoff, self._values @ weights)
            self._advantages = q - q[self.policy][self._state_of]
            if self._advantages.max() <= 2 * _TIE * self._size:
                break
        return tuple(self.policy.tolist()), self._stretch * self._start @ self._values

    def look_ahead(self, advantages: Sequence[fmpq], start: Choices) -> Choices:
        """Iterate from `start`, with some policy's exact advantages as the rewards.

        They have the same optimal policies as the true rewards, and what the values had in common
        is gone from them. So floats now see differences that were too small for them before.
        """
        gains = Column.of(advantages).numerators
        top = max(gains)
        payoff = np.array(scaled_floats([max(g, -top << _FAR_BITS) for g in gains], top, 0))
        policy = np.array(start)
        for _ in range(_ROUNDS):
            values = self._evaluate(policy, payoff[None])[:, 0]
            q = self._q(payoff, values)
            best = self._greedy(q, 0)
            is_better = q[best] > q[policy] + _TIE * np.abs(values).max()
            if not is_better.any():
                break
            policy = np.where(is_better, best, policy)
        return tuple(policy.tolist())

    def nearly_tied(self, rows: Iterable[int]) -> list[int]:
        """Those of `rows` that are about as good as the last policy's own, the best first."""
        near = [row for row in rows if self._advantages[row] >= -_NEAR_TIE * self._size]
        return sorted(near, key=lambda row: (-self._advantages[row], row))
