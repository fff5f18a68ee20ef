"""Evidence in exact numbers: witnesses, enumerations, and steps that sympy settles."""

from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import ClassVar

from proofs_checks.evidence.base import Evidence, Severity, Verdict
from proofs_checks.evidence.replay import Replay
from proofs_checks.facts import Comparison, Fact
from proofs_checks.symbolic import Budget, Identity


def _plural(count: int, one: str, many: str) -> str:
    return f"{count:,} {one if count == 1 else many}"


@dataclass(frozen=True)
class Counterexample(Evidence):
    """A case that meets a claim's premises and breaks its conclusion, in exact numbers.

    The control is the same check on a nearby case, which it must pass. `severity` is a judgement
    of the fault's weight in the paper, and is reported only while the witness stands.
    """

    kind = "counterexample"
    earns: ClassVar[Verdict | None] = "refuted"

    premises: Sequence[Fact]
    conclusion: Fact
    control: Fact
    replay: Replay | None = None
    severity: Severity = "repairable"

    @property
    def flaw(self) -> str | None:
        for premise in self.premises:
            if not premise.holds:
                return f"the witness misses a premise ({premise.text})"
        if self.conclusion.holds:
            return f"the witness does not break the claim ({self.conclusion.text})"
        if not self.control.holds:
            return f"the check rejects its control too ({self.control.text})"
        return None

    @property
    def headline(self) -> str:
        return self.conclusion.text

    def _details(self) -> dict[str, object]:
        return {
            "facts": [premise.to_json() for premise in self.premises],
            "conclusion": self.conclusion.to_json(),
            "controls": [self.control.to_json()],
            **({"witness": self.replay.name} if self.replay else {}),
        }


@dataclass(frozen=True)
class Slip(Counterexample):
    """A witness against a claim's wording, where the rest of the paper shows what is meant.

    It refutes nothing. Its control is the same check on the intended reading.
    """

    kind = "slip"
    earns = None

    severity: Severity = "slip"


@dataclass(frozen=True)
class Calculation(Evidence):
    """Exact steps that cover part of a claim. They earn no verdict, but can block one.

    Every control must fail.
    """

    kind = "calculation"
    earns: ClassVar[Verdict | None] = None

    steps: Sequence[Fact]
    controls: Sequence[Fact]

    @property
    def flaw(self) -> str | None:
        if not self.steps or not self.controls:
            return "a calculation lacks steps or a control"
        for step in self.steps:
            if not step.holds:
                return f"a step fails ({step.text})"
        for control in self.controls:
            if control.holds:
                return f"a control did not fail ({control.text})"
        return None

    @property
    def headline(self) -> str:
        return _plural(len(self.steps), "exact step", "exact steps")

    def _details(self) -> dict[str, object]:
        return {
            "facts": [step.to_json() for step in self.steps],
            "controls": [control.to_json() for control in self.controls],
        }


@dataclass(frozen=True)
class Proof(Calculation):
    """Steps that make up the whole claim, each settled by sympy for all values."""

    kind = "proof"
    earns = "proved"

    @property
    def flaw(self) -> str | None:
        for step in self.steps:
            if not isinstance(step, Identity | Budget):
                return f"a step covers one case only ({step.text})"
        return super().flaw

    @property
    def headline(self) -> str:
        return f"{_plural(len(self.steps), 'step', 'steps')} settled by sympy for all values"


@dataclass(frozen=True)
class Enumeration(Calculation):
    """Exact probabilities or means, each over all outcomes of a small case, and their bounds."""

    kind = "enumeration"
    earns = "supported"

    @property
    def flaw(self) -> str | None:
        for step in self.steps:
            if not isinstance(step, Comparison):
                return f"a step compares no exact figure with a bound ({step.text})"
        return super().flaw

    @property
    def headline(self) -> str:
        def share_of_bound(step: Fact) -> Fraction:
            assert isinstance(step, Comparison)
            is_upper_bound = step.relation in ("<", "≤") and step.bound
            return Fraction(step.value) / step.bound if is_upper_bound else Fraction(0)

        return f"by enumeration, {max(self.steps, key=share_of_bound).text}"
