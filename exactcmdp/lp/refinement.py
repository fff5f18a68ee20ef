"""A starting basis from floats, improved by iterative refinement.

A float solver's basis can be wrong by less than floats can see: a variable at −10⁻³⁰⁰, say. So we
value the basis exactly, move the origin to its solution, take its reduced costs as the objective,
and magnify both until the largest errors are about 1. That is the same program in other
coordinates, where floats see what to mend. Nothing here decides anything.
"""

from collections.abc import Sequence
from contextlib import suppress
from itertools import count, islice

import numpy as np
from flint import fmpq, fmpz

from exactcmdp.arithmetic.column import Column
from exactcmdp.arithmetic.scaling import exponent_of, scaled_floats
from exactcmdp.lp.bases import BasicSolution, Basis, StandardForm, artificial
from exactcmdp.lp.float_program import FloatProgram, floats_of
from exactcmdp.lp.linear_system import SingularError
from exactcmdp.lp.long_floats import improved_basis
from exactcmdp.planning.steps import Floats
from exactcmdp.support.progress import track

# The cap on rounds is this, or one for every 4 rows: where breakpoints converge, a round settles
# only a few.
_ROUNDS = 50
# A program of up to this many rows times columns fits a dense tableau. Where refinement fails on
# it, it goes on in floats of these many bits.
_DENSE_CELLS, _LONG_FLOATS = 2**16, (512, 4096)
_ROUNDS_TO_FEASIBILITY = 3
_FAR_BITS = 20  # a magnified number is cut to 2²⁰, so that errors of size 1 beside it still count
_RELIABLE = 2.0**20  # an estimate this many times its error bound needs no exact value


def float_start(form: StandardForm, floats: FloatProgram) -> BasicSolution | None:
    """The last basis that floats reach, or None if they find none."""
    is_small = len(form.lp.rhs) * len(form.lp.columns) <= _DENSE_CELLS
    at = _refined(form, floats, gives_up_early=is_small)
    for bits in _LONG_FLOATS if is_small else ():
        if at and at.entering() is not None:
            with suppress(SingularError):
                at = BasicSolution(form, improved_basis(form, at.variables, bits))
    return at


def _refined(
    form: StandardForm, floats: FloatProgram, *, gives_up_early: bool
) -> BasicSolution | None:
    at: BasicSolution | None = None
    view, seen = _View(form, floats), set()

    def what_is_left() -> str:
        return at.what_is_left() if at else ""

    rounds = islice(count(1), max(_ROUNDS, len(form.lp.rhs) // 4))
    for done in track(rounds, "refining a float basis", note=what_is_left):
        basis = view.best_basis(at.variables if at else ())
        if not basis or frozenset(basis) in seen:
            break
        seen.add(frozenset(basis))
        try:
            at = BasicSolution(form, basis)
        except SingularError:
            break
        if at.entering() is None:
            break
        if gives_up_early and done >= _ROUNDS_TO_FEASIBILITY and not at.feasible:
            break
        view.centre_on(at)
    return at


class _View:
    """The program as floats see it. Its arrays follow the order of `form.variables`."""

    def __init__(self, form: StandardForm, floats: FloatProgram) -> None:
        self._form, self._floats = form, floats
        self._places = {j: place for place, j in enumerate(form.variables)}
        self._artificial = np.arange(len(self._places)) >= len(form.may_enter)
        self._costs, self._rhs = form.float_costs, floats_of(form.lp.rhs)
        self._lower = np.zeros(len(self._places))
        self._held = self._artificial  # the variables that must end at 0
        self._phase_2 = True
        # Units, as powers of two. A side without errors keeps its unit, or they would come back.
        self._value_exponent: int | None = None
        self._cost_exponent: int | None = None

    def best_basis(self, start: Basis) -> Basis:
        """An optimal basis in floats, or else that of phase 1. Empty if HiGHS fails."""
        basis, infeasible = self._ask(self._costs, np.where(self._held, self._lower, np.inf), start)
        if infeasible:
            self._phase_2, self._cost_exponent = False, None
            costs = np.where(self._artificial, -1.0, 0.0)
            basis, _ = self._ask(costs, np.full_like(self._lower, np.inf), basis)
        return basis

    def _ask(self, costs: Floats, upper: Floats, start: Basis) -> tuple[Basis, bool]:
        places = {self._places[j] for j in start}
        found = self._floats.solve(costs, (self._lower, upper), self._rhs, places)
        columns, rows, infeasible = found or ([], [], False)
        return (*(self._form.variables[k] for k in columns), *map(artificial, rows)), infeasible

    def centre_on(self, at: BasicSolution) -> None:
        basic = [self._places[j] for j in at.variables]
        levels = list(zip(self._artificial[basic], at.values.numerators, strict=True))
        self._phase_2 |= not any(is_artificial and x > 0 for is_artificial, x in levels)
        self._held = self._artificial.copy()
        if self._phase_2:
            self._centre_costs(self._form.float_costs, at.phase_2_duals, basic)
        else:  # an artificial in the basis may stay positive, and is then no error
            self._held[basic] = False
            duals = at.system.solve_transposed([fmpq(-int(a)) for a, _ in levels])
            self._centre_costs(np.zeros_like(self._lower), duals, basic)
        held = self._held[basic]
        errors = [abs(x) for (_, x), h in zip(levels, held, strict=True) if x < 0 or (x and h)]
        self._centre_values(at.values, errors, basic)

    def _centre_values(self, x: Column, errors: Sequence[fmpz], basic: Sequence[int]) -> None:
        if errors:
            self._value_exponent = _exponent(max(errors), x.denominator)
        elif self._value_exponent is None:
            self._value_exponent = exponent_of([x])
        self._lower, self._rhs = np.zeros_like(self._lower), np.zeros_like(self._rhs)
        self._lower[basic] = [
            -_in_units(p, x.denominator, self._value_exponent) for p in x.numerators
        ]

    def _centre_costs(self, costs: Floats, y: Column, basic: Sequence[int]) -> None:
        form = self._form
        estimates, errors, e = self._floats.reduced_costs(costs, y)
        ignored = self._artificial.copy()
        ignored[basic] = True
        unsure = np.flatnonzero(~(ignored | (estimates < -_RELIABLE * errors)))
        exact = [form.reduced_cost(form.variables[place], y, self._phase_2) for place in unsure]
        if (top := max(exact, default=fmpq(0))) > 0:
            self._cost_exponent = _exponent(top.p, top.q * y.denominator)
        elif self._cost_exponent is None:
            self._cost_exponent = e
        with np.errstate(all="ignore"):
            costs = np.ldexp(estimates, e - self._cost_exponent).clip(-(2.0**_FAR_BITS))
        costs[ignored] = 0
        costs[unsure] = [_in_units(d.p, d.q * y.denominator, self._cost_exponent) for d in exact]
        self._costs = costs


def _exponent(p: fmpz, q: fmpz) -> int:
    return p.bit_length() - q.bit_length()


def _in_units(p: fmpz, q: fmpz, exponent: int) -> float:
    """p/q/2^exponent, cut to ±2^_FAR_BITS."""
    if p and _exponent(p, q) - exponent > _FAR_BITS:
        return 2.0**_FAR_BITS if p > 0 else -(2.0**_FAR_BITS)
    return scaled_floats([p], q, exponent)[0]
