"""exactcmdp check"""

import warnings
from typing import Any

import click

from exactcmdp.api import check
from exactcmdp.breakpoints.sweep.cap import capped
from exactcmdp.cli import EXIT_NEGATIVE, EXIT_UNDECIDED
from exactcmdp.cli.model_input import takes_model
from exactcmdp.cli.output import (
    cap_option,
    certificate_option,
    emit,
    filters_option,
    json_option,
    table_option,
)
from exactcmdp.cli.perturbation_options import SETTINGS_FLAGS, seed_option, takes_constants
from exactcmdp.cli.plot_option import draw, figure_for, plot_option
from exactcmdp.cli.trial_options import (
    RUNNER_FLAGS,
    refuse_flags,
    takes_runner,
    trials_option,
    typed_flags,
)
from exactcmdp.errors import InputError, InputWarning
from exactcmdp.formats import require_savable, save
from exactcmdp.learning.constants import Parameters, parameters, require_noise
from exactcmdp.learning.perturbation import perturb_with
from exactcmdp.lemmas.verdicts import LemmaCheck
from exactcmdp.model import Model
from exactcmdp.studies.lemma_rates import (
    failure_rates,
    replayed,
)
from exactcmdp.support.display import labelled
from exactcmdp.trials import Runner


@click.command("check")
@takes_model
@click.option("--perturb", is_flag=True, help="Add the paper's noise and smoothing first.")
@takes_constants
@seed_option
@trials_option("Perturb N times, and count the failures. --grid may then list several K.")
@click.option(
    "--replay",
    type=click.IntRange(min=0),
    metavar="TRIAL",
    help="Check one trial of a campaign by itself, to see its witness.",
)
@click.option(
    "--verdicts-only", is_flag=True, help="Stop once both lemmas are decided, without the counts."
)
@click.option("--save-model", metavar="FILE", help="Write the perturbed model that was checked.")
@certificate_option
@cap_option
@takes_runner
@plot_option
@table_option
@filters_option
@json_option
def command(
    model: Model,
    perturb: bool,
    constants: dict[str, Any],
    seed: int,
    trials: int | None,
    replay: int | None,
    verdicts_only: bool,
    save_model: str | None,
    certificate: str | None,
    max_breakpoints: str | None,
    runner: Runner,
    plot: str | None,
    table: str | None,
    as_json: bool,
) -> None:
    """Decide Lemmas 1 and 2 over all λ in [0, 1].

    Lemma 1: at most two deterministic policies are optimal at any λ, and they differ at one
    (step, state). Lemma 2: across all λ, the optimal policies' value vectors are ordered, entry
    by entry.
    A single check exits with 1 if either fails. With m constraints, a point of the weight simplex
    takes the place of λ, and Lemma 1 allows m extra optimal actions. A budget says whether
    its cost is bounded above or below. Its size matters only where it sets the noise's constants.

    \b
    Examples:
      exactcmdp check builtin:example1,states=3
      exactcmdp check builtin:example1,states=3 --perturb
      exactcmdp check builtin:example1,states=2 --perturb --grid 2,10,100 --trials 1000
    """
    refuse_flags("--b-prime", because="has no effect here: the lemmas do not depend on the budget")
    if not perturb:
        perturbing = "--trials", "--replay", "--plot", "--save-model"
        refuse_flags(*SETTINGS_FLAGS, *perturbing, because="needs --perturb")
        if typed_flags("--seed"):
            warnings.warn("--seed has no effect without --perturb", InputWarning, stacklevel=1)
    if trials is not None:
        single = "--replay", "--verdicts-only", "--save-model", "--certificate"
        refuse_flags(*single, because="is for a single check; leave out --trials")
        rates = failure_rates(
            model,
            trials=trials,
            seed=seed,
            runner=runner,
            table=table,
            max_breakpoints=max_breakpoints,
            **constants,
        )
        emit(as_json, rates.to_json, rates.__repr__)
        draw(plot, lambda plots: plots.plot_failure_rates(rates))
        if any(row.lemma2.undecided for row in rates.rows):
            click.get_current_context().exit(EXIT_UNDECIDED)
        return
    refuse_flags("--table", *RUNNER_FLAGS, because="needs --trials")
    if "," in (constants["grid"] or ""):
        raise InputError("--grid takes several K only with --trials")
    if save_model is not None:
        require_savable(save_model)
    if certificate is not None:
        from exactcmdp.certificates.writing import require_certifiable

        refuse_flags("--verdicts-only", because="cannot go with --certificate, which lists all")
        require_certifiable(model, "check", certificate)
    figure = figure_for(model, plot, "plot_breakpoints")
    chosen, checked = None, model
    if perturb:
        require_noise(constants["constants"])
        chosen = parameters(model, **constants)
        if replay is None:
            checked = perturb_with(model, chosen, seed)
        else:
            checked = replayed(model, chosen, replay, seed=seed)
    if save_model is not None:
        save(checked, save_model)
    result = check(
        checked,
        verdicts_only=verdicts_only,
        certificate=certificate,
        max_breakpoints=max_breakpoints,
    )
    emit(as_json, lambda: _document(result, chosen), lambda: _summary(result, chosen))
    with capped(checked, max_breakpoints):
        draw(plot, lambda plots: getattr(plots, figure)(model, checked))
    verdicts = result.lemma1.holds, result.lemma2.holds
    if not all(verdicts):
        click.get_current_context().exit(EXIT_NEGATIVE if False in verdicts else EXIT_UNDECIDED)


def _document(result: LemmaCheck, chosen: Parameters | None) -> dict[str, object]:
    if chosen is None:
        return result.to_json()
    return result.to_json() | {"parameters": chosen.to_json("K", "v", "alpha")}


def _summary(result: LemmaCheck, chosen: Parameters | None) -> str:
    if chosen is None:
        return result.summary()
    applied = {"perturbed": f"with {chosen.origin_text}", "noise": chosen.noise_text}
    return f"{labelled(applied, 13)}\n{result.summary()}"
