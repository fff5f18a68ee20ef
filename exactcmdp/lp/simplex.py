"""A general revised simplex method in exact rationals. It knows nothing of MDPs.

It maximises c·x over x ≥ 0, with each row Aᵢ·x ≤ bᵢ or Aᵢ·x = bᵢ. Phase 1 minimises the sum of the
artificial variables and of the amounts by which others are negative, so any basis can start it. An
artificial never enters, and one that has reached 0 leaves as soon as a pivot would move it, so a
redundant row simply keeps its artificial.

The entering column is the one of largest reduced cost. That rule can cycle, so when a basis comes
back, Bland's rule takes over until the objective rises. The method ends: artificials leave only
finitely often, a stall among finitely many bases repeats one, and Bland's rule cannot cycle.

A large program starts from a float solver's basis. Each pivot and each answer is decided exactly.
"""

import heapq
import itertools
from collections.abc import Mapping
from dataclasses import dataclass

from flint import fmpq

from exactcmdp.lp.bases import BasicSolution, StandardForm, artificial, slack
from exactcmdp.lp.bases import Basis as Basis
from exactcmdp.lp.bases import LinearProgram as LinearProgram
from exactcmdp.lp.linear_system import SingularError
from exactcmdp.lp.refinement import float_start
from exactcmdp.support.progress import track

_ZERO, _ONE = fmpq(0), fmpq(1)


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
    end = final_basis(lp, basis)
    if isinstance(end, Unbounded):
        return end
    if not end.feasible:
        return Infeasible(list(end.duals), end.variables)
    x = _positive_columns(dict(zip(end.variables, end.values, strict=True)))
    return Optimal(end.objective(), x, list(end.duals), end.variables)


def final_basis(
    lp: LinearProgram, basis: Basis | None = None, *, floats_break_ties: bool = True
) -> BasicSolution | Unbounded:
    """As `maximise`, but it puts nothing in lowest terms, which can take longer than solving.

    Without `floats_break_ties`, a float start is used only if it finds the one optimal basis, so
    the result is always the one that the exact pivots would reach.
    """
    form = StandardForm(lp)
    start = None if basis is None else _usable(form, basis)
    if start is None and form.floats:
        start = float_start(form, form.floats)
        if start and not (floats_break_ties or start.is_only_optimum()):
            start = None
    at = start or _crash_start(form)

    def what_is_left() -> str:
        return at.what_is_left()

    stalled_at: set[int] = set()  # hashes: a collision only starts Bland's rule early
    bland = False
    for _ in track(itertools.count(), "simplex pivots", note=what_is_left):
        if (entering := at.entering(bland)) is None:
            break
        column = form.column(entering)
        falls = at.system.solve([column.get(i, _ZERO) for i in range(len(lp.rhs))])
        if (leaving := at.leaving(falls)) is None:
            ray = dict(zip(at.variables, -falls, strict=True))
            return Unbounded(_positive_columns(ray | {entering: _ONE}))
        if moves := at.values.numerators[leaving]:
            stalled_at, bland = set(), False
        variables = *at.variables[:leaving], entering, *at.variables[leaving + 1 :]
        at = BasicSolution(form, variables, None if moves else at.values)
        visited = hash(frozenset(at.variables))
        bland |= visited in stalled_at
        stalled_at.add(visited)
    return at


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


def _usable(form: StandardForm, variables: Basis) -> BasicSolution | None:
    """The basic solution of these variables. None if they are no basis, or one is negative."""
    if len(variables) != len(form.lp.rhs) or not set(form.variables).issuperset(variables):
        return None
    try:
        at = BasicSolution(form, variables)
    except SingularError:
        return None
    return at if all(x >= 0 for x in at.values.numerators) else None


def _crash_start(form: StandardForm) -> BasicSolution:
    """Complete triangular columns with slacks, or with artificials where those do not do."""
    inequalities, rows = form.lp.inequalities, range(len(form.lp.rhs))
    for crash in (_triangular_columns(form.lp), {}):
        basis = [slack(i) if i in inequalities else crash.get(i, artificial(i)) for i in rows]
        at = BasicSolution(form, basis)
        negative = {i for i in rows if at.values.numerators[i] < 0}
        if negative <= inequalities:  # as it always is without the crash
            break
    if negative:
        return BasicSolution(form, (artificial(i) if i in negative else basis[i] for i in rows))
    return at


def _positive_columns(values: Mapping[int, fmpq]) -> dict[int, fmpq]:
    return {j: values[j] for j in sorted(values) if j >= 0 and values[j]}
