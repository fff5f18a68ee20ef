"""Lemmas 12 and 13: the sets Λ(z, π) of the λ at which two actions tie under a fixed policy."""

import itertools
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from dataclasses import replace
from fractions import Fraction
from functools import partial
from typing import NamedTuple

from exactcmdp.model import Model, Row, build_model
from exactcmdp.policy import Policy
from proofs_checks import symbolic
from proofs_checks.draws import PRINTED, REPAIRED, UNPERTURBED, Draw, Setting
from proofs_checks.evidence import (
    Calculation,
    Enumeration,
    Evidence,
    Finding,
    Replay,
    Slip,
    Trials,
)
from proofs_checks.facts import Comparison
from proofs_checks.families import EXAMPLE_1, HALF, TIE_HEAVY, bandit
from proofs_checks.lab import NEVER, Check, Claim, Control, Lab, under_both_constants
from proofs_checks.noise import every_draw
from proofs_checks.symbolic import Identity
from proofs_checks.two_arms import EPSILON, rising_probability, sure_arms
from proofs_checks.values import action_values, deterministic_policies, random_policy

Z = tuple[int, str, str, str]  # (step, state, a¹, a²)
Pairing = Callable[[Sequence[str], int], Iterable[tuple[str, ...]]]

_FIRST_ARM = Policy({(1, "s"): "a1"})
_FORWARD, _BACKWARD = (1, "s", "a1", "a2"), (1, "s", "a2", "a1")
_SMALL_K = 6
_TWINS = bandit((1, 0), (1, 0))
_FORK = (
    *(Row("start", action, next={to: 1}, step=1) for action, to in (("a1", "x"), ("a2", "y"))),
    *(Row(s, a, x, x, step=2) for s, a, x in (("x", "a1", 1), ("x", "a2", 0), ("y", "a1", 0))),
)
_SMALL_MODELS = (  # each with its K
    ("three identical arms", bandit(*[(1, 0)] * 3), 4),
    ("three arms in a line", bandit((1, 1), (HALF, HALF), (0, 0)), 5),
    ("a fork of two steps", build_model(_FORK, horizon=2, initial="start", budget=HALF), 3),
)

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


ByPolicy = list[dict[Z, Gap]]  # the gaps of one perturbed model under each deterministic policy
Failing = Callable[[ByPolicy], Iterator[Hashable]]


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


def _meetings(first: dict[Z, Gap], second: dict[Z, Gap]) -> Iterator[tuple[Z, Z]]:
    """The z ≠ z′ for which Λ(z, π) meets Λ(z′, π′)."""
    ones, others = (
        [(z, gap.only_tie) for z, gap in x.items() if gap.always_ties or gap.only_tie is not None]
        for x in (first, second)
    )
    for (z, root), (other_z, other_root) in itertools.product(ones, others):
        if z != other_z and (root is None or other_root is None or root == other_root):
            yield z, other_z


def sets_meet(first: dict[Z, Gap], second: dict[Z, Gap]) -> bool:
    return any(_meetings(first, second))


def _lemma13_fails(pairing: Pairing, draw: Draw) -> bool:
    model = draw.perturbed_truth
    first, second = (gaps(model, random_policy(model, draw.rng), pairing) for _ in range(2))
    return sets_meet(first, second) or sets_meet(first, first)


def _gaps_of_every_draw(
    model: Model, setting: Setting, pairing: Pairing = itertools.combinations
) -> list[ByPolicy]:
    policies, chosen = deterministic_policies(model), setting.parameters(model, EPSILON)
    return [[gaps(drawn, x, pairing) for x in policies] for drawn in every_draw(model, chosen)]


def _lasting_ties(found: ByPolicy) -> Iterator[Hashable]:
    """The (π, z) for which Lemma 12 fails on one draw."""
    return ((i, z) for i, by_z in enumerate(found) for z, gap in by_z.items() if gap.always_ties)


def _shared_ties(found: ByPolicy) -> Iterator[Hashable]:
    """The (π, π′, z, z′) for which Lemma 13 fails on one draw."""
    pairs = itertools.product(enumerate(found), repeat=2)
    return ((i, j, met) for (i, one), (j, other) in pairs for met in _meetings(one, other))


def _worst_case(name: str, failing: Failing, draws: list[ByPolicy], K: int) -> Comparison:
    """The greatest failure probability over the lemma's policies and z, against its bound in K."""
    counts = Counter(case for found in draws for case in failing(found))
    worst, times = Fraction(max(counts.values(), default=0), len(draws)), _BOUND_TIMES_K[failing]
    return Comparison(f"failure probability {name}", worst, "≤", Fraction(times, K), f"{times}/K")


_BOUND_TIMES_K: dict[Failing, int] = {_lasting_ties: 1, _shared_ties: 2}


def _on_twins(name: str, failing: Failing, pairing: Pairing) -> Comparison:
    draws = _gaps_of_every_draw(_TWINS, replace(PRINTED, grid=_SMALL_K), pairing)
    return _worst_case(name, failing, draws, _SMALL_K)


def _every_noise(lab: Lab, failing: Failing, setting: Setting) -> list[Evidence]:
    steps = [
        _worst_case(
            f"on {name} at K = {K}",
            failing,
            lab.once(_gaps_of_every_draw, model, replace(setting, grid=K)),
            K,
        )
        for name, model, K in _SMALL_MODELS
    ]
    _, triplets, K = _SMALL_MODELS[0]
    silent = _gaps_of_every_draw(triplets, replace(setting, grid=K, noise=False))
    enumeration = Enumeration(
        "No trials reach the rate claimed, but it is a bound in K. So every draw of the noise is "
        "checked at a small K, for every policy and every z. Each figure is the worst of those.",
        steps,
        controls=[_worst_case("on three identical arms, with v = 0", failing, silent, K)],
    )
    times = _BOUND_TIMES_K[failing]
    claimed = times * symbolic.delta / (2 * symbolic.Z_size**2 * symbolic.policy_count**2)
    name = f"δ/({'2' * (times == 1)}|Z|²|Π|²)"
    in_K = Calculation(
        "The rate claimed, in terms of the paper's K.",
        steps=[Identity(f"{name} = {times}/K", claimed, times / symbolic.grid)],
        controls=[Identity(f"{name} = {times + 1}/K", claimed, (times + 1) / symbolic.grid)],
    )
    return [enumeration, in_K]


def _search(lab: Lab, tested: str, fails: Check, setting: Setting, *controls: Control) -> Trials:
    setup = (
        f"Each trial perturbs a model with the full K, {tested}. The rate claimed is far below "
        "one in a million, so no failure is allowed."
    )
    unperturbed = Control("no perturbation", EXAMPLE_1, UNPERTURBED)
    return lab.experiment(setup, fails, TIE_HEAVY, setting, unperturbed, *controls, allowed=NEVER)


def _lemma12(statement: str, setting: Setting, lab: Lab) -> Finding:
    fails = partial(_lemma12_fails, itertools.combinations)
    search = _search(lab, "draws a policy and tests every z", fails, setting)
    evidence = [search, *_every_noise(lab, _lasting_ties, setting)]
    slip = Slip(
        "The paper's Z also holds a¹ = a², which always ties; its proof treats the two actions' "
        f"noises as independent. Every draw is checked on two identical arms at K = {_SMALL_K}.",
        premises=[],
        conclusion=_on_twins(
            "with a¹ = a²", _lasting_ties, itertools.combinations_with_replacement
        ),
        control=_on_twins("with a¹ ≠ a²", _lasting_ties, itertools.combinations),
        meaning="The paper does not say that the two actions differ.",
    )
    return Finding(statement, [*evidence, slip] if setting == PRINTED else evidence)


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
    unordered = _gaps_of_every_draw(arms.true, replace(PRINTED, grid=_SMALL_K))
    script = _REPLAY.format(K=K, v=arms.chosen.v, probability=probability, allowed=allowed)
    slip = Slip(
        "The paper's Z holds each pair of actions in both orders; its proof takes z₁ to have an "
        "action that z₂ lacks. On the arms (1, 1) and (0, 0), with ε = 1/20, let z₂ be z₁ with its "
        "actions swapped. Their two sets are the same single λ, in all K² draws.",
        premises=[],
        conclusion=Comparison("failure probability", probability, "≤", allowed, "δ/(|Z|²|Π|²)"),
        control=_worst_case(
            f"with unordered pairs at K = {_SMALL_K}", _shared_ties, unordered, _SMALL_K
        ),
        replay=Replay.of("lemma13", script, true=arms.true),
        meaning="The paper does not say that a pair of actions is unordered.",
    )
    return Finding(
        "Fix two policies and two different z = (state, step, a¹, a²). Except with probability "
        "δ/(|Z|²|Π|²), no λ is a tie of the first z under one policy and of the second under the "
        "other. As in the lemma's proof, each z holds an unordered pair of different actions.",
        [*_every_noise(lab, _shared_ties, PRINTED), slip],
    )


def _lemma13_repaired(lab: Lab) -> Finding:
    fails = partial(_lemma13_fails, itertools.combinations)
    ordered = partial(_lemma13_fails, itertools.permutations)
    tested = "draws two policies and tests every two z, also with one policy twice"
    control = Control("ordered pairs", EXAMPLE_1, REPAIRED, ordered)
    return Finding(
        "The same, with unordered pairs stated and the repaired constants.",
        [
            _search(lab, tested, fails, REPAIRED, control),
            *_every_noise(lab, _shared_ties, REPAIRED),
        ],
    )


CLAIMS = (
    under_both_constants(
        "lemma12",
        "Lemma 12: two actions tie at one λ at most",
        _lemma12,
        "Fix a policy and a z = (state, step, a¹, a²). Except with probability "
        "δ/(2|Z|²|Π|²), the two actions have the same Q-value at one λ at most. As in the "
        "lemma's proof, they are different actions.",
        "The same, with a¹ ≠ a² stated and the repaired constants.",
    ),
    Claim("lemma13", "Lemma 13: two ties never share a λ", _lemma13_printed, _lemma13_repaired),
)
