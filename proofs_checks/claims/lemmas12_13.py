"""Lemmas 12 and 13: the sets Λ(z, π) of the λ at which two actions tie under a fixed policy."""

import itertools
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from fractions import Fraction
from functools import partial
from typing import NamedTuple

from exactcmdp.model import Model
from exactcmdp.policy import Policy
from proofs_checks import noise, symbolic
from proofs_checks.draws import PRINTED, REPAIRED, UNPERTURBED, Draw, Setting
from proofs_checks.evidence import Calculation, Counterexample, Finding, Replay, Trials
from proofs_checks.facts import Comparison
from proofs_checks.families import EXAMPLE_1, TIE_HEAVY, bandit
from proofs_checks.lab import NEVER, Check, Claim, Control, Lab, under_both_constants
from proofs_checks.symbolic import Identity
from proofs_checks.two_arms import EPSILON, rising_probability, sure_arms
from proofs_checks.values import action_values, random_policy

Z = tuple[int, str, str, str]  # (step, state, a¹, a²)
Pairing = Callable[[Sequence[str], int], Iterable[tuple[str, ...]]]

_FIRST_ARM = Policy({(1, "s"): "a1"})
_FORWARD, _BACKWARD = (1, "s", "a1", "a2"), (1, "s", "a2", "a1")
_SMALL_K = 6

_REPLAY = """\
# z = (s, 1, a1, a2) and z′ = (s, 1, a2, a1) are two elements of Z, and one tie.
for seed in range(20):
    model = exactcmdp.perturb(true, epsilon="1/20", constants="printed", seed=seed)
    (point,) = exactcmdp.frontier(model).breakpoints
    assert point.ties[0].actions == ("a1", "a2")

# It is at λ = (1 − ς₁ + ς₂)/2, which no draw moves out of [0, 1].
K, v = {K}, Fraction("{v}")
met = sum(K - abs(d) for d in range(1 - K, K) if 0 <= (1 + d * v) / 2 <= 1)
print("failure probability:", Fraction(met, K**2))
assert Fraction(met, K**2) == Fraction("{probability}") > Fraction("{allowed}")
"""


class Gap(NamedTuple):
    """Q(a¹) − Q(a²) for the reward λR − (1−λ)C is slope·λ + offset."""

    slope: Fraction
    offset: Fraction

    @property
    def always_ties(self) -> bool:
        return not self.slope and not self.offset

    @property
    def only_tie(self) -> Fraction | None:
        root = -self.offset / self.slope if self.slope else None
        return root if root is not None and 0 <= root <= 1 else None


def gaps(model: Model, policy: Policy, pairing: Pairing = itertools.combinations) -> dict[Z, Gap]:
    found = {}
    for (step, state), q in action_values(model, policy).items():
        for one, other in pairing(list(q), 2):
            reward, cost = (x - y for x, y in zip(q[one], q[other], strict=True))
            found[step, state, one, other] = Gap(reward + cost, -cost)
    return found


def _lemma12_fails(pairing: Pairing, draw: Draw) -> bool:
    model = draw.perturbed_truth
    found = gaps(model, random_policy(model, draw.rng), pairing)
    return any(gap.always_ties for gap in found.values())


def sets_meet(first: dict[Z, Gap], second: dict[Z, Gap]) -> bool:
    """Whether Λ(z, π) meets Λ(z′, π′) for some z ≠ z′."""
    ones, others = (
        [(z, gap.only_tie) for z, gap in x.items() if gap.always_ties or gap.only_tie is not None]
        for x in (first, second)
    )
    return any(
        z != other_z and (root is None or other_root is None or root == other_root)
        for (z, root), (other_z, other_root) in itertools.product(ones, others)
    )


def _lemma13_fails(pairing: Pairing, draw: Draw) -> bool:
    model = draw.perturbed_truth
    first, second = (gaps(model, random_policy(model, draw.rng), pairing) for _ in range(2))
    return sets_meet(first, second) or sets_meet(first, first)


def _on_small_grid(arms: Model, event: Callable[[Model], bool]) -> Fraction:
    """A probability over every draw of the noise."""
    chosen = replace(PRINTED, grid=_SMALL_K).parameters(arms, EPSILON)
    return noise.probability(event, noise.every_draw(arms, chosen))


def _one_in_K() -> Calculation:
    def probability(z: Z) -> Fraction:
        pairing = itertools.combinations_with_replacement
        twins = bandit((1, 0), (1, 0))
        return _on_small_grid(twins, lambda model: gaps(model, _FIRST_ARM, pairing)[z].always_ties)

    claimed = symbolic.delta / (2 * symbolic.Z_size**2 * symbolic.policy_count**2)
    limit = Fraction(1, _SMALL_K)
    return Calculation(
        f"The failure probability claimed is 1/K. Two identical arms attain it; every draw is "
        f"checked at K = {_SMALL_K}.",
        steps=[
            Identity("δ/(2|Z|²|Π|²) = 1/K", claimed, 1 / symbolic.grid),
            Comparison("failure probability", probability(_FORWARD), "=", limit, "1/K"),
        ],
        controls=[Comparison("with a¹ = a²", probability((1, "s", "a1", "a1")), "≤", limit, "1/K")],
    )


def _trials(lab: Lab, tested: str, fails: Check, setting: Setting, *controls: Control) -> Trials:
    setup = (
        f"Each trial perturbs a model, {tested}. The rate claimed is far below one in a million, "
        "so no failure is allowed."
    )
    unperturbed = Control("no perturbation", EXAMPLE_1, UNPERTURBED)
    return lab.experiment(setup, fails, TIE_HEAVY, setting, unperturbed, *controls, allowed=NEVER)


def _lemma12(statement: str, setting: Setting, lab: Lab) -> Finding:
    fails = partial(_lemma12_fails, itertools.combinations)
    trials = _trials(lab, "draws a policy and tests every z", fails, setting)
    return Finding(statement, [trials, _one_in_K()] if setting == PRINTED else [trials])


def _lemma13_printed(lab: Lab) -> Finding:
    arms = lab.once(sure_arms, PRINTED)
    K = arms.chosen.K

    def both_tie_above(level: int, strictly: bool, k1: int, k2: int) -> bool:
        # The tie moves up with ς₂ and down with ς₁, so k₁ is counted from the top.
        found = gaps(arms.perturbed(K + 1 - k1, k2), _FIRST_ARM, itertools.permutations)
        root, other = (-found[z].offset / found[z].slope for z in (_FORWARD, _BACKWARD))
        return root == other and (root > level if strictly else root >= level)

    probability = rising_probability(partial(both_tie_above, 0, False), K)
    probability -= rising_probability(partial(both_tie_above, 1, True), K)
    allowed = Fraction(2, K)
    unordered = _on_small_grid(arms.true, lambda m: sets_meet(*[gaps(m, _FIRST_ARM)] * 2))
    script = _REPLAY.format(K=K, v=arms.chosen.v, probability=probability, allowed=allowed)
    witness = Counterexample(
        "One state and one step, with the arms (1, 1) and (0, 0), ε = 1/20 and δ = 1/10. Let z₂ be "
        "z₁ with its two actions swapped. They are different elements of Z, and their two sets are "
        "the same single λ. The probability is over all K² draws.",
        premises=[],
        conclusion=Comparison("failure probability", probability, "≤", allowed, "δ/(|Z|²|Π|²)"),
        control=Comparison(f"with unordered pairs, at K = {_SMALL_K}", unordered, "≤", allowed),
        replay=Replay.of("lemma13", script, true=arms.true),
    )
    return Finding(
        "Fix two policies and two different z = (state, step, a¹, a²). Except with probability "
        "δ/(|Z|²|Π|²), no λ is a tie of the first z under one policy and of the second under the "
        "other.",
        [witness],
    )


def _lemma13_repaired(lab: Lab) -> Finding:
    fails = partial(_lemma13_fails, itertools.combinations)
    ordered = partial(_lemma13_fails, itertools.permutations)
    tested = "draws two policies and tests every two z, also with one policy twice"
    control = Control("ordered pairs", EXAMPLE_1, REPAIRED, ordered)
    return Finding(
        "The same where each z holds an unordered pair of different actions. Lemmas 1 and 11 need "
        "no more.",
        [_trials(lab, tested, fails, REPAIRED, control)],
    )


CLAIMS = (
    under_both_constants(
        "lemma12",
        "Lemma 12: two actions tie at one λ at most",
        _lemma12,
        "Fix a policy and a z = (state, step, a¹, a²). Except with probability "
        "δ/(2|Z|²|Π|²), the two actions have the same Q-value at one λ at most. We read “two "
        "actions” as two different ones: the paper's Z also holds a¹ = a², which ties always.",
        "The same, with a¹ ≠ a² stated and the repaired constants.",
    ),
    Claim("lemma13", "Lemma 13: two ties never share a λ", _lemma13_printed, _lemma13_repaired),
)
