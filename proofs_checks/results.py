"""What `audit` returns."""

import textwrap
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass

from exactcmdp.support import console
from exactcmdp.support.display import table
from proofs_checks.claim_result import ClaimResult as ClaimResult
from proofs_checks.evidence import SEVERITIES, Finding, Replay
from proofs_checks.summary import summary

AUDIT_FORMAT = "exactcmdp-audit/1"
_COQ_SCOPE = "In Coq a sample has finitely many outcomes. docs/formal.md says what else is assumed."
_LINE_WIDTH, _EVIDENCE_WIDTH = 100, 64


@dataclass(frozen=True, repr=False)
class Audit:
    """The claims in the paper's order. `audit["lemma6"]` picks one."""

    claims: tuple[ClaimResult, ...]
    trials: int
    seed: int
    formal: bool = False  # whether Coq ran

    def __getitem__(self, claim_id: str) -> ClaimResult:
        return {claim.id: claim for claim in self.claims}[claim_id]

    __iter__ = None  # or Python would iterate by calling __getitem__ with 0, 1, …

    @property
    def groups(self) -> dict[str, list[ClaimResult]]:
        """The claims under their headings, with what matters most first."""
        groups: dict[str, list[ClaimResult]] = {heading: [] for heading in _HEADINGS.values()}
        for claim in self.claims:
            groups[_HEADINGS[_standing(claim)]].append(claim)
        return {heading: claims for heading, claims in groups.items() if claims}

    @property
    def ranked(self) -> list[ClaimResult]:
        return [claim for claims in self.groups.values() for claim in claims]

    @property
    def replays(self) -> list[Replay]:
        findings = (finding for claim in self.ranked for finding in claim.findings.values())
        return [replay for finding in findings for replay in finding.replays]

    @property
    def summary(self) -> str:
        """What fails, what holds and what repairs it, in plain words."""
        return " ".join(f"{lead} {text}" for lead, text in summary(self.claims).items())

    @property
    def totals(self) -> str:
        paper = [claim for claim in self.claims if claim.printed]
        faults = Counter(claim.severity for claim in paper if not _sums_up(claim, paper))
        parts = {
            "Faults": ", ".join(
                f"{faults[x]} {x}{'s' * (x == 'slip' and faults[x] > 1)}"
                for x in SEVERITIES
                if faults[x]
            ),
            "As printed": _counted(claim.findings["printed"] for claim in paper),
            "As repaired": _counted(claim.repaired for claim in paper),
            "Beyond the paper": _counted(c.repaired for c in self.claims if not c.printed),
        }
        return " ".join(f"{label}: {counts}." for label, counts in parts.items() if counts)

    def to_json(self) -> dict[str, object]:
        return {
            "format": AUDIT_FORMAT,
            "trials": self.trials,
            "seed": self.seed,
            "coq_ran": self.formal,
            "summary": self.summary,
            "claims": [claim.to_json() for claim in self.claims],
        }

    @console.printed
    def __repr__(self) -> str:
        lines = [(c.id, *verdict_cells(c), _evidence_cell(c)) for c in self.ranked]
        rows = table(lines, ("claim", "printed", "repaired", "severity", "evidence"))
        parts = (f"{lead} {text}" for lead, text in summary(self.claims).items())
        paragraph = "\n".join(textwrap.fill(part, _LINE_WIDTH) for part in parts)
        scope = f"\n{_COQ_SCOPE}" if self.formal else ""
        return f"{rows}\n\n{paragraph}\n\n{self.totals}{scope}"


_HEADINGS = {
    "fatal": "Fatal: the theorem falls with these",
    "repairable": "False as printed, and repairable",
    "beyond": "Beyond the paper",
    "sound": "No fault found",
    "slip": "Slips: the paper has the right version elsewhere",
    "open": "Undecided",
}


def _sums_up(claim: ClaimResult, claims: Iterable[ClaimResult]) -> bool:
    """Whether its fault is counted in its parts, as that of `theorem1` is in `theorem1.N`."""
    return any(c.id.startswith(f"{claim.id}.") and c.severity == claim.severity for c in claims)


def _standing(claim: ClaimResult) -> str:
    if claim.printed is None:
        return "beyond"
    return claim.severity or ("open" if claim.printed.verdict == "unchecked" else "sound")


def _counted(findings: Iterable[Finding]) -> str:
    counts = Counter(finding.verdict for finding in findings)
    return ", ".join(f"{count} {verdict}" for verdict, count in sorted(counts.items()))


def verdict_cells(claim: ClaimResult, absent: str = "-") -> tuple[str, str, str]:
    """The verdicts as printed and as repaired, and the severity."""
    printed = claim.printed.verdict if claim.printed else absent
    return printed, claim.repaired.verdict, claim.severity or absent


def _evidence_cell(claim: ClaimResult) -> str:
    """The first version's evidence, and the repair's too where that has another verdict."""
    first, repaired = claim.printed or claim.repaired, claim.repaired
    lines = [first.reason, first.meaning]
    if repaired.verdict != first.verdict:
        lines.append(f"repaired: {repaired.reason}")
    lines += (line for line in claim.coq_lines if line not in lines)
    return "\n".join(textwrap.fill(line, _EVIDENCE_WIDTH) for line in lines if line)
