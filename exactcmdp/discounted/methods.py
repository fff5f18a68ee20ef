"""`solve` for a discounted model."""

from exactcmdp.discounted.occupancy import solve_by_simplex
from exactcmdp.discounted.results import DiscountedSolution
from exactcmdp.discounted.structured import solve_structured
from exactcmdp.errors import InputError, quoted
from exactcmdp.lp import METHODS
from exactcmdp.model import DiscountedModel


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
    if method not in METHODS:
        raise InputError(f"method: expected {' or '.join(METHODS)}, not {quoted(method)}")
    model = (model if budget is None else model.with_budget(budget)).for_solving()
    return solve_structured(model) if method == "structured" else solve_by_simplex(model)
