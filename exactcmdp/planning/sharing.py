"""Exact values that many states share, so that each distinct backup is made once.

A model that a program generates repeats itself: a counter or a far corner of a map often changes
nothing in a state's value. Two rows are *alike* if they have the same payoffs and chances, and
their successors have, in order, the same values. Alike rows have the same Q, so one stands for all.
"""

from collections import defaultdict
from collections.abc import Hashable, Iterable
from itertools import count
from operator import attrgetter
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from exactcmdp.planning.steps import Indexes, Numbers, Step

_FEW_ROWS = 512  # fewer are backed up faster than they are grouped
_WORD = 2**62


class Shared(NamedTuple):
    """Row or state i has the values table[line[i]]. Without `line`, it has table[i].

    A line of −1 marks a state that has not been valued. `expanded` gives it arbitrary numbers.
    """

    table: Numbers
    line: NDArray[np.signedinteger[Any]] | None = None

    def expanded(self) -> Numbers:
        return self.table if self.line is None else self.table[self.line]

    def lacking(self, states: Indexes) -> Indexes:
        """Those of the states that have not been valued."""
        return states[:0] if self.line is None else states[self.line[states] < 0]

    def plus(self, states: Indexes, theirs: "Shared") -> "Shared":
        """With the values of some states that were lacking."""
        assert self.line is not None
        line, own = self.line.copy(), np.arange(len(states)) if theirs.line is None else theirs.line
        line[states] = own + len(self.table)
        return Shared(np.concatenate([self.table, theirs.table]), line)


def unknown(states: int, like: Shared) -> Shared:
    """No state has been valued yet."""
    return Shared(like.table[:0], np.full(states, -1, np.int32))


class Grouper:
    """Finds the alike rows of a model's steps."""

    def __init__(self) -> None:
        self._kinds: dict[Step, Indexes] = {}

    def alike(
        self, step: Step, rows: Indexes, following: Shared | None
    ) -> tuple[Indexes, Indexes] | None:
        """One row of each group, and each row's group. None where that would save too little."""
        if len(rows) < _FEW_ROWS:
            return None
        later: Iterable[Indexes] = ()
        if step.moves and following:
            if following.line is None or step.moves.slots is None:
                return None
            later = following.line.take(step.moves.slots.take(rows, axis=1))
        # A key's digits are the row's kind and its successors' lines, so it is no mere hash.
        keys = self._kinds_of(step).take(rows)
        base = len(following.table) if following else 1
        for lines in later:
            if (int(keys.max()) + 1) * base > _WORD:
                keys = _ranks(keys)
            keys = keys * base + lines
        group = _ranks(keys)
        if 2 * (groups := int(group.max()) + 1) > len(rows):
            return None
        examples = np.empty(groups, np.intp)
        examples[group] = rows
        return examples, group

    def _kinds_of(self, step: Step) -> Indexes:
        """A number for each row, which is equal where the payoffs and the chances are."""
        if step not in self._kinds:
            parts: list[Iterable[Hashable]] = [map(int, c.numerators) for c in step.columns]
            if step.moves:  # the weights fix their total
                parts.append(map(attrgetter("weights"), step.moves.rows))
            self._kinds[step] = _numbered(zip(*parts, strict=True))
        return self._kinds[step]


def merged(table: Numbers, line: Indexes) -> Shared:
    """The same values, with equal lines of the table made one."""
    same = _numbered(zip(*(map(int, column) for column in table.T.tolist()), strict=True))
    examples = np.empty(int(same.max()) + 1, np.intp)
    examples[same] = np.arange(len(table))
    return Shared(table[examples], same.astype(np.int32).take(line))


def _numbered(items: Iterable[Hashable]) -> Indexes:
    """0, 1, 2, … in order of first appearance."""
    numbers: dict[Hashable, int] = defaultdict(count().__next__)
    return np.fromiter(map(numbers.__getitem__, items), np.intp)


def _ranks(keys: Indexes) -> Indexes:
    """Each key's place among the distinct ones."""
    if (size := int(keys.max()) + 1) > 4 * len(keys):
        return np.unique(keys, return_inverse=True)[1]
    present = np.zeros(size, bool)
    present[keys] = True
    ranks: Indexes = present.cumsum() - 1
    return ranks.take(keys)
