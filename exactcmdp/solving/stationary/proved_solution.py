"""What `solve` returns for a discounted model."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple, cast

from flint import fmpq

from exactcmdp.arithmetic.column import Column
from exactcmdp.errors import InputError
from exactcmdp.model import DiscountedModel
from exactcmdp.model.names import to_name
from exactcmdp.model.per_constraint import numbers_json
from exactcmdp.planning.values import Value
from exactcmdp.policy import Policy
from exactcmdp.policy.stationary import Plays, StationaryPolicy
from exactcmdp.solving.solution import Solution
from exactcmdp.solving.stationary.bellman import Choices, weighted
from exactcmdp.solving.stationary.iteration import PolicyIteration
from exactcmdp.support.display import exact_text


def lagrangian(multipliers: Sequence[fmpq], reward: int = 1) -> list[fmpq]:
    """The weights of R − μ·C, or of −μ·C."""
    return [fmpq(reward), *(-mu for mu in multipliers)]


class StateValues(Mapping[str, Value]):
    """`values[state]` is a policy's `reward` and `cost` from there, in the model's own signs."""

    def __init__(
        self, model: DiscountedModel, columns: Sequence[Column], states: Sequence[int]
    ) -> None:
        self._model, self._columns = model, columns
        self._index = {model.layer.states[state]: state for state in states}

    def __getitem__(self, state: object) -> Value:
        try:
            index = self._index[to_name(state)]
        except InputError:
            raise KeyError(state) from None
        reward, *costs = self._model.user_signs([column[index] for column in self._columns])
        return Value(reward, self._model.per_constraint(costs))

    def __iter__(self) -> Iterator[str]:
        return iter(self._index)

    def __len__(self) -> int:
        return len(self._index)

    def __repr__(self) -> str:
        return "<a policy's reward and cost, by [state]>"


class _Proof(NamedTuple):
    model: DiscountedModel
    bound: Column  # each state's best total of R − μ·C, or if infeasible of −μ·C
    values: Callable[[], list[Column]] | None  # with m constraints they are m + 1 times as long


@dataclass(frozen=True, repr=False)
class DiscountedSolution(Solution):
    """A `Solution` whose policy is stationary, and whose certificate holds value vectors."""

    policy: StationaryPolicy | None = None  # type: ignore[assignment]
    _proof: _Proof | None = field(default=None, compare=False)

    @classmethod
    def proved(
        cls,
        model: DiscountedModel,
        plays: Plays,
        totals: Sequence[fmpq],
        multipliers: Sequence[fmpq],
        bound: Column,
        values: Callable[[], list[Column]],
    ) -> "DiscountedSolution":
        policy = cast(Policy, StationaryPolicy(model, plays))
        solution = cls.optimal(model, totals, multipliers, policy)
        return replace(solution, _proof=_Proof(model, bound, values))

    @classmethod
    def refuted(
        cls,
        model: DiscountedModel,
        iteration: PolicyIteration,
        farkas: Sequence[fmpq],
        cheapest: Choices,
    ) -> "DiscountedSolution":
        """From multipliers for which even `cheapest`, the minimiser of μ·C, exceeds μ·B."""
        mu = [x / sum(farkas, fmpq(0)) for x in farkas]
        least_cost = iteration.totals(cheapest)[1] if len(mu) == 1 else None
        solution = cls.infeasible(model, mu, least_cost)
        bound = weighted(lagrangian(mu, reward=0), iteration.values(cheapest))
        return replace(solution, _proof=_Proof(model, bound, None))

    @cached_property
    def values(self) -> StateValues | None:
        """The policy's totals from every state. None if there is no policy."""
        if self._proof is None or self._proof.values is None:
            return None
        model = self._proof.model
        return StateValues(model, self._proof.values(), range(model.state_count))

    def to_json(self) -> dict[str, object]:
        assert self._proof is not None
        entries = []
        for state, bound in zip(self._proof.model.layer.states, self._proof.bound, strict=True):
            entry: dict[str, object] = {"state": state}
            if self.values is not None:
                value = self.values[state]
                entry |= {"reward": str(value.reward), "cost": numbers_json(value.cost)}
            entries.append(entry | {"bound": exact_text(bound)})
        return super().to_json() | {"values": entries}
