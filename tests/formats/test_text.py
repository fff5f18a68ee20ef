import pytest

from exactcmdp import InputWarning, load
from exactcmdp.formats import load_policy, load_source, text
from tests.formats.support import refusal, written
from tests.support import run_cli, run_json


@pytest.mark.filterwarnings("ignore:.*Windows-1252")
@pytest.mark.parametrize("name", ["müde", "é", "λ≤½", "状態", "ÉÈÀ", "😀", "“q”", "一上"])
def test_no_name_misleads_the_choice_of_encoding(tmp_path, name):
    content = f"{name}\nstate,action,p\n{name},{name},1\n"
    for encoding in ["utf-8", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "utf-32-be", "cp1252"]:
        if content.encode(encoding, "replace").decode(encoding) == content:
            path = written(tmp_path, "m.csv", content.encode(encoding))
            assert load(path, horizon=1).initial == {name: 1}, encoding


def test_a_long_log_is_decoded_as_its_start_is(tmp_path, monkeypatch):
    start = "step,state,action\n" + "1,a,go\n" * 20
    for size in range(200, 240, 4):  # some cut a character in two
        monkeypatch.setattr(text, "_HEAD", size)
        log = load_source(written(tmp_path, "l.csv", start + "1,a,状態\n" * 20))
        assert log.counts[1, "a", "状態"] == 20
    late = (start + "1,a,go\n" * 20 + "1,a,müde\n").encode("cp1252")
    assert "save it as UTF-8" in refusal(load, written(tmp_path, "l.csv", late))


def test_two_encodings_in_one_file_are_refused(tmp_path):
    content = "state,action\ncafé,go\n".encode() + "müde,go\n".encode("cp1252")
    assert "mixes UTF-8" in refusal(load, written(tmp_path, "m.csv", content), horizon=1)


MODELS = {
    "m.csv": "state,action,p,reward\n{0},{0},1,3\n",
    "log.txt": "step,state,action,reward\n1,{0},{0},3\n",
    "m.json": '{{"format": "exactcmdp/1", "initial": "{0}", "rows": '
    '[{{"state": "{0}", "action": "{0}", "reward": 3}}]}}',
}


@pytest.mark.parametrize("file", MODELS)
@pytest.mark.parametrize(
    ("encoding", "name"),
    [("cp1250", "Łódź"), ("Shift-JIS", "状態"), ("iso2022_jp", "状態"), ("koi8_r", "дом")],
)
def test_a_named_encoding(tmp_path, file, encoding, name):
    path = written(tmp_path, file, MODELS[file].format(name).encode(encoding))
    assert load(path, horizon=1, encoding=encoding).initial == {name: 1}
    policy = written(tmp_path, "p.csv", f"state,action\n{name},{name}\n".encode(encoding))
    assert load_policy(policy, encoding=encoding) == {name: {name: 1}}
    assert run_json("evaluate", path, policy, "--horizon=1", "--encoding", encoding)["value"] == "3"


def test_the_named_encoding_wins_except_against_a_byte_order_mark(tmp_path):
    def start(content, encoding):
        return min(load(written(tmp_path, "m.csv", content), horizon=1, encoding=encoding).initial)

    table = MODELS["m.csv"].format("PÓŁ")
    with pytest.warns(InputWarning, match="looks like UTF-8"):
        assert start(table.encode("cp1250"), "cp1250") == "PÓŁ"
    with pytest.warns(InputWarning, match="byte-order mark"):
        assert start(table.encode("utf-8-sig"), "cp1250") == "PÓŁ"
    assert start(table.encode("utf-16-be"), "utf-16") == "PÓŁ"


@pytest.mark.parametrize(
    ("encoding", "cause"),
    [
        *((name, "no text encoding") for name in ("klingon", "base64", "", "a\0")),
        ("ascii", "is not in ascii"),
        ("utf-8", "is not UTF-8"),
    ],
)
def test_a_wrong_encoding(tmp_path, encoding, cause):
    path = written(tmp_path, "m.csv", MODELS["m.csv"].format("müde").encode("cp1252"))
    assert cause in refusal(load, path, horizon=1, encoding=encoding)


def test_an_encoding_needs_a_text_file():
    refused = run_cli("solve", "builtin:example1", "--encoding", "cp1250")
    assert refused.exit_code == 2 and "--encoding does not apply" in refused.stderr
