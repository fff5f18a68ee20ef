"""The structured solver: column generation priced by backward induction, then a vertex."""

from functools import partial

from exactcmdp.lp.column_generation import best_mixture
from exactcmdp.lp.median_multiplier import median_weights
from exactcmdp.lp.results import Answer, Solution
from exactcmdp.lp.vertex import to_vertex
from exactcmdp.model import Model
from exactcmdp.planning.greedy import Planner
from exactcmdp.rationals import to_fmpq


def optimum(planner: Planner) -> Answer:
    """Solve the planner's model, which must be canonical."""
    budgets = [to_fmpq(budget) for budget in planner.model.require_budgets()]
    mixture = best_mixture(planner, budgets, partial(median_weights, planner))
    if not mixture.shares:
        return Answer(mixture.totals, mixture.multipliers, None, {})
    mixed, costs = to_vertex(planner, mixture, budgets)
    rows = [chosen.tolist() for chosen in planner.choices(mixture.greedy)]
    return Answer((mixture.totals[0], *costs), mixture.multipliers, rows, mixed)


def solve_structured(model: Model) -> Solution:
    policies_in_use = len(model.constraints) + 2  # the m + 1 of a mixture, and a newcomer
    return Solution.of(model, optimum(Planner(model.canonical(), policies_in_use)))
