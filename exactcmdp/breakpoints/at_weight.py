"""Every optimal action at one weight, from one backward induction."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import TypeAlias

import numpy as np

from exactcmdp.arithmetic.rationals import Rational, to_rational
from exactcmdp.breakpoints.records import Tie
from exactcmdp.breakpoints.sweep.points import Ties
from exactcmdp.errors import InputError, located
from exactcmdp.model import Model, require_horizon
from exactcmdp.planning.greedy import Planner
from exactcmdp.planning.steps import Indexes
from exactcmdp.policy import Policy
from exactcmdp.support.console import printed
from exactcmdp.support.display import brief, describe

OptimalRows: TypeAlias = Sequence[Sequence[Sequence[int]]]  # [h][state]: its optimal rows, in order
_Actions: TypeAlias = dict[tuple[int, str], tuple[str, ...]]


@dataclass(frozen=True, repr=False)
class OptimalActions:
    """`actions[step, state]` has all the optimal actions, and `policy` plays the first of each."""

    weight: tuple[Rational, ...]  # of the reward, and then of each cost
    actions: Mapping[tuple[int, str], tuple[str, ...]]
    policy: Policy

    @property
    def ties(self) -> tuple[Tie, ...]:
        return tuple(Tie(*pair, names) for pair, names in self.actions.items() if len(names) > 1)

    def to_json(self) -> dict[str, object]:
        return {
            "weight": list(map(str, self.weight)),
            "actions": [
                {"step": step, "state": state, "actions": list(names)}
                for (step, state), names in self.actions.items()
            ],
            "policy": self.policy.to_json(),
        }

    @printed
    def __repr__(self) -> str:
        weight = ", ".join(map(describe, self.weight))
        return f"<OptimalActions at w = ({weight}): {len(self.ties):,} ties>"


def optimal_at(model: Model, weight: object) -> OptimalActions:
    """Every action that maximises w₀·reward − Σ wᵢ·costᵢ, at every (step, state).

    `weight` is (w₀, …, wₘ), with no entry negative and the sum 1. With one constraint it may be a
    number λ, which stands for (λ, 1−λ). As in `frontier`, a column is negated under `minimize` or
    a `>=` budget.

    >>> from exactcmdp import Row, build_model
    >>> arms = [Row("s", "bold", 1, 1), Row("s", "calm", "1/2", "1/4"), Row("s", "idle")]
    >>> optimal_at(build_model(arms, horizon=1, initial="s"), "3/5").actions[1, "s"]
    ('bold', 'calm')
    """
    require_horizon(model, "optimal_at")
    with located("weight"):
        point = _simplex_point(weight, len(model.constraints))
    rows = optimal_rows(Planner(model.canonical()), point)
    policy = Policy.from_rows(model, ([own[0] for own in step] for step in rows))
    return OptimalActions(point, _named(model, rows), policy)


def optimal_actions(model: Model, weights: Sequence[object]) -> _Actions:
    """Every action that maximises weights·(reward, cost, …) as stored, at every (step, state)."""
    point = [-to_rational(w) if column else w for column, w in enumerate(weights)]
    return _named(model, optimal_rows(Planner(model), point))


def _named(model: Model, rows: OptimalRows) -> _Actions:
    return {
        (step, state): tuple(layer.actions[row] for row in own)
        for step, (layer, by_state) in enumerate(zip(model.layers, rows, strict=True), start=1)
        for state, own in zip(layer.states, by_state, strict=True)
    }


def _simplex_point(weight: object, m: int) -> tuple[Rational, ...]:
    wanted = f"{m + 1} number(s), for the reward and then for each cost"
    if isinstance(weight, Mapping | set | frozenset):
        raise InputError(f"give a list of {wanted}")
    if isinstance(weight, str) or not isinstance(weight, Iterable):
        lambda_ = to_rational(weight)
        if m != 1 and (m or lambda_ != 1):
            raise InputError(f"a λ needs one constraint, and the model has {m}; give {wanted}")
        if not 0 <= lambda_ <= 1:
            raise InputError(f"λ = {brief(lambda_)} is not between 0 and 1")
        return (lambda_, to_rational(1 - lambda_))[: m + 1]
    point = tuple(map(to_rational, weight))
    if len(point) != m + 1:
        raise InputError(f"expected {wanted}, and got {len(point)}")
    if min(point) < 0:
        raise InputError(f"{brief(min(point))} is negative")
    if sum(point) != 1:
        raise InputError(f"the numbers sum to {brief(sum(point))}, not to 1")
    return point


def optimal_rows(planner: Planner, point: Sequence[object]) -> OptimalRows:
    """The rows that are optimal for w₀·reward − Σ wᵢ·costᵢ, where `point` is w."""
    weights = [-to_rational(w) if column else w for column, w in enumerate(point)]
    by_step = []
    for h, optimal, _ in planner.induct(weights):
        rows = tuple(np.flatnonzero(optimal).tolist())
        ends = pairwise([0, *planner.steps[h].count(optimal).cumsum().tolist()])
        by_step.append([rows[start:stop] for start, stop in ends])
    return by_step[::-1]


def ties_at(planner: Planner, point: Sequence[object]) -> tuple[list[Indexes], Ties]:
    """`optimal_rows`, as the first row of each state and the rows of each that has several."""
    return first_and_ties(optimal_rows(planner, point))


def first_and_ties(rows: OptimalRows) -> tuple[list[Indexes], Ties]:
    first = [np.array([own[0] for own in step], np.intp) for step in rows]
    return first, {
        (h, state): tuple(own)
        for h, step in enumerate(rows)
        for state, own in enumerate(step)
        if len(own) > 1
    }
