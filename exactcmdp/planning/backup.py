"""The Bellman backup in integers or in balls."""

from collections.abc import Sequence
from fractions import Fraction
from typing import NamedTuple

import numpy as np
from flint import arb, ctx, fmpz

from exactcmdp.planning.filters import EXACT, Precision
from exactcmdp.planning.steps import Indexes, Numbers, Step, numbers
from exactcmdp.rationals import common_denominator, to_fmpq


class _Scales(NamedTuple):
    """The factors that put the three terms of a backup over one denominator."""

    payoff: fmpz
    move: fmpz
    smoothing: fmpz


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
        # Filled from the last step back, as far as exact values are asked for.
        self._scales: list[_Scales] = []
        self._denominators = [fmpz(1)]

    def bits(self, h: int) -> int:
        """About the size of the exact values at h, found without computing them."""
        moves = self._steps[h].moves
        growth = self._alpha.q.bit_length() + (moves.common_total.bit_length() if moves else 0)
        payoff_bits = self._payoff_denominators[self._steps[h]].bit_length()
        return payoff_bits + growth * (len(self._steps) - 1 - h)

    def denominator(self, h: int) -> fmpz:
        while len(self._scales) < len(self._steps) - h:
            step = self._steps[-1 - len(self._scales)]
            payoffs = self._payoff_denominators[step]
            if step.moves is None:
                common, scales = payoffs, _Scales(fmpz(1), fmpz(0), fmpz(0))
            else:
                p, q, total = self._alpha.p, self._alpha.q, step.moves.common_total
                width = step.moves.width if p else 1
                future = self._denominators[-1] * total * width * q
                common = future.lcm(payoffs)
                spare = common // future
                scales = _Scales(common // payoffs, spare * width * (q - p), spare * total * p)
            self._scales.append(scales)
            self._denominators.append(common)
        return self._denominators[len(self._steps) - h]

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
                self.denominator(h)
                scales = self._scales[len(self._steps) - 1 - h]
                payoffs *= numbers([scales.payoff])
                move = step.moves.to_common_total[rows] * numbers([scales.move])
                smoothing: object = scales.smoothing
            else:
                move = numbers([1 - arb(self._alpha)]) / step.moves.totals[rows]
                smoothing = arb(self._alpha) / step.moves.width
            payoffs += step.moves.weighted_sums(rows, following) * move[:, None]
            if self._alpha:
                payoffs += following.sum(axis=0) * numbers([smoothing])
            return payoffs
