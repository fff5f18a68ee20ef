"""Lemmas 1 and 2 over the weight simplex, against a list of all the policies."""

import json
import pickle
from fractions import Fraction
from itertools import combinations

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from exactcmdp import Row, build_model, check
from exactcmdp.lemmas import chains
from exactcmdp.lemmas.cell_check import check_cells
from exactcmdp.strategies import models
from tests.breakpoints.weights.enumeration import CASES, EXPECTED, Enumeration, case, small_models
from tests.support import action_table, run_cli, value_vectors


def crosses(first, second, column):
    gaps = [first[pair][column] - second[pair][column] for pair in first]
    return min(gaps) < 0 < max(gaps)


def assert_witnesses_are_right(truth, result):
    m = len(truth.model.constraints)
    for lemma in result.lemma1, result.lemma2:
        assert (lemma.witness is None) == (lemma.holds is not False)
        if witness := lemma.witness:
            optimal = [truth.optimal_actions(weight) for weight in witness.weights]
            for policy, actions in zip(witness.policies, optimal, strict=True):
                assert all(set(policy[pair]) <= set(actions[pair]) for pair in actions)
            ties = {pair: tied for pair, tied in optimal[0].items() if len(tied) > 1}
            assert {(tie.step, tie.state): tie.actions for tie in witness.ties} == ties
    if witness := result.lemma1.witness:
        played = {(pair, *p[pair]) for p in witness.policies for pair in p}
        assert len(set(witness.weights)) == 1 and len(played) - len(truth.table) == m + 1
    if witness := result.lemma2.witness:
        names = [None, *(constraint.name for constraint in truth.model.constraints)]
        vectors = [value_vectors(truth.table, policy) for policy in witness.policies]
        assert crosses(*vectors, names.index(witness.crossing.constraint))


@settings(max_examples=70)
@given(small_models)
def test_verdicts_agree_with_a_list_of_all_policies(model):
    truth, result = Enumeration(model), check(model)
    m = len(model.constraints)
    assert result.cell_count == len(truth.cells)
    assert result.lemma1.max_excess == max(map(truth.excess, truth.vertices))
    assert result.lemma1.holds == (result.lemma1.max_excess <= m)
    assert result.lemma1.max_optimal_policies == max(map(len, truth.optimal.values()))
    vectors = [truth.vectors[i] for i in set().union(*truth.optimal.values())]
    ordered = [not any(crosses(*two, c) for two in combinations(vectors, 2)) for c in range(m + 1)]
    assert [result.reward_is_chain, *result.cost_is_chain.values()] == ordered
    assert result.lemma2.holds == all(ordered)
    assert_witnesses_are_right(truth, result)


@given(models(states=4, horizon=4, signs=True, jitter=st.sampled_from([0, 0, "1e-30"])))
def test_one_constraint_agrees_with_the_sweep(model):
    swept, result = check(model), check_cells(model)
    assert result.cell_count == swept.breakpoint_count + 1
    assert result.lemma1.holds == swept.lemma1.holds
    assert result.lemma1.max_optimal_policies == swept.lemma1.max_optimal_policies
    assert result.lemma2.holds == swept.lemma2.holds


@pytest.mark.parametrize("name", EXPECTED)
def test_the_stored_cases(name):
    expected, run = EXPECTED[name], run_cli("check", CASES / f"{name}.json", "--json")
    found = json.loads(run.stdout)
    assert run.exit_code == 1
    assert found["cell_count"] == expected["cells"] and "breakpoint_count" not in found
    assert found["lemma1"]["max_excess"] == expected["max_excess"]
    assert found["lemma1"]["holds"] == (expected["max_excess"] <= 2)
    assert [found["is_chain"]["reward"], *found["is_chain"]["cost"].values()] == expected["chain"]
    witness = found["lemma2"]["witness"]
    assert "lambda" not in witness and sum(map(Fraction, witness["weight"])) == 1
    result = check(case(name))
    assert_witnesses_are_right(Enumeration(case(name)), result)
    assert pickle.loads(pickle.dumps(result)) == result


def test_two_policies_can_cross_and_share_no_weight():
    # x goes where w₁ > 2/3, and y where w₂ > 2/3.
    rows = [Row(state, "stay") for state in "xy"]
    rows += [Row("x", "go", -2, {"a": -1, "b": 2}), Row("y", "go", -2, {"a": 2, "b": -1})]
    model = build_model(rows, horizon=1, initial="x")
    result = check(model)
    assert result.lemma1.max_excess == 1 and result.lemma2.holds is False
    assert len(set(result.lemma2.witness.weights)) == 2
    assert ") and w = (" in result.summary()
    assert_witnesses_are_right(Enumeration(model), result)


def test_an_early_stop_leaves_the_counts_out():
    arms = {"p": (1, {"a": 1}), "q": (1, {"b": 1}), "stay": (0, {})}
    rows = [Row(state, name, *arm, {state: 1}) for state in "xy" for name, arm in arms.items()]
    model = build_model(rows, horizon=4, initial="x")
    result = check(model, verdicts_only=True)
    found = result.to_json()
    assert found["cell_count"] is None and found["lemma1"]["max_excess"] is None
    assert found["lemma1"]["holds"] is False and found["lemma2"]["holds"] is False
    # At the centre, every action of all 8 (step, state) pairs scores 0.
    witness = result.lemma2.witness
    assert witness.weights[0] == (Fraction(1, 3),) * 3 and witness.optimal_policies == 3**8
    assert crosses(*(value_vectors(action_table(model), p) for p in witness.policies), column=0)


def test_too_many_vectors_leave_lemma_2_undecided(monkeypatch):
    # With no reward, every policy is optimal at w = (1, 0, 0). Their costs are 0, 1, …, 15, and
    # each step's outweighs all that are earlier, so they form a chain.
    rows = [
        Row("s", go, 0, {"a": go * 2**step, "b": 0}, {"s": 1}, step + 1)
        for step in range(4)
        for go in (0, 1)
    ]
    model = build_model(rows, horizon=4, initial="s")
    assert check(model).lemma2.holds
    monkeypatch.setattr(chains, "MAX_VECTORS", 4)
    result = check(model)
    assert result.lemma2.holds is None and result.cost_is_chain == {"a": None, "b": True}
