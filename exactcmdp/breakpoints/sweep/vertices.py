"""The exact frontier: every breakpoint with its ties, the Pareto vertices, and the pieces.

The sweep tells how many breakpoints and vertices there are without computing their exact values,
which can be very long. Each is computed when it is first read.
"""

from collections.abc import Callable, Iterator
from functools import cache, partial
from itertools import islice

import numpy as np
from flint import fmpq

from exactcmdp.arithmetic.rationals import Rational
from exactcmdp.breakpoints.records import Breakpoint, Frontier, Piece, Tie, Vertex
from exactcmdp.breakpoints.sweep.points import Rows
from exactcmdp.breakpoints.sweep.switches import Advantage, Switches
from exactcmdp.breakpoints.sweep.windows import Stop, Sweep
from exactcmdp.model import Model
from exactcmdp.planning.steps import Mask
from exactcmdp.planning.values import Value, Values
from exactcmdp.support import progress


def swept_frontier(model: Model, *, values: bool = False) -> Frontier:
    """`frontier`, for a model with one constraint."""
    return frontier_of(Sweep(model, "frontier", balanced=True), values=values)


def frontier_of(sweep: Sweep, *, values: bool = False) -> Frontier:
    """`frontier`, for a model that is swept already."""
    digits = _Digits(sweep)
    stops = enumerate(progress.track(_with_ties(sweep), "listing ties", len(sweep.points)))
    breakpoints = tuple(
        Breakpoint(partial(digits.lambda_, i), stop.optimal_policies, ties)
        for i, (stop, ties) in stops
        if stop.point.crossing
    )
    vertices = [
        Vertex(
            partial(digits.cost, k), partial(digits.reward, k), partial(sweep.schedule.policy, i)
        )
        for k, i in enumerate(digits.corners)
    ]
    if sweep.model.constraints[0].at_least:
        vertices.reverse()
    pieces = tuple(
        Piece(
            partial(digits.lambda_, i),
            partial(digits.lambda_, i + 1),
            partial(sweep.schedule.policy, i),
            partial(digits.values, i),
        )
        for i in range(len(sweep.points) - 1 if values else 0)
    )
    return Frontier(breakpoints, tuple(vertices), pieces or None)


def _with_ties(sweep: Sweep) -> Iterator[tuple[Stop, Callable[[], tuple[Tie, ...]]]]:
    """Each stop, with a function that lists its ties by step and state.

    Thousands of ties can last over thousands of points. So the points share each step's ties for as
    long as those stay the same, and a whole list is made only when it is read.
    """
    tie = cache(sweep.tie)
    by_step: dict[int, dict[int, Rows]] = {}

    def listed(ties: dict[int, dict[int, Rows]]) -> tuple[Tie, ...]:
        return tuple(tie(h, *item) for h in sorted(ties) for item in sorted(ties[h].items()))

    for stop in sweep.stops():
        copies = {h: dict(by_step.get(h, {})) for h in {h for h, _ in stop.touched}}
        for h, state in stop.touched:
            copies[h].pop(state, None)
            if (h, state) in stop.ties:
                copies[h][state] = stop.ties[h, state]
        by_step = {h: ties for h, ties in (by_step | copies).items() if ties}
        yield stop, partial(listed, by_step)


def _corners(sweep: Sweep) -> Iterator[int]:
    """For each Pareto vertex, the first piece whose policy attains it.

    A policy is optimal from the start exactly if it plays optimally wherever it goes. So the totals
    change at a point exactly if the policy below it reaches a row that is not optimal above it.
    """
    model, steps = sweep.quotient.model, sweep.steps
    choices = list(sweep.schedule.rows_from(0, 0))
    reached: list[Mask] = [np.isin(np.arange(len(choices[0])), model.start.successors)]

    def reaches(h: int, state: int) -> bool:
        if h and model.smoothing:
            return True
        for t in range(len(reached) - 1, h):
            moves = steps[t].moves
            assert moves is not None
            reached.append(np.zeros(moves.width, bool))
            reached[-1][moves.successors[moves.entries(choices[t][reached[t]])]] = True
        return bool(reached[h][state])

    yield 0
    for piece, point in enumerate(sweep.points[1:-1], start=1):
        events = sorted(point.events)
        if any(choices[h][s] not in after and reaches(h, s) for h, s, _, after in events):
            yield piece
        for h, state, _, after in events:
            choices[h][state] = after[0]
        del reached[events[0].h + 1 :]


class _Digits:
    """The exact numbers of one frontier. Each is computed once, and in any order."""

    def __init__(self, sweep: Sweep) -> None:
        self._sweep = sweep
        model = sweep.quotient.model
        self._switches = Switches(sweep.steps, model.smoothing, model.start)
        self.corners = list(_corners(sweep))
        self.lambda_ = cache(self._lambda)
        self._advantage = cache(self._advantage_at)
        self._totals: dict[int, list[fmpq]] = {}  # (T, C) of each vertex
        self._in_user_terms = cache(lambda k: sweep.reward_and_cost(*self._totals_of(k)))
        self._step_values: dict[int, tuple[int, list[Value]]] = {}  # by step: the latest tail

    def _advantage_at(self, i: int) -> Advantage:
        crossing = self._sweep.points[i].crossing
        assert crossing is not None
        later = self._sweep.schedule.rows_from(crossing.h + 1, crossing.tail)
        return self._switches.advantage(crossing.h, crossing.flat, crossing.steep, later)

    def _lambda(self, i: int) -> Rational:
        point = self._sweep.points[i]
        if not point.is_exact:
            point.exact = fmpq(self._advantage(i).cost, self._advantage(i).total)
        return self._sweep.lambda_at(point)

    def reward(self, k: int) -> Rational:
        return self._in_user_terms(k)[0]

    def cost(self, k: int) -> Rational:
        return self._in_user_terms(k)[1]

    def _totals_of(self, k: int) -> list[fmpq]:
        """(T, C) of vertex k: from a known vertex one switch away, or by valuing its policy."""
        sweep = self._sweep
        for neighbour, sign in (k - 1, 1), (k + 1, -1):
            if neighbour in self._totals:
                between = self.corners[max(k, neighbour)]
                if len(sweep.points[between].events) == 1:
                    self._totals[k] = self._switched(self._totals[neighbour], between, sign)
                    return self._totals[k]
        self._totals[k] = sweep.valuations.totals(sweep.quotient.model.start, self.corners[k])
        return self._totals[k]

    def _switched(self, totals: list[fmpq], i: int, sign: int) -> list[fmpq]:
        """From (T, C) on one side of point i, those above it (sign 1) or below it (−1)."""
        sweep = self._sweep
        (event,) = sweep.points[i].events
        earlier = list(islice(sweep.schedule.rows_from(0, i), event.h))
        chance, out_of = self._switches.reach(event.state, earlier)
        *gains, denominator = self._advantage(i)
        # Every policy's totals are integers over `common`, so this takes one gcd for each.
        common = sweep.valuations.denominator(0) * sweep.quotient.model.start.total
        factor, divisor = sign * chance * common, out_of * denominator
        return [
            fmpq(x.p * (common // x.q) + gain * factor // divisor, common)
            for x, gain in zip(totals, gains, strict=True)
        ]

    def values(self, piece: int) -> Values:
        sweep, tails = self._sweep, [piece]
        for h in range(sweep.model.horizon - 1):
            tails.append(sweep.schedule.tail(h, tails[-1])[1])
        values = {}
        for h, layer in enumerate(sweep.model.layers):
            if h not in self._step_values or self._step_values[h][0] != tails[h]:
                exact, common = (
                    sweep.valuations.values(h, tails[h]),
                    sweep.valuations.denominator(h),
                )
                assert exact is not None
                merged = [sweep.reward_and_cost(fmpq(t, common), fmpq(c, common)) for t, c in exact]
                self._step_values[h] = tails[h], [Value(*pair) for pair in merged]
            for name, state in zip(layer.states, sweep.quotient.classes(h), strict=True):
                values[h + 1, name] = self._step_values[h][1][state]
        return values
