"""The exact value of an expression, at many states at once.

A value is a truth, an integer or a fraction, or one of these:
- ±∞ or NaN, as floats, from 1/0, log(0, 2) and the like. They compare as in PRISM and Storm.
- A ball around a number that is not known to be rational, such as log(3, 2).
- None, where there is no value or the balls cannot decide it. It spreads unless it cannot
  matter, as in `false & …`.
"""

import math
import operator
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from functools import partial
from typing import Any

from flint import arb, ctx, fmpq

from exactcmdp.errors import InputError, quoted
from exactcmdp.formats.properties.expressions import (
    COMPARISONS,
    FALSE,
    TRUE,
    Expression,
    number,
    to_text,
)
from exactcmdp.model.names import suggestion

Columns = Mapping[Expression, Sequence[Any]]  # the value of each variable, at each state

_BALL_BITS = 512
_MAX_POWER_BITS = 10**7
_CLOSED: dict[str, Callable[..., Any]] = {  # these never turn an integer into a fraction
    **{"=": operator.eq, "!=": operator.ne, "<": operator.lt, "<=": operator.le},
    **{">": operator.gt, ">=": operator.ge, "+": operator.add, "-": operator.sub},
    **{"*": operator.mul, "min": min, "max": max, "!": operator.not_},
    "&": lambda *truths: all(truths),
    "|": lambda *truths: any(truths),
    "ite": lambda condition, first, second: first if condition else second,
}
_NULLARY: dict[str, Callable[[], Any]] = {
    "true": lambda: True,
    "false": lambda: False,
    "π": lambda: _Ball(arb.pi(), ("π",)),
    "e": lambda: _Ball(arb.const_e(), ("e",)),
}


@dataclass(frozen=True)
class _Ball:
    """Two are equal if the same operations made them from the same numbers."""

    enclosure: arb = field(compare=False)
    origin: tuple[Any, ...]


def is_exact(value: object) -> bool:
    return isinstance(value, int | fmpq)


def literal(value: Any) -> Expression:
    """An exact value as an expression."""
    return TRUE if value is True else FALSE if value is False else value


def constant(expression: Expression) -> Any:
    """The value of an expression without variables."""
    return evaluate(expression, {}, 1)[0]


def evaluate(expression: Expression, columns: Columns, count: int) -> Sequence[Any]:
    """Its value at each of `count` states. `columns` may also give a part's values outright.

    >>> evaluate(("<=", ("*", "x", fmpq(1, 10)), fmpq(3, 10)), {"x": [3, 4]}, 2)
    [True, False]
    """
    with ctx.workprec(_BALL_BITS):
        return _evaluate(expression, columns, count)


def _evaluate(expression: Expression, columns: Columns, count: int) -> Sequence[Any]:
    if not isinstance(expression, str | tuple):
        return [expression] * count
    if expression in columns:
        return columns[expression]
    if isinstance(expression, str):
        known = [name for name in columns if isinstance(name, str)]
        raise InputError(f"unknown name {quoted(expression)}{suggestion(expression, known)}")
    sign, *operands = expression
    if sign in _NULLARY:
        return [_NULLARY[sign]()] * count
    values = [_evaluate(operand, columns, count) for operand in operands]
    kinds = [set(map(type, column)) for column in values]
    _check_types(expression, kinds)
    is_plain = sign in _CLOSED and set().union(*kinds) <= {int, bool}
    return list(map(_CLOSED[sign] if is_plain else partial(_apply, sign), *values))


def _check_types(expression: tuple[Any, ...], kinds: Sequence[set[type]]) -> None:
    sign, *operands = expression
    for position, (operand, kind) in enumerate(zip(operands, kinds, strict=True)):
        if sign in ("av", "aa") or (sign == "ite" and position):
            continue
        wants_truth = sign in ("&", "|", "!", "ite") or (
            sign in ("=", "!=") and any(bool in other for other in kinds)
        )
        if kind - {type(None)} and (bool in kind) != wants_truth:
            wanted = "true or false" if wants_truth else "a number"
            raise InputError(f"{quoted(to_text(operand))} stands where {wanted} is needed")


def _apply(sign: str, *values: Any) -> Any:
    if sign in ("&", "|"):
        decisive = sign == "|"
        return decisive if decisive in values else None if None in values else not decisive
    if sign == "ite":
        return None if values[0] is None else _CLOSED[sign](*values)
    if sign == "av":  # JANI's array of these values
        return values
    if any(value is None for value in values):
        return None
    if sign == "aa":  # JANI's access to an array
        array, index = values
        return array[index] if type(index) is int and 0 <= index < len(array) else None
    if any(isinstance(value, float) for value in values):
        return _with_infinity(sign, *values)
    if sign in ("sin", "cos") or any(isinstance(value, _Ball) for value in values):
        return _with_balls(sign, *values)
    result = _CLOSED[sign](*values) if sign in _CLOSED else _rational(sign, *map(fmpq, values))
    return number(result) if isinstance(result, fmpq) else result


def _rational(sign: str, a: fmpq, b: fmpq = fmpq(0)) -> Any:  # noqa: B008
    if sign in ("floor", "ceil"):
        return int(a.floor() if sign == "floor" else a.ceil())
    if sign == "/":
        return a / b if b else math.inf if a > 0 else -math.inf if a else math.nan
    if sign == "pow":
        return _power(a, b)
    if sign == "log":
        return _logarithm(a, b)
    if not b:
        return math.nan
    # PRISM's "mod" is never negative. JANI's "rem" has the sign of the dividend, as in Storm.
    return a - abs(b) * ((a / abs(b)).ceil() if sign == "rem" and a < 0 else (a / abs(b)).floor())


def _power(base: fmpq, exponent: fmpq) -> Any:
    if base == 0 and exponent < 0:
        return math.inf
    if base < 0 and exponent.q > 1:
        return math.nan
    if exponent.q == 1:
        fits = (base.height_bits() - 1) * abs(exponent.p) <= _MAX_POWER_BITS
        return base ** int(exponent) if fits else None
    if (degree := int(exponent.q)) < _MAX_POWER_BITS:
        root = fmpq(base.p.root(degree), base.q.root(degree))
        if root**degree == base:
            return _power(root, fmpq(exponent.p))
    return _with_balls("pow", base, exponent)


def _logarithm(x: fmpq, base: fmpq) -> Any:
    if x <= 0 and 0 < base != 1:
        return math.nan if x else -math.inf if base > 1 else math.inf
    if not isinstance(ball := _with_balls("log", x, base), _Ball):
        return ball
    guess = fmpq(*Fraction(float(ball.enclosure)).limit_denominator(64).as_integer_ratio())
    power = _power(base, guess)
    return guess if is_exact(power) and power == x else ball


def _with_balls(sign: str, *values: Any) -> Any:
    a, b = (x.enclosure if isinstance(x, _Ball) else arb(x) for x in (values[0], values[-1]))
    order = -1 if a < b else 1 if a > b else 0 if values[0] == values[-1] else None
    if sign in COMPARISONS:
        return None if order is None else _CLOSED[sign](order, 0)
    if sign in ("min", "max") and order is not None:
        return values[(order > 0) == (sign == "min")]
    if sign == "-" and order == 0:
        return 0
    if sign in ("floor", "ceil"):
        whole = getattr(a, sign)().unique_fmpz()
        return None if whole is None else int(whole)
    operations: dict[str, Callable[[], Any]] = {
        **{name: partial(_CLOSED[name], a, b) for name in "+-*"},
        **{"min": lambda: a.min(b), "max": lambda: a.max(b), "sin": a.sin, "cos": a.cos},
        **{"/": lambda: a / b, "pow": lambda: a**b, "log": lambda: a.log() / b.log()},
    }
    ball = operations[sign]() if sign in operations else None
    if ball is None or not ball.is_finite():
        return None
    if ball.is_exact() and abs(ball) < 2**_BALL_BITS and (whole := ball.unique_fmpz()) is not None:
        return int(whole)  # such as 0·π
    return _Ball(ball, (sign, *values))


def _with_infinity(sign: str, *values: Any) -> Any:
    """An operation on values that include ±∞ or NaN. Only the finite ones' signs matter."""
    if sign in ("floor", "ceil"):
        return values[0]
    near = [x.enclosure if isinstance(x, _Ball) else x for x in values]
    if any(isinstance(x, arb) and x.contains(0) for x in near):
        return None
    signs = [x if isinstance(x, float) else float((x > 0) - (x < 0)) for x in near]
    if sign in ("min", "max") and not any(map(math.isnan, signs)):
        return values[signs.index(_CLOSED[sign](signs))]
    if sign == "/" and signs[1]:
        return signs[0] / signs[1] or 0
    return _CLOSED[sign](*signs) if sign in (*COMPARISONS, "+", "-", "*") else None
