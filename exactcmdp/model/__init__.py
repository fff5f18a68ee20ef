"""Constrained MDPs: immutable, validated and exact."""

from exactcmdp.arithmetic.column import Column
from exactcmdp.model.build import build_model
from exactcmdp.model.data import Constraint, Distribution, Layer, Model, PerConstraint, Problem, Row
from exactcmdp.model.discounted import Built, DiscountedModel, require_horizon, require_model

__all__ = [
    "Built",
    "Column",
    "Constraint",
    "DiscountedModel",
    "Distribution",
    "Layer",
    "Model",
    "PerConstraint",
    "Problem",
    "Row",
    "build_model",
    "require_horizon",
    "require_model",
]
