"""Facts that sympy settles for all values at once, and the paper's constants as formulas."""

from collections.abc import Mapping
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from typing import Any, TypeAlias

import sympy

from exactcmdp.support.display import decimal_text

Expression: TypeAlias = Any  # sympy ships no annotations

S, A, H, K, L = sympy.symbols("S A H K L", positive=True)  # L is ln(1/δ₁)
epsilon, delta, zeta = sympy.symbols("ε δ ζ", positive=True)

# Appendix A.
epsilon3 = zeta * epsilon / 20
epsilon2 = epsilon3 * zeta / (40 * H**2)
epsilon1 = epsilon3 / (10 * H)
delta1 = delta * epsilon2 / (16 * S**2 * A * H**3)
grid = 2 * S**2 * H**2 * A**4 * A ** (2 * S * H) / delta
Z_size, policy_count = S * H * A**2, A ** (S * H)  # |Z| and |Π| of Appendix C.2
printed_N = H**3 * L / (10**6 * epsilon**2 * zeta**2)
printed_v = epsilon / (10 * K * H**2)

repaired_N = 10**8 * H**3 * L / (epsilon**2 * zeta**2)
repaired_v = zeta * epsilon / (1000 * K * H)


def at(expression: Expression, values: Mapping[Expression, Fraction | int]) -> Fraction:
    """A rational formula's value."""
    number = expression.subs({symbol: sympy.Rational(x) for symbol, x in values.items()})
    return Fraction(int(number.p), int(number.q))


@dataclass(frozen=True)
class Identity:
    """Two expressions that sympy must reduce to each other.

    >>> Identity("ε₁ = ζε/(200H)", epsilon1, zeta * epsilon / (200 * H)).holds
    True
    """

    name: str
    left: Expression
    right: Expression

    @cached_property
    def holds(self) -> bool:
        difference = sympy.expand(self.left - self.right)
        if difference.is_Matrix:
            return bool(difference.doit().is_ZeroMatrix)
        return bool(sympy.simplify(difference) == 0)

    @property
    def text(self) -> str:
        return f"{self.name}: {'an identity' if self.holds else 'not an identity'}"

    def to_json(self) -> dict[str, object]:
        sides = {"left": str(self.left), "right": str(self.right)}
        return {"text": self.text, "holds": self.holds, **sides}


@dataclass(frozen=True)
class Budget:
    """A sum of errors that must stay within a limit for all H ≥ 1, ε, ζ ≤ 1 and K ≥ 2H².

    The errors are divided by the limit and expanded. If each term is a positive constant times
    powers of 1/H, ε, ζ and 2H²/K, all are largest where those are 1, and their sum there is the
    exact worst case. Any other positive term grows without bound.

    >>> Budget("the noise within ε₃", H * K * repaired_v, epsilon3).text
    'the noise within ε₃: at most 0.02 of the limit'
    >>> Budget("the noise within ε₃", H * K * printed_v, epsilon3).text
    'the noise within ε₃: a term, 2/(H*ζ) times the limit, has no bound'
    """

    name: str
    errors: Expression
    limit: Expression

    @cached_property
    def _worst(self) -> tuple[Expression, Expression | None]:
        """The worst share of the limit, and a term that has no worst case if there is one."""
        per_H, per_K = sympy.symbols("per_H per_K", positive=True)
        total = sympy.Integer(0)
        for term in sympy.Add.make_args(sympy.expand(self.errors / self.limit)):
            scaled = term.subs(K, 2 * H**2 / per_K).subs(H, 1 / per_H)
            factor, rest = scaled.as_independent(*scaled.free_symbols, as_Add=False)
            powers = {} if rest == 1 else rest.as_powers_dict()
            at_most_one = (per_H, per_K, epsilon, zeta)
            if not factor.is_positive:
                raise ValueError(f"{self.name}: the error term {term} is not positive")
            if any(
                base not in at_most_one or not power.is_nonnegative
                for base, power in powers.items()
            ):
                return sympy.oo, term
            total += factor
        return total, None

    @property
    def holds(self) -> bool:
        return (1 - self._worst[0]).is_nonnegative is True

    @property
    def text(self) -> str:
        worst, unbounded = self._worst
        if unbounded is not None:
            return f"{self.name}: a term, {unbounded} times the limit, has no bound"
        rounded_up = decimal_text(Fraction(int(sympy.ceiling(worst * 10**4)), 10**4))
        if self.holds:
            return f"{self.name}: at most {rounded_up} of the limit"
        return f"{self.name}: up to {rounded_up} times the limit"

    def to_json(self) -> dict[str, object]:
        return {"text": self.text, "holds": self.holds, "worst_share": str(self._worst[0])}
