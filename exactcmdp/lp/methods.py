"""`solve` and `evaluate` for a finite horizon. Each loads only the code that it runs."""

from typing import TypeVar

from exactcmdp.errors import InputError, quoted
from exactcmdp.lp.results import Evaluation, Solution
from exactcmdp.model import Model, Problem

METHODS = ("structured", "simplex")

_Problem = TypeVar("_Problem", bound=Problem)


def solve(model: Model, *, budget: object = None, method: str = "structured") -> Solution:
    """`exactcmdp.solve` for a finite horizon."""
    model = posed(model, budget, method)
    if method == "structured":
        from exactcmdp.lp.structured import solve_structured

        return solve_structured(model)
    from exactcmdp.lp.occupancy import solve_by_simplex

    return solve_by_simplex(model)


def posed(model: _Problem, budget: object, method: str) -> _Problem:
    """Check the arguments of `solve`, and give the model with the budgets to solve for."""
    if method not in METHODS:
        raise InputError(f"method: expected {' or '.join(METHODS)}, not {quoted(method)}")
    return (model if budget is None else model.with_budget(budget)).for_solving()


def evaluate(model: Model, policy: object) -> Evaluation:
    """`exactcmdp.evaluate` for a finite horizon."""
    from exactcmdp.planning.evaluation import totals
    from exactcmdp.planning.policy_values import PolicyValues
    from exactcmdp.policy_arrays import as_policy

    given = as_policy(model, policy)
    return Evaluation.of(model, totals(model, given), PolicyValues(model, given), solve)
