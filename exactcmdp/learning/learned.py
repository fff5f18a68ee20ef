"""What `learn` returns."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal

from exactcmdp.arithmetic.rationals import Rational, to_fmpq, to_rational
from exactcmdp.learning.constants import Parameters
from exactcmdp.learning.grade import shortfall
from exactcmdp.learning.oracle_gap import OracleGap
from exactcmdp.learning.scope import effective_horizon
from exactcmdp.model import Constraint, Model, PerConstraint, Problem
from exactcmdp.model.per_constraint import budgets_text, listed, numbers_json, numbers_text
from exactcmdp.model.samples import SampleLog
from exactcmdp.policy import Policy
from exactcmdp.solving.by_kind import totals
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


def estimated_figures(estimate: Problem, policy: Policy | None) -> dict[str, Any]:
    """The fields of `Learned` that stand in for the grade, where the true model is unknown."""
    if policy is None:
        return {}
    value, *costs = totals(estimate, policy)
    return {"estimated_value": value, "estimated_cost": estimate.per_constraint(costs, bare=True)}


def setting_lines(model: Problem, pooled: bool) -> dict[str, str]:
    """Where a run leaves the theorems' setting, of a horizon with fresh samples at each step."""
    if not isinstance(model, Model):
        H = f"H = ⌈1/(1 − γ)⌉ = {effective_horizon(model):,}"
        return {"discount": f"the constants take {H}, which no theorem covers"}
    if pooled and model.horizon > 1:
        return {
            "pooled": "steps share their samples; Theorem 1 does not cover that, nor do C, F or G"
        }
    return {}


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
    theorem_N: int | None  # None with a discount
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
    unmet_premises: tuple[str, ...] | None = None  # of Theorem C or G; None without a true model
    guarantee: "Guarantee | None" = None
    pooled: bool = False  # all steps share the samples that were drawn
    oracle_gap: OracleGap | None = None  # for an oracle that is not known to be exact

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
            "theorem_N": self.theorem_N and exact_text(self.theorem_N),
            "samples": None if self.samples is None else exact_text(self.samples),
            "budget": budgets if self.further_constraints else self.constraint.text,
            **{name: numbers_json(getattr(self, name)) for name in numbers},
            "feasible": self.feasible,
            "epsilon_optimal": self.epsilon_optimal,
            "unmet_premises": None if unmet is None else list(unmet),
            **({"pooled": True} if self.pooled else {}),
            **({"oracle_gap": self.oracle_gap.to_json()} if self.oracle_gap else {}),
            **({"guarantee": self.guarantee.to_json()} if self.guarantee else {}),
            "log": self.log and _log_json(self.log, self.theorem_N),
            "policy": None if self.policy is None else self.policy.to_json(),
        }

    @printed
    def __repr__(self) -> str:
        parts = [labelled(self._opening_lines()), labelled(self._grade_lines())]
        if self.guarantee:
            parts.append(repr(self.guarantee))
        return "\n\n".join(parts if self.policy is None else [*parts, self.policy.table()])

    def _opening_lines(self) -> dict[str, str]:
        lines = {"samples": self._samples_text()}
        if self.log and self.log.never_sampled:
            lines["never sampled"] = self.log.never_sampled_text()
        lines |= setting_lines(self.model, self.log.pooled if self.log else self.pooled)
        lines |= parameters_lines(self.parameters, self.theta)
        if self.oracle_gap:
            lines["oracle"] = str(self.oracle_gap)
        theorem = "Theorem G" if self.parameters.constants == "counted" else "Theorem C"
        if self.unmet_premises:
            lines[theorem] = f"does not apply: it needs {'; '.join(self.unmet_premises)}"
        elif self.unmet_premises is not None:
            lines[theorem] = "applies: all its premises are met"
        return lines

    def _samples_text(self) -> str:
        if self.log:
            drawn = f"the smallest count is {samples_text(self.log.smallest_count)}"
        elif self.samples is None:
            drawn = "none: the true model is the estimate"
        else:
            step = "" if self.pooled or self.theorem_N is None else "step, "
            drawn = f"{samples_text(self.samples)} a ({step}state, action)"
        if self.theorem_N is None:
            return drawn
        is_own = self.parameters.constants == "own"
        asks = "your constants ask" if is_own else f"{self.parameters.theorem} asks"
        if self.samples == self.theorem_N and not self.pooled:
            return f"{drawn}, as {asks}"
        return f"{drawn}; {asks} for {samples_text(self.theorem_N)}{' at each step' * self.pooled}"

    def _grade_lines(self) -> dict[str, str]:
        if self.policy is None:
            if self.oracle_gap and not self.oracle_gap.optimal:
                return {"status": "infeasible, by the oracle's word, so no policy was learned"}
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


def _log_json(log: SampleLog, required: int | None) -> dict[str, object]:
    return {
        "smallest_count": exact_text(log.smallest_count),
        "required": required and exact_text(required),
        "never_sampled": [pair._asdict() for pair in log.never_sampled],
        "pooled": log.pooled,
    }
