"""The samples of one row, reduced to the sums that its estimate and its variances need."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import combinations_with_replacement
from typing import TypeAlias

from flint import fmpq

from exactcmdp.arithmetic.column import Column
from exactcmdp.learning.empirical import from_counts
from exactcmdp.model import Layer

# The successor's index (None at the last step), the reward and each cost, and how often that came.
Outcome: TypeAlias = tuple[int | None, Sequence[fmpq], int]

_ZERO = fmpq(0)


class RowSums:
    """Sums over the outcomes, where x is (reward, cost, …). Only `variance` needs `products`."""

    def __init__(self, outcomes: Iterable[Outcome], *, products: bool = True) -> None:
        self.visits: Counter[int | None] = Counter()
        self._payoffs: dict[int | None, list[fmpq]] = {}  # Σx, by successor
        self._products: dict[tuple[int, int], fmpq] = {}  # Σxᵢxⱼ, for i ≤ j
        for successor, x, count in outcomes:
            self.visits[successor] += count
            sums = self._payoffs.setdefault(successor, [_ZERO] * len(x))
            for i, payoff in enumerate(x):
                sums[i] += payoff * count
            for i, j in combinations_with_replacement(range(len(x)), 2) if products else ():
                self._products[i, j] = self._products.get((i, j), _ZERO) + x[i] * x[j] * count
        self.N = self.visits.total()

    @property
    def means(self) -> list[fmpq]:
        return [sum(sums, _ZERO) / self.N for sums in zip(*self._payoffs.values(), strict=True)]

    def variance(self, weights: Sequence[fmpq], later: Sequence[fmpq]) -> fmpq:
        """The variance of y = weights·x + later[successor], with the divisor N."""
        total, squares = _ZERO, _ZERO
        for (i, j), product in self._products.items():
            squares += weights[i] * weights[j] * product * (1 if i == j else 2)
        for successor, sums in self._payoffs.items():
            f = sum((w * x for w, x in zip(weights, sums, strict=True)), _ZERO)
            U, count = _ZERO if successor is None else later[successor], self.visits[successor]
            total += f + U * count
            squares += U * (2 * f + U * count)
        return squares / self.N - (total / self.N) ** 2


def estimated_layer(layer: Layer, rows: Sequence[RowSums]) -> Layer:
    """The layer's states and actions, with the means and the frequencies of the samples."""
    reward, *costs = map(Column.of, zip(*(row.means for row in rows), strict=True))
    visits = [{s: n for s, n in row.visits.items() if s is not None} for row in rows]
    moves = tuple(map(from_counts, visits)) if all(visits) else None
    return replace(layer, reward=reward, costs=tuple(costs), transitions=moves)
