"""The checker of totals: each condition, altered models, and the script by itself."""

import json
import random
import shutil
import subprocess
import sys
from collections import Counter
from copy import deepcopy
from fractions import Fraction

import pytest

from exactcmdp import InputError, Row, build_model, checker, load, solve, totals_checker, verify
from exactcmdp.formats.json_model import model_document
from tests.totals.support import drawn, truth
from tests.totals.test_solve import MISSED, TRAPS, endless

WAIT = Row("s", "wait", next={"s": 1})
STAY = Row("end", "stay", next={"end": 1})


def claim(value, policy, values, **keys):
    """A result without constraints, from {state: action} and {state: (level, reward, bound)}."""
    return {
        "format": "exactcmdp-result/1",
        "status": "optimal",
        **{key: {} for key in ("budget", "cost", "multiplier")},
        "value": value,
        "policy": [{"state": s, "actions": {a: 1}} for s, a in policy.items()],
        "values": [
            {"state": s, **dict(zip(("level", "reward", "bound"), x, strict=True))}
            for s, x in values.items()
        ],
    } | keys


def leaving(reward):
    return [WAIT, Row("s", "go", reward, next={"end": 1}), STAY]


GO, IDLE, END = {"s": "go", "end": "stay"}, {"s": "wait", "end": "stay"}, {"end": (0, 0, 0)}
MINT = [Row("s", "mint", 1, next={"s": 1}), *leaving(0)]
BOUNCE = [Row("s", "up", 1, next={"t": 1}), Row("t", "back", next={"s": 1})]
UNBOUNDED = {"status": "unbounded", "witness": "s"}


@pytest.mark.parametrize(
    ("rows", "result", "reason"),
    [
        # Waiting meets V = V for any V, and any U meets U ≥ U.
        (leaving(1), claim(7, IDLE, {"s": (1, 7, 7)} | END), "fails its Bellman equation"),
        (leaving(-1), claim(-1, GO, {"s": (1, -1, -1)} | END), "the bound is negative"),
        (leaving(1), claim(0, IDLE, {"s": (1, 0, 0)} | END), "earns more than the bound"),
        (leaving(1), claim(0, IDLE, {"s": (1, 0, 1)} | END), "duality gap is 1"),
        (leaving(1), claim(1, GO, {"s": (1, 1, 1)}), "'end', values has no level"),
        (MINT, claim(0, GO, {"s": (1, 0, 0)} | END), "keeps its level, and helps"),
        (BOUNCE, claim(0, {"s": "up", "t": "back"}, {"s": (1, 0, 0), "t": (0, 0, 0)}), "climb"),
        (MINT, claim(None, IDLE, {"s": (1, 0, 0)} | END, **UNBOUNDED), "gains nothing"),
        (leaving(1), claim(None, GO, {"s": (1, 0, 0)} | END, **UNBOUNDED), "is not recurrent"),
        (leaving(1), claim(None, GO, {"s": (1, 1, 0)} | END, status="infinite"), "not proved"),
    ],
)
def test_false_claims(rows, result, reason):
    assert reason in verify(endless(rows), result).reason


def test_a_policy_that_owes_for_ever_has_no_finite_value():
    result = claim(0, IDLE, {"s": (1, 0, 0)} | END)
    assert verify(endless(leaving(1), minimize=True), result)
    owing = endless(leaving(1), minimize=True, owes={"reward": ["s"]})
    assert "paying or owing for ever" in verify(owing, result).reason


def test_the_memory_is_checked():
    result = solve(model := load(TRAPS / "stay-or-leave.json")).to_json()
    for change, reason in [
        ({"settled": "go"}, "not a quiet action"),
        ({"settled": None}, "is not a name"),
        ({"settle": "1/2"}, "fails its Bellman equation"),
        ({"settle": "2"}, "not between 0 and 1"),
    ]:
        changed = deepcopy(result)
        changed["policy"][0] |= change
        assert reason in verify(model, changed).reason


def test_a_least_cost_must_be_attained():
    model = endless([Row("s", "go", 0, 3, {"end": 1}), STAY], budget=1)
    result = solve(model).to_json()
    assert result["least_cost"] == "3" and verify(model, result)
    result["least_cost"], result["values"][0]["bound"] = "2", "-2"
    assert "no policy is shown to attain it" in verify(model, result).reason
    assert verify(model, result | {"least_cost": None})


def altered(keys, rng):
    """One change to a model's arguments: to a payoff, a successor, an action, or who owes."""
    rows, owes = list(keys["rows"]), deepcopy(keys["owes"])
    row, other = rows[i := rng.randrange(len(rows))], rng.choice(rows).state
    match rng.randrange(6):
        case 0:
            rows[i] = row._replace(reward=rng.randint(-2, 2))
        case 1:
            rows[i] = row._replace(cost={name: rng.randint(-1, 2) for name in keys["budget"]})
        case 2:
            rows[i] = row._replace(next={other: 1})
        case 3:
            rows.append(Row(row.state, "new", rng.choice([0, 0, 1, -1]), next={other: 1}))
        case 4:
            rows.append(row._replace(action="new", reward=row.reward + rng.choice([1, -1])))
        case _:
            states = rng.choice([owes["reward"], *owes["cost"].values()])
            states[:] = [] if states else [row.state]
    return keys | {"rows": rows, "owes": owes}


def replay(seeds, each=6):
    """Offer each model's certificate for altered models. Counts (accepted, true)."""
    outcomes = Counter()
    for seed in seeds:
        keys, rng = drawn(seed, states=4), random.Random(seed)
        try:
            result = solve(build_model(**keys)).to_json()
        except InputError:
            continue
        stated = result["status"], result["value"] and Fraction(result["value"])
        for _ in range(each):
            model = build_model(**altered(keys, rng))
            outcomes[verify(model, result).valid, truth(model) == stated] += 1
    return outcomes


def test_no_false_claim_is_accepted_for_an_altered_model():
    outcomes = replay(range(50))
    assert not outcomes[True, False]
    assert min(outcomes[True, True], outcomes[False, False]) > 30


def test_the_script_by_itself(tmp_path):
    for module in checker, totals_checker:
        shutil.copy(module.__file__, tmp_path)
    model = endless(MISSED, minimize=True, owes={"reward": ["s", "pit"]})
    (tmp_path / "result.json").write_text(json.dumps(solve(model).to_json()))

    def run(script, **changes):
        (tmp_path / "model.json").write_text(json.dumps(model_document(model) | changes))
        command = [sys.executable, "-P", "-S", script, "model.json", "result.json"]
        finished = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, env={})
        return finished.returncode, finished.stdout + finished.stderr

    assert run("totals_checker.py")[0] == run("totals_checker.py", horizon="inf")[0] == 0
    assert run("totals_checker.py", owes={})[0] == 1
    assert run("totals_checker.py", owes={"reward": ["nowhere"]})[0] == 2
    assert run("totals_checker.py", horizon=3)[0] == 2
    status, text = run("checker.py")
    assert status == 1 and "totals_checker.py checks" in text
