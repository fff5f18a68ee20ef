from fractions import Fraction

import pytest
from hypothesis import given, settings

from exactcmdp import InputWarning, load, save, solve
from exactcmdp.examples import example1
from exactcmdp.strategies import models
from tests.discounted.support import degenerate
from tests.formats.support import meaning, refusal, through, written

ROBOT = """\
// A robot that hurries or strolls to its dock
@type: MDP
@value_type: rational
@parameters

@reward_models
time energy 
@nr_states
2
@nr_choices
3
@model
state 0 [1, 0] init
//[x=0]
	action hurry [0, 3]
		0 : 1/10
		1 : 9/10
	action stroll [1/2, 1]
		0 : 1/2
		1 : 1/2
state 1 [0, 0] docked "not init"
	action __NOLABEL__ [0, 0]
		1 : 1
"""  # noqa: W291
FLAGS = {"horizon": 2, "minimize": "time", "limit": ["energy<=2"]}


def robot(tmp_path, content=ROBOT, **flags):
    return load(written(tmp_path, "robot.drn", content), **FLAGS | flags)


def test_state_and_action_rewards_add_up_by_name(tmp_path):
    model = robot(tmp_path)
    assert [row[:4] for row in model.rows()] == [
        ("0", "hurry", 1, {"energy": 3}),
        ("0", "stroll", Fraction(3, 2), {"energy": 1}),
        ("1", "0", 0, {"energy": 0}),
    ]
    assert (model.minimize, model.budget, model.initial) == (True, {"energy": 2}, {"0": 1})
    swapped = robot(tmp_path, ROBOT.replace("time energy", "energy time"))
    assert next(swapped.rows())[2:4] == (3, {"energy": 1})


def test_one_step_mixes_the_two_actions_evenly(tmp_path):
    # Energy 3p + (1−p) ≤ 2 allows p = 1/2, and the time is p + (3/2)(1−p).
    assert solve(robot(tmp_path, horizon=1)).value == Fraction(5, 4)
    assert solve(robot(tmp_path, horizon=1, limit=())).value == 1


@pytest.mark.parametrize(
    "content",
    [
        ROBOT.replace("rational", "double").replace("1/10", "0.1").replace("9/10", "9e-01"),
        ROBOT.replace("@value_type: rational\n", "").replace(" [0, 0]", ""),
        ROBOT.replace("1/2", "$0").replace("@reward", "@placeholders\n$0 : 1/2\n@reward"),
        ROBOT.replace("\t", "  ").replace("\n", "\r\n\r\n").encode("utf-16"),
    ],
    ids=["doubles", "older", "placeholders", "saved on Windows"],
)
def test_other_spellings(tmp_path, content):
    assert robot(tmp_path, content) == robot(tmp_path)


def test_rounded_doubles_are_mended(tmp_path):
    content = ROBOT.replace("1/10", "0.3333333333").replace("9/10", "0.6666666666")
    with pytest.warns(InputWarning, match="line 15"):
        assert next(robot(tmp_path, content).rows()).next["0"] == Fraction(1, 3)


def test_limits(tmp_path):
    def budgets(limit):
        return {c.name: c.text for c in robot(tmp_path, limit=limit).constraints}

    assert budgets(["energy >= 1", "time<=5"]) == {"energy": ">=1", "time": "5"}
    assert budgets(["energy>=1", "energy<=2"]) == {"energy.min": ">=1", "energy.max": "2"}
    assert budgets("energy") == {"energy": None}
    assert budgets({"energy": 2}) == {"energy": "2"}
    assert robot(tmp_path, budget=3).budget == {"energy": 3}


def test_actions_of_one_label_stay_apart(tmp_path):
    model = robot(tmp_path, ROBOT.replace("stroll", "hurry"))
    assert model.layers[0].actions == ("hurry#0", "hurry#1", "0")


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("MDP", "CTMC", "only an MDP or a DTMC"),
        ("rational", "double-interval", "only double or rational"),
        ("@parameters\n", "@parameters\np q", "parametric"),
        ("@model", "@modle", "unknown section"),
        (" init\n", "\n", "give --initial"),
        ("docked", "init", "2 states are labelled init"),
        ("state 1", "state 2", "line 21: expected state 1"),
        ("1 : 9/10", "7 : 9/10", "line 15: unknown successor 7"),
        ("9/10", "8/10", "line 15: the probabilities sum to 9/10"),
        ("9/10", "p", "not a number"),
        ("[0, 3]", "[3]", "line 15: 1 reward(s) for 2"),
        ("[0, 3]", "[0, inf]", "not a finite number"),
        ("[1, 0]", "[1, 0", "line 13: expected a state"),
        ("\taction hurry [0, 3]\n", "", "before any action"),
    ],
)
def test_a_bad_file(tmp_path, old, new, cause):
    assert cause in refusal(robot, tmp_path, ROBOT.replace(old, new))


def test_a_file_cut_at_any_line_is_refused(tmp_path):
    lines = ROBOT.splitlines(keepends=True)
    for end in range(len(lines)):
        assert refusal(robot, tmp_path, "".join(lines[:end]))


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ({"horizon": None}, "give --horizon"),
        ({"minimize": None}, "reward models are 'time', 'energy'"),
        ({"maximize": "time"}, "one of --maximize NAME and --minimize NAME"),
        ({"minimize": "tme"}, "no reward model 'tme'"),
        ({"limit": ["fuel<=1"]}, "no reward model 'fuel'"),
        ({"limit": ["energy<2"]}, "expected 'NAME<=B'"),
        ({"limit": ["energy=2"]}, "write <= or >="),
        ({"limit": ["energy<=2", "energy<=3"]}, "twice"),
        ({"limit": (), "budget": 2}, "--limit"),
    ],
)
def test_bad_flags(tmp_path, flags, cause):
    assert cause in refusal(robot, tmp_path, **flags)


def test_an_unrolled_file_keeps_its_horizon(tmp_path):
    save(example1(2), tmp_path / "m.drn")
    assert "for ever" in refusal(load, tmp_path / "m.drn", discount="1/2", maximize="reward")
    assert "unrolled" in refusal(load, tmp_path / "m.drn", horizon=9, maximize="reward")


@settings(max_examples=20)
@given(models() | models(stationary=True))
def test_without_its_notes_the_file_has_the_same_optimum(tmp_path_factory, model):
    """Storm skips comments, so this is the model that it sees."""
    tmp_path = tmp_path_factory.mktemp("bare")
    save(model, tmp_path / "m.drn")
    first, *lines = (tmp_path / "m.drn").read_text().splitlines(keepends=True)
    bare = written(tmp_path, "bare.drn", "".join(x for x in lines if not x.startswith("//")))
    horizon = first.partition("C<=")[2]
    seen = load(bare, horizon=horizon, maximize="reward", limit={"cost": model.budget})
    assert solve(seen).value == solve(model).value


def test_rewards_after_a_label_are_not_taken_for_labels(tmp_path):
    message = refusal(robot, tmp_path, ROBOT.replace("[1, 0] init", "init [1, 0]"))
    assert "line 13: a state's rewards stand before its labels" in message


def test_a_comment_holds_no_labels(tmp_path):
    assert robot(tmp_path, ROBOT.replace("docked", "// [x=1] init")) == robot(tmp_path)


UNNAMED = """\
// Exported by storm
@type: MDP
@value_type: double
@reward_models
{}
@model
state 0 [1, 0] init
	action 0 [0, 7]
		1 : 1
	action 1 [0, 0]
		0 : 1
state 1 [0, 0]
	action 0 [0, 0]
		1 : 1
"""


def optimum(tmp_path, content, **flags):
    return solve(load(written(tmp_path, "m.drn", content), **flags)).value


@pytest.mark.parametrize(("names", "time", "unnamed"), [("time  ", 3, 7), (" time ", 7, 3)])
def test_an_unnamed_reward_model_is_an_extra_space(tmp_path, names, time, unnamed):
    assert optimum(tmp_path, UNNAMED.format(names), horizon=3, maximize="time") == time
    assert optimum(tmp_path, UNNAMED.format(names), horizon=3, maximize="") == unnamed


def test_an_unnamed_reward_model_whose_space_was_edited(tmp_path):
    with pytest.warns(InputWarning, match="the last reward was taken for the unnamed one"):
        assert optimum(tmp_path, UNNAMED.format("time"), horizon=3, maximize="time") == 3
    message = refusal(optimum, tmp_path, UNNAMED.format(" time  "), horizon=3, maximize="time")
    assert "does not tell which" in message


def test_a_dtmc_needs_no_action_lines(tmp_path):
    chain = (
        "@type: DTMC\n@reward_models\nr\n@model\nstate 0 [1] init\n\t1 : 1\nstate 1 [0]\n\t1 : 1"
    )
    assert optimum(tmp_path, chain, horizon=3, maximize="r") == 1


THIRDS = """\
@type: MDP
@value_type: {}
@reward_models
risk win
@model
state 0 [0, 0] init
	action 0 [0, 0]
		1 : {}
		2 : {}
state 1 [0, 1]
	action 0 [0, 0]
		1 : 1
state 2 [1, 0]
	action 0 [0, 0]
		2 : 1
"""


@pytest.mark.filterwarnings("error")
def test_only_a_rounded_export_is_warned_of(tmp_path):
    def best(*fields):
        flags = {"horizon": 2, "maximize": "win", "limit": "risk<=2/3"}
        return optimum(tmp_path, THIRDS.format(*fields), **flags)

    with pytest.warns(InputWarning, match=r"line 8 has 0\.3333333333.*stormpy\.Rational"):
        assert best("double", "0.3333333333", "0.6666666667") is None
    assert best("rational", "1/3", "2/3") == Fraction(1, 3)
    assert best("rational", "0.3333333334", "0.6666666666") == Fraction("0.3333333334")
    assert best("double", "0.375", "6.25e-01") == Fraction(3, 8)


# The walker passes the well again and again, and the pit has no actions.
WALK = """\
@type: MDP
@model
state 0 init home
	action go
		0 : 1/2
		1 : 1/4
		2 : 1/4
state 1 well "wet feet"
	action back
		0 : 1
state 2 pit
"""


@pytest.mark.parametrize(
    ("label", "flags", "chances"),
    [
        ("well", {}, ["1/4", "3/8", "7/16", "15/32"]),
        ("wet feet", {"initial": "1"}, [1, 1, 1, 1]),
        ("home", {}, [1, 1, 1, 1]),
        ("pit", {}, ["1/4", "3/8", "1/2", "19/32"]),
        ("pit", {"initial": {"1": "2/3", "2": "1/3"}}, ["1/3", "1/2", "7/12", "2/3"]),
    ],
)
def test_a_label_counts_once_within_the_horizon(tmp_path, label, flags, chances):
    flags = flags | {"maximize": f"reach:{label}", "limit": "reach:well<=1", "terminal": ["2"]}
    found = [optimum(tmp_path, WALK, horizon=H, **flags) for H in (1, 2, 3, 4)]
    assert found == list(map(Fraction, chances))


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ({"minimize": "reach:dock"}, "no label 'dock'; the file's reward models are 'time', 'en"),
        ({"limit": "docked>=1/2"}, "its labels give 'reach:docked'"),
        ({"minimize": "reach:docked", "discount": "1/2"}, "would not be one"),
        ({"limit": "reach:docked>=1", "discount": "1/2", "horizon": None}, "without --discount"),
        ({"minimize": "reach:docked", "initial": "7"}, "initial: no state '7'"),
    ],
)
def test_bad_reachability(tmp_path, flags, cause):
    assert cause in refusal(robot, tmp_path, **flags)


def test_a_model_with_labels_to_reach_is_written_and_read_again(tmp_path):
    model = robot(tmp_path, limit="reach:docked>=4/5")
    save(model, tmp_path / "m.json")
    assert meaning(load(through(tmp_path / "m.json", tmp_path / "m.drn"))) == meaning(model)


def test_a_discount(tmp_path):
    # Always hurrying takes the time t = 1 + (1/2)(1/10)t.
    assert solve(robot(tmp_path, horizon=None, discount="1/2", limit=())).value == Fraction(20, 19)
    assert solve(robot(tmp_path, discount="1/2", limit=())).value == Fraction(21, 20)


@pytest.mark.parametrize("seed", range(8))
def test_a_discounted_model_is_written_and_read_again(tmp_path, seed):
    save(model := degenerate(seed, constraints=seed % 3), tmp_path / "m.json")
    back = load(through(tmp_path / "m.json", tmp_path / "m.drn"))
    assert (back.discount, back.initial) == (model.discount, model.initial)
    assert solve(back).to_json()["value"] == solve(model).to_json()["value"]
