"""A policy's values from every (step, state), by name."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import cached_property

from flint import fmpq

from exactcmdp.arithmetic.rationals import to_rational
from exactcmdp.errors import InputError
from exactcmdp.model import Model
from exactcmdp.model.build import to_name
from exactcmdp.planning.evaluation import plays_of, values_by_step
from exactcmdp.planning.values import Value
from exactcmdp.policy import Policy


class PolicyValues(Mapping[tuple[int, str], Value]):
    """`values[step, state]` is the `reward` and `cost` from there on. Computed on first use.

    A policy may leave out states that it never reaches. Those have no entry, and neither does a
    state that can lead to one.
    """

    def __init__(self, model: Model, policy: Policy) -> None:
        self._model, self._policy = model, policy

    @cached_property
    def _totals(self) -> dict[tuple[int, str], list[fmpq]]:
        model, played = self._model, self._complete_plays()
        V = values_by_step(model, lambda h, state: played[h].get(state, {}))
        return {
            (h + 1, layer.states[state]): [column[state] for column in V[h]]
            for h, layer in enumerate(model.layers)
            for state in played[h]
        }

    def _complete_plays(self) -> list[dict[int, Mapping[int, fmpq]]]:
        """What is played at each state from which the policy never meets a gap."""
        model, plays = self._model, plays_of(self._model, self._policy)
        steps: list[dict[int, Mapping[int, fmpq]]] = []
        gaps: set[int] = set()
        for h, layer in reversed(list(enumerate(model.layers))):
            steps.append({})
            for state in range(len(layer.states)) if not (gaps and model.smoothing) else ():
                with suppress(InputError):
                    rows, moves = plays(h, state), layer.transitions if gaps else None
                    if not moves or all(gaps.isdisjoint(moves[row].successors) for row in rows):
                        steps[-1][state] = rows
            gaps = set(range(len(layer.states))) - steps[-1].keys()
        return steps[::-1]

    def __getitem__(self, key: tuple[int, str | int]) -> Value:
        try:
            reward, *costs = map(to_rational, self._totals[key[0], to_name(key[1])])
        except (InputError, TypeError, IndexError):
            raise KeyError(key) from None
        return Value(reward, self._model.per_constraint(costs))

    def __iter__(self) -> Iterator[tuple[int, str]]:
        return iter(self._totals)

    def __len__(self) -> int:
        return len(self._totals)

    def __repr__(self) -> str:
        return "<a policy's reward and cost, by [step, state]>"
