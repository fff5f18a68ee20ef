"""The Slater number: how much room, a step, the safest policy leaves under every budget."""

from dataclasses import replace

from flint import fmpq

from exactcmdp.arithmetic.column import Column
from exactcmdp.arithmetic.rationals import Rational, to_fmpq, to_rational
from exactcmdp.model import Distribution, Layer, Model, require_horizon
from exactcmdp.planning.greedy import best_response
from exactcmdp.solving.finite.methods import solve


def slater_number(model: Model) -> Rational | None:
    """The greatest ζ for which one policy has every cost at most Bᵢ − ζH. None without budgets.

    A lower bound is mirrored. With one constraint, it is (B − least cost)/H.

    >>> from exactcmdp.examples import example1
    >>> slater_number(example1(4))
    1/4
    """
    require_horizon(model, "the Slater number")
    if not model.constraints or model.budget is None:
        return None
    canonical = model.canonical()
    if len(model.constraints) > 1:
        room = to_fmpq(solve(_with_room_as_reward(canonical)).value)
    else:
        _, (_, least_cost) = best_response(canonical, (0, -1))
        room = to_fmpq(canonical.constraints[0].budget) - to_fmpq(least_cost)
    return to_rational(room / model.horizon)


def _with_room_as_reward(model: Model) -> Model:
    """The LP "maximise t, with every cost + t within its budget", written as a model.

    One more step mixes the actions −T and T, which add that to the reward and to each cost. Nothing
    else earns a reward, and T is too large to bind.
    """
    largest = {
        layer: max(fmpq(max(map(abs, cost.numerators)), cost.denominator) for cost in layer.costs)
        for layer in set(model.layers)
    }
    budget = max(abs(to_fmpq(budget)) for budget in model.require_budgets())
    T = sum((largest[layer] for layer in model.layers), budget).ceil() + 1
    unpaid = {
        layer: replace(layer, reward=Column.of([0] * len(layer.actions))) for layer in largest
    }
    *earlier, last = (unpaid[layer] for layer in model.layers)
    last = replace(last, transitions=(Distribution((0,), (1,), 1),) * len(last.actions))
    ends = Column.of([-T, T])
    room = Layer(("room",), (0, 2), ("least", "most"), ends, (ends,) * len(last.costs), None)
    return replace(model, layers=(*earlier, last, room))
