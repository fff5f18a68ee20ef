"""The sweep oracle of Theorem D, which is safe without any noise (docs/theorems.md).

Among the policies that are optimal for λR − (1−λ)C, let π⁻ have the least R + C at every (step,
state) and π⁺ the greatest; equal actions go by their order. As λ rises, walk from π⁻ to π⁺ one
(step, state) at a time: the last step first, and its states in order, reached or not. The cost
never falls along this walk. The oracle stops where the walk crosses the budget, and randomises
there to spend the budget exactly.
"""

from typing import NamedTuple

from flint import fmpq

from exactcmdp.arithmetic.rationals import to_fmpq
from exactcmdp.breakpoints.at_weight import optimal_rows
from exactcmdp.model import Model
from exactcmdp.oracles.optimal_face import extreme_totals, optimal_multipliers
from exactcmdp.planning.bellman import arrivals, backup
from exactcmdp.planning.evaluation import values_by_step
from exactcmdp.planning.greedy import Planner
from exactcmdp.policy import Policy

_ZERO, _ONE = fmpq(0), fmpq(1)


class _End(NamedTuple):
    """π⁻ or π⁺ of one λ."""

    rows: list[list[int]]  # [layer][state]
    costs: list[list[fmpq]]  # from each (layer, state) on
    reward: fmpq  # from the start
    cost: fmpq


def sweep_policy(model: Model) -> Policy | None:
    """The oracle's policy for a canonical model with one constraint. None if it is infeasible."""
    planner, budget = Planner(model), to_fmpq(model.require_budgets()[0])
    mu = optimal_multipliers(planner)
    if mu is None:
        return None
    # The solver's multiplier is where the walk crosses, unless a deterministic policy spends the
    # budget exactly. Then the crossing lies at a greater λ, between `within` and `beyond`.
    minus, within = _ends(planner, 1 / (1 + mu[0]))
    if within.cost > budget:
        return _walk(model, minus, within, budget)
    beyond = _ends(planner, _ONE)[1]
    if beyond.cost <= budget:
        return Policy.from_rows(model, beyond.rows)
    while True:
        extra_cost = beyond.cost - within.cost
        minus, plus = _ends(planner, extra_cost / (extra_cost + beyond.reward - within.reward))
        if minus.cost > budget:
            beyond = minus
        elif plus.cost <= budget:
            within = plus
        else:
            return _walk(model, minus, plus, budget)


def _ends(planner: Planner, lambda_: fmpq) -> list[_End]:
    model, optimal = planner.model, optimal_rows(planner, [lambda_, 1 - lambda_])
    ends = []
    for pick in (min, max):
        totals = extreme_totals(model, optimal, lambda layer: layer.reward + layer.costs[0], pick)
        steps = zip(optimal, totals, strict=True)
        rows = [[pick(own, key=Q.__getitem__) for own in states] for states, Q in steps]
        ends.append(_valued(model, rows))
    return ends


def _valued(model: Model, rows: list[list[int]]) -> _End:
    V = values_by_step(model, lambda h, state: {rows[h][state]: _ONE})
    reward, cost = (sum((p * v[s] for s, p in model.start.probabilities()), _ZERO) for v in V[0])
    return _End(rows, [costs for _, costs in V], reward, cost)


def _walk(model: Model, minus: _End, plus: _End, budget: fmpq) -> Policy:
    """Switch one state at a time from π⁻ to π⁺, and randomise at the switch that meets the budget.

    A switch raises the cost by the chance of its state under π⁻, times the cost that the new action
    adds if π⁺ follows.
    """
    chances = [dict(model.start.probabilities())]
    for h, own in enumerate(minus.rows[:-1]):
        chances.append(arrivals(model, h, {own[s]: p for s, p in chances[-1].items()}))
    rows, room = [list(own) for own in minus.rows], budget - minus.cost
    for h, later in reversed(list(enumerate([*plus.costs[1:], []]))):
        Q = backup(model, h, model.layers[h].costs[0], later)
        for s, (old, new) in enumerate(zip(minus.rows[h], plus.rows[h], strict=True)):
            added = chances[h].get(s, _ZERO) * (plus.costs[h][s] - Q(old)) if old != new else _ZERO
            if added > room:
                mixed = {(h, s): {old: added - room, new: room}} if room else {}
                return Policy.from_rows(model, rows, mixed)
            rows[h][s], room = new, room - added
    raise AssertionError("π⁺ is over the budget, so the walk crosses it")
