"""exactcmdp solve"""

import warnings
from dataclasses import replace

import click

from exactcmdp.api import solve
from exactcmdp.cli import EXIT_NEGATIVE
from exactcmdp.cli.model_input import model_arguments, multi_property, takes_any_model
from exactcmdp.cli.output import emit, filters_option, json_option
from exactcmdp.cli.plot_option import draw, plot_option
from exactcmdp.errors import InputError, InputWarning
from exactcmdp.formats import require_savable, save
from exactcmdp.model import Model
from exactcmdp.solving.solution import METHODS, Solution
from exactcmdp.support.display import labelled


def _yes_or_no(result: Solution) -> str:
    """The summary for a property that has only bounds: whether some policy meets them all."""
    answer = labelled({"achievable": "yes" if result.status == "optimal" else "no"}, 12)
    rest = repr(replace(result, value=None)).split("\n")[1:]
    return "\n".join([answer, *rest])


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

    The --json output is a certificate that `verify` checks. Exits 1 if no policy is feasible, or
    the optimum is infinite.

    \b
    Example:
      exactcmdp solve builtin:gridworld --json > result.json
    """
    if plot:
        model.require_one_constraint("--plot")
    if save_policy is not None:
        require_savable(save_policy, policy=True)
    question = multi_property()
    if question and model.budget is None:
        raise InputError("--property: with several =? it asks for a curve, which `frontier` gives")
    result = solve(model, method=method)
    # A discount suggests a process without end, so say where the input has given it one.
    _, flags = model_arguments()
    is_cut_off = isinstance(model, Model) and flags["discount"] and not flags["horizon"]
    shown = {"horizon": model.horizon} if is_cut_off else {}
    above = [labelled({name: str(x)}, 12) for name, x in shown.items()]
    summary = _yes_or_no if question and question.objective is None else repr
    emit(as_json, lambda: result.to_json() | shown, lambda: "\n".join([*above, summary(result)]))
    if save_policy is not None:
        if result.policy is None:
            warnings.warn("--save-policy wrote nothing: no policy is feasible", InputWarning, 1)
        else:
            save(result.policy, save_policy)
    draw(plot, lambda plots: plots.plot_frontier(model))
    if result.status != "optimal":
        raise click.exceptions.Exit(EXIT_NEGATIVE)
