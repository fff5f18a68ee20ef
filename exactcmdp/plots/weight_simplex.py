"""The cells of the weight simplex, which is a triangle where there are two constraints."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from exactcmdp.breakpoints.cells.cell_frontier import CellFrontier, cell_frontier
from exactcmdp.breakpoints.cells.subdivision import Weight
from exactcmdp.errors import InputError
from exactcmdp.model import Model, require_horizon
from exactcmdp.planning.steps import Floats
from exactcmdp.plots import canvas
from exactcmdp.plots.canvas import Scale

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

# Where all the weight is on the reward, on the first cost and on the second.
_TRIANGLE = np.array([[0.5, 0.75**0.5], [0, 0], [1, 0]])


def require_drawable(model: Model) -> None:
    """Refuse a model whose cells cannot be drawn. Commands call this before their work."""
    require_horizon(model, "a plot of cells")
    if (m := len(model.constraints)) != 2:
        raise InputError(f"a plot of cells needs exactly two constraints, and the model has {m}")


def plot_cells(
    model: Model, perturbed: Model | None = None, *, frontier: CellFrontier | None = None
) -> "Figure":
    """Each cell, shaded by its policy's reward, and the weights at which Lemma 1 fails.

    A `perturbed` model is drawn beside it. Pass the model's `frontier` if it is already computed.
    """
    models = [model] if perturbed is None else [model, perturbed]
    for each in models:
        require_drawable(each)
    figure = canvas.new_figure(1.2 + 4.8 * len(models), 4.8)
    curves = [frontier or cell_frontier(model), *map(cell_frontier, models[1:])]
    rewards = [vertex.reward for curve in curves for vertex in curve.vertices]
    scale = Scale.fitting(rewards)
    titles = [""] if perturbed is None else ["As given: ", "Perturbed: "]
    panels = figure.subplots(1, len(models), squeeze=False)[0]
    for axes, curve, title in zip(panels, curves, titles, strict=True):
        shading = _draw(axes, curve, scale)
        shading.set_clim(scale(min(rewards)), scale(max(rewards)))
        count = len(curve.cells)
        axes.set_title(
            f"{title}{count:,} {'cell' if count == 1 else 'cells'} of the weight simplex"
        )
    objective = "objective (minimised)" if model.minimize else "reward"
    label = scale.label(f"expected {objective} of the cell's policy")
    figure.colorbar(shading, ax=list(panels), shrink=0.75, label=label)
    canvas.add_common_legend(figure, 1)
    return canvas.finished(figure)


def _draw(axes: "Axes", curve: CellFrontier, scale: Scale) -> Any:
    from matplotlib.collections import PolyCollection

    shading = PolyCollection(
        [_polygon(cell.vertices) for cell in curve.cells],
        array=[scale(curve.vertices[cell.pareto_vertex].reward) for cell in curve.cells],
        cmap="viridis",
        edgecolors="white",
        linewidths=min(1.0, 8 / len(curve.cells) ** 0.5),
    )
    axes.add_collection(shading)
    pairs = (pair for cell in curve.cells for pair in zip(cell.vertices, cell.excess, strict=True))
    if failing := sorted({weight for weight, excess in pairs if excess > 2}):
        label = "a vertex with more than 2 extra optimal actions: Lemma 1 fails"
        axes.plot(*_points(failing).T, "o", color=canvas.RED, markeredgecolor="white", label=label)
    for (x, y), name in zip(_TRIANGLE, ("reward", *curve.names), strict=True):
        axes.text(
            x,
            y + (0.03 if y else -0.03),
            f"all weight on {canvas.name_text(name)}",
            horizontalalignment="center" if y else "right" if x else "left",
            verticalalignment="bottom" if y else "top",
            fontsize=9,
            parse_math=False,
            usetex=False,
        )
    axes.set(xlim=(-0.04, 1.04), ylim=(-0.09, 0.96), aspect="equal")
    axes.set_axis_off()
    return shading


def _points(weights: Sequence[Weight]) -> Floats:
    return np.asarray(np.array(weights, float) @ _TRIANGLE)


def _polygon(weights: Sequence[Weight]) -> Floats:
    """A convex cell's vertices, in their order around it."""
    points = _points(weights)
    x, y = (points - points.mean(axis=0)).T
    return np.asarray(points[np.arctan2(y, x).argsort()])
