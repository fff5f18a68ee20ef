"""A model's steps as arrays. In `planning`, h counts steps from 0, as `Model.layers` does."""

import math
from collections.abc import Callable, Sequence
from functools import cached_property
from itertools import chain
from operator import attrgetter
from typing import Any, TypeAlias

import numpy as np
from flint import fmpz, fmpz_mat
from numpy.typing import NDArray

from exactcmdp.arithmetic.column import Column
from exactcmdp.model import Distribution, Layer, Model
from exactcmdp.support import memory

Indexes: TypeAlias = NDArray[np.intp]
Mask: TypeAlias = NDArray[np.bool_]
Floats: TypeAlias = NDArray[np.float64]
Numbers: TypeAlias = NDArray[Any]  # of fmpz or arb objects

# Measured against numpy's loop over objects, with values of 20,000 bits. At 50 states FLINT's
# product is 2.1 times as fast on full rows, and even at 1/4 full; it is even at 16 entries, and
# 1.5 times as fast at 144. With values of 200 bits it breaks even at 1/2 full.
_FLINT_DENSITY = 1 / 4
_FLINT_ENTRIES = 128
# numpy's `reduceat` spends about 20 ns on each segment. Many short ones are faster padded to one
# length, and taken a position at a time.
_MANY_SEGMENTS, _SHORT_SEGMENT, _PADDING_WASTE = 256, 8, 3
_WORD_BITS = 62  # FLINT keeps an integer of this size without allocating


def numbers(items: Sequence[object]) -> Numbers:
    return np.fromiter(items, object, len(items))


def array_of(matrix: fmpz_mat) -> Numbers:
    return numbers(matrix.entries()).reshape(matrix.nrows(), -1)


def padded(starts: Indexes, lengths: Indexes) -> Indexes | None:
    """[k, segment]: where its k-th entry stands, or else its last. None if that would not pay."""
    longest = int(lengths.max()) if len(starts) >= _MANY_SEGMENTS else 0
    if not 0 < longest <= _SHORT_SEGMENT or longest * len(starts) > _PADDING_WASTE * lengths.sum():
        return None
    places: Indexes = starts + np.minimum(np.arange(longest)[:, None], lengths - 1)
    return places


class Moves:
    """The unsmoothed transitions of one step, as compressed sparse rows."""

    def __init__(self, rows: Sequence[Distribution], width: int) -> None:
        self.rows = rows
        self.width = width
        successors = list(map(attrgetter("successors"), rows))
        self.lengths = np.fromiter(map(len, successors), np.intp, len(rows))
        self.offsets = self.lengths.cumsum() - self.lengths
        entries = chain.from_iterable(successors)
        self.successors = np.fromiter(entries, np.intp, int(self.lengths.sum()))

    @cached_property
    def common_total(self) -> fmpz:
        return fmpz(math.lcm(*set(self.totals.tolist())))

    @cached_property
    def totals(self) -> Numbers:
        return np.fromiter(map(attrgetter("total"), self.rows), object, len(self.rows))

    @cached_property
    def to_common_total(self) -> Numbers:
        factors = {total: self.common_total // total for total in set(self.totals.tolist())}
        return numbers(list(map(factors.__getitem__, self.totals.tolist())))

    @cached_property
    def _is_below_common_total(self) -> Mask:
        below: Mask = self.totals != int(self.common_total)
        return below

    def over_common_total(self, rows: Indexes, sums: Numbers) -> None:
        """In place, bring sums[row, …] from its own row's total to `common_total`."""
        if len(below := self._is_below_common_total[rows].nonzero()[0]):
            sums[below] *= self.to_common_total[rows[below], None]

    @cached_property
    def padded_entries(self) -> Indexes | None:
        return padded(self.offsets, self.lengths)

    @cached_property
    def slots(self) -> Indexes | None:
        """[k, row]: its k-th successor, or else its last. None unless rows are many and short."""
        return None if self.padded_entries is None else self.successors[self.padded_entries]

    @cached_property
    def _is_above_one(self) -> Mask:
        above: Mask = self.weights != 1
        return above

    def _weighted(self, terms: Numbers, entries: Indexes) -> Numbers:
        """In place, terms[entry, …] times its weight. Many weights are 1, and need no product."""
        where = len(entries) < _MANY_SEGMENTS or self._is_above_one[entries, None]
        return np.multiply(terms, self.weights[entries, None], out=terms, where=where)

    @cached_property
    def weights(self) -> Numbers:
        entries = chain.from_iterable(map(attrgetter("weights"), self.rows))
        return np.fromiter(entries, object, len(self.successors))

    def entries(self, rows: Indexes) -> Indexes:
        """Where the successors and the weights of these rows stand."""
        lengths = self.lengths[rows]
        shifts: Indexes = (self.offsets[rows] - lengths.cumsum() + lengths).repeat(lengths)
        return shifts + np.arange(len(shifts))

    def reached(self, rows: Indexes) -> Indexes:
        """The states that these rows can lead to, in order."""
        is_reached = np.zeros(self.width, bool)
        is_reached[self.successors[self.entries(rows)]] = True
        return is_reached.nonzero()[0]

    def weighted_sums(self, rows: Indexes, values: Numbers, bits: int = 0) -> Numbers:
        """Σ weight·values[successor] for each of `rows`: P·V, times that row's total.

        Given the `bits` of a value, it holds only a bounded size of products at a time.
        """
        lengths, entries = self.lengths[rows], self.entries(rows)
        dense = len(entries) >= max(_FLINT_DENSITY * len(rows) * self.width, _FLINT_ENTRIES)
        if dense and isinstance(values[0, 0], fmpz):
            return array_of(self._matrix(rows, lambda _: 1) * fmpz_mat(values.tolist()))
        products = memory.bytes_of(len(entries) * values.shape[1], bits)
        if len(rows) > 1 and products > memory.SMALL_BYTES:
            halves = np.array_split(rows, 2)
            return np.concatenate([self.weighted_sums(half, values, bits) for half in halves])
        terms = self._weighted(values[self.successors[entries]], entries)
        sums: Numbers = np.add.reduceat(terms, lengths.cumsum() - lengths)
        return sums

    def arrivals(self, rows: Indexes, flow: Numbers) -> Numbers:
        """Where flow[row, source] goes, as [next state, source], times `common_total`."""
        arrived = np.zeros((self.width, flow.shape[1]), object)
        self.over_common_total(rows, flow := flow.copy())
        entries, lines = self.entries(rows), np.arange(len(rows)).repeat(self.lengths[rows])
        batch = max(len(rows), self.width)  # no more products are held than numbers are already
        for first in range(0, len(entries), batch):
            some = entries[first : first + batch]
            shares = self._weighted(flow[lines[first : first + batch]], some)
            for source in range(flow.shape[1]):
                np.add.at(arrived[:, source], self.successors[some], shares[:, source])
        return arrived

    def factors(self, rows: Indexes) -> list[fmpz_mat]:
        """Matrices that, applied to V in turn, give P·V for these rows times `common_total`."""
        if self.common_total.bit_length() <= _WORD_BITS:
            return [self._matrix(rows, int(self.common_total).__floordiv__)]
        # A long scale is better multiplied once for its row than once for each entry.
        scales = fmpz_mat(len(rows), len(rows))
        for line, scale in enumerate(self.to_common_total[rows]):
            scales[line, line] = scale
        return [self._matrix(rows, lambda _: 1), scales]

    def _matrix(self, rows: Indexes, scale_for_total: Callable[[int], int]) -> fmpz_mat:
        matrix = fmpz_mat(len(rows), self.width)
        for line, row in enumerate(rows.tolist()):
            successors, weights, total = self.rows[row]
            scale = scale_for_total(total)
            for successor, weight in zip(successors, weights, strict=True):
                matrix[line, successor] = weight * scale
        return matrix


class Step:
    """One layer, with the payoff columns that are being planned for."""

    def __init__(self, layer: Layer, columns: Sequence[Column], moves: Moves | None) -> None:
        self.layer = layer
        self.columns = columns
        self.moves = moves
        self.starts = np.array(layer.starts[:-1], np.intp)
        lengths = np.diff(layer.starts)
        self.state_of = np.arange(len(self.starts)).repeat(lengths)
        self.rows = np.arange(len(layer.actions))
        self._padded_rows = padded(self.starts, lengths)

    def best(self, scores: Floats) -> Floats:
        """The greatest score among each state's rows."""
        if self._padded_rows is None:
            return np.maximum.reduceat(scores, self.starts)
        greatest: Floats = scores.take(self._padded_rows).max(axis=0)
        return greatest

    def first(self, mask: Mask) -> Indexes:
        """Each state's first row in `mask`."""
        if self._padded_rows is None:
            return np.minimum.reduceat(np.where(mask, self.rows, len(self.rows)), self.starts)
        # Arithmetic is faster than `where`, whose branches a processor cannot predict.
        left = len(self.rows) - self._padded_rows
        first: Indexes = len(self.rows) - (mask.take(self._padded_rows) * left).max(axis=0)
        return first

    def count(self, mask: Mask) -> Indexes:
        """How many of each state's rows are in `mask`, whose first axis is the rows."""
        return np.add.reduceat(mask, self.starts, dtype=np.intp)


def stored_columns(layer: Layer) -> Sequence[Column]:
    return (layer.reward, *layer.costs)


def steps_of(
    model: Model, columns: Callable[[Layer], Sequence[Column]] = stored_columns
) -> list[Step]:
    """A step for each layer. Layers that share their data share their arrays."""
    moves: dict[tuple[int, int], Moves] = {}
    built: dict[tuple[Layer, int], Step] = {}
    steps = []
    for h, layer in enumerate(model.layers, start=1):
        width = len(model.layers[h].states) if h < model.horizon else 0
        if (layer, width) not in built:
            key = id(layer.transitions), width
            if width and key not in moves:
                moves[key] = Moves(layer.transitions or (), width)
            built[layer, width] = Step(layer, columns(layer), moves.get(key))
        steps.append(built[layer, width])
    return steps
