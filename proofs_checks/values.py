"""The objects that the paper's lemmas speak of, from the toolkit's planner."""

import itertools
from collections.abc import Iterator, Mapping
from fractions import Fraction
from random import Random

from flint import fmpq

from exactcmdp.arithmetic.rationals import to_fmpq, to_rational
from exactcmdp.breakpoints.at_weight import optimal_actions
from exactcmdp.breakpoints.sweep.vertices import swept_frontier
from exactcmdp.breakpoints.sweep.windows import Sweep
from exactcmdp.model import Model
from exactcmdp.planning.bellman import backup
from exactcmdp.planning.evaluation import plays_of, values_by_step
from exactcmdp.policy import Policy
from proofs_checks.families import per_model

Pair = tuple[int, str]  # (step, state)


def actions_of(model: Model) -> dict[Pair, tuple[str, ...]]:
    return {
        (step, state): tuple(layer.actions[row] for row in layer.rows_of(index))
        for step, layer in enumerate(model.layers, start=1)
        for index, state in enumerate(layer.states)
    }


def deterministic_policies(model: Model) -> list[Policy]:
    actions = actions_of(model)
    choices = itertools.product(*actions.values())
    return [Policy(dict(zip(actions, choice, strict=True))) for choice in choices]


def random_policy(model: Model, rng: Random) -> Policy:
    """A deterministic policy, uniformly."""
    return Policy({pair: rng.choice(actions) for pair, actions in actions_of(model).items()})


def critical_lambdas(model: Model) -> list[Fraction]:
    """0, 1 and every breakpoint. Whatever is optimal at some λ is optimal at one of these."""
    return [
        Fraction(0),
        *(point.lambda_ for point in swept_frontier(model).breakpoints),
        Fraction(1),
    ]


def optimal_at(model: Model, lambda_: Fraction) -> Mapping[Pair, tuple[str, ...]]:
    """The optimal actions for the reward λR − (1−λ)C."""
    return optimal_actions(model, (lambda_, lambda_ - 1))


def optimal_policies(model: Model) -> Iterator[Policy]:
    """Each deterministic policy that is optimal at every (step, state) for some λ, once."""
    sweep, seen = Sweep(model, "listing the optimal policies"), set()
    for stop in sweep.stops():
        choices = sweep.schedule.choices(stop.piece)
        for tied_rows in itertools.product(*stop.ties.values()):
            for (h, state), row in zip(stop.ties, tied_rows, strict=True):
                choices[h][state] = row
            if (key := b"".join(rows.tobytes() for rows in choices)) not in seen:
                seen.add(key)
                yield sweep.schedule.policy_of(choices)


def action_values(model: Model, policy: Policy) -> dict[Pair, dict[str, tuple[Fraction, ...]]]:
    """The policy's Q-function: {(step, state): {action: (reward, cost)}}."""
    ahead = [*values_by_step(model, plays_of(model, policy))[1:], None]
    table: dict[Pair, dict[str, tuple[Fraction, ...]]] = {}
    for h, (layer, later) in enumerate(zip(model.layers, ahead, strict=True)):
        columns = enumerate((layer.reward, *layer.costs))
        backups = [backup(model, h, payoff, later[c] if later else ()) for c, payoff in columns]
        for row, action in enumerate(layer.actions):
            pair = h + 1, layer.states[layer.state_of[row]]
            table.setdefault(pair, {})[action] = tuple(to_rational(Q(row)) for Q in backups)
    return table


@per_model
def _outline(model: Model) -> tuple[list[fmpq], list[tuple[fmpq, fmpq]]]:
    """The breakpoints, and each vertex's (reward, cost)."""
    curve = swept_frontier(model)
    corners = [(to_fmpq(vertex.reward), to_fmpq(vertex.cost)) for vertex in curve.vertices]
    return [to_fmpq(point.lambda_) for point in curve.breakpoints], corners


def largest_gap(first: Model, second: Model) -> Fraction:
    """The most that two models' optimal values for λR − (1−λ)C differ, over all λ in [0, 1].

    Both are piecewise linear in λ, so the most is at an end or at a breakpoint of one of them.
    """
    (points, curve), (other_points, other_curve) = _outline(first), _outline(second)
    curves = curve, other_curve
    gaps = []
    for x in (fmpq(0), fmpq(1), *points, *other_points):
        one, other = (max(x * (reward + cost) - cost for reward, cost in c) for c in curves)
        gaps.append(abs(one - other))
    return to_rational(max(gaps))
