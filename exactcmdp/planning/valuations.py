"""Values of deterministic policies in integers or in balls, computed only when asked for.

A tail at h is what a policy plays from step h to the end, and the caller names it by an integer.
"""

from collections import OrderedDict
from collections.abc import Callable, Sequence
from fractions import Fraction
from functools import cached_property
from itertools import groupby
from typing import Any, TypeAlias

import numpy as np
from flint import ctx, fmpq

from exactcmdp.model import Distribution
from exactcmdp.planning.backup import ExactBackup
from exactcmdp.planning.filters import EXACT, Precision
from exactcmdp.planning.steps import Indexes, Mask, Numbers, Step, numbers
from exactcmdp.support import memory, progress

# (h, tail) -> the row that each state takes at h, and the tail at h + 1.
Tails: TypeAlias = Callable[[int, int], tuple[Indexes, int]]
# The weight of each column, as balls of that precision or as integers.
Weights: TypeAlias = Callable[[Precision], Sequence[Any]]

_CACHE_BYTES = 256 * 2**20  # or a quarter of the free memory, if that is less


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
        self._cache: OrderedDict[tuple[int, int, Precision], tuple[Numbers, int]] = OrderedDict()
        self._cached_bytes = 0

    def values(self, h: int, tail: int, precision: Precision = EXACT) -> Numbers | None:
        """V[state, column] of a tail at h, and None after the last step."""
        missing = []
        values = None
        while h < len(self._steps):
            if (key := (h, tail, precision)) in self._cache:
                self._cache.move_to_end(key)
                values = self._cache[key][0]
                break
            rows, following = self._tails(h, tail)
            missing.append((key, rows))
            h, tail = h + 1, following
        if missing and precision is EXACT:  # before the work, for the step that needs the most
            (h, _, _), rows = max(missing, key=lambda m: len(m[1]) * self.bits(m[0][0]))
            self.require_room(h, len(rows))
        for key, rows in progress.track(missing[::-1], "exact values"):
            values = self.backup(key[0], rows, values, precision)
            self._remember(key, values)
        return values

    def knows(self, h: int, tail: int) -> bool:
        """Whether the tail's exact values are at hand."""
        return (h, tail, EXACT) in self._cache

    def _remember(self, key: tuple[int, int, Precision], values: Numbers) -> None:
        size = memory.bytes_of(values.size, key[2] or self.bits(key[0]))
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

    def maximisers(
        self, h: int, tail: int, rows: Sequence[int], weights: Weights, stages: Sequence[Precision]
    ) -> list[int]:
        """Those of the increasing `rows` that maximise weights·Q among their own state's."""
        state_of = self._steps[h].layer.state_of
        winners = []
        contests = [list(group) for _, group in groupby(rows, state_of.__getitem__)]
        for precision in stages:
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


def _unbeaten(q: Numbers, weights: Numbers, sizes: Indexes) -> Mask:
    """The rows of q that are not proved worse than another of their contest.

    Overlapping balls prove nothing. Subtracting a contest's first row spares a tie long products.
    """
    starts = sizes.cumsum() - sizes
    scores = (q - q[starts.repeat(sizes)]) @ weights
    beaten: Mask = scores < np.maximum.reduceat(scores, starts).repeat(sizes)
    return ~beaten
