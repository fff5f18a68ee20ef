"""Exact policy iteration on weights·(reward, cost, …): the pricing of column generation."""

import math
from collections.abc import Sequence
from itertools import count

import numpy as np
from flint import fmpq, fmpz

from exactcmdp.arithmetic.column import Column
from exactcmdp.planning.filters import filters_enabled
from exactcmdp.planning.steps import Floats, Indexes, numbers
from exactcmdp.solving.stationary.bellman import (
    Advantages,
    Bellman,
    Choices,
    on_rows,
    surely,
    weighted,
)
from exactcmdp.solving.stationary.proposals import FloatIteration
from exactcmdp.solving.stationary.valuation import Valuation
from exactcmdp.support import progress

_FILTER_BITS = (
    384  # at first. On a slippery grid, actions differ by some 3 bits less with each cell
)
_SHORT_BITS = 256  # weights up to this length hardly lengthen the values
_FAR_BITS = 64  # a row that loses 2⁶⁴ times the greatest gain is never played


def lagrangian(multipliers: Sequence[fmpq], reward: int = 1) -> list[fmpq]:
    """The weights of R − μ·C, or of −μ·C."""
    return [fmpq(reward), *(-mu for mu in multipliers)]


def weighted_values(weights: Sequence[fmpq], valuation: Valuation) -> Column:
    return weighted(weights, valuation.everywhere()[: len(weights)])


class PolicyIteration:
    """`known` holds each policy's values, so that none is solved for twice.

    Their first columns are the reward and the costs. `doubtful` has the rows whose advantages the
    filter, of `bits` bits, could not tell from 0 at the last policy that it could not improve.
    """

    def __init__(self, bellman: Bellman) -> None:
        self.bellman, self.floats = bellman, FloatIteration(bellman)
        self.known: dict[Choices, Valuation] = {}
        self.bits = _FILTER_BITS
        self.doubtful: Indexes = np.arange(0)
        self.exponents: Sequence[int] = self.floats.exponents
        self.propose = self.floats.propose

    def name(self, draft: Choices) -> Choices:
        return draft

    def valuation(self, policy: Choices) -> Valuation:
        if policy not in self.known:
            self.known[policy] = Valuation(self.bellman, surely(policy), self.bellman.payoffs)
        return self.known[policy]

    def totals(self, policy: Choices) -> list[fmpq]:
        values = self.valuation(policy).at(self.bellman.states_around(np.arange(0)))
        return [self.bellman.at_start(column) for column in values[: len(self.bellman.payoffs)]]

    def best(self, weights: Sequence[fmpq], prefer: Choices, *, exactly: bool = True) -> Choices:
        """A policy that is optimal from every state. It is `prefer`, if that is.

        Each round takes either a policy from floats that it has not tried, or Howard's step, which
        improves strictly. There are finitely many policies, so it ends. If not `exactly`, it ends
        as soon as the filter sees no gain.
        """
        policy, tried, step, left = prefer, set(), self.bellman.step, [0]
        for _ in progress.track(
            count(), "policy iteration", note=lambda: f"{left[0]:,} states gain"
        ):
            if (gains := self.gains(weights, policy, exactly=exactly)) is None:
                break
            tried.add(policy)
            most = np.maximum.reduceat(gains, step.starts)
            switched = np.where(most > 0, step.first(gains == most[step.state_of]), policy)
            ahead, left[0] = self.floats.look_ahead(gains, switched), int((most > 0).sum())
            policy = tuple(switched.tolist()) if ahead in tried else ahead
        return policy

    def gains(
        self, weights: Sequence[fmpq], policy: Choices, *, exactly: bool = True
    ) -> Floats | None:
        """Every row's advantage, scaled so that the largest is near 1. None if none is positive.

        An entry is positive only if its row's advantage is.
        """
        rows = np.delete(self.bellman.step.rows, policy)
        is_skipped = self.valuation(policy).has() or (exactly and not filters_enabled())
        rough = None if is_skipped else self._filter(weights, policy, rows)
        if rough is None:
            if not exactly:
                return None
            advantages, _ = self._exact(weights, policy, rows)
        else:
            advantages, error, scale = rough
            is_doubtful = abs(advantages.numerators) <= advantages.denominators * error
            advantages.numerators[is_doubtful] = fmpz(0)
            if not (advantages.numerators > 0).any():
                self.doubtful = rows[is_doubtful]
                if not (exactly and is_doubtful.any()):
                    return None
                (tops, bottoms), unit = self._exact(weights, policy, self.doubtful)
                if not (tops > 0).any():
                    return None
                advantages.numerators[is_doubtful] = tops * numbers([scale.p])
                advantages.denominators[is_doubtful] = bottoms * numbers([scale.q * unit])
                self.bits *= 2
        if not (advantages.numerators > 0).any():
            return None
        gains = np.zeros(len(self.bellman.step.rows))
        gains[rows] = _in_floats(advantages)
        return gains

    def _exact(
        self, weights: Sequence[fmpq], policy: Choices, rows: Indexes
    ) -> tuple[Advantages, fmpz]:
        """The advantages of `rows` times a positive integer, and that integer."""
        bellman, valuation = self.bellman, self.valuation(policy)
        states = bellman.states_around(rows)
        is_short = max(w.height_bits() for w in weights) <= _SHORT_BITS
        if is_short and len(weights) > 1 and bellman.is_large and not valuation.has(states):
            # Where many rows tie, their weighted values are often far shorter than each column's.
            payoff = weighted(weights, bellman.payoffs)
            (values,) = Valuation(bellman, surely(policy), [payoff]).at(states)
        else:
            values = weighted(weights, valuation.at(states)[: len(weights)])
        payoff = weighted(weights, [on_rows(column, rows) for column in bellman.payoffs])
        return bellman.advantages(payoff, values, rows), values.denominator

    def _filter(
        self, weights: Sequence[fmpq], policy: Choices, rows: Indexes
    ) -> tuple[Advantages, int, fmpq] | None:
        """The advantages of `rows` times a scale, a bound on their errors, and that scale.

        The scaled weight of each column's numerators is rounded down to an integer, so a payoff is
        off by at most e, the sum of the columns' largest numerators. The values of those payoffs
        are found to within E, where E/4 bounds the expected number of steps (see `lifting`). So a
        value is off by at most E + e·E/4, and an advantage by e and twice that.
        """
        bellman = self.bellman
        if not (bellman.is_large and len(rows)):
            return None
        sizes = [max(map(abs, column.numerators)) for column in bellman.payoffs]
        units = [w / c.denominator for w, c in zip(weights, bellman.payoffs, strict=True)]
        if not (largest := max(abs(u) * size for u, size in zip(units, sizes, strict=True))):
            return None
        e = int(sum(sizes))
        exponent = self.bits + e.bit_length() + largest.q.bit_length() - largest.p.bit_length()
        scale = fmpq(2) ** exponent
        whole = [Column(column.numerators, fmpz(1)) for column in bellman.payoffs]
        payoff = weighted([fmpq((u * scale).floor()) for u in units], whole)
        if (rounded := Valuation(bellman, surely(policy), [payoff]).rounded(0)) is None:
            return None
        (values,), E = rounded
        return bellman.advantages(on_rows(payoff, rows), values, rows), e + (2 + e) * E, scale


def _in_floats(advantages: Advantages) -> Floats:
    """Divided by about the largest, which is positive."""
    pairs = list(zip(*advantages, strict=True))
    top = max(p.bit_length() - q.bit_length() for p, q in pairs if p > 0)
    floats = []
    for p, q in pairs:
        up, down = max(p.bit_length() - 64, 0), max(q.bit_length() - 64, 0)
        floats.append(math.ldexp(int(p >> up) / int(q >> down), min(up - down - top, 256)))
    return np.array(floats).clip(-(2.0**_FAR_BITS))
