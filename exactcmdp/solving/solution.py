"""What `solve` takes, and what it and `evaluate` return."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from typing import Any, Literal, NamedTuple, Self, TypeVar

from flint import fmpq

from exactcmdp.arithmetic.rationals import Rational, to_rational
from exactcmdp.errors import InputError, quoted
from exactcmdp.model import Constraint, Model, PerConstraint, Problem
from exactcmdp.model.per_constraint import budgets_text, numbers_json, numbers_text
from exactcmdp.planning.values import Value, values_to_json
from exactcmdp.policy import Policy
from exactcmdp.support.console import printed
from exactcmdp.support.display import labelled, record_json

RESULT_FORMAT = "exactcmdp-result/1"
METHODS = ("structured", "simplex")

_Problem = TypeVar("_Problem", bound=Problem)


def posed(model: _Problem, budget: object, method: str) -> _Problem:
    """Check the arguments of `solve`, and give the model with the budgets to solve for."""
    if method not in METHODS:
        raise InputError(f"method: expected {' or '.join(METHODS)}, not {quoted(method)}")
    return (model if budget is None else model.with_budget(budget)).for_solving()


class Answer(NamedTuple):
    """A solve's result before it gets names: indices from 0, in the canonical model's signs."""

    totals: tuple[fmpq, ...]  # (value, cost, …); if infeasible, of a policy that minimises μ·C
    multipliers: tuple[fmpq, ...]
    rows: Sequence[Any] | None  # [layer][state]: the row that it plays. None if infeasible.
    mixed: dict[tuple[int, int], dict[int, fmpq]]  # overrides `rows`, as in `Policy.from_rows`


@dataclass(frozen=True, repr=False)
class Solution:
    """An optimum or a proof that there is none. `to_json()` is the certificate.

    Values and costs are in the model's own signs. The multiplier is never negative.
    """

    status: Literal["optimal", "infeasible", "infinite", "unbounded"]  # the last two: undiscounted
    constraints: tuple[Constraint, ...]
    multiplier: PerConstraint
    value: Rational | None = None
    cost: PerConstraint | None = None
    policy: Policy | None = None
    least_cost: Rational | None = None  # if infeasible with one constraint: the nearest to it

    @classmethod
    def of(cls, model: Model, answer: Answer) -> "Solution":
        totals, mu, rows, mixed = answer
        if rows is None:
            return cls.infeasible(model, mu, totals[1] if len(mu) == 1 else None)
        return cls.optimal(model, totals, mu, Policy.from_rows(model, rows, mixed))

    @classmethod
    def optimal(
        cls, model: Problem, totals: Sequence[fmpq], multipliers: Sequence[fmpq], policy: Policy
    ) -> Self:
        """From (value, cost, …) in the signs of `model.canonical()`."""
        value, *costs = model.user_signs(totals)
        mu = model.per_constraint([to_rational(x) for x in multipliers])
        return cls("optimal", model.constraints, mu, value, model.per_constraint(costs), policy)

    @classmethod
    def infeasible(
        cls, model: Problem, multipliers: Sequence[fmpq], least_cost: fmpq | None
    ) -> Self:
        """From Farkas multipliers, and the least cost in the signs of `model.canonical()`."""
        scale = sum(multipliers, fmpq(0)) or 1
        mu = model.per_constraint([to_rational(x / scale) for x in multipliers])
        least = None if least_cost is None else model.user_signs([fmpq(0), least_cost])[1]
        return cls("infeasible", model.constraints, mu, least_cost=least)

    @property
    def _optimum(self) -> Any:
        """`value`, or the infinite float that the status stands for."""
        return self.value

    @property
    def _status_text(self) -> str:
        return self.status

    def to_json(self) -> dict[str, object]:
        budgets = {c.name: c.text for c in self.constraints}
        document: dict[str, object] = {
            "format": RESULT_FORMAT,
            "status": self.status,
            "budget": budgets.get(None, budgets),
            "value": numbers_json(self.value),
            "cost": numbers_json(self.cost),
            "multiplier": numbers_json(self.multiplier),
            "policy": None if self.policy is None else self.policy.to_json(),
        }
        if self.least_cost is not None:
            document["least_cost"] = str(self.least_cost)
        return document

    @printed
    def __repr__(self) -> str:
        nearest = "most cost" if any(c.at_least for c in self.constraints) else "least cost"
        shown = {
            "value": self.value,
            "cost": self.cost,
            nearest: self.least_cost,
            "multiplier": self.multiplier,
        }
        lines = {"status": self._status_text, "budget": budgets_text(self.constraints)}
        lines |= {label: numbers_text(x) for label, x in shown.items() if x is not None}
        return labelled(lines, 12) + ("" if self.policy is None else f"\n\n{self.policy.table()}")


@dataclass(frozen=True)
class Filled:
    """The gaps of a policy, which a rule has filled."""

    rule: str
    states: tuple[str, ...]  # those that the policy lacks, at some step
    probability: Rational  # that a run meets a gap
    discounted_probability: Rational | None = None  # E[γᵗ⁻¹], where t is the step of the first

    def to_json(self) -> dict[str, object]:
        return record_json(self)


@dataclass(frozen=True)
class Evaluation:
    """A policy's exact grade. `optimum` is None where the model is infeasible or has no budget.

    An undiscounted total that is infinite is `math.inf` or its negative, and "inf" in JSON.
    """

    value: Rational
    cost: PerConstraint
    feasible: bool | None
    optimum: Rational | None
    # The policy's `reward` and `cost` from each [step, state], or [state] without a horizon.
    values: Mapping[Any, Value] = field(default=None, repr=False, compare=False)  # type: ignore[arg-type]
    filled: Filled | None = field(default=None, repr=False)

    @classmethod
    def of(
        cls,
        model: _Problem,
        totals: Sequence[Rational],
        values: Mapping[Any, Value],
        solve: Callable[[_Problem], Solution],
    ) -> "Evaluation":
        """From (value, cost, …) in the model's own signs."""
        value, *costs = totals
        if model.budget is None and not model.is_plain:
            return cls(value, model.per_constraint(costs), None, None, values)
        feasible = all(c.admits(cost) for c, cost in zip(model.constraints, costs, strict=True))
        return cls(value, model.per_constraint(costs), feasible, solve(model)._optimum, values)

    @printed
    def __repr__(self) -> str:
        grade = ", ".join(f"{x.name}={getattr(self, x.name)!r}" for x in fields(self) if x.repr)
        return f"Evaluation({grade})"

    def to_json(self, *, values: bool = False) -> dict[str, object]:
        grade = record_json(replace(self, values={}))
        del grade["values"]
        if self.filled is None:
            del grade["filled"]
        if values:
            grade["values"] = values_to_json(self.values)
        return grade
