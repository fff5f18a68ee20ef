"""The claim that the method is minimax optimal."""

from proofs_checks.draws import Setting
from proofs_checks.evidence import Finding
from proofs_checks.lab import Lab, under_both_constants


def _examine(statement: str, _setting: Setting, _lab: Lab) -> Finding:
    why = "it needs a lower bound over all algorithms, and the paper gives none"
    return Finding(statement, evidence=[], unsettled=why)


CLAIMS = (
    under_both_constants(
        "minimax",
        "The minimax claim: no method needs fewer samples",
        _examine,
        "No algorithm needs fewer than SAH⁴/(ε²ζ²) samples in the worst case, up to "
        "logarithms. No computation on finitely many models can decide that.",
        "The same: the repair changes constants, and not that rate.",
    ),
)
