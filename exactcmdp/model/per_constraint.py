"""Showing what comes once for each constraint: one number, or {name: number}."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from exactcmdp.arithmetic.rationals import Rational
from exactcmdp.model.data import Constraint, PerConstraint
from exactcmdp.support.display import describe, printable


def listed(value: PerConstraint | None) -> list[Rational]:
    """The numbers in the order of the constraints, without their names."""
    if isinstance(value, Mapping):
        return list(value.values())
    return [] if value is None else [value]


def numbers_json(value: PerConstraint | None) -> str | dict[str, str] | None:
    if isinstance(value, Mapping):
        return {name: str(number) for name, number in value.items()}
    return None if value is None else str(value)


def numbers_text(value: PerConstraint | None, shown: Callable[[Any], str] = describe) -> str:
    if isinstance(value, Mapping):
        return ", ".join(f"{printable(k)} {shown(x)}" for k, x in value.items()) or "none"
    return shown(value)


def budgets_text(constraints: Sequence[Constraint]) -> str:
    bounds = (
        f"{printable(c.name or 'cost')} {'≥' if c.at_least else '≤'} {describe(c.budget)}"
        for c in constraints
    )
    return ", ".join(bounds) or "none"
