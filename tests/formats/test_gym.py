from fractions import Fraction
from types import SimpleNamespace

import numpy as np
import pytest

from exactcmdp import InputWarning, from_gymnasium, frontier, load, solve
from tests.formats.support import refusal
from tests.support import run_json

gymnasium = pytest.importorskip("gymnasium")
pytestmark = pytest.mark.filterwarnings("error:mended")


def latest(name):
    return f"{name}-v{gymnasium.envs.registration.find_highest_version(None, name)}"


def test_frozen_lake_at_twenty_steps():
    """The figures come from the project's specification, which predates the solver."""
    model = from_gymnasium(
        gymnasium.make("FrozenLake-v1"),
        horizon=20,
        budget="1/20",
        cost=lambda state, action, next_state, reward, terminated: terminated and reward == 0,
    )
    result = solve(model)
    assert result.value == Fraction(8577960872543, 43741710310545)
    assert result.multiplier == Fraction(672, 2509)
    assert len(result.policy.randomised) <= 1
    assert len(frontier(model).vertices) == 39
    assert (
        solve(load("gym:FrozenLake-v1", horizon=20, budget="1/20", cost="hole")).value
        == result.value
    )


def test_frozen_lake_from_the_command_line():
    flags = ["--horizon", 6, "--budget", "1/100", "--cost", "hole"]
    assert run_json("solve", "gym:FrozenLake-v1,map_name=4x4", *flags)["value"] == "2629/729000"


def test_every_state_is_kept_and_one_is_added():
    layer = load("gym:FrozenLake-v1,map_name=8x8", horizon=2, cost="hole").layers[0]
    assert layer.states == (*map(str, range(64)), "terminal")
    assert len(layer.rows_of(64)) == 1


def test_options_reach_the_environment():
    model = load("gym:FrozenLake-v1,desc=SH/FG,is_slippery=false", horizon=2, cost="hole", budget=0)
    assert solve(model).value == 1  # down, then right


def test_cliff_walking_ends_at_the_goal():
    # Up, eleven steps right and down take 13 steps at −1. The goal's own moves would cost more.
    model = load(f"gym:{latest('CliffWalking')}", horizon=20, cost="cliff", budget=0)
    assert solve(model).value == -13


def test_a_fall_and_a_bump_both_lead_back_to_the_start():
    model = load(f"gym:{latest('CliffWalking')},is_slippery=true", horizon=2, cost="cliff")
    up = next(row for row in model.rows() if row[:2] == ("36", "0"))
    assert up.next == {"36": Fraction(2, 3), "24": Fraction(1, 3)}
    assert (up.reward, up.cost) == (Fraction(-1 - 1 - 100, 3), Fraction(1, 3))


def test_taxi_starts_anywhere_and_stops_after_the_drop_off():
    model = from_gymnasium(gymnasium.make(latest("Taxi")), horizon=2)
    assert set(model.initial.values()) == {Fraction(1, 300)}
    assert [row.next for row in model.rows() if row.reward == 20] == [{"terminal": 1}] * 4


def test_a_table_of_ones_own_with_named_costs():
    entries = [(0.06, np.int64(0), 1, False), (0.94, 0, 0.5, True), (0.0, 7, 9, False)]
    env = SimpleNamespace(P={0: {0: entries}}, initial_state_distrib=np.ones(1))
    model = from_gymnasium(env, horizon=2, cost=lambda *step: {"ends": step[4], "time": 1})
    row = next(model.rows())
    assert row.next == {"0": Fraction(3, 50), "terminal": Fraction(47, 50)}
    assert (row.reward, row.cost) == (Fraction(53, 100), {"ends": Fraction(47, 50), "time": 1})
    assert "P[0][0]: cost" in refusal(from_gymnasium, env, horizon=2, cost=lambda *_: None)


@pytest.mark.parametrize(
    ("spec", "flags", "cause"),
    [
        ("FrozenLake-v1", {"horizon": None}, "give --horizon"),
        ("FrozenLake-v1", {"cost": "cliff"}, "does not apply to FrozenLakeEnv"),
        ("FrozenLake-v1", {"cost": lambda state, action: 1}, "(state, action, next_state, reward"),
        ("FrozenLake-v1", {"limit": "a<=1"}, "--limit does not apply"),
        ("FrozenLake-v1,map_name=9x9", {}, "9x9"),
        ("FrozenLake-v1,colour=red", {}, "colour"),
        ("FrozenLake-v1,is_slippery=no", {}, "true or false"),
        ("FrozenLak-v1", {}, "FrozenLak"),
        ("Blackjack-v1", {}, "no transition table"),
    ],
)
def test_what_cannot_be_read(spec, flags, cause):
    assert cause in refusal(load, f"gym:{spec}", **{"horizon": 2} | flags)


def test_a_lake_drawn_anew_on_each_run_is_refused():
    assert "another lake" in refusal(load, "gym:FrozenLake-v1,map_name=None", horizon=2)


def test_a_fifth_field_is_the_cost():
    def lake(*entries):
        return SimpleNamespace(P={(0, 0): {0: entries}}, initial_state_distrib=None)

    setting = {"horizon": 2, "initial": (0, 0)}
    env = lake((0.25, (0, 0), 1, False, 8), (0.75, (0, 0), 1, True, 0))
    assert next(from_gymnasium(env, **setting).rows()).cost == 2
    assert "its own costs" in refusal(from_gymnasium, env, cost=lambda *_: 1, **setting)
    assert "terminated, cost" in refusal(
        from_gymnasium, lake((1, (0, 0), 1, 1.0, False)), **setting
    )


@pytest.mark.filterwarnings("error::exactcmdp.InputWarning")
def test_a_horizon_past_the_time_limit_is_pointed_out():
    with pytest.warns(InputWarning, match="after 100 steps.*max_episode_steps=101"):
        load("gym:FrozenLake-v1", horizon=101)
    load("gym:FrozenLake-v1,max_episode_steps=101", horizon=101)
    assert load("gym:FrozenLake-v1", horizon=100).is_plain


def test_a_discounted_environment():
    model = load("gym:FrozenLake-v1,desc=SFG,is_slippery=false", discount="9/10")
    assert solve(model).value == Fraction(9, 10)  # the second move pays


@pytest.mark.parametrize("fourth", [0.3, "False"])
def test_only_a_truth_value_says_that_the_episode_ends(fourth):
    env = SimpleNamespace(P={0: {0: [(1.0, 0, 1, fourth)]}})
    assert "P[0][0]: expected a list of" in refusal(from_gymnasium, env, horizon=2, initial=0)


def test_a_start_vector_and_arguments_of_the_wrong_kind():
    env = SimpleNamespace(P={s: [[(1.0, s, s, False)]] for s in (0, 1)})
    assert solve(from_gymnasium(env, horizon=1, initial=[0.25, 0.75])).value == Fraction(3, 4)
    assert "any function" in refusal(from_gymnasium, env, horizon=1, initial=0, cost=np.ones(2))
    env.P[1] = None
    assert "P[1]: expected its actions" in refusal(from_gymnasium, env, horizon=1, initial=0)
