"""The check that no output of a command replaces an input, or another output.

The check reads the command's own parameters, so a new flag is covered as soon as it has its
metavar: FILE and OUT are written, and MODEL and every positional argument are read.
"""

import os
import stat
import sys
from collections.abc import Iterable
from contextlib import suppress
from itertools import combinations
from pathlib import Path
from typing import NamedTuple

import click

from exactcmdp.errors import InputError
from exactcmdp.support.display import printable


class _File(NamedTuple):
    role: str  # as the user knows it, such as "--plot"
    path: str | int  # or a descriptor
    is_written: bool


def refuse_overwrites(context: click.Context, also_written: Iterable[Path] = ()) -> None:
    """Refuse a command that would write over one of its own files.

    `also_written` are the files and folders that --out fills.
    """
    files = []
    for parameter in context.command.params:
        path, is_option = context.params.get(parameter.name or ""), parameter.opts[0][0] == "-"
        is_written = is_option and parameter.metavar in ("FILE", "OUT")
        if isinstance(path, str) and (is_written or not is_option or parameter.metavar == "MODEL"):
            files.append(_File(parameter.opts[-1] if is_written else "the input", path, is_written))
    for place in map(os.path.realpath, also_written):
        inside = (os.path.realpath(file.path) for file in files if isinstance(file.path, str))
        covered = [path for path in inside if Path(path).is_relative_to(place)] or [place]
        files += [_File("--out", path, True) for path in covered]
    with suppress(OSError):  # a test's capture has no descriptor
        files.append(_File("standard output", sys.stdout.fileno(), True))
    for first, second in combinations(files, 2):
        if first.role == second.role or not is_same(first.path, second.path):
            continue
        # Only JSON holds nothing but the model: a log has its samples, a DRN file its labels.
        is_json = all(str(file.path).lower().endswith(".json") for file in (first, second))
        if not (is_json and context.command.name == "convert"):
            written, other = (second, first) if second.is_written else (first, second)
            raise InputError(
                f"{written.role} would overwrite {printable(str(first.path))}, which is also "
                f"{other.role}; nothing was written, so choose another name"
            )


def is_same(first: str | int, second: str | int) -> bool:
    """Whether two paths or descriptors are one regular file. A device or a pipe never is."""
    try:
        one, other = os.stat(first), os.stat(second)
    except (OSError, ValueError):
        if isinstance(first, int) or isinstance(second, int) or "\0" in first + second:
            return False
        return os.path.normcase(os.path.realpath(first)) == os.path.normcase(
            os.path.realpath(second)
        )
    return stat.S_ISREG(one.st_mode) and os.path.samestat(one, other)
