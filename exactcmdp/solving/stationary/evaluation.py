"""Exact evaluation of any stationary policy."""

from collections.abc import Mapping

from flint import fmpq

from exactcmdp.errors import InputError, quoted
from exactcmdp.model import DiscountedModel
from exactcmdp.model.build import TERMINAL_ACTION
from exactcmdp.policy.arrays import as_policy
from exactcmdp.policy.stationary import Plays, StationaryPolicy
from exactcmdp.solving.solution import Evaluation
from exactcmdp.solving.stationary.bellman import Bellman
from exactcmdp.solving.stationary.methods import solve
from exactcmdp.solving.stationary.neighbourhood import values_of
from exactcmdp.solving.stationary.proved_solution import StateValues


def _plays(model: DiscountedModel, policy: object) -> Plays:
    """Empty where the policy says nothing."""
    one_step = policy.one_step if isinstance(policy, StationaryPolicy) else as_policy(model, policy)
    given: dict[int, Mapping[int, fmpq]] = dict(one_step.on_rows(model)[0])
    layer = model.layer
    for state, row in enumerate(layer.starts[:-1]):
        if len(layer.rows_of(state)) == 1 and layer.actions[row] == TERMINAL_ACTION:
            given.setdefault(state, {row: fmpq(1)})  # the reader added it, so its user never saw it
    return [given.get(state, {}) for state in range(len(layer.states))]


def _covered(bellman: Bellman, plays: Plays) -> list[int]:
    """The states from which the policy has an action wherever it can go."""
    sources: list[list[int]] = [[] for _ in plays]
    for state, rows in enumerate(plays if bellman.follow else ()):
        for row in rows:
            for successor in bellman.model.transitions[row].successors:
                sources[successor].append(state)
    waiting = [state for state, rows in enumerate(plays) if not rows]
    lacking = set(waiting)
    while waiting:
        new = set(sources[waiting.pop()]) - lacking
        lacking |= new
        waiting += new
    return [state for state in range(len(plays)) if state not in lacking]


def evaluate(model: DiscountedModel, policy: object) -> Evaluation:
    """Grade any stationary policy exactly, beside the optimum.

    `.values[state]` leaves out the states from which the policy can reach one that it lacks.
    """
    bellman, plays = Bellman(model.canonical()), _plays(model, policy)
    for state in sorted(bellman.reached(plays)):
        if not plays[state]:
            name = quoted(model.layer.states[state])
            raise InputError(f"policy: it reaches state {name}, and has no action there")
    filled = [rows or {model.layer.starts[state]: fmpq(1)} for state, rows in enumerate(plays)]
    columns = values_of(bellman, filled)
    totals = model.user_signs([bellman.at_start(column) for column in columns])
    return Evaluation.of(
        model, totals, StateValues(model, columns, _covered(bellman, plays)), solve
    )
