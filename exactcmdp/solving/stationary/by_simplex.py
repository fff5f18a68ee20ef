"""The occupancy LP of a discounted model, over d(s, a) = E[Σₜ γᵗ⁻¹·1(sₜ = s, aₜ = a)] ≥ 0.

    maximise    Σ d·R
    subject to  Σₐ d(s, a) − γ·(1−α)·Σ d(s′, a′)·P(s | s′, a′) = initial(s) + γ·α/(S·(1−γ))
                Σ d·Cᵢ ≤ Bᵢ

The occupancies sum to 1/(1−γ), so the smoothing's inflow is a constant, and the matrix is as
sparse as P.
"""

from functools import partial

from flint import fmpq

from exactcmdp.arithmetic.rationals import to_fmpq
from exactcmdp.lp.simplex import Infeasible, LinearProgram, Optimal, maximise
from exactcmdp.model import DiscountedModel
from exactcmdp.solving.stationary.bellman import Bellman, surely, weighted
from exactcmdp.solving.stationary.iteration import PolicyIteration
from exactcmdp.solving.stationary.neighbourhood import values_of
from exactcmdp.solving.stationary.proved_solution import DiscountedSolution, lagrangian

_ZERO = fmpq(0)


def occupancy_program(model: DiscountedModel) -> LinearProgram:
    """In the canonical signs. Its rows are the budgets and then the states; column j is row j."""
    bellman = Bellman(model := model.canonical())
    layer, budgets = model.layer, [to_fmpq(budget) for budget in model.require_budgets()]
    m, start = len(budgets), dict(model.start.probabilities())
    smoothed = bellman.spread / (1 - to_fmpq(model.discount))
    inflows = [start.get(state, _ZERO) + smoothed for state in range(len(layer.states))]
    columns = []
    for row, transition in enumerate(model.transitions):
        column = {i: cost[row] for i, cost in enumerate(layer.costs)}
        column |= {m + state: -bellman.follow * p for state, p in transition.probabilities()}
        column[m + layer.state_of[row]] = column.get(m + layer.state_of[row], _ZERO) + 1
        columns.append({i: entry for i, entry in column.items() if entry})
    return LinearProgram(list(layer.reward), columns, budgets + inflows, frozenset(range(m)))


def solve_by_simplex(model: DiscountedModel) -> DiscountedSolution:
    """The budget rows' duals are the multipliers. Policy iteration fills the unreached states."""
    iteration, m = PolicyIteration(Bellman(model.canonical())), len(model.constraints)
    program, layer = occupancy_program(model), model.layer
    answer = maximise(program)
    assert isinstance(answer, Optimal | Infeasible), "occupancies are bounded"
    basic = {layer.state_of[j]: j for j in answer.basis if j >= 0}
    start = tuple(basic.get(state, row) for state, row in enumerate(layer.starts[:-1]))
    if isinstance(answer, Infeasible):
        mu = answer.farkas[:m]
        greedy = iteration.best(lagrangian(mu, reward=0), start)
        return DiscountedSolution.refuted(model, iteration, mu, greedy)
    mu = answer.duals[:m]
    greedy = iteration.best(lagrangian(mu), start)
    plays = surely(greedy)
    for state in {layer.state_of[row] for row in answer.x}:
        played = {row: answer.x[row] for row in layer.rows_of(state) if row in answer.x}
        plays[state] = {row: d / sum(played.values()) for row, d in played.items()}
    costs = [
        sum((program.columns[j].get(i, _ZERO) * d for j, d in answer.x.items()), _ZERO)
        for i in range(m)
    ]
    bound = weighted(lagrangian(mu), iteration.values(greedy))
    values = partial(values_of, iteration.bellman, plays)
    return DiscountedSolution.proved(model, plays, [answer.value, *costs], mu, bound, values)
