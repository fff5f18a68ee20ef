"""exactcmdp example1"""

from collections.abc import Callable
from typing import Any

import click
from click.core import ParameterSource

from exactcmdp.cli import EXIT_UNDECIDED
from exactcmdp.cli.model_input import takes_optional_model
from exactcmdp.cli.output import emit, filters_option, json_option, table_option
from exactcmdp.cli.perturbation_options import rewards_option, seed_option, takes_constants
from exactcmdp.cli.plot_option import draw, plot_option
from exactcmdp.cli.trial_options import refuse_flags, takes_runner
from exactcmdp.model import Model
from exactcmdp.oracles.worst import DEFAULT_CAP
from proofs_checks.example1 import experiment


def _split(_context: click.Context, _option: click.Parameter, text: str | None) -> list[str] | None:
    return None if text is None else [item.strip() for item in text.split(",")]


def _list_option(
    flag: str, item: str, text: str, default: str | None = None
) -> Callable[[Callable[..., None]], Callable[..., None]]:
    return click.option(
        flag, metavar=f"{item},…", default=default, show_default=True, callback=_split, help=text
    )


@click.command()
@_list_option("--states", "S", f"The states at step 2.  [default: {experiment.DEFAULT_STATES}]")
@_list_option(
    "--samples",
    "N",
    "Samples of each action, 'theorem' or 'exact'.",
    str(experiment.DEFAULT_SAMPLES),
)
@click.option(
    "--trials",
    metavar="N",
    default=str(experiment.DEFAULT_TRIALS),
    show_default=True,
    help="The trials at each S and N.",
)
@_list_option(
    "--oracles",
    "NAME",
    f"Some of {', '.join(experiment.ORACLE_NAMES)}.  "
    "[default: all, but simplex and highs only on small models]",
)
@_list_option(
    "--perturbations",
    "NAME",
    f"Some of {', '.join(experiment.PERTURBATIONS)}.  [default: none, printed and repaired]",
)
@takes_constants
@takes_optional_model
@rewards_option
@click.option(
    "--cap",
    metavar="N",
    default=str(DEFAULT_CAP),
    show_default=True,
    help="With --model: the most candidate vertices to try in one search.",
)
@seed_option
@takes_runner
@plot_option
@table_option
@filters_option
@json_option
def command(
    model: Model | None,
    constants: dict[str, Any],
    plot: str | None,
    as_json: bool,
    **options: Any,
) -> None:
    """Compare the worst and best oracles with ordinary ones on Example 1.

    Each trial samples the model and solves the empirical LP: without perturbation, with the
    printed constants and with the repaired ones. Every policy is graded exactly in the true model.
    With --constants, the rows are those without perturbation and with these constants, both at
    their B′.

    With --model, the worst and best oracles search the vertices of the LP's optimal face. A figure
    that is only a bound is marked, and the exit status is 3 if --cap stopped a search.

    \b
    Examples:
      exactcmdp example1 --plot failure.png
      exactcmdp example1 --states 8192 --constants sharp --samples theorem
      exactcmdp example1 --states 8,32,128 --samples 1e5,1e6 --plot sweep.png
      exactcmdp example1 --model builtin:gridworld --samples 1000
    """
    if model is None:
        refuse_flags("--cap", because="needs --model: Example 1's extremes need no search")
    if click.get_current_context().get_parameter_source("constants") is ParameterSource.DEFAULT:
        del constants["constants"]
    result = experiment.compare_oracles(model=model, **constants, **options)
    emit(as_json, result.to_json, result.__repr__)
    draw(plot, lambda plots: plots.plot_overshoot(result))
    if any(row.capped for row in result.rows):
        click.get_current_context().exit(EXIT_UNDECIDED)
