"""The lines of one step, on one window: what the sweep passes from step to step."""

from typing import NamedTuple

from exactcmdp.breakpoints.sweep.points import Point
from exactcmdp.planning.steps import Floats

_BLOCK_ENTRIES = 2**16  # work on this many floats at a time, so that they stay in the cache


class Window(NamedTuple):
    """Neighbouring pieces of step h + 1. On each, every row of step h has one line λT − C.

    Piece i lies between points i and i + 1.
    """

    h: int
    points: list[Point]
    q: Floats  # [piece, column, row]; the columns are T and C, and beside a penalty |T| and |C|
    first_tail: int  # the number of its first piece among all those of step h + 1
    share: float = 1.0  # the part of the step's work that it stands for
    fixed: Floats | None = None  # the values of step h + 1 in fixed point, if that is in use


def block_size(width: int) -> int:
    """How many pieces to work on at a time, if each has `width` numbers."""
    return max(1, _BLOCK_ENTRIES // width)
