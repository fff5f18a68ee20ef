"""A linear program in standard form, and what one basis says of it exactly.

A ≤ row gets a slack eᵢ and an artificial variable −eᵢ. An = row gets an artificial ±eᵢ, with the
sign of bᵢ. A solution is feasible when no variable is negative and every artificial is 0.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import compress
from operator import mul
from typing import TypeAlias

import numpy as np
from flint import fmpq, fmpz

from exactcmdp.arithmetic.column import Column
from exactcmdp.lp.float_program import FloatProgram, floats_of
from exactcmdp.lp.linear_system import Line, LinearSystem
from exactcmdp.planning.filters import filters_enabled
from exactcmdp.planning.steps import Floats

# One variable a row: a column's index, or a negative number that depends on a row alone. So a
# basis stays valid when columns are appended, and a caller may renumber its columns.
Basis: TypeAlias = tuple[int, ...]

_ZERO, _ONE = fmpq(0), fmpq(1)
# On a random occupancy LP, exact pivots took 8 ms at 14 rows, 35 at 22 and 200 at 44. From floats
# it took 3, 7 and 14 ms, and 20 more to import HiGHS.
_FLOAT_ROWS = 25


@dataclass(frozen=True)
class LinearProgram:
    """Maximise objective·x over x ≥ 0. Rows in `inequalities` are ≤ rhs, and the others = rhs."""

    objective: Sequence[fmpq]
    columns: Sequence[Mapping[int, fmpq]]  # {row: entry}
    rhs: Sequence[fmpq]
    inequalities: frozenset[int] = frozenset()


def slack(row: int) -> int:
    return -2 * row - 1


def artificial(row: int) -> int:
    return -2 * row - 2


def _row_of(variable: int) -> int:
    return (-variable - 1) // 2


def is_artificial(variable: int) -> bool:
    return variable < 0 and variable % 2 == 0


class StandardForm:
    """The program with its slacks and artificials, so that every row is an equation."""

    def __init__(self, lp: LinearProgram) -> None:
        self.lp = lp
        self.may_enter = [*sorted(map(slack, lp.inequalities)), *range(len(lp.columns))]
        self.variables = [*self.may_enter, *map(artificial, range(len(lp.rhs)))]
        self._integer_columns: dict[int, Column] = {}
        self.floats = None
        if len(lp.rhs) >= _FLOAT_ROWS:
            self.floats = FloatProgram(list(map(self.column, self.variables)), len(lp.rhs))

    def column(self, variable: int) -> Line:
        if variable >= 0:
            return self.lp.columns[variable]
        row = _row_of(variable)
        lowers = row in self.lp.inequalities or self.lp.rhs[row] < 0
        return {row: -_ONE if is_artificial(variable) and lowers else _ONE}

    def cost(self, variable: int) -> fmpq:
        return self.lp.objective[variable] if variable >= 0 else _ZERO

    @cached_property
    def float_costs(self) -> Floats:
        return floats_of(list(map(self.cost, self.variables)))

    def reduced_cost(self, variable: int, duals: Column, phase_2: bool = True) -> fmpq:
        """The exact reduced cost, times the duals' denominator."""
        column, cost = self.column(variable), self.cost(variable) if phase_2 else _ZERO
        if (entries := self._integer_columns.get(variable)) is None:
            entries = self._integer_columns[variable] = Column.of(column.values())
        price = sum(map(mul, map(duals.numerators.__getitem__, column), entries.numerators))
        return cost * duals.denominator - fmpq(price, entries.denominator)

    def candidates(self, duals: Column, phase_2: bool) -> Iterable[int]:
        """The variables that may enter, less those whose reduced cost floats prove negative."""
        if not (self.floats and filters_enabled()):
            return self.may_enter
        costs = self.float_costs if phase_2 else np.zeros(len(self.variables))
        estimates, errors, _ = self.floats.reduced_costs(costs, duals)
        return compress(self.may_enter, ~(estimates < -errors))


class BasicSolution:
    """A basis, with the `values` of its `variables` and its `duals`. May raise SingularError.

    Unless it is `feasible`, the duals are those of phase 1.
    """

    def __init__(
        self, form: StandardForm, variables: Iterable[int], values: Column | None = None
    ) -> None:
        self._form, self.variables = form, tuple(variables)
        self.system = LinearSystem(list(map(form.column, self.variables)))
        self.values = values or self.system.solve(form.lp.rhs)
        self._levels = list(zip(self.variables, self.values.numerators, strict=True))
        self._violations = sum(bool(x < 0 or (x and is_artificial(j))) for j, x in self._levels)
        self.feasible = not self._violations

    @cached_property
    def phase_2_duals(self) -> Column:
        return self.system.solve_transposed(list(map(self._form.cost, self.variables)))

    @cached_property
    def duals(self) -> Column:
        if self.feasible:
            return self.phase_2_duals
        costs = [_ONE if x < 0 else -_ONE if is_artificial(j) else _ZERO for j, x in self._levels]
        return self.system.solve_transposed(costs)

    @cached_property
    def _gains(self) -> dict[int, fmpq]:
        """In order, the reduced costs that are not negative, all times one positive number."""
        form, basic = self._form, set(self.variables)
        outside = (j for j in form.candidates(self.duals, self.feasible) if j not in basic)
        gains = ((j, form.reduced_cost(j, self.duals, self.feasible)) for j in outside)
        return {j: gain for j, gain in gains if gain >= 0}

    def objective(self) -> fmpq:
        b, y = Column.of(self._form.lp.rhs), self.duals
        return fmpq(sum(map(mul, y.numerators, b.numerators)), y.denominator * b.denominator)

    def slack_of(self, row: int) -> fmpq:
        basic = slack(row) in self.variables
        return self.values[self.variables.index(slack(row))] if basic else _ZERO

    def is_only_optimum(self) -> bool:
        return self.feasible and all(self.values.numerators) and not self._gains

    def what_is_left(self) -> str:
        if not self.feasible:
            return f"{self._violations:,} rows are not met"
        return f"{sum(map(bool, self._gains.values())):,} columns can still improve it"

    def entering(self, bland: bool = False) -> int | None:
        """The first improving variable by Bland's rule, and otherwise the first of the best."""
        improving = (j for j, gain in self._gains.items() if gain)
        if bland:
            return next(improving, None)
        return max(improving, key=self._gains.__getitem__, default=None)

    def leaving(self, falls: Column) -> int | None:
        """The position that blocks first. Ties go to an artificial, then to the lowest variable."""
        blocking = sorted(
            (not is_artificial(j), j, position, abs(x), abs(fall))
            for position, ((j, x), fall) in enumerate(
                zip(self._levels, falls.numerators, strict=True)
            )
            if fall and ((fall > 0) == (x >= 0) or (not x and is_artificial(j)))
        )
        first, first_x, first_fall = None, fmpz(1), fmpz(0)
        for _, _, position, x, fall in blocking:
            if x * first_fall < first_x * fall:
                first, first_x, first_fall = position, x, fall
        return first
