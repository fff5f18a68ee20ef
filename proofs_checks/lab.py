"""What a claim is, and what it may use to gather its evidence."""

from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from functools import partial
from typing import Any, NamedTuple, TypeAlias, TypeVar

from numpy.random import SeedSequence

from exactcmdp.trials import Runner
from proofs_checks.draws import DELTA, PRINTED, REPAIRED, Draw, Setting
from proofs_checks.evidence import Finding, Search, Tally, Trials
from proofs_checks.families import Family

_T = TypeVar("_T")

# True if the claim failed, False if it held, and None if its premises were not met.
Trial: TypeAlias = Callable[[SeedSequence], bool | None]
JointTrial: TypeAlias = Callable[[SeedSequence], list[bool | None]]
Check: TypeAlias = Callable[[Draw], bool | None]

NEVER = Fraction(0)  # the rate allowed to a claim that is not about chance
_LEAST_CONTROL_TRIALS = 12  # so that no verdict hangs on one lucky draw


class Control(NamedTuple):
    """Trials that must fail, because of one `change` to the setting or to the check."""

    change: str
    family: Family
    setting: Setting
    check: Check | None = None


def on(check: Check, family: Family, setting: Setting) -> Trial:
    return partial(_checked, check, family, setting)


def on_each(check: Check, families: Iterable[Family], setting: Setting) -> dict[str, Trial]:
    return {family.name: on(check, family, setting) for family in families}


def named_controls(check: Check, controls: Iterable[Control]) -> dict[str, Trial]:
    return {
        f"{c.change} ({c.family.name})": on(c.check or check, c.family, c.setting) for c in controls
    }


def _checked(check: Check, family: Family, setting: Setting, seed: SeedSequence) -> bool | None:
    return check(Draw(family, setting, seed))


def _one_of_each(trials: Sequence[Callable[[SeedSequence], _T]], seed: SeedSequence) -> list[_T]:
    return [trial(child) for trial, child in zip(trials, seed.spawn(len(trials)), strict=True)]


def _counted(name: str, outcomes: Sequence[bool | None]) -> Tally:
    return Tally(name, len(outcomes) - outcomes.count(None), outcomes.count(True))


@dataclass(frozen=True)
class Lab:
    """One version of one claim being examined. Its seeds depend on `label`, not on other claims.

    A journal knows trials by `label`, `revision` and the families' names. Without a revision it
    goes by their code.
    """

    trials: int
    seed: int
    runner: Runner
    label: str = ""
    _known: dict[object, Any] = field(default_factory=dict)
    revision: int | None = None

    @property
    def control_trials(self) -> int:
        return max(self.trials // 4, _LEAST_CONTROL_TRIALS)

    def experiment(
        self,
        setup: str,
        check: Check,
        families: Iterable[Family],
        setting: Setting,
        *controls: Control,
        allowed: Fraction = DELTA,
        meaning: str = "",
    ) -> Trials:
        """Run one check on each family, and then its controls. A rate of 0 makes it a search."""
        tallies = self.tally(on_each(check, families, setting))
        failing = self.controls(named_controls(check, controls))
        return (Trials if allowed else Search)(setup, allowed, tallies, failing, meaning=meaning)

    def tally(self, families: Mapping[str, Trial], least: int = 1) -> list[Tally]:
        """Run each family's trials."""
        return self._tally(families, max(self.trials, least), self.label)

    def controls(self, families: Mapping[str, Trial], least: int = 1) -> list[Tally]:
        """Run each control's trials. They need fewer, because most of them fail."""
        return self._tally(families, max(self.control_trials, least), f"{self.label}, controls")

    def once(self, work: Callable[..., _T], *arguments: Hashable) -> _T:
        """`work(*arguments)`, computed once for all the claims of one audit."""
        if (key := (work, *arguments)) not in self._known:
            self._known[key] = work(*arguments)
        result: _T = self._known[key]
        return result

    def shared(self, families: Mapping[str, JointTrial], label: str, part: int) -> list[Tally]:
        """Tally entry `part` of trials that answer for several claims. They run once an audit."""
        if label not in self._known:
            self._known[label] = self._run(families, self.trials, label)
        return [
            _counted(name, [answers[part] for answers in outcomes])
            for name, outcomes in self._known[label].items()
        ]

    def _tally(self, families: Mapping[str, Trial], count: int, label: str) -> list[Tally]:
        return [_counted(*item) for item in self._run(families, count, label).items()]

    def _run(
        self, families: Mapping[str, Callable[[SeedSequence], _T]], count: int, label: str
    ) -> dict[str, Sequence[_T]]:
        # One long campaign is worth spreading over workers where several short ones are not.
        trial = partial(_one_of_each, list(families.values()))
        identity = None if self.revision is None else ("audit", self.revision, *families)
        by_trial = self.runner.run(trial, count, seed=self.seed, label=label, identity=identity)
        return dict(zip(families, zip(*by_trial, strict=True), strict=True))


@dataclass(frozen=True)
class Claim:
    """A claim, and how to examine it as printed and as repaired.

    The title starts with a short name and a colon. A claim that the paper does not make has no
    `printed`. `written_proof` is the anchor of a heading in docs/theorems.md.
    """

    id: str
    title: str
    printed: Callable[[Lab], Finding] | None
    repaired: Callable[[Lab], Finding]
    written_proof: str | None = None
    revision: int | None = None  # see Lab; the table of claims sets it


def under_both_constants(
    id: str,
    title: str,
    examine: Callable[[str, Setting, Lab], Finding],
    statement: str,
    repaired: str = "The same, with the smaller noise of the repaired constants.",
    written_proof: str | None = None,
) -> Claim:
    """A claim whose two versions are examined alike, by `examine(statement, setting, lab)`."""
    versions = partial(examine, statement, PRINTED), partial(examine, repaired, REPAIRED)
    return Claim(id, title, *versions, written_proof)
