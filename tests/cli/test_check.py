import json
from fractions import Fraction

import pytest

from exactcmdp.planning.filters import filters_enabled, filters_off
from exactcmdp.studies.lemma_rates import FailureCount
from exactcmdp.trials import Runner
from exactcmdp.trials.statistics import clopper_pearson
from tests.support import WEATHER, run_cli, run_json

TWO, THREE = "builtin:example1,states=2", "builtin:example1,states=3"
CAMPAIGN = ("check", TWO, "--perturb", "--grid", 3, "--seed", 7)


def test_example_1_fails_both_lemmas_until_it_is_perturbed():
    result = run_cli("check", THREE, "--json")
    document = json.loads(result.stdout)
    assert result.exit_code == 1
    assert document["lemma1"]["max_optimal_policies"] == "16"
    assert document["lemma1"]["witness"]["lambda"] == "1/2"
    assert (document["lemma1"]["holds"], document["lemma2"]["holds"]) == (False, False)
    result = run_cli("check", THREE, "--perturb", "--json")
    assert result.exit_code == 0
    assert json.loads(result.stdout)["lemma2"] == {"holds": True, "witness": None}
    assert run_cli("check", THREE, "--perturb", "--json", "--no-filters").stdout == result.stdout


def test_the_summary_shows_the_witness_briefly_and_keeps_names_as_text(tmp_path):
    text = run_cli("check", "builtin:example1,states=20").stdout
    assert "Witness against Lemma 2, at λ = 1/2" in text and "and 13 more ties" in text
    rows = [{"state": "\x1b[2J", "action": action} for action in "abc"]
    document = {"format": "exactcmdp/1", "horizon": 1, "initial": "\x1b[2J", "rows": rows}
    (tmp_path / "m.json").write_text(json.dumps(document))
    result = run_cli("check", tmp_path / "m.json")
    assert result.exit_code == 1 and r"'\x1b[2J'" in result.stdout


def test_an_unperturbed_check_needs_no_budget_and_a_perturbed_one_asks_for_zeta(tmp_path):
    path = tmp_path / "m.json"
    path.write_text(json.dumps({key: x for key, x in WEATHER.items() if key != "budget"}))
    assert run_json("check", path)["breakpoint_count"] == 2
    assert "--zeta" in run_cli("check", path, "--perturb").stderr
    assert run_cli("check", path, "--perturb", "--zeta", "1/4").exit_code == 0


def test_rates_match_the_exact_probabilities():
    """1 − (1 − 1/K)·(1 − Σ p_d²) with p_d = (K − |d|)/K², for S = 2."""
    result = run_cli("check", TWO, "--perturb", "--grid", "2,3", "--trials", 300, "--json")
    assert result.exit_code == 0
    rows = json.loads(result.stdout)["rows"]
    for row, exact in zip(rows, [Fraction(11, 16), Fraction(119, 243)], strict=True):
        lower, upper = clopper_pearson(row["lemma1"]["failures"], 300, "0.999")
        assert lower < exact < upper
        assert 0 < row["lemma2"]["failures"] < row["lemma1"]["failures"]


def test_each_trial_replays():
    document = run_json(*CAMPAIGN, "--trials", 10)
    assert document["trials"] == 10
    replays = [run_json(*CAMPAIGN, "--replay", trial) for trial in range(10)]
    for lemma in ("lemma1", "lemma2"):
        failed = [trial for trial, replay in enumerate(replays) if not replay[lemma]["holds"]]
        assert failed == document[lemma]["failed_trials"]
    first = document["lemma1"]["failed_trials"][0]
    assert f"--replay {first} " in run_cli(*CAMPAIGN, "--trials", 10).stdout


def test_jobs_and_a_resume_give_the_same_output(tmp_path):
    journal = tmp_path / "journal"
    alone = run_cli(*CAMPAIGN, "--trials", 30, "--jobs", 1, "--json").stdout
    arguments = (*CAMPAIGN, "--trials", 30, "--journal", journal, "--json")
    assert run_cli(*arguments, "--jobs", 2).stdout == alone
    journal.write_bytes(journal.read_bytes()[:1000])
    assert run_cli(*arguments).stdout == alone
    refused = run_cli(*arguments, "--epsilon", "1/20")
    assert refused.exit_code == 2 and "another campaign" in refused.stderr


def test_workers_obey_the_switch_for_the_filters():
    with Runner(jobs=2) as runner, filters_off():
        assert runner.run(lambda seed: filters_enabled(), 1, label="x") == [False]


def test_undecided_trials_are_counted_apart_and_widen_the_interval(monkeypatch):
    tally = FailureCount.of([True, None, False, None, True])
    assert (tally.failures, tally.undecided, tally.undecided_trials) == (1, 2, (1, 3))
    assert tally.interval == (clopper_pearson(1, 5).lower, clopper_pearson(3, 5).upper)
    monkeypatch.setattr("exactcmdp.lemmas.chains.MAX_VECTORS", 0)
    result = run_cli(*CAMPAIGN, "--trials", 20, "--jobs", 1)
    assert result.exit_code == 3 and "undecided)" in result.stdout


def test_plot(tmp_path):
    assert run_cli("check", THREE, "--perturb", "--plot", tmp_path / "p.svg").exit_code == 0
    assert "<svg" in (tmp_path / "p.svg").read_text()


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--grid", 3], "--grid needs --perturb"),
        (["--trials", 3], "--trials needs --perturb"),
        (["--epsilon", "1/10"], "--epsilon needs --perturb"),
        (["--perturb", "--jobs", 2], "--jobs needs --trials"),
        (["--perturb", "--grid", "2,3"], "only with --trials"),
        (["--perturb", "--grid", "2,", "--trials", 2], "grid: '' is not a number"),
        (["--perturb", "--grid", 0], "grid: 0 is less than 1"),
        (["--perturb", "--trials", 0], "--trials"),
        (["--perturb", "--trials", 10**12], "past the limit"),
        (["--perturb", "--trials", 2, "--replay", 1], "leave out --trials"),
    ],
)
def test_bad_flags(flags, message):
    result = run_cli("check", TWO, *flags)
    assert (result.exit_code, result.stdout) == (2, "")
    assert message in result.stderr


def test_several_constraints_have_cells_and_no_certificate(tmp_path):
    model = "builtin:random,states=2,actions=2,horizon=2,constraints=2"
    assert run_json("check", model)["cell_count"] == len(run_json("frontier", model)["cells"])
    assert run_cli("check", model, "--certificate", tmp_path / "proof.json").exit_code == 2


def test_a_perturbed_check_saves_its_model_and_a_certificate_that_verifies(tmp_path):
    model, proof = tmp_path / "perturbed.json", tmp_path / "proof.json"
    flags = "--perturb", "--constants", "sharp", "--save-model", model, "--certificate", proof
    assert run_json("check", "builtin:example1,states=3", *flags)["breakpoint_count"] == 3
    assert run_json("verify", model, proof)["valid"]
    assert not run_json("verify", "builtin:example1,states=3", proof)["valid"]


@pytest.mark.parametrize(
    "arguments",
    [
        "check builtin:example1 --perturb --grid 2,50 --trials 5",
        "check builtin:random,constraints=2,states=2,horizon=2 --perturb --zeta 1/10",
        "frontier builtin:random,constraints=2,states=2,horizon=2",
        "frontier builtin:example1 --values",
        "frontier builtin:random,discount=9/10",
    ],
)
def test_each_kind_of_result_has_its_plot(arguments, tmp_path):
    assert run_cli(*arguments.split(), "--plot", tmp_path / "figure.svg").exit_code in (0, 1)
    assert "<svg" in (tmp_path / "figure.svg").read_text("utf-8")
