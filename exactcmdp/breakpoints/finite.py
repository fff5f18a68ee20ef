"""The frontier of a model with a horizon: a sweep for one constraint, and cells for several."""

from typing import TYPE_CHECKING

from exactcmdp.breakpoints.records import Frontier
from exactcmdp.breakpoints.sweep.vertices import swept_frontier
from exactcmdp.model import Model, require_horizon

if TYPE_CHECKING:
    from exactcmdp.breakpoints.cells.cell_frontier import CellFrontier


def frontier(model: Model, *, values: bool = False) -> "Frontier | CellFrontier":
    """Enumerate the breakpoints of λ·reward − (1−λ)·cost, and the corners that they lead to.

    Under `minimize` or a `>=` budget, λ weighs the negated column. The vertices keep your signs.
    With `values`, `pieces` has an optimal policy and its values between each two breakpoints.
    With several constraints the result is a `CellFrontier`, whose `cells` take the pieces' place.

    >>> from exactcmdp import Row, build_model
    >>> arms = [Row("s", "bold", 1, 1), Row("s", "calm", "1/2", "1/4"), Row("s", "idle")]
    >>> curve = frontier(build_model(arms, horizon=1, initial="s"), values=True)
    >>> [point.lambda_ for point in curve.breakpoints]
    [1/3, 3/5]
    >>> curve.vertices[1], curve.vertices[1].policy[1, "s"]
    (Vertex(cost=1/4, reward=1/2), {'calm': 1})
    >>> curve.pieces[2], curve.pieces[2].values[1, "s"]
    (<Piece from λ = 3/5 to 1>, Value(reward=1, cost=1))
    """
    require_horizon(model, "frontier")
    if len(model.constraints) > 1:
        from exactcmdp.breakpoints.cells.cell_frontier import cell_frontier

        return cell_frontier(model, values=values)
    return swept_frontier(model, values=values)
