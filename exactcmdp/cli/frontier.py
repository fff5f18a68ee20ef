"""exactcmdp frontier"""

import click

from exactcmdp.api import frontier
from exactcmdp.cli.model_input import multi_property, takes_any_model
from exactcmdp.cli.output import cap_option, certificate_option, emit, filters_option, json_option
from exactcmdp.cli.plot_option import draw, figure_for, plot_option
from exactcmdp.errors import InputError
from exactcmdp.model import Model, require_horizon


@click.command("frontier")
@takes_any_model
@click.option(
    "--values",
    is_flag=True,
    help="Also give the policy and its value vectors on every piece of λ. --plot then draws them.",
)
@certificate_option
@cap_option
@plot_option
@filters_option
@json_option
def command(
    model: Model,
    values: bool,
    certificate: str | None,
    max_breakpoints: str | None,
    plot: str | None,
    as_json: bool,
) -> None:
    """List every λ breakpoint and Pareto vertex.

    λ weighs λ·reward − (1−λ)·cost. The model needs no budget; one that is given says whether the
    cost is bounded above or below, and --plot draws it. With several constraints, the cells of the
    weight simplex take the place of the breakpoints.

    \b
    Example:
      exactcmdp frontier builtin:gridworld --plot frontier.png
    """
    if (question := multi_property()) and question.objective is None:
        raise InputError("--property: it asks yes or no, which `solve` answers; a curve needs =?")
    if plot and values:
        require_horizon(model, "--plot with --values")
    figure = figure_for(model, plot, "plot_chain" if values else "plot_frontier")
    curve = frontier(model, values=values, certificate=certificate, max_breakpoints=max_breakpoints)
    emit(as_json, curve.to_json, curve.summary)
    draw(plot, lambda plots: getattr(plots, figure)(model, frontier=curve))
