"""Solving one draw after it is rounded or cast to floats, and grading each policy."""

import math
import warnings
from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import product
from typing import Any

from flint import fmpq

from exactcmdp.arithmetic.column import Column
from exactcmdp.arithmetic.rationals import Rational, to_fmpq, to_rational
from exactcmdp.errors import InputError, InputWarning
from exactcmdp.learning.run import StagedRun
from exactcmdp.learning.theta import round_model, rounding_bound
from exactcmdp.model import Model
from exactcmdp.model.per_constraint import listed
from exactcmdp.oracles.highs import highs
from exactcmdp.planning.evaluation import totals
from exactcmdp.policy import Policy
from exactcmdp.studies.lemma_rates import verdicts_of
from exactcmdp.studies.precision.floats import FloatFormat, cast_model
from exactcmdp.studies.precision.runs import FloatRun, RoundedRun, Run, Stage
from exactcmdp.support.display import bit_size


def altered(run: StagedRun, alter: Callable[[Model], Model]) -> tuple[Model, Model]:
    """Apply `alter`, a rounding or a cast, to the estimate with B′ and to the perturbed estimate.

    The paper's noise leaves the transitions, which are most of a model, so those are altered once.
    """
    plain = alter(run.rounded)
    if run.parameters.perturbation is not None:
        return plain, alter(run.perturbed)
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
        self._run, self._verdicts = run, verdicts_of(run.perturbed)
        self._pure_totals: dict[tuple[str, ...], list[fmpq]] = {}
        self.unrounded = Run(**self._solved(run))

    def rounded(self, theta: Rational) -> Iterator[RoundedRun]:
        # The noise widens the rewards' spread at both stages, so the bound must see it.
        bound = rounding_bound(self._run.perturbed, theta)
        for stage, run in rounded_runs(self._run, theta).items():
            found, lost = self._solved(run), sum(_equal_rows(run.perturbed, run.rounded))
            yield RoundedRun(theta=theta, stage=stage, bound=bound, noise_lost=lost, **found)

    def cast(self, kind: FloatFormat) -> FloatRun:
        try:
            plain, noisy = altered(self._run, lambda model: cast_model(model, kind))
        except OverflowError as error:
            return FloatRun(name=kind.name, status="unavailable", note=str(error))
        chosen = self._run.parameters
        return FloatRun(
            name=kind.name,
            alpha_lost=noisy.smoothing == plain.smoothing if chosen.alpha else None,
            noise_lost=sum(_equal_rows(noisy, plain)),
            noise_bits=self._noise_bits(noisy, kind)
            if chosen.v and not chosen.perturbation
            else None,
            **self._solved(self._run.but(perturbed=noisy)),
        )

    def highs(self) -> FloatRun:
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always", InputWarning)
            try:
                policy = highs(self._run.perturbed)
            except InputError as error:
                return FloatRun(name="highs", status="unavailable", note=str(error))
        return FloatRun(
            name="highs",
            status="optimal" if policy else "infeasible",
            warning="; ".join(str(warning.message) for warning in caught) or None,
            **self._graded(self._run.but(policy=policy)),
        )

    def _noise_bits(self, model: Model, kind: FloatFormat) -> int:
        """How many bits of the noise survive in these floats, beside the largest reward or cost."""
        columns = (column for layer in model.layers for column in (layer.reward, *layer.costs))
        largest = max(fmpq(max(map(abs, c.numerators)), c.denominator) for c in columns)
        chosen = self._run.parameters
        levels = (to_fmpq(chosen.v) * chosen.K / kind.spacing(largest)).floor()
        return max(0, min(int(levels), chosen.K).bit_length() - 1)

    def _solved(self, run: StagedRun) -> dict[str, Any]:
        model, unaltered, solution = run.perturbed, self._run.perturbed, run.solution
        # A fine θ or a float often changes only B′, and that changes no lemma and no total.
        is_same, is_capped = _same_but_for_budgets(model, unaltered), self._verdicts[0] is None
        lemma1, lemma2 = self._verdicts if is_same or is_capped else verdicts_of(model)
        found: dict[str, Any] = {
            "status": solution.status,
            "lemma1": lemma1,
            "lemma2": lemma2,
            "lemma2_required": len(model.constraints) == 1,
            "lemmas_capped": lemma1 is None,
        }
        if (policy := solution.policy) is None:
            return found
        claimed = solution.value, *listed(solution.cost)
        exact = claimed if is_same else self._unaltered_totals(policy)
        moves = (abs(to_fmpq(x) - to_fmpq(y)) for x, y in zip(claimed, exact, strict=True))
        mixing = (p for pair in policy.randomised for p in policy[pair].values())
        bits = max(map(bit_size, (*claimed, *listed(solution.multiplier), *mixing)))
        return found | self._graded(run) | {"error": to_rational(max(moves)), "solution_bits": bits}

    def _unaltered_totals(self, policy: Policy) -> list[fmpq]:
        """The policy's totals in the perturbed model, as a mixture of deterministic policies'.

        Those recur from θ to θ, and their numbers are not lengthened by a mixing probability.
        """
        pairs, sums = list(policy), [fmpq(0)] * (1 + len(self._run.perturbed.constraints))
        for actions in product(*(policy[pair] for pair in pairs)):
            pure = dict(zip(pairs, actions, strict=True))
            if actions not in self._pure_totals:
                found = totals(self._run.perturbed, Policy(pure))
                self._pure_totals[actions] = list(map(to_fmpq, found))
            share = math.prod(to_fmpq(policy[pair][pure[pair]]) for pair in policy.randomised)
            sums = [x + share * y for x, y in zip(sums, self._pure_totals[actions], strict=True)]
        return sums

    def _graded(self, run: StagedRun) -> dict[str, Any]:
        grade, policy, other = run.grade, run.policy, self._run.policy
        names = ("value", "overshoot", "feasible", "epsilon_optimal")
        found = {name: getattr(grade, name) for name in names}
        if policy and other:
            found["actions_changed"] = sum(policy[at].keys() != other[at].keys() for at in policy)
        cost = run.perturbed.per_constraint(grade.costs, bare=True) if grade.costs else None
        return found | {"cost": cost, "value_lost": grade.loss}


def _equal_rows(one: Model, other: Model) -> Iterator[bool]:
    """Whether each row has the same reward and the same costs in both."""
    for a, b in zip(one.layers, other.layers, strict=True):
        columns = map(_equal_entries, (a.reward, *a.costs), (b.reward, *b.costs))
        yield from map(all, zip(*columns, strict=True))


def _equal_entries(one: Column, other: Column) -> Iterator[bool]:
    common = one.denominator.gcd(other.denominator)
    to_one, to_other = other.denominator // common, one.denominator // common
    return (
        p * to_one == q * to_other for p, q in zip(one.numerators, other.numerators, strict=True)
    )


def _same_but_for_budgets(one: Model, other: Model) -> bool:
    """Whether only the budgets differ. Equal rows over different denominators count as unequal."""
    steps = zip(one.layers[:-1], other.layers[:-1], strict=True)
    return (
        (one.smoothing, one.start) == (other.smoothing, other.start)
        and all(a.transitions == b.transitions for a, b in steps)
        and all(_equal_rows(one, other))
    )
