"""The empirical model of N samples from each (step, state, action) of a true model.

Only the counts are drawn, so the work hardly depends on N.
"""

import random
from collections.abc import Mapping
from dataclasses import replace
from typing import TypeVar

from flint import fmpz

from exactcmdp.arithmetic.column import Column
from exactcmdp.arithmetic.rationals import Number, Rational, to_count, to_switch
from exactcmdp.errors import InputError, located, quoted
from exactcmdp.learning.binomial import binomial, multinomial
from exactcmdp.learning.scope import require_bounded, require_poolable
from exactcmdp.learning.seeds import Seed, stream
from exactcmdp.model import Distribution, Model, Problem
from exactcmdp.model.samples import Pair
from exactcmdp.support.display import describe, exact_text
from exactcmdp.support.progress import track

REWARDS = ("exact", "bernoulli")
MAX_SAMPLE_DIGITS = 2_000

_Problem = TypeVar("_Problem", bound=Problem)


def to_samples(samples: object, theorem_N: int | None = None) -> int | None:
    """A number of samples, or None for "exact". "theorem" stands for `theorem_N`."""
    word = samples.strip().lower() if isinstance(samples, str) else None
    if word == "exact":
        return None
    if word == "adaptive":
        raise InputError("samples: only learn takes adaptive, and not as part of a list")
    if word == "theorem":
        if theorem_N is None:
            raise InputError(
                "samples: give a number; a theorem's N is only for learn on an undiscounted model"
            )
        with located("the theorem's N"):
            return to_samples(theorem_N)
    with located("samples"):
        N = to_count(samples, least=1)
        if N > 10**MAX_SAMPLE_DIGITS:
            raise InputError(f"{describe(N)} is past the limit of 1e{MAX_SAMPLE_DIGITS}")
    return N


def samples_word(N: int | None) -> str:
    """N as a user would type it: its digits, or "exact" for None."""
    return "exact" if N is None else exact_text(N)


def check_rewards(rewards: object) -> None:
    if rewards not in REWARDS:
        raise InputError(f"rewards: {quoted(rewards)} is neither exact nor bernoulli")


def estimate(
    model: _Problem, samples: Number, *, rewards: str = "exact", seed: Seed = 0, pool: bool = False
) -> _Problem:
    """Frequencies from `samples` draws a row, independent per step. "exact" gives the model back.

    The model's smoothing is part of what is sampled, so the estimate has none. Rewards and costs
    are observed without noise, or with `rewards="bernoulli"` as independent coin flips. With
    `pool`, all the steps of a stationary model share one set of samples.

    >>> from exactcmdp.examples import example1
    >>> first = next(estimate(example1(3), 10).rows())
    >>> all((10 * p).denominator == 1 for p in first.next.values())
    True
    """
    require_bounded(model, "estimate")
    if pool := to_switch(pool, "pool"):
        require_poolable(model)
    check_rewards(rewards)
    N = to_samples(samples)
    rng = stream(seed, "samples")
    if N is None:
        return model
    if rewards == "bernoulli":
        require_unit_range(model)
    layers = []
    for step, layer in enumerate(track(model.layers[: 1 if pool else None], "sampling"), start=1):
        transitions = None
        if layer.transitions and (following := model.following(step)):
            S = len(following.states)
            transitions = tuple(visits(rng, N, p, model.smoothing, S) for p in layer.transitions)
        columns = (layer.reward, *layer.costs)
        if rewards == "bernoulli":
            columns = tuple(_coin_flips(rng, N, column) for column in columns)
        layers.append(replace(layer, reward=columns[0], costs=columns[1:], transitions=transitions))
    return replace(
        model, layers=tuple(layers) * (len(model.layers) if pool else 1), smoothing=Rational(0)
    )


def first_out_of_range(model: Problem) -> str | None:
    """The first reward or cost outside [0, 1], with its row."""
    seen = set()
    for step, layer in enumerate(model.layers, start=1):
        if layer in seen:
            continue
        seen.add(layer)
        for what, column in [("reward", layer.reward), *(("cost", c) for c in layer.costs)]:
            for row, numerator in enumerate(column.numerators):
                if not 0 <= numerator <= column.denominator:
                    when = step if isinstance(model, Model) else None
                    pair = Pair(when, layer.states[layer.state_of[row]], layer.actions[row])
                    return f"{pair}: the {what} is {describe(column[row])}"
    return None


def require_unit_range(model: Problem) -> None:
    if finding := first_out_of_range(model):
        raise out_of_range(finding)


def out_of_range(finding: str) -> InputError:
    return InputError(
        f"{finding}, but learning needs rewards and costs in [0, 1]; rescale them and the budget"
    )


def from_counts(counts: Mapping[int, int]) -> Distribution:
    """The frequencies of {successor: count}."""
    seen = {successor: count for successor, count in counts.items() if count}
    return Distribution(tuple(seen), tuple(seen.values()), sum(seen.values()))


def visits(
    rng: random.Random, N: int, row: Distribution, smoothing: Rational, S: int
) -> Distribution:
    """The frequencies of N draws from a row that is smoothed over S states."""
    smoothed = binomial(rng, N, smoothing.numerator, smoothing.denominator)
    counts = dict(zip(row.successors, multinomial(rng, N - smoothed, row.weights), strict=True))
    if smoothed:
        for successor, count in enumerate(multinomial(rng, smoothed, [1] * S)):
            counts[successor] = counts.get(successor, 0) + count
    return from_counts(counts)


def _coin_flips(rng: random.Random, N: int, means: Column) -> Column:
    total = int(means.denominator)
    return Column(tuple(fmpz(binomial(rng, N, int(p), total)) for p in means.numerators), fmpz(N))
