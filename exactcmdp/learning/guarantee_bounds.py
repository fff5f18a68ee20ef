"""Bounds on a policy's true totals, by backward induction over every model that the samples allow.

For an upper bound, each row puts its probabilities at the lower ends of their intervals, and pours
what is left into the best successors first, each up to its upper end. That maximises over a set
that holds the true row. Values are integers in the intervals' unit, and are always rounded up.
"""

from collections.abc import Sequence
from copy import copy
from itertools import accumulate
from typing import NamedTuple

from flint import fmpq, fmpz

from exactcmdp.arithmetic.rationals import to_fmpq
from exactcmdp.learning.guarantee_intervals import Intervals
from exactcmdp.model import DiscountedModel, Layer, Problem
from exactcmdp.model.samples import Pair, SampleLog
from exactcmdp.planning.evaluation import Plays
from exactcmdp.support.progress import track

_SPARE_BITS = 24  # beyond 1/N, so that rounding is small beside the narrowest interval
_MAX_SWEEPS = 20_000  # with a discount; every sweep gives a true bound, and the next a tighter one


class _Box(NamedTuple):
    """The intervals of one row's successors, which are indices into the next step's values."""

    seen: list[tuple[int, fmpz, fmpz]]  # (successor, lower end, upper end)
    unseen_room: fmpz  # the upper end for each of the others, whose lower end is 0


class PlausibleModels:
    """All the models within the intervals around an estimate.

    `samples` is the count of every row, or the log that has each row's count. Any state that a log
    names may follow any row, and may have any action that it names. What has no samples may do
    anything. Without `random_payoffs`, rewards and costs are known.
    """

    def __init__(
        self, estimate: Problem, samples: int | SampleLog, delta: fmpq, *, random_payoffs: bool
    ) -> None:
        self._model, self._samples, self._random_payoffs = estimate, samples, random_payoffs
        log = self._log = samples if isinstance(samples, SampleLog) else None
        layers = estimate.layers
        self._gamma = to_fmpq(estimate.discount) if isinstance(estimate, DiscountedModel) else None
        self._following = layers[1:] if self._gamma is None else layers
        self._ends = log.known_ends if log else frozenset()
        # For each layer, the named states that it lacks. Their values come after its own.
        self._absent = {
            x: sorted(log.states.difference(x.states)) if log else [] for x in {*layers}
        }
        # J counts what is named, and not what was seen, so that it does not depend on the samples.
        widths = [len(x.states) + len(self._absent[x]) for x in self._following]
        payoffs = random_payoffs * (1 + len(estimate.constraints))
        rows = [len(log.states) * len(log.actions) if log else len(x.actions) for x in layers]
        self.J = sum(n * (width + payoffs) for n, width in zip(rows, [*widths, 0], strict=False))
        self.largest_count = (
            max(samples.counts.values()) if isinstance(samples, SampleLog) else samples
        )
        states = log.states if log else {state for x in set(layers) for state in x.states}
        # An error in a probability is multiplied by a total, at each step that matters.
        steps = len(layers) if self._gamma is None else int((1 / (1 - self._gamma)).ceil()) ** 2
        bits = (self.largest_count * steps * len(states)).bit_length() + _SPARE_BITS
        any_count = bool(log and log.has_episodes)
        self._intervals = Intervals(max(self.J, 1), delta, bits, any_count=any_count)
        self.scale = 10 ** (self.largest_count.bit_length() // 6 + 3)  # three digits past 1/√N
        self._boxes: dict[int, _Box] = {}
        self._any_action = True
        if log and log.end:
            self._end_index = {x: [*x.states, *y].index(log.end) for x, y in self._absent.items()}

    @property
    def lacks_actions(self) -> bool:
        """Whether some state of a log's model is without one of the log's actions."""
        layers = set(self._model.layers)
        return any(self._lacks_action(x, s) for x in layers for s in range(len(x.states)))

    def _lacks_action(self, layer: Layer, s: int) -> bool:
        named = len(self._log.actions) if self._log else 0
        return layer.states[s] not in self._ends and len(layer.rows_of(s)) < named

    def with_sampled_actions(self) -> "PlausibleModels":
        """The same models, but a state that has samples may play only the actions that do."""
        narrower = copy(self)
        narrower._any_action = False
        return narrower

    def most(self, weights: Sequence[fmpq], plays: Plays | None = None) -> fmpq:
        """An upper bound on weights·(reward, cost, …): under `plays`, or under any policy."""
        unit = self._intervals.unit
        best = (unit * sum((w for w in weights if w > 0), fmpq(0))).ceil()  # of one step's payoff
        V: list[fmpz] = []
        if self._gamma is None:
            H = len(self._model.layers)
            for h in track(range(H)[::-1], "bounds"):
                later = self._padded(h, V, best * (H - 1 - h)) if V else []
                V = self._backup(h, self._payoffs(h, weights), best, later, plays)
        else:
            V = self._settled(self._gamma, self._payoffs(0, weights), best, plays)
        return sum((p * V[s] for s, p in self._model.start.probabilities()), fmpq(0)) / unit

    def _settled(
        self, gamma: fmpq, payoffs: Sequence[fmpq | None], best: fmpz, plays: Plays | None
    ) -> list[fmpz]:
        """Upper bounds on the discounted totals from each state.

        It backs up from the greatest possible total, until the digits that are shown stand still.
        """
        greatest = (best / (1 - gamma)).ceil()
        V = [greatest] * len(self._model.layers[0].states)
        for _ in track(range(_MAX_SWEEPS), "bounds"):
            later = [(gamma * x).ceil() for x in self._padded(0, V, greatest)]
            before, V = V, self._backup(0, payoffs, best, later, plays)
            fall = max(x - y for x, y in zip(before, V, strict=True))
            if fall * self.scale <= (1 - gamma) * self._intervals.unit:
                break
        return V

    def _padded(self, h: int, V: list[fmpz], greatest: fmpz) -> list[fmpz]:
        """V, extended to the states without samples: each gets `greatest`, or 0 if it is an end."""
        absent = self._absent[self._following[h]]
        return V + [fmpz(0) if state in self._ends else greatest for state in absent]

    def _payoffs(self, h: int, weights: Sequence[fmpq]) -> list[fmpq | None]:
        """The most that each row may pay, or None for a row without samples."""
        layer, intervals = self._model.layers[h], self._intervals
        terms = [(w, x) for w, x in zip(weights, (layer.reward, *layer.costs), strict=True) if w]

        def most(row: int, N: int) -> fmpq:
            if not self._random_payoffs:
                return sum((w * x[row] for w, x in terms), fmpq(0)) * intervals.unit
            ends = (
                w * (intervals.upper if w > 0 else intervals.lower)(x[row], N) for w, x in terms
            )
            return sum(ends, fmpq(0))

        counts = (self._counts(h, row)[0] for row in range(len(layer.actions)))
        return [most(row, N) if N else None for row, N in enumerate(counts)]

    def _backup(
        self,
        h: int,
        payoffs: Sequence[fmpq | None],
        best: fmpz,
        later: Sequence[fmpz],
        plays: Plays | None,
    ) -> list[fmpz]:
        layer, ranked = self._model.layers[h], _Ranked(later)
        unknown = fmpq(best + max(later, default=0))

        def q(row: int) -> fmpq:
            if (payoff := payoffs[row]) is None:
                return unknown
            return payoff + self._poured(self._box(h, row), ranked) if later else payoff

        V = []
        for s, state in enumerate(layer.states):
            rows = layer.rows_of(s)
            if state in self._ends:
                value = fmpq(0)
            elif plays and (played := plays(h, s)):
                value = sum((p * q(row) for row, p in played.items()), fmpq(0))
            elif self._any_action and self._lacks_action(layer, s):
                value = unknown
            else:
                value = max(map(q, rows))
            V.append(value.ceil())
        return V

    def _counts(self, h: int, row: int) -> tuple[int, int]:
        """A row's samples, and how many of them were cut off before their next state."""
        if not isinstance(log := self._samples, SampleLog):
            return log, 0
        layer = self._model.layers[h]
        pair = Pair(h + 1, layer.states[layer.state_of[row]], layer.actions[row])
        if not log.counts.get(pair):
            pair = pair._replace(step=None)
        return log.counts.get(pair, 0), (log.cut_off or {}).get(pair, 0)

    def _box(self, h: int, row: int) -> _Box:
        if self._gamma is None:  # each step is backed up once
            return self._new_box(h, row)
        if row not in self._boxes:
            self._boxes[row] = self._new_box(h, row)
        return self._boxes[row]

    def _new_box(self, h: int, row: int) -> _Box:
        intervals, (N, cut_off) = self._intervals, self._counts(h, row)
        transitions = self._model.layers[h].transitions
        assert transitions is not None, "only the last step has none"
        chances = dict(transitions[row].probabilities())
        if not (self._log and self._log.has_episodes and self._log.end):
            seen = [(s, *intervals.ends(p, N - cut_off)) for s, p in chances.items()]
            return _Box(seen, intervals.upper(fmpq(0), N - cut_off))
        # A sample that is cut off shows that the episode went on, but not where to. So a
        # successor's interval is the product of one for going on, and one for where to.
        end, unit = self._end_index[self._following[h]], intervals.unit
        goes_on = 1 - chances.pop(end, fmpq(0))
        (low, high), M = intervals.ends(goes_on, N), int((goes_on * N).floor()) - cut_off
        seen = [(end, unit - high, unit - low)]
        for s, p in chances.items():
            at_least, at_most = intervals.ends(p / goes_on, M)
            seen.append((s, low * at_least // unit, fmpq(high * at_most, unit).ceil()))
        return _Box(seen, fmpq(high * intervals.upper(fmpq(0), M), unit).ceil() if M else high)

    def _poured(self, box: _Box, later: "_Ranked") -> fmpq:
        """The greatest mean of the later values over the distributions in the box."""
        unit = self._intervals.unit
        seen = sorted((later.rank[s], low, high) for s, low, high in box.seen)
        total = sum((low * later.between(rank, rank + 1) for rank, low, _ in seen), fmpz(0))
        left = unit - sum(low for _, low, _ in seen)
        # Runs of ranks with the same room: the unseen successors between two seen ones, in one go.
        runs, start = [], 0
        for rank, low, high in seen:
            runs += [(start, rank, box.unseen_room), (rank, rank + 1, high - low)]
            start = rank + 1
        for first, stop, room in [*runs, (start, len(later.rank), box.unseen_room)]:
            full = min(stop - first, int(left // room))
            total, left = total + room * later.between(first, first + full), left - room * full
            if first + full < stop:
                total += left * later.between(first + full, first + full + 1)
                break
        return fmpq(total, unit)


class _Ranked:
    """The next step's values, with their ranks from the greatest down."""

    def __init__(self, values: Sequence[fmpz]) -> None:
        order = sorted(range(len(values)), key=values.__getitem__, reverse=True)
        self.rank = {state: rank for rank, state in enumerate(order)}
        self._sums = list(accumulate((values[state] for state in order), initial=fmpz(0)))

    def between(self, first: int, stop: int) -> fmpz:
        """The sum of the values of these ranks."""
        return self._sums[stop] - self._sums[first]
