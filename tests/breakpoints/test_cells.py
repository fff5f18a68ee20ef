"""The cells and the Pareto vertices, against a list of all the policies and against the sweep."""

import pickle
from fractions import Fraction
from itertools import pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from exactcmdp import InputError, Row, build_model, frontier, optimal_at, solve
from exactcmdp.breakpoints.cells import polytopes as cell_polytopes
from exactcmdp.breakpoints.cells import subdivision as cells
from exactcmdp.breakpoints.cells.cell_frontier import cell_frontier
from exactcmdp.breakpoints.cells.subdivision import Subdivision
from exactcmdp.examples import random_model
from exactcmdp.plots.weight_simplex import plot_cells
from exactcmdp.strategies import models
from tests.breakpoints.weights.enumeration import CASES, EXPECTED, Enumeration, case, small_models
from tests.support import from_start, run_cli, run_json, value_vectors


def figures(value):
    return value.reward, *value.cost.values()


@given(small_models)
def test_cells_agree_with_a_list_of_all_policies(model):
    truth, curve = Enumeration(model), frontier(model, values=True)
    assert len(curve.cells) == len(truth.cells)
    assert {frozenset(cell.vertices) for cell in curve.cells} == truth.cells
    assert all(cell.volume > 0 for cell in curve.cells)
    assert sum(cell.volume for cell in curve.cells) == 1
    assert Subdivision(model).count_policies() == len(set().union(*truth.optimal.values()))
    for cell in curve.cells:
        index = truth.policies.index(dict(cell.policy))
        assert all(index in truth.optimal[weight] for weight in cell.vertices)
        assert list(cell.excess) == list(map(truth.excess, cell.vertices))
        assert {pair: figures(value) for pair, value in cell.values.items()} == truth.vectors[index]
        vertex = curve.vertices[cell.pareto_vertex]
        assert figures(vertex) == from_start(model, truth.vectors[index])
        assert figures(vertex) == from_start(model, value_vectors(truth.table, vertex.policy))
    assert len(set(map(figures, curve.vertices))) == len(curve.vertices)


@given(models(states=4, horizon=4, signs=True, jitter=st.sampled_from([0, 0, "1e-30"])))
def test_one_constraint_agrees_with_the_sweep(model):
    swept, curve = frontier(model), cell_frontier(model)
    ends = [0, *(point.lambda_ for point in swept.breakpoints), 1]
    found = sorted((cell.vertices[0][0], cell.vertices[1][0], cell.volume) for cell in curve.cells)
    assert found == [(a, b, b - a) for a, b in pairwise(ends)]
    assert set(curve.vertices) == set(swept.vertices)


@settings(max_examples=20)
@given(models(constraints=st.integers(4, 6), states=2, horizon=2, signs=True))
def test_many_constraints_fill_the_simplex(model):
    assert sum(cell.volume for cell in frontier(model).cells) == 1


def test_a_volume_in_ten_dimensions():
    # Going pays where w₀ + … + w₃ > 1/2. That sum is the fourth least of ten uniform numbers, so
    # the volume is the chance of at most three heads in ten tosses.
    costs = {f"c{i}": -1 if i <= 3 else 1 for i in range(1, 11)}
    model = build_model([Row("s", "stay"), Row("s", "go", 1, costs)], horizon=1, initial="s")
    assert frontier(model).cells[1].volume == Fraction(1 + 10 + 45 + 120, 1024)


def test_long_numbers_agree_with_backward_induction():
    model = random_model(3, 3, 4, constraints=2, perturbed=True)
    curve = frontier(model)
    assert sum(cell.volume for cell in curve.cells) == 1
    for weight, excess in {
        v: e for c in curve.cells for v, e in zip(c.vertices, c.excess, strict=True)
    }.items():
        assert sum(len(tie.actions) - 1 for tie in optimal_at(model, weight).ties) == excess


@pytest.mark.parametrize("name", EXPECTED)
def test_the_stored_cases(name):
    expected, found = EXPECTED[name], run_json("frontier", CASES / f"{name}.json")["cells"]
    assert sorted((cell["volume"] for cell in found), key=Fraction) == expected["areas"]
    excess = {tuple(v): e for c in found for v, e in zip(c["vertices"], c["excess"], strict=True)}
    assert excess == {tuple(weight): count for weight, count in expected["vertex_excess"]}
    assert Subdivision(case(name)).count_policies() == expected["policies"]
    assert str(solve(case(name)).value) == expected["optimum"]


def test_a_frontier_survives_pickling():
    curve = frontier(case("twins"), values=True)
    copy = pickle.loads(pickle.dumps(curve))
    assert copy.to_json() == curve.to_json()
    assert copy.vertices[0].policy == curve.vertices[0].policy


@pytest.mark.parametrize(
    ("module", "cap", "command", "message"),
    [
        (cells, "MAX_BACKUPS", "check", "the work would pass the cap of 3 backups"),
        (cells, "MAX_CELLS", "check", "the cells pass the cap of 3 at step 1"),
        (cells, "MAX_CORNER_BYTES", "frontier", "the cells' vertices pass the cap"),
        (cell_polytopes, "MAX_CORNERS", "check", "one cell passes the cap of 3 vertices"),
        (cell_polytopes, "MAX_FACES", "frontier", "the volume of one cell passes the cap"),
    ],
)
def test_a_cap_exits_with_3(monkeypatch, module, cap, command, message):
    monkeypatch.setattr(module, cap, 3)
    result = run_cli(command, CASES / "crossing.json")
    assert result.exit_code == 3 and message in result.stderr and not result.stdout


def test_the_plot_has_the_cells_areas_and_marks_the_failures():
    before, after, _ = plot_cells(case("twins"), case("twins-perturbed")).axes
    areas = []
    for path in after.collections[0].get_paths():
        x, y = path.vertices.T
        areas.append(abs(x[:-1] @ y[1:] - x[1:] @ y[:-1]) / 0.75**0.5)
    expected = [float(Fraction(area)) for area in EXPECTED["twins-perturbed"]["areas"]]
    assert sorted(areas) == pytest.approx(expected)
    assert len(before.lines[0].get_xdata()) == 4 and not after.lines
    with pytest.raises(InputError, match="exactly two constraints, and the model has 3"):
        plot_cells(random_model(constraints=3))
