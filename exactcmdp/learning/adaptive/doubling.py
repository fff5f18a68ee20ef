"""The procedure of Theorem F. Each round plans in the earlier batches, and bounds in a new one."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import count
from typing import NamedTuple, cast

from flint import fmpq

from exactcmdp.arithmetic.rationals import Number, Rational, to_count, to_fmpq, to_rational
from exactcmdp.errors import InputError, located
from exactcmdp.learning.adaptive.batches import Batch, averaged
from exactcmdp.learning.adaptive.bound import LEAST_N, most
from exactcmdp.learning.constants import not_covered, to_targets
from exactcmdp.learning.empirical import to_samples
from exactcmdp.learning.formulas import ceiling_of_logarithm, triple_count
from exactcmdp.learning.guarantee import Guarantee
from exactcmdp.learning.seeds import Seed, nth
from exactcmdp.learning.simulator import MAX_CALLS, Simulator
from exactcmdp.learning.slater import roomiest_policy
from exactcmdp.learning.sources import Source, model_of, require_learnable
from exactcmdp.model import Model
from exactcmdp.model.per_constraint import listed
from exactcmdp.model.samples import SampleLog
from exactcmdp.planning.evaluation import plays_of
from exactcmdp.policy import Policy
from exactcmdp.solving.by_kind import solve
from exactcmdp.support.console import printed
from exactcmdp.support.display import brief, samples_text

_DEFAULT_ROUNDS = 40  # without a positive Slater number, it might never stop
_MAX_COINS = 12  # m coins a sample have 2ᵐ joint outcomes, each with a count to draw


@dataclass(frozen=True, repr=False)
class AdaptiveGuarantee(Guarantee):
    """The bounds of one round. Those of all the rounds hold together."""

    epsilon: Rational

    @property
    def certified_optimal(self) -> bool:
        """Whether the bounds show that the policy is feasible and ε-optimal."""
        loss = self.loss_at_most
        return self.certified_feasible and loss is not None and loss <= self.epsilon

    def to_json(self) -> dict[str, object]:
        return super().to_json() | {"certified_optimal": self.certified_optimal}

    @printed
    def __repr__(self) -> str:
        text, accuracy = super().__repr__(), f"ε-optimal, for ε = {brief(self.epsilon)}"
        verdict = f" and {accuracy}" if self.certified_optimal else f", but not yet {accuracy}"
        return text.replace("is certified feasible.", f"is certified feasible{verdict}.")


class Plan(NamedTuple):
    """Step 1 of a round. It has not seen the round's batch."""

    model: Model  # the estimate from the earlier batches, with the budgets tightened by `margin`
    margin: fmpq  # Δ
    multipliers: Sequence[fmpq]  # μ, at the true budgets
    policy: Policy


class Round(NamedTuple):
    samples: int  # of each (step, state, action), this round's included
    estimate: Model  # from the earlier batches
    plan: Plan | None  # None if that estimate leaves no room under the budgets
    bounds: AdaptiveGuarantee  # without a plan, only the trivial bound on the optimum


@dataclass(frozen=True, eq=False)
class Doubling:
    """Theorem F on one source. `max_samples` caps all the samples of a (step, state, action)."""

    source: Model | Simulator
    epsilon: Rational
    delta: Rational
    rewards: str
    max_samples: int

    @classmethod
    def of(
        cls,
        source: Source,
        max_samples: Number | None,
        epsilon: Number,
        delta: Number,
        rewards: str,
    ) -> "Doubling":
        """Check a user's arguments."""
        model, theorem = model_of(source), "Theorem F, behind adaptive sampling,"
        require_learnable(source, rewards)
        if isinstance(source, SampleLog):
            raise InputError("samples: a log brings its own")
        if not isinstance(model, Model):
            raise not_covered(theorem, "a discounted model's steps share their samples")
        if rewards == "bernoulli" and len(model.constraints) >= _MAX_COINS:
            raise InputError(
                f"rewards: adaptive sampling flips coins for at most {_MAX_COINS - 1} constraints"
            )
        eps, failure = to_targets(epsilon, delta)
        least = 2 * _first_size(model.horizon, eps)
        with located("epsilon"):
            to_samples(least)  # refuses an N that is too large to draw
        with located("max_samples"):
            cap = least << (_DEFAULT_ROUNDS - 1) if max_samples is None else to_count(max_samples)
            if cap < least:
                raise InputError(f"give at least {samples_text(least)}, which round 1 draws")
        if isinstance(source, Simulator):
            cap = min(cap, MAX_CALLS // triple_count(model))
            if cap < least:
                raise InputError(
                    f"epsilon: round 1 would call the simulator more than {MAX_CALLS:,} times"
                )
        drawn_from = cast(Model | Simulator, source)
        return cls(drawn_from, to_rational(eps), to_rational(failure), rewards, cap)

    @property
    def shape(self) -> Model:
        return cast(Model, model_of(self.source))

    def rounds(self, seed: Seed) -> Iterator[Round]:
        """Run rounds until one certifies its policy, or the next would pass the cap."""
        N = _first_size(self.shape.horizon, to_fmpq(self.epsilon))
        earlier = Batch.drawn(self.source, N, self.rewards, nth(seed, 0)).estimate
        for k in count(1):
            plan = self._plan(earlier, N)
            batch = Batch.drawn(self.source, N, self.rewards, nth(seed, k))
            bounds = self._bounds(plan, batch, k)
            yield Round(2 * N, earlier, plan, bounds)
            if bounds.certified_optimal or self.max_samples < 4 * N:
                return
            earlier, N = averaged(earlier, batch.estimate), 2 * N

    def _plan(self, estimate: Model, N: int) -> Plan | None:
        canonical = estimate.canonical()
        best = solve(canonical)
        if best.value is None:
            return None
        room, policy = roomiest_policy(canonical, to_fmpq(best.value) - to_fmpq(self.epsilon) / 3)
        # The theorem allows any Δ > 0 and μ ≥ 0, so take short ones just below.
        margin, *mu = (
            fmpq((to_fmpq(x) * (N << 32)).floor(), N << 32)
            for x in (room, *listed(best.multiplier))
        )
        tight = tuple(
            replace(c, budget=to_rational(to_fmpq(c.budget) - c.sign * margin))
            for c in estimate.constraints
        )
        return Plan(replace(estimate, constraints=tight), margin, mu, policy) if margin else None

    def _bounds(self, plan: Plan | None, batch: Batch, k: int) -> AdaptiveGuarantee:
        model, width = self.shape, to_fmpq(self.epsilon) / 6
        signs, H = model.signs, model.horizon
        odds = (len(signs) + 1) * k * (k + 1) / to_fmpq(self.delta)
        L = fmpq(ceiling_of_logarithm(fmpq(1000), odds), 1000)
        scale = 10 ** (batch.N.bit_length() // 6 + 3)  # three digits past 1/√N
        while scale * self.epsilon < 100:  # or the rounding alone could keep the loss above ε
            scale *= 10

        def outwards(sign: int, bound: fmpq) -> Rational:
            """From an upper bound on sign·x, a short decimal bound on x."""
            return to_rational(sign * fmpq((bound * scale).ceil(), scale))

        totals, best = [], fmpq(0 if model.minimize else H)
        if plan is not None:
            plays = plays_of(batch.estimate, plan.policy)
            for i, worse in enumerate([-model.sign, *signs[1:]]):
                weights = [fmpq(worse * (i == j)) for j in range(len(signs))]
                w = plan.margin / 2 if i else width
                totals.append(outwards(worse, most(batch, weights, w, L, plays)))
            # Weak duality: no feasible policy is worth more than μ·B + the most of R − μ·C.
            prices = [fmpq(1), *(-mu for mu in plan.multipliers)]
            weights = [price * sign for price, sign in zip(prices, signs, strict=True)]
            budgets = zip(weights[1:], model.require_budgets(), strict=True)
            spent = sum((weight * to_fmpq(B) for weight, B in budgets), fmpq(0))
            best = min(best, most(batch, weights, width, L, None) - spent)
        return AdaptiveGuarantee(
            confidence=to_rational(1 - self.delta),
            minimize=model.minimize,
            constraints=model.constraints,
            value=next(iter(totals), None),
            costs=tuple(totals[1:]),
            optimum=outwards(model.sign, best),
            assumptions=tuple(self._assumptions()),
            epsilon=self.epsilon,
        )

    def _assumptions(self) -> Iterator[str]:
        yield "all samples are independent, and those of one (step, state, action) are alike"
        if isinstance(self.source, Simulator):
            yield "the simulator's listed states and actions are all that exist"
        yield "rewards and costs lie in [0, 1], and the start distribution is known"


def _first_size(H: int, epsilon: fmpq) -> int:
    """N₁: the least power of 2 that is at least 16H/ε."""
    return max(LEAST_N, 1 << int((16 * H / epsilon).ceil() - 1).bit_length())
