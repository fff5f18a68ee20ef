"""Small files as people have them, through the command line, with the answers they must give."""

import gzip
import io
import json
import tarfile

import pytest

from tests.formats.support import through, written
from tests.support import run_cli, run_json

HEADER = "state,action,next,probability,reward,cost"
FROM_A = ["--horizon", 4, "--initial", "A", "--budget", 0]


def error(*arguments):
    result = run_cli(*arguments)
    assert (result.exit_code, result.stdout) == (2, "")
    return result.stderr


@pytest.mark.parametrize("name", ["done", "Terminated", "is_terminal"])
@pytest.mark.parametrize("truth", ["True False", "1.0 0.0", "WAHR "])
@pytest.mark.parametrize("after", ["B", "", "terminal"])
def test_the_episode_ends_where_done_is_true(tmp_path, name, truth, after):
    yes, no = truth.split(" ")
    body = f"A,finish,{after},1,5,0,{yes}\nB,walk,A,1,1,0,{no}\nterminal,board,A,1,9,0,{no}\n"
    path = written(tmp_path, "m.csv", f"{HEADER},{name}\n{body}")
    assert run_json("solve", path, *FROM_A)["value"] == "5"


def test_done_in_a_log(tmp_path):
    content = "step,state,action,next,reward,done\n1,A,go,B,0,0\n1,A,go,pit,0,1\n2,B,go,A,1,1\n"
    path = written(tmp_path, "log.csv", content)
    assert run_json("solve", path)["value"] == "1/2"
    assert run_json("solve", path, "--terminal", "pit")["value"] == "1/2"
    path.write_text(content.replace("0,1\n", "0,2\n"))
    assert "line 3, column 'done': '2' is neither true nor false" in error("solve", path)


def test_a_terminal_that_does_nothing_is_refused(tmp_path):
    path = written(tmp_path, "m.csv", f"{HEADER}\nA,bet,bust,1,1,0\nbust,bet,A,1,1,0\n")
    assert "'bust' has rows" in error("solve", path, *FROM_A, "--terminal", "bust")
    assert "did you mean 'bust'" in error("solve", path, *FROM_A, "--terminal", "busty")
    path.write_text(f"{HEADER}\nA,bet,bust,1,1,0\nbust,wait,bust,1,0,0\n")
    assert "m.csv: --terminal: 'bust' has" in error("solve", path, *FROM_A, "--terminal", "bust")


def test_a_table_without_costs_needs_no_budget(tmp_path):
    path = written(tmp_path, "m.csv", "state,action,next,p,reward\nA,work,A,1,2\nA,rest,A,1,1\n")
    assert run_json("solve", path, "--horizon", 3, "--initial", "A")["value"] == "6"


def test_craams_header(tmp_path):
    content = "idstatefrom,idaction,idstateto,probability,reward\n0,0,1,1,0\n1,0,1,1,3\n"
    path = written(tmp_path, "m.csv", content)
    assert run_json("solve", path, "--discount", 0.5, "--initial", 0)["value"] == "3"


@pytest.mark.parametrize("dust", [1 - 0.7 - 0.3, 1 - 0.9 - 0.1])
def test_dust_does_not_make_a_model_infeasible(tmp_path, dust):
    body = f"A,go,A,0.7,1,0\nA,go,A,0.3,1,0\nA,go,crash,{dust},0,1\n"
    path = written(tmp_path, "m.csv", f"{HEADER}\n{body}")
    result = run_cli("solve", path, *FROM_A, "--terminal", "crash", "--json")
    assert json.loads(result.stdout)["value"] == "4"
    assert "1 - p - q" in result.stderr


@pytest.mark.parametrize("flag", ["--horizon", "--discount", "--maximize", "--minimize", "-o"])
def test_a_flag_that_takes_one_value_is_given_once(flag):
    assert "more than once" in error("convert", "m.drn", flag, "1", flag, "2")


@pytest.mark.parametrize("ending", [".json", ".csv", ".tsv"])
@pytest.mark.parametrize("options", ["discount=9/10", "discount=1/2,horizon=3,constraints=2"])
def test_a_discounted_model_survives_conversion(tmp_path, ending, options):
    source = f"builtin:random,{options}"
    back = through(source, tmp_path / f"m{ending}")
    assert run_json("solve", back) == run_json("solve", source)


@pytest.mark.parametrize("command", ["check", "precision", "samples"])
def test_commands_about_the_horizon_refuse_a_discounted_model(command):
    assert f"{command} is about the paper's finite horizon" in error(
        command, "builtin:gridworld", "--discount", "9/10"
    )


@pytest.mark.parametrize(
    ("name", "content", "named"),
    [
        ("m.tra", "2 2 3\n0 0 1 1\n", "explicit format of PRISM"),
        ("m.umb", b"\xfd7zXZ\0\0", "UMB"),
        ("m.mdp", "discount: 0.9\nstates: 2\nactions: 2\n", "Cassandra"),
        ("m.npz", b"PK\x03\x04", "from_arrays"),
        ("m.csv.gz", gzip.compress(b"state,action\n", mtime=0), "gzip; unpack it"),
    ],
)
def test_a_foreign_format_is_named(tmp_path, name, content, named):
    assert named in error("solve", written(tmp_path, name, content), "--horizon", 1)


def test_our_own_format_is_read_under_a_foreign_ending(tmp_path):
    path = written(tmp_path, "m.mdp", f"{HEADER}\nA,go,A,1,2,0\n")
    assert run_json("solve", path, *FROM_A)["value"] == "8"


@pytest.mark.parametrize(("name", "mode"), [("m.drn.gz", "gz"), ("m.drn.xz", "xz"), ("m.drn", "")])
def test_an_archive_is_called_one(tmp_path, name, mode):
    with tarfile.open(tmp_path / name, f"w:{mode}") as archive:
        archive.addfile(tarfile.TarInfo("model.drn"), io.BytesIO())
    assert "tar -xf" in error("solve", tmp_path / name, "--horizon", 1, "--maximize", "r")


@pytest.mark.parametrize("ending", [".json", ".csv"])
def test_thousands_of_huge_exponents_are_refused(tmp_path, ending):
    rewards = [f"{i % 9 + 1}e{2_000_000 - i}" for i in range(6000)]
    rows = [{"state": "s", "action": i, "reward": x} for i, x in enumerate(rewards)]
    content = {
        ".json": json.dumps({"format": "exactcmdp/1", "initial": "s", "rows": rows}),
        ".csv": "state,action,p,reward\n"
        + "".join(f"s,{i},1,{x}\n" for i, x in enumerate(rewards)),
    }
    path = written(tmp_path, f"m{ending}", content[ending])
    assert "exponents add up" in error("solve", path, "--horizon", 1)
