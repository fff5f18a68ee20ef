"""Exact solutions of a sparse square system, with few gcds of long numbers.

Most of a sparse basis can be solved by substitution. Where that gets stuck, we treat an unknown as
a parameter and go on, so that each unknown becomes an affine form in the k parameters. The k
equations that were never used then make a dense system for them, which FLINT solves. A triangular
matrix has k = 0, and a full one k = n − 1.

A form c₀ + c₁t₁ + … + cₖtₖ is held as a polynomial, which FLINT adds and scales in one call. Short
numbers are kept in lowest terms. Once they grow long, their gcds take most of the time, and we
start again with denominators that are shared and never reduced.
"""

from collections.abc import Iterable, Mapping, Sequence
from itertools import chain
from operator import mul
from typing import NamedTuple, TypeAlias

from flint import fmpq, fmpq_poly, fmpz, fmpz_mat, fmpz_poly

from exactcmdp.arithmetic.column import Column
from exactcmdp.arithmetic.rationals import common_denominator
from exactcmdp.support import memory

Line: TypeAlias = Mapping[int, fmpq]  # the entries of a row or of a column, by index

_ZERO, _ONE = fmpq(0), fmpq(1)
# Lowest terms were 2 to 4 times as fast on short numbers, about even at 1,000 to 3,000 bits,
# and made a whole solve twice as slow at 12,000.
_SHORT_BITS = 1024


class SingularError(ArithmeticError):
    """The columns are linearly dependent."""


class _Plan(NamedTuple):
    pivots: list[tuple[int, int]]  # in order, an equation and the unknown that it gives
    parameters: list[int]
    unused: list[int]  # equations

    def transposed(self) -> "_Plan":
        return _Plan([(j, i) for i, j in reversed(self.pivots)], self.unused, self.parameters)


class LinearSystem:
    """A square matrix B, given by its columns {row: entry}. Solving may raise SingularError.

    >>> B = LinearSystem([{0: fmpq(2), 1: fmpq(1)}, {1: fmpq(3)}])
    >>> list(B.solve([fmpq(2), fmpq(2)])), list(B.solve_transposed([fmpq(2), fmpq(2)]))
    ([1, 1/3], [2/3, 2/3])
    """

    def __init__(self, columns: Sequence[Line]) -> None:
        self._columns = [{i: entry for i, entry in column.items() if entry} for column in columns]
        self._rows: list[dict[int, fmpq]] = [{} for _ in columns]
        for j, column in enumerate(self._columns):
            for i, entry in column.items():
                self._rows[i][j] = entry
        self._plan = _plan(self._rows, self._columns)

    def solve(self, b: Sequence[fmpq]) -> Column:
        """The x with B·x = b."""
        return _solve(self._rows, b, self._plan)

    def solve_transposed(self, c: Sequence[fmpq]) -> Column:
        """The y with y·B = c."""
        return _solve(self._columns, c, self._plan.transposed())


def _plan(rows: Sequence[Line], columns: Sequence[Line]) -> _Plan:
    """The order of substitution, and the unknowns that must become parameters.

    Each step takes the equation with the fewest open unknowns. It gives one of them, and the others
    become parameters.
    """
    plan, unknown = _Plan([], [], []), set(range(len(columns)))
    counts = list(map(len, rows))
    ready = [i for i, count in enumerate(counts) if count == 1]
    while unknown:
        if not ready:
            if not any(counts):  # the unknowns that are left stand in no equation
                raise SingularError
            ready.append(counts.index(min(filter(None, counts))))
        if not counts[i := ready.pop()]:
            continue
        # The unknowns that stand in the most equations free the most as parameters.
        found = sorted(unknown.intersection(rows[i]), key=lambda j: (len(columns[j]), j))
        plan.pivots.append((i, found[0]))
        plan.parameters.extend(found[1:])
        unknown.difference_update(found)
        for j in found:
            for k in columns[j]:
                counts[k] -= 1
                if counts[k] == 1:
                    ready.append(k)
    plan.unused.extend(sorted(set(range(len(rows))).difference(i for i, _ in plan.pivots)))
    return plan


def _solve(equations: Sequence[Line], rhs: Sequence[fmpq], plan: _Plan) -> Column:
    forms = {j: fmpq_poly([0] * place + [1]) for place, j in enumerate(plan.parameters, start=1)}

    def rest(i: int) -> fmpq_poly:
        form = fmpq_poly(rhs[i])
        for j, entry in equations[i].items():
            if j in forms:
                form -= forms[j] * entry
        return form

    for i, j in plan.pivots:
        if form := rest(i):
            forms[j] = form = form / equations[i][j]
            if form.denom().bit_length() > _SHORT_BITS:
                return _SharedDenominators(equations, rhs, plan).solution()
    t = _roots([rest(i).numer() for i in plan.unused])
    x = [(fmpz(0), fmpz(1))] * len(rhs)
    for j, form in forms.items():
        x[j] = sum(map(mul, form.numer().coeffs(), t.numerators)), form.denom()
    common = Column.of_ratios(x)
    return Column(common.numerators, common.denominator * t.denominator)


def _roots(forms: Sequence[fmpz_poly]) -> Column:
    """(1, t₁, …, tₖ), where the parameters t make all k forms zero."""
    matrix = fmpz_mat([[form[place + 1] for place in range(len(forms))] for form in forms])
    try:
        t = matrix.solve(fmpz_mat([[-form[0]] for form in forms])).entries() if forms else []
    except ZeroDivisionError:
        raise SingularError from None
    return Column.of_ratios([(x.p, x.q) for x in [_ONE, *t]])


class _Term(NamedTuple):
    """An equation solved for one unknown: it equals free + factor·inputs/denominator."""

    free: fmpq_poly
    factor: fmpq
    inputs: fmpz_poly


class _SharedDenominators:
    """Unknowns at one depth of the substitution share a denominator, a multiple of those before."""

    def __init__(self, equations: Sequence[Line], rhs: Sequence[fmpq], plan: _Plan) -> None:
        self._equations, self._rhs, self._plan = equations, rhs, plan
        self._places = {j: place for place, j in enumerate(plan.parameters, start=1)}
        self._forms: dict[int, fmpz_poly] = {}  # the numerators of the unknowns that are not zero
        self._over: dict[int, int] = {}  # the depth whose denominator each is over
        self._denominators = [fmpz(1)]
        self._lifts: dict[int, fmpz] = {}  # from a depth's denominator to the last

    def solution(self) -> Column:
        checked_bits = 0
        for pivots in self._by_depth():
            terms = [self._term(i, j) for i, j in pivots]
            forms, denominator = self._combine(terms)
            for (_, j), form in zip(pivots, forms, strict=True):
                if form:
                    self._forms[j], self._over[j] = form, len(self._denominators)
            self._denominators.append(denominator)
            self._lifts.clear()
            if denominator.bit_length() > checked_bits:  # asking takes a millisecond, so not often
                checked_bits = denominator.bit_length() * 5 // 4
                # Each unknown ends as k + 1 numbers of that length, and then one of twice as much.
                count = len(self._rhs) * (len(self._places) + 3)
                memory.require_room(count, checked_bits, "the simplex's values")
        t = _roots([self._combine([self._term(i, None)])[0][0] for i in self._plan.unused])
        weights, last = t.numerators, self._denominators[-1]
        numerators = [fmpz(0)] * len(self._rhs)
        for j, form in zip(self._forms, self._lifted(self._forms), strict=True):
            numerators[j] = sum(map(mul, form.coeffs(), weights))
        for j, place in self._places.items():
            numerators[j] = weights[place] * last
        return Column(tuple(numerators), last * t.denominator)

    def _by_depth(self) -> list[list[tuple[int, int]]]:
        depths = [0] * len(self._rhs)
        groups: list[list[tuple[int, int]]] = []
        for i, j in self._plan.pivots:
            depths[j] = 1 + max(map(depths.__getitem__, self._equations[i]))
            if depths[j] > len(groups):
                groups.append([])
            groups[depths[j] - 1].append((i, j))
        return groups

    def _lifted(self, unknowns: Iterable[int]) -> list[fmpz_poly]:
        """The numerators of these unknowns, brought over the latest denominator."""
        last = len(self._denominators) - 1
        for j in unknowns:
            if (depth := self._over[j]) != last:
                if depth not in self._lifts:
                    self._lifts[depth] = self._denominators[last] // self._denominators[depth]
                self._forms[j], self._over[j] = self._forms[j] * self._lifts[depth], last
        return list(map(self._forms.__getitem__, unknowns))

    def _term(self, i: int, unknown: int | None) -> _Term:
        """Equation i solved for `unknown`, or else its residual."""
        equation = self._equations[i]
        pivot = _ONE if unknown is None else equation[unknown]
        coefficients = [self._rhs[i], *(-equation.get(j, _ZERO) for j in self._places)]
        free = fmpq_poly(coefficients) / pivot
        if not (known := [j for j in equation if j in self._forms]):
            return _Term(free, _ZERO, fmpz_poly())
        # Entries often share a long factor. Taking out the first leaves short multipliers.
        first = equation[known[0]]
        ratios = fmpq_poly([equation[j] / first for j in known])
        inputs = sum(map(mul, self._lifted(known), ratios.numer().coeffs()), fmpz_poly())
        return _Term(free, -first / (pivot * ratios.denom()), inputs)

    def _combine(self, terms: Sequence[_Term]) -> tuple[list[fmpz_poly], fmpz]:
        """The terms' numerators over one denominator, which is a multiple of the last."""
        last = self._denominators[-1]
        frees = common_denominator(term.free.denom() for term in terms)
        growth = common_denominator(term.factor.q for term in terms)
        growth *= frees // frees.gcd(last * growth)
        lift = last * growth // frees
        forms = [
            (free * frees).numer() * lift + inputs * (factor * growth).p
            for free, factor, inputs in terms
        ]
        # An early unknown, times a long entry such as γ¹⁰⁰⁰, needs none of the later growth.
        # Left in, such factors would make the denominators grow as the square of the depth.
        spare = growth
        for numerator in chain.from_iterable(form.coeffs() for form in forms):
            if (spare := spare.gcd(numerator)) == 1:
                return forms, last * growth
        return [form // spare for form in forms], last * (growth // spare)
