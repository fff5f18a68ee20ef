import json
from fractions import Fraction

import pytest

from tests.support import WEATHER, run_cli, run_json

EXAMPLE = "builtin:example1,states=4"


@pytest.fixture
def weather(tmp_path):
    path = tmp_path / "weather.json"
    path.write_text(json.dumps(WEATHER))
    return path


def test_the_saved_model_and_the_grade_can_be_replayed(weather, tmp_path):
    saved, result = tmp_path / "saved.json", tmp_path / "result.json"
    learned = run_json("learn", weather, "--rewards", "bernoulli", "--save-model", saved)
    assert (learned["status"], learned["optimum"]) == ("optimal", "33/40")
    assert learned["feasible"] is learned["epsilon_optimal"] is True
    solved = run_json("solve", saved)
    assert solved["budget"] == learned["parameters"]["budget"] == "399/800"
    assert solved["policy"] == learned["policy"]
    result.write_text(json.dumps(learned))
    graded = run_json("evaluate", weather, result)
    assert all(graded[key] == learned[key] for key in ("value", "cost", "feasible", "optimum"))


def test_the_flags_reach_the_constants():
    flags = ("--constants", "printed", "--epsilon", "0.05", "--zeta", "1/5", "--grid", 10)
    chosen = run_json("learn", EXAMPLE, *flags, "--samples", "1e20")["parameters"]
    expected = {"N": str(10**20), "K": "10", "v": "1/8000", "alpha": "1/8000", "budget": "999/2000"}
    assert {key: chosen[key] for key in expected} == expected
    plain = run_json("learn", EXAMPLE, "--no-perturb", "--samples", "exact", "--theta", "1/8")
    assert (plain["parameters"]["v"], plain["cost"]) == ("0", "3/8")


def test_the_seed_decides_the_output():
    first, again, other = (run_cli("learn", EXAMPLE, "--seed", n, "--json") for n in (1, 1, 2))
    assert first.stdout == again.stdout != other.stdout


def test_the_summary_of_the_gridworld():
    result = run_cli("learn", "builtin:gridworld")
    assert (result.exit_code, result.stderr) == (0, "")
    assert "feasible and ε-optimal" in result.stdout and "as Theorem 1 asks" in result.stdout


def test_an_infeasible_estimate_exits_1_and_is_still_saved(tmp_path):
    saved = tmp_path / "saved.json"
    result = run_cli("learn", EXAMPLE, "--budget", 0, "--zeta", 1, "--save-model", saved, "--json")
    learned = json.loads(result.stdout)
    assert (result.exit_code, learned["status"], learned["policy"]) == (1, "infeasible", None)
    assert "assumption" in result.stderr
    assert run_json("solve", saved)["status"] == "infeasible"


def test_a_log(tmp_path):
    log = tmp_path / "log.csv"
    lines = ["state,action,next,reward,cost,count", "a,run,b,1,1,3", "a,run,a,1,0,4"]
    log.write_text("\n".join([*lines, "a,walk,a,0,0,9", "b,walk,b,0,0,2"]))
    command = ("learn", log, "--horizon", 2, "--initial", "a", "--budget", "1/2")
    refused = run_cli(*command)
    assert refused.exit_code == 2 and "--zeta" in refused.stderr
    learned = run_json(*command, "--zeta", "1/4")
    assert learned["feasible"] is None and learned["log"]["smallest_count"] == "2"
    assert abs(Fraction(learned["estimated_cost"]) - Fraction(399, 800)) < Fraction(1, 10**4)
    assert run_cli(*command, "--zeta", "1/4", "--trials", 3).exit_code == 2


def test_a_log_is_refused_for_one_sample_out_of_range(tmp_path):
    log = tmp_path / "log.csv"
    log.write_text("state,action,next,reward,cost\na,run,a,0,0\na,run,a,2,0\n")
    result = run_cli("learn", log, "--horizon", 1, "--initial", "a", "--budget", 1, "--zeta", 1)
    assert result.exit_code == 2 and "line 3: the reward is 2" in result.stderr


def test_trials_with_a_plot_and_a_journal(tmp_path):
    plot, journal = tmp_path / "curve.svg", tmp_path / "trials"
    command = ("learn", EXAMPLE, "--trials", 10, "--samples", "1e1..1e9:1e4", "--journal", journal)
    curve = run_json(*command, "--plot", plot)
    assert [row["N"] for row in curve["rows"]] == ["10", "100000", "1000000000"]
    assert curve["rows"][0]["failures"] > 0 and curve["rows"][2]["success_rate"] == "1"
    assert "<svg" in plot.read_text()
    kept = journal.read_text()
    assert run_json(*command) == curve and journal.read_text() == kept
    assert "10/10" in run_cli(*command).stdout


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--samples 0", "samples"),
        ("--samples 10,20", "needs --trials"),
        ("--theta 0", "theta"),
        ("--epsilon -1", "epsilon"),
        ("--delta 1", "delta"),
        ("--budget 0", "--zeta"),
        ("--oracle simplx", "did you mean 'simplex'"),
        ("--seed -1", "--seed"),
        ("--trials 0", "trials"),
        ("--jobs 2", "needs --trials"),
        ("--trials 2 --save-model saved.json", "--save-model"),
        ("--save-model saved.xyz", "cannot write"),
    ],
)
def test_bad_flags_exit_2(flags, message):
    result = run_cli("learn", EXAMPLE, *flags.split())
    assert (result.exit_code, result.stdout) == (2, "") and message in result.stderr


def test_a_variant_by_flags_with_several_constraints():
    flags = ["--constants", "sharp", "--grid", 4, "--v", "1/1000", "--alpha", 0]
    model = "builtin:random,constraints=2"
    found = run_json("learn", model, *flags, "--b-prime", "c0=B, c1=3/2", "--samples", "theorem")
    used = found["parameters"]
    assert (used["K"], used["v"], used["alpha"]) == ("4", "1/1000", "0")
    assert found["samples"] == found["theorem_N"] and set(found["cost"]) == {"c0", "c1"}
    assert all(
        0 <= Fraction(b) - Fraction(used["budget"][c]) < 1e-6
        for c, b in (("c0", "9/5"), ("c1", "3/2"))
    )
    assert "once for each name" in run_cli("learn", model, "--b-prime", "c0=1,c0=2").stderr
