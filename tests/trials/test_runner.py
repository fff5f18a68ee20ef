import os
import subprocess
import sys
import threading
import time
import warnings

import pytest
from flint import ctx
from numpy.random import SeedSequence, default_rng

from exactcmdp.errors import InputError, InputWarning
from exactcmdp.support import progress
from exactcmdp.trials import Runner, trial_seed
from exactcmdp.trials import runner as runner_module
from tests.trials import sample_trials
from tests.trials.sample_trials import draw


def expected(count, seed=0, label="x"):
    """What `draw` gives in a plain loop."""
    seeds = (trial_seed(seed, label, i) for i in range(count))
    return [[int(default_rng(s).integers(2**62)), {"bits": 53}] for s in seeds]


@pytest.fixture(scope="module")
def pool():
    with Runner(jobs=2) as runner:
        yield runner


@pytest.fixture(params=["here", "pool"])
def runner(request):
    return Runner(jobs=1) if request.param == "here" else request.getfixturevalue("pool")


def test_results_are_those_of_a_plain_loop_at_any_ambient_precision(runner):
    with ctx.workprec(500):
        assert runner.run(draw, 300, seed=4, label="x") == expected(300, seed=4)
    assert runner.run(draw, 0, seed=4, label="x") == []


def test_seeds_labels_and_trials_have_streams_of_their_own():
    seeds = [0, 1, 2**32, 10**5000, SeedSequence(1, spawn_key=(0,))]
    states = [
        tuple(trial_seed(seed, label, i).generate_state(4))
        for seed in seeds
        for label in ("", "a", "b")
        for i in range(3)
    ]
    assert len(set(states)) == len(states)


def test_tiny_work_stays_in_this_process_unless_jobs_are_asked_for(pool, monkeypatch):
    monkeypatch.setattr(runner_module, "_PROBE_SECONDS", 60)
    assert set(Runner().run(sample_trials.process_id, 50, label="x")) == {os.getpid()}
    assert os.getpid() not in pool.run(sample_trials.process_id, 50, label="x")


def test_long_work_moves_to_workers_if_it_can_be_sent(monkeypatch):
    monkeypatch.setattr(runner_module, "core_count", lambda: 2)
    monkeypatch.setattr(Runner, "_worth_workers", lambda *_: True)
    lock = threading.Lock()
    with Runner() as runner:
        here, *rest = runner.run(sample_trials.process_id, 6, label="x")
        assert here == os.getpid() and here not in rest
        assert runner.run(lambda seed: lock and os.getpid(), 6, label="x") == [here] * 6


def test_a_trial_is_unpacked_once_in_each_worker(pool, tmp_path):
    pool.run(sample_trials.Logged(tmp_path), 200, label="x")
    loads = (tmp_path / "loaded").read_text().split()
    assert 1 <= len(loads) == len(set(loads)) <= 2


def test_warnings_come_once(runner):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        assert runner.run(sample_trials.complain, 20, label="x") == [0] * 20
    assert [warning.category for warning in caught] == [InputWarning]


def test_a_lost_worker_changes_nothing(pool, tmp_path):
    assert pool.run(sample_trials.DieOnce(tmp_path / "died"), 40, label="x") == expected(40)
    assert (tmp_path / "died").exists()


def test_a_trial_that_kills_every_worker_ends_the_run():
    with pytest.raises(InputError, match="3 workers in a row died"):
        Runner(jobs=2).run(sample_trials.die, 1, label="x")


def test_errors_surface_as_they_are(runner):
    with pytest.raises(InputError) as caught:
        runner.run(sample_trials.refuse, 20, label="x")
    assert str(caught.value) == "row 3: no good"
    with pytest.raises(ZeroDivisionError):
        runner.run(lambda seed: 1 // 0, 1, label="x")


def test_a_script_needs_no_main_guard(tmp_path):
    (tmp_path / "script.py").write_text(
        "from exactcmdp.trials import Runner\n"
        "print('started')\n"
        "offset = 5\n"
        "def trial(seed):\n"
        "    return seed.spawn_key[-1] + offset\n"
        "print(Runner(jobs=2).run(trial, 3, label='x'))\n"
    )
    done = subprocess.run([sys.executable, "script.py"], cwd=tmp_path, capture_output=True)
    assert (done.stdout.splitlines(), done.stderr) == ([b"started", b"[5, 6, 7]"], b"")


def test_progress_shows(monkeypatch, capsys):
    monkeypatch.setattr(progress, "_QUIET_SECONDS", 0)
    with progress.showing():
        Runner(jobs=1).run(lambda seed: time.sleep(0.001), 3, label="dice")
    assert "dice" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("attempt", "message"),
    [
        (lambda: Runner(jobs=0), "jobs: 0 is less than 1"),
        (lambda: Runner(jobs=2, scheduler="tcp://127.0.0.1:1"), "not both"),
        (lambda: Runner(scheduler=""), "scheduler"),
        (lambda: Runner().run(draw, -1, label="x"), "trials: -1"),
        (lambda: Runner().run(draw, 10**12, label="x"), "past the limit"),
        (lambda: Runner().run(draw, 1, seed=-1, label="x"), "seed: -1"),
        (lambda: Runner(jobs=2).run(threading.Lock().acquire, 1, label="x"), "cannot be sent"),
    ],
)
def test_bad_input(attempt, message):
    with pytest.raises(InputError, match=message):
        attempt()
