"""Each form of one policy gets the grade that is worked out in the comments."""

import io
import json
import sys
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given

from exactcmdp import InputWarning, Policy, Row, build_model, evaluate, load, save, solve
from exactcmdp.formats import load_policy
from exactcmdp.policy.arrays import as_policy
from exactcmdp.strategies import models
from tests.formats.support import awkward_model, refusal, written

pytestmark = pytest.mark.filterwarnings("error::exactcmdp.InputWarning")
NAN = float("nan")


def ring(states, actions, **length):
    """The second action moves on and pays 1, 10 or 100. Nothing leads to the last state."""
    rows = [
        Row(state, action, a * 10**s, next={states[(s + a) % 2]: 1})
        for s, state in enumerate(states)
        for a, action in enumerate(actions)
    ]
    return build_model(rows, initial=states[0], **length or {"horizon": 4})


NUMBERED, NAMED = ring([0, 1, 2], [0, 1]), ring("abc", ["wait", "go"])
GRID = ring([(1, 0), (1, 1), (2, 2)], [(0, 0), (0, 1)])
ARRAYS = [
    [1, 1, 0],
    np.array([1, 1, 0]),
    np.array([1.0, 1.0, NAN]),
    np.ones((4, 3), int),
    [[0, 1], [0, 1], [0, 0]],
    np.array([[0, 1], [0, 1], [NAN, NAN]], np.float32),
    np.array([[[0, 1], [0, 0], [0, 0]], [[NAN, NAN], [0, 1], [0, 0]]] * 2),
]


@pytest.mark.parametrize("model", [NUMBERED, NAMED, GRID])
@pytest.mark.parametrize("array", ARRAYS)
def test_arrays_of_actions_or_probabilities(model, array):
    assert evaluate(model, array).value == 1 + 10 + 1 + 10


@pytest.mark.parametrize(
    ("model", "policy"),
    [
        (NUMBERED, {0: 1, "1": np.int64(0)}),
        (NUMBERED, {0: np.array([0, 1]), 1: [1, 0], 2: None}),
        (NUMBERED, lambda state: [1, 0, 0][state]),
        (NUMBERED, lambda state: "1" if state == "0" else "0"),
        (NUMBERED, lambda step, state: {int(step == 1): 1.0}),
        (NAMED, ["go", "wait", "wait"]),
        (NAMED, {"a": "go", "b": {"wait": 1}, "c": {"go": 0, "wait": 0}}),
        (NAMED, {(1, "a"): "go", "b": "wait"}),
        (NAMED, {"a": "go", "b": "wait"}.get),
        (GRID, {(1, 0): (0, 1), (1, 1): (0, 0)}),
        (GRID, {(1, (1, 0)): (0, 1), (np.int64(1), 1): (0, 0)}),
        (GRID, lambda state: (0, 1 - state[1] % 2)),
    ],
)
def test_dictionaries_and_functions(model, policy):
    assert evaluate(model, policy).value == 1  # one move, and then it waits


@pytest.mark.parametrize(
    ("policy", "cause"),
    [
        ([[0, 1], [0, 0], [0, 1]], "no action at step 2, state '1'"),
        ([[0, 1], [NAN, 1], [0, 1]], "not a finite number"),
        ([[0, 1, 1]] * 3, "column 2 has a probability"),
        ([1, 1], "the array has 2 states"),
        ([1, 2, 0], "no action '2'"),
        ([1, 0.5, 0], "not a whole number"),
        ({0: 1, 7: 1}, "no state '7'"),
        ({0: 1, (2, 0): 0}, "given twice"),
    ],
)
def test_bad_forms(policy, cause):
    assert cause in refusal(evaluate, NUMBERED, policy)


def test_a_square_array_of_integers_is_pointed_out():
    with pytest.warns(InputWarning, match="may hold actions"):
        assert evaluate(ring([0, 1], [0, 1], horizon=2), [[0, 1], [1, 0]]).value == 1


def test_a_discounted_model_takes_no_steps():
    model = ring("abc", ["wait", "go"], discount="1/2")
    for policy in ([1, 1, 0], [[0, 1]] * 2 + [[1, 0]], lambda s: "wait" if s == "c" else "go"):
        assert as_policy(model, policy) == Policy(
            {(1, "a"): "go", (1, "b"): "go", (1, "c"): "wait"}
        )
    for policy in ({(1, "a"): "go"}, np.ones((1, 3, 2)) / 2, lambda step, state: "go"):
        assert "steps" in refusal(as_policy, model, policy)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("p.csv", "state,action\na,go\nb,wait\nc,\n"),
        ("p.txt", "state\taction\tp\na\tgo\t1\nb\twait\t1\nc\tgo\t\nc\twait\tNaN\n"),
        ("p.csv", "step,state,action,p\n1,a,go,1\n,b,wait,1\n1,c,go,0.0\n"),
        ("p.json", '{"policy": {"a": "go", "b": {"wait": 1}}}'),
        (
            "p.json",
            '{"policy": [{"state": "a", "actions": "go"}, {"state": "b", "actions": [1, 0]}]}',
        ),
        ("p.json", json.dumps({"policy": [[0, 1], [1, 0], [NAN, NAN]]})),
        ("p.json", '{"policy": [1, 0, null]}'),
    ],
)
def test_files_without_steps(tmp_path, name, content):
    assert evaluate(NAMED, load_policy(written(tmp_path, name, content))).value == 1


def test_an_array_has_the_models_axes():
    assert solve(NAMED).policy.to_array()[0].tolist() == [[0, 1]] * 3
    rows = [Row(s, a, a, next={"end": 1}) for s, a in ((1, 2), (1, 0), (0, 2))]
    model = build_model(rows, horizon=2, initial=1, terminal=["end"])
    assert solve(model).policy.to_array()[0].tolist() == [[0, 0, 1], [0, 0, 1], [1, 0, 0]]


@given(models(states=3, actions=3))
def test_an_array_reads_back(model):
    rows = [layer.starts[1:] for layer in model.layers]
    policy = Policy.from_rows(model, ([end - 1 for end in ends] for ends in rows))
    assert as_policy(model, policy.to_array()) == policy


@pytest.mark.parametrize("name", ["p.csv", "p.tsv", "p.json", "p.npy"])
@pytest.mark.parametrize("source", ["builtin:gridworld,slip=0", "builtin:example1", None])
def test_a_saved_policy_reads_back(tmp_path, name, source):
    model = load(source) if source else awkward_model()
    policy = solve(model).policy
    save(policy, tmp_path / name)
    back = as_policy(model, load_policy(tmp_path / name))
    assert back == policy
    assert "must end in .csv" in refusal(save, policy, tmp_path / "p.drn")


@pytest.mark.parametrize("encoding", ["cp1252", "ascii"])
def test_a_policy_prints_where_the_output_is_not_utf8(monkeypatch, encoding):
    policy = Policy({(1, "状態"): {"a": Fraction(1, 3**99), "b": 1 - Fraction(1, 3**99)}})
    monkeypatch.setattr(sys, "stdout", io.TextIOWrapper(io.BytesIO(), encoding))
    print(policy, policy[1, "状態"], flush=True)
    text = sys.stdout.buffer.getvalue().decode(encoding)
    assert "<- randomises, with probability ~" in text and "\\u72b6" in text


def test_numbered_actions_that_pandas_wrote_as_floats(tmp_path):
    path = written(tmp_path, "p.csv", "state,action\n0,1.0\n1,0.0\n2,\n")
    assert evaluate(NUMBERED, load_policy(path)).value == 1


def test_a_model_and_a_grade_print_where_the_output_is_not_utf8(monkeypatch):
    model = build_model([Row("s", "a")], horizon=1, initial="s", budget={"燃": 1})
    monkeypatch.setattr(sys, "stdout", io.TextIOWrapper(io.BytesIO(), "cp1252"))
    print(model, evaluate(model, {"s": "a"}), flush=True)
    assert sys.stdout.buffer.getvalue().count(b"\\u71c3") == 2


def test_what_is_nearly_a_policy_gets_the_way_in():
    model = build_model([Row("s", "a")], horizon=1, initial="s")
    assert "pass its .policy" in refusal(evaluate, model, solve(model))
    assert "load_policy" in refusal(evaluate, model, "policy.csv")
    for function in (lambda: "a", lambda step, state, rng: "a"):
        assert "must take (state), or (step, state)" in refusal(evaluate, model, function)


def three_arms():
    rows = [Row(s, a, reward=a, next={0: 1}) for s in (0, 1) for a in (0, 1, 2)]
    return build_model(rows, horizon=1, initial=0)


def test_what_lies_under_a_mask_is_not_played():
    masked = np.ma.masked_array
    probabilities = masked([[0.5, 0.5, 0.9], [1, 1, 1]], [[0, 0, 1], [1, 1, 1]])
    assert evaluate(three_arms(), probabilities).value == Fraction(1, 2)
    assert evaluate(three_arms(), masked([2, 7], [0, 1])).value == 2
    assert "no action at step 1, state '0'" in refusal(
        evaluate, three_arms(), masked([2, 2], [1, 0])
    )


def test_a_tuple_of_floats_is_a_vector_unless_it_names_an_action():
    assert evaluate(three_arms(), lambda state: (0.5, 0, 0.5)).value == 1
    assert "no action '(0, 0, 1)'" in refusal(evaluate, three_arms(), lambda state: (0, 0, 1))
    model = build_model([Row("s", (0.0, 1.0), 5), Row("s", "other")], horizon=1, initial="s")
    assert evaluate(model, {"s": (0.0, 1.0)}).value == 5
