"""exactcmdp frontier"""

from collections.abc import Callable, Sequence
from typing import TypeVar

import click

from exactcmdp.api import frontier
from exactcmdp.breakpoints.results import Breakpoint, Frontier
from exactcmdp.cli.model_input import takes_any_model
from exactcmdp.cli.output import emit, filters_option, json_option
from exactcmdp.cli.plot_option import draw, plot_option
from exactcmdp.display import describe, table
from exactcmdp.model import Model

_T = TypeVar("_T")
_ENDS = 6  # lines shown at each end of a long table


def _shortened(items: Sequence[_T], line: Callable[[_T], Sequence[str]], *headers: str) -> str:
    if len(items) <= 3 * _ENDS:
        return table(map(line, items), headers)
    gap = [f"… {len(items) - 2 * _ENDS:,} more; --json has them all"]
    return table([*map(line, items[:_ENDS]), gap, *map(line, items[-_ENDS:])], headers)


def _breakpoint_line(point: Breakpoint) -> Sequence[str]:
    ties = str(point.ties[0]) if len(point.ties) == 1 else f"at {len(point.ties):,} pairs"
    return describe(point.lambda_), describe(point.optimal_policies), ties


def _summary(curve: Frontier) -> str:
    parts = [f"breakpoints: {len(curve.breakpoints):,}, vertices: {len(curve.vertices):,}"]
    if curve.breakpoints:
        parts += [_shortened(curve.breakpoints, _breakpoint_line, "λ", "optimal policies", "ties")]
    parts += [
        _shortened(
            curve.vertices, lambda v: (describe(v.cost), describe(v.reward)), "cost", "reward"
        )
    ]
    return "\n\n".join(parts)


@click.command("frontier")
@takes_any_model
@plot_option
@filters_option
@json_option
def command(model: Model, plot: str | None, as_json: bool) -> None:
    """List every λ breakpoint and Pareto vertex.

    λ weighs λ·reward − (1−λ)·cost. The model needs one cost, and no budget.

    \b
    Example:
      exactcmdp frontier builtin:gridworld --plot frontier.png
    """
    curve = frontier(model)
    emit(as_json, curve.to_json, lambda: _summary(curve))
    draw(plot, lambda plots: plots.plot_frontier(model, curve))
