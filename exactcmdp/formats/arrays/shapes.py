"""What the axes of an array mean. A shape that could mean two things is refused."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from exactcmdp.arithmetic.rationals import to_count
from exactcmdp.errors import InputError, located
from exactcmdp.formats.arrays.tensor import Tensor, to_tensor

# A layout spells an array's axes: h the step, s the state, a the action, t the successor.
_AXIS_NAMES = {"h": "H", "s": "S", "a": "A", "t": "S′"}


@dataclass(frozen=True)
class Array:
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

    def entry(self, index: Mapping[str, int]) -> Any:
        """The number at `index`, in an array that has no axis of successors."""
        return self.row(index).get(index.get(self.layout[-1], 0), 0)


def _spelt(layout: str) -> str:
    return f"({', '.join(_AXIS_NAMES[axis] for axis in layout)})"


def as_transitions(tensor: Tensor, pair: str, H: int | None) -> Array:
    shape, S = tensor.shape, tensor.shape[-1]
    if 0 in shape:
        raise InputError(f"the shape {shape} is empty")
    readings = []
    if len(shape) in (3, 4) and shape[-3:][pair.index("s")] == S:
        readings.append(Array(tensor, f"h{pair}t"[-len(shape) :], shape))
    # The state and the action may share an axis. If the array is dense, other readings go first.
    if (tensor.sparse or not readings) and len(shape) in (2, 3) and shape[-2] % S == 0:
        both = {"s": S, "a": shape[-2] // S}
        sizes = (*shape[:-2], both[pair[0]], both[pair[1]], S)
        if len(shape) == 2 or both["a"] > 1:
            readings.append(Array(tensor, f"h{pair}t"[-len(sizes) :], sizes))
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


def as_payoff(tensor: Tensor, pair: str, sizes: Mapping[str, int]) -> Array:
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
    if not fitting and shape == (sizes["s"] * sizes["a"],):
        shape = tuple(sizes[axis] for axis in pair)
        rows: dict[int, dict[int, Any]] = {}
        for position, value in tensor.rows.get(0, {}).items():
            rows.setdefault(position // shape[1], {})[position % shape[1]] = value
        return Array(Tensor(shape, rows), pair, shape)
    if not fitting and shape[-2:] == (sizes["s"] * sizes["a"], sizes["t"]):
        shape = (*shape[:-2], *shapes[f"{pair}t"])
        fitting = [x for x in (f"{pair}t", f"h{pair}t") if shape == shapes[x]]
    if not fitting:
        known = ", ".join(f"{_AXIS_NAMES[axis]} = {sizes[axis]}" for axis in "hsa")
        hint = ""
        if shape[1:] == shapes["sa"]:
            hint = "; costs shaped (K, S, A) need a vector of K budgets, or the form {name: array}"
        raise InputError(
            f"the shape {tensor.shape} is none of {', '.join(map(_spelt, layouts))}, with {known}"
            + hint
        )
    readings = [Array(tensor, layout, shape) for layout in fitting]
    if len({tuple(filter(reading.varies_by, reading.layout)) for reading in readings}) > 1:
        raise InputError(
            f"the shape {shape} is ambiguous: it may be {' or '.join(map(_spelt, fitting))}; add "
            "an axis: array[None] for one value a transition, or array[..., None] for one a step"
        )
    return readings[0]


def as_mask(tensor: Tensor, sizes: Mapping[str, int]) -> Array:
    for layout in ("sa", "hsa"):
        if tensor.shape == tuple(sizes[axis] for axis in layout):
            if any(x not in (0, 1) for row in tensor.rows.values() for x in row.values()):
                raise InputError("expected true for an action that is allowed, and else false")
            return Array(tensor, layout, tensor.shape)
    raise InputError(f"the shape {tensor.shape} is neither (S, A) nor (H, S, A)")


class Pairs:
    """QuantEcon's layout: line i of every array is about (s_indices[i], a_indices[i])."""

    def __init__(self, states: Any, actions: Any, S: int) -> None:
        s_indices, a_indices = _indices(states, "s_indices"), _indices(actions, "a_indices")
        if not s_indices or len(s_indices) != len(a_indices):
            raise InputError("s_indices and a_indices must have one entry for each pair")
        if max(s_indices) >= S:
            raise InputError(f"s_indices: there is no state {max(s_indices)}, as P has {S} columns")
        self._S, self._A = S, max(a_indices) + 1
        self._lines: dict[tuple[int, int], int] = {}
        for line, pair in enumerate(zip(s_indices, a_indices, strict=True)):
            if self._lines.setdefault(pair, line) != line:
                raise InputError(f"state {pair[0]}, action {pair[1]} is given twice")

    def mask(self) -> Array:
        return self.spread(Tensor((len(self._lines),), {0: dict.fromkeys(self._lines.values(), 1)}))

    def spread(self, tensor: Tensor, *, by_successor: bool = False) -> Array:
        """From (L,) to (S, A), or from (L, S′) to (S, A, S′)."""
        S, A, L = self._S, self._A, len(self._lines)
        rows: dict[int, dict[int, Any]] = {}
        if tensor.shape == (L, S):
            rows = {s * A + a: tensor.rows.get(line, {}) for (s, a), line in self._lines.items()}
            return Array(Tensor((S, A, S), rows), "sat", (S, A, S))
        if by_successor or tensor.shape != (L,):
            raise InputError(f"the shape {tensor.shape} does not have a line for each of {L} pairs")
        for (s, a), line in self._lines.items():
            rows.setdefault(s, {})[a] = tensor.rows.get(0, {}).get(line, 0)
        return Array(Tensor((S, A), rows), "sa", (S, A))


def _indices(given: Any, name: str) -> list[int]:
    with located(name):
        tensor = to_tensor(given)
        if len(tensor.shape) != 1:
            raise InputError(f"expected a vector, not the shape {tensor.shape}")
        return [to_count(tensor.rows.get(0, {}).get(i, 0)) for i in range(tensor.shape[0])]
