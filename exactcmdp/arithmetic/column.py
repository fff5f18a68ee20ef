"""Many rationals over one denominator, so that adding and comparing them needs no gcd."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain

from flint import fmpq, fmpz

from exactcmdp.arithmetic.rationals import Ratio, to_ratio
from exactcmdp.errors import InputError
from exactcmdp.support.limits import MAX_STEP_BITS
from exactcmdp.support.memory import require_room


@dataclass(frozen=True, eq=False)
class Column:
    """One number a row, as integers over one positive denominator; not in lowest terms."""

    numerators: tuple[fmpz, ...]
    denominator: fmpz

    @classmethod
    def of(cls, values: Iterable[object]) -> "Column":
        return cls.of_ratios([to_ratio(value) for value in values])

    @classmethod
    def of_ratios(cls, ratios: Sequence[Ratio]) -> "Column":
        common, denominators = fmpz(1), [q for _, q in ratios]
        short = {q for q in denominators if type(q) is int}  # hashing a long fmpz is slow
        for q in chain(short, (q for q in denominators if type(q) is not int)):
            if q != common and common % q:
                common = common.lcm(q)
                if common.bit_length() * len(ratios) > MAX_STEP_BITS:
                    raise InputError(
                        "over their common denominator, the numbers of one step pass the limit "
                        f"of {MAX_STEP_BITS // 2**33} GiB"
                    )
        require_room(len(ratios), common.bit_length(), "the numbers of one step")
        factors, zero = {q: common // q for q in short}, fmpz(0)
        numerators = [
            (factors[q] * p if type(q) is int else fmpz(p) if q == common else common // q * p)
            if p
            else zero
            for p, q in ratios
        ]
        return cls(tuple(numerators), common)

    def numerator_bits(self) -> int:
        """Those of the longest."""
        return max(map(fmpz.bit_length, filter(None, self.numerators)), default=0)

    def __len__(self) -> int:
        return len(self.numerators)

    def __getitem__(self, row: int) -> fmpq:
        return fmpq(self.numerators[row], self.denominator)

    def __iter__(self) -> Iterator[fmpq]:
        return (fmpq(p, self.denominator) for p in self.numerators)

    def __neg__(self) -> "Column":
        return Column(tuple(-p for p in self.numerators), self.denominator)

    def __mul__(self, factor: fmpq) -> "Column":
        return Column(tuple(p * factor.p for p in self.numerators), self.denominator * factor.q)

    def __add__(self, other: "Column") -> "Column":
        common = self.denominator.lcm(other.denominator)
        mine, theirs = common // self.denominator, common // other.denominator
        pairs = zip(self.numerators, other.numerators, strict=True)
        return Column(tuple(p * mine + q * theirs for p, q in pairs), common)

    def __sub__(self, other: "Column") -> "Column":
        return self + -other
