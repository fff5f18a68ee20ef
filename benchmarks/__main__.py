"""python -m benchmarks"""

import compileall
import fnmatch
import os
import platform
import re
import tempfile
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

import click

import exactcmdp
from benchmarks import comparison, scaling
from benchmarks.bench import Bench, Failed, Skipped
from benchmarks.line import HEADERS
from benchmarks.peers import Peers
from exactcmdp.support import display


def _chosen(patterns: Sequence[str], names: Iterable[str]) -> list[str]:
    known = list(names)
    for pattern in patterns:
        if not fnmatch.filter(known, pattern):
            raise click.UsageError(f"no row matches {pattern!r}; choose from {', '.join(known)}")
    return [name for name in known if any(fnmatch.fnmatch(name, p) for p in patterns or ["*"])]


def _hardware() -> str:
    cpuinfo = Path("/proc/cpuinfo")
    named = re.search(r"model name\s*: (.*)", cpuinfo.read_text()) if cpuinfo.exists() else None
    memory = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES")
    return (
        f"{named[1] if named else platform.machine()}, {os.cpu_count()} cores, "
        f"{memory / 1e9:.0f} GB, {platform.system()}, Python {platform.python_version()}"
    )


class _Report:
    """The rows so far. They are printed even if the sitting is interrupted."""

    def __init__(self) -> None:
        self.lines: list[list[str]] = []
        self.notices: list[str] = []
        self.sound = True

    def notice(self, subject: str, cause: Skipped | Failed) -> None:
        self.notices.append(f"- {subject} {type(cause).__name__.lower()}: {cause}")

    def add(self, name: str, measure: Callable[[str], list[str]]) -> None:
        try:
            self.lines.append([name, *measure(name)])
            click.echo(" | ".join(self.lines[-1]), err=True)
        except (Skipped, Failed) as cause:
            self.notice(name, cause)
            self.sound &= isinstance(cause, Skipped)

    def show(self, headers: Sequence[str]) -> None:
        table = display.table(self.lines, headers, "github")
        notices = "\n".join(dict.fromkeys(self.notices))
        click.echo("\n\n".join(filter(None, [table, notices, _hardware()])))


@click.command(
    epilog=f"Rows: {', '.join(comparison.ROWS)}.\n\nRows of --scaling: {', '.join(scaling.ROWS)}."
)
@click.argument("rows", nargs=-1)
@click.option("--scaling", "growth", is_flag=True, help="Measure growth, in place of the peers.")
@click.option("--quick", is_flag=True, help="Tiny sizes, run once: a trial of the harness.")
@click.option("--soplex", default="soplex", metavar="PROGRAM", help="SoPlex, if not on PATH.")
@click.option("--esolver", default="esolver", metavar="PROGRAM", help="QSopt_ex, if not on PATH.")
@click.option(
    "--dpm",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="The power manager: a DRN export of Storm's multiobj_dpm100.nm.",
)
@click.option(
    "--public",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    help="A folder with the public models that benchmarks/public_models.py lists.",
)
@click.option(
    "--repeats",
    type=click.IntRange(1),
    default=3,
    show_default=True,
    help="Report the median of this many runs, of each command that takes under 20 s.",
)
@click.option(
    "--limit",
    type=click.FloatRange(0.001, 1e6),
    default=900,
    show_default=True,
    help="Stop a process after this many seconds.",
)
def main(
    rows: Sequence[str],
    growth: bool,
    quick: bool,
    soplex: str,
    esolver: str,
    dpm: Path | None,
    public: Path | None,
    repeats: int,
    limit: float,
) -> None:
    """Time exactcmdp beside SoPlex, QSopt_ex and Storm, and print a Markdown table.

    Times and peak memory are of whole processes, reading and printing included. ROWS are names
    or patterns; the default is all. Exits 1 if exactcmdp fails or an exact answer differs, and
    never for a time.

    \b
    Example:
      python -m benchmarks 'solve-*' --quick
    """
    names = _chosen(rows, scaling.ROWS if growth else comparison.ROWS)
    report = _Report()
    compileall.compile_dir(exactcmdp.__path__[0], quiet=1)  # as an installed package is
    with tempfile.TemporaryDirectory(prefix="exactcmdp-") as folder:
        bench = Bench(Path(folder), 1 if quick else repeats, limit)
        table = comparison.Comparison(bench, Peers(bench, soplex, esolver), dpm, quick, public)

        def measure(name: str) -> list[str]:
            if growth:
                return scaling.ROWS[name].cells(bench, quick=quick)
            line = comparison.ROWS[name](table)
            for peer, cause in line.absent.items():
                report.notice(peer, cause)
            report.sound &= line.correct
            return line.cells()

        try:
            for name in names:
                report.add(name, measure)
        finally:
            report.show(scaling.HEADERS if growth else HEADERS)
    if not report.sound:
        raise click.exceptions.Exit(1)


if __name__ == "__main__":
    main(prog_name="python -m benchmarks")
