"""Solving and grading a model of either kind. Each call loads only the code for its kind."""

from dataclasses import replace
from typing import Any, cast

from exactcmdp.arithmetic.rationals import Rational
from exactcmdp.errors import InputError
from exactcmdp.model import DiscountedModel, Model, Problem
from exactcmdp.model.per_constraint import listed
from exactcmdp.solving.solution import Evaluation, Solution


def solve(model: Problem, *, budget: object = None, method: str = "structured") -> Solution:
    if isinstance(model, DiscountedModel):
        from exactcmdp.solving.stationary import methods as stationary

        return stationary.solve(model, budget=budget, method=method)
    from exactcmdp.solving.finite import methods as finite

    return finite.solve(cast(Model, model), budget=budget, method=method)


def evaluate(model: Problem, policy: object) -> Evaluation:
    from exactcmdp.policy.mixture import Mixture

    if isinstance(policy, Mixture):
        from exactcmdp.planning.mixture_values import MixtureValues

        parts = policy.map(lambda part: evaluate(_unbudgeted(model), part))
        values = MixtureValues(model, policy, [part.values for part in parts])
        return Evaluation.of(model, policy.mean(map(_totals_of, parts)), values, solve)
    if isinstance(model, DiscountedModel):
        from exactcmdp.solving.stationary import evaluation as stationary

        return stationary.evaluate(model, policy)
    from exactcmdp.solving.finite import methods as finite

    return finite.evaluate(cast(Model, model), policy)


def totals(model: Problem, policy: object) -> tuple[Rational, ...]:
    """(value, cost, …) from the start, for a policy of any form."""
    return _totals_of(evaluate(_unbudgeted(model), policy))


def occupancy(model: Problem, policy: object) -> dict[tuple[Any, ...], Rational]:
    from exactcmdp.policy.arrays import as_policy
    from exactcmdp.policy.mixture import Mixture

    if isinstance(policy, Mixture):
        parts = policy.map(lambda part: occupancy(model, part))
        return dict(zip(parts[0], policy.mean([*x.values()] for x in parts), strict=True))
    if isinstance(model, DiscountedModel):
        from exactcmdp.solving.stationary import visits

        return visits.occupancy(model, policy)
    from exactcmdp.planning import evaluation

    return {**evaluation.occupancy(cast(Model, model), as_policy(model, policy))}


def _unbudgeted(model: Problem) -> Problem:
    """Without a budget, `evaluate` does not solve for the optimum."""
    return replace(model, constraints=tuple(replace(c, budget=None) for c in model.constraints))


def _totals_of(grade: Evaluation) -> tuple[Rational, ...]:
    found = grade.value, *listed(grade.cost)
    if not all(isinstance(total, Rational) for total in found):
        raise InputError(
            "a mixture can be graded only where each of its policies has finite totals"
        )
    return found
