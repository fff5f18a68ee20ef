"""Early stops, the entries that cross, and how Lemma 2 was decided."""

import pytest
from hypothesis import given, settings

from exactcmdp import InputError, Row, build_model, check, load, optimal_at, perturb
from exactcmdp.examples import example1
from exactcmdp.strategies import models
from tests.support import action_table, value_vectors


def assert_crossing(model, witness):
    table, crossing = action_table(model), witness.crossing
    first, second = (value_vectors(table, policy) for policy in witness.policies)
    column = ("reward", "cost").index(crossing.column)
    for entry in crossing.entries:
        pair = entry.step, entry.state
        assert entry.values == (first[pair][column], second[pair][column])
    (a, b), (c, d) = (entry.values for entry in crossing.entries)
    assert a > b and c < d


def assert_optimal(model, witness):
    best = optimal_at(model, witness.lambda_)
    assert witness.ties == best.ties
    assert len({str(policy.to_json()) for policy in witness.policies}) == len(witness.policies)
    for policy in witness.policies:
        assert all(set(policy[pair]) <= set(names) for pair, names in best.actions.items())


@settings(max_examples=25)
@given(models(horizon=12, signs=True) | models(horizon=20, signs=True, stationary=True))
def test_an_early_stop_gives_the_verdicts_of_a_full_check(model):
    full, quick = check(model), check(model, verdicts_only=True)
    assert (quick.lemma1.holds, quick.lemma2.holds) == (full.lemma1.holds, full.lemma2.holds)
    assert quick.breakpoint_count is None or quick == full
    for found in full, quick:
        for witness in filter(None, [found.lemma1.witness, found.lemma2.witness]):
            assert_optimal(model, witness)
        if found.lemma2.witness:
            assert_crossing(model, found.lemma2.witness)


def test_counts_that_were_not_found_are_null():
    model = load("builtin:gridworld")
    found = check(model, verdicts_only=True)
    document = found.to_json()
    assert (document["breakpoint_count"], document["lemma1"]["max_optimal_policies"]) == (
        None,
        None,
    )
    assert len(found.lemma1.witness.policies) == 3
    assert_optimal(model, found.lemma1.witness)
    assert_crossing(model, found.lemma2.witness)
    assert "not counted" in found.summary() and "up to" not in found.summary()


def test_where_rewards_tie_the_costs_cross():
    rows = [Row(state, cost, 1, {"fuel": cost}) for state in "xy" for cost in (0, 1)]
    found = check(build_model(rows, horizon=1, initial="x"))
    assert found.lemma2.witness.to_json()["crossing"] == {
        "column": "cost",
        "constraint": "fuel",
        "entries": [
            {"step": 1, "state": "x", "values": ["1", "0"]},
            {"step": 1, "state": "y", "values": ["0", "1"]},
        ],
    }
    assert "The expected cost fuel" in found.summary()


def test_the_result_says_how_lemma_2_was_decided():
    model = perturb(example1(3))
    assert check(model).to_json()["lemma2_method"] == "entrywise"
    by_algebra = check(model, entrywise=False)
    assert by_algebra.lemma2.method == "algebra"
    assert "across all λ" in by_algebra.summary() and "no vectors" in by_algebra.summary()
    # Both steps change at λ = 1/2, and the gaps of 1 and 2 keep the four vectors in a chain.
    rows = [Row("s", a, a * step, a * step, {"s": 1}, step) for step in (1, 2) for a in (0, 1)]
    found = check(build_model(rows, horizon=2, initial="s"), entrywise=False)
    assert (found.lemma1.holds, found.lemma2.holds, found.lemma2.method) == (False, True, "mixed")


def test_several_constraints_have_no_shortcut_by_algebra():
    with pytest.raises(InputError, match="entrywise"):
        check(load("builtin:random,states=2,horizon=2,constraints=2"), entrywise=False)
