"""exactcmdp verify"""

import click

from exactcmdp.certificates import is_about_lemmas, read_result, verify_document
from exactcmdp.cli import EXIT_NEGATIVE
from exactcmdp.cli.model_input import takes_any_model
from exactcmdp.cli.output import emit, json_option
from exactcmdp.model import Problem
from exactcmdp.model.per_constraint import budgets_text


@click.command()
@takes_any_model
@click.argument("result")
@json_option
def command(model: Problem, result: str, as_json: bool) -> None:
    """Check a result of solve, or a certificate of check or frontier.

    RESULT is the output of `solve --json`, or the file that --certificate wrote. A result is
    accepted only if it proves its claim for MODEL's budget, or for the one given with --budget.
    The checkers share no code with the solvers. Exits 1 on a rejection, and names the condition
    that failed.

    \b
    Examples:
      exactcmdp solve builtin:gridworld --json > result.json
      exactcmdp verify builtin:gridworld result.json
      exactcmdp frontier builtin:gridworld --certificate frontier.json
      exactcmdp verify builtin:gridworld frontier.json
    """
    document = read_result(result)
    verdict = verify_document(model, document)
    summary, budget = f"{'valid' if verdict else 'rejected'}: {verdict.reason}", None
    if not is_about_lemmas(document):  # which hold or fail whatever the budget
        model = model.for_solving()
        budget = model.per_constraint([constraint.text for constraint in model.constraints])
        summary += f"\nbudget checked: {budgets_text(model.constraints)}"
    emit(
        as_json,
        lambda: {"valid": verdict.valid, "reason": verdict.reason, "budget": budget},
        lambda: summary,
    )
    if not verdict:
        raise click.exceptions.Exit(EXIT_NEGATIVE)
