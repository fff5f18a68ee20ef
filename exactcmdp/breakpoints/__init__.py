"""The values of λ at which the optimal actions change, and the frontier that they trace.

A *row* is one action of one state at one step. The words of this package are:

line      Under a fixed policy for the later steps, a row's score λR − (1−λ)C is linear in λ. It is
          kept as λT − C with the slope T = R + C, in which the paper's noise cancels.
point     λ = 0, λ = 1, or a breakpoint: a λ where some state's optimal rows change.
piece     The interval between two neighbouring points. A step's pieces are those of the next step,
          cut again wherever its own best lines cross. On a piece, one policy is optimal throughout.
window    A run of neighbouring pieces, few enough for all their lines to be held in memory.
quotient  The model in which rows and states that behave alike are merged into one.
"""

from typing import TYPE_CHECKING

from exactcmdp.support.lazy import lazy_names

if TYPE_CHECKING:
    from exactcmdp.breakpoints.at_weight import optimal_at as optimal_at
    from exactcmdp.breakpoints.finite import frontier as frontier

lazy_names(__name__, {"at_weight": "optimal_at", "finite": "frontier"})
