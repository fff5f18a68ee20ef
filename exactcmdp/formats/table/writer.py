"""A model as a table, one line a transition."""

from collections.abc import Iterable, Iterator

from exactcmdp.formats.specs import budget_flags, initial_flags
from exactcmdp.formats.table.cells import name_cell, number_cell
from exactcmdp.formats.table.columns import COST_PREFIX
from exactcmdp.formats.transitions import moves
from exactcmdp.model import Model
from exactcmdp.progress import track

_NEEDS_QUOTES = frozenset(',;\t"')


def _quoted(cell: str) -> str:
    return cell if _NEEDS_QUOTES.isdisjoint(cell) else '"' + cell.replace('"', '""') + '"'


def _name(name: str) -> str:
    return _quoted(name_cell(name))


def lines(model: Model, delimiter: str = ",") -> Iterator[str]:
    def line(cells: Iterable[str]) -> str:
        return delimiter.join(cells) + "\n"

    stationary = model.is_stationary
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
        following = [_name(s) for s in model.layers[step].states] if step < model.horizon else []
        for row, action in enumerate(layer.actions):
            pair = [_name(layer.states[layer.state_of[row]]), _name(action)]
            start = pair if stationary else [str(step), *pair]
            payoffs = [number_cell(column[row]) for column in (layer.reward, *layer.costs)]
            if not following:
                yield line([*start, "", "1", *payoffs])
                continue
            for successor, probability in moves(model, step, row):
                yield line([*start, following[successor], number_cell(probability), *payoffs])


def flags(model: Model) -> list[str]:
    # A table without costs is read with one cost of 0, which a budget of 0 leaves free.
    budgets = budget_flags(model) if model.constraints else ["--budget", "0"]
    objective = ["--minimize", "reward"] if model.minimize else []
    return ["--horizon", str(model.horizon), *initial_flags(model), *budgets, *objective]
