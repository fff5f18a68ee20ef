"""An optimal policy for every piece of [0, 1], stored as the switches from piece to piece."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from operator import attrgetter

import numpy as np

from exactcmdp.breakpoints.sweep.quotient import Quotient
from exactcmdp.planning.steps import Indexes
from exactcmdp.policy import Policy


@dataclass(frozen=True)
class StepSchedule:
    """The row that each state of one step takes, on each piece of one window, counted from 0.

    From piece pieces[i] on, state states[i] takes row rows[i]. `pieces` never decreases.
    """

    offset: int  # how many pieces this step has in earlier windows
    first: Indexes  # each state's row on piece 0
    pieces: Indexes
    states: Indexes
    rows: Indexes
    parents: Indexes  # for each piece, the next step's piece that holds it

    def rows_on(self, piece: int) -> Indexes:
        count = self.pieces.searchsorted(piece, "right")
        if not count:
            return self.first.copy()
        latest = np.arange(len(self.first))  # each state's place in `first` and `rows` joined
        np.maximum.at(latest, self.states[:count], np.arange(len(latest), len(latest) + count))
        return np.concatenate([self.first, self.rows[:count]])[latest]

    def rows_between(self, start: int, stop: int) -> Indexes:
        """The chosen rows as [piece − start, state]."""
        chosen = np.tile(self.rows_on(start), (stop - start, 1))
        for i in range(*self.pieces.searchsorted([start + 1, stop])):
            chosen[self.pieces[i] - start :, self.states[i]] = self.rows[i]
        return chosen


@dataclass(frozen=True)
class Schedule:
    """`tail` and `rows_from` give the quotient's rows; `choices` and `policy` the model's own."""

    quotient: Quotient
    steps: Sequence[list[StepSchedule]]  # each step's windows, by increasing λ

    def piece_count(self, h: int) -> int:
        """How many pieces step h has so far."""
        return sum(last.offset + len(last.parents) for last in self.steps[h][-1:])

    def tail(self, h: int, piece: int) -> tuple[Indexes, int]:
        """The row of each state on a piece of step h, and the next step's piece that holds it."""
        window = self.steps[h][bisect_right(self.steps[h], piece, key=attrgetter("offset")) - 1]
        return window.rows_on(piece - window.offset), int(window.parents[piece - window.offset])

    def rows_from(self, h: int, piece: int) -> Iterator[Indexes]:
        """Step by step from h, the rows that are played on that piece of step h."""
        for later in range(h, len(self.steps)):
            rows, piece = self.tail(later, piece)
            yield rows

    def choices(self, piece: int) -> list[Indexes]:
        return self.quotient.lift_choices(list(self.rows_from(0, piece)))

    def policy_of(self, choices: Sequence[Indexes]) -> Policy:
        return Policy.from_rows(self.quotient.original, (rows.tolist() for rows in choices))

    def policy(self, piece: int) -> Policy:
        return self.policy_of(self.choices(piece))
