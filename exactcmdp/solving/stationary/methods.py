"""`solve` for a model without a horizon."""

from exactcmdp.model import DiscountedModel
from exactcmdp.solving.solution import posed
from exactcmdp.solving.stationary.bellman import Bellman
from exactcmdp.solving.stationary.by_simplex import solve_by_simplex
from exactcmdp.solving.stationary.proved_solution import DiscountedSolution
from exactcmdp.solving.stationary.structured import solve_structured


def solve(
    model: DiscountedModel, *, budget: object = None, method: str = "structured"
) -> DiscountedSolution:
    """The exact optimum and a stationary basic policy, or a proof that no policy is feasible.

    >>> from exactcmdp import Row, build_model
    >>> arms = [Row("s", "bold", 1, 1, {"s": 1}), Row("s", "idle", next={"s": 1})]
    >>> result = solve(build_model(arms, discount="9/10", initial="s", budget=4))
    >>> result.value, result.policy["s"]
    (4, {'bold': 2/5, 'idle': 3/5})
    """
    model = posed(model, budget, method)
    optimise = solve_structured if method == "structured" else solve_by_simplex
    if model.discount == 1:
        from exactcmdp.solving.stationary.totals import solve_totals  # which imports SciPy

        return solve_totals(model, optimise)
    return DiscountedSolution.proved(model, optimise(Bellman(model.canonical())))
