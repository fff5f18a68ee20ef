"""Discounted models for tests, and their values by plain elimination in `Fraction`s."""

import random
from collections import Counter
from fractions import Fraction
from itertools import product

from exactcmdp import Row, build_model

NEARLY_ONE = 1 - Fraction(1, 10**30)
DISCOUNTS = (Fraction(0), Fraction(1, 2), Fraction(9, 10), Fraction(99, 100), NEARLY_ONE)


def machine(**changes):
    rows = [
        Row("new", "run", 2, "1/10", {"new": "3/4", "worn": "1/4"}),
        Row("worn", "run", "3/2", 1, {"worn": 1}),
        Row("worn", "mend", -2, 0, {"new": 1}),
    ]
    return build_model(rows, **{"discount": "9/10", "initial": "new", "budget": 1} | changes)


def degenerate(seed, *, states=6, constraints=None, jitter=0):
    """Few successors and coarse payoffs: ties, unreached states and infeasible budgets abound."""
    rng = random.Random(seed)
    S, grid, gamma = rng.randint(1, states), rng.choice([1, 2, 4]), rng.choice(DISCOUNTS)
    names = [f"c{i}" for i in range(rng.randint(0, 3) if constraints is None else constraints)]

    def payoff():
        return Fraction(rng.randint(0, grid), grid) + jitter * rng.randint(-1, 1)

    def moves():
        drawn = Counter(rng.choices(range(S), k=rng.choice([1, 1, 2, 3])))
        return {f"s{s}": Fraction(n, drawn.total()) for s, n in drawn.items()}

    def budget():
        share = Fraction(rng.randint(0, 4), 4) / (1 - gamma)
        return f">={1 / (1 - gamma) - share}" if rng.random() < 0.25 else share

    rows = [
        Row(f"s{s}", f"a{a}", payoff(), {name: payoff() for name in names}, moves())
        for s in range(S)
        for a in range(rng.randint(1, 3))
    ]
    return build_model(
        rows,
        discount=gamma,
        initial=moves(),
        budget={name: budget() for name in names},
        smoothing=rng.choice([0, 0, 0, "1/5", 1]),
        minimize=rng.random() < 0.25,
    )


def plain_values(model, policy):
    """{state: [reward, cost, …]} of a policy {state: {action: probability}}."""
    states, alpha = list(policy), model.smoothing
    system = {
        s: [Fraction(s == t) for t in states] + [Fraction(0)] * (1 + len(model.constraints))
        for s in states
    }
    for row in model.rows():
        costs = row.cost.values() if isinstance(row.cost, dict) else [row.cost]
        chances = [(1 - alpha) * row.next.get(t, 0) + alpha / len(states) for t in states]
        terms = [*(-model.discount * p for p in chances), row.reward, *costs]
        share = policy[row.state].get(row.action, 0)
        system[row.state] = [x + share * y for x, y in zip(system[row.state], terms, strict=True)]
    for i, s in enumerate(states):
        pivot = [x / system[s][i] for x in system[s]]
        for t, line in system.items():
            system[t] = [x - line[i] * y for x, y in zip(line, pivot, strict=True)]
        system[s] = pivot
    return {s: system[s][len(states) :] for s in states}


def plain_totals(model, policy):
    values = plain_values(model, policy)
    columns = range(1 + len(model.constraints))
    return [sum(p * values[s][c] for s, p in model.initial.items()) for c in columns]


def deterministic_policies(model):
    actions = {}
    for row in model.rows():
        actions.setdefault(row.state, []).append({row.action: 1})
    return [dict(zip(actions, chosen, strict=True)) for chosen in product(*actions.values())]
