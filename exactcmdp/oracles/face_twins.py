"""Ties that cannot matter. Most models have many, and each would double a search of the vertices.

Two optimal actions of a state are twins if both the empirical model and the true one give them
the same costs and the same successors. If every true transition was sampled, it is enough that
they lead to the same total costs, whichever optimal actions follow. (Otherwise the choice also
decides which states stay unreached, and so free to play anything.)

Both models must list their rows in the same order.
"""

from collections.abc import Collection
from dataclasses import replace

from flint import fmpq

from exactcmdp.model import Model
from exactcmdp.oracles.optimal_face import OptimalFace
from exactcmdp.planning.bellman import backup


def moves(model: Model, h: int, row: int) -> dict[int, fmpq]:
    """A row's unsmoothed {successor: probability}, which is empty at the last step."""
    transitions = model.layers[h].transitions
    return dict(transitions[row].probabilities()) if transitions and h + 1 < model.horizon else {}


def _successors(model: Model, h: int, row: int) -> Collection[int]:
    if model.smoothing and h + 1 < model.horizon:
        return range(len(model.layers[h + 1].states))
    return moves(model, h, row)


def without_twins(face: OptimalFace, true: Model) -> OptimalFace:
    """The face with only the first action of each set of twins."""
    empirical = face.model
    all_sampled = set(true.start.successors) <= set(empirical.start.successors) and all(
        set(_successors(true, h, row)) <= set(_successors(empirical, h, row))
        for h, states in enumerate(face.rows)
        for rows in states
        for row in rows
    )
    costs = [(model, i) for model in (empirical, true) for i in range(len(model.constraints))]
    kept: list[list[list[int]]] = []
    # A state is settled if no choice of optimal actions changes the total costs from there.
    settled: set[int] = set()
    later: list[list[fmpq]] = [[] for _ in costs]
    for h in reversed(range(empirical.horizon)):
        pairs = zip(costs, later, strict=True)
        Qs = [backup(model, h, model.layers[h].costs[i], V) for (model, i), V in pairs]
        kept.append([])
        settled_here = set()
        for state, rows in enumerate(face.rows[h]):
            effects: list[object] = []
            for row in rows:
                if all_sampled and settled.issuperset(_successors(empirical, h, row)):
                    effects.append([Q(row) for Q in Qs])
                    settled_here.add(state)
                else:
                    effects.append(
                        [(m.layers[h].costs[i][row], moves(m, h, row)) for m, i in costs]
                    )
            kept[-1].append([row for j, row in enumerate(rows) if effects[j] not in effects[:j]])
        settled = {state for state in settled_here if len(kept[-1][state]) == 1}
        later = [[Q(rows[0]) for rows in kept[-1]] for Q in Qs]
    return replace(face, rows=kept[::-1])
