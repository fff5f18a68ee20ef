"""What `check` returns, and its text."""

import math
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import chain, islice
from typing import Literal, TypeAlias

from exactcmdp.arithmetic.rationals import Rational
from exactcmdp.breakpoints.records import Tie
from exactcmdp.policy import Policy
from exactcmdp.support.console import printed
from exactcmdp.support.display import describe, exact_text, labelled, printable, table

# How Lemma 2 was decided: by comparing exact vectors, from the ties alone, or each at some weights.
Method: TypeAlias = Literal["entrywise", "algebra", "mixed"]

_SHOWN_TIES = 8
_METHODS = {
    "entrywise": "by comparing exact vectors, entry by entry",
    "algebra": "by algebra, since one (step, state) changes at a time; no vectors were compared",
    "mixed": "by algebra where one (step, state) changes alone, and entry by entry elsewhere",
}


@dataclass(frozen=True)
class Entry:
    """The values of a witness's two policies from one (step, state), in the model's own signs."""

    step: int
    state: str
    values: tuple[Rational, Rational]


@dataclass(frozen=True)
class CrossedEntries:
    """Two entries that show two policies incomparable: each policy has the higher value in one.

    The first policy has it in the first entry.
    """

    column: Literal["reward", "cost"]
    constraint: str | None  # the name of that cost, if it has one
    entries: tuple[Entry, Entry]

    def to_json(self) -> dict[str, object]:
        entries = [
            {"step": e.step, "state": e.state, "values": list(map(str, e.values))}
            for e in self.entries
        ]
        return {"column": self.column, "constraint": self.constraint, "entries": entries}

    def summary(self) -> str:
        name = "" if self.constraint is None else f" {printable(self.constraint)}"
        # Long values can agree in every digit shown, so their difference is shown too.
        lines = [
            (e.step, printable(e.state), *map(describe, (*e.values, e.values[0] - e.values[1])))
            for e in self.entries
        ]
        headers = "step", "state", "policy 1", "policy 2", "difference"
        title = f"The expected {self.column}{name} to the end is higher for each at one entry:"
        return f"{title}\n{table(lines, headers)}"


@dataclass(frozen=True, repr=False)
class Witness:
    """Deterministic policies, each optimal at every (step, state) for this λ, that break a lemma.

    For Lemma 1 there are three. For Lemma 2 there are two, and `crossing` shows that their value
    vectors are incomparable. With several constraints, `weights` has a point of the simplex for
    each policy, and `ties` are those at the first.
    """

    lambda_: Rational
    ties: tuple[Tie, ...]
    policies: tuple[Policy, ...]
    crossing: CrossedEntries | None = None
    weights: tuple[tuple[Rational, ...], ...] = ()

    def to_json(self) -> dict[str, object]:
        points = [list(map(str, point)) for point in self.weights]
        place = (
            {"weight": points[0], "weights": points} if points else {"lambda": str(self.lambda_)}
        )
        return {
            **place,
            "ties": [tie.to_json() for tie in self.ties],
            "policies": [policy.to_json() for policy in self.policies],
            **({"crossing": self.crossing.to_json()} if self.crossing else {}),
        }

    @property
    def place(self) -> str:
        points = (f"w = ({', '.join(map(describe, w))})" for w in dict.fromkeys(self.weights))
        return " and ".join(points) or f"λ = {describe(self.lambda_)}"

    @property
    def optimal_policies(self) -> int:
        """How many deterministic policies the ties make optimal."""
        sizes = Counter(len(tie.actions) for tie in self.ties)
        return math.prod(size**times for size, times in sizes.items())

    @printed
    def summary(self) -> str:
        """The ties, with what each policy plays there. Those where the policies part come first."""
        first, *others = self.policies
        parting = {pair for other in others for pair in first.differences(other)}
        ties = chain(
            (tie for tie in self.ties if (tie.step, tie.state) in parting),
            (tie for tie in self.ties if (tie.step, tie.state) not in parting),
        )
        lines = []
        for tie in islice(ties, _SHOWN_TIES):
            assert tie.step is not None  # the lemmas are about models with a horizon
            played = (printable(*policy[tie.step, tie.state]) for policy in self.policies)
            actions = ", ".join(map(printable, tie.actions))
            lines.append((tie.step, printable(tie.state), actions, *played))
        policies = (f"policy {number}" for number in range(1, len(self.policies) + 1))
        parts = [table(lines, ("step", "state", "optimal actions", *policies))] if lines else []
        if len(self.ties) > _SHOWN_TIES:
            parts.append(f"… and {len(self.ties) - _SHOWN_TIES:,} more ties; --json gives them all")
        if self.crossing:
            parts.append(f"\n{self.crossing.summary()}")
        return "\n".join(parts)

    @printed
    def __repr__(self) -> str:
        return f"<Witness at {self.place}: {len(self.ties)} ties>"


@dataclass(frozen=True, repr=False)
class Lemma1:
    """At every λ at most two deterministic policies are optimal, and they differ at one pair.

    `max_optimal_policies` is None if the check stopped early. With several constraints,
    `max_excess` is the most that Σ (optimal actions − 1) over the pairs reaches at any weight.
    """

    holds: bool
    max_optimal_policies: int | None
    witness: Witness | None
    max_excess: int | None = None

    def to_json(self) -> dict[str, object]:
        most = self.max_optimal_policies
        return {
            "holds": self.holds,
            **({} if self.max_excess is None else {"max_excess": self.max_excess}),
            "max_optimal_policies": None if most is None else exact_text(most),
            "witness": self.witness and self.witness.to_json(),
        }

    @printed
    def __repr__(self) -> str:
        most = self.max_optimal_policies and describe(self.max_optimal_policies)
        return f"Lemma1(holds={self.holds}, max_optimal_policies={most}, witness={self.witness})"


@dataclass(frozen=True)
class Lemma2:
    """Of any two policies that are optimal, at one λ or at two, one has at least the other's reward
    at every (step, state). The same goes for cost.

    `holds` is None only where the cap on distinct vectors left it undecided.
    """

    holds: bool | None
    witness: Witness | None
    method: Method | None = field(default=None, compare=False, repr=False)


@dataclass(frozen=True)
class LemmaCheck:
    """Lemmas 1 and 2, decided over all of [0, 1]. The count is None if the check stopped early."""

    lemma1: Lemma1
    lemma2: Lemma2
    breakpoint_count: int | None

    def to_json(self) -> dict[str, object]:
        second = self.lemma2
        return {
            "lemma1": self.lemma1.to_json(),
            "lemma2": {
                "holds": second.holds,
                "witness": second.witness and second.witness.to_json(),
            },
            "lemma2_method": second.method,
            **self._counts(),
        }

    def _counts(self) -> dict[str, object]:
        return {"breakpoint_count": self.breakpoint_count}

    @printed
    def summary(self) -> str:
        """What the command prints: the verdicts, and a witness against each lemma that fails."""
        return "\n\n".join([labelled(self._verdicts(), 13), *self._witnesses()])

    def _verdicts(self) -> dict[str, str]:
        first, second, count = self.lemma1, self.lemma2, self.breakpoint_count
        if first.witness is None:
            ties = "holds: no λ in [0, 1] has more than two optimal policies"
        else:
            bound = "up to " if first.max_optimal_policies else ""
            policies = describe(first.witness.optimal_policies)
            ties = f"fails: {bound}{policies} policies are optimal at one λ"
        order = {
            True: "holds: the optimal policies' value vectors are ordered across all λ",
            False: "fails: two optimal policies have value vectors that cannot be ordered",
            None: "undecided: the optimal policies have more distinct value vectors than the cap",
        }
        return {
            "breakpoints": "not counted" if count is None else f"{count:,}",
            "Lemma 1": ties,
            "Lemma 2": order[second.holds],
        } | ({"  decided": _METHODS[second.method]} if second.method else {})

    def _witnesses(self) -> Iterator[str]:
        for name, witness in ("Lemma 1", self.lemma1.witness), ("Lemma 2", self.lemma2.witness):
            if witness:
                yield f"Witness against {name}, at {witness.place}:\n{witness.summary()}"
