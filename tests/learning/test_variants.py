import pickle
from dataclasses import replace
from fractions import Fraction

import pytest

import exactcmdp
from exactcmdp import (
    InputError,
    InputWarning,
    Rational,
    Row,
    Simulator,
    build_model,
    learn,
    perturb,
)
from exactcmdp.examples import example1, gridworld, random_model
from exactcmdp.learning.constants import parameters
from exactcmdp.learning.premises import unmet_premises
from exactcmdp.studies.lemma_rates import failure_rates
from exactcmdp.trials import Runner

TWO_COSTS = random_model(constraints=2)


def rewards_only(model, constants, rng):
    for row in model.rows(per_step=True):
        yield row._replace(reward=row.reward + constants.v * rng.randint(1, constants.K))


def test_the_oracle_gets_the_users_v_alpha_and_budget():
    learned = learn(example1(2), samples="exact", grid=3, v="1/100", alpha="1/7", b_prime="2/5")
    model = learned.model
    assert (model.smoothing, model.budget) == (Fraction(1, 7), Fraction(2, 5))
    noise = {
        new.reward - old.reward for old, new in zip(example1(2).rows(), model.rows(), strict=True)
    }
    assert noise <= {Fraction(k, 100) for k in (1, 2, 3)} and len(noise) > 1
    assert learned.to_json()["parameters"]["replaced"] == ["v", "alpha", "b_prime"]
    assert "K = 3, v = 1/100, α = 1/7" in repr(learned) and "your v and α and B′" in repr(learned)


def test_the_naive_plug_in_overspends_about_half_the_time():
    naive = {"perturb": False, "b_prime": "B", "theta": "exact", "runner": Runner(1)}
    curve = exactcmdp.learning_curve(example1(4), trials=40, **naive)
    assert curve.parameters.budget == Fraction(1, 2) and 10 < curve.rows[0].over_budget < 30


def test_b_prime_by_name_leaves_the_other_constraints():
    usual, own = parameters(TWO_COSTS), parameters(TWO_COSTS, b_prime={"c1": 1})
    assert own.budget == {"c0": usual.budget["c0"], "c1": 1}
    assert parameters(TWO_COSTS, b_prime="B").budget == TWO_COSTS.budget


def test_own_constants_see_the_model_and_the_targets():
    def mine(model, epsilon, delta, zeta):
        return {"N": model.state_count / (epsilon * zeta), "K": 1 / delta, "alpha": 0}

    learned = learn(example1(3), constants=mine)
    chosen = learned.parameters
    assert (learned.samples, chosen.K, chosen.alpha, chosen.constants) == (120, 10, 0, "own")
    assert chosen.K * chosen.v == Fraction(1, 80_000)  # the repaired Kv
    assert "as your constants ask" in repr(learned)


def test_own_noise_is_applied_and_named_everywhere():
    model, options = gridworld(2, 3, 4), {"constants": "sharp", "perturbation": rewards_only}
    learned = learn(model, samples="exact", theta="exact", **options)
    pairs = list(zip(model.rows(per_step=True), learned.model.rows(), strict=True))
    assert all(new.cost == old.cost and new.reward > old.reward for old, new in pairs)
    assert learned.model == perturb(model, **options).with_budget(learned.parameters.budget)
    assert learned.model.smoothing == learned.parameters.alpha > 0
    assert pickle.loads(pickle.dumps(learned)) == learned
    rates = failure_rates(model, trials=3, runner=Runner(1), **options)
    assert rates.rows[0].lemma1.failures == 3
    for result in (learned, rates, exactcmdp.precision(model, bits=30, **options)):
        assert "your rewards_only" in repr(result)
        assert result.to_json()["parameters"]["noise"] == "rewards_only"


def test_precision_rounds_the_transitions_that_a_perturbation_made():
    def to_first_state(model, *_):
        return [row._replace(next=row.next and {"s1": 1}) for row in model.rows()]

    study = exactcmdp.precision(example1(2), bits=40, perturbation=to_first_state)
    assert all(row.error < 1e-9 for row in study.rows)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"v": -1}, "v: -1 is negative"),
        ({"v": True}, "v: True is not a number"),
        ({"alpha": 2}, "alpha: 2 is not between 0 and 1"),
        ({"b_prime": "C"}, "b_prime: 'C' is not a number"),
        ({"b_prime": {"fuel": 1}}, "b_prime: the model has no constraint 'fuel'"),
        ({"constants": {"k": 3}}, "constants: 'k' is not one of"),
        ({"constants": {"N": "exact"}}, "N is a number"),
        ({"constants": lambda *_: 3}, "must return a dictionary"),
        ({"perturbation": "none"}, "perturbation: expected a function"),
        ({"perturbation": lambda *_: None}, "must return a model or its rows"),
        ({"perturbation": lambda *_: [1]}, "must give a Row"),
        ({"perturbation": lambda model, *_: list(model.rows())[1:]}, "actions of step 1"),
        ({"perturbation": lambda model, *_: model.with_budget(1)}, "changed a budget"),
        ({"perturb": "none"}, "perturb: expected True or False"),
        ({"guarantee": "no"}, "guarantee: expected True or False"),
        ({"perturb": False, "v": "1/9"}, "v has no effect"),
        ({"oracle": "wrost"}, "worst"),
    ],
)
def test_a_bad_variant_is_named(options, message):
    with pytest.raises(InputError, match=message):
        learn(example1(2), **options)


def test_what_would_have_no_effect_or_a_wild_one_is_pointed_out():
    with pytest.raises(InputError, match="keeps the budget"):
        perturb(example1(2), b_prime="B")
    with pytest.raises(InputError, match="no effect on the lemmas"):
        failure_rates(example1(2), trials=1, b_prime="B")
    with pytest.raises(InputError, match="several constraints"):
        parameters(TWO_COSTS, b_prime=1)
    with pytest.raises(InputError, match="minimize: expected True or False"):
        Simulator(print, states=1, actions=1, horizon=1, initial=0, budget=1, minimize="false")
    with pytest.warns(InputWarning, match="grid adds no noise"):
        learn(example1(2), perturb=False, grid=5)
    with pytest.warns(InputWarning, match="rewards has no effect"):
        learn(example1(2), samples="exact", rewards="bernoulli")
    with pytest.warns(InputWarning, match="--grid sets K"):
        parameters(example1(2), v="1/100")


@pytest.mark.parametrize("call", [learn, perturb, exactcmdp.precision])
def test_a_model_that_the_paper_is_not_about_gets_a_clear_message(call):
    with pytest.raises(InputError, match="has no constraint"):
        call(build_model([Row("s", "a", 1)], horizon=1, initial="s"))
    endless = build_model([Row("s", "a", 1, 1, {"s": 1})], horizon="inf", initial="s", budget=1)
    with pytest.raises(InputError, match="--horizon"):
        call(endless)
    with pytest.raises(InputError, match=r"exactcmdp\.load"):
        call("model.json")


@pytest.mark.parametrize(
    ("change", "premise"),
    [
        ({"samples": 8_096_216}, "N ≥ 8,096,217"),
        ({"theta": Rational(1, 14_001)}, "B′ within"),
        ({"theta": Rational(1, 160)}, "a θ and an α"),
        ({"theta": Rational(79, 160 * 10**6)}, "a θ that divides 1"),
        ({"alpha": Rational(1, 2399)}, "a θ and an α"),
        ({"alpha": Rational(0)}, "both noise and smoothing"),
        ({"v": Rational(1, 5 * 10**9)}, "Kv ≤ 1/1600"),
        ({"K": 8, "v": Rational(1, 8 * 1600)}, "K ≥ 10"),
        ({"slater": Rational(1, 5)}, "ζ ≤ min"),
    ],
)
def test_each_premise_of_theorem_c_is_checked(change, premise):
    sharp = parameters(example1(4), constants="sharp")
    inputs = {"samples": sharp.N, "theta": Rational(1, 576_000), "rewards": "exact"}
    assert unmet_premises(example1(4), sharp, **inputs) == []
    if change.keys() <= inputs.keys():
        (unmet,) = unmet_premises(example1(4), sharp, **inputs | change)
    else:
        (unmet,) = unmet_premises(example1(4), replace(sharp, **change), **inputs)
    assert unmet.startswith(premise)


def test_the_worst_oracle_fails_on_example_1_until_it_is_perturbed():
    options = {"samples": 4 * 10**6, "oracle": "worst"}
    assert not learn(example1(128), perturb=False, **options).feasible
    assert learn(example1(128), **options).epsilon_optimal
    assert learn(example1(128), perturb=False, **options | {"oracle": "best"}).feasible


def test_the_worst_oracle_finds_the_budget_that_a_tie_can_break():
    def model(hidden):
        rows = [Row("s", "a", 1, {"x": 0, "y": 0}), Row("s", "b", 1, {"x": 0, "y": hidden})]
        return build_model(rows, horizon=1, initial="s", budget={"x": "1/2", "y": "1/4"})

    options = {"samples": 1, "rewards": "bernoulli", "perturb": False, "oracle": "worst"}
    runs = [learn(model("1/2"), seed=seed, **options) for seed in range(8)]
    unseen = [run for run in runs if not list(run.model.rows())[1].cost["y"]]
    assert unseen and all("it misses y by 1/4" in repr(run) for run in unseen)
    with pytest.raises(InputError, match="exactly one constraint"):
        learn(model(0), oracle="best")
