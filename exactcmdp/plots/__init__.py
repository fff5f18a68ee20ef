"""Figures. Each function returns a matplotlib `Figure`, and none touches pyplot's state.

matplotlib comes with the `plot` extra, and is imported when the first figure is made.
"""

from exactcmdp.plots.bits import plot_precision
from exactcmdp.plots.breakpoints import plot_breakpoints
from exactcmdp.plots.chain import plot_chain
from exactcmdp.plots.failure_rates import plot_failure_rates
from exactcmdp.plots.files import save_figure
from exactcmdp.plots.overshoot import plot_overshoot
from exactcmdp.plots.pareto import plot_frontier
from exactcmdp.plots.samples import plot_samples
from exactcmdp.plots.success import plot_success
from exactcmdp.plots.weight_simplex import plot_cells

__all__ = [
    "plot_breakpoints",
    "plot_cells",
    "plot_chain",
    "plot_failure_rates",
    "plot_frontier",
    "plot_overshoot",
    "plot_precision",
    "plot_samples",
    "plot_success",
    "save_figure",
]
