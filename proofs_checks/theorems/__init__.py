"""Theorems A to D, which the paper does not contain. docs/theorems.md has their written proofs."""

from proofs_checks.theorems import theorem_a, theorem_b, theorem_c, theorem_d
from proofs_checks.theorems.least_grid import failure_probability, least_grid

CLAIMS = (theorem_a.CLAIM, theorem_b.CLAIM, theorem_c.CLAIM, theorem_d.CLAIM)

__all__ = ["CLAIMS", "failure_probability", "least_grid"]
