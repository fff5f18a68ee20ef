"""A row that the paper's rounding breaks.

The paper rounds 1/N to a multiple of θ. A row then sums to 1 only if θ divides 1/N.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice, product

from exactcmdp.arithmetic.rationals import Rational, to_rational
from exactcmdp.examples import example1
from exactcmdp.learning.theta import round_row
from exactcmdp.model import Model
from exactcmdp.support.display import bit_size, exact_text, record_json

_READABLE_BITS = 10  # fine enough that 1/N is seldom rounded to 0, and short enough to print
_CANDIDATE_ROWS = 100


@dataclass(frozen=True)
class BrokenRow:
    """One row of counts over N, rounded by the printed rule and by largest remainder."""

    from_model: bool  # False where no θ tried breaks a row, and Example 1 with S = 3 stands in
    step: int
    state: str
    action: str
    N: int
    theta: Rational
    unrounded: dict[str, Rational]
    printed: dict[str, Rational]
    largest_remainder: dict[str, Rational]

    @property
    def printed_sum(self) -> Rational:
        return to_rational(sum(self.printed.values()))

    def to_json(self) -> dict[str, object]:
        return record_json(self) | {"N": exact_text(self.N), "printed_sum": str(self.printed_sum)}


def broken_row(estimate: Model, thetas: Sequence[Rational]) -> BrokenRow:
    """A row that the printed rule breaks at one of these θ. Its denominator is taken for N.

    >>> row = broken_row(example1(3), [Rational(1, 1024)])
    >>> row.printed_sum, list(row.largest_remainder.values())
    (1023/1024, [171/512, 341/1024, 341/1024])
    """
    stand_in = _broken_rows(example1(3), [Rational(1, 2**_READABLE_BITS)], 1, from_model=False)
    # A row with several successors shows more.
    return next(
        chain(_broken_rows(estimate, thetas, 2), _broken_rows(estimate, thetas, 1), stand_in)
    )


def _broken_rows(
    model: Model, thetas: Sequence[Rational], least_successors: int, from_model: bool = True
) -> Iterator[BrokenRow]:
    places: dict[int, tuple[int, int]] = {}  # a (layer, row) with each N
    for h, layer in enumerate(model.layers[:-1]):
        for index, row in enumerate(layer.transitions or ()):
            if len(row.successors) >= least_successors:
                places.setdefault(row.total, (h, index))
    broken = (N for N in places if any(1 / (N * theta) % 1 for theta in thetas))
    candidates = [
        (theta, N, round(1 / (N * theta)) * theta)
        for theta, N in product(thetas, islice(broken, _CANDIDATE_ROWS))
    ]
    candidates.sort(key=lambda c: (c[2] == 0, abs(bit_size(c[0]) - 1 - _READABLE_BITS)))
    for theta, N, unit in candidates:
        if N * unit == 1:
            continue
        h, index = places[N]
        layer, states = model.layers[h], model.layers[h + 1].states
        assert layer.transitions
        rounded = round_row(layer.transitions[index], theta.numerator, theta.denominator)
        unrounded, ours = layer.transitions[index].named(states), rounded.named(states)
        yield BrokenRow(
            from_model,
            h + 1,
            layer.states[layer.state_of[index]],
            layer.actions[index],
            N,
            theta,
            unrounded,
            printed={state: to_rational(p * N * unit) for state, p in unrounded.items()},
            largest_remainder={state: ours.get(state, Rational(0)) for state in unrounded},
        )
