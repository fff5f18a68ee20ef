"""Evidence from random trials. It counts only as far as its confidence bounds reach."""

from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from typing import ClassVar

from exactcmdp.support.display import brief, exact_text
from exactcmdp.trials.statistics import CONFIDENCE, Interval, clopper_pearson, trials_needed
from proofs_checks.evidence.base import Evidence, Verdict

_LEAST_REACHABLE_RATE = Fraction(1, 10**6)  # which takes 3.7 million trials a family


@dataclass(frozen=True)
class Tally:
    """The trials of one family that met the claim's premises, and how many of them failed."""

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


@dataclass(frozen=True)
class Trials(Evidence):
    """Random trials of a claim that may fail at the rate `allowed`.

    They stand if no family fails more often than that, and every control does. They support the
    claim only if each family's upper confidence bound is within that rate too.
    """

    kind = "trials"
    earns: ClassVar[Verdict | None] = "supported"
    _claimed: ClassVar[str] = "at most"

    allowed: Fraction
    families: Sequence[Tally]
    controls: Sequence[Tally]

    def _goes_against(self, tally: Tally) -> bool:
        return tally.failures > self.allowed * tally.trials

    def _is_settled(self, tally: Tally) -> bool:
        return tally.rate.upper <= self.allowed

    @property
    def flaw(self) -> str | None:
        if not any(tally.trials for tally in self.families) or not self.controls:
            return "no trial met the claim's premises, or there is no control"
        for tally in self.families:
            if self._goes_against(tally):
                how = "more often than" if self._claimed == "at most" else "no more often than"
                return f"trials fail {how} {brief(self.allowed)} ({tally})"
        for control in self.controls:
            if not control.trials or not self._goes_against(control):
                how = "did not fail" if self._claimed == "at most" else "failed too"
                return f"a control {how} ({control})"
        return None

    @property
    def shortfall(self) -> str | None:
        if all(map(self._is_settled, self.families)):
            return None
        return f"inconclusive: {self.headline}; {self._remedy()}"

    def _remedy(self) -> str:
        if self.allowed < _LEAST_REACHABLE_RATE:
            return "trials cannot reach that rate"
        needed = trials_needed(self.allowed)
        if min(tally.trials for tally in self.families) < needed:
            return f"that takes at least {needed:,} trials a family"
        return "that takes more trials"

    @property
    def _counts(self) -> str:
        failures = sum(tally.failures for tally in self.families)
        return f"{failures:,} of {sum(tally.trials for tally in self.families):,} trials fail"

    @property
    def headline(self) -> str:
        rates = [tally.rate for tally in self.families]
        span = Interval(min(rate.lower for rate in rates), max(rate.upper for rate in rates))
        claimed = f"claimed {self._claimed} {brief(self.allowed)}"
        return f"{self._counts}; rate per family {span}, {claimed}"

    def _details(self) -> dict[str, object]:
        return {
            "allowed": exact_text(self.allowed),
            "claimed": f"{self._claimed} {brief(self.allowed)}",
            "confidence": exact_text(CONFIDENCE),
            "families": [tally.to_json() for tally in self.families],
            "controls": [tally.to_json() for tally in self.controls],
        }


@dataclass(frozen=True)
class Search(Trials):
    """A random search for a counterexample, where no number of trials reaches the claimed rate.

    Finding one blocks a verdict. Finding none earns nothing.
    """

    kind = "search"
    earns = None

    @property
    def shortfall(self) -> None:
        return None

    @property
    def headline(self) -> str:
        return self._counts


@dataclass(frozen=True)
class Failures(Trials):
    """Random trials of the claim that a method fails more often than `allowed`.

    Each family's lower confidence bound must pass that rate, and the controls must succeed.
    """

    kind = "failures"
    _claimed = "above"

    def _goes_against(self, tally: Tally) -> bool:
        return not super()._goes_against(tally)

    def _is_settled(self, tally: Tally) -> bool:
        return tally.rate.lower > self.allowed

    def _remedy(self) -> str:
        return "that takes more trials"
