"""Every λ in [0, 1] at which the optimal actions for λR − (1−λ)C change, a step at a time.

Each Vₕ(s) is piecewise linear in λ, and all pieces of a step back up in one float product. The
floats only filter: what they cannot prove goes to balls and then to integers, for that piece alone.
Where a step has too many lines to hold, [0, 1] is cut into windows that are finished in turn.
"""

import math
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Set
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
from exactcmdp.breakpoints.sweep.comparisons import Comparisons, TooManyCloseCalls
from exactcmdp.breakpoints.sweep.envelope import Envelope
from exactcmdp.breakpoints.sweep.filters import Filter, FloatFilter, PenaltyFilter
from exactcmdp.breakpoints.sweep.fixed_point import FixedPointComparisons, FixedPointFilter
from exactcmdp.breakpoints.sweep.lasting import LastingTies
from exactcmdp.breakpoints.sweep.lines import Window, block_size
from exactcmdp.breakpoints.sweep.points import Point, Rows, Ties
from exactcmdp.breakpoints.sweep.quotient import Quotient
from exactcmdp.breakpoints.sweep.schedule import Schedule, StepSchedule
from exactcmdp.model import Model
from exactcmdp.planning.filters import filters_enabled
from exactcmdp.planning.floats import FloatBackup
from exactcmdp.planning.steps import Mask, Step, steps_of
from exactcmdp.support import progress

WINDOW_LINES = 2**21  # at 16 bytes each
_PLOTTING_WIDTH = 2.0**-36


class Stop(NamedTuple):
    """What is optimal at one point. `ties` is reused for the next stop, so copy it to keep it."""

    point: Point
    piece: int  # a piece that touches the point
    changed_pairs: int  # how many (step, state) pairs change their optimal actions here
    optimal_policies: int
    ties: Ties
    touched: Set[tuple[int, int]]  # the pairs at which `ties` may differ from the previous stop's


class Sweep:
    """One finished sweep. `points` runs from λ = 0 through every breakpoint to λ = 1.

    `points`, `steps` and `schedule` are about the quotient of the canonical model. `stops` and
    `tie` are about the model itself. With `balanced`, the costs may be rescaled (see `balance`),
    which moves the points and keeps their order and their ties. `lambda_at`, `enclosure` and
    `reward_and_cost` answer in the model's own units.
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
        for comparisons in Comparisons, FixedPointComparisons:
            with suppress(TooManyCloseCalls):
                self._run(comparisons, PenaltyFilter if has_penalty else FloatFilter)
                break

    def _run(self, comparisons: type[Comparisons], in_floats: type[Filter]) -> None:
        """Sweep from the last step to the first."""
        self.schedule = Schedule(self.quotient, [[] for _ in self.steps])
        self.valuations = comparisons(self.steps, self.quotient.model.smoothing, self.schedule.tail)
        self._filters: list[Callable[[Window, Step, FloatBackup], Filter]] = []
        self._lasting, self._fixed = None, None
        if filters_enabled():
            self._filters.append(in_floats)
            self._lasting = LastingTies(self.steps, self.schedule)
        if isinstance(self.valuations, FixedPointComparisons):
            self._filters.append(partial(FixedPointFilter, comparisons=self.valuations))
            self._fixed = self.valuations.fixed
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
        """Cut the window at its step's crossings, and queue the windows of the step before."""
        h, step = window.h, self.steps[window.h]
        self.valuations.hold(window)
        filters = [make(window, step, self._floats) for make in self._filters]
        envelope = Envelope(window, step, filters, self.valuations, self._lasting)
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
        if self._fixed:  # each digit of a state's (T, C) takes the memory of a line
            lines += len(first) * self._fixed.digits.count
        parts = min(count, math.ceil(count * lines / WINDOW_LINES))
        for stop, start in pairwise(count * part // parts for part in range(parts, -1, -1)):
            ends = points[start : stop + 1]
            self._pending.append(partial(self._back_up, window, schedule, start, ends))

    def _back_up(
        self, window: Window, schedule: StepSchedule, start: int, points: list[Point]
    ) -> Window:
        """A window of the step before `window`: the pieces of `schedule` from `start` on."""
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
        if self._fixed:
            stop = start + len(earlier)
            policies = schedule.parents[start:stop] - window.first_tail
            choices = schedule.rows_between(start, stop)
            fixed = self._fixed.values(window.h, window.fixed, policies, choices)
        return Window(h, points, earlier, schedule.offset + start, share, fixed)

    def stops(self) -> Iterator[Stop]:
        """A stop for each point, found by playing the points' events in order."""
        ties: dict[tuple[int, int], Rows] = {}
        touched: set[tuple[int, int]] = set()
        count = 1

        def set_optimal(changes: Iterable[tuple[int, int, Rows]]) -> int:
            """Update `ties` and `count` from the quotient's rows, and count the pairs changed."""
            nonlocal count
            sizes: Counter[int] = Counter()
            states = 0
            for h, merged_state, merged_rows in changes:
                for state, rows in self.quotient.lift_rows(h, merged_state, merged_rows):
                    states += 1
                    touched.add((h, state))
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
            yield Stop(point, min(i, len(self.points) - 2), changed, count, ties, touched)
            touched = set()
            set_optimal((event.h, event.state, event.after) for event in point.events)

    def _unscaled(self, at: fmpq) -> fmpq:
        """The model's own λ for one of the sweep, whose costs may be scaled."""
        return at if self._cost_scale == 1 else at / (at + self._cost_scale * (1 - at))

    def lambda_at(self, point: Point) -> Rational:
        return to_rational(self._unscaled(point.exact))

    def enclosure(self, point: Point, bits: int | None = None) -> tuple[fmpq, fmpq]:
        """Fractions below and above the model's own λ, from floats or a ball of `bits` bits."""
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
        for precision in point.crossing.precisions if point.crossing else ():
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
