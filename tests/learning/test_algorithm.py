import pickle
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from exactcmdp import InputError, Row, build_model, learn, solve
from exactcmdp.examples import example1, gridworld
from exactcmdp.learning import Simulator
from exactcmdp.model.samples import Pair, SampleLog
from exactcmdp.strategies import models
from tests import support


@given(models(states=2, signs=True), st.sampled_from(["repaired", "sharp"]))
def test_the_theorems_samples_give_a_good_policy_in_any_signs(model, constants):
    table, bound = support.action_table(model), model.constraints[0]

    def grade(policy):
        return support.from_start(model, support.value_vectors(table, policy))

    costs = [grade(policy)[1] for policy in support.deterministic_policies(table)]
    middle = (min(costs) + max(costs)) / 2 + Fraction(-1 if bound.at_least else 1, 100)
    model = model.with_budget(f"{'>=' if bound.at_least else ''}{middle}")
    learned = learn(model, rewards="bernoulli", constants=constants)
    assert (learned.value, learned.cost) == grade(learned.policy)
    assert learned.cost >= middle if bound.at_least else learned.cost <= middle
    assert learned.loss == abs(learned.value - solve(model).value) <= Fraction(1, 10)
    assert learned.feasible and learned.epsilon_optimal and learned.unmet_premises == ()


def test_the_oracle_gets_the_rounded_estimate_with_noise_on_top():
    asked = []
    learned = learn(example1(3), samples=7, theta="1/16", grid=5, oracle=asked.append)
    chosen, (model,) = learned.parameters, asked
    assert model is learned.model
    assert (model.budget, chosen.budget, chosen.N) == (Fraction(7, 16), Fraction(7, 16), 7)
    assert model.smoothing == chosen.alpha == Fraction(1, 4 * 10 * 1000 * 5 * 2)
    for true, row in zip(example1(3).rows(), model.rows(), strict=True):
        assert (row.reward - true.reward) / chosen.v == (true.cost - row.cost) / chosen.v
        assert (row.reward - true.reward) / chosen.v in (1, 2, 3, 4, 5)
        assert all((16 * p).denominator == 1 for p in (row.next or {}).values())
    assert (learned.status, learned.policy, learned.feasible) == ("infeasible", None, False)


def test_with_nothing_drawn_rounded_or_perturbed_only_the_budget_moves():
    learned = learn(example1(3), samples="exact", theta="exact", perturb=False)
    assert learned.model == example1(3).with_budget("399/800")
    assert learned.value == learned.cost == Fraction(399, 800)


def test_on_example1_the_printed_constants_overspend_and_the_repaired_do_not():
    def feasible(constants):
        runs = (learn(example1(4), samples="exact", constants=constants, seed=s) for s in range(60))
        return sum(learned.feasible for learned in runs)

    assert feasible("printed") <= 2 and feasible("repaired") == 60


def always(action):
    return {(1, "start"): "a1", (2, "s1"): action, (2, "s2"): action}


@pytest.mark.parametrize(
    ("answer", "grade"),
    [
        (always("a1"), (1, False, False)),
        (always("a2"), (0, True, False)),
        (always({"a1": 0.4, "a2": 0.6}), (Fraction(2, 5), True, True)),
        (always({"a1": 0.5, "a2": 0.5}), (Fraction(1, 2), True, True)),
    ],
)
def test_any_oracle_is_graded_in_the_true_model(answer, grade):
    learned = learn(example1(2), oracle=lambda model: answer)
    assert (learned.value, learned.feasible, learned.epsilon_optimal) == grade
    assert ("feasible and ε-optimal" in repr(learned)) == learned.epsilon_optimal
    assert learned.unmet_premises == ("an oracle known to be exact",)


def test_oracles_by_name_or_by_function_agree_once_ties_are_broken():
    values = {learn(example1(4), oracle=o).value for o in (solve, "simplex", "lowest-index")}
    assert values == {learn(example1(4)).value}


def test_an_oracle_may_leave_out_only_what_it_never_reaches():
    model = gridworld(slip=0, horizon=2)
    answer = {(1, "start"): "left", (2, "start"): "left"}
    assert len(learn(model, perturb=False, oracle=lambda _: answer).policy) == 24
    with pytest.raises(InputError, match=r"the oracle's answer: .*no action at step 2"):
        learn(model, oracle=lambda _: answer)


@pytest.mark.parametrize("answer", [3, "a1", always("fly"), always({"a1": "1/2"}), np.ones((5, 5))])
def test_a_bad_answer_is_blamed_on_the_oracle(answer):
    with pytest.raises(InputError, match="the oracle's answer"):
        learn(example1(2), oracle=lambda _: answer)


@pytest.mark.parametrize(("reward", "cost"), [(2, 0), ("-1e-30", 0), (1, "1.001"), (0, -1)])
def test_numbers_outside_the_unit_interval_are_refused(reward, cost):
    model = build_model([Row("s", "a", reward, cost)], horizon=1, initial="s", budget=5)
    with pytest.raises(InputError, match=r"state 's', action 'a'.*\[0, 1\]"):
        learn(model)


def test_other_sources_are_refused():
    with pytest.raises(InputError, match="no budget"):
        learn(example1(2).with_budget(None), zeta=1)
    with pytest.raises(InputError, match="Simulator"):
        learn(lambda step, state, action, rng: None)


def test_a_result_with_huge_numbers_prints_briefly_and_pickles():
    learned = learn(example1(2), grid="1e6000")
    assert len(repr(learned)) < 1500
    assert len(learned.to_json()["parameters"]["K"]) == 6001
    assert pickle.loads(pickle.dumps(learned)) == learned


def test_a_log_is_planned_in_but_not_graded():
    rows = [Row("a", "run", 1, 1, {"b": 1}), Row("a", "walk", next={"a": 1})]
    rows.append(Row("b", "walk", next={"b": 1}))
    counts = {Pair(None, row.state, row.action): 5 + i for i, row in enumerate(rows)}
    log = SampleLog(build_model(rows, horizon=2, initial="a", budget="1/2"), counts)
    with pytest.raises(InputError, match="--zeta"):
        learn(log)
    with pytest.raises(InputError, match="a log brings its own"):
        learn(log, zeta="1/4", samples=5)
    learned = learn(log, zeta="1/4", perturb=False)
    document = learned.to_json()
    assert {document[k] for k in ("value", "cost", "optimum", "feasible", "epsilon_optimal")} == {
        None
    }
    assert learned.estimated_value == learned.estimated_cost == Fraction(399, 800)
    assert document["log"] == {
        "smallest_count": "5",
        "required": str(learn(log.model).parameters.N),
        "never_sampled": [{"step": None, "state": "b", "action": "run"}],
        "pooled": True,
    }
    assert "state 'b', action 'run'" in repr(learned) and "does not cover" in repr(learned)


def weather(step, state, action, rng):
    if step == 1:
        return "dry" if rng.random() < 2 / 3 else "wet", 0, 0
    if action == "walk":
        return None, 0.25, 0
    return None, 1, rng.random() < (0.6 if state == "dry" else 1)


def simulator(sample=weather, **changes):
    description = {
        "states": {1: ["start"], 2: ["dry", "wet"]},
        "actions": {"start": ["go"], "dry": ["run", "walk"], "wet": ["run", "walk"]},
        "horizon": 2,
        "initial": "start",
        "budget": "1/2",
    }
    return Simulator(sample, **description | changes)


def test_a_simulator_is_learned_like_its_model():
    learned = learn(simulator(), samples=12_000, zeta="1/4")
    assert abs(learned.estimated_value - Fraction(33, 40)) < 0.02 and learned.value is None
    assert learned.policy[2, "dry"] == {"run": 1}
    few = [learn(simulator(), samples=200, zeta="1/4", seed=s).model for s in (1, 1, 2)]
    assert few[0] == few[1] != few[2]


def test_a_simulator_is_called_n_times_a_row_with_its_own_objects():
    calls = []

    def walk(step, state, action, rng):
        calls.append((step, state, action))
        return (np.int64(action), 0), np.float32(0.5), action

    cells = [(0, 0), (1, 0)]
    source = Simulator(walk, states=cells, actions=2, horizon=2, initial=(0, 0), budget=1)
    first = next(source.estimate(3).rows())
    assert first[:5] == ("(0, 0)", "0", Fraction(1, 2), 0, {"(0, 0)": 1})
    assert calls == [(h, s, a) for h in (1, 2) for s in cells for a in (0, 1) for _ in range(3)]


@pytest.mark.parametrize(
    ("outcome", "message"),
    [
        (("dry", 2, 0), "the reward is 2"),
        (("dry", 0, float("nan")), "cost: nan is not a finite"),
        (("snow", 0, 0), "'snow' is not a state of step 2"),
        ((["dry"], 0, 0), "each next state must be hashable"),
        (("dry", 0), "expected"),
    ],
)
def test_a_bad_sample_names_its_row(outcome, message):
    with pytest.raises(InputError, match=f"step 1, state 'start', action 'go': {message}"):
        learn(simulator(lambda *_: outcome), samples=2, zeta=1)


@pytest.mark.parametrize(
    ("changes", "options", "message"),
    [
        ({}, {"samples": 5}, "--zeta"),
        ({}, {"zeta": 1}, "smaller number of samples"),
        ({}, {"zeta": 1, "samples": "exact"}, "no exact model"),
        ({}, {"zeta": 1, "rewards": "bernoulli"}, "rewards"),
        ({"horizon": 3}, {}, "states: there is no entry for 3"),
        ({"actions": []}, {}, "actions: the list is empty"),
        ({"states": [1, "1"]}, {}, "same name"),
        ({"initial": "dry"}, {}, "initial"),
    ],
)
def test_a_simulator_that_cannot_be_learned_says_why(changes, options, message):
    with pytest.raises(InputError, match=message):
        learn(simulator(**changes), **options)
