"""Samples that any algorithm needs on the coin and on the ladder.

docs/sample-bounds.md has the proofs, in this notation. Each bound counts the samples of one (step,
state, action), for an algorithm that succeeds with probability 1 − δ on every model of the family.
"""

from flint import arb, ctx, fmpq

from exactcmdp.examples.hard import FRAME_ZETA, ladder_stake
from exactcmdp.learning.formulas import Targets

_HALF = fmpq(1, 2)
_KEPT_BITS = 64  # a longer bound is rounded down to this many leading bits


def worst_case_samples(H: int, targets: Targets) -> int | None:
    """The greater of the two bounds, or None where neither applies.

    >>> worst_case_samples(8, Targets(fmpq(1, 10), fmpq(1, 10), zeta=fmpq(1, 16)))
    2009011
    """
    bounds = coin_samples(H, targets), ladder_samples(H, targets)
    return max(filter(None, bounds), default=None)


def tolerance(H: int, epsilon: fmpq, zeta: fmpq) -> fmpq:
    """D: the most that mistakes may add to the cost of `enter`, in a policy that succeeds."""
    return zeta * epsilon * H / (H - epsilon) if zeta <= FRAME_ZETA else epsilon


def coin_samples(H: int, targets: Targets) -> int | None:
    """The least N with err(N, γ₀) ≤ δ, where γ₀ = D/(H − 1)."""
    epsilon, delta, zeta = targets
    if H < 2 or epsilon >= H or zeta > FRAME_ZETA or delta >= _HALF:
        return None
    gamma = tolerance(H, epsilon, zeta) / (H - 1)
    return least_votes(gamma, delta) if gamma < _HALF else None


def ladder_samples(H: int, targets: Targets) -> int | None:
    """The ladder's bound in its computable form, with f₀ = 1/5. None where it does not apply."""
    epsilon, delta, zeta = targets
    if H < 3 or epsilon >= H or delta >= _HALF:
        return None
    gamma = 5 * tolerance(H, epsilon, zeta) / ladder_stake(H)
    votes = least_votes(gamma, (1 + 4 * delta) / 5) if gamma <= _HALF else 0
    return (votes - 2) * H // 4 + 1 if votes >= 3 else None


def least_votes(gamma: fmpq, allowed: fmpq) -> int:
    """The least odd k with err(k, γ) ≤ allowed. Every smaller k is proved to err more often.

    >>> least_votes(fmpq(1, 2), fmpq(5, 32)), least_votes(fmpq(1, 38), fmpq(1, 10))
    (3, 2371)
    """

    def errs(j: int) -> bool:
        with ctx.workprec(128 + 2 * (j.bit_length() + int(1 / allowed).bit_length())):
            return bool(majority_error(2 * j - 1, gamma) > arb(allowed))

    too_few, enough = 0, int(1 / gamma**2)
    while errs(enough):
        too_few, enough = enough, 2 * enough
    while enough - too_few > 1 + (too_few >> _KEPT_BITS):
        middle = (too_few + enough) // 2
        too_few, enough = (middle, enough) if errs(middle) else (too_few, middle)
    return 2 * too_few + 1


def majority_error(k: int, gamma: fmpq) -> arb:
    """A ball around err(k, γ), for k ≥ 1 and 0 ≤ γ ≤ 1/2, at the current precision.

    That is the chance that a majority of k coins is wrong, if each is right with probability
    (1 + γ)/2. With j = ⌈k/2⌉ it is (1 − I(γ²; 1/2, j))/2, where I is the regularised incomplete
    beta function. Its series takes about kγ² terms, where the binomial sum would take k.
    """
    j, bias = (k + 1) // 2, arb(gamma)
    square, half = bias**2, arb(_HALF)
    logarithm = (j + half).lgamma() - arb(j).lgamma() + j * (-square).log1p()
    term, total, i = 2 * bias * logarithm.exp() / arb.pi().sqrt(), arb(0), 0
    negligible = half ** (ctx.prec // 2)
    while True:
        ratio = square * (j + half + i) / (1 + half + i)
        # The ratio never rises, so once it is below 1/2 the rest is less than twice this term.
        if ratio < half and term < negligible:
            return (1 - total - (2 * term).union(arb(0))) / 2
        term, total, i = term * ratio, total + term, i + 1
