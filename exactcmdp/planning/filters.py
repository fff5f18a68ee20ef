"""The switch for the filters, and the precisions that they climb through.

A comparison is tried in float64, then in balls of rising precision, then in integers. Each of these
proves its answer or passes the question on, so the switch changes the time and never the result.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TypeAlias

# The bits of a ball, or None for integers.
Precision: TypeAlias = int | None
EXACT: Precision = None

_FIRST_BALL = 128
_BALL_GROWTH = 4
_BALL_SAVING = 8  # a ball must be this many times shorter than the integer to be worth trying

_enabled = ContextVar("filters", default=True)


@contextmanager
def filters_off() -> Iterator[None]:
    """Inside, every comparison is decided in integers."""
    token = _enabled.set(False)
    try:
        yield
    finally:
        _enabled.reset(token)


def filters_enabled() -> bool:
    return _enabled.get()


def ladder(exact_bits: int) -> list[Precision]:
    """The precisions to try after float64, for a question whose integers have `exact_bits` bits."""
    precisions: list[Precision] = []
    bits = _FIRST_BALL
    while filters_enabled() and bits * _BALL_SAVING <= exact_bits:
        precisions.append(bits)
        bits *= _BALL_GROWTH
    return [*precisions, EXACT]
