"""The knapsacks against every optimal vertex of the LP, and against points inside the face."""

import itertools
from fractions import Fraction

import pytest

from exactcmdp import InputError, solve
from exactcmdp.examples import example1, gridworld
from exactcmdp.learning.empirical import estimate
from exactcmdp.learning.perturbation import apply_noise, draw_noise
from proofs_checks.example1 import extreme_policies
from tests.oracles.lp_vertices import graded, optimal_vertices, policies_of


def empirical_model(true, N, K, seed, budget):
    model = estimate(true, N, seed=seed).with_budget(budget)
    if K is None:
        return model
    return apply_noise(model, draw_noise(model, K, seed), v=f"1/{20 * K}", alpha="1/100")


@pytest.mark.parametrize("K", [None, 1, 2, 1000])
def test_the_extremes_are_those_of_all_optimal_vertices(K):
    mixes_the_first_step = 0
    for S, N, seed in itertools.product((1, 2, 3, 4), (1, 2, 7), range(6)):
        true = example1(S)
        budget = ("1/2", "399/800", "0", "1/3", "2/3", "1/4")[seed]
        empirical = empirical_model(true, N, K, seed, budget)
        policies = [p for vertex in optimal_vertices(empirical) for p in policies_of(vertex)]
        costs = [graded(true, policy)[1] for policy in policies]
        worst, best = extreme_policies(empirical)
        assert (graded(true, worst)[1], graded(true, best)[1]) == (max(costs), min(costs))
        for policy in (worst, best):
            assert graded(empirical, policy) == graded(empirical, policies[0])
        mixes_the_first_step += (1, "start") in worst.randomised
    if K == 1000:
        assert mixes_the_first_step


def test_no_mixture_of_first_actions_is_more_extreme():
    true, B = example1(3), Fraction(399, 800)
    steps = [Fraction(i, 4) for i in range(5)]
    for seed in range(8):
        empirical = empirical_model(true, 5, None, seed, B)
        worst, best = (graded(true, policy)[1] for policy in extreme_policies(empirical))
        first, second = (row.next for row in empirical.rows() if row.step == 1)
        checked = 0
        for q, x1, x2 in itertools.product(steps, repeat=3):
            p1, p2, p3 = (
                q * first.get(s, 0) + (1 - q) * second.get(s, 0) for s in ("s1", "s2", "s3")
            )
            if p3 and 0 <= (x3 := (B - p1 * x1 - p2 * x2) / p3) <= 1:
                assert best <= (x1 + x2 + x3) / 3 <= worst
                checked += 1
        assert checked


def test_states_never_sampled_are_free():
    # One sample leaves nine states unseen; the tenth takes the whole budget.
    true = example1(10)
    worst, best = extreme_policies(estimate(true, 1))
    assert (graded(true, worst)[1], graded(true, best)[1]) == (Fraction(19, 20), Fraction(1, 20))


def test_an_infeasible_estimate_has_no_policy():
    model = example1(2).with_budget(-1)
    assert solve(model).status == "infeasible"
    assert extreme_policies(model) is None


@pytest.mark.parametrize("model", [gridworld(), example1(2).with_budget(2)])
def test_other_models_are_refused(model):
    with pytest.raises(InputError, match="no estimate of Example 1"):
        extreme_policies(model)
