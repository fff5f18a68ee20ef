"""Where play can go in a model without a horizon. Sets of states and of rows are masks.

An *end component* is a set of states and of their rows that play need never leave, and in which
each state can reach every other. Whatever a policy plays infinitely often lies in one.
"""

from functools import cached_property
from typing import Any

import numpy as np
from scipy.sparse import csgraph, csr_array

from exactcmdp.model import DiscountedModel
from exactcmdp.planning.floats import FloatMoves
from exactcmdp.planning.steps import Indexes, Mask, Moves

_RAREST = 1e-9  # a move that is less likely counts as this, so that its length stays finite


def mask_of(indexes: Any, size: int) -> Mask:
    mask = np.zeros(size, bool)
    mask[indexes if isinstance(indexes, np.ndarray) else np.fromiter(indexes, np.intp)] = True
    return mask


def _matrix(tails: Indexes, heads: Indexes, size: int, lengths: Any = None) -> Any:
    lengths = np.ones(len(tails)) if lengths is None else lengths
    return csr_array((lengths, (tails.astype(np.int32), heads.astype(np.int32))), (size, size))


class Graph:
    """Each *edge* is one successor of one row."""

    def __init__(self, model: DiscountedModel, moves: Moves | None = None) -> None:
        self._moves = moves or Moves(model.transitions, model.state_count)
        self.size = model.state_count
        self.start = mask_of(model.start.successors, self.size)
        self.state_of = np.arange(self.size).repeat(np.diff(model.layer.starts))
        self._rows = np.arange(len(self.state_of)).repeat(self._moves.lengths)
        self._tails, self._heads = self.state_of[self._rows], self._moves.successors
        self.every_row = np.ones(len(self.state_of), bool)
        self.stays = self._all_edges(self._tails == self._heads)  # the rows that go nowhere

    def _all_edges(self, edges: Mask) -> Mask:
        return np.logical_and.reduceat(edges, self._moves.offsets)

    def states_of(self, rows: Mask) -> Mask:
        return mask_of(self.state_of[rows], self.size)

    def first(self, rows: Mask) -> Indexes:
        """Each state's first row among `rows`, or −1."""
        chosen, backwards = np.full(self.size, -1), np.flatnonzero(rows)[::-1]
        chosen[self.state_of[backwards]] = backwards
        return chosen

    def reached(self, seeds: Mask, rows: Mask) -> Mask:
        """The states that `rows` can lead to from `seeds`, and those."""
        return mask_of(self._search(seeds, self._tails, self._heads, rows), self.size)

    def reaching(self, goal: Mask, rows: Mask) -> Mask:
        """The states from which `rows` can lead to `goal`, and those."""
        return mask_of(self._search(goal, self._heads, self._tails, rows), self.size)

    def search_ranks(self) -> Indexes:
        """Each state's place in a breadth-first search from the start, or 0."""
        found = self._search(self.start, self._tails, self._heads, self.every_row)
        ranks = np.zeros(self.size, np.intp)
        ranks[found] = np.arange(len(found))
        return ranks

    def _search(self, seeds: Mask, tails: Indexes, heads: Indexes, rows: Mask) -> Indexes:
        """Breadth first, from an added root that leads to the seeds."""
        first, root, edges = np.flatnonzero(seeds), self.size, rows[self._rows]
        tails = np.r_[tails[edges], np.full(len(first), root)]
        matrix = _matrix(tails, np.r_[heads[edges], first], root + 1)
        found: Indexes = csgraph.breadth_first_order(matrix, root, return_predecessors=False)
        return found[1:]

    def components(self, rows: Mask) -> Indexes:
        """Each state's strongly connected component under `rows`, as a number."""
        edges = rows[self._rows]
        matrix = _matrix(self._tails[edges], self._heads[edges], self.size)
        labels: Indexes = csgraph.connected_components(matrix, connection="strong")[1]
        return labels

    def within(self, labels: Indexes) -> Mask:
        """The rows that surely keep the label of their state."""
        return self._all_edges(labels[self._tails] == labels[self._heads])

    @cached_property
    def _arrivals(self) -> tuple[list[int], list[int], list[int]]:
        """The rows that lead to each state in turn, where each state's begin, and `state_of`."""
        order = np.argsort(self._heads, kind="stable")
        starts = np.searchsorted(self._heads[order], np.arange(self.size + 1))
        return self._rows[order].tolist(), starts.tolist(), self.state_of.tolist()

    def closed(self, rows: Mask, goal: Mask | None = None) -> Mask:
        """The most of `rows` that lead only to states that still have one, or to `goal`."""
        counts = np.bincount(self.state_of[rows], minlength=self.size)
        if goal is not None:
            counts += goal
        dead_ends = (counts == 0) & mask_of(self._heads[rows[self._rows]], self.size)
        if not (waiting := np.flatnonzero(dead_ends).tolist()):
            return rows
        (arrivals, starts, state_of), kept, left = self._arrivals, rows.tolist(), counts.tolist()
        for dead_end in waiting:
            for row in arrivals[starts[dead_end] : starts[dead_end + 1]]:
                if kept[row]:
                    kept[row] = False
                    left[state := state_of[row]] -= 1
                    if not left[state]:
                        waiting.append(state)
        return np.array(kept)

    def loops(self, rows: Mask, among: Mask | None = None) -> Mask:
        """The rows that lie in end components of `rows`: all of them, or only those `among`."""
        among = rows if among is None else among
        moving = rows & ~self.stays
        while (moving & among).any():
            inner = moving & self.within(self.components(moving))
            if (inner == moving).all():
                break
            moving = self.closed(inner)
        return among & (moving | rows & self.stays)

    def surely_reaching(self, goal: Mask, rows: Mask) -> Mask:
        """The rows that move, and after which some policy reaches `goal` with probability 1."""
        rows = rows & ~self.stays
        while True:
            hopeful = self.reaching(goal, rows)
            kept = self.closed(rows & hopeful[self.state_of], goal)
            if (kept == rows).all():
                return rows
            rows = kept

    @cached_property
    def _lengths(self) -> Any:
        return 1 / FloatMoves(self._moves).probabilities.clip(_RAREST)

    def towards(self, goal: Mask, rows: Mask) -> Indexes:
        """Each state's row among `rows` that can bring it nearer to `goal`, or −1.

        A move of probability p counts as 1/p steps. A policy that relied on unlikely moves would
        take so long that floats could not value it.
        """
        edges, own = rows[self._rows], np.flatnonzero(rows)
        # Backwards, from a state to a row that leads to it, and on to the state of that row.
        tails = np.r_[self._heads[edges], self.size + own]
        heads = np.r_[self.size + self._rows[edges], self.state_of[own]]
        lengths = np.r_[self._lengths[edges], np.ones(len(own))]
        matrix = _matrix(tails, heads, self.size + len(rows), lengths)
        sources = np.flatnonzero(goal)
        before = csgraph.dijkstra(matrix, True, sources, True, min_only=True)[1][: self.size]
        return np.where(before < 0, -1, before - self.size)

    def levels(self, rows: Mask) -> list[int]:
        """A number for each state, such that each of `rows` may descend, unless it is a loop row.

        Merge each end component into one block. Then no play can stay among the blocks that are
        left, so in one of them every row that leaves it can lead to a block that has a level.
        """
        loops = self.loops(rows)
        labels, exits = self.components(loops), rows & ~loops
        members: list[list[int]] = [[] for _ in range(labels.max() + 1)]
        for state, block in enumerate(block_of := labels.tolist()):
            members[block].append(state)
        counts = np.bincount(labels[self.state_of[exits]], minlength=len(members))
        (arrivals, starts, state_of), is_open, left = (
            self._arrivals,
            exits.tolist(),
            counts.tolist(),
        )
        order, levels = np.flatnonzero(counts == 0).tolist(), [0] * self.size
        for level, block in enumerate(order):
            for state in members[block]:
                levels[state] = level
                for row in arrivals[starts[state] : starts[state + 1]]:
                    if is_open[row]:
                        is_open[row] = False
                        left[above := block_of[state_of[row]]] -= 1
                        if not left[above]:
                            order.append(above)
        return levels


def can_stay_among(model: DiscountedModel, states: Any) -> bool:
    """Whether some policy may visit these states, given by index, infinitely often."""
    graph = Graph(model)
    live = graph.reached(graph.start, graph.every_row)[graph.state_of]
    return bool(graph.loops(live, mask_of(states, graph.size)[graph.state_of] & live).any())
