"""The success rate of Algorithm 1 against the number of samples."""

from typing import TYPE_CHECKING

from exactcmdp.plots import canvas
from exactcmdp.plots.canvas import count_text, log10, number_text

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from exactcmdp.studies.learning_curve import LearningCurve


def plot_success(curve: "LearningCurve") -> "Figure":
    """The rate at each N with its 95% interval, and the N needed beside the theorem's."""
    figure = canvas.new_figure(6.8, 4.2)
    axes = figure.subplots()
    sampled = [row for row in curve.rows if row.N is not None]
    if sampled:
        rates = [(row.success_rate, row.interval) for row in sampled]
        axes.errorbar(
            [log10(row.N) for row in sampled],
            [float(rate) for rate, _ in rates],
            [
                [float(rate - bounds.lower) for rate, bounds in rates],
                [float(bounds.upper - rate) for rate, bounds in rates],
            ],
            fmt="o-",
            color=canvas.BLUE,
            markersize=4,
            elinewidth=1,
            capsize=2.5,
            label=f"{sampled[0].trials:,} trials each, with 95% intervals",
        )
    for row in curve.rows[len(sampled) :]:
        rate = float(row.success_rate)
        axes.axhline(rate, color=canvas.ORANGE, zorder=1, label="with the true model as estimate")
    target = 1 - curve.parameters.delta
    label = f"1 − δ = {number_text(target)}".replace("= ≈", "≈ ")
    axes.axhline(float(target), color=canvas.GREY, linestyle=":", label=label)
    marks = (
        ("N needed", curve.needed_N, canvas.GREEN),
        ("theorem's N", curve.theorem_N, canvas.RED),
    )
    for name, N, colour in marks:
        if N is not None:
            axes.axvline(log10(N), color=colour, linestyle="--", label=f"{name}: {count_text(N)}")
    axes.set(
        ylim=(-0.04, 1.04),
        xlabel="samples N of each (step, state, action)",
        ylabel="success rate",
        title="How often the learned policy is feasible and ε-optimal",
    )
    canvas.label_as_powers(axes, "x")
    canvas.add_grid(axes)
    canvas.add_common_legend(figure, columns=2)
    return canvas.finished(figure)
