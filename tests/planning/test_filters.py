"""Each precision proves or passes on what it cannot."""

from fractions import Fraction

import pytest
from hypothesis import given
from hypothesis import strategies as st

from exactcmdp import Row, build_model, check, frontier, load, perturb, solve
from exactcmdp.breakpoints.sweep.envelope import Envelope
from exactcmdp.lemmas import chains
from exactcmdp.planning.backup import ExactBackup
from exactcmdp.planning.filters import EXACT, filters_off
from exactcmdp.strategies import models

LONG = Fraction(1, 3**12_000)  # makes the exact numbers long enough for three sizes of ball


@pytest.fixture
def precisions_used(monkeypatch):
    used, backup = set(), ExactBackup.backup

    def recording(self, h, rows, following, precision=EXACT):
        used.add(precision)
        return backup(self, h, rows, following, precision)

    monkeypatch.setattr(ExactBackup, "backup", recording)
    return used


def two_breakpoints(gap):
    """State x changes its action at λ = 1/3 + LONG, and state y `gap` later."""
    rows = [Row("s", "go", next={"x": "1/2", "y": "1/2"}, step=1)]
    for state, at in ("x", Fraction(1, 3) + LONG), ("y", Fraction(1, 3) + LONG + gap):
        rows += [Row(state, "idle", step=2), Row(state, "work", 1 - at, at, step=2)]
    return build_model(rows, horizon=2, initial="s")


@pytest.mark.parametrize(
    ("gap_bits", "precisions"),
    [
        (30, set()),
        (80, {128}),
        (300, {128, 512}),
        (1329, {128, 512, 2048}),
        (9000, {128, 512, 2048, EXACT}),
    ],
)
def test_each_precision_passes_on_what_it_cannot_prove(gap_bits, precisions, precisions_used):
    model = two_breakpoints(Fraction(1, 2**gap_bits))
    found = check(model, entrywise=False)
    assert (found.lemma1.holds, found.lemma2.holds, found.breakpoint_count) == (True, True, 2)
    assert precisions_used == precisions
    first, second = frontier(model).breakpoints
    assert (first.ties[0].state, second.lambda_ - first.lambda_) == ("x", Fraction(1, 2**gap_bits))


def test_only_integers_can_prove_a_tie(precisions_used):
    found = check(two_breakpoints(0), entrywise=False)
    assert (found.lemma1.max_optimal_policies, found.lemma2.holds) == (4, False)
    assert EXACT in precisions_used


def test_the_switch_leaves_only_integers(precisions_used):
    with filters_off():
        assert check(two_breakpoints(Fraction(1, 2**30)), entrywise=False).lemma1.holds
    assert precisions_used == {EXACT}


HAIRS = [Fraction(1, 2**bits) + Fraction(1, 7**2000) for bits in (50, 54, 100, 400)]


@given(models(states=4, actions=4, horizon=5, jitter=st.sampled_from(HAIRS)))
def test_balls_decide_as_integers_do(model):
    answers = check(model, entrywise=False), frontier(model)
    with filters_off():
        assert (check(model, entrywise=False), frontier(model)) == answers


@pytest.mark.parametrize(
    "source", ["builtin:random,states=6,actions=3,horizon=6", "builtin:gridworld"]
)
def test_the_switch_changes_nothing_at_the_true_constants(source):
    model = perturb(load(source))
    answers = solve(model), check(model), frontier(model)
    with filters_off():
        assert (solve(model), check(model), frontier(model)) == answers


def test_lemma_2_can_hold_where_lemma_1_fails_until_the_cap(monkeypatch):
    # Gaps that halve make the 2⁸ vectors at λ = 1/2 a chain, like the binary numbers.
    rows = [
        Row("s", action, size, size, {"s": 1}, step)
        for step in range(1, 9)
        for action, size in (("0", 0), ("1", 2**step))
    ]
    model = build_model(rows, horizon=8, initial="s")
    assert (check(model).lemma1.max_optimal_policies, check(model).lemma2.holds) == (256, True)
    monkeypatch.setattr(chains, "MAX_VECTORS", 100)
    assert check(model).lemma2.holds is None


@pytest.mark.parametrize("unit", [Fraction(10**20), Fraction(1, 10**400)], ids=["huge", "tiny"])
def test_the_unit_of_the_rewards_does_not_blind_the_floats(unit, precisions_used):
    # Arm i earns i units for a cost of 2ⁱ, so it meets arm i + 1 where λ·unit = (1−λ)·2ⁱ.
    model = build_model([Row("s", i, i * unit, 2**i) for i in range(6)], horizon=1, initial="s")
    assert check(model, entrywise=False).breakpoint_count == 5
    assert not precisions_used
    curve = frontier(model)
    assert [b.lambda_ for b in curve.breakpoints] == [k / (k + unit) for k in (1, 2, 4, 8, 16)]
    assert [(v.cost, v.reward) for v in curve.vertices] == [(2**i, i * unit) for i in range(6)]


@pytest.mark.parametrize("sign", [1, -1], ids=["monotone", "alternating"])
def test_converging_breakpoints_are_settled_a_cluster_at_a_time(sign, monkeypatch):
    def moves(lean):
        return {"x": Fraction(1, 2) + lean, "y": Fraction(1, 2) - lean}

    rows = [
        Row("x", "rest", 0, 0, moves(Fraction(sign, 100))),
        Row("x", "work", 2, 3, moves(Fraction(sign, 50))),
        Row("y", "rest", 1, 0, moves(0)),
    ]
    model = build_model(rows, horizon=60, initial="x")
    with filters_off():
        expected = frontier(model).to_json()
    assert frontier(model).to_json() == expected
    calls, settle = [], Envelope._settle
    monkeypatch.setattr(Envelope, "_settle", lambda *a: calls.append(1) or settle(*a))
    assert check(model, entrywise=False).breakpoint_count == 60
    assert len(calls) <= 5 * 60  # one for each step and earlier breakpoint would be 1,770
