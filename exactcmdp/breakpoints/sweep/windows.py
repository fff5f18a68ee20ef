"""Every λ in [0, 1] at which the optimal actions for λR − (1−λ)C change, a step at a time.

Each Vₕ(s) is piecewise linear in λ, and all pieces of a step back up in one float product. The
floats only filter: what they cannot prove goes to balls and then to integers, for that piece alone.
Where a step has too many lines to hold, [0, 1] is cut into windows that are finished in turn.
"""

import math
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import partial
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from flint import fmpq

from exactcmdp.arithmetic.rationals import Rational, to_rational
from exactcmdp.breakpoints.records import Tie
from exactcmdp.breakpoints.sweep.cap import BreakpointCount
from exactcmdp.breakpoints.sweep.columns import balance, total_and_cost, with_sizes
from exactcmdp.breakpoints.sweep.comparisons import FixedStages, Stages, TooManyCloseCalls
from exactcmdp.breakpoints.sweep.envelope import Envelope, Window, block_size
from exactcmdp.breakpoints.sweep.points import Point, Rows, Ties
from exactcmdp.breakpoints.sweep.quotient import Quotient
from exactcmdp.breakpoints.sweep.schedule import Schedule, StepSchedule
from exactcmdp.model import Model
from exactcmdp.planning.floats import FloatBackup
from exactcmdp.planning.steps import Mask, steps_of
from exactcmdp.support import progress

WINDOW_LINES = 2**21  # at 16 bytes each
_PLOTTING_WIDTH = 2.0**-36


class Stop(NamedTuple):
    """The sweep at one point. `ties` is reused for the next stop, so copy it to keep it."""

    point: Point
    piece: int  # a piece that touches the point
    changed_pairs: int  # how many (step, state) pairs change their optimal actions here
    optimal_policies: int
    ties: Ties


class Sweep:
    """`points` runs from λ = 0 through every breakpoint to λ = 1. All is in canonical signs.

    The work is done in the model's quotient. `stops` and `tie` speak of the model itself.
    With `balanced`, the costs may be rescaled, which moves the points and keeps their order and
    their ties. `lambda_at`, `enclosure` and `reward_and_cost` undo that.
    """

    def __init__(self, model: Model, purpose: str, *, balanced: bool = False) -> None:
        model.require_one_constraint(purpose)
        self.model = model
        self.quotient = Quotient(model.canonical())
        model = self.quotient.model
        self._cost_scale, has_penalty = balance(model) if balanced else (fmpq(1), False)
        self.steps = steps_of(model, partial(total_and_cost, cost_scale=self._cost_scale))
        carried = with_sizes(self.steps) if has_penalty else self.steps
        self._floats = FloatBackup(carried, model.smoothing, one_scale=True)
        for stages in Stages, FixedStages:
            with suppress(TooManyCloseCalls):
                self._run(stages)
                break

    def _run(self, stages: type[Stages]) -> None:
        """Sweep from the last step to the first."""
        self.schedule = Schedule(self.quotient, [[] for _ in self.steps])
        self.valuations = stages(self.steps, self.quotient.model.smoothing, self.schedule.tail)
        self.points = [Point(0.0, 0.0)]
        self._count = BreakpointCount(self.model)
        self._below: dict[int, Mask] = {}
        # Depth first, so that few windows are held and each step's come by increasing λ.
        self._pending: list[Callable[[], Window]] = [self._last_step]
        H, done = len(self.steps), 0.0
        for percent in progress.track(range(1, 101), "sweeping λ"):
            while self._pending and (done < percent or percent == 100):
                window = self._pending.pop()()
                self._refine(window)
                # A step has pieces, and so takes time, in proportion to the steps from it on.
                done += 200 * window.share * (H - window.h) / (H * (H + 1))
        self.valuations.hold(None)

    def _last_step(self) -> Window:
        h = len(self.steps) - 1
        return Window(h, [self.points[0], Point(1.0, 1.0)], self._floats.q(h, None)[None], 0)

    def _refine(self, window: Window) -> None:
        """Cut the window at its step's crossings, and queue the step before."""
        h = window.h
        self.valuations.hold(window)
        envelope = Envelope(window, self.steps[h], self._floats, self.valuations)
        first, self._below[h], points, parents = envelope.refine(self._below.get(h))
        self._count.add(len(points) - len(window.points))
        switches = [
            (piece, event.state, event.after[0])
            for piece, point in enumerate(points[:-1])
            if piece and point.events[-1].h == h
            for event in point.events
            if event.h == h
        ]
        pieces, states, rows = np.array(switches, np.intp).reshape(-1, 3).T.copy()
        offset, count = self.schedule.piece_count(h), len(parents)
        schedule = StepSchedule(offset, first, pieces, states, rows, parents + window.first_tail)
        self.schedule.steps[h].append(schedule)
        if not h:
            self.points += points[1:]
            return
        lines = len(self.steps[h - 1].rows) * window.q.shape[1] // 2
        if isinstance(self.valuations, FixedStages):  # a digit of (T, C) is as large as a line
            lines += len(first) * self.valuations.fixed.digits.count
        parts = min(count, math.ceil(count * lines / WINDOW_LINES))
        for stop, start in pairwise(count * part // parts for part in range(parts, -1, -1)):
            ends = points[start : stop + 1]
            self._pending.append(partial(self._back_up, window, schedule, start, ends))

    def _back_up(
        self, window: Window, schedule: StepSchedule, start: int, points: list[Point]
    ) -> Window:
        """The lines of the step before `window`, on its refined pieces from `start` on."""
        h, q, width = window.h - 1, window.q, len(self.steps[window.h - 1].rows)
        earlier = np.empty((len(points) - 1, q.shape[1], width))
        size = block_size(max(width, len(schedule.first)))
        columns = np.arange(q.shape[1])[:, None]
        for at in range(0, len(earlier), size):
            block = earlier[at : at + size]
            low, high = start + at, start + at + len(block)
            parents = schedule.parents[low:high, None, None] - window.first_tail
            lines = (len(columns) * parents + columns) * q.shape[2]
            block[:] = self._floats.q(h, q.take(lines + schedule.rows_between(low, high)[:, None]))
        share, fixed = window.share * len(earlier) / len(schedule.parents), None
        if isinstance(self.valuations, FixedStages):
            stop = start + len(earlier)
            policies = schedule.parents[start:stop] - window.first_tail
            choices = schedule.rows_between(start, stop)
            fixed = self.valuations.fixed.values(window.h, window.fixed, policies, choices)
        return Window(h, points, earlier, schedule.offset + start, share, fixed)

    def stops(self) -> Iterator[Stop]:
        ties: dict[tuple[int, int], Rows] = {}
        count = 1

        def set_optimal(changes: Iterable[tuple[int, int, Rows]]) -> int:
            """Record the new optimal rows, and count the original states that they are for."""
            nonlocal count
            sizes: Counter[int] = Counter()
            states = 0
            for h, merged_state, merged_rows in changes:
                for state, rows in self.quotient.lift_rows(h, merged_state, merged_rows):
                    states += 1
                    sizes[len(ties.pop((h, state), (0,)))] -= 1
                    if len(rows) > 1:
                        ties[h, state] = rows
                        sizes[len(rows)] += 1
            count *= math.prod(size**times for size, times in sizes.items() if times > 0)
            count //= math.prod(size**-times for size, times in sizes.items() if times < 0)
            return states

        set_optimal(
            (h, state, (row,))
            for h in self.quotient.merged_steps
            for state, row in enumerate(self.schedule.steps[h][0].first.tolist())
        )
        for i, point in enumerate(self.points):
            changed = set_optimal((event.h, event.state, event.at) for event in point.events)
            yield Stop(point, min(i, len(self.points) - 2), changed, count, ties)
            set_optimal((event.h, event.state, event.after) for event in point.events)

    def _unscaled(self, at: fmpq) -> fmpq:
        return at if self._cost_scale == 1 else at / (at + self._cost_scale * (1 - at))

    def lambda_at(self, point: Point) -> Rational:
        return to_rational(self._unscaled(point.exact))

    def enclosure(self, point: Point, bits: int | None = None) -> tuple[fmpq, fmpq]:
        """Short bounds on the model's own λ: from the floats, or from a ball of that precision."""
        low, high = point.bounds(bits)
        return self._unscaled(low), self._unscaled(high)

    def reward_and_cost(self, total: fmpq, cost: fmpq) -> tuple[Rational, ...]:
        """The sweep's T and C, in the model's own signs and units."""
        return self.model.user_signs((total - cost, cost / self._cost_scale))

    def tie(self, h: int, state: int, rows: Rows) -> Tie:
        return Tie.of(self.model, h, state, rows)


def breakpoint_enclosures(model: Model) -> list[tuple[float, float]]:
    """Narrow floats (low, high) around each breakpoint, at a small part of `frontier`'s cost."""
    points = Sweep(model, "the sweep over λ").points[1:-1]
    for point in points:
        for precision in point.crossing.stages() if point.crossing else ():
            if point.high - point.low > _PLOTTING_WIDTH:
                point.value(precision)
    return [(point.low, point.high) for point in points]


def smallest_breakpoint_gap(model: Model) -> Rational | None:
    """The least distance between two breakpoints, or None where there are fewer than two."""
    neighbours = list(pairwise(Sweep(model, "the sweep over λ").points[1:-1]))
    # Rounding is monotone, so a gap that is proved larger in floats is larger.
    at_most = min((b.high - a.low for a, b in neighbours), default=0.0)
    close = [(a, b) for a, b in neighbours if b.low - a.high <= at_most]
    return to_rational(min(b.exact - a.exact for a, b in close)) if close else None
