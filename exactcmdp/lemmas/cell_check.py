"""Lemmas 1 and 2 for m constraints, decided over the whole weight simplex from its cells.

The *excess* at a weight is the number of optimal actions beyond the first, summed over every
(step, state). Lemma 1 says that it never passes m. Lemma 2 says that the optimal policies' value
vectors form a chain, for the reward and for each cost.

Whatever is optimal inside a cell is optimal at all of its corners. So the corners hold the greatest
excess and every value vector.
"""

import math
from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from flint import fmpz

from exactcmdp.breakpoints.at_weight import ties_at
from exactcmdp.breakpoints.cells.polytopes import Corner
from exactcmdp.breakpoints.cells.subdivision import Subdivision, Weight, weight_of
from exactcmdp.breakpoints.sweep.points import Ties
from exactcmdp.lemmas import chains
from exactcmdp.lemmas.chains import Chain, Incomparable, Vector, order_at
from exactcmdp.lemmas.verdicts import CrossedEntries, Lemma1, Lemma2, LemmaCheck, Witness
from exactcmdp.lemmas.witnesses import crossed_entries, endings, named_ties, tied_policies
from exactcmdp.model import Model
from exactcmdp.planning.backup import ExactBackup
from exactcmdp.planning.greedy import Planner
from exactcmdp.planning.steps import Indexes, steps_of, stored_columns
from exactcmdp.policy import Policy
from exactcmdp.support import progress
from exactcmdp.support.console import printed
from exactcmdp.support.display import describe, printable


@dataclass(frozen=True, repr=False)
class CellCheck(LemmaCheck):
    """Lemmas 1 and 2 over the weight simplex. The counts are None if the check stopped early.

    `reward_is_chain` and `cost_is_chain[name]` give Lemma 2 column by column, None if undecided.
    """

    cell_count: int | None
    reward_is_chain: bool | None
    cost_is_chain: dict[str, bool | None]

    def _counts(self) -> dict[str, object]:
        is_chain = {"reward": self.reward_is_chain, "cost": self.cost_is_chain}
        return {"cell_count": self.cell_count, "is_chain": is_chain}

    def to_json(self) -> dict[str, object]:
        first = {"holds": self.lemma1.holds, "max_excess": None} | self.lemma1.to_json()
        return super().to_json() | {"lemma1": first}

    @printed
    def __repr__(self) -> str:
        return f"CellCheck({self.lemma1}, {self.lemma2}, cell_count={self.cell_count})"

    def _verdicts(self) -> dict[str, str]:
        first, m = self.lemma1, len(self.cost_is_chain)
        if first.witness is None:
            ties = f"holds: no weight has more than {m} extra optimal actions"
        else:
            excess = sum(len(tie.actions) - 1 for tie in first.witness.ties)
            ties = f"fails: one weight has {excess:,} extra optimal actions, and {m} are allowed"
        lines = {
            "cells": "not counted" if self.cell_count is None else f"{self.cell_count:,}",
            "Lemma 1": ties,
        }
        if first.max_optimal_policies:
            most = describe(first.max_optimal_policies)
            lines["  at most"] = f"excess {first.max_excess:,}, optimal policies {most}"
        columns = {"reward": self.reward_is_chain} | {
            f"cost {printable(name)}": is_chain for name, is_chain in self.cost_is_chain.items()
        }
        if self.lemma2.holds:
            order = "holds: the optimal policies' value vectors are ordered across all weights"
        else:
            order = super()._verdicts()["Lemma 2"]
        unordered = [name for name, is_chain in columns.items() if is_chain is False]
        return lines | {"Lemma 2": order} | ({"  for": ", ".join(unordered)} if unordered else {})


class _Stop(NamedTuple):
    """A weight, one policy that is optimal there, and the ties that give the others."""

    weight: Weight
    base: Sequence[Indexes]
    ties: Ties


# Two policies whose vectors cross, each with a weight at which it is optimal.
_Pair = tuple[tuple[Vector, _Stop], tuple[Vector, _Stop]]


def check_cells(model: Model, *, verdicts_only: bool = False) -> CellCheck:
    """`check`, for any number of constraints. Lemma 2 is decided entry by entry."""
    if verdicts_only and (refuted := _refuted_early(model)):
        return refuted
    cells = Subdivision(model)
    # The more ties, the sooner two vectors cross.
    corners = sorted(cells.corners, key=cells.excess, reverse=True)
    excess = cells.excess(corners[0])
    holds = excess <= len(model.constraints)
    witness = None if holds else _against_lemma1(model, _stop(cells, corners[0]))
    lemma1 = Lemma1(holds, _most_policies(cells, corners), witness, excess)
    orders = [_order(cells, corners, column) for column in range(1 + len(model.constraints))]
    return _result(model, lemma1, orders, len(cells.cells))


def _stop(cells: Subdivision, corner: Corner) -> _Stop:
    return _Stop(weight_of(corner.ray), *cells.ties(corner))


def _most_policies(cells: Subdivision, corners: Sequence[Corner]) -> int:
    """The most policies that are optimal at one corner. `corners` come by decreasing excess."""
    most = 1
    for corner in corners:
        if most >= 2 ** cells.excess(corner):  # an excess of e allows at most 2^e policies
            break
        most = max(most, math.prod(map(len, cells.ties(corner)[1].values())))
    return most


def _backup(model: Model, column: int) -> ExactBackup:
    steps = steps_of(model, lambda layer: [stored_columns(layer)[column]])
    return ExactBackup(steps, model.smoothing)


def _order(cells: Subdivision, corners: Sequence[Corner], column: int) -> _Pair | bool | None:
    """True if this column's vectors form a chain, and None if the cap leaves that undecided.

    Otherwise two incomparable vectors, which are optimal at the same weight if any such pair is.
    """
    exact = _backup(cells.model, column)
    merged: list[tuple[fmpz, Vector, _Stop]] = []
    apart: _Pair | None = None
    decided = True
    for corner in progress.track(corners, "Lemma 2"):
        stop = _stop(cells, corner)
        order = order_at(exact, stop.base, stop.ties)
        if isinstance(order, Incomparable):
            return (order.first, stop), (order.second, stop)
        if order is None or len(merged) > chains.MAX_VECTORS + len(cells.cells):
            decided = False
        elif apart is None:
            apart = _merge(merged, order, stop)
    return apart or (True if decided else None)


def _merge(merged: list[tuple[fmpz, Vector, _Stop]], chain: Chain, stop: _Stop) -> _Pair | None:
    """Insert one weight's vectors into the chain `merged`, or return a pair that does not fit.

    A chain is also sorted by the sums of its entries, so only two neighbours need comparing.
    """
    for vector in chain.vectors:
        total = sum((tail.values.sum() for tail in vector.steps()), fmpz(0))
        place = bisect_left(merged, total, key=lambda item: item[0])
        for other_total, other, other_stop in merged[max(place - 1, 0) : place + 1]:
            if not (other.below(vector) if other_total < total else vector.below(other)):
                return (other, other_stop), (vector, stop)
        if place == len(merged) or merged[place][0] != total:
            merged.insert(place, (total, vector, stop))
    return None


def _refuted_early(model: Model) -> CellCheck | None:
    """Look in the model's last steps for a weight that refutes both lemmas. None if none does."""
    for ending in endings(model):
        cells = Subdivision(ending)
        corner = max(cells.corners, key=cells.excess)
        if cells.excess(corner) > len(model.constraints):
            weight = weight_of(corner.ray)
            stop = _Stop(weight, *ties_at(Planner(model.canonical()), weight))
            found = (order_at(_backup(model, i), stop.base, stop.ties) for i in range(len(weight)))
            orders = [
                ((o.first, stop), (o.second, stop)) if isinstance(o, Incomparable) else None
                for o in found
            ]
            if any(orders):
                lemma1 = Lemma1(False, None, _against_lemma1(model, stop))
                return _result(model, lemma1, orders, None)
    return None


def _result(
    model: Model, lemma1: Lemma1, orders: Sequence[_Pair | bool | None], cell_count: int | None
) -> CellCheck:
    pairs = {column: pair for column, pair in enumerate(orders) if isinstance(pair, tuple)}
    is_chain = [False if isinstance(order, tuple) else order for order in orders]
    if pairs:
        # Prefer a pair that is optimal at one weight.
        column = min(pairs, key=lambda i: pairs[i][0][1] is not pairs[i][1][1])
        choices = [vector.choices(stop.base) for vector, stop in pairs[column]]
        crossing = crossed_entries(model, choices[0], choices[1], [column])
        stops = [stop for _, stop in pairs[column]]
        lemma2 = Lemma2(False, _witness(model, stops, choices, crossing), "entrywise")
    else:
        lemma2 = Lemma2(True, None, "entrywise") if all(is_chain) else Lemma2(None, None)
    costs = {str(c.name): flag for c, flag in zip(model.constraints, is_chain[1:], strict=True)}
    return CellCheck(lemma1, lemma2, None, cell_count, is_chain[0], costs)


def _against_lemma1(model: Model, stop: _Stop) -> Witness:
    """One optimal policy, and m + 1 others that each depart from it by a different action."""
    extra = [{pair: (row,)} for pair, rows in sorted(stop.ties.items()) for row in rows[1:]]
    departures = [{}, *extra[: len(stop.weight)]]
    choices = [tied_policies(stop.base, departure, 2)[0] for departure in departures]
    return _witness(model, [stop] * len(choices), choices)


def _witness(
    model: Model,
    stops: Sequence[_Stop],
    choices: Sequence[Sequence[Indexes]],
    crossing: CrossedEntries | None = None,
) -> Witness:
    policies = tuple(Policy.from_rows(model, each) for each in choices)
    weights = tuple(stop.weight for stop in stops)
    return Witness(weights[0][0], named_ties(model, stops[0].ties), policies, crossing, weights)
