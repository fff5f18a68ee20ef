"""How much an exact oracle's choice matters: the range of true costs over the optimal solutions.

Every vertex of the empirical LP's optimal face is graded in the true model, and completed in the
worst (or best) way at the states that it never reaches. The true cost is not linear in the
empirical occupancy, so a point inside the face can be worse than every vertex. The figure for the
whole face is therefore only a bound, unless the search was complete and one of these holds:

- the face is a single point, apart from ties that cannot matter;
- the two models have the same transitions, which makes the true cost linear;
- no deterministic policy on the optimal actions does worse, even without the budget. The true cost
  is affine in each state's choice, so then no randomised one does.
"""

import functools
import sys
from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import islice
from typing import TypeAlias

from flint import fmpq

from exactcmdp.arithmetic.column import Column
from exactcmdp.arithmetic.rationals import Rational, to_count, to_rational
from exactcmdp.errors import InputError, located, quoted
from exactcmdp.model import Distribution, Layer, Model, require_horizon
from exactcmdp.oracles.face_twins import moves, without_twins
from exactcmdp.oracles.face_vertices import Occupancy, supports, vertices_on
from exactcmdp.oracles.optimal_face import optimal_face
from exactcmdp.planning.bellman import backup
from exactcmdp.planning.evaluation import flows, plays_of
from exactcmdp.policy import Policy
from exactcmdp.support.progress import track

DEFAULT_CAP = 10_000  # candidate supports of a vertex

_ZERO, _ONE = fmpq(0), fmpq(1)
_Weights: TypeAlias = dict[tuple[int, int], dict[int, fmpq]]  # {(h, state): {row: weight}}


@dataclass(frozen=True)
class Extreme:
    """An optimal policy of the empirical model and its cost in the true one.

    Unless `exact`, some other optimal policy may be more extreme still.
    """

    cost: Rational
    exact: bool
    policy: Policy


@dataclass(frozen=True)
class CostRange:
    """`complete` is False where the cap stopped the search before it had seen every vertex."""

    worst: Extreme
    best: Extreme
    vertices: int
    complete: bool


def cost_range(
    empirical: Model, true: Model, *, constraint: str | None = None, cap: int = DEFAULT_CAP
) -> CostRange | None:
    """The worst and best true cost over the vertices of the empirical LP's optimal face.

    None if the empirical model is infeasible. With several constraints, name the one to grade.
    Under a ">=" budget the worst cost is the least. At most `cap` supports are tried.
    """
    require_horizon(empirical, "cost_range")
    require_horizon(true, "cost_range")
    with located("cap"):
        cap = min(to_count(cap, least=1), sys.maxsize)
    i = _constraint_index(true, constraint)
    true = _in_order_of(empirical, true)
    face = optimal_face(empirical)
    if face is None:
        return None
    canonical = true.canonical()
    face = without_twins(face, canonical)
    searches = [_Search(canonical, i, sign) for sign in (1, -1)]

    # The solver's own vertex comes first, so that even a capped search has an answer.
    basic = flows(face.model, plays_of(face.model, face.basic_policy))
    start = [{row: fmpq(d) for row, d in flow.items()} for flow, _ in basic]
    for search in searches:
        search.offer(start, is_vertex=True)

    vertices, candidates = 0, supports(face)
    for _, support in zip(track(range(cap), "supports"), candidates, strict=False):
        points = [(point, True) for point in vertices_on(face, support)]
        vertices += len(points)
        if not points and not any(step.extra for step in support):
            points = [([dict.fromkeys(step.base.values(), _ONE) for step in support], False)]
        for point, is_vertex in points:
            for search in searches:
                search.offer(point, is_vertex=is_vertex)
    complete = not list(islice(candidates, 1))

    settled = vertices == 1 or _same_transitions(empirical, true)
    worst, best = (
        Extreme(
            to_rational(true.constraints[i].sign * search.cost),
            complete and (settled or search.is_unbeaten),
            search.policy(),
        )
        for search in searches
    )
    return CostRange(worst, best, max(vertices, 1), complete)


def worst_oracle(true: Model, *, cap: int = DEFAULT_CAP) -> Callable[[Model], Policy | None]:
    """An oracle for `learn` that knows the true model, and picks its worst optimal vertex."""
    require_horizon(true, "worst_oracle")
    return functools.partial(_worst_policy, true, cap)


def _worst_policy(true: Model, cap: int, empirical: Model) -> Policy | None:
    found = cost_range(empirical, true, cap=cap)
    return None if found is None else found.worst.policy


class _Search:
    """Keeps the vertex with the greatest sign·(true cost i)."""

    def __init__(self, true: Model, i: int, sign: int) -> None:
        self._true, self._i, self._sign = true, i, sign
        self._choices: _Weights = {}
        self._ceiling: fmpq | None = None  # over all that was offered, vertex or not
        self.cost = _ZERO

    @property
    def is_unbeaten(self) -> bool:
        """Whether no point that was offered, vertex or not, is more extreme than the one kept."""
        return self._ceiling == self._sign * self.cost

    def offer(self, point: Occupancy, *, is_vertex: bool) -> None:
        cost, choices = self._completed(point)
        score = self._sign * cost
        self._ceiling = score if self._ceiling is None else max(self._ceiling, score)
        if is_vertex and (not self._choices or score > self._sign * self.cost):
            self.cost, self._choices = cost, choices

    def policy(self) -> Policy:
        first_rows = (layer.starts[:-1] for layer in self._true.layers)
        return Policy.from_rows(self._true, first_rows, self._choices)

    def _completed(self, point: Occupancy) -> tuple[fmpq, _Weights]:
        """The true cost of `point`'s policy, given the most extreme action wherever it has none."""
        true, choices = self._true, {}
        V: list[fmpq] = []
        for h, layer in reversed(list(enumerate(true.layers))):
            Q, V = backup(true, h, layer.costs[self._i], V), []
            for s in range(len(layer.states)):
                played = {row: point[h][row] for row in layer.rows_of(s) if row in point[h]}
                if not played:
                    scores = {row: self._sign * Q(row) for row in layer.rows_of(s)}
                    played = {max(scores, key=scores.__getitem__): _ONE}
                choices[h, s] = played
                total = sum((w * Q(row) for row, w in played.items()), _ZERO)
                V.append(total / sum(played.values(), _ZERO))
        return sum((p * V[s] for s, p in true.start.probabilities()), _ZERO), choices


def _constraint_index(model: Model, name: str | None) -> int:
    names = [constraint.name for constraint in model.constraints]
    if name is None and len(names) == 1:
        return 0
    if name is None or name not in names:
        known = ", ".join(quoted(other) for other in names if other is not None) or "none by name"
        raise InputError(f"constraint: name one of the true model's; it has {known}")
    return names.index(name)


def _row_numbers(layer: Layer) -> dict[tuple[str, str], int]:
    return {(layer.states[layer.state_of[row]], a): row for row, a in enumerate(layer.actions)}


def _in_order_of(empirical: Model, true: Model) -> Model:
    """The true model, with its states and rows numbered as the empirical model's are."""
    if empirical.horizon != true.horizon:
        raise InputError(
            f"the empirical model has horizon {empirical.horizon}, and the true one {true.horizon}"
        )

    def renumbered(row: Distribution, h: int) -> Distribution:
        states = true.layers[h].states
        return row._replace(successors=tuple(numbers[h][states[s]] for s in row.successors))

    numbers = [{state: s for s, state in enumerate(layer.states)} for layer in empirical.layers]
    orders = []
    for step, pair in enumerate(zip(empirical.layers, true.layers, strict=True), start=1):
        wanted, own = map(_row_numbers, pair)
        for state, action in sorted(wanted.keys() ^ own.keys())[:1]:
            raise InputError(
                f"step {step}, state {quoted(state)}, action {quoted(action)} is only in the "
                f"{'empirical' if (state, action) in wanted else 'true'} model"
            )
        orders.append([own[key] for key in wanted])
    layers = []
    for h, (layer, rows) in enumerate(zip(true.layers, orders, strict=True)):
        columns = (layer.reward, *layer.costs)
        R, *C = (Column(tuple(c.numerators[r] for r in rows), c.denominator) for c in columns)
        old = layer.transitions if h + 1 < true.horizon else None
        P = old and tuple(renumbered(old[row], h + 1) for row in rows)
        layers.append(replace(empirical.layers[h], reward=R, costs=tuple(C), transitions=P))
    return replace(true, layers=tuple(layers), start=renumbered(true.start, 0))


def _same_transitions(empirical: Model, true: Model) -> bool:
    return (
        empirical.initial == true.initial
        and (empirical.smoothing == true.smoothing or true.horizon == 1)
        and all(
            moves(empirical, h, row) == moves(true, h, row)
            for h, layer in enumerate(true.layers)
            for row in range(len(layer.actions))
        )
    )
