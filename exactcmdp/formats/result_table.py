"""A table of results as CSV or LaTeX, in which text stays text."""

import csv
import io
import os
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from fractions import Fraction
from pathlib import Path
from typing import Protocol, TypeAlias, TypeVar

from exactcmdp.errors import InputError, located
from exactcmdp.formats.table.cells import name_cell
from exactcmdp.formats.text import PathLike
from exactcmdp.support.display import decimal_text, exact_text
from exactcmdp.support.files import require_writable, write_whole

Cell: TypeAlias = str | bool | int | Fraction | None
TableRow: TypeAlias = Mapping[str, Cell]  # by the column's name

_CSV_DIGITS, _LATEX_DIGITS = 17, 4
_LATEX_WHOLE_BELOW = 10**9
_TEXT = {
    **{character: f"\\{character}" for character in "&%$#_{}"},
    # Braces keep a preceding `\\` from taking these as its option.
    **{character: f"{{{character}}}" for character in "[*"},
    "\\": r"\textbackslash{}",
    "^": r"\textasciicircum{}",
    "~": r"\textasciitilde{}",
    '"': "''",
}
_MATHS = {
    **{character: character for character in "<>|"},
    **dict(
        zip(
            "≤≥≠≈−·×∪∩′",
            [r"\le", r"\ge", r"\ne", r"\approx", r"-", r"\cdot", r"\times", r"\cup", r"\cap", r"'"],
            strict=True,
        )
    ),
    "ε": r"\varepsilon",
    "ς": r"\varsigma",
    "λ": r"\lambda",  # Unicode spells it "lamda"
    "Λ": r"\Lambda",
    **{x: "\\" + unicodedata.name(x).split()[-1].lower() for x in "αβγδζηθμπρστφ"},
    **{x: "\\" + unicodedata.name(x).split()[-1].title() for x in "ΔΘΠΣ"},
    **{x: f"_{unicodedata.digit(x)}" for x in "₀₁₂₃₄₅₆₇₈₉"},
    **{x: f"^{unicodedata.digit(x)}" for x in "⁰¹²³⁴⁵⁶⁷⁸⁹"},
}
_ESCAPES = str.maketrans(_TEXT | {x: f"${maths}$" for x, maths in _MATHS.items()})


class Tabled(Protocol):
    def table_rows(self) -> Sequence[TableRow]: ...


_Result = TypeVar("_Result", bound=Tabled)


def require_table(path: PathLike | None) -> None:
    """Refuse before a study what `with_table` could not write after it."""
    if path is None:
        return
    with located("table"):
        require_writable(path)
        if Path(path).suffix.lower() not in (".csv", ".tex"):
            raise InputError(f"cannot write {os.fspath(path)}: the name must end in .csv or .tex")


def with_table(result: _Result, path: PathLike | None) -> _Result:
    """The result, after its main table is written to `path`, if there is one."""
    if path is not None:
        rows = result.table_rows()
        headers, lines = list(rows[0]), [list(row.values()) for row in rows]
        form = csv_text if Path(path).suffix.lower() == ".csv" else _latex_table
        write_whole(path, form(headers, lines))
    return result


def csv_text(headers: Sequence[str], lines: Iterable[Sequence[Cell]]) -> str:
    """None is an empty cell, and a fraction a decimal. No cell is a formula to a spreadsheet.

    >>> print(csv_text(["a", "b", "c", "d"], [["=1+1", Fraction(-1, 8), None, True]]), end="")
    a,b,c,d
    '=1+1,-0.125,,true
    """
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerows(map(_csv_cell, line) for line in (headers, *lines))
    return text.getvalue()


def _csv_cell(cell: Cell) -> str:
    if isinstance(cell, str):
        return name_cell(cell) if cell and not cell[0].isalnum() else cell
    if cell is None or isinstance(cell, bool):
        return "" if cell is None else str(cell).lower()
    if cell.denominator == 1:
        return exact_text(cell)
    return decimal_text(cell, _CSV_DIGITS).removeprefix("≈")


def latex_text(text: str) -> str:
    r"""Text for pdfLaTeX, with no package.

    >>> print(latex_text("50% of a_b, within ε₃"))
    50\% of a\_b, within $\varepsilon$$_3$
    """
    return " ".join(text.split()).translate(_ESCAPES)


def _latex_cell(cell: Cell) -> str:
    r"""
    >>> print(*map(_latex_cell, [12000, Fraction(1, 3), 10**12, None, False]))
    12,000 $\approx 0.3333$ $1\cdot10^{12}$ -- no
    """
    if isinstance(cell, str):
        return latex_text(cell)
    if cell is None or isinstance(cell, bool):
        return {None: "--", True: "yes", False: "no"}[cell]
    if cell.denominator == 1 and 0 <= cell < _LATEX_WHOLE_BELOW:
        return f"{int(cell):,}"
    digits, _, exponent = decimal_text(cell, _LATEX_DIGITS).replace("≈", r"\approx ").partition("e")
    return rf"${digits}\cdot10^{{{int(exponent)}}}$" if exponent else f"${digits}$"


def _latex_table(headers: Sequence[str], lines: Sequence[Sequence[Cell]]) -> str:
    r"""A `tabular` to `\input`. Each word of a heading has its own line, to keep columns narrow."""
    stacked = (r"\\ ".join(map(latex_text, header.split("_"))) for header in headers)
    heading = " & ".join(rf"\shortstack[r]{{\strut {words}\strut}}" for words in stacked)
    body = [" & ".join(map(_latex_cell, line)) + r" \\" for line in lines]
    opening = rf"\begin{{tabular}}{{{'r' * len(headers)}}}"
    parts = [opening, r"\hline", heading + r" \\", r"\hline", *body, r"\hline", r"\end{tabular}"]
    return "\n".join([*parts, ""])
