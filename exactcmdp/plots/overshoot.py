"""Each oracle's true cost against the budget, and how often it fails."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

from exactcmdp.plots import canvas
from exactcmdp.plots.canvas import Scale, log10

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

    from exactcmdp.studies.oracle_comparison import OracleComparison, OracleRow

_STYLES = {
    "worst": (canvas.RED, "^"),
    "best": (canvas.ORANGE, "v"),
    "structured": (canvas.GREEN, "s"),
    "simplex": (canvas.PURPLE, "D"),
    "lowest-index": (canvas.BLUE, "o"),
    "sweep": ("black", "+"),
    "highs": (canvas.SKY, "x"),
}
_LINEAR_MARGINS = 10  # costs further from B than this many margins get a logarithmic axis


class _Band(NamedTuple):
    """A row of cost panels and the row of rate panels under it.

    `swept` is what runs along x, "states" or "samples", or None to set the oracles side by side.
    """

    swept: str | None
    fixed: str
    rows: list["OracleRow"]


def plot_overshoot(result: "OracleComparison") -> "Figure":
    """For each perturbation, the true cost less B above the share of trials that fail.

    A marker is a median, and its bar reaches the least and the greatest cost. Where S was swept,
    it is drawn at the largest N; where N was, at the largest S.
    """
    kinds = list(dict.fromkeys(row.perturbation for row in result.rows))
    bands = _bands(result.rows)
    figure = canvas.new_figure(max(6.8, 3.3 * len(kinds) + 0.6), 4.6 * len(bands) + 0.6)
    grid = figure.subplots(
        2 * len(bands), len(kinds), sharey="row", squeeze=False, height_ratios=[2, 1] * len(bands)
    )
    for band, costs, rates in zip(bands, grid[::2], grid[1::2], strict=True):
        ends = [x for r in band.rows for x in (r.least_cost, r.greatest_cost, r.budget)]
        scale = Scale.fitting([x for x in ends if x is not None], origin=result.budget)
        for kind, above, below in zip(kinds, costs, rates, strict=True):
            _draw(above, below, [r for r in band.rows if r.perturbation == kind], band.swept, scale)
            title = "no perturbation" if kind == "none" else f"{kind} constants"
            above.set_title(f"{title}, {band.fixed}")
        margin = max(abs(scale(row.budget)) for row in band.rows)
        if 0 < _LINEAR_MARGINS * margin < max(map(abs, costs[0].get_ylim())):
            costs[0].set_yscale("symlog", linthresh=margin)
            costs[0].autoscale_view(scalex=False)
        costs[0].set_ylabel(Scale(scale.origin * 0, scale.exponent).label("true cost − B"))
        rates[0].set(ylabel="trials that fail", ylim=(-0.08, 1.2))
        rates[0].set_yticks([0, 0.5, 1], ["0%", "50%", "100%"])
    canvas.add_common_legend(figure, columns=5)
    return canvas.finished(figure)


def _bands(rows: Sequence["OracleRow"]) -> list[_Band]:
    states, samples = {row.states for row in rows}, {row.samples for row in rows if row.samples}
    S, N = max(states), max(samples, default=None)
    at_S, at_N = f"S = {S:,}", f"N = {'exact' if N is None else canvas.count_text(N)}"
    bands = []
    if len(states) > 1 and len({row.states for row in rows if row.samples == N}) == 1:
        if len(samples) == len(states):  # each S has its own N, as the theorem's is
            return [_Band("states", "N by S", [row for row in rows if row.samples])]
    elif len(states) > 1:
        bands.append(_Band("states", at_N, [row for row in rows if row.samples == N]))
    if len(samples) > 1:
        bands.append(_Band("samples", at_S, [r for r in rows if r.states == S and r.samples]))
    return bands or [_Band(None, f"{at_S}, {at_N}", [row for row in rows if row.samples == N])]


def _draw(
    above: "Axes", below: "Axes", rows: Sequence["OracleRow"], swept: str | None, scale: Scale
) -> None:
    oracles = list(dict.fromkeys(row.oracle for row in rows))
    for position, oracle in enumerate(oracles):
        own = [
            (log10(getattr(r, swept)) if swept else position, r) for r in rows if r.oracle == oracle
        ]
        own.sort(key=lambda entry: entry[0])
        colour, marker = _STYLES.get(oracle, (canvas.GREY, "."))
        # The oracles often agree, so markers are hollow and the first oracle is drawn on top.
        style = {"color": colour, "marker": marker, "fillstyle": "none", "zorder": 10 - position}
        solved = [(x, row) for x, row in own if row.median_cost is not None]
        x = [x for x, _ in solved]
        (line,) = above.plot(x, [scale(row.median_cost) for _, row in solved], label=oracle)
        line.set(linewidth=1.1, **style)
        least = [scale(row.least_cost) for _, row in solved]
        above.vlines(x, least, [scale(row.greatest_cost) for _, row in solved], colour, linewidth=1)
        shares = [row.failures / row.trials for _, row in own]
        if swept:
            below.plot([x for x, _ in own], shares, label=oracle)[0].set(linewidth=1.1, **style)
        else:
            below.bar_label(
                below.bar([position], shares, color=colour),
                [f"{own[0][1].failures}/{own[0][1].trials}"],
                fontsize=8,
            )
    above.axhline(0, color="black", linewidth=0.9, label="the budget B")
    above.axhline(
        scale(rows[0].budget), color=canvas.GREY, linestyle=":", label="B′, the LP's budget"
    )
    for axes in above, below:
        canvas.add_grid(axes)
        if swept:
            canvas.label_counts(axes, [getattr(row, swept) for row in rows])
        else:
            axes.set_xlim(-0.6, len(oracles) - 0.4)
            axes.set_xticks(range(len(oracles)), oracles, rotation=35, ha="right")
    above.tick_params(labelbottom=False)
    below.set_xlabel({"states": "states S", "samples": "samples N", None: ""}[swept])
