"""How far an oracle's answer is from the exact optimum of the LP that it was given."""

from dataclasses import dataclass

from exactcmdp.arithmetic.rationals import Rational, to_rational
from exactcmdp.learning.grade import Grade
from exactcmdp.model import PerConstraint, Problem
from exactcmdp.model.per_constraint import listed, numbers_json, numbers_text
from exactcmdp.policy.mixture import AnyPolicy
from exactcmdp.solving.solution import Solution
from exactcmdp.support.display import brief


@dataclass(frozen=True)
class OracleGap:
    """All in the model that the oracle got. A figure is None where a policy for it is lacking."""

    optimal: bool  # the answer is an optimal solution, or rightly says that there is none
    value: Rational | None  # how much worse than the LP's; missing B′ can make that negative
    cost: PerConstraint | None  # its cost, less that of the exact solver's solution
    overshoot: Rational | None  # the most by which it misses a B′, or 0

    @classmethod
    def of(cls, model: Problem, answer: "AnyPolicy | None", exact: Solution) -> "OracleGap":
        grade = Grade.of(model, answer, exact.value, epsilon=Rational(0))
        if answer is None or exact.policy is None:
            return cls(answer is None and exact.policy is None, None, None, grade.overshoot)
        pairs = zip(grade.costs, listed(exact.cost), strict=True)
        cost = model.per_constraint([to_rational(own - best) for own, best in pairs], bare=True)
        return cls(grade.epsilon_optimal, grade.loss, cost, grade.overshoot)

    def to_json(self) -> dict[str, object]:
        figures = {x: numbers_json(getattr(self, x)) for x in ("value", "cost", "overshoot")}
        return {"optimal": self.optimal, **figures}

    def __str__(self) -> str:
        if self.overshoot is None:
            return (
                f"it found no policy, {'and there is none' if self.optimal else 'but one meets B′'}"
            )
        if self.optimal:
            return "its answer is an exact optimum of the LP"
        budget = f"misses B′ by {brief(self.overshoot)}" if self.overshoot else "meets B′"
        if self.value is None:
            return f"its answer {budget}, and the LP is infeasible"
        return (
            f"its answer {budget}; beside the LP's exact optimum it loses {brief(self.value)} in "
            f"value, and its cost differs by {numbers_text(self.cost, brief)}"
        )
