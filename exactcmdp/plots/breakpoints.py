"""The λ breakpoints before and after perturbing, with the largest split magnified."""

from bisect import bisect_left
from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

from flint import fmpq

from exactcmdp.arithmetic.rationals import to_fmpq
from exactcmdp.breakpoints.sweep.vertices import swept_frontier
from exactcmdp.breakpoints.sweep.windows import breakpoint_enclosures
from exactcmdp.model import Model, require_horizon
from exactcmdp.plots import canvas
from exactcmdp.plots.canvas import Scale
from exactcmdp.plots.weight_simplex import plot_cells
from exactcmdp.support.display import decimal_text

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure


class _Split(NamedTuple):
    """A λ of the first model, and the breakpoints of the second that lie close to it."""

    origin: fmpq
    pieces: list[fmpq]

    @property
    def reach(self) -> fmpq:
        return max((abs(piece - self.origin) for piece in self.pieces), default=fmpq(0))


def plot_breakpoints(before: Model, after: Model) -> "Figure":
    """Every breakpoint of a model and of its perturbed form, and a close-up of one that splits."""
    for model in (before, after):
        require_horizon(model, "a plot of breakpoints")
    if len(before.constraints) > 1:
        return plot_cells(before, after)
    figure = canvas.new_figure(6.8, 4.4)
    (old, old_blur), (new, new_blur) = _midpoints(before), _midpoints(after)
    split = _largest_split(old, new)
    if split.pieces and 1000 * max(old_blur, new_blur) > split.reach:
        # The enclosures are too wide to show this split, so pay for the exact values.
        old, new = _exact(before), _exact(after)
        split = _largest_split(old, new)

    whole, close = figure.subplots(2, 1) if split.pieces else (figure.subplots(), None)
    _draw_rugs(whole, [float(x) for x in old], [float(x) for x in new])
    whole.set(xlim=(-0.02, 1.02), xlabel="λ", title="Breakpoints of λ·reward − (1−λ)·cost")
    if close is None:
        figure.set_figheight(2.4)
    else:
        whole.axvspan(
            float(split.origin) - 0.012, float(split.origin) + 0.012, color="#fbe9a7", zorder=0
        )
        _draw_close_up(close, split, split.origin in old)
    return canvas.finished(figure)


def _midpoints(model: Model) -> tuple[list[fmpq], fmpq]:
    """Approximate breakpoints, and a bound on how far each may be from the exact one."""
    enclosures = [
        (fmpq(*low.as_integer_ratio()), fmpq(*high.as_integer_ratio()))
        for low, high in breakpoint_enclosures(model)
    ]
    widest = max((high - low for low, high in enclosures), default=fmpq(0))
    return sorted((low + high) / 2 for low, high in enclosures), widest


def _exact(model: Model) -> list[fmpq]:
    return [to_fmpq(point.lambda_) for point in swept_frontier(model).breakpoints]


def _largest_split(old: Sequence[fmpq], new: Sequence[fmpq]) -> _Split:
    # A tie at λ = 0 or 1 is no breakpoint, but it splits into some just the same.
    origins = sorted({fmpq(0), *old, fmpq(1)})
    splits = [_Split(origin, []) for origin in origins]
    for piece in new:
        right = min(max(bisect_left(origins, piece), 1), len(origins) - 1)
        for index in (right - 1, right):
            # Ties that lasted over an interval leave breakpoints far from any old one.
            if 20 * abs(piece - origins[index]) < origins[right] - origins[right - 1]:
                splits[index].pieces.append(piece)
    inner = [split for split in splits[1:-1] if len(split.pieces) > 1]
    return max(inner or splits, key=lambda split: (len(split.pieces), split.reach))


def _draw_rugs(axes: "Axes", old: Sequence[float], new: Sequence[float]) -> None:
    for level, places, colour in ((1, old, canvas.BLUE), (0, new, canvas.RED)):
        width = 1.6 if len(places) <= 100 else 0.5
        axes.vlines(places, level - 0.3, level + 0.3, color=colour, linewidth=width)
    axes.set_yticks([1, 0], [f"before: {len(old):,}", f"after: {len(new):,}"])
    axes.set_ylim(-0.5, 1.5)
    axes.tick_params(axis="y", length=0)
    axes.spines["left"].set_visible(False)


def _draw_close_up(axes: "Axes", split: _Split, was_breakpoint: bool) -> None:
    scale = Scale.fitting(split.pieces, origin=split.origin)
    places = [scale(piece) for piece in split.pieces]
    _draw_rugs(axes, [0.0] if was_breakpoint else [], places)
    if was_breakpoint and len(places) <= 40:
        for place in places:
            axes.plot([0, place], [0.7, 0.3], color=canvas.GREY, linewidth=0.6, linestyle=":")
    reach = 1.1 * max(map(abs, places)) or 1.0
    axes.set(
        xlim=(-reach, reach),
        xlabel=Scale(fmpq(0), scale.exponent).label("λ − λ₀"),
        title=f"Magnified around λ₀ = {decimal_text(split.origin, 4)}".replace("= ≈", "≈ "),
        facecolor="#fffbea",
    )
