"""The coarsest θ that is proved good, before anything is drawn. docs/precision.md has the proofs.

Two things must be proved, each with probability 1 − δ: the grade (the policy is feasible and
ε-optimal), and Lemma 1. With one constraint, Lemma 2 follows from Lemma 1.
"""

import math
import warnings
from bisect import bisect_left
from collections.abc import Callable
from dataclasses import dataclass

from flint import fmpq, fmpz

from exactcmdp.arithmetic.rationals import Rational, to_fmpq, to_rational
from exactcmdp.errors import InputWarning
from exactcmdp.learning.constants import parameters
from exactcmdp.learning.empirical import first_out_of_range
from exactcmdp.learning.formulas import triple_count
from exactcmdp.learning.premises import budget_margins, unmet_premises
from exactcmdp.learning.run import StagedRun
from exactcmdp.learning.theta import estimate_shape, row_shift, shape_of, value_shift
from exactcmdp.studies.precision.runs import Stage, theta_json
from exactcmdp.support.display import bit_size, brief

_LN2_AT_MOST = fmpq(7, 10)
_SPARE_BITS = 64  # past the finest scale that enters a bound, more bits change next to nothing


@dataclass(frozen=True)
class Proof:
    """The θ that are proved for one stage. Each holds for its half, its quarter and so on too."""

    theta: Rational | None  # for both the grade and the lemmas
    grade_theta: Rational | None  # for the grade alone
    obstacle: str | None  # why there is no `theta`

    def to_json(self) -> dict[str, object]:
        both, grade = (theta and theta_json(theta) for theta in (self.theta, self.grade_theta))
        return {"both": both, "grade": grade, "obstacle": self.obstacle}


class Prover:
    """Proves θ for all runs with this run's true model and constants, and at least its samples."""

    def __init__(self, run: StagedRun) -> None:
        assert run.true is not None and run.samples is not None
        self._true, self._chosen, self._N = run.true, run.parameters, run.samples
        self._rewards = run.rewards
        self._n, self._m = triple_count(run.true), len(run.true.constraints)
        self._shape = estimate_shape(run.true, run.rewards)
        self._spreads = shape_of(run.true).spreads
        self._margins = budget_margins(run.true, run.parameters)
        self._in_unit_range = first_out_of_range(run.true) is None

    def proof(self, stage: Stage) -> Proof:
        if self._chosen.perturbation is not None:
            return Proof(None, None, "nothing is proved about your own perturbation")
        is_after = stage == "after"
        grade = self._coarsest(lambda theta: self.grade_holds(theta, is_after))
        both = grade and self._coarsest(lambda theta: self._both_hold(theta, is_after))
        if both is None and is_after and self._chosen.v:
            # Where v is an even multiple of θ, rounding after perturbing is rounding before it.
            first = fmpq(1, 2 * self._chosen.v.denominator)
            both = self._coarsest(lambda theta: self._both_hold(theta, False), first)
        return Proof(both, grade or both, None if both else self._obstacle(grade is not None))

    def _both_hold(self, theta: fmpq, is_after: bool) -> bool:
        rare = self.lemma1_failure_bound(theta, is_after) <= to_fmpq(self._chosen.delta)
        return rare and self.grade_holds(theta, is_after)

    def _coarsest(self, holds: Callable[[fmpq], bool], first: fmpq | int = 1) -> Rational | None:
        """Halve `first` until `holds` is true. None if even a very fine θ fails."""
        chosen = self._chosen
        scales = (chosen.v, chosen.epsilon, chosen.delta, chosen.slater or 1, *self._margins)
        finest = 2 * sum(map(bit_size, scales)) + _SPARE_BITS

        def halved(times: int) -> fmpq:
            return fmpq(first) / fmpz(2) ** times

        enough = 32
        while not holds(halved(enough)):
            if enough > finest:
                return None
            enough *= 2
        return to_rational(halved(bisect_left(range(enough), True, key=lambda b: holds(halved(b)))))

    def grade_holds(self, theta: fmpq, is_after: bool) -> bool:
        """Whether a bound on every policy proves the grade, or else Theorem C does."""
        if not self._uniform_gap(theta):
            return True
        if is_after or not self._in_unit_range:
            return False
        rounding = to_rational(theta)
        return not unmet_premises(self._true, self._chosen, self._N, rounding, self._rewards)

    def _uniform_gap(self, theta: fmpq) -> str | None:
        """Why the bound on every policy does not prove the grade at this θ. None if it does."""
        chosen, H = self._chosen, self._true.horizon
        noise = H * to_fmpq(chosen.v) * chosen.K  # the most by which it flatters a total
        room, error = H * to_fmpq(chosen.slater or 0), self.uniform_error(theta)
        if min(self._margins) <= 0:
            return "B′ is not tighter than B"
        if noise >= min(self._margins):
            return f"the noise can hide a cost of {brief(noise)}, more than B′ holds back"
        if error + noise > min(self._margins):
            return "sampling and smoothing can move a cost by more than B′ holds back"
        # To meet B′ in the estimate, the optimum must give up this much cost to the safest policy.
        given_up = max(self._margins) + theta + error
        if given_up > room:
            return "B′ may leave no feasible policy"
        loss = given_up / room * sum(self._spreads[0], fmpq(0)) + 2 * error + noise
        return "the bound on the loss passes ε" if loss > to_fmpq(chosen.epsilon) else None

    def uniform_error(self, theta: fmpq) -> fmpq:
        """With probability 1 − δ, sampling, rounding and smoothing move no total by more."""
        alpha = to_fmpq(self._chosen.alpha)
        payoffs = theta / 2 + (0 if self._rewards == "exact" else self._sampling_shift(1))
        shifts = {
            k: min(fmpq(1), row_shift(theta, k) + alpha + (self._sampling_shift(k) if k > 1 else 0))
            for k in set(self._shape.supports)
        }
        return value_shift(payoffs, [shifts[k] for k in self._shape.supports], self._spreads)

    def _sampling_shift(self, k: int) -> fmpq:
        """A t with 2ᵏ·exp(−2Nt²) ≤ δ/(n(m+2)): Hoeffding's bound, for each set of k outcomes."""
        events = (self._n * (self._m + 2) / to_fmpq(self._chosen.delta)).ceil()
        square = (k + events.bit_length()) * _LN2_AT_MOST / (2 * self._N)
        return fmpq(1, math.isqrt(int((1 / square).floor())) or 1)

    def lemma1_failure_bound(self, theta: fmpq, is_after: bool) -> fmpq:
        """The lesser of Theorem A's two bounds on the chance that Lemma 1 fails.

        Rounding after the noise widens the first bound, and voids the second.
        """
        true, m, K, v = self._true, self._m, self._chosen.K, to_fmpq(self._chosen.v)
        sets, H = math.comb(self._n, m + 1), true.horizon
        if not v:
            return fmpq(min(sets, 1))
        reach = max(sum(column, H * theta) for column in self._shape.spreads)
        blur = H * theta if is_after else fmpq(0)  # a gap that rounding can close
        levels = ((m + 1) * blur / v).floor() + 1
        denominator = ((m + 1) * reach / (2 * (levels * v - blur))).floor() + 1
        bound = sets * math.comb(int(denominator) + m, m) * fmpq(levels, K) ** (m + 1)
        pairs = true.state_count * H
        if not is_after and pairs * math.log2(true.action_count) < K.bit_length() + 1:
            bound = min(bound, fmpq(sets * true.action_count**pairs, K))
        return bound

    def _obstacle(self, has_grade: bool) -> str:
        if not has_grade:
            return self._uniform_gap(fmpq(0)) or "the bounds leave no room for rounding"
        if not self._chosen.v:
            return "without noise, nothing bounds the chance that Lemma 1 fails"
        return f"K = {brief(self._chosen.K)} is too small for Theorem A to bound Lemma 1's failures"


def proved_with_sharp_constants(run: StagedRun) -> Rational | None:
    """The θ that is proved, rounding first, for the same ε, δ and ζ with the sharp constants."""
    assert run.true is not None
    targets = {name: getattr(run.parameters, name) for name in ("epsilon", "delta", "zeta")}
    if targets["epsilon"] > run.true.horizon or targets["zeta"] > 1:
        return None
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", InputWarning)  # the user did not ask for this run
        sharp = parameters(run.true, constants="sharp", **targets)
    return Prover(run.but(parameters=sharp, samples=sharp.N)).proof("before").theta
