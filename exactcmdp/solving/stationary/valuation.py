"""One policy's totals from each state, to the precision and at the states that are asked for.

An exact value is about as long as the model, so all of them together are quadratic in it. A proof
needs few: the others may be rounded, with a bound. A large model's are found by `lifting`. Those of
a small one, or of one with long probabilities, are all found at once by elimination.
"""

from collections.abc import Sequence
from contextlib import suppress

import numpy as np
from flint import fmpz

from exactcmdp.arithmetic.column import Column
from exactcmdp.arithmetic.rationals import common_denominator
from exactcmdp.planning.steps import Indexes, Numbers, numbers
from exactcmdp.policy.stationary import MostlySure, Plays
from exactcmdp.solving.stationary.bellman import Bellman
from exactcmdp.solving.stationary.equations import solve_exactly
from exactcmdp.solving.stationary.lifting import MAX_SCALE_BITS, Lifting, Stalled


class _System:
    """A policy's equations in integers. Each state's is multiplied by its *scale*.

    With smoothing, the mean of the values is one more unknown, so that the others stay sparse.
    """

    def __init__(self, bellman: Bellman, plays: MostlySure) -> None:
        from scipy.sparse import csr_array

        S, moves = len(plays), bellman.moves
        weights = Column.of([bellman.follow, bellman.spread * S])
        follow, spread, unit = map(int, (*weights.numerators, weights.denominator))
        sure = np.delete(np.array(plays.rows), list(plays.mixed))
        self._rows = rows = np.append(
            sure, np.array([r for x in plays.mixed.values() for r in x], int)
        )
        # A row's share in its state's equation, over the row's total.
        shares = [1] * len(sure)
        for mixture in plays.mixed.values():
            shares += map(
                int, Column.of(p / moves.totals[r] for r, p in mixture.items()).numerators
            )
        self._states = states = bellman.step.state_of[rows]
        self._factors = numbers(shares) * moves.totals[rows] * unit
        wholes = np.zeros(S, object)
        np.add.at(wholes, states, self._factors)
        if int(wholes.max()).bit_length() > MAX_SCALE_BITS:
            raise Stalled
        scales, entries, lengths = wholes.astype(np.int64), moves.entries(rows), moves.lengths[rows]
        own = np.arange(S)
        chances = moves.weights[entries].astype(np.int64) * np.repeat(shares, lengths) * follow
        parts = [(scales, own, own), (-chances, states.repeat(lengths), moves.successors[entries])]
        if spread:
            mean = np.full(S, S)
            parts += [(-(scales // unit) * spread, own, mean), (-np.ones(S, np.int64), mean, own)]
            parts += [(mean[:1], mean[:1], mean[:1])]
            scales = np.append(scales, S)
        values, lines, columns = map(np.concatenate, zip(*parts, strict=True))
        self.size = len(scales)
        self.lifting = Lifting(csr_array((values, (lines, columns)), (self.size,) * 2), scales)

    def sides(self, payoffs: Sequence[Column]) -> tuple[Numbers, fmpz]:
        """b[unknown, payoff], and the denominator that it lacks."""
        common = common_denominator(payoff.denominator for payoff in payoffs)
        b = np.zeros((len(payoffs), self.size), object)
        for side, payoff in zip(b, payoffs, strict=True):
            amounts = numbers(payoff.numerators)[self._rows]
            paid = np.flatnonzero(amounts)
            scale = numbers([common // payoff.denominator])
            np.add.at(side, self._states[paid], amounts[paid] * self._factors[paid] * scale)
        return b.T, common


class Valuation:
    """Its columns, one for each of `payoffs`, have one denominator."""

    def __init__(self, bellman: Bellman, plays: Plays, payoffs: Sequence[Column]) -> None:
        self._bellman, self._plays, self._payoffs = bellman, MostlySure.of(plays), payoffs
        self._known = np.zeros(len(plays), bool)
        self._columns: list[Column] = []

    def _system(self) -> _System:
        """Raises Stalled where lifting does not apply."""
        bellman, plays = self._bellman, self._plays
        if not bellman.is_large:
            raise Stalled
        if plays.mixed:
            return _System(bellman, plays)
        if (key := tuple(plays.rows)) not in bellman.factored:
            bellman.factored.clear()
            bellman.factored[key] = _System(bellman, plays)
        system: _System = bellman.factored[key]
        return system

    def has(self, states: Indexes | slice = slice(None)) -> bool:
        """Whether these states' exact values are at hand."""
        return bool(self._known[states].all())

    def at(self, states: Indexes | None) -> list[Column]:
        """Exact at `states`, or everywhere. Other entries may be left at 0."""
        if not self.has(slice(None) if states is None else states) and not self.lift(states):
            equations = self._bellman.equations(self._plays, self._payoffs)
            self._keep(np.arange(len(self._known)), solve_exactly(equations, len(self._payoffs)))
        return self._columns

    def lift(self, states: Indexes | None, patience: int | None = None) -> bool:
        """Try to find the exact values of `states` by lifting, to at most `patience` bits."""
        try:
            b, common = (system := self._system()).sides(self._payoffs)
            found, x = system.lifting.exactly(b, states, patience)
        except Stalled:
            return False
        table = np.full((len(self._payoffs), system.size), fmpz(0), object)
        table[:, found] = numbers(x.numerators).reshape(len(table), -1)
        self._keep(found, [Column(tuple(line), x.denominator * common) for line in table])
        return True

    def _keep(self, found: Indexes, columns: Sequence[Column]) -> None:
        S = len(self._known)
        self._known = np.isin(np.arange(S), found)
        self._columns = [Column(x.numerators[:S], x.denominator) for x in columns]

    def everywhere(self) -> list[Column]:
        return self.at(None)

    def rounded(self, bits: int) -> tuple[list[Column], int] | None:
        """The values to at least `bits` binary places, and a bound on their numerators' errors.

        None where they cannot be had more cheaply than the exact ones.
        """
        with suppress(Stalled):
            b, common = (system := self._system()).sides(self._payoffs)
            x, places = system.lifting.approximately(b, bits)
            starts, S = range(0, len(x), system.size), len(self._known)
            columns = [Column(tuple(x[i : i + S]), common << places) for i in starts]
            return columns, system.lifting.error
        return None
