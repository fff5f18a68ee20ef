"""The kinds of evidence, and the one rule that turns them into a verdict.

No type here has a field for a verdict. Each holds facts and counts, and says from them whether it
stands. Each also needs a control: the same check on a case where it must come out the other way.
"""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from functools import cached_property
from typing import ClassVar, Literal

from exactcmdp.display import brief, exact_text
from exactcmdp.model import Model
from exactcmdp.trials.statistics import CONFIDENCE, Interval, clopper_pearson
from proofs_checks.facts import Fact
from proofs_checks.symbolic import Budget, Identity

Verdict = Literal["proved", "supported", "refuted", "unchecked"]

_IMPORTS = {
    "Fraction(": "from fractions import Fraction",
    "exactcmdp.": "import exactcmdp",
    "parameters(": "from exactcmdp.learning.constants import parameters",
}


def _plural(count: int, one: str, many: str) -> str:
    return f"{count:,} {one if count == 1 else many}"


@dataclass(frozen=True)
class Evidence(ABC):
    """`setup` tells a reader what was done. What came out is in the other fields."""

    kind: ClassVar[str]
    earns: ClassVar[Verdict | None]  # if it stands

    setup: str

    @property
    @abstractmethod
    def flaw(self) -> str | None:
        """Why this evidence does not stand, or None if it does."""

    @property
    @abstractmethod
    def headline(self) -> str:
        """What it shows, in a few words."""

    @abstractmethod
    def _details(self) -> dict[str, object]: ...

    def to_json(self) -> dict[str, object]:
        return {"kind": self.kind, "setup": self.setup, "flaw": self.flaw, **self._details()}


@dataclass(frozen=True)
class Replay:
    """A script that repeats a counterexample, and the models that it loads by file name."""

    name: str
    script: str
    models: Mapping[str, Model] = field(default_factory=dict)

    @classmethod
    def of(cls, name: str, body: str, **models: Model) -> "Replay":
        """A script that first imports what `body` needs, and loads the models that it names."""
        models = {x: model for x, model in models.items() if x in body}
        script = "".join(f'{x} = exactcmdp.load("{x}.json")\n' for x in models) + body
        imports = "".join(f"{line}\n" for word, line in _IMPORTS.items() if word in script)
        return cls(
            name, f"{imports}\n{script}", {f"{x}.json": model for x, model in models.items()}
        )


@dataclass(frozen=True)
class Counterexample(Evidence):
    """A case that meets a claim's premises and breaks its conclusion, in exact numbers.

    The control is the same check on a nearby case, which it must pass.
    """

    kind = "counterexample"
    earns = "refuted"

    premises: Sequence[Fact]
    conclusion: Fact
    control: Fact
    replay: Replay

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
            "witness": self.replay.name,
        }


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
class Tally:
    """The trials of one family that met the claim's premises, and how many broke the claim."""

    family: str
    trials: int
    failures: int

    def __str__(self) -> str:
        return f"{self.family}: {self.failures:,} of {self.trials:,} fail"

    @cached_property
    def rate(self) -> Interval:
        return clopper_pearson(self.failures, self.trials)

    def to_json(self) -> dict[str, object]:
        return {
            "family": self.family,
            "trials": self.trials,
            "failures": self.failures,
            "rate_at_least": exact_text(self.rate.lower),
            "rate_at_most": exact_text(self.rate.upper),
            "rate_text": str(self.rate),
        }


def _counted(tallies: Sequence[Tally]) -> str:
    failures, trials = sum(t.failures for t in tallies), sum(t.trials for t in tallies)
    rates = [tally.rate for tally in tallies if tally.trials]
    span = Interval(min(rate.lower for rate in rates), max(rate.upper for rate in rates))
    return f"{failures:,} of {trials:,} trials fail; rate per family {span}"


@dataclass(frozen=True)
class Trials(Evidence):
    """Random trials of a claim that may fail at the rate `allowed`.

    They stand if no family fails more often than that, and every control does.
    """

    kind = "trials"
    earns = "supported"

    allowed: Fraction
    families: Sequence[Tally]
    controls: Sequence[Tally]

    def _too_often(self, tally: Tally) -> bool:
        return tally.failures > self.allowed * tally.trials

    @property
    def flaw(self) -> str | None:
        if not any(tally.trials for tally in self.families) or not self.controls:
            return "no trial met the claim's premises, or there is no control"
        for tally in self.families:
            if self._too_often(tally):
                return f"trials fail more often than {brief(self.allowed)} ({tally})"
        for control in self.controls:
            if not self._too_often(control):
                return f"a control did not fail ({control})"
        return None

    @property
    def headline(self) -> str:
        return _counted(self.families)

    def _details(self) -> dict[str, object]:
        return {
            "allowed": exact_text(self.allowed),
            "confidence": exact_text(CONFIDENCE),
            "families": [tally.to_json() for tally in self.families],
            "controls": [tally.to_json() for tally in self.controls],
        }


@dataclass(frozen=True)
class Finding:
    """One version of a claim with its evidence. `unsettled` says why that may give no verdict."""

    statement: str
    evidence: Sequence[Evidence]
    unsettled: str = "the evidence does not settle it"

    def _judged(self) -> tuple[Verdict, str]:
        standing = [item for item in self.evidence if item.flaw is None]
        earned = {item.earns: item.headline for item in reversed(standing) if item.earns}
        if "refuted" in earned:
            if len(earned) > 1:
                return "unchecked", self.unsettled
            return "refuted", earned["refuted"]
        for item in self.evidence:
            if item.flaw is not None:
                return "unchecked", item.flaw
        if "proved" in earned:
            return "proved", earned["proved"]
        if "supported" in earned:
            runs = (item for item in standing if isinstance(item, Trials))
            return "supported", _counted([tally for run in runs for tally in run.families])
        return "unchecked", self.unsettled

    @property
    def verdict(self) -> Verdict:
        return self._judged()[0]

    @property
    def reason(self) -> str:
        return self._judged()[1]

    @property
    def replays(self) -> list[Replay]:
        found = (item for item in self.evidence if isinstance(item, Counterexample))
        return [item.replay for item in found if item.flaw is None]

    def to_json(self) -> dict[str, object]:
        return {
            "statement": self.statement,
            "reason": self.reason,
            "evidence": [item.to_json() for item in self.evidence],
        }
