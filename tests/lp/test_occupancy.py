"""LP (3) against SciPy on the mixtures of all deterministic policies, and against the fast path."""

from collections import Counter
from fractions import Fraction

import pytest
from flint import fmpq
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.optimize import linprog

from exactcmdp import Row, build_model, solve, verify
from exactcmdp.errors import InputError
from exactcmdp.formats.json_model import model_from_document
from exactcmdp.lp.occupancy import occupancy_lp
from exactcmdp.lp.simplex import Optimal, maximise
from exactcmdp.solving.finite.by_simplex import solve_by_simplex
from exactcmdp.strategies import models
from tests import support
from tests.support import WEATHER


def test_weather():
    # Walking earns 1/4. Running when dry adds 1/2 for a cost of 2/5, and the last 1/10 of the
    # budget buys 3/4 of reward for each unit of cost when wet.
    result = solve_by_simplex(model_from_document(WEATHER))
    assert (result.value, result.cost) == (Fraction(33, 40), Fraction(1, 2))
    assert result.multiplier == Fraction(3, 4)
    assert result.policy[2, "wet"] == {"run": Fraction(3, 10), "walk": Fraction(7, 10)}


@settings(max_examples=60)
@given(models(constraints=st.integers(1, 3), actions=2, signs=True))
def test_agrees_with_the_best_mixture_of_deterministic_policies(model):
    table = support.action_table(model)
    points = [
        support.from_start(model, support.value_vectors(table, policy))
        for policy in support.deterministic_policies(table)
    ]
    sign = -1 if model.minimize else 1
    senses = [-1 if c.at_least else 1 for c in model.constraints]
    mixture = linprog(
        [float(-sign * point[0]) for point in points],
        [[float(sense * point[i]) for point in points] for i, sense in enumerate(senses, 1)],
        [float(sense * c.budget) for sense, c in zip(senses, model.constraints, strict=True)],
        [[1] * len(points)],
        [1],
    )
    result = solve_by_simplex(model)
    assert result.status == {0: "optimal", 2: "infeasible"}[mixture.status]
    if result.status == "optimal":
        assert float(result.value) == pytest.approx(-sign * mixture.fun, abs=1e-8)
    elif len(senses) == 1:
        assert result.least_cost == senses[0] * min(senses[0] * point[1] for point in points)


@pytest.mark.parametrize("constraints", [0, 1, 2, 3])
@pytest.mark.parametrize("hair", [0, Fraction(1, 10**400)], ids=["ties", "near-ties"])
def test_both_methods_agree_and_are_certified(constraints, hair):
    statuses = Counter()

    @settings(max_examples=30 if hair else 100)
    @given(models(constraints=constraints, horizon=4, jitter=hair, signs=True))
    def compare(model):
        general, structured = solve_by_simplex(model), solve(model)
        assert general.status == structured.status
        assert (general.value, general.least_cost) == (structured.value, structured.least_cost)
        for result in (general, structured):
            assert verify(model, result)
            assert result.policy is None or len(result.policy.randomised) <= constraints
        statuses[general.status] += 1

    compare()
    assert statuses["optimal"] and (statuses["infeasible"] or not constraints)


@given(models())
def test_a_budget_equal_to_the_least_cost_is_feasible(model):
    least = solve_by_simplex(model.with_budget(-1)).least_cost
    assert solve_by_simplex(model.with_budget(least)).cost == least
    short = model.with_budget(least - Fraction(1, 10**400))
    assert solve_by_simplex(short).status == "infeasible"


def test_an_unreached_state_is_greedy_for_the_multiplier():
    # The multiplier is 1, so where the process never goes, "even" beats "rich" and "idle".
    rows = [Row("s", "pull", 1, 1), Row("s", "pass")]
    rows += [Row("far", "rich", 3, 4), Row("far", "idle"), Row("far", "even", 2, 1)]
    result = solve_by_simplex(build_model(rows, horizon=1, initial="s", budget="1/2"))
    assert result.policy[1, "far"] == {"even": 1}


def test_as_printed_the_program_picks_its_own_start():
    rows = [Row("poor", "a", reward=0), Row("rich", "a", reward=1)]
    model = build_model(rows, horizon=1, initial="poor", budget=0)
    assert maximise(occupancy_lp(model).program).value == 0
    assert maximise(occupancy_lp(model, as_printed=True).program).value == 1


@given(models())
def test_the_printed_rows_hold_at_the_optimum(model):
    result = maximise(occupancy_lp(model).program)
    if isinstance(result, Optimal):
        printed = occupancy_lp(model, as_printed=True).program
        for i, b in enumerate(printed.rhs):
            total = sum(printed.columns[j].get(i, 0) * d for j, d in result.x.items())
            assert total <= b if i in printed.inequalities else total == b


def test_a_policy_from_occupancies():
    lp = occupancy_lp(model_from_document(WEATHER))
    assert lp.columns == ((0, 0), (1, 0), (1, 1), (1, 2), (1, 3))
    policy = lp.policy({0: fmpq(1), 1: fmpq(1, 6), 2: fmpq(1, 2), 4: fmpq(0)})
    assert policy[2, "dry"] == {"run": Fraction(1, 4), "walk": Fraction(3, 4)}
    assert policy[2, "wet"] == {"run": 1}


def test_needs_a_budget():
    with pytest.raises(InputError, match="no budget"):
        solve_by_simplex(build_model([Row("s", "a")], horizon=1, initial="s"))
