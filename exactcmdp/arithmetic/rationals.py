"""The one place where numbers are converted: in as anything exact, out as `Rational`.

Inside the toolkit numbers are FLINT's `fmpz` and `fmpq`. Their own parsers are never given a
user's text, because they read "1 2/3" as 4.
"""

import functools
import math
import numbers
import operator
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from decimal import Decimal
from fractions import Fraction
from typing import Any, TypeAlias

from flint import fmpq, fmpz

from exactcmdp.arithmetic.snapping import meant_by
from exactcmdp.errors import InputError, quoted
from exactcmdp.support.console import printed
from exactcmdp.support.display import describe, exact_text
from exactcmdp.support.limits import MAX_DIGITS, MAX_POWER_DIGITS

Number: TypeAlias = int | float | str | Fraction | Decimal | fmpz | fmpq | numbers.Number

Ratio: TypeAlias = tuple[int | fmpz, int | fmpz]  # a numerator and a positive denominator

SHORT_LETTERS = 40
_TEXTS = (str, Decimal)
_LONG_POWER = 1000  # from this exponent up, a number is far longer than its text
_power_digits: ContextVar[list[int] | None] = ContextVar("power_digits", default=None)

_DECIMAL = re.compile(r"([+-]?)([0-9]*)(?:\.([0-9]*))?(?:[eE]([+-]?)0*([0-9]+))?")
_RATIO = re.compile(r"([+-]?)([0-9]+) */ *([+-]?)([0-9]+)")


class Rational(Fraction):
    """A `Fraction` that prints at any size. `str` gives every digit; `repr` stays readable.

    >>> Rational(33, 40)
    33/40
    >>> Rational(1, 3) + Rational(1, 2) ** 85000
    ≈0.333333333333 (rounded; 85,002 bits)
    """

    __slots__ = ()

    def __str__(self) -> str:
        return exact_text(self)

    @printed
    def __repr__(self) -> str:
        return describe(self)

    def __format__(self, spec: str, /) -> str:
        if not spec or spec[-1] not in "eEfFgG%":
            return format(str(self), spec)
        # Fraction formats as a decimal only from Python 3.12 on.
        if not (precision := re.search(r"\.([0-9]+).$", spec)):
            return format(self, f"{spec[:-1]}.6{spec[-1]}")
        value = _decimal_to_format(to_fmpq(self), int(precision[1])) if self else 0.0
        return format(value, spec)

    def __reduce__(self) -> tuple[Any, ...]:
        return _from_lowest_terms, (self.numerator, self.denominator)

    def __copy__(self) -> "Rational":
        return self

    def __deepcopy__(self, memo: object) -> "Rational":
        return self


def _from_lowest_terms(numerator: int, denominator: int) -> Rational:
    # Fraction's constructor would repeat the gcd, in quadratic time.
    number = object.__new__(Rational)
    number._numerator, number._denominator = numerator, denominator  # type: ignore[attr-defined]
    return number


def _closed(method: Callable[..., object]) -> Callable[..., object]:
    @functools.wraps(method)
    def wrapped(*operands: object) -> object:
        result = method(*operands)
        if type(result) is Fraction:
            return _from_lowest_terms(result.numerator, result.denominator)
        return result

    return wrapped


# The difference of two results must print too.
for _name in ("add", "sub", "mul", "truediv", "mod", "pow"):
    for _method in (f"__{_name}__", f"__r{_name}__"):
        setattr(Rational, _method, _closed(getattr(Fraction, _method)))
for _method in ("__neg__", "__pos__", "__abs__"):
    setattr(Rational, _method, _closed(getattr(Fraction, _method)))


def to_rational(value: object) -> Rational:
    """Any accepted number as a `Rational`.

    >>> to_rational("0.6"), to_rational(0.33333333333333337), to_rational("-2/4")
    (3/5, 1/3, -1/2)
    >>> to_rational("1 2/3")
    Traceback (most recent call last):
    exactcmdp.errors.InputError: '1 2/3' is not a number (write an integer, a decimal or p/q)
    """
    if type(value) is Rational:
        return value
    exact = to_fmpq(value)
    return _from_lowest_terms(int(exact.p), int(exact.q))


def to_fmpq(value: object) -> fmpq:
    """Any accepted number as an `fmpq`."""
    return value if isinstance(value, fmpq) else fmpq(*to_ratio(value))


def to_ratio(value: object) -> tuple[fmpz, fmpz]:
    """A numerator and a positive denominator, not reduced, so that no gcd is spent."""
    if isinstance(value, str):
        return _parse(value)
    if isinstance(value, int | fmpz):
        return fmpz(value), fmpz(1)
    if isinstance(value, fmpq):
        return value.p, value.q
    if isinstance(value, float):
        return _from_float(value)
    if isinstance(value, Decimal):
        return _parse(str(value))
    if isinstance(value, numbers.Rational):
        return fmpz(int(value.numerator)), fmpz(int(value.denominator))
    kind = getattr(getattr(value, "dtype", None), "kind", None)
    if kind == "b" and getattr(value, "ndim", None) == 0:
        return fmpz(int(bool(value))), fmpz(1)
    if kind == "f" and isinstance(value, numbers.Real):
        return _from_float(value)
    if getattr(value, "is_Float", False):  # sympy's, which may hold more digits than a float
        return _parse(str(value)) if value._prec > 53 else _from_float(float(value))  # type: ignore[attr-defined,arg-type]
    raise InputError(f"{quoted(value)} is not a number")


def refuse_bool(value: object) -> object:
    """Refuse `True` where a person types a number. Elsewhere, as in an array, it counts as 1."""
    if isinstance(value, bool):
        raise InputError(f"{value} is not a number")
    return value


def named_ratio(value: object, what: str) -> Ratio:
    """As `to_ratio`, for a loop over a file's numbers. An error begins with `what`.

    The usual forms come first, and stay Python's integers: FLINT's are slower to make when short.
    """
    if type(value) is int:
        return value, 1
    if type(value) is float and math.isfinite(value):
        return meant_by(value)
    if isinstance(value, _TEXTS) and len(text := str(value)) < SHORT_LETTERS and text.isascii():
        top, slash, bottom = text.partition("/")
        if slash:
            if top.removeprefix("-").isdigit() and bottom.isdigit() and (q := int(bottom)):
                return int(top), q
        else:
            whole, _, decimals = text.partition(".")
            if whole.removeprefix("-").isdigit() and (decimals.isdigit() or not decimals):
                return int(whole + decimals), 10 ** len(decimals)
    try:  # `located` would cost more than the conversion
        return to_ratio(refuse_bool(value))
    except InputError as error:
        raise InputError(f"{what}: {error}") from None


def is_decimal(value: object) -> bool:
    """Whether a number came as digits or a float, which may be rounded, and not as a ratio."""
    if isinstance(value, str):
        return "/" not in value
    return isinstance(value, numbers.Integral) or not isinstance(value, numbers.Rational | fmpq)


def to_count(value: object, least: int = 0) -> int:
    """A whole number of any size, such as "1e20"."""
    if isinstance(value, bool):
        raise InputError(f"{quoted(value)} is not a whole number")
    try:
        count = operator.index(value)  # type: ignore[arg-type]
    except TypeError:
        exact = to_fmpq(value)
        if exact.q != 1:
            raise InputError(f"{describe(exact)} is not a whole number") from None
        count = int(exact.p)
    if count < least:
        raise InputError(f"{describe(count)} is less than {least}")
    return count


def to_switch(value: object, name: str) -> bool:
    """True or false. A word is refused, since Python counts "false" as true."""
    if value is None or (getattr(value, "ndim", 0) == 0 and value in (0, 1)):
        return bool(value)
    raise InputError(f"{name}: expected True or False, not {quoted(value)}")


def common_denominator(denominators: Iterable[fmpz]) -> fmpz:
    common = fmpz(1)
    for q in denominators:
        if common % q:  # far cheaper than the gcd inside lcm
            common = common.lcm(q)
    return common


def _integer(digits: str) -> fmpz:
    if len(digits) > MAX_DIGITS:
        raise InputError(f"a number has {len(digits):,} digits; the limit is {MAX_DIGITS:,}")
    return fmpz(digits)


# Cached, since a file repeats a few long denominators.
_denominator = functools.lru_cache(maxsize=64)(_integer)


def _parse(text: str) -> tuple[fmpz, fmpz]:
    top, slash, bottom = text.partition("/")
    if slash and text.isascii() and top.encode().isdigit() and bottom.encode().isdigit():
        negative = False  # the common form, checked far faster than by a regular expression
    elif ratio := _RATIO.fullmatch(text.strip()):
        negative, top, bottom = (ratio[1] == "-") != (ratio[3] == "-"), ratio[2], ratio[4]
    else:
        return _parse_decimal(text)
    numerator, denominator = _integer(top), _denominator(bottom)
    if not denominator:
        raise InputError(f"{quoted(text)} divides by zero")
    return -numerator if negative else numerator, denominator


def split_decimal(text: str) -> tuple[fmpz, int]:
    """Signed digits, and the power of ten that they are multiplied by."""
    match = _DECIMAL.fullmatch(text.strip())
    if not match or not (match[2] or match[3]):
        if text.strip().lstrip("+-").lower() in ("nan", "inf", "infinity"):
            raise InputError(f"{text.strip()} is not a finite number")
        remedy = "write an integer, a decimal or p/q"
        if re.fullmatch(r"[+-]?[0-9.]+,[0-9.,]+", text.strip()):
            remedy = "write a decimal with a point, and no comma"
        elif text.rstrip().endswith("%"):
            remedy = "write a percentage as a decimal or p/q"
        raise InputError(f"{quoted(text)} is not a number ({remedy})")
    sign, whole, fraction, exponent_sign, exponent = match.groups("")
    if len(exponent) > 18 or int(exponent or 0) > MAX_DIGITS:
        raise InputError(f"the exponent of {quoted(text)} is past the limit of {MAX_DIGITS:,}")
    shift = int(exponent_sign + (exponent or "0")) - len(fraction)
    return _integer(whole + fraction) * (-1 if sign == "-" else 1), shift


def _parse_decimal(text: str) -> tuple[fmpz, fmpz]:
    digits, shift = split_decimal(text)
    if abs(shift) < _LONG_POWER:
        power = _ten_to(abs(shift))
    else:
        if spent := _power_digits.get():
            spent[0] += max(abs(shift) - len(text), 0)
            if spent[0] > MAX_POWER_DIGITS:
                raise InputError(
                    f"with {quoted(text)}, the exponents add up to more than the limit of "
                    f"{MAX_POWER_DIGITS:,} digits; use another unit"
                )
        rest = abs(shift) % _LONG_POWER  # so that nearby exponents share one cached power of ten
        power = _ten_to(abs(shift) - rest) * _ten_to(rest)
    return (digits * power, fmpz(1)) if shift >= 0 else (digits, power)


@functools.lru_cache(maxsize=64)
def _ten_to(exponent: int) -> fmpz:
    return fmpz(10) ** exponent


@contextmanager
def one_input() -> Iterator[None]:
    """Count all the exponents that are read in this block against one limit on their sum.

    A short file can ask for huge numbers: 1e2000000 takes 9 letters, but 830 kB.
    """
    token = _power_digits.set(_power_digits.get() or [0])
    try:
        yield
    finally:
        _power_digits.reset(token)


def _from_float(value: Any) -> tuple[fmpz, fmpz]:
    if value != value or abs(value) == math.inf:
        raise InputError(f"{value} is not a finite number")
    p, q = meant_by(value)
    return fmpz(p), fmpz(q)


def _decimal_to_format(value: fmpq, precision: int) -> Decimal:
    """A `Decimal` that rounds to `precision` digits just as the exact value would.

    It has spare digits, and ends in a 1 if any more were cut, so that it is never a false tie.
    """
    leading_zeros = max(0, value.q.bit_length() - value.p.bit_length()) // 3
    places = precision + leading_zeros + 5
    digits, rest = divmod(abs(value.p) * fmpz(10) ** places, value.q)
    return Decimal(f"{'-' if value < 0 else ''}{digits}{int(rest != 0)}e-{places + 1}")
