"""Asking an oracle, which may be anyone's code, and checking its answer."""

from collections.abc import Callable
from typing import Any, TypeAlias

from exactcmdp.errors import located
from exactcmdp.model import Model
from exactcmdp.planning.evaluation import totals
from exactcmdp.policy import Policy
from exactcmdp.policy.arrays import as_policy
from exactcmdp.solving.solution import Solution

AnyOracle: TypeAlias = Callable[[Model], Any]


def ask(oracle: AnyOracle, model: Model) -> Policy | None:
    """The oracle's policy at every (step, state), or None where it finds the model infeasible.

    The paper leaves the policy arbitrary where it never arrives. If the oracle leaves such a state
    out, it takes its first action.
    """
    answer = oracle(model)
    if isinstance(answer, Solution):
        answer = answer.policy
    if answer is None:
        return None
    with located("the oracle's answer"):
        given = as_policy(model, answer)
        given.on_rows(model)  # refuses a state or an action that the model lacks
        if len(given) == sum(len(layer.states) for layer in model.layers):
            return given
        totals(model, given)  # refuses a gap where the policy arrives
    first_actions = Policy.from_rows(model, (layer.starts[:-1] for layer in model.layers))
    return Policy({**first_actions, **given})
