"""Theorem B: few policies are optimal at any weight. This count takes the place of Lemma 2."""

import math
from collections.abc import Sequence
from fractions import Fraction
from functools import partial
from random import Random

from flint import fmpq

from exactcmdp.arithmetic.column import Column
from exactcmdp.arithmetic.rationals import to_fmpq
from exactcmdp.breakpoints.cells.subdivision import Subdivision
from exactcmdp.examples import example1, tent
from exactcmdp.learning.formulas import triple_count
from exactcmdp.learning.perturbation import apply_noise
from exactcmdp.lemmas import check
from exactcmdp.model import Model
from exactcmdp.planning.bellman import backup
from proofs_checks.evidence import Calculation, Enumeration, Finding
from proofs_checks.facts import Comparison
from proofs_checks.lab import Claim, Lab
from proofs_checks.theorems.algebra import H, Inequality, at_least, up_to
from proofs_checks.theorems.theorem_a import net_steps
from proofs_checks.theorems.tiny import FOUR_ARMS, THREE_ARMS, TWO_STEPS, mean_over_noise

_BELOW_E = Fraction(2718, 1000)  # just below e, so it only makes the bound harder to meet
_TENT_HORIZON = 16  # the least at which the tent has more policies than the bound allows
_LISTED = {"three arms": THREE_ARMS, "two steps": TWO_STEPS, "two constraints": FOUR_ARMS}


def count_policies(model: Model) -> int:
    return Subdivision(model).count_policies()


def near_optimal_policies(weight: Sequence[fmpq], eta: fmpq, model: Model) -> int:
    """The number of policies whose every action has a gap below η at this weight."""
    count = 1
    later: list[fmpq] = []
    for h, layer in reversed(list(enumerate(model.layers))):
        columns = layer.reward, *(-cost for cost in layer.costs)
        payoffs = [
            sum(map(fmpq.__mul__, weight, row), fmpq(0)) for row in zip(*columns, strict=True)
        ]
        Q = backup(model, h, Column.of(payoffs), later)
        scores = [list(map(Q, layer.rows_of(state))) for state in range(len(layer.states))]
        later = list(map(max, scores))
        count *= math.prod(sum(max(own) - q < eta for q in own) for own in scores)
    return count


def mean_policies(states: int, K: int) -> Fraction:
    """E|𝒫| on Example 1.

    The c states whose two noises differ by the same amount switch at one λ, where they add 2ᶜ − 1
    policies. Equal noises at step 1 double the count.
    """
    chances = (Fraction(K - abs(d), K**2) for d in range(1 - K, K))
    return (1 + Fraction(1, K)) * (1 + sum((1 + p) ** states - 1 for p in chances))


def _listed() -> Enumeration:
    steps, controls = [], []
    for name, model in _LISTED.items():
        n, size = triple_count(model), 1 + len(model.constraints)
        count = partial(near_optimal_policies, [fmpq(1, size)] * size, to_fmpq(Fraction(1, n)))
        pairs = [(layer, s) for layer in model.layers for s in range(len(layer.states))]
        bound = math.prod(1 + Fraction(len(layer.rows_of(s)), n) for layer, s in pairs)
        label = f"mean number of policies with gaps below η, {name}"
        steps.append(
            Comparison(label, mean_over_noise(count, model, n, 1), "≤", bound, "Π(1 + k/n)")
        )
        controls.append(Comparison(f"{label}, no noise", count(model), "≤", bound, "Π(1 + k/n)"))
    for S, K in (2, 3), (3, 2):
        found = mean_over_noise(count_policies, example1(S), K, 1)
        label = f"E|𝒫| on Example 1, S = {S}, K = {K}"
        steps.append(Comparison(label, found, "=", mean_policies(S, K), "its formula"))
    for S in 16, 64:
        n = triple_count(example1(S))
        bound = _BELOW_E * 10 * n * 2
        for K, facts in (n, steps), (1, controls):
            label = f"that formula at S = {S}, K = {K}"
            facts.append(Comparison(label, mean_policies(S, K), "≤", bound, "2.718·10nH/σ"))
    return Enumeration(
        "A model whose noise can be listed has fewer policies than the bound, so it cannot break "
        "it. Two things are tested instead, with σ = 1. The proof's one probabilistic step is "
        "tested on every draw, at K = n and at the weight where all policies tie without noise. "
        "And a formula for E|𝒫| on Example 1, which is checked on every draw for small S, is held "
        "to the bound where there are far more policies than that.",
        steps,
        controls,
        meaning="After the noise, few policies are optimal at any weight, ordered or not.",
    )


def _on_the_tent(lab: Lab) -> Calculation:
    model, rng = tent(_TENT_HORIZON), Random(lab.seed)
    n = triple_count(model)
    bound = _BELOW_E * 10 * n * _TENT_HORIZON

    def perturbed() -> Model:
        noise = [[rng.randint(1, n) for _ in layer.actions] for layer in model.layers]
        return apply_noise(model, noise, v=Fraction(1, n), alpha=0)

    mean = Fraction(sum(count_policies(perturbed()) for _ in range(lab.trials)), lab.trials)
    label = f"the mean of |𝒫| over {lab.trials:,} draws"
    # Each stretch between two breakpoints has an optimal policy of its own.
    pieces = (check(model).breakpoint_count or 0) + 1
    return Calculation(
        f"The tent with H = {_TENT_HORIZON} has so many optimal policies that it would break the "
        "bound if the noise did nothing. They are counted exactly after each draw, with σ = 1 and "
        "K = n. The mean is a sample's, so it can block the verdict but earns none.",
        steps=[Comparison(label, mean, "≤", bound, "2.718·10nH/σ")],
        controls=[Comparison("|𝒫| with no noise, at least", pieces, "≤", bound, "2.718·10nH/σ")],
    )


def _algebra() -> Calculation:
    n, j, sigma = at_least(1), at_least(1), up_to(1)
    K = n * (j + 1 - up_to(1))  # so that j = ⌊K/n⌋
    eta = j * sigma / K
    return Calculation(
        "The algebra of the net lemma and of the theorem, for all values in their ranges.",
        steps=[
            *net_steps(),
            Inequality("j/K ≤ 1/n for j = ⌊K/n⌋", j / K, 1 / n),
            Inequality("η = jv is at most H, as the net lemma needs", eta, H),
            Inequality("5H/η ≤ 10nH/σ for K ≥ n", 5 * H / eta, 10 * n * H / sigma),
        ],
        controls=[Inequality("5H/η ≤ 9nH/σ", 5 * H / eta, 9 * n * H / sigma)],
    )


def _examine(lab: Lab) -> Finding:
    return Finding(
        "Let 𝒫 be the deterministic policies that, for some weight, are optimal at every (step, "
        "state). With m constraints, n triples, noise of at most σ = Kv ≤ 1 and K ≥ n, its mean "
        "size is at most e·(10nH/σ)ᵐ. Lemma 2 fails for m = 2, and this count takes its place.",
        [_listed(), _on_the_tent(lab), _algebra()],
    )


CLAIM = Claim("theoremB", "Theorem B: few policies are ever optimal", None, _examine, "theorem-b")
