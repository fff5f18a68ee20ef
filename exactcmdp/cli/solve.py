"""exactcmdp solve"""

import warnings

import click

from exactcmdp.api import solve
from exactcmdp.cli import EXIT_NEGATIVE
from exactcmdp.cli.model_input import takes_any_model
from exactcmdp.cli.output import emit, filters_option, json_option
from exactcmdp.cli.plot_option import draw, plot_option
from exactcmdp.errors import InputWarning
from exactcmdp.formats import require_savable, save
from exactcmdp.model import Model
from exactcmdp.solving.solution import METHODS


@click.command("solve")
@takes_any_model
@click.option(
    "--method",
    type=click.Choice(METHODS),
    default=METHODS[0],
    show_default=True,
    help="Column generation over policies, or a general exact simplex on the occupancy LP.",
)
@click.option(
    "--save-policy", metavar="FILE", help="Write the policy to a .csv, .tsv, .json or .npy file."
)
@plot_option
@filters_option
@json_option
def command(
    model: Model, method: str, save_policy: str | None, plot: str | None, as_json: bool
) -> None:
    """Find the exact optimum and its policy.

    The --json output is a certificate that `verify` checks. Exits 1 if no policy is feasible.

    \b
    Example:
      exactcmdp solve builtin:gridworld --json > result.json
    """
    if plot:
        model.require_one_constraint("--plot")
    if save_policy is not None:
        require_savable(save_policy, policy=True)
    result = solve(model, method=method)
    emit(as_json, result.to_json, lambda: repr(result))
    if save_policy is not None:
        if result.policy is None:
            warnings.warn("--save-policy wrote nothing: no policy is feasible", InputWarning, 1)
        else:
            save(result.policy, save_policy)
    draw(plot, lambda plots: plots.plot_frontier(model))
    if result.status == "infeasible":
        raise click.exceptions.Exit(EXIT_NEGATIVE)
