"""One trial: one set of samples, given to every oracle under every perturbation."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import NamedTuple

from numpy.random import SeedSequence

from exactcmdp.learning.constants import Parameters
from exactcmdp.learning.empirical import estimate
from exactcmdp.learning.perturbation import perturb_with
from exactcmdp.model import Model
from exactcmdp.oracles.ordinary import ORACLES
from exactcmdp.oracles.worst import cost_range
from exactcmdp.planning.evaluation import totals
from exactcmdp.policy import Policy
from exactcmdp.rationals import Rational
from proofs_checks.example1.knapsack import extreme_policies

EXTREMES = ("worst", "best")


class Outcome(NamedTuple):
    """One oracle's result, as JSON data."""

    cost: str | None  # None: the empirical model was infeasible
    failed: bool
    bounded: bool = False
    capped: bool = False


class _Answer(NamedTuple):
    policy: Policy | None
    bounded: bool = False
    capped: bool = False


@dataclass(frozen=True)
class OracleTrial:
    true: Model
    optimum: Rational | None
    samples: int | None
    rewards: str
    oracles: tuple[str, ...]
    perturbations: Mapping[str, Parameters]
    cap: int | None  # of the vertex search; None for Example 1, which needs no search

    def __call__(self, seed: SeedSequence) -> dict[str, dict[str, Outcome]]:
        """{perturbation: {oracle: outcome}}."""
        sampled = estimate(self.true, self.samples or "exact", rewards=self.rewards, seed=seed)
        outcomes = {}
        for name, chosen in self.perturbations.items():
            model = sampled if name == "none" else perturb_with(sampled, chosen, seed)
            tightened = replace(model.constraints[0], budget=chosen.budget)
            answers = self._answers(replace(model, constraints=(tightened,)))
            outcomes[name] = {
                oracle: self._graded(answer, chosen.epsilon) for oracle, answer in answers
            }
        return outcomes

    def _answers(self, model: Model) -> Iterator[tuple[str, _Answer]]:
        extremes = self._extremes(model) if set(self.oracles) & set(EXTREMES) else []
        for name in self.oracles:
            if name in EXTREMES:
                yield name, extremes[EXTREMES.index(name)]
            else:
                yield name, _Answer(ORACLES[name](model))

    def _extremes(self, model: Model) -> list[_Answer]:
        if self.cap is None:
            return [_Answer(policy) for policy in extreme_policies(model) or (None, None)]
        found = cost_range(model, self.true, cap=self.cap)
        if found is None:
            return [_Answer(None)] * 2
        ends = (found.worst, found.best)
        return [_Answer(end.policy, not end.exact, not found.complete) for end in ends]

    def _graded(self, answer: _Answer, epsilon: Rational) -> Outcome:
        if answer.policy is None:
            return Outcome(None, failed=True)
        value, cost = totals(self.true, answer.policy)
        succeeded = (
            self.optimum is not None
            and self.true.constraints[0].admits(cost)
            and abs(self.optimum - value) <= epsilon  # a feasible policy cannot beat the optimum
        )
        return Outcome(str(cost), not succeeded, answer.bounded, answer.capped)
