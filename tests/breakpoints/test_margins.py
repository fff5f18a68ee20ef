"""Every margin of the sweep's filters is needed: each test here fails without one of them."""

import copy
import random
from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest
from flint import arb, ctx, fmpq

from exactcmdp import Row, build_model, check, frontier, load
from exactcmdp.arithmetic.rationals import to_fmpq
from exactcmdp.breakpoints.sweep import filters, fixed_point
from exactcmdp.breakpoints.sweep import windows as sweep
from exactcmdp.breakpoints.sweep.comparisons import Comparisons
from exactcmdp.breakpoints.sweep.filters import FloatFilter
from exactcmdp.breakpoints.sweep.points import Point
from exactcmdp.breakpoints.sweep.windows import Sweep
from exactcmdp.planning.backup import ExactBackup
from exactcmdp.planning.filters import filters_off

CLOSE_CALLS = sorted((Path(__file__).parent / "close_calls").glob("*.json"))


def unfiltered(model):
    with filters_off():
        return frontier(model).breakpoints


def arms(*payoffs):
    rows = [Row("s", i, reward, cost) for i, (reward, cost) in enumerate(payoffs)]
    return build_model(rows, horizon=1, initial="s")


def coarse_model(seed, payoff=lambda rng: Fraction(rng.randint(0, 6), 6), size=3):
    """Full of ties and near ties, with thirds that no binary fraction holds."""
    rng = random.Random(seed)
    rows = [
        Row(s, a, payoff(rng), payoff(rng), {s: "1/3", (s + rng.randint(1, 2)) % size: "2/3"}, step)
        for step in range(1, size + 2)
        for s in range(size)
        for a in range(4)
    ]
    return build_model(rows, horizon=size + 1, initial=0)


@pytest.fixture
def floats_off_by(monkeypatch):
    """Make the floats as wrong as a stated bound allows, and tell the filter that bound."""

    def arrange(size, rounding_too=True):
        rng = np.random.default_rng(0)

        def blurred(window, step, floats):
            floats = copy.copy(floats)
            floats.error = floats.error * rounding_too + size
            q = window.q + size * rng.choice([-1, 1], window.q.shape)
            return FloatFilter(window._replace(q=q), step, floats)

        monkeypatch.setattr(sweep, "FloatFilter", blurred)
        monkeypatch.setattr(Comparisons, "note_close_call", lambda *_: None)

    return arrange


@pytest.mark.parametrize("path", CLOSE_CALLS, ids=lambda path: path.stem)
def test_models_that_floats_and_midpoints_get_wrong(path):
    model = load(path)
    assert frontier(model).breakpoints == unfiltered(model)


@pytest.mark.parametrize("size", [2**-5, 2**-8, 2**-20])
@pytest.mark.parametrize("seed", range(8))
def test_any_floats_within_their_bound_give_the_same_answer(seed, size, floats_off_by):
    model = coarse_model(seed)
    expected = unfiltered(model)
    floats_off_by(size)
    assert frontier(model).breakpoints == expected


@pytest.mark.parametrize("size", [0, 2**-10])
def test_a_crossing_is_enclosed(size, floats_off_by):
    # With size 0 these floats are exact, so only the division rounds: up for 1/10, down for 1/3.
    floats_off_by(size, rounding_too=False)
    for reward in range(1, 30):
        point = Sweep(arms((0, 0), (reward, 1)), "a test").points[1]
        assert point.low <= Fraction(1, reward + 1) <= point.high


@pytest.mark.parametrize("error", [0, 2**-10])
def test_the_drift_bounds_what_a_row_gains(error, floats_off_by, monkeypatch):
    errors, bound = [], filters.drift
    monkeypatch.setattr(filters, "drift", lambda *a: errors.append(a[1]) or bound(*a))
    floats_off_by(error, rounding_too=False)
    Sweep(arms((0, 0), (1, 1)), "a test")
    slopes, widths = np.random.default_rng(0).random((50, 2)), np.linspace(0.1, 0.9, 50)
    drifts = bound(slopes, errors[0], widths, np.array([0]))[:, 0]
    for (a, b), width, drift in zip(slopes, widths, drifts, strict=True):
        assert Fraction(width) * (abs(Fraction(a) - Fraction(b)) + 2 * Fraction(error)) <= drift


def rounded_apart(now=Fraction(1, 10), later=Fraction(2, 10)):
    """A tie at λ = 1 alone, where nothing drifts: rounded, the two parts may miss their sum."""
    rows = [
        Row("s", "now", now + later, 0, {"poor": 1}, step=1),
        Row("s", "later", now, "1/7", {"rich": 1}, step=1),
        Row("poor", "stay", 0, step=2),
        Row("rich", "stay", later, step=2),
    ]
    return build_model(rows, horizon=2, initial="s")


def blurred_tie(unit):
    """Both steps tie at λ = 1/3, but the last one's payoffs are tiny, so its λ is ill known."""
    rows = [
        Row("s", "idle", next={"s": 1}, step=1),
        Row("s", "work", "2/3", "1/3", {"s": 1}, step=1),
        Row("s", "idle", 1, 1, step=2),
        Row("s", "work", 1 + 2 * unit, 1 + unit, step=2),
    ]
    return build_model(rows, horizon=2, initial="s")


def test_a_tie_at_a_blurred_point_survives():
    assert check(blurred_tie(Fraction(1, 7**10))).lemma1.max_optimal_policies == 4


def with_penalties(model, column):
    """Each state gains a copy of its first action, with a penalty of 10³⁰ and some gain."""
    rows = list(model.rows(per_step=True))
    for i, row in enumerate({(row.step, row.state): row for row in rows[::-1]}.values()):
        gain = 5 + Fraction(i**2, 7)
        reward, cost = (-(10**30), -gain) if column == "reward" else (gain, 10**30)
        rows.append(row._replace(action="rash", reward=row.reward + reward, cost=row.cost + cost))
    return build_model(rows, horizon=model.horizon, initial=model.initial)


@pytest.mark.parametrize("column", ["reward", "cost"])
def test_ties_survive_beside_a_penalty(column):
    for model in *map(coarse_model, range(4)), blurred_tie(Fraction(1, 7**10)):
        model = with_penalties(model, column)
        assert frontier(model).breakpoints == unfiltered(model)


def test_a_tie_at_an_end_survives_beside_a_penalty():
    for k in range(1, 11):
        model = with_penalties(rounded_apart(later=Fraction(k, 11)), "reward")
        *_, at_one = Sweep(model, "a test", balanced=True).stops()
        assert at_one.optimal_policies == 2


@pytest.mark.parametrize("column", ["reward", "cost"])
def test_floats_alone_decide_beside_a_penalty(column, monkeypatch):
    model = with_penalties(load("builtin:random,states=4,actions=3,horizon=4"), column)
    expected = len(unfiltered(model))
    monkeypatch.setattr(ExactBackup, "backup", lambda *_: pytest.fail("floats did not decide"))
    assert len(Sweep(model, "a test", balanced=True).points) == expected + 2


def test_without_the_drift_the_sweep_fails_and_does_not_hang(monkeypatch):
    # Nearly parallel lines cross in a wide enclosure, at whose low end a flatter line leads.
    hair = Fraction(1, 10**15)
    model = arms((0, 0), (2, 1), (2 + hair, 1 + hair))
    assert len(frontier(model).breakpoints) == 2
    monkeypatch.setattr(filters, "drift", lambda *_: 0)
    with pytest.raises(AssertionError, match="more corners than lines"):
        frontier(model)


@pytest.mark.parametrize("value", [Fraction(1, 10), Fraction(1, 3)])
def test_a_ball_tightens_the_floats_outwards(value):
    point = Point(0.0, 1.0)
    with ctx.workprec(128):
        point._tighten(arb(to_fmpq(value)))
    assert value - 1e-15 < point.low <= value <= point.high < value + 1e-15


def test_a_wide_ball_is_not_taken_for_its_midpoint():
    point = Point(0.0, 1.0)
    point._tighten(arb(0.5, 0.25))
    assert point.low <= 0.25 < 0.75 <= point.high


@pytest.mark.parametrize("bits", [None, 128])
def test_enclosures_are_of_the_models_own_lambda(bits):
    swept = Sweep(arms((0, 0), (10**20, 7)), "a test", balanced=True)
    low, high = swept.enclosure(swept.points[1], bits)
    assert low < fmpq(7, 10**20 + 7) < high < low * (1 + fmpq(1, 2 ** ((bits or 53) - 15)))


@pytest.fixture
def short_fixed_point(monkeypatch):
    monkeypatch.setattr(sweep, "Comparisons", fixed_point.FixedPointComparisons)
    monkeypatch.setattr(fixed_point, "_MOST_BITS", 1)


@pytest.mark.parametrize("seed", range(10))
def test_fixed_point_keeps_every_tie(seed, short_fixed_point, monkeypatch):
    model = coarse_model(seed)
    found = frontier(model).breakpoints
    monkeypatch.undo()
    assert found == unfiltered(model)


def test_fixed_point_keeps_a_tie_at_an_end(short_fixed_point):
    assert check(rounded_apart()).lemma1.max_optimal_policies == 2


def test_fixed_point_keeps_a_tie_at_a_blurred_point(short_fixed_point):
    # A third step puts both ties before the last step, which fixed point leaves to the balls.
    rows = [row._replace(next={"s": 1}) for row in blurred_tie(Fraction(1, 7**20)).rows()]
    model = build_model([*rows, Row("s", "stay", step=3)], horizon=3, initial="s")
    assert check(model).lemma1.max_optimal_policies == 4


@pytest.mark.parametrize("penalty", [-(10**30), 10**30])
def test_penalties_in_both_columns_are_settled_in_bulk(penalty, monkeypatch):
    def payoff(rng):
        return Fraction(rng.randrange(10**6), 10**6) + penalty * (rng.random() < 0.1)

    model = coarse_model(0, payoff, size=7)
    expected = unfiltered(model)
    backups, backup = [], ExactBackup.backup
    monkeypatch.setattr(ExactBackup, "backup", lambda *a: backups.append(1) or backup(*a))
    assert check(model, entrywise=False).breakpoint_count == len(expected)
    in_bulk = len(backups)
    assert frontier(model).breakpoints == expected
    backups.clear()
    monkeypatch.setattr(Comparisons, "note_close_call", lambda *_: None)
    check(model, entrywise=False)
    assert 3 * in_bulk < len(backups)
