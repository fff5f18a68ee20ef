"""The worst and best true cost over all optimal solutions of Example 1's empirical LP.

Let xₛ be the probability of the costly action at state s. The true cost is the mean of x, whatever
the first step plays. After first action a, the empirical cost cₐ(x) is affine and increasing in x.
A mixture of first actions spends exactly B′ when minₐ cₐ(x) ≤ B′ ≤ maxₐ cₐ(x). Raising x keeps the
second inequality, so the greatest mean is that of a fractional knapsack under cₐ(x) ≤ B′, for the
better a. The least mean is the mirror image. docs/example1.md has the proof in full.
"""

from typing import NamedTuple

from flint import fmpq

from exactcmdp.errors import InputError
from exactcmdp.model import Model
from exactcmdp.oracles.optimal_face import OptimalFace, optimal_face
from exactcmdp.planning.bellman import arrivals
from exactcmdp.policy import Policy

_ZERO, _ONE = fmpq(0), fmpq(1)


class _Knapsack(NamedTuple):
    """After one first action: which states of step 2 to switch to the wanted action, within B′."""

    room: fmpq  # between the empirical cost and B′
    weights: dict[int, fmpq]  # the room that it takes to switch each state that may switch
    switched: int  # the states where only the wanted action is optimal

    def filled(self) -> dict[int, fmpq]:
        """The share of each state that switches. Each counts the same, so the lightest go first."""
        room, shares = self.room, {}
        for s in sorted(self.weights, key=self.weights.__getitem__):
            if self.weights[s] > room:
                shares[s] = room / self.weights[s]
                break
            shares[s], room = _ONE, room - self.weights[s]
        return shares

    def left_by(self, shares: dict[int, fmpq]) -> fmpq:
        return self.room - sum((w * shares.get(s, _ZERO) for s, w in self.weights.items()), _ZERO)


def extreme_policies(empirical: Model) -> tuple[Policy, Policy] | None:
    """The optimal policies of greatest and of least true cost; None if the model is infeasible.

    `empirical` is an estimate of `example1(S)`, perturbed or not, with the budget to solve for.

    >>> from exactcmdp import Row, build_model
    >>> rows = [Row("start", "a1", next={"s1": "3/4", "s2": "1/4"}, step=1)]
    >>> rows += [Row(s, a, x, x, step=2) for s in ("s1", "s2") for a, x in (("a1", 1), ("a2", 0))]
    >>> worst, best = extreme_policies(build_model(rows, horizon=2, initial="start", budget="1/2"))
    >>> worst[2, "s1"], worst[2, "s2"]
    ({'a1': 1/3, 'a2': 2/3}, {'a1': 1})
    >>> best[2, "s1"], best[2, "s2"]
    ({'a1': 2/3, 'a2': 1/3}, {'a2': 1})
    """
    empirical.require_one_constraint("Example 1")
    if not _has_the_shape(empirical):
        raise InputError(
            "this is no estimate of Example 1: that has one state at step 1, and two actions at "
            "each state of step 2, the last, of which the first costs more"
        )
    face = optimal_face(empirical)
    if face is None:
        return None
    if not face.binding[0]:
        raise InputError("this is no estimate of Example 1: its budget does not bind")
    return _extreme(face, towards=0), _extreme(face, towards=1)


def _has_the_shape(model: Model) -> bool:
    if model.horizon != 2 or len(model.layers[0].states) != 1 or model.constraints[0].at_least:
        return False
    last = model.layers[1]
    cost = last.costs[0].numerators
    states = map(last.rows_of, range(len(last.states)))
    return all(len(rows) == 2 and cost[rows[0]] > cost[rows[1]] for rows in states)


def _extreme(face: OptimalFace, towards: int) -> Policy:
    """The optimal policy that most often plays action number `towards` at step 2."""
    knapsacks = {first: _knapsack(face, first, towards) for first in face.rows[0][0]}
    fills = {first: sack.filled() for first, sack in knapsacks.items() if sack.room >= 0}
    first = max(fills, key=lambda a: sum(fills[a].values(), fmpq(knapsacks[a].switched)))
    shares, mixed = fills[first], {}

    if spare := knapsacks[first].left_by(shares):
        # Every state has switched and B′ is not reached, so another first action makes up the rest.
        left = {a: sack.left_by(shares) for a, sack in knapsacks.items()}
        other = min(left, key=left.__getitem__)
        mixed[0, 0] = {a: w for a, w in ((first, -left[other]), (other, spare)) if w}
    for s in knapsacks[first].weights:
        share = shares.get(s, _ZERO)
        split = ((2 * s + towards, share), (2 * s + 1 - towards, 1 - share))
        mixed[1, s] = {row: w for row, w in split if w}
    return Policy.from_rows(face.model, [[first], [rows[0] for rows in face.rows[1]]], mixed)


def _knapsack(face: OptimalFace, first: int, towards: int) -> _Knapsack:
    start, last = face.model.layers
    cost, mass = last.costs[0], arrivals(face.model, 0, {first: _ONE})
    spent, weights, switched = start.costs[0][first], {}, 0
    for s, optimal in enumerate(face.rows[1]):
        if s not in mass:
            weights[s] = _ZERO  # never sampled, so the LP leaves its action open
        elif len(optimal) == 2:
            spent += mass[s] * cost[2 * s + 1 - towards]
            weights[s] = mass[s] * (cost[2 * s] - cost[2 * s + 1])
        else:
            spent += mass[s] * cost[optimal[0]]
            switched += optimal[0] == 2 * s + towards
    room = face.budgets[0] - spent
    return _Knapsack(-room if towards else room, weights, switched)
