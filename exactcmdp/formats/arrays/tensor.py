"""Arrays of any kind as one thing: a shape, and the entries that may not be 0."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np

from exactcmdp.errors import InputError, quoted

_MAX_AXES = 4
MASKED = "masked"  # stands for an entry that numpy.ma hides


@dataclass(frozen=True)
class Tensor:
    """`rows[i][j]` is entry j of the last axis, where i counts through all the axes before it."""

    shape: tuple[int, ...]
    rows: dict[int, dict[int, Any]]
    sparse: bool = False

    def parts(self) -> list["Tensor"]:
        """Its slices along the first of two or more axes."""
        count = math.prod(self.shape[1:-1])
        parts = [Tensor(self.shape[1:], {}, self.sparse) for _ in range(self.shape[0])]
        for i, row in self.rows.items():
            parts[i // count].rows[i % count] = row
        return parts


def to_tensor(array: Any, depth: int = 0) -> Tensor:
    """From a numpy array, a scipy sparse array, or nested lists of numbers or of those."""
    if isinstance(array, Tensor):
        return array
    if hasattr(array, "tocoo"):
        entries = array.tocoo(copy=True)
        entries.sum_duplicates()
        coordinates = getattr(entries, "coords", None) or (entries.row, entries.col)
        return _from_entries(entries.shape, coordinates, entries.data, sparse=True)
    if not isinstance(array, list | tuple):
        if hasattr(array, "mask") and np.ma.is_masked(array):
            return _with_masked(to_tensor(array.filled(0)), np.flatnonzero(array.mask).tolist())
        array = np.asarray(array)
        if not array.ndim:
            raise InputError(f"expected an array, not {quoted(array.item())}")
        if array.dtype.kind in "biuf":
            coordinates = np.nonzero(array)
            return _from_entries(array.shape, coordinates, array[coordinates], sparse=False)
    if not any(map(is_array, array)):
        return Tensor((len(array),), {0: dict(enumerate(array))})
    if depth >= _MAX_AXES or not all(map(is_array, array)):
        raise InputError("its nested lists are not all of one depth, at most 4")
    return _stacked([to_tensor(part, depth + 1) for part in array])


def _with_masked(tensor: Tensor, positions: Sequence[int]) -> Tensor:
    for position in positions:
        row, column = divmod(position, tensor.shape[-1])
        tensor.rows.setdefault(row, {})[column] = MASKED
    return tensor


def is_array(value: object) -> bool:
    return isinstance(value, list | tuple) or bool(getattr(value, "shape", ()))


def _from_entries(
    shape: Sequence[int], coordinates: Sequence[Any], values: Any, sparse: bool
) -> Tensor:
    flat = np.ravel_multi_index(tuple(coordinates), tuple(shape)) if len(values) else np.arange(0)
    order = np.argsort(flat, kind="stable")
    lines, columns = np.divmod(flat[order], max(shape[-1], 1))
    values = values[order].astype(int) if values.dtype.kind == "b" else values[order]
    # A float32 stays one, because its precision decides which number it stands for.
    narrow = values.dtype.kind == "f" and values.dtype != np.float64
    entries = list(zip(columns.tolist(), values if narrow else values.tolist(), strict=True))
    starts = np.flatnonzero(np.diff(lines, prepend=-1))
    spans = pairwise([*starts.tolist(), len(entries)])
    rows = {i: dict(entries[a:b]) for i, (a, b) in zip(lines[starts].tolist(), spans, strict=True)}
    return Tensor(tuple(map(int, shape)), rows, sparse)


def _stacked(parts: Sequence[Tensor]) -> Tensor:
    shape, count = parts[0].shape, math.prod(parts[0].shape[:-1])
    for part in parts:
        if part.shape != shape:
            raise InputError(f"its parts have different shapes, {shape} and {part.shape}")
    rows = {i * count + j: row for i, part in enumerate(parts) for j, row in part.rows.items()}
    return Tensor((len(parts), *shape), rows, any(part.sparse for part in parts))
