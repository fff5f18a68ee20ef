"""Floats start the simplex and skip columns. They never change whether an answer is right."""

import random
from collections import Counter
from dataclasses import replace
from fractions import Fraction

import numpy as np
import pytest
from flint import fmpq

from exactcmdp import build_model, load, perturb, solve, verify
from exactcmdp.arithmetic.column import Column
from exactcmdp.lp import bases, simplex
from exactcmdp.lp.bases import BasicSolution
from exactcmdp.lp.float_program import FloatProgram, floats_of
from exactcmdp.lp.linear_system import SingularError
from exactcmdp.lp.simplex import LinearProgram, maximise
from exactcmdp.solving.finite.by_simplex import solve_by_simplex
from tests.lp.test_simplex import assert_proved, program, random_program

HAIR = Fraction(1, 10**400)


@pytest.fixture
def always_floats(monkeypatch):
    monkeypatch.setattr(bases, "_FLOAT_ROWS", 1)


@pytest.fixture
def pivots(monkeypatch):
    made, leaving = [], BasicSolution.leaving
    monkeypatch.setattr(BasicSolution, "leaving", lambda *a: made.append(1) or leaving(*a))
    return made


def disturbed(lp, rng):
    """Some numbers move by less than floats see, and some leave their range."""

    def change(x):
        if rng.random() < 0.02:
            return x * fmpq(10) ** rng.choice([-400, -30, 30, 400])
        return x + fmpq(rng.choice([-1, 0, 0, 1]), 10 ** rng.choice([17, 400]))

    columns = [{i: change(entry) for i, entry in column.items()} for column in lp.columns]
    objective, rhs = list(map(change, lp.objective)), list(map(change, lp.rhs))
    return replace(lp, objective=objective, columns=columns, rhs=rhs)


def test_every_answer_is_proved(always_floats):
    kinds = Counter()
    for seed in range(400):
        lp = random_program(seed)
        lp = disturbed(lp, random.Random(seed)) if seed % 2 else lp
        assert_proved(lp, result := maximise(lp))
        kinds[type(result)] += 1
    assert len(kinds) == 3 and min(kinds.values()) > 50


def test_phase_1_mends_any_basis_that_floats_offer(always_floats, monkeypatch):
    negative = []

    def any_basis(form, _):
        try:
            at = BasicSolution(form, rng.sample(form.variables, len(form.lp.rhs)))
        except SingularError:
            return None
        negative.append(min(at.values) < 0)
        return at

    monkeypatch.setattr(simplex, "float_start", any_basis)
    for seed in range(600):
        lp, rng = random_program(seed), random.Random(seed)
        assert_proved(lp, maximise(lp))
    assert sum(negative) > 100


def sparse():
    return load("builtin:random,states=8,actions=3,horizon=6,branching=2", budget=3)


def penalised():
    model = sparse()
    rows = [r._replace(reward=-(10**30)) if i % 7 == 3 else r for i, r in enumerate(model.rows())]
    return build_model(rows, horizon=6, initial=model.initial, budget=3)


HARD_FOR_FLOATS = {
    "inflows of size α": lambda: perturb(sparse()),
    "ties broken by the noise": lambda: perturb(load("builtin:gridworld")),
    "a penalty": penalised,
    "infeasible": lambda: perturb(sparse()).with_budget(0),
    "barely infeasible": lambda: sparse().with_budget(solve(sparse(), budget=0).least_cost - HAIR),
}


@pytest.mark.parametrize("case", HARD_FOR_FLOATS)
def test_refinement_leaves_no_pivot_to_make(case, pivots):
    model = HARD_FOR_FLOATS[case]()
    pivots.clear()
    result = solve(model, method="simplex")
    assert not pivots
    assert verify(model, result)
    assert result.value == solve(model).value


def test_floats_may_be_kept_from_breaking_ties(pivots, monkeypatch):
    unique, tied = perturb(sparse()), load("builtin:example1,states=30")
    pivots.clear()
    answers = [solve_by_simplex(unique, floats_break_ties=False)]
    assert not pivots
    answers.append(solve_by_simplex(tied, floats_break_ties=False))
    assert answers[1] != solve_by_simplex(tied)
    monkeypatch.setattr(bases, "_FLOAT_ROWS", 10**9)
    assert answers == [solve_by_simplex(unique), solve_by_simplex(tied)]


@pytest.mark.parametrize("unit", [1, Fraction(1, 10**400)], ids=["rounding", "underflow"])
def test_a_column_that_only_seems_to_lose_still_enters(unit, always_floats):
    # The third column gains a hair. In floats 0.1 + 0.2 > 0.3, and a cost of 10⁻⁴⁰⁰ is 0.
    costs = [unit * Fraction(1, 10), unit * Fraction(2, 10), unit * (Fraction(3, 10) + HAIR)]
    lp = program(costs, [[1, 0, 1], [0, 1, 1]], [1, 1])
    form = bases.StandardForm(lp)
    estimates, _, _ = form.floats.reduced_costs(form.float_costs, Column.of(costs[:2]))
    assert estimates[2] < 0
    assert maximise(lp, (0, 1)).x == {2: 1}


def test_reduced_costs_stay_within_their_bound():
    rng = random.Random(0)

    def number():
        return fmpq(rng.randint(-999, 999), rng.randint(1, 999)) * fmpq(2) ** rng.choice(exponents)

    for exponents in [0], [0, 40], [0, -200], [-1100, -1050], [300, 0, -1080]:  # noqa: B007
        lp = LinearProgram(
            [number() for _ in range(50)],
            [{i: number() for i in range(30)} for _ in range(50)],
            [number() for _ in range(30)],
        )
        floats, y = FloatProgram(lp.columns, 30), lp.rhs
        estimates, errors, e = floats.reduced_costs(floats_of(lp.objective), Column.of(y))
        assert np.isfinite(errors).all()
        for cost, column, estimate, error in zip(
            lp.objective, lp.columns, estimates, errors, strict=True
        ):
            exact = (cost - sum(y[i] * entry for i, entry in column.items())) / fmpq(2) ** e
            assert abs(exact - fmpq(*estimate.as_integer_ratio())) <= fmpq(
                *error.as_integer_ratio()
            )
