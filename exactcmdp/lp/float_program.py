"""A linear program's columns in float64. They propose bases, and prove some columns useless."""

import math
from collections.abc import Collection, Sequence
from itertools import chain
from typing import Any

import numpy as np
from flint import fmpq

from exactcmdp.arithmetic.column import Column
from exactcmdp.arithmetic.scaling import exponent_of, scaled_floats
from exactcmdp.lp.highs_thread import run_highs
from exactcmdp.lp.linear_system import Line
from exactcmdp.planning.steps import Floats

_OPTIONS = {
    "output_flag": False,
    "presolve": "off",  # it saved nothing on occupancy LPs, and leaves no basis if infeasible
    "solver": "simplex",
    "small_matrix_value": 1e-12,  # the least that HiGHS allows
    "primal_feasibility_tolerance": 1e-9,
    "dual_feasibility_tolerance": 1e-9,
}
# HiGHS may pivot this often for each row and column. A cap on time would not be repeatable.
_ITERATIONS = 20


def floats_of(values: Collection[fmpq]) -> Floats:
    """The values as floats, each within one ulp, and infinite past the range of floats."""
    try:
        return np.fromiter(map(float, values), float, len(values))
    except OverflowError:
        limit = fmpq(2) ** 1000
        return np.array(
            [float(x) if abs(x) < limit else math.inf * (1 if x > 0 else -1) for x in values]
        )


class FloatProgram:
    def __init__(self, columns: Sequence[Line], height: int) -> None:
        self._lengths = np.fromiter(map(len, columns), np.int32, len(columns))
        self._column_of = np.arange(len(columns)).repeat(self._lengths)
        self._row_of = np.fromiter(chain.from_iterable(columns), np.int32, len(self._column_of))
        self._entries = floats_of([*chain.from_iterable(column.values() for column in columns)])
        self._height = height

    def _sums(self, terms: Floats) -> Floats:
        return np.bincount(self._column_of, terms, len(self._lengths)).astype(float)

    @np.errstate(all="ignore")
    def reduced_costs(self, costs: Floats, duals: Column) -> tuple[Floats, Floats, int]:
        """Estimates of each (cⱼ − y·Aⱼ)/2^e, bounds on their errors, and e.

        We choose e so that every |yᵢ|/2^e ≤ 1. With u = 2⁻⁵², converting c, A and y costs u each,
        relatively, and n products and their sum with c cost (n + 1)·u/2 in any order. So
        (n + 8)·u·(|c| + Σ|y·A|) bounds the error with room for its own rounding. Underflow, and
        cutting y to 128 bits, add less than 2⁻¹⁰⁰·(1 + Σ|A|) + 2⁻¹⁰⁰⁰/2^e. Overflow gives an
        infinite bound or NaN, and neither proves anything.
        """
        e = exponent_of([duals])
        y = np.array(scaled_floats(duals.numerators, duals.denominator, e))
        terms, scaled = self._entries * y[self._row_of], np.ldexp(costs, -e)
        rounding = (self._lengths + 8) * 2.0**-52 * (np.abs(scaled) + self._sums(np.abs(terms)))
        underflow = 2.0**-100 * (1 + self._sums(np.abs(self._entries))) + np.ldexp(2.0**-1000, -e)
        return scaled - self._sums(terms), rounding + underflow, e

    @np.errstate(all="ignore")
    def solve(
        self, costs: Floats, bounds: tuple[Floats, Floats], rhs: Floats, basis: Collection[int]
    ) -> tuple[list[int], list[int], bool] | None:
        """HiGHS on max costs·x, A·x = rhs, within the bounds, from the `basis` if there is one.

        It gives its last basis, as columns and the rows that these leave uncovered, and whether it
        found the program infeasible. None means that it failed.
        """
        import highspy  # 20 ms, which small programs never pay

        largest = np.zeros(self._height)
        np.maximum.at(largest, self._row_of, np.abs(self._entries))
        largest[largest == 0] = 1
        entries, rhs = self._entries / largest[self._row_of], rhs / largest
        if not all(np.isfinite(part).all() for part in (entries, rhs, costs)):
            return None
        if not basis:  # HiGHS's tolerances are absolute. With a basis, the caller has scaled these.
            costs, rhs = (part / (np.abs(part).max() or 1) for part in (costs, rhs))
        solver: Any = highspy.Highs()  # type: ignore[no-untyped-call]
        for option, value in _OPTIONS.items():
            solver.setOptionValue(option, value)
        width, Status = len(costs), highspy.HighsBasisStatus
        solver.setOptionValue("simplex_iteration_limit", _ITERATIONS * (width + self._height))
        starts = (self._lengths.cumsum() - self._lengths).astype(np.int32)
        shape = width, self._height, len(entries), int(highspy.MatrixFormat.kColwise)
        objective = int(highspy.ObjSense.kMaximize), 0.0, costs
        matrix = starts, self._row_of, entries, np.zeros(width, np.int32)  # no integer columns
        solver.passModel(*shape, *objective, *bounds, rhs, rhs, *matrix)
        if basis:
            start = highspy.HighsBasis()
            start.col_status = [
                Status.kBasic if j in basis else Status.kLower for j in range(width)
            ]
            start.row_status = [Status.kLower] * self._height
            solver.setBasis(start)
        run_highs(solver)
        if not (found := solver.getBasis()).valid:
            return None
        columns, rows = (
            [k for k, status in enumerate(statuses) if status == Status.kBasic]
            for statuses in (found.col_status, found.row_status)
        )
        return columns, rows, solver.getModelStatus() == highspy.HighsModelStatus.kInfeasible
