"""The coin and the ladder, on which every algorithm needs many samples.

docs/sample-bounds.md has the proofs. In both, step 1 offers `quit`, which earns nothing and stays
ζH under the budget, and `enter`, which earns 1 a step and at best spends the budget exactly. So
the Slater number is ζ. Once entered, a step costs 0 at `good`, 1 at `bad` and 1/2 elsewhere.
"""

import random

from flint import fmpq

from exactcmdp.arithmetic.rationals import Number, to_fmpq
from exactcmdp.errors import InputError
from exactcmdp.examples.options import between, check_size, count, switch
from exactcmdp.model import Model, Row, build_model

_HALF = fmpq(1, 2)
FRAME_ZETA = fmpq(1, 4)  # past this Slater number, `quit` would need a negative cost
_MAX_LADDER_HORIZON = 10_000  # its budget has about H·log₂H bits


def coin(
    horizon: int | str = 8, zeta: Number = "1/4", gamma: Number = "1/10", hard: bool | str = False
) -> Model:
    """`enter` leads to `bad` with probability (1 − γ)/2, or (1 + γ)/2 in the `hard` model.

    The two models have one budget, which `enter` just keeps in the easy one. A learner that does
    well in both must tell the two coins apart.

    >>> coin(4)
    <Model: S = 3, A = 2, H = 4, budget 37/20>
    """
    H, bias = count("horizon", horizon, least=2), to_fmpq(between("gamma", gamma, _HALF))
    slack = to_fmpq(between("zeta", zeta, FRAME_ZETA))
    check_size(3 * H)
    bad = (1 + bias if switch("hard", hard) else 1 - bias) / 2
    rows = [Row("start", "enter", 1, _HALF, {"good": 1 - bad, "bad": bad}, step=1)]
    return _with_quit([*rows, *_absorbing(H)], H, (H - bias * (H - 1)) / 2, slack)


def ladder(
    states: int | str = 2,
    actions: int | str = 2,
    horizon: int | str = 8,
    zeta: Number = "1/4",
    gamma: Number = "1e-6",
    seed: int | str = 0,
) -> Model:
    """A run moves among `states` live states, and leaves them with probability 2/H a step.

    At each live state and step, one action is right: it leaves for `good` with probability
    (1 + γ)/2, where the others do with (1 − γ)/2. `seed` draws the right ones. Only a policy that
    always takes them can enter for sure and keep the budget.

    With ζ > 1/4 there is no `quit` and no cost, and a step earns 1 less what it would have cost.

    >>> ladder(horizon=4, gamma="1/10")
    <Model: S = 5, A = 2, H = 4, budget 31/16>
    """
    S, A = count("states", states), count("actions", actions, least=2)
    H, bias = count("horizon", horizon, least=3), to_fmpq(between("gamma", gamma, _HALF))
    slack = to_fmpq(between("zeta", zeta, fmpq(1)))
    if H > _MAX_LADDER_HORIZON:
        raise InputError(f"horizon: the ladder's may be at most {_MAX_LADDER_HORIZON:,}")
    check_size(S * A * H, S + 3)
    rng, q = random.Random(count("seed", seed, least=0)), fmpq(2, H)
    live = [f"s{s}" for s in range(1, S + 1)]
    staying = dict.fromkeys(live, (1 - q) / S)
    rows = [Row("start", "enter", 1, _HALF, dict.fromkeys(live, fmpq(1, S)), step=1)]
    for step in range(2, H):
        for state in live:
            right = rng.randrange(A)
            for a in range(A):
                good = q * (1 + bias if a == right else 1 - bias) / 2
                moves = {"good": good, "bad": q - good} | staying
                rows.append(Row(state, f"a{a + 1}", 1, _HALF, moves, step))
    rows += [Row(state, "stay", 1, _HALF, step=H) for state in live]
    rows += _absorbing(H)
    if slack > FRAME_ZETA:
        free = [row._replace(reward=1 - row.cost, cost=0) for row in rows]
        return build_model(free, horizon=H, initial="start", budget=slack * H)
    return _with_quit(rows, H, (H - bias * ladder_stake(H)) / 2, slack)


def ladder_stake(H: int) -> fmpq:
    """W: a run that is always wrong on the ladder costs γW more than one that is always right."""
    return (H - 2) * (1 + (1 - fmpq(2, H)) ** (H - 2)) / 2


def _absorbing(H: int) -> list[Row]:
    costs, steps = {"good": 0, "bad": 1}, range(2, H + 1)
    return [Row(s, "stay", 1, cost, {s: 1}, step) for step in steps for s, cost in costs.items()]


def _with_quit(entered: list[Row], H: int, budget: fmpq, zeta: fmpq) -> Model:
    cost = budget / H - zeta
    safe = [Row("safe", "stay", 0, cost, {"safe": 1}, step) for step in range(2, H + 1)]
    rows = [Row("start", "quit", 0, cost, {"safe": 1}, step=1), *entered, *safe]
    return build_model(rows, horizon=H, initial="start", budget=budget)
