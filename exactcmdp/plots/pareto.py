"""The Pareto frontier, with the budget and the optimum."""

from typing import TYPE_CHECKING, Any

from exactcmdp import api
from exactcmdp.model import DiscountedModel, Model, Problem, require_model
from exactcmdp.model.per_constraint import listed
from exactcmdp.plots import canvas
from exactcmdp.plots.canvas import Scale, number_text
from exactcmdp.plots.weight_simplex import plot_cells

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def plot_frontier(model: Problem, frontier: Any = None) -> "Figure":
    """The best reward at each cost. Pass `frontier` if it is already computed."""
    require_model(model, "a plot of the frontier")
    if len(model.constraints) > 1 and isinstance(model, Model):
        return plot_cells(model, frontier=frontier)
    constraint = model.require_one_constraint("the frontier")
    figure = canvas.new_figure(6.4, 4.2)
    vertices = (api.frontier(model) if frontier is None else frontier).vertices
    budgets = [] if constraint.budget is None else [constraint.budget]
    x = Scale.fitting([*(vertex.cost for vertex in vertices), *budgets])
    y = Scale.fitting(vertex.reward for vertex in vertices)

    axes = figure.subplots()
    axes.plot(
        [x(vertex.cost) for vertex in vertices],
        [y(vertex.reward) for vertex in vertices],
        "o-",
        color=canvas.BLUE,
        markersize=4.5 if len(vertices) <= 60 else 2,
        label=f"frontier: {len(vertices):,} {'vertex' if len(vertices) == 1 else 'vertices'}",
    )
    for budget in budgets:
        solution = api.solve(model)
        label = f"budget {'≥' if constraint.at_least else '≤'} {number_text(budget)}"
        if solution.value is None:
            label += ": infeasible"
        axes.axvline(x(budget), color=canvas.GREY, linestyle="--", linewidth=1.2, label=label)
        left, right = axes.get_xlim()
        beyond = left if constraint.at_least else right
        axes.axvspan(x(budget), beyond, color=canvas.GREY, alpha=0.08, linewidth=0)
        axes.set_xlim(left, right)
        if solution.value is not None:
            axes.plot(
                x(listed(solution.cost)[0]),
                y(solution.value),
                "*",
                color=canvas.RED,
                markersize=14,
                label=f"optimum {number_text(solution.value)}",
            )
    is_discounted = isinstance(model, DiscountedModel) and model.discount < 1
    expected = "expected discounted" if is_discounted else "expected"
    axes.set_xlabel(x.label(f"{expected} {canvas.name_text(constraint.name or 'cost')}"))
    objective = "objective (minimised)" if model.minimize else "reward"
    axes.set_ylabel(y.label(f"{expected} {objective}"))
    axes.set_title("Pareto frontier")
    axes.legend()
    canvas.add_grid(axes)
    return canvas.finished(figure)
