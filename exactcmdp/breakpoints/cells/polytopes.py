"""Polytopes inside the weight simplex, in integers: cutting one, and its volume.

This is the double description method. A polytope is the list of its corners, and each corner knows
which inequalities are tight there. That is all the geometry that is needed: a face is the set of
corners at which some inequalities are all tight.
"""

import math
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import cache, reduce
from operator import mul
from typing import NamedTuple, TypeAlias

from flint import fmpq, fmpz, fmpz_mat

from exactcmdp.errors import LimitReached

# Only many constraints reach these. docs/lemmas.md has examples, with their times.
MAX_CORNERS = 5_000
MAX_FACES = 50_000

# A weight as coprime integers. Divided by their sum, they are a point of the simplex.
Ray: TypeAlias = tuple[fmpz, ...]


class Corner(NamedTuple):
    ray: Ray
    tight: int  # a bit for each inequality that is an equality here


Polytope: TypeAlias = Sequence[Corner]


def simplex(size: int) -> Polytope:
    """All the weights with `size` entries. Bit i stands for wᵢ ≥ 0."""
    return [
        Corner(tuple(fmpz(int(i == j)) for j in range(size)), (1 << size) - 1 - (1 << i))
        for i in range(size)
    ]


def clip(polytope: Polytope, normal: Sequence[fmpz], bit: int) -> Polytope:
    """The part where normal·w ≥ 0, or no corners if that has no volume.

    `normal` is not zero, and `bit` marks this inequality at the corners where it is tight.

    >>> [corner.ray for corner in clip(simplex(3), [fmpz(1), fmpz(-2), fmpz(0)], 8)]
    [(1, 0, 0), (0, 0, 1), (2, 1, 0)]
    """
    slacks = [(corner, sum(map(mul, normal, corner.ray))) for corner in polytope]
    inside = [(corner, slack) for corner, slack in slacks if slack > 0]
    if not inside:
        return []
    kept = [corner for corner, _ in inside]
    kept += [Corner(corner.ray, corner.tight | bit) for corner, slack in slacks if not slack]
    # Along an edge, at least m − 1 inequalities are tight that are not tight everywhere.
    least = _tight_everywhere(polytope).bit_count() + len(normal) - 2
    for outer, excess in ((corner, -slack) for corner, slack in slacks if slack < 0):
        for inner, slack in inside:
            shared = inner.tight & outer.tight
            if shared.bit_count() >= least and _is_edge(polytope, shared):
                ray = [slack * x + excess * y for x, y in zip(outer.ray, inner.ray, strict=True)]
                divisor = reduce(fmpz.gcd, ray)
                kept.append(Corner(tuple(x // divisor for x in ray), shared | bit))
        if len(kept) > MAX_CORNERS:
            raise LimitReached(f"one cell passes the cap of {MAX_CORNERS:,} vertices")
    return kept


def _tight_everywhere(polytope: Polytope) -> int:
    return reduce(int.__and__, (corner.tight for corner in polytope))


def _is_edge(polytope: Polytope, tight: int) -> bool:
    """Whether the face where these inequalities are tight has just two corners."""
    return sum(corner.tight & tight == tight for corner in polytope) == 2


def volume(polytope: Polytope) -> fmpq:
    """Its share of the simplex.

    >>> volume(clip(simplex(3), [fmpz(1), fmpz(-2), fmpz(0)], 8))
    1/3
    """
    rays = [corner.ray for corner in polytope]
    everywhere = _tight_everywhere(polytope)
    tight_at = set(corners_by_bit(corner.tight ^ everywhere for corner in polytope).values())

    # A face is a set of corners, as bits. It is cut into pyramids, from its first corner to each
    # facet that lacks it. Faces recur: with 12 constraints, there are too many simplices to list.
    @cache
    def measure(face: int, rank: int) -> tuple[list[Ray], fmpq]:
        """Rays that span the face, and its volume in units of their determinant."""
        if measure.cache_info().misses > MAX_FACES:
            raise LimitReached(f"the volume of one cell passes the cap of {MAX_FACES:,} faces")
        own = [rays[i] for i in bits_of(face)]
        if len(own) == rank:
            return own, fmpq(1, math.prod(map(sum, own)))
        parts = {face & corners for corners in tight_at} - {face}
        facets = [a for a in parts if not any(a != b and a & b == a for b in parts)]
        bases = [measure(facet, rank - 1) for facet in facets if not facet & face & -face]
        spans = [fmpz_mat([own[0], *span]) for span, _ in bases]
        if rank < len(own[0]):  # any map that is one-to-one on the face keeps the ratios
            spans = [span * spans[0].transpose() for span in spans]
        sizes = [abs(span.det()) for span in spans]
        total = sum(size * units for size, (_, units) in zip(sizes, bases, strict=True))
        return [own[0], *bases[0][0]], fmpq(total) / (sizes[0] * sum(own[0]))

    span, units = measure((1 << len(rays)) - 1, len(rays[0]))
    return units * abs(fmpz_mat(span).det())


def corners_by_bit(tight: Iterable[int]) -> Counter[int]:
    """For each inequality, the corners at which it is tight: bit i stands for `tight`'s i-th."""
    tight_at: Counter[int] = Counter()
    for i, bits in enumerate(tight):
        for bit in bits_of(bits):
            tight_at[bit] |= 1 << i
    return tight_at


def bits_of(mask: int) -> Iterator[int]:
    """The places of the bits that are set, increasing."""
    while mask:
        lowest = mask & -mask
        yield lowest.bit_length() - 1
        mask ^= lowest
