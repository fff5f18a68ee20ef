"""The plain Bellman backup, in rationals, and the forward step that mirrors it.

Use these wherever clarity matters more than speed. `backup.py` and `floats.py` hold the fast
forms. Steps count from 0, as `Model.layers` does.
"""

from collections.abc import Callable, Mapping, Sequence

from flint import fmpq

from exactcmdp.arithmetic.column import Column
from exactcmdp.arithmetic.rationals import to_fmpq
from exactcmdp.model import Model

_ZERO = fmpq(0)


def backup(model: Model, h: int, payoff: Column, later: Sequence[fmpq]) -> Callable[[int], fmpq]:
    """Q = payoff + (1−α)·P·V + α·mean(V) for any row of step h, where V is `later`.

    >>> from exactcmdp.examples import example1
    >>> model = example1(2)
    >>> backup(model, 0, model.layers[0].reward, [fmpq(1), fmpq(1, 3)])(0)
    2/3
    """
    transitions = model.layers[h].transitions
    if transitions is None or h + 1 == model.horizon:
        return payoff.__getitem__
    alpha = to_fmpq(model.smoothing)
    smoothed = alpha * sum(later, _ZERO) / len(later) if alpha else _ZERO

    def Q(row: int) -> fmpq:
        successors, weights, total = transitions[row]
        weighted = sum((later[s] * w for s, w in zip(successors, weights, strict=True)), _ZERO)
        return payoff[row] + (1 - alpha) * weighted / total + smoothed

    return Q


def arrivals(model: Model, h: int, occupancy: Mapping[int, fmpq]) -> dict[int, fmpq]:
    """The probability of each reached state of step h + 1, from the rows played at step h."""
    transitions, alpha = model.layers[h].transitions, to_fmpq(model.smoothing)
    if transitions is None or h + 1 == model.horizon:
        return {}
    S = len(model.layers[h + 1].states)
    mass = dict.fromkeys(range(S), alpha / S) if alpha else {}
    for row, d in occupancy.items():
        successors, weights, total = transitions[row]
        unit = (1 - alpha) * d / total
        for s, w in zip(successors, weights, strict=True):
            mass[s] = mass.get(s, _ZERO) + unit * w
    return mass
