"""The master problem of column generation, exactly and in floats.

    max Σ wₖ·R(πₖ)   such that   Σ wₖ·Cᵢ(πₖ) ≤ Bᵢ,   Σ wₖ = 1,   w ≥ 0

Solving it gives weights and a bar: another policy would help if weights·(R, C, …) > bar. The
weights are (1, −μ), or (0, −μ) while the policies so far cannot meet the budgets.
"""

from collections.abc import Sequence

import numpy as np
from flint import fmpq

from exactcmdp.lp.bases import artificial, slack
from exactcmdp.lp.simplex import Infeasible, LinearProgram, Optimal, maximise
from exactcmdp.planning.steps import Floats

_NOISE = 2.0**-44  # 256 roundings: in floats, anything smaller relative to its terms counts as 0
_PIVOTS = 50  # for each row and solve. It only ends a cycle.


class Master:
    def __init__(self, budgets: Sequence[fmpq], basis: Sequence[int] | None = None) -> None:
        self.budgets = budgets
        self.totals: list[Sequence[fmpq]] = []
        self.basis = None if basis is None else tuple(basis)
        self._columns: list[dict[int, fmpq]] = []

    def add(self, totals: Sequence[fmpq]) -> None:
        self.totals.append(totals)
        self._columns.append({i: x for i, x in enumerate([*totals[1:], fmpq(1)]) if x})

    def solve(self) -> tuple[Optimal | Infeasible, list[fmpq], fmpq]:
        """The answer so far, the weights and the bar."""
        rewards, rhs = [totals[0] for totals in self.totals], [*self.budgets, fmpq(1)]
        program = LinearProgram(rewards, self._columns, rhs, frozenset(range(len(self.budgets))))
        answer = maximise(program, self.basis)
        assert isinstance(answer, Optimal | Infeasible)  # the weights sum to 1
        self.basis = answer.basis
        if isinstance(answer, Optimal):
            return answer, [fmpq(1), *(-y for y in answer.duals[:-1])], answer.duals[-1]
        return answer, [fmpq(0), *(-y for y in answer.farkas[:-1])], answer.farkas[-1]


def dot(weights: Sequence[fmpq], totals: Sequence[fmpq]) -> fmpq:
    return sum((w * x for w, x in zip(weights, totals, strict=True)), fmpq(0))


class FloatMaster:
    """A dense simplex. Its variables are the m artificials, the m slacks, and then the policies."""

    def __init__(self, budgets: Floats, first: Floats) -> None:
        m = self._m = len(budgets)
        self._budgets = budgets
        self._lines = np.vstack([-np.eye(m, m + 1), np.eye(m, m + 1)])  # one for each variable
        self._rewards = np.zeros(2 * m)
        self.add(first)
        self._basis = np.append(np.arange(m) + m * (first[1:] <= budgets), 2 * m)

    def add(self, totals: Floats) -> None:
        self._lines = np.vstack([self._lines, np.append(totals[1:], 1)])
        self._rewards = np.append(self._rewards, totals[0])

    @property
    def basis(self) -> list[int]:
        """In the exact master's numbering."""
        m = self._m
        names = [*map(artificial, range(m)), *map(slack, range(m))]
        return [names[k] if k < 2 * m else k - 2 * m for k in self._basis.tolist()]

    def solve(self) -> tuple[Floats, float]:
        """The weights and the bar. It may raise LinAlgError."""
        m, basis, lines = self._m, self._basis, self._lines
        size = max(np.abs(lines).max(), np.abs(self._rewards).max())
        # A budget far out of reach would drown the others in its rounding errors.
        rhs = np.append(self._budgets.clip(-2 * size, 2 * size), 1)
        inverse = np.linalg.inv(lines[basis].T)
        for _ in range(_PIVOTS * (m + 1)):
            values = inverse @ rhs
            spent = (basis < m) & (values <= _NOISE * size)
            if spent.any():  # an artificial at 0 gives way to its row's slack
                basis[spent] += m
                inverse[spent] *= -1
            feasible = basis.min() >= m
            costs = self._rewards if feasible else -1.0 * (np.arange(len(lines)) < m)
            y = costs[basis] @ inverse
            gains = costs - lines @ y
            gains[:m] = gains[basis] = 0
            entering = gains.argmax()
            falls = inverse @ lines[entering]
            blocking = np.flatnonzero(falls > 1e-9)
            if gains[entering] <= _NOISE * size * (feasible + np.abs(y).max()) or not len(blocking):
                break
            leaving = blocking[(values[blocking].clip(0) / falls[blocking]).argmin()]
            pivot_row = inverse[leaving] / falls[leaving]
            inverse -= falls[:, None] * pivot_row
            inverse[leaving], basis[leaving] = pivot_row, entering
        if not np.isfinite(y).all():
            raise np.linalg.LinAlgError
        return np.append(float(feasible), -y[:-1].clip(0)), y[-1]
