"""The planner's short cuts, against plain rational arithmetic."""

from dataclasses import replace
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from exactcmdp import Row, build_model, load
from exactcmdp.arithmetic.column import Column
from exactcmdp.arithmetic.rationals import to_fmpq, to_rational
from exactcmdp.breakpoints.at_weight import optimal_actions
from exactcmdp.planning import backup, steps
from exactcmdp.planning.evaluation import totals
from exactcmdp.planning.floats import FloatBackup
from exactcmdp.planning.forward import forward_totals
from exactcmdp.planning.greedy import Planner
from exactcmdp.planning.valuations import Valuations
from exactcmdp.policy import Policy
from exactcmdp.strategies import models
from exactcmdp.support import memory

HAIR = Fraction(1, 10**400)


@pytest.mark.parametrize("route", ["arrays", "matrices", "matrices with long totals"])
@given(models(states=4, horizon=4, constraints=st.integers(0, 2), jitter=Fraction(1, 7)))
def test_forward_and_backward_totals_are_those_of_plain_evaluation(route, model):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(backup.ExactBackup, "_suits_flint", lambda *_: route != "arrays")
        patch.setattr(steps, "_WORD_BITS", 0 if "long" in route else 62)
        planner = Planner(model)
        choices = [np.array(layer.starts[1:]) - 1 for layer in model.layers]
        expected = list(map(to_fmpq, totals(model, Policy.from_rows(model, choices))))
        assert forward_totals(model, planner.steps, planner.valuations, choices) == expected
        assert planner.valuations.totals(model.start, planner.name(choices)) == expected


@given(models(horizon=6), st.lists(st.fractions(0, 3, max_denominator=4), min_size=6, max_size=6))
def test_passing_over_settled_steps_changes_no_policy(model, multipliers):
    planner = Planner(model)
    prefer = planner.best([1, 0])
    for mu in multipliers:
        *_, (_, _, plain) = planner.induct([1, -mu], prefer)
        prefer = planner.best([1, -mu], prefer)
        assert prefer == plain


def test_steps_that_agree_on_both_sides_are_passed_over(monkeypatch):
    rows = [Row("s", "take", h, 1, {"s": 1}, h) for h in range(1, 10)]
    planner = Planner(
        build_model([*rows, Row("s", "leave", next={"s": 1})], horizon=9, initial="s")
    )
    low = planner.best([2, -3], planner.best([1, 0]))
    planner.best([2, -9], low)  # both take at the steps from 5 on
    decided, errors = [], FloatBackup.row_errors
    monkeypatch.setattr(FloatBackup, "row_errors", lambda *a: decided.append(a[1]) or errors(*a))
    assert planner.totals(planner.best([2, -5], low)) == [sum(range(3, 10)), 7]
    assert decided == [3, 2, 1, 0]


def penalised(smoothing=0):
    model = load("builtin:random,states=8,actions=3,horizon=6")
    rows = [r._replace(reward=-(10**30)) if i % 7 == 3 else r for i, r in enumerate(model.rows())]
    model = build_model(rows, horizon=6, initial=model.initial)
    return replace(model, smoothing=to_rational(smoothing))


def test_a_penalty_does_not_blind_the_floats(monkeypatch):
    monkeypatch.setattr(Valuations, "optimal_among", None)
    assert all(len(best) == 1 for best in optimal_actions(penalised(), [1, -1]).values())


@pytest.mark.parametrize("smoothing", [0, Fraction(1, 3), HAIR])
def test_each_rows_error_stays_within_its_own_bound(smoothing):
    planner, weights = Planner(penalised(smoothing)), [Fraction(1, 3), Fraction(-2, 7)]
    floats, exact = planner.floats, Column.of(weights)
    rounded, choices = planner.scaled_weights(exact), [s.starts for s in planner.steps]
    tails, values, sizes = planner.tails(planner.name(choices)), None, None
    # The floats' scores are the true ones times a number that the reward's weight reveals.
    scale = Fraction(rounded[0]) / 2 ** floats.exponents[0] * 3 / int(exact.denominator)
    scale = Fraction(2) ** round(np.log2(float(scale))) * int(exact.denominator)
    for h in reversed(range(6)):
        q, sizes = floats.q(h, values), floats.sizes(h, rounded, sizes)
        lines = planner.valuations.q(h, tails[h + 1], planner.steps[h].rows).tolist()
        for line, score, bound in zip(lines, rounded @ q, floats.row_errors(h, sizes), strict=True):
            true = sum(w * int(x) for w, x in zip(weights, line, strict=True))
            assert (
                abs(Fraction(score) - scale * true / int(planner.valuations.denominator(h)))
                <= bound / 2
            )
        values, sizes = q[:, choices[h]], sizes[choices[h]]


def test_a_row_that_only_seems_worse_in_floats_is_kept():
    # In floats 0.1 + 0.2 > 0.3.
    rows = [
        Row("s", "in two parts", "0.1", next={"more": 1}, step=1),
        Row("s", "at once", Fraction(3, 10) + HAIR, next={"done": 1}, step=1),
        Row("more", "take", "0.2", step=2),
        Row("done", "rest", step=2),
    ]
    model = build_model(rows, horizon=2, initial="s")
    assert optimal_actions(model, [1, 0])[1, "s"] == ("at once",)


def test_a_row_that_only_seems_worse_through_underflow_is_kept():
    # Beside the penalty, 0.6 + 0.6 and 1.3 of the least float round to 2 and 1 of it.
    least = Fraction(2, 2**1074)
    rows = [
        Row("s", "in two parts", least * Fraction(3, 5), next={"more": 1}, step=1),
        Row("s", "at once", least * Fraction(13, 10), next={"done": 1}, step=1),
        Row("more", "take", least * Fraction(3, 5), step=2),
        Row("done", "rest", step=2),
        Row("done", "penalty", -1, step=2),
    ]
    model = build_model(rows, horizon=2, initial="s")
    assert optimal_actions(model, [1, 0])[1, "s"] == ("at once",)


@pytest.mark.parametrize(("in_use", "kept"), [(None, [0, 1, 2]), (2, [1, 2]), (1, [2])])
def test_only_the_policies_in_use_keep_their_values(monkeypatch, in_use, kept):
    monkeypatch.setattr(memory, "SMALL_BYTES", 100)
    model = load("builtin:random,states=3,actions=3,horizon=4")
    planner = Planner(model, in_use)
    choices = [[step.starts + action for step in planner.steps] for action in range(3)]
    policies = [planner.name(rows) for rows in choices]
    for policy in policies:
        planner.valuations.values(0, policy)
    assert [i for i, policy in enumerate(policies) if planner.valuations.knows(0, policy)] == kept
    expected = list(map(to_fmpq, totals(model, Policy.from_rows(model, choices[0]))))
    assert planner.valuations.totals(model.start, policies[0]) == expected
