"""Whether Theorem C, or G, covers a run: the premises, checked on the numbers that it uses."""

from flint import fmpq

from exactcmdp.arithmetic.rationals import Rational, to_fmpq
from exactcmdp.learning.constants import Parameters
from exactcmdp.learning.formulas import (
    theorem_c_samples,
    theorem_g_room,
    theorem_g_samples,
    triple_count,
)
from exactcmdp.learning.theta import estimate_shape, round_budget, rounding_shift
from exactcmdp.model import Model
from exactcmdp.support.display import brief, samples_text


def budget_margins(true: Model, chosen: Parameters, theta: Rational | None = None) -> list[fmpq]:
    """By how much each B′, rounded to θ, is tighter than its B."""
    tight = chosen.tightened(true)
    if theta is not None:
        tight = tuple(round_budget(constraint, to_fmpq(theta)) for constraint in tight)
    return [
        (to_fmpq(given.budget) - to_fmpq(used.budget)) * given.sign
        for given, used in zip(true.constraints, tight, strict=True)
    ]


def unmet_premises(
    true: Model, chosen: Parameters, samples: int | None, theta: Rational | None, rewards: str
) -> list[str]:
    """What Theorem C needs and does not get, for a true model whose payoffs are in [0, 1].

    With the counted constants, it is what Theorem G needs. If nothing is lacking, every optimal
    policy of the perturbed estimate is feasible and ε-optimal with probability 1 − δ. No samples,
    where the true model is its own estimate, are as good as any N.

    >>> from exactcmdp.examples import example1
    >>> from exactcmdp.learning.constants import parameters
    >>> sharp = parameters(example1(4), constants="sharp")
    >>> unmet_premises(example1(4), sharp, 10**6, Rational(1, 576_000), "exact")
    ['N ≥ 8,096,217']
    """
    if chosen.constants == "counted":
        return _unmet_by_counting(true, chosen, samples, theta, rewards)
    if chosen.perturbation is not None:
        return ["the paper's noise"]
    H, n = true.horizon, triple_count(true)
    epsilon, zeta, alpha = map(to_fmpq, (chosen.epsilon, chosen.zeta, chosen.alpha))
    sigma = to_fmpq(chosen.v) * chosen.K
    # A larger Δ eases every premise, so take the largest that the theorem allows.
    margin = min(zeta * epsilon / 4, *budget_margins(true, chosen))
    if margin <= 0:
        return ["a B′ that is tighter than B"]
    if not sigma or not alpha:
        return ["both noise and smoothing"]
    rho = _shift(true, alpha, theta, rewards)
    N, _ = theorem_c_samples(true, margin, sigma, to_fmpq(chosen.delta))
    loosest = margin * fmpq(91, 90)
    premises = {
        **_assumed(chosen, H),
        f"B′ within {brief(loosest)} of B": max(budget_margins(true, chosen, theta)) <= loosest,
        f"K ≥ {n:,}": n <= chosen.K,
        f"Kv ≤ {brief(margin / (5 * H))}": sigma <= margin / (5 * H),
        "a θ that divides 1": theta is None or theta.numerator == 1,
        f"a θ and an α that move no value by more than {brief(margin / 15)}": rho <= margin / 15,
        f"N ≥ {samples_text(N)}": samples is None or samples >= N,
    }
    return [premise for premise, is_met in premises.items() if not is_met]


def _unmet_by_counting(
    true: Model, chosen: Parameters, samples: int | None, theta: Rational | None, rewards: str
) -> list[str]:
    if chosen.perturbation is not None:
        return ["noise of a known size"]
    H, margins = true.horizon, budget_margins(true, chosen, theta)
    room = theorem_g_room(to_fmpq(chosen.epsilon), to_fmpq(chosen.zeta))
    rho = _shift(true, to_fmpq(chosen.alpha), theta, rewards) + H * to_fmpq(chosen.v) * chosen.K
    # What is left for the errors of sampling. Rounding B′ only tightens it, and is not counted on.
    e, e0 = min(budget_margins(true, chosen)) - rho, room - rho - max(margins)
    premises = _assumed(chosen, H)
    if 2 * rho >= room:
        premises[f"a θ, α and noise that move no value by as much as {brief(room / 2)}"] = False
    elif min(e, e0) <= 0:
        premises[f"B′ tighter than B by between {brief(rho)} and {brief(room - rho)}"] = False
    elif samples is not None:
        N = theorem_g_samples(true, to_fmpq(chosen.delta), e, e0)
        premises[f"N ≥ {samples_text(N)}"] = samples >= N
    return [premise for premise, is_met in premises.items() if not is_met]


def _assumed(chosen: Parameters, H: int) -> dict[str, bool]:
    return {
        "ζ ≤ min(1, Slater number)": chosen.zeta <= 1 and chosen.zeta <= (chosen.slater or 0),
        "ε ≤ H": chosen.epsilon <= H,
    }


def _shift(true: Model, alpha: fmpq, theta: Rational | None, rewards: str) -> fmpq:
    """ρ: the most by which smoothing and rounding move a policy's total in any estimate."""
    rounding = rounding_shift(to_fmpq(theta), *estimate_shape(true, rewards)) if theta else 0
    return alpha * true.horizon * (true.horizon - 1) / 2 + rounding
