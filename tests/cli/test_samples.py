import csv
import json
import math
import pickle

import pytest

from exactcmdp import InputError, learning_curve, plots, samples_needed
from exactcmdp.examples import coin, example1
from exactcmdp.trials import Runner
from exactcmdp.trials.batch import Campaign
from tests.support import run_cli, run_json

QUICK = {"delta": "1/3", "trials": 40, "adaptive_runs": 0, "runner": Runner(1)}
FLAGS = "--delta", "1/3", "--trials", 40, "--jobs", 1


def words(text):
    return " ".join(text.split())


def test_one_model_has_four_answers_and_resumes_from_its_journal(tmp_path, monkeypatch):
    command = "samples", "builtin:coin,horizon=2", *FLAGS, "--adaptive-runs", 1
    command += "--journal", tmp_path / "journal"
    found = run_json(*command, "--plot", tmp_path / "a.png")
    low, high = map(int, found["measured"]["interval"])
    # If the cost of entering is overstated by e, the policy quits with probability
    # (1/160 + e)/(1/2 + e), and loses twice that. It passes ε at e = 3/152. That error is 0.43
    # deviations of 0.5/√N at the threshold, for δ = 1/3.
    assert low <= (0.43 * 0.5 * 152 / 3) ** 2 <= high and low <= int(found["measured"]["N"]) <= high
    assert list(found["sufficient"]) == ["counted", "sharp", "repaired"]
    assert int(found["sufficient"]["sharp"]) == int(
        run_json("learn", command[1], "--constants", "sharp", "--delta", "1/3")["theorem_N"]
    )
    assert int(found["adaptive"]["median"]) > 0 and int(found["worst_case_at_least"]) > 0

    monkeypatch.setattr(Campaign, "run", lambda *_: pytest.fail("a kept trial ran again"))
    text = words(run_cli(*command).stdout)
    assert "about another model" in text and "Success need not rise with N" in text


def test_a_measured_point_is_what_learn_gives():
    found = samples_needed(example1(2), **QUICK)
    point, options = found.measured.points[0], {"constants": "sharp", "delta": "1/3"}
    assert learning_curve(example1(2), samples=point.N, trials=40, **options).rows == (point,)
    assert pickle.loads(pickle.dumps(found)).to_json() == found.to_json()


def test_a_sweep_fits_the_exponent_and_writes_its_table(tmp_path):
    command = "samples", "builtin:coin,horizon=2", *FLAGS, "--adaptive-runs", 0
    found = run_json(*command, "--vary", "zeta=1/4..1/4000:1000", "--table", tmp_path / "t.csv")
    assert [row["at"] for row in found["rows"]] == ["1/4000", "1/4"]
    low, high = found["exponent_interval"]
    assert -3.5 < low <= -2 <= high < -0.5 and low <= found["exponent"] <= high
    rows = list(csv.DictReader((tmp_path / "t.csv").read_text().splitlines()))
    assert [row["measured"] for row in rows] == [row["measured"]["N"] for row in found["rows"]]


def test_the_figure_of_a_sweep_has_the_measured_n_and_the_bounds():
    sweep = samples_needed(
        lambda horizon: coin(horizon), vary={"horizon": [2, 3]}, max_samples=10**5, **QUICK
    )
    drawn = {line.get_label(): line.get_ydata() for line in plots.plot_samples(sweep).axes[0].lines}
    for label, N in {
        "plug-in, measured, with 95% intervals": sweep.rows[1].measured.N,
        "lower bound, for another model": sweep.rows[1].worst_case_at_least,
        "enough by Theorem C": sweep.rows[1].sufficient["sharp"],
    }.items():
        assert drawn[label][1] == pytest.approx(math.log10(N))


def test_it_says_when_no_n_is_found():
    options = QUICK | {"b_prime": "0.6", "max_samples": 10**6}
    sweep = samples_needed("builtin:coin,horizon=2", vary="hard=false", **options)
    assert (sweep.rows[0].measured.N, sweep.exponent) == (None, None)
    assert "runs fail more often than δ even at 1,000,000" in words(repr(sweep))
    assert plots.plot_samples(sweep, sweep.rows[0])._repr_png_()


@pytest.mark.filterwarnings("ignore::exactcmdp.InputWarning")
def test_no_theorem_is_cited_outside_its_assumption():
    found = samples_needed(example1(1), zeta="1/2", **QUICK)
    assert set(found.sufficient.values()) == {None}


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("builtin:ladder --vary horizn=4,8", "did you mean 'horizon'"),
        ("builtin:ladder --vary horizon", "expected one NAME=LIST"),
        ("builtin:ladder --vary horizon=8,2", "horizon: 2 is less than 3"),
        ("builtin:ladder --vary horizon=0..8", "both ends above 0"),
        ("builtin:ladder --vary horizon=8..1e99", "more than 100 values"),
        ("builtin:ladder --vary horizon=4,8 --horizon 4", "'horizon' cannot vary here"),
        ("builtin:ladder --vary epsilon=1,2 --epsilon 1", "also given by itself"),
        ("builtin:ladder --trials 50", "at least 51"),
        ("builtin:ladder --delta 1e-30", "more than the limit"),
        ("builtin:ladder --delta 1e-30 --trials 100", "more than the limit"),
        ("builtin:coin --vary horizon=2,64 --max-samples 2000", "with --adaptive-runs 0"),
        ("builtin:gridworld --discount 1/2", "horizon"),
        ("builtin:gridworld --budget -1 --zeta 1/9", "no policy keeps the budget"),
    ],
)
def test_bad_input_is_refused_before_any_trial(flags, message, monkeypatch):
    monkeypatch.setattr(Campaign, "run", lambda *_: pytest.fail("a trial ran"))
    result = run_cli("samples", *flags.split())
    assert (result.exit_code, message in result.stderr) == (2, True), result.stderr


def test_a_built_model_has_no_options_to_vary():
    with pytest.raises(InputError, match="pass its name"):
        samples_needed(coin(), vary="horizon=2,4")


def test_a_files_horizon_can_vary(tmp_path):
    rows = [{"state": "s", "action": "a", "reward": 1, "cost": 0, "next": {"s": 1}}]
    document = {"format": "exactcmdp/1", "initial": "s", "budget": 1, "rows": rows}
    (tmp_path / "m.json").write_text(json.dumps(document))
    sweep = samples_needed(tmp_path / "m.json", vary="horizon=1,2", max_samples=8, **QUICK)
    assert [(row.horizon, row.measured.N) for row in sweep.rows] == [(1, 1), (2, 1)]


def test_a_function_is_given_numbers_and_truth_values_and_not_their_text():
    given = []

    def family(size):
        given.append(size)
        return example1(1)

    sweep = samples_needed(family, vary="size=2,1/2,False,Wide", max_samples=1, **QUICK)
    assert [(x, type(x).__name__) for x in given] == [
        (2, "int"),
        (0.5, "Rational"),
        (False, "bool"),
        ("Wide", "str"),
    ]
    assert "for H = 2, ε = 1/10, δ = 1/3, ζ = 1/4" in repr(sweep)
    assert "and an exact oracle" in words(repr(sweep))
    with pytest.raises(InputError, match=r"given only what varies.*'size'"):
        samples_needed(family, vary="epsilon=1,2")


def test_a_delta_that_a_float_takes_for_one():
    options = QUICK | {"delta": "0." + "9" * 20, "b_prime": 1, "max_samples": 100}
    assert samples_needed(example1(1), **options).measured.N is None
