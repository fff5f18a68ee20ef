"""Lemma 3: a chain of vectors has few distinct roundings."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from fractions import Fraction
from functools import partial
from random import Random

from numpy.random import SeedSequence
from sympy.utilities.iterables import multiset_permutations

from proofs_checks.draws import random_source
from proofs_checks.evidence import Enumeration, Finding, Search, Slip
from proofs_checks.facts import Comparison
from proofs_checks.lab import NEVER, Claim, Lab

Vector = tuple[Fraction, ...]


def bound(S: int, H: int, epsilon1: Fraction) -> Fraction:
    return 2 * S * H**2 / epsilon1 + 1


def roundings(vectors: Sequence[Vector], epsilon1: Fraction) -> int:
    return len({tuple(x // epsilon1 for x in vector) for vector in vectors})


def _chain(moves: Sequence[int], entries: int, stride: Fraction, start: Fraction) -> list[Vector]:
    chain = [(start,) * entries]
    for i in moves:
        chain.append((*chain[-1][:i], chain[-1][i] + stride, *chain[-1][i + 1 :]))
    return chain


def climb(rng: Random, entries: int, H: int, stride: Fraction, start: Fraction) -> list[Vector]:
    """A chain from `start` to `start` + 2H in every entry. Each move raises one entry."""
    moves = [i for i in range(entries) for _ in range(2 * H // stride)]
    rng.shuffle(moves)
    return _chain(moves, entries, stride, start)


def every_climb(entries: int, H: int, stride: Fraction, start: Fraction) -> Iterator[list[Vector]]:
    for moves in multiset_permutations([*range(entries)] * (2 * H // stride)):
        yield _chain(moves, entries, stride, start)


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


def _search(lab: Lab, start: Fraction) -> Search:
    return Search(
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


def _most(
    name: str, S: int, epsilon1: Fraction, stride: Fraction, start: Fraction, A: int = 1
) -> Comparison:
    """The most roundings of any climb at H = 1, against the lemma's bound."""
    climbs = every_climb(S * A, 1, stride, start)
    most = max(
        roundings([tuple(x - start for x in v) for v in chain], epsilon1) for chain in climbs
    )
    return Comparison(name, most, "≤", bound(S, 1, epsilon1), "the bound")


def _every_chain(start: Fraction) -> Enumeration:
    cases = (
        (2, Fraction(1, 2), Fraction(1, 2)),
        (2, Fraction(1), Fraction(2, 3)),
        (3, Fraction(1), Fraction(1)),
    )
    steps = [
        _most(
            f"the most roundings at S = {S}, ε₁ = {unit} and strides of {stride}",
            S,
            unit,
            stride,
            start,
        )
        for S, unit, stride in cases
    ]
    return Enumeration(
        "At H = 1, every order of the moves is listed. No smaller bound would hold.",
        steps,
        controls=[replace(steps[0], bound=steps[0].bound - 1, bound_name="the bound less 1")],
    )


def _printed(lab: Lab) -> Finding:
    zero, one = Fraction(0), Fraction(1)
    slip = Slip(
        "The lemma gives its vectors SAH entries, but Definition 4 and the rounding are defined on "
        "SH. Here S = H = ε₁ = 1 and A = 2.",
        premises=[],
        conclusion=_most("the most roundings with SAH entries", 1, one, one, zero, A=2),
        control=_most("with SH entries", 1, one, one, zero),
        meaning="The paper writes SAH for the SH entries of a vector.",
    )
    return Finding(
        "Round a totally ordered set of vectors in [0, 2H] down to multiples of ε₁. At most "
        "2SH²/ε₁ + 1 distinct vectors are left. They have SH entries, as in Definition 4.",
        [_search(lab, zero), _every_chain(zero), slip],
    )


def _repaired(lab: Lab) -> Finding:
    start = Fraction(-1, 100)
    return Finding(
        "The same for vectors of SH entries in any interval of length 2H, shifted to [0, 2H] "
        "first. Lemma 4 needs that, because perturbed costs can be negative.",
        [_search(lab, start), _every_chain(start)],
    )


CLAIMS = (Claim("lemma3", "Lemma 3: a chain has few roundings", _printed, _repaired),)
