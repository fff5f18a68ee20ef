"""Rounding error and the survival of the lemmas, against the bits of θ."""

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING

from exactcmdp.plots import canvas
from exactcmdp.plots.canvas import log10
from exactcmdp.studies.precision.runs import bits_text

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

    from exactcmdp.studies.precision.findings import PrecisionStudy
    from exactcmdp.studies.precision.runs import RoundedRun

_BASES = {"proved": "proved", "trials": "shown by trials", None: "enough for this draw"}
_VERDICTS = {
    True: ("holds", "o", canvas.GREEN),
    False: ("fails", "X", canvas.RED),
    None: ("undecided", "s", canvas.GREY),
}


def plot_precision(study: "PrecisionStudy") -> "Figure":
    """A column for each stage: the errors, the verdicts and, after trials, the failure rates.

    An error of exactly 0 has no place on the logarithmic axis, and is left out. A line joins two
    points only if they are one bit apart, since nothing is known of the bits between others.
    """
    has_trials = any(row.lemma1_trials for row in study.rows)
    heights = [3.0, 1.0, 1.5] if has_trials else [3.0, 1.0]
    figure = canvas.new_figure(8.6, sum(heights) + 1.2)
    grid = figure.subplots(len(heights), 2, sharex=True, sharey="row", height_ratios=heights)
    for panels, (stage, recommended) in zip(grid.T, study.recommended.items(), strict=True):
        rows = study.tried(stage)
        bits = [_bits(row.theta) for row in rows]
        _draw_errors(panels[0], bits, rows)
        if study.margins.budget_margin > 0:
            margin = log10(study.margins.budget_margin)
            panels[0].axhline(margin, color="black", linewidth=0.9, label="margin between B′ and B")
        _draw_verdicts(panels[1], bits, rows)
        if has_trials:
            _draw_rates(panels[2], bits, rows)
            delta = float(study.parameters.delta)
            panels[2].axhline(delta, color=canvas.GREY, linestyle=":", label="δ")
        advice = "no θ is recommended"
        if recommended is not None:
            enough = _bits(recommended.theta)
            amount = (
                f"θ ≈ 2^-{enough:.1f}" if recommended.bits is None else bits_text(recommended.theta)
            )
            advice = f"{amount}: {_BASES[recommended.basis]}"
            for axes in panels:
                axes.axvline(enough, color=canvas.GREEN, alpha=0.2, linewidth=7, zorder=0)
        panels[0].set_title(f"Rounding {stage} perturbing\n{advice}")
        panels[-1].set_xlabel("bits, −log₂ θ")
    canvas.label_as_powers(grid[0, 0], "y")
    grid[0, 0].set_ylabel("error in one draw (0 is not drawn)")
    if has_trials:
        grid[2, 0].set_ylabel("failure rate\nin fresh draws")
    canvas.add_common_legend(figure, columns=4)
    return canvas.finished(figure)


def _bits(theta: object) -> float:
    return -log10(theta) / math.log10(2)


def _draw_errors(axes: "Axes", bits: Sequence[float], rows: Sequence["RoundedRun"]) -> None:
    series = (
        ("a-priori bound", [row.bound for row in rows], "_--", canvas.GREY),
        ("measured error", [row.error for row in rows], "o-", canvas.BLUE),
        ("value lost", [row.value_lost for row in rows], "v-", canvas.ORANGE),
        ("budget overshoot", [row.overshoot for row in rows], "^-", canvas.RED),
    )
    for label, errors, style, colour in series:
        heights = [log10(x) if x is not None and x > 0 else math.nan for x in errors]
        _draw_series(axes, bits, heights, style, colour, label)
    canvas.add_grid(axes)


def _draw_series(
    axes: "Axes", bits: Sequence[float], ys: Sequence[float], style: str, colour: str, label: str
) -> None:
    points: list[tuple[float, float]] = []
    for b, y in zip(bits, ys, strict=True):
        if points and not math.isclose(b - points[-1][0], 1):
            points.append((math.nan, math.nan))  # which breaks the line
        points.append((b, y))
    x, y_values = zip(*points, strict=True)
    axes.plot(x, y_values, style, color=colour, markersize=4, linewidth=1.1, label=label)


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
    styles = {"the grade": ("s-", canvas.SKY), "Lemma 1": ("o-", canvas.PURPLE)}
    for what, (style, colour) in styles.items():
        if counts := [row.failure_counts[what] for row in rows if what in row.failure_counts]:
            low, high = ([float(count.interval[end]) for count in counts] for end in (0, 1))
            axes.vlines(bits, low, high, color=colour, linewidth=1)
            rates = [count.failures / count.trials for count in counts]
            label = f"{what} fails, in {counts[0].trials:,} draws"
            _draw_series(axes, bits, rates, style, colour, label)
    axes.set_ylim(-0.08, 1.08)
    canvas.add_grid(axes)
