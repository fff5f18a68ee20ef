"""Discounted constrained MDPs: totals are E[Σₜ γᵗ⁻¹·rₜ], and optimal policies are stationary."""

from typing import TYPE_CHECKING

from exactcmdp.lazy import lazy_names

if TYPE_CHECKING:
    from exactcmdp.discounted.evaluation import evaluate as evaluate
    from exactcmdp.discounted.methods import solve as solve
    from exactcmdp.discounted.pareto import frontier as frontier

lazy_names(__name__, {"evaluation": "evaluate", "methods": "solve", "pareto": "frontier"})
