"""Planning oracles for Algorithm 1. Each takes a model and returns a policy, or None if infeasible.

All but HiGHS return an exactly optimal solution of the model's LP. They differ in which one.
"""

from collections.abc import Callable, Mapping
from types import MappingProxyType
from typing import TypeAlias

from exactcmdp.model import Model, Problem
from exactcmdp.oracles.highs import highs
from exactcmdp.oracles.lowest_index import lowest_index_policy
from exactcmdp.oracles.optimal_face import optimal_face
from exactcmdp.oracles.sweep import sweep_policy
from exactcmdp.policy import Policy
from exactcmdp.solving.by_kind import solve

Oracle: TypeAlias = Callable[[Model], Policy | None]


def structured(model: Model) -> Policy | None:
    """The toolkit's default solver."""
    return solve(model).policy


def simplex(model: Problem) -> Policy | None:
    """The general exact simplex on LP (3). Its own pivots settle every tie, and no float does."""
    if not isinstance(model, Model):
        return solve(model, method="simplex").policy
    from exactcmdp.solving.finite.by_simplex import solve_by_simplex

    return solve_by_simplex(model.for_solving(), floats_break_ties=False).policy


def lowest_index(model: Model) -> Policy | None:
    """Of all optimal solutions, the one that plays the earliest actions at the earliest states.

    It never compares probabilities to break a tie, so it cannot exploit sampling error.
    """
    model.require_one_constraint("the lowest-index oracle")
    face = optimal_face(model)
    return None if face is None else lowest_index_policy(face)


def sweep(model: Model) -> Policy | None:
    """The optimal solution at which a fixed walk through the tied policies meets the budget."""
    model.require_one_constraint("the sweep oracle")
    return sweep_policy(model.canonical())


ORACLES: Mapping[str, Oracle] = MappingProxyType(
    {
        "structured": structured,
        "simplex": simplex,
        "lowest-index": lowest_index,
        "sweep": sweep,
        "highs": highs,
    }
)
