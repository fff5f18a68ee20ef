import json
import shlex

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from exactcmdp import load, save
from exactcmdp.strategies import models
from tests.formats.support import awkward_model, meaning, through, written
from tests.support import WEATHER, run_cli, run_json

ENDINGS = [".json", ".csv", ".tsv", ".drn"]


@pytest.mark.parametrize("ending", ENDINGS)
@given(model=models(constraints=st.integers(1, 3), signs=True))
@settings(max_examples=12)
def test_the_printed_flags_give_the_model_back(tmp_path_factory, ending, model):
    folder = tmp_path_factory.mktemp("convert")
    save(model, folder / "m.json")
    assert meaning(load(through(folder / "m.json", folder / f"out{ending}"))) == meaning(model)


@pytest.mark.parametrize("ending", ENDINGS)
@pytest.mark.parametrize("stationary", [False, True])
@pytest.mark.filterwarnings("ignore:.*two different", "ignore:.*name is empty")
def test_awkward_names_survive(tmp_path, ending, stationary):
    model = awkward_model(stationary)
    save(model, tmp_path / "m.json")
    assert load(through(tmp_path / "m.json", tmp_path / f"out{ending}")) == model


@pytest.mark.parametrize("ending", ENDINGS)
def test_the_printed_command_solves_the_file(tmp_path, ending):
    source = written(tmp_path, "m.json", json.dumps(WEATHER))
    printed = run_cli("convert", source, "-o", tmp_path / f"my model{ending}").stdout
    words = shlex.split(printed.partition("load it with: exactcmdp")[2])
    assert run_json(*words)["value"] == "33/40"


def test_without_a_budget_the_printed_command_gives_the_frontier(tmp_path):
    source = written(tmp_path, "m.csv", "state,action,reward,cost,next,probability\ns,a,3,2,s,1\n")
    flags = "--horizon", "1", "--initial", "s", "-o", tmp_path / "out.json"
    printed = run_cli("convert", source, *flags).stdout
    assert len(run_json(*shlex.split(printed.partition("with: exactcmdp")[2]))["vertices"]) == 1


@pytest.mark.filterwarnings("ignore:.*two different", "ignore:.*name is empty")
def test_control_characters_are_not_printed(tmp_path):
    save(awkward_model(), tmp_path / "m.json")
    printed = run_cli("convert", tmp_path / "m.json", "-o", tmp_path / "m.csv").stdout
    assert r"$'\x1b\x5b31m" in printed
    assert printed.replace("\n", "").isprintable()


def test_an_lp_has_no_flags(tmp_path):
    output = tmp_path / "m.lp"
    assert run_json("convert", "builtin:example1", "-o", output) == {
        "output": str(output),
        "flags": None,
    }


@pytest.mark.parametrize(
    ("output", "cause"), [("m.xlsx", "must end in .json, .csv"), ("none/m.csv", "cannot write")]
)
def test_a_bad_output_exits_2(tmp_path, output, cause):
    result = run_cli("convert", "builtin:example1", "-o", tmp_path / output)
    assert result.exit_code == 2
    assert cause in result.stderr
    assert not list(tmp_path.iterdir())


def test_bad_input_leaves_an_older_output_alone(tmp_path):
    output = written(tmp_path, "out.csv", "older")
    assert run_cli("convert", written(tmp_path, "m.json", "{"), "-o", output).exit_code == 2
    assert output.read_text() == "older"


def test_a_log_is_not_converted_onto_itself(tmp_path):
    samples = "step,state,action,reward\n1,a,go,1\n1,a,go,0\n"
    log = written(tmp_path, "log.csv", samples)
    (tmp_path / "link.csv").symlink_to(log)
    for output in (log, tmp_path / "link.csv"):
        result = run_cli("convert", log, "-o", output)
        assert result.exit_code == 2
        assert "also the input" in result.stderr
    assert log.read_text() == samples


def test_a_json_model_may_be_converted_onto_itself(tmp_path):
    source = written(tmp_path, "m.json", json.dumps(WEATHER))
    run_json("convert", source, "-o", source)
    assert run_json("solve", source)["value"] == "33/40"


def test_the_printed_command_works_for_a_name_like_a_flag(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    source = written(tmp_path, "m.json", json.dumps(WEATHER))
    printed = run_cli("convert", source, "-o", "-m.csv").stdout
    assert run_json(*shlex.split(printed.partition("with: exactcmdp")[2]))["value"] == "33/40"


MACHINE = {
    "format": "exactcmdp/1",
    "discount": "9/10",
    "horizon": 3,
    "initial": "new",
    "budget": 1,
    "rows": [
        {"state": "new", "action": "run", "reward": 2, "next": {"new": "3/4", "worn": "1/4"}},
        {"state": "worn", "action": "run", "cost": 1, "next": {"worn": 1, "new": 0}},
        {"step": 3, "state": "worn", "action": "mend", "reward": -2, "next": {"new": 1}},
    ],
}


@pytest.mark.parametrize(
    ("flags", "changed"),
    [
        ([], {}),
        (["--horizon", "5", "--budget", ">=1/2"], {"horizon": 5, "budget": ">=1/2"}),
        (["--discount", "0.5", "--initial", "worn"], {"discount": "1/2", "initial": "worn"}),
    ],
)
def test_converting_in_place_changes_only_what_a_flag_names(tmp_path, flags, changed):
    path = written(tmp_path, "m.json", json.dumps(MACHINE))
    (link := tmp_path / "link.json").symlink_to(path)
    assert run_cli("convert", path, *flags, "-o", link).exit_code == 0
    assert json.loads(path.read_text()) == MACHINE | changed


def test_converting_in_place_keeps_digits_and_adds_terminal_rows(tmp_path):
    text = (
        '{"format": "exactcmdp/1", "horizon": 1, "initial": 0, "rows": [{"state": 0, "action": 0, '
        f'"reward": 0.1000000000000000000001, "cost": 1{"0" * 5000}, '
        '"next": {"0": 0.5, "x": 0.5}}]}'
    )
    path = written(tmp_path, "m.json", text)
    longer = load(path, horizon=4, terminal="x")
    assert run_cli("convert", path, "--terminal", "x", "-o", path).exit_code == 0
    assert load(path, horizon=4) == longer
