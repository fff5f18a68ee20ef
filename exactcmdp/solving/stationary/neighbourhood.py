"""The policies that differ from one deterministic policy, the *base*, in a few *extra* rows.

If a policy plays the extra rows j with occupancies xⱼ, and the base otherwise, then for any payoff

    its total = the base's total + Σ xⱼ·(the advantage of row j over the base).

The occupancy of a state is such a total too, of the payoff 1 at that state. So one linear solve
for the base turns the best of these policies into an LP with one variable for each extra row.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from flint import fmpq, fmpq_mat, fmpz

from exactcmdp.arithmetic.column import Column
from exactcmdp.lp.simplex import LinearProgram, Optimal, maximise
from exactcmdp.policy.stationary import MostlySure, Plays
from exactcmdp.solving.stationary.bellman import Bellman, Choices, on_rows, surely, weighted
from exactcmdp.solving.stationary.valuation import Valuation

_ZERO, _ONE = fmpq(0), fmpq(1)
# A few long probabilities slow the whole solve. With one of 256, 2,700 and 12,000 bits, going
# through a neighbourhood is 1, 1.9 and 2.5 times as fast. Lifting takes only very short ones.
_LONG_BITS, _LIFTED_BITS = 256, 8


@dataclass(frozen=True)
class BasicPolicy:
    """The best policy of a neighbourhood. It plays at most S + m rows."""

    plays: MostlySure
    totals: Sequence[fmpq]
    multipliers: Sequence[fmpq]


class Neighbourhood:
    """Its columns are the reward, each cost, and then the visits to each state with extra rows.

    Before it can give a policy, it must be `measured`.
    """

    def __init__(self, bellman: Bellman, base: Choices, rows: Iterable[int]) -> None:
        self._bellman, self.base, self._state_of = bellman, base, bellman.layer.state_of
        self._extra = sorted({row for row in rows if row != base[self._state_of[row]]})
        self._states = sorted({self._state_of[row] for row in self._extra})
        self._payoffs = [*bellman.payoffs, *map(self._visits, self._states)]
        self._width = len(bellman.payoffs)
        self.valuation = Valuation(bellman, surely(base), self._payoffs)

    @property
    def extra_rows(self) -> Sequence[int]:
        return self._extra

    def _visits(self, state: int) -> Column:
        visits, rows = [fmpz(0)] * len(self._state_of), self._bellman.layer.rows_of(state)
        visits[rows.start : rows.stop] = [fmpz(1)] * len(rows)
        return Column(tuple(visits), fmpz(1))

    def measured(self, also: Iterable[int] = ()) -> "Neighbourhood":
        """Value the base exactly where the extra rows need it, and `also` for these rows."""
        rows = np.array([*self._extra, *also], int)
        self._measure(self.valuation.at(self._bellman.states_around(rows))[: len(self._payoffs)])
        return self

    def _measure(self, values: Sequence[Column]) -> None:
        bellman, rows = self._bellman, np.array(self._extra, int)
        self._totals = [bellman.at_start(column) for column in values]
        self._advantages = [
            [x / V.denominator for x in bellman.advantages(on_rows(paid, rows), V, rows).reduced()]
            for paid, V in zip(self._payoffs, values, strict=True)
        ]

    @cached_property
    def _values(self) -> list[Column]:
        return self.valuation.everywhere()

    def guess(self, budgets: Sequence[fmpq], bits: int) -> tuple[list[int], list[fmpq]] | None:
        """From values of so many `bits`: the extra rows that the best policy rests on, and μ."""
        if (rounded := self.valuation.rounded(bits)) is None:
            return None
        self._measure(rounded[0])
        if (answer := self._solve(budgets)) is None:
            return None
        return [self._extra[j] for j in answer.basis if j >= 0], answer.duals[: len(budgets)]

    def _solve(self, budgets: Sequence[fmpq]) -> Optimal | None:
        m = len(budgets)
        # The LP's rows are the budgets, and then: a state's extra rows get at most its occupancy.
        rhs = [b - cost for b, cost in zip(budgets, self._totals[1 : 1 + m], strict=True)]
        rhs += self._totals[1 + m :]
        columns = []
        for j, row in enumerate(self._extra):
            gains = [advantages[j] for advantages in self._advantages[1:]]
            inflows = zip(self._states, gains[m:], strict=True)
            entries = [*gains[:m], *(int(s == self._state_of[row]) - x for s, x in inflows)]
            columns.append({i: entry for i, entry in enumerate(entries) if entry})
        rows = frozenset(range(len(rhs)))
        answer = maximise(LinearProgram(self._advantages[0], columns, rhs, rows))
        return answer if isinstance(answer, Optimal) else None

    def best(self, budgets: Sequence[fmpq]) -> BasicPolicy | None:
        """None if no policy here is feasible."""
        if (answer := self._solve(budgets)) is None:
            return None
        basic = self._policy(answer.x, answer.duals[: len(budgets)])
        if answer.x and self._bellman.is_undiscounted:
            entered = self._bellman.entered(basic.plays.played())
            x = {j: x for j, x in answer.x.items() if self._extra[j] in entered}
            return basic if len(x) == len(answer.x) else self._policy(x, basic.multipliers)
        return basic

    def _policy(self, occupancies: Mapping[int, fmpq], multipliers: Sequence[fmpq]) -> BasicPolicy:
        """From those of the extra rows, by their positions."""
        totals = [
            total + sum((x * advantages[j] for j, x in occupancies.items()), _ZERO)
            for total, advantages in zip(self._totals, self._advantages, strict=True)
        ]
        visits = dict(zip(self._states, totals[self._width :], strict=True))
        changed: dict[int, dict[int, fmpq]] = {}
        for j, x in occupancies.items():
            state = self._state_of[self._extra[j]]
            shares = changed.setdefault(state, {self.base[state]: _ONE})
            shares[self._extra[j]] = share = x / visits[state]
            shares[self.base[state]] -= share
        return BasicPolicy(MostlySure(self.base, changed), totals[: self._width], multipliers)

    def values(self, plays: Plays) -> list[Column]:
        """The reward and each cost of a policy of this neighbourhood, from every state.

        They are the base's, plus tₛ for each of the base's visits to s, where tₛ is what the policy
        gains at s: t = (its mean advantages) + (its mean advantages in visits)·t.
        """
        changed = [i for i, s in enumerate(self._states) if set(plays[s]) != {self.base[s]}]
        if not changed:
            return self._values[: self._width]
        gains = [self._mean_advantages(plays[self._states[i]]) for i in changed]
        visits = [self._width + i for i in changed]
        matrix = [
            [int(c == own) - x[c] for c in visits] for own, x in zip(visits, gains, strict=True)
        ]
        t = fmpq_mat(matrix).solve(fmpq_mat([x[: self._width] for x in gains])).transpose()
        return [
            weighted([_ONE, *gained], [values, *(self._values[c] for c in visits)])
            for values, gained in zip(self._values, t.tolist(), strict=False)
        ]

    def _mean_advantages(self, rows: Mapping[int, fmpq]) -> list[fmpq]:
        shares = [(j, rows[row]) for j, row in enumerate(self._extra) if row in rows]
        return [sum((p * gains[j] for j, p in shares), _ZERO) for gains in self._advantages]


def values_of(bellman: Bellman, plays: Plays) -> list[Column]:
    """The reward and each cost of any policy, from every state."""
    plays = MostlySure.of(plays)
    mixed = plays.mixed.values()
    bits = max((p.q.bit_length() for rows in mixed for p in rows.values()), default=0)
    is_short = bits < (_LIFTED_BITS if bellman.is_large else _LONG_BITS)
    if is_short or len(mixed) > len(bellman.payoffs):
        return Valuation(bellman, plays, bellman.payoffs).everywhere()
    base = tuple(bellman.policy_among(bellman.mask(plays.played())).tolist())
    near = Neighbourhood(bellman, base, set().union(*mixed))
    near.valuation.everywhere()  # at once, and not first at the few states that measuring needs
    return near.measured().values(plays)
