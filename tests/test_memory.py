"""Work that cannot fit is refused before GMP aborts, and long horizons keep few long numbers."""

import subprocess
import sys
from fractions import Fraction

import pytest
from flint import fmpz

from exactcmdp import Row, build_model, solve
from exactcmdp.errors import LimitReached
from exactcmdp.lp.occupancy import occupancy_lp
from exactcmdp.lp.simplex import maximise
from exactcmdp.planning.backup import ExactBackup
from exactcmdp.planning.steps import steps_of
from exactcmdp.support import memory


def chain(horizon, leak=Fraction(1, 3**40)):
    rows = [
        Row("on", "run", 1, 1, {"on": 1 - leak, "off": leak}),
        Row("off", "stay", next={"off": 1}),
    ]
    return build_model(rows, horizon=horizon, initial="on", budget=horizon)


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces the limit")
@pytest.mark.parametrize("limit", ["RLIMIT_AS", "RLIMIT_DATA"])
def test_the_limits_of_the_process_count(limit):
    program = f"""
import resource
from exactcmdp.support import memory
resource.setrlimit(resource.{limit}, (2**30, 2**30))
memory.require_room(100, 8 * 2**20, "few")
memory.require_room(1024, 8 * 2**20, "many")
"""
    run = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert (
        "LimitReached: many have up to 8,388,608 bits each and need about 1,057 MiB" in run.stderr
    )


@pytest.mark.parametrize(
    ("membership", "file"),
    [("0::/jobs/7", "jobs/memory.max"), ("4:memory:/jobs/7", "memory/memory.limit_in_bytes")],
)
def test_a_parent_control_group_counts(membership, file, tmp_path, monkeypatch):
    for name, text in {"own": membership, "jobs/7/memory.max": "max\n", file: "4096\n"}.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    monkeypatch.setattr(memory, "_GROUPS", tmp_path)
    monkeypatch.setattr(memory, "_MEMBERSHIP", tmp_path / "absent")
    assert memory.free_bytes() > 4096
    monkeypatch.setattr(memory, "_MEMBERSHIP", tmp_path / "own")
    assert memory.free_bytes() == 4096


def test_the_other_processes_of_a_control_group_count(tmp_path, monkeypatch):
    stat = "anon 7000\nactive_file 200\ninactive_file 300\n"
    files = {"own": "0::/", "memory.max": "9000", "memory.current": "7500", "memory.stat": stat}
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    monkeypatch.setattr(memory, "_GROUPS", tmp_path)
    monkeypatch.setattr(memory, "_MEMBERSHIP", tmp_path / "own")
    assert memory.free_bytes() == 2000


def test_small_requests_add_up(monkeypatch):
    monkeypatch.setattr(memory, "free_bytes", lambda: memory.SMALL_BYTES)
    with pytest.raises(LimitReached):
        for _ in range(17):
            memory.require_room(1, 8 * 2**20, "numbers of 1 MiB")


def test_values_that_cannot_fit_are_refused_before_the_first_is_computed(monkeypatch):
    monkeypatch.setattr(memory, "SMALL_BYTES", 1000)
    monkeypatch.setattr(memory, "free_bytes", lambda: 10_000)
    monkeypatch.setattr(ExactBackup, "backup", None)
    with pytest.raises(LimitReached, match=r"exact values have up to 12,6\d\d bits"):  # 3^(40·199)
        solve(chain(200))


def test_the_simplex_refuses_too(monkeypatch):
    monkeypatch.setattr(memory, "SMALL_BYTES", 1000)
    monkeypatch.setattr(memory, "free_bytes", lambda: 200_000)
    with pytest.raises(LimitReached, match="values and duals"):
        solve(chain(200), method="simplex")
    with pytest.raises(LimitReached, match="the simplex's values have"):
        maximise(occupancy_lp(chain(200)).program)


def test_a_tight_memory_changes_no_result(monkeypatch):
    monkeypatch.setattr(memory, "SMALL_BYTES", 1000)
    monkeypatch.setattr(memory, "free_bytes", lambda: 50_000)
    leak = Fraction(1, 3**40)
    assert solve(chain(200)).value == (1 - (1 - leak) ** 200) / leak


def test_few_denominators_are_kept_and_any_can_be_had(monkeypatch):
    monkeypatch.setattr(memory, "SMALL_BYTES", 20_000)
    model = chain(200)
    backup = ExactBackup(steps_of(model), model.smoothing)
    for h in [150, 0, 199, 200, 77, 78, 76, 1]:
        assert backup.denominator(h) == fmpz(3) ** (40 * max(0, 199 - h))
    assert sum(d.bit_length() for d in backup._whole) < 8 * 20_000
