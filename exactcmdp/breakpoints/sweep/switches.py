"""What changes when one (step, state) switches rows, found without valuing either policy.

The totals from the start change by reach × advantage: the chance of being in that state at that
step, times the difference of the two rows' Q. The advantage also gives the breakpoint, ΔC/ΔT.

Exact values are long because every step multiplies them by 1−α. Here only the short, unsmoothed
probabilities are carried from step to step. That leaves a polynomial in 1−α, and Horner's rule
evaluates it with a few long products a step, where a backup needs a few for every state.
"""

from collections.abc import Iterable, Sequence
from fractions import Fraction
from typing import NamedTuple

import numpy as np
from flint import fmpz

from exactcmdp.arithmetic.rationals import common_denominator, to_fmpq
from exactcmdp.model import Distribution
from exactcmdp.planning.steps import Indexes, Moves, Numbers, Step, numbers


class Advantage(NamedTuple):
    """What one row gains over another in T and in C, as numerators over one denominator."""

    total: fmpz
    cost: fmpz
    denominator: fmpz


class Switches:
    def __init__(self, steps: Sequence[Step], alpha: Fraction, start: Distribution) -> None:
        self._steps, self._alpha, self._start = steps, to_fmpq(alpha), start
        distinct = set(steps)
        self._unit = common_denominator(c.denominator for step in distinct for c in step.columns)
        self._payoffs = {
            step: [(numbers(c.numerators), self._unit // c.denominator) for c in step.columns]
            for step in distinct
        }

    def advantage(self, h: int, old: int, new: int, later: Iterable[Indexes]) -> Advantage:
        """Q(new) − Q(old) at step h, where `later` has the rows played at each step after it.

        It follows the chance of each state after `new`, less that after `old`. These differences
        sum to 0, so the smoothing adds nothing to them, and only shrinks them by 1−α a step.
        """
        rows, flow = np.array([old, new]), numbers([-1, 1])
        gains, choices = [], iter(later)
        for step in self._steps[h:]:
            gains.append([flow @ payoffs[rows] * scale for payoffs, scale in self._payoffs[step]])
            if step.moves is None:
                break
            arrivals = _arrivals(step.moves, rows, flow)
            states = np.flatnonzero(arrivals)
            if not len(states):
                break
            rows, flow = next(choices)[states], arrivals[states]
        (total, cost), denominator = gains.pop(), fmpz(1)
        keep = self._alpha.q - self._alpha.p
        for step, gain in reversed(list(zip(self._steps[h:], gains, strict=False))):
            assert step.moves is not None
            denominator *= self._alpha.q * step.moves.common_total
            total, cost = gain[0] * denominator + keep * total, gain[1] * denominator + keep * cost
        return Advantage(total, cost, denominator * self._unit)

    def reach(self, state: int, earlier: Sequence[Indexes]) -> tuple[fmpz, fmpz]:
        """The chance of `state` after the steps that play `earlier`: a numerator and a denominator.

        It adds up the paths without a smoothing jump: from the start, and from each step's jump.
        """
        chances = np.zeros(len(self._steps[len(earlier)].starts), object)  # of reaching it
        chances[state] = 1
        drops = []
        for step, rows in reversed(list(zip(self._steps, earlier, strict=False))):
            assert step.moves is not None
            drops.append((step.moves, chances.sum()))
            sums = step.moves.weighted_sums(rows, chances[:, None])[:, 0]
            chances = sums * _scales(step.moves, rows)
        successors, weights, total = self._start
        chance, denominator = fmpz(sum(chances[list(successors)] * numbers(weights))), fmpz(total)
        p, q = self._alpha.p, self._alpha.q
        for moves, dropped in reversed(drops):
            denominator *= moves.common_total
            chance = (q - p) * moves.width * chance + p * dropped * denominator
            denominator *= q * moves.width
        return chance, denominator


def _scales(moves: Moves, rows: Indexes) -> Numbers:
    """What brings each row's weights over `common_total`, as Python's faster short integers."""
    return numbers([int(scale) for scale in moves.to_common_total[rows]])


def _arrivals(moves: Moves, rows: Indexes, flow: Numbers) -> Numbers:
    """Where the flow through `rows` arrives without smoothing, times `moves.common_total`."""
    entries = moves.entries(rows)
    shares = (flow * _scales(moves, rows)).repeat(moves.lengths[rows]) * moves.weights[entries]
    arrivals = np.zeros(moves.width, object)
    np.add.at(arrivals, moves.successors[entries], shares)
    return arrivals
