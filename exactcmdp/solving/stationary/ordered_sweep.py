"""Value iteration in floats, state by state, with the last components first.

A sweep of all states at once carries news one move back, so a deep model needs thousands. One sweep
in this order solves an acyclic model. It runs in Python, so it is for when the others stall.
"""

from itertools import groupby

import numpy as np

from exactcmdp.planning.steps import Floats
from exactcmdp.solving.stationary.bellman import Bellman

_SMALL_COMPONENT = 32  # such a one is swept until it stops changing, or else `_REPEATS` times
_REPEATS = 100


class OrderedSweep:
    """`chances` are discounted, and go with `bellman.moves.successors`."""

    def __init__(self, bellman: Bellman, chances: Floats) -> None:
        graph, moves = bellman.graph, bellman.moves
        # SciPy numbers a component after those that it leads to. Within one, far states go first.
        labels = graph.components(graph.every_row)
        order = np.lexsort((-graph.search_ranks(), labels)).tolist()
        self._components = [
            list(states) for _, states in groupby(order, labels.tolist().__getitem__)
        ]
        self._rows_of = bellman.layer.rows_of
        # A row that may stay is played until it leaves.
        stays = moves.successors == graph.state_of.repeat(moves.lengths)
        self._leaving = (1 - np.add.reduceat(chances * stays, moves.offsets)).clip(2.0**-52)
        shares = np.where(stays, 0, chances) / self._leaving.repeat(moves.lengths)
        edges = list(zip(moves.successors.tolist(), shares.tolist(), strict=True))
        spans = zip(moves.offsets.tolist(), moves.lengths.tolist(), strict=True)
        self._moves = [edges[start : start + length] for start, length in spans]

    def __call__(self, payoff: Floats, values: Floats) -> Floats:
        """Better values than those of some policy."""
        paid, V, moves = (payoff / self._leaving).tolist(), values.tolist(), self._moves
        for states in self._components:
            for _ in range(_REPEATS if 1 < len(states) <= _SMALL_COMPONENT else 1):
                has_risen = False
                for state in states:
                    for row in self._rows_of(state):
                        q = paid[row]
                        for successor, share in moves[row]:
                            q += share * V[successor]
                        if q > V[state]:
                            V[state], has_risen = q, True
                if not has_risen:
                    break
        return np.array(V)
