"""Python's numbers as terms of Coq."""

from fractions import Fraction


def real(x):
    x = Fraction(x)
    return f"({x.numerator} / {x.denominator})"
