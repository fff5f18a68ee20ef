"""A second guess at the multipliers, for when floats cannot tell the breakpoints apart.

In a stationary model, one state's breakpoints at successive steps converge geometrically. The
master's multiplier is a mean of those still in doubt, so it follows the largest and settles only a
few steps a round. Their median settles half. It only suggests a policy, and decides nothing.
"""

from collections.abc import Sequence
from itertools import combinations

import numpy as np
from flint import fmpq

from exactcmdp.planning.greedy import Planner
from exactcmdp.planning.steps import Indexes

_SAMPLES = 15


def median_weights(
    planner: Planner, policies: Sequence[int], weights: Sequence[fmpq]
) -> list[fmpq] | None:
    """`weights`, with one moved to the median of the points where two policies' actions tie."""
    choices = {policy: planner.choices(policy) for policy in policies}
    disputes = {(a, b): _differences(choices[a], choices[b]) for a, b in combinations(policies, 2)}
    (first, second), pairs = max(disputes.items(), key=lambda d: len(d[1]), default=((0, 0), []))
    if len(pairs) < _SAMPLES:
        return None
    tails = planner.tails(first)
    gains = []
    for h, state in pairs[:: len(pairs) // _SAMPLES]:
        rows = np.array([choices[first][h][state], choices[second][h][state]])
        mine, theirs = planner.valuations.q(h, tails[h + 1], rows)
        gains.append((theirs - mine).tolist())
    moved = max(range(1, len(weights)), key=lambda i: abs(gains[0][i]))
    others = [(i, w) for i, w in enumerate(weights) if i != moved]
    ties = sorted(-sum(w * g[i] for i, w in others) / g[moved] for g in gains if g[moved])
    return [*weights[:moved], ties[len(ties) // 2], *weights[moved + 1 :]] if ties else None


def _differences(first: Sequence[Indexes], second: Sequence[Indexes]) -> list[tuple[int, int]]:
    steps = enumerate(zip(first, second, strict=True))
    return [(h, state) for h, (a, b) in steps for state in np.flatnonzero(a != b).tolist()]
