"""Ties that cannot matter. Most models have many, and each would double a search of the vertices.

Two optimal actions of a state are twins if both the empirical model and the true one give them
the same costs and the same successors. If every true transition was sampled, it is enough that
they lead to the same total costs, whichever optimal actions follow. (Otherwise the choice also
decides which states stay unreached, and so free to play anything.)
"""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import replace
from typing import TypeAlias

from flint import fmpq

from exactcmdp.model import Model, Row
from exactcmdp.oracles.optimal_face import OptimalFace
from exactcmdp.rationals import to_fmpq

_Key: TypeAlias = tuple[int, str, str]
_Totals: TypeAlias = list[fmpq]  # one for each cost


class NamedRows(dict[_Key, Row]):
    """A model's rows by (step, state, action), so that two models need not share an order."""

    def __init__(self, model: Model) -> None:
        super().__init__(((r.step, r.state, r.action), r) for r in model.rows(per_step=True))
        self.model = model

    def successors(self, key: _Key) -> Collection[str]:
        if self.model.smoothing and key[0] < self.model.horizon:
            return self.model.layers[key[0]].states
        return self[key].next or ()

    def totals(self, key: _Key, following: Mapping[str, _Totals]) -> _Totals | None:
        """The costs from this row on; None unless `following` has those of every successor."""
        row, successors = self[key], self.successors(key)
        if any(state not in following for state in successors):
            return None
        costs = row.cost.values() if isinstance(row.cost, dict) else [row.cost]
        totals, alpha = list(map(to_fmpq, costs)), to_fmpq(self.model.smoothing)
        for state in successors:
            p = (1 - alpha) * to_fmpq((row.next or {}).get(state, 0)) + alpha / len(successors)
            totals = [total + p * x for total, x in zip(totals, following[state], strict=True)]
        return totals


def without_twins(face: OptimalFace, empirical: NamedRows, true: NamedRows) -> OptimalFace:
    """The face with the first action of each set of twins."""
    all_sampled = true.model.initial.keys() <= empirical.model.initial.keys() and all(
        set(true.successors(key)) <= set(empirical.successors(key)) for key in _optimal_keys(face)
    )
    kept: list[list[list[int]]] = []
    following: list[dict[str, _Totals]] = [{}, {}]  # in each model, where no choice changes them
    for step in range(face.model.horizon, 0, -1):
        layer = face.model.layers[step - 1]
        settled: list[dict[str, _Totals]] = [{}, {}]
        kept.append([])
        for state, rows in zip(layer.states, face.rows[step - 1], strict=True):
            effects: list[object] = []
            for row in rows:
                key = step, state, layer.actions[row]
                estimated, actual = (
                    empirical.totals(key, following[0]),
                    true.totals(key, following[1]),
                )
                if all_sampled and estimated is not None and actual is not None:
                    effects.append((estimated, actual))
                    settled[0][state], settled[1][state] = estimated, actual
                else:
                    effects.append(
                        [(named[key].cost, named[key].next) for named in (empirical, true)]
                    )
            kept[-1].append([row for j, row in enumerate(rows) if effects[j] not in effects[:j]])
            if len(kept[-1][-1]) > 1:
                for totals in settled:
                    totals.pop(state, None)
        following = settled
    return replace(face, rows=kept[::-1])


def _optimal_keys(face: OptimalFace) -> Iterator[_Key]:
    for step, (layer, options) in enumerate(zip(face.model.layers, face.rows, strict=True), 1):
        for state, rows in zip(layer.states, options, strict=True):
            yield from ((step, state, layer.actions[row]) for row in rows)
