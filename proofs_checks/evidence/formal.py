"""Evidence from Coq: a theorem that it accepted, or did not, in this run."""

from dataclasses import dataclass
from typing import ClassVar

from proofs_checks.evidence.base import Evidence, Verdict
from proofs_checks.formal.claims import Formal


@dataclass(frozen=True)
class CoqTheorem(Evidence):
    """A theorem that covers part of a claim. It earns no verdict, but its rejection blocks one.

    `objection` is None if Coq accepted it under the listed axioms.
    """

    kind = "theorem"
    earns: ClassVar[Verdict | None] = None

    theorem: str
    objection: str | None

    @staticmethod
    def of(formal: Formal, objection: str | None) -> "CoqTheorem":
        kind = {"proves": _Proof, "refutes": _Refutation, "part": CoqTheorem}[formal.role]
        return kind(formal.says, formal.theorem, objection)

    @property
    def flaw(self) -> str | None:
        return self.objection and f"Coq rejected {self.theorem} ({self.objection})"

    @property
    def headline(self) -> str:
        return f"Coq accepted {self.theorem}"

    def _details(self) -> dict[str, object]:
        return {"theorem": self.theorem, "earns": self.earns}


class _Proof(CoqTheorem):
    earns = "proved"


class _Refutation(CoqTheorem):
    earns = "refuted"
