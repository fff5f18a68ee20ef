"""How a number, a name and a table are shown.

A number is whole, or else a decimal that is marked with ≈. Which function to call depends on the
room: `exact_text` for files, `describe` for a line of its own, `brief` inside a sentence, and
`decimal_text` in a column.
"""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import fields
from decimal import Decimal
from fractions import Fraction
from typing import Any

from flint import fmpq, fmpz

_SHORT_BITS = 128  # `describe` shows a fraction whole up to this size
_BRIEF_LETTERS = 20  # and `brief` up to this length


def _lowest_terms(value: object) -> tuple[fmpz, fmpz]:
    if isinstance(value, fmpq | fmpz | int):
        return fmpq(value).p, fmpq(value).q
    exact = value if isinstance(value, Fraction) else Fraction(value)  # type: ignore[call-overload]
    return fmpz(int(exact.numerator)), fmpz(int(exact.denominator))


def exact_text(value: object) -> str:
    """Every digit, in lowest terms: "3/5" or "16". Python's own limit on digits does not apply."""
    p, q = _lowest_terms(value)
    return str(p) if q == 1 else f"{p}/{q}"


def bit_size(value: object) -> int:
    """The bits of the larger of numerator and denominator."""
    return max(part.bit_length() for part in _lowest_terms(value))


def _rounded_decimal(value: fmpq, digits: int) -> tuple[Decimal, bool]:
    """The nearest decimal of that many digits, and whether it equals the value."""
    if not value:
        return Decimal(0), True
    size = abs(value)
    # The estimate is at most the true decimal exponent, so the loop only ever drops digits.
    exponent = math.floor((size.p.bit_length() - size.q.bit_length() - 1) * math.log10(2)) - digits
    while True:
        power = fmpz(10) ** abs(exponent)
        p, q = (size.p, size.q * power) if exponent >= 0 else (size.p * power, size.q)
        leading = (2 * p + q) // (2 * q)
        if leading < 10**digits:
            return Decimal(f"{'-' if value < 0 else ''}{leading}e{exponent}"), leading * q == p
        exponent += 1


def decimal_text(value: object, digits: int = 6) -> str:
    """A decimal of at most `digits` significant digits, marked with ≈ unless it is exact.

    >>> decimal_text("33/40"), decimal_text("2/3"), decimal_text("1e-400")
    ('0.825', '≈0.666667', '1e-400')
    """
    exact = value if isinstance(value, fmpq) else fmpq(*_lowest_terms(value))
    rounded, is_exact = _rounded_decimal(exact, digits)
    mantissa, mark, exponent = format(rounded, "g").partition("e")
    if "." in mantissa:
        mantissa = mantissa.rstrip("0").rstrip(".")
    return f"{'' if is_exact else '≈'}{mantissa}{mark}{exponent}"


def _is_infinite(value: object) -> bool:
    return isinstance(value, float) and math.isinf(value)


def describe(value: object) -> str:
    """For reading: a short fraction whole, and a long one as a marked decimal with its size."""
    if _is_infinite(value):
        return str(value)
    bits = bit_size(value)
    if bits <= _SHORT_BITS:
        return exact_text(value)
    text = decimal_text(value, 12)
    return f"{text} ({'rounded; ' if text[0] == '≈' else ''}{bits:,} bits)"


def brief(value: object) -> str:
    """Whole if it can be taken in at a glance, and otherwise six digits.

    >>> brief(Fraction(4481, 5120)), brief(Fraction(1, 3**50))
    ('4481/5120', '≈1.39296e-24')
    """
    is_short = bit_size(value) <= _SHORT_BITS and len(exact_text(value)) <= _BRIEF_LETTERS
    return exact_text(value) if is_short else decimal_text(value)


def samples_text(N: int | None) -> str:
    """A number of samples. None stands for the true model, used as its own estimate."""
    if N is None:
        return "exact"
    return f"{N:,}" if N < 10**12 else decimal_text(N, 3)


def printable(name: str) -> str:
    """A user's name for a terminal: control characters are shown, not obeyed."""
    return name if name.isprintable() and name else repr(name)


def table(lines: Iterable[Sequence[object]], headers: Sequence[str] = (), style: str = "") -> str:
    """Cells as they are given: none is read as a number, so none is rounded unmarked.

    The styles "html" and "latex" escape the cells.
    """
    from tabulate import tabulate  # slow to import, and JSON output never needs it

    style = style or ("simple" if headers else "plain")
    return str(tabulate(lines, headers, style, disable_numparse=True))


def labelled(lines: Mapping[str, str], width: int = 15) -> str:
    """One line for each label, with the texts aligned."""
    return "\n".join(f"{label:<{width}}{text}" for label, text in lines.items())


def record_json(record: Any) -> dict[str, object]:
    """A dataclass as JSON data: each fraction with every digit, each part by its `to_json`."""

    def data(value: Any) -> object:
        if isinstance(value, dict):
            return {key: data(entry) for key, entry in value.items()}
        if hasattr(value, "to_json"):
            return value.to_json()
        if isinstance(value, tuple | list):
            return list(map(data, value))
        if _is_infinite(value):  # JSON has no such number
            return str(value)
        return exact_text(value) if isinstance(value, Fraction) else value

    return {field.name: data(getattr(record, field.name)) for field in fields(record)}
