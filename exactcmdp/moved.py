"""Names of earlier releases that have moved. Old programs and pickles still find them here."""

import importlib
import sys
from collections.abc import Sequence
from importlib.machinery import ModuleSpec
from types import ModuleType

# Inside the package: a whole module that is gone, or `module:name`.
_MOVED = {
    "certificates:Verdict": "certificates:Verification",
    "examples.puddles": "examples.grid_world",
    "formats.cells": "formats.table.cells",
    "formats.csv_model": "formats.table.reader",
    "formats.csv_writer": "formats.table.writer",
    "formats.drn_parser": "formats.drn.parser",
    "formats.drn_writer": "formats.drn.writer",
    "formats.expansion": "formats.transitions",
    "formats.lp_writer": "formats.lp",
    "formats.outcomes": "formats.transitions",
    "formats.tensor": "formats.arrays.tensor",
    "learning.face_twins": "oracles.face_twins",
    "learning.face_vertices": "oracles.face_vertices",
    "learning.lowest_index": "oracles.lowest_index",
    "learning.optimal_face": "oracles.optimal_face",
    "learning.oracle_call": "oracles.asking",
    "learning.oracles": "oracles.ordinary",
    "learning.worst_oracle": "oracles.worst",
    "lp.bisection": "lp.median_multiplier",
    "lp.sparse_lu": "lp.linear_system",
    "lp.sparse_lu:SparseLU": "lp.linear_system:LinearSystem",
    "planning.chains": "lemmas.chains",
    "planning.envelope": "breakpoints.envelope",
    "planning.lemmas": "lemmas.deciding",
    "planning.pareto": "breakpoints.pareto",
    "planning.points": "breakpoints.points",
    "planning.quotient": "breakpoints.quotient",
    "planning.results": "breakpoints.results",
    "planning.results:Lemma1": "lemmas.results:Lemma1",
    "planning.results:Lemma2": "lemmas.results:Lemma2",
    "planning.results:LemmaCheck": "lemmas.results:LemmaCheck",
    "planning.results:Witness": "lemmas.results:Witness",
    "planning.schedule": "breakpoints.schedule",
    "planning.sweep": "breakpoints.sweep",
    "planning:check": "lemmas:check",
    "planning:frontier": "breakpoints:frontier",
    "rationals:bit_size": "display:bit_size",
    "rationals:decimal_text": "display:decimal_text",
    "rounding": "studies.precision",
    "rounding.floats": "studies.precision.floats",
    "rounding.printed_rule": "studies.precision.printed_rule",
    "rounding.results": "studies.precision.results",
    "rounding.results:Precision": "studies.precision.results:PrecisionStudy",
    "rounding.study": "studies.precision.study",
    "trials.learning_curve": "studies.learning_curve",
    "trials.lemmas": "studies.lemma_rates",
    "trials.lemmas:Tally": "studies.lemma_rates:FailureCount",
}
_PREFIX = "exactcmdp."


def keep_former_names(module: str) -> None:
    """Make a module answer for the names that have left it."""

    def find(name: str) -> object:
        former = module.removeprefix(_PREFIX)
        moved = _MOVED.get(f"{former}:{name}") or _MOVED.get(f"{former}.{name}")
        if moved is None and former in _MOVED and not name.startswith("__"):
            moved = f"{_MOVED[former]}:{name}"
        if moved is None:
            raise AttributeError(f"module {module!r} has no attribute {name!r}")
        home, _, new_name = moved.partition(":")
        found = importlib.import_module(_PREFIX + home)
        return getattr(found, new_name) if new_name else found

    vars(sys.modules[module])["__getattr__"] = find


class _FormerModules:
    """An import hook. It gives a module that is gone an empty stand-in, which forwards names."""

    def find_spec(
        self, name: str, path: Sequence[str] | None, _: object = None
    ) -> ModuleSpec | None:
        if name.startswith(_PREFIX) and name.removeprefix(_PREFIX) in _MOVED:
            return ModuleSpec(name, self, is_package=True)  # type: ignore[arg-type]
        return None

    def create_module(self, _: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        keep_former_names(module.__name__)


def install() -> None:
    sys.meta_path.append(_FormerModules())
