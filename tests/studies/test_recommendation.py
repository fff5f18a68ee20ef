import math
from collections import Counter
from dataclasses import replace
from fractions import Fraction

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from exactcmdp import Rational, Row, build_model, learning_curve, precision, round_model
from exactcmdp.arithmetic.rationals import to_fmpq, to_rational
from exactcmdp.examples import example1, gridworld, random_model
from exactcmdp.learning.constants import parameters
from exactcmdp.learning.empirical import first_out_of_range
from exactcmdp.learning.run import StagedRun
from exactcmdp.strategies import models
from exactcmdp.studies.precision.grading import rounded_runs
from exactcmdp.studies.precision.proof import Prover
from exactcmdp.studies.precision.runs import bits_of
from exactcmdp.trials import Runner
from tests import support

TWO_COSTS = random_model(states=2, horizon=2, constraints=2).with_budget({"c0": 1.4, "c1": 1.4})


def bandit(*arms, budget):
    rows = [Row("s", f"a{i}", reward, cost) for i, (reward, cost) in enumerate(arms)]
    return build_model(rows, horizon=1, initial="s", budget=budget)


def run_of(model, samples=None, rewards="exact", **options):
    chosen = parameters(model, **options)
    return StagedRun(model, chosen, samples or chosen.N, rewards)


def words(study):
    return " ".join(repr(study).split())


def test_a_lucky_draw_is_not_recommended():
    # Its slip of 1/20 to either side is a tie of the rounding, which samples break either way.
    study = precision(gridworld(), bits=7)
    assert study.one_draw["before"].bits == 7
    best = study.recommended["before"]
    assert best.basis == "proved" and best.bits > 7 and f"use {best.bits} bits" in words(study)
    document = study.to_json()
    assert document["one_draw"]["before"] == {"bits": 7, "theta": "1/128"}
    assert document["recommended"]["before"] == {
        "bits": best.bits,
        "theta": f"1/{2**best.bits}",
        "basis": "proved",
    }


@pytest.mark.parametrize("constants", ["repaired", "sharp"])
@pytest.mark.parametrize("model", [example1(3), gridworld(2, 3, 3), TWO_COSTS])
def test_the_proved_theta_passes_learn(model, constants):
    options = {"constants": constants, "rewards": "bernoulli"}
    theta = precision(model, bits=1, **options).recommended["before"].theta
    (row,) = learning_curve(model, trials=10, theta=theta, runner=Runner(1), **options).rows
    assert row.failures == 0


def test_the_proof_is_within_a_bit_of_the_worst_case():
    # B′ rounds down to 1/2, and with 8 bits so does the cost, which is over the budget.
    model = bandit((1, "0.5011"), (0, "0.001"), budget="0.501")
    study = precision(model, bits=8, epsilon="1/25")
    assert study.stage("before")[0].faults == ("over budget",)
    assert study.recommended["before"].bits == 9


@pytest.mark.filterwarnings("ignore::exactcmdp.InputWarning")
@settings(max_examples=40)
@given(
    models(states=2, actions=2, jitter=2),
    st.sampled_from([(4, 10**9, 0), (2**20, 300, 0), (2**20, 10**9, "1/8")]),
    st.sampled_from(["exact", "bernoulli"]),
)
def test_no_policy_moves_by_more_than_the_uniform_error(model, source_of_error, rewards):
    steps, N, alpha = source_of_error
    if rewards == "bernoulli" and first_out_of_range(model):
        rewards = "exact"
    run = run_of(model, N, rewards, zeta=1, v=0, alpha=alpha).but(theta=Rational(1, steps))
    bound = to_rational(Prover(run).uniform_error(to_fmpq(run.theta)))
    tables = support.action_table(model), support.action_table(run.perturbed)
    for policy in support.deterministic_policies(tables[0]):
        true, seen = (support.from_start(model, support.value_vectors(t, policy)) for t in tables)
        assert all(abs(x - y) <= bound for x, y in zip(true, seen, strict=True))


@pytest.mark.parametrize("bits", [6, 8, 12])
def test_the_bound_on_lemma_1_covers_what_rounding_merges(bits):
    # Three equal arms break Lemma 1 exactly when their rounded noises are all equal.
    K, v, theta = 1000, Fraction(1, 4001), Fraction(1, 2**bits)
    run = run_of(bandit(*[("1/2", "1/2")] * 3, budget=1), grid=K, v=v)
    levels = Counter(round(k * v / theta) for k in range(1, K + 1))
    exact = sum(Fraction(count, K) ** 3 for count in levels.values())
    assert (
        exact <= to_rational(Prover(run).lemma1_failure_bound(to_fmpq(theta), True)) < 100 * exact
    )


def test_where_no_power_of_two_is_proved_a_divisor_of_v_is():
    run = run_of(example1(2), rewards="bernoulli")
    theta = Prover(run).proof("after").theta
    assert run.parameters.v % (2 * theta) == 0
    before, after = rounded_runs(run, theta).values()
    assert before.perturbed == after.perturbed


def test_trials_recommend_fewer_bits_but_none_that_fail_too_often():
    options = {"delta": "1/4", "runner": Runner(1)}
    study = precision(example1(3), bits=[2, 4, 17, 30], trials=20, **options)
    assert [(best.bits, best.basis) for best in study.recommended.values()] == [
        (4, "trials"),
        (30, "trials"),
    ]
    assert study.stage("before")[0].grade_trials.failures == 20
    assert study.stage("after")[2].lemma1_trials.failures > 5
    few = precision(example1(3), bits=4, trials=3, **options)
    assert few.recommended["before"].basis == "proved"


def rare_crash():
    rows = [
        Row("ok", "fast", 1, 0, {"ok": "997/1000", "crash": "3/1000"}),
        Row("ok", "slow", "1/2", 0, {"ok": "9999/10000", "crash": "1/10000"}),
        Row("crash", "stay", 0, 1, {"crash": 1}),
    ]
    return build_model(rows, horizon=4, initial="ok", budget="1/500")


def test_advice_from_trials_survives_more_bits():
    options = {"constants": "sharp", "delta": "1/4", "runner": Runner(1)}
    study = precision(rare_crash(), bits=[14, 20], trials=14, **options)
    best, proved = study.recommended["before"], bits_of(study.proofs["before"].theta)

    def failures(bits):
        theta = Fraction(1, 2**bits)
        return (
            learning_curve(rare_crash(), trials=6, theta=theta, seed=1, **options).rows[0].failures
        )

    assert (failures(14), failures(15)) == (0, 6)
    assert best.basis == "trials" and 15 < best.bits < proved
    assert not any(map(failures, range(best.bits, proved + 1)))
    assert f"up to {proved - 1} passed as well" in words(study) and "2^-15 14 " in words(study)
    # A study of version 0.2 has no runs between its rows, so it can vouch for none of those bits.
    assert replace(study, between=()).recommended["before"].bits >= 20


def test_a_proved_theta_leaves_room_for_the_noise():
    # The noise hides v of the first arm's cost, and 5 bits round away the rest of its excess.
    model = bandit((1, "0.529"), (0, 0), budget="0.516")
    run = run_of(model, epsilon="1/2", grid=1, v="0.014", b_prime="1/2")
    thetas = [Rational(1, 2**bits) for bits in range(5, 12)]
    verdicts = [rounded_runs(run, theta)["after"].grade.verdict for theta in thetas]
    proved = [Prover(run).grade_holds(to_fmpq(theta), True) for theta in thetas]
    assert verdicts[0] == "over budget" and proved[-1]
    assert all(verdict == "success" for verdict, ok in zip(verdicts, proved, strict=True) if ok)


def test_a_proved_theta_allows_for_an_error_in_both_policies():
    # 6 bits round one reward down and the other up, to a tie that the noise breaks the wrong way.
    model = bandit(("0.5078", 0), ("0.4922", 0), budget=1)
    run = run_of(model, epsilon="0.015", grid=2, v="1e-9", b_prime="63/64").but(noise=[[1, 2]])
    assert run.but(theta=Rational(1, 64)).grade.verdict == "suboptimal"
    assert Prover(run).proof("before").grade_theta == Rational(1, 128)


def test_the_bound_on_lemma_1_allows_for_rounding_at_every_step():
    H, K, v, theta, tiny = 3, 10**6, Fraction(1, 10**7), Fraction(1, 1024), Fraction(1, 10**9)
    arms = {"up": (1 + theta - tiny) / 2, "down": (1 - theta + tiny) / 2}
    rows = [Row("s", name, reward, 0, {"s": 1}) for name, reward in arms.items()]
    model = build_model(rows, horizon=H, initial="s", budget=1)
    # Always "up" beats always "down" by nearly Hθ, and rounding closes all of that gap.
    assert {row.reward for row in round_model(model, theta).rows()} == {Fraction(1, 2)}
    gap, W = H * theta, H * (theta - tiny) + H * theta
    j = 2 * gap // v + 1
    M = 2 * W // (2 * (j * v - gap)) + 1
    bound = Prover(run_of(model, grid=K, v=v)).lemma1_failure_bound(to_fmpq(theta), True)
    assert to_rational(bound) == math.comb(2 * H, 2) * (M + 1) * Fraction(j, K) ** 2


def test_trials_draw_samples_even_where_the_one_draw_does_not():
    study = precision(example1(3), bits=30, constants={"N": 10}, trials=20, runner=Runner(1))
    assert not study.unrounded.faults and study.unrounded.grade_trials.failures > 4
    assert study.recommended == {"before": None, "after": None}
    assert "more bits are no cure" in words(study)


@pytest.mark.parametrize(
    ("options", "obstacle"),
    [
        ({"constants": "printed"}, "the noise can hide a cost of 1/200"),
        ({"samples": 100}, "sampling and smoothing can move a cost"),
        ({"alpha": "1/10"}, "sampling and smoothing can move a cost"),
        ({"b_prime": "B"}, "B′ is not tighter than B"),
        ({"b_prime": "1/4"}, "the bound on the loss passes ε"),
        ({"b_prime": -1}, "B′ may leave no feasible policy"),
        ({"grid": 50}, "K = 50 is too small"),
        ({"v": 0}, "without noise"),
        ({"perturbation": lambda model, *_: model}, "nothing is proved about your own"),
    ],
)
def test_without_a_proof_it_says_why_and_what_to_run(options, obstacle):
    study = precision(example1(3), bits=9, **options)
    assert study.recommended == {"before": None, "after": None}
    assert obstacle in words(study) and "--trials 100" in words(study)
    sharp = precision(example1(3), bits=1, constants="sharp").recommended["before"]
    assert f"rounding first is proved for {sharp.bits} bits" in words(study)


def test_with_several_constraints_lemma_2_is_shown_but_not_required():
    rows = [Row(s, "stay", 0, {"a": 0, "b": 0}) for s in "xy"]
    rows += [Row("x", "go", 1, {"a": 1, "b": "1/2"}), Row("y", "go", 1, {"a": "1/2", "b": 1})]
    start, budget = {"x": "1/2", "y": "1/2"}, {"a": "1/2", "b": "1/2"}
    model = build_model(rows, horizon=1, initial=start, budget=budget)
    study = precision(model, bits=5, constants="sharp", delta="1/2", trials=8, runner=Runner(1))
    row = study.stage("before")[0]
    assert (row.lemma2, row.lemma2_trials.failures, row.faults) == (False, 8, ())
    assert study.recommended["before"].bits == 5 and set(row.to_json()["cost"]) == {"a", "b"}
