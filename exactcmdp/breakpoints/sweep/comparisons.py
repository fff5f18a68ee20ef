"""The comparisons that the filters leave open, decided in balls or else in integers.

A *close call* is one in which a row is worse, but by too little for floats to prove. Balls value
one piece at a time, which suits a few of those. When there are many, the sweep starts again with
the filter of fixed_point.py, which settles them in bulk.
"""

from collections.abc import Sequence
from fractions import Fraction

from exactcmdp.breakpoints.sweep.lines import Window
from exactcmdp.planning.filters import EXACT, Precision, filters_enabled, ladder
from exactcmdp.planning.steps import Indexes, Numbers, Step
from exactcmdp.planning.valuations import Tails, Valuations, Weights

# Measured on FrozenLake 8x8: a backup in balls takes 0.4 ms, and fixed point 0.05 ms a piece, after
# about 6 ms for the window. The sweep starts again once the balls have cost more than that.
_PIECES_A_BACKUP = 8
_PIECES_A_WINDOW = 128


class TooManyCloseCalls(Exception):
    """The sweep should start again, with fixed point."""


class Comparisons(Valuations):
    """Values each piece's optimal policy on demand, and keeps count of what close calls cost.

    A policy's tail at step h has the number of its piece among those of step h.
    """

    def __init__(self, steps: Sequence[Step], alpha: Fraction, tails: Tails) -> None:
        super().__init__(steps, alpha, tails)
        self._backups = 0
        self._credit = 0  # what fixed point would have cost, less what the close calls did

    def precisions(self, h: int) -> list[Precision]:
        """Those at which to try a comparison of step h, in turn. The last is EXACT."""
        return ladder(self.bits(h))

    def hold(self, window: Window | None) -> None:
        """Note the window that the sweep is at, or None when it has ended."""
        self._credit += len(window.q) + _PIECES_A_WINDOW if window else 0

    def backup(
        self, h: int, rows: Indexes, following: Numbers | None, precision: Precision = EXACT
    ) -> Numbers:
        self._backups += 1
        return super().backup(h, rows, following, precision)

    def maximisers(
        self,
        h: int,
        tail: int,
        rows: Sequence[int],
        weights: Weights,
        precisions: Sequence[Precision],
    ) -> list[int]:
        before = self._backups
        best = super().maximisers(h, tail, rows, weights, precisions)
        if filters_enabled() and len(best) < len(rows):  # a tie would need integers in any case
            self.note_close_call(self._backups - before)
        return best

    def note_close_call(self, backups: int) -> None:
        self._credit -= backups * _PIECES_A_BACKUP
        if self._credit < 0:
            raise TooManyCloseCalls
