"""A general revised simplex method in exact rationals. It knows nothing of MDPs.

It maximises c·x over x ≥ 0, with each row Aᵢ·x ≤ bᵢ or Aᵢ·x = bᵢ. A ≤ row has a slack eᵢ and an
artificial variable −eᵢ; an = row has an artificial ±eᵢ, with the sign of bᵢ. Phase 1 minimises the
artificials' sum. An artificial never enters, and one that has reached 0 leaves as soon as a pivot
would move it, so a redundant row simply keeps its artificial.

The entering column is the one of largest reduced cost. That rule can cycle, so when a basis comes
back, Bland's rule takes over until the objective rises. The method ends: artificials leave only
finitely often, a stall among finitely many bases repeats one, and Bland's rule cannot cycle.
"""

import heapq
import itertools
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from operator import mul
from typing import TypeAlias

from flint import fmpq, fmpz

from exactcmdp.lp.sparse_lu import SingularError, SparseLU
from exactcmdp.model import Column
from exactcmdp.progress import track

# One variable a row: a column's index, or a negative number that depends on a row alone. So a
# basis stays valid when columns are appended, and a caller may renumber its columns.
Basis: TypeAlias = tuple[int, ...]

_ZERO, _ONE = fmpq(0), fmpq(1)


@dataclass(frozen=True)
class LinearProgram:
    """Maximise objective·x over x ≥ 0. Rows in `inequalities` are ≤ rhs, and the others = rhs."""

    objective: Sequence[fmpq]
    columns: Sequence[Mapping[int, fmpq]]  # {row: entry}
    rhs: Sequence[fmpq]
    inequalities: frozenset[int] = frozenset()


@dataclass(frozen=True)
class Optimal:
    """A basic optimum, and y with y·Aⱼ ≥ cⱼ for all j, y ≥ 0 on ≤ rows, and y·b = value."""

    value: fmpq
    x: dict[int, fmpq]  # the positive entries
    duals: list[fmpq]
    basis: Basis


@dataclass(frozen=True)
class Infeasible:
    """A y with y·Aⱼ ≥ 0 for all j, y ≥ 0 on ≤ rows, and y·b < 0."""

    farkas: list[fmpq]
    basis: Basis


@dataclass(frozen=True)
class Unbounded:
    """The program is feasible, stays so along `ray`, and its objective rises along it."""

    ray: dict[int, fmpq]  # the positive entries


def maximise(lp: LinearProgram, basis: Basis | None = None) -> Optimal | Infeasible | Unbounded:
    """Solve exactly, from an earlier result's `basis` unless that is singular or infeasible.

    >>> columns = [{0: fmpq(2), 1: fmpq(1)}, {0: fmpq(1), 1: fmpq(3)}]
    >>> lp = LinearProgram([fmpq(1), fmpq(1)], columns, [fmpq(1), fmpq(1)], frozenset({0, 1}))
    >>> best = maximise(lp)
    >>> best.value, best.x, best.duals
    (3/5, {0: 2/5, 1: 1/5}, [2/5, 1/5])
    """
    simplex = _Simplex(lp)
    if basis is None or not simplex.start_from(basis):
        for crash in (_triangular_columns(lp), {}):  # the second always succeeds
            if simplex.start_around(crash):
                break
    pivots = iter(track(itertools.count(), "simplex pivots"))
    while True:
        next(pivots)
        if result := simplex.step():
            return result


def _slack(row: int) -> int:
    return -2 * row - 1


def _artificial(row: int) -> int:
    return -2 * row - 2


def _row_of(variable: int) -> int:
    return (-variable - 1) // 2


def _is_artificial(variable: int) -> bool:
    return variable < 0 and variable % 2 == 0


def _triangular_columns(lp: LinearProgram) -> dict[int, int]:
    """A crash basis, {= row: column}. Each column that it places saves a pivot of phase 1.

    Best objective first, it takes a column that touches one uncovered = row, with the sign of bᵢ.
    """
    uncovered = [
        {i for i, entry in column.items() if entry and i not in lp.inequalities}
        for column in lp.columns
    ]
    touching: list[list[int]] = [[] for _ in lp.rhs]
    for j, rows in enumerate(uncovered):
        for i in rows:
            touching[i].append(j)
    ready = sorted((-lp.objective[j], j) for j, rows in enumerate(uncovered) if len(rows) == 1)
    placed = {}
    while ready:
        _, j = heapq.heappop(ready)
        for i in list(uncovered[j]):  # none, if another column has covered it since
            if (lp.columns[j][i] < 0) == (lp.rhs[i] < 0):
                placed[i] = j
                for k in touching[i]:
                    uncovered[k].remove(i)
                    if len(uncovered[k]) == 1:
                        heapq.heappush(ready, (-lp.objective[k], k))
    return placed


class _Simplex:
    """A basis, its factorisation, and the values of its variables, which are never negative."""

    def __init__(self, lp: LinearProgram) -> None:
        self._lp = lp
        self._may_enter = [*sorted(map(_slack, lp.inequalities)), *range(len(lp.columns))]
        self._integer_columns: dict[int, Column] = {}
        self._stalled_at: set[int] = set()  # hashes: a collision only starts Bland's rule early
        self._bland = False

    def start_from(self, variables: Iterable[int]) -> bool:
        """Take this basis, and say whether it is usable."""
        self._basis = list(variables)
        rows = range(len(self._lp.rhs))
        known = {*self._may_enter, *map(_artificial, rows)}
        if len(self._basis) != len(rows) or not known.issuperset(self._basis):
            return False
        try:
            self._factorise()
        except SingularError:
            return False
        self._values = self._factors.solve(self._lp.rhs)
        return all(value >= 0 for value in self._values)

    def start_around(self, crash: Mapping[int, int]) -> bool:
        """Complete triangular columns with slacks, or with artificials where those do not do."""
        lp = self._lp
        basis = [
            _slack(i) if i in lp.inequalities else crash.get(i, _artificial(i))
            for i in range(len(lp.rhs))
        ]
        return self.start_from(basis) or self.start_from(
            _artificial(i) if self._values[i] < 0 and i in lp.inequalities else j
            for i, j in enumerate(basis)
        )

    def step(self) -> Optimal | Infeasible | Unbounded | None:
        """Pivot once, or return the answer."""
        basic = dict(zip(self._basis, self._values, strict=True))
        feasible = not any(value for j, value in basic.items() if _is_artificial(j))
        duals = self._factors.solve_transposed([self._cost(j, feasible) for j in self._basis])
        entering = self._entering(duals, feasible)
        if entering is None:
            if not feasible:
                return Infeasible(duals, tuple(self._basis))
            value = sum(map(mul, duals, self._lp.rhs), _ZERO)
            return Optimal(value, _positive_columns(basic), duals, tuple(self._basis))
        column = self._column(entering)
        falls = self._factors.solve([column.get(i, _ZERO) for i in range(len(duals))])
        leaving = self._leaving(falls)
        if leaving is None:
            ray = {j: -fall for j, fall in zip(self._basis, falls, strict=True)}
            return Unbounded(_positive_columns(ray | {entering: _ONE}))
        self._pivot(entering, leaving, falls)
        return None

    def _column(self, variable: int) -> Mapping[int, fmpq]:
        if variable >= 0:
            return self._lp.columns[variable]
        row = _row_of(variable)
        lowers = row in self._lp.inequalities or self._lp.rhs[row] < 0
        return {row: -_ONE if _is_artificial(variable) and lowers else _ONE}

    def _cost(self, variable: int, feasible: bool) -> fmpq:
        if feasible:
            return self._lp.objective[variable] if variable >= 0 else _ZERO
        return -_ONE if _is_artificial(variable) else _ZERO

    def _factorise(self) -> None:
        # Afresh at each pivot: in exact arithmetic an update's entries are as long as a solution's,
        # while a sparse basis has factors that are mostly the program's own short numbers.
        self._factors = SparseLU([self._column(j) for j in self._basis])

    def _improving(self, duals: Sequence[fmpq], feasible: bool) -> Iterator[tuple[int, fmpz, fmpz]]:
        """In order, each (j, p, q) whose reduced cost is a fixed positive multiple of p/q > 0."""
        y, basic = Column.of(duals), set(self._basis)
        for j in self._may_enter:
            if j in basic:
                continue
            column, cost = self._column(j), self._cost(j, feasible)
            if (entries := self._integer_columns.get(j)) is None:
                entries = self._integer_columns[j] = Column.of(column.values())
            price = sum(map(mul, map(y.numerators.__getitem__, column), entries.numerators))
            if (gain := cost.p * entries.denominator * y.denominator - cost.q * price) > 0:
                yield j, gain, cost.q * entries.denominator

    def _entering(self, duals: Sequence[fmpq], feasible: bool) -> int | None:
        best, best_p, best_q = None, fmpz(0), fmpz(1)
        for j, p, q in self._improving(duals, feasible):
            if self._bland:
                return j
            if p * best_q > best_p * q:
                best, best_p, best_q = j, p, q
        return best

    def _leaving(self, falls: Sequence[fmpq]) -> int | None:
        """The position that blocks first. Ties go to an artificial, then to the lowest variable."""
        blocking = [
            (value / fall, not _is_artificial(j), j, position)
            for position, (j, value, fall) in enumerate(
                zip(self._basis, self._values, falls, strict=True)
            )
            if fall > 0 or (fall and not value and _is_artificial(j))
        ]
        return min(blocking)[-1] if blocking else None

    def _pivot(self, entering: int, leaving: int, falls: Sequence[fmpq]) -> None:
        if length := self._values[leaving] / falls[leaving]:
            pairs = zip(self._values, falls, strict=True)
            self._values = [value - length * fall if fall else value for value, fall in pairs]
            self._stalled_at.clear()
            self._bland = False
        self._basis[leaving], self._values[leaving] = entering, length
        visited = hash(frozenset(self._basis))
        self._bland |= visited in self._stalled_at
        self._stalled_at.add(visited)
        self._factorise()


def _positive_columns(values: Mapping[int, fmpq]) -> dict[int, fmpq]:
    return {j: values[j] for j in sorted(values) if j >= 0 and values[j]}
