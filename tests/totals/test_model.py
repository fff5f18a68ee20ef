"""Models without a horizon or a discount, and their owing states."""

import math
import pickle

import pytest

import exactcmdp
from exactcmdp import InputError, Row, build_model

ROWS = [
    Row("s", "go", 1, {"fuel": 2}, {"goal": "1/2", "s": "1/2"}),
    Row("goal", "stay", next={"goal": 1}),
]
OWES = {"reward": ["s"], "cost": {"fuel": ["s"]}}


def model(**keys):
    return build_model(ROWS, initial="s", **{"budget": {"fuel": 9}, "horizon": "inf"} | keys)


def test_every_spelling_gives_one_model():
    assert model() == model(horizon=math.inf) == model(horizon=None, discount=1)
    assert model().discount == 1
    assert model(discount="1/2") == model(horizon=None, discount="1/2") != model()
    assert model(horizon=3, discount=1) == model(horizon=3) != model()


@pytest.mark.parametrize("ending", ["json", "csv", "drn"])
def test_files_give_it_back(tmp_path, ending):
    exactcmdp.save(model(), path := tmp_path / f"m.{ending}")
    flags = {
        "json": {},
        "csv": {"initial": "s", "budget": {"fuel": 9}},
        "drn": {"maximize": "reward", "limit": "fuel<=9"},
    }
    assert exactcmdp.load(path, horizon="inf", **flags[ending]) == model()


def test_arrays_and_built_in_models():
    assert exactcmdp.from_arrays([[[1]]], [[0]], horizon=math.inf, initial=0).discount == 1
    assert exactcmdp.load("builtin:gridworld", horizon="inf").discount == 1
    endless = exactcmdp.load("builtin:random", horizon="inf", discount="1/2")
    assert endless == exactcmdp.load("builtin:random", discount="1/2")


def test_owing_states_are_kept_or_the_file_is_refused(tmp_path):
    owing = model(owes=OWES)
    exactcmdp.save(owing, tmp_path / "m.json")
    assert exactcmdp.load(tmp_path / "m.json") == owing != model()
    assert pickle.loads(pickle.dumps(owing)).owes == OWES
    for ending in "csv", "drn":
        with pytest.raises(InputError, match="which states owe it"):
            exactcmdp.save(owing, tmp_path / f"m.{ending}")
    assert [path.name for path in tmp_path.iterdir()] == ["m.json"]


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"owes": OWES, "horizon": 3}, "owes: it applies only without a horizon"),
        ({"owes": OWES, "discount": "1/2"}, "owes: it applies only"),
        ({"owes": ["s"]}, 'expected "reward", "cost" or both'),
        ({"owes": {"reward": "s"}}, "expected a list of states"),
        ({"owes": {"reward": ["gaol"]}}, "no state 'gaol' .did you mean 'goal'"),
        ({"owes": {"cost": ["s"]}}, "a constraint's name"),
        ({"owes": {"cost": {"time": ["s"]}}}, "no constraint 'time'"),
    ],
)
def test_bad_owing(keys, message):
    with pytest.raises(InputError, match=message):
        model(**keys)
