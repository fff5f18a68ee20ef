"""The tools behind Theorems A to D. test_audit.py runs the claims themselves."""

import itertools
import math
from dataclasses import replace
from fractions import Fraction

import pytest
import sympy
from hypothesis import given, settings
from hypothesis import strategies as st

from exactcmdp import InputError, check, optimal_at
from exactcmdp.breakpoints.cells.cell_frontier import cell_frontier
from exactcmdp.examples import example1
from exactcmdp.learning.constants import parameters
from exactcmdp.learning.perturbation import apply_noise
from exactcmdp.strategies import models
from proofs_checks.noise import every_draw, probability
from proofs_checks.theorems import failure_probability, least_grid, theorem_a, theorem_b, theorem_d
from proofs_checks.theorems.algebra import Inequality, at_least, up_to
from proofs_checks.theorems.tiny import TWO_STEPS, mean_over_noise
from tests.breakpoints.weights.enumeration import case, dot
from tests.support import action_table, value_vectors


def distinct_by_listing(S, K):
    """The chance of S distinct differences, from every sequence of them."""
    differences = itertools.permutations(range(1 - K, K), S)
    return Fraction(sum(math.prod(K - abs(d) for d in ds) for ds in differences), K ** (2 * S))


@pytest.mark.parametrize(("S", "K"), [(1, 1), (1, 5), (2, 17), (3, 5), (4, 8), (5, 3), (6, 3)])
def test_the_failure_probability_on_example_1(S, K):
    assert failure_probability(S, K) == 1 - (1 - Fraction(1, K)) * distinct_by_listing(S, K)


@pytest.mark.parametrize("delta", [Fraction(1, 2), Fraction(1, 10)])
@pytest.mark.parametrize("S", [2, 3, 8])
def test_bisection_finds_the_first_grid_that_will_do(S, delta):
    first = next(K for K in itertools.count(1) if failure_probability(S, K) <= delta)
    assert least_grid(S, delta) == first
    assert first >= S * (S - 1) / (4 * -math.log(1 - delta))


def test_a_rate_of_zero_is_refused():
    with pytest.raises(InputError, match="delta: 0 is not strictly between"):
        least_grid(4, 0)


def test_draws_up_to_shifts_stand_for_all_draws():
    chosen = replace(parameters(example1(2)), K=3, v=Fraction(1, 3), alpha=0)
    swept = probability(lambda m: not check(m).lemma1.holds, every_draw(TWO_STEPS, chosen))
    assert 0 < mean_over_noise(theorem_a.exceeds, TWO_STEPS, 3, 1) == swept


def test_the_mean_number_of_policies_without_noise():
    assert theorem_b.mean_policies(5, 1) == 2 * 2**5 == theorem_b.count_policies(example1(5))


@settings(max_examples=30)
@given(models(constraints=st.integers(1, 3)), st.sampled_from([1, Fraction(1, 2), Fraction(1, 9)]))
def test_the_net_lemma(model, eta):
    m, table = len(model.constraints), action_table(model)
    M = (m + 1) * model.horizon // (2 * eta) + 1
    assert math.comb(M + m, m) <= Fraction(5 * model.horizon, eta) ** m
    for weight in sorted({w for cell in cell_frontier(model).cells for w in cell.vertices})[::5]:
        counts = [math.floor(x * M) for x in weight]
        for i in sorted(range(m + 1), key=lambda i: -(weight[i] * M % 1))[: M - sum(counts)]:
            counts[i] += 1
        point = [Fraction(count, M) for count in counts]
        signed = [point[0], *(-x for x in point[1:])]
        values = value_vectors(table, optimal_at(model, point).policy)
        V = {pair: dot(signed, totals) for pair, totals in values.items()}
        for (step, state), actions in optimal_at(model, weight).actions.items():
            for payoffs, moves in map(table[step, state].get, actions):
                Q = dot(signed, payoffs) + sum(p * V[step + 1, s] for s, p in moves.items())
                assert V[step, state] - Q < eta


def test_no_small_noise_mends_lemma_2_for_two_constraints():
    for noise in itertools.product([0, 1], repeat=4):
        result = check(apply_noise(case("crossing"), [noise], v="1/8", alpha=0))
        assert [result.reward_is_chain, *result.cost_is_chain.values()] == [False] * 3


def test_the_samples_of_theorem_d():
    model = example1(4)
    # Δ = 1/160, n = 10 and H = 2.
    expected = 16 * 160**2 * math.log(4 * 10 * (20 * 4 * 4 * 160 + 2) * 10)
    found = theorem_d.samples_needed(model, parameters(model, constants="sharp"))
    assert found == math.ceil(expected)


def test_an_inequality_is_shown_only_if_it_holds_throughout():
    x, H = up_to(1), at_least(1)
    assert Inequality("", x**2, x * H).holds and Inequality("", 1, 1).holds
    for left, right in [(x, x**2), (H, 10**9), (sympy.Rational(1, 10**9), x), (0, 1 / (H - 2))]:
        assert not Inequality("", left, right).holds
    with pytest.raises(ValueError, match="may be negative"):
        assert Inequality("", 0, sympy.Symbol("y")).holds
