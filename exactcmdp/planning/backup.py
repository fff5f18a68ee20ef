"""The Bellman backup in integers or in balls."""

import math
from collections.abc import Sequence
from fractions import Fraction
from functools import cached_property, reduce
from itertools import accumulate
from operator import mul

import numpy as np
from flint import arb, ctx, fmpq, fmpz, fmpz_mat

from exactcmdp.arithmetic.column import Column
from exactcmdp.arithmetic.rationals import common_denominator, to_fmpq
from exactcmdp.planning.filters import EXACT, Precision
from exactcmdp.planning.steps import Indexes, Mask, Moves, Numbers, Step, array_of, numbers
from exactcmdp.support import memory

_COPIES = 3  # of its result that a backup holds at once: the payoffs, the sums and their product
_KEPT_CELLS = 2**18  # of the latest matrices, at 8 bytes each
# A whole backup in FLINT's matrices makes no object for a term, but it passes over the zeros.
# Against numpy's loop, with 20,000-bit values and one cost, it was 7 times as fast on full rows and
# 0.9 times at 1/17 full. With its matrices kept, it was 1.4 times as fast at 1/33, even at 1/100.
_FLINT_DENSITY, _KEPT_FLINT_DENSITY = 1 / 8, 1 / 64


def _whole_bits(column: Column) -> int:
    """About the bits before the point of its largest entry."""
    return column.numerator_bits() - column.denominator.bit_length()


def _growth(step: Step, alpha: fmpq) -> fmpz:
    """The denominator of the step's smoothed transitions."""
    if step.moves is None:
        return fmpz(1)
    return fmpz(step.moves.common_total * alpha.q * (step.moves.width if alpha else 1))


class ExactBackup:
    """Computes a step's Q from the next step's V, for the reward and every cost at once.

    Exact values at step h are integers over `denominator(h)`, which depends on neither the policy
    nor the column, so they compare without a gcd or even a product.
    """

    def __init__(self, steps: Sequence[Step], alpha: Fraction) -> None:
        self._steps = steps
        self._alpha = to_fmpq(alpha)
        self._payoffs: dict[tuple[Step, Precision], Numbers] = {}
        self._paying: dict[Step, Mask] = {}
        self.payoff_denominators = {
            step: common_denominator(c.denominator for c in step.columns) for step in set(steps)
        }
        self._growth = {step: _growth(step, self._alpha) for step in set(steps)}
        # Denominators by the number of steps to go. All of them together would grow as H², so we
        # keep each one's short ratio to the one before, a few of them whole, and the latest.
        self._ratios: list[fmpz] = []
        self._whole = [fmpz(1)]
        self._latest = 0, fmpz(1)
        self._recent: dict[tuple[Step, bytes], tuple[fmpz_mat, list[fmpz_mat]]] = {}

    @cached_property
    def _bits(self) -> list[int]:
        growth = {step: math.log2(int(factor)) for step, factor in self._growth.items()}
        payoff = {
            step: common.bit_length() + max(0, *map(_whole_bits, step.columns))
            for step, common in self.payoff_denominators.items()
        }
        backwards = self._steps[::-1]
        sizes = accumulate(backwards, lambda b, s: max(b + growth[s], payoff[s]), initial=0.0)
        return [math.ceil(size) for size in sizes][::-1]

    def bits(self, h: int) -> int:
        """About the size of the exact values at h, found without computing them."""
        return self._bits[h]

    def require_room(self, h: int, rows: int) -> None:
        """Raise LimitReached unless an exact backup of that many rows fits in memory."""
        step = self._steps[h]
        held = _COPIES * rows + (step.moves.width if step.moves else 0)
        memory.require_room(held * len(step.columns), self.bits(h), "the exact values")

    @cached_property
    def _stride(self) -> int:
        """Every this many steps, a denominator is kept whole."""
        return 1 + memory.bytes_of(len(self._steps), self.bits(0)) // memory.SMALL_BYTES

    def denominator(self, h: int) -> fmpz:
        wanted = len(self._steps) - h
        nearest = min(wanted // self._stride, len(self._whole) - 1)
        at, value = nearest * self._stride, self._whole[nearest]
        if at < self._latest[0] <= wanted:
            at, value = self._latest
        while at < wanted:
            if at == len(self._ratios):
                step = self._steps[-1 - at]
                growth, payoffs = self._growth[step], self.payoff_denominators[step]
                self._ratios.append(growth * (payoffs // payoffs.gcd(value * growth)))
            at, value = at + 1, value * self._ratios[at]
            if at == len(self._whole) * self._stride:
                self._whole.append(value)
        self._latest = at, value
        return value

    def _payoff(self, step: Step, precision: Precision) -> Numbers:
        if (step, precision) not in self._payoffs:
            columns = []
            for column in step.columns:
                entries = numbers(column.numerators)
                if precision is not EXACT:
                    entries = entries / numbers([arb(column.denominator)])
                elif column.denominator != (common := self.payoff_denominators[step]):
                    entries = entries * numbers([common // column.denominator])
                columns.append(entries)
            self._payoffs[step, precision] = np.stack(columns, axis=1)
        return self._payoffs[step, precision]

    def _pays(self, step: Step) -> Mask:
        """The [row, column] whose payoff is not 0."""
        if step not in self._paying:
            self._paying[step] = self._payoff(step, EXACT).astype(bool)
        return self._paying[step]

    def backup(
        self, h: int, rows: Indexes, following: Numbers | None, precision: Precision = EXACT
    ) -> Numbers:
        """Q[row, column] from V[next state, column]. The smoothing is never expanded."""
        step = self._steps[h]
        if precision is None:  # EXACT
            if step.moves is None or following is None:
                return self._payoff(step, EXACT)[rows]
            return self._in_integers(h, step.moves, rows, following)
        with ctx.workprec(precision):
            q: Numbers = self._payoff(step, precision)[rows]
            if step.moves is None or following is None:
                return q
            move = numbers([1 - arb(self._alpha)]) / step.moves.totals[rows]
            q = q + step.moves.weighted_sums(rows, following, precision) * move[:, None]
            if self._alpha:
                q += following.sum(axis=0) * numbers([arb(self._alpha) / step.moves.width])
            return q

    def _in_integers(self, h: int, moves: Moves, rows: Indexes, following: Numbers) -> Numbers:
        self.require_room(h, len(rows))
        step, alpha = self._steps[h], self._alpha
        # These three factors put the payoffs, P·V and Σ V over the step's denominator.
        payoff = self.denominator(h) // self.payoff_denominators[step]
        spare = self._ratios[len(self._steps) - 1 - h] // self._growth[step]
        move = spare * (alpha.q - alpha.p) * (moves.width if alpha else 1)
        smoothing = spare * moves.common_total * alpha.p
        q: Numbers
        if self._suits_flint(h, moves, len(rows), len(step.columns)):
            payoffs, factors = self._matrices(step, moves, rows)
            expected = fmpz_mat(following.tolist())
            for factor in factors:
                expected = factor * expected
            total = payoffs * payoff + (expected if move == 1 else expected * move)
            q = array_of(total)
        else:
            q = moves.weighted_sums(rows, following, self.bits(h))
            moves.over_common_total(rows, q)
            if move != 1:
                q *= numbers([move])
            lines, columns = self._pays(step)[rows].nonzero()
            q[lines, columns] += self._payoff(step, EXACT)[rows[lines], columns] * numbers([payoff])
        if alpha:
            q += following.sum(axis=0) * numbers([smoothing])
        return q

    def forward(self, h: int, rows: Indexes, mass: Numbers) -> tuple[Numbers, Numbers]:
        """The backup transposed, without smoothing: what mass[source, state] earns, and where to.

        They are over the mass's denominator times the payoffs', and times `common_total`.
        """
        step, moves = self._steps[h], self._steps[h].moves
        if moves is not None and self._suits_flint(h, moves, len(rows), len(mass) + 1):
            payoffs, factors = self._matrices(step, moves, rows)
            flow = fmpz_mat(mass.tolist())
            return array_of(flow * payoffs), array_of(reduce(mul, factors[::-1], flow))
        reached = np.flatnonzero(mass.any(axis=0))
        rows, mass = rows[reached], mass[:, reached]
        paying = np.flatnonzero(self._pays(step)[rows].any(axis=1))
        gains = mass[:, paying] @ self._payoff(step, EXACT)[rows[paying]]
        return gains, mass if moves is None else moves.arrivals(rows, mass.T).T

    def _suits_flint(self, h: int, moves: Moves, rows: int, columns: int) -> bool:
        step, length = self._steps[h], len(moves.successors) / len(moves.rows)
        least = _KEPT_FLINT_DENSITY if self._steps[h - 1] is step else _FLINT_DENSITY
        worth_copying = rows * length >= moves.width
        return worth_copying and length * columns / 2 >= least * moves.width

    def _matrices(self, step: Step, moves: Moves, rows: Indexes) -> tuple[fmpz_mat, list[fmpz_mat]]:
        """The rows' payoffs and moves. Neighbouring policies and steps often share them."""
        if (key := (step, rows.tobytes())) not in self._recent:
            # 64 cells stand for the objects around even the smallest matrix.
            if len(self._recent) * (len(rows) * moves.width + 64) > _KEPT_CELLS:
                self._recent.clear()
            payoffs = fmpz_mat(self._payoff(step, EXACT)[rows].tolist())
            self._recent[key] = payoffs, moves.factors(rows)
        return self._recent[key]
