"""The exact chance that Lemma 1 fails on Example 1, and the least K that keeps it within δ.

The lemma holds just if the two noises of step 1 differ, and no two states of step 2 have the same
difference between their two noises. That is a birthday problem: S differences are drawn, and each
is d·v with probability p_d = (K − |d|)/K². They are distinct with probability S!·e_S(p), where e_S
is the elementary symmetric polynomial.
"""

import math

from flint import fmpq, fmpq_poly, fmpz

from exactcmdp.arithmetic.rationals import Number, Rational, to_count, to_rational
from exactcmdp.errors import InputError, located


def failure_probability(states: int, K: int) -> Rational:
    """The chance that Lemma 1 fails on Example 1, for any noise of at most 1 and any smoothing.

    >>> failure_probability(2, 2)
    11/16
    """
    with located("states"):
        S = to_count(states, least=1)
    with located("K"):
        K = to_count(K, least=1)
    # The power sums of K − |d|, by Faulhaber's formula, so that a large K costs nothing.
    sums = [fmpq(2 * K - 1)]
    for j in range(1, S + 1):
        bernoulli = fmpq_poly.bernoulli_poly(j + 1)
        sums.append(2 * (bernoulli(K) - bernoulli(0)) / (j + 1) + K**j)
    elementary = [fmpq(1)]
    for k in range(1, S + 1):  # Newton's identities
        terms = ((-1) ** (j - 1) * elementary[k - j] * sums[j] for j in range(1, k + 1))
        elementary.append(sum(terms, fmpq(0)) / k)
    distinct = math.factorial(S) * elementary[S] / fmpz(K) ** (2 * S)
    return to_rational(1 - (1 - fmpq(1, K)) * distinct)


def least_grid(states: int, delta: Number) -> int:
    """The least K at which Lemma 1 fails on Example 1 with probability at most δ.

    A larger K spreads p more evenly, which can only make a repeat less likely. So bisection works.

    >>> least_grid(8, "1/10")
    188
    """
    with located("delta"):
        allowed = to_rational(delta)
        if not 0 < allowed < 1:
            raise InputError(f"{allowed} is not strictly between 0 and 1")
    low, high = 0, 1
    while failure_probability(states, high) > allowed:
        low, high = high, 2 * high
    while high - low > 1:
        middle = (low + high) // 2
        low, high = (
            (middle, high) if failure_probability(states, middle) > allowed else (low, middle)
        )
    return high
