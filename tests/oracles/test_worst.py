"""Expected values come from `lp_vertices`, which tries every basis of the LP."""

from fractions import Fraction

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from exactcmdp import InputError, Row, build_model, learn, solve
from exactcmdp.examples import example1, gridworld
from exactcmdp.learning.empirical import estimate
from exactcmdp.oracles.worst import cost_range, worst_oracle
from tests.oracles.lp_vertices import graded, optimal_vertices, policies_of
from tests.support import flat_models


@pytest.mark.parametrize("constraints", [1, 2])
def test_the_extremes_are_those_of_all_optimal_vertices(constraints):
    wide = []

    @settings(max_examples=150)
    @given(flat_models(constraints=constraints, actions=2), st.sampled_from([2, 30]))
    def compare(true, samples):
        empirical = estimate(true, samples, seed=0)
        found = cost_range(empirical, true, constraint=true.constraints[-1].name)
        vertices = optimal_vertices(empirical)
        if not vertices:
            assert found is None
            return
        policies = [policy for vertex in vertices for policy in policies_of(vertex)]
        costs = sorted(graded(true, policy)[-1] for policy in policies)
        if true.constraints[-1].at_least:
            costs.reverse()
        assert (found.best.cost, found.worst.cost) == (costs[0], costs[-1])
        assert found.complete
        assert found.vertices <= len(vertices)  # twin actions count once
        for end in (found.worst, found.best):
            assert dict(end.policy) in policies
            assert graded(true, end.policy)[-1] == end.cost
        wide.append(costs[0] != costs[-1])

    compare()
    assert sum(wide) > 10


def detour(lands_on, first_cost):
    rows = [
        Row("start", "a", first_cost, first_cost, {"s": 1}, 1),
        Row("start", "b", 0, 0, {lands_on: 1}, 1),
        Row("s", "on", 1, 1, step=2),
        Row("s", "off", step=2),
        Row("t", "off", step=2),
    ]
    return build_model(rows, horizon=2, initial="start", budget=1)


def test_a_point_inside_the_face_can_beat_every_vertex():
    # With q on a and x on `on`, the face is q + x = 1 and the true cost is q·x.
    empirical, true = detour("s", 1), detour("t", 0)
    found = cost_range(empirical, true)
    assert (found.worst.cost, found.worst.exact, found.complete) == (0, False, True)
    half = Fraction(1, 2)
    inside = {(1, "start"): {"a": half, "b": half}, (2, "s"): {"on": half, "off": half}}
    inside[2, "t"] = {"off": 1}
    assert graded(empirical, inside) == (solve(empirical).value, 1)
    assert graded(true, inside)[1] == Fraction(1, 4)
    assert (found.best.cost, found.best.exact) == (0, True)


def test_the_figure_is_exact_where_the_true_cost_is_linear():
    found = cost_range(detour("s", 1), detour("s", "1/3"))
    assert (found.worst.cost, found.best.cost) == (1, Fraction(1, 3))
    assert found.worst.exact and found.best.exact


def test_the_cap_stops_the_search_and_says_so():
    true = example1(4)
    empirical = estimate(true, 101)
    # Each first action has 2⁴ base policies and 4·2³ with an extra row; both at once have 2⁴.
    whole, cut = (cost_range(empirical, true, cap=cap) for cap in (112, 111))
    assert whole.complete and not cut.complete and not cut.worst.exact
    first = cost_range(empirical, true, cap=1)
    assert whole.best.cost <= first.best.cost <= first.worst.cost <= whole.worst.cost


def test_a_long_horizon_and_twin_actions_cost_little():
    rows = [Row("s", action, 1, 1, {"s": 1}) for action in "abc"]
    model = build_model(rows, horizon=1100, initial="s", budget=1100)
    found = cost_range(model, model, cap=1)
    assert (found.worst.cost, found.worst.exact) == (1100, True)


def test_ties_that_cannot_matter_are_not_searched():
    true = gridworld()
    found = cost_range(estimate(true, 1000), true, cap=50)
    assert found.worst.exact and found.worst.cost == found.best.cost


def test_learn_takes_the_worst_oracle():
    true = example1(4)
    options = {"samples": 100, "perturb": False}
    worst = learn(true, oracle=worst_oracle(true), **options)
    assert worst.cost > learn(true, oracle="lowest-index", **options).cost


@pytest.mark.parametrize(
    ("true", "options", "message"),
    [
        (example1(3), {}, "state 's3', action 'a1' is only in the true model"),
        (example1(2), {"cap": 0}, "cap: 0 is less than 1"),
        (example1(2), {"constraint": "fuel"}, "constraint: name one"),
        (build_model([Row("s", "a")], horizon=1, initial="s"), {}, "horizon 2, and the true one 1"),
    ],
)
def test_bad_input(true, options, message):
    with pytest.raises(InputError, match=message):
        cost_range(example1(2), true, **options)
