"""How long a process runs: to a horizon or for ever, with a discount or without."""

import math
from dataclasses import replace
from decimal import Decimal
from itertools import accumulate, repeat
from numbers import Real
from operator import mul

from flint import fmpq

from exactcmdp.arithmetic.rationals import (
    Rational,
    refuse_bool,
    to_count,
    to_fmpq,
    to_rational,
)
from exactcmdp.errors import InputError, located
from exactcmdp.model.data import Model
from exactcmdp.model.discounted import Built, DiscountedModel
from exactcmdp.support.display import describe
from exactcmdp.support.limits import MAX_HORIZON, MAX_STEP_BITS
from exactcmdp.support.memory import require_room


def is_infinite(horizon: object) -> bool:
    """
    >>> [is_infinite(horizon) for horizon in ("inf", " Infinity", math.inf, None, "-inf", 8)]
    [True, True, True, False, False, False]
    """
    if isinstance(horizon, str):
        return horizon.strip().lower() in ("inf", "infinity", "∞")
    return isinstance(horizon, Real | Decimal) and horizon == math.inf


def to_horizon(value: object) -> int:
    if value is None:
        raise InputError(
            "the input does not say how many steps there are; give --horizon or --discount"
        )
    with located("horizon"):
        if is_infinite(value):
            raise InputError("it must be finite here")
        horizon = to_count(value, least=1)
        if horizon > MAX_HORIZON:
            raise InputError(f"{describe(horizon)} is past the limit of {MAX_HORIZON:,}")
    return horizon


def to_length(horizon: object, discount: object) -> int | None:
    """The horizon, or None for a process that never ends: at "inf", or with only a discount."""
    endless = is_infinite(horizon) or (horizon is None and discount is not None)
    return None if endless else to_horizon(horizon)


def to_share(value: object, name: str) -> Rational:
    with located(name):
        share = to_rational(refuse_bool(value))
        if not 0 <= share <= 1:
            raise InputError(f"{describe(share)} is not between 0 and 1")
    return share


def with_discount(model: Model, discount: object, *, endless: bool) -> Built:
    """The model in which step t weighs γᵗ⁻¹. If `endless`, its first layer is played for ever."""
    gamma = Rational(1) if discount is None else to_share(discount, "discount")
    if endless:
        if gamma == 1 and model.smoothing:
            raise InputError(
                "smoothing: it lets every action recur for ever, so it needs a horizon or a "
                "discount below 1"
            )
        fields = model.start, model.constraints, model.smoothing, model.minimize
        return DiscountedModel(model.layers[:1], *fields, discount=gamma)
    if gamma == 1:
        return model
    count = sum(len(layer.actions) * (1 + len(layer.costs)) for layer in model.layers)
    bits = model.horizon * gamma.denominator.bit_length() // 2  # of a weight, on average
    if count * bits > MAX_STEP_BITS:
        raise InputError(
            f"discount: its powers over {model.horizon:,} steps would pass the limit of "
            f"{MAX_STEP_BITS // 2**33} GiB; leave out the horizon for a process that never ends"
        )
    require_room(count, bits, "the discounted rewards and costs")
    weights = accumulate(repeat(to_fmpq(gamma)), mul, initial=fmpq(1))
    layers = (
        replace(layer, reward=layer.reward * weight, costs=tuple(c * weight for c in layer.costs))
        for layer, weight in zip(model.layers, weights, strict=False)
    )
    return replace(model, layers=tuple(layers))
