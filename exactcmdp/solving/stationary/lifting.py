"""Solving a large sparse A·x = b to any precision, from one factorisation in floats.

A has short integer entries, none positive off its diagonal. Each *pass* solves for the residual in
floats, rounds that to an integer *digit* of x, and computes the next residual exactly. So a pass
gains some 40 bits, in time and memory that do not grow with the bits before it.

The bound does not trust the floats. Let `scales` be positive. We find integers t > 0 with
A·t ≥ scales, which shows that A⁻¹ ≥ 0 and A⁻¹·scales ≤ t. Each residual is checked to be at most
4·scales, so x is off by at most 4·max(t) units of its last digit.
"""

from collections.abc import Iterator, Sequence
from itertools import chain, islice, repeat
from typing import Any, TypeAlias

import numpy as np
from flint import fmpz
from numpy.typing import NDArray

from exactcmdp.arithmetic.column import Column
from exactcmdp.arithmetic.reconstruction import DOUBT_BITS, fractions_near
from exactcmdp.planning.steps import Indexes, Numbers, numbers
from exactcmdp.support import progress
from exactcmdp.support.memory import require_room

Words: TypeAlias = NDArray[np.int64]

MAX_SCALE_BITS = 48  # a longer entry leaves no room for a digit in a 64-bit residual
_RESIDUAL = 4  # the largest that is accepted, in scales
_FIRST_BITS = 192  # the precision at which short fractions are first looked for
_SAMPLE = 16  # unknowns whose denominators stand for those of all


class Stalled(ArithmeticError):
    """Floats cannot solve this system well enough. Elimination still can."""


def factorised(matrix: Any) -> Any:
    """SuperLU's factors. Such a matrix needs no pivoting, and without it exact zeros stay zero."""
    from scipy.sparse.linalg import splu

    try:
        return splu(matrix.tocsc(), "COLAMD", diag_pivot_thresh=0, relax=1, panel_size=1)
    except RuntimeError:
        raise Stalled from None


class Lifting:
    """For an int64 `matrix` whose rows' absolute values add up to at most twice their `scales`."""

    def __init__(self, matrix: Any, scales: Words) -> None:
        self._matrix, self._factors = matrix, factorised(matrix.astype(float))
        self._largest_digit = 2**61 // int(scales.max())  # its product with a row cannot wrap
        self._limits = _RESIDUAL * scales[:, None]
        t = self._rounded(3 * scales)
        if t.min() <= 0 or (matrix @ t < scales).any():
            raise Stalled
        self.error = _RESIDUAL * int(t.max())
        # A digit must fit the 52 bits of a float, and its residual those of an int64.
        room = min(52, 60 - int(scales.max()).bit_length()) - int(t.max()).bit_length()
        self._bytes, self._bits = room // 8, room // 8 * 8
        if self._bytes < 1:
            raise Stalled

    def _rounded(self, sides: Words) -> Words:
        x = np.rint(self._factors.solve(sides.astype(float)))
        if not np.abs(x).max() < self._largest_digit:
            raise Stalled
        return x.astype(np.int64)  # type: ignore[no-any-return]

    def _split(self, b: Numbers) -> Words:
        """The digits of b, the leading one first. Only that one has a sign."""
        paid = np.nonzero(b)
        entries, size = list(map(int, b[paid])), self._bytes
        count = max(map(int.bit_length, entries), default=0) // self._bits + 1
        data = b"".join([x.to_bytes(count * size, "big", signed=True) for x in entries])
        words = np.zeros((len(entries), count, 8), np.uint8)
        words[..., -size:] = np.frombuffer(data, np.uint8).reshape(len(entries), count, size)
        digits = np.zeros((count, *b.shape), np.int64)
        digits[:, paid[0], paid[1]] = words.view(">i8")[..., 0].T
        digits[0] -= digits[0] >> (self._bits - 1) << self._bits
        return digits

    def _joined(self, digits: Sequence[Words]) -> list[fmpz]:
        """The numbers that have these digits, column after column."""
        places = [*reversed(digits), *repeat(np.zeros_like(digits[0]), 64 // self._bits + 1)]
        carry = np.zeros(digits[0].size, "<i8")
        data = np.empty((len(carry), len(places), self._bytes), np.uint8)
        for place, digit in enumerate(places):
            carry += digit.T.ravel()
            data[:, place] = carry.view(np.uint8).reshape(-1, 8)[:, : self._bytes]
            carry >>= self._bits
        flat, size = data.reshape(-1).data, data[0].size
        return [
            fmpz(int.from_bytes(flat[start : start + size], "little", signed=True))
            for start in range(0, len(flat), size)
        ]

    def _digits(self, sides: Words) -> Iterator[Words]:
        """Those of x: as many before the point as `sides` has, and then without end."""
        residual = np.zeros_like(sides[0])
        for side in chain(sides, repeat(0)):
            residual = (residual << self._bits) + side
            digit = self._rounded(residual)
            residual -= self._matrix @ digit
            if (np.abs(residual) > self._limits).any():
                raise Stalled
            yield digit

    def _passes(self, bits: int) -> int:
        return -(-bits // self._bits)

    def approximately(self, b: Numbers, bits: int) -> tuple[list[fmpz], int]:
        """x·2^n to within `error`, column after column, and that n ≥ `bits`."""
        return self._lifted(self._split(b), bits)

    def _lifted(self, sides: Words, bits: int) -> tuple[list[fmpz], int]:
        count = len(sides) + (passes := self._passes(bits))
        require_room(sides[0].size, count * (64 + 4 * self._bits), "the states' exact values")
        digits = progress.track(islice(self._digits(sides), count), "exact values", count)
        return self._joined(list(digits)), passes * self._bits

    def exactly(
        self, b: Numbers, wanted: Indexes | None = None, patience: int | None = None
    ) -> tuple[Indexes, Column]:
        """Some unknowns, `wanted` among them, and their x, column after column. None wants all.

        The determinant is at most the product B of the diagonal, and it is a denominator of x. Two
        fractions with denominators up to B differ by 1/B² or more, so twice its bits single out x.
        Where a sample shows a far shorter denominator, we find all of x and substitute it instead.
        It stalls if that takes more bits than `patience`.
        """
        n, spare = len(b), self.error.bit_length() + 2 * DOUBT_BITS
        bound = int(np.log2(self._matrix.diagonal()).sum()) + 2
        enough, sides = 2 * bound + spare, self._split(b)
        most, watched = min(enough, patience or enough), np.arange(0, n, n // _SAMPLE + 1)
        is_few = wanted is not None and 4 * len(wanted) < n
        if wanted is not None and is_few:
            watched = np.union1d(watched, wanted)
        bits = 0
        while bits < most:
            reached, sample = self._sample(sides, watched, most, go_on=is_few)
            common = sample.denominator
            if is_few and reached >= enough and common.bit_length() <= bound:
                return watched, sample
            bits = max(2 * bits, common.bit_length() + spare + DOUBT_BITS)
            x = fractions_near(*self._lifted(sides, bits), self.error, common)
            if isinstance(x, int):
                watched = np.union1d(watched, [x % n])
            elif self._solves(x, b):
                return np.arange(n), x
        raise Stalled

    def _sample(self, sides: Words, watched: Indexes, most: int, go_on: bool) -> tuple[int, Column]:
        """The first precision at which the watched unknowns look like fractions, and those.

        With `go_on`, any precision past a quarter of `most` is skipped for `most` itself.
        """
        count, goal = len(sides) + self._passes(most), min(_FIRST_BITS, most)
        digits = []
        for digit in progress.track(islice(self._digits(sides), count), "exact values", count):
            digits.append(digit[watched])
            if (bits := (len(digits) - len(sides)) * self._bits) >= goal:
                if not isinstance(x := fractions_near(self._joined(digits), bits, self.error), int):
                    return bits, x
                goal = most if go_on and 8 * bits > most else min(2 * bits, most)
                require_room(3 * digits[0].size, goal, "the states' exact values")
        raise Stalled

    def _solves(self, x: Column, b: Numbers) -> bool:
        A = self._matrix
        entries = A.data.astype(object)
        for column, side in zip(numbers(x.numerators).reshape(-1, len(b)), b.T, strict=True):
            for rows in np.array_split(np.arange(len(b)), len(b) // 2**10 + 1):  # spares memory
                starts = A.indptr[rows]
                own = slice(starts[0], A.indptr[rows[-1] + 1])
                sums = np.add.reduceat(column[A.indices[own]] * entries[own], starts - starts[0])
                if (sums != side[rows] * x.denominator).any():
                    return False
        return True
