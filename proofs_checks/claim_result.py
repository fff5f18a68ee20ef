"""The audit's verdicts on one claim."""

from dataclasses import dataclass

from exactcmdp.support import console
from proofs_checks.evidence import CoqTheorem, Finding, Severity
from proofs_checks.formal.claims import Formal

PROOFS_PAGE = "docs/theorems.md"


@dataclass(frozen=True, repr=False)
class ClaimResult:
    """One claim. Each finding has a `verdict`, its `reason`, and the `evidence` behind it.

    `printed` is None for a claim that the paper does not make.
    """

    id: str
    title: str
    printed: Finding | None
    repaired: Finding
    written_proof: str | None = None  # the anchor of a heading in PROOFS_PAGE
    formal: tuple[Formal, ...] = ()  # its theorems in Coq, whether or not this run checked them

    @property
    def name(self) -> str:
        return self.title.partition(":")[0]

    @property
    def severity(self) -> Severity | None:
        """The severity of the claim's fault as printed, or None where the evidence shows none."""
        return self.printed.severity if self.printed else None

    @property
    def findings(self) -> dict[str, Finding]:
        versions = {"printed": self.printed, "repaired": self.repaired}
        return {version: finding for version, finding in versions.items() if finding}

    @property
    def theorems(self) -> list[str]:
        """The names of its theorems in Coq."""
        return list(dict.fromkeys(x.theorem for x in self.formal))

    @property
    def coq_lines(self) -> list[str]:
        """What Coq did with those theorems in this run, or else how to have it check them."""
        evidence = (x for finding in self.findings.values() for x in finding.evidence)
        objections = {x.theorem: x.objection for x in evidence if isinstance(x, CoqTheorem)}
        groups = {
            "audit --formal has Coq check": [x for x in self.theorems if x not in objections],
            "Coq accepted": [x for x in objections if not objections[x]],
            "Coq rejected": [x for x in objections if objections[x]],
        }
        return [f"{lead} {', '.join(names)}" for lead, names in groups.items() if names]

    def to_json(self) -> dict[str, object]:
        return {
            "id": self.id,
            "title": self.title,
            "printed": self.printed.verdict if self.printed else None,
            "repaired": self.repaired.verdict,
            "severity": self.severity,
            "written_proof": self.written_proof and f"{PROOFS_PAGE}#{self.written_proof}",
            "formal": self.theorems,
            "details": {"printed": None} | {v: f.to_json() for v, f in self.findings.items()},
        }

    @console.printed
    def __repr__(self) -> str:
        lines = [self.title + (f" (severity: {self.severity})" if self.severity else "")]
        for version, finding in self.findings.items():
            label = f"as {version}:" if self.printed else "verdict:"
            lines.append(f"  {label:<13}{finding.verdict} ({finding.reason})")
        return "\n".join([*lines, *(f"  {line}" for line in self.coq_lines)])
