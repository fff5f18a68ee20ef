"""The formulas of each named set of constants. docs/learning.md has their table."""

import math
from collections import Counter
from collections.abc import Callable
from itertools import pairwise
from typing import NamedTuple

from flint import arb, ctx, fmpq, fmpz

from exactcmdp.errors import InputError
from exactcmdp.learning.scope import effective_horizon
from exactcmdp.model import Problem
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


def triple_count(model: Problem) -> int:
    """n, the number of (step, state, action) triples. With a discount, of (state, action) pairs."""
    return sum(len(layer.actions) for layer in model.layers)


def paper_K(model: Problem, delta: fmpq, *, repaired: bool) -> int:
    S, A, H = model.state_count, model.action_count, effective_horizon(model)
    digits = 2 * S * H * math.log10(A)
    if digits > MAX_DIGITS:
        raise InputError(
            f"K would have {digits:,.0f} digits, past the limit of {MAX_DIGITS:,}; "
            "use --constants sharp, or choose a smaller one with --grid"
        )
    share = delta / 3 if repaired else delta
    return int((2 * S**2 * H**2 * fmpz(A) ** (4 + 2 * S * H) / share).ceil())


def paper(model: Problem, targets: Targets, K: int | None, *, repaired: bool) -> Formulas:
    """Theorem 1's constants, as printed or as repaired. A K that is given replaces theirs."""
    S, A, H = model.state_count, model.action_count, effective_horizon(model)
    epsilon, delta, zeta = targets
    K = K or paper_K(model, delta, repaired=repaired)
    v = zeta * epsilon / (1000 * K * H) if repaired else epsilon / (10 * K * H**2)
    delta1 = epsilon * (delta / 3 if repaired else delta) * zeta**2 / (12800 * S**2 * A * H**5)
    factor = (fmpq(10**8) if repaired else fmpq(1, 10**6)) * H**3 / (epsilon * zeta) ** 2
    return Formulas(ceiling_of_logarithm(factor, 1 / delta1), K, v, v, zeta * epsilon / 20, delta1)


def sharp(model: Problem, targets: Targets, K: int | None) -> Formulas:
    """Constants that meet the premises of Theorems A and C. A K that is given replaces theirs."""
    n, m, H = triple_count(model), len(model.constraints), effective_horizon(model)
    epsilon, delta, zeta = targets
    margin = zeta * epsilon / 4
    sigma = margin / (5 * H)
    if K is None and m == 1:
        K = int((n**2 * H / (sigma * delta)).ceil())
    elif K is None:
        K = max(n, int((math.comb(n, m + 1) * (5 * H / sigma) ** m / delta).ceil()))
    N, delta1 = theorem_c_samples(model, margin, sigma, delta)
    return Formulas(N, K, sigma / K, margin / (15 * H**2), margin, delta1)


def sharp_theta(model: Problem, epsilon: fmpq, zeta: fmpq) -> fmpq:
    """At most Δ/90, so that a rounded B′ stays within 91Δ/90 of B, as Theorem C requires."""
    margin = zeta * epsilon / 4
    return fmpq(1, (90 * triple_count(model) * effective_horizon(model) ** 2 / margin).ceil())


def theorem_c_samples(model: Problem, margin: fmpq, sigma: fmpq, delta: fmpq) -> tuple[int, fmpq]:
    """The least N ≥ 2H³L/Δ², and e^−L, for the margin Δ and the largest noise σ."""
    n, m, H = triple_count(model), len(model.constraints), effective_horizon(model)
    events = 6 * (m + 1) * n * (10 * n * H / sigma) ** m
    return ceiling_of_logarithm(2 * H**3 / margin**2, events / delta), delta / events


def counted(model: Problem, targets: Targets, K: int | None) -> Formulas:
    """Theorem G's constants, which add no noise. K matters only beside a v of the user's.

    Sampling may use 97% of the room T, as e + e₀. B′ holds back e, rounded up to a thousandth of T,
    and T/100 for the rounding.
    """
    room, H = theorem_g_room(targets.epsilon, targets.zeta), effective_horizon(model)

    def root_of_N() -> arb:
        every, one = _theorem_g_roots(model, targets.delta)
        return (every + one) * H / (room * fmpq(97, 100))

    def thousandths() -> arb:
        every, one = _theorem_g_roots(model, targets.delta)
        # The share can be a whole number, which no ball would settle, so take its upper end.
        return (970 / (1 + one / every)).upper() if model.action_count > 1 else arb(485)

    N, margin = _ceiling(lambda: root_of_N() ** 2), room * fmpq(_ceiling(thousandths) + 10, 1000)
    delta1 = targets.delta / (2 * (len(model.constraints) + 1))
    return Formulas(N, K or 1, fmpq(0), fmpq(0), margin, delta1)


def theorem_g_room(epsilon: fmpq, zeta: fmpq) -> fmpq:
    """T: how much cost a policy can give up, and still be ε-optimal after errors of that size."""
    return zeta * epsilon / (1 + zeta)


def theorem_g_samples(model: Problem, delta: fmpq, e: fmpq, e0: fmpq) -> int:
    """The least N at which Theorem G bounds every policy's error by e, and one policy's by e₀."""
    H = effective_horizon(model)
    return max(
        _ceiling(lambda: (_theorem_g_roots(model, delta)[0] * H / e) ** 2),
        _ceiling(lambda: (_theorem_g_roots(model, delta)[1] * H / e0) ** 2),
    )


def _theorem_g_roots(model: Problem, delta: fmpq) -> tuple[arb, arb]:
    """√((L₀ + ln P)/2) and √(L₀/2), where the model has P deterministic policies."""
    states_with: Counter[int] = Counter()  # {number of actions: how many (step, state) have it}
    for layer, steps in Counter(model.layers).items():
        for first, stop in pairwise(layer.starts):
            states_with[stop - first] += steps
    ln_P = sum((count * arb(A).log() for A, count in states_with.items()), arb(0))
    L0 = arb(2 * (len(model.constraints) + 1) / delta).log()
    return ((L0 + ln_P) / 2).sqrt(), (L0 / 2).sqrt()


def ceiling_of_logarithm(factor: fmpq, x: fmpq) -> int:
    """max(1, ⌈factor · ln x⌉)."""
    return 1 if x <= 1 else _ceiling(lambda: arb(factor) * arb(x).log())


def _ceiling(number: Callable[[], arb]) -> int:
    """The ceiling of a number, from ever smaller balls around it.

    The number must be irrational or computed exactly, or this may never end.
    """
    precision = 128
    while True:
        with ctx.workprec(precision):
            ceiling = number().ceil().unique_fmpz()
        if ceiling is not None:
            return int(ceiling)
        precision *= 2
