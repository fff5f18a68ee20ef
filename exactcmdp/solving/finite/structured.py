"""The structured solver: column generation priced by backward induction, then a vertex."""

from functools import partial

from exactcmdp.arithmetic.rationals import to_fmpq
from exactcmdp.model import Model
from exactcmdp.planning.greedy import Planner
from exactcmdp.solving.column_generation import best_mixture
from exactcmdp.solving.finite.median_multiplier import median_weights
from exactcmdp.solving.finite.vertex import to_vertex
from exactcmdp.solving.solution import Answer, Solution


def optimum(model: Model) -> Answer:
    """Solve a model, which must be canonical."""
    budgets = [to_fmpq(budget) for budget in model.require_budgets()]
    planner = Planner(model, policies_in_use=len(budgets) + 2)  # a mixture's m + 1, and a newcomer
    mixture = best_mixture(planner, budgets, partial(median_weights, planner))
    if not mixture.shares:
        return Answer(mixture.totals, mixture.multipliers, None, {})
    mixed, costs = to_vertex(planner, mixture, budgets)
    rows = [chosen.tolist() for chosen in planner.choices(mixture.greedy)]
    return Answer((mixture.totals[0], *costs), mixture.multipliers, rows, mixed)


def solve_structured(model: Model) -> Solution:
    return Solution.of(model, optimum(model.canonical()))
