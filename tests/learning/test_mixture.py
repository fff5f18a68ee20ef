"""Mixtures, occupancies, and oracles that are not exact."""

import json
import pickle
from collections import defaultdict
from fractions import Fraction

import pytest
import sympy

import exactcmdp
from exactcmdp import InputError, Mixture, Row, build_model, evaluate, learn, occupancy
from exactcmdp.examples import example1, random_model
from exactcmdp.formats import load_policy

ROWS = [
    Row("new", "run", 1, 0, {"new": "2/3", "worn": "1/3"}),
    Row("worn", "run", "1/2", 1, {"worn": 1}),
    Row("worn", "mend", 0, 0, {"new": 1}),
]
RUN, MEND = ({"new": "run", "worn": action} for action in ("run", "mend"))


@pytest.mark.parametrize("length", [{"horizon": 3}, {"discount": "9/10"}])
def test_a_mixture_is_the_mean_of_its_policies(length):
    model = build_model(ROWS, initial="new", budget=1, **length)
    mixture = Mixture([RUN, Mixture([RUN, MEND]), None], ["1/3", "2/3", 0])
    mixed, a, b = (evaluate(model, x) for x in (mixture, RUN, MEND))
    assert (3 * mixed.value, 3 * mixed.cost) == (2 * a.value + b.value, 2 * a.cost + b.cost)
    assert mixed.optimum == a.optimum and mixed.feasible == (mixed.cost <= 1)
    assert list(mixed.values) == list(a.values)
    assert all(
        3 * x.cost == 2 * a.values[k].cost + b.values[k].cost for k, x in mixed.values.items()
    )
    d = occupancy(model, mixture)
    assert sum(x for key, x in d.items() if key[-2:] == ("worn", "run")) == mixed.cost


@pytest.mark.parametrize(
    ("policies", "weights", "message"),
    [
        ([], None, "the list is empty"),
        (RUN, None, "expected a list"),
        ([RUN, MEND], [1], "there are 1, for 2"),
        ([RUN, MEND], [1, 1], "weights"),
        ([RUN, MEND], [2, -1], "negative"),
        ([RUN, {"new": "fly"}], None, "policy 2 of the mixture.*fly"),
    ],
)
def test_a_bad_mixture_says_why(policies, weights, message):
    with pytest.raises(InputError, match=message):
        evaluate(build_model(ROWS, horizon=2, initial="new"), Mixture(policies, weights))


def test_discounted_occupancies_solve_the_flow_equations():
    model = build_model(ROWS, discount="9/10", initial="new", smoothing="1/4")
    d = occupancy(model, {"new": "run", "worn": {"run": "1/3", "mend": "2/3"}})
    P = sympy.Matrix([[2, 1], [2, 1]]) / 3 * 3 / 4 + sympy.ones(2) / 8
    new, worn = sympy.Matrix([[1, 0]]) * (sympy.eye(2) - P * 9 / 10).inv()
    assert list(map(str, d.values())) == list(map(str, (new, worn / 3, worn * 2 / 3)))


def test_undiscounted_occupancies_count_the_plays_before_the_end():
    model = build_model(ROWS, horizon="inf", initial="new")
    assert occupancy(model, RUN) == {("new", "run"): 3}
    with pytest.raises(InputError, match="never ends"):
        occupancy(model, MEND)
    with pytest.raises(InputError, match="reaches state 'worn'"):
        occupancy(model, {"new": "run"})


def test_an_oracles_mixture_is_not_graded_as_the_markov_policy_that_matches_it(tmp_path):
    true = random_model(states=3, horizon=3).with_budget(3)
    parts = [lambda step, state, a=a: a for a in ("a0", "a1")]
    learned = learn(true, samples=5, oracle=lambda _: Mixture(parts), guarantee=True)
    assert 2 * learned.value == sum(evaluate(true, part).value for part in parts)
    assert learned.guarantee.value_at_least <= learned.value
    assert learned.cost <= learned.guarantee.cost_at_most
    by_state = defaultdict(dict)
    for (step, state, action), d in occupancy(learned.model, learned.policy).items():
        by_state[step, state][action] = d
    markov = {
        k: {a: d / sum(x.values()) for a, d in x.items()}
        for k, x in by_state.items()
        if any(x.values())
    }
    assert evaluate(learned.model, markov).value == evaluate(learned.model, learned.policy).value
    assert evaluate(true, markov).value != learned.value
    assert pickle.loads(pickle.dumps(learned.policy)) == learned.policy
    assert "mixture of 2" in repr(learned)
    (tmp_path / "result.json").write_text(json.dumps(learned.to_json()))
    exactcmdp.save(learned.policy, tmp_path / "policy.json")
    for name in ("result.json", "policy.json"):
        assert evaluate(true, load_policy(tmp_path / name)).value == learned.value


@pytest.mark.parametrize(
    ("share", "gap", "text"),
    [
        ("1/2", (True, 0, 0, 0), "an exact optimum"),
        ("1/4", (False, "1/4", "-1/4", 0), "meets B′; beside the LP's exact optimum it loses 1/4"),
        ("5/8", (False, "-1/8", "1/8", "1/8"), "misses B′ by 1/8"),
    ],
)
def test_the_gap_to_the_exact_optimum_is_reported(share, gap, text):
    def oracle(model):
        always = (lambda step, state, a=a: a for a in ("a1", "a2"))
        return Mixture(always, [share, 1 - Fraction(share)])

    learned = learn(example1(2), samples="exact", perturb=False, b_prime="B", oracle=oracle)
    assert tuple(learned.to_json()["oracle_gap"].values()) == (gap[0], *map(str, gap[1:]))
    assert text in repr(learned) and "an oracle known to be exact" in learned.unmet_premises


def test_an_oracle_that_wrongly_gives_up_is_not_believed():
    text = repr(learn(example1(2), oracle=lambda _: None))
    assert "but one meets B′" in text and "no policy of the estimate meets" not in text
