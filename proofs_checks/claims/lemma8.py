"""Lemma 8: where the budget binds, λ* is not small."""

import itertools
from dataclasses import replace
from fractions import Fraction
from functools import partial

import sympy
from numpy.random import SeedSequence

from exactcmdp.learning.constants import Parameters
from exactcmdp.model import Model
from exactcmdp.planning.greedy import best_response
from exactcmdp.solving.finite.methods import solve
from proofs_checks.claims.lemmas6_7 import assumed_events
from proofs_checks.draws import PRINTED, REPAIRED, Draw, epsilon3, random_source
from proofs_checks.evidence import (
    Calculation,
    Counterexample,
    Enumeration,
    Finding,
    Replay,
    Search,
)
from proofs_checks.facts import Comparison, never
from proofs_checks.families import EXAMPLE_1, LEVEL, bandit
from proofs_checks.lab import NEVER, Claim, Lab, on_each
from proofs_checks.noise import probability
from proofs_checks.symbolic import Identity
from proofs_checks.two_arms import EPSILON, NoisyArms, printed_assumption
from proofs_checks.values import largest_gap

_SMALL_K = 12
_QUARTER = Fraction(1, 4)
_SHAPE = bandit((1, 1), (0, _QUARTER))  # has the sizes and the Slater number of every near miss

_REPLAY = """\
result = exactcmdp.solve(perturbed)
budget, least_cost, epsilon3 = Fraction("{budget}"), Fraction(1, 4), Fraction("{epsilon3}")
assert exactcmdp.frontier(true).vertices[0].cost == least_cost
assert result.cost == budget and result.policy.randomised  # so λ* is unique

odds = 1 / result.multiplier  # λ*/(1 − λ*)
print("λ*/(1 − λ*) =", odds, "against", budget - least_cost - epsilon3)
assert odds == Fraction("{odds}") < budget - least_cost - epsilon3
"""


def _near_miss(chosen: Parameters, k1: int, k2: int, hair: Fraction) -> NoisyArms:
    """A bandit and an estimate of it that, with this noise, leave the proof almost no slack."""
    first = (1, chosen.budgets[0] + k1 * chosen.v + hair)
    true = bandit(first, (0, _QUARTER))
    estimated = bandit(first, (0, _QUARTER + epsilon3(chosen) + k2 * chosen.v))
    return NoisyArms(true, chosen, estimated)


def _floor(true: Model, chosen: Parameters, with_noise: bool) -> Fraction:
    """The lemma's lower bound on λ*/(1 − λ*)."""
    _, (_, least_cost) = best_response(true, (0, -1))
    most_reward = true.horizon * (1 + chosen.K * chosen.v if with_noise else 1)
    return Fraction((chosen.budgets[0] - least_cost - epsilon3(chosen)) / most_reward)


def _fails(true: Model, perturbed: Model, chosen: Parameters, with_noise: bool) -> bool | None:
    found = solve(perturbed)
    if found.cost != chosen.budgets[0] or largest_gap(true, perturbed) > epsilon3(chosen):
        return None
    assert isinstance(found.multiplier, Fraction)
    return found.multiplier * _floor(true, chosen, with_noise) > 1


def _fails_on_draw(draw: Draw) -> bool | None:
    return _fails(draw.true, draw.perturbed, draw.chosen, with_noise=True)


def _fails_on_near_miss(with_noise: bool, seed: SeedSequence) -> bool | None:
    chosen = REPAIRED.parameters(_SHAPE, EPSILON)
    k2, k1 = sorted(random_source(seed).sample(range(1, chosen.K + 1), 2))
    return _near_miss_fails(chosen, k1, k2, with_noise)


def _near_miss_fails(chosen: Parameters, k1: int, k2: int, with_noise: bool) -> bool | None:
    arms = _near_miss(chosen, k1, k2, chosen.v / 100)
    return _fails(arms.true, arms.perturbed(k1, k2), chosen, with_noise)


def _printed(_: Lab) -> Finding:
    chosen = PRINTED.parameters(_SHAPE, EPSILON)
    draw = 160, 1
    arms = _near_miss(chosen, *draw, Fraction(1, 10**5))
    true, perturbed = arms.true, arms.perturbed(*draw)
    found = solve(perturbed)
    assert isinstance(found.multiplier, Fraction) and isinstance(found.cost, Fraction)
    assert found.policy
    odds, limit = 1 / found.multiplier, epsilon3(chosen)
    script = _REPLAY.format(budget=chosen.budgets[0], epsilon3=limit, odds=odds)
    witness = Counterexample(
        "One step and two arms, with B = 1/2, ζ = 1/4, ε = 1/20 and the noise (160v, v). The true "
        "arms are (1, B′ + ς₁ + 10⁻⁵) and (0, 1/4), and the second cost is estimated as "
        "1/4 + ε₃ + ς₂. The noise lifts the reward above H, which the statement forgets.",
        premises=[
            printed_assumption(true, PRINTED.parameters(true, EPSILON)),
            *assumed_events(arms, *draw),
            Comparison("the policy's perturbed cost", found.cost, "=", chosen.budgets[0], "B′"),
            Comparison("arms played, so that λ* is unique", len(found.policy[1, "s"]), "=", 2),
        ],
        conclusion=Comparison(
            "λ*/(1−λ*)", odds, "≥", _floor(true, chosen, with_noise=False), "the claimed floor"
        ),
        control=Comparison(
            "with H + HKv for H", odds, "≥", _floor(true, chosen, with_noise=True), "the floor"
        ),
        replay=Replay.of("lemma8", script, true=true, perturbed=perturbed),
        severity="slip",
        meaning="The statement divides by H, where its own proof has H + HKv.",
    )
    return Finding(
        "On the events of Lemmas 4 and 6, if the returned policy spends all of B′, then its λ* has "
        "λ*/(1−λ*) ≥ (B′ − B* − ε₃)/H, where B* is the least true cost.",
        [witness],
    )


def _algebra() -> Calculation:
    x, R, frugal_R, frugal_C, budget, ceiling, top = sympy.symbols("λ R R0 C0 B c D")
    lead = x * (R - frugal_R) - (1 - x) * (budget - frugal_C)
    slack = x * top - (1 - x) * (budget - ceiling)
    rest = x * (top - R) + x * frugal_R + (1 - x) * (ceiling - frugal_C)
    return Calculation(
        "The algebra of the proof. Let the policy have reward R ≤ D = H + HKv and cost B′. Let the "
        "cheapest policy have reward R₀ ≥ 0 and cost C₀ ≤ c = B* + ε₃, and let g ≥ 0 be the first "
        "policy's lead over it at λ*. The lemma's slack is then a sum of terms that are not "
        "negative. That g ≥ 0 is Lemma 5.",
        steps=[Identity("λD − (1−λ)(B′−c) = g + λ(D−R) + λR₀ + (1−λ)(c−C₀)", slack, lead + rest)],
        controls=[Identity("the same without g", slack, rest)],
    )


def _every_near_miss() -> Enumeration:
    chosen = replace(REPAIRED, grid=_SMALL_K).parameters(_SHAPE, EPSILON)

    def failing(name: str, with_noise: bool) -> Comparison:
        def fails(draw: tuple[int, int]) -> bool:
            # A draw that missed the premises would test nothing, so it counts as a failure.
            return _near_miss_fails(chosen, max(draw), min(draw), with_noise) is not False

        found = probability(fails, itertools.combinations(range(1, _SMALL_K + 1), 2))
        return never(name, found)

    return Enumeration(
        f"Every draw with ς₁ > ς₂ is checked at K = {_SMALL_K}, each on the two arms that leave it "
        "the least slack.",
        steps=[failing("failure probability", with_noise=True)],
        controls=[failing("with H for H + HKv", with_noise=False)],
    )


def _repaired(lab: Lab) -> Finding:
    near = "two arms that leave almost no slack"
    families = on_each(_fails_on_draw, (EXAMPLE_1, LEVEL), REPAIRED)
    search = Search(
        "Each trial solves a perturbed model and reads λ* from the exact multiplier. It counts "
        "only if the budget binds and the event of Lemma 6 holds.",
        allowed=NEVER,
        families=lab.tally({near: partial(_fails_on_near_miss, True), **families}),
        controls=lab.controls({f"H for H + HKv ({near})": partial(_fails_on_near_miss, False)}),
    )
    return Finding(
        "The same with H + HKv for H, as in the lemma's own proof.",
        [search, _algebra(), _every_near_miss()],
    )


CLAIMS = (Claim("lemma8", "Lemma 8: λ* is not small", _printed, _repaired),)
