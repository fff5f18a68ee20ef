"""exactcmdp evaluate"""

import math
import os

import click

from exactcmdp.api import evaluate
from exactcmdp.cli.model_input import model_arguments, takes_any_model
from exactcmdp.cli.output import emit, filters_option, json_option
from exactcmdp.errors import GainingCycle, InputError, quoted
from exactcmdp.formats import load_policy
from exactcmdp.learning.grade import shortfall
from exactcmdp.model import Model
from exactcmdp.model.per_constraint import budgets_text, numbers_text
from exactcmdp.solving.solution import Evaluation, Filled
from exactcmdp.support.display import describe, printable, table


def _filled_lines(filled: Filled) -> list[tuple[str, str]]:
    if not filled.states:
        return [("filled", "nothing: the policy has no gaps")]
    names = ", ".join(map(quoted, filled.states[:5])) + (", …" if filled.states[5:] else "")
    reached = f"with probability {describe(filled.probability)}"
    if filled.discounted_probability is not None:
        reached += f"; discounted, {describe(filled.discounted_probability)}"
    return [
        ("filled", f"{len(filled.states):,} state(s), by {printable(filled.rule)}: {names}"),
        ("reached", reached),
    ]


def _summary(model: Model, grade: Evaluation) -> str:
    lines = [("value", describe(grade.value))]
    if not model.is_plain:
        lines += [("cost", numbers_text(grade.cost))]
    lines += _filled_lines(grade.filled) if grade.filled else []
    if grade.feasible is None:
        return table([*lines, ("budget", "none; give --budget to compare with the optimum")])
    if not model.is_plain:
        lines += [("budget", budgets_text(model.constraints))]
        lines += [("feasible", "yes" if grade.feasible else "no")]
    if grade.optimum is None:
        return table([*lines, ("optimum", "none: no policy is feasible")])
    lines += [("optimum", describe(grade.optimum))]
    if math.inf not in (abs(grade.value), abs(grade.optimum)):
        lines += [("value lost", describe(shortfall(model, grade.value, grade.optimum)))]
    return table(lines)


def _values_table(grade: Evaluation) -> str:
    lines = [
        (
            *((at[0], printable(at[1])) if isinstance(at, tuple) else (printable(at),)),
            describe(x.reward),
            numbers_text(x.cost),
        )
        for at, x in grade.values.items()
    ]
    return table(lines, ("step", "state", "reward", "cost")[-len(lines[0]) :])


@click.command("evaluate")
@takes_any_model
@click.argument("policy_file", metavar="POLICY")
@click.option("--values", is_flag=True, help="Also give its reward and cost from every state.")
@click.option(
    "--fill",
    metavar="uniform|first|action:NAME",
    help="What to play in the states that the policy lacks.",
)
@click.option("--policy-encoding", metavar="NAME", help="For POLICY alone, in place of --encoding.")
@filters_option
@json_option
def command(
    model: Model,
    policy_file: str,
    values: bool,
    fill: str | None,
    policy_encoding: str | None,
    as_json: bool,
) -> None:
    """Grade any policy exactly, beside the optimum.

    POLICY is a JSON file with a "policy" key, as `solve` and `learn` print it, or a table or an
    array of probabilities. Floats are welcome. A policy that breaks a budget is graded too.

    \b
    Example:
      exactcmdp evaluate builtin:gridworld result.json
    """
    source, flags = model_arguments()
    is_for_model_alone = policy_file.lower().endswith(".npy") and os.path.exists(source or "")
    encoding = policy_encoding or (None if is_for_model_alone else flags["encoding"])
    policy = load_policy(policy_file, encoding=encoding)
    try:
        grade = evaluate(model, policy, fill=fill)
    except InputError as error:
        place = source if isinstance(error, GainingCycle) else policy_file
        raise InputError(f"{place}: {error}") from None
    emit(
        as_json,
        lambda: grade.to_json(values=values),
        lambda: _summary(model, grade) + (f"\n\n{_values_table(grade)}" if values else ""),
    )
