"""Theorem E: what the samples at hand prove about a policy, however few they are."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from flint import fmpq

from exactcmdp.arithmetic.rationals import Rational, to_fmpq, to_rational
from exactcmdp.errors import InputError, quoted
from exactcmdp.learning.guarantee_bounds import PlausibleModels
from exactcmdp.learning.run import StagedRun
from exactcmdp.learning.simulator import Simulator
from exactcmdp.model import Constraint, DiscountedModel, Model, Problem
from exactcmdp.model.per_constraint import listed
from exactcmdp.model.samples import SampleLog
from exactcmdp.planning.evaluation import Plays
from exactcmdp.policy import Policy
from exactcmdp.policy.mixture import Mixture
from exactcmdp.policy.stationary import StationaryPolicy
from exactcmdp.solving.by_kind import solve
from exactcmdp.solving.finite.structured import optimum
from exactcmdp.support.console import printed
from exactcmdp.support.display import brief, decimal_text, labelled, printable

# Any multiplier gives a bound on the optimum. These multiples of the estimate's own are tried.
_MULTIPLES = (fmpq(0), fmpq(1, 2), fmpq(3, 4), fmpq(1), fmpq(3, 2))
_STATIONARY = "the true model is the same at every step"
_FIXED_COUNTS = (
    "each row's samples are independent and alike, and their number was fixed beforehand"
)


@dataclass(frozen=True, repr=False)
class Guarantee:
    """Bounds in the true model that all hold together, with probability at least `confidence`.

    Each is on the side that matters. `value` is a lower bound, and `optimum` and each cost an
    upper bound; `minimize` and a ">=" budget mirror that. Without a policy only `optimum` is set.
    """

    confidence: Rational
    minimize: bool
    constraints: tuple[Constraint, ...]
    value: Rational | None
    costs: tuple[Rational, ...]
    optimum: Rational
    assumptions: tuple[str, ...]
    # As `optimum`, for the policies that play only a log's sampled actions. None unless tighter.
    sampled_optimum: Rational | None = field(default=None, kw_only=True)

    @property
    def certified_feasible(self) -> bool:
        """False means that the samples do not settle it, and not that the policy is infeasible."""
        pairs = zip(self.constraints, self.costs, strict=True)
        return self.value is not None and all(bound.admits(cost) for bound, cost in pairs)

    @property
    def loss_at_most(self) -> Rational | None:
        return self._loss(self.optimum)

    def _loss(self, optimum: Rational) -> Rational | None:
        if self.value is None:
            return None
        return to_rational((optimum - self.value) * (-1 if self.minimize else 1))

    def _bounds(self) -> Iterator[tuple[str, bool, str | None, Rational | None]]:
        """What is bounded, whether from below, a constraint's name, and the bound."""
        yield "value", not self.minimize, None, self.value
        for i, bound in enumerate(self.constraints):
            yield "cost", bound.at_least, bound.name, self.costs[i] if self.costs else None
        yield "optimum", self.minimize, None, self.optimum
        yield "loss", False, None, self.loss_at_most
        if self.sampled_optimum is not None:
            yield "sampled_optimum", self.minimize, None, self.sampled_optimum
            yield "sampled_loss", False, None, self._loss(self.sampled_optimum)

    def __getattr__(self, key: str) -> Rational | dict[str, Rational | None] | None:
        """The bounds by their JSON keys, such as `value_at_least`."""
        what, _, side = key.partition("_at_")
        if side in ("least", "most"):
            wanted = what, side == "least"
            if found := {name: x for *kind, name, x in self._bounds() if tuple(kind) == wanted}:
                return found[None] if None in found else {str(k): x for k, x in found.items()}
        raise AttributeError(f"this guarantee has no {key!r}")

    def to_json(self) -> dict[str, object]:
        document: dict[str, object] = {"confidence": str(self.confidence)}
        for what, from_below, _, _ in self._bounds():
            x = getattr(self, key := f"{what}_at_{'least' if from_below else 'most'}")
            document[key] = {k: _text(b) for k, b in x.items()} if isinstance(x, dict) else _text(x)
        certified = self.certified_feasible
        return document | {"certified_feasible": certified, "assumptions": list(self.assumptions)}

    @printed
    def __repr__(self) -> str:
        lines = [f"With probability at least {brief(self.confidence)}, in the true model:"]
        for what, from_below, name, x in self._bounds():
            if what == "sampled_optimum":
                lines.append("Among the policies that play a sampled action wherever there is one:")
            if x is not None:  # a short decimal, so that it prints exactly
                word = what.removeprefix("sampled_")
                label = f"  {word}" if name is None else f"  cost {printable(name)} "
                digits = x.numerator.bit_length() + x.denominator.bit_length()
                lines.append(
                    labelled({label: f"{'≥' if from_below else '≤'} {decimal_text(x, digits)}"})
                )
        if self.certified_feasible:
            lines.append("So the policy is certified feasible.")
        elif self.value is not None:
            lines.append("These samples do not certify that the policy is feasible.")
        return "\n".join([*lines, "This assumes that", *(f"  - {a}" for a in self.assumptions)])


def _text(number: Rational | None) -> str | None:
    return None if number is None else str(number)


def guarantee_of(run: StagedRun) -> Guarantee:
    """The bounds for the run's policy, from the same samples that it was learned from."""
    model, source, delta = run.estimate, run.source, run.parameters.delta
    samples = source if isinstance(source, SampleLog) else run.samples
    if samples is None:
        raise InputError("guarantee: it rests on samples, and 'exact' draws none")
    if isinstance(model, DiscountedModel) and model.discount == 1:
        raise InputError("guarantee: it needs a horizon, or a discount below 1")
    random_payoffs = not isinstance(source, Problem) or run.rewards != "exact"
    plausible = PlausibleModels(model, samples, to_fmpq(delta), random_payoffs=random_payoffs)

    def rounded_up(x: fmpq) -> fmpq:
        return fmpq((x * plausible.scale).ceil(), plausible.scale)

    totals: list[Rational] = []
    if run.policy is not None:
        mixture = Mixture([run.policy])  # each part has its own bound, and they all hold together
        parts = [_plays(model, policy) for policy in mixture.policies]
        for i, sign in enumerate([-model.sign, *model.signs[1:]]):  # +1 where more is worse
            weights = [fmpq(sign * (i == j)) for j in range(len(model.signs))]
            (most,) = mixture.mean([plausible.most(weights, plays)] for plays in parts)
            totals.append(to_rational(sign * rounded_up(to_fmpq(most))))
    best = sampled = rounded_up(_dual_bound(model, plausible))
    if plausible.lacks_actions:
        sampled = rounded_up(_dual_bound(model, plausible.with_sampled_actions()))
    return Guarantee(
        confidence=to_rational(1 - delta),
        minimize=model.minimize,
        constraints=model.constraints,
        value=next(iter(totals), None),
        costs=tuple(totals[1:]),
        optimum=to_rational(model.sign * best),
        sampled_optimum=to_rational(model.sign * sampled) if sampled < best else None,
        assumptions=tuple(_assumptions(run, random_payoffs)),
    )


def _plays(model: Problem, policy: Policy | StationaryPolicy) -> Plays:
    """The policy as {row: probability} for each (step, state).

    That is empty where the policy says nothing, and the bounds then hold whatever is played there.
    """
    steps = (policy.one_step if isinstance(policy, StationaryPolicy) else policy).on_rows(model)
    return lambda h, state: steps[h].get(state, {})


def _dual_bound(model: Problem, plausible: PlausibleModels) -> fmpq:
    """Weak duality, in canonical signs: V* ≤ μ·B + the most that R − μ·C can be, for any μ ≥ 0."""
    canonical = model.canonical()
    budgets = [to_fmpq(budget) for budget in canonical.require_budgets()]
    if isinstance(canonical, Model):
        own = list(optimum(canonical).multipliers)
    else:
        own = list(map(to_fmpq, listed(solve(canonical).multiplier)))

    def bound(mu: Sequence[fmpq]) -> fmpq:
        weights = [s * w for s, w in zip(model.signs, [fmpq(1), *(-x for x in mu)], strict=True)]
        return sum((x * B for x, B in zip(mu, budgets, strict=True)), plausible.most(weights))

    short = [fmpq((x * 2**32).floor(), 2**32) for x in own]
    return min(bound([t * x for x in short]) for t in _MULTIPLES if not t or any(short))


def _assumptions(run: StagedRun, random_payoffs: bool) -> Iterator[str]:
    if isinstance(source := run.source, SampleLog):
        yield from _assumptions_on_log(source)
    else:
        yield _FIXED_COUNTS
    if isinstance(source, Simulator):
        yield "the simulator's listed states and actions are all that exist"
        if run.pool or isinstance(run.estimate, DiscountedModel):
            yield _STATIONARY
    payoffs = "lie in [0, 1]" if random_payoffs else "are observed without error"
    yield f"rewards and costs {payoffs}, and the start distribution is known"


def _assumptions_on_log(log: SampleLog) -> Iterator[str]:
    if not log.has_episodes:
        yield _FIXED_COUNTS
    else:
        yield "what a line pays, and where it leads, depends only on its row, and not on the past"
        yield "whether an episode is cut off does not depend on the state that it would reach next"
    states = len(log.states - {log.end})
    yield (
        f"the log names every state and action that exists, or a flag does: {states:,} state(s) "
        f"and {len(log.actions):,} action(s), in any combination"
    )
    if log.terminal:
        names = ", ".join(map(quoted, sorted(log.terminal)))
        yield f"the process ends in {names}, and pays nothing from then on"
    if log.end:
        yield "the log marks each end of an episode as one, and no time-out"
    elif not log.terminal:
        yield "no episode ends early, as the log has no column 'done'"
    if log.pooled:
        yield _STATIONARY
    # The log may have decided these two, and another log could have decided otherwise.
    if len(initial := log.model.initial) == 1:
        yield f"every run starts in {quoted(min(initial))}"
    if isinstance(log.model, Model):
        yield f"the horizon is {log.model.horizon:,}"
