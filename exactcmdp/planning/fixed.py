"""The Bellman backup in fixed point, for many policies at once, with a bound on its error.

A value x is the integer ⌊x·2^shift⌋, give or take the error, written as k digits in base B. Each
digit is a float64, the lowest comes first, and only the highest has a sign. B is so small that
every sum of products of digits stays below 2⁵², so numpy's float products are exact, and fast.

The shift keeps every value below Bᵏ. A probability p is ⌊p·Bᵏ⌋, so a row's sum to 1 at most, and
the error of V is passed on unenlarged. In units of the last digit, a row of n terms adds:
    1 a term    for rounding its probability
    k a term    for the products of digits that lie two or more places below the last
    3           for rounding the payoff, 1−α and the result
Smoothing counts as one more term for each next state. With k ≥ 4, all this is at most 2·k·n.
"""

import math
from collections.abc import Sequence
from fractions import Fraction
from functools import lru_cache
from itertools import accumulate, pairwise

import numpy as np

from exactcmdp.arithmetic.scaling import exponent_of
from exactcmdp.planning.steps import Floats, Indexes, Moves, Numbers, Step, numbers

_LEAST_DIGITS = 4
_MATRIX_ENTRIES = 2**22  # about as many floats as are kept in the rows' matrices
_EXACT_BITS = 51  # so that the difference of two sums is still below 2⁵²


class Digits:
    """Arithmetic on arrays of k-digit numbers. The first axis runs over the digits."""

    def __init__(self, bits: int, terms: int) -> None:
        """Numbers of at least `bits` bits, of which up to `terms` products are ever added."""
        self.count, self._digit_bits = _LEAST_DIGITS - 1, 0
        while self.bits < bits:
            self.count += 1
            self._digit_bits = (_EXACT_BITS - (terms * (self.count + 1)).bit_length()) // 2
        self.base, k = 2.0**self._digit_bits, self.count
        # For [raw digit of a product, digit of one factor], the fraction's digit between them.
        self.between = np.minimum(np.arange(k + 1)[:, None] + np.arange(k)[::-1], k + 1)

    @property
    def bits(self) -> int:
        return self.count * self._digit_bits

    def split(self, integers: Numbers, count: int) -> Floats:
        digits = np.empty((count, *integers.shape))
        for place in range(count - 1):
            digits[place] = integers & (2**self._digit_bits - 1)
            integers = integers >> self._digit_bits
        digits[-1] = integers
        return digits

    def joined(self, digits: Floats) -> Numbers:
        places = numbers([1 << (place * self._digit_bits) for place in range(len(digits))])
        integers: Numbers = (digits.T.astype(np.int64).astype(object) @ places).T
        return integers

    def times(self, fraction: Floats, digits: Floats) -> Floats:
        """The product with a fraction in [0, 1] of k + 1 digits. It is *raw*: it has one more
        digit below the last, and its carries are not yet made."""
        k = self.count
        raw = np.zeros((k + 1, *digits.shape[1:-1], fraction.shape[-1]))
        for place in range(k):
            raw[: place + 1] += fraction[place] * digits[k - 1 - place :]
        raw[1:] += fraction[k] * digits
        return raw

    def carried(self, raw: Floats) -> Floats:
        """A raw number with its carries made in place, and its extra digit dropped."""
        for place in range(self.count):
            carry = np.floor(raw[place] * (1 / self.base))
            raw[place + 1] += carry
            carry *= self.base
            raw[place] -= carry
        return raw[1:]

    def rounded(self, digits: Floats) -> Floats:
        """The nearest floats, to k roundings, even where digits of either sign cancel.

        Horner's rule is exact until it passes 2⁵³, and from there the lower digits are too small to
        cancel anything.
        """
        value: Floats = digits[-1].copy()
        for digit in digits[-2::-1]:
            value *= self.base
            value += digit
        return value


class FixedBackup:
    """`error[h]` bounds the error of any policy's Q at step h, in units of 2^−shift.

    V is held as [column, state, digit, policy], with the sum of the states as one more state.
    """

    def __init__(self, steps: Sequence[Step], alpha: Fraction, bits: int) -> None:
        self._steps, self._alpha = steps, alpha
        terms = [self._terms(step) for step in steps]
        self.digits = Digits(bits, max(terms) + 1)
        k = self.digits.count
        self.error = list(accumulate(2 * k * n for n in terms[::-1]))[::-1]
        # A value sums H payoffs, and a score is the difference of two values.
        largest = exponent_of([column for step in set(steps) for column in step.columns])
        self.shift = self.digits.bits - largest - (2 * len(steps)).bit_length()
        # The sweep goes back and forth between a step and the next.
        self.payoffs = lru_cache(2)(self._split_payoffs)
        self._chances = lru_cache(2)(self._split_chances)
        self._matrix = lru_cache(1 + _MATRIX_ENTRIES // (max(terms) * k * k))(self._row_matrix)

    def _terms(self, step: Step) -> int:
        if step.moves is None:
            return 1
        return int(step.moves.lengths.max()) + (step.moves.width if self._alpha else 0)

    def _split_payoffs(self, step: Step) -> Floats:
        """Raw, as [row, column, digit, 1]."""
        up, down = max(self.shift, 0), max(-self.shift, 0)
        columns = [
            numbers([int((p << up) // (column.denominator << down)) for p in column.numerators])
            for column in step.columns
        ]
        digits = self.digits.split(np.stack(columns, axis=1), self.digits.count)
        return np.insert(digits, 0, 0, axis=0).transpose(1, 2, 0)[..., None]

    def _split_chances(self, moves: Moves) -> Floats:
        """(1−α)·P as [entry, digit], and then α/S′. They end in a digit 0."""
        one = 2**self.digits.bits
        keep, spread = math.floor((1 - self._alpha) * one), self._alpha * one // moves.width
        chances = moves.weights * keep // moves.totals.repeat(moves.lengths)
        return self.digits.split(np.append(chances, numbers([spread])), self.digits.count + 2).T

    def _row_matrix(self, moves: Moves, row: int) -> tuple[Indexes | slice, Floats]:
        """The states that a row leads to, and the matrix that takes their digits to P·V's."""
        chances = self._chances(moves)
        entries = moves.offsets[row] + np.argsort(moves.rows[row].successors)
        states = moves.successors[entries]
        if chances[-1].any():
            states, entries = np.append(states, moves.width), np.append(entries, -1)
        matrix = chances[entries][:, self.digits.between].swapaxes(0, 1)
        is_run = states[-1] - states[0] < len(states)  # as in a dense model; a slice copies nothing
        return slice(states[0], states[-1] + 1) if is_run else states, matrix.reshape(
            len(matrix), -1
        )

    def expected(self, h: int, row: int, values: Floats) -> Floats:
        """One row's smoothed P·V, raw, as [column, digit, policy]."""
        states, matrix = self._matrix(self._steps[h].moves, row)
        raw = np.empty((len(values), len(matrix), values.shape[-1]))
        for column, out in zip(values, raw, strict=True):
            np.matmul(matrix, column[states].reshape(matrix.shape[1], -1), out=out)
        return raw

    def values(self, h: int, values: Floats | None, parents: Indexes, choices: Indexes) -> Floats:
        """V at h for policies that play choices[policy, state], and then the `parents` of `values`,
        which is None at the last step. Neighbouring policies should mostly play alike."""
        payoffs, k, (count, width) = self.payoffs(self._steps[h]), self.digits.count, choices.shape
        result = np.empty((payoffs.shape[1], width + 1, k, count))
        raw = np.empty((len(result), k + 1, count))
        later = None if values is None else values.take(parents, axis=-1)
        for state, played in enumerate(choices.T.copy()):
            changes = np.flatnonzero(played[1:] != played[:-1]) + 1
            for a, b in pairwise([0, *changes.tolist(), count]):
                row = played.item(a)
                expected = 0 if later is None else self.expected(h, row, later[..., a:b])
                np.add(expected, payoffs[row], out=raw[..., a:b])
            result[:, state] = self.digits.carried(raw.swapaxes(0, 1)).swapaxes(0, 1)
        result[:, -1] = result[:, :-1].sum(axis=1)
        return result
