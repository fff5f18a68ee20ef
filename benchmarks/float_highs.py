"""Solve a model's occupancy LP in floats with HiGHS, and print the optimum.

    python float_highs.py MODEL.json

It reads what `sparse_models` makes: rows without steps, one first state and one upper bound. With
a horizon, only the states that a step can reach get variables.
"""

import json
import sys
from fractions import Fraction
from functools import cache
from typing import Any

import highspy
import numpy as np


@cache
def _float(number: str | int) -> float:
    return float(Fraction(number))


def _program(model: dict[str, Any]) -> Any:
    """Its first row is the budget, and the others are the flows into the states of each step."""
    rows, index = model["rows"], dict[str, int]()
    states = np.array([index.setdefault(str(row["state"]), len(index)) for row in rows])
    moves = [(i, index[s], _float(p)) for i, row in enumerate(rows) for s, p in row["next"].items()]
    sources, targets, chances = map(np.array, zip(*moves, strict=True))
    reward, cost = (np.array([_float(x.get(key, 0)) for x in rows]) for key in ("reward", "cost"))
    start, is_endless = np.arange(len(index)) == index[str(model["initial"])], "discount" in model
    live = start | is_endless
    line_of, sides = live.cumsum(), [start[live].astype(float)]
    entries, objective, width = [], [], 0
    for steps_left in reversed(range(model.get("horizon", 1))):
        played = live[states]
        column_of, moving = width + played.cumsum() - 1, played[sources]
        own, width = column_of[played], width + played.sum()
        objective.append(reward[played])
        entries += [(0 * own, own, cost[played]), (line_of[states[played]], own, np.ones(len(own)))]
        if steps_left:
            live = np.isin(np.arange(len(index)), targets[moving])
            line_of = sum(map(len, sides)) + live.cumsum()
            sides.append(np.zeros(live.sum()))
        if steps_left or is_endless:
            inflows = -_float(model.get("discount", 1)) * chances[moving]
            entries.append((line_of[targets[moving]], column_of[sources[moving]], inflows))
    lines, columns, values = map(np.concatenate, zip(*entries, strict=True))
    height, flows, kept = 1 + sum(map(len, sides)), np.concatenate(sides), values != 0
    places, merged = np.unique((columns * height + lines)[kept], return_inverse=True)
    lp: Any = highspy.HighsLp()
    lp.num_col_, lp.num_row_ = int(width), height
    lp.sense_ = highspy.ObjSense.kMinimize if model.get("minimize") else highspy.ObjSense.kMaximize
    lp.col_cost_ = np.concatenate(objective)
    lp.col_lower_, lp.col_upper_ = np.zeros(width), np.full(width, np.inf)
    lp.row_lower_, lp.row_upper_ = np.r_[-np.inf, flows], np.r_[_float(model["budget"]), flows]
    lp.a_matrix_.start_ = np.searchsorted(places // height, np.arange(width + 1))
    lp.a_matrix_.index_, lp.a_matrix_.value_ = places % height, np.bincount(merged, values[kept])
    return lp


def main(path: str) -> None:
    with open(path) as file:
        lp = _program(json.load(file))
    highs: Any = highspy.Highs()  # type: ignore[no-untyped-call]
    highs.setOptionValue("output_flag", False)
    highs.setOptionValue("threads", 1)
    highs.passModel(lp)
    highs.run()
    if highs.getModelStatus() != highspy.HighsModelStatus.kOptimal:
        sys.exit(f"HiGHS ended with {highs.getModelStatus().name}")
    print(highs.getObjectiveValue())


if __name__ == "__main__":
    main(*sys.argv[1:])
