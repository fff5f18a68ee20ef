"""How time and memory grow with ten times the states, the horizon, the samples or the trials.

The sizes of the input and the output stand beside them, since those force some of the growth.
"""

import random
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

from benchmarks import sparse_models
from benchmarks.bench import Bench, random_model

HEADERS = ("Row", "Work", "n", "At n", "At 10·n", "Time", "Memory", "Input", "Output")


class Growth(NamedTuple):
    work: str
    n: int
    quick_n: int
    arguments: Callable[[Bench, int], Sequence[object]]  # input files are Paths

    def cells(self, bench: Bench, *, quick: bool) -> list[str]:
        n = self.quick_n if quick else self.n
        commands = [self.arguments(bench, size) for size in (n, 10 * n)]
        runs = [bench.product(*command) for command in commands]
        figures = (
            [run.seconds for run in runs],
            [run.peak_bytes for run in runs],
            [sum(x.stat().st_size for x in words if isinstance(x, Path)) for words in commands],
            [run.stdout.stat().st_size for run in runs],
        )
        factors = [f"{large / small:.1f}×" if small else "" for small, large in figures]
        return [self.work, f"{n:,}", *map(str, runs), *factors]


def _sparse(bench: Bench, S: int, H: int, perturbed: str = "false") -> Path:
    return bench.file(".json", random_model(S, 4, H, branching=5, perturbed=perturbed))


def _wide(bench: Bench, S: int) -> Path:
    return bench.file(".json", random_model(S, 4, 10, branching=3, stationary=True))


def _verify(bench: Bench, model: Path) -> list[object]:
    return ["verify", model, bench.product("solve", model).stdout]


def _solve_log(bench: Bench, lines: int) -> list[object]:
    rng, path = random.Random(0), bench.folder / f"log{lines}.csv"
    with path.open("w") as file:
        file.write("state,action,next,reward,cost\n")
        for _ in range(lines):
            file.write(",".join(str(rng.randrange(n)) for n in (10, 4, 10, 2, 2)) + "\n")
    return ["solve", path, "--horizon", 10, "--initial", 0, "--budget", 5]


def _learn(_: Bench, N: int) -> list[object]:
    return ["learn", random_model(10, 4, 10), "--rewards", "bernoulli", "--samples", N]


def _campaign(_: Bench, trials: int) -> list[object]:
    return ["check", "builtin:example1,states=8", "--perturb", "--trials", trials, "--jobs", 1]


ROWS = {
    "states-solve": Growth(
        "`solve`, n 4 20, plain", 100, 5, lambda b, n: ["solve", _sparse(b, n, 20)]
    ),
    "states-perturbed": Growth(
        "`solve`, n 4 10", 20, 2, lambda b, n: ["solve", _sparse(b, n, 10, "true")]
    ),
    "states-check": Growth(
        "`check --perturb`, n 4 10", 30, 2, lambda b, n: ["check", _sparse(b, n, 10), "--perturb"]
    ),
    "states-verify": Growth(
        "`verify`, n 4 20, plain", 100, 5, lambda b, n: _verify(b, _sparse(b, n, 20))
    ),
    "sparse-solve": Growth(
        "`solve`, n 4 10, stationary", 10**4, 20, lambda b, n: ["solve", _wide(b, n)]
    ),
    "sparse-verify": Growth(
        "`verify`, n 4 10, stationary", 10**4, 20, lambda b, n: _verify(b, _wide(b, n))
    ),
    "ring-solve": Growth(
        "`solve`, a ring of n states, γ = 1/2",
        6000,
        10,
        lambda b, n: ["solve", b.written(sparse_models.ring(n))],
    ),
    "horizon-solve": Growth(
        "`solve`, 20 4 n, plain", 50, 3, lambda b, n: ["solve", _sparse(b, 20, n)]
    ),
    "horizon-perturbed": Growth(
        "`solve`, 10 4 n", 10, 2, lambda b, n: ["solve", _sparse(b, 10, n, "true")]
    ),
    "horizon-check": Growth(
        "`check --perturb`, 10 4 n", 20, 2, lambda b, n: ["check", _sparse(b, 10, n), "--perturb"]
    ),
    "horizon-verify": Growth(
        "`verify`, 20 4 n, plain", 50, 3, lambda b, n: _verify(b, _sparse(b, 20, n))
    ),
    "samples-learn": Growth("`learn --samples n`, 10 4 10", 10**6, 100, _learn),
    "samples-huge": Growth("`learn --samples n`, 10 4 10", 10**20, 10**20, _learn),
    "samples-log": Growth("`solve`, a log of n samples", 200_000, 1000, _solve_log),
    "trials-check": Growth("`check --perturb --trials n`, Example 1, S = 8", 500, 5, _campaign),
}
