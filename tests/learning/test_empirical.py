from fractions import Fraction

import pytest
from hypothesis import given
from hypothesis import strategies as st

from exactcmdp import InputError, Row, build_model
from exactcmdp.examples import example1, gridworld
from exactcmdp.learning.empirical import estimate
from exactcmdp.strategies import models
from tests import support


def within_five_sigma(frequency, p, N):
    return (frequency * N).denominator == 1 and (frequency - p) ** 2 * N <= 25 * p * (1 - p)


@given(models(constraints=2), st.integers(0, 99), st.sampled_from([400, 10**20, 10**60]))
def test_frequencies_are_near_the_smoothed_truth(model, seed, N):
    sampled = estimate(model, N, rewards="bernoulli", seed=seed)
    assert sampled.smoothing == 0
    seen = support.action_table(sampled)
    for pair, actions in support.action_table(model).items():
        for action, (payoffs, moves) in actions.items():
            means, frequencies = seen[pair][action]
            assert sum(frequencies.values()) == sum(moves.values())
            assert all(within_five_sigma(frequencies[s], p, N) for s, p in moves.items())
            assert all(within_five_sigma(x, p, N) for x, p in zip(means, payoffs, strict=True))


def test_each_step_of_a_stationary_model_has_its_own_samples():
    model = gridworld()
    sampled = estimate(model, 10**20)
    first_rows = [layer.transitions[0].weights for layer in sampled.layers[:-1]]
    assert len(set(first_rows)) == model.horizon - 1
    assert [row[:4] for row in sampled.rows()] == [row[:4] for row in model.rows(per_step=True)]


def test_a_reward_and_a_cost_are_separate_coins():
    arms = [Row("s", arm, "1/2", "1/2") for arm in range(200)]
    sampled = estimate(build_model(arms, horizon=1, initial="s"), 1, rewards="bernoulli")
    assert {(row.reward, row.cost) for row in sampled.rows()} == {(0, 0), (0, 1), (1, 0), (1, 1)}


def test_the_seed_decides_the_estimate():
    model = example1(5)
    assert estimate(model, "1e6", seed=1) == estimate(model, 10**6, seed=1)
    assert estimate(model, 10**6, seed=1) != estimate(model, 10**6, seed=2)
    assert estimate(model, "exact") is model


@pytest.mark.parametrize("samples", [0, -3, Fraction(1, 2), "many", "1e99999", True])
def test_a_bad_number_of_samples_is_named(samples):
    with pytest.raises(InputError, match="samples"):
        estimate(example1(2), samples)


def test_a_coin_needs_a_probability():
    model = build_model([Row("s", "a", reward=2)], horizon=1, initial="s")
    assert estimate(model, 5) == model
    with pytest.raises(InputError, match="the reward is 2"):
        estimate(model, 5, rewards="bernoulli")
