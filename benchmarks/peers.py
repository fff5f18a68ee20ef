"""The other exact solvers: how each is run, and how its exact answer is read.

The LP solvers get the occupancy LP with the smoothing on the right-hand side, which keeps it
sparse. Storm gets the stationary model with step-bounded rewards; unrolling it is no faster.
"""

import compileall
import importlib.util
import json
import re
import shutil
import subprocess
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

from flint import fmpq

from benchmarks.bench import Bench, Failed, Run, Skipped
from exactcmdp import DiscountedModel, Model, build_model, load, solve
from exactcmdp.arithmetic.rationals import to_fmpq

# Without all of these SoPlex stops at a tolerance.
_SOPLEX_EXACT = (
    "--int:readmode=1",
    "--int:solvemode=2",
    "--int:syncmode=1",
    "--int:checkmode=2",
    "--real:feastol=0",
    "--real:opttol=0",
)
_QSOPT_DIGITS = 4000  # it cuts each line of its solution soon after this

BASELINE = "91fff24"  # version 0.2, which stands in where no peer does the job
INFEASIBLE = "infeasible"

Exact = (
    fmpq | frozenset[tuple[object, ...]] | str
)  # an optimum, a frontier's vertices, or a verdict


class Answer(NamedTuple):
    run: Run
    exact: Exact | None  # None if it was stopped


def _answer(run: Run, read: Callable[[], Exact]) -> Answer:
    try:
        return Answer(run, read() if run.finished else None)
    except (OSError, ValueError, IndexError):
        raise Failed("it gave no exact optimum") from None


def _program(given: str, flag: str) -> str:
    if found := shutil.which(given):
        return found
    raise Skipped(f"{given} was not found; put it on PATH or give {flag}")


def objective_at(lp: str, solution: str) -> fmpq:
    """c·x, from an LP file and a primal solution: SoPlex prints its objective as a float only."""
    x = dict(re.findall(r"^(x\d+_\d+)\s+(\S+)$", solution, re.MULTILINE))
    if not x:
        raise ValueError("no solution")
    objective = lp.partition("\n reward:")[2].partition("Subject To")[0]
    terms = re.findall(r"([+-]) (?:([0-9/]+) )?(x\d+_\d+)", objective)
    products = (to_fmpq(sign + (c or "1")) * to_fmpq(x[j]) for sign, c, j in terms if j in x)
    return sum(products, fmpq(0))


def value_of_basis(model: Model | DiscountedModel, basis: str) -> fmpq:
    """The optimum over the basic columns alone, which an optimal basis attains."""
    basic = set(re.findall(r"^ X[LU] (x\d+_\d+)", basis, re.MULTILINE))
    discounted = isinstance(model, DiscountedModel)
    rows = [
        row
        for step, own in groupby(model.rows(per_step=not discounted), lambda row: row.step)
        for index, row in enumerate(own)
        if f"x{step or 1}_{index}" in basic
    ]
    length = (
        {"discount": model.discount}
        if isinstance(model, DiscountedModel)
        else {"horizon": model.horizon}
    )
    restricted = build_model(
        rows, initial=model.initial, budget=model.budget, smoothing=model.smoothing, **length
    )
    return to_fmpq(solve(restricted).value)


@dataclass(frozen=True)
class Peers:
    bench: Bench
    soplex_program: str
    esolver_program: str

    def soplex(self, model: Path, limit: float) -> Answer:
        program = _program(self.soplex_program, "--soplex")
        lp = self.bench.file(".lp", str(model))
        solution = lp.with_suffix(".soplex")
        # Its normal log prints every violation in full, which would be charged to its time.
        run = self.bench.measure(
            [program, *_SOPLEX_EXACT, "-v0", f"-X={solution}", lp], limit=limit
        )

        def read() -> Exact:
            if not solution.read_text().startswith("No primal"):
                return objective_at(lp.read_text(), solution.read_text())
            # It also says that when it gives up. Only a dual ray, from an untimed run, tells.
            ray = lp.with_suffix(".ray")
            subprocess.run([program, *_SOPLEX_EXACT, "-v0", f"-Y={ray}", lp], capture_output=True)
            if "Dual ray" not in ray.read_text():
                raise Failed(f"it gave up after {run.seconds:.1f} s")
            return INFEASIBLE

        return _answer(run, read)

    def qsopt(self, model: Path, limit: float) -> Answer:
        program = _program(self.esolver_program, "--esolver")
        lp = self.bench.file(".lp", str(model))
        solution, basis = lp.with_suffix(".sol"), lp.with_suffix(".bas")
        run = self.bench.measure([program, "-L", "-O", solution, "-b", basis, lp], limit=limit)

        def read() -> Exact:
            if solution.read_text().startswith("status = INFEASIBLE"):
                return INFEASIBLE
            printed = re.findall(r"Value = ([-0-9/]+)", solution.read_text())[0]
            if len(printed) < _QSOPT_DIGITS:
                return to_fmpq(printed)
            value = value_of_basis(load(model), basis.read_text())
            if not str(value).startswith(printed[:_QSOPT_DIGITS]):
                raise Failed("the digits that it printed are not those of its basis")
            return value

        return _answer(run, read)

    def storm(
        self, model: Path, query: str, precision: str, limit: float, constants: str = ""
    ) -> Answer:
        if importlib.util.find_spec("stormpy") is None:
            raise Skipped('stormpy is not installed; run: pip install ".[bench]"')
        script = Path(__file__).with_name("storm_query.py")
        command = [sys.executable, "-P", script, model, query, precision, constants]
        run = self.bench.measure(command, limit=limit)

        def read() -> Exact:
            # Storm logs its warnings to standard output.
            answer = json.loads(run.stdout.read_text().splitlines()[-1])
            if isinstance(answer, str):
                return to_fmpq(answer)
            return frozenset(tuple(map(to_fmpq, point)) for point in answer)

        return _answer(run, read)

    def baseline(
        self, words: Sequence[object], read: Callable[[Run], Exact], limit: float
    ) -> Answer:
        """A command of exactcmdp itself, as it was at the baseline commit."""
        tree = self.bench.folder / BASELINE
        if not tree.exists():
            archive = tree.with_suffix(".zip")
            git = ["git", "-C", str(Path(__file__).parent.parent), "archive", "-o", str(archive)]
            if (
                not shutil.which("git")
                or subprocess.run([*git, BASELINE], capture_output=True).returncode
            ):
                raise Skipped(f"this checkout has no git history back to {BASELINE}")
            shutil.unpack_archive(archive, tree)
            compileall.compile_dir(tree / "exactcmdp", quiet=1)
        command = ["env", f"PYTHONPATH={tree}", sys.executable, "-P", "-m", "exactcmdp", *words]
        run = self.bench.measure(command, (0, 1), limit)
        return _answer(run, lambda: read(run))
