"""Rounding a model to multiples of θ, and a bound on what that can do to any policy.

Rewards and costs go to the nearest multiple (a tie to the even one), rows by largest remainder,
and a budget to the multiple on its safe side. The smoothing and the start are never rounded.

A rounded row of k successors is within τ = min(1, θ·⌊k²/4⌋/k) of the old one in total variation.
So a policy's value moves by at most

    H·θ/2 + (1−α)·Σₕ τₕ·(spread of step h+1 + … + spread of step H),

where a step's spread is its largest reward less its smallest. The same holds for each cost.
"""

import math
import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import partial
from itertools import compress
from typing import NamedTuple, TypeVar

from flint import fmpq, fmpz

from exactcmdp.arithmetic.column import Column
from exactcmdp.arithmetic.rationals import Number, Rational, refuse_bool, to_fmpq, to_rational
from exactcmdp.errors import InputError, located
from exactcmdp.learning.constants import Parameters
from exactcmdp.learning.formulas import sharp_theta
from exactcmdp.learning.scope import effective_horizon, require_bounded
from exactcmdp.model import Constraint, Distribution, Layer, Model, Problem, require_horizon
from exactcmdp.model.entrywise import map_layers, number_count
from exactcmdp.support.display import bit_size, describe
from exactcmdp.support.limits import MAX_DIGITS, MAX_STEP_BITS

_POWER_OF_TWO = re.compile(r"\s*2\s*(?:\^|\*\*)\s*-([0-9]{1,18})\s*")
_ERROR_SHARE = fmpq(1, 10**4)  # of ζε, which the default θ may spend
_SHORT_BITS = 64

_Problem = TypeVar("_Problem", bound=Problem)


def to_theta(theta: object) -> Rational:
    """Any positive number, or a power of two written "2^-10"."""
    with located("theta"):
        if isinstance(theta, str) and (power := _POWER_OF_TWO.fullmatch(theta)):
            if int(power[1]) > MAX_DIGITS:
                raise InputError(f"the exponent is past the limit of {MAX_DIGITS:,}")
            return to_rational(fmpq(1, fmpz(2) ** int(power[1])))
        unit = to_rational(refuse_bool(theta))
        if unit <= 0:
            raise InputError(f"{describe(unit)} is not positive")
    return unit


def round_model(model: _Problem, theta: Number) -> _Problem:
    """The model on the grid of θ. Rows still sum to exactly 1.

    Where θ does not divide 1, one entry of each row takes the part of θ that is left over.

    >>> from exactcmdp.examples import example1
    >>> next(round_model(example1(3), "1/8").rows()).next
    {'s1': 3/8, 's2': 3/8, 's3': 1/4}
    """
    require_bounded(model, "round_model")
    unit = to_fmpq(to_theta(theta))
    numbers = number_count(model)
    if numbers * bit_size(unit) > MAX_STEP_BITS:
        raise InputError(
            f"theta: {numbers:,} numbers of {bit_size(unit):,} bits would pass the limit of "
            f"{MAX_STEP_BITS // 2**33} GiB"
        )
    rows = partial(round_row, p=int(unit.p), q=int(unit.q))
    rounded = map_layers(model, partial(_nearest, theta=unit), rows, "rounding")
    return replace(rounded, constraints=tuple(round_budget(c, unit) for c in model.constraints))


def rounding_bound(model: Model, theta: Number) -> Rational:
    """No policy's value or cost, from any (step, state), moves by more in `round_model`.

    The budget's own move, less than θ, is not included.

    >>> from exactcmdp.examples import example1
    >>> rounding_bound(example1(4), "1/100")
    1/50
    """
    require_horizon(model, "rounding_bound")
    kept = 1 - to_fmpq(model.smoothing)
    return to_rational(rounding_shift(to_fmpq(to_theta(theta)), *shape_of(model), kept))


class Shape(NamedTuple):
    """The sizes of a model that decide how far rounding can move a value."""

    supports: list[int]  # for each step, the most successors of a row
    spreads: list[tuple[fmpq, ...]]  # for the reward and each cost: by step, largest less smallest


def shape_of(model: Model) -> Shape:
    widest = {
        layer: max((len(row.successors) for row in layer.transitions or ()), default=1)
        for layer in set(model.layers)
    }
    spreads = {layer: _spreads(layer) for layer in widest}
    by_column = zip(*(spreads[layer] for layer in model.layers), strict=True)
    return Shape([widest[layer] for layer in model.layers], list(by_column))


def widest_shape(model: Model) -> Shape:
    """The largest supports and spreads of any model with these states, and payoffs in [0, 1]."""
    supports = [len(layer.states) for layer in model.layers[1:]] + [1]
    return Shape(supports, [(fmpq(1),) * model.horizon])


def estimate_shape(true: Model, rewards: str) -> Shape:
    """The largest supports and spreads that an estimate of this model can have."""
    own, widest = shape_of(true), widest_shape(true)
    # Samples land wherever the smoothing leads, and coin flips can spread over all of [0, 1].
    supports = widest.supports if true.smoothing else own.supports
    return Shape(supports, own.spreads if rewards == "exact" else widest.spreads)


def row_shift(theta: fmpq, k: int) -> fmpq:
    """τ: rounding moves a row of k successors by no more, in total variation."""
    return min(fmpq(1), theta * fmpq(k * k // 4, k))


def value_shift(
    payoff_shift: fmpq, row_shifts: Sequence[fmpq], spreads: Iterable[Sequence[fmpq]]
) -> fmpq:
    """The most that any policy's value or cost can move.

    Each payoff moves by at most `payoff_shift`, and each row of step h by at most `row_shifts[h]`
    in total variation.
    """
    largest = fmpq(0)
    for column in spreads:
        moved, later = fmpq(0), fmpq(0)
        for shift, spread in zip(reversed(row_shifts), reversed(column), strict=True):
            moved += shift * later
            later += spread
        largest = max(largest, moved)
    return len(row_shifts) * payoff_shift + largest


def rounding_shift(
    theta: fmpq, supports: Sequence[int], spreads: Iterable[Sequence[fmpq]], kept: fmpq | int = 1
) -> fmpq:
    """The bound at the top of this file, where `kept` is 1 − α."""
    return value_shift(theta / 2, [kept * row_shift(theta, k) for k in supports], spreads)


def default_theta(model: Problem, chosen: Parameters) -> Rational:
    """The sharp constants' θ, or else one whose bound, budget included, is at most ζε/10⁴.

    That is 1/(q·2ᵇ) for the least b that will do for every estimate of this shape. q is the
    denominator of B′, which rounding then leaves alone, or 1 where that denominator is long.
    """
    epsilon, zeta = to_fmpq(chosen.epsilon), to_fmpq(chosen.zeta)
    if chosen.constants == "sharp":
        return to_rational(sharp_theta(model, epsilon, zeta))
    q = math.lcm(*(budget.denominator for budget in chosen.budgets))
    q = q if q.bit_length() <= _SHORT_BITS else 1
    # Below θ = 1/S no τ is capped, and the bound is linear in θ.
    fine = fmpq(1, model.state_count)
    if isinstance(model, Model):
        shift = rounding_shift(fine, *widest_shape(model))
    else:  # the steps weigh at most H in all, and those after any one at most H − 1 times its own
        H = effective_horizon(model)
        shift = H * (fine / 2 + (H - 1) * row_shift(fine, model.state_count))
    slope = shift / fine + 1
    b = int((slope / (zeta * epsilon * _ERROR_SHARE * q)).ceil() - 1).bit_length()
    return Rational(1, q << b)


def _spreads(layer: Layer) -> list[fmpq]:
    columns = (layer.reward, *layer.costs)
    return [fmpq(max(c.numerators) - min(c.numerators), c.denominator) for c in columns]


def _nearest(column: Column, theta: fmpq) -> Column:
    divisor, p, q = column.denominator * theta.p, theta.p, theta.q
    numerators = []
    for x in column.numerators:
        units, remainder = divmod(x * q, divisor)
        numerators.append((units + int(2 * remainder + units % 2 > divisor)) * p)
    return Column(tuple(numerators), q)


def round_row(row: Distribution, p: int, q: int) -> Distribution:
    """Round down to multiples of p/q, and hand out what is missing in order of remainder."""
    divisor = row.total * p
    if not q % divisor:
        return row
    scaled = [weight * q for weight in row.weights]
    weights = [x // divisor * p for x in scaled]
    missing = q - sum(weights)
    order = sorted(
        zip([-(x % divisor) for x in scaled], row.successors, range(len(scaled)), strict=True)
    )
    for _, _, i in order[: -(-missing // p)]:
        weights[i] += min(p, missing)
        missing -= p
    return Distribution(tuple(compress(row.successors, weights)), tuple(filter(None, weights)), q)


def round_budget(constraint: Constraint, theta: fmpq) -> Constraint:
    """An upper bound rounds down, and a lower bound up."""
    if constraint.budget is None:
        return constraint
    units = to_fmpq(constraint.budget) / theta
    whole = units.ceil() if constraint.at_least else units.floor()
    return replace(constraint, budget=to_rational(whole * theta))
