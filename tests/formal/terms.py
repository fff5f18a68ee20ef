"""Python's numbers as terms of Coq."""

from fractions import Fraction


def real(x):
    x = Fraction(str(x))  # by way of its text, so that a number of flint will do too
    return f"({x.numerator} / {x.denominator})"
