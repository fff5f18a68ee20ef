"""What the tests of several formats share."""

import warnings

from exactcmdp import InputError, Row, build_model
from tests.support import action_table, run_cli, run_json

AWKWARD_NAMES = [
    *("=1+1", "@SUM(A1)", "+x", "-1", "'=x", "'s-Hertogenbosch", '\'"a"', "'7", "007", "1/2"),
    *(" padded ", "", "a,b", "a;b", 'say "hi"', "two\nlines", "\t=x", "\r", "\x1b[31m", "\0"),
    *("café", "cafe\u0301", "状態", "\ufeff", "# no comment", "#", "state", "x=1", "a<=b", "a>"),
    *("init", "End", "\\ x", "// x", "[1, 2]", "e1", "--terminal", "cost", "reward", "x" * 900),
]


def awkward_model(stationary=False):
    """Every awkward name is a state, an action and a constraint."""
    names = AWKWARD_NAMES
    rows = [
        Row(name, action, f"{i}/7", {name: 1, action: 2}, {names[i - 1]: 1}, step)
        for step in ([None] if stationary else [1, 2])
        for i, name in enumerate(names)
        for action in (name, names[i - 2])
    ]
    initial = {name: f"1/{len(names)}" for name in names}
    budget = {name: ">=0" if i % 2 else "3" for i, name in enumerate(names)}
    with warnings.catch_warnings(action="ignore"):  # of the empty name
        return build_model(rows, horizon=2, initial=initial, budget=budget)


def written(folder, name, content):
    path = folder / name
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def refusal(function, *arguments, **keywords):
    """The message of the InputError that the call must raise."""
    try:
        function(*arguments, **keywords)
    except InputError as error:
        return str(error)
    raise AssertionError("it was accepted")


def through(source, target):
    """Convert to `target` and, with the flags that were printed, back to JSON."""
    flags = run_json("convert", source, "-o", target)["flags"]
    back = target.with_name("back.json")
    result = run_cli("convert", target, *flags, "-o", back)
    assert result.exit_code == 0, result.stderr
    return back


def meaning(model):
    """All that decides a model's solutions, with the smoothing multiplied in by the tests' code."""
    bounds = [(c.budget, c.at_least) for c in model.constraints]
    return action_table(model), model.initial, bounds, model.minimize
