"""From rows that have been read, in any order, to one layer for each step."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import accumulate
from operator import attrgetter

from exactcmdp.arithmetic.column import Column
from exactcmdp.arithmetic.rationals import Ratio
from exactcmdp.errors import InputError, located, quoted
from exactcmdp.model.data import Distribution, Layer
from exactcmdp.model.names import suggestion
from exactcmdp.model.samples import Pair
from exactcmdp.support.limits import MAX_STEP_ROWS

_ZERO = (0, 1)
_new_distribution = partial(tuple.__new__, Distribution)  # twice as fast as calling the class


@dataclass(slots=True)
class ReadRow:
    position: int
    place: str | None
    step: int | None = None
    state: str | None = None
    action: str = ""
    reward: Ratio = _ZERO
    costs: Mapping[str | None, Ratio] | None = None
    successors: Sequence[str] = ()
    weights: tuple[int, ...] = ()
    total: int = 1

    def __str__(self) -> str:
        place = self.place or f"row {self.position}"
        if self.state is None:
            return place
        return f"{place} ({Pair(self.step, self.state, self.action)})"


def check_row_count(at_every_step: int, H: int, others: int = 0) -> None:
    if at_every_step * H + others > MAX_STEP_ROWS:
        raise InputError(
            f"{at_every_step:,} rows at each of {H:,} steps are past the limit of "
            f"{MAX_STEP_ROWS:,} (step, state, action) triples"
        )


def to_layers(rows: Sequence[ReadRow], H: int, names: Sequence[str | None]) -> tuple[Layer, ...]:
    by_step: dict[int | None, list[ReadRow]] = defaultdict(list)
    for row in rows:
        by_step[row.step].append(row)
    everywhere = by_step.pop(None, [])
    check_row_count(len(everywhere), H, len(rows) - len(everywhere))
    if not everywhere and len(by_step) < H:
        raise InputError(f"step {min(set(range(1, H + 1)) - set(by_step))} has no rows")
    grouped = {
        step: _group_by_state(sorted(everywhere + own, key=attrgetter("position")))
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


def _group_by_state(rows: Iterable[ReadRow]) -> dict[str, dict[str, ReadRow]]:
    states: dict[str, dict[str, ReadRow]] = {}
    for row in rows:
        actions = states.get(state := row.state or "") or states.setdefault(state, {})
        if (first := actions.setdefault(row.action, row)) is not row:
            raise InputError(f"{row}: a duplicate of {first.place or f'row {first.position}'}")
    return states


def _layer(
    states: Mapping[str, Mapping[str, ReadRow]],
    following: Iterable[str] | None,
    names: Sequence[str | None],
    step: int,
) -> Layer:
    rows = [row for actions in states.values() for row in actions.values()]
    transitions = None
    if following is not None:
        index = {state: position for position, state in enumerate(following)}
        find = index.__getitem__
        try:
            fields = ((tuple(map(find, x.successors)), x.weights, x.total) for x in rows)
            transitions = tuple(map(_new_distribution, fields))
        except KeyError as error:
            raise _unknown_successor(error.args[0], rows, index, step) from None
    with located(f"step {step}"):
        return Layer(
            states=tuple(states),
            starts=tuple(accumulate(map(len, states.values()), initial=0)),
            actions=tuple([row.action for row in rows]),
            reward=Column.of_ratios([row.reward for row in rows]),
            costs=tuple(
                Column.of_ratios([(row.costs or {}).get(name, _ZERO) for row in rows])
                for name in names
            ),
            transitions=transitions,
        )


def _unknown_successor(
    name: str, rows: Iterable[ReadRow], known: Iterable[str], step: int
) -> InputError:
    row = next(row for row in rows if name in row.successors)
    when = f" at step {step + 1}" if row.step or step > 1 else ""
    return InputError(
        f"{row}: unknown successor {quoted(name)}{suggestion(name, known)}: it has no rows{when}; "
        "if the process ends there, name it with --terminal"
    )
