"""The path of large models, on small ones: lifting, its bound, and the filter of advantages."""

import random
from fractions import Fraction

import numpy as np
import pytest
from flint import fmpq, fmpq_mat, fmpz
from scipy.sparse import csr_array

from exactcmdp import Row, build_model, evaluate, load, solve
from exactcmdp.arithmetic.column import Column
from exactcmdp.arithmetic.reconstruction import fractions_near
from exactcmdp.planning.filters import filters_off
from exactcmdp.solving.stationary import bellman, lifting
from exactcmdp.solving.stationary.iteration import PolicyIteration
from exactcmdp.solving.stationary.lifting import Lifting, Stalled
from tests.discounted.support import degenerate, plain_totals, plain_values
from tests.discounted.test_solve import proved


@pytest.fixture(autouse=True)
def every_model_is_large(monkeypatch):
    monkeypatch.setattr(bellman, "_FEW_STATES", 0)


@pytest.fixture
def lifted(monkeypatch):
    """For each exact solve by lifting: how many unknowns it gave, and their denominator's bits."""
    calls, exactly = [], Lifting.exactly

    def recording(*arguments):
        found, x = exactly(*arguments)
        calls.append((len(found), x.denominator.bit_length()))
        return found, x

    monkeypatch.setattr(Lifting, "exactly", recording)
    return calls


def system(seed, n=60, size=100):
    """A Lifting, some b, and the x that FLINT's dense solver gives, column after column."""
    rng, A = random.Random(seed), np.eye(n, dtype=np.int64) * 1000
    for line in A:
        np.subtract.at(line, rng.choices(range(n), k=3), [800, 99, 100])
    b = np.array([[rng.randint(-size, size) for _ in range(2)] for _ in range(n)], object)
    x = fmpq_mat(A.tolist()).solve(fmpq_mat(b.tolist())).transpose().entries()
    return Lifting(csr_array(A), np.full(n, 1000)), b, x


@pytest.mark.parametrize("size", [0, 100, 10**50])
def test_lifting_gives_the_exact_solution(size):
    solver, b, x = system(size, size=size)
    assert list(solver.exactly(b)[1]) == x
    found, some = solver.exactly(b, np.array([7]))
    assert 7 in found and list(some) == [x[start + i] for start in (0, 60) for i in found]


def test_a_long_value_that_the_sample_misses_is_found():
    chain = [i for i in range(64) if i % 5]  # the sample is every fifth unknown
    A = np.eye(64, dtype=np.int64) * 1000
    A[chain[:-1], chain[1:]] = -999
    b = np.array([[1000 * (i == 63)] for i in range(64)], object)
    _, x = Lifting(csr_array(A), np.full(64, 1000)).exactly(b)
    assert x[1] == fmpq(999, 1000) ** (len(chain) - 1)


@pytest.mark.parametrize("noise", [0, 1e-16, 1e-12, 1e-6, 1e-3])
@pytest.mark.parametrize("asked", [8, 200])
def test_the_bound_holds_or_lifting_stalls_whatever_floats_do(monkeypatch, noise, asked):
    factorised, rng = lifting.factorised, np.random.default_rng(0)

    def disturbed(matrix):
        matrix.data *= 1 + noise * rng.normal(size=matrix.nnz)
        return factorised(matrix)

    monkeypatch.setattr(lifting, "factorised", disturbed)
    try:
        solver, b, x = system(1)
        rounded, bits = solver.approximately(b, asked)
    except Stalled:
        assert noise > 1e-16
    else:
        assert max(abs(a - y * 2**bits) for a, y in zip(rounded, x, strict=True)) <= solver.error


def test_fractions_that_fit_by_chance_are_not_believed(monkeypatch):
    def too_short(xs, bits, *_):
        return Column(tuple(x >> bits for x in xs), fmpz(1))

    monkeypatch.setattr(lifting, "fractions_near", too_short)
    solver, b, _ = system(1)
    with pytest.raises(Stalled):
        solver.exactly(b)


def test_long_fractions_are_reconstructed_and_too_few_bits_are_not():
    rng = random.Random(0)
    xs = [fmpq(rng.getrandbits(9000) - 2**8999, rng.getrandbits(9000)) for _ in range(2)]

    def near(bits):
        return fractions_near([(x * 2**bits).floor() + fmpz(5) for x in xs], bits, 6)

    assert list(near(36100)) == xs
    assert near(17000) == 0


@pytest.mark.parametrize("seed", range(30))
def test_degenerate_models(seed):
    model = degenerate(seed, states=8, jitter=[0, Fraction(1, 10**40)][seed % 2])
    if (result := proved(model)).policy is not None:
        found = {s: [v.reward, *v.cost.values()] for s, v in result.values.items()}
        assert found == plain_values(model, result.policy)
    mixed = {}
    for row in model.rows():
        mixed.setdefault(row.state, []).append(row.action)
    mixed = {s: dict.fromkeys(actions, Fraction(1, len(actions))) for s, actions in mixed.items()}
    assert evaluate(model, mixed).value == plain_totals(model, mixed)[0]


def twins(lead):
    """Two ways round, whose values are equal but for `lead`, and are rounded differently."""
    rows = [Row("s", "short", 0, 1, {"a": 1}), Row("s", "long", lead, 1, {"b": 1})]
    rows += [Row("a", "on", 1, 0, {"a": 1}), Row("b", "on", "1/3", 0, {"c": 1})]
    rows += [Row("c", "on", "47/27", 0, {"b": 1})]  # 1/3 + (9/10)(47/27) = 19/10
    return PolicyIteration(bellman.Bellman(build_model(rows, discount="9/10", initial="s")))


@pytest.mark.parametrize("mu", [fmpq(1, 3), fmpq(1, 7), fmpq(2**300 + 1, 3**200)])
def test_the_filter_takes_no_rounding_error_for_a_gain_and_misses_no_gain(mu):
    weights = [fmpq(5, 11), -mu]
    for first in 0, 1:
        assert twins(0).gains(weights, (first, 2, 3, 4)) is None
    hair = twins(Fraction(1, 10**300))
    assert hair.gains(weights, (0, 2, 3, 4), exactly=False) is None
    assert hair.best(weights, (0, 2, 3, 4)) == (1, 2, 3, 4)


def test_a_grid_takes_one_exact_solve_of_a_few_states(lifted):
    model = load("builtin:gridworld,rows=18,columns=18", discount="99/100", budget="1/100")
    assert solve(model).cost == Fraction(1, 100)
    assert len(lifted) == 1 and lifted[0][0] < model.state_count / 4
    proved(model)
    with filters_off():
        del lifted[:]
        assert solve(model).cost == Fraction(1, 100) and lifted[-1][0] == model.state_count


def test_where_all_rows_tie_the_numbers_stay_short(lifted):
    rows = [Row(i, "go", 1, 1, {(i + 1) % 400: 1}) for i in range(400)]
    rows += [Row(i, "stay", "1/2", 0, {i: 1}) for i in range(400)]
    result = proved(build_model(rows, discount="1/2", initial=0, budget="1/2"))
    assert result.value == Fraction(5, 4) and max(bits for _, bits in lifted) < 10
