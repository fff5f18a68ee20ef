"""exactcmdp samples"""

from typing import Any

import click

from exactcmdp.cli.model_input import takes_unloaded_model
from exactcmdp.cli.output import emit, filters_option, json_option, table_option
from exactcmdp.cli.perturbation_options import (
    rewards_option,
    run_options,
    seed_option,
    takes_constants,
)
from exactcmdp.cli.plot_option import draw, plot_option
from exactcmdp.cli.trial_options import takes_runner, trials_option, typed_flags
from exactcmdp.studies.samples.study import DEFAULT_ADAPTIVE_RUNS, DEFAULT_CONSTANTS, samples_needed
from exactcmdp.studies.samples.varying import ModelSource


@click.command("samples", context_settings={"default_map": {"constants": DEFAULT_CONSTANTS}})
@takes_unloaded_model
@click.option(
    "--vary",
    metavar="NAME=LIST",
    help="Repeat for each value, and fit an exponent. NAME is epsilon, delta, zeta, horizon or an "
    "option of a built-in model. LIST is like 1/10,1/20 or 8..64:2.",
)
@rewards_option
@run_options
@takes_constants
@seed_option
@trials_option("Trials at each N that is measured. More narrow the interval.  [default: 20/δ]")
@click.option(
    "--adaptive-runs",
    type=click.IntRange(min=0),
    default=DEFAULT_ADAPTIVE_RUNS,
    show_default=True,
    metavar="N",
    help="Runs of Theorem F, for its median.",
)
@click.option(
    "--max-samples",
    metavar="N",
    help="The most that the search, or a run of Theorem F, may draw of a (step, state, action).",
)
@takes_runner
@plot_option
@table_option
@filters_option
@json_option
def command(
    source: str,
    flags: dict[str, Any],
    no_perturb: bool,
    constants: dict[str, Any],
    plot: str | None,
    as_json: bool,
    **options: Any,
) -> None:
    """Find how many samples a model needs.

    Shows a lower bound for the worst model of this H and ζ, the N from which plug-in is measured
    to succeed at a rate of 1 − δ, where Theorem F stops, and the N that each theorem proves enough.

    \b
    Examples:
      exactcmdp samples builtin:gridworld --plot samples.png
      exactcmdp samples builtin:ladder --vary horizon=8..64:2 --table rate.tex
    """
    for name in "epsilon", "delta":  # so that --vary can tell whether they were given
        if not typed_flags(f"--{name}"):
            del constants[name]
    model = ModelSource(source, flags)
    found = samples_needed(model, perturb=not no_perturb, **constants, **options)
    emit(as_json, found.to_json, found.__repr__)
    draw(plot, lambda plots: plots.plot_samples(found))
