"""The checker reads a model as the solver does, or refuses it."""

import json
import random
import re
import warnings
from collections import Counter
from fractions import Fraction

import pytest

import exactcmdp
from exactcmdp import checker
from exactcmdp.certificates.problem import problem_of

ROWS = """[
{"state": 0, "action": "a", "reward": 1, "cost": COST, "next": {"0": "1/3", "t": "2/3"}},
{"state": 0, "action": 1, "reward": "-1/2", "next": {"t": 1, "0": 0}},
{"state": "t", "action": "a", "reward": 2.5e-1, "cost": 0, "next": {"0": 0.25, "t": 0.75}}"""
LAST = ', {"step": 3, "state": "u", "action": "a", "reward": 7, "next": {"t": 1}}'
SAMPLES = [
    f'{{"format": "exactcmdp/1", {header}, "rows": {ROWS.replace("COST", cost)}{last}]}}'
    for header, cost, last in [
        ('"horizon": 3, "initial": 0, "budget": "1/2", "smoothing": 0.2', "0.6", LAST),
        ('"horizon": 1, "initial": {"0": 0.5, "t": 0.5}, "budget": ">=1"', "2", ""),
        ('"horizon": 3, "discount": 0.5, "initial": "t", "minimize": true', "0", LAST),
        ('"discount": 0.9, "initial": 0, "budget": {"x": 1, "y": ">=0"}', '{"x": 1, "y": 2}', ""),
    ]
]
TOKENS = r"""null true false 0 -0 1 2 3 -1 0.0 -0.0 1.0 2e0 1E1 0.5 1e-17 -1e-17 0.99999999999999999
NaN Infinity 1e9999999 [] {} [1] {"t":1} {"x":1} {"t":NaN} {"":1} "" "\u0020" "0" "-0" "00" "1"
"+1" "1." ".5" "1/1" "2/4" "-1/-2" "1/0" "1\u0020/\u00202" "\u00a01" "1_0" "\u0661" "\u00b2" "t"
"\ud800" "<=1" ">=1" "=1" "x" "step" "cost" "reward" "next" "budget" "horizon" "discount"
"smoothing" "terminal" "place" """
TOKEN = re.compile(r'"[^"]*"|[-0-9.e]+(?=[,}])|true|\{[^{}]*\}')


def meaning(problem):
    """Everything that the checkers use, by name and in lowest terms."""

    def named(mixture, step):
        return {
            list(step.states)[i]: Fraction(w, mixture[2]) for i, w in zip(*mixture[:2], strict=True)
        }

    following = problem.steps if problem.discount else [*problem.steps[1:], None]
    rows = {
        (h, state, action): (
            [Fraction(x, step.unit) for x in step.payoffs[row]],
            later and named(step.moves[row], later),
        )
        for h, (step, later) in enumerate(zip(problem.steps, following, strict=True))
        for state, actions in step.states.items()
        for action, row in actions.items()
    }
    bounds = {key: Fraction(*checker.bound(text)[1]) for key, text in problem.budgets.items()}
    numbers = [x and Fraction(*x) for x in (problem.smoothing, problem.discount)]
    return rows, named(problem.initial, problem.steps[0]), bounds, problem.signs, numbers


def both_readings(path):
    try:
        own = meaning(checker.Model(checker.read_json(path)))
    except checker.Rejected:
        own = None
    try:
        with warnings.catch_warnings(action="ignore"):
            return own, meaning(problem_of(exactcmdp.load(path).for_solving()))
    except exactcmdp.InputError:
        return own, None


def mutated(text, rng):
    for _ in range(rng.choice([1, 1, 2])):
        old, new = rng.choice(list(TOKEN.finditer(text))), rng.choice(TOKENS.split())
        edit = rng.choice(["replace", "replace", "rename", "drop"])
        if edit == "rename":
            text = text.replace(old[0], new)
        elif edit == "drop":
            text = text[: old.start()] + re.sub(r"^[^,]*,", "", text[old.start() :])
        else:
            text = text[: old.start()] + new + text[old.end() :]
    return text


def compare_readers(path, seeds):
    outcomes = Counter()
    for seed in seeds:
        path.write_text(text := mutated(SAMPLES[seed % len(SAMPLES)], random.Random(seed)))
        own, solvers = both_readings(path)
        assert own is None or own == solvers, text
        outcomes[own is not None, solvers is not None] += 1
    return outcomes


@pytest.mark.parametrize("text", SAMPLES)
def test_the_samples_are_read_alike(tmp_path, text):
    (path := tmp_path / "model.json").write_text(text)
    own, solvers = both_readings(path)
    assert own is not None and own == solvers


def test_mutated_files_are_read_alike_or_refused(tmp_path):
    outcomes = compare_readers(tmp_path / "model.json", range(1200))
    assert min(outcomes[True, True], outcomes[False, False]) > 100


def model_file(tmp_path, rows):
    head = json.dumps({"format": "exactcmdp/1", "horizon": 1, "initial": 0, "budget": 0})
    (path := tmp_path / "model.json").write_text(f'{head[:-1]}, "rows": [{rows}]}}')
    return path


def test_a_null_cost_is_not_zero(tmp_path):
    path = model_file(tmp_path, '{"state": 0, "action": "risky", "reward": 9, "cost": null}')
    assert both_readings(path) == (None, None)


def test_minus_zero_names_the_state_zero(tmp_path):
    rows = '{"state": 0, "action": "a", "reward": 1}, {"state": -0, "action": "b", "reward": 9}'
    model = checker.Model(checker.read_json(model_file(tmp_path, rows)))
    assert model.steps[0].states == {"0": {"a": 0, "b": 1}}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
@pytest.mark.parametrize(
    "text", ["1e1000", '"1E-1000"', '"1e+001000"', r'"1\u00651000"', r'"1e\u002b1000"']
)
def test_a_large_exponent_counts_however_it_is_spelt(tmp_path, monkeypatch, text, encoding):
    (path := tmp_path / "numbers.json").write_text(f"[{text}]", encoding)
    assert len(checker.read_json(path)) == 1
    monkeypatch.setattr(checker, "MAX_POWER_DIGITS", 999)
    with pytest.raises(checker.Rejected, match="exponents add up"):
        checker.read_json(path)
