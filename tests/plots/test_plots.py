"""What is drawn is read back from the figures, and compared with values worked out on paper."""

import math
import subprocess
import sys
from xml.etree import ElementTree

import pytest

import exactcmdp
from exactcmdp import InputError, Row, build_model, plots
from exactcmdp.examples import example1
from exactcmdp.formats.json_model import model_from_document
from exactcmdp.learning.perturbation import apply_noise
from exactcmdp.studies.learning_curve import learning_curve
from proofs_checks.example1 import compare_oracles
from tests.support import WEATHER, run_cli


def points(axes, label):
    (line,) = (line for line in axes.lines if line.get_label().startswith(label))
    return line.get_xydata().tolist()


def bandit(low, high, budget, name="cost"):
    arms = [Row("s", "a", 0, {name: low}), Row("s", "b", high, {name: high})]
    return build_model(arms, horizon=1, initial="s", budget={name: budget})


def test_the_frontier_shows_its_vertices_the_budget_and_the_optimum():
    (axes,) = plots.plot_frontier(model_from_document(WEATHER)).axes
    assert points(axes, "frontier") == [[0, 1 / 4], [2 / 5, 3 / 4], [11 / 15, 1]]
    assert points(axes, "budget ≤ 1/2")[0][0] == 1 / 2
    assert points(axes, "optimum 33/40") == [[1 / 2, 33 / 40]]


def test_the_frontier_needs_no_feasible_budget():
    for budget, labels in ((None, []), (-1, ["budget ≤ -1: infeasible"])):
        (axes,) = plots.plot_frontier(model_from_document(WEATHER | {"budget": budget})).axes
        assert [line.get_label() for line in axes.lines[1:]] == labels


@pytest.mark.parametrize(
    ("model", "label"),
    [
        (bandit(0, "4e5000", "1e5000"), "in units of 10⁵⁰⁰⁰"),
        (bandit(0, "4e-5000", "1e-5000"), "in units of 10⁻⁵⁰⁰⁰"),
        (bandit(1, f"1.{'0' * 499}4", f"1.{'0' * 499}1"), "− 1, in units of 10⁻⁵⁰⁰"),
    ],
)
def test_numbers_that_no_float_holds(model, label):
    figure = plots.plot_frontier(model)
    assert figure.axes[0].get_xlabel().endswith(label)
    assert points(figure.axes[0], "optimum")[0][0] == 1
    assert figure._repr_png_().startswith(b"\x89PNG")


def test_a_name_stays_text(tmp_path):
    name = r"$\oops{$ <b>&"
    plots.save_figure(plots.plot_frontier(bandit(0, 1, "1/2", name)), tmp_path / "name.svg")
    tags = {node.tag.partition("}")[2] for node in ElementTree.parse(tmp_path / "name.svg").iter()}
    assert "path" in tags and "b" not in tags


@pytest.mark.parametrize("exponent", [6, 400])
def test_a_split_is_magnified_however_small(exponent):
    # The breakpoint of state s moves from 1/2 by half of ς(s, a2) − ς(s, a1).
    noise = [[1, 2], [1, 5, 7, 1, 1, 9]]
    after = apply_noise(example1(3), noise, v=f"1e-{exponent}", alpha=0)
    _, close = plots.plot_breakpoints(example1(3), after).axes
    drawn = [segment[0, 0] for segment in close.collections[1].get_segments()]
    assert drawn == pytest.approx([-3, 2, 4])
    assert close.get_xlabel().endswith({6: "10⁻⁶", 400: "10⁻⁴⁰⁰"}[exponent])


def test_a_model_without_breakpoints_has_no_close_up():
    model = build_model([Row("s", "a")], horizon=1, initial="s")
    assert len(plots.plot_breakpoints(model, model).axes) == 1


def test_the_overshoot_is_signed_and_has_two_rows_for_each_sweep():
    result = compare_oracles([2, 20], [100, 10_000, "exact"], trials=3, oracles=["worst", "best"])
    figure = plots.plot_overshoot(result)
    assert len(figure.axes) == 12
    costs, rates = figure.axes[6], figure.axes[9]
    for oracle, sign in ("worst", 1), ("best", -1):
        case = 20, oracle, "none"
        rows = [r for r in result.rows if (r.states, r.oracle, r.perturbation) == case][:2]
        wanted = [float(row.median_cost) - 0.5 for row in rows]
        assert [y for _, y in points(costs, oracle)] == pytest.approx(wanted)
        assert all(sign * y > 0 for y in wanted)
        assert [y for _, y in points(rates, oracle)] == [row.failures / 3 for row in rows]


def test_one_case_sets_the_oracles_side_by_side():
    result = compare_oracles(64, 10**6, trials=3, oracles=["worst", "best"], perturbations="none")
    assert [bar.get_height() for bar in plots.plot_overshoot(result).axes[1].patches] == [1, 0]


def test_the_success_rate_at_an_n_that_no_float_holds():
    curve = learning_curve(example1(2), trials=4, samples="1,1e320,exact")
    figure = plots.plot_success(curve)
    drawn = figure.axes[0].containers[0].lines[0].get_xydata().tolist()
    assert drawn == [[0, float(curve.rows[0].success_rate)], [320, 1]]
    assert points(figure.axes[0], "N needed: 10³²⁰")[0][0] == 320
    assert figure._repr_png_()


def test_precision_shows_where_lemma1_is_lost():
    study = exactcmdp.precision(example1(2), bits=[7, 8, 2000], trials=3)
    figure = plots.plot_precision(study)
    errors, _, _, verdicts, _, rates = figure.axes
    drawn = [x for x, _ in points(errors, "a-priori bound")]
    assert drawn == pytest.approx([7, 8, math.nan, 2000], nan_ok=True)  # no line from 8 to 2000
    failing = [line.get_xydata()[0] for line in verdicts.lines if line.get_label() == "fails"]
    assert [7, 1] in [[round(x), y] for x, y in failing]  # line 1 is Lemma 1's
    assert [y for _, y in points(rates, "Lemma 1 fails")][::3] == [1, 0]
    assert figure._repr_png_()


@pytest.mark.parametrize(
    ("name", "start"), [("a.PNG", b"\x89PNG"), ("a.svg", b"<?xml"), ("a.pdf", b"%PDF")]
)
def test_the_same_plot_gives_the_same_file(tmp_path, name, start):
    contents = set()
    for _ in range(2):
        plots.save_figure(plots.plot_frontier(example1(2)), tmp_path / name)
        contents.add((tmp_path / name).read_bytes())
    (content,) = contents
    assert content.startswith(start)


def test_a_bad_name_is_refused_before_the_work(tmp_path):
    (tmp_path / "folder.png").mkdir()
    cases = {"a.bmp": "ends in .png", "none/a.png": "does not exist", "folder.png": "is a folder"}
    for name, message in cases.items():
        result = run_cli("example1", "--trials", 10**6, "--plot", tmp_path / name)
        assert (result.exit_code, result.stdout) == (2, "")
        assert message in result.stderr
    with pytest.raises(InputError, match="cannot write"):
        plots.save_figure(plots.plot_frontier(example1(2)), tmp_path / "none" / "a.png")


def test_without_matplotlib_the_message_names_the_extra(monkeypatch, tmp_path):
    monkeypatch.setitem(sys.modules, "matplotlib", None)
    assert '".[plot]"' in run_cli("example1", "--plot", tmp_path / "a.png").stderr


def test_matplotlib_loads_late_and_pyplot_never(tmp_path):
    script = (
        "import sys; from exactcmdp import plots; from exactcmdp.cli import main\n"
        "assert 'matplotlib' not in sys.modules\n"
        "main('example1 --states 2 --trials 1 --plot a.png'.split(), standalone_mode=False)\n"
        "assert 'matplotlib.pyplot' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, check=True, capture_output=True)
    assert (tmp_path / "a.png").read_bytes().startswith(b"\x89PNG")
