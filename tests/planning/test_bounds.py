"""The error bounds of the float and fixed-point backups, beside the true errors.

Each model here makes one term of a bound necessary. `floats.py` counts roundings of 2⁻⁵³ and then
doubles its count, so the true error is held to half of its bounds.
"""

import random
from fractions import Fraction

import numpy as np
import pytest
from flint import fmpz
from hypothesis import given, settings
from hypothesis import strategies as st

from exactcmdp import Row, build_model
from exactcmdp.arithmetic.scaling import scaled_floats
from exactcmdp.planning.backup import ExactBackup
from exactcmdp.planning.fixed import Digits, FixedBackup
from exactcmdp.planning.floats import FloatBackup
from exactcmdp.planning.steps import numbers, steps_of
from exactcmdp.strategies import models

U = Fraction(1, 2**53)


def exact_values(model, steps):
    """From the last step back: h, and V[state][column] of the policy that plays first rows."""
    exact, values = ExactBackup(steps, model.smoothing), None
    for h in reversed(range(model.horizon)):
        values = exact.backup(h, steps[h].starts, values)
        yield h, [[Fraction(int(x), int(exact.denominator(h))) for x in line] for line in values]


def float_share(model):
    """The largest share of its bound that a float's true error takes."""
    steps = steps_of(model)
    floats, values, share = FloatBackup(steps, model.smoothing), None, 0
    for h, exact in exact_values(model, steps):
        values = floats.q(h, values)[:, steps[h].starts]  # numpy sums such an array one by one
        for (c, state), x in np.ndenumerate(values):
            error = abs(Fraction(x) - exact[state][c] / Fraction(2) ** floats.exponents[c])
            share = max(share, error and error / Fraction(floats.error[h, c]))
    return share


def path(*rewards):
    rows = [Row("s", "go", r, 0, {"s": 1}, step) for step, r in enumerate(rewards, start=1)]
    return build_model(rows, horizon=len(rewards), initial="s")


def fan(values, chances, smoothing=0):
    rows = [Row("s", "go", next=dict(enumerate(chances)), step=1)]
    rows += [Row(state, "stay", value, step=2) for state, value in enumerate(values)]
    return build_model(rows, horizon=2, initial="s", smoothing=smoothing)


@settings(max_examples=25)
@given(models(states=6, horizon=12, jitter=st.sampled_from([Fraction(1, 7), Fraction(10**9, 7)])))
def test_float_errors_stay_within_their_bound(model):
    assert float_share(model) <= 1 / 2


def test_a_payoff_is_rounded_once():
    assert 0.49 < float_share(path(1 + U * Fraction(99, 100))) <= 1 / 2


def test_a_sure_move_still_rounds_its_payoff_and_its_sum():
    # The payoffs round down to 1 and to 1 + 2u, and their sum rounds down again, to 2.
    low = U * Fraction(99, 100)
    assert float_share(path(1 + low, 1 + 2 * U + low)) <= 1 / 2


def test_errors_and_magnitudes_add_up_over_the_steps():
    model = build_model([Row("s", "go", "1/10", 0, {"s": 1})], horizon=1000, initial="s")
    assert float_share(model) <= 1 / 2


def test_a_long_row_rounds_once_for_each_successor():
    assert float_share(fan([Fraction(9, 10)] * 2000, [Fraction(1, 2000)] * 2000)) <= 1 / 2


def test_the_smoothing_rounds_once_for_each_state():
    assert float_share(fan([Fraction(9, 10)] * 2000, [1], smoothing="1/2")) <= 1 / 2


def test_a_payoff_that_underflows_is_covered():
    assert 0 < float_share(path(1, Fraction(1, 3**700))) <= 1 / 2


def score_share(reward, cost, weights):
    model = build_model([Row("s", "go", reward, cost)], horizon=1, initial="s")
    floats = FloatBackup(steps_of(model), model.smoothing)
    rounded = [scaled_floats([fmpz(w.numerator)], fmpz(w.denominator), 0)[0] for w in weights]
    (r,), (c,) = floats.q(0, None).tolist()
    scaled = [x / Fraction(2) ** e for x, e in zip((reward, cost), floats.exponents, strict=True)]
    error = Fraction(rounded[0] * r + rounded[1] * c) - np.dot(weights, scaled)
    return abs(error) / Fraction(floats.score_error(0, np.array(rounded)))


def test_a_score_rounds_its_weights_and_its_products():
    almost = 1 + U * Fraction(99, 100)
    assert 0 < score_share(almost, Fraction(0), [almost / 2, Fraction(0)]) <= 1 / 2


def test_a_score_covers_weights_that_underflow():
    assert 0 < score_share(Fraction(1), Fraction(1), [Fraction(1, 3**700)] * 2) <= 1 / 2


def test_a_score_carries_the_errors_of_its_columns():
    model = build_model([Row("s", "go", "1/10", 0, {"s": 1})], horizon=1000, initial="s")
    floats, values = FloatBackup(steps_of(model), model.smoothing), None
    for h in reversed(range(1000)):
        values = floats.q(h, values)
    error = abs(Fraction(values[0, 0]) - 100 / Fraction(2) ** floats.exponents[0])
    assert error <= floats.score_error(0, np.array([1.0, 0.0])) / 2


def fixed_share(model, bits=100):
    steps = steps_of(model)
    fixed, values, share = FixedBackup(steps, model.smoothing, bits), None, 0
    for h, exact in exact_values(model, steps):
        values = fixed.values(h, values, np.zeros(1, int), steps[h].starts[None])
        integers = fixed.digits.joined(np.moveaxis(values[:, :-1, :, 0], -1, 0))
        for (c, state), x in np.ndenumerate(integers):
            error = abs(x - exact[state][c] * Fraction(2) ** fixed.shift)
            share = max(share, error / fixed.error[h])
    return share


def long_fractions(count):
    rng = random.Random(count)
    return [Fraction(rng.randrange(3**400 // 2, 3**400), 3**400) for _ in range(count)]


JITTERS = st.sampled_from([0, Fraction(1, 7), Fraction(-(10**40), 7), Fraction(10**400, 7)])


@settings(max_examples=25)
@given(models(states=6, horizon=8, jitter=JITTERS), st.sampled_from([1, 130, 400]))
def test_fixed_point_errors_stay_within_their_bound(model, bits):
    assert fixed_share(model, bits) <= 1


def test_fixed_point_drops_a_product_for_each_digit_and_successor():
    chances = long_fractions(40)
    model = fan(long_fractions(40), [p / sum(chances) for p in chances])
    assert fixed_share(model, bits=400) <= 1


def test_fixed_point_counts_the_smoothing_as_a_term_for_each_state():
    assert fixed_share(fan(long_fractions(1000), [1], long_fractions(1)[0])) <= 1


def test_fixed_point_errors_add_up_and_long_totals_fit():
    rows = [Row(s, "go", "99/101", 0, {"x": "1/7", "y": "6/7"}) for s in "xy"]
    assert fixed_share(build_model(rows, horizon=600, initial="x")) <= 1


@pytest.mark.parametrize("terms", [1, 3, 1000])
def test_the_largest_sums_of_digits_are_exact(terms):
    digits = Digits(200, terms)
    k, largest = digits.count, 2**digits.bits - 1
    factor = digits.split(numbers([largest]), k + 1)
    raw = digits.times(factor, factor[:k]) * terms
    assert raw.max() < 2**52
    product = digits.joined(digits.carried(raw))[0]
    assert 0 <= Fraction(terms * largest**2, 2**digits.bits) - product <= terms * k + 1


def test_digits_that_cancel_are_rounded_after_they_cancel():
    digits = Digits(200, 1)
    above, below = (digits.split(numbers([2**190 + x]), digits.count) for x in (2, -3))
    assert digits.rounded(above - below).tolist() == [5]


def test_the_bound_by_a_rows_own_size_counts_every_state_of_the_mean():
    # All the payoff comes through the mean, so its roundings are not made small by α = 2⁻¹⁰.
    model = fan([0, *[Fraction(9, 10)] * 4000], [1], smoothing=Fraction(1, 1024))
    steps, weights = steps_of(model), np.array([1.0, 0.0])
    floats = FloatBackup(steps, model.smoothing)
    q = floats.q(0, floats.q(1, None)[:, steps[1].starts])
    sizes = floats.sizes(0, weights, floats.sizes(1, weights, None))
    true = Fraction(9, 10) * Fraction(4000, 4001) / 1024 / Fraction(2) ** floats.exponents[0]
    assert abs(Fraction(q[0, 0]) - true) <= floats.row_errors(0, sizes)[0] / 2


def test_the_bound_by_a_rows_own_size_counts_each_weight():
    # Summed in order, which a BLAS may do, each of the fifty small terms is lost whole.
    costs = dict.fromkeys(range(50), 1)
    model = build_model([Row("s", "a", 1, costs)], horizon=1, initial="s", budget=costs)
    floats, weights = FloatBackup(steps_of(model), 0), np.array([1.0, *[2.0**-53] * 50])
    terms = weights * floats.q(0, None)[:, 0]
    error = sum(map(Fraction, terms)) - Fraction(terms.cumsum()[-1])
    assert 0 < error <= floats.row_errors(0, floats.sizes(0, weights, None))[0] / 2


def test_the_bound_by_a_rows_own_size_counts_the_weighing():
    # The payoff, the weight and their product each round down by almost half a unit.
    payoff, weight = (1 + Fraction(1, 2**k) + Fraction(127, 2**60) for k in (26, 27))
    model = build_model([Row("s", "a", payoff)], horizon=1, initial="s").for_solving()
    floats, weights = FloatBackup(steps_of(model), 0), np.array([float(weight)])
    score = Fraction((weights @ floats.q(0, None))[0])
    error = payoff * weight / 2 ** floats.exponents[0] - score
    assert score * 2**-52 < error <= floats.row_errors(0, floats.sizes(0, weights, None))[0] / 2
