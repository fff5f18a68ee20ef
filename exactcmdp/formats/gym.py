"""Gymnasium's toy-text environments, read from their table `P`."""

import inspect
import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from typing import Any

import numpy as np
from flint import fmpq

from exactcmdp.arithmetic.rationals import to_fmpq
from exactcmdp.errors import InputError, InputWarning, import_extra, located, quoted
from exactcmdp.formats.specs import split_spec
from exactcmdp.formats.transitions import Outcomes
from exactcmdp.model import Built, Row, build_model
from exactcmdp.model.length import to_length
from exactcmdp.model.names import TERMINAL_ACTION, TERMINAL_STATE, to_name
from exactcmdp.model.probabilities import ProbabilityReader

_CLIFF_REWARD = -100
_WORDS = {"true": True, "false": False, "none": None}

_COST_ARGUMENTS = "state", "action", "next_state", "reward", "terminated"
Cost = Callable[[Any, Any, Any, Any, bool], Any]  # gives a number, or {name: number}


def from_gymnasium(
    env: Any,
    *,
    horizon: object = None,
    budget: object = None,
    cost: Cost | str | None = None,
    initial: object = None,
    discount: object = None,
) -> Built:
    """The model of an environment that has a table `P`, such as FrozenLake, CliffWalking or Taxi.

    `cost(state, action, next_state, reward, terminated)` gives a transition's cost: a number, a
    truth value, or {name: number} for several constraints. "hole" and "cliff" are ready costs.
    Without `cost`, a fifth field of the table's entries is the cost, if they have one.
    A transition that terminates pays its reward and goes to the added state "terminal".
    Wrappers are not seen: the model is that of `env.unwrapped`.
    """
    H = to_length(horizon, discount)
    limit = getattr(getattr(env, "spec", None), "max_episode_steps", None)
    if H and limit and limit < H:
        warnings.warn(
            f"the environment cuts an episode off after {limit:,} steps, but the model plays all "
            f"{H:,}; to match it, make the environment with max_episode_steps={H}",
            InputWarning,
            stacklevel=2,
        )
    env = getattr(env, "unwrapped", env)
    if not isinstance(getattr(env, "P", None), Mapping):
        raise InputError(
            f"{type(env).__name__} has no transition table P; toy-text environments such as "
            "FrozenLake, CliffWalking and Taxi have one"
        )
    if getattr(env, "fickle_passenger", False):
        raise InputError("the table P leaves the fickle passenger out, so it is not this process")
    reader = ProbabilityReader()
    model = build_model(
        _rows(env.P, _cost_function(env, cost), reader),
        horizon=horizon,
        discount=discount,
        initial=_start(env, initial),
        budget=budget,
    )
    reader.warn()
    return model


def _start(env: Any, initial: Any) -> object:
    if initial is not None and not (isinstance(initial, list) or getattr(initial, "ndim", 0) == 1):
        return initial
    distribution = getattr(env, "initial_state_distrib", None) if initial is None else initial
    if distribution is None:
        raise InputError(f"{type(env).__name__} has no initial_state_distrib; give `initial`")
    return {state: p for state, p in enumerate(distribution) if p}


def _cost_function(env: Any, cost: object) -> Cost | None:
    if cost is None:
        return None
    if callable(cost):
        _check_arguments(cost)
        return cost
    kinds = {kind.__name__ for kind in type(env).__mro__}
    name = cost if isinstance(cost, str) else None  # an array would compare entry by entry
    if name == "hole" and "FrozenLakeEnv" in kinds:
        holes = {state for state, letter in enumerate(env.desc.flat) if letter == b"H"}
        return lambda state, _, next_state, *__: next_state in holes and state not in holes
    if name == "cliff" and "CliffWalkingEnv" in kinds:
        # The fall leads back to the start, so only its reward tells it from a step there.
        return lambda _, __, ___, reward, ____: reward == _CLIFF_REWARD
    raise InputError(
        f"cost: {quoted(cost)} does not apply to {type(env).__name__}; "
        "'hole' is for FrozenLake and 'cliff' for CliffWalking, and Python takes any function"
    )


def _check_arguments(cost: Cost) -> None:
    try:
        with suppress(ValueError):  # a compiled function may have no signature
            inspect.signature(cost, follow_wrapped=False).bind(*_COST_ARGUMENTS)
    except TypeError:
        raise InputError(f"cost: expected a function of ({', '.join(_COST_ARGUMENTS)})") from None


def _rows(table: Mapping[Any, Any], cost: Cost | None, reader: ProbabilityReader) -> Iterator[Row]:
    for state, actions in table.items():
        if to_name(state) == TERMINAL_STATE:
            raise InputError(f"the environment has a state {TERMINAL_STATE!r} of its own")
        if not isinstance(actions, Iterable):
            raise InputError(f"P[{to_name(state)}]: expected its actions, not {quoted(actions)}")
        pairs = actions.items() if isinstance(actions, Mapping) else enumerate(actions)
        for action, entries in pairs:
            yield _row(state, action, entries, cost, reader)
    yield Row(TERMINAL_STATE, TERMINAL_ACTION, next={TERMINAL_STATE: 1})


def _row(
    state: Any, action: Any, entries: Any, cost: Cost | None, reader: ProbabilityReader
) -> Row:
    place = f"P[{to_name(state)}][{to_name(action)}]"
    possible = [entry for entry in _entries(entries, place) if entry[0]]
    successors = [TERMINAL_STATE if entry[3] else to_name(entry[1]) for entry in possible]
    outcomes = Outcomes(successors, [entry[0] for entry in possible], reader, place)
    with located(f"{place}: reward"):
        reward = outcomes.mean([to_fmpq(entry[2]) for entry in possible])
    if cost is None:
        costs = [entry[4] if len(entry) > 4 else 0 for entry in possible]
    elif any(len(entry) > 4 for entry in possible):
        raise InputError(f"{place}: the table has its own costs, in a fifth field; give no others")
    else:
        costs = [cost(state, action, s, reward, bool(ends)) for _, s, reward, ends in possible]
    with located(f"{place}: cost"):
        return Row(state, action, reward, _mean_cost(outcomes, costs), outcomes.next, place=place)


def _entries(given: Any, place: str) -> list[tuple[Any, ...]]:
    """One action's outcomes in `P`. The fourth field must be true or false, and not a cost."""
    with suppress(TypeError, ValueError):
        entries = list(map(tuple, given))
        if all(len(x) in (4, 5) and _is_in_order(*x[3:]) for x in entries):
            return entries
    fields = "probability, next state, reward, terminated"
    raise InputError(f"{place}: expected a list of ({fields}) or of ({fields}, cost)")


def _is_in_order(terminated: Any, cost: Any = None) -> bool:
    truth = [isinstance(x, bool | np.bool_) for x in (terminated, cost)]
    return truth[0] or (terminated in (0, 1, None) and not truth[1])


def _mean_cost(outcomes: Outcomes, costs: list[Any]) -> fmpq | dict[Any, fmpq]:
    if not all(isinstance(cost, Mapping) for cost in costs):
        return outcomes.mean([to_fmpq(cost) for cost in costs])
    names = dict.fromkeys(name for cost in costs for name in cost)
    return {name: outcomes.mean([to_fmpq(cost.get(name, 0)) for cost in costs]) for name in names}


def read(spec: str, *, horizon: object = None, discount: object = None, **flags: Any) -> Built:
    """The model of a spec such as `gym:FrozenLake-v1,map_name=8x8`."""
    name, texts = split_spec(spec)
    to_length(horizon, discount)
    gymnasium = import_extra("gymnasium", "gym")
    options = {key: _option(key, text) for key, text in texts.items()}
    if options.get("map_name", "") is None and "desc" not in options:
        raise InputError("map_name: without one, each run draws another lake; give desc=SF/FG")
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # coloured advice on versions; an error repeats it
            env = gymnasium.make(name, **options)
    except Exception as error:  # an environment's constructor may raise anything at a bad option
        cause = str(error).partition(" was raised from the environment creator")[0]
        raise InputError(f"Gymnasium cannot make it: {type(error).__name__}: {cause}") from None
    try:
        return from_gymnasium(env, horizon=horizon, discount=discount, **flags)
    finally:
        env.close()


def _option(key: str, text: str) -> object:
    if key == "desc":
        return text.split("/")
    if key == "reward_schedule":
        return tuple(_option("", part) for part in text.split(":"))
    if text.lower() in _WORDS:
        return _WORDS[text.lower()]
    try:
        number = to_fmpq(text)
        return int(number.p) if number.q == 1 else float(number)
    except (InputError, OverflowError):
        if key.startswith("is_"):  # any other word would count as true
            raise InputError(f"{key}: expected true or false, not {quoted(text)}") from None
        return text
