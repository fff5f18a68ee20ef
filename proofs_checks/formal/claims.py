"""Which theorems in Coq bear on which claims of the audit."""

from typing import Literal, NamedTuple


class Formal(NamedTuple):
    """The statement `name` in statements/, whose proof is `name_holds` in proofs/.

    It `proves` a version of a claim only if it states all of it, and `refutes` it only if it
    states its negation. Anything less is a `part`, which earns no verdict. A claim beyond the
    paper has only the version "repaired".
    """

    name: str
    claim: str
    version: Literal["printed", "repaired"]
    role: Literal["proves", "refutes", "part"]
    says: str  # a sentence for the report, which names anything that is narrower than the claim

    @property
    def theorem(self) -> str:
        return f"{self.name}_holds"


FORMAL: tuple[Formal, ...] = ()
