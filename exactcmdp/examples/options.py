"""Reading the options of a built-in model, and refusing a size before it is built."""

from flint import fmpq

from exactcmdp.arithmetic.rationals import Rational, refuse_bool, to_count, to_fmpq, to_rational
from exactcmdp.errors import InputError, located, quoted
from exactcmdp.support.display import describe

MAX_ROWS = 4_000_000
MAX_ENTRIES = 50_000_000  # transition probabilities and costs

_SWITCHES = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}


def count(name: str, value: object, least: int = 1) -> int:
    with located(name):
        return to_count(value, least)


def between(name: str, value: object, most: fmpq) -> Rational:
    with located(name):
        number = to_rational(refuse_bool(value))
        if not 0 <= to_fmpq(number) <= most:
            raise InputError(f"{describe(number)} is not between 0 and {most}")
    return number


def switch(name: str, value: object) -> bool:
    word = str(value).strip().lower() if isinstance(value, str | bool) or value in (0, 1) else ""
    if word not in _SWITCHES:
        raise InputError(f"{name}: {quoted(value)} is neither true nor false")
    return _SWITCHES[word]


def check_size(rows: int, entries_per_row: int = 1) -> None:
    for size, limit, what in (
        (rows, MAX_ROWS, "rows"),
        (rows * entries_per_row, MAX_ENTRIES, "probabilities and costs"),
    ):
        if size > limit:
            raise InputError(f"{describe(size)} {what} are past the limit of {limit:,}")
