"""The undiscounted totals of a given policy, which may be infinite.

Play ends up in a *recurrent class*: states that all lead to each other and nowhere else. One that
pays nothing is as good as an end. One that pulls a total one way makes it infinite.
"""

import math
from typing import Any

import numpy as np
from flint import fmpq

from exactcmdp.errors import InputError, quoted
from exactcmdp.model import DiscountedModel
from exactcmdp.policy.stationary import MostlySure, ReadPolicy
from exactcmdp.solving.stationary.bellman import Bellman
from exactcmdp.solving.stationary.graph import Graph, mask_of
from exactcmdp.solving.stationary.neighbourhood import values_of
from exactcmdp.solving.stationary.proved_solution import StateValues
from exactcmdp.solving.stationary.settling import END, ending, pulls


def _lines(model: DiscountedModel, policy: ReadPolicy) -> list[dict[int, fmpq]]:
    """Each state's {row: probability}. With memory, a second copy of the model follows, settled.

    A row of that copy is numbered as many higher as the model has rows.
    """
    R, lines = len(model.transitions), [dict(rows) for rows in policy.plays]
    if policy.settle:
        lines += [{} for _ in policy.plays]
        for state, row in policy.settled.items():
            lines[len(policy.plays) + state] = {R + row: fmpq(1)}
    for state, chance in policy.settle.items():
        stays = {row: p * (1 - chance) for row, p in lines[state].items() if chance < 1}
        is_whole = state in policy.settled and (stays or chance == 1)
        lines[state] = stays | {R + policy.settled[state]: chance} if is_whole else {}
    return lines


class Chain:
    """`values` has the states from which the totals exist, and `totals` those from the start."""

    def __init__(self, model: DiscountedModel, policy: ReadPolicy) -> None:
        S, R, lines = model.state_count, len(model.transitions), _lines(model, policy)
        # Each state has END as its first row, and then those that it plays.
        rows = np.array([row for line in lines for row in (END, *line)])
        own = np.where(rows < R, rows, rows - R)
        moves = list(model.transitions)
        if len(lines) > S:
            moves += [x._replace(successors=tuple(S + s for s in x.successors)) for x in moves]
        chain = ending(model, own, [1 + len(x) for x in lines], [moves[r] for r in rows.tolist()])
        bellman = Bellman(chain.canonical())
        graph, played = Graph(chain, bellman.moves), np.append(rows != END, False)
        reached, has_play = graph.reached(graph.start, played), graph.states_of(played)
        for state in np.flatnonzero(reached & ~has_play)[:1].tolist():
            when = " once settled" * (state >= S)
            name = quoted(chain.layer.states[state])
            raise InputError(f"policy: it reaches state {name}{when}, and has no action there")

        labels = graph.components(played)
        leaky = labels[graph.state_of[played & ~graph.within(labels)]]
        recurrent = ~mask_of(leaky, graph.size)[labels]
        for_ever = played & recurrent[graph.state_of]
        up, down = (
            np.array([graph.reaching(graph.states_of(for_ever & x), played) for x in way])
            for way in (mask[:, np.append(own, 0)] for mask in pulls(model))
        )
        starts = chain.layer.starts
        changed = {
            state: {starts[state] + i: p for i, p in enumerate(line.values(), start=1)}
            for state, line in enumerate(lines)
            if len(line) > 1 and not recurrent[state]
        }
        plays = MostlySure((np.array(starts[:-1]) + ~recurrent).tolist(), changed)
        columns = values_of(bellman, plays)

        exists = ~(up & down).any(0) & ~graph.reaching(~has_play, played)
        infinite = (up.astype(int) - down).tolist()
        self.values = StateValues(model, columns, np.flatnonzero(exists[:S]).tolist(), infinite)
        self.reached = reached[:S]
        self.totals: list[Any] = [
            *model.user_signs([bellman.at_start(column) for column in columns])
        ]
        for c, (rises, falls) in enumerate(
            zip(up[:, graph.start], down[:, graph.start], strict=True)
        ):
            if rises.any() and falls.any():
                raise InputError(
                    "policy: it may both gain and lose for ever, so its totals need not exist; "
                    "give a horizon or a discount below 1"
                )
            if rises.any() or falls.any():
                self.totals[c] = math.inf if rises.any() else -math.inf
