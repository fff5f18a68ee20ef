"""A small model that float64 cannot see."""

import random
from fractions import Fraction

from exactcmdp import Model, Row, build_model, evaluate
from exactcmdp.model.per_constraint import listed

_PAYOFFS = (0, 0, 1, -2, Fraction(1, 3), Fraction(2, 3), 10**20)
_HAIR = Fraction(1, 10**400)


def many_tight_budgets(constraints: int, S: int = 7, H: int = 5, seed: int = 0) -> Model:
    """Costs run from 1/3 to 10²⁰, and one chance is 10⁻⁴⁰⁰.

    Each budget is exactly the cost of one policy that randomises at a few states, so the model is
    only just feasible.
    """
    rng, names = random.Random(seed), [f"c{i}" for i in range(constraints)]
    rows: list[Row] = []
    for state in range(S):
        for action in range(4):
            first, second = rng.sample(range(S), 2)
            p = Fraction(rng.randint(1, 4), 5) if rows else _HAIR
            costs = {name: rng.choice(_PAYOFFS) for name in names}
            rows.append(Row(state, action, rng.choice(_PAYOFFS), costs, {first: p, second: 1 - p}))
    model = build_model(rows, horizon=H, initial=0)
    policy = {
        (h, s): {0: "1/2", 1: "1/2"} if (h, s) == (1, 0) or rng.random() < 0.2 else rng.randrange(4)
        for h in range(1, H + 1)
        for s in range(S)
    }
    return model.with_budget(dict(zip(names, listed(evaluate(model, policy).cost), strict=True)))
