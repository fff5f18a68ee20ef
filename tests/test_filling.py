"""`evaluate` with a rule for the states that a policy lacks. Expected values are worked by hand."""

from fractions import Fraction

import pytest

from exactcmdp import Mixture, Row, build_model, evaluate, save
from tests.formats.support import refusal, written
from tests.support import run_cli, run_json

ROWS = [
    Row("a", "up", 1, 0, {"a": "1/2", "b": "1/4", "c": "1/4"}),
    Row("a", "down", 0, 0, {"a": 1}),
    Row("b", "up", 4, 0, {"b": 1}),
    Row("b", "down", 0, 0, {"b": 1}),
    Row("c", "up", 0, 0, {"c": 1}),
]
KNOWN = {"a": "up", "c": "up"}


def model(**length):
    return build_model(ROWS, initial="a", **length)


@pytest.mark.parametrize(("rule", "pay"), [("uniform", 2), ("first", 4), ("action:down", 0)])
def test_each_rule_with_a_horizon(rule, pay):
    grade = evaluate(model(horizon=3), KNOWN, fill=rule)
    assert grade.value == Fraction(7, 4) + pay * (Fraction(1, 4) + Fraction(3, 8))
    assert (grade.filled.states, grade.filled.probability) == (("b",), Fraction(3, 8))


def test_smoothing_leads_to_gaps_too():
    grade = evaluate(model(horizon=2, smoothing="1/2"), {"a": "down", "c": "up"}, fill="first")
    assert grade.filled.probability == Fraction(1, 6)


def test_with_a_discount_both_probabilities_are_given():
    filled = evaluate(model(discount="1/2"), KNOWN, fill="first").filled
    assert (filled.probability, filled.discounted_probability) == (Fraction(1, 2), Fraction(1, 6))


def test_each_part_of_a_mixture_is_filled():
    mixture = Mixture([KNOWN, {"a": "down"}], ["1/3", "2/3"])
    filled = evaluate(model(horizon=3), mixture, fill="first").filled
    assert (filled.states, filled.probability) == (("b", "c"), Fraction(1, 8))


@pytest.mark.parametrize(
    ("length", "chance"), [({"horizon": 3}, "3/4"), ({"discount": "1/2"}, "1")]
)
def test_a_policy_from_a_log_is_graded_in_the_true_model(tmp_path, length, chance):
    """The log's model has `stay` at b, and a state for `done`. It never shows c."""
    log = written(tmp_path, "l.csv", "state,action,next,done\na,up,a,0\na,up,b,0\na,up,,1\n")
    flags = [f"--{name}={x}" for name, x in length.items()]
    policy, true = tmp_path / "policy.json", tmp_path / "true.json"
    run_cli("solve", log, *flags, "--unseen-terminal", "--save-policy", policy)
    save(model(**length), true)
    refused = run_cli("evaluate", true, policy)
    assert refused.exit_code == 2 and "--fill" in refused.stderr
    filled = run_json("evaluate", true, policy, "--fill", "uniform")["filled"]
    assert (filled["states"], filled["probability"]) == (["b", "c"], chance)
    assert f"probability {chance}" in run_cli("evaluate", true, policy, "--fill=first").stdout


@pytest.mark.parametrize(
    ("policy", "rule", "cause"),
    [
        (KNOWN, "best", "expected uniform"),
        (KNOWN, "action:dwn", "did you mean 'down'"),
        ({"aa": "up"}, "first", "no state 'aa'"),
    ],
)
def test_a_rule_hides_no_slip(policy, rule, cause):
    assert cause in refusal(evaluate, model(horizon=2), policy, fill=rule)


@pytest.mark.parametrize("choice", ["left", {"up": "1/3"}, 1.5])
def test_an_error_without_a_horizon_names_no_step(choice):
    message = refusal(evaluate, model(discount="1/2"), {"a": choice})
    assert "policy at state 'a'" in message and "step" not in message and "--fill" not in message
