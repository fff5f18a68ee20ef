"""`solve` for undiscounted totals: the discounted solver at γ = 1, on the settling model."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import compress
from typing import Any, NamedTuple, TypeAlias, cast

import numpy as np
from flint import fmpq

from exactcmdp.arithmetic.column import Column
from exactcmdp.model import DiscountedModel
from exactcmdp.planning.steps import Mask, numbers
from exactcmdp.policy import Policy
from exactcmdp.policy.stationary import MostlySure, StationaryPolicy, read_for
from exactcmdp.solving.stationary.bellman import Bellman
from exactcmdp.solving.stationary.chain import Chain
from exactcmdp.solving.stationary.graph import mask_of
from exactcmdp.solving.stationary.proved_solution import (
    DiscountedSolution,
    Optimum,
    StateValues,
    add_texts,
    add_totals,
)
from exactcmdp.solving.stationary.settling import Cycles, InUserModel, Settling
from exactcmdp.support.display import describe

_Method: TypeAlias = Callable[[Bellman], Optimum]


class _Evidence(NamedTuple):
    """What the certificate is made from."""

    cycles: Cycles
    bound: Callable[[], Column] | None = None  # as in `Optimum`; None if the start is not safe
    safe: Mask | None = None  # the states that have a bound
    played: tuple[Optimum, InUserModel] | None = None


@dataclass(frozen=True, repr=False)
class TotalsSolution(DiscountedSolution):
    """Its status may also be "infinite" or "unbounded". Those have a policy, and no `value`."""

    _evidence: _Evidence = field(kw_only=True, compare=False, default=None)  # type: ignore[assignment]

    @property
    def _optimum(self) -> Any:
        sign = {"unbounded": 1, "infinite": -1}.get(self.status)
        return sign * self._evidence.cycles.model.sign * math.inf if sign else self.value

    @property
    def _status_text(self) -> str:
        if self.status == "unbounded":
            return f"unbounded: the policy below has the value {describe(self._optimum)}"
        if self.status == "infinite":
            which = "every policy" + " within the budget" * bool(self.constraints)
            return f"infinite: {which} has the value {describe(self._optimum)}"
        if self.status == "infeasible" and self._evidence.bound is None:
            return "infeasible: every policy makes a cost infinite"
        return self.status

    @cached_property
    def values(self) -> StateValues | None:
        """The policy's totals, while it has not settled. None if there is no policy."""
        model = self._evidence.cycles.model
        return None if self.policy is None else Chain(model, read_for(model, self.policy)).values

    def _entries(self) -> list[dict[str, object]]:
        cycles, bound, safe, played = self._evidence
        levels = zip(cycles.model.layer.states, cycles.graph.levels(cycles.live), strict=True)
        entries: list[dict[str, object]] = [{"state": state, "level": x} for state, x in levels]
        if played:
            found, (_, reached, is_idle) = played
            assert found.values is not None
            kept = np.append(~is_idle, False).astype(int).astype(object)
            columns = [
                Column(tuple(numbers(x.numerators) * kept), x.denominator) for x in found.values()
            ]
            add_totals(entries, cycles.model, columns, np.flatnonzero(reached).tolist())
            for entry in entries if self.status == "infinite" else ():
                entry.pop("reward", None)  # it was not part of the problem that was solved
        if bound and safe is not None:
            add_texts(entries, "bound", bound(), np.flatnonzero(safe).tolist())
        return list(compress(entries, cycles.graph.states_of(cycles.live)))

    def to_json(self) -> dict[str, object]:
        layer, row = self._evidence.cycles.model.layer, self._evidence.cycles.gaining
        witness = {} if row is None else {"witness": layer.states[layer.state_of[row]]}
        return super().to_json() | witness


def solve_totals(model: DiscountedModel, method: _Method) -> TotalsSolution:
    cycles = Cycles(model)
    if cycles.gaining is not None:
        return _unbounded(cycles, cycles.gaining)
    finite = Settling(cycles)
    found = method(Bellman(finite.model)) if finite.is_possible else None
    evidence = _Evidence(cycles, found and found.bound, finite.safe)
    if found and found.plays is not None:
        played = _simplest(cycles, finite, found, method, objective=True)
        return _with_policy(found.multipliers, evidence._replace(played=played))

    # No policy of finite value is feasible. One of infinite value may be.
    zeros = [fmpq(0)] * len(model.constraints)
    multipliers, affordable = (
        found.multipliers if found else zeros,
        Settling(cycles, objective=False),
    )
    if (affordable.quiet != finite.quiet).any():
        found = method(Bellman(affordable.model)) if affordable.is_possible else None
    if found and found.plays is not None:
        played = _simplest(cycles, affordable, found, method, objective=False)
        solution = _with_policy(multipliers, evidence._replace(played=played))
        return replace(solution, status="infinite", value=None)
    solution = TotalsSolution.infeasible(
        model, found.multipliers if found else zeros, found and found.least_cost
    )
    return replace(solution, _evidence=_Evidence(cycles, found and found.bound, affordable.safe))


def _with_policy(multipliers: Sequence[fmpq], evidence: _Evidence) -> TotalsSolution:
    assert evidence.played
    model, (found, back) = evidence.cycles.model, evidence.played
    solution = TotalsSolution.optimal(model, found.totals, multipliers, cast(Policy, back.policy))
    return replace(solution, _evidence=evidence)


def _simplest(
    cycles: Cycles, settling: Settling, found: Optimum, method: _Method, *, objective: bool
) -> tuple[Optimum, InUserModel]:
    """The policy that was found, or one as good that needs no memory."""
    assert found.plays is not None
    back = settling.policy(found.plays, is_greedy=not cycles.model.constraints)
    for places in settling.other_resting_places(found.plays) if back.policy.settle else ():
        other = Settling(cycles, objective=objective, only_at=places)
        again = method(Bellman(other.model)) if other.is_possible else None
        if again and again.plays is not None and again.totals[0] == found.totals[0]:
            return again, other.policy(again.plays)
    return found, back


def _unbounded(cycles: Cycles, row: int) -> TotalsSolution:
    """With a policy that heads for the gaining row, and keeps to that row's end component."""
    model, graph = cycles.model, cycles.graph
    witness = mask_of([graph.state_of[row]], graph.size)
    rows = np.array(model.layer.starts[:-1])
    for allowed in graph.every_row, graph.loops(cycles.live):
        nearer = graph.towards(witness, allowed)
        rows = np.where(nearer < 0, rows, nearer)
    rows[witness] = row
    policy = StationaryPolicy(model, MostlySure(rows.tolist(), {}))
    return TotalsSolution("unbounded", (), {}, policy=policy, _evidence=_Evidence(cycles))
