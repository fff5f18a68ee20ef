"""exactcmdp verify"""

import os
import shlex
import sys

import click

from exactcmdp.certificates import is_about_lemmas, read_result, verify_document
from exactcmdp.cli import EXIT_NEGATIVE
from exactcmdp.cli.model_input import takes_any_model, without_collection
from exactcmdp.cli.output import emit, json_option
from exactcmdp.model import Problem
from exactcmdp.model.per_constraint import budgets_text
from exactcmdp.support.display import printable


@click.command()
@takes_any_model
@click.argument("result")
@click.option(
    "--coq",
    metavar="FILE",
    help="If the result is valid, also write it and the model as a theorem that Coq can check.",
)
@json_option
def command(model: Problem, result: str, coq: str | None, as_json: bool) -> None:
    """Check a result of solve, or a certificate of check or frontier.

    RESULT is the output of `solve --json`, or the file that --certificate wrote. A result is
    accepted only if it proves its claim for MODEL's budget, or for the one given with --budget.
    The checkers share no code with the solvers. Exits 1 on a rejection, and names the condition
    that failed.

    \b
    Examples:
      exactcmdp solve builtin:gridworld --json > result.json
      exactcmdp verify builtin:gridworld result.json
      exactcmdp verify builtin:gridworld result.json --coq optimum.v
      exactcmdp frontier builtin:gridworld --certificate frontier.json
      exactcmdp verify builtin:gridworld frontier.json
    """
    with without_collection():
        document = read_result(result)
        verdict = verify_document(model, document, coq)
    summary, budget = f"{'valid' if verdict else 'rejected'}: {verdict.reason}", None
    if not is_about_lemmas(document):  # the lemmas do not depend on the budget
        model = model.for_solving()
        budget = model.per_constraint([constraint.text for constraint in model.constraints])
        summary += f"\nbudget checked: {budgets_text(model.constraints)}"
    fields: dict[str, object] = {"valid": verdict.valid, "reason": verdict.reason, "budget": budget}
    if coq is not None and verdict:
        # By the interpreter's path, so that it also works where exactcmdp is not on the PATH.
        check = shlex.join([sys.executable, "-m", "exactcmdp", "coq", os.path.abspath(coq)])
        fields["coq_command"] = check
        summary += f"\nwrote {printable(coq)}; to have Coq check it, run:\n  {printable(check)}"
    elif coq is not None:
        fields["coq_command"] = None
        summary += f"\n{printable(coq)} was not written"
    emit(as_json, lambda: fields, lambda: summary)
    if not verdict:
        raise click.exceptions.Exit(EXIT_NEGATIVE)
