"""The paper's LP (3), over the occupancies d(s, a, h) ≥ 0, with the start constraint that it lacks.

    maximise    Σ d·R
    subject to  Σₐ d(s, a, 1) = initial(s)
                Σₐ d(s, a, h+1) − (1−α)·Σ d(s′, a′, h)·P(s | s′, a′, h) = α/Sₕ₊₁
                Σ d·Cᵢ ≤ Bᵢ

Each step's occupancies sum to 1, so the smoothing's inflow is a constant and the matrix is as
sparse as P. The rows that say so in the paper follow from the start constraint, and are left out.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import accumulate

from flint import fmpq

from exactcmdp import memory
from exactcmdp.lp.results import Solution
from exactcmdp.lp.simplex import LinearProgram, Unbounded, final_basis
from exactcmdp.model import Model
from exactcmdp.planning.backup import ExactBackup
from exactcmdp.planning.greedy import best_response
from exactcmdp.planning.steps import steps_of
from exactcmdp.policy import Policy
from exactcmdp.rationals import to_fmpq

_ZERO, _ONE = fmpq(0), fmpq(1)


@dataclass(frozen=True)
class OccupancyLP:
    """A model's linear program, in the signs of `model.canonical()`.

    Its first rows are the budgets, in the model's order.
    """

    model: Model  # canonical
    program: LinearProgram
    columns: tuple[tuple[int, int], ...]  # the (layer, row) of each column; both count from 0

    def policy(self, d: Mapping[int, fmpq], unreached: Policy | None = None) -> Policy:
        """π(a | s, h) in proportion to the positive entries of d, which is {column: occupancy}.

        A state that d does not reach plays as in `unreached`, a deterministic policy, or else its
        first action.
        """
        layers = self.model.layers
        mixed: dict[tuple[int, int], dict[int, fmpq]] = {}
        for column, occupancy in d.items():
            if occupancy > 0:
                h, row = self.columns[column]
                mixed.setdefault((h, layers[h].state_of[row]), {})[row] = occupancy
        rows = [list(layer.starts[:-1]) for layer in layers]
        for h, choices in enumerate(unreached.on_rows(self.model) if unreached else ()):
            for state, choice in choices.items():
                (rows[h][state],) = choice
        return Policy.from_rows(self.model, rows, mixed)


def occupancy_lp(model: Model, *, as_printed: bool = False) -> OccupancyLP:
    """LP (3). `as_printed` gives the paper's own rows: each step sums to 1, from any start."""
    model = model.canonical()
    budgets = [to_fmpq(budget) for budget in model.require_budgets()]
    alpha = to_fmpq(model.smoothing)
    start = dict(model.start.probabilities())
    inflows = [
        [] if as_printed else [start.get(s, _ZERO) for s in range(len(model.layers[0].states))]
    ]
    inflows += [[alpha / len(layer.states)] * len(layer.states) for layer in model.layers[1:]]
    first_row = list(accumulate(map(len, inflows), initial=len(budgets)))
    rhs = budgets + [inflow for step in inflows for inflow in step]
    if as_printed:
        rhs += [_ONE] * model.horizon

    places = tuple(
        (h, row) for h, layer in enumerate(model.layers) for row in range(len(layer.actions))
    )
    columns = []
    for h, row in places:
        layer = model.layers[h]
        column = {i: cost[row] for i, cost in enumerate(layer.costs)}
        if inflows[h]:
            column[first_row[h] + layer.state_of[row]] = _ONE
        if layer.transitions and h + 1 < model.horizon:
            for successor, p in layer.transitions[row].probabilities():
                column[first_row[h + 1] + successor] = (alpha - 1) * p
        if as_printed:
            column[first_row[-1] + h] = _ONE
        columns.append({i: entry for i, entry in column.items() if entry})
    objective = [model.layers[h].reward[row] for h, row in places]
    program = LinearProgram(objective, columns, rhs, frozenset(range(len(budgets))))
    return OccupancyLP(model, program, places)


def solve_by_simplex(model: Model, *, floats_break_ties: bool = True) -> Solution:
    """Solve LP (3) with the general simplex. The budget rows' duals are the multipliers.

    Without `floats_break_ties`, the exact pivots alone choose among several optima.
    """
    _require_room(model)
    lp, m = occupancy_lp(model), len(model.constraints)
    end = final_basis(lp.program, floats_break_ties=floats_break_ties)
    assert not isinstance(end, Unbounded), "occupancies are bounded"
    mu = [end.duals[i] for i in range(m)]
    if not end.feasible:
        least_cost = to_fmpq(best_response(lp.model, [_ZERO, -_ONE])[1][1]) if m == 1 else None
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
        unreached, _ = best_response(lp.model, [_ONE, *(-x for x in mu)])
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
