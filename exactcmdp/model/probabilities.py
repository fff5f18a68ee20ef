"""Reading a probability distribution: taken as typed, mended if it is rounded, or refused."""

import json
import math
import warnings
from collections.abc import Collection, Sequence
from fractions import Fraction
from operator import mul

from flint import fmpq

from exactcmdp.display import bit_size, decimal_text, describe
from exactcmdp.errors import InputError, InputWarning, quoted
from exactcmdp.model.data import Column
from exactcmdp.rationals import SNAP_DENOMINATOR, is_decimal, named_ratio, to_fmpq, to_rational

_DECIMAL_SLACK = fmpq(1, 10**9)
_FLOAT32_SLACK = fmpq(1, 10**5)
_SHORT_LETTERS = 40


class ProbabilityReader:
    """Reads the distributions of one model or policy, and warns once about all that it mended."""

    def __init__(self) -> None:
        self._mended = 0
        self._first_mended = ""

    def read(
        self, names: Sequence[str], values: Collection[object], place: object
    ) -> tuple[list[int], int]:
        """Non-negative integer weights, and their sum. `place` is for the warning alone."""
        weights, total = _short_ratios(values) or _any_numbers(names, values)
        if sum(weights) != total:
            weights, total = _weights(Column.of(_mend([fmpq(w, total) for w in weights], values)))
            self._mended += 1
            self._first_mended = self._first_mended or str(place)
        common = math.gcd(*weights)
        if common > 1:
            weights, total = [weight // common for weight in weights], total // common
        return weights, total

    def warn(self) -> None:
        if self._mended:
            cause = "row(s) of decimals that missed a sum of 1 by a rounding error"
            message = f"mended {self._mended:,} {cause}; the first is {self._first_mended}"
            warnings.warn(message, InputWarning, stacklevel=3)


def _short_ratios(values: Collection[object]) -> tuple[list[int], int] | None:
    """A whole row of "count/N" texts at once: most of a large file is this."""
    try:
        text = ",".join(values)  # type: ignore[arg-type]
        marks = text.encode().translate(None, b"0123456789") + b","
        if marks != b"/," * len(values) or len(text) > _SHORT_LETTERS * len(values):
            return None
        integers = json.loads(f"[{text.replace('/', ',')}]")  # the fastest parser at hand
    except (TypeError, ValueError):
        return None
    weights, totals = integers[::2], integers[1::2]
    total = math.lcm(*(distinct := set(totals)))
    if not total:
        return None
    if len(distinct) > 1:
        weights = list(map(mul, weights, map(total.__floordiv__, totals)))
    return weights, total


def _any_numbers(names: Sequence[str], values: Collection[object]) -> tuple[list[int], int]:
    ratios = []
    for name, value in zip(names, values, strict=True):
        what = f"the probability of {quoted(name)}"
        ratios.append(named_ratio(value, what))
        if ratios[-1][0] < 0:
            raise InputError(f"{what}: {describe(fmpq(*ratios[-1]))} is negative")
    return _weights(Column.of_ratios(ratios))


def _weights(column: Column) -> tuple[list[int], int]:
    return [int(p) for p in column.numerators], int(column.denominator)


def _mend(row: list[fmpq], values: Collection[object]) -> list[fmpq]:
    total = sum(row, fmpq(0))
    is_float32 = any(str(getattr(value, "dtype", "")) == "float32" for value in values)
    slack = _FLOAT32_SLACK if is_float32 else _DECIMAL_SLACK
    if abs(total - 1) > slack or not all(map(is_decimal, values)):
        if bit_size(total) <= 2000:
            sum_text = f"{total}" if total.q == 1 else f"{total} ({decimal_text(total, 15)})"
        else:
            sum_text = f"1 {'+' if total > 1 else '−'} {describe(abs(total - 1))}"
        raise InputError(f"the probabilities sum to {sum_text}, not 1")
    nearby = [_nearby_fraction(p, slack) for p in row]
    if sum(nearby, fmpq(0)) == 1:
        return nearby
    row[row.index(max(row))] += 1 - total
    return row


def _nearby_fraction(p: fmpq, slack: fmpq) -> fmpq:
    simple = to_fmpq(Fraction.limit_denominator(to_rational(p), SNAP_DENOMINATOR))
    return simple if simple > 0 and abs(simple - p) <= slack else p
