"""The quotient of a model: its alike rows and states merged. To lift is to undo the merging.

Two rows are alike if they have the same payoffs and the same probability of each class of next
states. Two states are alike if they offer the same classes of rows. Alike rows tie at every λ, and
only integers can prove a tie, so finding them once saves proving it again on every piece.
"""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate

import numpy as np

from exactcmdp.arithmetic.column import Column
from exactcmdp.breakpoints.sweep.points import Rows
from exactcmdp.model import Distribution, Layer, Model
from exactcmdp.planning.steps import Indexes

_PRIME = 2**61 - 1


@dataclass(frozen=True, eq=False)
class _Merged:
    """One step of the quotient. A class of alike states is one state of `layer`."""

    layer: Layer
    class_of: tuple[int, ...]  # the class of each original state
    members: Sequence[Sequence[int]]  # the original states of each class
    originals: Sequence[dict[int, Rows]]  # for each original state, its rows behind each merged row


class Quotient:
    """`model` is the merged model. The methods translate its states and rows back."""

    def __init__(self, original: Model) -> None:
        self.original = original
        self._merged: dict[int, _Merged] = {}  # only the steps at which something is merged
        seen: dict[tuple[Layer, tuple[int, ...] | None, bool], _Merged | None] = {}
        layers, classes = [], None
        for h, layer in reversed(list(enumerate(original.layers))):
            is_last = h + 1 == original.horizon
            key = layer, classes, is_last
            if key not in seen:
                # Smoothing weighs every state the same, so it rules out merging states.
                seen[key] = _merge(layer, classes, is_last, merge_states=not original.smoothing)
            merged, classes = seen[key], None
            if merged:
                self._merged[h] = merged
                classes = merged.class_of if len(merged.members) < len(merged.class_of) else None
            layers.append(merged.layer if merged else layer)
        self.model = replace(
            original, layers=tuple(layers[::-1]), start=_lump(original.start, classes)
        )

    @property
    def merged_steps(self) -> Iterable[int]:
        return self._merged.keys()

    def classes(self, h: int) -> Sequence[int]:
        """The merged state of each original one."""
        merged = self._merged.get(h)
        return merged.class_of if merged else range(len(self.original.layers[h].states))

    def lift_rows(self, h: int, state: int, rows: Rows) -> list[tuple[int, Rows]]:
        """Each original state of a merged one, with its rows that are like `rows`."""
        merged = self._merged.get(h)
        if merged is None:
            return [(state, rows)]
        return [
            (member, tuple(sorted(own for row in rows for own in merged.originals[member][row])))
            for member in merged.members[state]
        ]

    def lift_choices(self, choices: Sequence[Indexes]) -> list[Indexes]:
        """A policy of the quotient, as the row of each original state at each step."""
        lifted = list(choices)
        for h, merged in self._merged.items():
            chosen = choices[h].tolist()
            pairs = zip(merged.originals, merged.class_of, strict=True)
            lifted[h] = np.array([rows[chosen[state]][0] for rows, state in pairs])
        return lifted


def _lump(row: Distribution, classes: Sequence[int] | None) -> Distribution:
    """The chance of each class of states, in lowest terms, so that equal ones compare equal."""
    weights: dict[int, int] = {}
    for successor, weight in zip(row.successors, row.weights, strict=True):
        key = successor if classes is None else classes[successor]
        weights[key] = weights.get(key, 0) + weight
    successors, common = sorted(weights), math.gcd(*weights.values())
    return Distribution(
        tuple(successors), tuple(weights[s] // common for s in successors), row.total // common
    )


def _merge(
    layer: Layer, classes: Sequence[int] | None, is_last: bool, *, merge_states: bool
) -> _Merged | None:
    """One step, given the `classes` of the next step's states. None if it stays as it is."""
    columns = layer.reward, *layer.costs
    payoffs = list(zip(*(column.numerators for column in columns), strict=True))
    residues = {tuple(int(p % _PRIME) for p in row) for row in payoffs}
    if classes is None and len(residues) == len(payoffs):
        return None  # no two rows even pay the same, as in any perturbed model
    moves = [] if is_last else [_lump(row, classes) for row in layer.transitions or ()]
    kinds: dict[object, int] = {}
    kind_of = [
        kinds.setdefault((payoff, moves[row] if moves else None), len(kinds))
        for row, payoff in enumerate(payoffs)
    ]
    offers: list[dict[int, Rows]] = [{} for _ in layer.states]
    for row, state in enumerate(layer.state_of):
        offers[state][kind_of[row]] = (*offers[state].get(kind_of[row], ()), row)
    groups: dict[object, list[int]] = {}
    for state, offer in enumerate(offers):
        groups.setdefault(frozenset(offer) if merge_states else state, []).append(state)
    members = list(groups.values())
    kept = [rows[0] for group in members for rows in offers[group[0]].values()]
    if classes is None and len(kept) == len(payoffs):
        return None

    starts = tuple(accumulate((len(offers[group[0]]) for group in members), initial=0))
    class_of = {state: index for index, group in enumerate(members) for state in group}
    originals = [
        {
            row: offer[kind]
            for row, kind in enumerate(offers[members[class_of[s]][0]], starts[class_of[s]])
        }
        for s, offer in enumerate(offers)
    ]
    reward, *costs = (Column(tuple(c.numerators[r] for r in kept), c.denominator) for c in columns)
    merged = Layer(
        states=tuple(layer.states[group[0]] for group in members),
        starts=starts,
        actions=tuple(layer.actions[row] for row in kept),
        reward=reward,
        costs=tuple(costs),
        transitions=tuple(moves[row] for row in kept) if moves else None,
    )
    return _Merged(merged, tuple(class_of[s] for s in range(len(offers))), members, originals)
