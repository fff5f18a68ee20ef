"""Solving x = A·x + b by elimination, where A ≥ 0 and its powers tend to 0, for several b.

An unknown that few equations mention is substituted away, as in state elimination for Markov
chains. That leaves nothing of an acyclic system and a small dense core of a sparse one, which a
library solves. No pivot can be 0, because every pivot is 1 less a chance of returning, which is
discounted or not sure.

`lp.linear_system` solves any square system, for one b. For three b on random models of 200 and 500
states, it took 4 and 11 times as long as this, and on a 40 × 40 grid half as long.
"""

import heapq
from typing import TypeAlias

from flint import fmpq, fmpq_mat, fmpz

from exactcmdp.arithmetic.column import Column
from exactcmdp.arithmetic.rationals import common_denominator
from exactcmdp.support import progress
from exactcmdp.support.memory import require_room

# One unknown's right-hand side: {j: its entry of A}, and {~c: its entry of the c-th b}.
Equation: TypeAlias = dict[int, fmpq]

# Products that a substitution may take, for each unknown that is left. On 500 random states with 3
# successors each, an exact solve takes 0.60, 0.46 and 0.58 s at 0.3, 1 and 3, and 1.8 s without.
_WORK = 1.0
_ALWAYS_CHEAP = 32
_ROOM_CHECKS = 256  # unknowns between two checks that their values will fit


def _eliminate(equations: list[Equation]) -> tuple[list[int], list[int]]:
    """Substitute in place. Returns the unknowns that are left, and the others, last one first.

    It stops when the cheapest substitution takes more than `_WORK` products for each one left.
    """
    users: list[set[int]] = [set() for _ in equations]
    for i, equation in enumerate(equations):
        for j in equation:
            if j >= 0 and j != i:
                users[j].add(i)

    def products(i: int) -> int:
        return len(users[i]) * len(equations[i])

    queue = sorted((products(i), i) for i in range(len(equations)))
    left, removed = set(range(len(equations))), []
    for _ in progress.track(range(len(equations)), "eliminating"):
        cost, i = heapq.heappop(queue)
        while i not in left or cost != products(i):  # an entry that is out of date
            cost, i = heapq.heappop(queue)
        if cost > max(_WORK * len(left), _ALWAYS_CHEAP):
            break
        equation = equations[i]
        if loop := equation.pop(i, None):
            equation = equations[i] = {j: a / (1 - loop) for j, a in equation.items()}
        for user in users[i]:
            target = equations[user]
            factor = target.pop(i)
            for j, a in equation.items():
                target[j] = target[j] + factor * a if j in target else factor * a
        mentioned = [j for j in equation if j >= 0]
        for j in mentioned:
            users[j] |= users[i]
            users[j] -= {i, j}
        left.remove(i)
        removed.append(i)
        for j in users[i].union(mentioned):
            heapq.heappush(queue, (products(j), j))
    require_room(len(left) ** 2, 0, "the entries of a dense linear system")
    return sorted(left), removed[::-1]


def solve_exactly(equations: list[Equation], width: int) -> list[Column]:
    """The x of each of `width` vectors b, over one denominator. The equations are used up."""
    left, removed = _eliminate(equations)
    core, scale = [], fmpz(1)
    if left:
        rows = [[equations[i].get(j, 0) for j in left] for i in left]
        for position, row in enumerate(rows):
            row[position] -= 1
        sides = [[-equations[i].get(~c, 0) for c in range(width)] for i in left]
        numerators, scale = fmpq_mat(rows).solve(fmpq_mat(sides)).numer_denom()
        core = numerators.tolist()
    columns = []
    for c in range(width):
        # x·scale has short denominators, so these sums take no long gcd.
        x = {~other: fmpq(scale if other == c else 0) for other in range(width)}
        x |= {i: fmpq(row[c]) for i, row in zip(left, core, strict=True)}
        for done, i in enumerate(removed):
            x[i] = sum((a * x[j] for j, a in equations[i].items()), fmpq(0))
            if done % _ROOM_CHECKS == 0:  # each is held as a fraction, and then as an integer
                bits = max(x[i].height_bits(), scale.bit_length())
                require_room(3 * (width - c) * len(equations), bits, "the states' exact values")
        columns.append([x[i] for i in range(len(equations))])
    common = common_denominator(value.q for column in columns for value in column)
    return [
        Column(tuple(value.p * (common // value.q) for value in column), common * scale)
        for column in columns
    ]
