"""A gridworld in which the short way to the goal is wet.

    . . . .
    . . . .
    S ~ ~ G

Each step spent at G earns 1, and each step spent in a puddle costs 1.
"""

from collections import defaultdict

from exactcmdp.display import describe
from exactcmdp.errors import InputError, located
from exactcmdp.examples.options import check_size, count
from exactcmdp.model import Model, Row, build_model
from exactcmdp.rationals import Number, Rational, to_rational

_MOVES = {"up": (-1, 0), "right": (0, 1), "down": (1, 0), "left": (0, -1)}


def gridworld(
    rows: int | str = 3, columns: int | str = 4, horizon: int | str = 8, slip: Number = "1/10"
) -> Model:
    """A move veers to one side or the other with probability `slip` in all. The budget is 1/2.

    >>> gridworld()
    <Model: S = 12, A = 4, H = 8, budget 1/2>
    """
    height, width = count("rows", rows, least=2), count("columns", columns, least=3)
    check_size(len(_MOVES) * height * width)
    with located("slip"):
        veer = to_rational(slip)
        if not 0 <= veer <= 1:
            raise InputError(f"{describe(veer)} is not between 0 and 1")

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
    return build_model(table, horizon=horizon, initial="start", budget="1/2")
