"""The public planning functions. Each checks its model, and hands it to the code for its kind."""

import importlib
from typing import TYPE_CHECKING, Any

from exactcmdp.model import DiscountedModel, Problem, require_model

if TYPE_CHECKING:
    from exactcmdp.lp.results import Evaluation, Solution


def _function(name: str, model: Problem, finite_home: str) -> Any:
    require_model(model, name)
    home = "discounted" if isinstance(model, DiscountedModel) else finite_home
    return getattr(importlib.import_module(f"exactcmdp.{home}"), name)


def solve(model: Problem, *, budget: object = None, method: str = "structured") -> "Solution":
    """The exact optimum and a basic optimal policy, or a proof that no policy is feasible.

    `budget` replaces the model's. The method "simplex" runs a general exact simplex on the
    occupancy LP.

    >>> from exactcmdp import Row, build_model
    >>> arms = [Row("s", "bold", reward=1, cost=0.6), Row("s", "idle")]
    >>> result = solve(build_model(arms, horizon=1, initial="s", budget="1/2"))
    >>> result.value, result.multiplier, result.policy[1, "s"]
    (5/6, 5/3, {'bold': 5/6, 'idle': 1/6})
    """
    solution: Solution = _function("solve", model, "lp")(model, budget=budget, method=method)
    return solution


def evaluate(model: Problem, policy: object) -> "Evaluation":
    """Grade any policy exactly, beside the optimum. `.values` has its totals from every state.

    `policy` is a `Policy`, a mapping, a callable, a vector of actions or an array of probabilities.

    >>> from exactcmdp.examples import example1
    >>> grade = evaluate(example1(2), {(1, "start"): "a1", (2, "s1"): "a1", (2, "s2"): "a2"})
    >>> grade.value, grade.feasible, grade.values[2, "s1"]
    (1/2, True, Value(reward=1, cost=1))
    """
    evaluation: Evaluation = _function("evaluate", model, "lp")(model, policy)
    return evaluation


def frontier(model: Problem, *, values: bool = False) -> Any:
    """Every breakpoint of λ·reward − (1−λ)·cost with its ties, and the Pareto vertices.

    `values` adds `.pieces`: the policy and its value vectors between each two breakpoints. With
    several constraints, the result has the `.cells` of the weight simplex in place of breakpoints.
    """
    return _function("frontier", model, "breakpoints")(model, values=values)
