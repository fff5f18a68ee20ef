"""The Slater number: how much room, a step, the safest policy leaves under every budget."""

from collections.abc import Mapping
from dataclasses import replace

from flint import fmpq

from exactcmdp.arithmetic.column import Column
from exactcmdp.arithmetic.rationals import Rational, to_fmpq, to_rational
from exactcmdp.learning.scope import effective_horizon, require_bounded
from exactcmdp.model import Constraint, Layer, Model, Problem
from exactcmdp.planning.greedy import best_response
from exactcmdp.policy import Policy
from exactcmdp.solving.by_kind import solve


def slater_number(model: Problem) -> Rational | None:
    """The greatest ζ for which one policy has every cost at most Bᵢ − ζH. None without budgets.

    A lower bound is mirrored. With one constraint, it is (B − least cost)/H.

    >>> from exactcmdp.examples import example1
    >>> slater_number(example1(4))
    1/4
    """
    require_bounded(model, "the Slater number")
    if not model.constraints or model.budget is None:
        return None
    canonical = model.canonical()
    if isinstance(canonical, Model) and len(model.constraints) == 1:
        _, (_, least_cost) = best_response(canonical, (0, -1))
        room = to_fmpq(canonical.constraints[0].budget) - to_fmpq(least_cost)
    else:
        room = to_fmpq(solve(_with_room_as_reward(canonical)[0]).value)
    return to_rational(room / effective_horizon(model))


def roomiest_policy(canonical: Model, least_value: fmpq) -> tuple[fmpq, Policy]:
    """The greatest Δ for which the budgets Bᵢ − Δ still allow that value, and such a policy."""
    program, origin = _with_room_as_reward(canonical, least_value)
    best = solve(program)
    assert best.policy is not None, "some policy has that value"
    steps = best.policy.on_rows(program)
    steps[0] = {state: _merged(rows, origin) for state, rows in steps[0].items()}
    mixed = {(h, s): rows for h, x in enumerate(steps) for s, rows in x.items() if len(rows) > 1}
    chosen = ([min(step[state]) for state in range(len(step))] for step in steps)
    return to_fmpq(best.value), Policy.from_rows(canonical, chosen, mixed)


def _merged(rows: Mapping[int, fmpq], origin: list[int]) -> dict[int, fmpq]:
    merged = dict.fromkeys((origin[row] for row in rows), fmpq(0))
    for row, p in rows.items():
        merged[origin[row]] += p
    return merged


def _with_room_as_reward(
    model: Problem, least_value: fmpq | None = None
) -> tuple[Problem, list[int]]:
    """The LP "maximise t, with every cost + t within its budget", written as a model.

    In one first state, each action gets two copies. They add −T and T to the reward and to each
    cost, so that mixing them gives any t. Nothing else earns a reward, and T is too large to bind.
    `least_value` adds a lower bound on the former reward. The list says which former row each row
    of the first layer stands for.
    """
    layers, first = set(model.layers), model.layers[0]
    largest = max(abs(x) for layer in layers for cost in layer.costs for x in cost)
    budget = max(abs(to_fmpq(budget)) for budget in model.require_budgets())
    state, chance = next(model.start.probabilities())
    T = ((effective_horizon(model) * largest + budget) / chance).ceil() + 1
    twice = first.rows_of(state)
    origin = [*range(twice.stop), *range(twice.start, len(first.actions))]
    room = [0] * twice.start + [-T] * len(twice) + [T] * len(twice)
    paid = Column.of(room + [0] * (len(origin) - len(room)))

    def copied(column: Column) -> Column:
        return Column(tuple(column.numerators[row] for row in origin), column.denominator)

    def floor(reward: Column) -> tuple[Column, ...]:
        return () if least_value is None else (-reward,)

    opening = Layer(
        first.states,
        tuple(start + len(twice) * (i > state) for i, start in enumerate(first.starts)),
        tuple(map(str, range(len(origin)))),
        paid,
        (*(copied(cost) + paid for cost in first.costs), *floor(copied(first.reward))),
        first.transitions and tuple(first.transitions[row] for row in origin),
    )
    unpaid = {
        x: replace(x, reward=Column.of([0] * len(x.actions)), costs=(*x.costs, *floor(x.reward)))
        for x in layers
    }
    budgets = [*model.require_budgets(), *([] if least_value is None else [-least_value])]
    constraints = tuple(Constraint(str(i), to_rational(B)) for i, B in enumerate(budgets))
    later = (unpaid[layer] for layer in model.layers[1:])
    return replace(model, layers=(opening, *later), constraints=constraints), origin
