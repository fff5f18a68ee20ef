"""What `solve` returns for a discounted model."""

import math
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, cached_property, partial
from typing import Any, NamedTuple, cast

from flint import fmpq

from exactcmdp.arithmetic.column import Column
from exactcmdp.errors import InputError
from exactcmdp.model import DiscountedModel
from exactcmdp.model.names import to_name
from exactcmdp.planning.values import Value
from exactcmdp.policy import Policy
from exactcmdp.policy.stationary import MostlySure, StationaryPolicy
from exactcmdp.solving.solution import Solution
from exactcmdp.solving.stationary.bellman import Choices
from exactcmdp.solving.stationary.iteration import PolicyIteration, lagrangian, weighted_values
from exactcmdp.support import progress


class StateValues(Mapping[str, Value]):
    """`values[state]` is a policy's `reward` and `cost` from there, in the model's own signs.

    An undiscounted total may be `math.inf` or its negative.
    """

    _infinite: Sequence[Sequence[int]] = ()

    def __init__(
        self,
        model: DiscountedModel,
        columns: Sequence[Column],
        states: Iterable[int],
        infinite: Sequence[Sequence[int]] = (),
    ) -> None:
        """`infinite[column][state]` is the sign of a total that is infinite, and otherwise 0."""
        self._model, self._columns, self._infinite = model, columns, infinite
        self._index = {model.layer.states[state]: state for state in states}

    def __getitem__(self, state: object) -> Value:
        try:
            index = self._index[to_name(state)]
        except InputError:
            raise KeyError(state) from None
        totals: list[Any] = [*self._model.user_signs([column[index] for column in self._columns])]
        for c, signs in enumerate(self._infinite):
            totals[c] = signs[index] * math.inf if signs[index] else totals[c]
        return Value(totals[0], self._model.per_constraint(totals[1:]))

    def __iter__(self) -> Iterator[str]:
        return iter(self._index)

    def __len__(self) -> int:
        return len(self._index)

    def __repr__(self) -> str:
        return "<a policy's reward and cost, by [state]>"


class Optimum(NamedTuple):
    """What a method finds, in the canonical signs. The long vectors are computed on demand."""

    plays: MostlySure | None  # None if no policy is feasible
    totals: Sequence[fmpq]  # (value, cost, …), or else those of a policy that minimises μ·C
    multipliers: Sequence[fmpq]
    bound: Callable[[], Column]  # each state's best total of R − μ·C, or else of −μ·C
    values: Callable[[], list[Column]] | None = None  # the policy's, from each state

    @classmethod
    def refuted(
        cls, iteration: PolicyIteration, farkas: Sequence[fmpq], cheapest: Choices
    ) -> "Optimum":
        """From multipliers for which even `cheapest`, the minimiser of μ·C, exceeds μ·B."""
        mu = [x / sum(farkas, fmpq(0)) for x in farkas]
        bound = partial(weighted_values, lagrangian(mu, reward=0), iteration.valuation(cheapest))
        return cls(None, iteration.totals(cheapest), mu, bound)

    @property
    def least_cost(self) -> fmpq | None:
        return self.totals[1] if self.plays is None and len(self.totals) == 2 else None


def _texts(column: Column, states: Sequence[int], sign: int = 1) -> Iterator[str]:
    numerators, denominator = column.numerators, sign * column.denominator
    text = cache(lambda numerator: str(fmpq(numerator, denominator)))  # many states share a value
    return (text(numerators[s]) for s in progress.track(states, "writing values"))


def add_texts(
    entries: Sequence[dict[str, object]], key: str, column: Column, states: Sequence[int]
) -> None:
    """Put a column's numbers into these states' entries of a certificate."""
    for state, text in zip(states, _texts(column, states), strict=True):
        entries[state][key] = text


def add_totals(
    entries: Sequence[dict[str, object]],
    model: DiscountedModel,
    columns: Sequence[Column],
    states: Sequence[int],
) -> None:
    """The same for the "reward" and the "cost", from the canonical signs."""
    texts = [_texts(x, states, sign) for x, sign in zip(columns, model.signs, strict=True)]
    for state, reward, *costs in zip(states, *texts, strict=True):
        entries[state]["reward"] = reward
        entries[state]["cost"] = model.per_constraint(costs) if costs else {}


class _Proof(NamedTuple):
    model: DiscountedModel
    bound: Callable[[], Column] | Column  # version 0.2 pickled the column itself
    values: Callable[[], list[Column]] | None


@dataclass(frozen=True, repr=False)
class DiscountedSolution(Solution):
    """A `Solution` whose policy is stationary, and whose certificate holds value vectors."""

    policy: StationaryPolicy | None = None  # type: ignore[assignment]
    _proof: _Proof | None = field(default=None, compare=False)

    @classmethod
    def proved(cls, model: DiscountedModel, found: Optimum) -> "DiscountedSolution":
        if found.plays is None:
            solution = cls.infeasible(model, found.multipliers, found.least_cost)
        else:
            policy = cast(Policy, StationaryPolicy(model, found.plays))
            solution = cls.optimal(model, found.totals, found.multipliers, policy)
        return replace(solution, _proof=_Proof(model, found.bound, found.values))

    @cached_property
    def values(self) -> StateValues | None:
        """The policy's totals from every state. None if there is no policy."""
        if self._proof is None or self._proof.values is None:
            return None
        model = self._proof.model
        return StateValues(model, self._proof.values(), range(model.state_count))

    def _entries(self) -> list[dict[str, object]]:
        """The certificate's "values"."""
        assert self._proof is not None
        model, bounds, values = self._proof
        states = range(model.state_count)
        entries: list[dict[str, object]] = [{"state": state} for state in model.layer.states]
        if values is not None:
            add_totals(entries, model, values(), states)
        add_texts(entries, "bound", bounds() if callable(bounds) else bounds, states)
        return entries

    def to_json(self) -> dict[str, object]:
        return super().to_json() | {"values": self._entries()}
