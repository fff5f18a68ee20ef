"""`solve` and `evaluate` for a finite horizon. Each loads only the code that it runs."""

from exactcmdp.model import Model
from exactcmdp.solving.solution import Evaluation, Solution, posed


def solve(model: Model, *, budget: object = None, method: str = "structured") -> Solution:
    """`exactcmdp.solve` for a finite horizon."""
    model = posed(model, budget, method)
    if method == "structured":
        from exactcmdp.solving.finite.structured import solve_structured

        return solve_structured(model)
    from exactcmdp.solving.finite.by_simplex import solve_by_simplex

    return solve_by_simplex(model)


def evaluate(model: Model, policy: object) -> Evaluation:
    """`exactcmdp.evaluate` for a finite horizon."""
    from exactcmdp.planning.evaluation import totals
    from exactcmdp.planning.policy_values import PolicyValues
    from exactcmdp.policy.arrays import as_policy

    given = as_policy(model, policy)
    return Evaluation.of(model, totals(model, given), PolicyValues(model, given), solve)
