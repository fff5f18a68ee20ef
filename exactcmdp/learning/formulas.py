"""The formulas of each named set of constants. docs/learning.md has their table."""

import math
from typing import NamedTuple

from flint import arb, ctx, fmpq, fmpz

from exactcmdp.errors import InputError
from exactcmdp.model import Model
from exactcmdp.support.limits import MAX_DIGITS


class Targets(NamedTuple):
    epsilon: fmpq
    delta: fmpq
    zeta: fmpq


class Formulas(NamedTuple):
    """What one set of constants gives for one model."""

    N: int
    K: int
    v: fmpq
    alpha: fmpq
    margin: fmpq  # between B and B′
    delta1: fmpq  # the chance of failure that each concentration bound is allowed


def triple_count(model: Model) -> int:
    """n, the number of (step, state, action) triples."""
    return sum(len(layer.actions) for layer in model.layers)


def paper_K(model: Model, delta: fmpq, *, repaired: bool) -> int:
    S, A, H = model.state_count, model.action_count, model.horizon
    digits = 2 * S * H * math.log10(A)
    if digits > MAX_DIGITS:
        raise InputError(
            f"K would have {digits:,.0f} digits, past the limit of {MAX_DIGITS:,}; "
            "use --constants sharp, or choose a smaller one with --grid"
        )
    share = delta / 3 if repaired else delta
    return int((2 * S**2 * H**2 * fmpz(A) ** (4 + 2 * S * H) / share).ceil())


def paper(model: Model, targets: Targets, K: int | None, *, repaired: bool) -> Formulas:
    """Theorem 1's constants, as printed or as repaired. A K that is given replaces theirs."""
    S, A, H = model.state_count, model.action_count, model.horizon
    epsilon, delta, zeta = targets
    K = K or paper_K(model, delta, repaired=repaired)
    v = zeta * epsilon / (1000 * K * H) if repaired else epsilon / (10 * K * H**2)
    delta1 = epsilon * (delta / 3 if repaired else delta) * zeta**2 / (12800 * S**2 * A * H**5)
    factor = (fmpq(10**8) if repaired else fmpq(1, 10**6)) * H**3 / (epsilon * zeta) ** 2
    return Formulas(ceiling_of_logarithm(factor, 1 / delta1), K, v, v, zeta * epsilon / 20, delta1)


def sharp(model: Model, targets: Targets, K: int | None) -> Formulas:
    """Constants that meet the premises of Theorems A and C. A K that is given replaces theirs."""
    n, m, H = triple_count(model), len(model.constraints), model.horizon
    epsilon, delta, zeta = targets
    margin = zeta * epsilon / 4
    sigma = margin / (5 * H)
    if K is None and m == 1:
        K = int((n**2 * H / (sigma * delta)).ceil())
    elif K is None:
        K = max(n, int((math.comb(n, m + 1) * (5 * H / sigma) ** m / delta).ceil()))
    N, delta1 = theorem_c_samples(model, margin, sigma, delta)
    return Formulas(N, K, sigma / K, margin / (15 * H**2), margin, delta1)


def sharp_theta(model: Model, epsilon: fmpq, zeta: fmpq) -> fmpq:
    """At most Δ/90, so that a rounded B′ stays within 91Δ/90 of B, as Theorem C requires."""
    margin = zeta * epsilon / 4
    return fmpq(1, (90 * triple_count(model) * model.horizon**2 / margin).ceil())


def theorem_c_samples(model: Model, margin: fmpq, sigma: fmpq, delta: fmpq) -> tuple[int, fmpq]:
    """The least N ≥ 2H³L/Δ², and e^−L, for the margin Δ and the largest noise σ."""
    n, m, H = triple_count(model), len(model.constraints), model.horizon
    events = 6 * (m + 1) * n * (10 * n * H / sigma) ** m
    return ceiling_of_logarithm(2 * H**3 / margin**2, events / delta), delta / events


def ceiling_of_logarithm(factor: fmpq, x: fmpq) -> int:
    """max(1, ⌈factor · ln x⌉). For a rational x > 1 the product is irrational, so this ends."""
    if x <= 1:
        return 1
    precision = 64 + factor.ceil().bit_length()
    while True:
        with ctx.workprec(precision):
            ceiling = (arb(factor) * arb(x).log()).ceil().unique_fmpz()
        if ceiling is not None:
            return int(ceiling)
        precision *= 2
