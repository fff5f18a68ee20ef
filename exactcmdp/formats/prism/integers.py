"""Expressions in the arithmetic that doubles do exactly: on integers below 2⁵³, in any order.

A part without variables becomes its value, and fractions are cleared, so that `x*0.1 <= 0.3`
becomes `x <= 3`. The ranges of the variables bound every intermediate result.
"""

import math
from collections.abc import Sequence
from functools import reduce
from typing import Any, NamedTuple

from flint import fmpq

from exactcmdp.formats.properties.evaluation import constant, is_exact, literal
from exactcmdp.formats.properties.expressions import COMPARISONS, FALSE, TRUE, Expression

Range = tuple[int, int]  # the least and the greatest value

EXACT_BELOW = 2**53
TRUTHS: Range = (False, True)
# The quotient (n + 1/2)/d is at least 1/(2d) from any integer. For |n| below this bound, that is
# over 4,000 rounding errors, so its floor is right however Storm orders the steps.
_FLOOR_BELOW = 2**40
_MAX_EXPANDED_POWER = 8


class Part(NamedTuple):
    """An expression, and what doubles evaluate exactly to `scale` times its value, if anything."""

    given: Expression
    scaled: Expression | None
    range: Range = (0, 0)  # of `scaled`
    scale: int = 1
    operands: tuple["Part", ...] = ()
    varies: bool = True

    @property
    def is_whole(self) -> bool:
        """Whether doubles can give the value itself, which is then an integer or a truth."""
        return self.scaled is not None and self.scale == 1

    @property
    def size(self) -> int:
        return max(-self.range[0], self.range[1])

    def inputs(self) -> list["Part"]:
        """The largest whole parts inside it that vary."""
        found = (y for x in self.operands if x.varies for y in ([x] if x.is_whole else x.inputs()))
        return list({part.given: part for part in found}.values())


def combined(sign: str, *operands: Part) -> Part:
    """The part that an operator makes of others."""
    if sign == "ite" and operands[0].given in (TRUE, FALSE):
        return operands[1 if operands[0].given == TRUE else 2]
    given = (sign, *[part.given for part in operands])
    varies = any(part.varies for part in operands)
    if not varies and is_exact(value := constant(given)):
        return constant_part(value)
    if operands and all(part.scaled is not None for part in operands):
        part = _in_integers(sign, operands)
        if part and part.scaled is not None and part.size < EXACT_BELOW:
            return Part(given, part.scaled, part.range, part.scale, operands, varies)
    return Part(given, None, operands=operands, varies=varies)


def constant_part(value: Any) -> Part:
    if isinstance(value, bool):
        return Part(literal(value), literal(value), TRUTHS, varies=False)
    p, q = int(value.numerator), int(value.denominator)
    return Part(value, p if abs(p) < EXACT_BELOW else None, (p, p), q, varies=False)


def _result(scaled: Expression, ends: Sequence[int], scale: int = 1) -> Part:
    return Part(scaled, scaled, (min(ends), max(ends)), scale)


def _product(a: Part, b: Part) -> Part:
    scaled = a.scaled if b.scaled == 1 and b.scale > 1 else ("*", a.scaled, b.scaled)
    return _result(scaled or 0, [x * y for x in a.range for y in b.range], a.scale * b.scale)


def _in_integers(sign: str, operands: Sequence[Part]) -> Part | None:
    a, b = operands[0], operands[-1]
    if sign in ("&", "|", "!"):
        return _result((sign, *[part.scaled for part in operands]), TRUTHS)
    if sign == "*":
        return _product(a, b)
    if sign == "/":
        inverse = isinstance(b.given, int | fmpq) and b.given and constant_part(1 / fmpq(b.given))
        return _product(a, inverse) if inverse and inverse.scaled is not None else None
    if sign == "pow":
        is_small = type(b.given) is int and 1 <= b.given <= _MAX_EXPANDED_POWER
        return reduce(_product, [a] * b.range[0]) if is_small else None
    if sign in ("floor", "ceil"):
        return a if a.scale == 1 else _rounded(a, a.scale - 1 if sign == "ceil" else 0)
    if sign == "aa":
        return _result((sign, a.scaled, b.scaled), a.range, a.scale)
    if sign in ("mod", "rem"):
        return _remainder(sign, a, b) if a.scale == b.scale == 1 and b.range[0] > 0 else None
    if sign in ("ite", "av", "+", "-", "min", "max", *COMPARISONS):
        return _at_one_scale(sign, operands)
    return None


def _at_one_scale(sign: str, operands: Sequence[Part]) -> Part | None:
    condition, parts = (operands[:1], operands[1:]) if sign == "ite" else ((), operands)
    scale = math.lcm(*(part.scale for part in parts))
    parts = [_times(part, scale // part.scale) for part in parts]
    if scale >= EXACT_BELOW or any(part.size >= EXACT_BELOW for part in parts):
        return None
    scaled = (sign, *[part.scaled for part in (*condition, *parts)])
    if sign in COMPARISONS:
        return _result(scaled, TRUTHS)
    (a, b), (c, d) = parts[0].range, parts[-1].range
    ends = {
        "+": (a + c, b + d),
        "-": (a - d, b - c),
        "min": (min(a, c), min(b, d)),
        "max": (max(a, c), max(b, d)),
    }
    return _result(scaled, ends.get(sign) or [x for part in parts for x in part.range], scale)


def _times(part: Part, k: int) -> Part:
    if k == 1:
        return part
    scaled = k * part.scaled if isinstance(part.scaled, int) else ("*", k, part.scaled)
    return _result(scaled, [k * end for end in part.range])


def _rounded(part: Part, shift: int) -> Part | None:
    """The floor of (`scaled` + shift)/`scale`."""
    if part.size + part.scale >= _FLOOR_BELOW:
        return None
    quotient = ("/", ("+", part.scaled, shift + fmpq(1, 2)), part.scale)
    return _result(("floor", quotient), [(end + shift) // part.scale for end in part.range])


def _remainder(sign: str, a: Part, b: Part) -> Part:
    scaled, most = (sign, a.scaled, b.scaled), b.range[1] - 1
    if a.range[0] >= 0:
        return _result(scaled, (0, most))
    if sign == "rem":
        return _result(scaled, (-most, most))
    return _result((sign, scaled, b.scaled), (0, most))  # Storm's mod(-4, 2) is 2, and not 0
