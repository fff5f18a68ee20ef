"""Inequalities that sympy settles for all values in a range, and the theorems' quantities.

A range is built into the expression. For instance, `at_least(1)` is 1 + s for a fresh symbol s that
is not negative. An inequality holds if the difference of its sides is a quotient of polynomials in
those symbols with no negative coefficient. That test is sufficient, and not necessary.
"""

from dataclasses import dataclass
from functools import cached_property

import sympy

from proofs_checks.symbolic import Expression

ONE = sympy.Integer(1)


def at_least(least: Expression) -> Expression:
    return least + sympy.Dummy(nonnegative=True)


def up_to(most: Expression) -> Expression:
    """Any number above 0 and at most `most`."""
    return most / at_least(1)


def positive() -> Expression:
    return sympy.Dummy(positive=True)


@dataclass(frozen=True)
class Inequality:
    """left ≤ right, for all values of the symbols. The name states it, with its range.

    >>> x = up_to(ONE / 4)
    >>> Inequality("1/(1 − x) ≤ 4/3 for x ≤ 1/4", 1 / (1 - x), ONE * 4 / 3).text
    '1/(1 − x) ≤ 4/3 for x ≤ 1/4: shown for all values'
    >>> Inequality("1/(1 − x) ≤ 5/4 for x ≤ 1/4", 1 / (1 - x), ONE * 5 / 4).holds
    False
    """

    name: str
    left: Expression
    right: Expression

    @cached_property
    def holds(self) -> bool:
        difference = sympy.sympify(self.right - self.left)
        symbols = list(difference.free_symbols)
        if not all(symbol.is_nonnegative for symbol in symbols):
            raise ValueError(f"{self.name}: a symbol may be negative")
        parts = sympy.fraction(sympy.together(difference))
        terms = (sympy.Poly(part, *symbols).coeffs() if symbols else [part] for part in parts)
        return all(coefficient.is_nonnegative for part in terms for coefficient in part)

    @property
    def text(self) -> str:
        return f"{self.name}: {'shown for all values' if self.holds else 'not shown'}"

    def to_json(self) -> dict[str, object]:
        return {"text": self.text, "holds": self.holds}


# The premises that Theorems C and D share. `margin` is Δ.
H = at_least(1)
zeta, epsilon, delta = up_to(1), up_to(H), up_to(1)
margin = up_to(zeta * epsilon / 4)
x = up_to(ONE / 4)  # Δ/H
