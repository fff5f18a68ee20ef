from fractions import Fraction
from itertools import pairwise

import pytest

from exactcmdp import frontier, save, solve
from tests.discounted.support import (
    degenerate,
    deterministic_policies,
    machine,
    plain_totals,
    plain_values,
)
from tests.formats.support import refusal
from tests.support import run_cli, run_json


def test_the_machine(tmp_path):
    save(machine(), tmp_path / "m.json")
    curve = run_json("frontier", tmp_path / "m.json", "--plot", tmp_path / "m.svg")
    corners = [plain_totals(machine(), p) for p in deterministic_policies(machine())[::-1]]
    assert curve["vertices"] == [{"cost": str(c), "reward": str(r)} for r, c in corners]
    (point,) = curve["breakpoints"]
    assert point["ties"] == [{"state": "worn", "actions": ["run", "mend"]}]
    assert Fraction(point["lambda"]) == 1 / (1 + solve(machine()).multiplier)
    assert "expected discounted cost" in (tmp_path / "m.svg").read_text()
    last = run_json("frontier", tmp_path / "m.json", "--values")["pieces"][-1]
    assert last["values"][1] == {"state": "worn", "reward": "15", "cost": "10"}
    text = run_cli("frontier", tmp_path / "m.json", "--values").stdout
    assert text.split()[-4:] == ["worn", "run", "15", "10"]


@pytest.mark.parametrize("seed", range(40))
def test_against_every_deterministic_policy(seed):
    model = degenerate(seed, states=4, constraints=1, jitter=Fraction(seed % 2, 10**40))
    curve = frontier(model, values=True)
    signs = -1 if model.minimize else 1, -1 if model.constraints[0].at_least else 1
    every = [plain_values(model, policy) for policy in deterministic_policies(model)]

    def optimal(lambda_):
        """The value vectors of the policies that are best from every state."""
        weights = signs[0] * lambda_, signs[1] * (lambda_ - 1)
        scores = [[weights[0] * r + weights[1] * c for r, c in v.values()] for v in every]
        best = list(map(max, zip(*scores, strict=True)))
        return [values for values, score in zip(every, scores, strict=True) if score == best]

    ends = [0, *(point.lambda_ for point in curve.breakpoints), 1]
    assert [(piece.from_, piece.to) for piece in curve.pieces] == list(pairwise(ends))
    for piece in curve.pieces:
        values = {s: [v.reward, v.cost["c0"]] for s, v in piece.values.items()}
        assert values == plain_values(model, piece.policy)
        assert values in optimal(piece.from_) and values in optimal(piece.to)
    assert all(a.values != b.values for a, b in pairwise(curve.pieces))
    for point in curve.breakpoints:
        assert point.optimal_policies == len(optimal(point.lambda_))
    corners = {tuple(plain_totals(model, piece.policy)) for piece in curve.pieces}
    assert [(v.reward, v.cost) for v in curve.vertices] == sorted(corners, key=lambda x: x[1])
    assert all(plain_totals(model, v.policy) == [v.reward, v.cost] for v in curve.vertices)


def test_several_constraints_are_refused():
    assert "exactly one constraint" in refusal(frontier, degenerate(0, constraints=2))
