"""From rows as a user gives them to a validated model. Every reader ends here."""

import warnings
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from numbers import Integral
from typing import overload

from exactcmdp.arithmetic.rationals import (
    Ratio,
    Rational,
    named_ratio,
    one_input,
    to_count,
    to_switch,
)
from exactcmdp.errors import InputError, InputWarning, located, quoted
from exactcmdp.model.data import Constraint, Distribution, Layer, Model, Row
from exactcmdp.model.discounted import Built
from exactcmdp.model.layering import ReadRow, check_row_count, to_layers
from exactcmdp.model.length import to_horizon as to_horizon
from exactcmdp.model.length import to_length as to_length
from exactcmdp.model.length import to_share as to_share
from exactcmdp.model.length import with_discount
from exactcmdp.model.names import TERMINAL_ACTION as TERMINAL_ACTION
from exactcmdp.model.names import suggestion as suggestion
from exactcmdp.model.names import to_name as to_name
from exactcmdp.model.names import to_names as to_names
from exactcmdp.model.owing import with_owing
from exactcmdp.model.probabilities import ProbabilityReader
from exactcmdp.support import progress
from exactcmdp.support.display import describe
from exactcmdp.support.limits import MAX_STEP_BITS

# Most rows of a large model cost 0 or 1. They share these, where each would hold a dictionary.
_USUAL_COSTS: dict[int, Mapping[str | None, Ratio]] = {c: {None: (c, 1)} for c in (0, 1)}


class SpareTerminal(InputWarning, InputError):
    """A terminal state that changes nothing. The command line raises it, and Python warns.

    A program may well pass one list of names for several models.
    """


@overload
def build_model(
    rows: Iterable[Row],
    *,
    horizon: object = None,
    initial: object,
    budget: object = None,
    smoothing: object = 0,
    minimize: bool = False,
    terminal: Iterable[object] = (),
) -> Model: ...
@overload
def build_model(
    rows: Iterable[Row],
    *,
    horizon: object = None,
    initial: object,
    budget: object = None,
    smoothing: object = 0,
    minimize: bool = False,
    terminal: Iterable[object] = (),
    discount: object,
    owes: object = None,
) -> Built: ...
def build_model(
    rows: Iterable[Row],
    *,
    horizon: object = None,
    initial: object,
    budget: object = None,
    smoothing: object = 0,
    minimize: bool = False,
    terminal: Iterable[object] = (),
    discount: object = None,
    owes: object = None,
) -> Built:
    """Validate rows and make a model. The arguments are the keys of a model file.

    `terminal` names successors without rows. Each stays where it is, for no reward or cost.
    With `horizon="inf"`, or a `discount` and no `horizon`, the result is a `DiscountedModel`.

    >>> arms = [Row("s", "pull", reward=1, cost=0.6), Row("s", "pass")]
    >>> build_model(arms, horizon=1, initial="s", budget="1/2")
    <Model: S = 1, A = 2, H = 1, budget 1/2>
    """
    length = to_length(horizon, discount)
    # Without a horizon, build two equal steps: the first is then a layer that leads to itself.
    H = length or 2
    alpha, minimize = to_share(smoothing, "smoothing"), to_switch(minimize, "minimize")
    if isinstance(rows, Row | str) or not isinstance(rows, Iterable):
        raise InputError(f"rows: expected a list of exactcmdp.Row, not {quoted(rows)}")
    reader = ProbabilityReader()
    numbered: Iterable[tuple[int, Row]] = enumerate(progress.track(rows, "reading rows"), start=1)
    ends, mentioned = to_names(terminal), set[object]()
    if ends:  # note every successor that is named, even at the last step or with probability 0
        numbered = ((position, _noting(row, mentioned)) for position, row in numbered)
    with one_input():
        read = [_read_row(row, position, length, reader) for position, row in numbered]
    if not read:
        raise InputError("the model has no rows")
    constraints = _constraints(budget, read)
    first, weights, total = _read_initial(initial, reader)
    read += _terminal_rows(ends, read, first, mentioned, H)
    layers = to_layers(read, H, [constraint.name for constraint in constraints])
    _check_blank_states(read, first)
    start = Distribution(_indexes(first, layers[0].states), weights, total)
    model = Model(layers, start, constraints, alpha, minimize)
    _check_value_size(model)
    reader.warn()
    built = with_discount(model, discount, endless=length is None)
    return built if owes is None else with_owing(built, owes)


def model_of_layer(
    layer: Layer,
    initial: object,
    constraints: tuple[Constraint, ...],
    *,
    horizon: object,
    discount: object,
    minimize: bool,
) -> Built:
    """The model that plays one layer at every step, for a reader that has checked its rows."""
    length, reader = to_length(horizon, discount), ProbabilityReader()
    check_row_count(len(layer.actions), H := length or 2)
    first, weights, total = _read_initial(initial, reader)
    start = Distribution(_indexes(first, layer.states), weights, total)
    layers = (layer,) * H if H > 1 else (replace(layer, transitions=None),)
    model = Model(layers, start, constraints, Rational(0), minimize)
    _check_value_size(model)
    reader.warn()
    return with_discount(model, discount, endless=length is None)


def _read_initial(
    initial: object, reader: ProbabilityReader
) -> tuple[Sequence[str], tuple[int, ...], int]:
    with located("initial"):
        given = initial if isinstance(initial, Mapping) else {to_name(initial): 1}
        return reader.read_named(given, "initial")


def _step(value: object, H: int | None) -> int:
    if H is None:
        raise InputError("a model without a horizon has no steps; remove them, or give a horizon")
    if type(value) is int and 1 <= value <= H:
        return value
    with located("step"):
        step = to_count(value, least=1)
        if step > H:
            raise InputError(f"{describe(step)} is past the horizon, {H}")
    return step


def _read_row(row: Row, position: int, H: int | None, reader: ProbabilityReader) -> ReadRow:
    try:
        read, cost = ReadRow(position, row.place), row.cost
    except AttributeError:
        raise InputError(f"row {position}: expected an exactcmdp.Row, not {quoted(row)}") from None
    try:
        if row.step is not None:
            read.step = _step(row.step, H)
        read.state, read.action = to_name(row.state), to_name(row.action)
        read.reward = named_ratio(row.reward, "reward")
        if type(cost) not in (str, int) and cost is not None and isinstance(cost, Mapping):
            read.costs = {to_name(k): named_ratio(c, f"cost {quoted(k)}") for k, c in cost.items()}
        elif type(cost) is int and cost in _USUAL_COSTS:
            read.costs = _USUAL_COSTS[cost]
        elif cost is not None:
            read.costs = {None: named_ratio(cost, "cost")}
        if H is None or (read.step or 1) < H:
            if row.next is None:
                raise InputError('"next" is missing; only rows of the last step may leave it out')
            try:
                read.successors, read.weights, read.total = reader.read_named(row.next, read)
            except InputError as error:
                raise InputError(f"next: {error}") from None
    except InputError as error:
        raise InputError(f"{read}: {error}") from None
    return read


def _constraints(budget: object, rows: Sequence[ReadRow]) -> tuple[Constraint, ...]:
    if isinstance(budget, Mapping):
        constraints = [Constraint.parse(to_name(name), bound) for name, bound in budget.items()]
    elif budget is not None:
        constraints = [Constraint.parse(None, budget)]
    else:
        named = dict.fromkeys(name for row in rows for name in row.costs or () if name is not None)
        constraints = [Constraint(name, None) for name in named] or [Constraint(None, None)]
    names = {constraint.name for constraint in constraints}
    for row in rows:
        for name, cost in (row.costs or {}).items():
            if name in names or (name is None and not cost[0]):
                continue
            if name is None:
                cause = "the constraints have names, so the cost must be {name: number}"
            else:
                known = [other for other in names if other is not None]
                cause = f"the budget has no constraint {quoted(name)}{suggestion(name, known)}"
            raise InputError(f"{row}: {cause}")
    return tuple(constraints)


def _noting(row: Row, mentioned: set[object]) -> Row:
    if isinstance(successors := getattr(row, "next", None), Mapping):
        mentioned.update(successors)
    return row


def _terminal_rows(
    ends: Sequence[str],
    rows: Sequence[ReadRow],
    first: Sequence[str],
    mentioned: set[object],
    H: int,
) -> list[ReadRow]:
    """The `stay` rows of the terminal states, for each step at which they have no rows.

    A name that changes nothing is reported, as it is probably mistyped.
    """
    if not ends:
        return []
    known = {name for name in mentioned if isinstance(name, str)}
    known.update(to_name(name) for name in mentioned if isinstance(name, Integral | tuple))
    own: dict[str, list[ReadRow]] = {name: [] for name in ends}
    arrivals: dict[str, set[int | None]] = {name: {1} if name in first else set() for name in ends}
    for row in rows:
        if row.state in own:
            own[row.state].append(row)
        for name in arrivals.keys() & row.successors:
            arrivals[name].add(row.step and row.step + 1)  # None stands for all but the first
    added = []
    for name, given in own.items():
        steps: list[int | None] = [None]
        if given:
            taken = {row.step for row in given}
            steps = [] if None in taken else [h for h in range(1, H + 1) if h not in taken]
            if not any(h in arrivals[name] or (h != 1 and None in arrivals[name]) for h in steps):
                _report_own_rows(name, given)
        elif name not in known and name not in first:
            message = f"--terminal: no row leads to {quoted(name)}{suggestion(name, known)}"
            warnings.warn(message, SpareTerminal, stacklevel=3)
        stay = ReadRow(len(rows) + 1, "terminal", None, name, TERMINAL_ACTION)
        added += [replace(stay, step=h, successors=[name], weights=(1,)) for h in steps]
    return added


def _report_own_rows(name: str, rows: Sequence[ReadRow]) -> None:
    start = f"--terminal: {quoted(name)} has rows of its own"
    for row in rows:
        pays = any(amount for amount, _ in (row.reward, *(row.costs or {}).values()))
        if pays or set(row.successors) - {name}:
            raise InputError(
                f"{start}, such as {row}, so the process would not end there; remove those rows, "
                "or the flag"
            )
    message = f"{start}, and they already end the process; leave out the flag"
    warnings.warn(message, SpareTerminal, stacklevel=4)


def _check_blank_states(rows: Sequence[ReadRow], first: Sequence[str]) -> None:
    """Refuse a state with an empty name to which nothing leads, and warn of any other.

    It is probably an empty cell, as under a merged one, whose row belongs to another state.
    """
    for row in {row.state: row for row in reversed(rows) if not (row.state or "").strip()}.values():
        if row.state not in first and not any(row.state in other.successors for other in rows):
            raise InputError(f"{row}: the state's name is empty, and no row leads to it")
        warnings.warn(f"{row}: the state's name is empty", InputWarning, stacklevel=3)


def _indexes(first: Sequence[str], states: Sequence[str]) -> tuple[int, ...]:
    index = {state: position for position, state in enumerate(states)}
    for name in first:
        if name not in index:
            hint = suggestion(name, states)
            raise InputError(f"initial: {quoted(name)} has no rows at step 1{hint}")
    return tuple(index[name] for name in first)


def _check_value_size(model: Model) -> None:
    """FLINT aborts the process when memory runs out, so refuse what is sure to end that way."""
    growth = {
        layer: max((row.total.bit_length() for row in layer.transitions or ()), default=0)
        for layer in set(model.layers)
    }
    alpha_bits = model.smoothing.denominator.bit_length()
    bits = sum(growth[layer] + alpha_bits - 2 for layer in model.layers[:-1])
    if bits * model.state_count > MAX_STEP_BITS:
        raise InputError(
            f"an exact value would have {bits:,} bits, and those of one step would pass the limit "
            f"of {MAX_STEP_BITS // 2**33} GiB"
        )
