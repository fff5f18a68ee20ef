"""Brackets that spare the checker a long λ.

A bracket [low, high] holds one breakpoint at which one state changes its action. It must be so
narrow that no other action comes near inside it, and its precision so high that the change shows at
both ends. Nothing here is trusted: a bad choice gets the certificate rejected, and that is all.
"""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from flint import fmpq, fmpz

from exactcmdp import checker, lemma_checker
from exactcmdp.breakpoints.sweep.columns import total_and_cost
from exactcmdp.breakpoints.sweep.points import Point, Rows
from exactcmdp.breakpoints.sweep.windows import Sweep
from exactcmdp.certificates.problem import problem_of
from exactcmdp.planning.floats import FloatBackup
from exactcmdp.planning.steps import steps_of
from exactcmdp.support import progress

_FLOAT_BITS = 48  # the ends of a bracket that floats find are multiples of 2^−this
_BLOCK_ENTRIES = 2**18  # points × rows that are backed up at once
_SAFETY = 8  # the margin, as a multiple of the floats' error bound and of the drift


class Switch(NamedTuple):
    """A breakpoint whose only tie is between two rows of step h."""

    point: Point
    h: int
    rows: Rows


class Bracket(NamedTuple):
    low: fmpq
    high: fmpq
    precision: int


def _around(enclosure: tuple[fmpq, fmpq], bits: int) -> tuple[fmpq, fmpq]:
    """The enclosure, widened on each side by at least 2^−bits, to multiples of that."""
    unit = fmpz(1) << bits
    low, high = enclosure
    return fmpq((low * unit).floor() - 1, unit), fmpq((high * unit).ceil() + 1, unit)


class Brackets:
    def __init__(self, sweep: Sweep, switches: Sequence[Switch]) -> None:
        self._sweep = sweep
        model = sweep.quotient.original
        self._rounded = lemma_checker.Induction(problem_of(model), exact=False)
        self._steps = steps_of(model, total_and_cost)
        self._floats = FloatBackup(self._steps, model.smoothing, one_scale=True)
        size = 1 + _BLOCK_ENTRIES // max(len(step.rows) for step in self._steps)
        self._from_floats = {
            point: bracket
            for at in progress.track(range(0, len(switches), size), "brackets")
            for point, bracket in self._try_floats(switches[at : at + size])
        }

    def find(self, point: Point, above: fmpq) -> Bracket | None:
        """A bracket inside (above, 1), or None if the exact λ is about as short."""
        bracket = self._from_floats.get(point)
        if bracket and above < bracket.low and bracket.high < 1:
            return bracket
        for bits in filter(None, point.crossing.precisions if point.crossing else ()):
            low, high = _around(self._sweep.enclosure(point, bits), bits // 2)
            bracket = Bracket(low, high, bits + max(0, -self._floats.exponents[0]))
            if above < low and high < 1 and self._convinces(bracket):
                return bracket
        return None

    def _convinces(self, bracket: Bracket) -> bool:
        low, high = ((int(end.p), int(end.q)) for end in bracket[:2])
        try:
            lemma_checker.examine_bracket(self._rounded, low, high, bracket.precision, "")
        except checker.Rejected:
            return False
        return bracket.precision <= lemma_checker.MAX_PRECISION

    def _try_floats(self, switches: Sequence[Switch]) -> Iterator[tuple[Point, Bracket]]:
        """The brackets that pass the checker's test with room to spare, in one float induction."""
        ends = [_around(self._sweep.enclosure(s.point, None), _FLOAT_BITS) for s in switches]
        lows, highs = np.array([[float(end) for end in pair] for pair in ends]).T
        noise = _SAFETY * self._floats.error[0].sum()
        margins = noise + _SAFETY * (highs - lows) * self._floats.magnitude[0, 0]
        tied_at, tied = np.array([s.h for s in switches]), np.array([s.rows for s in switches])
        rivals, slopes = np.zeros(len(ends), int), np.zeros(len(ends))
        values = None
        for h, step in reversed(list(enumerate(self._steps))):
            q = np.broadcast_to(self._floats.q(h, values), (len(ends), 2, len(step.rows)))
            scores = lows[:, None] * q[:, 0] - q[:, 1]
            behind = np.maximum.reduceat(scores, step.starts, axis=1)[:, step.state_of] - scores
            rivals += (behind <= margins[:, None]).sum(axis=1) - len(step.starts)
            best = np.maximum.reduceat(np.where(behind == 0, step.rows, 0), step.starts, axis=1)
            values = np.take_along_axis(q, best[:, None], axis=2)
            (here,) = np.nonzero(tied_at == h)
            slopes[here] = abs(q[here, 0, tied[here, 0]] - q[here, 0, tied[here, 1]])
        # At either end the lead is at least slope·2^−_FLOAT_BITS, and must outgrow the flooring.
        flooring = _SAFETY * lemma_checker.ERROR_PER_STEP * len(self._steps)
        for i in np.flatnonzero((rivals == 1) & (slopes > noise)).tolist():
            more = math.ceil(math.log2(flooring / slopes[i])) - self._floats.exponents[0]
            if (precision := _FLOAT_BITS + max(0, more)) <= lemma_checker.MAX_PRECISION:
                yield switches[i].point, Bracket(*ends[i], precision)
