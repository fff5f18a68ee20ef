"""Two states with exponentially many breakpoints."""

from flint import fmpq

from exactcmdp.errors import InputError
from exactcmdp.examples.options import count
from exactcmdp.model import Model, Row, build_model

_MAX_HORIZON = 10_000  # its payoffs have 2H bits


def tent(horizon: int | str = 8) -> Model:
    """The breakpoints are the j/2^(H−1), for 0 < j < 2^(H−1).

    At `u` the agent chooses the next state, and at `w` a coin does. Going back one step folds
    V(u) − V(w), as a function of λ, as the tent map does, which doubles its changes of sign.

    >>> tent(4)
    <Model: S = 2, A = 2, H = 4, budget 9/4>
    """
    H, half = count("horizon", horizon, least=2), fmpq(1, 2)
    if H > _MAX_HORIZON:
        raise InputError(f"horizon: the tent's may be at most {_MAX_HORIZON:,}")
    rows = []
    for step in range(1, H):
        c = half / 4 ** (H - step)
        rows += [Row("u", f"to_{state}", half, half, {state: 1}, step) for state in "uw"]
        rows.append(Row("w", "toss", half + c, half - c, {"u": half, "w": half}, step))
    rows += [Row("u", "end", 1, 1, step=H), Row("w", "end", half, half, step=H)]
    # Ending at w for sure costs H/2, and ending at u costs 1/2 more. The budget lies between.
    return build_model(rows, horizon=H, initial="u", budget=fmpq(2 * H + 1, 4))
