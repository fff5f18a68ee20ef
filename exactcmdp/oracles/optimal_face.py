"""The set of all optimal solutions of a model's LP, which is what an oracle chooses from.

Take optimal multipliers μ. By complementary slackness an occupancy is optimal exactly when it
plays only actions that are optimal for R − μ·C, keeps every budget, and spends in full each
budget whose μᵢ is positive. At a state that it never reaches, a policy may play anything.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from flint import fmpq

from exactcmdp.lp import solve
from exactcmdp.model import Model
from exactcmdp.planning.greedy import optimal_actions
from exactcmdp.policy import Policy
from exactcmdp.rationals import to_fmpq

_ZERO = fmpq(0)


@dataclass(frozen=True)
class OptimalFace:
    """Layers, states and rows count from 0, and all signs are those of the canonical model."""

    model: Model
    rows: Sequence[Sequence[Sequence[int]]]  # [layer][state]: its optimal rows, in order
    budgets: tuple[fmpq, ...]
    binding: tuple[bool, ...]
    basic_policy: Policy  # one vertex

    def admits(self, costs: Sequence[fmpq]) -> bool:
        """Whether a policy on the optimal rows that has these costs is optimal."""
        limits = zip(costs, self.budgets, self.binding, strict=True)
        return all(cost == B if binds else cost <= B for cost, B, binds in limits)


def optimal_face(model: Model) -> OptimalFace | None:
    """None if the model is infeasible."""
    model = model.canonical()
    solution = solve(model)
    if solution.policy is None:
        return None
    named = solution.multiplier
    mu = [to_fmpq(x) for x in (named.values() if isinstance(named, dict) else [named])]
    best = optimal_actions(model, [fmpq(1), *(-x for x in mu)])
    rows = [
        [
            [row for row in layer.rows_of(s) if layer.actions[row] in best[step, state]]
            for s, state in enumerate(layer.states)
        ]
        for step, layer in enumerate(model.layers, start=1)
    ]
    budgets = tuple(map(to_fmpq, model.require_budgets()))
    return OptimalFace(model, rows, budgets, tuple(x > 0 for x in mu), solution.policy)


def cost_to_go(model: Model, h: int, i: int, following: Sequence[fmpq]) -> Callable[[int], fmpq]:
    """Q of cost i as a function of a row of layer h, given V at each state of the next layer."""
    layer = model.layers[h]
    cost, transitions = layer.costs[i], layer.transitions
    if transitions is None or h + 1 == model.horizon:
        return cost.__getitem__
    alpha = to_fmpq(model.smoothing)
    smoothed = alpha * sum(following, _ZERO) / len(following) if alpha else _ZERO

    def Q(row: int) -> fmpq:
        successors, weights, total = transitions[row]
        weighted = sum((following[s] * w for s, w in zip(successors, weights, strict=True)), _ZERO)
        return cost[row] + (1 - alpha) * weighted / total + smoothed

    return Q


def arrivals(model: Model, h: int, occupancy: Mapping[int, fmpq]) -> dict[int, fmpq]:
    """The probability of each reached state of layer h + 1, from the rows played in layer h."""
    transitions, alpha = model.layers[h].transitions, to_fmpq(model.smoothing)
    if transitions is None or h + 1 == model.horizon:
        return {}
    S = len(model.layers[h + 1].states)
    mass = dict.fromkeys(range(S), alpha / S) if alpha else {}
    for row, d in occupancy.items():
        successors, weights, total = transitions[row]
        unit = (1 - alpha) * d / total
        for s, w in zip(successors, weights, strict=True):
            mass[s] = mass.get(s, _ZERO) + unit * w
    return mass
