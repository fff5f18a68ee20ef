"""Rows of probabilities that miss 1 only because their numbers were rounded."""

import math
from collections.abc import Collection, Sequence
from decimal import Decimal
from fractions import Fraction

from flint import fmpq

from exactcmdp.arithmetic.rationals import is_decimal, split_decimal
from exactcmdp.arithmetic.snapping import CHANCE_BITS, MAX_DENOMINATOR, convergents
from exactcmdp.errors import InputError
from exactcmdp.support.display import bit_size, decimal_text, describe

Weights = tuple[list[int], int]  # integers over a common denominator

# A row may miss 1 by one part in so many.
_SLACK, _FLOAT32_SLACK = 10**9, 10**5
# Dust is at most one part in so many: a few ulps of 1, in either kind of float.
DUST, _FLOAT32_DUST = 10**15, 10**6
_FLOAT32_REACH = 2**21  # normalising a float32 row moves an entry by less than one part in this


def _is_float32(value: object) -> bool:
    return getattr(getattr(value, "dtype", None), "char", "") == "f"


def is_dust(value: object, weight: int, total: int) -> bool:
    """Whether an entry is what `1 - p - q` leaves in floats where 0 was meant.

    That is tiny, and either negative or a small multiple of a power of two, such as 5.55e-17. A
    rare event, such as 1e-17 or exp(−37), is such a multiple by a chance of 1 in 256 at most.
    """
    narrow = _is_float32(value)
    if not 0 < abs(weight) * (_FLOAT32_DUST if narrow else DUST) <= total or not is_decimal(value):
        return False
    if weight < 0:
        return True
    size, shift = weight / total, split_decimal(str(value))[1]
    last_digit = max(10.0**shift, size * (2e-7 if narrow else 1e-14))
    grid = max(2.0 ** math.ceil(math.log2(512 * last_digit or 1)), 2.0 ** (-44 if narrow else -80))
    return 2 * size > grid and abs(math.remainder(size, grid)) <= last_digit


def mended(weights: list[int], total: int, values: Collection[object]) -> Weights:
    """A row that sums to 1: the simple fractions that this one was rounded from, if there are any.

    Otherwise its largest entry absorbs the difference. A row that misses by too much is refused.
    """
    miss, narrow = sum(weights) - total, any(map(_is_float32, values))
    slack = _FLOAT32_SLACK if narrow else _SLACK
    if abs(miss) * slack > total or not all(map(is_decimal, values)):
        raise _refusal(fmpq(sum(weights), total), all(map(is_decimal, values)))
    if any(isinstance(value, str | Decimal) for value in values):
        found = _nearest_fractions(weights, total)
    else:
        found = _simplest_fractions(weights, total, _FLOAT32_REACH if narrow else slack)
    if found and sum(found[0]) == found[1]:
        return found
    weights[weights.index(max(weights))] -= miss
    return weights, total


def _refusal(total: fmpq, are_decimals: bool) -> InputError:
    if bit_size(total) <= 2000:
        text = f"{total}" if total.q == 1 else f"{total} ({decimal_text(total, 15)})"
    else:
        text = f"1 {'+' if total > 1 else '−'} {describe(abs(total - 1))}"
    hint = ""
    if are_decimals and abs(total - 1) * _FLOAT32_SLACK <= 1:
        hint = (
            "; if they were float32, pass them as a numpy array with dtype=float32, not through "
            ".tolist(), and they are mended; or divide the row by its sum in float64 first"
        )
    return InputError(f"the probabilities sum to {text}, not 1{hint}")


def _over(ratios: Sequence[tuple[int, int]], common: int) -> Weights:
    return [p * (common // q) for p, q in ratios], common


def _nearest_fractions(weights: Sequence[int], total: int) -> Weights | None:
    """The nearest simple fraction to each decimal. None if their common denominator is long."""
    ratios, common = [], 1
    for weight in weights:
        exact = Fraction(weight, total)
        near = exact.limit_denominator(MAX_DENOMINATOR)
        ratios.append(
            (near if near and abs(near - exact) * _SLACK <= 1 else exact).as_integer_ratio()
        )
        if (common := math.lcm(common, ratios[-1][1])) > MAX_DENOMINATOR**3:
            return None
    return _over(ratios, common)


def _simplest_fractions(weights: Sequence[int], total: int, reach: int) -> Weights | None:
    """The simple fraction near each float, or None if chance could explain the match.

    If n entries sum to 1, then n − 1 are free. Each lies within d of a multiple of 1/Q with a
    chance of 2dQ, and there are Q such denominators to try.
    """
    ratios, common, distance = [], 1, 0  # the distance is in units of 1/total
    for weight in weights:
        for p, q, miss in convergents(weight, total):
            if miss * reach <= q * total and (p or not weight):
                break
        else:
            return None
        ratios.append((p, q))
        common, distance = math.lcm(common, q), max(distance, -(-miss // q))
        if common > MAX_DENOMINATOR:
            return None
    free = min(sum(map(bool, weights)) - 1, 8)
    is_rare = common * (2 * distance * common) ** free << CHANCE_BITS <= total**free
    return _over(ratios, common) if is_rare else None
