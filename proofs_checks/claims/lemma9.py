"""Lemma 9: the empirical Bernstein inequality."""

import itertools
import math
from collections.abc import Mapping, Sequence
from fractions import Fraction
from functools import partial

from flint import arb
from numpy.random import SeedSequence

from proofs_checks.draws import DELTA, random_source
from proofs_checks.evidence import Calculation, Finding, Trials
from proofs_checks.facts import Comparison, ball, exceeds
from proofs_checks.lab import Claim, Lab

_LINEAR, _NO_LINEAR = Fraction(7, 3), Fraction(0)  # the second term's factor
_SIZES = (2, 5, 20, 100, 400)
_MEANS = tuple(Fraction(k, 100) for k in (1, 2, 5, 10, 25, 50))
_DELTAS = (Fraction(1, 100), DELTA, Fraction(1, 2), Fraction(9, 10))
_SAMPLES = 100
_LEAST_TRIALS = 100  # single trials may fail, and are cheap

_LAWS: dict[str, dict[Fraction, int]] = {  # {value: weight}
    "a fair coin": {Fraction(0): 1, Fraction(1): 1},
    "0, 1/2 and 1, weighted 90 : 9 : 1": {Fraction(0): 90, Fraction(1, 2): 9, Fraction(1): 1},
    "1 with probability 1/200, else 0": {Fraction(0): 199, Fraction(1): 1},
}


def is_outside(
    linear: Fraction, error: Fraction, variance: Fraction, n: int, delta: Fraction
) -> bool:
    """Whether an error passes √(2V̂ℓ/(n−1)) + linear·ℓ/(n−1), with ℓ = ln(2/δ)."""

    def radius() -> arb:
        rate = ball(2 / delta).log() / (n - 1)
        return (2 * ball(variance) * rate).sqrt() + ball(linear) * rate

    return exceeds(error, radius)


def coin_failure_probability(linear: Fraction, n: int, p: Fraction, delta: Fraction) -> Fraction:
    """The exact chance that the lemma's bound fails on coin flips, summed over the heads."""
    heads, tails = p.numerator, p.denominator - p.numerator
    weight = sum(
        math.comb(n, k) * heads**k * tails ** (n - k)
        for k in range(n + 1)
        if is_outside(linear, abs(Fraction(k, n) - p), Fraction(k * (n - k), n * n), n, delta)
    )
    return Fraction(weight, p.denominator**n)


def _fails(linear: Fraction, law: Mapping[Fraction, int], seed: SeedSequence) -> bool:
    drawn = random_source(seed).choices(range(len(law)), list(law.values()), k=_SAMPLES)
    counts = [drawn.count(i) for i in range(len(law))]

    def moment(weights: Sequence[int], power: int) -> Fraction:
        terms = (w * z**power for w, z in zip(weights, law, strict=True))
        return sum(terms, Fraction(0)) / sum(weights)

    mean = moment(counts, 1)
    error = abs(mean - moment(list(law.values()), 1))
    return is_outside(linear, error, moment(counts, 2) - mean**2, _SAMPLES, DELTA)


def _trials(lab: Lab) -> Trials:
    families = {name: partial(_fails, _LINEAR, law) for name, law in _LAWS.items()}
    name, rare = list(_LAWS.items())[-1]
    control = {f"no second term ({name})": partial(_fails, _NO_LINEAR, rare)}
    return Trials(
        f"Each trial draws {_SAMPLES} values at δ = {DELTA}. The radius is enclosed in a ball.",
        allowed=DELTA,
        families=lab.tally(families, _LEAST_TRIALS),
        controls=lab.controls(control, _LEAST_TRIALS),
    )


def _printed(lab: Lab) -> Finding:
    cases = list(itertools.product(_SIZES, _MEANS, _DELTAS))
    worst = max(coin_failure_probability(_LINEAR, n, p, delta) / delta for n, p, delta in cases)
    uncovered = coin_failure_probability(_NO_LINEAR, 20, _MEANS[0], DELTA)
    scan = Calculation(
        f"For a coin the failure probability is a finite sum. It is computed exactly in "
        f"{len(cases)} cases, with n from {_SIZES[0]} to {_SIZES[-1]}, the mean from {_MEANS[0]} "
        f"to {_MEANS[-1]}, and δ from {_DELTAS[0]} to {_DELTAS[-1]}.",
        steps=[Comparison("the largest failure probability, divided by δ", worst, "≤", 1)],
        controls=[
            Comparison(f"no second term, n = 20 and mean {_MEANS[0]}", uncovered, "≤", DELTA, "δ")
        ],
    )
    return Finding(
        "With probability 1 − δ, the mean of n independent values in [0, 1] is within "
        "√(2V̂ℓ/(n−1)) + 7ℓ/(3(n−1)) of its expectation, where V̂ is their variance and "
        "ℓ = ln(2/δ).",
        [_trials(lab), scan],
    )


def _repaired(lab: Lab) -> Finding:
    return Finding("The same: no repair touches it. These trials are new ones.", [_trials(lab)])


CLAIMS = (Claim("lemma9", "Lemma 9: the empirical Bernstein bound", _printed, _repaired),)
