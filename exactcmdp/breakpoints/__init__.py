"""The values of λ at which the optimal actions change, and the frontier that they trace."""

from exactcmdp.breakpoints.pareto import frontier

__all__ = ["frontier"]
