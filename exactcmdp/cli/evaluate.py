"""exactcmdp evaluate"""

import click

from exactcmdp.cli.model_input import takes_model
from exactcmdp.cli.output import emit, filters_option, json_option
from exactcmdp.display import describe, table
from exactcmdp.errors import located
from exactcmdp.formats import load_policy
from exactcmdp.learning.grade import shortfall
from exactcmdp.lp import evaluate
from exactcmdp.lp.results import Evaluation, budgets_text, numbers_text
from exactcmdp.model import Model


def _summary(model: Model, grade: Evaluation) -> str:
    lines = [("value", describe(grade.value)), ("cost", numbers_text(grade.cost))]
    if grade.feasible is None:
        return table([*lines, ("budget", "none; give --budget to compare with the optimum")])
    lines += [("budget", budgets_text(model.constraints))]
    lines += [("feasible", "yes" if grade.feasible else "no")]
    if grade.optimum is None:
        return table([*lines, ("optimum", "none: no policy is feasible")])
    lost = shortfall(model, grade.value, grade.optimum)
    return table([*lines, ("optimum", describe(grade.optimum)), ("value lost", describe(lost))])


@click.command("evaluate")
@takes_model
@click.argument("policy_file", metavar="POLICY")
@filters_option
@json_option
def command(model: Model, policy_file: str, as_json: bool) -> None:
    """Grade any policy exactly, beside the optimum.

    POLICY is a JSON file with a "policy" key, as `solve` and `learn` print it, or a table or an
    array of probabilities. Floats are welcome. A policy that breaks a budget is graded too.

    \b
    Example:
      exactcmdp evaluate builtin:gridworld result.json
    """
    policy = load_policy(policy_file)
    with located(policy_file):
        grade = evaluate(model, policy)
    emit(as_json, grade.to_json, lambda: _summary(model, grade))
