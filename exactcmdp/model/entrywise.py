"""Changing every number of a model by one rule, as rounding and casting do."""

from collections.abc import Callable
from dataclasses import replace
from typing import TypeVar

from exactcmdp.arithmetic.column import Column
from exactcmdp.model.data import Distribution, Problem
from exactcmdp.support.progress import track

_Problem = TypeVar("_Problem", bound=Problem)


def _shared_transitions(model: Problem) -> dict[int, tuple[Distribution, ...]]:
    return {id(layer.transitions): layer.transitions or () for layer in dict.fromkeys(model.layers)}


def number_count(model: Problem) -> int:
    """The rewards, costs and probabilities that the model stores."""
    count = sum(len(row.weights) for rows in _shared_transitions(model).values() for row in rows)
    return count + sum(len(layer.actions) * (1 + len(layer.costs)) for layer in set(model.layers))


def map_layers(
    model: _Problem,
    column: Callable[[Column], Column],
    row: Callable[[Distribution], Distribution],
    label: str,
) -> _Problem:
    """Apply `column` to the rewards and costs, and `row` to each row's transitions.

    Steps that share a layer or its transitions go on sharing them.
    """
    transitions = {
        key: tuple(map(row, rows)) or None
        for key, rows in track(_shared_transitions(model).items(), label)
    }
    layers = {
        layer: replace(
            layer,
            reward=column(layer.reward),
            costs=tuple(map(column, layer.costs)),
            transitions=transitions[id(layer.transitions)],
        )
        for layer in set(model.layers)
    }
    return replace(model, layers=tuple(layers[layer] for layer in model.layers))
