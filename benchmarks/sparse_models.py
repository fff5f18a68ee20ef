"""Large sparse models that are full of ties, as JSON data."""

import random
from collections import Counter
from typing import Any

_HEADINGS = {"N": (0, 1), "E": (1, 0), "S": (0, -1), "W": (-1, 0)}


def _model(rows: list[dict[str, Any]], **keys: object) -> dict[str, Any]:
    return {"format": "exactcmdp/1", **keys, "rows": rows}


def _slipping(N: int, x: int, y: int, heading: str) -> dict[str, str]:
    """Ahead with probability 8/10, and to each side with 1/10. Walls stop a move."""
    dx, dy = _HEADINGS[heading]
    tenths: Counter[str] = Counter()
    for u, v, share in (dx, dy, 8), (dy, -dx, 1), (-dy, dx, 1):
        tenths[f"{min(max(x + u, 0), N - 1)},{min(max(y + v, 0), N - 1)}"] += share
    return {cell: f"{share}/10" for cell, share in tenths.items()}


def grid(N: int, **length: object) -> dict[str, Any]:
    """N × N slippery cells. Away from the start in the middle, 1 in 50 pays and 1 in 10 costs.

    `length` is the model's horizon or discount.
    """
    rng, rows = random.Random(0), []
    for x in range(N):
        for y in range(N):
            draw, is_far = rng.random(), abs(x - N // 2) + abs(y - N // 2) >= 3
            paid = {"reward": int(is_far and draw > 0.98), "cost": int(is_far and draw < 0.1)}
            rows += [
                {"state": f"{x},{y}", "action": a, **paid, "next": _slipping(N, x, y, a)}
                for a in _HEADINGS
            ]
    return _model(rows, **length, initial=f"{N // 2},{N // 2}", budget="1/10")


def crossing(N: int, discount: object) -> dict[str, Any]:
    """The same cells, to be crossed from corner to corner in the least time."""
    goal = f"{N - 1},{N - 1}"
    rows = [row | {"reward": 1} for row in grid(N)["rows"] if row["state"] != goal]
    rows.append({"state": goal, "action": "stay", "next": {goal: 1}})
    return _model(rows, discount=discount, initial="0,0", budget="1/2", minimize=True)


def ring(N: int) -> dict[str, Any]:
    """At the optimal multiplier, going on and staying tie at every state. The optimum is 5/4."""
    rows: list[dict[str, Any]] = []
    for i in range(N):
        rows.append({"state": i, "action": "go", "reward": 1, "cost": 1, "next": {(i + 1) % N: 1}})
        rows.append({"state": i, "action": "stay", "reward": "1/2", "next": {i: 1}})
    return _model(rows, discount="1/2", initial=0, budget="1/2")
