"""What every kind of evidence has."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from typing import ClassVar, Literal, get_args

Verdict = Literal["proved", "supported", "refuted", "unchecked"]

# fatal: the paper's theorem falls with it. repairable: the claim needs a change that the paper
# does not contain. slip: the paper has the right version in another place.
Severity = Literal["fatal", "repairable", "slip"]
SEVERITIES: tuple[Severity, ...] = get_args(Severity)


@dataclass(frozen=True)
class Evidence(ABC):
    """One piece of evidence. `setup` says what was done, and the other fields what came out.

    `meaning` says in a sentence what follows. It is shown only if the evidence is conclusive.
    """

    kind: ClassVar[str]
    earns: ClassVar[Verdict | None]  # if it is conclusive

    setup: str
    meaning: str = field(default="", kw_only=True)

    @property
    @abstractmethod
    def flaw(self) -> str | None:
        """Why this evidence does not stand, or None if it does."""

    @property
    def shortfall(self) -> str | None:
        """Why it is weaker than the claim, although nothing in it speaks against the claim."""
        return None

    @property
    def is_conclusive(self) -> bool:
        return self.flaw is None and self.shortfall is None

    @property
    @abstractmethod
    def headline(self) -> str:
        """What it shows, in a few words."""

    @abstractmethod
    def _details(self) -> dict[str, object]: ...

    def to_json(self) -> dict[str, object]:
        return {
            "kind": self.kind,
            "setup": self.setup,
            "flaw": self.flaw,
            "shortfall": None if self.flaw else self.shortfall,
            **self._details(),
        }
