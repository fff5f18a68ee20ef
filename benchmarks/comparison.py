"""Each row runs exactcmdp beside its peers, and compares their exact answers."""

import importlib.util
import random
import re
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from benchmarks import prism_models, sparse_models
from benchmarks.badly_scaled import many_tight_budgets
from benchmarks.bench import Bench, Failed, Run, Skipped, random_model
from benchmarks.line import Line
from benchmarks.peers import INFEASIBLE, Exact, Peers
from benchmarks.public_models import QUERIES
from exactcmdp import build_model, from_gymnasium, load, save, solve
from exactcmdp.arithmetic.rationals import to_fmpq

_NOT_AT_START_UP = {"sympy", "matplotlib", "dask", "distributed", "gymnasium", "highspy", "scipy"}
_LAKE = "gym:FrozenLake-v1,map_name={}"

Named = tuple[str, Sequence[object]]  # a label, and MODEL with its flags


@dataclass(frozen=True)
class Comparison:
    """The rows. In quick mode every size is cut, to try the harness."""

    bench: Bench
    peers: Peers
    power_manager: Path | None
    quick: bool
    public_folder: Path | None

    def family(self, S: int, H: int | None, **options: object) -> Named:
        """It has the paper's noise unless it is plain, stationary or discounted."""
        if self.quick:
            S, H = S // 10, H and min(H // 5, 10)
        words = [f"{S} 4 {H}" if H else f"{S} states"]
        words += [name if x is True else f"{name} {x}" for name, x in options.items()]
        plain = options.pop("plain", False) or "stationary" in options or H is None
        source = random_model(S, 4, H, perturbed=not plain, **options)
        return ", ".join(words), [self.bench.file(".json", source)]

    def gym(self, name: str, H: int | None, *flags: str) -> Named:
        _require_gymnasium()
        H = H and (H // 10 if self.quick else H)
        source, label = "gym:Taxi-v4", name
        if name != "Taxi":
            source, label, flags = _LAKE.format(name), f"FrozenLake {name}", (*flags, "--cost=hole")
        length = f"--horizon={H}" if H else "--discount=99/100"
        model = self.bench.file(".json", source, length, *flags)
        return f"{label}, {f'H = {H}' if H else 'γ = 99/100'}", [model]

    def taxi_with_fuel(self) -> Named:
        """Each move costs 1, which gives the sweep its breakpoints."""
        _require_gymnasium()
        import gymnasium

        H, path = 5 if self.quick else 100, self.bench.folder / "taxi.json"
        taxi = gymnasium.make("Taxi-v4")
        save(from_gymnasium(taxi, horizon=H, cost=lambda _, action, *__: action < 4), path)
        return f"Taxi with a cost for each move, H = {H}", [path]

    def with_penalty(self) -> Named:
        """A tenth of the rewards are lowered by 10³⁰, which dwarfs all the others."""
        label, (source,) = self.family(60, 30, plain=True, branching=5)
        model, path, rng = load(str(source)), self.bench.folder / "penalty.json", random.Random(0)
        rows = [
            row._replace(reward=row.reward - 10**30 * (rng.random() < 0.1)) for row in model.rows()
        ]
        save(
            build_model(
                rows, horizon=len(model.layers), initial=model.initial, budget=model.budget
            ),
            path,
        )
        return f"{label}, penalties of 10³⁰", [path]

    def grid(self, N: int, H: int) -> Named:
        if self.quick:
            N, H = min(N, 8), min(H, 8)
        path = self.bench.written(sparse_models.grid(N, horizon=H))
        return f"slippery grid {N} × {N}, H = {H}", [path]

    def dpm(self) -> Named:
        if self.power_manager is None:
            raise Skipped("give --dpm FILE, a DRN export of Storm's multiobj_dpm100.nm")
        H, queue = self._dpm_sizes()
        flags = "--horizon", H, "--minimize", "power", "--limit", f"queue<={queue}"
        return f"power manager, H = {H}", [self.power_manager, *flags]

    def _dpm_sizes(self) -> tuple[int, int]:
        return (30, 12) if self.quick else (100, 70)

    def _line(self, command: str, model: Named, *, as_json: bool = True) -> Line:
        name, *flags = command.split()
        ours = self.bench.product(name, *model[1], *flags, as_json=as_json)
        return Line(f"`{command}`{'' if as_json else ' as text'}, {model[0]}", ours)

    def boiler(self) -> Named:
        H = 30 if self.quick else 1000
        flags = "--horizon", H, "--minimize", "cold", "--limit", f"gas<={H // 10}"
        return f"boiler, H = {H:,}", [self._prism("boiler", prism_models.BOILER), *flags]

    def badly_scaled(self) -> Named:
        m, path = 3 if self.quick else 30, self.bench.folder / "badly-scaled.json"
        save(many_tight_budgets(m), path)
        return f"7 4 5, {m} tight budgets, costs from 1/3 to 10²⁰", [path]

    def _prism(self, name: str, text: str) -> Path:
        if importlib.util.find_spec("stormpy") is None:
            raise Skipped('stormpy is not installed; run: pip install ".[bench]"')
        (path := self.bench.folder / f"{name}.nm").write_text(text)
        return path

    def solve_resource_gathering(self) -> Line:
        count, H = (1, 20) if self.quick else (15, 200)
        path = self._prism("resource-gathering", prism_models.resource_gathering(count))
        model = f"resource gathering, H = {H}", [path, "--horizon", H, "--maximize", "rew_gold"]
        line = self._line("solve", model, as_json=False)
        value = solve(load(path, horizon=H, maximize="rew_gold")).value  # the summary rounds it
        storm = partial(self.peers.storm, path, f'R{{"rew_gold"}}max=? [C<={H}]', "0")
        line.compare(to_fmpq(value), {"Storm": storm})
        return line

    def solve(self, model: Named, command: str = "solve") -> Line:
        line, path = self._line(command, model), Path(str(model[1][0]))
        solvers = {"SoPlex": self.peers.soplex, "QSopt_ex": self.peers.qsopt}
        line.compare(_optimum(line.ours), {name: partial(f, path) for name, f in solvers.items()})
        return line

    def solve_power_manager(self) -> Line:
        line, (H, queue) = self._line("solve", self.dpm()), self._dpm_sizes()
        assert self.power_manager
        query = f'multi(R{{"power"}}min=? [C<={H}], R{{"queue"}}<={queue} [C<={H}])'
        storm = partial(self.peers.storm, self.power_manager, query, "0")
        line.compare(_optimum(line.ours), {"Storm": storm})
        return line

    def solve_public(self, name: str) -> Line:
        file, constants, query = QUERIES[name]
        if self.public_folder is None or not (path := self.public_folder / file).exists():
            raise Skipped(f"give --public FOLDER, with {file} in it")
        flags = ["--property", query, *["--const", constants] * bool(constants)]
        line = self._line("solve", (", ".join(filter(None, [file, constants])), [path, *flags]))
        storm = partial(self.peers.storm, path, query, "0", constants=constants)
        line.compare(_optimum(line.ours), {"Storm": storm})
        return line

    def solve_all_public(self) -> Line:
        """The sum of the times, and the largest peak."""
        lines = list(map(self.solve_public, QUERIES))
        total = Line(f"`solve`, the {len(lines)} public queries", _sum([x.ours for x in lines]))
        total.correct = all(line.correct for line in lines)
        if all(line.peers for line in lines):
            total.peers["Storm"] = _sum([line.peers["Storm"] for line in lines])
        return total

    def frontier_of_the_lake(self) -> Line:
        model, H = self.gym("4x4", 20), 2 if self.quick else 20
        line = self._line("frontier", model)
        vertices = line.ours.json()["vertices"]
        query = f'multi(R{{"reward"}}max=? [C<={H}], R{{"cost"}}min=? [C<={H}])'
        drn = self.bench.file(".drn", str(model[1][0]))
        line.compare(
            frozenset((to_fmpq(vertex["reward"]), to_fmpq(vertex["cost"])) for vertex in vertices),
            {"Storm": partial(self.peers.storm, drn, query, f"1/{10**30}")},
        )
        return line

    def beside_baseline(self, command: str, model: Named, *, as_json: bool = True) -> Line:
        """For work that no peer does."""
        line = self._line(command, model, as_json=as_json)
        name, *flags = command.split()
        words = [name, *model[1], *flags, *["--json"] * as_json]
        baseline = partial(self.peers.baseline, words, partial(_gist, name, as_json))
        line.compare(_gist(name, as_json, line.ours), {"baseline": baseline})
        return line

    def verify(self, model: Named) -> Line:
        result = self.bench.product("solve", *model[1]).stdout
        return self.beside_baseline("verify", (model[0], [*model[1], result]))

    def verify_lemmas(self, model: Named) -> Line:
        """Beside the check that wrote the certificate."""
        certificate = self.bench.folder / f"lemmas-{Path(str(model[1][0])).name}"
        check = self.bench.product("check", *model[1], "--certificate", certificate)
        line = self._line("verify", (f"the lemmas of {model[0]}", [*model[1], certificate]))
        line.peers["its `check`"], line.answer = check, str(_gist("verify", True, line.ours))
        line.correct = line.answer == "valid"
        return line

    def beside_floats(self, N: int, label: str, **length: object) -> Line:
        """A slippery grid, beside HiGHS, which gives neither an exact answer nor a proof."""
        N = N // 10 if self.quick else N
        path = self.bench.written(sparse_models.grid(N, **length))
        line = self._line("solve", (f"slippery grid {N} × {N}, {label}", [path]), as_json=False)
        script, ours = Path(__file__).with_name("float_highs.py"), _shown_value(line.ours)
        line.answer = ours
        try:
            run = line.peers["float HiGHS"] = self.bench.measure(
                [sys.executable, "-P", script, path]
            )
        except Failed as cause:
            line.absent["float HiGHS"] = cause
        else:
            line.answer += f"; HiGHS {float(run.stdout.read_text()):.12g}" if run.finished else ""
        return line

    def beside_discounted_twin(self) -> Line:
        N = 5 if self.quick else 30
        paths = [self.bench.written(sparse_models.crossing(N, gamma)) for gamma in (1, _GAMMA)]
        label = f"crossing a slippery grid {N} × {N}, undiscounted"
        line = self._line("solve", (label, paths[:1]), as_json=False)
        line.peers[f"γ = {_GAMMA}"] = self.bench.product("solve", paths[1], as_json=False)
        line.answer = _shown_value(line.ours)
        return line

    def start_up(self) -> Line:
        model = self.bench.file(".json", "builtin:example1,states=3")
        log = self.bench.measure([sys.executable, "-v", "-m", "exactcmdp", "solve", model]).stderr
        imported = set(re.findall(r"^import '(\w+)", log.read_text(), re.MULTILINE))
        heavy = sorted(imported & _NOT_AT_START_UP)
        line = self._line("solve", ("Example 1, S = 3", [model]))
        line.answer, line.correct = f"imports {', '.join(heavy) or 'nothing heavy'}", not heavy
        return line

    def example1(self) -> Named:
        S = 20 if self.quick else 1000
        return f"Example 1, S = {S:,}", [self.bench.file(".json", f"builtin:example1,states={S}")]


def _require_gymnasium() -> None:
    if importlib.util.find_spec("gymnasium") is None:
        raise Skipped('Gymnasium is not installed; run: pip install ".[bench]"')


def _sum(runs: Sequence[Run]) -> Run:
    return replace(
        runs[0],
        seconds=sum(run.seconds for run in runs),
        peak_bytes=max(run.peak_bytes for run in runs),
        finished=all(run.finished for run in runs),
    )


def _optimum(run: Run) -> Exact:
    result = run.json()
    return to_fmpq(result["value"]) if result["status"] == "optimal" else INFEASIBLE


def _shown_value(run: Run) -> str:
    """From the summary of `solve`: the value, or else the status."""
    return str(re.findall(r"^(?:status|value) +(\S+)", run.stdout.read_text(), re.MULTILINE)[-1])


def _gist(command: str, as_json: bool, run: Run) -> Exact:
    """The part of a command's output that every release must agree on."""
    if not as_json and command == "solve":
        return _shown_value(run)
    if not as_json:
        return run.stdout.read_text().partition("\n")[0]
    if command == "solve":
        return _optimum(run)
    result = run.json()
    if command == "verify":
        return "valid" if result["valid"] else "REJECTED"
    if command == "frontier":
        return frozenset((vertex["cost"], vertex["reward"]) for vertex in result["vertices"])
    return (
        f"{[result[name]['holds'] for name in ('lemma1', 'lemma2')].count(True)} of 2 lemmas hold"
    )


_SIMPLEX = "solve --method simplex"
_GAMMA = "99/100"

ROWS: dict[str, Callable[[Comparison], Line]] = {
    "solve-50": lambda c: c.solve(c.family(50, 20)),
    "solve-30": lambda c: c.solve(c.family(30, 20)),
    "solve-plain": lambda c: c.solve(c.family(50, 20, plain=True)),
    "solve-3-costs": lambda c: c.solve(c.family(30, 15, constraints=3)),
    "solve-20-costs": lambda c: c.solve(c.family(20, 10, plain=True, constraints=20)),
    "solve-30-costs": lambda c: c.solve(c.family(50, 20, stationary=True, constraints=30)),
    "solve-dpm": Comparison.solve_power_manager,
    "solve-long": lambda c: c.beside_baseline(
        "solve", c.family(20, 1000, stationary=True, branching=3)
    ),
    "solve-penalty": lambda c: c.beside_baseline("solve", c.with_penalty()),
    "solve-gathering": Comparison.solve_resource_gathering,
    "solve-grid-100": lambda c: c.beside_baseline("solve", c.grid(100, 100), as_json=False),
    "solve-grid-316": lambda c: c.beside_baseline("solve", c.grid(316, 50), as_json=False),
    "solve-boiler": lambda c: c.beside_baseline("solve", c.boiler(), as_json=False),
    "solve-badly-scaled": lambda c: c.solve(c.badly_scaled()),
    "simplex-20": lambda c: c.solve(c.family(20, 10), _SIMPLEX),
    "simplex-sparse": lambda c: c.solve(c.family(20, 10, branching=2), _SIMPLEX),
    "simplex-30": lambda c: c.solve(c.family(30, 20), _SIMPLEX),
    "simplex-plain": lambda c: c.solve(c.family(50, 20, plain=True), _SIMPLEX),
    "discounted-100": lambda c: c.solve(c.family(100, None, discount=_GAMMA)),
    "discounted-200": lambda c: c.solve(c.family(200, None, discount=_GAMMA)),
    "discounted-500": lambda c: c.solve(c.family(500, None, discount=_GAMMA, branching=3)),
    "discounted-lake": lambda c: c.beside_baseline("solve", c.gym("8x8", None, "--budget=1/20")),
    "discounted-taxi": lambda c: c.beside_baseline("solve", c.gym("Taxi", None)),
    **{f"public-{name}": partial(Comparison.solve_public, name=name) for name in QUERIES},
    "public-all": Comparison.solve_all_public,
    "discounted-grid-40": lambda c: c.beside_floats(40, f"γ = {_GAMMA}", discount=_GAMMA),
    "discounted-grid-100": lambda c: c.beside_floats(100, f"γ = {_GAMMA}", discount=_GAMMA),
    "totals-grid": Comparison.beside_discounted_twin,
    "frontier-lake": Comparison.frontier_of_the_lake,
    "frontier-text": lambda c: c.beside_baseline("frontier", c.family(30, 20), as_json=False),
    "frontier-json": lambda c: c.beside_baseline("frontier", c.family(30, 20)),
    "frontier-grid": lambda c: c.beside_baseline("frontier", c.grid(16, 20), as_json=False),
    "check-50": lambda c: c.beside_baseline("check", c.family(50, 20)),
    "check-100": lambda c: c.beside_baseline(
        "check --perturb", c.family(100, 50, plain=True, branching=10)
    ),
    "check-lake": lambda c: c.beside_baseline("check --perturb --budget 1/20", c.gym("8x8", 60)),
    "check-lake-tight": lambda c: c.beside_baseline(
        "check --perturb --budget 1/1000", c.gym("8x8", 30)
    ),
    "check-example1": lambda c: c.beside_baseline("check --perturb", c.example1()),
    "check-penalty": lambda c: c.beside_baseline("check", c.with_penalty()),
    "verdicts-dpm": lambda c: c.beside_baseline("check --verdicts-only", c.dpm()),
    "verdicts-taxi": lambda c: c.beside_baseline("check --verdicts-only", c.taxi_with_fuel()),
    "verify-30": lambda c: c.verify(c.family(30, 20)),
    "verify-grid": lambda c: c.verify(c.grid(100, 100)),
    "verify-lemmas-10": lambda c: c.verify_lemmas(c.family(10, 10)),
    "verify-lemmas-50": lambda c: c.verify_lemmas(c.family(50, 20)),
    "start-up": Comparison.start_up,
}
