"""The general simplex. Each answer carries a proof, which `assert_proved` checks by definition."""

import random
from collections import Counter
from dataclasses import replace

import pytest
import sympy
from flint import fmpq
from sympy.solvers import simplex as sympy_simplex

from exactcmdp.arithmetic.rationals import to_fmpq
from exactcmdp.lp import bases as basic_solutions
from exactcmdp.lp.linear_system import LinearSystem
from exactcmdp.lp.simplex import Infeasible, LinearProgram, Optimal, Unbounded, maximise


def program(objective, rows, rhs, inequalities=()):
    columns = [{i: to_fmpq(row[j]) for i, row in enumerate(rows)} for j in range(len(objective))]
    return LinearProgram(
        list(map(to_fmpq, objective)), columns, list(map(to_fmpq, rhs)), frozenset(inequalities)
    )


def random_program(seed):
    """Small entries and many zeros, so degenerate bases and dependent rows are common."""
    rng = random.Random(seed)
    m, n = rng.randint(1, 5), rng.randint(1, 7)

    def number():
        return fmpq(rng.choice([-2, -1, 0, 0, 0, 1, 1, 2, 3]), rng.choice([1, 1, 2, 3]))

    rows, rhs = [[number() for _ in range(n)] for _ in range(m)], [number() for _ in range(m)]
    if rng.random() < 0.3:
        rows.append([a - b for a, b in zip(rows[0], rows[-1], strict=True)])
        rhs.append(rhs[0] - rhs[-1])
    inequalities = [i for i in range(len(rows)) if rng.random() < 0.6]
    return program([number() for _ in range(n)], rows, rhs, inequalities)


def assert_within(lp, x, rhs):
    assert all(value > 0 for value in x.values())
    for i, bound in enumerate(rhs):
        total = sum(lp.columns[j].get(i, 0) * value for j, value in x.items())
        assert total <= bound if i in lp.inequalities else total == bound


def dual_bound(lp, y, costs):
    assert all(y[i] >= 0 for i in lp.inequalities)
    for column, cost in zip(lp.columns, costs, strict=True):
        assert sum(y[i] * entry for i, entry in column.items()) >= cost
    return sum(a * b for a, b in zip(y, lp.rhs, strict=True))


def assert_proved(lp, result):
    zeros = [fmpq(0)] * len(lp.columns)
    if isinstance(result, Optimal):
        assert_within(lp, result.x, lp.rhs)
        assert sum(lp.objective[j] * value for j, value in result.x.items()) == result.value
        assert dual_bound(lp, result.duals, lp.objective) == result.value
    elif isinstance(result, Infeasible):
        assert dual_bound(lp, result.farkas, zeros) < 0
    else:
        assert_within(lp, result.ray, [0] * len(lp.rhs))
        assert sum(lp.objective[j] * value for j, value in result.ray.items()) > 0
        assert_within(lp, maximise(replace(lp, objective=zeros)).x, lp.rhs)


def test_every_answer_is_proved():
    kinds = Counter()
    for seed in range(1500):
        lp = random_program(seed)
        result = maximise(lp)
        assert_proved(lp, result)
        kinds[type(result)] += 1
    assert min(kinds[kind] for kind in (Optimal, Infeasible, Unbounded)) > 200


@pytest.mark.parametrize("seed", range(40))
def test_agrees_with_sympy(seed):
    rng = random.Random(seed)
    m, n = rng.randint(2, 5), rng.randint(2, 6)
    rows = [[rng.randint(-4, 9) for _ in range(n)] for _ in range(m)]
    rhs, objective = [rng.randint(-3, 20) for _ in rows], [rng.randint(-3, 9) for _ in range(n)]
    result = maximise(program(objective, rows, rhs, range(m)))
    try:
        least, _ = sympy_simplex.linprog(-sympy.Matrix([objective]), rows, rhs)
    except sympy_simplex.InfeasibleLPError:
        assert isinstance(result, Infeasible)
    except sympy_simplex.UnboundedLPError:
        assert isinstance(result, Unbounded)
    else:
        assert result.value == -to_fmpq(least)


# Beale, "Cycling in the dual simplex algorithm" (1955). Its optimum is 1/20.
BEALE = program(
    ["3/4", -150, "1/50", -6, 0, 0, 0],
    [["1/4", -60, "-1/25", 9, 1, 0, 0], ["1/2", -90, "-1/50", 3, 0, 1, 0], [0, 0, 1, 0, 0, 0, 1]],
    [0, 0, 1],
)


@pytest.fixture
def bases(monkeypatch):
    """The columns of every basis that gets factorised."""
    seen = []

    def recording(columns):
        seen.append(frozenset(map(id, columns)))
        assert len(seen) < 100
        return LinearSystem(columns)

    monkeypatch.setattr(basic_solutions, "LinearSystem", recording)
    return seen


def test_escapes_from_beales_cycle(bases):
    result = maximise(BEALE, (4, 5, 6))
    assert len(set(bases)) < len(bases), "the largest-cost rule did come back to a basis"
    assert result.value == fmpq(1, 20)
    assert_proved(BEALE, result)


def test_an_optimal_basis_costs_one_factorisation(bases):
    first = maximise(BEALE)
    bases.clear()
    assert maximise(BEALE, first.basis) == first
    assert len(bases) == 1


def test_a_basis_stays_valid_as_columns_are_appended():
    for seed in range(400):
        whole, basis = random_program(seed), None
        for n in range(len(whole.columns) + 1):
            lp = replace(whole, objective=whole.objective[:n], columns=whole.columns[:n])
            result = maximise(lp, basis)
            assert_proved(lp, result)
            basis = getattr(result, "basis", basis)


def test_any_basis_may_be_offered():
    for seed in range(600):
        lp, rng = random_program(seed), random.Random(seed)
        size = len(lp.rhs) + (seed % 20 == 0)
        basis = tuple(rng.randint(-2 * size - 1, len(lp.columns)) for _ in range(size))
        assert_proved(lp, maximise(lp, basis))


def test_redundant_and_contradictory_rows():
    rows = [[1, 1], [2, 2], [-1, -1]]
    assert maximise(program([1, 2], rows, [1, 2, -1])).x == {1: 1}
    assert isinstance(maximise(program([1, 2], rows, [1, 2, "-1e-400"])), Infeasible)


def test_no_rows():
    assert maximise(program([-1], [], [])).value == 0
    assert maximise(program([1], [], [])) == Unbounded({0: fmpq(1)})


def test_a_triangular_program_needs_no_phase_1(bases):
    n = 30
    rows = [[(j == i) - (j == i - 1) for j in range(n)] for i in range(n)]
    assert maximise(program([1] * n, rows, [1] + [0] * (n - 1))).value == n
    assert len(bases) == 1
