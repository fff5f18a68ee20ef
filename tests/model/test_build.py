import math
import pickle
import warnings
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given

from exactcmdp import InputError, InputWarning, Row, build_model, frontier, solve
from exactcmdp.strategies import models


def with_row(probabilities):
    rows = [Row("s", "go", next=dict(zip("abc", probabilities, strict=False)), step=1)]
    return build_model(rows + [Row(s, "stop", step=2) for s in "abc"], horizon=2, initial="s")


def first_row(model):
    return list(next(model.rows()).next.values())


def test_a_row_that_sums_to_one_is_taken_as_typed(recwarn):
    assert first_row(with_row(["0.06", "0.94", 0])) == [Fraction(3, 50), Fraction(47, 50)]
    assert first_row(with_row(["1/2", "01/3", "2/12"])) == [Fraction(1, n) for n in (2, 3, 6)]
    assert not recwarn


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        (["0.333333333333333"] * 3, ["1/3"] * 3),
        (["0.1234567891234", "0.8765432108765"], ["0.1234567891234", "0.8765432108766"]),
        (["1e-30", "1"], ["1e-30", "0." + "9" * 30]),
    ],
)
def test_rounded_decimals_are_mended_with_one_warning(given, expected):
    with pytest.warns(InputWarning, match="mended 1 row") as caught:
        assert first_row(with_row(given)) == list(map(Fraction, expected))
    assert len(caught) == 1


@pytest.mark.parametrize(
    ("given", "message"),
    [
        (["0.33", "0.33", "0.33"], "row 1 .*'go'.*sum to 99/100"),
        (["1/2", "4999999999999/10000000000000"], "sum to 9999999999999/10000000000000"),
        (["3/2", "-1/2"], "probability of 'b': -1/2 is negative"),
        (["1/2/ 1/2", "0"], "probability of 'a'.* not a number"),
        (["1/2,1/2", "0/1"], "probability of 'a'.* not a number"),
        (["1/0", "0/1"], "divides by zero"),
        (["/1", "1/1"], "not a number"),
        ([True], "not a number"),
        ([], "sum to 0"),
    ],
)
def test_other_rows_are_refused(given, message):
    with pytest.raises(InputError, match=message):
        with_row(given)


LOOP = Row("s", "a", next={"s": 1})


@pytest.mark.parametrize(
    ("rows", "options", "message"),
    [
        ([LOOP, LOOP._replace(step=2)], {}, "row 2 .*duplicate of row 1"),
        ([Row("start", "a", next={"stat": 1})], {}, "unknown successor 'stat'.*mean 'start'"),
        ([Row("s", "a")], {}, '"next" is missing'),
        ([LOOP._replace(step=1)], {}, "step 2 has no rows"),
        ([LOOP._replace(step=3)], {}, "step: 3 is past the horizon"),
        ([LOOP._replace(state=1.5)], {}, "a name must be"),
        ([LOOP._replace(cost=1)], {"budget": {"fuel": 1}}, "must be {name: number}"),
        ([LOOP._replace(cost={"feul": 1})], {"budget": {"fuel": 1}}, "no constraint 'feul'"),
        ([LOOP], {"initial": "t"}, "initial: 't' has no rows at step 1"),
        ([LOOP], {"horizon": 10**12}, "horizon: .* past the limit"),
        ([LOOP], {"horizon": 10**6, "smoothing": "1e-100000"}, "pass the limit"),
        ([LOOP], {"smoothing": 2}, "smoothing"),
        ([LOOP], {"budget": ">2"}, "budget: '>2' is not a number"),
        ([], {}, "no rows"),
    ],
)
def test_bad_models_name_the_place_and_the_cause(rows, options, message):
    with pytest.raises(InputError, match=message):
        build_model(rows, **{"horizon": 2, "initial": "s", **options})


def test_a_stationary_model_shares_one_layer():
    model = build_model([LOOP], horizon=10_000, initial="s")
    assert len(set(model.layers)) == 1
    assert [row.step for row in model.rows()] == [None]


def test_rows_with_and_without_a_step_mix():
    rows = [LOOP._replace(reward=1), Row("s", "cash", 5, next={"end": 1}, step=2)]
    model = build_model(rows, horizon=4, initial="s", budget=0, terminal=["end"])
    assert solve(model).value == 6
    assert solve(model).policy[2, "s"] == {"cash": 1}


@given(models(constraints=2, signs=True))
def test_models_and_results_pickle(model):
    result = solve(model)
    assert pickle.loads(pickle.dumps((model, result))) == (model, result)
    assert model != model.with_budget({model.constraints[0].name: 12345})


def test_names_that_only_look_the_same_are_spelt_out():
    with pytest.raises(InputError, match=r"spells it '\\xe9', and this is 'e\\u0301'"):
        build_model([Row("\xe9", "stop")], horizon=1, initial="e\u0301")


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        ([0.7, 0.3, 1 - 0.7 - 0.3], ["0.7", "0.3"]),  # 5.6e-17
        ([0.9, 0.1, 1 - 0.9 - 0.1], ["0.9", "0.1"]),  # −2.8e-17
        ([0.99999, 1e-5, 1 - 0.99999 - 1e-5], ["0.99999", "1e-5"]),
        ([Fraction(1, 3), Fraction(2, 3), 1 - 1 / 3 - 2 / 3], ["1/3", "2/3"]),
        (["0.7", "0.3", "5.55112E-17"], ["0.7", "0.3"]),  # as Excel saves it
        (np.float32([0.9, 0.1, 1 - np.float32(0.9) - np.float32(0.1)]), ["0.9", "0.1"]),
    ],
)
def test_dust_is_0(given, expected):
    with pytest.warns(InputWarning, match="1 - p - q") as caught:
        assert first_row(with_row(given)) == list(map(Fraction, expected))
    assert len(caught) == 1


@pytest.mark.filterwarnings("ignore:.*1 - p - q")
def test_no_dust_of_short_decimals_is_left():
    for digits in (2, 4, 6):
        for k in range(1, 100):
            p, q = k / 10**digits, (10**digits - k) / 10**digits
            assert len(first_row(with_row([p, q, 1 - p - q]))) == 2
            assert len(first_row(with_row([p, q, 1 - q - p]))) == 2


@pytest.mark.parametrize("rare", [1e-17, 2.5e-16, "1/18014398509481984", 0.1**17, math.exp(-37)])
def test_a_rare_event_stays(rare):
    rest = 1 - Fraction(rare) - Fraction(3, 10) if isinstance(rare, str) else 0.7
    with warnings.catch_warnings(action="ignore"):
        assert first_row(with_row([rest, 0.3, rare]))[2] == Fraction(str(rare))


def test_dust_does_not_excuse_a_wrong_row():
    with pytest.raises(InputError, match="sum to 9/10"):
        with_row([0.6, 0.3, 1 - 0.7 - 0.3])


def test_float32_rows_that_became_lists_are_told_the_remedy():
    row = np.float32([0.1, 0.2, 0.7])
    with pytest.raises(InputError, match="dtype=float32"):
        with_row(row.tolist())
    assert first_row(with_row(np.array(row.tolist(), np.float32)))[2] == Fraction(7, 10)


@pytest.mark.filterwarnings("ignore:mended")
def test_rounded_floats_become_the_fractions_they_share():
    assert first_row(with_row([round(1 / 3, 10)] * 3)) == [Fraction(1, 3)] * 3
    counts = [17, 100, 180]
    row = np.float32(counts) / np.float32(297)
    assert first_row(with_row(row)) == [Fraction(n, 297) for n in counts]


@pytest.mark.parametrize(
    ("rows", "options", "message"),
    [
        ([LOOP._replace(cost=1)], {"terminal": ["s"]}, "'s' has rows of its own, such as row 1"),
        (
            [LOOP, Row("t", "stay", next={"t": 1}), Row("t", "leave", next={"s": 1})],
            {"terminal": ["t"]},
            "such as row 3",
        ),
        ([LOOP], {"terminal": None}, "a name must be"),
        ([LOOP, ("s", "b")], {"terminal": ["t"]}, "row 2: expected an exactcmdp.Row"),
        ([{"state": "s", "action": "a"}], {}, "row 1: expected an exactcmdp.Row"),
        (LOOP, {}, "expected a list of exactcmdp.Row"),
        (None, {}, "expected a list of exactcmdp.Row"),
        (
            [Row("s", "a", next={"t": 1}, step=1), Row("t", "a", 1, step=2)],
            {"terminal": ["t"]},
            "'t' has rows of its own",
        ),
        ([LOOP], {"minimize": "false"}, "minimize: expected True or False"),
        ([LOOP, LOOP._replace(state="")], {}, "row 2 .*name is empty"),
        ([LOOP, LOOP._replace(state=" ")], {}, "name is empty"),
        ([LOOP], {"horizon": None}, "give --horizon or --discount"),
        ([LOOP], {"discount": "1.1"}, "discount: 11/10 is not between"),
        ([LOOP], {"horizon": "inf", "smoothing": "1/2"}, "smoothing: it lets every action recur"),
        ([LOOP._replace(step=1)], {"discount": 0, "horizon": None}, "has no steps"),
        ([LOOP], {"discount": 0.99, "horizon": 10**6}, "leave out the horizon"),
    ],
)
def test_no_slip_passes_in_silence(rows, options, message):
    with pytest.raises(InputError, match=message):
        build_model(rows, **{"horizon": 2, "initial": "s", **options})


@pytest.mark.parametrize(("name", "message"), [("pit", "no row leads"), ("end", "already end")])
def test_a_terminal_that_changes_nothing_is_a_warning_in_python(name, message):
    rows = [Row("s", "a", 3, next={"end": 1}), Row("end", "wait", cost=0, next={"end": 1})]
    with pytest.warns(InputWarning, match=message):
        assert solve(build_model(rows, horizon=2, initial="s", terminal=[name])).value == 3


def test_a_terminal_state_may_lie_past_the_horizon():
    rows = [Row("s", "a", 1, next={"end": 1})]
    assert solve(build_model(rows, horizon=1, initial="s", terminal="end")).value == 1


def test_an_empty_name_that_is_used_is_read_with_a_warning():
    with pytest.warns(InputWarning, match="name is empty"):
        assert build_model([Row("", "a")], horizon=1, initial="").initial == {"": 1}


def test_tuples_are_names():
    rows = [
        Row((0, 0), ("go", 1), 1, next={(np.int64(0), 1): 1}),
        Row((0, 1), "rest", 2, next={(0, 1): 1}),
    ]
    result = solve(build_model(rows, horizon=2, initial=(0, 0)))
    assert (result.value, result.policy[1, (0, 0)]) == (3, {"('go', 1)": 1})


def test_a_discount_weighs_the_steps_up_to_a_horizon():
    rows = [LOOP._replace(reward=8, cost=4)]
    result = solve(build_model(rows, horizon=3, discount="1/2", initial="s", budget=9))
    assert (result.value, result.cost) == (8 + 4 + 2, 4 + 2 + 1)
    assert build_model(rows, horizon=3, discount=1, initial="s").is_stationary
    assert solve(build_model(rows, discount="1/2", initial="s", budget=9)).value == 16


def test_a_model_without_costs_solves_and_can_still_be_given_a_budget():
    model = build_model([LOOP._replace(reward=2)], horizon=3, initial="s")
    assert (solve(model).value, solve(model).constraints) == (6, ())
    assert solve(model, budget=0).cost == 0
    assert [vertex.cost for vertex in frontier(model).vertices] == [0]
    with pytest.raises(InputError, match="no budget"):
        solve(build_model([LOOP._replace(cost=1)], horizon=3, initial="s"))


def test_a_repeated_distribution_is_judged_by_its_types_and_counted_each_time():
    def built(*distributions):
        rows = [
            Row("a", i, next=dict(zip("ab", x, strict=True))) for i, x in enumerate(distributions)
        ]
        return build_model([*rows, Row("b", 0, next={"b": 1})], horizon=2, initial="a")

    with pytest.raises(InputError, match="True is not a number"):
        built((1, 0), (True, False))
    with pytest.raises(InputError, match="is not a number"):
        built((1, 0), (1, [0]))
    with pytest.warns(InputWarning, match="mended 2 row"):
        built(*[("0.3333333333", "0.6666666666")] * 2)
