"""The harness on tiny models, with shell scripts for peers. No time is asserted."""

import sys
from pathlib import Path

import pytest
from click.testing import CliRunner
from flint import fmpq

from benchmarks import sparse_models
from benchmarks.__main__ import main
from benchmarks.bench import Bench, Failed, Run
from benchmarks.line import Line
from benchmarks.peers import objective_at
from exactcmdp import load, solve

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="peak memory comes from wait4")


def test_a_wrong_optimum_fails_and_a_missing_peer_is_named(tmp_path):
    esolver = tmp_path / "esolver"
    esolver.write_text('#!/bin/sh\necho "Value = 1/3" > "$3"\n')
    esolver.chmod(0o755)
    flags = ["--quick", "--esolver", str(esolver), "--soplex", str(tmp_path / "absent")]
    finished = CliRunner().invoke(main, ["solve-30", "solve-dpm", *flags], catch_exceptions=False)
    assert finished.exit_code == 1 and "DIFFERENT" in finished.stdout
    assert "- SoPlex skipped" in finished.stdout and "- solve-dpm skipped" in finished.stdout


def test_a_peer_that_gives_up_has_not_found_the_model_infeasible(tmp_path):
    soplex = tmp_path / "soplex"
    soplex.write_text('#!/bin/sh\necho "No primal (rational) solution available." > "${8#-?=}"\n')
    soplex.chmod(0o755)
    flags = ["--quick", "--soplex", str(soplex), "--esolver", str(tmp_path / "absent")]
    finished = CliRunner().invoke(main, ["solve-30", *flags], catch_exceptions=False)
    assert finished.exit_code == 0 and "- SoPlex failed: it gave up" in finished.stdout


@pytest.mark.parametrize("length", [{"horizon": 9}, {"discount": "9/10"}])
def test_the_float_peer_solves_the_same_model(tmp_path, length):
    bench = Bench(tmp_path, repeats=1, limit=60)
    path = bench.written(sparse_models.grid(12, **length) | {"budget": "1/100"})
    run = bench.measure([sys.executable, "-m", "benchmarks.float_highs", path])
    exact = solve(load(path))
    assert exact.multiplier > 0 and float(run.stdout.read_text()) == pytest.approx(exact.value)


def test_an_unknown_row():
    finished = CliRunner().invoke(main, ["solve-31"])
    assert finished.exit_code == 2 and "solve-30" in finished.stderr


def test_measures_the_command_and_not_the_harness(tmp_path):
    bench = Bench(tmp_path, repeats=1, limit=60)
    small = bench.measure(["true"])
    large = bench.measure([sys.executable, "-c", "text = b'x' * 10**8"])
    assert small.peak_bytes < 3e7 and large.peak_bytes > 1e8
    with pytest.raises(Failed, match="status 3"):
        bench.measure(["sh", "-c", "exit 3"])
    assert not Bench(tmp_path, repeats=1, limit=0.05).measure(["sleep", "600"]).finished


def test_soplexs_objective_is_recomputed_exactly():
    lp = "Maximize\n reward: + 1/3 x1_0 - x1_1\n  + 5 x1_10\nSubject To\n flow1_0: + x1_0\n  = 1\n"
    solution = "\nPrimal solution (name, value):\nx1_0\t1/2\nx1_1\t1/7\nAll other variables are 0\n"
    assert objective_at(lp, solution) == fmpq(1, 6) - fmpq(1, 7)


def run(seconds, finished=True):
    return Run(seconds, 10**8, finished, Path(), Path())


@pytest.mark.parametrize(
    ("peers", "ratio"),
    [
        ({"A": run(90), "B": run(19)}, "9.5×"),
        ({"A": run(1)}, "0.50×"),
        ({"A": run(8, finished=False)}, "over 4.0×"),
        ({}, ""),
    ],
)
def test_the_ratio_is_against_the_fastest_peer(peers, ratio):
    assert Line("work", run(2), peers=peers).cells()[-1] == ratio


def test_a_public_model_is_taken_from_a_folder(tmp_path):
    pytest.importorskip("stormpy")
    (tmp_path / "consensus.2.prism").write_text(
        "mdp const int K; module m x : [0..2]; [] x=0 -> 1/K : (x'=1) + 1-1/K : (x'=2); endmodule "
        'label "finished" = x>0; label "agree" = x=2;'
    )
    words = ["public-consensus-2", "public-wlan", "--quick", "--public", str(tmp_path)]
    finished = CliRunner().invoke(main, words, catch_exceptions=False)
    assert finished.exit_code == 0 and "identical" in finished.stdout
    assert "- public-wlan skipped" in finished.stdout
