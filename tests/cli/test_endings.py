"""However a command ends, its status says how, and it leaves nothing behind."""

import errno
import json
import signal
import subprocess
import sys
import time

import numpy as np
import pytest

import exactcmdp
from exactcmdp.cli import streams
from exactcmdp.examples import tent
from tests.support import run_cli

posix_only = pytest.mark.skipif(sys.platform == "win32", reason="needs signals or links")


@pytest.mark.parametrize(
    ("error", "status", "said"),
    [
        (ZeroDivisionError("oops"), 4, "a fault in exactcmdp"),
        (OSError(errno.ENOSPC, "No space left on device", "x"), 2, "error: x: No space left"),
    ],
)
def test_an_unexpected_exception_never_means_no(error, status, said, monkeypatch):
    def fail(*_, **__):
        raise error

    monkeypatch.setattr("exactcmdp.cli.solve.solve", fail)
    result = run_cli("solve", "builtin:example1")
    assert (result.exit_code, said in result.stderr) == (status, True)


@posix_only
def test_a_loop_of_links_is_bad_input(tmp_path):
    (tmp_path / "a.json").symlink_to(tmp_path / "b.json")
    (tmp_path / "b.json").symlink_to(tmp_path / "a.json")
    with pytest.raises(exactcmdp.InputError, match="loop of links"):
        exactcmdp.save(tent(2), tmp_path / "a.json")


@pytest.mark.parametrize("damage", [b"{'descr': '<i8', (((", b"{[]: 1}", b"{'descr': ',8'"])
def test_a_damaged_npy_header_is_bad_input(damage, tmp_path):
    np.save(path := tmp_path / "policy.npy", np.zeros(3, int))
    path.write_bytes(path.read_bytes()[:10] + damage.ljust(117) + path.read_bytes()[127:])
    result = run_cli("evaluate", "builtin:example1", path)
    assert (result.exit_code, "not a .npy file" in result.stderr) == (2, True)


@pytest.mark.parametrize(("platform", "closed"), [("win32", True), ("linux", False)])
def test_windows_has_its_own_word_for_a_closed_pipe(platform, closed, monkeypatch):
    monkeypatch.setattr(streams.sys, "platform", platform)
    assert streams._is_closed_pipe(OSError(errno.EINVAL, "")) == closed


@posix_only
def test_sigterm_leaves_no_unfinished_file(tmp_path):
    program = """
import os, signal, sys
from exactcmdp import cli
os.fsync = lambda _: signal.raise_signal(signal.SIGTERM)
sys.argv = ["exactcmdp", "solve", "builtin:example1", "--save-policy", "policy.json"]
cli.run()
"""
    assert subprocess.run([sys.executable, "-c", program], cwd=tmp_path).returncode == 143
    assert list(tmp_path.iterdir()) == []


@posix_only
def test_ctrl_c_cancels_highs(request):
    from exactcmdp.lp.highs_thread import run_highs

    before = signal.signal(signal.SIGINT, signal.default_int_handler)  # a shell's & ignores it
    request.addfinalizer(lambda: signal.signal(signal.SIGINT, before))

    class Endless:
        cancelled = False

        def run(self):
            signal.raise_signal(signal.SIGINT)
            while not self.cancelled:
                time.sleep(0.01)

        def cancelSolve(self):
            self.cancelled = True

        def resetGlobalScheduler(self, _):
            pass

    with pytest.raises(KeyboardInterrupt):
        run_highs(solver := Endless())
    assert solver.cancelled


@pytest.mark.parametrize("order", ["ours(); own(3)", "own(3); ours(); own(3)"])
def test_the_simplex_leaves_a_callers_highs_working(order):
    program = f"""
import exactcmdp, highspy
def ours():
    exactcmdp.solve(exactcmdp.load("builtin:gridworld"), method="simplex")
def own(threads):
    solver = highspy.Highs()
    solver.setOptionValue("threads", threads)
    solver.addVar(0, 1)
    assert solver.run() == highspy.HighsStatus.kOk
{order}
"""
    subprocess.run([sys.executable, "-c", program], check=True, capture_output=True)


@pytest.mark.parametrize("command", ["check", "frontier"])
def test_the_sweep_stops_at_a_cap_that_can_be_raised(command):
    def run(cap):
        return run_cli(command, "builtin:tent,horizon=8", "--max-breakpoints", cap)

    stopped = run(2**7 - 2)
    assert (stopped.exit_code, "--max-breakpoints" in stopped.stderr) == (3, True)
    assert run(2**7 - 1).exit_code in (0, 1)
    assert run("many").exit_code == 2


def test_a_trial_past_the_cap_is_undecided():
    command = "check", "builtin:tent", "--perturb", "--zeta", 1, "--trials", 2, "--json"
    result = run_cli(*command, "--max-breakpoints", 3)
    assert (result.exit_code, json.loads(result.stdout)["lemma1"]["undecided"]) == (3, 2)


def test_a_cap_that_would_do_nothing_is_refused():
    model = exactcmdp.load("builtin:gridworld,discount=1/2")
    with pytest.raises(exactcmdp.InputError, match="a horizon and one constraint"):
        exactcmdp.frontier(model, max_breakpoints=5)


def test_what_has_no_effect_is_warned_of():
    assert "--seed has no effect" in run_cli("check", "builtin:example1", "--seed", 3).stderr
    rows = [exactcmdp.Row(s, a, a, 0, {s: 1}) for s in (0, 1) for a in (0, 1)]
    model = exactcmdp.build_model(rows, horizon=2, initial=0)
    with pytest.warns(exactcmdp.InputWarning, match="entries for 3 states"):
        assert exactcmdp.evaluate(model, [1, 0, 1]).value == 2
