"""`frontier` and `check` against the enumeration of every deterministic policy."""

import pickle
from fractions import Fraction
from itertools import combinations, pairwise
from math import prod

import numpy as np
import pytest
from hypothesis import HealthCheck, assume, given, settings
from hypothesis import strategies as st

from exactcmdp import check, frontier, load, optimal_at
from exactcmdp.breakpoints.sweep import windows as sweep
from exactcmdp.breakpoints.sweep.fixed_point import FixedPointComparisons
from exactcmdp.breakpoints.sweep.schedule import StepSchedule
from exactcmdp.breakpoints.sweep.windows import breakpoint_enclosures, smallest_breakpoint_gap
from exactcmdp.formats.json_model import model_document, model_from_document
from exactcmdp.planning.filters import filters_off
from exactcmdp.strategies import models
from tests.support import (
    action_table,
    deterministic_policies,
    from_start,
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


def with_a_twin_state(model, rng):
    """Copy the last step's first state, with its actions reversed, and send some rows there."""
    document = model_document(model)
    rows, H = document["rows"], document["horizon"]
    twins = [row | {"state": "twin"} for row in rows if (row["step"], row["state"]) == (H, "s0")]
    for row in [row for row in rows if row["step"] == H - 1 and rng.random() < 0.5]:
        moves = {"twin" if state == "s0" else state: p for state, p in row["next"].items()}
        rows.append(row | {"action": f"{row['action']} twin", "next": moves})
    return model_from_document(document | {"rows": rows + twins[::-1]})


def with_twins(**sizes):
    plain = models(jitter=st.sampled_from(HAIRS), **sizes)
    return plain | st.builds(with_a_twin_state, plain, st.randoms(use_true_random=False))


@settings(max_examples=100, suppress_health_check=list(HealthCheck))
@given(with_twins())
def test_sweep_agrees_with_enumeration(model):
    assume(prod(map(len, action_table(model).values())) <= 100)
    truth = Enumeration(model)
    curve = frontier(model, values=True)
    assert [point.lambda_ for point in curve.breakpoints] == truth.points[1:-1]
    for point in curve.breakpoints:
        assert point.optimal_policies == len(truth.optimal[point.lambda_])
        assert {(t.step, t.state): set(t.actions) for t in point.ties} == truth.ties(point.lambda_)

    inside = [truth.optimal_at((a + b) / 2)[0] for a, b in pairwise(truth.points)]
    corners = sorted({from_start(model, truth.vectors[k]) for k in inside})
    assert [(vertex.reward, vertex.cost) for vertex in curve.vertices] == corners
    for vertex, corner in zip(curve.vertices, corners, strict=True):
        assert from_start(model, value_vectors(truth.table, vertex.policy)) == corner

    assert [(piece.from_, piece.to) for piece in curve.pieces] == list(pairwise(truth.points))
    for piece, k in zip(curve.pieces, inside, strict=True):
        assert {pair: (v.reward, v.cost) for pair, v in piece.values.items()} == truth.vectors[k]
        assert value_vectors(truth.table, piece.policy) == truth.vectors[k]
    for x in truth.points:
        best = optimal_at(model, x)
        assert {(t.step, t.state): set(t.actions) for t in best.ties} == truth.ties(x)
        assert truth.policies.index(dict(best.policy)) in truth.optimal[x]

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


def answers(model, entrywise=False):
    curve = frontier(model)
    return curve, [vertex.policy for vertex in curve.vertices], check(model, entrywise=entrywise)


LONG_HAIRS = st.sampled_from([0, Fraction(1, 2**52), Fraction(1, 3**700), Fraction(1, 7**2000)])


@given(models(states=5, actions=4, horizon=6, jitter=LONG_HAIRS, signs=True))
def test_filters_change_nothing(model):
    filtered = answers(model)
    with filters_off():
        assert answers(model, entrywise=True) == filtered


@settings(max_examples=25)
@given(with_twins(states=5, actions=4, horizon=7), st.sampled_from([1, 20, 50]), st.booleans())
def test_windows_and_fixed_point_change_nothing(model, lines, fixed):
    whole = answers(model)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(sweep, "WINDOW_LINES", lines)
        if fixed:
            patch.setattr(sweep, "Comparisons", FixedPointComparisons)
        assert answers(model) == whole


@settings(max_examples=25)
@given(models(states=4, horizon=5, signs=True), st.randoms(use_true_random=False))
def test_vertices_keep_the_users_signs_in_any_order_of_reading(model, rng):
    curve, table = frontier(model), action_table(model)
    for vertex in rng.sample(curve.vertices, len(curve.vertices)):
        values = value_vectors(table, vertex.policy)
        assert from_start(model, values) == (vertex.reward, vertex.cost)
    assert all(a.cost < b.cost for a, b in pairwise(curve.vertices))
    assert pickle.loads(pickle.dumps(frontier(model))) == curve


@pytest.mark.parametrize("options", [",perturbed=true", ",branching=2"])
def test_vertices_from_their_neighbours_are_their_policies_totals(options):
    model = load(f"builtin:random,states=5,actions=3,horizon=5{options}")
    curve, table = frontier(model), action_table(model)
    assert len(curve.vertices) > 5
    for vertex in curve.vertices:
        assert from_start(model, value_vectors(table, vertex.policy)) == (
            vertex.reward,
            vertex.cost,
        )
    # Neighbouring vertices are equally good at a breakpoint.
    pairs = pairwise(curve.vertices)
    corners = {(b.cost - a.cost) / (b.reward + b.cost - a.reward - a.cost) for a, b in pairs}
    assert corners <= {point.lambda_ for point in curve.breakpoints}


def test_a_summary_computes_only_the_digits_that_it_shows():
    curve = frontier(load("builtin:random,states=8,actions=4,horizon=6"))
    assert f"{len(curve.vertices) - 12} more" in curve.summary()
    assert sum(not callable(vars(vertex)["cost"]) for vertex in curve.vertices) == 12


def test_a_state_that_switches_twice_takes_its_latest_row():
    pieces, states, rows = np.array([[1, 2, 3], [0, 1, 0], [7, 8, 2]])
    schedule = StepSchedule(0, np.array([0, 5]), pieces, states, rows, np.zeros(4, int))
    assert [schedule.rows_on(i).tolist() for i in range(4)] == [[0, 5], [7, 5], [7, 8], [2, 8]]


def test_progress_counts_up_to_its_total(monkeypatch):
    refined, seen, refine = [], [], sweep.Sweep._refine

    def track(items, label, total=None):
        for item in items:
            yield item
            seen.extend([len(refined)] * (label == "sweeping λ"))

    monkeypatch.setattr(sweep.progress, "track", track)
    monkeypatch.setattr(sweep.Sweep, "_refine", lambda *a: refined.append(refine(*a)))
    sweep.Sweep(load("builtin:random,states=2,horizon=20"), "a test")
    # The last 10 of 20 steps are 55 of 210 parts of the work.
    assert (len(seen), seen[25], seen[-1]) == (100, 10, 20)
