"""The set of all optimal solutions of a model's LP, which is what an oracle chooses from.

Take optimal multipliers μ. By complementary slackness an occupancy is optimal exactly when it
plays only actions that are optimal for R − μ·C, keeps every budget, and spends in full each
budget whose μᵢ is positive. At a state that it never reaches, a policy may play anything.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import TypeAlias

from flint import fmpq

from exactcmdp.lp.structured import optimum
from exactcmdp.model import Column, Layer, Model
from exactcmdp.planning.bellman import backup
from exactcmdp.planning.greedy import Planner
from exactcmdp.policy import Policy
from exactcmdp.rationals import to_fmpq

OptimalRows: TypeAlias = Sequence[Sequence[Sequence[int]]]  # [layer][state]: its rows, in order


@dataclass(frozen=True)
class OptimalFace:
    """Layers, states and rows count from 0, and all signs are those of the canonical model."""

    model: Model
    rows: OptimalRows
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
    planner = Planner(model)
    _, mu, basic_rows, mixed = optimum(planner)
    if basic_rows is None:
        return None
    rows = optimal_rows(planner, [fmpq(1), *(-x for x in mu)])
    budgets = tuple(map(to_fmpq, model.require_budgets()))
    basic = Policy.from_rows(model, basic_rows, mixed)
    return OptimalFace(model, rows, budgets, tuple(x > 0 for x in mu), basic)


def optimal_rows(planner: Planner, weights: Sequence[fmpq]) -> OptimalRows:
    masks = [mask for _, mask, _ in planner.induct(weights)]
    return [
        [[row for row in layer.rows_of(s) if optimal[row]] for s in range(len(layer.states))]
        for layer, optimal in zip(planner.model.layers, reversed(masks), strict=True)
    ]


def extreme_totals(
    model: Model,
    rows: OptimalRows,
    payoff: Callable[[Layer], Column],
    pick: Callable[[Iterable[fmpq]], fmpq],
) -> list[dict[int, fmpq]]:
    """For each layer, the `min` or `max` total from each of `rows` on, playing only `rows`."""
    totals: list[dict[int, fmpq]] = []
    V: list[fmpq] = []
    for h in reversed(range(model.horizon)):
        Q = backup(model, h, payoff(model.layers[h]), V)
        totals.append({row: Q(row) for own in rows[h] for row in own})
        V = [pick(totals[-1][row] for row in own) for own in rows[h]]
    return totals[::-1]
