"""The folder that `audit --out` writes: one page, the same as JSON, and each witness."""

import json
import os
import tempfile
from importlib.metadata import version
from pathlib import Path

import jinja2

from exactcmdp.display import exact_text
from exactcmdp.errors import InputError
from exactcmdp.files import write_whole
from exactcmdp.formats.json_model import lines
from proofs_checks.evidence import Replay
from proofs_checks.results import Audit

PAGE, DATA, WITNESSES, SCRIPT = "report.html", "audit.json", "witnesses", "replay.py"

_FIND_THE_MODELS = """\
import os

os.chdir(os.path.dirname(os.path.abspath(__file__)))

"""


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


def _model_files(replay: Replay) -> dict[str, str]:
    return {name: "".join(lines(model)) for name, model in replay.models.items()}


def _tight(text: str) -> str:
    """Keep a line from breaking inside "δ = 1/10"."""
    return text.replace(" = ", "\N{NO-BREAK SPACE}=\N{NO-BREAK SPACE}")


def render(audit: Audit) -> str:
    """The page. It loads nothing, runs no script, and holds every witness in full."""
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("proofs_checks"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["tight"] = _tight
    return environment.get_template(PAGE).render(
        audit=audit.to_json(),
        seed=exact_text(audit.seed),
        totals=audit.totals,
        witnesses={r.name: {SCRIPT: r.script, **_model_files(r)} for r in audit.replays},
        version=version("exactcmdp"),
    )


def write_report(audit: Audit, out: str | os.PathLike[str]) -> None:
    """The page comes last, so that it never names a witness that is not there."""
    for replay in audit.replays:
        folder = Path(out, WITNESSES, replay.name)
        make_folder(folder)
        for name, text in _model_files(replay).items():
            write_whole(folder / name, text)
        write_whole(folder / SCRIPT, (_FIND_THE_MODELS if replay.models else "") + replay.script)
    make_folder(out)
    write_whole(Path(out, DATA), json.dumps(audit.to_json(), indent=2, ensure_ascii=False) + "\n")
    write_whole(Path(out, PAGE), render(audit))
