"""No command overwrites its own files, and none fails to write without saying so."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support import WEATHER, WEATHER_RESULT, run_cli

LOG = "state,action,next,reward,cost\ns,go,s,1,1\ns,wait,s,0,0\n"
LEARN = "learn log.csv --horizon 2 --initial s --budget 1 --zeta 1/4 --save-model"
posix = pytest.mark.skipif(sys.platform != "linux", reason="needs /dev/full and links")


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("log.csv").write_text(LOG)
    Path("m.json").write_text(json.dumps(WEATHER))
    Path("result.json").write_text(json.dumps(WEATHER_RESULT))
    Path("sub").mkdir()


def contents():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


def shell(line, **environment):
    line = line.replace("exactcmdp", f'"{sys.executable}" -m exactcmdp')
    command = ["bash", "-o", "pipefail", "-c", line]
    return subprocess.run(command, capture_output=True, text=True, env=os.environ | environment)


@posix
@pytest.mark.parametrize(
    "line",
    [
        f"{LEARN} log.csv",
        f"{LEARN} sub/../log.csv",
        f"{LEARN} soft.csv",
        f"{LEARN} hard.csv",
        "learn m.json --save-model m.json",
        "learn m.json --trials 2 --journal kept.png --plot ./kept.png",
        "learn m.json --trials 2 --journal m.json",
        "check m.json --perturb --save-model new.json --certificate new.json",
        "frontier m.json --certificate m.json",
        "solve log.csv --horizon 2 --initial s --budget 1 --save-policy log.csv",
        "example1 --model m.json --journal m.json",
        "convert log.csv --horizon 2 --initial s -o soft.csv",
        "audit --claim constants --out sub --journal sub/audit.json",
    ],
)
def test_an_output_never_replaces_another_file_of_its_command(line):
    os.symlink("log.csv", "soft.csv")
    os.link("log.csv", "hard.csv")
    before, refused = contents(), run_cli(*line.split())
    assert (refused.exit_code, "would overwrite" in refused.stderr) == (2, True)
    assert contents() == before


def test_json_may_be_converted_onto_itself():
    assert run_cli("convert", "m.json", "--budget", "1/4", "-o", "m.json").exit_code == 0
    assert json.loads(Path("m.json").read_text())["budget"] == "1/4"


@posix
@pytest.mark.parametrize("unbuffered", ["", "1"])
@pytest.mark.parametrize(
    "line",
    [
        "exactcmdp verify m.json result.json > /dev/full",
        "exactcmdp --help > /dev/full",
        "exactcmdp solve m.json >&-",
        "ulimit -f 1; exactcmdp solve builtin:gridworld --json > cut.json",
    ],
)
def test_a_failed_write_is_an_error(line, unbuffered):
    failed = shell(line, PYTHONUNBUFFERED=unbuffered)
    assert failed.returncode == 2
    assert failed.stderr.startswith("error: cannot write to standard output")
    assert failed.stderr.count("\n") == 1


@posix
@pytest.mark.parametrize(("budget", "status"), [("1/2", 0), ("1/4", 1)])
def test_a_closed_pipe_is_quiet_and_keeps_the_status(budget, status):
    closed = shell(f"exactcmdp verify m.json result.json --budget {budget} | true")
    assert (closed.returncode, closed.stderr) == (status, "")


@posix
def test_standard_output_counts_as_an_output():
    before = contents()
    assert "would overwrite" in shell("exactcmdp solve m.json >> m.json").stderr
    assert contents() == before
