"""What the plots share: their look, and axes for numbers that no float can hold."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import pairwise
from typing import TYPE_CHECKING, Literal

from flint import fmpq

from exactcmdp.arithmetic.rationals import to_fmpq
from exactcmdp.errors import import_extra
from exactcmdp.support.display import bit_size, decimal_text, exact_text, printable

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure
    from matplotlib.text import Text

# Okabe and Ito's colours, which stay apart under colour blindness.
BLUE, RED, GREEN, ORANGE, PURPLE, SKY = (
    "#0072B2",
    "#D55E00",
    "#009E73",
    "#E69F00",
    "#CC79A7",
    "#56B4E9",
)
GREY = "#666666"

_SUPERSCRIPTS = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")
_NAME_LENGTH = 30
_LETTERS_ON_AN_AXIS = 28


def new_figure(width: float, height: float) -> "Figure":
    import_extra("matplotlib", "plot")
    from exactcmdp.plots.figure import NotebookFigure

    return NotebookFigure(figsize=(width, height), layout="constrained")


def finished(figure: "Figure") -> "Figure":
    """Give every panel the common look, and keep matplotlib from reading text as TeX."""
    from matplotlib.text import Text

    for axes in figure.axes:
        axes.spines[["top", "right"]].set_visible(False)
        axes.set_axisbelow(True)
        axes.title.set_fontsize("medium")
        for label in (axes.title, axes.xaxis.label, axes.yaxis.label):
            _as_plain_text(label)
    legends = [*figure.legends, *filter(None, (axes.get_legend() for axes in figure.axes))]
    for legend in legends:
        for text in legend.findobj(Text):
            _as_plain_text(text)
    return figure


def _as_plain_text(text: "Text") -> None:
    text.set(parse_math=False, usetex=False)


def add_grid(axes: "Axes") -> None:
    axes.grid(color="#e6e6e6", linewidth=0.8)


def add_common_legend(figure: "Figure", columns: int) -> None:
    """One legend under all the panels, with each label once."""
    handles = {}
    for axes in figure.axes:
        for handle, label in zip(*axes.get_legend_handles_labels(), strict=True):
            handles[label] = handle
    figure.legend(
        handles.values(),
        handles,
        loc="outside lower center",
        ncols=columns,
        frameon=False,
        fontsize=9,
    )


def name_text(name: str) -> str:
    """A user's name, short enough for a label."""
    text = printable(name)
    return text if len(text) <= _NAME_LENGTH else f"{text[: _NAME_LENGTH - 1]}…"


def number_text(value: object) -> str:
    """A short fraction whole, and any other as a marked decimal."""
    return exact_text(value) if bit_size(value) <= 14 else decimal_text(value, 4)


def power_text(exponent: int) -> str:
    return f"10{str(exponent).translate(_SUPERSCRIPTS)}"


def count_text(count: int) -> str:
    """A count of any size.

    >>> count_text(128), count_text(10**6), count_text(4 * 10**6), count_text(2**70)
    ('128', '10⁶', '4·10⁶', '≈1.18·10²¹')
    """
    if count < 10_000:
        return str(count)
    exponent = len(exact_text(count)) - 1
    leading = decimal_text(fmpq(count, 10**exponent), 3)
    return power_text(exponent) if leading == "1" else f"{leading}·{power_text(exponent)}"


def log10(value: object) -> float:
    """The logarithm of a positive number of any size.

    >>> round(log10("1e-5000"), 6)
    -5000.0
    """
    exact = to_fmpq(value)
    return math.log10(int(exact.p)) - math.log10(int(exact.q))


def label_as_powers(axes: "Axes", which: Literal["x", "y"]) -> None:
    """Tick an axis whose coordinates are log10 of the numbers. Call it after drawing."""
    from matplotlib.ticker import FuncFormatter, MaxNLocator

    axis = axes.xaxis if which == "x" else axes.yaxis
    low, high = axes.get_xlim() if which == "x" else axes.get_ylim()
    if math.floor(high) - math.ceil(low) < 1:
        axes.set(**{f"{which}lim": (math.floor(low) - 0.05, math.ceil(high) + 0.05)})
    axis.set_major_locator(MaxNLocator(nbins=7, integer=True, steps=[1, 2, 5, 10]))
    axis.set_major_formatter(FuncFormatter(lambda exponent, _: power_text(round(exponent))))


def label_counts(axes: "Axes", counts: Iterable[int]) -> None:
    """Tick an x axis of log10 coordinates at these counts, if their labels have room."""
    ticks = sorted(set(counts))
    places, labels = [log10(count) for count in ticks], [count_text(count) for count in ticks]
    room = (places[-1] - places[0]) * max(map(len, labels)) / _LETTERS_ON_AN_AXIS
    if all(right - left >= room for left, right in pairwise(places)):
        axes.set_xticks(places, labels)
    else:
        label_as_powers(axes, "x")


@dataclass(frozen=True)
class Scale:
    """Draws x at (x − origin)/10^exponent. The subtraction is exact, so tiny gaps survive it.

    >>> scale = Scale.fitting(["1", f"1.{'0' * 399}3"])
    >>> scale(f"1.{'0' * 399}3"), scale.label("cost")
    (3.0, 'cost − 1, in units of 10⁻⁴⁰⁰')
    """

    origin: fmpq
    exponent: int

    @classmethod
    def fitting(cls, values: Iterable[object], origin: object = None) -> "Scale":
        exact = [to_fmpq(value) for value in values]
        if origin is None:
            low, high = min(exact), max(exact)
            origin = low if 0 < 1000 * (high - low) < abs(low) else 0
        zero = to_fmpq(origin)
        size = max(abs(value - zero) for value in exact)
        exponent = math.floor(log10(size)) if size else 0
        return cls(zero, 0 if -3 <= exponent <= 4 else exponent)

    def __call__(self, value: object) -> float:
        return float((to_fmpq(value) - self.origin) / fmpq(10) ** self.exponent)

    def label(self, name: str) -> str:
        if self.origin:
            shift = number_text(abs(self.origin))
            name += f" {'−' if self.origin > 0 else '+'} {f'({shift})' if '≈' in shift else shift}"
        return f"{name}, in units of {power_text(self.exponent)}" if self.exponent else name
