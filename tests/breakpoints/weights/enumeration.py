"""The cells of a tiny model from a list of all its policies, with no cutting of polytopes."""

import json
import math
from fractions import Fraction
from itertools import combinations
from pathlib import Path

from flint import fmpq, fmpq_mat
from hypothesis import strategies as st

from exactcmdp import load
from exactcmdp.strategies import models
from tests.support import action_table, deterministic_policies, value_vectors

CASES = Path(__file__).parent
EXPECTED = json.loads((CASES / "expected.json").read_text("utf-8"))

_JITTER = st.sampled_from([0, 0, "1/7", "1e-30"])
small_models = st.one_of(
    models(constraints=2, states=2, horizon=2, signs=True, jitter=_JITTER),
    models(constraints=st.integers(2, 3), states=2, actions=2, signs=True, jitter=_JITTER),
)


def case(name):
    return load(CASES / f"{name}.json")


def dot(first, second):
    return sum(x * y for x, y in zip(first, second, strict=True))


def matrix(rows):
    return fmpq_mat([[fmpq(x.numerator, x.denominator) for x in row] for row in rows])


class Enumeration:
    """A policy is optimal at every (step, state) just where the sum of its values is greatest.

    So the vertices are among the points where m hyperplanes meet, each a side of the simplex or a
    tie between one policy and another that differs from it in one action.
    """

    def __init__(self, model):
        self.model, self.table = model, action_table(model)
        self.policies = list(deterministic_policies(self.table))
        self.vectors = [value_vectors(self.table, policy) for policy in self.policies]
        signs = [-1 if model.minimize else 1, *(1 if c.at_least else -1 for c in model.constraints)]
        self.sums = [
            tuple(sign * sum(v[i] for v in vector.values()) for i, sign in enumerate(signs))
            for vector in self.vectors
        ]
        regions = {
            own: self._vertices(i) for own, i in {s: i for i, s in enumerate(self.sums)}.items()
        }
        self.cells = {
            frozenset(points)
            for points in regions.values()
            if points and matrix(points).rank() == len(signs)
        }
        self.vertices = set().union(*self.cells)
        self.optimal = {weight: self.optimal_policies(weight) for weight in self.vertices}

    def _vertices(self, index):
        own, policy, size = self.sums[index], self.policies[index], len(self.sums[0])
        normals = {tuple(int(i == j) for j in range(size)) for i in range(size)}
        for other, sums in zip(self.policies, self.sums, strict=True):
            if sum(other[pair] != policy[pair] for pair in policy) == 1:
                normals.add(tuple(x - y for x, y in zip(own, sums, strict=True)))
        if any(max(normal) < 0 for normal in normals):
            return set()
        points = set()
        for chosen in combinations(normals, size - 1):
            system = matrix([*chosen, [1] * size])
            if system.det():
                solved = system.solve(matrix([[0]] * (size - 1) + [[1]])).entries()
                points.add(tuple(Fraction(int(x.p), int(x.q)) for x in solved))
        return {w for w in points if all(dot(normal, w) >= 0 for normal in normals)}

    def optimal_policies(self, weight):
        common = math.lcm(*(x.denominator for x in weight))
        scores = [dot(sums, [int(x * common) for x in weight]) for sums in self.sums]
        best = max(scores)
        return [i for i, score in enumerate(scores) if score == best]

    def optimal_actions(self, weight):
        optimal = [self.policies[i] for i in self.optimal_policies(weight)]
        return {
            pair: tuple(a for a in actions if any(a in policy[pair] for policy in optimal))
            for pair, actions in self.table.items()
        }

    def excess(self, weight):
        return sum(len(actions) - 1 for actions in self.optimal_actions(weight).values())
