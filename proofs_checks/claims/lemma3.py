"""Lemma 3: a chain of vectors has few distinct roundings."""

from collections.abc import Sequence
from fractions import Fraction
from functools import partial
from random import Random

from numpy.random import SeedSequence

from proofs_checks.draws import random_source
from proofs_checks.evidence import Calculation, Finding, Trials
from proofs_checks.facts import Comparison
from proofs_checks.lab import NEVER, Claim, Lab

Vector = tuple[Fraction, ...]


def bound(S: int, H: int, epsilon1: Fraction) -> Fraction:
    return 2 * S * H**2 / epsilon1 + 1


def roundings(vectors: Sequence[Vector], epsilon1: Fraction) -> int:
    return len({tuple(x // epsilon1 for x in vector) for vector in vectors})


def climb(rng: Random, entries: int, H: int, stride: Fraction, start: Fraction) -> list[Vector]:
    """A chain from `start` to `start` + 2H in every entry. Each move raises one entry."""
    moves = [i for i in range(entries) for _ in range(2 * H // stride)]
    rng.shuffle(moves)
    chain = [(start,) * entries]
    for i in moves:
        chain.append((*chain[-1][:i], chain[-1][i] + stride, *chain[-1][i + 1 :]))
    return chain


def _fails(
    seed: SeedSequence,
    stride: Fraction = Fraction(1),
    start: Fraction = Fraction(0),
    A: int = 1,
    chains: int = 1,
) -> bool:
    rng = random_source(seed)
    S, H, epsilon1 = rng.randint(2, 3), rng.randint(1, 2), Fraction(2, rng.randint(2, 5))
    vectors = [
        tuple(x - start for x in vector)
        for _ in range(chains)
        for vector in climb(rng, S * A * H, H, stride * epsilon1, start)
    ]
    return roundings(vectors, epsilon1) > bound(S, H, epsilon1)


def _trials(lab: Lab, start: Fraction) -> Trials:
    return Trials(
        f"Each trial draws S, H and ε₁, climbs from {start} to {start} + 2H in every entry, one "
        "entry at a time in a random order, and counts the distinct roundings.",
        allowed=NEVER,
        families=lab.tally(
            {
                f"strides of {stride} × ε₁": partial(_fails, stride=stride, start=start)
                for stride in (Fraction(1), Fraction(2, 3))
            }
        ),
        controls=lab.controls(
            {
                "two chains at once, so no total order": partial(_fails, start=start, chains=2),
                "vectors of SAH entries, with A = 2": partial(_fails, start=start, A=2),
            }
        ),
    )


def _printed(lab: Lab) -> Finding:
    S, H, epsilon1 = 2, 2, Fraction(1, 2)
    count = roundings(climb(Random(0), S * H, H, epsilon1, Fraction(0)), epsilon1)
    most = bound(S, H, epsilon1)
    tightness = Calculation(
        "The bound is tight: a chain with S = H = 2 and strides of ε₁ = 1/2 attains it.",
        steps=[Comparison("distinct roundings", count, "=", most, "the bound")],
        controls=[Comparison("against a bound smaller by one", count, "≤", most - 1)],
    )
    return Finding(
        "Round a totally ordered set of vectors in [0, 2H] down to multiples of ε₁. At most "
        "2SH²/ε₁ + 1 distinct vectors are left. The lemma writes SAH for their length, but the "
        "order and the rounding are defined on SH entries only, so we read SH.",
        [_trials(lab, Fraction(0)), tightness],
    )


def _repaired(lab: Lab) -> Finding:
    return Finding(
        "The same for vectors of SH entries in any interval of length 2H, shifted to [0, 2H] "
        "first. Lemma 4 needs that, because perturbed costs can be negative.",
        [_trials(lab, Fraction(-1, 100))],
    )


CLAIMS = (Claim("lemma3", "Lemma 3: a chain has few roundings", _printed, _repaired),)
