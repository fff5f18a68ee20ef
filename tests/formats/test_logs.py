"""Logs as offline RL holds them. Expected values are worked by hand, or are QSopt_ex's."""

import json
from fractions import Fraction

import pytest

from exactcmdp import InputWarning, load, solve
from exactcmdp.formats import load_source
from tests.formats.support import refusal, written
from tests.support import run_cli, run_json

pytestmark = pytest.mark.filterwarnings("ignore::exactcmdp.InputWarning")

STEPPED = """step,state,action,reward,cost,next_state
1,lo,run,1,0,hi
2,hi,run,2,1,lo
1,lo,run,1,0,hi
2,hi,rest,0,0,lo
"""
CUT_OFF = """state,action,reward,cost,next_state
a,up,1,1,b
b,up,1,0,c
a,down,0,0,a
a,up,1,1,b
b,up,1,0,d
a,up,1,1,b
b,down,0,0,a
"""


def moves(tmp_path, text, **flags):
    """{(state, action): successors} of a log that starts in a."""
    flags = {"discount": "1/2", "initial": "a"} | flags
    model = load(written(tmp_path, "log.csv", text), **flags)
    return {(x.state, x.action): x.next for x in model.rows() if x.action != "stay"}


def test_a_discount_does_not_hide_the_horizon_of_a_log_with_steps(tmp_path):
    command = ["solve", written(tmp_path, "l.csv", STEPPED), "--discount=9/10", "--budget=2"]
    cut = run_cli(*command)
    assert cut.stdout.startswith("horizon     2\n") and "--horizon inf" in cut.stderr
    assert {"value": "14/5", "horizon": 2}.items() <= json.loads(
        run_cli(*command, "--json").stdout
    ).items()
    assert "horizon" not in run_cli(*command, "--horizon=2").stderr
    assert run_json(*command, "--horizon=inf")["value"] == "176/19"


def test_pooling_adds_up_the_steps_and_takes_a_last_step_without_next_as_cut_off(tmp_path):
    text = "step,state,action,next\n0,a,go,a\n1,a,go,b\n2,b,go,a\n3,a,go,\n"
    half = Fraction(1, 2)
    assert moves(tmp_path, text, horizon="inf", initial=None) == {
        ("a", "go"): {"a": half, "b": half},
        ("b", "go"): {"a": 1},
    }


@pytest.mark.parametrize(
    "header",
    ["observations,actions,rewards,costs,next_observations", "obs,act,reward,cost,next_obs"],
)
def test_the_headers_of_offline_rl(tmp_path, header):
    path = written(tmp_path, "l.csv", f"{header}\n0,0,1,0,1\n1,1,2,1,0\n0,0,1,0,1\n1,0,0,0,0\n")
    assert solve(load(path, discount="9/10", initial=0, budget=1)).value == Fraction(138, 19)


def test_those_headers_yield_to_the_plain_ones(tmp_path):
    text = "obs,state,action,next,costs,cost:fuel\nx,a,go,a,5,1\n"
    with pytest.warns(InputWarning, match="ignored the column.s. 'obs', 'costs'"):
        assert moves(tmp_path, text) == {("a", "go"): {"a": 1}}


def test_states_where_episodes_were_cut_off(tmp_path):
    command = ["solve", written(tmp_path, "l.csv", CUT_OFF), "--discount=9/10", "--initial=a"]
    refused = run_cli(*command, "--budget=1/2")
    assert refused.exit_code == 2
    assert "'c' (from line 3), 'd' (from line 6)" in refused.stderr
    assert "--unseen-terminal" in refused.stderr
    assert run_json(*command, "--budget=1/2", "--unseen-terminal")["value"] == "19/20"


def test_a_state_may_be_unseen_at_one_step_only(tmp_path):
    text = "step,state,action,next,reward\n1,a,go,a,1\n1,a,go,b,1\n2,b,go,c,1\n"
    path = written(tmp_path, "l.csv", text)
    assert "'a' at step 2" in refusal(load, path) and "'c'" not in refusal(load, path)
    assert solve(load(path, unseen_terminal=True)).value == Fraction(3, 2)


def test_the_flag_is_for_logs_alone(tmp_path):
    table = written(tmp_path, "m.csv", "state,action,next,p\na,go,b,1\n")
    assert "is for a log" in refusal(load, table, horizon=2, unseen_terminal=True)
    assert "--unseen-terminal does not" in refusal(load, "builtin:example1", unseen_terminal=True)


@pytest.mark.parametrize(
    "text",
    [
        "episode,obs,action\n1,a,go\n1,b,go\n1,a,go\n2,a,go\n2,b,go\n",
        "episode,obs,action\n1,a,go\n2,a,go\n1,b,go\n2,b,go\n1,a,go\n",
        "episode,obs,action\n1,a,go\n1,b,go\n1,a,\n2,a,go\n2,b,\n",
        "episode,obs,action\n1,a,go\n1,b,go\n1,a,go\nepisode,obs,action\n1,a,go\n1,b,go\n",
        "obs,actions,terminals,timeouts\na,go,0,0\nb,go,0,0\na,go,0,1\na,go,0,0\nb,go,0,1\n",
        "obs,actions,dones,timeouts\na,go,0,0\nb,go,0,0\na,go,1,1\na,go,0,0\nb,go,1,1\n",
        "obs,action,next_obs,done,truncated\na,go,b,0,0\nb,go,a,1,1\n",
        "step,obs,action,done\n0,a,go,0\n1,b,go,0\n2,a,go,0\n0,a,go,0\n1,b,go,0\n",
        "episode,obs,action,next_obs\n1,a,go,b\n1,b,go,a\n1,a,go,\n",
    ],
    ids=[
        "episodes",
        "interleaved",
        "last-state",
        "joined",
        "timeouts",
        "dones",
        "next",
        "steps",
        "shifted",
    ],
)
def test_no_episode_leads_into_the_next_and_a_time_out_is_no_end(tmp_path, text):
    expected = {("a", "go"): {"b": 1}, ("b", "go"): {"a": 1}}
    assert moves(tmp_path, text, horizon="inf") == expected


def test_a_line_that_is_cut_off_still_shows_that_the_episode_went_on(tmp_path):
    text = (
        "obs,action,reward,terminated,truncated\na,go,0,0,0\na,go,1,0,1\na,go,0,0,0\na,go,0,1,1\n"
    )
    log = load_source(written(tmp_path, "l.csv", text), discount="1/2")
    row, quarter = next(log.model.rows()), Fraction(1, 4)
    assert (row.reward, row.next) == (quarter, {"a": 3 * quarter, "terminal": quarter})


def test_an_action_that_is_only_ever_cut_off_is_not_sampled(tmp_path):
    text = "episode,state,action\n1,a,go\n1,a,jump\n"
    log = load_source(written(tmp_path, "l.csv", text), discount="1/2")
    assert log.never_sampled == ((None, "a", "jump"),)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("episode,step,state,action\n1,2,a,go\n1,1,a,go\n", "line 3: step 1 comes after step 2"),
        ("episode,step,state,action\n1,1,a,go\n1,3,a,go\n", "line 3: step 3 comes after step 1"),
        ("episode,state,action\n1,a,go\n,a,go\n", "line 3: the episode is empty"),
        ("episode,state,action\n1,a,go\n2,a,go\n", "no line has a next state"),
        ("episode,state,action,count\n1,a,go,2\n1,a,go,1\n", "no line has a next state"),
        ("state,action,reward,timeouts\na,go,1,0\nTotal,,1,\n", "line 3: the action is empty"),
        ("state,action\na,go\na,go\n", "'next' is missing"),
    ],
)
def test_lines_that_make_no_episodes(tmp_path, text, cause):
    assert cause in refusal(moves, tmp_path, text, horizon="inf")


@pytest.mark.parametrize(
    ("text", "doubt"),
    [
        ("state,action,done\na,go,0\na,go,1\n", "add the column 'episode'"),
        (
            "episode,state,action\n1,a,go\n2,a,go\n1,a,go\n",
            "line 4: episode '1' was taken to go on",
        ),
    ],
)
def test_a_guess_about_episodes_is_pointed_out(tmp_path, text, doubt):
    with pytest.warns(InputWarning, match=doubt):
        moves(tmp_path, text)


@pytest.mark.parametrize(("name", "doubt"), [("NaN", "a missing one"), ("a.", "two different")])
def test_the_flag_hides_no_slip_in_a_successor(tmp_path, name, doubt):
    with pytest.warns(InputWarning, match=doubt):
        moves(tmp_path, f"state,action,next\na,go,{name}\n", unseen_terminal=True)


def test_states_in_a_spreadsheet_s_scientific_format(tmp_path):
    text = "obs,action,next_obs\n1E+00,go,1\n"
    assert moves(tmp_path, text, initial=1, unseen_terminal=True) == {("1E+00", "go"): {"1E+00": 1}}


@pytest.mark.parametrize("flags", [{}, {"horizon": 1}])
def test_an_error_says_that_it_counts_steps_from_one_where_the_file_does_not(tmp_path, flags):
    for first in 0, 1:
        text = f"step,state,action,next\n{first},a,go,b\n{first + 1},a,go,a\n"
        message = refusal(load, written(tmp_path, "l.csv", text), **flags)
        assert ("the file's step 0 is step 1 here" in message) == (first == 0)
