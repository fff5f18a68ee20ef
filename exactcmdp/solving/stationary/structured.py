"""The structured solver for models without a horizon.

Column generation in floats proposes m + 1 policies, which as a rule differ in m states. One linear
solve then gives the exact best policy among them, and its advantages prove that it is optimal.
Where that proof fails, column generation goes on exactly, with policy iteration as its pricing.
"""

from collections.abc import Iterable, Sequence
from functools import partial

from flint import fmpq

from exactcmdp.arithmetic.rationals import to_fmpq
from exactcmdp.solving.column_generation import Mixture, best_mixture, propose
from exactcmdp.solving.stationary.bellman import Bellman, Choices, surely
from exactcmdp.solving.stationary.iteration import PolicyIteration, lagrangian, weighted_values
from exactcmdp.solving.stationary.neighbourhood import BasicPolicy, Neighbourhood
from exactcmdp.solving.stationary.proved_solution import Optimum

_SPARE_ROWS = 4  # beyond the m that a vertex needs; each costs one more right-hand side
_SPARE_BITS = 128  # of μ beyond the filter's, so that it takes the rows that tie at μ for ties
_REFINEMENTS = 8
_FEW_DOUBTS = 64  # so many rows' exact advantages come with the base's totals at no real cost


def solve_structured(bellman: Bellman) -> Optimum:
    iteration = PolicyIteration(bellman)
    budgets = [to_fmpq(budget) for budget in bellman.model.require_budgets()]
    proposal = propose(iteration, budgets)
    near = basic = None
    if not proposal.farkas:
        base, rows = _nearest_rows(iteration, proposal.policies)
        near = _around(iteration, *_refined(iteration, base, rows, budgets))
        basic = near.best(budgets)
    if near and basic and _is_proved(iteration, near.base, basic, budgets):
        greedy, mu = near.base, basic.multipliers
    else:
        mixture = best_mixture(iteration, budgets, proposal=proposal)
        greedy, mu = mixture.greedy, mixture.multipliers
        if not mixture.shares:
            return Optimum.refuted(iteration, mu, greedy)
        near, basic = _vertex(iteration, mixture, budgets)
    bound = partial(weighted_values, lagrangian(mu), iteration.valuation(greedy))
    return Optimum(basic.plays, basic.totals, mu, bound, partial(near.values, basic.plays))


def _refined(
    iteration: PolicyIteration, base: Choices, rows: Sequence[int], budgets: Sequence[fmpq]
) -> tuple[Choices, Sequence[int]]:
    """A better proposal, from values of some hundred bits, which cost far less than exact ones.

    Floats miss the small advantages of a large model. They hardly move μ, so we improve the base
    at μ and find μ again, until neither changes.
    """
    state_of = iteration.bellman.layer.state_of
    if not budgets:
        iteration.valuation(base).lift(None, iteration.bits)  # values this short need no filter
        return iteration.best(lagrangian([]), base, exactly=False), rows
    for _ in range(_REFINEMENTS):
        near = Neighbourhood(iteration.bellman, base, rows)
        if (guess := near.guess(budgets, iteration.bits + _SPARE_BITS)) is None:
            break
        needed, mu = guess
        if (better := iteration.best(lagrangian(mu), base, exactly=False)) == base:
            return base, needed
        base, rows = better, [*rows, *(base[state_of[row]] for row in rows)]
    return base, rows


def _is_proved(
    iteration: PolicyIteration, base: Choices, basic: BasicPolicy, budgets: Sequence[fmpq]
) -> bool:
    """Whether the base maximises R − μ·C, and the bound that this gives is attained."""
    weights, (reward, *costs) = lagrangian(basic.multipliers), iteration.totals(base)
    slacks = zip(basic.multipliers, budgets, costs, strict=True)
    bound = sum((mu * (budget - cost) for mu, budget, cost in slacks), reward)
    return bound == basic.totals[0] and iteration.gains(weights, base) is None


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
        near = _around(iteration, *_nearest_rows(iteration, propose(iteration, budgets).policies))
        if (basic := near.best(budgets)) and basic.totals[0] == mixture.totals[0]:
            return near, basic
    near = _around(iteration, mixture.greedy, rows)
    basic = near.best(budgets)
    assert basic and basic.totals[0] == mixture.totals[0], "the mixture plays only these rows"
    return near, basic


def _around(iteration: PolicyIteration, base: Choices, rows: Iterable[int]) -> Neighbourhood:
    doubts = iteration.doubtful.tolist() if len(iteration.doubtful) <= _FEW_DOUBTS else []
    near = Neighbourhood(iteration.bellman, base, rows)
    if not near.extra_rows:
        near.valuation = iteration.valuation(base)
    near.measured(doubts)
    iteration.known[base] = near.valuation
    return near


def _nearest_rows(
    iteration: PolicyIteration, policies: Sequence[Choices]
) -> tuple[Choices, list[int]]:
    """The last float policy, and those rows of `policies` that come nearest to a tie with it."""
    bellman, floats = iteration.bellman, iteration.floats
    base, most = tuple(floats.policy.tolist()), len(bellman.model.constraints) + _SPARE_ROWS
    rows = floats.nearly_tied(set().union(*policies) - set(base))
    if len(rows) > most and bellman.is_large:
        # Of bases that tie, one that reaches few states has short totals.
        base = min(map(floats.leaning, policies), key=lambda x: len(bellman.reached(surely(x))))
        rows = floats.by_effect(base, floats.nearly_tied(set().union(*policies) - set(base)))
    return base, rows[:most]
