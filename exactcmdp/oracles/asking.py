"""Asking an oracle, which may be anyone's code, and checking its answer."""

from collections.abc import Callable
from typing import Any, TypeAlias

from exactcmdp.errors import located
from exactcmdp.model import DiscountedModel, Problem
from exactcmdp.policy import Policy
from exactcmdp.policy.arrays import as_policy
from exactcmdp.policy.mixture import AnyPolicy, Mixture
from exactcmdp.policy.stationary import StationaryPolicy
from exactcmdp.solving.by_kind import totals
from exactcmdp.solving.solution import Solution

AnyOracle: TypeAlias = Callable[[Any], Any]


def ask(oracle: AnyOracle, model: Problem) -> "AnyPolicy | None":
    """The oracle's policy at every (step, state), or None where it finds the model infeasible.

    The paper leaves the policy arbitrary where it never arrives. If the oracle leaves such a state
    out, it takes its first action. So does each policy of a mixture.
    """
    answer = oracle(model)
    if isinstance(answer, Solution):
        answer = answer.policy
    if answer is None:
        return None
    with located("the oracle's answer"):
        if isinstance(answer, Mixture):
            return Mixture(answer.map(lambda part: _completed(model, part)), answer.weights)
        return _completed(model, answer)


def _completed(model: Problem, answer: object) -> Policy | StationaryPolicy:
    given = as_policy(model, answer)
    given.on_rows(model)  # refuses a state or an action that the model lacks
    if len(given) < sum(len(layer.states) for layer in model.layers):
        totals(model, _of_its_kind(model, given))  # refuses a gap where the policy arrives
        first_actions = Policy.from_rows(model, (layer.starts[:-1] for layer in model.layers))
        given = Policy({**first_actions, **given})
    if not isinstance(model, DiscountedModel):
        return given
    (plays,) = given.on_rows(model)
    return StationaryPolicy(model, [plays[state] for state in range(model.state_count)])


def _of_its_kind(model: Problem, given: Policy) -> object:
    """The policy in the form that the model takes: by state alone if it has no horizon."""
    if isinstance(model, DiscountedModel):
        return {state: actions for (_, state), actions in given.items()}
    return given
