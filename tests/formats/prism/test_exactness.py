"""Storm evaluates guards, labels and updates in doubles. The model must still be the exact one."""

import json
import math
from fractions import Fraction as F
from itertools import product
from pathlib import Path

import pytest

from exactcmdp import load, solve
from tests.formats.support import refusal, written

pytestmark = pytest.mark.usefixtures("in_process")
FILES = Path(__file__).with_name("files")


@pytest.mark.parametrize(
    ("name", "horizon", "objective", "value"),
    [
        ("guard.nm", 1, "r", 1),
        ("label.nm", 1, "reach:ok", 1),
        ("large-integer.nm", 1, "reach:ok", 1),
        ("floor.nm", 3, "r", 29),
        ("mod.nm", 1, "r", 1),
    ],
)
def test_what_doubles_get_wrong(name, horizon, objective, value):
    assert solve(load(FILES / name, horizon=horizon, maximize=objective)).value == value


def test_an_irrational_reward_is_refused():
    message = refusal(load, FILES / "pi.jani", horizon=1, maximize="r")
    assert "'π' has no exact rational value at state x=0" in message


def rows_of(tmp_path, text, ending="nm", **flags):
    model = load(written(tmp_path, f"m.{ending}", text), **{"horizon": 2, "maximize": "r"} | flags)
    return {(row.state, row.action): row for row in model.rows()}


GRID = """mdp
const double tenth = 0.1;
formula holds = {};
module m
  x : {} init -4;
  y : [0..3];
  [right] x < 6 -> (x' = x + 1);
  [up] y < 3 -> (y' = y + 1);
  [test] holds -> true;
  [toss] true -> (holds ? 1/3 : 1) : true + (holds ? 2/3 : 0) : (x' = x = 6 ? 5 : 6);
endmodule
rewards "r" [toss] holds : 1; [toss] true : holds ? 2 : 0; endrewards
"""
TENTH = F(1, 10)
CONDITIONS = {
    "x*tenth <= 0.3": lambda x, y: x <= 3,
    "x*0.1 + y*0.2 = 0.3": lambda x, y: x + 2 * y == 3,
    "3*tenth <= 0.3": lambda x, y: True,
    "floor((x+47)*0.58) = 29": lambda x, y: math.floor((x + 47) * F("0.58")) == 29,
    "ceil(x*1.1*10) = 33": lambda x, y: x == 3,
    "round(x*0.35*10) = 11": lambda x, y: x == 3,
    "mod(x, 2) = 0": lambda x, y: x % 2 == 0,
    "x*3002399751580331 > 9007199254740992": lambda x, y: x >= 3,
    "x*x*x*x*x*y > 243": lambda x, y: x**5 * y > 243,
    "pow(tenth, y) * x = 0.003": lambda x, y: TENTH**y * x == F("0.003"),
    "y*tenth/x >= 0.1": lambda x, y: F(y, x) >= 1 if x else y > 0,  # 1/0 is ∞, and 0/0 is NaN
    "x > 0 & floor(log(pow(10, x), 10)) = 3": lambda x, y: x == 3,
    "pow(x*x + y*y, 0.5) <= 5": lambda x, y: x * x + y * y <= 25,
    "pow(x*x + y*y, 0.5) <= pow(5, 0.5)": lambda x, y: x * x + y * y <= 5,  # equal at (1, 2)
    "y * pow(2, 0.5) > 0": lambda x, y: y > 0,
    "floor(log(x, 2)) < 1": lambda x, y: x in (0, 1),  # log 0 is −∞, and below that it is NaN
    "pow(y, -1) > log(3, 2)": lambda x, y: y == 0,
    "mod(6, y) = 0": lambda x, y: y > 0,
    "exactlyOneOf(x = 1, y = 1, x > y)": lambda x, y: (x == 1) + (y == 1) + (x > y) == 1,
}


@pytest.mark.parametrize("size", ["[-4..6]", "int"], ids=["a short range", "no range"])
@pytest.mark.parametrize("condition", CONDITIONS)
def test_a_condition_in_each_place(tmp_path, condition, size):
    rows = rows_of(tmp_path, GRID.format(condition, size))
    for x, y in product(range(-4, 7), range(4)):
        holds, toss = CONDITIONS[condition](x, y), rows[state := f"x={x},y={y}", "toss"]
        assert ((state, "test") in rows) == holds
        assert (toss.reward, toss.next[state]) == ((3, F(1, 3)) if holds else (0, 1))


def one_module(body, head="", tail='rewards "r" true : 1; endrewards'):
    return f"mdp {head}\nmodule m {body} endmodule\n{tail}\n"


def test_states_that_only_the_exact_update_reaches(tmp_path):
    body = "x : int init 50; y : int init 58; [] true -> (x' = floor(x * (y / 100.0) * pow(1, x)));"
    expected, x = [], 50
    while f"x={x},y=58" not in expected:
        expected.append(f"x={x},y=58")
        x = x * 58 // 100
    assert [state for state, _ in rows_of(tmp_path, one_module(body))] == expected


def test_constants_bounds_and_initial_values(tmp_path):
    head = "const double p; const int N = floor(50*p); const int M = floor(pow(2, N-26));"
    body = "x : [0..N] init N; y : [0..M] init ceil(log(M, 2)); [] true -> true;"
    tail = 'rewards "r" true : pow(3, 40) * pow(p, 30); endrewards'
    rows = rows_of(tmp_path, one_module(body, head, tail), const="p=0.58")
    assert rows["x=29,y=3", "0"].reward == 3**40 * F("0.58") ** 30


def test_an_initial_condition(tmp_path):
    text = one_module("x : [0..9]; [] true -> true;") + "init x*0.1 = 0.3 & x/2 > 1 endinit"
    assert list(rows_of(tmp_path, text)) == [("x=3", "0")]


def test_a_renamed_module_renames_inside_its_formulas(tmp_path):
    head = "const double a = 0.3; const double b = 0.1; const c = 0; formula low = x*0.1 <= a;"
    text = one_module("x : [0..9]; [] low -> (x' = x + 1); [] !low -> true;", head)
    text += "module n = m [x=y, a=b] endmodule"
    states = {state for state, _ in rows_of(tmp_path, text)}
    assert states == {f"x={x},y={y}" for x in range(5) for y in range(3)}


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("[] true -> (x' = x/2);", "'x/2' is 3/2, which is no integer, at state x=3"),
        ("[] true -> (x' = floor(1/(x-3)));", "'floor(1/(x-3))' divides by zero"),
        ("[] true -> log(x,4) : true + 1-log(x,4) : (x'=1);", "'log(x, 4)' has no exact rational"),
        ("[] pow(x,0.5)*pow(x,0.5) = x -> true;", "has no exact rational value at state x=3"),
    ],
)
def test_what_has_no_exact_value_is_named(tmp_path, command, cause):
    assert cause in refusal(rows_of, tmp_path, one_module(f"x : [0..9] init 3; {command}"))


def test_a_value_that_is_never_used_need_not_exist(tmp_path):
    body = "x : [0..8] init 8; [go] true -> (x' = x/2); [] x = 1 -> true;"
    text = one_module(body, tail='rewards "r" x > 1 : log(x, 2); endrewards')
    text += "module n [go] x > 1 -> true; endmodule"
    assert [row.reward for row in rows_of(tmp_path, text).values()] == [3, 2, 1, 0]


def test_a_branch_of_probability_zero_needs_no_update(tmp_path):
    body = "x : [0..3]; [] true -> x/3 : (x' = floor(3/x)) + 1 - x/3 : (x' = 2);"
    assert rows_of(tmp_path, one_module(body))["x=2", "0"].next == {"x=1": F(2, 3), "x=2": F(1, 3)}


def test_rewards_and_labels_that_are_not_asked_about_need_no_value(tmp_path):
    tail = """rewards "log" true : log(x, 2); endrewards rewards "r" true : x; endrewards
        label "odd" = pow(x, 0.5) * pow(x, 0.5) = x; label "three" = x = 3;"""
    path = written(tmp_path, "m.nm", one_module("x : [0..3] init 3; [] true -> true;", tail=tail))
    assert solve(load(path, horizon=2, maximize="r", limit="reach:three>=1")).value == 6
    assert solve(load(path, property="R{2}max=? [C<=2]")).value == 6
    for name in ("log", "reach:odd"):
        assert "no exact rational value" in refusal(load, path, horizon=2, maximize=name)
    message = refusal(load, path, horizon=2, maximize="other")
    assert "'log', 'r'" in message and "'reach:odd'" in message


def test_an_initial_condition_over_wide_ranges(tmp_path):
    text = one_module("x : [0..200]; y : [0..200]; [] true -> true;")
    assert list(rows_of(tmp_path, text + "init y/(x+1) = 0.5 & y = 7 endinit")) == [
        ("x=13,y=7", "0")
    ]


def test_a_variable_past_the_doubles_is_refused(tmp_path):
    body = "x : [0..pow(2, 60)] init pow(2, 53) - 1; [] true -> (x' = min(x + 2, pow(2, 53) + 3));"
    assert "x passes 2^53" in refusal(rows_of, tmp_path, one_module(body))


def op(sign, left, right):
    return {"op": sign, "left": left, "right": right}


def test_jani_with_functions_arrays_and_local_variables(tmp_path):
    def entry(array, index):
        return {"op": "aa", "exp": array, "index": index}

    digit = {"kind": "bounded", "base": "int", "lower-bound": 0, "upper-bound": 9}
    weighted = {"op": "call", "function": "weighted", "args": ["x"]}
    step = [
        {"ref": "x", "value": op("+", "x", 1)},
        {"ref": entry("seen", 1), "value": {"op": "trc", "exp": op("/", weighted, 0.1)}},
        {"ref": "r", "value": op("*", op("%", op("-", 0, "x"), 2), op("pow", 0.1, 30))},
    ]
    document = {
        **{"jani-version": 1, "name": "j", "type": "mdp"},
        "features": ["arrays", "functions", "derived-operators"],
        "constants": [
            {
                "name": "weights",
                "type": {"kind": "array", "base": "real"},
                "value": {"op": "av", "elements": [0.7, 0.1]},
            }
        ],
        "functions": [
            {
                **{"name": "weighted", "type": "real"},
                "parameters": [{"name": "n", "type": "int"}],
                "body": op("*", "n", entry("weights", op("min", "n", 1))),
            }
        ],
        "variables": [
            {"name": "r", "type": "real", "transient": True, "initial-value": 0},
            {
                "name": "seen",
                "type": {"kind": "array", "base": digit},
                "initial-value": {"op": "ac", "var": "i", "length": 2, "exp": 0},
            },
        ],
        "automata": [
            {
                **{"name": "m", "locations": [{"name": "l"}], "initial-locations": ["l"]},
                "variables": [{"name": "x", "type": digit, "initial-value": 0}],
                "edges": [
                    {
                        "location": "l",
                        "guard": {"exp": op("≤", weighted, 0.3)},
                        "destinations": [{"location": "l", "assignments": step}],
                    }
                ],
            }
        ],
        "system": {"elements": [{"automaton": "m"}]},
    }
    rows = rows_of(tmp_path, json.dumps(document), "jani")
    assert [(state, row.reward) for (state, _), row in rows.items()] == [
        (f"m_x={x},seen_at_0=0,seen_at_1={max(x - 1, 0)}", -(x % 2) * TENTH**30) for x in range(5)
    ]


def test_jani_with_an_unused_reward_of_pi_and_an_uncalled_function(tmp_path):
    document = json.loads((FILES / "pi.jani").read_text("utf-8"))
    document["variables"] += [{"name": "s", "type": "real", "transient": True, "initial-value": 0}]
    document["functions"] = [{"name": "f", "type": "int", "parameters": [], "body": "x"}]
    automaton = document["automata"][0]
    automaton["variables"] = [document["variables"][0]]  # it hides the function's x
    automaton["locations"][0]["transient-values"] += [{"ref": "s", "value": "x"}]
    path = written(tmp_path, "m.jani", json.dumps(document))
    assert solve(load(path, horizon=2, maximize="s")).value == F(7, 10)
    automaton["edges"][0]["guard"] = {
        "exp": op("=", {"op": "call", "function": "f", "args": []}, 0)
    }
    assert "hides 'x'" in refusal(rows_of, tmp_path, json.dumps(document), "jani", maximize="s")


def test_a_later_assignment_needs_a_value_only_where_it_is_used(tmp_path):
    document = json.loads((FILES / "pi.jani").read_text("utf-8"))
    document["variables"][0]["type"]["upper-bound"] = 3
    automaton = document["automata"][0]
    automaton["locations"][0]["transient-values"] = [{"ref": "r", "value": "x"}]
    first = {"ref": "x", "value": 1}
    automaton["edges"][0]["destinations"][0]["assignments"] = [
        first,
        {"ref": "x", "value": {"op": "floor", "exp": op("/", 3, "x")}, "index": 1},
        {"ref": "x", "value": op("max", "x", 1), "index": 2},
    ]
    assert list(rows_of(tmp_path, json.dumps(document), "jani")) == [("x=0", "0"), ("x=3", "0")]
    first["value"] = 0
    assert "'floor(3/x)' is no integer" in refusal(rows_of, tmp_path, json.dumps(document), "jani")


def test_a_reward_too_long_for_a_location_fits_an_edge(tmp_path):
    document = json.loads((FILES / "pi.jani").read_text("utf-8"))
    automaton, paid = document["automata"][0], [{"ref": "r", "value": 1e-30}]
    automaton["locations"][0]["transient-values"] = paid
    assert "assign it on the edges" in refusal(rows_of, tmp_path, json.dumps(document), "jani")
    automaton["edges"][0]["assignments"] = automaton["locations"][0].pop("transient-values")
    assert rows_of(tmp_path, json.dumps(document), "jani")["x=0", "0"].reward == TENTH**30


def test_jani_reads_transient_variables(tmp_path):
    document = json.loads((FILES / "pi.jani").read_text("utf-8"))
    document["variables"][0]["type"]["upper-bound"] = 9
    document["variables"] += [{"name": "t", "type": "int", "transient": True, "initial-value": 0}]
    automaton = document["automata"][0]
    automaton["locations"][0]["transient-values"][0]["value"] = op("*", "x", 0.1)
    step = [{"ref": "t", "value": "x"}, {"ref": "x", "value": op("+", "t", 1), "index": 1}]
    automaton["edges"][0] |= {
        "guard": {"exp": op("≤", "r", 0.3)},
        "destinations": [{"location": "l", "assignments": step}],
    }
    path = written(tmp_path, "m.jani", json.dumps(document))
    assert solve(load(path, property="Tmin=? [F r > 0.3]")).value == 4
    automaton["locations"].append({"name": "elsewhere"})
    message = refusal(rows_of, tmp_path, json.dumps(document), "jani")
    assert "reads the transient variable 'r'" in message
