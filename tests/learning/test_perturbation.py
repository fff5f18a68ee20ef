from collections import Counter
from fractions import Fraction

import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.random import SeedSequence

from exactcmdp import InputError, perturb
from exactcmdp.examples import example1, gridworld
from exactcmdp.learning.constants import parameters
from exactcmdp.learning.perturbation import apply_noise, draw_noise
from exactcmdp.strategies import models


@pytest.mark.filterwarnings("ignore::exactcmdp.InputWarning")
@given(models(constraints=st.integers(1, 3), signs=True, jitter=3), st.integers(0, 9))
def test_one_noise_enters_the_reward_and_every_cost_in_the_canonical_signs(model, seed):
    chosen = parameters(model, zeta="1/7")
    perturbed = perturb(model, zeta="1/7", seed=seed)
    levels = [level for step in draw_noise(model, chosen.K, seed) for level in step]
    before, after = (m.canonical().rows(per_step=True) for m in (model, perturbed))
    for old, new, level in zip(before, after, levels, strict=True):
        noise = level * chosen.v
        named = isinstance(old.cost, dict)
        cost = {k: x - noise for k, x in old.cost.items()} if named else old.cost - noise
        assert new == old._replace(reward=old.reward + noise, cost=cost)
    assert perturbed.smoothing == 1 - (1 - chosen.alpha) * (1 - model.smoothing)
    assert (perturbed.constraints, perturbed.minimize) == (model.constraints, model.minimize)


def test_the_steps_of_a_stationary_model_share_transitions_and_no_noise():
    model = gridworld()
    perturbed = perturb(model)
    pairs = zip(model.rows(per_step=True), perturbed.rows(), strict=True)
    noise = [new.reward - old.reward for old, new in pairs]
    assert len(set(noise)) == len(noise)
    assert all(layer.transitions is model.layers[0].transitions for layer in perturbed.layers)


def test_the_noise_is_uniform_on_its_grid():
    counts = Counter(list(draw_noise(example1(1500), 3, 0))[1])
    assert sorted(counts) == [1, 2, 3] and all(abs(n - 1000) < 100 for n in counts.values())
    K = 3 * 2**500
    levels = list(draw_noise(example1(1500), K, 0))[1]
    assert abs(sum(levels) / (K * len(levels)) - 1 / 2) < 0.02
    assert abs(sum(level % 2 for level in levels) - 1500) < 110


def test_a_seed_can_be_used_again():
    model, sequence = example1(2), SeedSequence(5)
    assert perturb(model, seed=sequence) == perturb(model, seed=sequence) == perturb(model, seed=5)
    first, second = sequence.spawn(2)
    assert perturb(model, seed=first) != perturb(model, seed=second)


def test_a_model_without_a_budget_needs_only_zeta():
    perturbed = perturb(example1(2).with_budget(None), zeta=1, grid=1)
    assert (perturbed.budget, perturbed.smoothing) == (None, Fraction(1, 20_000))


def test_noise_that_would_exhaust_memory_is_refused():
    with pytest.raises(InputError, match=r"4 GiB.*--grid"):
        perturb(gridworld(horizon=100), grid="1e1999999")
    with pytest.raises(InputError, match=r"digits.*--grid"):
        perturb(gridworld(horizon=10**6))


@pytest.mark.parametrize("noise", [[[1, 1]], [[1, 1], [1]], [[1, 1], [1, 1], []]])
def test_noise_of_the_wrong_shape_is_refused(noise):
    with pytest.raises(InputError, match="noise"):
        apply_noise(example1(1), noise, v=1, alpha=0)
