"""The parts that the claims compute with, against answers found another way."""

import itertools
import math
import random
from dataclasses import replace
from fractions import Fraction

import pytest
from hypothesis import given
from scipy.stats import binom

import proofs_checks
from exactcmdp.arithmetic.rationals import Rational
from exactcmdp.examples import example1
from exactcmdp.learning.constants import parameters
from exactcmdp.policy import Policy
from exactcmdp.strategies import models
from exactcmdp.trials import Runner
from proofs_checks import symbolic, ties
from proofs_checks.claims import lemma9, lemmas12_13, theta
from proofs_checks.draws import PRINTED
from proofs_checks.families import TIE_HEAVY, bandit, per_model
from proofs_checks.lab import Lab, on_each
from proofs_checks.two_arms import NoisyArms, rising_probability
from proofs_checks.values import action_values, largest_gap, optimal_policies
from tests import support


def all_values(model):
    table = support.action_table(model)
    return [(p, support.value_vectors(table, p)) for p in support.deterministic_policies(table)]


SMALL = models(states=2, actions=2, horizon=2)


@pytest.mark.parametrize("K", [1, 2, 3, 10, 33])
def test_the_staircase_counts_any_rising_event(K):
    rng = random.Random(K)
    for _ in range(30):
        corners = [(rng.randint(1, K + 1), rng.randint(1, K + 1)) for _ in range(rng.randint(0, 5))]

        def event(k1, k2, corners=corners):
            assert 1 <= k1 <= K and 1 <= k2 <= K
            return any(k1 >= a and k2 >= b for a, b in corners)

        count = sum(event(*k) for k in itertools.product(range(1, K + 1), repeat=2))
        assert rising_probability(event, K) == Fraction(count, K * K)


@pytest.mark.parametrize("estimated_cost", ["0", "1/2", "3/4", "0.8125", "1"])
def test_a_bandits_failure_probability_is_that_of_solving_every_draw(estimated_cost):
    true, K = bandit((1, Fraction(3, 4)), (0, 0)), 9
    chosen = replace(PRINTED, grid=K).parameters(true, Fraction(1, 20))
    arms = NoisyArms(true, chosen, bandit((1, Fraction(estimated_cost)), (0, 0)))
    outcomes = [arms.run(*k).grade for k in itertools.product(range(1, K + 1), repeat=2)]
    enough = Fraction(2, 3) - Fraction(1, 20)
    bad = sum(g.costs[0] > Fraction(1, 2) or g.value < enough for g in outcomes)
    assert arms.failure_probability() == Fraction(bad, K * K)


@given(models())
def test_action_values_are_those_of_changing_one_action(model):
    table = support.action_table(model)
    policy = next(support.deterministic_policies(table))
    for pair, by_action in action_values(model, Policy(policy)).items():
        for action, q in by_action.items():
            assert q == support.value_vectors(table, policy | {pair: {action: 1}})[pair]


def crossings(points):
    """0, 1 and every λ at which two (reward, cost) points have the same λ-reward."""
    found = {Fraction(0), Fraction(1)}
    for (r1, c1), (r2, c2) in itertools.combinations(set(points), 2):
        if (slope := r1 - r2 + c1 - c2) and 0 < (c1 - c2) / slope < 1:
            found.add(Fraction(c1 - c2) / slope)
    return found


@given(SMALL)
def test_optimal_policies_and_ties_match_enumeration(model):
    policies = all_values(model)
    pairs = sorted(policies[0][0])
    expected, most_tied = set(), 0
    for x in set().union(*(crossings(values[pair] for _, values in policies) for pair in pairs)):
        scores = [[x * v[pair][0] - (1 - x) * v[pair][1] for pair in pairs] for _, v in policies]
        best = [max(column) for column in zip(*scores, strict=True)]
        optimal = {
            tuple(next(iter(policy[pair])) for pair in pairs)
            for (policy, _), score in zip(policies, scores, strict=True)
            if score == best
        }
        expected |= optimal
        tied = sum(len(set(actions)) > 1 for actions in zip(*optimal, strict=True))
        most_tied = max(most_tied, tied)
    found = [tuple(next(iter(p[pair])) for pair in pairs) for p in optimal_policies(model)]
    assert sorted(found) == sorted(expected)
    assert ties.most_tied_pairs(model) == most_tied


@given(SMALL, SMALL)
def test_the_largest_gap_matches_enumeration(first, second):
    pair = first, second
    points = [[support.from_start(m, values) for _, values in all_values(m)] for m in pair]

    def gap(x):
        one, other = (max(x * r - (1 - x) * c for r, c in cloud) for cloud in points)
        return abs(one - other)

    assert largest_gap(*pair) == max(map(gap, crossings(points[0]) | crossings(points[1])))


def test_tie_sets_meet_only_at_a_shared_lambda():
    def meet(*arms):
        found = lemmas12_13.gaps(bandit(*arms), Policy({(1, "s"): "a1"}))
        return lemmas12_13.sets_meet(found, found)

    assert meet((1, 1), ("1/2", "1/2"), (0, 0))  # all three tie at 1/2
    assert not meet((1, 1), ("2/3", "1/2"), (0, 0))
    assert meet((1, 1), (1, 1), (0, 0))
    assert not meet((1, 0), (1, 0), (0, 1))  # the twins always tie, but no other pair ever does


@pytest.mark.parametrize(("n", "p", "linear"), [(400, "1/2", "7/3"), (20, "1/100", "0")])
def test_lemma9s_finite_sum_matches_scipy(n, p, linear):
    p, linear, delta = Fraction(p), Fraction(linear), Fraction(1, 2)
    rate = math.log(2 / delta) / (n - 1)
    expected = sum(
        binom.pmf(k, n, float(p))
        for k in range(n + 1)
        if abs(k / n - p) > math.sqrt(2 * k * (n - k) / n**2 * rate) + linear * rate
    )
    assert expected > 0.01
    assert float(lemma9.coin_failure_probability(linear, n, p, delta)) == pytest.approx(expected)


@pytest.mark.parametrize(("constants", "delta"), [("printed", "1/10"), ("repaired", "1/30")])
def test_the_formulas_that_sympy_checks_are_the_ones_that_the_toolkit_runs(constants, delta):
    chosen = parameters(example1(3), epsilon="1/1000", zeta="1/7", constants=constants)
    s = symbolic
    values = {s.S: 3, s.A: 2, s.H: 2, s.K: chosen.K, s.delta: Fraction(delta), s.L: 1}
    values |= {s.epsilon: Fraction(1, 1000), s.zeta: Fraction(1, 7)}
    N, v = (s.printed_N, s.printed_v) if constants == "printed" else (s.repaired_N, s.repaired_v)
    assert (chosen.K, chosen.v) == (s.at(s.grid, values), s.at(v, values))
    assert chosen.delta1 == s.at(s.delta1, values)
    assert chosen.budget == Fraction(1, 2) - s.at(s.epsilon3, values)
    assert pytest.approx(s.at(N, values) * -math.log(chosen.delta1), rel=1e-12, abs=1) == chosen.N


def test_lemmas_that_share_draws_count_what_each_would_count_alone():
    coarse = replace(PRINTED, grid=3)  # so that they fail, and not all alike
    lab = Lab(4, 0, Runner(jobs=1), "lemmas 1, 2 and 11 as printed")
    checks = ties.lemma1_fails, ties.lemma2_fails, ties.lemma11_fails
    shared = [ties.tally(lab, fails, coarse) for fails in checks]
    assert shared == [lab.tally(on_each(fails, TIE_HEAVY, coarse)) for fails in checks]
    assert shared[0] != shared[1] != shared[2]


def test_work_is_kept_for_one_model_and_never_passed_to_the_next():
    calls = []

    @per_model
    def states(model, times):
        calls.append(times)
        return times * model.state_count

    model = example1(5)
    assert (states(model, 1), states(model, 2), states(model, 1), calls) == (5, 10, 5, [1, 2])
    assert [states(example1(S), 1) for S in range(1, 9)] == list(range(1, 9))  # ids come back


def test_lemma13s_enumeration_counts_what_the_algebra_gives():
    # Three arms in a line tie at one λ exactly when the middle noise is the mean of the others.
    K = 5
    meeting = sum(2 * b == a + c for a, b, c in itertools.product(range(K), repeat=3))
    found = proofs_checks.audit("lemma13", trials=1)["lemma13"].printed
    assert f"{Fraction(meeting, K**3)} ≤ 2/K" in found.reason


@pytest.mark.parametrize("N", [1, 2, 3, 6])
def test_the_printed_rounding_keeps_a_row_exactly_when_theta_divides_one_over_N(N):
    for q in range(1, 50):
        rounded = theta.round_as_printed(example1(N), N, Rational(1, q))
        assert (sum(next(rounded.rows()).next.values()) == 1) == (q % N == 0)


def test_example1_shows_the_failures_and_its_strong_reading_is_refuted():
    found = proofs_checks.audit(["example1", "example1.always"], trials=3)
    can_fail, always = found["example1"], found["example1.always"]
    assert (can_fail.printed.verdict, can_fail.severity) == ("supported", None)
    assert can_fail.printed.reason.startswith("9 of 9 trials fail")
    assert (always.printed.verdict, always.severity) == ("refuted", "repairable")
