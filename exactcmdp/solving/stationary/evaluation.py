"""Exact evaluation of any stationary policy."""

from flint import fmpq

from exactcmdp.errors import InputError, quoted
from exactcmdp.model import DiscountedModel
from exactcmdp.policy.stationary import Plays, read_for
from exactcmdp.solving.solution import Evaluation
from exactcmdp.solving.stationary.bellman import Bellman
from exactcmdp.solving.stationary.methods import solve
from exactcmdp.solving.stationary.neighbourhood import values_of
from exactcmdp.solving.stationary.proved_solution import StateValues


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
    given = read_for(model, policy)
    if model.discount == 1:
        from exactcmdp.solving.stationary.chain import Chain  # which imports SciPy

        chain = Chain(model, given)
        return Evaluation.of(model, chain.totals, chain.values, solve)
    bellman, plays = Bellman(model.canonical()), given.plays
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
