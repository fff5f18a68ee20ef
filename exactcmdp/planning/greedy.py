"""Backward induction for a weighted sum of the columns, with every tie found exactly."""

from collections.abc import Iterator, Sequence
from itertools import count
from operator import eq

import numpy as np
from flint import fmpq, fmpz

from exactcmdp.arithmetic.column import Column
from exactcmdp.arithmetic.rationals import Rational, to_rational
from exactcmdp.arithmetic.scaling import exponent_of, scaled_floats
from exactcmdp.compat.moved import keep_former_names
from exactcmdp.errors import InputError
from exactcmdp.model import Model
from exactcmdp.planning.filters import filters_enabled
from exactcmdp.planning.floats import FloatBackup
from exactcmdp.planning.forward import forward_totals, suits_forward
from exactcmdp.planning.steps import Floats, Indexes, Mask, steps_of
from exactcmdp.planning.valuations import Valuations
from exactcmdp.policy import Policy
from exactcmdp.support import progress

# Rounding errors stay far below their bound. Closer than this share of it, a proposal sees a tie.
_PROPOSAL_TIE = 2.0**-8


class Planner:
    """Finds and values the deterministic policies of one model.

    A tail is what a policy plays from some step to the end. Each distinct tail gets a number, and
    is stored as its first step's rows and the next tail's number; −1 is the empty tail. A whole
    policy is the tail that starts at the first step, so it is passed around as that number.
    """

    def __init__(self, model: Model, policies_in_use: int | None = None) -> None:
        self.model = model
        self.steps = steps_of(model)
        self.floats = FloatBackup(self.steps, model.smoothing)
        self.exponents: Sequence[int] = self.floats.exponents
        self._tails: list[tuple[Indexes, int]] = []
        self._best_at: list[tuple[fmpq, int]] = []  # with one cost: its weight over the reward's
        self._names: dict[tuple[bytes, int], int] = {}
        self.valuations = Valuations(
            self.steps, model.smoothing, lambda _, tail: self._tails[tail], policies_in_use
        )
        self._start = np.zeros(len(model.layers[0].states))
        self._start[list(model.start.successors)] = [
            weight / model.start.total for weight in model.start.weights
        ]

    def prepend(self, rows: Indexes, following: int) -> int:
        """The tail that plays `rows` for one step, and then `following`."""
        name = self._names.setdefault((packed := rows.tobytes(), following), len(self._tails))
        if name == len(self._tails):
            self._tails.append((np.frombuffer(packed, rows.dtype), following))  # held only once
        return name

    def name(self, choices: Sequence[Indexes]) -> int:
        tail = -1
        for rows in reversed(choices):
            tail = self.prepend(rows.astype(np.intp), tail)
        return tail

    def tails(self, policy: int) -> list[int]:
        """Its tail at each step, and the empty one after the last."""
        tails = [policy]
        while tails[-1] >= 0:
            tails.append(self._tails[tails[-1]][1])
        return tails

    def choices(self, policy: int) -> list[Indexes]:
        """The row that each state takes, step by step."""
        return [self._tails[tail][0] for tail in self.tails(policy)[:-1]]

    def totals(self, policy: int) -> list[fmpq]:
        """Forward, unless ties have had most of the policy valued backward already."""
        early = len(self.steps) // 4
        if self.valuations.knows(early, self.tails(policy)[early]) or not suits_forward(self.model):
            return self.valuations.totals(self.model.start, policy)
        return forward_totals(self.model, self.steps, self.valuations, self.choices(policy))

    def differences(self, first: int, second: int) -> Iterator[tuple[int, int]]:
        """Each (h, state) at which two policies play different rows, in order."""
        for h in count():
            if first == second:
                return
            (mine, first), (theirs, second) = self._tails[first], self._tails[second]
            yield from ((h, state) for state in np.flatnonzero(mine != theirs).tolist())

    def propose(self, weights: Floats) -> tuple[list[Indexes], Floats]:
        """A policy that looks best in floats, and its totals; all in the floats' scaled units."""
        choices = []
        values = None
        ties = _PROPOSAL_TIE * (self.floats.error @ np.abs(weights))
        for h in reversed(range(len(self.steps))):
            q = self.floats.q(h, values)
            choices.append(self.steps[h].first(self._within(h, weights @ q, ties[h])))
            values = q.take(choices[-1], axis=1)
        assert values is not None
        return [rows.astype(np.int32) for rows in choices[::-1]], values @ self._start

    def _within(self, h: int, scores: Floats, margin: float) -> Mask:
        step = self.steps[h]
        return scores >= (step.best(scores) - margin).take(step.state_of)

    def scaled_weights(self, weights: Column) -> Floats:
        """Floats of size at most 1 that weigh the scaled columns as `weights` do the true ones."""
        least, pairs = min(self.exponents), zip(weights.numerators, self.exponents, strict=True)
        shifted = Column(tuple(w << (e - least) for w, e in pairs), fmpz(1))
        return np.array(scaled_floats(shifted.numerators, fmpz(1), exponent_of([shifted])))

    def induct(
        self, weights: Sequence[object], prefer: int | None = None, settled: int = 0
    ) -> Iterator[tuple[int, Mask, int]]:
        """From the last step back: h, exactly which rows are optimal, and an optimal tail.

        The tail follows the policy `prefer` wherever that is optimal, so that it can share values.
        Its last `settled` steps are known to be optimal, and are passed over.
        """
        exact = Column.of(weights)
        if len(exact) != len(self.floats.exponents):
            raise InputError("give one weight for the reward and one for each cost")
        rounded = self.scaled_weights(exact)
        preferred = [] if prefer is None else self.choices(prefer)
        values, sizes, tail, steps = None, None, -1, range(len(self.steps))[::-1]
        for h in steps[:settled]:
            values = self.floats.q(h, values).take(preferred[h], axis=1)
            sizes = self.floats.sizes(h, rounded, sizes)[preferred[h]]
            tail = self.prepend(preferred[h], tail)
        for h in progress.track(steps[settled:], "backward induction"):
            step, q = self.steps[h], self.floats.q(h, values)
            scores, sizes = rounded @ q, self.floats.sizes(h, rounded, sizes)
            errors = self.floats.row_errors(h, sizes) if filters_enabled() else np.inf
            # A row is worse if the most that it can score is below the least that another can.
            optimal = scores + errors >= step.best(scores - errors).take(step.state_of)
            rows = optimal.nonzero()[0]
            if len(rows) > len(step.starts):
                states = step.state_of.take(rows)
                unsure = rows[np.bincount(states).take(states) > 1]
                # Most of these are true ties, which balls could not prove.
                optimal[unsure] = self.valuations.optimal_among(h, tail, unsure, exact.numerators)
                rows = step.first(optimal)
            if preferred:
                rows = np.where(optimal[preferred[h]], preferred[h], rows)
            values, sizes, tail = q.take(rows, axis=1), sizes[rows], self.prepend(rows, tail)
            yield h, optimal, tail

    def best(self, weights: Sequence[object], prefer: int | None = None) -> int:
        """A policy that is optimal at every (step, state)."""
        exact = Column.of(weights)
        if prefer is None or len(exact) != 2 or exact[0] <= 0:
            return [tail for _, _, tail in self.induct(weights, prefer)][-1]
        ratio = fmpq(*exact.numerators[::-1])
        found = [tail for _, _, tail in self.induct(weights, prefer, self._settled(ratio, prefer))]
        self._best_at.append((ratio, best := found[-1] if found else prefer))
        return best

    def _settled(self, ratio: fmpq, prefer: int) -> int:
        """How many of `prefer`'s last steps were optimal both at a lower `ratio` and at a higher.

        They are optimal here too: a tail's values are linear in the ratio, and the best are convex.
        """
        own, sides = self.tails(prefer)[:-1], [0, 0]
        for earlier, policy in self._best_at:
            shared = sum(map(eq, own, self.tails(policy)))
            for side, is_there in enumerate((earlier <= ratio, earlier >= ratio)):
                sides[side] = max(sides[side], shared * is_there)
        return min(sides)


def best_response(model: Model, weights: Sequence[object]) -> tuple[Policy, tuple[Rational, ...]]:
    """The lowest-index policy that maximises weights·(reward, cost, …), and its totals."""
    planner = Planner(model)
    best = planner.best(weights)
    policy = Policy.from_rows(model, planner.choices(best))
    return policy, tuple(map(to_rational, planner.totals(best)))


keep_former_names(__name__)
