"""What `learn` returns for `samples="adaptive"`."""

from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

from exactcmdp.arithmetic.rationals import Rational, to_rational
from exactcmdp.learning.adaptive.doubling import AdaptiveGuarantee, Doubling, Round
from exactcmdp.learning.grade import Grade
from exactcmdp.learning.learned import Learned, estimated_figures
from exactcmdp.learning.seeds import Seed
from exactcmdp.model import Model
from exactcmdp.model.per_constraint import numbers_json
from exactcmdp.solving.by_kind import solve
from exactcmdp.support import progress
from exactcmdp.support.display import brief, decimal_text, exact_text, printable, samples_text


class StoppingRule(NamedTuple):
    """All that adaptive sampling runs with. It has no constants, no ζ and no noise."""

    epsilon: Rational
    delta: Rational
    max_samples: int

    @classmethod
    def of(cls, doubling: Doubling) -> "StoppingRule":
        return cls(doubling.epsilon, doubling.delta, doubling.max_samples)

    def to_json(self) -> dict[str, object]:
        return {name: exact_text(x) for name, x in self._asdict().items()}

    def __str__(self) -> str:
        targets = f"ε = {brief(self.epsilon)}, δ = {brief(self.delta)}"
        return f"Theorem F: {targets}, at most {samples_text(self.max_samples)} samples"


class RoundReport(NamedTuple):
    samples: int  # of each (step, state, action), this round's included
    margin: Rational | None  # Δ; None if the estimate left no room, so that nothing was planned
    guarantee: AdaptiveGuarantee

    @classmethod
    def of(cls, done: Round) -> "RoundReport":
        return cls(done.samples, done.plan and to_rational(done.plan.margin), done.bounds)

    def to_json(self) -> dict[str, object]:
        bounds = self.guarantee.to_json()
        del bounds["assumptions"], bounds["confidence"]
        return {"samples": exact_text(self.samples), "margin": numbers_json(self.margin), **bounds}

    def __str__(self) -> str:
        drawn, bounds = f"{samples_text(self.samples)} samples", self.guarantee
        if self.margin is None:
            return f"{drawn}; no policy yet, as the estimate left no room under the budget"
        costs = (
            f"{printable(c.name or 'cost')} {'≥' if c.at_least else '≤'} {decimal_text(x, 12)}"
            for c, x in zip(bounds.constraints, bounds.costs, strict=True)
        )
        loss = f"loss ≤ {decimal_text(bounds.loss_at_most, 12)}"
        verdict = "certified" if bounds.certified_optimal else "not certified"
        return f"{drawn}; {', '.join(costs)}, {loss}; {verdict}"


@dataclass(frozen=True, repr=False, kw_only=True)
class LearnedAdaptively(Learned):
    """`status` is "optimal" once the policy is certified, and "undecided" at the cap.

    `policy`, `model` and `guarantee` are those of the last round that had a policy. `model` is the
    estimate in which it was planned, with the budgets tightened by that round's margin.
    """

    status: Literal["optimal", "undecided"]  # type: ignore[assignment]
    parameters: StoppingRule  # type: ignore[assignment]
    guarantee: AdaptiveGuarantee
    rounds: tuple[RoundReport, ...]

    def to_json(self) -> dict[str, object]:
        return super().to_json() | {"rounds": [done.to_json() for done in self.rounds]}

    def _opening_lines(self) -> dict[str, str]:
        drawn = f"{samples_text(self.samples)} a (step, state, action)"
        lines = {"adaptive": str(self.parameters)}
        lines["samples"] = f"{drawn}, in {len(self.rounds)} round{'s' * (len(self.rounds) > 1)}"
        if self.status == "undecided":
            lines["undecided"] = (
                "no policy is certified ε-optimal, and another round would pass the cap"
            )
        return lines

    def _grade_lines(self) -> dict[str, str]:
        if self.policy is None:
            return {"policy": "none: no round's estimate left room under the budget"}
        return super()._grade_lines()


def learn_adaptively(doubling: Doubling, seed: Seed) -> LearnedAdaptively:
    reports, kept = [], None
    for done in doubling.rounds(seed):
        reports.append(RoundReport.of(done))
        progress.say(f"round {len(reports)}: {reports[-1]}")
        kept = done if done.plan or not (kept and kept.plan) else kept
    assert kept is not None
    policy, true = kept.plan and kept.plan.policy, doubling.source
    figures: dict[str, Any]
    if isinstance(true, Model):
        optimum = solve(true).value
        grade = Grade.of(true, policy, optimum, doubling.epsilon)
        figures = {**grade.figures(true), "optimum": optimum, "unmet_premises": ()}
    else:
        figures = estimated_figures(kept.estimate, policy)
    return LearnedAdaptively(
        status="optimal" if kept.bounds.certified_optimal else "undecided",
        policy=policy,
        model=kept.plan.model if kept.plan else kept.estimate,
        constraint=kept.estimate.constraints[0],
        further_constraints=kept.estimate.constraints[1:],
        parameters=StoppingRule.of(doubling),
        theorem_N=None,
        samples=reports[-1].samples,
        theta=None,
        guarantee=kept.bounds,
        rounds=tuple(reports),
        **figures,
    )
