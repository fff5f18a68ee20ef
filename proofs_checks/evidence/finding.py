"""From evidence to a verdict and a severity."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from proofs_checks.evidence.base import SEVERITIES, Evidence, Severity, Verdict
from proofs_checks.evidence.exact import Counterexample
from proofs_checks.evidence.replay import Replay


@dataclass(frozen=True)
class Finding:
    """One version of a claim with its evidence. `unsettled` says why that may give no verdict.

    A witness refutes, unless other evidence contradicts it. Any other verdict needs all the
    evidence to stand, and support needs all of it to be as strong as the claim.
    """

    statement: str
    evidence: Sequence[Evidence]
    unsettled: str = "inconclusive: the evidence does not settle it"

    @cached_property
    def _judged(self) -> tuple[Verdict, str]:
        earned: dict[Verdict, list[str]] = {}
        for item in self.evidence:
            if item.earns and item.is_conclusive:
                earned.setdefault(item.earns, []).append(item.headline)
        if "refuted" in earned:
            if len(earned) > 1:
                return "unchecked", self.unsettled
            return "refuted", earned["refuted"][0]
        if flaws := [item.flaw for item in self.evidence if item.flaw]:
            return "unchecked", flaws[0]
        if "proved" in earned:
            return "proved", earned["proved"][0]
        if shortfalls := [item.shortfall for item in self.evidence if item.shortfall]:
            return "unchecked", shortfalls[0]
        if "supported" in earned:
            return "supported", "; and ".join(earned["supported"])
        return "unchecked", self.unsettled

    @property
    def verdict(self) -> Verdict:
        return self._judged[0]

    @property
    def reason(self) -> str:
        """The figures behind the verdict."""
        return self._judged[1]

    @property
    def meaning(self) -> str:
        """What the conclusive evidence says, in plain sentences."""
        sound = [item for item in self.evidence if item.meaning and item.is_conclusive]
        if self.verdict == "unchecked":
            sound = [item for item in sound if not item.earns]
        return " ".join(item.meaning for item in sound)

    @property
    def _witnesses(self) -> list[Counterexample]:
        return [x for x in self.evidence if isinstance(x, Counterexample) and x.flaw is None]

    @property
    def severity(self) -> Severity | None:
        """The gravest severity of any witness that other evidence does not contradict."""
        shown = (x for x in self._witnesses if not x.earns or self.verdict == x.earns)
        return min((x.severity for x in shown), key=SEVERITIES.index, default=None)

    @property
    def replays(self) -> list[Replay]:
        return [item.replay for item in self._witnesses if item.replay]

    def to_json(self) -> dict[str, object]:
        return {
            "statement": self.statement,
            "reason": self.reason,
            "meaning": self.meaning,
            "evidence": [item.to_json() for item in self.evidence],
        }
