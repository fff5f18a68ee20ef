"""The public planning functions. Each checks its model, and hands it to the code for its kind.

That code is imported inside each function, so that a command loads only what it runs.
"""

import os
from typing import TYPE_CHECKING, Any, TypeAlias, cast

from exactcmdp.arithmetic.rationals import Rational, to_switch
from exactcmdp.errors import InputError
from exactcmdp.model import DiscountedModel, Model, Problem, require_model

if TYPE_CHECKING:
    from exactcmdp.breakpoints.cells.cell_frontier import CellFrontier
    from exactcmdp.breakpoints.records import Frontier
    from exactcmdp.lemmas.verdicts import LemmaCheck
    from exactcmdp.solving.solution import Evaluation, Solution

_Path: TypeAlias = str | os.PathLike[str]


def solve(model: Problem, *, budget: object = None, method: str = "structured") -> "Solution":
    """The exact optimum and a basic optimal policy, or a proof that no policy is feasible.

    `budget` replaces the model's. The method "simplex" runs a general exact simplex on the
    occupancy LP.

    >>> from exactcmdp import Row, build_model
    >>> arms = [Row("s", "bold", reward=1, cost=0.6), Row("s", "idle")]
    >>> result = solve(build_model(arms, horizon=1, initial="s", budget="1/2"))
    >>> result.value, result.multiplier, result.policy[1, "s"]
    (5/6, 5/3, {'bold': 5/6, 'idle': 1/6})
    """
    require_model(model, "solve")
    from exactcmdp.solving import by_kind

    return by_kind.solve(model, budget=budget, method=method)


def evaluate(model: Problem, policy: object, *, fill: str | None = None) -> "Evaluation":
    """Grade any policy exactly, beside the optimum. `.values` has its totals from every state.

    `policy` is a `Policy`, a mapping, a callable, a vector of actions, an array of probabilities,
    or a `Mixture` of those. `fill` is a rule for the states that it lacks: "uniform", "first" or
    "action:NAME". `.filled` then says which they are, and how likely a run is to meet one.

    >>> from exactcmdp.examples import example1
    >>> grade = evaluate(example1(2), {(1, "start"): "a1", (2, "s1"): "a1", (2, "s2"): "a2"})
    >>> grade.value, grade.feasible, grade.values[2, "s1"]
    (1/2, True, Value(reward=1, cost=1))
    """
    require_model(model, "evaluate")
    from exactcmdp.solving import by_kind, filling

    if fill is not None:
        return filling.evaluate_filled(model, policy, fill)
    with filling.suggested(model, policy):
        return by_kind.evaluate(model, policy)


def occupancy(model: Problem, policy: object) -> dict[tuple[Any, ...], Rational]:
    """How likely a policy is to play each (step, state, action), exactly. Zeros are included.

    Without a horizon, it is the expected discounted number of plays of each (state, action).
    `policy` has any form that `evaluate` takes.

    >>> from exactcmdp.examples import example1
    >>> occupancy(example1(2), lambda step, state: "a1")[2, "s1", "a1"]
    1/2
    """
    require_model(model, "occupancy")
    from exactcmdp.solving import by_kind

    return by_kind.occupancy(model, policy)


def frontier(
    model: Problem,
    *,
    values: bool = False,
    certificate: _Path | None = None,
    max_breakpoints: object = None,
) -> "Frontier | CellFrontier":
    """Every breakpoint of λ·reward − (1−λ)·cost with its ties, and the Pareto vertices.

    `values` adds `.pieces`: the policy and its value vectors between each two breakpoints.
    `certificate` is a file to write for `verify`. With several constraints, the result has the
    `.cells` of the weight simplex in place of breakpoints. `max_breakpoints` is as in `check`.
    """
    from exactcmdp.breakpoints.sweep.cap import capped

    values = to_switch(values, "values")
    require_model(model, "frontier")
    with capped(model, max_breakpoints):
        if certificate is not None:
            from exactcmdp.certificates.writing import certified_frontier

            return certified_frontier(cast(Model, model), certificate, values=values)
        if isinstance(model, DiscountedModel):
            from exactcmdp.breakpoints import stationary

            return stationary.frontier(model, values=values)
        from exactcmdp.breakpoints import finite

        return finite.frontier(cast(Model, model), values=values)


def check(
    model: Model,
    *,
    entrywise: bool | None = None,
    verdicts_only: bool = False,
    certificate: _Path | None = None,
    max_breakpoints: object = None,
) -> "LemmaCheck":
    """Decide Lemmas 1 and 2 for this model as it stands, with a witness for each that fails.

    `entrywise`, the default for small models, decides Lemma 2 by comparing all the exact vectors.
    `verdicts_only` may stop once both lemmas are refuted, and leave the counts None. `certificate`
    is a file to write for `verify`. Past `max_breakpoints` it raises `LimitReached`; the default
    is 500,000, or ten for each (step, state, action) if that is more.
    """
    from exactcmdp.breakpoints.sweep.cap import capped

    require_model(model, "check")
    entrywise = None if entrywise is None else to_switch(entrywise, "entrywise")
    verdicts_only = to_switch(verdicts_only, "verdicts_only")
    with capped(model, max_breakpoints):
        if certificate is None:
            from exactcmdp import lemmas

            return lemmas.check(model, entrywise=entrywise, verdicts_only=verdicts_only)
        if verdicts_only:
            raise InputError(
                "a certificate lists every breakpoint, so it cannot go with --verdicts-only"
            )
        from exactcmdp.certificates.writing import certified_check

        return certified_check(model, certificate, entrywise=entrywise)
