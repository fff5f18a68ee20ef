"""`frontier` and `check` against the enumeration of every deterministic policy."""

import pickle
import random
from fractions import Fraction
from itertools import combinations, pairwise
from math import prod

import pytest

from exactcmdp import check, frontier
from exactcmdp.breakpoints import sweep
from exactcmdp.breakpoints.sweep import breakpoint_enclosures, smallest_breakpoint_gap
from exactcmdp.formats.json_model import model_from_document
from exactcmdp.planning.filters import filters_off
from tests.support import (
    action_table,
    deterministic_policies,
    from_start,
    tiny_document,
    tiny_model,
    value_vectors,
)

HAIRS = [0, 0, Fraction(1, 10**16), Fraction(1, 10**400)]


class Enumeration:
    """Every policy's vectors, and what is optimal at each λ where two of their lines meet."""

    def __init__(self, model):
        self.table = action_table(model)
        self.policies = list(deterministic_policies(self.table))
        self.vectors = [value_vectors(self.table, policy) for policy in self.policies]
        self.lines = {pair: {v[pair] for v in self.vectors} for pair in self.table}
        corners = {Fraction(0), Fraction(1)}
        for pair, lines in self.lines.items():
            for (r, c), (r2, c2) in combinations(lines, 2):
                if r + c != r2 + c2 and 0 < (x := (c - c2) / (r + c - r2 - c2)) < 1:
                    corners |= {x} if x * r - (1 - x) * c == self.best(pair, x) else set()
        self.points = sorted(corners)
        self.optimal = {x: self.optimal_at(x) for x in self.points}

    def best(self, pair, x):
        return max(x * r - (1 - x) * c for r, c in self.lines[pair])

    def optimal_at(self, x):
        best = {pair: self.best(pair, x) for pair in self.table}
        return [
            k
            for k, vector in enumerate(self.vectors)
            if all(x * r - (1 - x) * c == best[pair] for pair, (r, c) in vector.items())
        ]

    def ties(self, x):
        played = {
            pair: {action for k in self.optimal[x] for action in self.policies[k][pair]}
            for pair in self.table
        }
        return {pair: actions for pair, actions in played.items() if len(actions) > 1}

    def is_chain(self, indexes):
        for column in 0, 1:
            vectors = sorted({tuple(v[column] for v in self.vectors[k].values()) for k in indexes})
            if any(x > y for a, b in pairwise(vectors) for x, y in zip(a, b, strict=True)):
                return False
        return True


def with_a_twin_state(document, rng):
    """Copy the last step's first state, with its actions reversed, and send some rows there."""
    rows, H = document["rows"], document["horizon"]
    twins = [row | {"state": "twin"} for row in rows if (row["step"], row["state"]) == (H, "s0")]
    for row in [row for row in rows if row["step"] == H - 1 and rng.random() < 0.5]:
        moves = {"twin" if state == "s0" else state: p for state, p in row["next"].items()}
        rows.append(row | {"action": f"{row['action']} twin", "next": moves})
    return document | {"rows": rows + twins[::-1]}


def model_of(seed):
    document = tiny_document(seed, hair=HAIRS[seed % 4])
    if seed % 3 == 0:
        document = with_a_twin_state(document, random.Random(seed))
    return model_from_document(document)


def small_enough(seed):
    return prod(map(len, action_table(model_of(seed)).values())) <= 100


@pytest.mark.parametrize("seed", list(filter(small_enough, range(300))))
def test_sweep_agrees_with_enumeration(seed):
    model = model_of(seed)
    truth = Enumeration(model)
    curve = frontier(model)
    assert [point.lambda_ for point in curve.breakpoints] == truth.points[1:-1]
    for point in curve.breakpoints:
        assert point.optimal_policies == len(truth.optimal[point.lambda_])
        assert {(t.step, t.state): set(t.actions) for t in point.ties} == truth.ties(point.lambda_)

    inside = [truth.optimal_at((a + b) / 2)[0] for a, b in pairwise(truth.points)]
    corners = sorted({from_start(model, truth.vectors[k]) for k in inside})
    assert [(vertex.reward, vertex.cost) for vertex in curve.vertices] == corners
    for vertex, corner in zip(curve.vertices, corners, strict=True):
        assert from_start(model, value_vectors(truth.table, vertex.policy)) == corner

    most = max(map(len, truth.optimal.values()))
    is_chain = truth.is_chain({k for indexes in truth.optimal.values() for k in indexes})
    for entrywise in True, False:
        found = check(model, entrywise=entrywise)
        assert (found.lemma1.holds, found.lemma1.max_optimal_policies) == (most <= 2, most)
        assert found.lemma2.holds is is_chain
        assert found.breakpoint_count == len(curve.breakpoints)
        for lemma, size in (found.lemma1, 3), (found.lemma2, 2):
            assert (lemma.witness is None) == lemma.holds
            if lemma.witness:
                shown = {truth.policies.index(dict(policy)) for policy in lemma.witness.policies}
                assert len(shown) == size
                assert shown <= set(truth.optimal[lemma.witness.lambda_])
                assert lemma is found.lemma1 or not truth.is_chain(shown)

    gaps = [b - a for a, b in pairwise(truth.points[1:-1])]
    assert smallest_breakpoint_gap(model) == min(gaps, default=None)
    for (low, high), x in zip(breakpoint_enclosures(model), truth.points[1:-1], strict=True):
        assert low <= x <= high < low + 1e-9


@pytest.mark.parametrize("seed", range(60))
def test_filters_change_nothing(seed):
    hair = [0, Fraction(1, 2**52), Fraction(1, 3**700), Fraction(1, 7**2000)][seed % 4]
    model = tiny_model(seed, states=5, actions=4, horizon=6, hair=hair, signs=True)
    answers = frontier(model), check(model, entrywise=False)
    with filters_off():
        assert (frontier(model), check(model, entrywise=True)) == answers


@pytest.mark.parametrize("seed", range(60))
def test_windows_change_nothing(seed, monkeypatch):
    document = tiny_document(seed, states=5, actions=4, horizon=7, hair=HAIRS[seed % 4])
    model = model_from_document(with_a_twin_state(document, random.Random(seed)))

    def answers():
        curve = frontier(model)
        return curve, [vertex.policy for vertex in curve.vertices], check(model, entrywise=False)

    whole = answers()
    monkeypatch.setattr(sweep, "WINDOW_LINES", [1, 20, 50][seed % 3])
    assert answers() == whole


@pytest.mark.parametrize("seed", range(20))
def test_vertices_keep_the_users_signs(seed):
    model = tiny_model(seed, signs=True)
    vertices = pickle.loads(pickle.dumps(frontier(model))).vertices
    assert all(a.cost < b.cost for a, b in pairwise(vertices))
    for vertex in vertices:
        values = value_vectors(action_table(model), vertex.policy)
        assert from_start(model, values) == (vertex.reward, vertex.cost)
