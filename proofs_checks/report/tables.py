"""The verdicts as CSV and as LaTeX, with what matters most first."""

from exactcmdp.formats.result_table import csv_text, latex_text
from proofs_checks.results import Audit, verdict_cells

_COLUMNS = "id", "title", "printed", "repaired", "severity"
_EVIDENCE_COLUMNS = "meaning", "printed_reason", "repaired_reason"


def csv_table(audit: Audit) -> str:
    """An empty cell stands for the JSON's null."""
    lines = []
    for claim in audit.ranked:
        printed, repaired = claim.printed, claim.repaired
        reasons = (printed or repaired).meaning, printed.reason if printed else "", repaired.reason
        lines.append((claim.id, claim.title, *verdict_cells(claim, absent=""), *reasons))
    return csv_text(_COLUMNS + _EVIDENCE_COLUMNS, lines)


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
