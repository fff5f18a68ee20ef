"""What `audit` returns."""

from collections import Counter
from dataclasses import dataclass

from exactcmdp.display import table
from proofs_checks.evidence import Finding, Replay

AUDIT_FORMAT = "exactcmdp-audit/1"


@dataclass(frozen=True, repr=False)
class ClaimResult:
    """One claim. Each finding has a `verdict`, its `reason`, and the `evidence` behind it."""

    id: str
    title: str
    printed: Finding
    repaired: Finding

    def to_json(self) -> dict[str, object]:
        return {
            "id": self.id,
            "title": self.title,
            "printed": self.printed.verdict,
            "repaired": self.repaired.verdict,
            "details": {"printed": self.printed.to_json(), "repaired": self.repaired.to_json()},
        }

    def __repr__(self) -> str:
        return (
            f"{self.title}\n"
            f"  as printed:  {self.printed.verdict} ({self.printed.reason})\n"
            f"  as repaired: {self.repaired.verdict} ({self.repaired.reason})"
        )


@dataclass(frozen=True, repr=False)
class Audit:
    """The claims in the report's order. `audit["lemma6"]` picks one."""

    claims: tuple[ClaimResult, ...]
    trials: int
    seed: int

    def __getitem__(self, claim_id: str) -> ClaimResult:
        return {claim.id: claim for claim in self.claims}[claim_id]

    __iter__ = None  # or Python would iterate by calling __getitem__ with 0, 1, …

    @property
    def replays(self) -> list[Replay]:
        findings = (finding for c in self.claims for finding in (c.printed, c.repaired))
        return [replay for finding in findings for replay in finding.replays]

    @property
    def totals(self) -> str:
        def counted(findings: list[Finding]) -> str:
            counts = Counter(finding.verdict for finding in findings)
            return ", ".join(f"{count} {verdict}" for verdict, count in sorted(counts.items()))

        printed = counted([claim.printed for claim in self.claims])
        return f"As printed: {printed}. As repaired: {counted([c.repaired for c in self.claims])}."

    def to_json(self) -> dict[str, object]:
        return {
            "format": AUDIT_FORMAT,
            "trials": self.trials,
            "seed": self.seed,
            "claims": [claim.to_json() for claim in self.claims],
        }

    def __repr__(self) -> str:
        lines = [(c.id, c.printed.verdict, c.repaired.verdict, _reason(c)) for c in self.claims]
        headers = ("claim", "printed", "repaired", "evidence on the claim as printed")
        return f"{table(lines, headers)}\n\n{self.totals}"


def _reason(claim: ClaimResult) -> str:
    """A repair that is left unchecked says why too."""
    printed, repaired = claim.printed.reason, claim.repaired.reason
    if claim.repaired.verdict == "unchecked" and repaired != printed:
        return f"{printed}\nrepaired: {repaired}"
    return printed
