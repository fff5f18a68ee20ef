"""The checkers copied elsewhere, and run by a Python that sees no installed package."""

import json
import os
import resource
import shutil
import subprocess
import sys

import pytest

from exactcmdp import checker, lemma_checker
from tests.certificates.test_checker import INFEASIBLE, OPTIMAL
from tests.certificates.test_lemma_checker import FILES
from tests.support import WEATHER


@pytest.fixture
def run(tmp_path):
    shutil.copy(checker.__file__, tmp_path)

    def run_script(result, *flags, model=WEATHER, script="checker.py", **options):
        if script != "checker.py":
            shutil.copy(lemma_checker.__file__, tmp_path)
        for name, content in (("model.json", model), ("result.json", result)):
            text = content if isinstance(content, str) else json.dumps(content)
            (tmp_path / name).write_text(text)
        command = [sys.executable, "-P", "-S", script, "model.json", "result.json", *flags]
        options = {"stdout": subprocess.PIPE, "env": {}} | options
        return subprocess.run(command, cwd=tmp_path, stderr=subprocess.PIPE, text=True, **options)

    return run_script


def test_accepts_and_prints_the_budget(run):
    finished = run(OPTIMAL | {"value": 0.825})
    assert finished.returncode == 0
    assert finished.stdout.startswith("valid") and "1/2" in finished.stdout


def test_rejects_a_result_for_another_budget(run):
    assert run(INFEASIBLE, "--budget", ">=1").returncode == 0
    finished = run(INFEASIBLE, "--json")
    assert finished.returncode == 1
    assert json.loads(finished.stdout) == {
        "valid": False,
        "reason": "budget: the result is for another budget, '>=1'",
        "budget": "1/2",
    }


def test_many_large_exponents_are_refused_before_any_is_computed(run):
    rows = [{"state": "s", "action": i, "reward": "7e1999990"} for i in range(600)]
    model = {"format": "exactcmdp/1", "horizon": 1, "initial": "s", "rows": rows}
    finished = run(OPTIMAL, model=model)
    assert finished.returncode == 2 and "exponents add up" in finished.stderr
    names = [{"state": "s", "action": f"{i}e1999990"} for i in range(600)]
    assert run(OPTIMAL, model=model | {"rows": names}).stdout.startswith("rejected")


def test_reads_a_bare_integer_past_the_digit_limit(run):
    text = json.dumps(OPTIMAL).replace('"33/40"', "9" * 5000)
    assert run(text).stdout.startswith("rejected: value is stated as")


@pytest.mark.parametrize(
    ("model", "result", "message"),
    [
        (WEATHER, json.dumps(OPTIMAL)[:-9], "result.json: cannot read it"),
        (WEATHER, '{"value": "1", ' + json.dumps(OPTIMAL)[1:], "duplicate key 'value'"),
        (WEATHER, "[" * 100_000, "result.json: cannot read it"),
        (WEATHER | {"horizon": 10**12}, OPTIMAL, "model.json: horizon"),
        (WEATHER | {"budget": float("nan")}, OPTIMAL, "model.json: budget"),
        (WEATHER | {"initial": 1.5}, OPTIMAL, "not a name"),
        ([], OPTIMAL, "not a JSON object"),
    ],
    ids=["truncated", "duplicate", "nested", "horizon", "nan", "name", "list"],
)
def test_bad_input_gets_one_message(run, model, result, message):
    finished = run(result, model=model)
    assert (finished.returncode, finished.stdout) == (2, "")
    assert message in finished.stderr and finished.stderr.count("\n") == 1


LEMMAS = {
    "result": json.loads((FILES / "valid.json").read_text()),
    "model": (FILES / "model.json").read_text(),
    "script": "lemma_checker.py",
}
either_checker = pytest.mark.parametrize("case", [{"result": OPTIMAL}, LEMMAS], ids=["solve", "λ"])
either_buffering = pytest.mark.parametrize("env", [{}, {"PYTHONUNBUFFERED": "1"}])


def test_the_lemma_checker(run):
    finished = run(**LEMMAS)
    assert finished.returncode == 0 and finished.stdout.endswith("Lemma 1 fails; Lemma 2 fails\n")
    finished = run(**LEMMAS | {"result": (FILES / "invalid-missing.json").read_text()})
    assert finished.returncode == 1 and "a breakpoint is missing" in finished.stdout


def test_each_checker_names_the_other(run):
    assert "which lemma_checker.py checks" in run(LEMMAS["result"]).stdout
    assert "which checker.py checks" in run(OPTIMAL, script="lemma_checker.py").stdout
    finished = run(**LEMMAS | {"script": "checker.py"})  # this model has no budget
    assert finished.returncode == 2 and "--budget" in finished.stderr


@either_checker
@either_buffering
def test_output_that_is_cut_short_is_an_error(run, tmp_path, case, env):
    with open(tmp_path / "out", "w") as out:
        limit = lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (20, 20))  # noqa: E731
        finished = run(**case, stdout=out, env=env, preexec_fn=limit)
    assert finished.returncode == 2
    assert finished.stderr == "error: cannot write to standard output: File too large\n"


@either_checker
@either_buffering
def test_a_closed_pipe_is_quiet_and_keeps_the_verdict(run, case, env):
    reader, writer = os.pipe()
    os.close(reader)
    finished = run(**case, stdout=writer, env=env)
    os.close(writer)
    assert (finished.returncode, finished.stderr) == (0, "")


@either_checker
def test_a_name_that_the_output_cannot_encode(run, case):
    result = json.dumps(case["result"], ensure_ascii=False).replace('"wet"', '"\\u03bb"')
    finished = run(**case | {"result": result}, env={"PYTHONIOENCODING": "cp1252"})
    assert (finished.returncode, finished.stderr) == (1, "") and "\\u03bb" in finished.stdout


def test_running_out_of_memory_is_no_rejection(run):
    rows = [{"state": "s", "action": "a", "reward": 1, "next": {"s": 1}}]
    model = WEATHER | {"horizon": 10**5, "initial": "s", "rows": rows}
    model["discount"] = f"1/{2**2000}"
    limit = lambda: resource.setrlimit(resource.RLIMIT_AS, (2**26, 2**26))  # noqa: E731
    finished = run(OPTIMAL, model=model, preexec_fn=limit)
    assert finished.returncode == 3 and "out of memory" in finished.stderr
