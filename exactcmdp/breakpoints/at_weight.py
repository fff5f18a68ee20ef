"""Every optimal action at one weight, from one backward induction."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from exactcmdp.arithmetic.rationals import Rational, to_rational
from exactcmdp.breakpoints.records import Tie
from exactcmdp.breakpoints.sweep.points import Rows, Ties
from exactcmdp.errors import InputError, located
from exactcmdp.model import Model, require_horizon
from exactcmdp.planning.greedy import Planner
from exactcmdp.planning.steps import Indexes
from exactcmdp.policy import Policy
from exactcmdp.support.console import printed
from exactcmdp.support.display import brief, describe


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
    choices, ties = ties_at(Planner(model.canonical()), point)
    actions = {
        (h + 1, name): tuple(layer.actions[row] for row in ties.get((h, state), (first,)))
        for h, layer in enumerate(model.layers)
        for state, (name, first) in enumerate(zip(layer.states, choices[h].tolist(), strict=True))
    }
    policy = Policy.from_rows(model, (rows.tolist() for rows in choices))
    return OptimalActions(point, actions, policy)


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


def ties_at(planner: Planner, point: Sequence[object]) -> tuple[list[Indexes], Ties]:
    """The first optimal row of each state, and all the ties, in the planner's canonical model."""
    reward, *costs = map(to_rational, point)
    choices: list[Indexes] = []
    ties: dict[tuple[int, int], Rows] = {}
    for h, optimal, _ in planner.induct([reward, *(-w for w in costs)]):
        step, rows = planner.steps[h], tuple(np.flatnonzero(optimal).tolist())
        choices.append(step.first(optimal))
        for state, (start, stop) in enumerate(
            pairwise([0, *step.count(optimal).cumsum().tolist()])
        ):
            if stop - start > 1:
                ties[h, state] = rows[start:stop]
    return choices[::-1], ties
