"""Names of earlier releases that have moved. Old programs and pickles still find them here."""

import importlib
import sys
from collections.abc import Sequence
from functools import partial
from importlib.machinery import ModuleSpec
from types import ModuleType

# A whole module, or `module:name`. The prefix "exactcmdp." is left out.
_MOVED = {
    "breakpoints.cell_frontier": "breakpoints.cells.cell_frontier",
    "breakpoints.cell_polytopes": "breakpoints.cells.polytopes",
    "breakpoints.cells": "breakpoints.cells.subdivision",
    "breakpoints.columns": "breakpoints.sweep.columns",
    "breakpoints.envelope": "breakpoints.sweep.envelope",
    "breakpoints.pareto": "breakpoints.sweep.vertices",
    "breakpoints.pareto:frontier": "breakpoints.finite:frontier",
    "planning.pareto:frontier": "breakpoints.finite:frontier",
    "breakpoints.points": "breakpoints.sweep.points",
    "breakpoints.quotient": "breakpoints.sweep.quotient",
    "breakpoints.results": "breakpoints.records",
    "breakpoints.schedule": "breakpoints.sweep.schedule",
    "breakpoints.stages": "breakpoints.sweep.comparisons",
    "breakpoints.stages:FixedStages": "breakpoints.sweep.fixed_point:FixedPointComparisons",
    "breakpoints.stages:Stages": "breakpoints.sweep.comparisons:Comparisons",
    "breakpoints.sweep": "breakpoints.sweep.windows",
    "breakpoints.switches": "breakpoints.sweep.switches",
    "certificates:Verdict": "certificates:Verification",
    "console": "support.console",
    "discounted": "solving.stationary",
    "discounted.bellman": "solving.stationary.bellman",
    "discounted.equations": "solving.stationary.equations",
    "discounted.evaluation": "solving.stationary.evaluation",
    "discounted.iteration": "solving.stationary.iteration",
    "discounted.methods": "solving.stationary.methods",
    "discounted.neighbourhood": "solving.stationary.neighbourhood",
    "discounted.occupancy": "solving.stationary.by_simplex",
    "discounted.pareto": "breakpoints.stationary",
    "discounted.pareto:StationaryTie": "breakpoints.records:Tie",
    "discounted.policy": "policy.stationary",
    "discounted.proposals": "solving.stationary.proposals",
    "discounted.results": "solving.stationary.proved_solution",
    "discounted.structured": "solving.stationary.structured",
    "discounted:evaluate": "solving.stationary.evaluation:evaluate",
    "discounted:frontier": "breakpoints.stationary:frontier",
    "discounted:solve": "solving.stationary.methods:solve",
    "display": "support.display",
    "examples.puddles": "examples.grid_world",
    "files": "support.files",
    "formats.cells": "formats.table.cells",
    "formats.csv_model": "formats.table.reader",
    "formats.csv_writer": "formats.table.writer",
    "formats.drn_parser": "formats.drn.parser",
    "formats.drn_writer": "formats.drn.writer",
    "formats.expansion": "formats.transitions",
    "formats.lp_writer": "formats.lp",
    "formats.outcomes": "formats.transitions",
    "formats.tensor": "formats.arrays.tensor",
    "lazy": "support.lazy",
    "learning.face_twins": "oracles.face_twins",
    "learning.face_vertices": "oracles.face_vertices",
    "learning.lowest_index": "oracles.lowest_index",
    "learning.optimal_face": "oracles.optimal_face",
    "learning.oracle_call": "oracles.asking",
    "learning.oracles": "oracles.ordinary",
    "learning.results": "learning.learned",
    "learning.worst_oracle": "oracles.worst",
    "lemmas.results": "lemmas.verdicts",
    "limits": "support.limits",
    "lp.bisection": "solving.finite.median_multiplier",
    "lp.column_generation": "solving.column_generation",
    "lp.master": "solving.master",
    "lp.median_multiplier": "solving.finite.median_multiplier",
    "lp.methods": "solving.finite.methods",
    "lp.occupancy:solve_by_simplex": "solving.finite.by_simplex:solve_by_simplex",
    "lp.proposal": "solving.float_start",
    "lp.results": "solving.solution",
    "lp.sparse_lu": "lp.linear_system",
    "lp.sparse_lu:SparseLU": "lp.linear_system:LinearSystem",
    "lp.structured": "solving.finite.structured",
    "lp.vertex": "solving.finite.vertex",
    "lp:Evaluation": "solving.solution:Evaluation",
    "lp:METHODS": "solving.solution:METHODS",
    "lp:Solution": "solving.solution:Solution",
    "lp:evaluate": "solving.finite.methods:evaluate",
    "lp:posed": "solving.solution:posed",
    "lp:solve": "solving.finite.methods:solve",
    "memory": "support.memory",
    "moved": "compat.moved",
    "planning.chains": "lemmas.chains",
    "planning.envelope": "breakpoints.sweep.envelope",
    "planning.lemmas": "lemmas.deciding",
    "planning.greedy:optimal_actions": "breakpoints.at_weight:optimal_actions",
    "planning.pareto": "breakpoints.sweep.vertices",
    "planning.points": "breakpoints.sweep.points",
    "planning.quotient": "breakpoints.sweep.quotient",
    "planning.results": "breakpoints.records",
    "planning.results:Lemma1": "lemmas.verdicts:Lemma1",
    "planning.results:Lemma2": "lemmas.verdicts:Lemma2",
    "planning.results:LemmaCheck": "lemmas.verdicts:LemmaCheck",
    "planning.results:Witness": "lemmas.verdicts:Witness",
    "planning.schedule": "breakpoints.sweep.schedule",
    "planning.sweep": "breakpoints.sweep.windows",
    "planning:check": "lemmas:check",
    "planning:frontier": "breakpoints:frontier",
    "plots.cells": "plots.weight_simplex",
    "policy": "policy.markov",
    "policy_arrays": "policy.arrays",
    "progress": "support.progress",
    "proofs_checks.example1.comparison": "studies.oracle_comparison",
    "proofs_checks.example1.results": "studies.oracle_comparison",
    "rationals": "arithmetic.rationals",
    "rationals:bit_size": "support.display:bit_size",
    "rationals:decimal_text": "support.display:decimal_text",
    "rounding": "studies.precision",
    "rounding.floats": "studies.precision.floats",
    "rounding.printed_rule": "studies.precision.printed_rule",
    "rounding.results": "studies.precision.findings",
    "rounding.results:Precision": "studies.precision.findings:PrecisionStudy",
    "rounding.study": "studies.precision.study",
    "snapping": "arithmetic.snapping",
    "studies.precision.results": "studies.precision.findings",
    "trials.learning_curve": "studies.learning_curve",
    "trials.lemmas": "studies.lemma_rates",
    "trials.lemmas:Tally": "studies.lemma_rates:FailureCount",
}
_PREFIX = "exactcmdp."


def former_name(module: str, name: str) -> object:
    """The object that an earlier release called `module.name`, from its new place."""
    former = module.removeprefix(_PREFIX)
    moved = _MOVED.get(f"{former}:{name}") or _MOVED.get(f"{module}.{name}".removeprefix(_PREFIX))
    if moved is not None and ":" not in moved:  # the stand-in also knows the names that left it
        return importlib.import_module(f"{module}.{name}")
    if moved is not None:
        home, _, new_name = moved.partition(":")
        return getattr(_imported(home), new_name)
    if former in _MOVED and name == "__all__":
        return [public for public in dir(_imported(_MOVED[former])) if not public.startswith("_")]
    if former in _MOVED and not name.startswith("__"):
        return getattr(_imported(_MOVED[former]), name)
    raise AttributeError(f"module {module!r} has no attribute {name!r}")


def _imported(home: str) -> ModuleType:
    return importlib.import_module(home if home.startswith("proofs_checks.") else _PREFIX + home)


def keep_former_names(module: str) -> None:
    """Make a module answer for the names that have left it."""
    vars(sys.modules[module])["__getattr__"] = partial(former_name, module)


class _FormerModules:
    """An import hook. It gives a module that is gone an empty stand-in, which forwards names."""

    def find_spec(
        self, name: str, path: Sequence[str] | None, _: object = None
    ) -> ModuleSpec | None:
        if name.startswith((_PREFIX, "proofs_checks.")) and name.removeprefix(_PREFIX) in _MOVED:
            return ModuleSpec(name, self, is_package=True)  # type: ignore[arg-type]
        return None

    def create_module(self, _: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        keep_former_names(module.__name__)


def install() -> None:
    sys.meta_path.append(_FormerModules())
