"""Policies as learning code holds them: arrays, dictionaries by state, and functions."""

import ast
import inspect
import os
import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from typing import Any, TypeAlias

import numpy as np

from exactcmdp.arithmetic.rationals import to_count
from exactcmdp.errors import InputError, InputWarning, located, quoted
from exactcmdp.model import DiscountedModel, Problem
from exactcmdp.model.axes import Axes, Menu, is_forced, menus_of, number_of
from exactcmdp.model.names import TERMINAL_ACTION, suggestion, to_name
from exactcmdp.policy.markov import Policy, is_blank, place_in_policy

_Entries: TypeAlias = Iterator[tuple[Any, str, Any]]  # (step, state, what is played there)
_FORMS = "actions by [state] or [step, state], or probabilities with one more axis"
_NO_STEPS = "policy: it names steps, and a model without a horizon has none"


def as_policy(model: Problem, given: Any) -> Policy:
    """A policy from any form that a user may hold it in. Without a horizon it has only step 1."""
    endless = isinstance(model, DiscountedModel)
    if isinstance(given, Policy):
        if endless:
            raise InputError(_NO_STEPS)
        return given
    if isinstance(given, str | os.PathLike):
        raise InputError(
            f"policy: expected a Policy, not {quoted(given)}; read a file first with "
            "exactcmdp.formats.load_policy(...)"
        )
    if getattr(given, "settle", None):
        raise InputError(
            "policy: it remembers whether it has settled, which only undiscounted totals allow"
        )
    if hasattr(given, "policy") and not callable(given):
        raise InputError(f"policy: this is a {type(given).__name__}; pass its .policy")
    menus = menus_of(model.layers)
    axes = Axes(menus)
    if isinstance(given, Mapping):
        entries = _from_mapping(given, menus, endless)
    elif callable(given):
        entries = _from_function(given, menus, endless)
    else:
        entries = _from_array(given, menus, axes, endless)
    choices: dict[tuple[int, str], object] = {}
    for step, state, choice in entries:
        with located(place_in_policy(None if endless else step, state)):
            h = to_count(step, least=1)
            if (h, state) in choices:
                raise InputError("it is given twice")
            actions = menus[h - 1].get(state) if h <= len(menus) else None
            choices[h, state] = _named(choice, actions, axes) if actions else choice
    return Policy(choices, _has_steps=not endless)


def _named(choice: Any, actions: Sequence[str], axes: Axes) -> object:
    """A choice as an action's name or {name: probability}. It may come as an index or a vector."""
    if np.ma.is_masked(choice):  # a masked probability is 0, and a masked action is missing
        choice = choice.filled(0) if choice.ndim else None
    if hasattr(choice, "__array__"):
        choice = np.asarray(choice)[()]
    if isinstance(choice, tuple) and _is_vector(choice) and to_name(choice) not in actions:
        choice = list(choice)
    if isinstance(choice, list | np.ndarray):
        if is_forced(actions):
            return actions[0]
        columns = axes.actions.positions(actions, len(choice))
        if columns is None:
            if len(actions) == 1:
                return actions[0]
            raise InputError(f"the array has {len(choice)} actions, and the state {len(actions)}")
        for column in set(range(len(choice))).difference(columns):
            if not is_blank({column: choice[column]}):
                raise InputError(
                    f"column {column} has a probability, but is no action of the state"
                )
        return {action: choice[i] for action, i in zip(actions, columns, strict=True)}
    if isinstance(choice, str | tuple | Mapping) or is_blank(choice):
        return choice
    name = str(to_count(choice, least=-(2**63)))
    if name in actions or any(number_of(action) is not None for action in actions):
        return name
    columns = (
        [int(name)] if is_forced(actions) else axes.actions.positions(actions, axes.actions.size)
    )
    return dict(zip(map(str, columns or ()), actions, strict=False)).get(name, name)


def _is_vector(choice: tuple[Any, ...]) -> bool:
    """Whether a tuple holds probabilities. Without a float, it is taken for an action's name."""
    return any(isinstance(x, float | np.floating) for x in choice)


def _from_mapping(given: Mapping[Any, Any], menus: Sequence[Menu], endless: bool) -> _Entries:
    """The entries of a mapping. A key that is a state alone holds at every step that has it."""
    states = {state for menu in {id(menu): menu for menu in menus}.values() for state in menu}
    has_tuples = any(state.startswith("(") for state in states)
    for key, choice in given.items():
        with located(f"policy, key {quoted(key)}"):
            is_pair = isinstance(key, tuple) and len(key) == 2
            if is_pair and has_tuples:
                is_pair = isinstance(key[1], str | tuple) and to_name(key[1]) in states
            state = to_name(key[1] if is_pair else key)
        if is_pair:
            if endless:
                raise InputError(_NO_STEPS)
            yield key[0], state, choice
        elif state not in states:
            raise InputError(
                f"policy: the model has no state {quoted(state)}{suggestion(state, states)}"
            )
        else:
            yield from ((h, state, choice) for h, menu in enumerate(menus, 1) if state in menu)


class _Numbered(int):
    """A state named by a number. Results show it as text, so it compares equal to that too."""

    def __eq__(self, other: object) -> bool:
        return str(self) == other if isinstance(other, str) else int(self) == other

    def __ne__(self, other: object) -> bool:
        return not self == other

    __hash__ = int.__hash__


def _as_given(state: str) -> object:
    """The number or the tuple that a name stands for, or else the name."""
    if number_of(state.removeprefix("-")) is not None and state != "-0":
        return _Numbered(state)
    with suppress(ValueError, SyntaxError, RecursionError, MemoryError, TypeError):
        if state.startswith("(") and to_name(value := ast.literal_eval(state)) == state:
            return value
    return state


def _accepts(function: Callable[..., Any], argument_count: int) -> bool:
    try:
        with suppress(ValueError):  # some built-in functions do not tell
            inspect.signature(function).bind(*[None] * argument_count)
    except TypeError:
        return False
    return True


def _from_function(function: Callable[..., Any], menus: Sequence[Menu], endless: bool) -> _Entries:
    """The entries of f(state) or f(step, state). It is not asked about an added terminal state."""
    takes_step = not _accepts(function, 1)
    if takes_step and not _accepts(function, 2):
        raise InputError("policy: the function must take (state), or (step, state)")
    if takes_step and endless:
        raise InputError(
            "policy: the model has no horizon and no steps, so the function takes the state alone"
        )
    answers: dict[str, Any] = {}
    for step, menu in enumerate(menus, start=1):
        for state, actions in menu.items():
            if tuple(actions) != (TERMINAL_ACTION,):
                if takes_step or state not in answers:
                    answers[state] = function(*[step] * takes_step, _as_given(state))
                yield step, state, answers[state]


def _from_array(given: Any, menus: Sequence[Menu], axes: Axes, endless: bool) -> _Entries:
    convert = np.asanyarray if np.ma.is_masked(given) else np.asarray
    try:
        array = convert(given) if hasattr(given, "__array__") else np.array(given, dtype=object)
    except ValueError:
        raise InputError("policy: the array's rows differ in length") from None
    if array.ndim not in (1, 2, 3):
        raise InputError(f"policy: expected a Policy, a mapping, a function, or {_FORMS}")
    by_step = array.ndim == 3 or (
        array.ndim == 2 and not endless and _holds_actions(array, menus, axes)
    )
    if by_step and endless:
        raise InputError(_NO_STEPS)
    if by_step and len(array) != len(menus):
        raise InputError(f"policy: the array has {len(array)} steps, and the model {len(menus)}")
    size = array.shape[int(by_step)]
    if size > axes.state_count and all(axes.lines(menu, size) is not None for menu in menus):
        warnings.warn(
            f"policy: the array has entries for {size} states, and the model only "
            f"{axes.state_count}; the rest are not used",
            InputWarning,
            stacklevel=2,
        )
    for step, menu in enumerate(menus, start=1):
        table = array[step - 1] if by_step else array
        lines = axes.lines(menu, len(table))
        if lines is None:
            where = "the model" if endless else f"step {step}"
            raise InputError(
                f"policy: the array has {len(table)} states, and {where} has {len(menu)}"
            )
        for state, actions in menu.items():
            is_given = state in lines and not is_forced(actions)
            yield step, state, table[lines[state]] if is_given else actions[0]


def _holds_actions(array: Any, menus: Sequence[Menu], axes: Axes) -> bool:
    """Whether two axes are [step, state], and not probabilities by [state, action]."""
    if len(array) != len(menus) or any(axes.lines(x, array.shape[1]) is None for x in menus):
        return False
    entries = [x for x in array.ravel().tolist() if not is_blank(x)]
    known = {action for menu in menus for actions in menu.values() for action in actions}
    if not all(x in known if isinstance(x, str) else _is_whole(x) for x in entries):
        return False
    is_one_hot = all(x in (0, 1) for x in entries) and all(x.count(1) <= 1 for x in array.tolist())
    if (
        not is_one_hot
        or array.shape[1] != axes.actions.size
        or axes.lines(menus[0], len(array)) is None
    ):
        return True
    if not any(isinstance(x, float) for x in entries):
        warnings.warn(
            f"policy: the shape {array.shape} may hold actions by [step, state], but was read as "
            "probabilities by [state, action]; three axes, [step, state, action], leave no doubt",
            InputWarning,
            stacklevel=2,
        )
    return False


def _is_whole(entry: object) -> bool:
    with suppress(InputError):
        return to_count(entry, least=-1) is not None
    return False
