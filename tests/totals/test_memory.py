"""The one bit of memory: shown where it is needed, saved, and read back."""

import re
from fractions import Fraction

import pytest

from exactcmdp import InputError, Row, evaluate, load, occupancy, save, solve
from exactcmdp.formats import load_policy
from tests.support import run_cli, run_json
from tests.totals.test_solve import METHODS, TRAPS, endless, proved

GAMBLE = TRAPS / "stay-or-leave.json"
TABLE = """state,action,probability,settling
s,go,1,until settled
s,,2/3,chance to settle before each move
s,wait,1,once settled
"""


def test_the_table_says_what_to_do():
    text = run_cli("solve", GAMBLE).stdout
    assert "remembers whether it has settled" in text
    assert re.search(r"\ns +go\n", text) and re.search(r"\ns +2/3 +wait\n", text)
    for budget in "risk=0", "risk=1":
        assert "settle" not in run_cli("solve", GAMBLE, "--budget", budget, "--json").stdout


@pytest.mark.parametrize("ending", ["json", "csv", "tsv"])
def test_a_saved_policy_is_read_back(tmp_path, ending):
    run_cli("solve", GAMBLE, "--save-policy", path := tmp_path / f"policy.{ending}")
    grade = run_json("evaluate", GAMBLE, path)
    assert grade == {"value": "2", "cost": {"risk": "1/3"}, "feasible": True, "optimum": "2"}


def test_memory_is_never_dropped_in_silence(tmp_path):
    policy = solve(model := load(GAMBLE)).policy
    assert policy != dict(policy) and policy.randomised == ("s",)
    with pytest.raises(InputError, match="an array cannot say so"):
        save(policy, tmp_path / "policy.npy")
    with pytest.raises(InputError, match="some occupancy is infinite"):
        occupancy(model, policy)
    with pytest.raises(InputError, match="cannot be filled"):
        evaluate(model, policy, fill="first")
    for length in {"horizon": 3}, {"discount": "1/2"}:
        with pytest.raises(InputError, match=r"only undiscounted totals allow$"):
            evaluate(load(GAMBLE, **length), policy)


def test_a_settled_action_that_pays_is_graded_as_it_is(tmp_path):
    (path := tmp_path / "policy.csv").write_text(TABLE)
    rows = [row._replace(reward=-1) if row.action == "wait" else row for row in load(GAMBLE).rows()]
    grade = evaluate(endless(rows), load_policy(path))
    assert (grade.value, grade.cost) == (float("-inf"), {"risk": Fraction(1, 3)})


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("2/3", "3/2", "line 3: a chance to settle takes a probability from 0 to 1"),
        ("s,,", "s,go,", "line 3: .* and no action"),
        ("wait,1", "wait,1/2", "line 4: once settled, a policy plays one action"),
        ("once settled", "later", "line 4: settling: expected"),
        ("s,wait", "end,stay", "may settle at 's', but has no settled action"),
        ("s,,2/3,chance to settle before each move\n", "", "no chance to settle"),
        ("s,wait", "s,rest", "state 's': the model has no action 'rest'"),
        ("s,go,1,until settled", "end,stay,1,", "it reaches state 's', and has no action there"),
    ],
)
def test_bad_memory(tmp_path, old, new, message):
    (path := tmp_path / "policy.csv").write_text(TABLE.replace(old, new))
    with pytest.raises(InputError, match=message):
        evaluate(load(GAMBLE), load_policy(path))


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize(
    "way_out",
    [
        [Row("s", "walk", next={"t": 1}), Row("t", "back", next={"s": 1})],
        [Row("s", "walk", next={"t": "1/2", "s": "1/2"})],
    ],
)
def test_no_memory_where_the_policy_can_wait_elsewhere(way_out, method):
    rows = [*load(GAMBLE).rows(), *way_out, Row("t", "sit", next={"t": 1})]
    result = proved(endless(rows, budget={"risk": "1/3"}), method)
    assert result.value == 2 and not result.policy.settle
