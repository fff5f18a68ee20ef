"""Reading a probability distribution: taken as typed, mended if it is rounded, or refused."""

import json
import math
import warnings
from collections.abc import Collection, Iterator, Mapping, Sequence
from decimal import Decimal
from itertools import compress
from operator import mul
from typing import Any

from flint import fmpq

from exactcmdp.arithmetic.column import Column
from exactcmdp.arithmetic.rationals import SHORT_LETTERS, named_ratio
from exactcmdp.errors import InputError, InputWarning, quoted
from exactcmdp.model.mending import Weights, is_dust, mended
from exactcmdp.model.names import to_name
from exactcmdp.support.display import describe

_read_integers = json.JSONDecoder().raw_decode  # the fastest parser at hand
_REMEMBERED, _FEW_ENTRIES = 4096, 8  # a written model repeats a few short distributions
# The types whose rows are cached; hashing a fraction costs more than reading it.
_TYPED = (str, int, float, Decimal)
_ONLY_TEXT = frozenset([str])
_SHORT_TOTAL = 2**256  # past it, FLINT finds a common denominator, and limits its size


class Shares(Mapping[str, fmpq]):
    """{name: probability} that has been read already: positive weights, and their sum."""

    __slots__ = ("total", "weights")

    def __init__(self, weights: dict[str, int], total: int) -> None:
        self.weights, self.total = weights, total

    def __getitem__(self, name: str) -> fmpq:
        return fmpq(self.weights[name], self.total)

    def __iter__(self) -> Iterator[str]:
        return iter(self.weights)

    def __contains__(self, name: object) -> bool:
        return name in self.weights

    def __len__(self) -> int:
        return len(self.weights)


class ProbabilityReader:
    """Reads the distributions of one model or policy, and warns once about all that it mended."""

    def __init__(self) -> None:
        self._changed: dict[str, tuple[int, str]] = {}  # {message: (count, first place)}
        self.changes = 0  # the number of mendings so far
        # Rows already read, by their values and types: a float may equal a Decimal, yet be read as
        # another number.
        self._known: dict[tuple[object, ...] | None, tuple[tuple[int, ...], int]] = {}

    def read(self, names: Sequence[str], values: Collection[object], place: object) -> Weights:
        """Non-negative integer weights, and their sum. `place` is for the warning alone."""
        weights, total = _short_ratios(values) or _any_numbers(names, values)
        if sum(weights) != total or min(weights) < 0:
            weights, total = self._mend(names, list(values), weights, total, place)
        return _reduced(weights, total)

    def read_named(
        self, given: object, place: object
    ) -> tuple[Sequence[str], tuple[int, ...], int]:
        """From {name: probability}: the names of positive probability, their weights, the sum."""
        if type(given) is Shares:
            shares, total = _reduced(list(given.weights.values()), given.total)
            return list(given.weights), tuple(shares), total
        if type(given) is not dict and not isinstance(given, Mapping):
            raise InputError(f"expected {{state: probability}}, not {quoted(given)}")
        names = tuple(given)
        if not _ONLY_TEXT.issuperset(map(type, names)):
            names = tuple(map(to_name, names))
            if len(set(names)) < len(names):
                raise InputError("a name is given twice, once as a string and once not")
        weights, total = self._recalled(names, given.values(), place)
        if 0 in weights:
            return tuple(compress(names, weights)), tuple(filter(None, weights)), total
        return names, weights, total

    def _recalled(
        self, names: Sequence[str], values: Collection[object], place: object
    ) -> tuple[tuple[int, ...], int]:
        """As `read`, but rows with the same short list of numbers share one reading."""
        is_cheap = len(values) <= _FEW_ENTRIES and isinstance(next(iter(values), None), _TYPED)
        key = (*values, *map(type, values)) if is_cheap else None
        try:
            if found := self._known.get(key):
                return found
        except TypeError:  # a value that has no hash
            key = None
        changes = self.changes
        weights, total = self.read(names, values, place)
        found = tuple(weights), total
        if key and self.changes == changes and len(self._known) < _REMEMBERED:
            self._known[key] = found
        return found

    def _mend(
        self, names: Sequence[str], values: list[Any], weights: list[int], total: int, place: object
    ) -> Weights:
        typed, small = list(weights), total >> 19  # no dust is larger
        for i, weight in enumerate(typed):
            if weight and weight <= small and is_dust(values[i], weight, total):
                weights[i] = values[i] = 0
            elif weight < 0:
                number = describe(fmpq(weight, total))
                raise InputError(f"the probability of {quoted(names[i])}: {number} is negative")
        if weights != typed:
            self._note("read as 0 what floats leave of 1 - p - q, about 1e-17, in {} row(s)", place)
        if sum(weights) == total:
            return weights, total
        self._note("mended {} row(s) of decimals that missed a sum of 1 by a rounding error", place)
        return mended(weights, total, values)

    def _note(self, message: str, place: object) -> None:
        count, first = self._changed.get(message) or (0, str(place))
        self._changed[message] = count + 1, first
        self.changes += 1

    def warn(self) -> None:
        for message, (count, first) in self._changed.items():
            text = f"{message.format(f'{count:,}')}; the first is {first}"
            warnings.warn(text, InputWarning, stacklevel=3)


def _reduced(weights: list[int], total: int) -> Weights:
    common = math.gcd(*weights)
    return (weights, total) if common == 1 else ([w // common for w in weights], total // common)


def _short_ratios(values: Collection[object]) -> Weights | None:
    """Read a row of short "count/N" texts in one call, or give None if it is anything else."""
    try:
        text = ",".join(values)  # type: ignore[arg-type]
        marks = text.encode().translate(None, b"0123456789") + b","
        if marks != b"/," * len(values) or len(text) > SHORT_LETTERS * len(values):
            return None
        integers = _read_integers(f"[{text.replace('/', ',')}]")[0]
    except (TypeError, ValueError):
        return None
    weights, totals = integers[::2], integers[1::2]
    total = math.lcm(*(distinct := set(totals)))
    if not total:
        return None
    if len(distinct) > 1:
        weights = list(map(mul, weights, map(total.__floordiv__, totals)))
    return weights, total


def _any_numbers(names: Sequence[str], values: Collection[object]) -> Weights:
    try:
        ratios = [named_ratio(value, "") for value in values]
    except InputError:  # naming each place beforehand would cost more than reading the number
        pairs = zip(names, values, strict=True)
        ratios = [named_ratio(x, f"the probability of {quoted(name)}") for name, x in pairs]
    total = 1
    for q in {q for _, q in ratios}:
        if q > _SHORT_TOTAL or (total := math.lcm(total, q)) > _SHORT_TOTAL:
            column = Column.of_ratios(ratios)
            return [int(p) for p in column.numerators], int(column.denominator)
    return [int(p * (total // q)) for p, q in ratios], total
