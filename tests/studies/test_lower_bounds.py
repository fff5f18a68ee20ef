import itertools
import math
import random
from fractions import Fraction

import pytest
from flint import arb, ctx, fmpq

from exactcmdp import Row, build_model, check
from exactcmdp.examples import ladder, tent
from exactcmdp.learning.constants import parameters
from exactcmdp.learning.formulas import Targets
from exactcmdp.learning.perturbation import apply_noise
from exactcmdp.studies.samples import lower_bounds


def targets(zeta, epsilon, delta):
    return Targets(fmpq(epsilon), fmpq(delta), fmpq(zeta))


@pytest.mark.parametrize(
    ("H", "given", "D", "coin", "ladder"),
    [
        (2, ("1/4", "1/10", "1/10"), "1/38", 2_371, None),
        (4, ("1/4", "1/4", "1/10"), "1/15", 3_325, 4),
        (8, ("1/16", "1/10", "1/10"), "1/158", 2_009_011, 8_471),
        (8, ("1/4", "1/2", "1/100"), "2/15", 14_915, 35),
        (16, ("1/4", "1/10", "1/10"), "4/159", 583_887, 5_597),
        (2048, ("1/4", "1/10", "1/10"), "512/20479", 11_009_952_019, 15_017_898_497),
    ],
)
def test_the_bounds_are_those_that_other_code_computed(H, given, D, coin, ladder):
    wanted = targets(*given)
    assert lower_bounds.tolerance(H, wanted.epsilon, wanted.zeta) == fmpq(D)
    assert lower_bounds.coin_samples(H, wanted) == coin
    assert lower_bounds.ladder_samples(H, wanted) == ladder
    assert lower_bounds.worst_case_samples(H, wanted) == max(coin, ladder or 0)


@pytest.mark.parametrize(
    ("H", "given"),
    [(1, ("1/4", "1/10", "1/10")), (8, ("1/4", "8", "1/10")), (8, ("1/4", "1/10", "1/2"))],
)
def test_there_is_no_bound_outside_the_theorems_premises(H, given):
    assert lower_bounds.worst_case_samples(H, targets(*given)) is None


def test_only_the_ladder_has_a_large_slater_number():
    wanted = targets("1/2", "1/10", "1/10")
    assert lower_bounds.coin_samples(8, wanted) is None and lower_bounds.ladder_samples(8, wanted)


@pytest.mark.parametrize("k", [1, 2, 7, 40, 301])
@pytest.mark.parametrize("gamma", [fmpq(0), fmpq(1, 30), fmpq(1, 2)])
def test_the_ball_holds_the_binomial_sum(k, gamma):
    p = (1 + gamma) / 2
    chances = [math.comb(k, i) * p**i * (1 - p) ** (k - i) for i in range(k + 1)]
    exact = sum(chances[: (k + 1) // 2]) + (0 if k % 2 else chances[k // 2] / 2)
    with ctx.workprec(256):
        ball = lower_bounds.majority_error(k, gamma)
        assert ball.overlaps(arb(exact)) and ball.rad() < 2.0**-120


def test_theorem_c_on_the_ladder():
    found = [parameters(ladder(horizon=H), constants="sharp").N for H in (8, 16, 32, 64)]
    assert found == pytest.approx([6.74e8, 6.00e9, 5.28e10, 4.60e11], rel=1e-3)


def twins_on_the_tent(k):
    """The model of docs/sample-bounds.md in which no polynomial K serves every σ."""
    half, H = Fraction(1, 2), k + 2
    rows = [row._replace(step=row.step + 2) for row in tent(k).rows()]
    for twin in "pq":
        rows.append(Row("start", twin, half, half, {twin: 1}, 1))
        for j, target in itertools.product(range(1, k + 1), "uw"):
            moves = {target: Fraction(1, j), twin: 1 - Fraction(1, j)}
            rows.append(Row(twin, target, half, half, moves, H - j))
    return build_model(rows, horizon=H, initial="start")


def test_a_tiny_noise_leaves_two_ties_wherever_some_pattern_cancels():
    k, K, rng, cancelled = 3, 8, random.Random(0), 0
    model = twins_on_the_tent(k)
    for _ in range(60):
        noise = [[rng.randint(1, K) for _ in layer.actions] for layer in model.layers]
        at = {
            (h, layer.states[layer.state_of[row]], action): noise[h - 1][row]
            for h, layer in enumerate(model.layers, start=1)
            for row, action in enumerate(layer.actions)
        }
        terms = [
            [j * (at[k + 2 - j, "p", a] - at[k + 2 - j, "q", a]) for a in "uw"]
            for j in range(1, k + 1)
        ]
        if k * (at[1, "start", "q"] - at[1, "start", "p"]) in map(sum, itertools.product(*terms)):
            cancelled += 1
            noisy = apply_noise(model, noise, v=Fraction(1, 4**k * (k + 2) * K), alpha=0)
            assert not check(noisy).lemma1.holds
    assert cancelled >= 60 / (k * (k + 3))
