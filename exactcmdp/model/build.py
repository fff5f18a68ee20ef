"""From rows as a user gives them to a validated model. Every reader ends here."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate, compress, repeat
from operator import mul

from flint import fmpq, fmpz

from exactcmdp import progress
from exactcmdp.display import describe
from exactcmdp.errors import InputError, located, quoted
from exactcmdp.limits import MAX_HORIZON, MAX_STEP_BITS, MAX_STEP_ROWS
from exactcmdp.model.data import Column, Constraint, Distribution, Layer, Model, Row
from exactcmdp.model.discounted import Built, DiscountedModel
from exactcmdp.model.names import TERMINAL_ACTION as TERMINAL_ACTION
from exactcmdp.model.names import suggestion as suggestion
from exactcmdp.model.names import to_name as to_name
from exactcmdp.model.names import to_names as to_names
from exactcmdp.model.probabilities import ProbabilityReader
from exactcmdp.model.samples import Pair
from exactcmdp.rationals import (
    Rational,
    named_ratio,
    refuse_bool,
    to_count,
    to_fmpq,
    to_rational,
    to_switch,
)

_Ratio = tuple[fmpz, fmpz]
_ZERO = (fmpz(0), fmpz(1))


def to_horizon(value: object) -> int:
    if value is None:
        raise InputError(
            "the input does not say how many steps there are; give --horizon or --discount"
        )
    with located("horizon"):
        horizon = to_count(value, least=1)
        if horizon > MAX_HORIZON:
            raise InputError(f"{describe(horizon)} is past the limit of {MAX_HORIZON:,}")
    return horizon


def to_length(horizon: object, discount: object) -> int | None:
    """The horizon, or None for a process that is discounted and never ends."""
    return None if horizon is None and discount is not None else to_horizon(horizon)


def to_share(value: object, name: str) -> Rational:
    with located(name):
        share = to_rational(refuse_bool(value))
        if not 0 <= share <= 1:
            raise InputError(f"{describe(share)} is not between 0 and 1")
    return share


def with_discount(model: Model, discount: object, *, endless: bool) -> Built:
    """Step t weighs γᵗ⁻¹. If `endless`, the first layer leads to itself and is played for ever."""
    gamma = Rational(1) if discount is None else to_share(discount, "discount")
    if endless:
        if gamma == 1:
            raise InputError("discount: it must be below 1, unless there is a horizon")
        fields = model.start, model.constraints, model.smoothing, model.minimize
        return DiscountedModel(model.layers[:1], *fields, discount=gamma)
    if gamma == 1:
        return model
    powers = sum(h * len(x.actions) * (1 + len(x.costs)) for h, x in enumerate(model.layers))
    if powers * gamma.numerator.bit_length() > MAX_STEP_BITS or (
        model.horizon**2 * gamma.denominator.bit_length() > MAX_STEP_BITS
    ):
        raise InputError(
            f"discount: its powers over {model.horizon:,} steps would pass the limit of "
            f"{MAX_STEP_BITS // 2**33} GiB; leave out the horizon for a process that never ends"
        )
    weights = accumulate(repeat(to_fmpq(gamma)), mul, initial=fmpq(1))
    layers = (
        replace(layer, reward=layer.reward * weight, costs=tuple(c * weight for c in layer.costs))
        for layer, weight in zip(model.layers, weights, strict=False)
    )
    return replace(model, layers=tuple(layers))


@dataclass(slots=True)
class _ReadRow:
    position: int
    place: str | None
    step: int | None = None
    state: str | None = None
    action: str = ""
    reward: _Ratio = _ZERO
    costs: Mapping[str | None, _Ratio] | None = None
    successors: Sequence[str] = ()
    weights: tuple[int, ...] = ()
    total: int = 1

    def __str__(self) -> str:
        place = self.place or f"row {self.position}"
        if self.state is None:
            return place
        return f"{place} ({Pair(self.step, self.state, self.action)})"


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
) -> Built:
    """Validate rows and make a model. The arguments are the keys of a model file.

    Each state in `terminal` stays where it is, for no reward or cost, wherever it has no rows.
    With a `discount` and no `horizon`, the result is a `DiscountedModel`.

    >>> arms = [Row("s", "pull", reward=1, cost=0.6), Row("s", "pass")]
    >>> build_model(arms, horizon=1, initial="s", budget="1/2")
    <Model: S = 1, A = 2, H = 1, budget 1/2>
    """
    length = to_length(horizon, discount)
    H = length or 2  # of two steps with the same rows, the first leads to its own states
    alpha, minimize = to_share(smoothing, "smoothing"), to_switch(minimize, "minimize")
    reader = ProbabilityReader()
    numbered = enumerate(progress.track(rows, "reading rows"), start=1)
    read = [_read_row(row, position, length, reader) for position, row in numbered]
    if not read:
        raise InputError("the model has no rows")
    constraints = _constraints(budget, read)
    for name in to_names(terminal):
        read += _terminal_rows(name, read, H)
    layers = _layers(read, H, [constraint.name for constraint in constraints])
    with located("initial"):
        start = _start(initial, layers[0].states, reader)
    model = Model(layers, start, constraints, alpha, minimize)
    _check_value_size(model)
    reader.warn()
    return with_discount(model, discount, endless=length is None)


def _step(value: object, H: int | None) -> int:
    if H is None:
        raise InputError("a discounted model has no steps; remove them, or give a horizon")
    if type(value) is int and 1 <= value <= H:
        return value
    with located("step"):
        step = to_count(value, least=1)
        if step > H:
            raise InputError(f"{describe(step)} is past the horizon, {H}")
    return step


def _read_row(row: Row, position: int, H: int | None, reader: ProbabilityReader) -> _ReadRow:
    read = _ReadRow(position, row.place)
    try:
        if row.step is not None:
            read.step = _step(row.step, H)
        read.state, read.action = to_name(row.state), to_name(row.action)
        read.reward = named_ratio(row.reward, "reward")
        if isinstance(row.cost, Mapping):
            costs = row.cost.items()
            read.costs = {to_name(k): named_ratio(c, f"cost {quoted(k)}") for k, c in costs}
        elif row.cost is not None:
            read.costs = {None: named_ratio(row.cost, "cost")}
        if H is None or (read.step or 1) < H:
            if row.next is None:
                raise InputError('"next" is missing; only rows of the last step may leave it out')
            with located("next"):
                moves = read_distribution(row.next, read, reader)
                read.successors, read.weights, read.total = moves
    except InputError as error:
        raise InputError(f"{read}: {error}") from None
    return read


def read_distribution(
    given: object, place: object, reader: ProbabilityReader
) -> tuple[Sequence[str], tuple[int, ...], int]:
    if not isinstance(given, Mapping):
        raise InputError(f"expected {{state: probability}}, not {quoted(given)}")
    names = list(given)
    if set(map(type, names)) != {str}:
        names = [to_name(name) for name in names]
        if len(set(names)) < len(names):
            raise InputError("a name is given twice, as an integer and as a string")
    weights, total = reader.read(names, given.values(), place)
    if 0 in weights:
        return list(compress(names, weights)), tuple(filter(None, weights)), total
    return names, tuple(weights), total


def _constraints(budget: object, rows: Sequence[_ReadRow]) -> tuple[Constraint, ...]:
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


def _terminal_rows(name: str, rows: Sequence[_ReadRow], H: int) -> list[_ReadRow]:
    given = {row.step for row in rows if row.state == name}
    if None in given:
        return []
    steps: list[int | None] = [h for h in range(1, H + 1) if h not in given] if given else [None]
    return [
        _ReadRow(len(rows) + 1, "terminal", h, name, TERMINAL_ACTION, _ZERO, None, [name], (1,))
        for h in steps
    ]


def _layers(rows: Sequence[_ReadRow], H: int, names: Sequence[str | None]) -> tuple[Layer, ...]:
    by_step: dict[int | None, list[_ReadRow]] = defaultdict(list)
    for row in rows:
        by_step[row.step].append(row)
    everywhere = by_step.pop(None, [])
    if len(everywhere) * (H - 1) + len(rows) > MAX_STEP_ROWS:
        raise InputError(
            f"{len(everywhere):,} rows at each of {H:,} steps are past the limit of "
            f"{MAX_STEP_ROWS:,} (step, state, action) triples"
        )
    if not everywhere and len(by_step) < H:
        raise InputError(f"step {min(set(range(1, H + 1)) - set(by_step))} has no rows")
    grouped = {
        step: _group_by_state(sorted(everywhere + own, key=lambda row: row.position))
        for step, own in [(None, []), *by_step.items()]
    }
    # Steps that have no rows of their own share one layer, and so their transitions.
    kinds = [step if step in by_step else None for step in range(1, H + 1)]
    built: dict[tuple[int | None, int | None], Layer] = {}
    layers = []
    for step, kind in enumerate(kinds, start=1):
        key = (kind, kinds[step] if step < H else None)
        if key not in built:
            following = grouped[key[1]] if step < H else None
            built[key] = _layer(grouped[kind], following, names, step)
        layers.append(built[key])
    return tuple(layers)


def _group_by_state(rows: Iterable[_ReadRow]) -> dict[str, dict[str, _ReadRow]]:
    states: dict[str, dict[str, _ReadRow]] = {}
    for row in rows:
        first = states.setdefault(str(row.state), {}).setdefault(row.action, row)
        if first is not row:
            raise InputError(f"{row}: a duplicate of {first.place or f'row {first.position}'}")
    return states


def _layer(
    states: Mapping[str, Mapping[str, _ReadRow]],
    following: Iterable[str] | None,
    names: Sequence[str | None],
    step: int,
) -> Layer:
    rows = [row for actions in states.values() for row in actions.values()]
    transitions = None
    if following is not None:
        index = {state: position for position, state in enumerate(following)}
        transitions = tuple(_transition(row, index, step) for row in rows)
    with located(f"step {step}"):
        return Layer(
            states=tuple(states),
            starts=tuple(accumulate(map(len, states.values()), initial=0)),
            actions=tuple(row.action for row in rows),
            reward=Column.of_ratios([row.reward for row in rows]),
            costs=tuple(
                Column.of_ratios([(row.costs or {}).get(name, _ZERO) for row in rows])
                for name in names
            ),
            transitions=transitions,
        )


def _transition(row: _ReadRow, index: Mapping[str, int], step: int) -> Distribution:
    try:
        return Distribution(tuple(map(index.__getitem__, row.successors)), row.weights, row.total)
    except KeyError as error:
        name, when = error.args[0], f" at step {step + 1}" if row.step or step > 1 else ""
        raise InputError(
            f"{row}: unknown successor {quoted(name)}{suggestion(name, index)}: it has no rows"
            f"{when}; if the process ends there, name it with --terminal"
        ) from None


def _start(initial: object, states: Sequence[str], reader: ProbabilityReader) -> Distribution:
    given = initial if isinstance(initial, Mapping) else {to_name(initial): 1}
    names, weights, total = read_distribution(given, "initial", reader)
    index = {state: position for position, state in enumerate(states)}
    for name in names:
        if name not in index:
            raise InputError(f"{quoted(name)} has no rows at step 1{suggestion(name, states)}")
    return Distribution(tuple(index[name] for name in names), weights, total)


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
