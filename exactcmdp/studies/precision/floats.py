"""A model as IEEE 754 holds it: each number becomes the exact value of the nearest float."""

from dataclasses import dataclass, replace

from flint import fmpq, fmpz

from exactcmdp.arithmetic.column import Column
from exactcmdp.arithmetic.rationals import to_fmpq, to_rational
from exactcmdp.learning.empirical import from_counts
from exactcmdp.model import Distribution, Model
from exactcmdp.model.entrywise import map_layers


@dataclass(frozen=True)
class FloatFormat:
    name: str
    digits: int  # of the significand, in bits
    max_exponent: int

    def nearest(self, p: int, q: int) -> tuple[int, int]:
        """(m, e) such that m·2ᵉ is the float nearest to p/q; a tie goes to the even m.

        Python's own division would round a float32 twice.
        """
        if not p:
            return 0, 0
        top = abs(p).bit_length() - q.bit_length()
        if abs(p) << max(-top, 0) < q << max(top, 0):
            top -= 1
        exponent = max(top, 1 - self.max_exponent) - (self.digits - 1)
        divisor = q << max(exponent, 0)
        units, remainder = divmod(p << max(-exponent, 0), divisor)
        units += 2 * remainder + units % 2 > divisor
        if units.bit_length() + exponent > self.max_exponent + 1:
            raise OverflowError(f"a number is too large for {self.name}")
        return units, exponent

    def spacing(self, number: fmpq) -> fmpq:
        """The distance between the floats around a number that is not 0."""
        return fmpq(2) ** self.nearest(int(number.p), int(number.q))[1]

    def cast(self, number: fmpq) -> fmpq:
        """The exact value of the nearest float.

        >>> FLOAT32.cast(fmpq(1, 3))
        11184811/33554432
        """
        units, exponent = self.nearest(int(number.p), int(number.q))
        return units * fmpq(2) ** exponent


FLOAT32, FLOAT64 = FloatFormat("float32", 24, 127), FloatFormat("float64", 53, 1023)


def cast_model(model: Model, kind: FloatFormat) -> Model:
    """Cast the rewards, costs, budgets, probabilities, and the weight 1 − α of the transitions.

    Cast probabilities seldom sum to 1, and there is no exact optimum unless they do. So the largest
    of each row absorbs the difference.
    """
    label = f"casting to {kind.name}"
    return replace(
        map_layers(model, lambda c: _cast_column(c, kind), lambda row: _cast_row(row, kind), label),
        start=_cast_row(model.start, kind),
        constraints=tuple(
            c if c.budget is None else replace(c, budget=to_rational(kind.cast(to_fmpq(c.budget))))
            for c in model.constraints
        ),
        smoothing=to_rational(1 - kind.cast(1 - to_fmpq(model.smoothing))),
    )


def _over_one_power(floats: list[tuple[int, int]]) -> tuple[list[int], int]:
    lowest = min(0, *(exponent for _, exponent in floats))
    return [units << (exponent - lowest) for units, exponent in floats], 1 << -lowest


def _cast_column(column: Column, kind: FloatFormat) -> Column:
    q = int(column.denominator)
    numerators, power = _over_one_power([kind.nearest(int(p), q) for p in column.numerators])
    return Column(tuple(map(fmpz, numerators)), fmpz(power))


def _cast_row(row: Distribution, kind: FloatFormat) -> Distribution:
    if row.total.bit_count() == 1 and row.total <= 1 << kind.digits:  # each is a float already
        return row
    weights, total = _over_one_power([kind.nearest(weight, row.total) for weight in row.weights])
    weights[weights.index(max(weights))] += total - sum(weights)
    return from_counts(dict(zip(row.successors, weights, strict=True)))
