"""Expressions that Storm evaluates without rounding, in place of those that a file has.

Even when it builds in rationals, Storm evaluates guards, labels, updates and conditions in
doubles, so that `x*0.1 <= 0.3` is false at x = 3. Most expressions can be put in `integers`. Any
other, such as `pow(0.9, x) < 0.5`, becomes a table of its exact values, written as nested
conditions on its integer inputs.

Where the ranges allow too many inputs, the table is *open*: it lists those of the states that Storm
has built, and Storm builds again until no new ones appear. Then every expression was right at
every state that was built, so these are the states of the exact model.
"""

import math
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import groupby, product
from typing import Any

from exactcmdp.errors import InputError, quoted
from exactcmdp.formats.prism.integers import (
    EXACT_BELOW,
    TRUTHS,
    Part,
    Range,
    combined,
    constant_part,
)
from exactcmdp.formats.properties.evaluation import Columns, evaluate, is_exact, literal
from exactcmdp.formats.properties.expressions import (
    COMPARISONS,
    TRUE,
    Expression,
    is_call,
    joined,
    names_in,
    substituted,
    to_text,
)

MAX_TABLE = 10_000
WIDEST: Range = (1 - EXACT_BELOW, EXACT_BELOW - 1)
UNBOUNDED: Range = (-(2**32), 2**32)  # Storm stores such a variable in 32 bits, and checks that

_Inputs = tuple[int, ...]
_Accepts = Callable[[object], bool]  # which values an expression may have where it stands
_IRRATIONAL = ("log", "sin", "cos", "π", "e")


def _is_whole(value: object) -> bool:
    return isinstance(value, int) and abs(value) < EXACT_BELOW


class Rewriter:
    """Each method takes an expression over the variables in `ranges`, and gives one for Storm.

    Its `when` is a condition without which Storm never uses the value, such as an update's guard.
    """

    def __init__(self) -> None:
        self.ranges: dict[str, Range] = {}
        self._met: dict[Expression, set[_Inputs]] = {}  # the inputs of each open table
        self._open: dict[Expression, Part] = {}
        self._tables: dict[tuple[Expression, _Accepts], tuple[Expression | None, list[Any]]] = {}
        self._gaps = 0  # how often a table was used that may lack a value
        self._doubts: dict[tuple[Expression, Expression], _Accepts] = {}
        self._off_states = ""
        self.trapped: set[Expression] = set()  # see `update`

    def integer(self, expression: Expression) -> int:
        """The value of a variable's bound, or the like."""
        if type(value := self._part(expression).given) is not int:
            raise InputError(f"{quoted(to_text(expression))} must be a constant integer")
        return value

    def range_of(self, expression: Expression) -> Range:
        """Bounds on an integer expression."""
        part = self._part(expression, tables=False)
        return part.range if part.is_whole else WIDEST

    def whole(self, expression: Expression, when: Expression = TRUE) -> Expression:
        """For a guard, a label, or the value of an integer or boolean variable."""
        gaps = self._gaps
        part = self._whole(self._part(expression))
        if self._gaps > gaps:
            self._doubt(expression, when, _is_whole)
        assert part.scaled is not None
        return part.scaled

    def update(self, name: str, expression: Expression, when: Expression) -> Expression:
        """For the new value of a variable whose range Storm checks.

        Off the states, a missing value becomes one below that range, so that using it is an error.
        """
        try:
            return self.whole(expression, when)
        except InputError:
            part = self._part(expression, tables=False)
            if not self._off_states or (keys := self._all_inputs(part)) is None:
                raise
        values = _tabulated(part, keys, _is_whole)[1]
        self.trapped.add(expression)
        outside = self.ranges[name][0] - 1
        entries = zip(keys, (x if _is_whole(x) else outside for x in values), strict=True)
        return _tree(part.inputs(), list(entries))

    def initial(self, condition: Expression) -> Expression:
        """For the condition on the initial states, which Storm solves without building any."""
        parts = joined("&", condition, TRUE)[1:]  # type: ignore[index]
        equations = [self._part(x, tables=False).given for x in parts]
        fixed = {
            x[1]: x[2]
            for x in equations
            if isinstance(x, tuple) and x[0] == "=" and x[1] in self.ranges and type(x[2]) is int
        }
        # Knowing those variables keeps the tables of the other parts small.
        others = substituted(condition, lambda name: fixed.get(name, name))
        with self.off_states("the initial condition"):
            return self.whole(joined("&", *(("=", *pair) for pair in fixed.items()), others))

    def real(self, expression: Expression, when: Expression = TRUE) -> Expression:
        """For a probability or a reward. Storm computes those in rationals, but for conditions."""
        gaps = self._gaps
        rewritten = self._real(self._part(expression))
        if self._gaps > gaps:
            self._doubt(expression, when, is_exact)
        return rewritten

    @contextmanager
    def off_states(self, place: str) -> Iterator[None]:
        """Around a place, if one is named, that Storm evaluates elsewhere than at built states.

        No check after the build covers that, so its expressions must need none.
        """
        outer, self._off_states = self._off_states, place or self._off_states
        try:
            yield
        finally:
            self._off_states = outer

    def _doubt(self, expression: Expression, when: Expression, accepts: _Accepts) -> None:
        if self._off_states:
            raise InputError(
                f"{quoted(to_text(expression))} stands in {self._off_states}, and is not known to "
                "have an exact value throughout the variables' ranges; narrow those"
            )
        self._doubts[expression, when] = accepts

    @property
    def has_doubts(self) -> bool:
        return bool(self._doubts)

    def unsettled(self, columns: Columns, names: Sequence[str]) -> str | None:
        """After a build: None if it was exact. Otherwise rewrite and build again; this says why.

        An expression that lacks an exact value at a state where it is used is an error.
        """
        seen = Rewriter()
        for name in self.ranges.keys() & columns.keys():
            if isinstance((values := columns[name])[0], int):
                seen.ranges[name] = min(values), max(values)
                if not all(map(_is_whole, seen.ranges[name])):
                    raise InputError(f"the variable {name} passes 2^53, where Storm rounds it")
        seen.ranges = self.ranges | seen.ranges
        cause = None
        for given, part in self._open.items():
            if given not in self._met and seen._part(given, tables=False).scaled == given:
                continue  # on these states, it is in small integers as it stands
            inputs = [evaluate(x.given, columns, len(names)) for x in part.inputs()]
            met = self._met.setdefault(given, set())
            for name, *values in zip(names, *inputs, strict=True):
                if None not in values and (key := tuple(values)) not in met:
                    met.add(key)
                    cause = f"{quoted(to_text(given))} at state {name}"
        if cause is None:
            self._check(columns, names)
        return cause

    def _check(self, columns: Columns, names: Sequence[str]) -> None:
        for (expression, when), accepts in self._doubts.items():
            values = evaluate(expression, columns, len(names))
            if all(map(accepts, values)):
                continue
            for name, value, used in zip(
                names, values, evaluate(when, columns, len(names)), strict=True
            ):
                if used is not False and not accepts(value):
                    raise InputError(
                        f"{quoted(to_text(expression))} {_fault(value)} at state {name}"
                    )

    def _part(self, expression: Expression, *, tables: bool = True) -> Part:
        if isinstance(expression, str):
            known = expression in self.ranges
            return Part(
                expression, expression if known else None, self.ranges.get(expression, (0, 0))
            )
        if not isinstance(expression, tuple):
            return constant_part(expression)
        operands = [self._part(operand, tables=tables) for operand in expression[1:]]
        if (sign := expression[0]) == "aa" and tables:
            operands[1] = self._whole(operands[1])
        part = combined(sign, *operands)
        if part.scaled is not None or not tables:
            return part
        if is_call(part.given, *COMPARISONS):
            return part._replace(scaled=self._table(part, _is_whole, TRUE), range=TRUTHS)
        if is_call(part.given, "floor", "ceil", "mod", "rem", "pow") and part.varies:
            tree, values = self._closed_table(part, _is_whole)
            if values and all(map(_is_whole, values)):
                return part._replace(scaled=tree, range=(min(values), max(values)))
        return part

    def _whole(self, part: Part) -> Part:
        if part.is_whole:
            return part
        if part.scaled is not None and (floor := combined("floor", part)).is_whole:
            self._gaps += 1  # it is right only where the value is an integer
            return part._replace(scaled=floor.scaled, range=floor.range, scale=1)
        return part._replace(scaled=self._table(part, _is_whole, 0), range=WIDEST, scale=1)

    def _real(self, part: Part) -> Expression:
        if not isinstance(part.given, tuple):
            return part.given
        sign, operands = part.given[0], part.operands
        if sign in ("floor", "ceil", "mod", "rem", "pow", *_IRRATIONAL) and not _is_rational(part):
            return self._table(part, is_exact, 0)
        if sign == "ite":
            return (sign, operands[0].scaled, *map(self._real, operands[1:]))
        if sign == "aa":
            return (sign, self._real(operands[0]), operands[1].scaled)
        if sign not in ("mod", "rem"):
            return (sign, *map(self._real, operands))
        # Storm has no remainder in rationals.
        a, b = map(self._real, operands)
        b = abs(b) if isinstance(b, int) else ("max", b, ("-", 0, b))
        quotient = ("/", a, b)
        towards_zero = ("+", ("floor", ("max", quotient, 0)), ("ceil", ("min", quotient, 0)))
        return ("-", a, ("*", b, ("floor", quotient) if sign == "mod" else towards_zero))

    def _closed_table(self, part: Part, accepts: _Accepts) -> tuple[Expression | None, list[Any]]:
        """A table for all inputs in range, and its values. None if there would be too many."""
        if (key := (part.given, accepts)) not in self._tables:
            self._tables[key] = _tabulated(part, self._all_inputs(part) or [], accepts)
        return self._tables[key]

    def _all_inputs(self, part: Part) -> list[_Inputs] | None:
        ranges = [x.range for x in part.inputs()]
        is_small = math.prod(high - low + 1 for low, high in ranges) <= MAX_TABLE
        is_known = all(name in self.ranges for name in names_in(part.given))
        axes = (TRUTHS if low is False else range(low, high + 1) for low, high in ranges)
        return list(product(*axes)) if is_small and is_known else None

    def _table(self, part: Part, accepts: _Accepts, filler: Expression) -> Expression:
        for name in names_in(part.given):
            if name not in self.ranges:
                raise InputError(
                    f"Storm would round {quoted(to_text(part.given))}, in which {quoted(name)} is "
                    "no integer or boolean variable"
                )
        tree, values = self._closed_table(part, accepts)
        if not values:
            self._gaps += 1
            self._open[part.given] = part
            if part.given not in self._met:
                return part.given
            tree = _tabulated(part, sorted(self._met[part.given]), accepts)[0]
        self._gaps += not all(map(accepts, values))
        return filler if tree is None else tree


def _fault(value: object) -> str:
    if is_exact(value):
        size = "past 2^53" if isinstance(value, int) else "no integer"
        return f"is {str(value)[:40]}, which is {size},"
    if isinstance(value, float):
        return "divides by zero, or is otherwise infinite or undefined,"
    return "has no exact rational value"


def _is_rational(part: Part) -> bool:
    """Whether its operators keep rationals such. Conditions do not count."""
    if is_call(part.given, *_IRRATIONAL):
        return False
    if is_call(part.given, "pow") and not part.operands[1].is_whole:
        return False
    return all(map(_is_rational, part.operands[is_call(part.given, "ite") :]))


def _tabulated(
    part: Part, keys: Iterable[_Inputs], accepts: _Accepts
) -> tuple[Expression | None, list[Any]]:
    """Conditions that give the part's accepted values at these sorted inputs, and all values."""
    inputs, keys = part.inputs(), list(keys)
    columns: Mapping[Expression, Sequence[Any]] = {
        x.given: column for x, column in zip(inputs, zip(*keys, strict=True), strict=False)
    }
    values = list(evaluate(part.given, columns, len(keys))) if keys else []
    entries = [(key, value) for key, value in zip(keys, values, strict=True) if accepts(value)]
    return _tree(inputs, entries) if entries else None, values


def _tree(inputs: Sequence[Part], entries: Sequence[tuple[_Inputs, Any]]) -> Expression:
    if not inputs:
        return literal(entries[0][1])
    runs: list[tuple[int, Expression]] = []  # from this value of the first input on, this tree
    for first, group in groupby(entries, lambda entry: entry[0][0]):
        tree = _tree(inputs[1:], [(key[1:], value) for key, value in group])
        if not runs or runs[-1][1] != tree:
            runs.append((first, tree))
    return _search(inputs[0], runs)


def _search(part: Part, runs: Sequence[tuple[int, Expression]]) -> Expression:
    if not (half := len(runs) // 2):
        return runs[0][1]
    is_above = part.scaled if runs[half][0] is True else (">=", part.scaled, runs[half][0])
    return ("ite", is_above, _search(part, runs[half:]), _search(part, runs[:half]))
