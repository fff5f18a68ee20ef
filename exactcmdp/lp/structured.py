"""The structured solver: column generation over deterministic policies.

Every occupancy is a mixture of deterministic policies, so the LP is a small master problem

    max Σ wₖ·R(πₖ)   such that   Σ wₖ·Cᵢ(πₖ) ≤ Bᵢ,   Σ wₖ = 1,   w ≥ 0

whose best missing column, at the multipliers μ, is found by backward induction on R − μ·C. Floats
run this first, to propose the m + 1 policies. Then it runs again exactly from that basis: usually
one induction proves it, and otherwise it carries on until one does. It ends, because each round
adds a policy that was not there before.
"""

from collections.abc import Sequence
from itertools import count, islice

import numpy as np
from flint import fmpq, fmpz

from exactcmdp import progress
from exactcmdp.lp.median_multiplier import median_weights
from exactcmdp.lp.results import Solution
from exactcmdp.lp.simplex import Infeasible, LinearProgram, Optimal, maximise
from exactcmdp.lp.vertex import basic_policy
from exactcmdp.model import Column, Model
from exactcmdp.planning.floats import exponent_of, scaled_floats
from exactcmdp.planning.greedy import Planner
from exactcmdp.rationals import to_fmpq

_UNIT_BITS = 60  # a proposal's totals are integers in units of 2⁻⁶⁰
_PROPOSAL_ROUNDS = 200  # for each constraint


class _Master:
    def __init__(self, budgets: Sequence[fmpq], basis: Sequence[int] | None = None) -> None:
        self.budgets = budgets
        self.totals: list[Sequence[fmpq]] = []
        self.basis = None if basis is None else tuple(basis)
        self._columns: list[dict[int, fmpq]] = []

    def add(self, totals: Sequence[fmpq]) -> None:
        self.totals.append(totals)
        self._columns.append({i: x for i, x in enumerate([*totals[1:], fmpq(1)]) if x})

    def solve(self) -> tuple[Optimal | Infeasible, list[fmpq], fmpq]:
        """The answer so far, and weights and a bar: a policy helps if weights·totals > bar."""
        rewards, rhs = [totals[0] for totals in self.totals], [*self.budgets, fmpq(1)]
        program = LinearProgram(rewards, self._columns, rhs, frozenset(range(len(self.budgets))))
        answer = maximise(program, self.basis)
        assert isinstance(answer, Optimal | Infeasible)  # the weights sum to 1
        self.basis = answer.basis
        if isinstance(answer, Optimal):
            return answer, [fmpq(1), *(-y for y in answer.duals[:-1])], answer.duals[-1]
        return answer, [fmpq(0), *(-y for y in answer.farkas[:-1])], answer.farkas[-1]


def _dot(weights: Sequence[fmpq], totals: Sequence[fmpq]) -> fmpq:
    return sum((w * x for w, x in zip(weights, totals, strict=True)), fmpq(0))


def _propose(planner: Planner, budgets: Sequence[fmpq]) -> tuple[list[int], list[int]]:
    """Policies that look optimal in floats, and their basis in the master problem."""
    unit, past_reach = fmpz(2) ** _UNIT_BITS, fmpq(2 * planner.model.horizon)
    scaled = (b / fmpq(2) ** e for b, e in zip(budgets, planner.floats.exponents[1:], strict=True))
    master = _Master([fmpq((max(-past_reach, min(b, past_reach)) * unit).ceil()) for b in scaled])
    proposals = []
    weights, bar = [fmpq(1)] + [fmpq(0)] * len(budgets), None
    for _ in progress.track(islice(count(), _PROPOSAL_ROUNDS * len(budgets) + 1), "proposing"):
        common = Column.of(weights)
        rounded = scaled_floats(common.numerators, common.denominator, exponent_of([common]))
        choices, floats = planner.propose(np.array(rounded))
        totals = [fmpq(int(x)) for x in np.ldexp(floats, _UNIT_BITS).tolist()]
        if bar is not None and _dot(weights, totals) <= bar:
            break
        proposals.append([rows.astype(np.int32) for rows in choices])
        master.add(totals)
        _, weights, bar = master.solve()
    basis = master.basis or ()
    kept = [j for j in basis if j >= 0] or [len(proposals) - 1]
    policies = [planner.name([rows.astype(np.intp) for rows in proposals[j]]) for j in kept]
    return policies, [kept.index(j) if j >= 0 else j for j in basis]


def solve_structured(model: Model) -> Solution:
    planner = Planner(model.canonical())
    budgets = [to_fmpq(budget) for budget in planner.model.require_budgets()]
    policies, basis = _propose(planner, budgets)
    master = _Master(budgets, basis)
    for policy in policies:
        master.add(planner.totals(policy))
    for done in progress.track(count(), "exact rounds"):
        answer, weights, bar = master.solve()
        played = {j: w for j, w in answer.x.items() if w} if isinstance(answer, Optimal) else {}
        prefer = policies[max(played, default=-1)]
        held = [policies[j] for j in answer.basis if j >= 0]
        if done % 2 and (median := median_weights(planner, held, weights)):
            guess = planner.best(median, prefer)
            if guess not in policies and _dot(weights, totals := planner.totals(guess)) > bar:
                policies.append(guess)
                master.add(totals)
                continue
        best = planner.best(weights, prefer)
        # The master has priced the policies that it holds, and none of them helps.
        priced = master.totals[policies.index(best)] if best in policies else planner.totals(best)
        if best in policies or _dot(weights, priced) <= bar:
            break
        if not played and _dot(weights, priced) < _dot(weights[1:], budgets):
            break  # even the least μ·C exceeds μ·B
        policies.append(best)
        master.add(priced)

    multipliers = [-w for w in weights[1:]]
    if isinstance(answer, Infeasible):
        return Solution.infeasible(model, multipliers, priced[1] if len(budgets) == 1 else None)
    slacks = [
        fmpq(0)
        if mu
        else budget - sum((w * master.totals[j][i] for j, w in played.items()), fmpq(0))
        for i, (mu, budget) in enumerate(zip(multipliers, budgets, strict=True), start=1)
    ]
    mixture = {policies[j]: w for j, w in played.items()}
    basic, left = basic_policy(planner, mixture, best, slacks)
    costs = [budget - slack for budget, slack in zip(budgets, left, strict=True)]
    return Solution.optimal(model, [answer.value, *costs], multipliers, basic)
