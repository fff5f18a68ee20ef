"""Whether the policies that are optimal at one λ have value vectors that form a chain.

A vector holds a policy's values at every (step, state), and a chain is a set of vectors of which
any two are ordered entry by entry. A tail is what a policy does from some step on. The distinct
vectors are built backwards, a step at a time. Two tails that are incomparable stay so whatever
comes before them, so the first such pair ends the search. Reward and cost are compared
together. At one λ that is no stricter: among optimal policies they rise together, or one is fixed.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from exactcmdp.breakpoints.sweep.points import Rows, Ties
from exactcmdp.planning.backup import ExactBackup
from exactcmdp.planning.steps import Indexes, Numbers

# A chain can double in length at every step.
MAX_VECTORS = 2**14


@dataclass(frozen=True, eq=False)
class Vector:
    """The exact values[state, column] of a policy's tail, with the rows that give them."""

    rows: Indexes
    values: Numbers
    later: "Vector | None"

    def steps(self) -> Iterator["Vector"]:
        vector: Vector | None = self
        while vector is not None:
            yield vector
            vector = vector.later

    def below_here(self, other: "Vector") -> bool:
        """Whether no value exceeds the other's, at this step."""
        return bool((self.values <= other.values).all())

    def below(self, other: "Vector") -> bool:
        return all(a.below_here(b) for a, b in zip(self.steps(), other.steps(), strict=True))

    def choices(self, head: Sequence[Indexes]) -> list[Indexes]:
        """A whole policy: `head`'s first steps, and then this tail."""
        tail = [vector.rows for vector in self.steps()]
        return [*head[: len(head) - len(tail)], *tail]


@dataclass(frozen=True)
class Chain:
    vectors: Sequence[Vector]  # distinct and increasing

    @property
    def least(self) -> Vector:
        return self.vectors[0]

    @property
    def greatest(self) -> Vector:
        return self.vectors[-1]


@dataclass(frozen=True)
class Incomparable:
    first: Vector
    second: Vector


def order_at(
    exact: ExactBackup, base: Sequence[Indexes], ties: Ties
) -> Chain | Incomparable | None:
    """The optimal policies' vectors in order, or two that are incomparable, or None past the cap.

    `base` is one optimal policy, and `ties` gives the others.
    """
    ties_by_step: dict[int, dict[int, Rows]] = {}
    for (h, state), rows in ties.items():
        ties_by_step.setdefault(h, {})[state] = rows
    chain: list[Vector] = []
    for h in reversed(range(len(base))):
        tails: Sequence[Vector | None] = chain or [None]
        chain = [v for t in tails for v in _extend(exact, h, base[h], ties_by_step.get(h, {}), t)]
        # The tails are in increasing order, so if this is a chain, it is in increasing order too.
        for lower, upper in pairwise(chain):
            if not lower.below_here(upper):
                return Incomparable(lower, upper)
        if h and len(chain) > MAX_VECTORS:
            return None
    return Chain(chain)


def _extend(
    exact: ExactBackup, h: int, base: Indexes, ties: Mapping[int, Rows], tail: Vector | None
) -> list[Vector]:
    """The distinct vectors at h with this tail, increasing; or two that are incomparable."""
    tied = [row for rows in ties.values() for row in rows]
    q = exact.backup(h, np.array([*base, *tied]), tail.values if tail else None)
    place = {row: len(base) + i for i, row in enumerate(tied)}
    options = []
    for state, rows in sorted(ties.items()):
        ranked = sorted((tuple(q[place[row]]), row) for row in rows)
        distinct = [b[1] for a, b in pairwise([((), 0), *ranked]) if a[0] != b[0]]
        if len(distinct) > 1:
            options.append((state, distinct))

    def taking(changes: Mapping[int, int]) -> Vector:
        rows, values = base.copy(), q[: len(base)].copy()
        for state, row in changes.items():
            rows[state], values[state] = row, q[place[row]]
        return Vector(rows, values, tail)

    if len(options) > 1:  # two states have a choice: raise one and lower the other, each way
        (a, of_a), (b, of_b) = options[:2]
        return [taking({a: of_a[-1], b: of_b[0]}), taking({a: of_a[0], b: of_b[-1]})]
    return [taking({state: row}) for state, rows in options for row in rows] or [taking({})]
