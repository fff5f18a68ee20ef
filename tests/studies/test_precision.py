import json
import pickle
from fractions import Fraction
from itertools import product

import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

import exactcmdp
from exactcmdp import estimate
from exactcmdp.arithmetic.rationals import Rational
from exactcmdp.errors import InputError
from exactcmdp.examples import example1, gridworld
from exactcmdp.learning.constants import slater_number
from exactcmdp.learning.perturbation import perturb_with
from exactcmdp.learning.run import StagedRun
from exactcmdp.learning.theta import round_model
from exactcmdp.model import Row, build_model
from exactcmdp.strategies import models
from exactcmdp.studies.precision import precision
from exactcmdp.studies.precision.printed_rule import broken_row
from exactcmdp.trials import Runner
from exactcmdp.trials.statistics import clopper_pearson
from tests.support import action_table, from_start, value_vectors


def bandit(*arms, budget):
    rows = [Row("s", f"a{i}", reward, cost) for i, (reward, cost) in enumerate(arms)]
    return build_model(rows, horizon=1, initial="s", budget=budget)


def listed(cost):
    return list(cost.values()) if isinstance(cost, dict) else [cost]


def textbook_totals(model, policy):
    return from_start(model, value_vectors(action_table(model), policy))


@settings(max_examples=25)
@given(models(constraints=st.integers(1, 2), signs=True))
def test_rows_agree_with_the_textbook_recursion_and_stay_within_the_bound(model):
    assume(slater_number(model) > 0)
    study = precision(model, bits=[2], thetas=["3/100"], samples=7, seed=5)
    draw = StagedRun(model, study.parameters, samples=7, seed=5)
    plain = exactcmdp.solve(draw.perturbed).policy
    for row in study.rows:
        if row.stage == "before":
            solved = perturb_with(round_model(draw.rounded, row.theta), study.parameters, 5)
        else:
            solved = round_model(draw.perturbed, row.theta)
        solution = exactcmdp.solve(solved)
        assert row.status == solution.status
        if solution.policy is None:
            assert row.value is None and "no policy meets B′" in row.faults
            continue
        value, *costs = textbook_totals(model, solution.policy)
        lost = value - study.optimum if model.minimize else study.optimum - value
        assert (row.value, listed(row.cost), row.value_lost) == (value, costs, lost)
        pairs = zip(model.constraints, costs, strict=True)
        misses = [abs(cost - bound.budget) for bound, cost in pairs if not bound.admits(cost)]
        assert (row.feasible, row.overshoot) == (not misses, max(misses, default=0))
        assert row.epsilon_optimal == (row.feasible and lost <= Fraction(1, 10))
        claimed = solution.value, *listed(solution.cost)
        moves = zip(textbook_totals(draw.perturbed, solution.policy), claimed, strict=True)
        assert row.error == max(abs(x - y) for x, y in moves)
        assert row.lemma1 == exactcmdp.check(solved).lemma1.holds
        assert row.error <= row.bound
        if plain is not None:
            changed = [at for at in plain if set(plain[at]) != set(solution.policy[at])]
            assert row.actions_changed == len(changed)


def test_only_the_rounding_varies_and_the_draw_is_that_of_learn():
    options = {"samples": 50, "rewards": "bernoulli", "seed": 3}
    model = bandit(("3/4", "2/3"), ("1/5", "1/7"), budget="1/2")
    alone, among = (precision(model, bits=bits, **options) for bits in ([9], [3, 9, 20]))
    assert alone.rows == among.rows[2:4]
    assert alone.rows[0].value == exactcmdp.learn(model, theta="2^-9", **options).value
    assert alone.unrounded.cost == exactcmdp.learn(model, theta="exact", **options).cost


def failure_rate(theta, Kv=Fraction(1, 400)):
    """Lemma 1 on Example 1 with S = 2, when noise uniform on (0, Kv] is rounded to θ.

    It holds if the two first actions get different noise, and the two states different differences.
    """
    levels = range(int(Kv / theta) + 2)
    ends = [min(max((j - Fraction(1, 2)) * theta, 0), Kv) / Kv for j in [*levels, len(levels)]]
    p = [ends[j + 1] - ends[j] for j in levels]
    differences = {}
    for i, j in product(levels, repeat=2):
        differences[i - j] = differences.get(i - j, 0) + p[i] * p[j]
    return 1 - (1 - differences[0]) * (1 - sum(q * q for q in differences.values()))


def test_rounding_after_undoes_the_perturbation_at_the_rate_that_a_formula_gives():
    study = precision(
        example1(2), bits=[7, 10, 14], constants="printed", trials=100, runner=Runner(jobs=1)
    )
    assert study.margins.largest_noise == Fraction(1, 400)
    assert [row.lemma1_trials.failures for row in study.stage("before")] == [0, 0, 0]
    assert study.stage("after")[0].noise_lost == study.row_count == 6
    for row in study.stage("after"):
        lower, upper = clopper_pearson(row.lemma1_trials.failures, 100, "0.999")
        assert lower <= failure_rate(row.theta) <= upper
    assert study.recommended == {"before": None, "after": None}
    assert "more bits are no cure" in " ".join(repr(study).split()) and "sharp" in repr(study)


def test_in_one_draw_a_pass_that_a_finer_theta_undoes_does_not_count():
    # B′ is 1/2, and the cost 0.65 rounds to 3/4 with two bits, 5/8 with three or four, and 21/32
    # with five. Where it rounds down, the policy spends 0.52.
    model = bandit((1, "0.65"), (0, 0), budget="0.5025")
    study = precision(model, bits=range(2, 9), epsilon="1/5", zeta="1/4")
    assert [row.faults for row in study.stage("before")[:4]] == [
        (),
        ("over budget",),
        ("over budget",),
        (),
    ]
    assert study.one_draw["before"].bits == 5


def test_the_default_bits_rise_until_both_stages_have_an_answer():
    study = precision(example1(3), epsilon="1e-30")
    assert 100 < study.one_draw["before"].bits <= study.margins.safe_bits
    assert study.one_draw["after"].bits > study.margins.safe_bits
    assert [(run.alpha_lost, run.noise_bits) for run in study.floats[:2]] == [(True, 0)] * 2
    assert "loses all the noise" in repr(study)


def test_safe_bits_is_the_first_whose_bound_fits_in_half_of_the_margin():
    study = precision(example1(3), bits=range(8, 16))
    fits = [r.bits for r in study.rows if r.bound + r.theta <= Fraction(1, 4 * 10 * 20) / 2]
    assert study.margins.safe_bits == min(fits) > 8


def test_margins_and_floats_on_example_1():
    study = precision(example1(3), bits=10)
    points = [b.lambda_ for b in exactcmdp.frontier(exactcmdp.perturb(example1(3))).breakpoints]
    assert study.margins.smallest_gap == min(points[1] - points[0], points[2] - points[1])
    assert study.margins.unperturbed_gap is None
    single, double, highs = study.floats
    assert (single.alpha_lost, double.alpha_lost) == (True, False)  # α is about 2⁻⁴³
    assert (single.noise_bits, double.noise_bits) == (6, 27)  # Kv = 1/80000 over 2⁻²³; all of K
    assert 0 < double.error < 2**-50 < single.error < 2**-21
    assert highs.feasible and abs(highs.value - study.unrounded.value) < 1e-6


def test_what_cannot_run_gets_a_row_that_says_so():
    study = precision(bandit(("1e50", 1), (0, "1/4"), budget="1/2"), bits=[1, 20])
    assert [run.status for run in study.floats] == ["unavailable", "optimal", "unavailable"]
    assert "too large for float32" in repr(study) and "HiGHS takes numbers below" in repr(study)


def test_a_theta_too_coarse_for_the_budget_gets_a_row_that_says_so():
    study = precision(bandit((1, 1), (0, "0.3"), budget="0.4"), thetas=["1/2", 100])
    assert [(row.bits, row.status) for row in study.stage("before")] == [
        (None, "optimal"),
        (1, "infeasible"),
    ]
    assert study.one_draw == {"before": None, "after": None}
    assert "no policy meets B′" in " ".join(repr(study).split())
    assert json.dumps(pickle.loads(pickle.dumps(study)).to_json()) == json.dumps(study.to_json())


def test_the_printed_rule_breaks_a_row_that_ours_keeps():
    row = precision(example1(5), bits=[10], samples=3).printed_rule
    assert (row.from_model, row.N, row.printed_sum) == (True, 3, Fraction(1023, 1024))
    assert sum(row.largest_remainder.values()) == 1
    assert all((1024 * p).denominator == 1 for p in row.largest_remainder.values())
    assert not broken_row(example1(4), [Rational(1, 1024)]).from_model


def test_the_printed_rule_is_not_blamed_where_theta_divides_one_over_N():
    study = precision(example1(5), thetas=[f"1/{3 * 2**b}" for b in (0, 9)], samples=3)
    text = " ".join(repr(study).split())
    assert "Each θ tried does so for every row" in text and "1023/1024" not in text
    certain = estimate(gridworld(2, 3, 2, slip=0), 3)  # its rows are 3/3, and break all the same
    assert broken_row(certain, [Rational(1, 1024)]).from_model


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"thetas": 0}, "theta: 0 is not positive"),
        ({"thetas": ["-1/8"]}, "not positive"),
        ({"thetas": float("nan")}, "not a finite number"),
        ({"bits": []}, "at least one"),
        ({"bits": [-1]}, "bits: -1 is less than 0"),
        ({"bits": 7.5}, "not a whole number"),
        ({"bits": 10**12}, "past the limit"),
        ({"bits": range(10**12)}, "at most 1,000"),
        ({"trials": 0}, "trials"),
        ({"samples": 0}, "samples"),
    ],
)
def test_bad_input(options, message):
    with pytest.raises(InputError, match=message):
        precision(example1(2), **options)
