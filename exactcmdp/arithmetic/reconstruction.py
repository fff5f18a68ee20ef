"""The fractions that some binary approximations stand for, found by continued fractions."""

from flint import fmpz

from exactcmdp.arithmetic.column import Column
from exactcmdp.arithmetic.rationals import Ratio

DOUBT_BITS = 32  # a denominator is accepted only if chance would fit it once in 2³² times
_LEADING_BITS = 2000  # Lehmer's method takes many quotients at once from this many leading bits


def least_denominator(x: fmpz, bits: int, error: fmpz) -> fmpz:
    """The q of the first convergent p/q that lies within error/2^bits of x/2^bits.

    >>> least_denominator((fmpz(22) << 100) // 7, 100, fmpz(1))
    7
    """
    # Euclid's algorithm. Modulo 2^bits, a ≡ qa·x and b ≡ qb·x throughout.
    a, qa, b, qb = fmpz(1) << bits, fmpz(0), x % (fmpz(1) << bits), fmpz(1)
    while (room := b.bit_length() - qb.bit_length() - error.bit_length()) > 0 or (
        b > abs(qb) * error
    ):
        cut = a.bit_length() - _LEADING_BITS
        steps = _leading_steps(int(a >> cut), int(b >> cut)) if room > 2 * _LEADING_BITS else None
        if steps:
            pairs = [(i * a + j * b, i * qa + j * qb) for i, j in steps]
            (b, qb), (a, qa) = sorted((r, q) if r >= 0 else (-r, -q) for r, q in pairs)
        else:
            quotient, rest = divmod(a, b)
            a, qa, b, qb = b, qb, rest, qa - quotient * qb
    return abs(qb)


def _leading_steps(u: int, v: int) -> tuple[Ratio, Ratio] | None:
    """The coefficients (i, j) of the two remainders i·u + j·v halfway through Euclid's algorithm.

    None if it makes no step.
    """
    i, j, k, m = 1, 0, 0, 1
    while v.bit_length() > _LEADING_BITS // 2 + DOUBT_BITS:
        quotient, rest = divmod(u, v)
        u, v, i, j, k, m = v, rest, k, m, i - quotient * k, j - quotient * m
    return ((i, j), (k, m)) if j else None


def fractions_near(xs: list[fmpz], bits: int, error: int, factor: int | fmpz = 1) -> Column | int:
    """Fractions within error/2^bits of each x/2^bits, over a multiple of `factor`.

    If some x needs a denominator so long that chance could explain the fit, return its position.

    >>> list(fractions_near([(fmpz(1) << 99) // 3, (fmpz(-2) << 99) // 5], 99, 1))
    [1/3, -2/5]
    """
    common, half = fmpz(factor), fmpz(1) << (bits - 1)
    slack, numerators, stale = common * error, [], 0
    for position, x in enumerate(xs):
        scaled = x * common
        nearest = (scaled + half) >> bits
        if abs(scaled - (nearest << bits)) > slack:
            q = least_denominator(scaled, bits, slack)
            if (q * q * slack).bit_length() + DOUBT_BITS > bits:
                return position
            common, slack, stale = common * q, slack * q, position + 1
        numerators.append(nearest)
    numerators[:stale] = [(x * common + half) >> bits for x in xs[:stale]]
    return Column(tuple(numerators), common)
