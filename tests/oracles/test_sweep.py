"""The sweep oracle against its definition, walked policy by policy in `Fraction`s."""

import itertools
import random
from fractions import Fraction

import pytest

from exactcmdp import InputWarning, Row, build_model, evaluate, frontier, solve
from exactcmdp.oracles.ordinary import ORACLES

H, STATES, ACTIONS = 3, "xy", "ab"
LEVELS = [Fraction(0), Fraction(1, 2), Fraction(1)]


def tied_rows(rng):
    return {
        (h, s, a): (rng.choice(LEVELS), rng.choice(LEVELS), rng.choice(LEVELS))
        for h, s, a in itertools.product(range(1, H + 1), STATES, ACTIONS)
    }


def q(rows, key, later):
    reward, cost, p = rows[key]
    return [own + p * x + (1 - p) * y for own, x, y in zip((reward, cost), *later, strict=True)]


def end(rows, lambda_, sign):
    def rank(totals):
        return lambda_ * sum(totals) - totals[1], sign * sum(totals)

    policy, later = {}, [(0, 0)] * 2
    for h in range(H, 0, -1):
        for s in STATES:
            ranks = {a: rank(q(rows, (h, s, a), later)) for a in ACTIONS}
            policy[h, s] = max(ranks, key=ranks.get)
        later = [q(rows, (h, s, policy[h, s]), later) for s in STATES]
    return policy


def cost(rows, policy):
    later = [(0, 0)] * 2
    for h in range(H, 0, -1):
        later = [q(rows, (h, s, policy[h, s]), later) for s in STATES]
    return later[0][1]


@pytest.mark.parametrize("seed", range(60))
def test_it_stops_where_the_walk_crosses_the_budget(seed):
    rng = random.Random(seed)
    rows = tied_rows(rng)
    listed = [Row(s, a, r, c, {"x": p, "y": 1 - p}, h) for (h, s, a), (r, c, p) in rows.items()]
    model = build_model(listed, horizon=H, initial="x")
    walk = []
    for lambda_ in [0, *(point.lambda_ for point in frontier(model).breakpoints), 1]:
        walk.append(end(rows, lambda_, -1))
        for at, action in end(rows, lambda_, 1).items():
            walk.append(walk[-1] | {at: action})
    costs = [cost(rows, policy) for policy in walk]
    assert costs == sorted(costs)
    assert ORACLES["sweep"](model.with_budget(costs[0] - 1)) is None
    for budget in {*costs, *(x + Fraction(1, 64) for x in costs)}:
        bounded = model.with_budget(budget)
        policy = ORACLES["sweep"](bounded)
        last = max(i for i, x in enumerate(costs) if x <= budget)
        mixed = walk[last : last + 1 + (costs[last] < budget)]
        assert {at: set(policy[at]) for at in policy} == {
            at: {one[at] for one in mixed} for at in policy
        }
        grade = evaluate(bounded, policy)
        assert (grade.value, grade.cost) == (grade.optimum, min(budget, costs[-1]))


def test_highs_says_what_it_dropped():
    rows = [Row("s", "go", next={"s": 1 - Fraction(1, 10**10), "t": Fraction(1, 10**10)}, step=1)]
    rows += [Row("s", "stay", step=2), Row("t", "cash", cost=10**10, step=2)]
    model = build_model(rows, horizon=2, initial="s", budget=">=1/2")
    assert solve(model).status == "optimal"
    with pytest.warns(InputWarning, match="dropped 1 .* probability of 1/10000000000 at step 1"):
        ORACLES["highs"](model)
