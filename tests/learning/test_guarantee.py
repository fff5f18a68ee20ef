"""Theorem E's bounds, against scipy's intervals and LP, and against known true models."""

import math
import pickle
import random
from dataclasses import replace
from fractions import Fraction

import numpy as np
import pytest
from flint import fmpq
from scipy.optimize import brentq, linprog
from scipy.special import rel_entr

from exactcmdp import Mixture, Row, Simulator, build_model, estimate, evaluate, learn, solve
from exactcmdp.examples import gridworld, random_model
from exactcmdp.formats import load_source
from exactcmdp.learning.guarantee_bounds import PlausibleModels
from exactcmdp.learning.guarantee_intervals import Intervals
from tests.formats.support import written
from tests.support import run_cli, run_json

pytestmark = pytest.mark.filterwarnings("ignore::exactcmdp.InputWarning")


def upper_end(mean, radius):
    def excess(p):
        return rel_entr(mean, p) + rel_entr(1 - mean, 1 - p) - radius

    return 1 if mean == 1 or excess(1 - 1e-15) < 0 else brentq(excess, mean, 1 - 1e-15, xtol=1e-15)


@pytest.mark.parametrize(
    ("k", "N"), [(0, 1), (0, 50), (1, 2), (7, 50), (49, 50), (3, 10**6), (5, 5)]
)
def test_an_end_lies_just_outside_the_root(k, N):
    intervals = Intervals(30, fmpq(1, 20), bits=40)
    root = upper_end(k / N, math.log(1200) / N)
    assert -1e-13 < int(intervals.upper(fmpq(k, N), N)) / 2**40 - root < 1e-6


def test_an_end_at_an_enormous_count_is_the_normal_one():
    intervals = Intervals(1, fmpq(1, 10), bits=360)
    width = fmpq(intervals.upper(fmpq(1, 2), 10**100), intervals.unit) - fmpq(1, 2)
    assert float(width * 10**50) == pytest.approx(math.sqrt(math.log(20) / 2), rel=1e-6)


@pytest.mark.parametrize("seed", range(10))
def test_pouring_solves_the_linear_program_over_the_intervals(seed):
    rng, N = random.Random(seed), 200
    rewards = [Fraction(rng.randrange(9), 8) for _ in range(8)]
    rows = [Row(s, "stop", reward, step=2) for s, reward in enumerate(rewards)]
    rows.append(Row("start", "go", next=dict.fromkeys(rng.sample(range(8), 3), "1/3"), step=1))
    sampled = estimate(build_model(rows, horizon=2, initial="start", budget=1), N, seed=seed)
    means = [float(next(sampled.rows()).next.get(str(s), 0)) for s in range(8)]
    radius = math.log(2 * 8 * 10) / N
    ends = [(1 - upper_end(1 - p, radius), upper_end(p, radius)) for p in means]
    plausible = PlausibleModels(sampled, N, fmpq(1, 10), random_payoffs=False)
    for sign in (1, -1):
        costs = [-sign * float(reward) for reward in rewards]
        most = -linprog(costs, A_eq=[[1] * 8], b_eq=[1], bounds=ends).fun
        assert float(plausible.most([fmpq(sign), fmpq(0)])) == pytest.approx(most, abs=1e-6)


def covers(guarantee, true, policy):
    grade, sign = evaluate(true, policy), -1 if true.minimize else 1
    costs = grade.cost.values() if isinstance(grade.cost, dict) else [grade.cost]
    bounds = [replace(c, budget=x) for c, x in zip(true.constraints, guarantee.costs, strict=True)]
    return (
        sign * guarantee.value <= sign * grade.value
        and sign * grade.optimum <= sign * guarantee.optimum
        and all(bound.admits(cost) for bound, cost in zip(bounds, costs, strict=True))
    )


def coin(**flags):
    rows = [Row("s", "bet", "1/2", "1/2"), Row("s", "pass", "1/4", "1/4")]
    return build_model(rows, horizon=1, initial="s", **flags)


@pytest.mark.parametrize(
    "true",
    [
        gridworld(2, 3, 4),
        random_model(states=2, actions=2, horizon=2, constraints=2).with_budget(
            {"c0": "3/2", "c1": "3/2"}
        ),
        coin(budget="3/8"),
        coin(budget=">=3/8", minimize=True),
    ],
    ids=["gridworld", "two constraints", "coin", "mirrored"],
)
def test_the_bounds_cover_the_truth_and_the_plain_estimates_do_not(true):
    options = {"rewards": "bernoulli", "grid": 16, "guarantee": True}
    runs = [learn(true, samples=400, seed=seed, **options) for seed in range(20)]
    runs = [run for run in runs if run.policy]
    assert sum(not covers(run.guarantee, true, run.policy) for run in runs) <= len(runs) / 10
    naive = [replace(run.guarantee, value=solve(run.model).value) for run in runs]
    assert not all(
        covers(bounds, true, run.policy) for bounds, run in zip(naive, runs, strict=True)
    )
    close = learn(true, samples=10**12, **options).guarantee
    assert close.certified_feasible and 0 < close.loss_at_most < Fraction(1, 20)


def test_mirrored_keys_and_pickling():
    mirrored = coin(budget=">=3/8", minimize=True)
    bounds = pickle.loads(pickle.dumps(learn(mirrored, samples=10, guarantee=True).guarantee))
    assert {"value_at_most", "cost_at_least", "optimum_at_least"} < bounds.to_json().keys()
    assert bounds.value_at_most == bounds.value and not hasattr(bounds, "value_at_least")


def test_a_simulator_s_payoffs_count_as_random():
    def pull(step, state, action, rng):
        return state, int(rng.random() < 0.5), Fraction(1, 4)

    simulator = Simulator(pull, states=1, actions=1, horizon=1, initial=0, budget="1/2")
    bounds = learn(simulator, samples=500, zeta="1/4", guarantee=True).guarantee
    assert bounds.value_at_least < Fraction(1, 2) < bounds.optimum_at_most
    assert Fraction(1, 4) < bounds.cost_at_most < Fraction(1, 3) and bounds.certified_feasible


def test_what_a_log_never_sampled_may_be_the_best(tmp_path):
    log = tmp_path / "log.csv"
    log.write_text(
        "state,action,next,reward,cost\n" + "a,go,b,0,0\nb,go,a,0,0\nb,wait,b,0,0\n" * 999
    )
    flags = {"horizon": 2, "initial": "a", "budget": 1}
    bounds = learn(load_source(log, **flags), zeta="1/4", guarantee=True).guarantee
    assert bounds.optimum_at_most == 2 and bounds.certified_feasible  # by waiting at a, twice
    command = ["learn", log, *(f"--{k}={x}" for k, x in flags.items()), "--zeta=1/4", "--guarantee"]
    assert run_json(*command)["guarantee"]["optimum_at_most"] == "2"
    assert "the log names every state and action" in run_cli(*command).stdout


@pytest.mark.parametrize("flags", [["--samples", "exact"], ["--trials", "3"]])
def test_the_flag_is_never_ignored(flags):
    refused = run_cli("learn", "builtin:example1", "--guarantee", *flags)
    assert (refused.exit_code, "guarantee" in refused.stderr) == (2, True)


def bounds_from(tmp_path, text, **flags):
    log = load_source(written(tmp_path, "log.csv", text), **{"budget": 1} | flags)
    return learn(log, zeta="1/100", guarantee=True).guarantee


def test_each_random_payoff_counts_among_the_intervals(tmp_path):
    text = "state,action,next,reward,cost:a,cost:b,count\ns,go,s,1,0,0,100\ns,wait,t,0,0,0,0\n"
    bounds = bounds_from(tmp_path, text, horizon=2, budget={"a": 1, "b": 1}, terminal="t")
    J = 2 * 2 * (2 + 3) + 2 * 2 * 3  # states × actions × (successors + payoffs), at each step
    expected = 2 * upper_end(0, math.log(2 * J * 10) / 100)
    assert 0 <= bounds.cost_at_most["a"] - expected < 1e-3


LONG = {"horizon": 50, "initial": "ok", "budget": 5}
NEVER_DONE = "state,action,next,reward,cost,done\n" + "ok,go,ok,1,0,false\n" * 100
UNSEEN_CRASH = "state,action,next,reward,cost,count\nok,go,ok,1,0,100\nok,go,crash,1,0,0\n"
STEPS_SURVIVED = sum(Fraction(99, 100) ** h for h in range(50))  # 39.499


def test_an_episode_may_end_although_none_did(tmp_path):
    bounds = bounds_from(tmp_path, NEVER_DONE, **LONG)
    assert bounds.value_at_least <= STEPS_SURVIVED and bounds.certified_feasible
    named = bounds_from(tmp_path, UNSEEN_CRASH, terminal="crash", **LONG)
    assert named.value_at_least == bounds.value_at_least and named.certified_feasible
    assert any("ends in 'crash'" in assumption for assumption in named.assumptions)
    path = written(tmp_path, "plain.csv", UNSEEN_CRASH.rpartition("ok,go,crash")[0])
    flags = [f"--{name}={x}" for name, x in LONG.items()]
    by_flag = run_json("learn", path, *flags, "--zeta=1/100", "--guarantee", "--terminal=crash")
    assert by_flag["guarantee"]["value_at_least"] == str(bounds.value_at_least)


@pytest.mark.parametrize(
    ("text", "flags"),
    [
        (UNSEEN_CRASH, {}),
        (UNSEEN_CRASH.replace("ok,go,crash", "crash,go,ok"), {}),
        (UNSEEN_CRASH.replace("1,0,0\n", "1,0,1\n"), {"unseen_terminal": True}),
        (NEVER_DONE + "ok,go,crash,1,0,true\n", {}),
        (
            "step,state,action,next,reward,cost,count\n"
            + "".join(f"{h},ok,go,ok,1,0,200\n" for h in range(1, 51))
            + "50,ok,go,crash,1,0,1\n",
            {},
        ),
    ],
    ids=["count of 0", "as a state", "unseen terminal", "done there", "after the last step"],
)
def test_a_state_that_is_named_may_be_reached_and_cost_the_most(tmp_path, text, flags):
    bounds = bounds_from(tmp_path, text, **LONG, **flags)
    assert bounds.cost_at_most >= 50 - STEPS_SURVIVED and not bounds.certified_feasible


def test_any_state_may_have_any_action_that_the_log_names(tmp_path):
    text = "step,state,action,next,count\n1,a,go,b,10000\n1,a,jump,b,10000\n2,b,go,,10000\n"
    assert bounds_from(tmp_path, text).optimum_at_most >= 1


def test_episodes_that_are_cut_off_do_not_overstate_the_chance_of_an_end(tmp_path):
    """Each move ends with probability 1/2. Of the lines with a known outcome, 3/5 are ends."""
    lines = ["a,go,1,1,0"] * 2 + ["a,go,1,0,0", "a,go,1,1,0", "a,go,1,0,0", "a,go,1,0,1"]
    text = "obs,action,reward,terminals,timeouts\n" + "\n".join(lines * 1000)
    bounds = bounds_from(tmp_path, text, horizon=2)
    assert 1.42 < bounds.value_at_least < 1.5 < bounds.optimum_at_most < 1.56


def test_the_intervals_of_episodes_hold_at_every_count(tmp_path):
    text = "episode,state,action,next,cost\n" + "1,a,go,a,0\n" * 100
    expected = upper_end(0, math.log(2 * 2 * 100 * 101 * 10) / 100)
    assert 0 <= bounds_from(tmp_path, text, horizon=1).cost_at_most - expected < 1e-3


@pytest.mark.parametrize("gamma", ["0", "1/2", "19/20"])
def test_with_a_discount_the_bound_is_the_fixed_point(gamma):
    """`a` pays 1 and `b` nothing, for ever. The bounds move `a`'s chance to stay to either end."""
    rows = [Row("a", "go", 1, next={"a": "3/4", "b": "1/4"}), Row("b", "go", next={"b": 1})]
    model = build_model(rows, discount=gamma, initial="a", budget=1)
    plausible = PlausibleModels(model, 400, fmpq(1, 10), random_payoffs=False)
    g, radius = float(Fraction(gamma)), math.log(2 * 4 * 10) / 400
    stay, leave, back = (upper_end(p, radius) for p in (3 / 4, 1 / 4, 0))
    most = np.linalg.solve(np.eye(2) - g * np.array([[stay, 1 - stay], [back, 1 - back]]), [1, 0])
    for sign, expected in ((1, most[0]), (-1, -1 / (1 - g * (1 - leave)))):
        assert -1e-9 < float(plausible.most([fmpq(sign), fmpq(0)])) - expected < 1e-3


def test_a_mixture_s_bounds_are_the_mean_of_its_parts():
    def bounds(policy):
        options = {"samples": 100, "rewards": "bernoulli", "guarantee": True}
        return learn(coin(budget="3/8"), oracle=lambda _: policy, **options).guarantee

    bet, stop = (bounds({"s": action}).cost_at_most for action in ("bet", "pass"))
    mixed = bounds(Mixture([{"s": "bet"}, {"s": "pass"}], ["1/4", "3/4"])).cost_at_most
    assert bet > stop and abs(mixed - (bet + 3 * stop) / 4) < 1e-3


@pytest.mark.parametrize("minimize", [None, "reward"])
def test_the_sampled_actions_have_a_bound_of_their_own(tmp_path, minimize):
    lines = ["a,left,b,0.25,0", "a,right,b,0.75,0", "b,back,a,0.5,0"]
    text = "state,action,next,reward,cost,count\n" + "".join(f"{x},1e6\n" for x in lines)
    bounds = bounds_from(tmp_path, text, horizon=2, initial="a", minimize=minimize)
    sign, side, best = (-1, "least", 0.75) if minimize else (1, "most", 1.25)
    assert bounds.loss_at_most > 0.7  # 'back' at 'a', and the others at 'b', may be better
    assert 0 < sign * (getattr(bounds, f"sampled_optimum_at_{side}") - best) < 0.01
    assert 0 < Fraction(bounds.to_json()["sampled_loss_at_most"]) < 0.02
    assert "Among the policies that play a sampled action" in repr(bounds)


def test_that_bound_covers_a_state_without_samples_and_is_left_out_where_it_adds_nothing(tmp_path):
    text = "state,action,next,reward,cost,count\na,go,b,0,0,1e6\na,jump,b,0,0,0\n"
    bounds = bounds_from(tmp_path, text, horizon=2, initial="a", unseen_terminal=True)
    assert 1 <= bounds.sampled_optimum_at_most < 1.01 and bounds.optimum_at_most == 2
    assert "sampled" not in str(bounds_from(tmp_path, NEVER_DONE, **LONG).to_json())
