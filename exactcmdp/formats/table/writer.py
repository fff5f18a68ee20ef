"""A model as a table, one line a transition."""

from collections.abc import Iterable, Iterator

from exactcmdp.formats.specs import budget_flags, initial_flags, length_of
from exactcmdp.formats.table.cells import name_cell, number_cell
from exactcmdp.formats.table.columns import COST_PREFIX
from exactcmdp.formats.transitions import moves
from exactcmdp.model import Model, Problem
from exactcmdp.support.progress import track

_NEEDS_QUOTES = frozenset(',;\t"')


def _quoted(cell: str) -> str:
    return cell if _NEEDS_QUOTES.isdisjoint(cell) else '"' + cell.replace('"', '""') + '"'


def quoted_name(name: str) -> str:
    return _quoted(name_cell(name))


def lines(model: Problem, delimiter: str = ",") -> Iterator[str]:
    def line(cells: Iterable[str]) -> str:
        return delimiter.join(cells) + "\n"

    model = model.for_solving() if model.is_plain else model
    stationary = not isinstance(model, Model) or model.is_stationary
    layers = model.layers[:1] if stationary else model.layers
    costs = [
        "cost" if c.name is None else _quoted(COST_PREFIX + name_cell(c.name))
        for c in model.constraints
    ]
    names = (name for layer in set(layers) for name in (*layer.states, *layer.actions, *costs))
    if not all(map(str.isascii, names)):
        yield "\ufeff"  # without it, Excel takes UTF-8 for the local code page
    header = ["state", "action", "next", "probability", "reward", *costs]
    yield line(header if stationary else ["step", *header])
    for step, layer in enumerate(track(layers, "steps"), start=1):
        after = model.following(step)
        targets = [quoted_name(state) for state in after.states] if after else []
        for row, action in enumerate(layer.actions):
            pair = [quoted_name(layer.states[layer.state_of[row]]), quoted_name(action)]
            start = pair if stationary else [str(step), *pair]
            payoffs = [number_cell(column[row]) for column in (layer.reward, *layer.costs)]
            if not targets:
                yield line([*start, "", "1", *payoffs])
                continue
            for successor, probability in moves(model, step, row):
                yield line([*start, targets[successor], number_cell(probability), *payoffs])


def flags(model: Problem) -> list[str]:
    key, length = length_of(model)
    objective = ["--minimize", "reward"] if model.minimize else []
    return [f"--{key}", str(length), *initial_flags(model), *budget_flags(model), *objective]
