"""Exact evaluation of any policy, randomised or not."""

import math
from collections.abc import Callable, Iterator, Mapping
from typing import TypeAlias

from flint import fmpq, fmpz

from exactcmdp.arithmetic.column import Column
from exactcmdp.arithmetic.rationals import Rational, to_fmpq, to_rational
from exactcmdp.errors import InputError, quoted
from exactcmdp.model import Model
from exactcmdp.model.build import TERMINAL_ACTION
from exactcmdp.planning.bellman import backup
from exactcmdp.policy import Policy
from exactcmdp.support import progress
from exactcmdp.support.memory import require_room

# (h, state) -> {row: probability}
Plays: TypeAlias = Callable[[int, int], Mapping[int, fmpq]]


def flows(model: Model, plays: Plays) -> Iterator[tuple[dict[int, fmpz], fmpz]]:
    """Step by step, the occupancy of each row that is reached, over one denominator."""
    alpha = to_fmpq(model.smoothing)
    mass = dict(zip(model.start.successors, map(fmpz, model.start.weights), strict=True))
    denominator = fmpz(model.start.total)
    for h, layer in enumerate(progress.track(model.layers, "occupancy")):
        played = [(row, x, p) for state, x in mass.items() for row, p in plays(h, state).items()]
        shares = Column.of_ratios([(p.p, p.q) for _, _, p in played])
        flow = {row: x * p for (row, x, _), p in zip(played, shares.numerators, strict=True)}
        denominator *= shares.denominator
        yield flow, denominator
        if h + 1 == model.horizon or layer.transitions is None:
            return
        total = math.lcm(*{layer.transitions[row].total for row in flow})
        arrivals = [fmpz(0)] * len(model.layers[h + 1].states)
        for row, x in flow.items():
            successors, weights, own_total = layer.transitions[row]
            scaled = x if own_total == total else x * (total // own_total)
            for successor, weight in zip(successors, weights, strict=True):
                arrivals[successor] += scaled * weight
        denominator *= total
        if alpha:
            keep, spread = (alpha.q - alpha.p) * len(arrivals), alpha.p * denominator
            arrivals = [keep * x + spread for x in arrivals]
            denominator *= alpha.q * len(arrivals)
        mass = {state: x for state, x in enumerate(arrivals) if x}


def plays_of(model: Model, policy: Policy) -> Plays:
    steps = policy.on_rows(model)

    def plays(h: int, state: int) -> Mapping[int, fmpq]:
        if state not in steps[h]:
            layer = model.layers[h]
            rows = layer.rows_of(state)
            if len(rows) == 1 and layer.actions[rows[0]] == TERMINAL_ACTION:
                return {rows[0]: fmpq(1)}  # the reader added this state, so its user never saw it
            name = quoted(layer.states[state])
            raise InputError(f"policy: it has no action at step {h + 1}, state {name}")
        return steps[h][state]

    return plays


def totals(model: Model, policy: Policy) -> tuple[Rational, ...]:
    """(value, cost, …) from the start. The policy may leave out what it never reaches."""
    sums = [fmpz(0)] * (1 + len(model.constraints))
    scales = [fmpz(1)] * len(sums)  # column c's sum is over scales[c]·reached
    reached = fmpz(1)
    for h, (flow, denominator) in enumerate(flows(model, plays_of(model, policy))):
        growth, reached = denominator // reached, denominator
        for c, column in enumerate((model.layers[h].reward, *model.layers[h].costs)):
            gained = sum((x * column.numerators[row] for row, x in flow.items()), fmpz(0))
            scale = scales[c].lcm(column.denominator)
            sums[c] *= growth * (scale // scales[c])
            sums[c] += gained * (scale // column.denominator)
            scales[c] = scale
    return tuple(to_rational(fmpq(x, q * reached)) for x, q in zip(sums, scales, strict=True))


def occupancy(model: Model, policy: Policy) -> dict[tuple[int, str, str], Rational]:
    """The paper's d(s, a, h), keyed (step, state, action), zeros included."""
    steps = zip(model.layers, flows(model, plays_of(model, policy)), strict=True)
    return {
        (step, layer.states[layer.state_of[row]], action): to_rational(fmpq(flow.get(row, 0), q))
        for step, (layer, (flow, q)) in enumerate(steps, start=1)
        for row, action in enumerate(layer.actions)
    }


def values_by_step(model: Model, plays: Plays) -> list[list[list[fmpq]]]:
    """V[h][column][state], where the columns are the reward and then each cost."""
    steps: list[list[list[fmpq]]] = [[[] for _ in range(1 + len(model.constraints))]]
    for h, layer in reversed(list(enumerate(model.layers))):
        if len(steps) % 256 == 0:  # every step's values are kept, and they only get longer
            longest = max(x.height_bits() for values in steps[-1] for x in values)
            require_room(h * len(steps[-1]) * len(layer.states), longest, "the policy's values")
        played = [plays(h, state) for state in range(len(layer.states))]
        columns = zip((layer.reward, *layer.costs), steps[-1], strict=True)
        steps.append(
            [
                [sum((p * Q(row) for row, p in rows.items()), fmpq(0)) for rows in played]
                for Q in (backup(model, h, payoff, later) for payoff, later in columns)
            ]
        )
    return steps[:0:-1]


def value_vectors(model: Model, policy: Policy) -> dict[tuple[int, str], tuple[Rational, ...]]:
    """(value, cost, …) to go from every (step, state)."""
    steps = zip(model.layers, values_by_step(model, plays_of(model, policy)), strict=True)
    return {
        (step, state): tuple(to_rational(values[index]) for values in columns)
        for step, (layer, columns) in enumerate(steps, start=1)
        for index, state in enumerate(layer.states)
    }
