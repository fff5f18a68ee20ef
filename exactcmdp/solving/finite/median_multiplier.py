"""A second guess at the multipliers, for when floats cannot tell the breakpoints apart.

In a stationary model, one state's breakpoints at successive steps converge geometrically. The
master mixes two policies that disagree at many of them. Its multiplier is their mean, so it follows
the largest and settles only a few steps a round. We go by their rank instead: if the master gives
the second policy a share of 30%, we try the multiplier at which 30% of the disputed pairs take its
side. That only suggests a policy, and decides nothing.
"""

from collections.abc import Mapping, Sequence
from itertools import combinations
from operator import mul

import numpy as np
from flint import fmpq, fmpz

from exactcmdp.arithmetic.column import Column
from exactcmdp.planning.greedy import Planner
from exactcmdp.planning.steps import Indexes

_FEW = 4  # fewer disputes are left to the multipliers of the master
_SAMPLES = 101  # they fix the rank to 1%, for a small part of the time of a round
_MANY_STEPS = 100  # in dispute. With fewer, the first exact round usually proves the proposal.
_PROBES = 7  # the latest disputes, which show in what order they change sides
_PULL = 1 / 32  # of the rank towards the median, so that the next guess lands on the other side


def median_weights(
    planner: Planner, shares: Mapping[int, fmpq], weights: Sequence[fmpq], rounds: int
) -> list[fmpq] | None:
    """`weights`, with one moved to lie among the points where two policies' actions tie."""
    if not rounds and len(planner.steps) < _MANY_STEPS:
        return None
    choices = {policy: planner.choices(policy) for policy in shares}
    disputes = {(a, b): list(planner.differences(a, b)) for a, b in combinations(shares, 2)}
    (first, second), pairs = max(disputes.items(), key=lambda d: len(d[1]), default=((0, 0), []))
    if len(pairs) < _FEW or (not rounds and len({h for h, _ in pairs}) < _MANY_STEPS):
        return None
    # From the last step back, as values are computed. An odd stride sees alternating signs alike.
    sample = [
        (h, np.array([choices[first][h][state], choices[second][h][state]]))
        for h, state in pairs[:: -(len(pairs) // _SAMPLES | 1)]
    ]
    gains = _gains(planner, first, sample[:_PROBES])
    moved = max(range(1, len(weights)), key=lambda i: abs(gains[0][i]))
    if not gains[0][moved]:
        return None
    rising = gains[0][moved] > 0  # a higher weight favours the second policy
    # A tie depends on the later steps. If those change sides first, `second` has them right.
    ties, _ = _ties(gains, weights, moved)
    later = second if (ties[0] < sorted(ties)[len(ties) // 2]) == rising else first
    ties, bits = _ties(_gains(planner, later, sample), weights, moved)
    if len(ties) < 2:
        return None
    ties.sort()
    rank = float(shares[second if rising else first] / (shares[first] + shares[second]))
    below = min(int((rank + _PULL * (1 - 2 * rank)) * (len(ties) - 1)), len(ties) - 2)
    if ties[below] == ties[below + 1]:  # a true tie, at which the master is already
        return None
    between = _shortest_between(ties[below], ties[below + 1])
    return [*weights[:moved], fmpq(between, fmpz(1) << bits), *weights[moved + 1 :]]


def _gains(
    planner: Planner, policy: int, sample: Sequence[tuple[int, Indexes]]
) -> list[list[fmpz]]:
    """What the second of each two rows gains over the first, by column, if `policy` follows."""
    tails = planner.tails(policy)
    values = (planner.valuations.q(h, tails[h + 1], rows) for h, rows in sample)
    return [(theirs - mine).tolist() for mine, theirs in values]


def _ties(
    gains: Sequence[Sequence[fmpz]], weights: Sequence[fmpq], moved: int
) -> tuple[list[fmpz], int]:
    """The moved weight at which each gain is 0, as integers over 2^bits, and those bits."""
    others = Column.of([0 if i == moved else w for i, w in enumerate(weights)])
    bits = 2 * max(gain[moved].bit_length() for gain in gains)
    rests = ((sum(map(mul, others.numerators, gain), fmpz(0)), gain[moved]) for gain in gains)
    return [(-rest << bits) // (slope * others.denominator) for rest, slope in rests if slope], bits


def _shortest_between(low: fmpz, high: fmpz) -> fmpz:
    """A number near their middle that ends in many zero bits, so that the weight is short."""
    spare = max(0, (high - low).bit_length() - 3)
    return (low + high) >> (spare + 1) << spare
