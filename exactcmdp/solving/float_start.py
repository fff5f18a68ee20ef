"""Column generation in floats. It proposes where the exact rounds start, and decides nothing."""

from collections.abc import Hashable, Sequence
from contextlib import suppress
from itertools import count, islice
from typing import Generic, NamedTuple, Protocol, TypeVar

import numpy as np
from flint import fmpq

from exactcmdp.arithmetic.column import Column
from exactcmdp.arithmetic.scaling import exponent_of, scaled_floats
from exactcmdp.lp.float_program import floats_of
from exactcmdp.planning.steps import Floats
from exactcmdp.solving.master import FloatMaster, Master, dot
from exactcmdp.support import progress
from exactcmdp.support.display import decimal_text

P = TypeVar("P", bound=Hashable)  # a deterministic policy; equal ones must compare equal
D = TypeVar("D")  # a draft of one, cheap to keep: most proposals are never used

_ROUNDS = 200  # for each constraint
# Up to here the master is exact. That costs under 50 ms on 20 states (800 ms at 8 constraints), and
# where optima tie its roundings choose the policy, which saved journals depend on.
_FEW_CONSTRAINTS = 3
_UNIT_BITS = 60  # for the exact master, totals become integers in units of 2⁻⁶⁰
_FARKAS_BITS = 30  # multipliers that seem to prove infeasibility are cut to this length
_STEADINESS = 0.8  # 20 constraints took 300 inductions at 0, 182 at 0.5, 136 at 0.8, 133 at 0.9


class Pricing(Protocol[P, D]):
    """Finds and values policies. Weights and totals are in the order (reward, cost, …)."""

    exponents: Sequence[int]  # `propose` works with column c divided by 2**exponents[c]

    def propose(self, weights: Floats) -> tuple[D, Floats]:
        """A policy that looks best in floats, and its totals. An error here costs only time."""

    def name(self, draft: D, /) -> P: ...

    def best(self, weights: Sequence[fmpq], prefer: P) -> P:
        """An exact maximiser of weights·totals. Where actions tie, it should follow `prefer`."""

    def totals(self, policy: P) -> Sequence[fmpq]: ...


class Proposal(NamedTuple, Generic[P]):
    policies: list[P]  # those that look optimal
    basis: list[int]  # theirs in the master problem
    farkas: list[fmpq] | None = None  # weights (0, −μ) that seem to prove the budgets infeasible


def propose(pricing: Pricing[P, D], budgets: Sequence[fmpq]) -> Proposal[P]:
    units = [fmpq(2) ** e for e in pricing.exponents]
    scaled = [budget / unit for budget, unit in zip(budgets, units[1:], strict=True)]
    farkas = None
    if len(budgets) <= _FEW_CONSTRAINTS:
        drafts, basis = _with_exact_master(pricing, scaled)
    else:
        drafts, basis, refuting = _with_float_master(pricing, floats_of(scaled))
        if refuting is not None:
            short = np.ldexp(refuting, _FARKAS_BITS).tolist()
            farkas = [int(w) / unit for w, unit in zip(short, units, strict=True)]
    kept = [j for j in basis if j >= 0] or [len(drafts) - 1]
    policies = [pricing.name(drafts[j]) for j in kept]
    return Proposal(policies, [kept.index(j) if j >= 0 else j for j in basis], farkas)


def _with_exact_master(
    pricing: Pricing[P, D], budgets: Sequence[fmpq]
) -> tuple[list[D], Sequence[int]]:
    master = Master([fmpq((b * 2**_UNIT_BITS).ceil()) for b in budgets])
    drafts, gap = [], Gap()
    weights, bar = [fmpq(1)] + [fmpq(0)] * len(budgets), None
    for _ in progress.track(islice(count(), _ROUNDS * len(budgets) + 1), "proposing", note=gap):
        common = Column.of(weights)
        rounded = scaled_floats(common.numerators, common.denominator, exponent_of([common]))
        draft, floats = pricing.propose(np.array(rounded))
        totals = [fmpq(int(x)) for x in np.ldexp(floats, _UNIT_BITS).tolist()]
        if bar is not None:
            if (gain := dot(weights, totals) - bar) <= 0:
                break
            gap.record(weights[0], gain / 2**_UNIT_BITS * fmpq(2) ** pricing.exponents[0])
        drafts.append(draft)
        master.add(totals)
        _, weights, bar = master.solve()
    return drafts, master.basis or ()


def _with_float_master(
    pricing: Pricing[P, D], budgets: Floats
) -> tuple[list[D], Sequence[int], Floats | None]:
    """The master's weights swing widely, so we price between them and the best ones so far."""
    budgets = budgets.clip(-1e100, 1e100)
    draft, totals = pricing.propose(np.eye(len(budgets) + 1)[0])
    drafts, master, seen = [draft], FloatMaster(budgets, totals), {totals.tobytes()}
    centre, least_bound, gap = None, np.inf, Gap()
    rounds = islice(count(), _ROUNDS * len(budgets))
    with suppress(np.linalg.LinAlgError):
        for _ in progress.track(rounds, "proposing", note=gap):
            weights, bar = master.solve()
            if centre is None or centre[0] != weights[0]:
                centre, least_bound = weights, np.inf
            for trial in _STEADINESS * centre + (1 - _STEADINESS) * weights, weights:
                scaled = trial / (np.abs(trial).max() or 1)
                draft, totals = pricing.propose(scaled)
                bound = float(trial @ totals - trial[1:] @ budgets)  # on the optimum, by duality
                if not trial[0] and bound < -(2.0**-_FARKAS_BITS) * np.abs(totals).sum():
                    return drafts, master.basis, scaled
                if bound < least_bound:
                    centre, least_bound = trial, bound
                if weights @ totals > bar and totals.tobytes() not in seen:
                    break
            else:
                break
            drafts.append(draft)
            seen.add(totals.tobytes())
            master.add(totals)
            left = least_bound - float(bar - weights[1:] @ budgets) if weights[0] else 0.0
            gap.record(weights[0], fmpq(*left.as_integer_ratio()) * fmpq(2) ** pricing.exponents[0])
    return drafts, master.basis, None


class Gap:
    """For a progress bar: how far the master's value may still be from the optimum."""

    def __init__(self) -> None:
        self._gap: fmpq | None = None

    def record(self, feasible: object, gap: fmpq) -> None:
        self._gap = gap if feasible else None

    def __call__(self) -> str:
        if self._gap is None:
            return "the budgets are not met yet"
        return f"within {decimal_text(self._gap, 2)} of the optimum"
