"""How often Lemmas 1 and 2 fail, against the number K of noise levels."""

from typing import TYPE_CHECKING

from exactcmdp.plots import canvas
from exactcmdp.plots.canvas import log10, number_text

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

    from exactcmdp.studies.lemma_rates import FailureCount, FailureRates

_SIDESTEP = 0.008  # the two lemmas' marks move apart by this share of the axis


def plot_failure_rates(rates: "FailureRates") -> "Figure":
    """Each lemma's failure rate against K, with its 95% interval, on logarithmic axes.

    Where no draw failed, a triangle marks the upper bound.
    """
    figure = canvas.new_figure(6.8, 4.2)
    axes = figure.subplots()
    rows = sorted(rates.rows, key=lambda row: row.parameters.K)
    places = [log10(row.parameters.K) for row in rows]
    step = _SIDESTEP * (places[-1] - places[0] or 1)
    _draw(axes, [x - step for x in places], [row.lemma1 for row in rows], "Lemma 1", canvas.BLUE)
    _draw(axes, [x + step for x in places], [row.lemma2 for row in rows], "Lemma 2", canvas.ORANGE)
    chosen, trials = rows[0].parameters, rows[0].lemma1.trials
    label = f"δ = {number_text(chosen.delta)}".replace("= ≈", "≈ ")
    axes.axhline(log10(chosen.delta), color=canvas.GREY, linestyle=":", label=label)
    noise = "" if chosen.perturbation is None else f" and {canvas.name_text(chosen.noise)}"
    axes.set(
        xlabel="levels of noise, K",
        ylabel="failure rate, with its 95% interval",
        title=f"How often the lemmas fail: {trials:,} draws at each K,\n"
        f"with {chosen.origin_text}{noise}",
    )
    axes.set_xlim(places[0] - 8 * step, places[-1] + 8 * step)
    canvas.label_counts(axes, (row.parameters.K for row in rows))
    axes.set_ylim(top=0.1)
    canvas.label_as_powers(axes, "y")
    canvas.add_grid(axes)
    canvas.add_common_legend(figure, columns=3)
    return canvas.finished(figure)


def _draw(
    axes: "Axes", places: list[float], counts: list["FailureCount"], name: str, colour: str
) -> None:
    failed = [(x, count) for x, count in zip(places, counts, strict=True) if count.failures]
    if failed:
        xs = [x for x, _ in failed]
        rates = [log10(count.failures) - log10(count.trials) for _, count in failed]
        axes.plot(xs, rates, "o-", color=colour, markersize=4, linewidth=1.1, label=name)
        low, high = ([log10(count.interval[end]) for _, count in failed] for end in (0, 1))
        axes.vlines(xs, low, high, color=colour, linewidth=1)
    for x, count in zip(places, counts, strict=True):
        if not count.failures:
            label = f"{name}: no failure, upper bound"
            axes.plot(
                x, log10(count.interval.upper), "v", color=colour, fillstyle="none", label=label
            )
