"""Exact numbers of any size as floats, divided by a power of two so that none overflows."""

import math
from collections.abc import Sequence

from flint import fmpz

from exactcmdp.arithmetic.column import Column

_KEPT_BITS = 128


def scaled_floats(numerators: Sequence[fmpz], denominator: fmpz, exponent: int) -> list[float]:
    """Each numerator / denominator / 2^exponent, to one rounding, however small it is."""
    cut = denominator.bit_length() - _KEPT_BITS
    divisor = int(denominator >> cut if cut >= 0 else denominator << -cut)

    def scaled(p: fmpz) -> float:
        own = max(p.bit_length() - _KEPT_BITS, 0)
        return math.ldexp(int(p >> own) / divisor, own - cut - exponent)

    return [scaled(p) if p else 0.0 for p in numerators]


def exponent_of(columns: Sequence[Column]) -> int:
    """An e such that no entry exceeds 2^e in size."""
    sizes = [(c.numerator_bits(), c.denominator) for c in columns]
    return max((bits - q.bit_length() + 1 for bits, q in sizes if bits), default=0)
