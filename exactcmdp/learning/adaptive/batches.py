"""A batch: N fresh samples of each (step, state, action), with what their variances need."""

import random
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import cast

from flint import fmpq

from exactcmdp.arithmetic.rationals import Rational
from exactcmdp.learning.binomial import binomial
from exactcmdp.learning.empirical import estimate, from_counts, visits
from exactcmdp.learning.outcomes import Outcome, RowSums, estimated_layer
from exactcmdp.learning.seeds import Seed, stream
from exactcmdp.learning.simulator import Simulator
from exactcmdp.model import Distribution, Layer, Model

_ZERO, _ONE = fmpq(0), fmpq(1)


@dataclass(frozen=True)
class Batch:
    estimate: Model
    N: int
    sums: Sequence[Sequence[RowSums]] | None = None  # by step and row; None if no payoff is random

    @classmethod
    def drawn(cls, source: Model | Simulator, N: int, rewards: str, seed: Seed) -> "Batch":
        if isinstance(source, Simulator):
            shape, sums = cast(Model, source.shape), list(source.sums(N, seed))
        elif rewards == "bernoulli":
            shape, rng = source, stream(seed, "samples")
            sums = [
                [RowSums(_flipped(rng, source, h, row, N)) for row in range(len(layer.actions))]
                for h, layer in enumerate(source.layers)
            ]
        else:
            return cls(estimate(source, N, seed=seed), N)
        layers = tuple(map(estimated_layer, shape.layers, sums))
        return cls(replace(shape, layers=layers, smoothing=Rational(0)), N, sums)

    def moments(
        self, h: int, row: int, weights: Sequence[fmpq], later: Sequence[fmpq]
    ) -> tuple[fmpq, fmpq]:
        """The mean of y = weights·(reward, cost, …) + later[successor], and its variance.

        The variance has the divisor N. Steps count from 0, and `later` is empty at the last.
        """
        layer = self.estimate.layers[h]
        columns = zip(weights, (layer.reward, *layer.costs), strict=True)
        payoff = sum((weight * column[row] for weight, column in columns if weight), _ZERO)
        mean = square = _ZERO
        if later and layer.transitions:
            for successor, p in layer.transitions[row].probabilities():
                mean += (term := p * later[successor])
                square += term * later[successor]
        if self.sums is None:
            return payoff + mean, square - mean * mean
        return payoff + mean, self.sums[h][row].variance(weights, later)


def averaged(first: Model, second: Model) -> Model:
    """The estimate from the samples of two estimates, each of which has the same N."""
    return replace(first, layers=tuple(map(_mean_layer, first.layers, second.layers)))


def _mean_layer(a: Layer, b: Layer) -> Layer:
    pairs = zip((a.reward, *a.costs), (b.reward, *b.costs), strict=True)
    reward, *costs = ((x + y) * fmpq(1, 2) for x, y in pairs)
    moves = a.transitions and tuple(map(_mean_row, a.transitions, b.transitions or ()))
    return replace(a, reward=reward, costs=tuple(costs), transitions=moves)


def _mean_row(a: Distribution, b: Distribution) -> Distribution:
    assert a.total == b.total, "the weights of an estimate are its counts"
    counts = Counter(dict(zip(a.successors, a.weights, strict=True)))
    counts.update(dict(zip(b.successors, b.weights, strict=True)))
    return from_counts(counts)


def _flipped(rng: random.Random, true: Model, h: int, row: int, N: int) -> list[Outcome]:
    """N samples in which each payoff is a coin of its own. Only the counts are drawn."""
    layer = true.layers[h]
    outcomes: list[Outcome] = [(None, (), N)]
    if layer.transitions and (following := true.following(h + 1)):
        seen = visits(rng, N, layer.transitions[row], true.smoothing, len(following.states))
        outcomes = [(s, (), n) for s, n in zip(seen.successors, seen.weights, strict=True)]
    for column in (layer.reward, *layer.costs):
        split: list[Outcome] = []
        for successor, x, count in outcomes:
            heads = binomial(rng, count, int(column.numerators[row]), int(column.denominator))
            split += [(successor, (*x, _ONE), heads), (successor, (*x, _ZERO), count - heads)]
        outcomes = [outcome for outcome in split if outcome[2]]
    return outcomes
