"""The table of claims. To add one, write a module that defines CLAIMS and name it below."""

import importlib
from dataclasses import replace

from proofs_checks.lab import Claim

# Each module with the revision that a journal knows its trials by. Raise it when a trial would give
# another result. Start a new module at 2: trials of revision 1 may be adopted from an old journal.
_MODULES = {
    "claims.theorem1": 1,
    "claims.theorem1_faults": 1,
    "claims.lemma1": 1,
    "claims.lemma2": 1,
    "claims.lemma3": 1,
    "claims.lemma4": 1,
    "claims.lemma5": 1,
    "claims.lemmas6_7": 1,
    "claims.lemma8": 1,
    "claims.lemma9": 1,
    "claims.lemma10": 1,
    "claims.lemma11": 1,
    "claims.lemmas12_13": 1,
    "claims.example1": 1,
    "claims.lp3": 1,
    "claims.constants": 1,
    "claims.theta": 1,
    "claims.minimax": 1,
    "theorems": 2,
}


def all_claims() -> list[Claim]:
    return [
        replace(claim, revision=revision)
        for name, revision in _MODULES.items()
        for claim in importlib.import_module(f"proofs_checks.{name}").CLAIMS
    ]
