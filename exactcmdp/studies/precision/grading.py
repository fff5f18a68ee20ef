"""Solving the altered forms of one draw, and grading each policy in the true model."""

from collections.abc import Iterator
from typing import Any

from flint import fmpq

from exactcmdp.display import bit_size
from exactcmdp.errors import InputError
from exactcmdp.learning.theta import rounding_bound
from exactcmdp.lp import solve
from exactcmdp.lp.results import Solution
from exactcmdp.model import Column, Model
from exactcmdp.oracles.ordinary import highs
from exactcmdp.planning.evaluation import totals
from exactcmdp.policy import Policy
from exactcmdp.rationals import Rational, to_fmpq, to_rational
from exactcmdp.studies.lemma_rates import verdicts_of
from exactcmdp.studies.precision.draw import Draw
from exactcmdp.studies.precision.floats import FloatFormat, cast_model
from exactcmdp.studies.precision.results import FloatRun, RoundedRun, Run


class Grader:
    def __init__(self, model: Model, draw: Draw) -> None:
        self._model, self._draw = model, draw
        self.optimum = solve(model).value
        solution = solve(draw.perturbed)
        self._unrounded_policy = solution.policy
        self.unrounded = Run(**self._solved(draw.perturbed, solution))

    def rounded(self, theta: Rational) -> Iterator[RoundedRun]:
        plain, stages = self._draw.rounded(theta)
        # The noise widens the rewards' spread at both stages, so the bound must see it.
        bound = rounding_bound(self._draw.perturbed, theta)
        for stage, altered in stages.items():
            run, lost = self._solved(altered, solve(altered)), _same_rows(altered, plain)
            yield RoundedRun(theta=theta, stage=stage, bound=bound, noise_lost=lost, **run)

    def cast(self, kind: FloatFormat) -> FloatRun:
        try:
            plain, altered = self._draw.altered(lambda model: cast_model(model, kind))
        except OverflowError as error:
            return FloatRun(name=kind.name, status="unavailable", note=str(error))
        return FloatRun(
            name=kind.name,
            alpha_lost=altered.smoothing == plain.smoothing,
            noise_lost=_same_rows(altered, plain),
            noise_bits=self._noise_bits(altered, kind),
            **self._solved(altered, solve(altered)),
        )

    def highs(self) -> FloatRun:
        try:
            policy = highs(self._draw.perturbed)
        except InputError as error:
            return FloatRun(name="highs", status="unavailable", note=str(error))
        if policy is None:
            return FloatRun(name="highs", status="infeasible")
        return FloatRun(name="highs", status="optimal", **self._graded(policy))

    def _noise_bits(self, altered: Model, kind: FloatFormat) -> int:
        """⌊log₂⌋ of the levels of noise that floats tell apart at the largest reward or cost."""
        columns = (column for layer in altered.layers for column in (layer.reward, *layer.costs))
        largest = max(fmpq(max(map(abs, c.numerators)), c.denominator) for c in columns)
        chosen = self._draw.chosen
        levels = (to_fmpq(chosen.v) * chosen.K / kind.spacing(largest)).floor()
        return max(0, min(int(levels), chosen.K).bit_length() - 1)

    def _solved(self, altered: Model, solution: Solution) -> dict[str, Any]:
        lemma1, lemma2 = verdicts_of(altered)
        run: dict[str, Any] = {"status": solution.status, "lemma1": lemma1, "lemma2": lemma2}
        if (policy := solution.policy) is None:
            return run
        claimed = solution.value, _only(solution.cost)
        exact = claimed if altered is self._draw.perturbed else totals(self._draw.perturbed, policy)
        moves = (abs(to_fmpq(x) - to_fmpq(y)) for x, y in zip(claimed, exact, strict=True))
        mixing = (p for pair in policy.randomised for p in policy[pair].values())
        bits = max(map(bit_size, (*claimed, _only(solution.multiplier), *mixing)))
        return (
            run | self._graded(policy) | {"error": to_rational(max(moves)), "solution_bits": bits}
        )

    def _graded(self, policy: Policy) -> dict[str, Any]:
        model, constraint = self._model, self._model.constraints[0]
        value, cost = totals(model, policy)
        excess = (to_fmpq(cost) - to_fmpq(constraint.budget)) * (-1 if constraint.at_least else 1)
        grade: dict[str, Any] = {"value": value, "cost": cost, "feasible": excess <= 0}
        grade["overshoot"] = to_rational(excess if excess > 0 else 0)
        if self.optimum is not None:
            lost = (to_fmpq(self.optimum) - to_fmpq(value)) * (-1 if model.minimize else 1)
            grade["value_lost"] = to_rational(lost)
            grade["epsilon_optimal"] = excess <= 0 and lost <= to_fmpq(self._draw.chosen.epsilon)
        if (other := self._unrounded_policy) is not None:
            grade["actions_changed"] = sum(policy[at].keys() != other[at].keys() for at in policy)
        return grade


def _only(numbers: object) -> object:
    """The number of the only constraint, whether or not it has a name."""
    return next(iter(numbers.values())) if isinstance(numbers, dict) else numbers


def _same_rows(one: Model, other: Model) -> int:
    """How many rows have the same reward and the same cost in both."""
    return sum(
        sum(map(min, _equal(a.reward, b.reward), _equal(a.costs[0], b.costs[0])))
        for a, b in zip(one.layers, other.layers, strict=True)
    )


def _equal(one: Column, other: Column) -> Iterator[bool]:
    return (not difference for difference in (one - other).numerators)
