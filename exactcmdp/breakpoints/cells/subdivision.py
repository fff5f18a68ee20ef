"""The cells of the weight simplex, for any number m of constraints.

A *weight* w has m + 1 entries that are not negative and sum to 1. It scores w₀R − Σ wᵢCᵢ, so with
one constraint it is (λ, 1 − λ). A *cell* is a full-dimensional region of weights inside which no
optimal action changes, and a *corner* is a vertex of a cell.

The steps are taken from the last back. On a cell of the later steps one tail is optimal, so each
row's score is linear in w, and each state cuts the cell into the parts where one row leads.

So each row gives a cell one inequality: its score is at most its state's best. That is an equality
just where the row is optimal, so the inequalities that are tight at a corner name its optimal rows.
"""

from collections import Counter
from collections.abc import Iterable, Iterator
from functools import cached_property, reduce
from itertools import pairwise
from typing import NamedTuple, TypeAlias

import numpy as np
from flint import fmpq, fmpz, fmpz_mat

from exactcmdp.arithmetic.rationals import Rational, to_rational
from exactcmdp.breakpoints.at_weight import first_and_ties
from exactcmdp.breakpoints.cells.polytopes import (
    Corner,
    Polytope,
    Ray,
    bits_of,
    clip,
    corners_by_bit,
    simplex,
)
from exactcmdp.breakpoints.sweep.points import Ties
from exactcmdp.errors import LimitReached
from exactcmdp.model import Model
from exactcmdp.planning.greedy import Planner
from exactcmdp.planning.steps import Indexes
from exactcmdp.support import progress

# Each row is backed up once on each cell, in 15 to 40 µs on the models of docs/lemmas.md.
MAX_BACKUPS = 20_000_000
MAX_CELLS = 100_000
MAX_CORNER_BYTES = 2**30

_CORNER_OVERHEAD = 200  # bytes of Python objects

Weight: TypeAlias = tuple[Rational, ...]


class Region(NamedTuple):
    """A cell, and the planner's number for a tail that is optimal all over it."""

    corners: Polytope
    tail: int


def weight_of(ray: Ray) -> Weight:
    total = sum(ray)
    return tuple(to_rational(fmpq(entry, total)) for entry in ray)


class Subdivision:
    """All the cells of one model, with the optimal rows at each corner."""

    def __init__(self, model: Model) -> None:
        self.model = model
        self.planner = Planner(model.canonical())
        self._pairs = sum(len(layer.states) for layer in model.layers)
        size = 1 + len(model.constraints)
        self.cells = [Region(simplex(size), -1)]
        # Row r of step h has bit _offsets[h] + r. The first bits are the simplex's own.
        self._offsets = [0] * model.horizon
        backups, rows_left = 0, sum(len(layer.actions) for layer in model.layers)
        for h in progress.track(range(model.horizon)[::-1], "steps"):
            # Cells are only ever cut, so it is known early that the rest would take too long.
            if backups + len(self.cells) * rows_left > MAX_BACKUPS:
                raise LimitReached(
                    f"with {len(self.cells):,} cells already and {h + 1:,} step(s) to go, the work "
                    f"would pass the cap of {MAX_BACKUPS:,} backups; a shorter horizon has fewer"
                )
            rows = len(model.layers[h].actions)
            backups, rows_left = backups + len(self.cells) * rows, rows_left - rows
            self._offsets[h], size = size, size + rows
            cutter = _Cutter(self.planner, h, self._offsets[h])
            tracked = progress.track(self.cells, f"cells at step {h + 1}")
            self.cells = _within_caps((p for cell in tracked for p in cutter.parts(cell)), h)

    @cached_property
    def corners(self) -> list[Corner]:
        """Each corner once. Whatever is optimal at some weight is optimal at one of these."""
        return list({c.ray: c for cell in self.cells for c in cell.corners}.values())

    def excess(self, corner: Corner) -> int:
        """The number of rows that are optimal at the corner, less one for each (step, state)."""
        return (corner.tight >> len(corner.ray)).bit_count() - self._pairs

    def ties(self, corner: Corner) -> tuple[list[Indexes], Ties]:
        """One optimal policy, and the optimal rows of each (h, state) that has several."""
        by_step = []
        for h, layer in enumerate(self.model.layers):
            rows: list[list[int]] = [[] for _ in layer.states]
            for row in bits_of(corner.tight >> self._offsets[h] & (1 << len(layer.actions)) - 1):
                rows[layer.state_of[row]].append(row)
            by_step.append(rows)
        return first_and_ties(by_step)

    def count_policies(self) -> int:
        """How many deterministic policies are optimal at every (step, state) for some weight.

        It chooses a row for one (step, state) after another. Partial policies that are optimal at
        the same corners can be completed in the same ways, so they are counted together.
        """
        corners_of = corners_by_bit(corner.tight for corner in self.corners)
        counts = Counter({(1 << len(self.corners)) - 1: 1})
        for offset, layer in zip(self._offsets, self.model.layers, strict=True):
            for state in range(len(layer.states)):
                before, counts = counts, Counter()
                for corners, count in before.items():
                    for row in layer.rows_of(state):
                        if left := corners & corners_of[offset + row]:
                            counts[left] += count
        return counts.total()


def _within_caps(cells: Iterable[Region], h: int) -> list[Region]:
    kept, size = [], 0
    for cell in cells:
        kept.append(cell)
        for ray, tight in cell.corners:
            size += _CORNER_OVERHEAD + (tight.bit_length() + sum(map(fmpz.bit_length, ray))) // 8
        if len(kept) > MAX_CELLS:
            passed = f"the cells pass the cap of {MAX_CELLS:,}"
        elif size > MAX_CORNER_BYTES:
            passed = f"the cells' vertices pass the cap of {MAX_CORNER_BYTES // 2**20:,} MiB"
        else:
            continue
        raise LimitReached(f"{passed} at step {h + 1}, counting back from the last step")
    return kept


class _Cutter:
    """Cuts the cells of the later steps by the choices of step h."""

    def __init__(self, planner: Planner, h: int, offset: int) -> None:
        self._planner, self._h, self._offset = planner, h, offset
        self._step = planner.steps[h]
        self._spans = list(pairwise(self._step.layer.starts))
        self._masks = [(1 << end) - (1 << start) for start, end in self._spans]
        # A corner belongs to several cells, and its optimal rows are the same in each.
        self._optimal: dict[Ray, int] = {}

    def parts(self, cell: Region) -> Iterator[Region]:
        q = self._planner.valuations.q(self._h, cell.tail, self._step.rows)
        q[:, 1:] = -q[:, 1:]
        lines = q.tolist()
        matrix = fmpz_mat(lines)
        waiting = [cell.corners]
        while waiting:
            polytope = waiting.pop()
            optimal = [self._optimal_at(corner.ray, matrix) for corner in polytope]
            # A row that is optimal at every corner is optimal inside.
            throughout = reduce(int.__and__, optimal)
            leaders = [throughout & mask for mask in self._masks]
            if not all(leaders):
                waiting += self._cut(polytope, lines, range(*self._spans[leaders.index(0)]))
                continue
            corners = [
                Corner(ray, tight | rows << self._offset)
                for (ray, tight), rows in zip(polytope, optimal, strict=True)
            ]
            first = np.array([(rows & -rows).bit_length() - 1 for rows in leaders], np.intp)
            yield Region(corners, self._planner.prepend(first, cell.tail))

    def _optimal_at(self, ray: Ray, q: fmpz_mat) -> int:
        """A bit for each row that is optimal at this weight."""
        rows = self._optimal.get(ray, 0)
        if not rows:
            scores = (q * fmpz_mat(len(ray), 1, ray)).entries()
            for start, end in self._spans:
                best = max(scores[start:end])
                rows |= sum(1 << row for row in range(start, end) if scores[row] == best)
            self._optimal[ray] = rows
        return rows

    def _cut(self, polytope: Polytope, q: list[list[fmpz]], rows: range) -> Iterator[Polytope]:
        """The parts on which one of a state's `rows` leads. Rows with equal Q share a part."""
        distinct = {tuple(q[row]): row for row in rows}
        for own, row in distinct.items():
            part = polytope
            for other, rival in distinct.items():
                if part and rival != row:
                    lead = [x - y for x, y in zip(own, other, strict=True)]
                    part = clip(part, lead, 1 << self._offset + rival)
            if part:
                yield part
