"""Bounds on a policy's true totals, by backward induction over every model that the samples allow.

For an upper bound, each row puts its probabilities at the lower ends of their intervals, and pours
what is left into the best successors first, each up to its upper end. That maximises over a set
that holds the true row. Values are integers in the intervals' unit, and are always rounded up.
"""

from collections.abc import Sequence
from itertools import accumulate

from flint import fmpq, fmpz

from exactcmdp.learning.guarantee_intervals import Intervals
from exactcmdp.model import Distribution, Model
from exactcmdp.model.samples import Pair, SampleLog
from exactcmdp.planning.evaluation import Plays
from exactcmdp.support.progress import track

_SPARE_BITS = 24  # beyond 1/N, so that rounding is small beside the narrowest interval


class PlausibleModels:
    """All the models within the intervals around an estimate.

    `samples` is the count of every row, or the log that has each row's count. A row that a log
    does not count is a terminal state's, and is known. Without `random_payoffs`, rewards and costs
    are known too.
    """

    def __init__(
        self, estimate: Model, samples: int | SampleLog, delta: fmpq, *, random_payoffs: bool
    ) -> None:
        self._model, self._random_payoffs = estimate, random_payoffs
        log = samples if isinstance(samples, SampleLog) else None
        self._counts = [_counts(estimate, step, samples) for step in range(1, estimate.horizon + 1)]
        self._unsampled = {pair[:2] for pair in log.never_sampled} if log else set()
        # A log may name a state that it never shows at some step. Any row could still lead there.
        named = {state for layer in set(estimate.layers) for state in layer.states}
        named |= {state for _, state in self._unsampled}
        self._widths = [len(named if log else layer.states) for layer in estimate.layers[1:]] + [0]
        payoffs = random_payoffs * (1 + len(estimate.constraints))
        per_step = zip(estimate.layers, self._widths, strict=True)
        # Rows that were never sampled count too, so that J does not shrink with the luck of a log.
        actions = len({action for _, _, action in log.counts}) if log else 0
        J = sum(max(len(x.actions), len(named) * actions) * (n + payoffs) for x, n in per_step)
        self.largest_count = max(max(counts) for counts in self._counts)
        bits = (self.largest_count * estimate.horizon * len(named)).bit_length() + _SPARE_BITS
        self._intervals = Intervals(max(J, 1), delta, bits)

    def most(self, weights: Sequence[fmpq], plays: Plays | None = None) -> fmpq:
        """An upper bound on weights·(reward, cost, …): under `plays`, or under any policy."""
        model, unit = self._model, self._intervals.unit
        best_payoff = (unit * sum((w for w in weights if w > 0), fmpq(0))).ceil()
        V: list[fmpz] = []
        for h in track(range(model.horizon)[::-1], "bounds"):
            layer, steps_left = model.layers[h], model.horizon - 1 - h
            later = _Ranked(V + [best_payoff * steps_left] * (self._widths[h] - len(V)))
            V = []
            for s, state in enumerate(layer.states):
                if plays:
                    played = plays(h, s).items()
                    value = sum((p * self._q(h, r, weights, later) for r, p in played), fmpq(0))
                elif self._unsampled & {(h + 1, state), (None, state)}:
                    value = fmpq(best_payoff + max(later.values, default=0))
                else:
                    value = max(self._q(h, row, weights, later) for row in layer.rows_of(s))
                V.append(value.ceil())
        return sum((p * V[s] for s, p in model.start.probabilities()), fmpq(0)) / unit

    def _q(self, h: int, row: int, weights: Sequence[fmpq], later: "_Ranked") -> fmpq:
        layer, N, intervals = self._model.layers[h], self._counts[h][row], self._intervals
        q = fmpq(0)
        for weight, column in zip(weights, (layer.reward, *layer.costs), strict=True):
            if weight and N and self._random_payoffs:
                q += weight * (intervals.upper if weight > 0 else intervals.lower)(column[row], N)
            else:
                q += weight * column[row] * intervals.unit
        if not later.values or layer.transitions is None:
            return q
        moves = layer.transitions[row]
        if not N:
            return sum((p * later.values[s] for s, p in moves.probabilities()), q)
        return q + fmpq(self._poured(moves, N, later), intervals.unit)

    def _poured(self, moves: Distribution, N: int, later: "_Ranked") -> fmpz:
        intervals = self._intervals
        seen = sorted(
            (later.rank[s], intervals.lower(p, N), intervals.upper(p, N))
            for s, p in moves.probabilities()
        )
        total = sum((low * later.between(rank, rank + 1) for rank, low, _ in seen), fmpz(0))
        left, unseen_room = (
            intervals.unit - sum(low for _, low, _ in seen),
            intervals.upper(fmpq(0), N),
        )
        # Runs of ranks with the same room: the unseen successors between two seen ones, in one go.
        runs, start = [], 0
        for rank, low, high in seen:
            runs += [(start, rank, unseen_room), (rank, rank + 1, high - low)]
            start = rank + 1
        for first, stop, room in [*runs, (start, len(later.values), unseen_room)]:
            full = min(stop - first, int(left // room))
            total, left = total + room * later.between(first, first + full), left - room * full
            if first + full < stop:
                return total + left * later.between(first + full, first + full + 1)
        return total


class _Ranked:
    """The next step's values, with their ranks from the greatest down."""

    def __init__(self, values: Sequence[fmpz]) -> None:
        self.values = values
        order = sorted(range(len(values)), key=values.__getitem__, reverse=True)
        self.rank = {state: rank for rank, state in enumerate(order)}
        self._sums = list(accumulate((values[state] for state in order), initial=fmpz(0)))

    def between(self, first: int, stop: int) -> fmpz:
        """The sum of the values of these ranks."""
        return self._sums[stop] - self._sums[first]


def _counts(model: Model, step: int, samples: int | SampleLog) -> list[int]:
    layer = model.layers[step - 1]
    if isinstance(samples, int):
        return [samples] * len(layer.actions)
    names = ((layer.states[s], a) for s, a in zip(layer.state_of, layer.actions, strict=True))
    count = samples.counts.get
    return [count(Pair(step, *pair)) or count(Pair(None, *pair), 0) for pair in names]
