"""Rounding error and the survival of the lemmas, against the bits of θ."""

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING

from exactcmdp.plots import canvas
from exactcmdp.plots.canvas import log10

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

    from exactcmdp.studies.precision.results import PrecisionStudy
    from exactcmdp.studies.precision.runs import RoundedRun

_VERDICTS = {
    True: ("holds", "o", canvas.GREEN),
    False: ("fails", "X", canvas.RED),
    None: ("undecided", "s", canvas.GREY),
}


def plot_precision(study: "PrecisionStudy") -> "Figure":
    """A column for each stage: the errors, the verdicts and, after trials, Lemma 1's rate.

    An error of exactly 0 has no place on the logarithmic axis, and is left out.
    """
    has_trials = any(row.lemma1_trials for row in study.rows)
    heights = [3.0, 1.0, 1.5] if has_trials else [3.0, 1.0]
    figure = canvas.new_figure(8.6, sum(heights) + 1.2)
    grid = figure.subplots(len(heights), 2, sharex=True, sharey="row", height_ratios=heights)
    for panels, (stage, recommended) in zip(grid.T, study.recommended.items(), strict=True):
        rows = study.stage(stage)
        bits = [-log10(row.theta) / math.log10(2) for row in rows]
        _draw_errors(panels[0], bits, rows)
        margin = log10(study.margins.budget_margin)
        panels[0].axhline(margin, color="black", linewidth=0.9, label="margin between B′ and B")
        _draw_verdicts(panels[1], bits, rows)
        if has_trials:
            _draw_rates(panels[2], bits, rows)
        advice = "no θ tried will do"
        if recommended is not None:
            enough = bits[rows.index(recommended)]
            count = f"{round(enough, 1):g}"
            advice = f"{count} {'bit' if count == '1' else 'bits'} will do for this draw"
            for axes in panels:
                axes.axvline(enough, color=canvas.GREEN, alpha=0.2, linewidth=7, zorder=0)
        panels[0].set_title(f"Rounding {stage} perturbing\n{advice}")
        panels[-1].set_xlabel("bits, −log₂ θ")
    canvas.label_as_powers(grid[0, 0], "y")
    grid[0, 0].set_ylabel("error (0 is not drawn)")
    if has_trials:
        grid[2, 0].set_ylabel("share of draws\nwith Lemma 1")
    canvas.add_common_legend(figure, columns=4)
    return canvas.finished(figure)


def _draw_errors(axes: "Axes", bits: Sequence[float], rows: Sequence["RoundedRun"]) -> None:
    series = (
        ("a-priori bound", [row.bound for row in rows], "--", canvas.GREY),
        ("measured error", [row.error for row in rows], "o-", canvas.BLUE),
        ("value lost", [row.value_lost for row in rows], "v-", canvas.ORANGE),
        ("budget overshoot", [row.overshoot for row in rows], "^-", canvas.RED),
    )
    for label, errors, style, colour in series:
        heights = [log10(x) if x is not None and x > 0 else math.nan for x in errors]
        axes.plot(bits, heights, style, color=colour, markersize=4, linewidth=1.1, label=label)
    canvas.add_grid(axes)


def _draw_verdicts(axes: "Axes", bits: Sequence[float], rows: Sequence["RoundedRun"]) -> None:
    lines: dict[str, list[bool | None]] = {
        "Lemma 2": [row.lemma2 for row in rows],
        "Lemma 1": [row.lemma1 for row in rows],
        "feasible, ε-optimal": [row.epsilon_optimal for row in rows],
    }
    for level, verdicts in enumerate(lines.values()):
        for verdict, (label, marker, colour) in _VERDICTS.items():
            if x := [b for b, found in zip(bits, verdicts, strict=True) if found is verdict]:
                axes.plot(x, [level] * len(x), marker, color=colour, markersize=5.5, label=label)
    axes.set_yticks(range(len(lines)), list(lines))
    axes.set_ylim(-0.6, len(lines) - 0.4)
    canvas.add_grid(axes)


def _draw_rates(axes: "Axes", bits: Sequence[float], rows: Sequence["RoundedRun"]) -> None:
    tallies = [row.lemma1_trials for row in rows if row.lemma1_trials]
    bounds = [tally.interval for tally in tallies]
    low, high = [float(1 - b.upper) for b in bounds], [float(1 - b.lower) for b in bounds]
    axes.vlines(bits, low, high, color=canvas.PURPLE, linewidth=1)
    rates = [1 - tally.failures / tally.trials for tally in tallies]
    label = f"{tallies[0].trials:,} draws, with 95% intervals"
    axes.plot(bits, rates, "o-", color=canvas.PURPLE, markersize=4, linewidth=1.1, label=label)
    axes.set_ylim(-0.08, 1.08)
    canvas.add_grid(axes)
