"""Policy iteration in floats. It only proposes, so an error here costs time and nothing else."""

from collections.abc import Iterable

import numpy as np
from flint import fmpq

from exactcmdp.discounted.bellman import Bellman, Choices
from exactcmdp.discounted.equations import solve_in_floats
from exactcmdp.model import Column
from exactcmdp.planning.floats import exponent_of, scaled_floats
from exactcmdp.planning.steps import Floats, Indexes
from exactcmdp.rationals import to_fmpq

# Floats lose a digit for each 9 of γ. Nearer to 1 they plan with this 1 − γ instead, which leaves
# them half of their digits, and the best policy seldom changes any more.
_LEAST_GAP = fmpq(1, 2**26)
_TIE = 2.0**-44  # of the largest value: a smaller advantage is taken for rounding noise
_NEAR_TIE = 2.0**-24  # a smaller one may be due to the error in the multipliers
_SWEEPS = 24  # of value iteration, between two linear solves
_ROUNDS = 100
_DENSE_STATES = 1000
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
        return payoff + expected + self._spread * values.sum()

    def _greedy(self, q: Floats, tie: float) -> Indexes:
        """Each state's first row within `tie` of its best, so that ties always fall one way."""
        near = q >= np.maximum.reduceat(q, self._first_rows)[self._state_of] - tie
        return np.minimum.reduceat(np.where(near, np.arange(len(q)), len(q)), self._first_rows)

    def _evaluate(self, policy: Indexes) -> Floats:
        S, sides = len(policy), self._payoffs[:, policy].T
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
        return solve_in_floats(equations, len(self._payoffs))[:S]

    def propose(self, weights: Floats) -> tuple[Choices, Floats]:
        """A policy that looks best for weights·(reward, cost, …), and its totals."""
        payoff = np.where(self._allowed, weights @ self._payoffs, -np.inf)
        q = self._q(payoff, self._values @ weights)
        for _ in range(_ROUNDS):
            for _ in range(_SWEEPS):
                q = self._q(payoff, np.maximum.reduceat(q, self._first_rows))
            self.policy = self._greedy(q, _TIE * np.abs(q[self._allowed]).max())
            self._values = self._evaluate(self.policy)
            self._size = (np.abs(self._values) @ np.abs(weights)).max()
            q = self._q(payoff, self._values @ weights)
            self._advantages = q - q[self.policy][self._state_of]
            if self._advantages.max() <= 2 * _TIE * self._size:
                break
        return tuple(self.policy.tolist()), self._stretch * self._start @ self._values

    def nearly_tied(self, rows: Iterable[int]) -> list[int]:
        """Those of `rows` that are about as good as the last policy's own, the best first."""
        near = [row for row in rows if self._advantages[row] >= -_NEAR_TIE * self._size]
        return sorted(near, key=lambda row: (-self._advantages[row], row))
