"""The values of λ at which the optimal actions change, and the frontier that they trace.

docs/glossary.md defines this package's words: line, point, piece, window, quotient and cell.
"""

from typing import TYPE_CHECKING

from exactcmdp.support.lazy import lazy_names

if TYPE_CHECKING:
    from exactcmdp.breakpoints.at_weight import optimal_at as optimal_at
    from exactcmdp.breakpoints.finite import frontier as frontier

lazy_names(__name__, {"at_weight": "optimal_at", "finite": "frontier"})
