"""The --plot flag."""

from collections.abc import Callable
from typing import Any

import click

import exactcmdp
from exactcmdp.errors import import_extra, located
from exactcmdp.files import require_writable


def _checked(_context: click.Context, _option: click.Parameter, path: str | None) -> str | None:
    """Refuse now what would otherwise fail only after the work is done."""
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
        exactcmdp.plots.save_figure(figure(exactcmdp.plots), path)  # type: ignore[attr-defined]
