"""exactcmdp precision"""

from collections.abc import Iterator
from typing import Any

import click

from exactcmdp.arithmetic.rationals import to_count
from exactcmdp.cli.model_input import takes_model
from exactcmdp.cli.output import emit, filters_option, json_option, table_option
from exactcmdp.cli.perturbation_options import rewards_option, seed_option, takes_constants
from exactcmdp.cli.plot_option import draw, plot_option
from exactcmdp.cli.trial_options import RUNNER_FLAGS, refuse_flags, takes_runner, trials_option
from exactcmdp.errors import InputError, located, quoted
from exactcmdp.model import Model
from exactcmdp.studies.precision import precision


@click.command("precision")
@takes_model
@click.option(
    "--bits",
    metavar="LIST",
    help="Try θ = 2^-b for each b, such as 7,10,40 or 8..16.  [default: 1 to 40, more if needed]",
)
@click.option("--theta", metavar="LIST", help="Try these θ, such as 1/100,1e-6.")
@click.option(
    "--samples",
    default="exact",
    show_default=True,
    metavar="N|theorem|exact",
    help="Samples of each (step, state, action). With 'exact' the true model is the estimate of "
    "the one draw, and the recommendation is for the theorem's N.",
)
@rewards_option
@takes_constants
@seed_option
@trials_option("Count the failures of the grade and the lemmas at each θ, over N fresh draws.")
@takes_runner
@plot_option
@table_option
@filters_option
@json_option
def command(
    model: Model,
    bits: str | None,
    theta: str | None,
    constants: dict[str, Any],
    plot: str | None,
    as_json: bool,
    **options: Any,
) -> None:
    """Find how many bits a model needs.

    Recommends a θ that is proved, or that --trials shows to fail within δ. For one draw, it also
    rounds to each θ, before the perturbation and after it, solves exactly, grades the policy in
    the true model, and shows what float32, float64 and HiGHS would give.

    \b
    Examples:
      exactcmdp precision builtin:example1
      exactcmdp precision builtin:example1,states=2 --bits 7,10,14,30 --trials 1000
    """
    if options["trials"] is None:
        refuse_flags(*RUNNER_FLAGS, because="needs --trials")
    study = precision(
        model,
        bits=None if bits is None else _read_bits(bits),
        thetas=None if theta is None else theta.split(","),
        **constants,
        **options,
    )
    emit(as_json, study.to_json, lambda: repr(study))
    draw(plot, lambda plots: plots.plot_precision(study))


def _read_bits(text: str) -> Iterator[int]:
    for item in text.split(","):
        with located("--bits"):
            ends = [to_count(end) for end in item.split("..", 1)]
            if ends[0] > ends[-1]:
                raise InputError(f"the range {quoted(item)} is empty")
        yield from range(ends[0], ends[-1] + 1)
