"""A gridworld in which the short way to the goal is wet.

    . . . .
    . . . .
    S ~ ~ G

Each step spent at G earns 1, and each step spent in a puddle costs 1.
"""

from collections import defaultdict

from exactcmdp.arithmetic.rationals import Number, Rational, to_rational
from exactcmdp.examples.options import check_size, count
from exactcmdp.model import Built, Row, build_model
from exactcmdp.model.length import to_share

_MOVES = {"up": (-1, 0), "right": (0, 1), "down": (1, 0), "left": (0, -1)}


def gridworld(
    rows: int | str = 3,
    columns: int | str = 4,
    horizon: int | str | None = None,
    slip: Number = "1/10",
    discount: Number | None = None,
) -> Built:
    """A move veers to one side or the other with probability `slip` in all. The budget is 1/2.

    Without a `discount`, the horizon defaults to 8.

    >>> gridworld()
    <Model: S = 12, A = 4, H = 8, budget 1/2>
    """
    height, width = count("rows", rows, least=2), count("columns", columns, least=3)
    check_size(len(_MOVES) * height * width)
    veer = to_share(slip, "slip")

    def name(y: int, x: int) -> str:
        """The cell at this place, or the nearest one: walls stop a move."""
        y, x = min(max(y, 1), height), min(max(x, 1), width)
        if y < height:
            return f"r{y}c{x}"
        return {1: "start", width: "goal"}.get(x, f"puddle{x - 1}")

    table = []
    for y in range(height, 0, -1):
        for x in range(1, width + 1):
            here = name(y, x)
            if here == "goal":
                table.append(Row(here, "stay", reward=1, next={here: 1}))
                continue
            for action, (dy, dx) in _MOVES.items():
                moves: dict[str, Rational] = defaultdict(Rational)
                for v, u, p in ((dy, dx, 1 - veer), (dx, dy, veer / 2), (-dx, -dy, veer / 2)):
                    moves[name(y + v, x + u)] = to_rational(moves[name(y + v, x + u)] + p)
                table.append(Row(here, action, cost=int(here.startswith("puddle")), next=moves))
    steps = 8 if horizon is None and discount is None else horizon
    return build_model(table, horizon=steps, discount=discount, initial="start", budget="1/2")
