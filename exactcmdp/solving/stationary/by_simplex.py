"""The method "simplex" without a horizon: the general simplex on the occupancy LP."""

from functools import partial

from flint import fmpq

from exactcmdp.lp.occupancy import occupancy_lp
from exactcmdp.lp.simplex import Infeasible, Optimal, maximise
from exactcmdp.policy.stationary import MostlySure
from exactcmdp.solving.stationary.bellman import Bellman
from exactcmdp.solving.stationary.iteration import PolicyIteration, lagrangian, weighted_values
from exactcmdp.solving.stationary.neighbourhood import values_of
from exactcmdp.solving.stationary.proved_solution import Optimum


def solve_by_simplex(bellman: Bellman) -> Optimum:
    """The budget rows' duals are the multipliers. Policy iteration fills the unreached states."""
    iteration, layer, m = PolicyIteration(bellman), bellman.layer, len(bellman.model.constraints)
    answer = maximise(occupancy_lp(bellman.model).program)
    assert isinstance(answer, Optimal | Infeasible), "only a cycle that gains could be a ray"
    start = iteration.floats.policy.copy()
    for row in answer.basis:
        if row >= 0:
            start[layer.state_of[row]] = row
    prefer = tuple(bellman.policy_among(bellman.mask(start), iteration.floats.policy).tolist())
    if isinstance(answer, Infeasible):
        mu = answer.farkas[:m]
        return Optimum.refuted(iteration, mu, iteration.best(lagrangian(mu, reward=0), prefer))
    mu = answer.duals[:m]
    greedy = iteration.best(lagrangian(mu), prefer)
    d = {row: answer.x[row] for row in sorted(bellman.entered(answer.x))}
    changed = {}
    for state in {layer.state_of[row] for row in d}:
        played = {row: d[row] for row in layer.rows_of(state) if row in d}
        changed[state] = {row: x / sum(played.values()) for row, x in played.items()}
    plays = MostlySure(greedy, changed)
    costs = [sum((cost[row] * x for row, x in d.items()), fmpq(0)) for cost in layer.costs]
    bound = partial(weighted_values, lagrangian(mu), iteration.valuation(greedy))
    return Optimum(plays, [answer.value, *costs], mu, bound, partial(values_of, bellman, plays))
