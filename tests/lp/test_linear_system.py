"""Substitution with parameters, against FLINT's dense solver."""

import random

import pytest
from flint import fmpq, fmpq_mat

from exactcmdp.lp import linear_system
from exactcmdp.lp.linear_system import LinearSystem, SingularError


@pytest.mark.parametrize("short_bits", [0, 10**6], ids=["shared denominators", "lowest terms"])
def test_agrees_with_flints_dense_solver(short_bits, monkeypatch):
    monkeypatch.setattr(linear_system, "_SHORT_BITS", short_bits)
    singular = 0
    for seed in range(500):
        rng = random.Random(seed)
        n, entries = rng.randint(1, 9), [0] * rng.randint(1, 6) + [1, -1, 2]
        dense = [
            [fmpq(rng.choice(entries) + (i == j), rng.choice([1, 1, 3, 4])) for i in range(n)]
            for j in range(n)
        ]
        rng.shuffle(dense)
        columns = [dict(enumerate(line)) for line in dense]
        b = [fmpq(rng.choice(entries), rng.choice([1, 5, 6])) for _ in range(n)]
        transposed, right = fmpq_mat(dense), fmpq_mat(n, 1, b)
        if transposed.det() == 0:
            singular += 1
            with pytest.raises(SingularError):
                LinearSystem(columns).solve(b)
        else:
            system = LinearSystem(columns)
            assert list(system.solve(b)) == transposed.transpose().solve(right).entries()
            assert list(system.solve_transposed(b)) == transposed.solve(right).entries()
    assert 20 < singular < 400


def test_a_shared_denominator_is_no_longer_than_the_answer_needs():
    # Two chains of 200 unknowns, each a third of the one before.
    columns = [{j: fmpq(1)} | ({j + 2: fmpq(-1, 3)} if j < 398 else {}) for j in range(400)]
    x = LinearSystem(columns).solve([fmpq(int(i < 2)) for i in range(400)])
    assert (x[399], x.denominator) == (fmpq(1, 3**199), 3**199)


def test_denominators_do_not_grow_as_the_square_of_the_depth():
    # y₀ = 1, and yₖ = yₖ₋₁/3 + y₀·(9/10)ᵏ, as a budget's dual enters each discounted step.
    n, gamma = 400, fmpq(9, 10)
    columns = [{0: fmpq(1)}, {0: fmpq(-1), 1: fmpq(1)}]
    columns += [{0: -(gamma**k), k - 1: fmpq(-1, 3), k: fmpq(1)} for k in range(2, n)]
    y = LinearSystem(columns).solve_transposed([fmpq(1)] + [fmpq(0)] * (n - 1))
    assert all(y[k] == y[k - 1] / 3 + gamma**k for k in range(2, n))
    assert y.denominator.bit_length() < 10 * n
