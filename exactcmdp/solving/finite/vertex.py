"""From an optimal mixture of policies to a vertex of the occupancy LP.

A vertex plays one base action at each (step, state), and at most m extra actions in all. A mixture
can have far more extras where ties abound, so we take them in from the last step back. Whenever
some change of the extras' occupancies leaves every tight budget as it is, we follow it until an
extra, a base action or a slack reaches zero. Every action involved is optimal for R − μ·C and
tight budgets stay tight, so the value never changes.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import islice
from operator import sub
from typing import TypeAlias

import numpy as np
from flint import fmpq, fmpq_mat, fmpz

from exactcmdp.arithmetic.rationals import to_fmpq
from exactcmdp.planning.evaluation import flows
from exactcmdp.planning.greedy import Planner
from exactcmdp.solving.column_generation import Mixture
from exactcmdp.support import progress

_Pair: TypeAlias = tuple[int, int]  # (h, state)
_Extra: TypeAlias = tuple[int, int, int]  # (h, state, row)
_Mixed: TypeAlias = dict[_Pair, dict[int, fmpq]]
_ZERO, _ONE = fmpq(0), fmpq(1)


def to_vertex(
    planner: Planner, mixture: Mixture[int], budgets: Sequence[fmpq]
) -> tuple[_Mixed, Sequence[fmpq]]:
    """Where a vertex as good as `mixture` departs from `mixture.greedy`, and its costs."""
    mixed, costs = _departures(planner, mixture.shares, mixture.greedy), mixture.totals[1:]
    # The master's k + 1 policies are affinely independent, so k extras that span them are too.
    if sum(len(rows) - 1 for rows in mixed.values()) < len(mixture.shares):
        return mixed, costs
    purifier = _Purifier(planner, mixture.greedy, list(map(sub, budgets, costs)))
    return purifier.run(mixed), list(map(sub, budgets, (s.level for s in purifier.slacks)))


def _departures(planner: Planner, mixture: Mapping[int, fmpq], base: int) -> _Mixed:
    """The mixture's occupancies at each pair where a policy arrives and then leaves `base`."""
    choices = {policy: planner.choices(policy) for policy in mixture}
    differing: dict[int, set[int]] = {}
    for policy in mixture.keys() - {base}:
        for h, state in _reached_differences(planner, policy, base):
            differing.setdefault(h, set()).add(state)
    if not differing:
        return {}
    if len(mixture) > 1 and sum(map(len, differing.values())) == 1:
        # They all reach the one pair alike, so the mixture's weights are the probabilities.
        [(h, [state])] = differing.items()
        return {(h, state): {int(choices[k][h][state]): w for k, w in mixture.items()}}
    mixed: _Mixed = {}
    for policy, weight in mixture.items():
        rows = choices[policy]
        forward = flows(planner.model, lambda h, s, rows=rows: {int(rows[h][s]): _ONE})  # type: ignore[misc]
        for h, (flow, denominator) in enumerate(islice(forward, max(differing) + 1)):
            for state in differing.get(h, ()):
                if (row := int(rows[h][state])) in flow:
                    played = mixed.setdefault((h, state), {})
                    played[row] = played.get(row, _ZERO) + weight * fmpq(flow[row], denominator)
    return mixed


def _reached_differences(planner: Planner, policy: int, base: int) -> Iterator[_Pair]:
    """The pairs that `policy` reaches, and where it plays otherwise than `base`."""
    if planner.model.smoothing:  # after the first step it reaches them all
        first = set(planner.model.start.successors)
        yield from ((h, s) for h, s in planner.differences(policy, base) if h or s in first)
        return
    states = np.array(planner.model.start.successors)
    plays = zip(planner.steps, planner.choices(policy), planner.choices(base), strict=True)
    tails = zip(planner.tails(policy), planner.tails(base), strict=True)
    for h, ((step, mine, theirs), (tail, base_tail)) in enumerate(zip(plays, tails, strict=False)):
        if tail == base_tail:
            return
        yield from ((h, state) for state in states[mine[states] != theirs[states]].tolist())
        if step.moves:
            states = step.moves.reached(mine[states])


@dataclass(eq=False)
class _Gauge:
    """A quantity that must not go below zero: a slack, or the occupancy of a base action."""

    level: fmpq
    rates: dict[_Extra, fmpq] = field(default_factory=dict)  # its change for a unit of each extra
    # Its change for a unit of inflow to each state, at this step and at the next. For a slack,
    # these hold only the correction to the original policy's cost to go; `_q` supplies the rest.
    here: dict[int, fmpq] = field(default_factory=dict)
    later: dict[int, fmpq] = field(default_factory=dict)

    def add(self, factor: fmpq, other: "_Gauge") -> None:
        for extra, rate in other.rates.items():
            self.rates[extra] += factor * rate
        for mine, theirs in (self.here, other.here), (self.later, other.later):
            for state, rate in theirs.items():
                mine[state] = mine.get(state, _ZERO) + factor * rate


class _Purifier:
    def __init__(self, planner: Planner, base: int, slacks: Sequence[fmpq]) -> None:
        self._planner = planner
        self._first_base = planner.choices(base)
        self._tails = planner.tails(base)
        self._alpha = to_fmpq(planner.model.smoothing)
        self.slacks = [_Gauge(slack) for slack in slacks]
        self._bases: dict[_Pair, _Gauge] = {}  # at the pairs that have extras
        self._base_rows: dict[_Pair, int] = {}
        self._extras: dict[_Extra, fmpq] = {}

    def run(self, mixed: _Mixed) -> _Mixed:
        states_at: dict[int, list[int]] = {}
        for h, state in sorted(mixed):
            states_at.setdefault(h, []).append(state)
        steps = range(min(states_at), max(states_at) + 1)
        for h in progress.track(steps[::-1], "finding a vertex"):
            states = states_at.get(h, [])
            q = self._q(h, [row for s in states for row in (self._first_base[h][s], *mixed[h, s])])
            for state in states:
                self._admit(h, state, mixed[h, state], q)
                self._tidy()
                while direction := self._dependence():
                    self._move(direction)
                    self._tidy()
            if h > steps.start:
                self._step_back(h)
        result = {pair: {row: _ONE} for pair, row in self._base_rows.items()}
        for pair, gauge in self._bases.items():
            result[pair][self._base_rows[pair]] = gauge.level
        for (h, state, row), amount in self._extras.items():
            result[h, state][row] = amount
        return result

    def _gauges(self) -> list[_Gauge]:
        return [*self.slacks, *self._bases.values()]

    def _expected(self, h: int, row: int, later: Mapping[int, fmpq]) -> fmpq:
        """(1−α)·P·later. The smoothing's part is the same for all rows, so it cancels in a rate."""
        transitions = self._planner.model.layers[h].transitions
        if not later or transitions is None:
            return _ZERO
        successors, weights, total = transitions[row]
        terms = (later[s] * w for s, w in zip(successors, weights, strict=True) if s in later)
        return (1 - self._alpha) * sum(terms, _ZERO) / total

    def _step_back(self, h: int) -> None:
        for gauge in self._gauges():
            if gauge.later:
                for state, row in enumerate(self._first_base[h].tolist()):
                    if rate := self._expected(h, row, gauge.later):
                        gauge.here[state] = gauge.here.get(state, _ZERO) + rate
            gauge.here, gauge.later = {}, gauge.here

    def _q(self, h: int, rows: Sequence[int]) -> dict[int, list[fmpz]]:
        """Each row's costs to go under the first base policy, over the step's denominator."""
        if not rows:
            return {}
        distinct = np.unique(rows)
        q = self._planner.valuations.q(h, self._tails[h + 1], distinct)
        return dict(zip(distinct.tolist(), q[:, 1:].tolist(), strict=True))

    def _admit(
        self, h: int, state: int, played: Mapping[int, fmpq], q: Mapping[int, Sequence[fmpz]]
    ) -> None:
        base = self._base_rows[h, state] = int(self._first_base[h][state])
        rows = [row for row in sorted(played) if row != base]
        denominator = self._planner.valuations.denominator(h)
        own = _Gauge(played.get(base, _ZERO), dict.fromkeys(self._extras, _ZERO), {state: _ONE})
        for row in rows:
            extra = h, state, row
            self._extras[extra], own.rates[extra] = played[row], -_ONE
            for gauge in self._gauges():
                gain = self._expected(h, row, gauge.later) - self._expected(h, base, gauge.later)
                gauge.rates[extra] = gain
            for slack, cost, base_cost in zip(self.slacks, q[row], q[base], strict=True):
                slack.rates[extra] -= fmpq(cost - base_cost, denominator)
        self._bases[h, state] = own

    def _dependence(self) -> dict[_Extra, fmpq] | None:
        """A change of the extras that leaves each tight constraint alone, and lowers one extra."""
        extras, tight = list(self._extras), [slack for slack in self.slacks if not slack.level]
        entries = [slack.rates[extra] for slack in tight for extra in extras]
        echelon, rank = fmpq_mat(len(tight), len(extras), entries).rref()
        free = next((j for j in range(rank) if not echelon[j, j]), rank)
        if free == len(extras):
            return None
        return {extras[j]: echelon[j, free] for j in range(free)} | {extras[free]: -_ONE}

    def _move(self, direction: Mapping[_Extra, fmpq]) -> None:
        speeds = {
            gauge: sum((gauge.rates[extra] * speed for extra, speed in direction.items()), _ZERO)
            for gauge in self._gauges()
        }
        distance = min(
            [self._extras[extra] / -speed for extra, speed in direction.items() if speed < 0]
            + [gauge.level / -speed for gauge, speed in speeds.items() if speed < 0]
        )
        for extra, speed in direction.items():
            self._extras[extra] += distance * speed
        for gauge, speed in speeds.items():
            gauge.level += distance * speed

    def _tidy(self) -> None:
        """Drop the extras at zero, and let an extra take the place of each base action at zero."""
        for extra in [extra for extra, amount in self._extras.items() if not amount]:
            del self._extras[extra]
            for gauge in self._gauges():
                del gauge.rates[extra]
        for pair, base in list(self._bases.items()):
            own = [extra for extra in self._extras if extra[:2] == pair]
            if own and not base.level:
                promoted = own.pop()
                base.level, self._base_rows[pair] = self._extras.pop(promoted), promoted[2]
                # A change of the state's inflow, or of its other extras, now falls on the promoted
                # action, and so reaches each gauge at that action's rate.
                del base.rates[promoted]
                for gauge in self._gauges():
                    # Most rates are 0. Adding those would fill every gauge with every state.
                    if gauge is not base and (rate := gauge.rates.pop(promoted)):
                        gauge.add(rate, base)
            if not own:
                del self._bases[pair]
