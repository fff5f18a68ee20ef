"""What `learn` returns."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

from exactcmdp.arithmetic.rationals import Rational, to_fmpq, to_rational
from exactcmdp.learning.constants import Parameters
from exactcmdp.learning.grade import shortfall
from exactcmdp.model import Constraint, Model, PerConstraint
from exactcmdp.model.per_constraint import budgets_text, listed, numbers_json, numbers_text
from exactcmdp.model.samples import SampleLog
from exactcmdp.policy import Policy
from exactcmdp.support.console import printed
from exactcmdp.support.display import brief, exact_text, labelled, printable, samples_text

if TYPE_CHECKING:
    from exactcmdp.learning.guarantee import Guarantee


def parameters_lines(chosen: Parameters, theta: Rational | None) -> dict[str, str]:
    targets = f"ε = {brief(chosen.epsilon)}, δ = {brief(chosen.delta)}, ζ = {brief(chosen.zeta)}"
    return {
        "constants": f"{chosen.origin_text if chosen.replaced else chosen.constants}: {targets}",
        "rounding": "none" if theta is None else f"θ = {brief(theta)}",
        "noise": chosen.noise_text,
        "B′": numbers_text(chosen.budget, brief),
    }


@dataclass(frozen=True, repr=False)
class Learned:
    """One run of Algorithm 1, in the model's own signs.

    `status`, `model` and `policy` belong to the rounded, perturbed estimate that the oracle got.
    `value`, `cost`, `optimum`, `feasible` and `epsilon_optimal` are the exact grade in the true
    model, and are None without one. A policy that breaks the budget is never ε-optimal.
    """

    status: Literal["optimal", "infeasible"]
    policy: Policy | None
    model: Model
    constraint: Constraint  # the first, with its true budget, B
    parameters: Parameters  # as they were used: N follows `samples`, and B′ is rounded
    theorem_N: int
    samples: int | None  # None where nothing was drawn
    theta: Rational | None
    value: Rational | None = None
    cost: PerConstraint | None = None  # {name: cost} where there are several constraints
    optimum: Rational | None = None
    feasible: bool | None = None
    epsilon_optimal: bool | None = None
    estimated_value: Rational | None = None  # without a true model: in the plain estimate
    estimated_cost: PerConstraint | None = None
    log: SampleLog | None = None
    further_constraints: tuple[Constraint, ...] = ()
    unmet_premises: tuple[str, ...] | None = None  # of Theorem C; None without a true model
    guarantee: "Guarantee | None" = None

    @property
    def constraints(self) -> tuple[Constraint, ...]:
        return self.constraint, *self.further_constraints

    @property
    def loss(self) -> Rational | None:
        """The value's shortfall from the optimum. Breaking the budget can make it negative."""
        return shortfall(self.model, self.value, self.optimum)

    def to_json(self) -> dict[str, object]:
        numbers = ("value", "cost", "optimum", "loss", "estimated_value", "estimated_cost", "theta")
        budgets, unmet = {c.name: c.text for c in self.constraints}, self.unmet_premises
        return {
            "status": self.status,
            "parameters": self.parameters.to_json(),
            "theorem_N": exact_text(self.theorem_N),
            "samples": None if self.samples is None else exact_text(self.samples),
            "budget": budgets if self.further_constraints else self.constraint.text,
            **{name: numbers_json(getattr(self, name)) for name in numbers},
            "feasible": self.feasible,
            "epsilon_optimal": self.epsilon_optimal,
            "unmet_premises": None if unmet is None else list(unmet),
            **({"guarantee": self.guarantee.to_json()} if self.guarantee else {}),
            "log": self.log and _log_json(self.log, self.theorem_N),
            "policy": None if self.policy is None else self.policy.to_json(),
        }

    @printed
    def __repr__(self) -> str:
        opening = self._sample_lines() | parameters_lines(self.parameters, self.theta)
        if self.unmet_premises:
            opening["Theorem C"] = f"does not apply: it needs {'; '.join(self.unmet_premises)}"
        elif self.unmet_premises is not None:
            opening["Theorem C"] = "applies: all its premises are met"
        parts = [labelled(opening), labelled(self._grade_lines())]
        if self.guarantee:
            parts.append(repr(self.guarantee))
        return "\n\n".join(parts if self.policy is None else [*parts, self.policy.table()])

    def _sample_lines(self) -> dict[str, str]:
        theorem, is_own = self.parameters.theorem, self.parameters.constants == "own"
        asks = "your constants ask" if is_own else f"{theorem} asks"
        asked = f"{asks} for {samples_text(self.theorem_N)}"
        if self.log is None and self.samples is None:
            return {"samples": f"none: the true model is the estimate; {asked}"}
        if self.log is None:
            tail = f", as {asks}" if self.samples == self.theorem_N else f"; {asked}"
            return {"samples": f"{samples_text(self.samples)} a (step, state, action){tail}"}
        lines = {
            "samples": f"the smallest count is {samples_text(self.log.smallest_count)}; {asked}"
        }
        if self.log.never_sampled:
            lines["never sampled"] = self.log.never_sampled_text()
        if self.log.pooled:
            lines["pooled"] = f"all steps share their samples, which {theorem} does not cover"
        return lines

    def _grade_lines(self) -> dict[str, str]:
        if self.policy is None:
            return {"status": "infeasible: no policy of the estimate meets B′, so none was learned"}
        budget = budgets_text(self.constraints)
        if self.feasible is None:
            lines = {
                "value": f"{brief(self.estimated_value)}, estimated",
                "cost": f"{numbers_text(self.estimated_cost, brief)}, estimated",
                "budget": budget,
            }
            unknown = "not graded, because the true model is unknown; --guarantee gives bounds"
            return lines if self.guarantee else lines | {"verdict": unknown}
        lines = {"true value": brief(self.value)}
        if self.optimum is None:
            lines["optimum"] = "none: the true model is infeasible"
        else:
            lines |= {"optimum": brief(self.optimum), "loss": brief(self.loss)}
        lines |= {"true cost": numbers_text(self.cost, brief), "budget": budget}
        if self.feasible:
            verdict = f"feasible {'and' if self.epsilon_optimal else 'but not'} ε-optimal"
        else:
            costs = listed(self.cost)
            misses = (
                f"{'the budget' if len(costs) == 1 else printable(str(bound.name))} by "
                f"{brief(abs(to_fmpq(cost) - to_fmpq(bound.budget)))}"
                for bound, cost in zip(self.constraints, costs, strict=True)
                if not bound.admits(to_rational(cost))
            )
            verdict = f"not feasible: it misses {', and '.join(misses)}"
        return lines | {"verdict": verdict}


def _log_json(log: SampleLog, required: int) -> dict[str, object]:
    return {
        "smallest_count": exact_text(log.smallest_count),
        "required": exact_text(required),
        "never_sampled": [pair._asdict() for pair in log.never_sampled],
        "pooled": log.pooled,
    }
