"""The kinds of evidence, and the one rule that turns them into a verdict.

No type here has a field for a verdict. Each holds facts and counts, and says from them whether it
stands. Each but Coq's also needs a control: the same check on a case where it must come out the
other way.
"""

from proofs_checks.evidence.base import SEVERITIES, Evidence, Severity, Verdict
from proofs_checks.evidence.exact import Calculation, Counterexample, Enumeration, Proof, Slip
from proofs_checks.evidence.finding import Finding
from proofs_checks.evidence.formal import CoqTheorem
from proofs_checks.evidence.replay import Replay
from proofs_checks.evidence.sampled import Failures, Search, Tally, Trials

__all__ = [
    "SEVERITIES",
    "Calculation",
    "CoqTheorem",
    "Counterexample",
    "Enumeration",
    "Evidence",
    "Failures",
    "Finding",
    "Proof",
    "Replay",
    "Search",
    "Severity",
    "Slip",
    "Tally",
    "Trials",
    "Verdict",
]
