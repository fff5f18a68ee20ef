"""The frontier for several constraints: the cells of the weight simplex and the Pareto vertices."""

# ruff: noqa: RUF009 - `Deferred()` is a descriptor, and no default

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cache, partial

from exactcmdp.arithmetic.rationals import Rational, to_rational
from exactcmdp.breakpoints.cells.polytopes import volume
from exactcmdp.breakpoints.cells.subdivision import Region, Subdivision, Weight, weight_of
from exactcmdp.breakpoints.deferred import Deferred, Record
from exactcmdp.breakpoints.records import JSON_GROWTH, Vertex, shortened
from exactcmdp.model import Model
from exactcmdp.model.per_constraint import listed
from exactcmdp.planning.policy_values import PolicyValues
from exactcmdp.planning.values import Value, Values, values_to_json
from exactcmdp.policy import Policy
from exactcmdp.support import memory, progress
from exactcmdp.support.console import printed
from exactcmdp.support.display import bit_size, brief, decimal_text, printable


@dataclass(frozen=True, repr=False)
class Cell(Record):
    """A region of weights, a policy that is optimal all over it, and `values[step, state]`.

    `excess` has, for each of the `vertices`, the number of optimal actions beyond one for each
    (step, state). The policy's totals are the frontier's vertex of index `pareto_vertex`.
    """

    vertices: tuple[Weight, ...]
    excess: tuple[int, ...]
    pareto_vertex: int
    volume: Deferred[Rational] = Deferred()  # the simplex has volume 1
    policy: Deferred[Policy] = Deferred()
    values: Deferred[Values | None] = Deferred()  # if they were asked for

    def to_json(self) -> dict[str, object]:
        document: dict[str, object] = {
            "vertices": [list(map(str, weight)) for weight in self.vertices],
            "volume": str(self.volume),
            "excess": list(self.excess),
            "pareto_vertex": self.pareto_vertex,
        }
        if self.values:
            document |= {"policy": self.policy.to_json(), "values": values_to_json(self.values)}
        return document

    @printed
    def __repr__(self) -> str:
        return f"<Cell: {len(self.vertices)} vertices, volume {self.volume!r}>"


@dataclass(frozen=True, repr=False)
class CellFrontier:
    """Every cell, and every Pareto vertex by increasing reward. `names` are the constraints'."""

    cells: tuple[Cell, ...]
    vertices: tuple[Vertex, ...]
    names: tuple[str, ...] = field(compare=False)

    def to_json(self) -> dict[str, object]:
        if first := self.cells[0].values:
            count = len(self.cells) * len(first) * (1 + len(self.names))
            each = sum(bit_size(value.reward) for value in first.values()) // len(first)
            memory.require_room(JSON_GROWTH * count, each, "the values of all the cells")
        return {
            "cells": [cell.to_json() for cell in progress.track(self.cells, "exact cells")],
            "vertices": [vertex.to_json() for vertex in self.vertices],
        }

    @printed
    def summary(self) -> str:
        """What the command prints: the counts, and the two ends of each table."""
        names = list(map(printable, self.names))
        numbered = list(enumerate(self.cells))
        centre = f"weights of ({', '.join(['reward', *names])}) at its centre"
        parts = [
            f"cells: {len(self.cells):,}, Pareto vertices: {len(self.vertices):,}",
            shortened(numbered, _cell_line, "cell", "volume", "leads to vertex", centre),
            shortened(list(enumerate(self.vertices)), _vertex_line, "vertex", "reward", *names),
        ]
        if pairs := list(self.cells[0].values or ()):
            lines = range(len(self.cells) * len(pairs))
            headers = "cell", "step", "state", "action", "reward", *names
            parts.append(shortened(lines, partial(self._value_line, pairs), *headers))
        return "\n\n".join(parts)

    def _value_line(self, pairs: Sequence[tuple[int, str]], index: int) -> Sequence[str]:
        number, (step, state) = index // len(pairs), pairs[index % len(pairs)]
        cell = self.cells[number]
        assert cell.values is not None
        names = map(printable, (state, *cell.policy[step, state]))
        return str(number), str(step), *names, *_figures(cell.values[step, state])

    @printed
    def __repr__(self) -> str:
        return f"<CellFrontier: {len(self.cells)} cells, {len(self.vertices)} vertices>"


def _figures(value: Value | Vertex) -> list[str]:
    return [brief(x) for x in (value.reward, *listed(value.cost))]


def _cell_line(numbered: tuple[int, Cell]) -> Sequence[str]:
    number, cell = numbered
    centre = (sum(entries) / len(entries) for entries in zip(*cell.vertices, strict=True))
    place = ", ".join(decimal_text(x, 4) for x in centre)
    return str(number), brief(cell.volume), str(cell.pareto_vertex), f"({place})"


def _vertex_line(numbered: tuple[int, Vertex]) -> Sequence[str]:
    return str(numbered[0]), *_figures(numbered[1])


def cell_frontier(model: Model, *, values: bool = False) -> CellFrontier:
    """`frontier`, for any number of constraints.

    Inside a cell, one point of totals beats all others, so it is a vertex of the Pareto frontier.
    Cells share a vertex if their policies differ only at states that they never reach.

    >>> from exactcmdp import Row, build_model
    >>> arms = [Row("s", "go", 1, {"fuel": 1, "risk": "1/2"}), Row("s", "stay")]
    >>> stay, go = cell_frontier(build_model(arms, horizon=1, initial="s")).cells
    >>> go, go.vertices
    (<Cell: 3 vertices, volume 1/3>, ((1/3, 0, 2/3), (1/2, 1/2, 0), (1, 0, 0)))
    """
    found = Subdivision(model)
    planner, weight = found.planner, cache(weight_of)
    by_totals: dict[tuple[Rational, ...], list[Region]] = {}
    for region in progress.track(found.cells, "Pareto vertices"):
        by_totals.setdefault(model.user_signs(planner.totals(region.tail)), []).append(region)

    def policy_of(region: Region) -> Callable[[], Policy]:
        return partial(Policy.from_rows, model, planner.choices(region.tail))

    def cell_of(region: Region, vertex: int) -> Cell:
        corners = sorted(region.corners, key=lambda corner: weight(corner.ray))
        policy = policy_of(region)
        return Cell(
            tuple(weight(corner.ray) for corner in corners),
            tuple(map(found.excess, corners)),
            vertex,
            lambda: to_rational(volume(region.corners)),
            policy,
            (lambda: PolicyValues(model, policy())) if values else None,
        )

    cells: list[Cell] = []
    vertices: list[Vertex] = []
    for (reward, *costs), regions in progress.track(sorted(by_totals.items()), "listing cells"):
        cells += (cell_of(region, len(vertices)) for region in regions)
        vertices.append(Vertex(model.per_constraint(costs), reward, policy_of(regions[0])))
    return CellFrontier(
        tuple(cells), tuple(vertices), tuple(str(c.name) for c in model.constraints)
    )
