"""The part of a model that the start can reach, where that is a small part of a large one.

The optimum depends on nothing else. So column generation runs on this part alone, and the whole
model needs just one induction, at the final multipliers, for the actions at the other states.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import accumulate
from typing import NamedTuple

import numpy as np
from flint import fmpq

from exactcmdp.arithmetic.column import Column
from exactcmdp.model import Distribution, Layer, Model
from exactcmdp.planning.steps import Indexes, Mask, Step

_FEW_ROWS = 2**18  # of all steps together. A smaller model is solved in a second as it is.
_SMALL_PART = 1 / 4  # of the rows
_UNUSED = Distribution((0,), (1,), 1)


class Part(NamedTuple):
    """A smaller model with the same optimum, and by step where its states and rows came from."""

    model: Model
    states: list[Indexes]
    rows: list[Indexes]

    def lift(self, choices: Sequence[Indexes], steps: Sequence[Step]) -> list[Indexes]:
        """Its `choices` in the whole model's `steps`. The other states take their first rows."""
        whole = [step.starts.copy() for step in steps]
        for lifted, states, rows, chosen in zip(whole, *self[1:], choices, strict=True):
            lifted[states] = rows[chosen]
        return whole

    def lift_mixed(
        self, mixed: Mapping[tuple[int, int], Mapping[int, fmpq]]
    ) -> dict[tuple[int, int], dict[int, fmpq]]:
        return {
            (h, int(self.states[h][state])): {int(self.rows[h][r]): w for r, w in played.items()}
            for (h, state), played in mixed.items()
        }


def part_within_reach(model: Model, steps: Sequence[Step]) -> Part | None:
    """None if it would save too little. Smoothing reaches every state."""
    size = sum(len(step.rows) for step in steps)
    if model.smoothing or size < _FEW_ROWS or not (kept := _reached(model, steps, size)):
        return None
    states = {step: np.flatnonzero(kept[id(step.layer.states)]) for step in set(steps)}
    rows = {step: np.flatnonzero(kept[id(step.layer.states)][step.state_of]) for step in states}
    places = {id(s.layer.states): {x: i for i, x in enumerate(states[s].tolist())} for s in states}
    # Steps share a layer if they did before, and lead to the same list of states.
    keys = list(zip(steps, [*(id(step.layer.states) for step in steps[1:]), 0], strict=True))
    layers = {
        (step, after): _cut(
            step.layer, states[step].tolist(), rows[step].tolist(), places.get(after)
        )
        for step, after in set(keys)
    }
    start = _renumbered(model.start, places[id(steps[0].layer.states)])
    smaller = replace(model, layers=tuple(map(layers.__getitem__, keys)), start=start)
    return Part(smaller, [states[step] for step in steps], [rows[step] for step in steps])


def _reached(model: Model, steps: Sequence[Step], size: int) -> dict[int, Mask] | None:
    """For each list of states, by its id, those that some step with that list can reach.

    So a stationary model's part is stationary too. None as soon as the part proves large.
    """
    kept = {id(step.layer.states): np.zeros(len(step.starts), bool) for step in set(steps)}
    here = np.array(model.start.successors)
    for h, step in enumerate(steps):
        now = np.zeros(len(step.starts), bool)
        now[here] = True
        kept[id(step.layer.states)] |= now
        rows = np.flatnonzero(now[step.state_of])
        if len(rows) * len(steps) > _SMALL_PART * size:
            return None
        if h + 1 < len(steps) and step.moves:
            here = step.moves.reached(rows)
    counts = {s: int(kept[id(s.layer.states)][s.state_of].sum()) for s in set(steps)}
    return kept if sum(map(counts.__getitem__, steps)) <= _SMALL_PART * size else None


def _renumbered(given: Distribution, places: Mapping[int, int]) -> Distribution:
    """A row that leads out of the part is not reached at that step, so it may lead anywhere."""
    if not all(map(places.__contains__, given.successors)):
        return _UNUSED
    return given._replace(successors=tuple(map(places.__getitem__, given.successors)))


def _cut(
    layer: Layer, states: Sequence[int], rows: Sequence[int], places: Mapping[int, int] | None
) -> Layer:
    def cut(column: Column) -> Column:
        return Column(tuple(map(column.numerators.__getitem__, rows)), column.denominator)

    moves = layer.transitions
    return Layer(
        tuple(map(layer.states.__getitem__, states)),
        tuple(accumulate((len(layer.rows_of(state)) for state in states), initial=0)),
        tuple(map(layer.actions.__getitem__, rows)),
        cut(layer.reward),
        tuple(map(cut, layer.costs)),
        tuple(_renumbered(moves[row], places) for row in rows) if moves and places else None,
    )
