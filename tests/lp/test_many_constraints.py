"""With many constraints the proposal's master runs in floats. The checker judges the answers."""

from fractions import Fraction

import pytest
from flint import fmpq
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.badly_scaled import many_tight_budgets
from exactcmdp import Row, build_model, load, solve, verify
from exactcmdp.lp.bases import BasicSolution
from exactcmdp.planning.greedy import Planner
from exactcmdp.solving.column_generation import best_mixture
from exactcmdp.solving.float_start import Proposal
from exactcmdp.strategies import models


@pytest.fixture
def inductions(monkeypatch):
    calls, best = [], Planner.best
    monkeypatch.setattr(Planner, "best", lambda *a: calls.append(1) or best(*a))
    return calls


def twelve(budget):
    model = load("builtin:random,states=10,actions=4,horizon=6,constraints=12")
    return model.with_budget({c.name: budget for c in model.constraints})


@given(
    models(
        constraints=st.integers(4, 6),
        jitter=st.sampled_from([0, Fraction(1, 10**17), Fraction(1, 10**400)]),
        signs=True,
    )
)
def test_every_answer_is_certified_and_basic(model):
    result = solve(model)
    assert verify(model, result)
    extras = sum(len(actions) - 1 for actions in (result.policy or {}).values())
    assert extras <= len(model.constraints)


def test_one_exact_induction_proves_the_proposal(inductions):
    result = solve(model := twelve(3))
    assert sum(mu > 0 for mu in result.multiplier.values()) > 3
    assert verify(model, result) and len(inductions) == 1


def test_short_multipliers_prove_infeasibility(inductions):
    result = solve(model := twelve("12/5"))
    assert result.status == "infeasible" and verify(model, result) and len(inductions) == 1
    assert all(mu.denominator < 2**40 for mu in result.multiplier.values())


def test_multipliers_that_only_seem_to_refute_are_not_believed():
    arms = [Row("s", "bold", reward=1, cost=1), Row("s", "idle")]
    planner = Planner(build_model(arms, horizon=1, initial="s"))
    proposal = Proposal([planner.best([1, 0])], [], [fmpq(0), fmpq(-1)])
    assert best_mixture(planner, [fmpq(0)], proposal=proposal).shares


@pytest.mark.parametrize("far", [10**500, -(10**500)])
def test_a_budget_far_out_of_reach(far):
    model = twelve(3).with_budget({"c0": far})
    result = solve(model)
    assert verify(model, result) and (result.status == "optimal") == (far > 0)


@pytest.mark.parametrize("seed", range(2))
def test_a_badly_scaled_model_takes_few_exact_bases(monkeypatch, seed):
    model, made, make = many_tight_budgets(16, S=4, H=4, seed=seed), [], BasicSolution.__init__
    monkeypatch.setattr(BasicSolution, "__init__", lambda *a: made.append(1) or make(*a))
    result = solve(model)
    assert result.status == "optimal" and verify(model, result)
    assert len(made) <= 8
