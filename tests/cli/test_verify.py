import json

import pytest

from tests.support import WEATHER, run_cli, run_json


@pytest.fixture
def write(tmp_path):
    def write_json(name, document):
        (tmp_path / name).write_text(json.dumps(document))
        return tmp_path / name

    return write_json


@pytest.mark.parametrize("method", ["structured", "simplex"])
@pytest.mark.parametrize("budget", ["1/2", "-1", ">=0.7", ">=1"])
def test_accepts_what_solve_prints(write, method, budget):
    model, flag = write("model.json", WEATHER), f"--budget={budget}"
    result = write("result.json", run_json("solve", model, flag, "--method", method))
    finished = run_cli("verify", model, result, flag)
    assert finished.exit_code == 0 and finished.stdout.startswith("valid")


def test_checks_the_models_budget_and_not_the_results(write):
    model = write("model.json", WEATHER)
    result = write("result.json", run_json("solve", model, "--budget", "1"))
    finished = run_cli("verify", model, result)
    assert finished.exit_code == 1
    assert "another budget" in finished.stdout and "cost ≤ 1/2" in finished.stdout
    verdict = run_json("verify", model, result, "--budget", "1.0")
    assert (verdict["valid"], verdict["budget"]) == (True, "1")


def test_named_budgets(write):
    rows = [r | {"cost": dict.fromkeys(["c0", "c1"], r.get("cost", 0))} for r in WEATHER["rows"]]
    model = write("model.json", WEATHER | {"budget": None, "rows": rows})
    flags = ["--budget", "c0=9", "--budget", "c1=>=0"]
    result = write("result.json", run_json("solve", model, *flags))
    verdict = run_json("verify", model, result, *flags)
    assert (verdict["valid"], verdict["budget"]) == (True, {"c0": "9", "c1": ">=0"})


def test_a_table(write, tmp_path):
    table = tmp_path / "model.csv"
    table.write_text("state,action,next,probability,reward,cost\ns,go,s,1,1,1\ns,rest,s,1,0,0\n")
    model = [table, "--horizon", "3", "--initial", "s", "--budget", "3/2"]
    solved = run_json("solve", *model)
    assert run_json("verify", *model, write("result.json", solved))["valid"]
    finished = run_cli("verify", *model, write("result.json", solved | {"value": "2"}), "--json")
    assert finished.exit_code == 1
    assert json.loads(finished.stdout)["reason"] == "value is stated as '2', but is 3/2"


def test_a_result_saved_by_powershell(write, tmp_path):
    result = tmp_path / "result.json"
    result.write_text(json.dumps(run_json("solve", "builtin:example1")), encoding="utf-16")
    assert run_cli("verify", "builtin:example1", result).exit_code == 0


@pytest.mark.parametrize(
    "content", [None, b"", b'{"status": "opt', b"\xff\x00\xfe", b'{"a":1,"a":2}']
)
def test_an_unreadable_result_is_bad_input(write, tmp_path, content):
    result = tmp_path / "result.json"
    if content is not None:
        result.write_bytes(content)
    finished = run_cli("verify", write("model.json", WEATHER), result)
    assert finished.exit_code == 2 and "result.json" in finished.stderr


def test_a_model_without_a_budget_is_bad_input(write):
    model = write("model.json", {key: WEATHER[key] for key in WEATHER if key != "budget"})
    finished = run_cli("verify", model, write("result.json", {}))
    assert finished.exit_code == 2 and "--budget" in finished.stderr


def test_a_certificate_of_the_lemmas_needs_no_budget(write, tmp_path):
    model = write("model.json", WEATHER | {"budget": None})
    printed = run_json("check", model, "--certificate", tmp_path / "lemmas.json")
    verdict = run_json("verify", model, tmp_path / "lemmas.json")
    assert (verdict["valid"], verdict["budget"]) == (True, None)
    finished = run_cli("verify", model, write("printed.json", printed))
    assert finished.exit_code == 1 and "which --certificate writes" in finished.stdout


@pytest.mark.parametrize(("cost", "flags"), [(1, ["--budget=1"]), (1, ["--budget=-1"]), (0, [])])
def test_a_discounted_model(write, cost, flags):
    go = {"state": "s", "action": "go", "reward": 1, "cost": cost, "next": {"s": 1}}
    rows = [go, {"state": "s", "action": "wait", "next": {"s": 1}}]
    document = {"format": "exactcmdp/1", "discount": 0.9, "initial": "s", "rows": rows}
    model = write("model.json", document)
    result = write("result.json", run_json("solve", model, *flags))
    assert run_cli("verify", model, result, *flags).exit_code == 0
    assert run_cli("verify", model, result, *flags, "--discount=1/2").exit_code == int(
        "--budget=-1" not in flags
    )
