"""Expected values come from `lp_vertices`, which tries every basis of the LP."""

from fractions import Fraction

import pytest
from hypothesis import given, settings

from exactcmdp import InputError, Row, build_model
from exactcmdp.examples import example1
from exactcmdp.formats.json_model import model_from_document
from exactcmdp.learning.empirical import estimate
from exactcmdp.oracles.ordinary import ORACLES, highs, lowest_index
from exactcmdp.strategies import models
from tests.oracles.lp_vertices import graded, optimal_vertices, policies_of
from tests.support import WEATHER, flat_models


def test_lowest_index_is_the_lexicographically_greatest_optimal_vertex():
    several = []

    @settings(max_examples=150)
    @given(flat_models())
    def compare(model):
        vertices = optimal_vertices(model)
        policy = lowest_index(model)
        if not vertices:
            assert policy is None
            return
        assert dict(policy) in policies_of(max(vertices, key=lambda d: list(d.values())))
        several.append(len(vertices) > 2)

    compare()
    assert sum(several) > 30


def test_lowest_index_fills_example1_in_order_whatever_the_counts():
    for seed in range(5):
        policy = lowest_index(estimate(example1(9), 1000, seed=seed))
        shares = [policy[2, f"s{s}"].get("a1", 0) for s in range(1, 10)]
        assert policy[1, "start"] == {"a1": 1}
        assert shares == sorted(shares, reverse=True)
        assert len(policy.randomised) <= 1


@pytest.mark.parametrize("name", ORACLES)
def test_every_oracle_is_optimal_or_finds_the_model_infeasible(name):
    slack = Fraction(1, 10**9) if name == "highs" else 0
    statuses = set()

    @given(models(states=2, actions=2, signs=True))
    def compare(model):
        vertices, policy = optimal_vertices(model), ORACLES[name](model)
        statuses.add(policy is None)
        assert (policy is None) == (not vertices)
        if vertices:
            value, cost = graded(model, policy)
            assert abs(value - graded(model, policies_of(vertices[0])[0])[0]) <= slack
            assert any(model.constraints[0].admits(cost + x) for x in (slack, -slack))

    compare()
    assert statuses == {True, False}


def test_highs_keeps_its_rounding_error():
    # The exact optimum runs with probability 3/10 when wet, which no pair of floats gives.
    share = highs(model_from_document(WEATHER))[2, "wet"]["run"]
    assert 0 < abs(share - Fraction(3, 10)) < Fraction(1, 10**14)


def test_highs_takes_tiny_numbers_and_refuses_huge_ones():
    def bandit(reward):
        arms = [Row("s", "a", reward, 1), Row("s", "b", 1)]
        return build_model(arms, horizon=1, initial="s", budget=1)

    assert highs(bandit("1e-5000"))[1, "s"] == {"b": 1}
    with pytest.raises(InputError, match="HiGHS takes numbers below"):
        highs(bandit("1e5000"))
