"""The structured solver for discounted models.

Column generation in floats proposes m + 1 policies, which as a rule differ in m states. One linear
solve then gives the exact best policy among them, and its advantages prove that it is optimal.
Where that proof fails, column generation goes on exactly, with policy iteration as its pricing.
"""

from collections.abc import Iterable, Sequence
from functools import partial

from flint import fmpq

from exactcmdp.arithmetic.rationals import to_fmpq
from exactcmdp.model import DiscountedModel
from exactcmdp.solving.column_generation import Mixture, best_mixture, propose
from exactcmdp.solving.stationary.bellman import Bellman, Choices, surely, weighted
from exactcmdp.solving.stationary.iteration import PolicyIteration
from exactcmdp.solving.stationary.neighbourhood import BasicPolicy, Neighbourhood
from exactcmdp.solving.stationary.proved_solution import DiscountedSolution, lagrangian

_SPARE_ROWS = 4  # beyond the m that a vertex needs; each costs one more right-hand side


def solve_structured(model: DiscountedModel) -> DiscountedSolution:
    iteration = PolicyIteration(Bellman(model.canonical()))
    budgets = [to_fmpq(budget) for budget in iteration.bellman.model.require_budgets()]
    proposal = propose(iteration, budgets)
    near = None if proposal.farkas else _around_proposal(iteration, proposal.policies)
    basic = near.best(budgets) if near else None
    if near and basic and _is_proved(iteration, near.base, basic, budgets):
        greedy, mu = near.base, basic.multipliers
    else:
        mixture = best_mixture(iteration, budgets, proposal=proposal)
        greedy, mu = mixture.greedy, mixture.multipliers
        if not mixture.shares:
            return DiscountedSolution.refuted(model, iteration, mu, greedy)
        near, basic = _vertex(iteration, mixture, budgets)
    bound = weighted(lagrangian(mu), iteration.values(greedy))
    values = partial(near.values, basic.plays)
    return DiscountedSolution.proved(model, basic.plays, basic.totals, mu, bound, values)


def _is_proved(
    iteration: PolicyIteration, base: Choices, basic: BasicPolicy, budgets: Sequence[fmpq]
) -> bool:
    """Whether the base maximises R − μ·C, and the bound that this gives is attained."""
    weights, (reward, *costs) = lagrangian(basic.multipliers), iteration.totals(base)
    slacks = zip(basic.multipliers, budgets, costs, strict=True)
    bound = sum((mu * (budget - cost) for mu, budget, cost in slacks), reward)
    return bound == basic.totals[0] and max(iteration.advantages(weights, base)) <= 0


def _vertex(
    iteration: PolicyIteration, mixture: Mixture[Choices], budgets: Sequence[fmpq]
) -> tuple[Neighbourhood, BasicPolicy]:
    """A basic policy as good as the mixture. Every row that it is given is optimal for R − μ·C."""
    rows = set(mixture.greedy)
    for policy in mixture.shares:
        rows.update(policy[state] for state in iteration.bellman.reached(surely(policy)))
    if len(rows) - len(mixture.greedy) > len(budgets) + _SPARE_ROWS:
        # Ties abound. With noise on them, floats name a vertex, and spare a large exact LP.
        iteration.floats.break_ties_among(rows)
        near = _around_proposal(iteration, propose(iteration, budgets).policies)
        if (basic := near.best(budgets)) and basic.totals[0] == mixture.totals[0]:
            return near, basic
    near = _around(iteration, mixture.greedy, rows)
    basic = near.best(budgets)
    assert basic and basic.totals[0] == mixture.totals[0], "the mixture plays only these rows"
    return near, basic


def _around(iteration: PolicyIteration, base: Choices, rows: Iterable[int]) -> Neighbourhood:
    near = Neighbourhood(iteration.bellman, base, rows)
    iteration.known[base] = near.base_values
    return near


def _around_proposal(iteration: PolicyIteration, policies: Sequence[Choices]) -> Neighbourhood:
    """The last float policy, with those rows of `policies` that come nearest to a tie."""
    base, m = tuple(iteration.floats.policy.tolist()), len(iteration.bellman.model.constraints)
    rows = iteration.floats.nearly_tied(set().union(*policies) - set(base))
    return _around(iteration, base, rows[: m + _SPARE_ROWS])
