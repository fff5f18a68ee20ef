"""The optimal vertices of a tiny model's LP, found by trying every set of columns as a basis."""

import itertools
from fractions import Fraction

from flint import fmpq_mat

from exactcmdp.arithmetic.rationals import to_fmpq, to_rational
from tests.support import action_table, from_start, value_vectors


def optimal_vertices(model):
    """Each is {(step, state, action): occupancy}, with the keys in the model's order."""
    table = action_table(model)
    keys = [(*pair, action) for pair in table for action in table[pair]]
    m = len(model.constraints)
    matrix = [
        [
            ((h, s) == (step, state)) - (table[h, s][a][1].get(state, 0) if h + 1 == step else 0)
            for h, s, a in keys
        ]
        + [0] * m
        for step, state in table
    ]
    rhs = [model.initial.get(state, 0) if step == 1 else 0 for step, state in table]
    for i, constraint in enumerate(model.constraints):
        slack = [(j == i) * constraint.sign for j in range(m)]
        matrix.append([table[h, s][a][0][i + 1] for h, s, a in keys] + slack)
        rhs.append(constraint.budget)
    matrix = [[to_fmpq(x) for x in row] for row in matrix]
    target = fmpq_mat([[to_fmpq(b)] for b in rhs])

    values = {}
    for basis in itertools.combinations(range(len(keys) + m), len(rhs)):
        square = fmpq_mat([[row[j] for j in basis] for row in matrix])
        if square.det() and min(x := square.solve(target).entries()) >= 0:
            solution = dict(zip(basis, map(to_rational, x), strict=True))
            d = tuple(solution.get(j, 0) for j in range(len(keys)))
            value = sum(p * table[h, s][a][0][0] for p, (h, s, a) in zip(d, keys, strict=True))
            values[d] = -value if model.minimize else value
    best = max(values.values(), default=None)
    return [dict(zip(keys, d, strict=True)) for d, value in values.items() if value == best]


def policies_of(vertex):
    """Every policy with this occupancy that is deterministic where it never goes."""
    pairs = {}
    for (step, state, action), d in vertex.items():
        pairs.setdefault((step, state), {})[action] = d
    options = [
        [{a: Fraction(d) / sum(shares.values()) for a, d in shares.items() if d}]
        if any(shares.values())
        else [{action: 1} for action in shares]
        for shares in pairs.values()
    ]
    return [dict(zip(pairs, choice, strict=True)) for choice in itertools.product(*options)]


def graded(model, policy):
    """(value, cost, …) by the textbook recursion."""
    return from_start(model, value_vectors(action_table(model), policy))
