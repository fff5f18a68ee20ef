"""The journal, and runs that are really killed."""

import json
import os
import pickle
import signal
import subprocess
import sys
import time
from functools import partial
from pathlib import Path

import numpy as np
import psutil
import pytest

from exactcmdp.errors import InputError, InputWarning
from exactcmdp.examples import random_model
from exactcmdp.trials import Runner
from exactcmdp.trials.fingerprint import fingerprint
from tests.support import run_cli
from tests.trials.sample_trials import Logged, complain, draw
from tests.trials.test_runner import expected

ROOT = Path(__file__).parents[2]
PROGRAM = """
import sys
from pathlib import Path
from exactcmdp.examples import random_model
from exactcmdp.trials import Runner
from tests.trials.sample_trials import Logged
folder = Path(sys.argv[1])
try:
    Runner(jobs=2, journal=folder / "journal").run(Logged(folder, stall=12), 30, label="x")
except KeyboardInterrupt:
    sys.exit(130)
"""


def run(journal, trial=draw, count=10, seed=0, label="x"):
    return Runner(jobs=1, journal=journal).run(trial, count, seed=seed, label=label)


def wait_until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def has_ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def started(folder):
    return subprocess.Popen(
        [sys.executable, "-c", PROGRAM, folder],
        cwd=ROOT,
        stderr=subprocess.PIPE,
        start_new_session=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )


def test_ctrl_c_while_the_workers_start_prints_nothing(tmp_path):
    def is_importing(child):
        return "popen_loky" in " ".join(child.cmdline()) and sum(child.cpu_times()[:2]) >= 0.02

    with started(tmp_path) as parent:
        try:
            wait_until(lambda: any(map(is_importing, psutil.Process(parent.pid).children())))
            os.killpg(parent.pid, signal.SIGINT)
            assert parent.communicate(timeout=120)[1] == b""
        finally:
            parent.kill()
    assert parent.returncode == 130


# A terminal signals the whole group, and `kill` the command alone.
@pytest.mark.parametrize(
    ("send", "ending"), [(os.kill, signal.SIGKILL), (os.killpg, signal.SIGINT)]
)
def test_a_run_that_is_ended_takes_its_workers_along_and_resumes(tmp_path, send, ending):
    journal, trial = tmp_path / "journal", Logged(tmp_path, stall=12)
    with started(tmp_path) as parent:
        try:
            wait_until(lambda: journal.exists() and journal.read_bytes().count(b"\n") > 2)
            with pytest.raises(InputError, match="another run is writing"):
                run(journal, trial)
            workers = psutil.Process(parent.pid).children()
            send(parent.pid, ending)
            assert parent.communicate(timeout=120)[1] == b""
        finally:
            parent.kill()
    assert workers
    wait_until(lambda: all(map(has_ended, workers)))

    kept = {json.loads(line)["trial"] for line in journal.read_text().splitlines()[1:]}
    trial.take_log()
    (tmp_path / "go").touch()
    assert run(journal, trial, 30) == expected(30)
    assert 2 <= len(kept) <= 12
    assert {number for number, _ in trial.take_log()} == set(range(30)) - kept


def test_a_file_cut_anywhere_in_its_last_lines_resumes(tmp_path):
    journal = tmp_path / "journal"
    run(journal, count=2)
    whole = journal.read_bytes()
    for length in [0, *range(whole.index(b"\n") + 1, len(whole), 7), len(whole) - 1]:
        journal.write_bytes(whole[:length])
        assert run(journal, count=2) == expected(2)
        assert journal.read_bytes() == whole


def test_more_trials_extend_a_run_and_fewer_run_nothing(tmp_path):
    journal, trial = tmp_path / "journal", Logged(tmp_path)
    for count, new in [(4, [0, 1, 2, 3]), (6, [4, 5]), (3, [])]:
        assert run(journal, trial, count) == expected(count)
        assert [number for number, _ in trial.take_log()] == new


def test_one_file_serves_the_campaigns_of_one_command(tmp_path):
    trial = Logged(tmp_path)
    for ran in (6, 0):
        runner = Runner(jobs=1, journal=tmp_path / "journal")
        assert runner.run(trial, 3, label="a") == expected(3, label="a")
        assert runner.run(trial, 3, label="b") == expected(3, label="b")
        assert runner.run(lambda seed: 7, 3, label="a") == [7] * 3
        assert runner.run(trial, 3, label="a") == expected(3, label="a")
        assert len(trial.take_log()) == ran


def with_model(model, seed):
    return model.horizon


@pytest.mark.parametrize(
    "change",
    [
        {"seed": 1},
        {"label": "y"},
        {"trial": partial(with_model, random_model(seed=2))},
        {"trial": partial(with_model, random_model(seed=1).with_budget("1/1000"))},
    ],
)
def test_another_campaigns_file_is_refused_and_kept(tmp_path, change):
    journal, first = tmp_path / "journal", {"trial": partial(with_model, random_model(seed=1))}
    run(journal, **first)
    before = journal.read_bytes()
    with pytest.raises(InputError, match="another campaign"):
        run(journal, **first | change)
    assert journal.read_bytes() == before


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"my notes, with no newline", "not in the format"),
        (b"{", "not in the format"),
        (b"\xff\xfe\0\n", "not in the format"),
        (b'{"format": "exactcmdp-trials/2"}\n', "another version"),
    ],
)
def test_a_file_that_is_not_ours_is_refused_and_kept(tmp_path, content, message):
    (tmp_path / "file").write_bytes(content)
    with pytest.raises(InputError, match=message):
        run(tmp_path / "file")
    assert (tmp_path / "file").read_bytes() == content


def test_a_path_that_cannot_hold_a_journal(tmp_path):
    with pytest.raises(InputError, match="not a regular file"):
        run(tmp_path)
    with pytest.raises(InputError, match="No such file"):
        run(tmp_path / "missing" / "journal")


def test_an_altered_result_is_not_believed(tmp_path):
    journal = tmp_path / "journal"
    run(journal)
    journal.write_text(journal.read_text().replace('"bits":53', '"bits":54', 1))
    with pytest.warns(InputWarning, match="1 damaged line"):
        assert run(journal) == expected(10)


def test_a_resumed_run_warns_as_the_first_did(tmp_path):
    for _ in range(2):
        with pytest.warns(InputWarning, match="looks odd"):
            run(tmp_path / "journal", complain)


def test_a_fingerprint_ignores_caches_and_sharing():
    model = random_model(seed=3)
    before = fingerprint(model)
    assert model.layers[0].state_of
    assert fingerprint(model) == before == fingerprint(pickle.loads(pickle.dumps(model)))
    shared = [1, 2]
    assert fingerprint([shared, shared]) == fingerprint([[1, 2], [1, 2]])


def test_a_fingerprint_sees_values_closures_and_code():
    def adding(amount):
        return lambda seed: seed + amount

    values = [1, True, 1.0, "1", 10**5000, [1], (1,), {1}, {1: 1}, np.eye(2), np.ones((2, 2))]
    values += [adding(1), adding(2), lambda seed: 1, lambda seed: 2]
    assert len(set(map(fingerprint, values))) == len(values)


@pytest.mark.parametrize(
    "command",
    [
        "learn builtin:example1 --oracle highs --samples 10",
        "example1 --states 2 --samples 10 --oracles highs --perturbations none",
    ],
)
def test_a_journal_of_the_highs_oracle_knows_its_version(command, tmp_path, monkeypatch):
    command = [*command.split(), "--trials", 2, "--journal", tmp_path / "journal"]
    assert [run_cli(*command).exit_code for _ in range(2)] == [0, 0]
    monkeypatch.setattr("exactcmdp.trials.journal.version", lambda _: "99")
    assert "another campaign" in run_cli(*command).stderr
