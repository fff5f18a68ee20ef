"""Column generation over deterministic policies. It sees a policy only through its totals.

Every occupancy is a mixture of deterministic policies, so the LP is the small master problem

    max Σ wₖ·R(πₖ)   such that   Σ wₖ·Cᵢ(πₖ) ≤ Bᵢ,   Σ wₖ = 1,   w ≥ 0.

At its multipliers μ, the best missing column is a policy that maximises R − μ·C, which a `Pricing`
finds. Floats run this first, to propose the m + 1 policies. Then it runs exactly from their basis:
usually one round proves it. It ends, because each round adds a policy that was not there before.
"""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from itertools import count, islice
from typing import Generic, Protocol, TypeVar

import numpy as np
from flint import fmpq

from exactcmdp import progress
from exactcmdp.lp.simplex import Infeasible, LinearProgram, Optimal, maximise
from exactcmdp.model import Column
from exactcmdp.planning.floats import exponent_of, scaled_floats
from exactcmdp.planning.steps import Floats

P = TypeVar("P", bound=Hashable)  # a deterministic policy; equal ones must compare equal
D = TypeVar("D")  # a draft of one, cheap to keep: most proposals are never used

_UNIT_BITS = 60  # a proposal's totals are integers in units of 2⁻⁶⁰
_PROPOSAL_ROUNDS = 200  # for each constraint


class Pricing(Protocol[P, D]):
    """Finds and values policies. Weights and totals are in the order (reward, cost, …)."""

    exponents: Sequence[int]  # `propose` works with column c divided by 2**exponents[c]

    def propose(self, weights: Floats) -> tuple[D, Floats]:
        """A policy that looks best in floats, and its totals. An error here costs only time."""

    def name(self, draft: D, /) -> P: ...

    def best(self, weights: Sequence[fmpq], prefer: P) -> P:
        """An exact maximiser of weights·totals. Where actions tie, it should follow `prefer`."""

    def totals(self, policy: P) -> Sequence[fmpq]: ...


@dataclass(frozen=True)
class Mixture(Generic[P]):
    """An optimum of the master. Without `shares` there is none, and the multipliers prove that."""

    shares: dict[P, fmpq]  # positive, on affinely independent policies
    totals: tuple[fmpq, ...]  # the mixture's, or else those of `greedy`
    multipliers: tuple[fmpq, ...]
    greedy: P  # the maximiser of R − μ·C, or else of −μ·C, that `best` returned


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


def propose(pricing: Pricing[P, D], budgets: Sequence[fmpq]) -> tuple[list[P], list[int]]:
    """Policies that look optimal in floats, and their basis in the master problem."""
    scaled = zip(budgets, pricing.exponents[1:], strict=True)
    master = _Master([fmpq((b * fmpq(2) ** (_UNIT_BITS - e)).ceil()) for b, e in scaled])
    drafts = []
    weights, bar = [fmpq(1)] + [fmpq(0)] * len(budgets), None
    for _ in progress.track(islice(count(), _PROPOSAL_ROUNDS * len(budgets) + 1), "proposing"):
        common = Column.of(weights)
        rounded = scaled_floats(common.numerators, common.denominator, exponent_of([common]))
        draft, floats = pricing.propose(np.array(rounded))
        totals = [fmpq(int(x)) for x in np.ldexp(floats, _UNIT_BITS).tolist()]
        if bar is not None and _dot(weights, totals) <= bar:
            break
        drafts.append(draft)
        master.add(totals)
        _, weights, bar = master.solve()
    basis = master.basis or ()
    kept = [j for j in basis if j >= 0] or [len(drafts) - 1]
    return [pricing.name(drafts[j]) for j in kept], [kept.index(j) if j >= 0 else j for j in basis]


def best_mixture(
    pricing: Pricing[P, D],
    budgets: Sequence[fmpq],
    guess: Callable[[Sequence[P], Sequence[fmpq]], Sequence[fmpq] | None] = lambda *_: None,
    proposal: tuple[list[P], list[int]] | None = None,
) -> Mixture[P]:
    """Solve exactly, from a `proposal` that `propose` has made already, or from a new one.

    `guess` may offer other weights to try, given the policies in the basis and its weights.
    """
    proposed, basis = proposal or propose(pricing, budgets)
    policies = list(proposed)
    master = _Master(budgets, basis)
    for policy in policies:
        master.add(pricing.totals(policy))
    for done in progress.track(count(), "exact rounds"):
        answer, weights, bar = master.solve()
        played = answer.x if isinstance(answer, Optimal) else {}
        prefer = policies[max(played, default=-1)]
        if done % 2 and (other := guess([policies[j] for j in answer.basis if j >= 0], weights)):
            best = pricing.best(other, prefer)
            if best not in policies and _dot(weights, priced := pricing.totals(best)) > bar:
                policies.append(best)
                master.add(priced)
                continue
        best = pricing.best(weights, prefer)
        # The master has priced the policies that it holds, and none of them helps.
        priced = master.totals[policies.index(best)] if best in policies else pricing.totals(best)
        if best in policies or _dot(weights, priced) <= bar:
            break
        if not played and _dot(weights, priced) < _dot(weights[1:], budgets):
            break  # even the least μ·C exceeds μ·B
        policies.append(best)
        master.add(priced)

    multipliers = tuple(-w for w in weights[1:])
    if isinstance(answer, Infeasible):
        return Mixture({}, tuple(priced), multipliers, best)
    costs = (
        budget if mu else _dot(list(played.values()), [master.totals[j][i] for j in played])
        for i, (mu, budget) in enumerate(zip(multipliers, budgets, strict=True), start=1)
    )
    shares = {policies[j]: w for j, w in played.items()}
    return Mixture(shares, (answer.value, *costs), multipliers, best)
