import json
import statistics
from fractions import Fraction

import numpy as np
import pytest
from flint import fmpq

import exactcmdp
from exactcmdp import InputError, Policy, Row, Simulator, build_model, learn, learning_curve
from exactcmdp.examples import example1
from exactcmdp.learning.adaptive import doubling
from exactcmdp.learning.adaptive.batches import Batch, averaged
from exactcmdp.learning.adaptive.bound import Signal, upper
from exactcmdp.learning.outcomes import RowSums
from exactcmdp.learning.slater import roomiest_policy
from exactcmdp.planning.evaluation import plays_of
from exactcmdp.trials import Runner
from tests.support import run_cli, run_json

RARE = build_model(
    [
        Row("ok", "fast", 1, 0, {"ok": "999/1000", "crash": "1/1000"}),
        Row("ok", "slow", "1/2", 0, {"ok": 1}),
        Row("crash", "stay", 0, 1, {"crash": 1}),
    ],
    horizon=4,
    initial="ok",
    budget="1/250",
)
TWO = build_model(
    [
        Row(state, action, reward, {"fuel": fuel, "wear": wear}, {"a": p, "b": 1 - p})
        for state, p in (("a", Fraction(2, 3)), ("b", Fraction(1, 4)))
        for action, reward, fuel, wear in (
            ("burn", p, Fraction(9, 10), Fraction(1, 10)),
            ("grind", 1 - p / 2, Fraction(1, 5), 1 - p / 3),
            ("rest", Fraction(1, 10), 0, 0),
        )
    ],
    horizon=2,
    initial="a",
    budget={"fuel": "3/5", "wear": "3/5"},
)


def mirrored(model):
    """The same problem, as a minimisation with lower bounds."""
    rows = [
        row._replace(reward=1 - row.reward, cost={k: 1 - x for k, x in row.cost.items()})
        for row in model.rows()
    ]
    budget = {name: f">={model.horizon - B}" for name, B in model.budget.items()}
    return build_model(
        rows, horizon=model.horizon, initial=model.initial, budget=budget, minimize=True
    )


@pytest.mark.parametrize(
    ("N", "w", "best", "even"),
    [
        (16, fmpq(1, 10), fmpq(343, 180), fmpq(341, 180)),
        (1024, fmpq(1, 20), fmpq(333232628, 410524785), fmpq(332631028, 410524785)),
    ],
)
def test_the_bound_has_the_values_of_a_separate_computation(N, w, best, even):
    rows = [
        Row("s", "a", 0, 0, {"x": "3/4", "y": "1/4"}, 1),
        Row("s", "b", "1/4", 0, {"x": "1/2", "y": "1/2"}, 1),
        Row("x", "z", 1, step=2),
        Row("y", "z", 0, step=2),
    ]
    model = build_model(rows, horizon=2, initial="s")
    policy = Policy({(1, "s"): {"a": "1/2", "b": "1/2"}, (2, "x"): "z", (2, "y"): "z"})
    given = Batch(model, N), Signal([fmpq(1), fmpq(0)]), w, fmpq(4)
    assert (upper(*given), upper(*given, plays_of(model, policy))) == (best, even)
    assert best < upper(*given, unit=1000) < best + fmpq(2, 1000)


def test_a_variance_sees_how_payoffs_and_successors_move_together():
    outcomes = [(0, (1, 0), 3), (1, (0, 1), 2), (1, (1, 1), 4), (0, (0, 0), 1)]
    sums = RowSums((s, list(map(fmpq, x)), n) for s, x, n in outcomes)
    later = [Fraction(1, 3), Fraction(2)]
    y = [Fraction(r, 2) - Fraction(c, 5) + later[s] for s, (r, c), n in outcomes for _ in range(n)]
    found = sums.variance([fmpq(1, 2), fmpq(-1, 5)], [fmpq(1, 3), fmpq(2)])
    assert str(found) == str(statistics.pvariance(y))


def test_coin_flips_add_their_variance_to_the_bound():
    coin = build_model([Row("s", "a", "1/2", "1/4")], horizon=1, initial="s", budget=1)
    mean, variance = Batch.drawn(coin, 1000, "bernoulli", 0).moments(0, 0, [fmpq(1), fmpq(0)], [])
    assert variance == mean * (1 - mean) and abs(mean - fmpq(1, 2)) < fmpq(1, 10)


def test_two_estimates_average_to_that_of_all_their_samples():
    a, b = (exactcmdp.estimate(TWO, 8, rewards="bernoulli", seed=seed) for seed in (0, 1))
    for x, y, mean in zip(a.rows(), b.rows(), averaged(a, b).rows(), strict=True):
        assert 2 * mean.reward == x.reward + y.reward
        for state, p in (mean.next or {}).items():
            assert 2 * p == x.next.get(state, 0) + y.next.get(state, 0)


@pytest.mark.parametrize("model", [example1(3), TWO, RARE])
def test_the_margin_is_the_greatest_that_keeps_the_value(model):
    least = exactcmdp.solve(model).value - Fraction(1, 30)
    room, policy = roomiest_policy(model, fmpq(least.numerator, least.denominator))

    def tighter(by):
        budgets = {c.name: c.budget - by for c in model.constraints}
        return model.with_budget(budgets)

    grade = exactcmdp.evaluate(tighter(Fraction(str(room))), policy)
    assert grade.feasible and grade.value >= least
    beyond = exactcmdp.solve(tighter(Fraction(str(room)) + Fraction(1, 10**9))).value
    assert beyond is None or beyond < least


@pytest.mark.parametrize(
    ("model", "rewards"), [(RARE, "exact"), (TWO, "bernoulli"), (mirrored(TWO), "exact")]
)
def test_the_bounds_fail_no_more_often_than_delta(model, rewards):
    found = learning_curve(
        model, samples="adaptive", trials=12, epsilon="1/2", rewards=rewards, runner=Runner(1)
    )
    assert found.undecided == found.failures == 0 and found.wrong_bounds <= 1


def test_those_trials_notice_bounds_that_are_too_narrow(monkeypatch):
    monkeypatch.setattr(doubling, "ceiling_of_logarithm", lambda *_: 1)  # L = 1/1000
    found = learning_curve(example1(4), samples="adaptive", trials=20, runner=Runner(1))
    assert found.wrong_bounds > 2


def test_a_mirrored_model_gets_the_mirrored_bounds():
    plain, mirror = (learn(x, samples="adaptive") for x in (TWO, mirrored(TWO)))
    assert plain.samples == mirror.samples and mirror.guarantee.certified_optimal
    assert mirror.guarantee.value_at_most == 2 - plain.guarantee.value_at_least
    assert mirror.guarantee.optimum_at_least == 2 - plain.guarantee.optimum_at_most
    assert mirror.guarantee.cost_at_least == {
        name: 2 - x for name, x in plain.guarantee.cost_at_most.items()
    }


def test_a_simulator_is_called_once_for_each_sample_and_its_bounds_hold():
    calls = []

    def arms(step, state, action, rng):
        calls.append(action)
        paid = int(rng.random() < 0.75) if action == "bold" else 0
        return state, paid, {"wear": paid, "duty": action == "idle"}

    budget = {"wear": "3/8", "duty": ">=1/4"}
    options = {"states": 1, "actions": ["bold", "idle"], "horizon": 1, "initial": 0}
    learned = learn(Simulator(arms, budget=budget, **options), samples="adaptive", epsilon="1/4")
    bounds, bold = learned.guarantee, learned.policy[1, "0"]["bold"]
    assert bounds.certified_optimal and len(calls) == 2 * learned.samples
    assert bounds.value_at_least <= bold * 3 / 4 <= bounds.cost_at_most["wear"]
    assert bounds.cost_at_least["duty"] <= 1 - bold and bounds.optimum_at_most >= Fraction(3, 8)
    with pytest.raises(InputError, match=r"a cost for each of \['wear', 'duty'\], not 0"):
        learn(Simulator(lambda *_: (0, 0, 0), budget=budget, **options), samples="adaptive")


def test_the_command_shows_each_round_and_exits_3_at_its_cap():
    command = "learn", "builtin:example1,states=4", "--samples", "adaptive"
    done = run_json(*command)
    assert done["guarantee"]["certified_optimal"] and done["epsilon_optimal"]
    assert [int(x["samples"]) for x in done["rounds"]][:2] == [1024, 2048]  # 16H/ε is 320
    capped = run_cli(*command, "--max-samples", 3000, "--json")
    document = json.loads(capped.stdout)
    assert (capped.exit_code, document["status"], document["samples"]) == (3, "undecided", "2048")
    assert document["rounds"] == done["rounds"][:2] and capped.stderr.count("round ") == 2
    assert document["guarantee"]["loss_at_most"] == done["rounds"][1]["loss_at_most"]
    assert run_cli(*command, "--max-samples", 1024, "--trials", 2, "--jobs", 1).exit_code == 3


def test_without_room_under_the_budget_it_stays_undecided():
    learned = learn(example1(2).with_budget(-1), samples="adaptive", max_samples=5000)
    assert (learned.status, learned.policy, learned.samples) == ("undecided", None, 4096)
    assert learned.guarantee.optimum_at_most == 2 and "no round" in repr(learned)


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--zeta 1/4", "--zeta has no effect"),
        ("--constants repaired", "--constants has no effect"),
        ("--oracle simplex", "--oracle has no effect"),
        ("--pool", "these are pooled"),
        ("--max-samples 1000", "at least 4,096"),
        ("--trials 2 --plot x.png", "--plot"),
    ],
)
def test_what_theorem_f_has_no_use_for_is_refused(flags, message):
    result = run_cli("learn", "builtin:gridworld", "--samples", "adaptive", *flags.split())
    assert result.exit_code == 2 and message in result.stderr


def test_python_refuses_the_same():
    with pytest.raises(InputError, match="theta has no effect"):
        learn(example1(2), samples="adaptive", theta="1/8")
    with pytest.raises(InputError, match="b_prime has no effect"):
        learn(example1(2), samples="adaptive", b_prime=np.array([1, 2]))
    with pytest.raises(InputError, match="max_samples is the cap"):
        learn(example1(2), max_samples=10)
    with pytest.raises(InputError, match="needs a horizon"):
        learn(exactcmdp.load("builtin:gridworld,discount=1/2"), samples="adaptive")


def test_rounding_the_bounds_does_not_delay_the_stop_at_a_tiny_epsilon():
    """With no variance, the bounds narrow like 1/N, and so N grows like 1/ε."""
    arms = [Row("s", "bold", reward="2/3", cost=1), Row("s", "idle")]
    model = build_model(arms, horizon=1, initial="s", budget="1/3")
    coarse, fine = (
        learn(model, samples="adaptive", epsilon=x) for x in (Fraction(1, 16), Fraction(1, 2**60))
    )
    assert fine.guarantee.certified_optimal and len(fine.rounds) <= len(coarse.rounds) + 1
