"""The policies that differ from one deterministic policy, the *base*, in a few *extra* rows.

If a policy plays the extra rows j with occupancies xⱼ, and the base otherwise, then for any payoff

    its total = the base's total + Σ xⱼ·(the advantage of row j over the base).

The occupancy of a state is such a total too, of the payoff 1 at that state. So one linear solve
for the base turns the best of these policies into an LP with one variable for each extra row.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from flint import fmpq, fmpq_mat, fmpz

from exactcmdp.arithmetic.column import Column
from exactcmdp.lp.simplex import LinearProgram, Optimal, maximise
from exactcmdp.policy.stationary import Plays
from exactcmdp.solving.stationary.bellman import Bellman, Choices, surely, weighted

_ZERO, _ONE = fmpq(0), fmpq(1)
# A few long probabilities slow the whole solve. With one of 256, 2,700 and 12,000 bits, going
# through a neighbourhood is 1, 1.9 and 2.5 times as fast.
_LONG_BITS = 256


@dataclass(frozen=True)
class BasicPolicy:
    """The best policy of a neighbourhood. It plays at most S + m rows."""

    plays: Plays
    totals: Sequence[fmpq]
    multipliers: Sequence[fmpq]


class Neighbourhood:
    """Its columns are the reward, each cost, and then the visits to each state with extra rows."""

    def __init__(self, bellman: Bellman, base: Choices, rows: Iterable[int]) -> None:
        self.base, self._state_of = base, bellman.layer.state_of
        self._extra = sorted(set(rows) - set(base))
        self._states = sorted({self._state_of[row] for row in self._extra})
        payoffs = [*bellman.payoffs, *map(self._visits, self._states)]
        self._width = len(bellman.payoffs)
        self._values = bellman.values(surely(base), payoffs)
        self._totals = [bellman.at_start(values) for values in self._values]
        self._advantages = [
            [gain / values.denominator for gain in bellman.advantages(payoff, values, self._extra)]
            for payoff, values in zip(payoffs, self._values, strict=True)
        ]

    def _visits(self, state: int) -> Column:
        return Column(tuple(fmpz(int(s == state)) for s in self._state_of), fmpz(1))

    @property
    def base_values(self) -> list[Column]:
        return self._values[: self._width]

    def best(self, budgets: Sequence[fmpq]) -> BasicPolicy | None:
        """None if no policy here is feasible."""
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
        if not isinstance(answer, Optimal):
            return None
        totals = [
            total + sum((x * advantages[j] for j, x in answer.x.items()), _ZERO)
            for total, advantages in zip(self._totals, self._advantages, strict=True)
        ]
        occupancy = dict(zip(self._states, totals[1 + m :], strict=True))
        plays = [dict(rows) for rows in surely(self.base)]
        for j, x in answer.x.items():
            state = self._state_of[self._extra[j]]
            plays[state][self._extra[j]] = share = x / occupancy[state]
            plays[state][self.base[state]] -= share
        played = [{row: p for row, p in rows.items() if p} for rows in plays]
        return BasicPolicy(played, totals[: 1 + m], answer.duals[:m])

    def values(self, plays: Plays) -> list[Column]:
        """The reward and each cost of a policy of this neighbourhood, from every state.

        They are the base's, plus tₛ for each of the base's visits to s, where tₛ is what the policy
        gains at s: t = (its mean advantages) + (its mean advantages in visits)·t.
        """
        changed = [i for i, s in enumerate(self._states) if set(plays[s]) != {self.base[s]}]
        if not changed:
            return self.base_values
        gains = [self._mean_advantages(plays[self._states[i]]) for i in changed]
        visits = [self._width + i for i in changed]
        matrix = [
            [int(c == own) - x[c] for c in visits] for own, x in zip(visits, gains, strict=True)
        ]
        t = fmpq_mat(matrix).solve(fmpq_mat([x[: self._width] for x in gains])).transpose()
        return [
            weighted([_ONE, *gained], [values, *(self._values[c] for c in visits)])
            for values, gained in zip(self.base_values, t.tolist(), strict=True)
        ]

    def _mean_advantages(self, rows: Mapping[int, fmpq]) -> list[fmpq]:
        shares = [(j, rows[row]) for j, row in enumerate(self._extra) if row in rows]
        return [sum((p * gains[j] for j, p in shares), _ZERO) for gains in self._advantages]


def values_of(bellman: Bellman, plays: Plays) -> list[Column]:
    """The reward and each cost of any policy, from every state."""
    mixed = [rows for rows in plays if len(rows) > 1]
    bits = max((p.q.bit_length() for rows in mixed for p in rows.values()), default=0)
    if bits < _LONG_BITS or len(mixed) > len(bellman.payoffs):
        return bellman.values(plays, bellman.payoffs)
    base = tuple(next(iter(rows)) for rows in plays)
    return Neighbourhood(bellman, base, set().union(*mixed)).values(plays)
