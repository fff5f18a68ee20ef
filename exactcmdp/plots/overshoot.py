"""How far each oracle's true cost lands from the budget that it was given."""

import math
from collections.abc import Sequence
from statistics import NormalDist
from typing import TYPE_CHECKING

from exactcmdp.plots import canvas
from exactcmdp.plots.canvas import log10, number_text

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

    from proofs_checks.example1 import OracleComparison, OracleRow

# Large-sample limits on Example 1, derived in docs/example1.md.
_WORST = 1 / math.sqrt(2 * math.pi)
_BLIND = NormalDist().inv_cdf(3 / 4) / 2

_STYLES = {
    "worst": (canvas.RED, "^"),
    "best": (canvas.ORANGE, "v"),
    "structured": (canvas.GREEN, "s"),
    "simplex": (canvas.PURPLE, "D"),
    "lowest-index": (canvas.BLUE, "o"),
    "highs": (canvas.SKY, "x"),
}


def plot_overshoot(result: "OracleComparison") -> "Figure":
    """The median of |true cost − B′| for each oracle, with a column for each perturbation.

    One row sweeps S at the largest N, and one sweeps N at the largest S, where those were swept.
    An error of exactly 0 has no place on the logarithmic axis, and is left out.
    """
    states = {row.states for row in result.rows}
    samples = {row.samples for row in result.rows if row.samples}
    S, N = max(states), max(samples, default=None)
    sweeps = []
    if len(states) > 1 or len(samples) < 2:
        fixed = f"N = {'exact' if N is None else canvas.count_text(N)}"
        sweeps.append((True, fixed, [row for row in result.rows if row.samples == N]))
    if len(samples) > 1:
        rows = [row for row in result.rows if row.states == S and row.samples]
        sweeps.append((False, f"S = {S:,}", rows))
    kinds = list(dict.fromkeys(row.perturbation for row in result.rows))

    figure = canvas.new_figure(max(6.8, 3.2 * len(kinds) + 0.6), 3.1 * len(sweeps) + 0.9)
    grid = figure.subplots(len(sweeps), len(kinds), sharey="row", squeeze=False)
    for panels, (by_states, fixed, rows) in zip(grid, sweeps, strict=True):
        for axes, kind in zip(panels, kinds, strict=True):
            _draw(axes, [row for row in rows if row.perturbation == kind], by_states, result)
            title = "no perturbation" if kind == "none" else f"{kind} constants"
            axes.set_title(f"{title}, {fixed}")
        canvas.label_as_powers(panels[0], "y")
        panels[0].set_ylabel("median |true cost − B′|")
    canvas.add_common_legend(figure, columns=5)
    return canvas.finished(figure)


def _draw(
    axes: "Axes", rows: Sequence["OracleRow"], by_states: bool, result: "OracleComparison"
) -> None:
    def swept(row: "OracleRow") -> int:
        return row.states if by_states else row.samples or 1

    rows = sorted(rows, key=swept)
    for position, oracle in enumerate(dict.fromkeys(row.oracle for row in rows)):
        shown = [row for row in rows if row.oracle == oracle and row.median_error]
        colour, marker = _STYLES.get(oracle, (canvas.GREY, "."))
        x, y = [log10(swept(r)) for r in shown], [log10(r.median_error) for r in shown]
        (line,) = axes.plot(x, y, color=colour, marker=marker, linewidth=1.1, label=oracle)
        # The oracles often agree, so markers are hollow and the first oracle is drawn on top.
        line.set(fillstyle="none", zorder=10 - position)
    margin = abs(result.budget - rows[0].budget)
    axes.axhline(log10(margin), color="black", linewidth=0.9, label=f"margin {number_text(margin)}")

    ends = [(row.states, row.samples, log10(swept(row))) for row in (rows[0], rows[-1])]
    if result.is_example1 and rows[0].samples and ends[0] != ends[1]:
        for factor, power, root, style in ((_WORST, 1, "√(S/N)", "--"), (_BLIND, 0, "√(1/N)", ":")):
            y = [math.log10(factor) + (power * log10(S) - log10(N)) / 2 for S, N, _ in ends]
            label = f"{factor:.2f}·{root}"
            axes.plot([x for *_, x in ends], y, style, color=canvas.GREY, zorder=1, label=label)
    canvas.label_counts(axes, [swept(row) for row in rows])
    axes.set_xlabel("states S" if by_states else "samples N")
    canvas.add_grid(axes)
