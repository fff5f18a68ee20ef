"""A long solve says how much is left, and a quick one says nothing."""

import pytest

from exactcmdp import load, solve
from exactcmdp.support import progress


@pytest.mark.parametrize(
    ("method", "said"), [("structured", "of the optimum"), ("simplex", "can still improve it")]
)
def test_work_without_a_total_says_what_is_left(method, said, capsys, monkeypatch):
    model = load("builtin:random,states=4,actions=4,horizon=5", budget=2)
    with progress.showing():
        monkeypatch.setattr(progress, "_QUIET_SECONDS", 1e9)
        quiet = solve(model, method=method)
        assert not capsys.readouterr().err
        monkeypatch.setattr(progress, "_QUIET_SECONDS", -1)
        monkeypatch.setattr(progress, "_LOG_SECONDS", 0)
        assert solve(model, method=method) == quiet
    assert said in capsys.readouterr().err
