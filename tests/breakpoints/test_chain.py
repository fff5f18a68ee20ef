"""The chain as data: the pieces, the optimal actions at one weight, and the plot."""

import pickle
from fractions import Fraction

import pytest
from hypothesis import given
from hypothesis import strategies as st

from exactcmdp import InputError, Row, build_model, frontier, load, optimal_at, perturb
from exactcmdp.errors import LimitReached
from exactcmdp.examples import example1
from exactcmdp.plots.chain import plot_chain
from exactcmdp.strategies import models
from exactcmdp.support import memory
from tests.support import action_table, value_vectors


@given(models(states=4, horizon=4, signs=True))
def test_a_piece_has_its_policys_values_in_the_users_signs(model):
    curve = pickle.loads(pickle.dumps(frontier(model, values=True)))
    for piece in curve.pieces:
        values = {pair: (value.reward, value.cost) for pair, value in piece.values.items()}
        assert values == value_vectors(action_table(model), piece.policy)


def test_pieces_in_json_and_text():
    model = build_model([Row("s", "idle"), Row("s", "work", 10**20, 1)], horizon=1, initial="s")
    assert "pieces" not in frontier(model).to_json()
    curve = frontier(model, values=True)
    assert curve.to_json()["pieces"][1] == {
        "from": f"1/{10**20 + 1}",
        "to": "1",
        "policy": [{"step": 1, "state": "s", "actions": {"work": "1"}}],
        "values": [{"step": 1, "state": "s", "reward": str(10**20), "cost": "1"}],
    }
    assert curve.summary().split()[-8:] == ["≈1e-20", "to", "1", "1", "s", "work", "1e+20", "1"]


def test_pieces_that_cannot_fit_are_refused_before_they_are_valued(monkeypatch):
    curve = frontier(
        load("builtin:random,states=10,actions=4,horizon=10,perturbed=true"), values=True
    )
    monkeypatch.setattr(memory, "free_bytes", lambda: 2**25)
    with pytest.raises(LimitReached, match="the values of all the pieces"):
        curve.to_json()


@given(models(constraints=st.integers(1, 3), signs=True), st.data())
def test_optimal_actions_are_those_of_the_textbook_induction(model, data):
    size = 1 + len(model.constraints)
    shares = data.draw(st.lists(st.integers(0, 2), min_size=size, max_size=size).filter(any))
    weight = [Fraction(share, sum(shares)) for share in shares]
    signs = [-1 if model.minimize else 1, *(1 if c.at_least else -1 for c in model.constraints)]
    best, found = {}, optimal_at(model, weight)
    for (step, state), actions in sorted(action_table(model).items(), reverse=True):
        scores = {
            action: sum(s * w * x for s, w, x in zip(signs, weight, payoffs, strict=True))
            + sum(p * best[step + 1, s] for s, p in moves.items())
            for action, (payoffs, moves) in actions.items()
        }
        best[step, state] = max(scores.values())
        expected = tuple(action for action in actions if scores[action] == best[step, state])
        assert found.actions[step, state] == expected
        assert found.policy[step, state] == {expected[0]: 1}


@pytest.mark.parametrize(
    ("weight", "cause"),
    [
        ("3/2", "not between 0 and 1"),
        ([1], "expected 2 number"),
        ([2, -1], "-1 is negative"),
        ([1, 1], "sum to 2"),
        ({"reward": 1}, "give a list"),
        ("half", "not a number"),
    ],
)
def test_a_bad_weight_is_named(weight, cause):
    with pytest.raises(InputError, match=f"weight: .*{cause}"):
        optimal_at(example1(2), weight)


def test_a_lambda_is_refused_with_several_constraints():
    with pytest.raises(InputError, match="give 3 number"):
        optimal_at(load("builtin:random,states=2,horizon=2,constraints=2"), "1/2")


def test_the_plot_has_a_line_a_piece_and_crosses_only_for_a_witness():
    def lines(model):
        return [list(line.get_ydata()) for line in plot_chain(model).axes[0].lines]

    chain = lines(perturb(example1(3)))
    assert len(chain) == 4 and all(
        list(entry) == sorted(entry) for entry in zip(*chain, strict=True)
    )
    _, _, first, _, second, _ = lines(example1(3))
    assert {int(a > b) - int(a < b) for a, b in zip(first, second, strict=True)} >= {-1, 1}
    with pytest.raises(InputError, match="values=True"):
        plot_chain(example1(3), frontier(example1(3)))
