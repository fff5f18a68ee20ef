"""The exact frontier: every breakpoint with its ties, and the Pareto vertices."""

from functools import cache, partial

from exactcmdp import progress
from exactcmdp.breakpoints.results import Breakpoint, Frontier, Vertex
from exactcmdp.breakpoints.sweep import Sweep
from exactcmdp.model import Model


def frontier(model: Model) -> Frontier:
    """Enumerate the breakpoints of λ·reward − (1−λ)·cost, and the corners that they lead to.

    Under `minimize` or a `>=` budget, λ weighs the negated column. The vertices keep your signs.

    >>> from exactcmdp import Row, build_model
    >>> arms = [Row("s", "bold", 1, 1), Row("s", "calm", "1/2", "1/4"), Row("s", "idle")]
    >>> curve = frontier(build_model(arms, horizon=1, initial="s"))
    >>> [point.lambda_ for point in curve.breakpoints]
    [1/3, 3/5]
    >>> curve.vertices[1], curve.vertices[1].policy[1, "s"]
    (Vertex(cost=1/4, reward=1/2), {'calm': 1})
    """
    sweep = Sweep(model, "frontier", balanced=True)
    tie = cache(sweep.tie)  # a tie that lasts over many breakpoints is one object
    breakpoints, vertices = [], []
    previous = None
    # In this order, neighbouring pieces share most of their exact values.
    for stop in progress.track(sweep.stops(), "exact frontier", len(sweep.points)):
        if stop.point.crossing:
            ties = tuple(tie(*pair, rows) for pair, rows in sorted(stop.ties.items()))
            lambda_ = sweep.lambda_at(stop.point)
            breakpoints.append(Breakpoint(lambda_, stop.optimal_policies, ties))
        corner = sweep.reward_and_cost(stop.piece)
        if corner != previous:  # a change at a state that is never reached makes no corner
            signed = model.user_signs(corner)
            vertices.append(
                Vertex(signed[1], signed[0], partial(sweep.schedule.policy, stop.piece))
            )
        previous = corner
    if model.constraints[0].at_least:
        vertices.reverse()
    return Frontier(tuple(breakpoints), tuple(vertices))
