"""exactcmdp audit"""

from pathlib import Path

import click

from exactcmdp.cli.output import emit, json_option
from exactcmdp.cli.overwrites import refuse_overwrites
from exactcmdp.cli.perturbation_options import seed_option
from exactcmdp.cli.trial_options import takes_runner, trials_option
from exactcmdp.support.display import printable
from exactcmdp.trials import Runner


@click.command("audit", short_help="Compute a verdict on each claim of the paper.")
@click.option("--out", metavar="DIR", help="Write the report and every witness to this folder.")
@click.option(
    "--claim",
    "claims",
    multiple=True,
    metavar="ID",
    help="Audit only this claim, such as lemma6. Repeat it, or separate ids by commas.",
)
@click.option(
    "--formal",
    is_flag=True,
    help="Also have Coq check the claims' formal theorems. It must be installed.",
)
@trials_option("Trials for each family of models.  [default: 100]")
@seed_option
@takes_runner
@json_option
def command(
    out: str | None,
    claims: tuple[str, ...],
    formal: bool,
    trials: int | None,
    seed: int,
    runner: Runner,
    as_json: bool,
) -> None:
    """Compute a verdict on each claim of "Plug-in Sample Complexity for Constrained
    Reinforcement Learning", as printed and as repaired.

    \b
      proved     sympy settles it in general, or with --formal Coq accepted its theorem
      supported  a confidence bound or an exact probability is within the claimed rate
      refuted    an exact witness, or an exact failure probability above that rate
      unchecked  inconclusive, or out of reach; the reason is given

    \b
    Each fault has a severity:
      fatal       Theorem 1 falls with it
      repairable  it needs a change that the paper does not contain
      slip        the paper has the right version in another place

    The exit status is 0 whatever the verdicts are.

    \b
    Examples:
      exactcmdp audit --out audit
      exactcmdp audit --formal --claim theoremC
      exactcmdp audit --claim theorem1.v --claim lemma1 --trials 1000
    """
    # Imported here because it loads sympy, which `exactcmdp --help` should not wait for.
    from proofs_checks.auditing import DEFAULT_TRIALS, audit
    from proofs_checks.report import PAGE, WITNESSES, WRITTEN

    if out:
        refuse_overwrites(click.get_current_context(), [Path(out, name) for name in WRITTEN])
    ids = [name.strip() for text in claims for name in text.split(",")]
    trials = trials or DEFAULT_TRIALS
    result = audit(ids or None, trials=trials, seed=seed, out=out, runner=runner, formal=formal)

    def summary() -> str:
        if out is None:
            return f"{result!r}\nAdd --out DIR for a report with the evidence and the witnesses."
        lines = [repr(result), f"Report: {printable(str(Path(out, PAGE)))}"]
        if result.replays:
            script = printable(str(Path(out, WITNESSES, result.replays[0].name, "replay.py")))
            lines.append(f"Replay a witness: python {script}")
        return "\n".join(lines)

    emit(as_json, result.to_json, summary)
