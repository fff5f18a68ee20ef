from fractions import Fraction

import pytest
from hypothesis import find, given
from hypothesis import strategies as st

from exactcmdp import InputError, check
from exactcmdp.strategies import models


def payoffs(model):
    for row in model.rows():
        yield row.reward
        yield from row.cost.values() if isinstance(row.cost, dict) else [row.cost]


@given(models(states=2, actions=4, horizon=5, constraints=3, smoothing=False))
def test_a_model_keeps_to_its_options(model):
    assert model.state_count <= 2 and model.action_count <= 4 and model.horizon <= 5
    assert [constraint.at_least for constraint in model.constraints] == [False] * 3
    assert not model.smoothing and not model.minimize
    assert all(0 <= x <= 1 and (12 * x).denominator == 1 for x in payoffs(model))


@given(models(stationary=True))
def test_a_stationary_model_has_one_set_of_rows(model):
    assert model.is_stationary or model.horizon == 1


@pytest.mark.parametrize(
    ("options", "wanted"),
    [
        ({}, lambda m: m.smoothing),
        ({}, lambda m: len(m.initial) > 1),
        ({}, lambda m: any(len(row.next or ()) > 1 for row in m.rows())),
        ({"signs": True}, lambda m: m.minimize and m.constraints[0].at_least),
        ({"constraints": st.integers(1, 3)}, lambda m: len(m.constraints) == 3),
        ({"jitter": "1e-30"}, lambda m: Fraction(-1, 10**30) in payoffs(m)),
        ({"jitter": st.sampled_from([0, 7])}, lambda m: 7 in payoffs(m)),
    ],
)
def test_each_option_is_reached(options, wanted):
    assert wanted(find(models(**options), wanted))


def test_a_counterexample_to_lemma_1_shrinks_to_the_least_there_is():
    # Three optimal policies take three rows, or two states with two each.
    model = find(models(), lambda m: not check(m).lemma1.holds)
    assert len(list(model.rows())) in (3, 4)


def test_a_bad_size_is_named():
    with pytest.raises(InputError, match="actions: 0 is less than 1"):
        models(actions=0)
