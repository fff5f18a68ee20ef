"""The --plot flag."""

from collections.abc import Callable
from typing import Any

import click

import exactcmdp
from exactcmdp.errors import import_extra, located
from exactcmdp.model import Model
from exactcmdp.support.files import require_writable


def _checked(_context: click.Context, _option: click.Parameter, path: str | None) -> str | None:
    """Check the file's name and matplotlib now, so that neither fails after the work is done."""
    if path is None:
        return None
    from exactcmdp.plots.files import figure_format

    with located("--plot"):
        figure_format(path)
        require_writable(path)
        import_extra("matplotlib", "plot")
    return path


plot_option = click.option(
    "--plot",
    metavar="FILE",
    callback=_checked,
    help="Draw the result in a .png, .svg or .pdf file.",
)


def draw(path: str | None, figure: Callable[[Any], Any]) -> None:
    """Save `figure(exactcmdp.plots)`, if --plot was given. Only then is that module loaded."""
    if path:
        exactcmdp.plots.save_figure(figure(exactcmdp.plots), path)


def figure_for(model: Model, path: str | None, with_one_constraint: str) -> str:
    """The name of the function that draws this model. Refuses now a model that none can draw."""
    if path is None or len(model.constraints) < 2:
        return with_one_constraint
    from exactcmdp.plots.weight_simplex import require_drawable

    require_drawable(model)
    return "plot_cells"
