"""The occupancy LP in rationals, in the LP format that SoPlex and QSopt_ex read.

The variable x{h}_{i} is the probability of playing row i of step h. Each step's variables sum to 1,
so the smoothing sends a constant α/S′ to every state, and the flow into state s′ of step h+1 is

    Σₐ x(h+1, s′, a) / (1−α) − Σ P(s′ | s, a) · x(h, s, a) = α / ((1−α)·S′).

Dividing by 1−α keeps the rows as sparse as P, and α's many digits out of P's entries.

A discounted model has one step, whose variables count visits by their weights, 1/(1−γ) in all:

    Σₐ x(s′, a) − γ(1−α) Σ P(s′ | s, a) · x(s, a) = start(s′) + γα / ((1−γ)·S).

At γ = 1 it is that of the settling model, whose added action is named "(settle)".
"""

import json
import warnings
from collections.abc import Iterable, Iterator

from flint import fmpq

from exactcmdp.arithmetic.column import Column
from exactcmdp.arithmetic.rationals import to_fmpq
from exactcmdp.errors import InputError, InputWarning
from exactcmdp.model import DiscountedModel, Problem
from exactcmdp.support.display import exact_text
from exactcmdp.support.progress import track

_LINE = 200  # both readers have a line buffer of fixed size
_SOPLEX_NUMBER = 8191  # characters; SoPlex 8.0 crashes on a longer number


def _variable(step: int, row: int) -> str:
    return f"x{step}_{row}"


def _number(value: object) -> str:
    text = exact_text(value)
    if len(text) > _SOPLEX_NUMBER:
        message = (
            f"the LP has numbers of over {_SOPLEX_NUMBER:,} characters, too long for SoPlex 8.0"
        )
        warnings.warn(message, InputWarning, stacklevel=1)  # from one place, so it is shown once
    return text


def _legend(label: str, **fields: object) -> Iterator[str]:
    """A comment with the user's names as JSON, in ASCII. A long one goes on in lines with +."""
    text = json.dumps(fields)
    for start in range(0, len(text), _LINE):
        yield f"\\ {'+' if start else label} {text[start : start + _LINE]}\n"


def _sum(label: str, terms: Iterable[tuple[fmpq, str]], end: str = "") -> Iterator[str]:
    line, is_empty = f" {label}:", True
    for coefficient, variable in terms:
        if coefficient:
            is_empty = False
            size = "" if abs(coefficient) == 1 else f"{_number(abs(coefficient))} "
            term = f" {'-' if coefficient < 0 else '+'} {size}{variable}"
            if len(line) + len(term) > _LINE:
                yield f"{line}\n"
                line = " "
            line += term
    yield f"{line}{f' 0 {_variable(1, 0)}' if is_empty else ''}\n"
    if end:
        yield f"  {end}\n"


def _total(columns: Iterable[Column]) -> Iterator[tuple[fmpq, str]]:
    for step, column in enumerate(columns, start=1):
        for row, coefficient in enumerate(column):
            yield coefficient, _variable(step, row)


def _flow(model: Problem, step: int) -> Iterator[str]:
    layer, alpha = model.layers[step - 1], to_fmpq(model.smoothing)
    start = dict(model.start.probabilities()) if step == 1 else {}
    leaving, arriving, spread = fmpq(1), fmpq(0), fmpq(0)
    if isinstance(model, DiscountedModel):
        gamma = to_fmpq(model.discount)
        arriving, spread = gamma * (1 - alpha), alpha and gamma * alpha / (1 - gamma)
    elif step > 1:
        leaving, arriving = (1 / (1 - alpha), fmpq(1)) if alpha < 1 else (leaving, arriving)
        spread = leaving * alpha
    # A variable stands once in a row, also where it leads back to its own state.
    terms = [
        {_variable(step, row): leaving for row in layer.rows_of(state)}
        for state in range(len(layer.states))
    ]
    before = max(step - 1, 1)
    for row, transition in enumerate((arriving and model.layers[before - 1].transitions) or ()):
        variable = _variable(before, row)
        for state, probability in transition.probabilities():
            terms[state][variable] = terms[state].get(variable, 0) - arriving * probability
    for state, flow in enumerate(terms):
        side = start.get(state, 0) + spread / len(terms)
        yield from _sum(
            f"flow{step}_{state}", ((x, v) for v, x in flow.items()), f"= {_number(side)}"
        )


def _settling(model: DiscountedModel) -> DiscountedModel:
    """The settling model, whose policies are those with finite totals, in the user's signs."""
    from exactcmdp.solving.stationary.settling import Cycles, Settling  # which imports SciPy

    cycles = Cycles(model)
    if cycles.gaining is not None or not (settling := Settling(cycles)).is_possible:
        raise InputError("the optimum is infinite or there is none, which this LP cannot express")
    return settling.in_user_signs


def lines(model: Problem) -> Iterator[str]:
    model = model.for_solving()
    if isinstance(model, DiscountedModel) and model.discount == 1:
        model = _settling(model)
    budgets = model.require_budgets()
    meaning = "probability of a state and an action at a step"
    if isinstance(model, DiscountedModel):
        weighted = "discounted" if model.discount < 1 else "expected"
        meaning = f"{weighted} number of times that an action is played in a state"
    yield f"\\ exactcmdp-lp/1: each variable is the {meaning}\n"
    for step, layer in enumerate(model.layers, start=1):
        for row, action in enumerate(layer.actions):
            state = layer.states[layer.state_of[row]]
            yield from _legend(_variable(step, row), step=step, state=state, action=action)
    for i, constraint in enumerate(model.constraints):
        if constraint.name is not None:
            yield from _legend(f"budget{i}", constraint=constraint.name)
    yield "Minimize\n" if model.minimize else "Maximize\n"
    yield from _sum("reward", _total(layer.reward for layer in model.layers))
    yield "Subject To\n"
    for step in track(range(1, len(model.layers) + 1), "steps"):
        yield from _flow(model, step)
    for i, (constraint, budget) in enumerate(zip(model.constraints, budgets, strict=True)):
        bound = f"{'>=' if constraint.at_least else '<='} {_number(budget)}"
        yield from _sum(f"budget{i}", _total(layer.costs[i] for layer in model.layers), bound)
    yield "End\n"
