"""Lemma 2's chain: the value vectors of the optimal policies, drawn as lines that never cross."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from exactcmdp import lemmas
from exactcmdp.arithmetic.rationals import to_fmpq
from exactcmdp.breakpoints.records import Frontier, Piece
from exactcmdp.breakpoints.sweep.vertices import swept_frontier
from exactcmdp.errors import InputError
from exactcmdp.lemmas.verdicts import Witness
from exactcmdp.model import Model, require_horizon
from exactcmdp.planning.evaluation import value_vectors
from exactcmdp.plots import canvas
from exactcmdp.plots.canvas import Scale
from exactcmdp.support import progress

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_MOST_PIECES = 24  # more lines than this cannot be told apart
_MOST_LABELS = 24


def plot_chain(model: Model, frontier: Frontier | None = None) -> "Figure":
    """Each piece's reward and cost vector, less the first piece's, over all the (step, state).

    Where Lemma 2 fails, its witness adds two lines that do cross. Pass `frontier` if it is already
    computed, with its values.
    """
    require_horizon(model, "a plot of the chain")
    constraint = model.require_one_constraint("a plot of the chain")
    figure = canvas.new_figure(7.4, 5.6)
    from matplotlib import cm, colormaps, colors

    pieces = (frontier or swept_frontier(model, values=True)).pieces
    if pieces is None:
        raise InputError("a plot of the chain needs the pieces: use frontier(model, values=True)")
    numbers = _spread(len(pieces))
    pairs = list(pieces[0].values)
    lines = [_columns(pieces[i]) for i in progress.track(numbers, "exact values")]
    witness = lemmas.check(model, verdicts_only=True).lemma2.witness
    for policy in witness.policies if witness else ():
        values = value_vectors(model, policy)
        lines.append([[values[pair][column] for pair in pairs] for column in (0, 1)])

    # Colours go by rank, since a perturbed model's breakpoints crowd together.
    palette = colors.ListedColormap(colormaps["viridis"](np.linspace(0, 0.85, len(pieces))))
    shades = cm.ScalarMappable(colors.Normalize(0.5, len(pieces) + 0.5), palette)
    panels = figure.subplots(2, 1, sharex=True)
    names = "objective" if model.minimize else "reward", canvas.name_text(constraint.name or "cost")
    marker = "o" if len(pairs) <= _MOST_LABELS else ""
    for column, axes in enumerate(panels):
        gains = [
            [to_fmpq(x) - to_fmpq(y) for x, y in zip(line[column], lines[0][column], strict=True)]
            for line in lines
        ]
        scale = Scale.fitting((x for line in gains for x in line), origin=0)
        heights = [[scale(x) for x in line] for line in gains]
        for i, line in zip(numbers, heights, strict=False):
            axes.plot(line, color=palette(i), marker=marker, markersize=3, linewidth=1.1)
        if witness:
            _draw_witness(axes, witness, ("reward", "cost")[column], pairs, heights[-2:])
        axes.set_ylabel(scale.label(f"{names[column]} above piece 1").replace(", in", ",\nin"))
        canvas.add_grid(axes)
    _label_entries(panels[1], pairs)
    shown = f"{len(numbers)} of " if len(numbers) < len(pieces) else ""
    noun = "piece" if len(pieces) == 1 else "pieces"
    panels[0].set_title(
        f"Value vectors of the optimal policies on {shown}{len(pieces):,} {noun} of λ"
    )
    ticks = [i + 1 for i in _spread(len(pieces), 6)]
    figure.colorbar(shades, ax=panels, ticks=ticks, aspect=35, label="piece, by increasing λ")
    if witness:
        canvas.add_common_legend(figure, 2)
    return canvas.finished(figure)


def _draw_witness(
    axes: "Axes",
    witness: Witness,
    column: str,
    pairs: Sequence[tuple[int, str]],
    lines: Sequence[Sequence[float]],
) -> None:
    """Draw the two policies that break Lemma 2, with rings at the entries that cross."""
    crossing = witness.crossing
    entries = crossing.entries if crossing and crossing.column == column else ()
    rings = [pairs.index((entry.step, entry.state)) for entry in entries]
    place = f"λ = {canvas.number_text(witness.lambda_)}".replace("= ≈", "≈ ")
    for k, (colour, dashes) in enumerate([(canvas.RED, "--"), (canvas.PURPLE, ":")]):
        axes.plot(lines[k], dashes, color=colour, label=f"witness at {place}: policy {k + 1}")
        axes.plot(rings, [lines[k][i] for i in rings], "o", color=colour, fillstyle="none")


def _spread(count: int, most: int = _MOST_PIECES) -> list[int]:
    """At most `most` evenly spaced indexes, with the first and the last."""
    return sorted({k * (count - 1) // (most - 1) for k in range(most)})


def _columns(piece: Piece) -> list[list[object]]:
    values = piece.values.values()
    return [[value.reward for value in values], [value.cost for value in values]]


def _label_entries(axes: "Axes", pairs: Sequence[tuple[int, str]]) -> None:
    if len(pairs) <= _MOST_LABELS:
        labels = [f"{step}, {canvas.name_text(state)}" for step, state in pairs]
        axes.set_xticks(range(len(pairs)), labels, rotation=45, ha="right", parse_math=False)
        axes.set_xlabel("step, state")
        return
    firsts = [i for i, (step, _) in enumerate(pairs) if not i or pairs[i - 1][0] != step]
    ticks = firsts[:: 1 + (len(firsts) - 1) // 12]
    axes.set_xticks(ticks, [str(pairs[i][0]) for i in ticks])
    axes.set_xlabel("the states of each step")
