"""The method "simplex": the general simplex on the occupancy LP."""

from flint import fmpq

from exactcmdp.arithmetic.rationals import to_fmpq
from exactcmdp.lp.occupancy import occupancy_lp
from exactcmdp.lp.simplex import Unbounded, final_basis
from exactcmdp.model import Model
from exactcmdp.planning.backup import ExactBackup
from exactcmdp.planning.greedy import best_response
from exactcmdp.planning.steps import steps_of
from exactcmdp.solving.solution import Solution
from exactcmdp.support import memory

_ZERO, _ONE = fmpq(0), fmpq(1)


def solve_by_simplex(model: Model, *, floats_break_ties: bool = True) -> Solution:
    """Solve LP (3) with the general simplex. The budget rows' duals are the multipliers.

    Without `floats_break_ties`, the exact pivots alone choose among several optima.
    """
    _require_room(model)
    lp, m = occupancy_lp(canonical := model.canonical()), len(model.constraints)
    end = final_basis(lp.program, floats_break_ties=floats_break_ties)
    assert not isinstance(end, Unbounded), "occupancies are bounded"
    mu = [end.duals[i] for i in range(m)]
    if not end.feasible:
        least_cost = to_fmpq(best_response(canonical, [_ZERO, -_ONE])[1][1]) if m == 1 else None
        return Solution.infeasible(model, mu, least_cost)
    costs = [lp.program.rhs[i] - end.slack_of(i) for i in range(m)]
    # The policy needs only the ratios of the occupancies, so their numerators will do.
    d = {
        j: fmpq(x)
        for j, x in zip(end.variables, end.values.numerators, strict=True)
        if j >= 0 and x
    }
    places = (lp.columns[j] for j in d)
    reached = {(h, model.layers[h].state_of[row]) for h, row in places}
    unreached = None
    if len(reached) < sum(len(layer.states) for layer in model.layers):
        unreached, _ = best_response(canonical, [_ONE, *(-x for x in mu)])
    return Solution.optimal(model, [end.objective(), *costs], mu, lp.policy(d, unreached))


def _require_room(model: Model) -> None:
    """Refuse before the LP is built, if its entries or one basis's values cannot fit."""
    steps = steps_of(model)
    entries = sum(len(step.moves.successors) for step in steps if step.moves)
    # A numerator, a denominator and a place in a dictionary.
    memory.require_room(3 * entries, model.smoothing.denominator.bit_length(), "the LP's entries")
    rows, bits = (
        sum(len(step.starts) for step in steps),
        ExactBackup(steps, model.smoothing).bits(0),
    )
    memory.require_room(2 * rows, bits, "the simplex's values and duals")
