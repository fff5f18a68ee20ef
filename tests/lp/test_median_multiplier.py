"""Breakpoints that converge geometrically take few exact rounds."""

from fractions import Fraction

from exactcmdp import Row, build_model, load, solve, verify
from exactcmdp.planning.greedy import Planner


def test_rounds_do_not_grow_with_the_horizon(monkeypatch):
    # A fractional knapsack: step h offers 1 + 4⁻ʰ for a cost of 1, so the first 300½ are taken.
    gains = [1 + Fraction(1, 4**h) for h in range(1, 401)]
    rows = [Row("s", "take", gain, 1, {"s": 1}, h) for h, gain in enumerate(gains, start=1)]
    rows += [Row("s", "leave", next={"s": 1})]
    model = build_model(rows, horizon=400, initial="s", budget="601/2")
    calls, best = [], Planner.best
    monkeypatch.setattr(Planner, "best", lambda *a, **k: calls.append(1) or best(*a, **k))
    result = solve(model)
    assert result.value == sum(gains[:300]) + gains[300] / 2
    assert verify(model, result)
    assert len(calls) <= 20


def test_a_long_stationary_model_takes_few_rounds(monkeypatch):
    model = load("builtin:random,states=20,actions=4,horizon=400,branching=3,stationary=true")
    calls, best = [], Planner.best
    monkeypatch.setattr(Planner, "best", lambda *a: calls.append(1) or best(*a))
    assert solve(model).cost == model.budget
    assert 1 < len(calls) <= 8
