import json
from fractions import Fraction

import numpy as np
import pytest

from exactcmdp import Policy, evaluate, from_arrays
from exactcmdp.formats import load_policy
from tests.formats.support import refusal, written

ENTRY = {"step": 1, "state": 0, "actions": {"0": 0.06, "1": 0.94}}
EXPECTED = Policy({(1, "0"): {"0": "3/50", "1": "47/50"}})


def test_json_and_tables(tmp_path):
    document = json.dumps({"status": "optimal", "policy": [ENTRY]})
    assert load_policy(written(tmp_path, "p.json", document)) == EXPECTED
    table = "Step;State;Action;Probability\n1;0;0;6%\n1;0;1;0,94\n"
    assert load_policy(written(tmp_path, "p.csv", table)) == EXPECTED
    plain = written(tmp_path, "p.csv", "step,state,action\n1,a,go\n")
    assert load_policy(plain) == Policy({(1, "a"): "go"})


def test_arrays_are_graded_exactly(tmp_path):
    model = from_arrays([[[1], [1]]], [[1, 0]], horizon=1, initial=0, budget=0)
    np.save(tmp_path / "p.npy", [[0.06, 0.94]])
    written(tmp_path, "p.json", '{"policy": [[[0.06, 0.94]]]}')
    for name in ("p.npy", "p.json"):
        assert evaluate(model, load_policy(tmp_path / name)).value == Fraction(3, 50)


@pytest.mark.parametrize(
    ("document", "cause"),
    [
        ([ENTRY], 'the key "policy"'),
        ({"polcy": [ENTRY]}, "'polcy'"),
        ({"policy": None}, "infeasible"),
        ({"policy": [ENTRY, ENTRY | {"state": "0"}]}, "entry 2: step 1, state '0' is given twice"),
        ({"policy": [ENTRY | {"step": 0}]}, "entry 1: step: 0 is less than 1"),
        ({"policy": [ENTRY | {"actions": {"0": 0.5}}]}, "sum to 1/2"),
        ({"policy": [{"step": 1, "state": 0}]}, '"actions" is missing'),
        ({"policy": [[1, 0], [1]]}, "not all of one length"),
    ],
)
def test_bad_json(tmp_path, document, cause):
    assert cause in refusal(load_policy, written(tmp_path, "p.json", json.dumps(document)))


def test_bad_tables_and_arrays(tmp_path):
    twice = "step,state,action\n1,a,go\n1,a,go\n"
    assert "twice" in refusal(load_policy, written(tmp_path, "p.csv", twice))
    assert "not a .npy file" in refusal(load_policy, written(tmp_path, "p.npy", "text"))
    np.save(tmp_path / "p.npy", np.array([Fraction(1)]))  # pickled, so loading could run code
    assert "not a .npy file" in refusal(load_policy, tmp_path / "p.npy")
