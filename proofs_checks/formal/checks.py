"""What `exactcmdp coq` does."""

import os
from pathlib import Path

from exactcmdp.errors import located
from exactcmdp.formats.text import read_text
from proofs_checks.formal.acceptance import holes, objections, require_accepted, theorems
from proofs_checks.formal.coq import SOURCES, Rejected, building, module_name, source_files

# The file's own theorem could say anything, so the statement is ours.
_CERTIFIED = """\
Require CMDP.statements.Certificates Result.
Definition checked : CMDP.statements.Certificates.is_true_of Result.model Result.result :=
  Result.certified.
"""


def check_proofs(
    *, keep: str | os.PathLike[str] | None = None, sources: Path = SOURCES
) -> dict[str, str | None]:
    """Build every file. Gives each headline theorem with None if Coq accepts it, or else why not.

    A hole, or a file that does not compile, is listed too, even if no theorem rests on it.
    """
    found: dict[str, str | None] = dict.fromkeys(theorems(sources))
    with building(keep, sources) as coq:
        try:
            coq.run(f"Require {' '.join(map(module_name, source_files(sources)))}.")
        except Rejected as rejection:
            found["the build"] = str(rejection)
        found |= objections(coq, theorems(sources))
    return found | dict.fromkeys(holes(sources), "a hole or an axiom")


def check_coq_file(
    path: str | os.PathLike[str], *, keep: str | os.PathLike[str] | None = None
) -> str | None:
    """None if Coq accepts a file that `verify --coq` wrote, or else why it does not."""
    with located(os.fspath(path)):
        text = read_text(path)
    with building(keep) as coq:
        try:
            require_accepted(coq, _CERTIFIED, Result=text)
        except Rejected as rejection:
            return str(rejection)
    return None
