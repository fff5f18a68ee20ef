"""Which number a float stands for.

It stands for its shortest decimal, the one that Python prints, unless it lies so close to a simple
fraction that chance cannot explain the match. Fractions with denominators up to q are about 3q²/π²
to a unit, so one of them falls in a window of width w with a chance below q²·w. A match counts if
that is at most 2⁻¹³. The window is one ulp (unit in the last place), or twice the distance.

So between 1/2 and 1, a float64 can name denominators up to 10⁶, and a float32 up to 45. Of 100,000
uniform floats in [0, 1), 9 float64 and 23 float32 were taken for fractions.
"""

import functools
import math
from collections.abc import Iterator
from typing import Any

MAX_DENOMINATOR = 10**6
CHANCE_BITS = 13

_ULPS = 4  # arithmetic such as (1 − 1/3)/2 or (1 − 0.8)/2 errs by 1 or 2
_SHORT_DIGITS = 12  # a random float64 prints with so few digits once in 10⁴ times


def convergents(top: int, bottom: int) -> Iterator[tuple[int, int, int]]:
    """The best approximations p/q of top/bottom, simplest first, each with |q·top − p·bottom|.

    >>> list(convergents(333, 1000))
    [(0, 1, 333), (1, 3, 1), (333, 1000, 0)]
    """
    p, q, p_before, q_before = 1, 0, 0, 1
    while bottom:
        term, rest = divmod(top, bottom)
        p, q, p_before, q_before = term * p + p_before, term * q + q_before, p, q
        if q > MAX_DENOMINATOR:
            return
        yield p, q, rest
        top, bottom = bottom, rest


@functools.lru_cache(maxsize=4096, typed=True)
def meant_by(value: Any) -> tuple[int, int]:
    """A numerator and a denominator, not reduced, for a finite float of Python or numpy.

    >>> meant_by(4000.403661), meant_by(0.33333333333333337)
    ((4000403661, 1000000), (1, 3))
    """
    size = abs(value)
    if isinstance(value, float):
        text, ulp, short = float.__repr__(size), math.ulp(size), _SHORT_DIGITS
    else:
        import numpy as np

        text, ulp = np.format_float_scientific(size, unique=True), np.spacing(size)
        short = min(np.finfo(type(value)).precision, _SHORT_DIGITS)  # 6 for a float32
    mantissa, _, exponent = text.partition("e")
    whole, _, decimals = mantissa.partition(".")
    digits, places = int(whole + decimals), len(decimals) - int(exponent or 0)
    p, q = (digits, 10**places) if places > 0 else (digits * 10**-places, 1)
    if p % q and ulp < 1:
        p, q = _fraction(size, ulp, q if digits < 10**short else None) or (p, q)
    return -p if value < 0 else p, q


def _fraction(size: Any, ulp: Any, short_denominator: int | None) -> tuple[int, int] | None:
    """The simple fraction that a positive float stands for, or None.

    If the float prints as a short decimal, whose denominator is `short_denominator`, only a simpler
    fraction that rounds to the very same float is taken.
    """
    top, bottom = size.as_integer_ratio()
    unit = ulp.as_integer_ratio()[1]
    room = unit >> CHANCE_BITS
    if bottom <= min(room, MAX_DENOMINATOR):  # as k/256 is: its last 13 bits are all 0
        return top, bottom
    for p, q, miss in convergents(top * (unit // bottom), unit):  # p/q is miss/q ulps away
        if q * q > min(room, short_denominator or room):
            break
        reach = q // 2 if short_denominator else _ULPS * q
        if p and miss <= reach and 2 * miss * q <= room:
            return p, q
    return None
