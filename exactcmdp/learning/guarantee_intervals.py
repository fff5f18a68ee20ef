"""Confidence intervals for a mean in [0, 1], from Hoeffding's bound in its relative-entropy form.

After N samples with mean p̂, the interval is {p : N·kl(p̂, p) ≤ ln(2J/δ)}. Each of its ends misses
the true mean with probability at most δ/(2J), so J intervals all hold with probability 1 − δ.
"""

from flint import arb, ctx, fmpq, fmpz

_NEWTON_STEPS = 60  # it takes about five


class Intervals:
    """The J intervals of one guarantee. Their ends are rounded outwards to multiples of 1/unit.

    With `any_count` they hold at every N at once, so N may depend on the samples. J is then
    multiplied by N(N + 1), whose reciprocals sum to 1.
    """

    def __init__(self, J: int, delta: fmpq, bits: int, *, any_count: bool = False) -> None:
        self.unit, self._any_count = fmpz(1) << bits, any_count
        self._odds = 2 * J / delta
        self._precision = 2 * bits + 64  # near p̂, kl is the square of a small difference
        self._known: dict[tuple[fmpz, fmpz, int], fmpz] = {}

    def ends(self, mean: fmpq, N: int) -> tuple[fmpz, fmpz]:
        return self.lower(mean, N), self.upper(mean, N)

    def lower(self, mean: fmpq, N: int) -> fmpz:
        return self.unit - self.upper(1 - mean, N)

    def upper(self, mean: fmpq, N: int) -> fmpz:
        """The upper end, times `unit`.

        >>> Intervals(1, fmpq(1, 2), bits=10).upper(fmpq(0), 3)  # (1 − p)³ = 1/4 at 378.9/1024
        379
        """
        if (key := (mean.p, mean.q, N)) not in self._known:
            odds = self._odds * N * (N + 1) if self._any_count else self._odds
            with ctx.workprec(self._precision):
                self._known[key] = self._confirmed(mean, arb(odds).log() / N)
        return self._known[key]

    def _confirmed(self, mean: fmpq, radius: arb) -> fmpz:
        """The upper end times `unit`: a proposal, raised until balls prove that kl ≥ radius there.

        kl rises beyond the mean, so no point of the interval lies above that.
        """
        if mean == 1:
            return self.unit
        proposal = (_proposal(arb(mean), radius) * self.unit).mid().floor().unique_fmpz()
        end, stride = max(proposal or fmpz(0), (mean * self.unit).ceil()), 1
        while end < self.unit and not _kl(arb(mean), arb(end) / self.unit) >= radius:
            end, stride = end + stride, 2 * stride
        return min(end, self.unit)


def _kl(mean: arb, p: arb) -> arb:
    successes = 0 if mean.is_zero() else mean * (mean / p).log()
    return successes + (1 - mean) * ((1 - mean) / (1 - p)).log()


def _proposal(mean: arb, radius: arb) -> arb:
    """Newton's method in u = −ln(1 − p), in which kl is convex and has no pole."""
    at_mean = -(1 - mean).log()
    u = at_mean + (2 * mean * radius / (1 - mean)).sqrt() + radius / (1 - mean)
    for _ in range(_NEWTON_STEPS):
        p = -(-u).expm1()
        kl = (0 if mean.is_zero() else mean * (mean / p).log()) + (1 - mean) * (u - at_mean)
        step = (kl - radius) * p / (p - mean)
        u = (u - step).mid()
        if abs(step) * 2**12 < u - at_mean:
            break
    return -(-u).expm1()
