"""`solve` for undiscounted totals: the discounted solver at γ = 1, on the settling model."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple, TypeAlias, cast

import numpy as np
from flint import fmpq

from exactcmdp.arithmetic.column import Column
from exactcmdp.model import DiscountedModel
from exactcmdp.model.per_constraint import numbers_json
from exactcmdp.planning.steps import Mask
from exactcmdp.policy import Policy
from exactcmdp.policy.stationary import MostlySure, StationaryPolicy, read_for
from exactcmdp.solving.stationary.bellman import Bellman
from exactcmdp.solving.stationary.chain import Chain
from exactcmdp.solving.stationary.graph import Graph, mask_of
from exactcmdp.solving.stationary.proved_solution import DiscountedSolution, Optimum, StateValues
from exactcmdp.solving.stationary.settling import Cycles, Settling
from exactcmdp.support import progress
from exactcmdp.support.display import describe, exact_text

_Method: TypeAlias = Callable[[Bellman], Optimum]


class _Evidence(NamedTuple):
    model: DiscountedModel
    bound: Callable[[], Column] | None = None  # as in `Optimum`; None if the start is not safe
    safe: Mask | None = None  # the states that have a bound
    witness: int | None = None  # a state whose action gains, and is repeated for ever


@dataclass(frozen=True, repr=False)
class TotalsSolution(DiscountedSolution):
    """Its status may also be "infinite" or "unbounded". Those have a policy, and no `value`."""

    _evidence: _Evidence = field(kw_only=True, compare=False, default=None)  # type: ignore[assignment]

    @property
    def _optimum(self) -> Any:
        sign = {"unbounded": 1, "infinite": -1}.get(self.status)
        return sign * self._evidence.model.sign * math.inf if sign else self.value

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
    def _chain(self) -> Chain | None:
        model = self._evidence.model
        return None if self.policy is None else Chain(model, read_for(model, self.policy))

    @cached_property
    def values(self) -> StateValues | None:
        """The policy's totals, while it has not settled. None if there is no policy."""
        return None if self._chain is None else self._chain.values

    def __getstate__(self) -> dict[str, Any]:
        return {name: x for name, x in vars(self).items() if name != "_chain"}

    def _entries(self) -> list[dict[str, object]]:
        model, bound, safe, witness = self._evidence
        graph, names = Graph(model), model.layer.states
        live = graph.reached(graph.start, graph.every_row)
        levels, bounds = graph.levels(live[graph.state_of]), bound and bound()
        chain = self._chain if witness is None else None
        entries = []
        for state in progress.track(np.flatnonzero(live).tolist(), "writing the values"):
            entry: dict[str, object] = {"state": names[state], "level": levels[state]}
            if chain and chain.reached[state]:
                value = chain.values[names[state]]
                entry |= {"reward": str(value.reward)} if self.status == "optimal" else {}
                entry["cost"] = numbers_json(value.cost)
            if bounds and safe is not None and safe[state]:
                entry["bound"] = exact_text(bounds[state])
            entries.append(entry)
        return entries

    def to_json(self) -> dict[str, object]:
        model, _, _, witness = self._evidence
        named = {} if witness is None else {"witness": model.layer.states[witness]}
        return super().to_json() | named


def solve_totals(model: DiscountedModel, method: _Method) -> TotalsSolution:
    cycles = Cycles(model)
    if cycles.gaining is not None:
        return _unbounded(cycles, cycles.gaining)
    finite = Settling(cycles)
    found = method(Bellman(finite.model)) if finite.is_possible else None
    evidence = _Evidence(model, found and found.bound, finite.safe)
    if found and found.plays is not None:
        policy, totals = _simplest(cycles, finite, found, method, objective=True)
        solution = TotalsSolution.optimal(model, totals, found.multipliers, cast(Policy, policy))
        return replace(solution, _evidence=evidence)

    # No policy of finite value is feasible. One of infinite value may be.
    zeros = [fmpq(0)] * len(model.constraints)
    multipliers, affordable = (
        found.multipliers if found else zeros,
        Settling(cycles, objective=False),
    )
    if (affordable.quiet != finite.quiet).any():
        found = method(Bellman(affordable.model)) if affordable.is_possible else None
    if found and found.plays is not None:
        policy, totals = _simplest(cycles, affordable, found, method, objective=False)
        solution = TotalsSolution.optimal(model, totals, multipliers, cast(Policy, policy))
        return replace(solution, status="infinite", value=None, _evidence=evidence)
    solution = TotalsSolution.infeasible(
        model, found.multipliers if found else zeros, found and found.least_cost
    )
    return replace(solution, _evidence=_Evidence(model, found and found.bound, affordable.safe))


def _simplest(
    cycles: Cycles, settling: Settling, found: Optimum, method: _Method, *, objective: bool
) -> tuple[StationaryPolicy, Sequence[fmpq]]:
    """The policy that was found and its totals, or one as good that needs no memory."""
    assert found.plays is not None
    policy = settling.policy(found.plays, is_greedy=not cycles.model.constraints)
    for places in settling.other_resting_places(found.plays) if policy.settle else ():
        other = Settling(cycles, objective=objective, only_at=places)
        again = method(Bellman(other.model)) if other.is_possible else None
        if again and again.plays is not None and again.totals[0] == found.totals[0]:
            return other.policy(again.plays), again.totals
    return policy, found.totals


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
    evidence = _Evidence(model, witness=int(graph.state_of[row]))
    return TotalsSolution("unbounded", (), {}, policy=policy, _evidence=evidence)
