"""Models from arrays, dense or sparse."""

import math
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from itertools import product
from typing import Any, cast

from flint import fmpq

from exactcmdp.arithmetic.rationals import to_fmpq, to_switch
from exactcmdp.errors import InputError, located, quoted
from exactcmdp.formats.arrays.shapes import Array, Pairs, as_mask, as_payoff, as_transitions
from exactcmdp.formats.arrays.tensor import MASKED, Tensor, is_array, to_tensor
from exactcmdp.formats.transitions import Outcomes
from exactcmdp.model import Built, Row, build_model
from exactcmdp.model.length import to_length
from exactcmdp.model.probabilities import ProbabilityReader

_Index = Mapping[str, int]  # a step, a state and an action, by the letters of a layout


def from_arrays(
    P: Any,
    R: Any,
    C: Any = None,
    *,
    horizon: object = None,
    initial: object,
    budget: object = None,
    minimize: bool = False,
    actions_first: bool = False,
    discount: object = None,
    action_mask: Any = None,
    s_indices: Any = None,
    a_indices: Any = None,
) -> Built:
    """A model whose states and actions are named 0, 1, …

    P is (S, A, S′) or (S·A, S′), or one of those for each step.
    R and C are (S,), (S, A), (S, A, S′), (H, S, A) or (H, S, A, S′). C may be {name: array}, or
    K such arrays stacked, with a vector of K budgets; the constraints are then named 0, 1, …
    `actions_first` takes pymdptoolbox's order, (A, S, S′), for whatever has an axis S′.
    `initial` is a state, a vector of probabilities, or {state: probability}.

    An action is forbidden where R is −inf (+inf under `minimize`) or masked, or `action_mask` is
    false. With QuantEcon's `s_indices` and `a_indices`, each array has one line for each pair.

    >>> P = [[[1, 0], [0.5, 0.5]], [[0, 1], [0, 1]]]
    >>> from_arrays(P, [[0, 0], [1, 1]], [[0, 1], [0, 0]], horizon=3, initial=0, budget="1/2")
    <Model: S = 2, A = 2, H = 3, budget 1/2>
    """
    H = to_length(horizon, discount)
    order = "as" if to_switch(actions_first, "actions_first") else "sa"
    with located("P"):
        tensor = to_tensor(P)
    pairs, mask = None, None
    if s_indices is not None or a_indices is not None:
        if actions_first or action_mask is not None:
            raise InputError("with s_indices, leave out actions_first and action_mask")
        pairs = Pairs(s_indices, a_indices, tensor.shape[-1])
        mask = pairs.mask()
    with located("P"):
        moves = (
            pairs.spread(tensor, by_successor=True) if pairs else as_transitions(tensor, order, H)
        )
    sizes = dict(zip(moves.layout, moves.sizes, strict=True)) | {"h": H or 1}
    as_array = pairs.spread if pairs else partial(as_payoff, pair=order, sizes=sizes)
    if action_mask is not None:
        with located("action_mask"):
            mask = as_mask(to_tensor(action_mask), sizes)
    costs = C if isinstance(C, Mapping) else {} if C is None else {None: C}
    if is_array(budget):
        costs, budget = _with_budgets(costs, list(cast(Any, budget)), as_array)
    labels = ["R", *("C" if name is None else f"C[{quoted(name)}]" for name in costs)]
    payoffs = {}
    for label, array in zip(labels, [R, *costs.values()], strict=True):
        with located(label):
            payoffs[label] = as_array(to_tensor(array))
    worst = math.inf if to_switch(minimize, "minimize") else -math.inf
    reader = ProbabilityReader()
    model = build_model(
        _Arrays(moves, payoffs, list(costs), mask, worst).rows(sizes, H, reader),
        horizon=horizon,
        discount=discount,
        initial=_initial(initial, sizes["s"]),
        budget=budget,
        minimize=minimize,
    )
    reader.warn()
    return model


def _with_budgets(
    costs: Mapping[Any, Any], budgets: list[Any], as_array: Callable[[Tensor], Array]
) -> tuple[Mapping[Any, Any], object]:
    """Name the costs that are stacked along C's first axis, one for each of the budgets."""
    form = 'write C={"a": C[0], "b": C[1]} and budget={"a": 2, "b": 3}'
    if None not in costs or not budgets or any(map(is_array, budgets)):
        raise InputError(f"budget: a vector goes with costs stacked as (K, S, A); or else {form}")
    with located("C"):
        stacked = to_tensor(costs[None])
    K, shape = len(budgets), stacked.shape

    def fits(shape: tuple[int, ...]) -> bool:
        with suppress(InputError):
            return bool(shape and as_array(Tensor(shape, {})))
        return False

    if K == 1 and (shape[0] > 1 or len(shape) == 1) and fits(shape):
        return costs, budgets[0]
    if len(shape) < 2 or shape[0] != K:
        raise InputError(
            f"C: with {K} budget(s), its first axis must have length {K}, and its shape is "
            f"{shape}; or else {form}"
        )
    if K > 1 and (fits(shape) or (shape[-1] == K and fits(shape[:-1]))):
        raise InputError(
            f"C: the shape {shape} is ambiguous: its first axis may be the constraint, or else the "
            f"state or the step; {form}"
        )
    parts = stacked.parts()
    return dict(zip(map(str, range(K)), parts, strict=True)), dict(enumerate(budgets))


def _initial(initial: Any, S: int) -> object:
    if not is_array(initial):
        return initial
    with located("initial"):
        vector = to_tensor(initial)
        if vector.shape != (S,):
            raise InputError(f"expected {S} probabilities, not the shape {vector.shape}")
    return vector.rows.get(0, {})


@dataclass(frozen=True)
class _Arrays:
    P: Array
    payoffs: Mapping[str, Array]  # R, and then each cost, by their labels in messages
    cost_names: list[Any]
    mask: Array | None
    worst: float  # the reward that forbids an action

    def rows(self, sizes: _Index, H: int | None, reader: ProbabilityReader) -> Iterator[Row]:
        P, payoffs = self.P, self.payoffs.values()
        per_step = any(array and array.varies_by("h") for array in (P, self.mask, *payoffs))
        by_successor = any(array.varies_by("t") for array in payoffs)
        if by_successor and P.varies_by("h") and P.sizes[0] < sizes["h"]:
            raise InputError(f"P: rewards or costs by successor need its last step too, step {H}")
        for h, s in product(range(sizes["h"] if per_step else 1), range(sizes["s"])):
            step, where = (h + 1, f"step {h + 1}, state {s}") if per_step else (None, f"state {s}")
            indexes = ({"h": h, "s": s, "a": a} for a in range(sizes["a"]))
            allowed = list(filter(self._allows, indexes))
            if not allowed:
                raise InputError(f"{where}: every action is forbidden, and a state needs one")
            for index in allowed:
                place = f"P[{', '.join(str(index[axis]) for axis in P.layout[:-1])}]"
                moves, outcomes = P.row(index), None
                if by_successor or H is None or h < H - 1:
                    outcomes = Outcomes(list(map(str, moves)), moves.values(), reader, place)
                reward, *costs = self._means(index, outcomes, where)
                named = dict(zip(self.cost_names, costs, strict=True))
                successors = outcomes.next if outcomes else None
                yield Row(s, index["a"], reward, named.get(None, named), successors, step, place)

    def _allows(self, index: _Index) -> bool:
        if self.mask and not self.mask.entry(index):
            return False
        R, moves = self.payoffs["R"], self.P.row(index)
        if moves and all(p is MASKED for p in moves.values()):
            return False
        if R.varies_by("t"):
            possible = {t for t, p in moves.items() if p}
            rewards = [x for t, x in R.row(index).items() if t in possible or not possible]
        else:
            rewards = [R.entry(index)]
        return not any(x is MASKED or x == self.worst for x in rewards)

    def _means(self, index: _Index, outcomes: Outcomes | None, where: str) -> Iterator[fmpq]:
        for label, array in self.payoffs.items():
            try:
                if outcomes and array.varies_by("t"):
                    row, moves = array.row(index), self.P.row(index)
                    yield outcomes.mean([to_fmpq(row.get(t, 0) if moves[t] else 0) for t in moves])
                else:
                    yield to_fmpq(array.entry(index))
            except InputError as error:
                raise InputError(f"{label}, {where}, action {index['a']}: {error}") from None
