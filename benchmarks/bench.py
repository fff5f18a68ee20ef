"""Measuring whole processes, and writing the model files that they read."""

import json
import math
import statistics
import subprocess
import sys
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import click

EXACTCMDP = (sys.executable, "-m", "exactcmdp")
_STOPWATCH = (sys.executable, "-I", "-S", str(Path(__file__).with_name("stopwatch.py")))
_REPEAT_UNDER_SECONDS = 20


class Skipped(Exception):
    """Something that a measurement needs is not installed, or was not given."""


class Failed(Exception):
    """A process gave no answer."""


@dataclass(frozen=True)
class Run:
    seconds: float
    peak_bytes: int
    finished: bool  # otherwise it was stopped at the limit, and both figures are lower bounds
    stdout: Path
    stderr: Path

    def json(self) -> Any:
        return json.loads(self.stdout.read_bytes())

    def __str__(self) -> str:
        over = "" if self.finished else "over "
        return f"{over}{self.seconds:.2f} s, {self.peak_bytes / 1e6:,.0f} MB"


def random_model(S: int, A: int, H: int | None, **options: object) -> str:
    """A member of the package's seeded family."""
    options = {"states": S, "actions": A, **({"horizon": H} if H else {}), **options}
    return "builtin:random" + "".join(f",{k}={str(x).lower()}" for k, x in options.items())


@dataclass
class Bench:
    """One sitting. A command is measured once, however many rows use its time."""

    folder: Path
    repeats: int
    limit: float
    _runs: dict[tuple[str, ...], Run | Failed] = field(default_factory=dict)
    _files: dict[tuple[str, ...], Path] = field(default_factory=dict)

    def file(self, ending: str, *source: str) -> Path:
        """A model, given as MODEL and its flags, converted to a file. This is not timed."""
        if (key := (ending, *source)) not in self._files:
            path = self.folder / f"model{len(self._files)}{ending}"
            click.echo(f"writing {path.name} from {' '.join(source)}", err=True)
            done = subprocess.run(
                [*EXACTCMDP, "convert", *source, "-o", path], capture_output=True, text=True
            )
            if done.returncode:
                raise Failed(f"convert: {_last_line(done.stderr)}")
            self._files[key] = path
        return self._files[key]

    def written(self, document: object) -> Path:
        """A model that is given as JSON data, as a file."""
        path = self.folder / f"model{len(self._files)}.json"
        path.write_text(json.dumps(document))
        self._files[(path.name,)] = path
        return path

    def product(self, *arguments: object, as_json: bool = True) -> Run:
        """An exactcmdp command that prints its whole answer. A negative answer is an answer."""
        run = self.measure([*EXACTCMDP, *arguments, *["--json"] * as_json], statuses=(0, 1))
        if not run.finished:
            raise Failed(f"exactcmdp was stopped after {self.limit:g} s")
        if not run.stdout.stat().st_size:
            raise Failed(_last_line(run.stderr.read_text(errors="replace")))
        return run

    def measure(
        self, command: Sequence[object], statuses: Sequence[int] = (0,), limit: float = math.inf
    ) -> Run:
        """The median time and the largest peak of `repeats` runs. A long run is not repeated."""
        words = tuple(map(str, command))
        if words not in self._runs:
            click.echo(f"timing {' '.join(words).replace(f'{self.folder}/', '')}", err=True)
            try:
                runs = [self._once(words, statuses, limit)]
                if runs[0].finished and runs[0].seconds < _REPEAT_UNDER_SECONDS:
                    runs += [self._once(words, statuses, limit) for _ in range(self.repeats - 1)]
                self._runs[words] = replace(
                    runs[-1],
                    seconds=statistics.median(run.seconds for run in runs),
                    peak_bytes=max(run.peak_bytes for run in runs),
                )
            except Failed as failure:
                self._runs[words] = failure
        if isinstance(outcome := self._runs[words], Failed):
            raise outcome
        return outcome

    def _once(self, command: Sequence[str], statuses: Sequence[int], limit: float) -> Run:
        limit = min(limit, self.limit)
        report, stdout, stderr = (
            self.folder / f"run{len(self._runs)}.{ending}" for ending in ("time", "out", "err")
        )
        with stdout.open("wb") as out, stderr.open("wb") as err:
            watched = [*_STOPWATCH, str(report), str(limit), *command]
            stopwatch = subprocess.Popen(watched, stdin=subprocess.DEVNULL, stdout=out, stderr=err)
            try:
                stopwatch.wait()
            except KeyboardInterrupt:
                stopwatch.terminate()  # which, unlike a kill, lets it stop the command
                stopwatch.wait()
                raise
        complaint = _last_line(stderr.read_text(errors="replace"))
        if stopwatch.returncode:
            raise Failed(complaint)
        seconds, peak, status = map(float, report.read_text().split())
        if seconds < limit and status not in statuses:
            raise Failed(f"exit status {status:g}: {complaint}")
        return Run(seconds, int(peak), status in statuses, stdout, stderr)


def _last_line(text: str) -> str:
    return text.strip().rpartition("\n")[2][:200]
