"""A tie is carried from point to point only where it truly lasts."""

import random
from fractions import Fraction

import numpy as np
import pytest

from exactcmdp import Row, build_model, frontier
from exactcmdp.breakpoints.sweep import lines, windows
from exactcmdp.breakpoints.sweep.comparisons import Comparisons
from exactcmdp.breakpoints.sweep.lasting import LastingTies
from exactcmdp.planning.filters import filters_off

HAIR = Fraction(1, 10**30)


def fork(left, right, points=12, horizon=3):
    """State s chooses between two corridors, which end in these (reward, cost) arms.

    Other states put a breakpoint at each multiple of 1/`points`.
    """
    rows = [Row("s", side, next={side: 1}, step=1) for side in ("left", "right")]
    for side, arms in ("left", left), ("right", right):
        rows += [Row(side, "on", next={side: 1}, step=step) for step in range(2, horizon)]
        # Each has a bad arm of its own, or the quotient would merge the two.
        rows += [Row(side, i, *arm, step=horizon) for i, arm in enumerate([*arms, (-len(side), 9)])]
    for k in range(1, points):
        rows += [Row(k, "idle", step=horizon), Row(k, "work", points - k, k, step=horizon)]
    return build_model(rows, horizon=horizon, initial="s")


def arm(at, size=1):
    """It beats doing nothing above λ = `at`."""
    return size * (1 - Fraction(at)), size * Fraction(at)


def agrees(model):
    with filters_off():
        expected = frontier(model)
    return frontier(model) == expected


@pytest.fixture(autouse=True)
def floats_only(monkeypatch):
    monkeypatch.setattr(Comparisons, "note_close_call", lambda *_: None)


def test_a_lasting_tie_is_proved_at_two_points(monkeypatch):
    asked, q = set(), Comparisons.q

    def recording(self, h, tail, *rest):
        asked.add((h, tail))
        return q(self, h, tail, *rest)

    monkeypatch.setattr(Comparisons, "q", recording)
    curve = frontier(fork([(0, 0)], [(0, 0)], points=50))
    assert [point.optimal_policies for point in curve.breakpoints] == [4] * 49
    assert {tail for h, tail in asked if h == 0} == {0, 1}


@pytest.mark.parametrize(
    ("dropped", "points", "expected"),
    [
        (None, [0, 1, 2, 3, 4], [2, 3, 4]),
        (1, [0, 1, 2, 3, 4], [4]),  # a row is out at point 1, while another state is in doubt
        (None, [0, 1, 3, 4], []),  # nothing is settled at point 2
    ],
)
def test_a_tie_lasts_only_from_both_of_the_two_points_before(dropped, points, expected):
    swept = windows.Sweep(fork([(0, 0)], [(0, 0)], points=4), "a test")
    candidates, points = np.ones((5, 2), bool), np.array(points)
    if dropped:
        candidates[dropped, 1] = False
    window = lines.Window(0, swept.points, np.zeros((4, 2, 2)), 0)
    lasting = LastingTies(swept.steps, swept.schedule).among(window, candidates, points)
    assert points[lasting[:, 0]].tolist() == expected


NOTHING = (0, 0)
FORKS = {
    "one side gains a hair": ([NOTHING], [NOTHING, arm("1/2", HAIR)]),
    "a close call all along": ([NOTHING], [(HAIR, -HAIR)]),
    "a tie at λ = 0 alone": ([NOTHING], [arm(0, HAIR)]),
    "a tie at the second point alone": ([NOTHING], [arm("1/12", HAIR)]),
    "equal, apart and equal again": ([NOTHING, arm("1/2", HAIR)], [NOTHING, arm("1/4", HAIR / 2)]),
}


@pytest.mark.parametrize("horizon", [2, 4])
@pytest.mark.parametrize("name", FORKS)
def test_what_floats_cannot_see_ends_a_tie(name, horizon):
    assert agrees(fork(*FORKS[name], horizon=horizon))


def sparse_model(seed):
    rng = random.Random(seed)

    def payoffs():
        return arm(Fraction(rng.randint(0, 12), 12), rng.choice([0, 0, HAIR, HAIR, 1]))

    rows = [
        Row(s, a, *payoffs(), {rng.randrange(6): 1}, step)
        for step in range(1, 5)
        for s in range(6)
        for a in range(3)
    ]
    return build_model(rows, horizon=4, initial=0, smoothing=rng.choice([0, "1/3"]))


@pytest.mark.parametrize("seed", range(10, 30))
def test_in_any_windows_and_blocks_and_with_smoothing(seed, monkeypatch):
    monkeypatch.setattr(windows, "WINDOW_LINES", 200 if seed % 2 else 2**21)
    monkeypatch.setattr(lines, "_BLOCK_ENTRIES", 1)
    assert agrees(sparse_model(seed))
