"""Algorithm 1 outside the paper's setting: with a discount, and with pooled samples."""

from fractions import Fraction

import pytest

import exactcmdp
from exactcmdp import InputError, Row, Simulator, build_model, estimate, learn, learning_curve
from exactcmdp.examples import example1, gridworld, random_model
from exactcmdp.formats import load_source
from exactcmdp.learning.constants import parameters
from exactcmdp.learning.slater import slater_number
from exactcmdp.trials import Runner
from tests.support import run_cli, run_json

ROWS = [
    Row("new", "run", 1, 0, {"new": "2/3", "worn": "1/3"}),
    Row("worn", "run", "1/2", 1, {"worn": 1}),
    Row("worn", "mend", 0, 0, {"new": "1/5", "worn": "4/5"}),
]
MACHINE = build_model(ROWS, discount="6/7", initial="new", budget=1)


def machine(step, state, action, rng):
    (row,) = (row for row in ROWS if row[:2] == (state, action))
    stays = rng.random() < float(Fraction(row.next.get("new", 0)))
    return "new" if stays else "worn", row.reward, row.cost


def simulator(sample=machine, **length):
    actions = {"new": ["run"], "worn": ["run", "mend"]}
    return Simulator(
        sample, states=list(actions), actions=actions, initial="new", budget=1, **length
    )


def test_each_stage_keeps_the_discount():
    sampled = estimate(MACHINE, 10, rewards="bernoulli")
    assert all((10 * p).denominator == 1 for row in sampled.rows() for p in row.next.values())
    rounded = exactcmdp.round_model(MACHINE, "1/4")
    assert next(rounded.rows()).next == {"new": Fraction(3, 4), "worn": Fraction(1, 4)}
    noisy = exactcmdp.perturb(MACHINE, grid=1, v="1/8")
    assert next(noisy.rows())[2:4] == (Fraction(9, 8), Fraction(-1, 8))
    own = exactcmdp.perturb(MACHINE, perturbation=lambda model, *_: model.rows(), alpha=0)
    assert own == MACHINE and {x.discount for x in (sampled, rounded, noisy)} == {Fraction(6, 7)}


@pytest.mark.parametrize(("discount", "H"), [("6/7", 7), ("0.87", 8), (0, 1)])
def test_the_constants_take_the_effective_horizon(discount, H):
    discounted = parameters(build_model(ROWS, discount=discount, initial="new", budget=1))
    finite = parameters(build_model(ROWS, horizon=H, initial="new", budget=1))
    assert discounted == finite and discounted.zeta == Fraction(1, H)


def test_the_slater_number_of_two_discounted_costs():
    arms = [Row("s", a, 0, {"x": x, "y": 1 - x}, {"s": 1}) for a, x in (("a", 0), ("b", 1))]
    model = build_model(arms, discount="3/4", initial="s", budget={"x": 3, "y": 2})
    assert slater_number(model) == Fraction(3 + 2 - 4, 2) / 4


@pytest.mark.parametrize("oracle", ["structured", "simplex", exactcmdp.solve])
def test_a_discounted_run_is_graded_and_claims_no_theorem(oracle):
    learned = learn(MACHINE, samples=10**12, oracle=oracle)
    grade = exactcmdp.evaluate(MACHINE, learned.policy)
    assert (learned.value, learned.cost, learned.optimum) == (
        grade.value,
        grade.cost,
        grade.optimum,
    )
    assert learned.epsilon_optimal and learned.to_json()["theorem_N"] is None
    assert "a finite horizon" in learned.unmet_premises and "no theorem covers" in repr(learned)


def test_the_default_theta_moves_a_discounted_total_by_no_more_than_it_says():
    model = random_model(discount="9/10", stationary=True).with_budget(6)
    sampled, learned = estimate(model, 1001), learn(model, samples=1001, perturb=False)
    before, after = (exactcmdp.evaluate(x, learned.policy) for x in (sampled, learned.model))
    assert 0 < abs(before.value - after.value) <= learned.parameters.zeta / 10**5


def test_discounted_trials_simulators_and_logs(tmp_path):
    curve = learning_curve(MACHINE, samples=[10, 10**12], trials=10, runner=Runner(1))
    assert curve.rows[0].failures > 0 == curve.rows[1].failures
    assert curve.theorem_N is None and "no theorem covers" in repr(curve)
    learned = learn(simulator(discount="6/7"), samples=2000, zeta="1/7", guarantee=True)
    true = exactcmdp.evaluate(MACHINE, learned.policy)
    assert learned.guarantee.value_at_least <= true.value < learned.estimated_value + Fraction(1, 2)
    path = tmp_path / "log.csv"
    path.write_text("state,action,next,reward,cost,count\ns,go,s,1,1,9\ns,wait,s,0,0,9\n")
    log = load_source(path, discount="1/2", initial="s", budget=1)
    assert learn(log, zeta="1/2", perturb=False, b_prime="B").estimated_value == 1


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--discount 9/10", "give a number"),
        ("--discount 9/10 --trials 2 --samples 10..theorem", "give a number"),
        ("--discount 9/10 --samples 9 --oracle sweep", "needs a horizon"),
        ("--discount 9/10 --samples 9 --pool", "pool has no effect"),
        ("--horizon inf --samples 9", "a horizon or a discount below 1"),
    ],
)
def test_what_a_model_without_a_horizon_cannot_do_is_refused(flags, message, tmp_path):
    path = tmp_path / "machine.csv"
    exactcmdp.save(MACHINE, path)
    result = run_cli("learn", path, "--initial", "new", "--budget", 1, *flags.split())
    assert result.exit_code == 2 and message in result.stderr


def test_pooled_steps_share_their_samples():
    assert estimate(gridworld(), 50, pool=True).is_stationary
    assert not estimate(gridworld(), 50).is_stationary
    calls = []
    counting = simulator(lambda *x: calls.append(x) or machine(*x), horizon=5)
    assert learn(counting, samples=20, zeta="1/5", pool=True).pooled and len(calls) == 3 * 20
    with pytest.raises(InputError, match="stationary"):
        learn(example1(2), pool=True)


def test_pooling_is_a_broken_premise():
    flags = "learn", "builtin:gridworld", "--constants", "sharp", "--pool"
    assert run_json(*flags)["unmet_premises"] == ["independent samples for each step"]
    assert "does not cover" in run_cli(*flags, "--trials", 1, "--jobs", 1).stdout


def test_a_discount_on_top_of_a_horizon_is_named_as_a_cause_against_pooling():
    with pytest.raises(InputError, match="or a discount on top of its horizon"):
        learn(build_model(ROWS, horizon=3, discount="1/2", initial="new", budget=1), pool=True)


def test_a_simulator_takes_an_infinite_horizon_as_none():
    assert simulator(horizon="inf", discount="1/2").shape.discount == Fraction(1, 2)
    with pytest.raises(InputError, match="not both"):
        simulator(horizon=3, discount="1/2")
