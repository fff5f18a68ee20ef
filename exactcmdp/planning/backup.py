"""The Bellman backup in integers or in balls."""

import math
from collections.abc import Sequence
from fractions import Fraction
from functools import cached_property
from itertools import accumulate

import numpy as np
from flint import arb, ctx, fmpz

from exactcmdp import memory
from exactcmdp.model import Column
from exactcmdp.planning.filters import EXACT, Precision
from exactcmdp.planning.steps import Indexes, Numbers, Step, numbers
from exactcmdp.rationals import common_denominator, to_fmpq

_COPIES = 3  # of its result that a backup holds at once: the payoffs, the sums and their product


def _whole_bits(column: Column) -> int:
    """About the bits before the point of its largest entry."""
    return max(map(fmpz.bit_length, column.numerators)) - column.denominator.bit_length()


class ExactBackup:
    """Computes a step's Q from the next step's V, for the reward and every cost at once.

    Exact values at step h are integers over `denominator(h)`, which depends on neither the policy
    nor the column, so they compare without a gcd or even a product.
    """

    def __init__(self, steps: Sequence[Step], alpha: Fraction) -> None:
        self._steps = steps
        self._alpha = to_fmpq(alpha)
        self._payoffs: dict[tuple[Step, Precision], Numbers] = {}
        self._payoff_denominators = {
            step: common_denominator(c.denominator for c in step.columns) for step in set(steps)
        }
        # Denominators by the number of steps to go. All of them together would grow as H², so we
        # keep each one's short ratio to the one before, a few of them whole, and the latest.
        self._ratios: list[fmpz] = []
        self._whole = [fmpz(1)]
        self._latest = 0, fmpz(1)

    def _growth(self, step: Step) -> fmpz:
        """The denominator of the step's smoothed transitions."""
        if step.moves is None:
            return fmpz(1)
        return step.moves.common_total * self._alpha.q * (step.moves.width if self._alpha else 1)

    @cached_property
    def _bits(self) -> list[int]:
        growth = {step: math.log2(int(self._growth(step))) for step in self._payoff_denominators}
        payoff = {
            step: common.bit_length() + max(0, *map(_whole_bits, step.columns))
            for step, common in self._payoff_denominators.items()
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
                growth, payoffs = self._growth(step), self._payoff_denominators[step]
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
                elif column.denominator != (common := self._payoff_denominators[step]):
                    entries = entries * numbers([common // column.denominator])
                columns.append(entries)
            self._payoffs[step, precision] = np.stack(columns, axis=1)
        return self._payoffs[step, precision]

    def backup(
        self, h: int, rows: Indexes, following: Numbers | None, precision: Precision = EXACT
    ) -> Numbers:
        """Q[row, column] from V[next state, column]. The smoothing is never expanded."""
        step = self._steps[h]
        with ctx.workprec(precision or ctx.prec):
            payoffs: Numbers = self._payoff(step, precision)[rows]
            if step.moves is None or following is None:
                return payoffs
            if precision is EXACT:
                self.require_room(h, len(rows))
                payoffs *= numbers([self.denominator(h) // self._payoff_denominators[step]])
                spare = self._ratios[len(self._steps) - 1 - h] // self._growth(step)
                p, q = self._alpha.p, self._alpha.q
                keep = spare * (q - p) * (step.moves.width if p else 1)
                move = step.moves.to_common_total[rows] * numbers([keep])
                smoothing: object = spare * step.moves.common_total * p
            else:
                move = numbers([1 - arb(self._alpha)]) / step.moves.totals[rows]
                smoothing = arb(self._alpha) / step.moves.width
            sums = step.moves.weighted_sums(rows, following, precision or self.bits(h))
            payoffs += sums * move[:, None]
            if self._alpha:
                payoffs += following.sum(axis=0) * numbers([smoothing])
            return payoffs
