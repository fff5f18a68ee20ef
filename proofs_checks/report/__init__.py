"""The folder that `audit --out` writes: one page, the same as data, and each witness."""

import json
import os
import tempfile
from collections.abc import Sequence
from pathlib import Path

from exactcmdp.errors import InputError
from exactcmdp.support.files import write_whole
from proofs_checks.report.figures import Figure
from proofs_checks.report.page import render as render
from proofs_checks.report.tables import csv_table, latex_table
from proofs_checks.results import Audit

PAGE, DATA, CSV, LATEX = "report.html", "audit.json", "verdicts.csv", "verdicts.tex"
FIGURES, WITNESSES = "figures", "witnesses"
WRITTEN = PAGE, DATA, CSV, LATEX, FIGURES, WITNESSES


def make_folder(path: str | os.PathLike[str]) -> None:
    """Create it if need be, and make sure that files can be written there."""
    if not os.fspath(path):
        raise InputError("the folder for the report has no name")
    try:
        os.makedirs(path, exist_ok=True)
        with tempfile.TemporaryFile(dir=path):
            pass
    except FileExistsError:
        raise InputError(f"cannot write to {os.fspath(path)}: it is not a folder") from None
    except OSError as error:
        raise InputError(f"cannot write to {os.fspath(path)}: {error.strerror}") from None


def write_report(audit: Audit, out: str | os.PathLike[str], figures: Sequence[Figure] = ()) -> None:
    """Write every file of the report. The page comes last, so that its links all work."""
    files: dict[Path, str | bytes] = {
        Path(WITNESSES, replay.name, name): text
        for replay in audit.replays
        for name, text in replay.files().items()
    }
    files |= {Path(FIGURES, f"{figure.name}.svg"): figure.svg for figure in figures if figure.svg}
    files[Path(DATA)] = json.dumps(audit.to_json(), indent=2, ensure_ascii=False) + "\n"
    files[Path(CSV)], files[Path(LATEX)] = csv_table(audit), latex_table(audit)
    files[Path(PAGE)] = render(audit, figures)
    for name, content in files.items():
        make_folder(Path(out, name.parent))
        write_whole(out / name, content)
