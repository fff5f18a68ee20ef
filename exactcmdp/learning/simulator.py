"""The user's own generative model: a function that is called once for each sample."""

import numbers
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from operator import getitem
from typing import Any, TypeAlias

import numpy as np
from flint import fmpq

from exactcmdp.arithmetic.rationals import Number, to_count, to_fmpq
from exactcmdp.errors import InputError, located, quoted
from exactcmdp.learning.empirical import out_of_range
from exactcmdp.learning.outcomes import Outcome, RowSums, estimated_layer
from exactcmdp.learning.scope import require_bounded, require_poolable
from exactcmdp.learning.seeds import Seed, branch
from exactcmdp.model import Built, Row, build_model
from exactcmdp.model.build import to_horizon, to_name
from exactcmdp.model.length import is_infinite
from exactcmdp.support.display import describe
from exactcmdp.support.limits import MAX_STEP_ROWS
from exactcmdp.support.progress import track

Sample: TypeAlias = Callable[[int, Any, Any, np.random.Generator], tuple[Any, Any, Any]]
Items: TypeAlias = int | Iterable[Hashable]

MAX_CALLS = 10**9
_BATCH = 10_000  # equal outcomes within a batch are converted once
_SEVERAL = (Mapping, tuple, list, np.ndarray)  # the forms of a cost for each constraint


class Simulator:
    """`sample(step, state, action, rng)` returns (next state, reward, cost); steps run from 1.

    `states` is a count, a list or {step: either}, and `actions` a count, a list or {state: either}.
    `sample` receives them as they are given. A policy names them by `str`.

    With `budget={name: B, …}` for several constraints, the cost is {name: cost, …}, or a list in
    that order. With a `discount` in place of a horizon, or with pooled samples, the step is 1.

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
        horizon: Number | None = None,
        initial: object,
        budget: Number | Mapping[str, Number],
        minimize: bool = False,
        discount: Number | None = None,
    ) -> None:
        if not callable(sample):
            raise InputError(f"a simulator needs a function to call, not {quoted(sample)}")
        self._sample = sample
        horizon = None if is_infinite(horizon) else horizon
        if (horizon is None) == (discount is None):
            raise InputError("a simulator needs either a horizon or a discount, and not both")
        H = None if horizon is None else to_horizon(horizon)
        if H is None and isinstance(states, Mapping):
            raise InputError("states: with a discount they cannot depend on the step")
        # For each step, the (state, action) of each row; equal steps are kept once.
        self._pairs = [
            [
                (state, action)
                for state in _listed("states", states, step)
                for action in _listed("actions", actions, state)
            ]
            for step in (range(1, H + 1) if H and isinstance(states, Mapping) else [1])
        ]
        rows, free = [], dict.fromkeys(budget, 0) if isinstance(budget, Mapping) else None
        for step, pairs in enumerate(self._pairs, start=1):
            anywhere = {_name(self._pairs_at(step + 1)[0][0]): 1}
            when = step if len(self._pairs) > 1 else None
            rows += [Row(_name(s), _name(a), 0, free, anywhere, when) for s, a in pairs]
        start = initial if isinstance(initial, Mapping) else {initial: 1}
        # The states, actions, start and budget. Its rewards, costs and transitions mean nothing.
        self.shape = build_model(
            rows,
            horizon=H,
            initial={_name(state): p for state, p in start.items()},
            budget=budget,
            minimize=minimize,
            discount=discount,
        )
        require_bounded(self.shape, "a simulator")

    def estimate(self, N: int, seed: Seed = 0, *, pool: bool = False) -> Built:
        """The empirical model of N calls a row. With `pool`, step 1's samples serve every step."""
        if pool:
            require_poolable(self.shape)
        steps = self.sums(N, seed, steps=1 if pool else None, products=False)
        layers = tuple(map(estimated_layer, self.shape.layers, steps))
        return replace(self.shape, layers=layers * (len(self.shape.layers) if pool else 1))

    def sums(
        self, N: int, seed: Seed, *, steps: int | None = None, products: bool = True
    ) -> Iterator[list[RowSums]]:
        """Step by step, what N calls of each row gave. `steps` stops after that many."""
        layers = self.shape.layers[:steps]
        calls = N * sum(len(layer.actions) for layer in layers)
        if calls > MAX_CALLS:
            raise InputError(
                f"N = {describe(N)} would call the simulator {describe(calls)} times, past the "
                f"limit of {MAX_CALLS:,}; give a smaller number of samples"
            )
        rng = np.random.default_rng(branch(seed, "samples"))
        for step in track(range(1, len(layers) + 1), "simulating"):
            following = None
            if self.shape.following(step):
                states = dict.fromkeys(state for state, _ in self._pairs_at(step + 1))
                following = {state: index for index, state in enumerate(states)}
            yield [
                RowSums(self._outcomes(step, *pair, following, N, rng), products=products)
                for pair in self._pairs_at(step)
            ]

    def _pairs_at(self, step: int) -> list[tuple[Hashable, Hashable]]:
        return self._pairs[(step - 1) % len(self._pairs)]

    def _outcomes(
        self,
        step: int,
        state: Hashable,
        action: Hashable,
        following: Mapping[Hashable, int] | None,
        N: int,
        rng: np.random.Generator,
    ) -> Iterator[Outcome]:
        names = [bound.name for bound in self.shape.constraints]
        of_step = f" of step {step + 1}" if len(self.shape.layers) > 1 else ""
        place = f"the simulator at step {step}, state {quoted(state)}, action {quoted(action)}"
        with located(place):
            for done in range(0, N, _BATCH):
                size = min(_BATCH, N - done)
                batch = [_checked(self._sample(step, state, action, rng)) for _ in range(size)]
                successors, rewards, given = zip(*batch, strict=True)
                costs = [given]
                if names[1:] or (names[0] is not None and isinstance(given[0], _SEVERAL)):
                    costs = list(zip(*(_each_cost(cost, names) for cost in given), strict=True))
                exact = [_exact("reward", rewards), *(_exact("cost", cost) for cost in costs)]
                indexes = _indexes(successors, following, of_step) if following else [None] * size
                joint = Counter(zip(indexes, rewards, *costs, strict=True))
                for (index, *payoffs), count in joint.items():
                    yield index, list(map(getitem, exact, payoffs)), count

    def __repr__(self) -> str:
        return f"<Simulator:{repr(self.shape).partition(':')[2]}"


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


def _each_cost(cost: Any, names: list[str | None]) -> list[Any]:
    if isinstance(cost, Mapping):
        if cost.keys() == set(names):
            return [cost[name] for name in names]
    elif np.ndim(np.array(cost, object)) == 1 and len(cost) == len(names):
        return list(cost)
    raise InputError(f"expected a cost for each of {quoted(names)}, not {quoted(cost)}")


def _indexes(
    successors: Sequence[Any], following: Mapping[Hashable, int], of_step: str
) -> list[int | None]:
    for successor in _tally("next state", successors):
        if successor not in following:
            raise InputError(f"{quoted(successor)} is not a state{of_step}")
    return [following[successor] for successor in successors]


def _exact(what: str, values: Iterable[Any]) -> dict[Any, fmpq]:
    """Each distinct value as an exact number, which must lie in [0, 1]."""
    distinct = _tally(what, values)
    with located(what):
        exact = {value: to_fmpq(value) for value in distinct}
    for number in exact.values():
        if not 0 <= number <= 1:
            raise out_of_range(f"the {what} is {describe(number)}")
    return exact
