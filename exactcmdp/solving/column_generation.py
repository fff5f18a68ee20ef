"""Column generation over deterministic policies. It sees a policy only through its totals.

Every occupancy is a mixture of deterministic policies, so the LP is a small master problem with a
column for each policy. At its multipliers μ, the best missing column is a policy that maximises
R − μ·C, which a `Pricing` finds.

Floats run this first, to propose the m + 1 policies. Then it runs exactly from their basis: usually
one round proves it. It ends, because each round adds a policy that was not there before.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from itertools import count
from typing import Generic, TypeAlias

from flint import fmpq

from exactcmdp.lp.simplex import Infeasible, Optimal
from exactcmdp.solving.float_start import D, Gap, P, Proposal
from exactcmdp.solving.float_start import Pricing as Pricing
from exactcmdp.solving.float_start import propose as propose
from exactcmdp.solving.master import Master, dot
from exactcmdp.support import progress

_Weights: TypeAlias = Sequence[fmpq]


@dataclass(frozen=True)
class Mixture(Generic[P]):
    """An optimum of the master. Without `shares` there is none, and the multipliers prove that."""

    shares: dict[P, fmpq]  # positive, on affinely independent policies
    totals: tuple[fmpq, ...]  # the mixture's, or else those of `greedy`
    multipliers: tuple[fmpq, ...]
    greedy: P  # the maximiser of R − μ·C, or else of −μ·C, that `best` returned


def best_mixture(
    pricing: Pricing[P, D],
    budgets: Sequence[fmpq],
    guess: Callable[[Mapping[P, fmpq], _Weights, int], _Weights | None] = lambda *_: None,
    proposal: Proposal[P] | None = None,
) -> Mixture[P]:
    """Solve exactly, from a `proposal` that `propose` has made already, or from a new one.

    `guess` may offer other weights to try, given the master's shares, its weights and the round.
    """
    proposed, basis, farkas = proposal or propose(pricing, budgets)
    policies = list(proposed)
    if farkas:
        best = pricing.best(farkas, policies[-1])
        if _refutes(farkas, priced := pricing.totals(best), budgets):
            return Mixture({}, tuple(priced), tuple(-w for w in farkas[1:]), best)
    master, gap = Master(budgets, basis), Gap()
    for policy in progress.track(policies, "valuing the proposals"):
        master.add(pricing.totals(policy))
    for done in progress.track(count(), "exact rounds", note=gap):
        answer, weights, bar = master.solve()
        played = answer.x if isinstance(answer, Optimal) else {}
        shares = {policies[j]: w for j, w in played.items()}
        prefer = policies[max(played, default=-1)]
        if other := guess(shares, weights, done):
            best = pricing.best(other, prefer)
            if best not in policies and dot(weights, priced := pricing.totals(best)) > bar:
                policies.append(best)
                master.add(priced)
                continue
        best = pricing.best(weights, prefer)
        # The master has priced the policies that it holds, and none of them helps.
        priced = master.totals[policies.index(best)] if best in policies else pricing.totals(best)
        if best in policies or (gain := dot(weights, priced) - bar) <= 0:
            break
        if not played and _refutes(weights, priced, budgets):
            break
        gap.record(played, gain)
        policies.append(best)
        master.add(priced)

    multipliers = tuple(-w for w in weights[1:])
    if isinstance(answer, Infeasible):
        return Mixture({}, tuple(priced), multipliers, best)
    costs = (
        budget if mu else dot(list(played.values()), [master.totals[j][i] for j in played])
        for i, (mu, budget) in enumerate(zip(multipliers, budgets, strict=True), start=1)
    )
    return Mixture(shares, (answer.value, *costs), multipliers, best)


def _refutes(weights: Sequence[fmpq], least: Sequence[fmpq], budgets: Sequence[fmpq]) -> bool:
    """With weights (0, −μ), whether even the least μ·C exceeds μ·B."""
    return dot(weights, least) < dot(weights[1:], budgets)
