"""The table of targets: each row runs exactcmdp and its peers, and compares their exact answers."""

import importlib.util
import re
import sys
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from flint import fmpq

from benchmarks.bench import Bench, Failed, Run, Skipped, random_model
from benchmarks.peers import Answer, Peers, Points
from exactcmdp.display import bit_size
from exactcmdp.rationals import to_fmpq

HEADERS = ("Row", "Work", "exactcmdp", "Peers", "Answer", "Ratio", "Target", "Met")
_NOT_AT_START_UP = {"sympy", "matplotlib", "dask", "distributed", "gymnasium"}


@dataclass
class Line:
    """One row's measurements. Its ratio is the fastest peer's time over exactcmdp's."""

    work: str
    ours: Run
    target: int | None
    answer: str = ""
    correct: bool = True
    memory_limit: float | None = None
    memory_target: str = ""
    peers: dict[str, Run] = field(default_factory=dict)
    absent: dict[str, Skipped | Failed] = field(default_factory=dict)

    def against(self, peers: Mapping[str, Callable[[], Answer]]) -> list[fmpq | Points]:
        """Run the peers, and return the answers of those that finished."""
        answers = []
        for name, ask in peers.items():
            try:
                self.peers[name], exact = ask()
            except (Skipped, Failed) as cause:
                self.absent[name] = cause
                continue
            if exact is not None:
                answers.append(exact)
        return answers

    def compare(self, ours: fmpq | Points, peers: Mapping[str, Callable[[], Answer]]) -> None:
        answers = self.against(peers)
        self.correct = all(answer == ours for answer in answers)
        size = f"{bit_size(ours):,} bits" if isinstance(ours, fmpq) else f"{len(ours)} vertices"
        agreement = "DIFFERENT" if not self.correct else "identical" if answers else "not compared"
        self.answer = f"{size}, {agreement}"

    def cells(self, *, judged: bool) -> list[str]:
        peers = [f"{name} {run}" for name, run in self.peers.items()]
        peers += [f"{name} {type(cause).__name__.lower()}" for name, cause in self.absent.items()]
        ratio, met = "", "yes" if self.target is None else "unknown"
        if self.peers and self.target is not None:
            fastest = min(self.peers.values(), key=lambda run: run.seconds)
            times = fastest.seconds / self.ours.seconds
            ratio = f"{'' if fastest.finished else 'over '}{times:.1f}×"
            if times < self.target:
                met = "no" if fastest.finished else "unknown"
            else:
                met = f"yes, without {' and '.join(self.absent)}" if self.absent else "yes"
        if not self.correct or self.ours.peak_bytes >= (self.memory_limit or float("inf")):
            met = "no"
        target = "no heavy import" if self.target is None else f"{self.target}×{self.memory_target}"
        cells = [self.work, str(self.ours), "; ".join(peers), self.answer, ratio]
        return [*cells, target, met] if judged else [*cells, "", ""]


@dataclass(frozen=True)
class Comparison:
    """The rows. In quick mode every size is cut, to try the harness, and no target applies."""

    bench: Bench
    peers: Peers
    power_manager: Path | None
    quick: bool

    def _family(self, S: int, H: int, plain: bool = False, **options: int) -> tuple[str, Path]:
        if self.quick:
            S, H = S // 10, H // 5
        source = random_model(S, 4, H, perturbed=str(not plain).lower(), **options)
        words = [f"{S} 4 {H}", *["plain"] * plain, *(f"{k} {n}" for k, n in options.items())]
        return ", ".join(words), self.bench.file(".json", source)

    def _lake(self, size: str, H: int) -> tuple[str, Path, int]:
        if importlib.util.find_spec("gymnasium") is None:
            raise Skipped('Gymnasium is not installed; run: pip install ".[bench]"')
        H = H // 2 if self.quick else H
        source = f"gym:FrozenLake-v1,map_name={size}", "--horizon", str(H), "--cost", "hole"
        return f"FrozenLake {size}, H = {H}", self.bench.file(".json", *source), H

    def _beside_soplex(self, line: Line, S: int) -> Line:
        """Time a command that no peer offers against one exact solve."""
        label, model = self._family(S, 20)
        line.against({f"SoPlex (solve {label})": partial(self.peers.soplex, model)})
        return line

    def solve(
        self, S: int, H: int, target: int, *, lean: bool = False, plain: bool = False, m: int = 1
    ) -> Line:
        label, model = self._family(S, H, plain, **({"constraints": m} if m > 1 else {}))
        line = Line(f"`solve`, {label}", self.bench.product("solve", model), target)
        solvers = {"SoPlex": self.peers.soplex, "QSopt_ex": self.peers.qsopt}
        line.compare(_optimum(line.ours), {name: partial(f, model) for name, f in solvers.items()})
        if lean:
            line.memory_target = ", in less memory"
            line.memory_limit = min((run.peak_bytes for run in line.peers.values()), default=None)
        return line

    def solve_power_manager(self) -> Line:
        if self.power_manager is None:
            raise Skipped("give --dpm FILE, a DRN export of Storm's multiobj_dpm100.nm")
        H, queue = (30, 12) if self.quick else (100, 70)
        flags = "--horizon", H, "--minimize", "power", "--limit", f"queue<={queue}"
        ours = self.bench.product("solve", self.power_manager, *flags)
        line = Line(f"`solve`, power manager, H = {H}", ours, 3)
        query = f'multi(R{{"power"}}min=? [C<={H}], R{{"queue"}}<={queue} [C<={H}])'
        storm = partial(self.peers.storm, self.power_manager, query, "0")
        line.compare(_optimum(ours), {"Storm": storm})
        return line

    def frontier(self) -> Line:
        label, model, H = self._lake("4x4", 20)
        line = Line(f"`frontier`, {label}", self.bench.product("frontier", model), 10)
        vertices = line.ours.json()["vertices"]
        query = f'multi(R{{"reward"}}max=? [C<={H}], R{{"cost"}}min=? [C<={H}])'
        drn = self.bench.file(".drn", str(model))
        line.compare(
            frozenset((to_fmpq(vertex["reward"]), to_fmpq(vertex["cost"])) for vertex in vertices),
            {"Storm": partial(self.peers.storm, drn, query, f"1/{10**30}")},
        )
        return line

    def _check(self, label: str, model: Path, target: int, *flags: str) -> Line:
        ours = self.bench.product("check", model, *flags)
        report = ours.json()
        holding = [name for name in ("lemma1", "lemma2") if report[name]["holds"]]
        answer = f"{int(report['breakpoint_count']):,} breakpoints, {len(holding)} of 2 lemmas hold"
        work = f"`{' '.join(['check', *flags])}`, {label}"
        return self._beside_soplex(Line(work, ours, target, answer), 50)

    def check(self) -> Line:
        return self._check(*self._family(50, 20), 20)

    def check_large(self) -> Line:
        line = self._check(*self._family(100, 50, plain=True, branching=10), 1, "--perturb")
        line.memory_limit, line.memory_target = 2e9, ", in 2 GB"
        return line

    def check_lake(self, budget: str) -> Line:
        label, model, _ = self._lake("8x8", 30)
        return self._check(label, model, 1, "--perturb", "--budget", budget)

    def check_example1(self) -> Line:
        S = 20 if self.quick else 1000
        model = self.bench.file(".json", f"builtin:example1,states={S}")
        return self._check(f"Example 1, S = {S:,}", model, 1, "--perturb")

    def verify(self) -> Line:
        label, model = self._family(30, 20)
        ours = self.bench.product("verify", model, self.bench.product("solve", model).stdout)
        valid = ours.json()["valid"]
        line = Line(f"`verify`, {label}", ours, 5, "valid" if valid else "REJECTED", valid)
        return self._beside_soplex(line, 30)

    def start_up(self) -> Line:
        model = self.bench.file(".json", "builtin:example1,states=3")
        log = self.bench.measure([sys.executable, "-v", "-m", "exactcmdp", "solve", model]).stderr
        imported = set(re.findall(r"^import '(\w+)", log.read_text(), re.MULTILINE))
        heavy = sorted(imported & _NOT_AT_START_UP)
        answer = f"imports {', '.join(heavy) or 'no sympy, matplotlib, Dask or Gymnasium'}"
        ours = self.bench.product("solve", model)
        return Line("`solve`, Example 1, S = 3", ours, None, answer, correct=not heavy)


def _optimum(run: Run) -> fmpq:
    result = run.json()
    if result["status"] != "optimal":
        raise Failed("exactcmdp found the model infeasible")
    return to_fmpq(result["value"])


ROWS: dict[str, Callable[[Comparison], Line]] = {
    "solve-50": lambda c: c.solve(50, 20, target=40, lean=True),
    "solve-30": lambda c: c.solve(30, 20, target=25),
    "solve-constraints": lambda c: c.solve(30, 15, target=30, m=3),
    "solve-plain": lambda c: c.solve(50, 20, target=2, plain=True),
    "solve-dpm": Comparison.solve_power_manager,
    "frontier-lake": Comparison.frontier,
    "check-50": Comparison.check,
    "check-100": Comparison.check_large,
    "check-lake": lambda c: c.check_lake("1/20"),
    "check-lake-tight": lambda c: c.check_lake("1/1000"),
    "check-example1": Comparison.check_example1,
    "verify-30": Comparison.verify,
    "start-up": Comparison.start_up,
}
