"""The bound of Theorem F: the estimate's total, plus a bonus for each row's variance."""

from collections.abc import Sequence
from typing import NamedTuple

from flint import fmpq

from exactcmdp.learning.adaptive.batches import Batch
from exactcmdp.planning.evaluation import Plays

LEAST_N = 8  # the lemma's premise

_ZERO = fmpq(0)


class Signal(NamedTuple):
    """f = constant + weights·(reward, cost, …). Every sample of it must lie in [0, 1]."""

    weights: Sequence[fmpq]
    constant: fmpq = _ZERO


def upper(
    batch: Batch, f: Signal, w: fmpq, L: fmpq, plays: Plays | None = None, unit: int | None = None
) -> fmpq:
    """With probability 1 − e^−L, the true total of f is at most this, under `plays` or any policy.

    f, w, L and `plays` must not depend on the batch. `w` is the width that the bound aims for. With
    a `unit`, each U is rounded up to a multiple of 1/unit. That keeps it short, and within the
    number of steps left, which is such a multiple too.
    """
    model, N, H = batch.estimate, batch.N, batch.estimate.horizon
    assert N >= LEAST_N and w > 0 and L > 0
    eta = min(fmpq(1, 2 * H), L / ((N - 1) * w))
    tau = 1 + fmpq(N.bit_length(), N - 1)
    U: list[fmpq] = []
    for h, layer in reversed(list(enumerate(model.layers))):
        bonus = eta * tau * fmpq(N, N - 1) / (2 * (1 - eta * (H - h)))  # for a variance of 1
        later, U = U, []
        for state in range(len(layer.states)):
            played, Q = plays and plays(h, state), {}
            for row in played or layer.rows_of(state):
                mean, variance = batch.moments(h, row, f.weights, later)
                Q[row] = f.constant + mean + bonus * variance
            value = sum((p * Q[r] for r, p in played.items()), _ZERO) if played else max(Q.values())
            U.append(fmpq((value * unit).ceil(), unit) if unit else value)
    return sum((p * U[s] for s, p in model.start.probabilities()), L / (eta * (N - 1)))


def most(batch: Batch, weights: Sequence[fmpq], w: fmpq, L: fmpq, plays: Plays | None) -> fmpq:
    """`upper` for the total of weights·(reward, cost, …), whatever the weights' signs and sizes.

    The weights (1, −μ) give the signal (R + μ(1 − C))/M of the theorem, where M = 1 + μ.
    """
    M = sum(map(abs, weights), _ZERO)
    shift = -sum((weight for weight in weights if weight < 0), _ZERO)
    f, H = Signal([weight / M for weight in weights], shift / M), batch.estimate.horizon
    total = upper(batch, f, w / M, L, plays, unit=H * batch.N << 32)
    return M * min(total, fmpq(H)) - shift * H
