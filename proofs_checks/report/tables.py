"""The verdicts as CSV and as LaTeX, with what matters most first."""

import csv
import io
import unicodedata

from exactcmdp.formats.table.cells import name_cell
from proofs_checks.results import Audit, verdict_cells

_COLUMNS = "id", "title", "printed", "repaired", "severity"
_EVIDENCE_COLUMNS = "meaning", "printed_reason", "repaired_reason"

_TEXT = {
    **{character: f"\\{character}" for character in "&%$#_{}"},
    **{character: f"{{{character}}}" for character in "[*"},  # which `\\` would take as its own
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


def csv_table(audit: Audit) -> str:
    """An empty cell stands for the JSON's null. No cell is a formula to a spreadsheet."""
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(_COLUMNS + _EVIDENCE_COLUMNS)
    for claim in audit.ranked:
        printed, repaired = claim.printed, claim.repaired
        reasons = (printed or repaired).meaning, printed.reason if printed else "", repaired.reason
        cells = claim.id, claim.title, *verdict_cells(claim, absent=""), *reasons
        writer.writerow(name_cell(x) if x and not x[0].isalnum() else x for x in cells)
    return text.getvalue()


def latex_text(text: str) -> str:
    r"""Text for pdfLaTeX, with no package.

    >>> print(latex_text("50% of a_b, within ε₃"))
    50\% of a\_b, within $\varepsilon$$_3$
    """
    return " ".join(text.split()).translate(_ESCAPES)


def latex_table(audit: Audit) -> str:
    r"""A `tabular` to `\input`."""
    lines = [
        r"\begin{tabular}{@{}lp{0.3\linewidth}lll@{}}",
        r"\hline",
        r"Claim & & Printed & Repaired & Severity \\",
    ]
    for claims in audit.groups.values():
        lines.append(r"\hline")
        for claim in claims:
            cells = claim.id, claim.title, *verdict_cells(claim, absent="--")
            name, title, *verdicts = map(latex_text, cells)
            lines.append(" & ".join([name, rf"\raggedright {title}", *verdicts]) + r" \\")
    return "\n".join([r"{\footnotesize", *lines, r"\hline", r"\end{tabular}}", ""])
