import pickle
from dataclasses import replace
from fractions import Fraction

import pytest

from exactcmdp import InputError, Row, build_model
from exactcmdp.examples import example1
from exactcmdp.studies.learning_curve import CurvePoint, _sample_sizes, learning_curve
from exactcmdp.trials import Runner


def test_each_cause_of_failure_comes_at_its_exact_rate():
    """One coin flip estimates each cost. The safe arm looks too dear with probability 1/4.

    The risky arm looks free with probability 1/2, and is then played alone, over the budget.
    Otherwise there is no policy (1/8), or the two are mixed evenly, within the budget (3/8).
    """
    arms = [Row("s", "risky", 1, "1/2"), Row("s", "safe", 0, "1/4")]
    model = build_model(arms, horizon=1, initial="s", budget="9/20")
    (row,) = learning_curve(
        model, trials=800, samples=1, rewards="bernoulli", runner=Runner(1)
    ).rows
    assert row.failures == 800  # the mix earns under 1/2, and the optimum is 4/5
    for count, p in ((row.over_budget, 1 / 2), (row.no_policy, 1 / 8), (row.suboptimal, 3 / 8)):
        assert abs(count - 800 * p) < 4 * (800 * p * (1 - p)) ** 0.5


def test_the_curve_rises_and_depends_on_the_seed_alone():
    model = example1(4)
    curve = learning_curve(model, trials=20, samples=[10**9, 100], runner=Runner(1))
    assert [row.N for row in curve.rows] == [100, 10**9]
    assert curve.rows[0].failures > 2 and curve.rows[1].failures == 0
    assert curve.needed_N == 10**9 < curve.theorem_N
    with Runner(2) as runner:
        assert learning_curve(model, trials=20, samples=100, runner=runner).rows == curve.rows[:1]
    assert pickle.loads(pickle.dumps(curve)) == curve


@pytest.mark.parametrize(
    ("failures", "needed"), [((0, 2, 1), 3), ((2, 0, 0), 2), ((0, 0, 0), 1), ((0, 0, 2), None)]
)
def test_the_needed_samples_are_the_least_from_which_all_succeed(failures, needed):
    curve = learning_curve(example1(1), trials=1)
    assert curve.theorem_N == curve.rows[0].N and curve.parameters.delta == Fraction(1, 10)
    rows = tuple(CurvePoint(N, 10, 0, n, 0) for N, n in enumerate(failures, start=1))
    assert replace(curve, rows=rows).needed_N == needed


@pytest.mark.parametrize(
    ("text", "sizes"),
    [
        ("1e2..1e4", [100, 1000, 10_000]),
        ("16..100:2", [16, 32, 64, 100]),
        ("1..4:1.1", [1, 2, 3, 4]),
        ("exact, 5,theorem,5", [5, 777, None]),
        ("10..theorem", [10, 100, 777]),
    ],
)
def test_lists_and_ranges(text, sizes):
    assert _sample_sizes(text, 777) == sizes


@pytest.mark.parametrize("text", ["", "5,", "9..3", "1..9:1", "1..exact", "1..1e9:1.001", []])
def test_bad_lists_and_ranges(text):
    with pytest.raises(InputError, match="samples"):
        _sample_sizes(text, 777)
