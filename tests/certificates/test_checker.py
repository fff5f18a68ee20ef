"""The checker's verdicts, on true certificates and on corrupt ones."""

import copy
import sys
from collections import Counter
from fractions import Fraction

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from exactcmdp import InputError, Row, build_model, checker, evaluate, frontier, solve, verify
from exactcmdp.formats.json_model import model_document, model_from_document
from exactcmdp.solving.finite.by_simplex import solve_by_simplex
from exactcmdp.strategies import models
from tests import support
from tests.support import WEATHER, WEATHER_RESULT

OPTIMAL = WEATHER_RESULT
# Always running costs 2/3·3/5 + 1/3, and nothing costs more.
INFEASIBLE = OPTIMAL | dict.fromkeys(["value", "cost", "policy"])
INFEASIBLE |= {"status": "infeasible", "budget": ">=1", "multiplier": "1", "least_cost": "11/15"}
MODEL = WEATHER | {"rows": [row | {"cost": str(row.get("cost", 0))} for row in WEATHER["rows"]]}
HAIR = Fraction(1, 10**400)
LONG = 2**5000


def check(result, model=MODEL, budgets=()):
    return checker.check(checker.Model(model, budgets), result)


def when_wet(actions, **entry):
    wet = OPTIMAL["policy"][2] | {"actions": actions} | entry
    return {"policy": [*OPTIMAL["policy"][:2], wet]}


def test_accepts_true_certificates():
    assert "feasible" in check(OPTIMAL)
    assert "feasible" in check(OPTIMAL | {"value": "0.825", "budget": "<=2/4", "note": "new key"})
    assert "no policy" in check(INFEASIBLE, budgets=[">=1"])


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        ({"format": "exactcmdp-result/2"}, "format"),
        ({"status": "feasible"}, "status"),
        ({"status": ["optimal"]}, "status"),
        ({"budget": "3/5"}, "another budget"),
        ({"budget": ">=1/2"}, "another budget"),
        ({"budget": ">=-1/2"}, "another budget"),
        ({"budget": None}, "budget: None is not"),
        ({"budget": {"cost": "1/2"}}, "budget does not match"),
        ({"value": str(Fraction(33, 40) + HAIR)}, "value is stated as .* but is 33/40"),
        ({"value": 0.825}, "value: 0.825 is not an exact number"),
        ({"value": "0/0"}, "not an exact number"),
        ({"value": "NaN"}, "not an exact number"),
        ({"value": "３３/40"}, "not an exact number"),
        ({"value": "1e999999999"}, "exponent"),
        ({"value": None}, "value"),
        ({"cost": "2/5"}, "cost is stated as '2/5', but is 1/2"),
        ({"cost": {}}, "cost does not match"),
        ({"multiplier": "-3/4"}, "multiplier is negative"),
        ({"multiplier": "3/-4"}, "multiplier is negative"),
        ({"multiplier": "0"}, "duality gap is 7/40"),
        ({"multiplier": str(Fraction(3, 4) + HAIR)}, "duality gap is about 1e-401"),
        ({"multiplier": True}, "multiplier"),
        ({"multiplier": ["3/4"]}, "multiplier"),
        ({"multiplier": {"cost": "3/4"}}, "multiplier does not match"),
        ({"least_cost": "0"}, "least_cost"),
        ({"policy": None}, "policy is not a list"),
        ({"policy": []}, "step 1, state 'start' is missing"),
        ({"policy": [3]}, "entry 1 is not"),
        ({"policy": OPTIMAL["policy"][:2]}, "state 'wet' is missing"),
        ({"policy": OPTIMAL["policy"] * 2}, "given twice"),
        (when_wet({"run": "1"}, state="icy"), "no such state"),
        (when_wet({"run": "1"}, state=None), "not a name"),
        (when_wet({"run": "1"}, step=0), "step is not a whole number"),
        (when_wet({"run": "1"}, step=3), "step is not a whole number"),
        (when_wet({"run": "1"}, step="3/2"), "step is not a whole number"),
        (when_wet({"fly": "1"}), "no action 'fly'"),
        (when_wet({"run": "3/10", "walk": "7/10", "fly": "0"}), "no action 'fly'"),
        (when_wet({}), "sum to 0"),
        (when_wet("run"), "expected"),
        (when_wet({"run": "3/10", "walk": "8/10"}), "sum to 11/10"),
        (when_wet({"run": "-1/10", "walk": "11/10"}), "negative"),
        (when_wet({"run": "1"}) | {"value": "1", "cost": "11/15", "multiplier": "0"}, "infeasible"),
        (when_wet({"walk": "1"}) | {"value": "3/4", "cost": "2/5"}, "duality gap is 3/40"),
        (INFEASIBLE | {"budget": "1/2", "least_cost": "0"}, "infeasibility is not proved"),
    ],
)
def test_rejects_a_corrupt_optimum(change, reason):
    with pytest.raises(checker.Rejected, match=reason):
        check(OPTIMAL | change)


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        ({"multiplier": "0"}, "not proved"),
        ({"multiplier": "-1"}, "negative"),
        ({"least_cost": "-11/15"}, "least_cost is stated as '-11/15', but is 11/15"),
        ({"least_cost": None}, "least_cost"),
        ({"value": "0"}, "value is not null"),
        ({"cost": "0"}, "cost is not null"),
        ({"policy": []}, "policy is not null"),
        ({"budget": "1"}, "another budget"),
    ],
)
def test_rejects_a_corrupt_infeasibility(change, reason):
    with pytest.raises(checker.Rejected, match=reason):
        check(INFEASIBLE | change, budgets=[">=1"])


def test_a_budget_that_can_just_be_met_is_not_infeasible():
    with pytest.raises(checker.Rejected, match="not proved"):
        check(INFEASIBLE | {"budget": ">=11/15"}, budgets=[">=11/15"])


def with_row(position, **fields):
    rows = copy.deepcopy(MODEL["rows"])
    rows[position] |= fields
    return {"rows": rows}


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        ({"format": "other"}, "format"),
        ({"budgte": 1}, "unknown key 'budgte'"),
        ({"budget": None}, "budget is missing"),
        ({"budget": {"fuel": 1}}, "row 2: a cost has no budget"),
        ({"horizon": 10**12}, "horizon is not a whole number"),
        ({"horizon": 0}, "horizon is not a whole number"),
        ({"horizon": 3}, "row 2: next"),
        ({"initial": "dry"}, "no rows at step 1"),
        ({"initial": {"start": "1/2"}}, "sum to 1/2"),
        ({"smoothing": "3/2"}, "smoothing"),
        ({"smoothing": "-1/2"}, "smoothing"),
        ({"minimize": "false"}, "minimize"),
        ({"rows": []}, "step 1 has no rows"),
        ({"rows": {}}, "rows is not a list"),
        ({"rows": [{"state": "s"}]}, 'row 1 has no "action"'),
        ({"rows": MODEL["rows"] * 2}, "row 6 is a duplicate"),
        ({"rows": [*MODEL["rows"], MODEL["rows"][0] | {"step": None}]}, "step 1 duplicates"),
        (with_row(0, next={"dry": "2/3", "wet": "0.333333333333"}), "not exactly 1"),
        (with_row(0, next={"dry": "4/3", "wet": "-1/3"}), "negative"),
        (with_row(0, next={"icy": 1}), "successor 'icy'"),
        (with_row(1, reward="1 2/3"), "not an exact number"),
        (with_row(1, reward="1e-999999999"), "exponent"),
        (with_row(1, rewrad=1), "unknown key"),
        (with_row(1, step=3), "row 2: step"),
    ],
)
def test_refuses_an_invalid_model(change, reason):
    with pytest.raises(checker.Rejected, match=reason):
        checker.Model(MODEL | change)


def listed(field):
    return list(field.values()) if isinstance(field, dict) else [field]


def holds(model, result):
    """The definition of a certificate, by enumeration of all deterministic policies."""
    table = support.action_table(model)
    signs = [
        -1 if flip else 1 for flip in (model.minimize, *(c.at_least for c in model.constraints))
    ]
    mu = [Fraction(x) for x in listed(result["multiplier"])]

    def totals(policy):
        return support.from_start(model, support.value_vectors(table, policy))

    def excesses(point):
        triples = zip(signs[1:], point[1:], model.constraints, strict=True)
        return [sign * (cost - c.budget) for sign, cost, c in triples]

    def penalty(point):
        return sum(x * excess for x, excess in zip(mu, excesses(point), strict=True))

    points = [totals(policy) for policy in support.deterministic_policies(table)]
    if result["status"] == "infeasible":
        return min(map(penalty, points)) > 0
    own = totals(
        {
            (entry["step"], entry["state"]): {a: Fraction(p) for a, p in entry["actions"].items()}
            for entry in result["policy"]
        }
    )
    # State the truth about the policy, so that only feasibility and duality are in question.
    result["value"], result["cost"] = str(own[0]), model.per_constraint([str(x) for x in own[1:]])
    bound = max(signs[0] * point[0] - penalty(point) for point in points)
    return max(excesses(own)) <= 0 and bound == signs[0] * own[0]


def test_verdicts_on_altered_results_match_the_definition():
    verdicts = Counter()

    @settings(max_examples=150)
    @given(models(constraints=st.integers(1, 2), actions=2, signs=True), st.randoms())
    def compare(model, rng):
        result = solve_by_simplex(model).to_json()
        if result["policy"] and rng.randrange(3):
            entry = rng.choice(result["policy"])
            actions = support.action_table(model)[entry["step"], entry["state"]]
            entry["actions"] = dict.fromkeys(actions, f"1/{len(actions)}")
        else:
            halves = [f"{rng.randint(0, 3)}/2" for _ in model.constraints]
            result["multiplier"] = model.per_constraint(halves)
        expected = holds(model, result)
        if expected:
            check(result, model_document(model))
        else:
            with pytest.raises(checker.Rejected, match=r"not proved|breaks the budget"):
                check(result, model_document(model))
        verdicts[result["status"], expected] += 1

    compare()
    assert len(verdicts) == 4


@pytest.mark.parametrize(
    ("payoffs", "moves", "weights", "ahead"),
    [
        ([(0, 0), (1000, -1), (-1, 0)], [], [LONG - 1, 1000 * LONG - 1001], []),
        (
            [(0, 0), (0, 0), (-1, 0)],
            [((0,), (1,), 1), ((1, 2), (999, 1), 1000), ((0,), (1,), 1)],
            [LONG, 0],
            [LONG, LONG - 1, LONG + 1000],
        ),
        ([(0, -1000, 0), (1000, 0, 1), (-1, 0, 0)], [], [LONG - 1, -LONG - 1, 3000], []),
    ],
    ids=["payoffs", "moves", "one too low and one too high"],
)
def test_leading_bits_never_rule_out_the_best_row(payoffs, moves, weights, ahead):
    step = checker.Step({"s": {"a": 0, "b": 1, "c": 2}}, payoffs, 1, moves, 1000 if moves else 1)
    q = list(map(checker.q_of(step, weights, ahead), range(3)))
    assert q[1] > q[0] > q[2]
    assert checker.contenders(step, weights, ahead) == [[0, 1]]


@pytest.mark.parametrize("smoothing", [0, "1/2"])
def test_the_bound_covers_every_state_that_any_policy_reaches(smoothing):
    """The policy stays at home. A detour of two steps pays 5, and only smoothing reaches "cave"."""
    rows = [
        Row("home", "stay", next={"home": 1}),
        Row("home", "go", next={"road": 1}),
        Row("road", "on", next={"town": 1}),
        Row("town", "sell", 5, next={"town": 1}),
        Row("cave", "dig", 8, next={"cave": 1}),
    ]
    model = build_model(rows, horizon=3, initial="home", smoothing=smoothing)
    result = solve(model).to_json()
    assert verify(model, result)
    for entry in result["policy"]:
        if entry["state"] == "home":
            entry["actions"] = {"stay": "1"}
    policy = {(entry["step"], entry["state"]): entry["actions"] for entry in result["policy"]}
    value = evaluate(model, policy).value
    gap = Fraction(result["value"]) - value
    assert gap > 0
    assert verify(model, result | {"value": str(value)}).reason.endswith(f"gap is {gap}")


def test_a_plain_mdp():
    rows = [{"state": "s", "action": a, "reward": r, "cost": 0} for a, r in [("a", 1), ("b", 2)]]
    model = {"format": "exactcmdp/1", "horizon": 1, "initial": "s", "rows": rows}
    result = OPTIMAL | {"budget": {}, "cost": {}, "multiplier": {}, "value": "2"}
    result["policy"] = [{"step": 1, "state": "s", "actions": {"b": "1"}}]
    assert "best" in check(result, model) and verify(model_from_document(model), result)
    result |= {"value": "1", "policy": [{"step": 1, "state": "s", "actions": {"a": "1"}}]}
    assert "gap is 1" in verify(model_from_document(model), result).reason


def test_arguments_of_the_wrong_kind():
    model = model_from_document(MODEL)
    for arguments, message in [
        ((solve(model), model), "the model first"),
        (("model.json", OPTIMAL), "exactcmdp.load"),
        ((MODEL, OPTIMAL), "not a dict"),
        ((model, None), "not a NoneType"),
        ((model, solve(model).policy), "not a Policy"),
        ((model, frontier(model)), "certificate=PATH"),
    ]:
        with pytest.raises(InputError, match=message):
            verify(*arguments)


def test_rows_without_a_step_mix_with_rows_that_have_one():
    rows = [
        {"state": 0, "action": "stay", "reward": "1/3", "next": {"0": "1/2", "1": "1/2", "x": 0}},
        {"state": 1, "action": "stay", "cost": {"fuel": "1/7"}, "next": {"1": 1}},
        {"state": 1, "action": "jump", "step": 2, "cost": {"fuel": 1}, "next": {"0": 1}},
    ]
    document = {"format": "exactcmdp/1", "horizon": 5, "initial": 0, "smoothing": "1/9"}
    document["rows"] = rows
    result = solve_by_simplex(model_from_document(document).with_budget("3/5")).to_json()
    assert len(result["policy"][3]["actions"]) == 2
    for flag in ("3/5", "<=3/5", "fuel=3/5", "fuel<=3/5", "fuel=<=0.6"):
        assert "feasible" in check(result, document, [flag])
    for flag in (">=3/5", "fuel>=3/5", "fuel=>=3/5", "time=3/5"):
        with pytest.raises(checker.Rejected, match="budget"):
            check(result, document, [flag])


def test_numbers_past_pythons_digit_limit():
    limit = sys.get_int_max_str_digits()
    arms = [Row("s", "pull", reward="7" * 20_000, cost="1e9000"), Row("s", "pass")]
    model = build_model(arms, horizon=1, initial="s", budget="1/" + "3" * 9000)
    result = solve_by_simplex(model)
    assert verify(model, result)
    verdict = verify(model, result.to_json() | {"value": result.value + Fraction(1, 10**30_000)})
    assert not verdict and verdict.reason.startswith("value") and len(verdict.reason) < 200
    assert sys.get_int_max_str_digits() == limit
