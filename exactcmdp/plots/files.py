"""Saving a figure."""

import io
import os
from pathlib import Path
from typing import TYPE_CHECKING

from exactcmdp.errors import InputError, import_extra
from exactcmdp.support.files import write_whole

if TYPE_CHECKING:
    from matplotlib.figure import Figure

# Each format's metadata, less the date, so that the same figure gives the same bytes.
_FORMATS: dict[str, dict[str, None]] = {
    "png": {"Software": None},
    "svg": {"Date": None, "Creator": None},
    "pdf": {"CreationDate": None},
}
_DOTS_PER_INCH = 150


def figure_format(path: str | os.PathLike[str]) -> str:
    ending = Path(path).suffix[1:].lower()
    if ending not in _FORMATS:
        raise InputError(
            f"cannot write {os.fspath(path)}: a plot's name ends in .png, .svg or .pdf"
        )
    return ending


def rendered(figure: "Figure", ending: str, dots_per_inch: int = _DOTS_PER_INCH) -> bytes:
    content = io.BytesIO()
    with import_extra("matplotlib", "plot").rc_context({"svg.hashsalt": "exactcmdp"}):
        figure.savefig(content, format=ending, dpi=dots_per_inch, metadata=_FORMATS[ending])
    return content.getvalue()


def save_figure(figure: "Figure", path: str | os.PathLike[str]) -> None:
    """Write a .png, .svg or .pdf file, whole or not at all."""
    write_whole(path, rendered(figure, figure_format(path)))
