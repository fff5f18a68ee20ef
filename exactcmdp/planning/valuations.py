"""Values of deterministic policies in integers or in balls, computed only when asked for.

A tail at h is what a policy plays from step h to the end, and the caller names it by an integer.
"""

from collections import Counter, OrderedDict
from collections.abc import Callable, Sequence
from fractions import Fraction
from functools import cached_property
from itertools import groupby
from typing import Any, TypeAlias

import numpy as np
from flint import ctx, fmpq, fmpz

from exactcmdp.model import Distribution
from exactcmdp.planning.backup import ExactBackup
from exactcmdp.planning.filters import EXACT, Precision
from exactcmdp.planning.sharing import Grouper, Shared, merged, unknown
from exactcmdp.planning.steps import Indexes, Mask, Numbers, Step, numbers
from exactcmdp.support import memory, progress

# (h, tail) -> the row that each state takes at h, and the tail at h + 1.
Tails: TypeAlias = Callable[[int, int], tuple[Indexes, int]]
# The weight of each column, as balls of that precision or as integers.
Weights: TypeAlias = Callable[[Precision], Sequence[Any]]

_CACHE_BYTES = 256 * 2**20  # or a quarter of the free memory, if that is less
_SOME: Precision = 0  # in the cache, for exact values at only some of the states
_CALL_STATES = 256  # a call to back up a few states takes as long as this many more would


class Valuations(ExactBackup):
    """Values tails. Policies that share a tail share its values, and the latest are kept.

    Given `policies_in_use`, it keeps room for only that many whole policies: reusing the memory of
    older ones is faster than touching fresh memory.
    """

    def __init__(
        self,
        steps: Sequence[Step],
        alpha: Fraction,
        tails: Tails,
        policies_in_use: int | None = None,
    ) -> None:
        super().__init__(steps, alpha)
        self._tails = tails
        self._policies_in_use = policies_in_use
        self._cache: OrderedDict[tuple[int, int, Precision], tuple[Shared, int]] = OrderedDict()
        self._grouper = Grouper()
        self._spent: Counter[tuple[int, int]] = Counter()  # on valuing a tail's states piecemeal
        self._cached_bytes = 0

    def values(self, h: int, tail: int, precision: Precision = EXACT) -> Numbers | None:
        """V[state, column] of a tail at h, and None after the last step."""
        shared = self._shared_values(h, tail, precision)
        return shared and shared.expanded()

    def _shared_values(
        self, h: int, tail: int, precision: Precision, wanted: Indexes | None = None
    ) -> Shared | None:
        """At every state, or at least at the `wanted` ones. Those need only what they can reach.

        Once that has cost half as much as all of a step's states would, we value them all.
        """
        missing = []
        values = None
        while h < len(self._steps) and not (values := self._cached((h, tail, precision))):
            rows, following = self._tails(h, tail)
            known = None
            if wanted is not None:
                known = self._cached((h, tail, _SOME))
                if known and not len(wanted := known.lacking(wanted)):
                    values = known
                    break
                self._spent[h, tail] += len(wanted) + _CALL_STATES
                if 2 * self._spent[h, tail] > len(rows):
                    wanted = None
            missing.append((h, tail, rows if wanted is None else rows[wanted], wanted, known))
            wanted = None if wanted is None else self._successors(h, rows[wanted])
            h, tail = h + 1, following
        if (
            len(missing) > 1 and precision is EXACT
        ):  # before the work, for the step that needs the most
            h, _, rows, *_ = max(missing, key=lambda m: len(m[2]) * self.bits(m[0]))
            self.require_room(h, len(rows))
        for h, tail, rows, wanted, known in progress.track(missing[::-1], "exact values"):
            values = self._shared_backup(h, rows, values, precision)
            if wanted is not None:
                values = (known or unknown(len(self._steps[h].starts), values)).plus(wanted, values)
            self._remember((h, tail, precision if wanted is None else _SOME), values)
        return values

    def _successors(self, h: int, rows: Indexes) -> Indexes | None:
        """The states whose values these rows need, or None for all of them."""
        moves = self._steps[h].moves
        if not moves or self._alpha or moves.width <= 2 * _CALL_STATES:
            return None
        return moves.reached(rows)

    def _cached(self, key: tuple[int, int, Precision]) -> Shared | None:
        if key not in self._cache:
            return None
        self._cache.move_to_end(key)
        return self._cache[key][0]

    def _shared_backup(
        self, h: int, rows: Indexes, following: Shared | None, precision: Precision
    ) -> Shared:
        later = following and following.expanded()
        if precision is EXACT and (groups := self._grouper.alike(self._steps[h], rows, following)):
            return merged(self.backup(h, groups[0], later), groups[1])
        return Shared(self.backup(h, rows, later, precision))

    def knows(self, h: int, tail: int) -> bool:
        """Whether the tail's exact values are at hand."""
        return (h, tail, EXACT) in self._cache

    def _remember(self, key: tuple[int, int, Precision], values: Shared) -> None:
        size = memory.bytes_of(values.table.size, key[2] or self.bits(key[0]))
        size += 0 if values.line is None else values.line.nbytes
        self._cached_bytes -= self._cache.pop(key, (None, 0))[1]
        self._cache[key] = values, size
        self._cached_bytes += size
        if self._cached_bytes > memory.SMALL_BYTES:
            while self._cached_bytes > self._capacity and len(self._cache) > 1:
                self._cached_bytes -= self._cache.popitem(last=False)[1][1]

    @cached_property
    def _capacity(self) -> int:
        most = min(_CACHE_BYTES, memory.free_bytes() // 4)
        if self._policies_in_use is None:
            return most
        one_policy = sum(
            memory.bytes_of(len(step.starts) * len(step.columns), self.bits(h))
            for h, step in enumerate(self._steps)
        )
        if one_policy > most:  # a pass would push out its own beginning, so little is used twice
            most //= 4
        return min(most, max(memory.SMALL_BYTES, self._policies_in_use * one_policy))

    def q(self, h: int, tail: int, rows: Indexes, precision: Precision = EXACT) -> Numbers:
        """Q[row, column] at h, when `tail` is followed from h + 1 on."""
        return self.backup(h, rows, self.values(h + 1, tail, precision), precision)

    def totals(self, start: Distribution, tail: int) -> list[fmpq]:
        """Each column's expected total under a whole policy."""
        values = self.values(0, tail)
        assert values is not None
        sums = (values[list(start.successors)] * numbers(start.weights)[:, None]).sum(axis=0)
        return [fmpq(total, self.denominator(0) * start.total) for total in sums]

    def optimal_among(self, h: int, tail: int, rows: Indexes, weights: Sequence[fmpz]) -> Mask:
        """Which of the increasing `rows` maximise weights·Q among their own state's, exactly."""
        following = self._shared_values(h + 1, tail, EXACT, self._successors(h, rows))
        table, line = self._shared_backup(h, rows, following, EXACT)
        states, factors = self._steps[h].state_of[rows], numbers(weights)
        if line is None:
            return _unbeaten(table, factors, _run_lengths(states))
        # Rows with one line of the table tie, so only a state with two lines needs arithmetic.
        disputed = np.zeros(len(self._steps[h].starts), bool)
        disputed[states[1:][(states[1:] == states[:-1]) & (line[1:] != line[:-1])]] = True
        optimal = np.ones(len(rows), bool)
        if len(some := disputed[states].nonzero()[0]):
            optimal[some] = _unbeaten(table[line[some]], factors, _run_lengths(states[some]))
        return optimal

    def maximisers(
        self,
        h: int,
        tail: int,
        rows: Sequence[int],
        weights: Weights,
        precisions: Sequence[Precision],
    ) -> list[int]:
        """Those of the increasing `rows` that maximise weights·Q among their own state's."""
        state_of = self._steps[h].layer.state_of
        winners = []
        contests = [list(group) for _, group in groupby(rows, state_of.__getitem__)]
        for precision in precisions:
            winners += [contest[0] for contest in contests if len(contest) == 1]
            contests = [contest for contest in contests if len(contest) > 1]
            if not contests:
                break
            entrants = np.array([row for contest in contests for row in contest])
            sizes = np.array([len(contest) for contest in contests])
            q, factors = self.q(h, tail, entrants, precision), numbers(weights(precision))
            with ctx.workprec(precision or ctx.prec):
                kept = entrants[_unbeaten(q, factors, sizes)].tolist()
            if precision is EXACT:
                return sorted(winners + kept)
            contests = [list(group) for _, group in groupby(kept, state_of.__getitem__)]
        return sorted(winners + [row for contest in contests for row in contest])


def _run_lengths(increasing: Indexes) -> Indexes:
    counts = np.bincount(increasing)
    return counts[counts > 0]


def _unbeaten(q: Numbers, weights: Numbers, sizes: Indexes) -> Mask:
    """The rows of q that are not proved worse than another of their contest.

    Overlapping balls prove nothing. Subtracting a contest's first row spares a tie long products.
    """
    starts = sizes.cumsum() - sizes
    scores = (q - q[starts.repeat(sizes)]) @ weights
    beaten: Mask = scores < np.maximum.reduceat(scores, starts).repeat(sizes)
    return ~beaten
