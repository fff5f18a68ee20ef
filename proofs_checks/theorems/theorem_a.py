"""Theorem A: a polynomial K gives Lemma 1, for any number of constraints."""

import math
from dataclasses import replace
from fractions import Fraction
from itertools import pairwise

import sympy

from exactcmdp.breakpoints.cells.subdivision import Subdivision
from exactcmdp.examples import example1
from exactcmdp.learning.formulas import triple_count
from exactcmdp.model import Model
from proofs_checks import symbolic
from proofs_checks.draws import Draw, Setting
from proofs_checks.evidence import Calculation, Enumeration, Finding
from proofs_checks.facts import Comparison
from proofs_checks.families import EXAMPLE_1, LEVEL
from proofs_checks.lab import Claim, Control, Lab
from proofs_checks.symbolic import Identity
from proofs_checks.theorems.algebra import ONE, H, Inequality, at_least, positive, up_to
from proofs_checks.theorems.least_grid import failure_probability
from proofs_checks.theorems.tiny import FOUR_ARMS, THREE_ARMS, TWINS, TWO_STEPS, mean_over_noise

SHARP = Setting("sharp")

# Models whose every draw is listed, each with a K at which the theorem's bound is below 1.
_LISTED = (
    ("three arms", THREE_ARMS, 12),
    ("two steps", TWO_STEPS, 5),
    ("four arms and two constraints", FOUR_ARMS, 5),
)


def exceeds(model: Model) -> bool:
    """Whether some weight has more than m extra optimal actions."""
    cells = Subdivision(model)
    return max(map(cells.excess, cells.corners)) > len(model.constraints)


def stated_bound(model: Model, K: int, sigma: Fraction | int) -> Fraction:
    n, m, H = triple_count(model), len(model.constraints), model.horizon
    policies = model.action_count ** (model.state_count * H)
    return math.comb(n, m + 1) * min(Fraction(5 * H, sigma) ** m, Fraction(policies)) / K


def counted_bound(model: Model, K: int) -> Fraction:
    """The second bound before it is rounded up: 1/K for each policy and m + 1 unplayed triples."""
    sizes = [end - start for layer in model.layers for start, end in pairwise(layer.starts)]
    unplayed = math.comb(sum(sizes) - len(sizes), len(model.constraints) + 1)
    return Fraction(math.prod(sizes) * unplayed, K)


def _listed() -> Enumeration:
    steps, controls = [], []
    for name, model, K in _LISTED:
        found, bound = mean_over_noise(exceeds, model, K, 1), counted_bound(model, K)
        label = f"failure probability, {name}, K = {K}"
        steps.append(Comparison(label, found, "≤", bound, "the proof's count"))
        if (stated := stated_bound(model, K, 1)) < 1:
            steps.append(Comparison(label, found, "≤", stated, "the stated bound"))
        controls.append(Comparison(f"{name}, with no noise", int(exceeds(model)), "≤", bound))
    for S, K in (2, 3), (3, 2):
        found, formula = mean_over_noise(exceeds, example1(S), K, 1), failure_probability(S, K)
        label = f"failure probability, Example 1, S = {S}, K = {K}"
        steps.append(Comparison(label, found, "=", formula, "its formula"))
    for S, K in (4, 1000), (64, 10**6):
        label = f"that formula at S = {S}, K = {K:,}"
        bound = Fraction(triple_count(example1(S)) ** 2 * 2, K)
        steps.append(Comparison(label, failure_probability(S, K), "≤", bound, "n²H/(σK)"))
    return Enumeration(
        "Every draw of the noise is listed, with σ = 1, and the cells of each are found exactly. "
        "The stated bound is mostly above 1 at so small a K. So the sharper one that the proof "
        "gives is tested too: 1/K for each policy and each m + 1 triples that it does not play.",
        steps,
        controls,
    )


def net_steps() -> list[Inequality | Identity]:
    """The algebra of the net lemma, which Theorem B uses too."""
    m, eta, part = at_least(1), up_to(H), up_to(1)
    M = (m + 1) * H / (2 * eta) + part  # a floor plus 1
    raised, lowered = positive(), positive()  # how many entries are rounded up, and down
    entries, k = raised + lowered, positive()
    return [
        Identity(
            "rounding a entries up and b down: 2ab/(a + b) is (a + b)/2 less a square",
            2 * raised * lowered / entries,
            entries / 2 - (raised - lowered) ** 2 / (2 * entries),
        ),
        Inequality("the gap: H(m + 1)/(2M) ≤ η", H * (m + 1) / (2 * M), eta),
        Inequality("M + m ≤ 3(m + 1)H/(2η) for η ≤ H", M + m, 3 * (m + 1) * H / (2 * eta)),
        Identity(
            "(k + 1)ᵏ/k! is (1 + 1/k)ᵏ times the term before it, and so at most eᵏ",
            (k + 1) ** k / sympy.gamma(k + 1),
            ((k + 1) / k) ** k * k ** (k - 1) / sympy.gamma(k),
        ),
        Inequality("3e/2 ≤ 5", 3 * sympy.E / 2, 5),
    ]


def _algebra() -> Calculation:
    n, K, sigma, m = at_least(2), at_least(2), up_to(1), positive()
    pairs = n * (n - 1) / 2 * (H * K / sigma + 2) / K**2
    s = symbolic
    size, levels, noise = positive(), positive(), positive()
    return Calculation(
        "The algebra of the net lemma and of the theorem, for all values in their ranges. The "
        "steps about probabilities are left to the formal proof.",
        steps=[
            *net_steps(),
            Identity(
                "(5HK/σ)ᵐ net points, times K^−(m+1), is (5H/σ)ᵐ/K",
                (5 * size * levels / noise) ** m / levels ** (m + 1),
                (5 * size / noise) ** m / levels,
            ),
            Inequality("C(n, 2)(HK/σ + 2)/K² ≤ n²H/(σK) for K ≥ 2", pairs, n**2 * H / (sigma * K)),
            Identity(
                "with the repaired σ, n²H/(σδ) is 1000S²A²H⁴/(ζεδ) at n = SAH",
                (s.S * s.A * s.H) ** 2 * s.H / (s.K * s.repaired_v * s.delta),
                1000 * s.S**2 * s.A**2 * s.H**4 / (s.zeta * s.epsilon * s.delta),
            ),
        ],
        controls=[
            Inequality("the same with n²H/(2σK)", pairs, n**2 * H / (2 * sigma * K)),
            Inequality("3e/2 ≤ 4", 3 * sympy.E / 2, 4 * ONE),
        ],
    )


def _fails(draw: Draw) -> bool:
    return exceeds(draw.perturbed_truth)


def _examine(lab: Lab) -> Finding:
    trials = lab.experiment(
        "Each trial perturbs a model with the sharp constants, whose K is the theorem's, and finds "
        "the greatest excess over all weights exactly.",
        _fails,
        (LEVEL, TWINS),
        SHARP,
        Control("K = 2", EXAMPLE_1, replace(SHARP, grid=2)),
        Control("no noise", TWINS, replace(SHARP, noise=False)),
        meaning="A polynomial K is enough for Lemma 1, with any number of constraints.",
    )
    return Finding(
        "With m constraints, n triples and noise of at most σ = Kv ≤ 1, the probability that some "
        "weight has more than m extra optimal actions is at most "
        "C(n, m + 1)·min{(5H/σ)ᵐ, A^(SH)}/K. For m = 1 and K ≥ 2 it is also at most n²H/(σK).",
        [trials, _listed(), _algebra()],
    )


CLAIM = Claim("theoremA", "Theorem A: a polynomial K suffices", None, _examine, "theorem-a")
