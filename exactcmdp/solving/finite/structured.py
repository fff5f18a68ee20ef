"""The structured solver: column generation priced by backward induction, then a vertex."""

from collections.abc import Sequence
from functools import partial

from flint import fmpq

from exactcmdp.arithmetic.rationals import to_fmpq
from exactcmdp.model import Model
from exactcmdp.planning.greedy import Planner
from exactcmdp.solving.column_generation import best_mixture, propose
from exactcmdp.solving.finite.median_multiplier import median_weights
from exactcmdp.solving.finite.vertex import to_vertex
from exactcmdp.solving.finite.within_reach import part_within_reach
from exactcmdp.solving.solution import Answer, Solution

# With many constraints and few (step, state) pairs, the master problem is about as large as the
# occupancy LP and has far longer numbers. Solving it again in every round then only loses time.
_MANY_CONSTRAINTS, _FEW_PAIRS_A_CONSTRAINT = 16, 3


def optimum(model: Model) -> Answer:
    """Solve a model, which must be canonical."""
    budgets = [to_fmpq(budget) for budget in model.require_budgets()]
    planner = Planner(model, policies_in_use=len(budgets) + 2)  # a mixture's m + 1, and a newcomer
    if not budgets:  # one induction decides. It breaks ties as the floats do.
        best = planner.best([1], propose(planner, budgets).policies[0])
        return Answer(tuple(planner.totals(best)), (), planner.choices(best), {})
    if not (part := part_within_reach(model, planner.steps)):
        return _by_column_generation(planner, budgets)
    answer = _by_column_generation(Planner(part.model, len(budgets) + 2), budgets)
    if answer.rows is None:
        return answer
    # Wherever the start can be, the part's rows are optimal in the whole model, so they are kept.
    prefer = planner.name(part.lift(answer.rows, planner.steps))
    best = planner.best([1, *(-mu for mu in answer.multipliers)], prefer)
    return answer._replace(rows=planner.choices(best), mixed=part.lift_mixed(answer.mixed))


def _by_column_generation(planner: Planner, budgets: Sequence[fmpq]) -> Answer:
    mixture = best_mixture(planner, budgets, partial(median_weights, planner))
    if not mixture.shares:
        return Answer(mixture.totals, mixture.multipliers, None, {})
    mixed, costs = to_vertex(planner, mixture, budgets)
    rows = planner.choices(mixture.greedy)
    return Answer((mixture.totals[0], *costs), mixture.multipliers, rows, mixed)


def solve_structured(model: Model) -> Solution:
    m, pairs = len(model.constraints), sum(len(layer.states) for layer in model.layers)
    if m >= _MANY_CONSTRAINTS and pairs <= _FEW_PAIRS_A_CONSTRAINT * m:
        from exactcmdp.solving.finite.by_simplex import solve_by_simplex

        return solve_by_simplex(model)
    return Solution.of(model, optimum(model.canonical()))
