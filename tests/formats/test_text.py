import pytest

from exactcmdp import load
from exactcmdp.formats import load_source, text
from tests.formats.support import refusal, written


@pytest.mark.filterwarnings("ignore:.*Windows-1252")
@pytest.mark.parametrize("name", ["müde", "é", "λ≤½", "状態", "ÉÈÀ", "😀", "“q”"])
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
