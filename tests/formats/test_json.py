import json
import os
import sys
from decimal import Decimal
from fractions import Fraction

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from exactcmdp import InputError, InputWarning, load, save
from exactcmdp.formats import read_json, text
from exactcmdp.formats.json_model import model_from_document
from exactcmdp.formats.json_text import parse_json
from exactcmdp.strategies import models
from tests.formats.support import awkward_model, refusal, written
from tests.support import WEATHER, run_cli

CLEAN = json.dumps(WEATHER, indent=1).replace("dry", "sèche €")


@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("mark", ["", "\ufeff"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be"])
def test_every_unicode_encoding_gives_the_clean_model(tmp_path, encoding, mark, ending):
    path = written(tmp_path, "m.json", (mark + CLEAN.replace("\n", ending)).encode(encoding))
    assert load(path) == model_from_document(json.loads(CLEAN))


def test_windows_accents_are_read_with_a_warning(tmp_path):
    with pytest.warns(InputWarning, match="Windows-1252"):
        model = load(written(tmp_path, "m.json", CLEAN.encode("cp1252")))
    assert model == model_from_document(json.loads(CLEAN))


def test_numbers_keep_every_digit(tmp_path):
    limit = sys.get_int_max_str_digits()
    path = written(tmp_path, "n.json", f"[-1{'0' * 9000}, 0.1{'0' * 9000}1, 1e-400, 0.6]")
    integer, long, tiny, short = read_json(path)
    assert integer == -(10**9000)
    assert long.as_tuple() == (0, (1, *[0] * 9000, 1), -9002)
    assert (tiny, short) == (Decimal("1e-400"), Fraction(3, 5))
    assert sys.get_int_max_str_digits() == limit


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "the file is empty"),
        ('{"rows": [{}, {"reward": NaN}]}', "row 2, 'reward': NaN is not a finite number"),
        ('{"budget": -Infinity}', "'budget': -Infinity is not a finite"),
        ('{"rows": [{"next": {"a": 1, "a": 0}}]}', "row 1, 'next': duplicate key 'a'"),
        ('{"a": NaN, "a": 1}', "duplicate key 'a'"),
        ('{"budget": 1e999999999}', "'budget': the exponent of '1e999999999' is past the limit"),
        ('{"budget": 1e-99999999999999999999999}', "past the limit"),
        (f"[{'9' * 2_000_001}]", "2,000,001 digits"),
        ("[" * 33 + "]" * 33, "nested deeper"),
        ("[" * 100_000, "nested deeper"),
        ('{"a": 1,\n}', "trailing comma"),
        ('{"a": 1 // one\n}', "no comments"),
        ("{'a': 1}", "double quotes"),
        ('{"a": 1/3}', "a fraction needs quotes"),
        ('{"a": 0,5}', "needs a point"),
        ('{"a": 5%}', "percentage"),
        ("{}\n{}", "line 2, column 1"),
        ("[]", "expected an object"),
        ('{"format": "exactcmdp-result/1", "status": "optimal"}', "expected 'exactcmdp/1'"),
        ('{"HORIZON": 1}', "did you mean 'horizon'"),
        ('{"terminal": []}', "unknown key 'terminal'"),
        (b"PK\x03\x04\0\0", "workbook"),
        (b"\x1f\x8b\x08", "gzip"),
        (b"abc\0\0\x01\x02", "not text"),
        ("{}".encode("utf-16")[:-1], "cut short"),
    ],
    ids=lambda value: ascii(value[:24]),
)
def test_a_bad_file_is_refused_with_its_cause(tmp_path, content, cause):
    path = written(tmp_path, "m.json", content)
    message = refusal(load, path)
    assert message.startswith(f"{path}: ")
    assert cause in message


def test_a_null_cost_is_not_taken_for_0(tmp_path):
    path = written(tmp_path, "m.json", CLEAN.replace("0.6", "null"))
    assert "row 2: cost: null is not a number" in refusal(load, path)


@pytest.mark.parametrize("slip", ["WET", "wet.", " wet", "ｗｅｔ"])
def test_a_slip_in_a_name_is_pointed_out(tmp_path, slip):
    path = written(tmp_path, "m.json", CLEAN.replace('e": "wet"', f'e": "{slip}"', 1))
    with pytest.warns(InputWarning, match="two different states"):
        load(path)


def test_nesting_up_to_the_limit_is_read(tmp_path):
    assert str(read_json(written(tmp_path, "n.json", "[" * 32 + "]" * 32))).count("[") == 32


def test_a_file_cut_anywhere_is_called_truncated(tmp_path):
    whole = json.dumps({**WEATHER, "minimize": False, "smoothing": 1e-9})
    for end in range(1, len(whole)):
        assert "truncated" in refusal(load, written(tmp_path, "m.json", whole[:end])), whole[:end]


def test_what_is_not_a_readable_file(tmp_path, monkeypatch):
    assert refusal(load, tmp_path / "none.json").endswith("no such file")
    assert "directory" in refusal(load, tmp_path)
    assert "name of a file" in refusal(load, WEATHER)
    monkeypatch.setattr(text, "MAX_FILE_BYTES", 100)
    assert "past the limit" in refusal(load, written(tmp_path, "m.json", CLEAN))


@pytest.mark.skipif(not os.path.isdir("/dev/fd"), reason="needs /dev/fd")
def test_a_pipe_is_read_as_json():
    reading, writing = os.pipe()
    os.write(writing, json.dumps(WEATHER).encode())
    os.close(writing)
    try:
        assert load(f"/dev/fd/{reading}") == model_from_document(WEATHER)
    finally:
        os.close(reading)


@pytest.mark.filterwarnings("ignore:.*two different", "ignore:.*name is empty")
@given(models(constraints=st.integers(1, 2), signs=True, jitter=st.sampled_from([0, "1e-400"])))
@example(awkward_model())
@settings(max_examples=15)
def test_saving_loses_nothing(tmp_path_factory, model):
    path = tmp_path_factory.mktemp("saved") / "m.json"
    save(model, path)
    assert load(path) == model


def test_flags_complete_a_json_model(tmp_path):
    rows = [{"state": "a", "action": "go", "reward": 1, "next": {"goal": 1}}]
    path = written(tmp_path, "m.json", json.dumps({"format": "exactcmdp/1", "rows": rows}))
    assert "--terminal" in refusal(load, path, horizon=3, initial="a")
    model = load(path, horizon=3, initial="a", terminal=["goal"], budget=">=2")
    assert (model.horizon, model.layers[0].states) == (3, ("a", "goal"))
    assert model.constraints[0].text == ">=2"


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["--cost", "hole"], "--cost does not apply to a JSON model"),
        (["--limit", "a<=1"], "--limit does not apply"),
        (["--maximize", "reward"], "--maximize does not apply"),
        (["--budget", "1", "--budget", "2"], "give it once"),
        (["--budget", "a=1", "--budget", "a=2"], "'a' is given twice"),
        (["--budget", "fuel=1"], "no constraint 'fuel'"),
        (["--budget", "lots"], "not a number"),
        (["--horizon", "1000000000000"], "past the limit"),
        (["--horizon", "0"], "less than 1"),
        (["--initial", "a", "--initial", "b"], "STATE=P"),
    ],
)
def test_a_bad_flag_exits_2(tmp_path, flags, cause):
    path = written(tmp_path, "m.json", CLEAN)
    result = run_cli("convert", path, *flags, "-o", tmp_path / "out.json")
    assert (result.exit_code, result.stdout) == (2, "")
    assert cause in result.stderr


def test_built_in_models_take_options():
    assert load("builtin:example1,states=3").state_count == 3
    assert load("builtin:gridworld", horizon=4).horizon == 4
    assert "OPTION=VALUE" in refusal(load, "builtin:example1,3")
    assert "twice" in refusal(load, "builtin:example1,states=3,states=4")
    assert "does not apply" in refusal(load, "builtin:example1", initial="s")


@pytest.mark.parametrize("name", ["[" * 40, "]" * 40, '\\"' + "}" * 40, "\\"])
def test_brackets_in_a_string_are_no_nesting(name):
    def nested(depth):
        return f"[{json.dumps(name)}, " * depth + "0" + "]" * depth

    assert parse_json(nested(32)) == json.loads(nested(32))
    with pytest.raises(InputError, match="nested deeper"):
        parse_json(nested(33))
