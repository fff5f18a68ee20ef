import pytest

from exactcmdp import InputError
from exactcmdp.support.files import write_whole


def test_a_failed_write_leaves_the_old_file_and_nothing_else(tmp_path):
    def failing():
        yield "half"
        raise KeyboardInterrupt

    target = tmp_path / "model.json"
    write_whole(target, "old")
    with pytest.raises(KeyboardInterrupt):
        write_whole(target, failing())
    assert [(path, path.read_text()) for path in tmp_path.iterdir()] == [(target, "old")]


def test_a_missing_folder_is_named(tmp_path):
    with pytest.raises(InputError, match=r"cannot write .*nowhere"):
        write_whole(tmp_path / "nowhere" / "model.json", "text")
