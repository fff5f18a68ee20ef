"""The table of claims. To add one, write a module that defines CLAIMS and name it below."""

import importlib

from proofs_checks.lab import Claim

_MODULES = (
    "theorem1",
    "theorem1_faults",
    "lemma1",
    "lemma2",
    "lemma3",
    "lemma4",
    "lemma5",
    "lemmas6_7",
    "lemma8",
    "lemma9",
    "lemma10",
    "lemma11",
    "lemmas12_13",
    "example1",
    "lp3",
    "constants",
    "theta",
    "minimax",
)


def all_claims() -> list[Claim]:
    modules = (importlib.import_module(f"{__name__}.{name}") for name in _MODULES)
    return [claim for module in modules for claim in module.CLAIMS]
