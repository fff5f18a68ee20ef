"""Running Coq on a copy of the proofs, so that the installed files are only ever read."""

import os
import re
import shutil
import subprocess
import tempfile
import textwrap
from collections.abc import Iterator
from contextlib import contextmanager
from graphlib import TopologicalSorter
from pathlib import Path

from exactcmdp.errors import InputError, LimitReached
from exactcmdp.support.progress import track

SOURCES = Path(__file__).parent
_MESSAGE_LENGTH = 500  # Coq may quote a whole model
_HOW_TO_INSTALL = (
    "on Debian or Ubuntu, run: apt-get install coq libcoq-mathcomp-ssreflect libcoq-bignums "
    "(the proofs are written for Coq 8.16 and MathComp 1.15)"
)
_LIBRARIES = "From mathcomp Require ssrnat. From Bignums Require BigNumPrelude."


class Rejected(Exception):
    """Coq did not accept a file. The message is Coq's own, on one line."""


def source_files(sources: Path, *folders: str) -> list[Path]:
    """The .v files of `folders`, or of the whole development, relative to `sources`."""
    found = (path for x in folders or ("statements", "proofs") for path in sources.glob(f"{x}/*.v"))
    return sorted(path.relative_to(sources) for path in found)


def module_name(file: Path) -> str:
    """Such as CMDP.proofs.Duality."""
    return ".".join(("CMDP", *file.with_suffix("").parts))


class Coq:
    """The development, built in `folder` as far as needed. An up-to-date build there is reused."""

    def __init__(self, folder: Path, sources: Path = SOURCES) -> None:
        if not shutil.which("coqc"):
            raise InputError(f"this needs Coq, which is not installed; {_HOW_TO_INSTALL}")
        # In a subfolder of our own, since files that the sources no longer have are deleted.
        self.folder, self.sources = folder.resolve() / "CMDP", sources
        self._failures: dict[str, Rejected] = {}
        try:
            self._copy_sources()
        except OSError as error:
            raise InputError(f"cannot build in {folder}: {error.strerror}") from None
        try:
            self.run(_LIBRARIES)
        except Rejected:
            raise InputError(f"Coq lacks MathComp or Bignums; {_HOW_TO_INSTALL}") from None

    def _copy_sources(self) -> None:
        files = source_files(self.sources)
        self.folder.mkdir(parents=True, exist_ok=True)
        for gone in set(source_files(self.folder)) - set(files):
            for product in self.folder.glob(f"{gone}*"):
                product.unlink()
        for file in files:
            copy, content = self.folder / file, (self.sources / file).read_bytes()
            if not copy.exists() or copy.read_bytes() != content:
                copy.parent.mkdir(exist_ok=True)
                copy.write_bytes(content)

    def run(self, script: str, **modules: str) -> str:
        """What Coq prints for `script`, after building the files that it requires.

        Each of `modules` is the text of a further file, which `script` may require by that name.
        """
        with tempfile.TemporaryDirectory(prefix="exactcmdp-") as scratch:
            files = {Path(scratch, f"{x}.v"): t for x, t in {**modules, "Script": script}.items()}
            for file, text in files.items():
                file.write_text(text, encoding="utf-8")
            paths = "-Q", scratch, ""
            self._build(paths, [str(file) for file in files])
            return [self._call("coqc", *paths, "-noglob", str(file)) for file in files][-1]

    def _build(self, paths: tuple[str, ...], scripts: list[str]) -> None:
        """Compile each file that `scripts` need, unless it is newer than all that it is made of."""
        listing = self._call("coqdep", *paths, *map(str, source_files(self.sources)), *scripts)
        rules = re.findall(r"^(.+?\.vo) .*?\.required_vo: (.*)$", listing, flags=re.M)
        ours = re.compile(r"\b(?:statements|proofs)/\w+\.vo\b")
        requires = {target: ours.findall(inputs) for target, inputs in rules}
        needed = [x for target in requires if not ours.fullmatch(target) for x in requires[target]]
        for target in needed:
            needed += set(requires[target]) - set(needed)
        order = list(TopologicalSorter({x: requires[x] for x in needed}).static_order())
        for target in track(order, "Coq"):
            source = target.removesuffix("o")
            if self._changed(target) <= max(map(self._changed, [source, *requires[target]])):
                self._compile(source)

    def _changed(self, file: str) -> int:
        path = self.folder / file
        return path.stat().st_mtime_ns if path.exists() else 0

    def _compile(self, source: str) -> None:
        if source in self._failures:
            raise self._failures[source]
        try:
            self._call("coqc", "-noglob", source)
        except Rejected as failure:
            self._failures[source] = failure
            raise

    def _call(self, program: str, *arguments: str) -> str:
        quiet = ("-q", "-w", "none") if program == "coqc" else ()
        done = subprocess.run(
            [program, *quiet, "-Q", ".", "CMDP", *arguments],
            cwd=self.folder,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
        )
        message = " ".join(done.stderr.split())
        if done.returncode < 0 or re.search("Error: (Stack overflow|Out of memory)", message):
            raise LimitReached(f"Coq was stopped, or ran out of memory or stack ({message})")
        if done.returncode:
            message = re.sub(r'^File "[^"]*/(\w+\.v)"', r"\1", message)
            raise Rejected(textwrap.shorten(message, _MESSAGE_LENGTH) or f"{program} failed")
        return done.stdout


@contextmanager
def building(keep: str | os.PathLike[str] | None = None, sources: Path = SOURCES) -> Iterator[Coq]:
    """A `Coq` that builds in `keep`, or else in an empty folder, so that nothing is reused."""
    with tempfile.TemporaryDirectory(prefix="exactcmdp-") as temporary:
        yield Coq(Path(temporary if keep is None else keep), sources)
