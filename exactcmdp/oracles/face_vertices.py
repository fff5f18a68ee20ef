"""The vertices of an optimal face, by enumerating their supports.

With m constraints a vertex plays one base row at each state that it reaches, and k ≤ m extra
rows. Its costs are the base policy's plus Σ tⱼ·advantageⱼ, where tⱼ is the occupancy of extra row
j, and k budgets that it spends in full determine the tⱼ.
"""

from collections.abc import Iterator, Sequence
from itertools import combinations, product
from typing import NamedTuple, TypeAlias

from flint import fmpq, fmpq_mat

from exactcmdp.model import Model
from exactcmdp.oracles.optimal_face import OptimalFace
from exactcmdp.planning.bellman import arrivals, backup

_ZERO = fmpq(0)

Occupancy: TypeAlias = list[dict[int, fmpq]]  # for each layer, {row: positive probability}


class PlayedRows(NamedTuple):
    """The rows that one layer plays."""

    base: dict[int, int]  # {reached state: row}
    extra: tuple[int, ...]


def supports(face: OptimalFace) -> Iterator[tuple[PlayedRows, ...]]:
    """Every set of optimal rows that a vertex could play, once each."""
    model, m = face.model, len(face.budgets)
    path: list[PlayedRows] = []
    # A stack of iterators in place of recursion, which a long horizon would overflow.
    pending = [_steps(face, 0, sorted(model.start.successors), m)]
    while pending:
        h = len(pending) - 1
        step = next(pending[h], None)
        if step is None:
            pending.pop()
            continue
        path[h:] = [step]
        if h + 1 == model.horizon:
            yield tuple(path)
        else:
            spare = m - sum(len(earlier.extra) for earlier in path)
            pending.append(_steps(face, h + 1, _reached(model, h, step), spare))


def _steps(face: OptimalFace, h: int, states: Sequence[int], spare: int) -> Iterator[PlayedRows]:
    options = [face.rows[h][s] for s in states]
    for base in product(*options):
        later = [r for first, rows in zip(base, options, strict=True) for r in rows if r > first]
        for count in range(spare + 1):
            for extra in combinations(later, count):
                yield PlayedRows(dict(zip(states, base, strict=True)), extra)


def _reached(model: Model, h: int, step: PlayedRows) -> Sequence[int]:
    transitions = model.layers[h].transitions
    if model.smoothing or transitions is None:
        return range(len(model.layers[h + 1].states))
    rows = (*step.base.values(), *step.extra)
    return sorted({s for row in rows for s in transitions[row].successors})


def vertices_on(face: OptimalFace, support: Sequence[PlayedRows]) -> Iterator[Occupancy]:
    """The vertices of the face that play exactly these rows."""
    m, k = len(face.budgets), sum(len(step.extra) for step in support)
    lines = [_cost_line(face.model, support, i) for i in range(m)]
    found: list[list[fmpq]] = []
    for active in combinations(range(m), k):
        matrix = fmpq_mat(k, k, [slope for i in active for slope in lines[i][1]])
        if not matrix.det():
            continue
        room = fmpq_mat(k, 1, [face.budgets[i] - lines[i][0] for i in active])
        t = matrix.solve(room).entries()
        costs = [
            sum((a * x for a, x in zip(slopes, t, strict=True)), base) for base, slopes in lines
        ]
        if t not in found and all(x > 0 for x in t) and face.admits(costs):
            found.append(t)
            if occupancy := occupancy_on(face.model, support, t):
                yield occupancy


def _cost_line(model: Model, support: Sequence[PlayedRows], i: int) -> tuple[fmpq, list[fmpq]]:
    """Cost i of the base policy, and the advantage of each extra row over its base row."""
    V: list[fmpq] = []
    advantages: list[fmpq] = []
    for h in reversed(range(model.horizon)):
        layer, (base, extra) = model.layers[h], support[h]
        Q = backup(model, h, layer.costs[i], V)
        V = [Q(base[s]) if s in base else _ZERO for s in range(len(layer.states))]
        advantages[:0] = [Q(row) - V[layer.state_of[row]] for row in extra]
    return sum((p * V[s] for s, p in model.start.probabilities()), _ZERO), advantages


def occupancy_on(
    model: Model, support: Sequence[PlayedRows], t: Sequence[fmpq]
) -> Occupancy | None:
    """The occupancy that gives the extra rows t, and each base row the rest of its state's chance.

    None if some row of the support would not be positive.
    """
    shares = iter(t)
    mass = dict(model.start.probabilities())
    occupancy: Occupancy = []
    for h, (base, extra) in enumerate(support):
        played = {row: mass[s] for s, row in base.items()}
        for row in extra:
            played[row] = next(shares)
            played[base[model.layers[h].state_of[row]]] -= played[row]
        if min(played.values()) <= 0:
            return None
        occupancy.append(played)
        mass = arrivals(model, h, played)
    return occupancy
