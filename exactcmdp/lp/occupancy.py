"""The paper's LP (3), over the occupancies d(s, a, h) ≥ 0, with the start constraint that it lacks.

    maximise    Σ d·R
    subject to  Σₐ d(s, a, 1) = initial(s)
                Σₐ d(s, a, h+1) − (1−α)·Σ d(s′, a′, h)·P(s | s′, a′, h) = α/Sₕ₊₁
                Σ d·Cᵢ ≤ Bᵢ

Each step's occupancies sum to 1, so the smoothing's inflow is a constant and the matrix is as
sparse as P. The rows that say so in the paper follow from the start constraint, and are left out.

A model without a horizon is one step that leads to itself. There d(s, a) counts the visits by their
weights γᵗ⁻¹, which sum to 1/(1−γ):

    Σₐ d(s, a) − γ·(1−α)·Σ d(s′, a′)·P(s | s′, a′) = initial(s) + γ·α/(S·(1−γ))
"""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import accumulate

from flint import fmpq

from exactcmdp.arithmetic.rationals import to_fmpq
from exactcmdp.compat.moved import keep_former_names
from exactcmdp.lp.simplex import LinearProgram
from exactcmdp.model import DiscountedModel, Problem
from exactcmdp.policy import Policy

keep_former_names(__name__)

_ZERO, _ONE = fmpq(0), fmpq(1)


@dataclass(frozen=True)
class OccupancyLP:
    """A model's linear program, in the signs of `model.canonical()`.

    Its first rows are the budgets, in the model's order.
    """

    model: Problem  # canonical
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


def occupancy_lp(model: Problem, *, as_printed: bool = False) -> OccupancyLP:
    """LP (3). `as_printed` gives the paper's own rows: each step sums to 1, from any start."""
    model = model.canonical()
    budgets = [to_fmpq(budget) for budget in model.require_budgets()]
    alpha = to_fmpq(model.smoothing)
    start = dict(model.start.probabilities())
    inflows = [
        [] if as_printed else [start.get(s, _ZERO) for s in range(len(model.layers[0].states))]
    ]
    inflows += [[alpha / len(layer.states)] * len(layer.states) for layer in model.layers[1:]]
    follow, ahead = 1 - alpha, 1  # the weight of P, and how many layers on a step leads
    if isinstance(model, DiscountedModel):
        gamma = to_fmpq(model.discount)
        follow, ahead = gamma * follow, 0
        smoothed = alpha and gamma * alpha / (1 - gamma) / model.state_count
        inflows = [[inflow + smoothed for inflow in inflows[0]]]
    first_row = list(accumulate(map(len, inflows), initial=len(budgets)))
    rhs = budgets + [inflow for step in inflows for inflow in step]
    if as_printed:
        rhs += [_ONE] * len(model.layers)

    places = tuple(
        (h, row) for h, layer in enumerate(model.layers) for row in range(len(layer.actions))
    )
    columns = []
    for h, row in places:
        layer = model.layers[h]
        column = {i: cost[row] for i, cost in enumerate(layer.costs)}
        if inflows[h]:
            column[first_row[h] + layer.state_of[row]] = _ONE
        if layer.transitions and model.following(h + 1):
            for successor, p in layer.transitions[row].probabilities():
                i = first_row[h + ahead] + successor
                column[i] = column[i] - follow * p if i in column else -follow * p
        if as_printed:
            column[first_row[-1] + h] = _ONE
        columns.append({i: entry for i, entry in column.items() if entry})
    objective = [model.layers[h].reward[row] for h, row in places]
    program = LinearProgram(objective, columns, rhs, frozenset(range(len(budgets))))
    return OccupancyLP(model, program, places)
