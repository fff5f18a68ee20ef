"""Degenerate undiscounted models, and their answers by enumeration in `Fraction`s.

Nothing here comes from the solver. Whatever a policy remembers, its totals are matched by a mixture
of deterministic stationary ones, so a small LP over those gives the optimum.
"""

import math
import random
from collections import Counter
from fractions import Fraction
from itertools import combinations, product
from operator import le

from exactcmdp import Row, build_model
from exactcmdp.model.per_constraint import listed


def drawn(seed, *, states=5, constraints=None):
    """The arguments of `build_model`. Free cycles, traps, owing states and ties abound."""
    rng = random.Random(seed)
    S, minimize = rng.randint(1, states), rng.random() < 0.5
    m = rng.choice([0, 1, 1, 2, 3]) if constraints is None else constraints
    budget = {f"c{i}": Fraction(rng.randint(0, 6), rng.choice([1, 2, 3])) for i in range(m)}
    budget = {name: f">={b / 4}" if rng.random() < 0.2 else b for name, b in budget.items()}
    hurting = [1 if minimize else -1, *(-1 if isinstance(b, str) else 1 for b in budget.values())]
    rows = [Row("end", "stay", next={"end": 1})]
    for s in range(S):
        for a in range(rng.randint(1, 3)):
            targets = Counter(rng.choices([*range(S), "end"], k=rng.choice([1, 1, 1, 2, 3])))
            is_free = rng.random() < 0.45
            # Only a row that may end the run is sure to lie on no cycle.
            any_sign = "end" in targets or rng.random() < 0.03
            reward, *costs = (
                0 if is_free else rng.randint(0, 3) * (rng.choice([1, 1, -1]) if any_sign else sign)
                for sign in hurting
            )
            if "end" in targets and seed % 2:  # a gain at a price, so that budgets bind
                price = rng.randint(0, 4)
                reward = -hurting[0] * (price + rng.randint(0, 2))
                costs = [sign * price for sign in hurting[1:]]
            moves = {t: Fraction(n, targets.total()) for t, n in targets.items()}
            rows.append(Row(s, f"a{a}", reward, dict(zip(budget, costs, strict=True)), moves))

    def some():
        return [s for s in range(S) if rng.random() < 0.6] if rng.random() < 0.15 else []

    starts = Counter(rng.choices(range(S), k=rng.choice([1, 1, 2])))
    return {
        "rows": rows,
        "horizon": "inf",
        "initial": {s: Fraction(n, starts.total()) for s, n in starts.items()},
        "budget": budget,
        "minimize": minimize,
        "owes": {"reward": some(), "cost": {name: some() for name in budget}},
    }


def degenerate(seed, **options):
    return build_model(**drawn(seed, **options))


def _reach(rows, state):
    found = {state}
    for _ in rows:
        found |= {t for s in found for t in rows[s].next}
    return found


def plain_totals(model, rows):
    """Of the policy that plays `rows[state]`. Each is a fraction, infinite, or NaN if undefined."""
    reach = {s: _reach(rows, s) for s in rows}
    live = sorted(set().union(*(reach[s] for s in model.initial)))
    recurrent = {s for s in live if all(s in reach[t] for t in reach[s])}
    paid = {s: [row.reward, *listed(row.cost)] for s, row in rows.items()}
    columns, transient = range(len(model.signs)), [s for s in live if s not in recurrent]
    lines = [[(s == t) - rows[s].next.get(t, 0) for t in transient] + paid[s] for s in transient]
    values = dict(zip(transient, _solved(lines), strict=True))
    totals = []
    for c in columns:
        owing = {model.layer.states[s] for s in model.owed_at(c)}
        endless = [paid[s][c] * math.inf for s in recurrent if paid[s][c]]
        endless += [math.inf for s in recurrent & owing]
        starts = model.initial.items()
        finite = sum(p * values[s][c] for s, p in starts if s in values)
        totals.append(sum(endless) if endless else Fraction(finite))
    return tuple(totals)


def every_policy(model):
    by_state = {}
    for row in model.rows():
        by_state.setdefault(row.state, []).append(row)
    return [dict(zip(by_state, rows, strict=True)) for rows in product(*by_state.values())]


def _solved(lines):
    """Gauss-Jordan elimination of [A | B] to A⁻¹·B. None if A is singular."""
    for i in range(len(lines)):
        lines[i:] = sorted(lines[i:], key=lambda line: not line[i])
        if not lines[i][i]:
            return None
        pivot = [Fraction(x) / lines[i][i] for x in lines[i]]
        lines = [[x - line[i] * y for x, y in zip(line, pivot, strict=True)] for line in lines]
        lines[i] = pivot
    return [line[len(lines) :] for line in lines]


def _best_mixture(points, limits):
    """The most of coordinate 0 with the others at most `limits`, or None. Tries every vertex."""
    gains = {(point[0], *(-x for x in point[1:])) for point in points}
    points = [g for g in gains if not any(h != g and all(map(le, g, h)) for h in gains)]
    values, costs = [], range(1, len(limits) + 1)
    for size in range(len(limits) + 1):
        for some, tight in product(combinations(points, size + 1), combinations(costs, size)):
            lines = [[*(point[i] for point in some), -limits[i - 1]] for i in tight]
            shares = _solved([*lines, [1] * (size + 2)])
            if shares and min(shares) >= [0]:
                mean = [
                    sum(w * x for (w,), x in zip(shares, xs, strict=True))
                    for xs in zip(*some, strict=True)
                ]
                if all(-mean[i] <= limits[i - 1] for i in costs):
                    values.append(mean[0])
    return max(values, default=None)


def truth(model):
    """The status and the value. The status is None where some total need not exist."""
    limits = [c.sign * c.budget for c in model.constraints]
    points = {
        tuple(sign * x for sign, x in zip(model.signs, plain_totals(model, rows), strict=True))
        for rows in every_policy(model)
    }
    if any(x != x or x == -math.inf for point in points for x in point[1:]):
        return None, None
    if any(point[0] != point[0] or point[0] == math.inf for point in points):
        is_sure = not limits and all(point[0] > -math.inf for point in points)
        return "unbounded" if is_sure else None, None
    affordable = sorted(point for point in points if math.inf not in point[1:])
    best = _best_mixture([point for point in affordable if point[0] > -math.inf], limits)
    if best is not None:
        return "optimal", model.sign * best
    any_value = _best_mixture([(0, *point[1:]) for point in affordable], limits)
    return "infeasible" if any_value is None else "infinite", None
