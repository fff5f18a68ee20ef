"""The user's own generative model: a function that is called once for each sample."""

import numbers
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Mapping
from dataclasses import replace
from typing import Any, TypeAlias

import numpy as np
from flint import fmpq

from exactcmdp.arithmetic.column import Column
from exactcmdp.arithmetic.rationals import Number, to_count, to_fmpq
from exactcmdp.errors import InputError, located, quoted
from exactcmdp.learning.empirical import from_counts, out_of_range
from exactcmdp.learning.seeds import Seed, branch
from exactcmdp.model import Distribution, Model, Row, build_model
from exactcmdp.model.build import to_horizon, to_name
from exactcmdp.support.display import describe
from exactcmdp.support.limits import MAX_STEP_ROWS
from exactcmdp.support.progress import track

Sample: TypeAlias = Callable[[int, Any, Any, np.random.Generator], tuple[Any, Any, Any]]
Items: TypeAlias = int | Iterable[Hashable]

MAX_CALLS = 10**9
_BATCH = 10_000  # equal outcomes within a batch are converted once


class Simulator:
    """`sample(step, state, action, rng)` returns (next state, reward, cost); steps run from 1.

    `states` is a count, a list or {step: either}, and `actions` a count, a list or {state: either}.
    `sample` receives them as they are given. A policy names them by `str`.

    >>> def coin(step, state, action, rng):
    ...     return state, int(rng.random() < 0.5), action
    >>> Simulator(coin, states=1, actions=2, horizon=3, initial=0, budget=1)
    <Simulator: S = 1, A = 2, H = 3, budget 1>
    """

    def __init__(
        self,
        sample: Sample,
        *,
        states: Items | Mapping[int, Items],
        actions: Items | Mapping[Any, Items],
        horizon: Number,
        initial: object,
        budget: Number,
        minimize: bool = False,
    ) -> None:
        if not callable(sample):
            raise InputError(f"a simulator needs a function to call, not {quoted(sample)}")
        self._sample = sample
        H = to_horizon(horizon)
        # For each step, the (state, action) of each row; equal steps are kept once.
        self._pairs = [
            [
                (state, action)
                for state in _listed("states", states, step)
                for action in _listed("actions", actions, state)
            ]
            for step in (range(1, H + 1) if isinstance(states, Mapping) else [1])
        ]
        rows = []
        for step, pairs in enumerate(self._pairs, start=1):
            anywhere = {_name(self._pairs_at(step + 1)[0][0]): 1}
            when = step if len(self._pairs) > 1 else None
            rows += [Row(_name(s), _name(a), next=anywhere, step=when) for s, a in pairs]
        start = initial if isinstance(initial, Mapping) else {initial: 1}
        # The states, actions, start and budget. Its rewards, costs and transitions mean nothing.
        self.shape = build_model(
            rows,
            horizon=H,
            initial={_name(state): p for state, p in start.items()},
            budget=budget,
            minimize=minimize,
        )

    def estimate(self, N: int, seed: Seed = 0) -> Model:
        """The empirical model of N calls for each (step, state, action)."""
        calls = N * sum(len(layer.actions) for layer in self.shape.layers)
        if calls > MAX_CALLS:
            raise InputError(
                f"N = {describe(N)} would call the simulator {describe(calls)} times, past the "
                f"limit of {MAX_CALLS:,}; give a smaller number of samples"
            )
        rng = np.random.default_rng(branch(seed, "samples"))
        layers = []
        for step, layer in enumerate(track(self.shape.layers, "simulating"), start=1):
            following = None
            if step < self.shape.horizon:
                states = dict.fromkeys(state for state, _ in self._pairs_at(step + 1))
                following = {state: index for index, state in enumerate(states)}
            rewards, costs, moves = zip(
                *(self._row(step, *pair, following, N, rng) for pair in self._pairs_at(step)),
                strict=True,
            )
            reward, cost = Column.of(rewards), Column.of(costs)
            transitions = moves if following else None
            layers.append(replace(layer, reward=reward, costs=(cost,), transitions=transitions))
        return replace(self.shape, layers=tuple(layers))

    def _pairs_at(self, step: int) -> list[tuple[Hashable, Hashable]]:
        return self._pairs[(step - 1) % len(self._pairs)]

    def _row(
        self,
        step: int,
        state: Hashable,
        action: Hashable,
        following: Mapping[Hashable, int] | None,
        N: int,
        rng: np.random.Generator,
    ) -> tuple[fmpq, fmpq, Distribution]:
        visits: Counter[int] = Counter()
        reward, cost = fmpq(0), fmpq(0)
        with located(
            f"the simulator at step {step}, state {quoted(state)}, action {quoted(action)}"
        ):
            for done in range(0, N, _BATCH):
                size = min(_BATCH, N - done)
                batch = [_checked(self._sample(step, state, action, rng)) for _ in range(size)]
                successors, rewards, costs = zip(*batch, strict=True)
                reward += _total("reward", rewards)
                cost += _total("cost", costs)
                if following is None:
                    continue
                for successor, count in _tally("next state", successors).items():
                    if successor not in following:
                        raise InputError(f"{quoted(successor)} is not a state of step {step + 1}")
                    visits[following[successor]] += count
        return reward / N, cost / N, from_counts(visits)

    def __repr__(self) -> str:
        return repr(self.shape).replace("Model", "Simulator", 1)


def _name(item: object) -> str:
    is_name = isinstance(item, str | numbers.Integral) and not isinstance(item, bool)
    return to_name(item if is_name else str(item))


def _listed(what: str, given: Items | Mapping[Any, Items], key: Hashable) -> list[Hashable]:
    with located(what):
        if isinstance(given, Mapping):
            if key not in given:
                raise InputError(f"there is no entry for {quoted(key)}")
            given = given[key]
        if isinstance(given, str) or not isinstance(given, Iterable):
            count = to_count(given, least=1)
            if count > MAX_STEP_ROWS:
                raise InputError(f"{describe(count)} is past the limit of {MAX_STEP_ROWS:,}")
            return list(range(count))
        # A set's order changes from run to run, and the samples would follow it.
        items = sorted(given, key=_name) if isinstance(given, set | frozenset) else list(given)
        if not items:
            raise InputError("the list is empty")
        if not len(_tally("entry", items)) == len(set(map(_name, items))) == len(items):
            raise InputError("two of them are equal, or have the same name")
    return items


def _checked(outcome: object) -> tuple[Any, ...]:
    if not isinstance(outcome, tuple | list) or len(outcome) != 3:
        raise InputError(f"expected (next state, reward, cost), not {quoted(outcome)}")
    return tuple(outcome)


def _tally(what: str, values: Iterable[Any]) -> Counter[Any]:
    try:
        return Counter(values)
    except TypeError as error:
        raise InputError(f"each {what} must be hashable ({error})") from None


def _total(what: str, values: Iterable[Any]) -> fmpq:
    total = fmpq(0)
    for value, count in _tally(what, values).items():
        with located(what):
            number = to_fmpq(value)
        if not 0 <= number <= 1:
            raise out_of_range(f"the {what} is {describe(number)}")
        total += count * number
    return total
