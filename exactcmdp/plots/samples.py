"""The samples that a model needs, between the lower bound and the theorems."""

import math
from collections.abc import Iterator
from typing import TYPE_CHECKING

from exactcmdp.errors import InputError
from exactcmdp.plots import canvas
from exactcmdp.plots.canvas import count_text, log10, name_text, number_text

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

    from exactcmdp.studies.samples.answers import SampleNeeds, SampleSweep

_N_LABEL = "samples N of each (step, state, action)"
_SYMBOLS = {"horizon": "horizon H", "epsilon": "ε", "delta": "δ", "zeta": "ζ", "gamma": "γ"}
_MOST_TICKS = 8


def plot_samples(*results: "SampleNeeds | SampleSweep") -> "Figure":
    """One model's failure rate against N, or a sweep's N against what varies, on log axes.

    Several results get a panel each.
    """
    from exactcmdp.studies.samples.answers import SampleSweep

    if not results:
        raise InputError("plot_samples needs a result of samples_needed")
    figure = canvas.new_figure(max(7.2, 3.2 * len(results)), 5.2)
    are_sweeps = all(isinstance(result, SampleSweep) for result in results)
    (panels,) = figure.subplots(1, len(results), squeeze=False, sharey=are_sweeps)
    for axes, result in zip(panels, results, strict=True):
        if isinstance(result, SampleSweep):
            _draw_sweep(axes, result)
        else:
            _draw_rates(axes, result)
        canvas.add_grid(axes)
        if are_sweeps:
            axes.label_outer()
    canvas.add_common_legend(figure, columns=max(2, len(results)))
    return canvas.finished(figure)


def _marks(row: "SampleNeeds") -> Iterator[tuple[str, int | None, str, str]]:
    """Each N but the measured one, with its label, colour and line style."""
    yield "lower bound, for another model", row.worst_case_at_least, "black", "-."
    yield (
        "Theorem F certifies, median",
        row.adaptive.median if row.adaptive else None,
        canvas.GREEN,
        "-",
    )
    yield "enough by Theorem G", row.sufficient["counted"], canvas.ORANGE, "--"
    yield "enough by Theorem C", row.sufficient["sharp"], canvas.RED, "--"
    yield "enough by the repaired Theorem 1", row.sufficient["repaired"], canvas.PURPLE, ":"


def _draw_rates(axes: "Axes", result: "SampleNeeds") -> None:
    from exactcmdp.studies.samples.search import failure_interval

    found = result.measured
    for points, colour, fill in (
        (found.scouts, canvas.SKY, "none"),
        (found.points, canvas.BLUE, "full"),
    ):
        x, rates = [log10(p.N) for p in points], [p.failures / p.trials for p in points]
        label = f"{points[0].trials:,} trials, "
        label += "with a 99% interval" if points is found.points else "to find where to look"
        axes.plot(x, rates, "o", color=colour, fillstyle=fill, markersize=4, label=label)
    ends = zip(*(map(float, failure_interval(point)) for point in found.points), strict=True)
    axes.vlines([log10(point.N) for point in found.points], *ends, color=canvas.BLUE, linewidth=1)
    axes.axhline(float(result.parameters.delta), color=canvas.GREY, linestyle=":", label="δ")
    if found.N is not None:
        label = f"plug-in, measured: {count_text(found.N)}"
        axes.axvspan(*map(log10, found.interval), color=canvas.BLUE, alpha=0.15, linewidth=0)
        axes.axvline(log10(found.N), color=canvas.BLUE, linewidth=1, label=label)
    for name, N, colour, style in _marks(result):
        if N is not None:
            label = f"{name}: {count_text(N)}"
            axes.axvline(log10(N), color=colour, linestyle=style, linewidth=1.2, label=label)
    axes.set(xlabel=_N_LABEL, ylabel="failure rate of plug-in")
    axes.set_title("How many samples the model needs")
    canvas.label_as_powers(axes, "x")


def _draw_sweep(axes: "Axes", sweep: "SampleSweep") -> None:
    values = [row.at for row in sweep.rows]
    is_logarithmic = all(x is not None and not isinstance(x, str) and x > 0 for x in values)
    places = [log10(x) if is_logarithmic else i for i, x in enumerate(values)]
    found = [(x, row.measured) for x, row in zip(places, sweep.rows, strict=True) if row.measured.N]
    x, heights = [x for x, _ in found], [log10(measured.N) for _, measured in found]
    label = "plug-in, measured, with 95% intervals"
    axes.plot(x, heights, "o", color=canvas.BLUE, markersize=4, label=label, zorder=5)
    for place, measured in found:
        low, high = map(log10, measured.interval)
        axes.vlines(place, low, high, color=canvas.BLUE, zorder=5)
    if sweep.exponent is not None:
        middle, level = sum(x) / len(x), sum(heights) / len(x)
        line = [level + sweep.exponent * (place - middle) for place in x]
        axes.plot(x, line, color=canvas.BLUE, linewidth=1, label="the fitted power")
    for marks in zip(*map(_marks, sweep.rows), strict=True):
        if any(N for _, N, _, _ in marks):
            name, _, colour, style = marks[0]
            heights = [log10(N) if N else math.nan for _, N, _, _ in marks]
            axes.plot(places, heights, f".{style}", color=colour, linewidth=1.2, label=name)
    every = math.ceil(len(values) / _MOST_TICKS)
    ticks = [name_text(x) if isinstance(x, str) else number_text(x) for x in values]
    axes.set_xticks(places[::every], ticks[::every])
    axes.set(xlabel=_SYMBOLS.get(sweep.name, name_text(sweep.name)), ylabel=_N_LABEL)
    axes.set_title(f"Plug-in, measured:\n{sweep.exponent_text.replace('-', '−')}")
    canvas.label_as_powers(axes, "y")
