"""One trial: one set of samples, given to every oracle under every perturbation."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import NamedTuple

from numpy.random import SeedSequence

from exactcmdp.arithmetic.rationals import Rational
from exactcmdp.learning.constants import Parameters
from exactcmdp.learning.run import StagedRun
from exactcmdp.model import Model
from exactcmdp.oracles.knapsack import extreme_policies
from exactcmdp.oracles.ordinary import ORACLES
from exactcmdp.oracles.worst import cost_range
from exactcmdp.policy import Policy

EXTREMES = ("worst", "best")


class OracleResult(NamedTuple):
    """One oracle's result, as JSON data."""

    cost: str | None  # None: the empirical model was infeasible
    failed: bool
    bounded: bool = False
    capped: bool = False

    @classmethod
    def of(cls, run: StagedRun, policy: Policy | None, *marks: bool) -> "OracleResult":
        grade = run.but(policy=policy).grade
        return cls(None if policy is None else str(*grade.costs), not grade.epsilon_optimal, *marks)


@dataclass(frozen=True)
class OracleTrial:
    true: Model
    optimum: Rational | None
    samples: int | None
    rewards: str
    oracles: tuple[str, ...]
    perturbations: Mapping[str, Parameters]
    cap: int | None  # of the vertex search; None for Example 1, which needs no search

    def __call__(self, seed: SeedSequence) -> dict[str, dict[str, OracleResult]]:
        """{perturbation: {oracle: result}}."""
        results, first = {}, next(iter(self.perturbations.values()))
        sampled = StagedRun(self.true, first, self.samples, self.rewards, seed)
        for name, chosen in self.perturbations.items():
            run = sampled.but(parameters=chosen, estimate=sampled.estimate, optimum=self.optimum)
            found = dict(self._extremes(run)) if set(self.oracles) & set(EXTREMES) else {}
            results[name] = {
                oracle: found.get(oracle) or OracleResult.of(run, ORACLES[oracle](run.perturbed))
                for oracle in self.oracles
            }
        return results

    def _extremes(self, run: StagedRun) -> Iterator[tuple[str, OracleResult]]:
        if self.cap is None:
            policies = extreme_policies(run.perturbed) or (None, None)
            ends = [(policy, False, False) for policy in policies]
        elif found := cost_range(run.perturbed, self.true, cap=self.cap):
            ends = [(e.policy, not e.exact, not found.complete) for e in (found.worst, found.best)]
        else:
            ends = [(None, False, False)] * 2
        for name, end in zip(EXTREMES, ends, strict=True):
            if name in self.oracles:
                yield name, OracleResult.of(run, *end)
