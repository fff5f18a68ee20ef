"""exactcmdp learn"""

from typing import Any

import click

from exactcmdp.cli import EXIT_NEGATIVE, EXIT_UNDECIDED
from exactcmdp.cli.model_input import takes_source
from exactcmdp.cli.output import emit, filters_option, json_option, table_option
from exactcmdp.cli.perturbation_options import (
    SETTINGS_FLAGS,
    rewards_option,
    run_options,
    seed_option,
    takes_constants,
)
from exactcmdp.cli.plot_option import draw, plot_option
from exactcmdp.cli.trial_options import RUNNER_FLAGS, refuse_flags, takes_runner, trials_option
from exactcmdp.errors import InputError
from exactcmdp.formats import require_savable, save
from exactcmdp.learning.algorithm import ADAPTIVE_KEYWORDS, UNUSED_BY_ADAPTIVE, is_adaptive, learn
from exactcmdp.model import Built
from exactcmdp.model.samples import SampleLog
from exactcmdp.studies.learning_curve import learning_curve
from exactcmdp.trials import Runner


@click.command("learn")
@takes_source
@click.option(
    "--samples",
    metavar="N|theorem|exact|adaptive",
    help="Samples for each (step, state, action). adaptive doubles them until the policy is "
    "certified feasible and ε-optimal. With --trials, also a list or a range: 100,500 or "
    "1e2..1e6 or 16..1024:2.  [default: theorem]",
)
@click.option(
    "--max-samples",
    metavar="N",
    help="Stop --samples adaptive before it passes N, with exit status 3.  [default: 40 rounds]",
)
@rewards_option
@click.option(
    "--pool", is_flag=True, help="Draw one set of samples for all steps of a stationary model."
)
@run_options
@click.option(
    "--guarantee",
    is_flag=True,
    help="Bound the true value, cost and optimum from the samples at hand, with probability 1 − δ.",
)
@takes_constants
@seed_option
@click.option("--save-model", metavar="FILE", help="Write the model that the oracle was given.")
@trials_option("Run this many times at each number of samples, and report the success rate.")
@takes_runner
@plot_option
@table_option
@filters_option
@json_option
def command(
    source: Built | SampleLog,
    samples: str | None,
    no_perturb: bool,
    constants: dict[str, Any],
    save_model: str | None,
    trials: int | None,
    runner: Runner,
    plot: str | None,
    table: str | None,
    as_json: bool,
    **options: Any,
) -> None:
    """Run Algorithm 1: sample, round, perturb, solve, and grade the policy in MODEL.

    MODEL may be a log of samples. Its policy cannot be graded, and it needs --zeta. A single run
    exits 1 if the estimate is infeasible, so that no policy was learned. With a discount,
    --samples must be given.

    \b
    Examples:
      exactcmdp learn builtin:gridworld --constants sharp
      exactcmdp learn builtin:gridworld --samples adaptive
      exactcmdp learn builtin:example1,states=8 --trials 100 --samples 1e2..1e7
    """
    options |= {"samples": samples, "perturb": not no_perturb, **constants}
    if is_adaptive(samples, options["max_samples"]):
        unused = (flag for flag in SETTINGS_FLAGS if flag[2:] not in ADAPTIVE_KEYWORDS)
        refuse_flags(*unused, "--theta", "--no-perturb", "--oracle", because=UNUSED_BY_ADAPTIVE)
        refuse_flags("--plot", because="draws a rate against fixed N, so not --samples adaptive")
    if trials is not None:
        refuse_flags("--save-model", because="saves a single run, so it cannot go with --trials")
        if isinstance(source, SampleLog):
            raise InputError("--trials needs a true model to draw from, and this is a log")
        curve = learning_curve(source, trials=trials, runner=runner, table=table, **options)
        emit(as_json, curve.to_json, curve.__repr__)
        draw(plot, lambda plots: plots.plot_success(curve))
        if getattr(curve, "undecided", 0):
            raise click.exceptions.Exit(EXIT_UNDECIDED)
        return
    refuse_flags("--plot", "--table", *RUNNER_FLAGS, because="needs --trials")
    if samples and ("," in samples or ".." in samples):
        raise InputError("--samples: a list or a range of N needs --trials")
    if save_model is not None:
        require_savable(save_model)
    learned = learn(source, **options)
    if save_model is not None:
        save(learned.model, save_model)
    emit(as_json, learned.to_json, learned.__repr__)
    if str(learned.status) == "undecided":
        raise click.exceptions.Exit(EXIT_UNDECIDED)
    if learned.policy is None:
        raise click.exceptions.Exit(EXIT_NEGATIVE)
