"""What `check` returns."""

from dataclasses import dataclass

from exactcmdp.breakpoints.results import Tie
from exactcmdp.display import describe, exact_text
from exactcmdp.policy import Policy
from exactcmdp.rationals import Rational


@dataclass(frozen=True, repr=False)
class Witness:
    """Deterministic policies, each optimal at every (step, state) for this λ, that break a lemma.

    For Lemma 1 there are three. For Lemma 2 there are two, whose value vectors are incomparable.
    """

    lambda_: Rational
    ties: tuple[Tie, ...]
    policies: tuple[Policy, ...]

    def to_json(self) -> dict[str, object]:
        return {
            "lambda": str(self.lambda_),
            "ties": [tie.to_json() for tie in self.ties],
            "policies": [policy.to_json() for policy in self.policies],
        }

    def __repr__(self) -> str:
        return f"<Witness at λ = {self.lambda_!r}: {len(self.ties)} ties>"


@dataclass(frozen=True, repr=False)
class Lemma1:
    """At every λ at most two deterministic policies are optimal, and they differ at one pair."""

    holds: bool
    max_optimal_policies: int
    witness: Witness | None

    def __repr__(self) -> str:
        most = describe(self.max_optimal_policies)
        return f"Lemma1(holds={self.holds}, max_optimal_policies={most}, witness={self.witness})"


@dataclass(frozen=True)
class Lemma2:
    """The optimal policies' reward vectors form a chain, and so do their cost vectors.

    `holds` is None only where the cap on distinct vectors left it undecided.
    """

    holds: bool | None
    witness: Witness | None


@dataclass(frozen=True)
class LemmaCheck:
    """Lemmas 1 and 2, decided for every λ in [0, 1]."""

    lemma1: Lemma1
    lemma2: Lemma2
    breakpoint_count: int

    def to_json(self) -> dict[str, object]:
        first, second = self.lemma1, self.lemma2
        return {
            "lemma1": {
                "holds": first.holds,
                "max_optimal_policies": exact_text(first.max_optimal_policies),
                "witness": first.witness and first.witness.to_json(),
            },
            "lemma2": {
                "holds": second.holds,
                "witness": second.witness and second.witness.to_json(),
            },
            "breakpoint_count": self.breakpoint_count,
        }
