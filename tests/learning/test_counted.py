import math
from fractions import Fraction

import pytest
import sympy

import exactcmdp
from exactcmdp import InputError, Row, build_model, learn, learning_curve
from exactcmdp.examples import example1, gridworld, ladder, random_model
from exactcmdp.learning.constants import parameters
from exactcmdp.model.samples import Pair, SampleLog
from exactcmdp.trials import Runner
from tests.support import run_cli, run_json


@pytest.mark.parametrize(
    ("model", "N"),
    [(gridworld(), 169_485_143), (random_model(), 30_756_492), (example1(4), 112_224)],
)
def test_the_counted_n_is_that_of_a_separate_computation(model, N):
    learned = learn(model, constants="counted", oracle="simplex" if N < 10**6 else "structured")
    assert (learned.samples, learned.unmet_premises, learned.epsilon_optimal) == (N, (), True)
    assert learned.parameters.noise == "none" and not learned.model.smoothing
    assert "Theorem G      applies" in repr(learned)


def test_b_prime_lies_where_the_theorem_wants_it():
    learned = learn(example1(4), constants="counted")
    T, L0 = sympy.Rational(1, 50), sympy.log(40)
    e, e0 = (2 * sympy.sqrt(L / (2 * 112_224)) for L in (L0 + sympy.log(32), L0))
    margin = sympy.Rational(str(Fraction(1, 2) - learned.parameters.budget))
    assert e + T / 100 <= margin <= T - e0 - T / 100


@pytest.mark.parametrize(
    ("options", "lacking"),
    [
        ({"samples": 10**5}, "N ≥ 1"),
        ({"b_prime": "B"}, "B′ tighter than B by between"),
        ({"b_prime": "0.47"}, "B′ tighter than B by between"),
        ({"b_prime": "0.481"}, "N ≥ 7,"),
        ({"theta": "1/50"}, "a θ, α and noise"),
        ({"v": "1/100"}, "a θ, α and noise"),
        ({"perturbation": lambda model, *_: model}, "noise of a known size"),
        ({"oracle": exactcmdp.solve}, "an oracle known to be exact"),
    ],
)
def test_a_broken_premise_is_reported(options, lacking):
    (unmet,) = learn(example1(4), constants="counted", **options).unmet_premises
    assert unmet.startswith(lacking)


def test_the_last_step_must_count_among_the_policies():
    short = math.ceil(4 * (math.log(80) ** 0.5 + math.log(40) ** 0.5) ** 2 / (2 * (0.97 / 50) ** 2))
    assert short == 85_621  # with P = 2, for the first step alone
    options = {"constants": "counted", "oracle": "worst", "trials": 4, "runner": Runner(1)}
    curve = learning_curve(example1(256), samples=[short, "theorem"], **options)
    assert [row.over_budget for row in curve.rows] == [4, 0]


def test_the_lemma_is_false_for_pooled_samples():
    # One state pays 1, and k of the N pooled samples leave it for good.
    H, N, p = 100, 200, Fraction(1, 100)

    def value(leave):
        return sum((1 - leave) ** t for t in range(H))

    flattering = [k for k in range(5) if value(Fraction(k, N)) - value(p) >= 20]
    chance = sum(math.comb(N, k) * p**k * (1 - p) ** (N - k) for k in flattering)
    assert (f"{float(chance):.3f}", f"{math.exp(-2 * N * 20**2 / H**2):.1e}") == (
        "0.134",
        "1.1e-07",
    )


def test_pooled_samples_are_refused():
    rows = [Row("s", "a", 1, 0, {"s": 1})]
    log = SampleLog(build_model(rows, horizon=2, initial="s", budget=1), {Pair(None, "s", "a"): 5})
    discounted = build_model(rows, discount="1/2", initial="s", budget=1)
    for source, options in (log, {}), (gridworld(), {"pool": True}), (discounted, {"samples": 9}):
        with pytest.raises(InputError, match=r"Theorem G.* independent samples for each step"):
            learn(source, constants="counted", zeta="1/16", **options)


@pytest.mark.parametrize(
    "flags", ["check --perturb", "check --perturb --trials 2", "learn --grid 9"]
)
def test_what_is_about_the_noise_refuses_them(flags):
    result = run_cli(*flags.split(), "builtin:example1", "--constants", "counted")
    assert result.exit_code == 2 and "add no noise" in result.stderr


def test_example1_and_precision_take_them():
    flags = "--states", 4, "--trials", 1, "--constants", "counted", "--samples", "theorem"
    rows = run_json("example1", *flags, "--oracles", "worst")["rows"]
    assert [(x["perturbation"], x["samples"]) for x in rows] == [("none", "112224")]
    study = exactcmdp.precision(example1(4), bits=20, constants="counted")
    theta = study.proofs["before"].grade_theta
    assert theta and learn(example1(4), constants="counted", theta=theta).epsilon_optimal


def test_the_perturbation_pays_only_with_many_states():
    def saves(S):
        sharp, counted = (parameters(example1(S), constants=x).N for x in ("sharp", "counted"))
        return sharp < counted

    assert not saves(3366) and saves(3367)


def test_a_share_of_the_room_that_is_a_whole_number_is_no_endless_search():
    # L₀ = 4·ln 2 and ln P = 5·ln 2, so e takes exactly 3/5 of the sampling's room.
    learned = learn(ladder(horizon=4), constants="counted", delta="1/4")
    assert learned.unmet_premises == ()
