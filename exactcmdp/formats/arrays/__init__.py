"""Models from arrays, dense or sparse. A shape that could mean two things is refused."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from flint import fmpq

from exactcmdp.errors import InputError, located, quoted
from exactcmdp.formats.arrays.tensor import Tensor, is_array, to_tensor
from exactcmdp.formats.transitions import Outcomes
from exactcmdp.model import Built, Row, build_model
from exactcmdp.model.build import to_length
from exactcmdp.model.probabilities import ProbabilityReader
from exactcmdp.rationals import to_fmpq, to_switch

# A layout spells an array's axes: h the step, s the state, a the action, t the successor.
_AXIS_NAMES = {"h": "H", "s": "S", "a": "A", "t": "S′"}


@dataclass(frozen=True)
class _Array:
    """A tensor whose axes are known. An axis of length 1 holds for every index."""

    tensor: Tensor
    layout: str
    sizes: tuple[int, ...]

    def varies_by(self, axis: str) -> bool:
        return axis in self.layout and self.sizes[self.layout.index(axis)] > 1

    def row(self, index: Mapping[str, int]) -> Mapping[int, Any]:
        flat = 0
        for axis, size in zip(self.layout[:-1], self.sizes, strict=False):
            flat = flat * size + (index[axis] if size > 1 else 0)
        return self.tensor.rows.get(flat, {})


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
) -> Built:
    """A model whose states and actions are named 0, 1, …

    P is (S, A, S′) or (H, S, A, S′); sparse, it may also be (S·A, S′), or a list of those by step.
    R and C are (S,), (S, A), (S, A, S′), (H, S, A) or (H, S, A, S′). C may be {name: array}.
    `actions_first` takes pymdptoolbox's order, (A, S, S′), for whatever has an axis S′.
    `initial` is a state, a vector of probabilities, or {state: probability}.

    >>> P = [[[1, 0], [0.5, 0.5]], [[0, 1], [0, 1]]]
    >>> from_arrays(P, [[0, 0], [1, 1]], [[0, 1], [0, 0]], horizon=3, initial=0, budget="1/2")
    <Model: S = 2, A = 2, H = 3, budget 1/2>
    """
    H = to_length(horizon, discount)
    pair = "as" if to_switch(actions_first, "actions_first") else "sa"
    with located("P"):
        transitions = _transitions(to_tensor(P), pair, H)
    sizes = dict(zip(transitions.layout, transitions.sizes, strict=True)) | {"h": H or 1}
    costs = C if isinstance(C, Mapping) else {} if C is None else {None: C}
    labels = ["R", *("C" if name is None else f"C[{quoted(name)}]" for name in costs)]
    payoffs = {}
    for label, array in zip(labels, [R, *costs.values()], strict=True):
        with located(label):
            payoffs[label] = _payoff(to_tensor(array), pair, sizes)
    reader = ProbabilityReader()
    model = build_model(
        _rows(transitions, payoffs, list(costs), sizes, H, reader),
        horizon=H,
        discount=discount,
        initial=_initial(initial, sizes["s"]),
        budget=budget,
        minimize=minimize,
    )
    reader.warn()
    return model


def _spelt(layout: str) -> str:
    return f"({', '.join(_AXIS_NAMES[axis] for axis in layout)})"


def _transitions(tensor: Tensor, pair: str, H: int | None) -> _Array:
    shape, S = tensor.shape, tensor.shape[-1]
    if 0 in shape:
        raise InputError(f"the shape {shape} is empty")
    readings = []
    if len(shape) in (3, 4) and shape[-3:][pair.index("s")] == S:
        readings.append(_Array(tensor, f"h{pair}t"[-len(shape) :], shape))
    # Sparse matrices have two axes, so the state and the action may share the first.
    if tensor.sparse and len(shape) in (2, 3) and shape[-2] % S == 0:
        both = {"s": S, "a": shape[-2] // S}
        sizes = (*shape[:-2], both[pair[0]], both[pair[1]], S)
        if len(shape) == 2 or both["a"] > 1:
            readings.append(_Array(tensor, f"h{pair}t"[-len(sizes) :], sizes))
    steps = (H, H - 1, 1) if H else (1,)
    fitting = [r for r in readings if r.layout[0] != "h" or r.sizes[0] in steps]
    if len(fitting) == 1:
        return fitting[0]
    if fitting:
        raise InputError(
            f"the shape {shape} is ambiguous: it may be {_spelt(pair + 't')}, or one matrix a "
            f"step; give it four axes, {_spelt(f'h{pair}t')}"
        )
    if readings:
        wanted = f"the horizon is {H}" if H else "a discounted model has none"
        raise InputError(f"it has {readings[0].sizes[0]} steps, and {wanted}")
    hint = ""
    if len(shape) in (3, 4) and shape[-3:][pair.index("a")] == S:
        hint = f"; for {_spelt(pair[::-1] + 't')}, pass actions_first={pair == 'sa'}"
    raise InputError(
        f"the shape {shape} is neither {_spelt(pair + 't')} nor {_spelt(f'h{pair}t')}{hint}"
    )


def _payoff(tensor: Tensor, pair: str, sizes: Mapping[str, int]) -> _Array:
    shape = tensor.shape
    layouts = ("s", "sa", f"{pair}t", "hsa", f"h{pair}t")
    shapes = {layout: tuple(sizes[axis] for axis in layout) for layout in layouts}
    fitting = [layout for layout in layouts if shape == shapes[layout]]
    if len(shape) == 4 and shape[0] in (1, sizes["h"]):
        # With four axes nothing is ambiguous, so those that do not matter may have length 1.
        if shape[1:] == (sizes["s"], sizes["a"], 1) and sizes["t"] > 1:
            fitting = ["hsat"]
        elif shape[1:] == shapes[f"{pair}t"]:
            fitting = [f"h{pair}t"]
    if not fitting and tensor.sparse and shape[-2:] == (sizes["s"] * sizes["a"], sizes["t"]):
        shape = (*shape[:-2], *shapes[f"{pair}t"])
        fitting = [x for x in (f"{pair}t", f"h{pair}t") if shape == shapes[x]]
    if not fitting:
        known = ", ".join(f"{_AXIS_NAMES[axis]} = {sizes[axis]}" for axis in "hsa")
        raise InputError(
            f"the shape {tensor.shape} is none of {', '.join(map(_spelt, layouts))}, with {known}"
        )
    readings = [_Array(tensor, layout, shape) for layout in fitting]
    if len({tuple(filter(reading.varies_by, reading.layout)) for reading in readings}) > 1:
        raise InputError(
            f"the shape {shape} is ambiguous: it may be {' or '.join(map(_spelt, fitting))}; add "
            "an axis: array[None] for one value a transition, or array[..., None] for one a step"
        )
    return readings[0]


def _initial(initial: Any, S: int) -> object:
    if not is_array(initial):
        return initial
    with located("initial"):
        vector = to_tensor(initial)
        if vector.shape != (S,):
            raise InputError(f"expected {S} probabilities, not the shape {vector.shape}")
    return vector.rows.get(0, {})


def _rows(
    P: _Array,
    payoffs: Mapping[str, _Array],
    names: Sequence[Any],
    sizes: Mapping[str, int],
    H: int | None,
    reader: ProbabilityReader,
) -> Iterator[Row]:
    per_step = any(array.varies_by("h") for array in (P, *payoffs.values()))
    by_successor = any(array.varies_by("t") for array in payoffs.values())
    if by_successor and P.varies_by("h") and P.sizes[0] < sizes["h"]:
        raise InputError(f"P: rewards or costs by successor need its last step too, step {H}")
    for h in range(sizes["h"] if per_step else 1):
        for s in range(sizes["s"]):
            for a in range(sizes["a"]):
                index = {"h": h, "s": s, "a": a}
                place = f"P[{', '.join(str(index[axis]) for axis in P.layout[:-1])}]"
                moves = P.row(index)
                outcomes = None
                if by_successor or H is None or h < H - 1:
                    outcomes = Outcomes(list(map(str, moves)), moves.values(), reader, place)
                means = []
                for label, array in payoffs.items():
                    with located(f"{label}, {f'step {h + 1}, ' * per_step}state {s}, action {a}"):
                        means.append(_mean(array, index, moves, outcomes))
                named = dict(zip(names, means[1:], strict=True))
                cost = named.get(None, named)
                step = h + 1 if per_step else None
                yield Row(s, a, means[0], cost, outcomes.next if outcomes else None, step, place)


def _mean(
    array: _Array, index: Mapping[str, int], moves: Mapping[int, Any], outcomes: Outcomes | None
) -> fmpq:
    row = array.row(index)
    if outcomes and array.varies_by("t"):
        return outcomes.mean([to_fmpq(row.get(successor, 0)) for successor in moves])
    return to_fmpq(row.get(index.get(array.layout[-1], 0), 0))
