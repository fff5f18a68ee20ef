"""Seeded random models that look like an estimate from 2²⁰ samples of each row.

Benchmarks name these models by their options, so the order of the draws must never change.
"""

import math
import random
from dataclasses import replace
from itertools import pairwise

from flint import fmpz

from exactcmdp.arithmetic.column import Column
from exactcmdp.arithmetic.rationals import Number, Rational, to_rational
from exactcmdp.errors import InputError
from exactcmdp.examples.options import check_size, count, switch
from exactcmdp.model import Built, Constraint, Distribution, Layer, Model
from exactcmdp.model.length import to_length, to_share, with_discount
from exactcmdp.support.limits import MAX_STEP_BITS

_SAMPLES = 2**20


def random_model(
    states: int | str = 5,
    actions: int | str = 2,
    horizon: int | str | None = None,
    seed: int | str = 0,
    branching: int | str = 0,
    constraints: int | str = 1,
    perturbed: bool | str = False,
    stationary: bool | str = False,
    discount: Number | None = None,
) -> Built:
    """One state at step 1 and `states` after it; each row has `branching` successors (0 for all).

    The budget is 2H/5, or 9H/20 for each of several constraints. `perturbed` adds the paper's
    noise and smoothing, with its printed K and v at ε = 1/10 and δ = 1/20.

    A `stationary` model has the same rows at every step. So has one with a `discount` γ, whose
    budget counts the steps by their weights: 1/(1−γ) for H if there is no horizon. Without a
    discount, the horizon defaults to 4.

    >>> random_model(states=10, actions=4, horizon=10, branching=3)
    <Model: S = 10, A = 4, H = 10, budget 4>
    """
    S, A = count("states", states), count("actions", actions)
    length = to_length(4 if horizon is None and discount is None else horizon, discount)
    H = length or 1
    one_layer = switch("stationary", stationary) or discount is not None or length is None
    m, number = count("constraints", constraints), count("seed", seed, least=0)
    width = min(count("branching", branching, least=0) or S, S)
    row_count = A * (S if one_layer else 1 + S * (H - 1))
    check_size(row_count, width + m)
    if width > _SAMPLES or number.bit_length() > 1000:
        raise InputError("branching may be at most 2^20, and the seed at most 2^1000")

    rng, noise_rng = random.Random(number), random.Random(f"noise {number}")
    K, scale = 0, 1  # the noise is a multiple of v = 1/scale
    if switch("perturbed", perturbed):
        if one_layer:
            raise InputError(
                "perturbed: the paper's noise differs by step, and this model's rows do not"
            )
        if 2 * S * H * math.log2(A) * row_count * (1 + m) > MAX_STEP_BITS:
            raise InputError(f"the noise would pass the limit of {MAX_STEP_BITS // 2**33} GiB")
        K = 40 * S**2 * H**2 * A ** (4 + 2 * S * H)
        scale = 100 * K * H**2
    denominator = fmpz(math.lcm(_SAMPLES, scale))
    per_sample, per_noise = denominator // _SAMPLES, denominator // scale

    layers = []
    for step in range(1, 2 if one_layer else H + 1):
        names = tuple(f"s{s}" for s in range(S if step > 1 or one_layer else 1))
        payoffs, transitions = [], []
        for _ in range(len(names) * A):
            noise = per_noise * (noise_rng.randint(1, K) if K else 0)
            reward, *costs = (per_sample * rng.randrange(_SAMPLES + 1) for _ in range(1 + m))
            payoffs.append((reward + noise, *(cost - noise for cost in costs)))
            if step < H or one_layer:
                transitions.append(_distribution(rng, S, width))
        rewards, *columns = (Column(column, denominator) for column in zip(*payoffs, strict=True))
        starts = tuple(range(0, len(payoffs) + 1, A))
        labels = tuple(f"a{a}" for a in range(A)) * len(names)
        layers.append(
            Layer(names, starts, labels, rewards, tuple(columns), tuple(transitions) or None)
        )

    gamma = 1 if discount is None else to_share(discount, "discount")
    if gamma == 1 and length is None:
        raise InputError(
            "a random model pays for ever, so its totals need a horizon or a discount below 1"
        )
    start = Distribution((0,), (1,), 1)
    alpha = Rational(1, scale) if K else Rational(0)
    undiscounted = Model(tuple(layers) * (H if one_layer else 1), start, (), alpha)
    model = with_discount(undiscounted, discount, endless=length is None)
    steps = Rational(H) if gamma == 1 else (1 - (gamma**H if length else 0)) / (1 - gamma)
    bound = to_rational(steps * (Rational(2, 5) if m == 1 else Rational(9, 20)))
    titles = [None] if m == 1 else [f"c{i}" for i in range(m)]
    return replace(model, constraints=tuple(Constraint(title, bound) for title in titles))


def _distribution(rng: random.Random, S: int, width: int) -> Distribution:
    """Cut the samples into `width` non-empty parts, for successors chosen at random."""
    successors = tuple(rng.sample(range(S), width))
    cuts = sorted(rng.sample(range(1, _SAMPLES), width - 1))
    weights = tuple(high - low for low, high in pairwise([0, *cuts, _SAMPLES]))
    return Distribution(successors, weights, _SAMPLES)
