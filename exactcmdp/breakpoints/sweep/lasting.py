"""Ties that last from one point to the next, and so need to be proved only once.

In a sparse model, two rows often have the very same line: say, two ways of avoiding every hazard.
Floats cannot prove that, and to ask the integers again at each point would be most of the sweep.

Rows that tie at points i − 2 and i − 1 have one line on the piece between them. A row keeps its
line at point i − 1 unless it can lead, under the policy, to a (step, state) that switches rows
there. If all of them keep it, they also tie at point i. Only the unsmoothed transitions count,
because the smoothing adds the same amount to every row of a step.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from exactcmdp.breakpoints.sweep.lines import Window, block_size
from exactcmdp.breakpoints.sweep.schedule import Schedule
from exactcmdp.planning.steps import Indexes, Mask, Step

_Bits = NDArray[np.uint8]  # a Mask of [row, piece], with eight pieces in a byte


class LastingTies:
    """Finds them for the window that the sweep is at. It does nothing until ties come in a run."""

    def __init__(self, steps: Sequence[Step], schedule: Schedule) -> None:
        self._steps, self._schedule = steps, schedule
        # For each step's latest window, its `first_tail` and which lines change on each piece.
        self._known: dict[int, tuple[int, _Bits]] = {}

    def among(self, window: Window, candidates: Mask, points: Indexes) -> Mask:
        """[one of the increasing `points`, state]: whether the state's candidates tie there, if
        they do at the two points before. candidates[point, row] says what no filter has dropped."""
        step = self._steps[window.h]
        lasting = np.zeros((len(points), len(step.starts)), bool)
        third = 2 + np.flatnonzero(points[2:] - points[:-2] == 2)  # of three neighbours
        if len(third):
            i = points[third]
            changed = np.unpackbits(self._changed_lines(window), axis=1).view(bool).T[i - 1]
            here = candidates[i]
            unproved = here & changed | (here ^ candidates[i - 1]) | (here ^ candidates[i - 2])
            lasting[third] = ~np.logical_or.reduceat(unproved, step.starts, 1)
        return lasting

    def _changed_lines(self, window: Window) -> _Bits:
        """Where a row's line may differ from its line on the piece before."""
        h, start, stop = window.h, window.first_tail, window.first_tail + len(window.q)
        missing = []
        # The sweep goes depth first, so a window lies within the latest one of each later step.
        while self._steps[h].moves and not (h in self._known and self._known[h][0] == start):
            missing.append((h, start, stop))
            parents = self._schedule.steps[h + 1][-1].parents
            h, start, stop = h + 1, int(parents[0]), int(parents[-1]) + 1
        if not self._steps[h].moves:  # the last step has one piece
            self._known[h] = 0, np.zeros((len(self._steps[h].rows), 1), np.uint8)
        for h, start, stop in reversed(missing):
            self._known[h] = start, self._backed_up(h, start, stop)
        return self._known[window.h][1]

    def _backed_up(self, h: int, start: int, stop: int) -> _Bits:
        """`_changed_lines` at step h on those pieces of step h + 1, whose own are known."""
        moves, later = self._steps[h].moves, self._schedule.steps[h + 1][-1]
        assert moves is not None
        first_tail, bits = self._known[h + 1]
        later_lines = np.unpackbits(bits, axis=1).view(bool)
        blocks, size = [], 8 * block_size(max(moves.width, len(moves.successors)))
        for low in range(start - later.offset, stop - later.offset, size):
            high, before = min(low + size, stop - later.offset), max(low - 1, 0)
            chosen = later.rows_between(before, high).T
            parents = later.parents[before:high] - first_tail
            # A state's value changes if it switches rows, or if its row's line changes.
            values = np.zeros((moves.width, high - low), bool)
            values[:, int(low == 0) :] = (chosen[:, 1:] != chosen[:, :-1]) | (
                later_lines[chosen[:, 1:], parents[1:]] & (parents[1:] != parents[:-1])
            )
            reached = np.packbits(values, axis=1)[moves.successors]
            blocks.append(np.bitwise_or.reduceat(reached, moves.offsets))
        return np.concatenate(blocks, axis=1)


def misled(lasting: Mask, beaten: Mask, step: Step) -> Mask:
    """The part of lasting[point, state] that began as a close call, and not as a tie.

    beaten[point, row] marks the candidates that have turned out worse. One of those spoils a run of
    lasting ties from there on, if it lies in the run or at one of the two points before.
    """
    if not (lasting.any() and beaten.any()):
        return np.zeros_like(lasting)
    place = np.arange(len(lasting), dtype=np.int32)[:, None]
    was_beaten = np.logical_or.reduceat(beaten, step.starts, 1)
    latest_beaten = np.maximum.accumulate(np.where(was_beaten, place, -2))
    before_run = np.maximum.accumulate(np.where(lasting, 0, place))
    return lasting & (latest_beaten >= before_run - 1)
