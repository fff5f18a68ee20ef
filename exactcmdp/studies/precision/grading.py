"""Solving the altered forms of one draw, and grading each policy in the true model."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any

from flint import fmpq

from exactcmdp.display import bit_size
from exactcmdp.errors import InputError
from exactcmdp.learning.run import StagedRun
from exactcmdp.learning.theta import round_model, rounding_bound
from exactcmdp.model import Model
from exactcmdp.oracles.highs import highs
from exactcmdp.planning.evaluation import totals
from exactcmdp.rationals import Rational, to_fmpq, to_rational
from exactcmdp.studies.lemma_rates import verdicts_of
from exactcmdp.studies.precision.floats import FloatFormat, cast_model
from exactcmdp.studies.precision.runs import FloatRun, RoundedRun, Run, Stage


def altered(run: StagedRun, alter: Callable[[Model], Model]) -> tuple[Model, Model]:
    """`alter` of the estimate with B′, and of the perturbed estimate.

    The two have the same transitions, which are most of a model, so those are altered once.
    """
    plain = alter(run.rounded)
    bare = tuple(replace(layer, transitions=None) for layer in run.perturbed.layers)
    noisy = alter(replace(run.perturbed, layers=bare))
    pairs = zip(noisy.layers, plain.layers, strict=True)
    layers = tuple(replace(layer, transitions=other.transitions) for layer, other in pairs)
    return plain, replace(noisy, layers=layers)


def rounded_runs(run: StagedRun, theta: Rational) -> dict[Stage, StagedRun]:
    """An unrounded run, rounded before the perturbation and after it."""
    plain, after = altered(run, lambda model: round_model(model, theta))
    return {"before": run.but(rounded=plain), "after": run.but(rounded=plain, perturbed=after)}


class Grader:
    def __init__(self, run: StagedRun) -> None:
        self._run = run
        self.unrounded = Run(**self._solved(run))

    def rounded(self, theta: Rational) -> Iterator[RoundedRun]:
        # The noise widens the rewards' spread at both stages, so the bound must see it.
        bound = rounding_bound(self._run.perturbed, theta)
        for stage, run in rounded_runs(self._run, theta).items():
            found, lost = self._solved(run), _same_rows(run.perturbed, run.rounded)
            yield RoundedRun(theta=theta, stage=stage, bound=bound, noise_lost=lost, **found)

    def cast(self, kind: FloatFormat) -> FloatRun:
        try:
            plain, noisy = altered(self._run, lambda model: cast_model(model, kind))
        except OverflowError as error:
            return FloatRun(name=kind.name, status="unavailable", note=str(error))
        return FloatRun(
            name=kind.name,
            alpha_lost=noisy.smoothing == plain.smoothing,
            noise_lost=_same_rows(noisy, plain),
            noise_bits=self._noise_bits(noisy, kind),
            **self._solved(self._run.but(perturbed=noisy)),
        )

    def highs(self) -> FloatRun:
        try:
            policy = highs(self._run.perturbed)
        except InputError as error:
            return FloatRun(name="highs", status="unavailable", note=str(error))
        graded = self._graded(self._run.but(policy=policy))
        return FloatRun(name="highs", status="optimal" if policy else "infeasible", **graded)

    def _noise_bits(self, model: Model, kind: FloatFormat) -> int:
        """⌊log₂⌋ of the levels of noise that floats tell apart at the largest reward or cost."""
        columns = (column for layer in model.layers for column in (layer.reward, *layer.costs))
        largest = max(fmpq(max(map(abs, c.numerators)), c.denominator) for c in columns)
        chosen = self._run.parameters
        levels = (to_fmpq(chosen.v) * chosen.K / kind.spacing(largest)).floor()
        return max(0, min(int(levels), chosen.K).bit_length() - 1)

    def _solved(self, run: StagedRun) -> dict[str, Any]:
        (lemma1, lemma2), solution = verdicts_of(run.perturbed), run.solution
        found: dict[str, Any] = {"status": solution.status, "lemma1": lemma1, "lemma2": lemma2}
        if (policy := solution.policy) is None:
            return found
        claimed = solution.value, _only(solution.cost)
        exact = claimed if run is self._run else totals(self._run.perturbed, policy)
        moves = (abs(to_fmpq(x) - to_fmpq(y)) for x, y in zip(claimed, exact, strict=True))
        mixing = (p for pair in policy.randomised for p in policy[pair].values())
        bits = max(map(bit_size, (*claimed, _only(solution.multiplier), *mixing)))
        return found | self._graded(run) | {"error": to_rational(max(moves)), "solution_bits": bits}

    def _graded(self, run: StagedRun) -> dict[str, Any]:
        grade, policy, other = run.grade, run.policy, self._run.policy
        names = ("value", "overshoot", "feasible", "epsilon_optimal")
        found = {name: getattr(grade, name) for name in names}
        if policy and other:
            found["actions_changed"] = sum(policy[at].keys() != other[at].keys() for at in policy)
        return found | {"cost": next(iter(grade.costs), None), "value_lost": grade.loss}


def _only(numbers: object) -> object:
    """The number of the only constraint, whether or not it has a name."""
    return next(iter(numbers.values())) if isinstance(numbers, dict) else numbers


def _same_rows(one: Model, other: Model) -> int:
    """How many rows have the same reward and the same cost in both."""
    same = 0
    for a, b in zip(one.layers, other.layers, strict=True):
        pairs = zip((a.reward, *a.costs), (b.reward, *b.costs), strict=True)
        equal = [
            [
                p * y.denominator == q * x.denominator
                for p, q in zip(x.numerators, y.numerators, strict=True)
            ]
            for x, y in pairs
        ]
        same += sum(map(all, zip(*equal, strict=True)))
    return same
