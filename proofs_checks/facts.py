"""Single statements that decide themselves from exact numbers.

A fact is never told whether it holds. It is given both sides and a relation, and compares them.
"""

import operator
from collections.abc import Callable
from dataclasses import dataclass
from fractions import Fraction
from typing import Literal, Protocol

from flint import arb, ctx, fmpq

from exactcmdp.arithmetic.rationals import to_fmpq, to_rational
from exactcmdp.support.display import brief, exact_text

Relation = Literal["=", "≠", "<", "≤", ">", "≥"]

_RELATIONS: dict[Relation, Callable[[Fraction, Fraction], bool]] = {
    "=": operator.eq,
    "≠": operator.ne,
    "<": operator.lt,
    "≤": operator.le,
    ">": operator.gt,
    "≥": operator.ge,
}
_NEGATIONS: dict[Relation, Relation] = {"=": "≠", "≠": "=", "<": "≥", "≤": ">", ">": "≤", "≥": "<"}
_PRECISIONS = (64, 256, 4096, 65536)


class Fact(Protocol):
    @property
    def holds(self) -> bool: ...

    @property
    def text(self) -> str:
        """What was found: a true sentence, whether or not the fact holds."""

    def to_json(self) -> dict[str, object]: ...


@dataclass(frozen=True)
class Comparison:
    """A computed number against the bound that some statement gives it.

    >>> fact = Comparison("failure probability", Fraction(15, 16), "≤", Fraction(1, 10), "δ")
    >>> fact.holds, fact.text
    (False, 'failure probability: 15/16 > δ = 1/10')

    Where that form would be cryptic, `sentence` says what the value is:

    >>> Comparison("ratio", 32, "=", 1, sentence="one is {} times the other").text
    'one is 32 times the other'
    """

    name: str
    value: Fraction | int
    relation: Relation
    bound: Fraction | int
    bound_name: str = ""
    sentence: str = ""

    @property
    def holds(self) -> bool:
        return _RELATIONS[self.relation](to_rational(self.value), to_rational(self.bound))

    @property
    def text(self) -> str:
        if self.sentence:
            return self.sentence.format(brief(self.value))
        found = self.relation if self.holds else _NEGATIONS[self.relation]
        head = f"{self.name}: {brief(self.value)}"
        if found == "=":
            return f"{head}, the same as {self.bound_name}" if self.bound_name else head
        named = f"{self.bound_name} = " if self.bound_name else ""
        return f"{head} {found} {named}{brief(self.bound)}"

    def to_json(self) -> dict[str, object]:
        return {
            "text": self.text,
            "holds": self.holds,
            "value": exact_text(self.value),
            "relation": self.relation,
            "bound": exact_text(self.bound),
        }


def never(name: str, probability: Fraction) -> Comparison:
    """An exact failure probability, for a claim that allows no failure."""
    return Comparison(name, probability, "≤", 0, sentence=f"{name}: {{}}, claimed 0")


@dataclass(frozen=True)
class Answer:
    """A solver's answer in words, against the one that some statement needs."""

    name: str
    found: str
    needed: str

    @property
    def holds(self) -> bool:
        return self.found == self.needed

    @property
    def text(self) -> str:
        return f"{self.name}: {self.found}"

    def to_json(self) -> dict[str, object]:
        return {"text": self.text, "holds": self.holds, "found": self.found, "needed": self.needed}


def ball(number: Fraction | fmpq | int) -> arb:
    """An enclosure of a rational at the current precision."""
    return arb(to_fmpq(number))


def exceeds(number: Fraction | fmpq, enclose: Callable[[], arb]) -> bool:
    """Whether a rational is above an irrational, which is enclosed ever more tightly.

    >>> exceeds(Fraction(6931471805599453094172321214582, 10**31), lambda: ball(2).log())
    True
    """
    for bits in _PRECISIONS:
        with ctx.workprec(bits):
            difference = ball(number) - enclose()
            # Overlapping balls answer False both ways, so each side is asked apart.
            if difference > 0:
                return True
            if difference <= 0:
                return False
    raise ArithmeticError(f"{_PRECISIONS[-1]} bits do not separate the two sides")
