"""The grade of a learned policy: is it feasible and ε-optimal in the true model?"""

from dataclasses import dataclass

from flint import fmpq

from exactcmdp.arithmetic.rationals import Rational, to_fmpq, to_rational
from exactcmdp.model import Problem
from exactcmdp.policy.mixture import AnyPolicy
from exactcmdp.solving.by_kind import totals


@dataclass(frozen=True)
class Grade:
    """In the true model's own signs. Without a policy there are no figures, and the run failed."""

    value: Rational | None = None
    costs: tuple[Rational, ...] = ()
    loss: Rational | None = None  # None too where the true model is infeasible
    overshoot: Rational | None = None  # the most by which a budget is missed, or 0
    within_epsilon: bool = False  # the loss is at most ε, whatever the costs

    @classmethod
    def of(
        cls, true: Problem, policy: "AnyPolicy | None", optimum: Rational | None, epsilon: Rational
    ) -> "Grade":
        if policy is None:
            return cls()
        value, *costs = totals(true, policy)
        misses = (
            (to_fmpq(cost) - to_fmpq(bound.budget)) * bound.sign
            for bound, cost in zip(true.constraints, costs, strict=True)
        )
        loss = shortfall(true, value, optimum)
        close = loss is not None and loss <= epsilon
        return cls(value, tuple(costs), loss, to_rational(max([fmpq(0), *misses])), close)

    def figures(self, true: Problem) -> dict[str, object]:
        """The grade as the fields of `Learned`."""
        cost = true.per_constraint(self.costs, bare=True) if self.costs else None
        verdicts = {"feasible": self.feasible, "epsilon_optimal": self.epsilon_optimal}
        return {"value": self.value, "cost": cost, **verdicts}

    @property
    def feasible(self) -> bool:
        return self.overshoot == 0

    @property
    def epsilon_optimal(self) -> bool:
        """A policy that misses a budget is never ε-optimal."""
        return self.feasible and self.within_epsilon

    @property
    def verdict(self) -> str:
        """One of "success", "no policy", "over budget" and "suboptimal"."""
        if not self.feasible:
            return "no policy" if self.value is None else "over budget"
        return "success" if self.within_epsilon else "suboptimal"


def shortfall(model: Problem, value: Rational | None, optimum: Rational | None) -> Rational | None:
    """How much worse than the optimum a value is. Missing a budget can make that negative."""
    if value is None or optimum is None:
        return None
    return to_rational((to_fmpq(optimum) - to_fmpq(value)) * model.sign)
