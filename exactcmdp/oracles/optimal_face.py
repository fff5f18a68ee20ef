"""The set of all optimal solutions of a model's LP, which is what an oracle chooses from.

Take optimal multipliers μ. By complementary slackness an occupancy is optimal exactly when it
plays only actions that are optimal for R − μ·C, keeps every budget, and spends in full each
budget whose μᵢ is positive. At a state that it never reaches, a policy may play anything.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property, partial

from flint import fmpq

from exactcmdp.arithmetic.column import Column
from exactcmdp.arithmetic.rationals import to_fmpq
from exactcmdp.breakpoints.at_weight import OptimalRows, optimal_rows
from exactcmdp.model import Layer, Model
from exactcmdp.planning.bellman import backup
from exactcmdp.planning.greedy import Planner
from exactcmdp.policy import Policy
from exactcmdp.solving.column_generation import best_mixture
from exactcmdp.solving.finite.median_multiplier import median_weights
from exactcmdp.solving.finite.structured import solve_structured


@dataclass(frozen=True)
class OptimalFace:
    """Layers, states and rows count from 0, and all signs are those of the canonical model."""

    model: Model
    rows: OptimalRows
    budgets: tuple[fmpq, ...]
    binding: tuple[bool, ...]

    @cached_property
    def basic_policy(self) -> Policy:
        """The vertex of the face that the default solver returns."""
        policy = solve_structured(self.model).policy
        assert policy is not None
        return policy

    def admits(self, costs: Sequence[fmpq]) -> bool:
        """Whether a policy on the optimal rows that has these costs is optimal."""
        limits = zip(costs, self.budgets, self.binding, strict=True)
        return all(cost == B if binds else cost <= B for cost, B, binds in limits)


def optimal_face(model: Model) -> OptimalFace | None:
    """None if the model is infeasible."""
    model = model.canonical()
    planner = Planner(model)
    mu = optimal_multipliers(planner)
    if mu is None:
        return None
    rows = optimal_rows(planner, [fmpq(1), *mu])
    budgets = tuple(map(to_fmpq, model.require_budgets()))
    return OptimalFace(model, rows, budgets, tuple(x > 0 for x in mu))


def optimal_multipliers(planner: Planner) -> Sequence[fmpq] | None:
    """The solver's μ, without the work of finding a vertex. None if the model is infeasible."""
    budgets = [to_fmpq(budget) for budget in planner.model.require_budgets()]
    mixture = best_mixture(planner, budgets, partial(median_weights, planner))
    return mixture.multipliers if mixture.shares else None


def extreme_totals(
    model: Model,
    rows: OptimalRows,
    payoff: Callable[[Layer], Column],
    pick: Callable[[Iterable[fmpq]], fmpq],
) -> list[dict[int, fmpq]]:
    """For each layer, {row: the `min` or `max` total if it is played, and after it only `rows`}."""
    totals: list[dict[int, fmpq]] = []
    V: list[fmpq] = []
    for h in reversed(range(model.horizon)):
        Q = backup(model, h, payoff(model.layers[h]), V)
        totals.append({row: Q(row) for own in rows[h] for row in own})
        V = [pick(totals[-1][row] for row in own) for own in rows[h]]
    return totals[::-1]
