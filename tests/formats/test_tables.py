"""Expected rows are worked out from the table's lines, as the comments show."""

import csv
import tracemalloc
from fractions import Fraction

import pytest

from exactcmdp import InputWarning, Row, build_model, load, save, solve
from exactcmdp.formats import load_source, text
from exactcmdp.formats.table import columns
from tests.formats.support import awkward_model, refusal, written

pytestmark = pytest.mark.filterwarnings("error::exactcmdp.InputWarning")

HEADER = "state,action,next,probability,reward,cost\n"
BODY = """\
café,run,café,0.25,2,0.6
café,run,wet,0.75,1250.5,0.2
café,walk,café,1,-0.5,0
wet,wait,wet,1,0,1
"""
CLEAN = HEADER + BODY
FLAGS = {"horizon": 2, "initial": "café", "budget": "1/2"}
EXPECTED = build_model(
    [
        # 0.25·2 + 0.75·1250.5, and 0.25·0.6 + 0.75·0.2
        Row("café", "run", "938.375", "0.3", {"café": "1/4", "wet": "3/4"}),
        Row("café", "walk", "-1/2", 0, {"café": 1}),
        Row("wet", "wait", 0, 1, {"wet": 1}),
    ],
    **FLAGS,
)
GERMAN = CLEAN.replace(",", ";").replace(".", ",")
SAVED = {
    "clean": CLEAN,
    "byte-order mark": "\ufeff" + CLEAN,
    "UTF-16 with tabs": CLEAN.replace(",", "\t").encode("utf-16"),
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "semicolons": CLEAN.replace(",", ";"),
    "decimal commas": GERMAN,
    "decimal commas in quotes": "".join(
        '"' + line.replace(";", '","') + '"\n' for line in GERMAN.splitlines()
    ),
    "thousands points": GERMAN.replace("1250", "1.250"),
    "thousands spaces": GERMAN.replace("1250", "1\u202f250"),
    "thousands commas": CLEAN.replace("1250.5", '"1,250.5"'),
    "header case and spaces": " State , ACTION,Next State,Prob.,Reward (EUR),Cost \n" + BODY,
    "spaces": CLEAN.replace(",", " , "),
    "title": 'My "model, v2\nstate of the art,,\n\nsep=,\n' + CLEAN,
    "comments": f"# state, action, and so on\n{HEADER}# one, two\n#three,,,,,\n{BODY}",
    "numpy's header": "# " + CLEAN,
    "empty rows": CLEAN.replace("\n", "\n\n,,,,,\n  \n"),
    "empty columns": "".join(f",{line},,\n" for line in CLEAN.splitlines()),
    "reversed": "".join(",".join(line.split(",")[::-1]) + "\n" for line in CLEAN.splitlines()),
    "percentages": CLEAN.replace("0.25", "25%").replace("0.75", "75.0 %"),
    "percentages by the header": HEADER.replace("ity", "ity (%)")
    + BODY.replace("0.25", "25").replace("0.75", "75").replace(",1,", ",100,"),
    "fractions and exponents": CLEAN.replace("0.25", "1/4").replace("0.75", "7.5E-01"),
    "typographic minus": CLEAN.replace("-", "−"),
    "accountants' minus": CLEAN.replace("-0.5", "(0.5)"),
    "empty cells for 0": CLEAN.replace(",0\n", ",\n"),
    "one accent apart": CLEAN.replace("é", "e\u0301", 1),
    "two files joined": CLEAN.replace("wet,wait", f"\ufeff{HEADER}wet,wait"),
}


@pytest.mark.parametrize("kind", SAVED)
def test_a_table_as_people_save_it(tmp_path, kind):
    assert load(written(tmp_path, "m.csv", SAVED[kind]), **FLAGS) == EXPECTED


@pytest.mark.parametrize("name", ["m.CSV", "m.tsv", "m.txt", "m"])
def test_any_file_name(tmp_path, name):
    assert load(written(tmp_path, name, CLEAN.replace(",", "\t")), **FLAGS) == EXPECTED


@pytest.mark.parametrize(
    ("content", "warning"),
    [
        (CLEAN.encode("cp1252"), "Windows-1252"),
        (CLEAN.replace("\n", ",notes\n"), "ignored the column.*notes"),
    ],
)
def test_what_is_read_with_a_warning(tmp_path, content, warning):
    with pytest.warns(InputWarning, match=warning):
        assert load(written(tmp_path, "m.csv", content), **FLAGS) == EXPECTED


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "the file is empty"),
        (HEADER, "no data"),
        ("step,state,action\n1e5000,a,go\n", "line 2: the step is past the limit"),
        (BODY, "no header"),
        (CLEAN.replace("action", "move"), "line 1: the header has no column 'action'"),
        (CLEAN.replace("probability", "probabilty"), "did you mean 'probability'"),
        (CLEAN.replace("probability", "weight"), "did you mean 'probability'"),
        (CLEAN.replace("reward", "rewrad"), "did you mean 'reward'"),
        (CLEAN.replace("reward", "Cost"), "both give the column 'cost'"),
        (CLEAN.replace("reward", "count"), "probabilities or counts"),
        (
            CLEAN.replace("0.75", "0.7"),
            "line 2 (state 'café', action 'run'): the probabilities sum to 19/20",
        ),
        (CLEAN.replace("0.75", "-0.75"), "line 3: the probability -3/4 is negative"),
        (CLEAN.replace("0.75", ""), "line 3, column 'probability': the cell is empty"),
        (CLEAN.replace("0.75", "NaN"), "not a finite number"),
        (CLEAN.replace("0.75", "03-Apr"), "is a date"),
        (CLEAN.replace("0.75", "0,75"), "line 3 has 7 cell(s)"),
        (CLEAN.replace("1250.5", "10²"), "not a number"),
        (CLEAN.replace("1250.5", "1e999999999"), "past the limit"),
        (CLEAN.replace("1250.5", '"1,250"'), "line 3: '1,250' is ambiguous"),
        (GERMAN.replace("1250,5", "1.250"), "line 3: '1.250' is ambiguous"),
        (CLEAN[:-3], "line 5 has 5 cell(s)"),
        (CLEAN.replace("walk", '"walk'), "line 4: a quote is not closed"),
        (CLEAN + "Total,,,3,1,1\n", "line 6: the action is empty"),
        (CLEAN + "wet,wait,wet,1,0,1\n", "sum to 2"),
        (
            CLEAN.replace("wait,wet", "wait,"),
            "line 5 (state 'wet', action 'wait'): 'next' is missing",
        ),
        (CLEAN.replace("wait,wet", "wait,goal"), "unknown successor 'goal'"),
    ],
    ids=lambda value: value if "\n" not in value else "",
)
def test_a_bad_table_is_refused_with_its_cause(tmp_path, content, cause):
    assert cause in refusal(load, written(tmp_path, "m.csv", content), **FLAGS)


def first_row(tmp_path, body, **flags):
    path = written(tmp_path, "m.csv", HEADER + body)
    ends = [name for name in "bc" if f",{name}," in body]
    return next(load(path, horizon=2, initial="a", terminal=ends, **flags).rows())


def test_three_decimals_follow_the_other_numbers(tmp_path):
    path = written(tmp_path, "m.csv", GERMAN.replace("-0,5", "1,125"))
    assert list(load(path, **FLAGS).rows())[1].reward == Fraction(9, 8)
    assert first_row(tmp_path, "a,go,b,1,1.125,0\n").reward == Fraction(9, 8)


def test_a_row_of_006_and_094_is_taken_without_a_warning(tmp_path):
    row = first_row(tmp_path, "a,go,b,0.06,0,0\na,go,c,0.94,0,0\n")
    assert row.next == {"b": Fraction(3, 50), "c": Fraction(47, 50)}


def test_repeated_successors_merge_and_impossible_ones_drop(tmp_path):
    body = "a,go,b,1/4,4,0\na,go,b,1/4,4,0\na,go,b,1/2,0,1\na,go,nowhere,0,99,99\n"
    row = first_row(tmp_path, body)
    assert (row.next, row.reward, row.cost) == ({"b": 1}, 2, Fraction(1, 2))


def test_rewards_are_weighted_by_the_mended_probabilities(tmp_path):
    third = "0.333333333333333"
    with pytest.warns(InputWarning, match="mended 1 row") as warnings:
        row = first_row(tmp_path, f"a,go,a,{third},1,1\na,go,b,{third},0,1\na,go,c,{third},0,1\n")
    assert (row.reward, row.cost, len(warnings)) == (Fraction(1, 3), 1, 1)


def test_a_goal_of_probability_1e_minus_30_keeps_its_value(tmp_path):
    body = f"a,go,goal,1e-30,0,0\na,go,lost,0.{'9' * 30},0,0\ngoal,collect,lost,1,1,0\n"
    path = written(tmp_path, "m.csv", HEADER + body)
    model = load(path, horizon=2, initial="a", terminal=["lost"], budget=0)
    assert solve(model).value == Fraction(1, 10**30)


def test_flags_that_the_table_needs(tmp_path):
    path = written(tmp_path, "m.csv", CLEAN)
    assert "--horizon" in refusal(load, path, initial="wet")
    assert "--initial" in refusal(load, path, horizon=2)
    assert "--minimize reward" in refusal(load, path, minimize="cost", **FLAGS)
    assert load(path, minimize="reward", **FLAGS).minimize
    assert load(path, horizon=2, initial="cafe\u0301").initial == {"café": 1}


def test_steps_give_the_horizon_and_a_lone_first_state_the_start(tmp_path):
    content = (
        "step,state,action,next,probability,cost:fuel,cost_time\n1,a,go,b,1,1,2\n2,b,end,,,3,\n"
    )
    model = load(written(tmp_path, "m.csv", content), budget={"fuel": 4, "time": ">=1"})
    assert (model.horizon, model.initial) == (2, {"a": 1})
    assert [row.cost for row in model.rows()] == [{"fuel": 1, "time": 2}, {"fuel": 3, "time": 0}]


def test_a_number_longer_than_the_csv_modules_limit(tmp_path):
    limit = csv.field_size_limit()
    assert first_row(tmp_path, f"a,go,b,1,1{'0' * 140_000},0\n").reward == 10**140_000
    assert csv.field_size_limit() == limit


def test_no_written_cell_is_a_formula(tmp_path):
    save(awkward_model(), tmp_path / "m.csv")
    with open(tmp_path / "m.csv", encoding="utf-8-sig", newline="") as file:
        cells = {cell for record in csv.reader(file) for cell in record}
    assert "'=1+1" in cells
    assert not [cell for cell in cells if cell.lstrip().startswith(("=", "+", "-", "@"))]


LOG = """\
step,state,action,next,reward,cost
1,a,left,a,1,0
1,a,left,b,0,0.5
1,a,left,b,0,0.5
1,a,right,b,1,1
1,a,right,b,0,1
2,a,left,,1,0
2,a,left,,1,0
2,a,right,,3,0
2,a,right,,-2,0
2,b,left,,0,0
2,b,left,,1,0
"""


def test_a_log_gives_the_empirical_model(tmp_path):
    log = load_source(written(tmp_path, "log.csv", LOG), budget=1)
    row, third = next(log.model.rows()), Fraction(1, 3)
    assert (row.next, row.reward, row.cost) == ({"a": third, "b": 2 * third}, third, third)
    assert (log.smallest_count, log.pooled, log.model.budget) == (2, False, 1)
    assert log.never_sampled == ((2, "b", "right"),)
    assert log.outside_unit == "line 9: the reward is 3"
    with pytest.warns(InputWarning, match="never sampled.*step 2, state 'b', action 'right'"):
        assert load(tmp_path / "log.csv", budget=1) == log.model


def test_counts_of_any_size_and_the_notice_on_pooling(tmp_path):
    content = "state,action,next,count\na,go,a,1e20\na,go,b,3\na,stop,b,0\n"
    with pytest.warns(InputWarning, match="pooled.*Theorem 1"):
        log = load_source(written(tmp_path, "l.csv", content), horizon=2, terminal=["b"])
    assert next(log.model.rows()).next["b"] == Fraction(3, 10**20 + 3)
    assert (log.smallest_count, log.pooled) == (10**20 + 3, True)
    assert log.never_sampled == ((None, "a", "stop"),)


@pytest.mark.parametrize(
    ("count", "cause"), [("-1", "less than 0"), ("1.5", "not a whole"), ("0", "no samples")]
)
def test_a_bad_count(tmp_path, count, cause):
    path = written(tmp_path, "l.csv", f"state,action,next,count\na,go,a,{count}\n")
    assert cause in refusal(load, path, horizon=2)


def test_thousands_in_a_count(tmp_path):
    def log(count):
        content = f'step,state,action,count\n1,a,go,"{count}"\n'
        return load_source(written(tmp_path, "l.csv", content))

    assert (log("1,200").smallest_count, log("1,000,000").smallest_count) == (1200, 10**6)
    assert "ambiguous" in refusal(log, "1,000")
    assert "not a whole number" in refusal(log, "1.200")


def test_a_gap_in_a_log_is_pointed_out(tmp_path):
    with pytest.warns(InputWarning, match="line 3, column 'cost'"):
        load_source(written(tmp_path, "log.csv", LOG.replace("0.5", "", 1)))


def test_a_slip_of_case_in_a_log_is_pointed_out(tmp_path):
    with pytest.warns(InputWarning, match="'Left' and 'left'"):
        load_source(written(tmp_path, "log.csv", LOG.replace("left", "Left", 1)))


def test_memory_does_not_grow_with_the_log(tmp_path, monkeypatch):
    monkeypatch.setattr(columns, "_BATCH", 50)
    monkeypatch.setattr(text, "_HEAD", 4096)

    def peak(samples):
        lines = "".join(f"1,a,go,{i}e-6\n" for i in range(samples))  # no two are the same
        path = written(tmp_path, "log.csv", "step,state,action,reward\n" + lines)
        tracemalloc.start()
        try:
            log = load_source(path)
            assert next(log.model.rows()).reward == Fraction(samples - 1, 2 * 10**6)
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    assert peak(1000) + 50_000 > peak(10_000)


def test_data_under_no_name_is_pointed_out(tmp_path):
    path = written(tmp_path, "m.csv", CLEAN.replace(",cost", ","))
    with pytest.warns(InputWarning, match="line 2: ignored column 6") as caught:
        load(path, **FLAGS)
    assert len(caught) == 1


def test_a_row_that_may_be_commented_out_is_pointed_out(tmp_path):
    path = written(tmp_path, "m.csv", "action,state,probability,reward\ngo,a,1,1\n#fly,a,1,9\n")
    with pytest.warns(InputWarning, match="line 3: it starts with #"):
        assert solve(load(path, horizon=1, budget=0)).value == 9


def test_a_written_name_is_not_taken_for_a_comment(tmp_path):
    model = build_model([Row("#1", "go", next={"#1": 1})], horizon=2, initial="#1")
    save(model, tmp_path / "m.csv")
    assert load(tmp_path / "m.csv", horizon=2) == model


@pytest.mark.parametrize(
    "body",
    [
        "1,0,go,1.0,0.25,0\n1,0,go,1,0.25,0\n1,0,go,2.0,0.5,0\n2,1,go,,1,3\n",
        "1,0.00e+00,go,1.00e+00,0.5,0\n1,0.00e+00,go,2.00e+00,0.5,0\n2,1.00e+00,go,,1,3\n",
    ],
    ids=["pandas", "numpy"],
)
def test_whole_numbers_written_as_floats_name_the_same_states(tmp_path, body):
    path = written(tmp_path, "m.csv", "step,state,action,next,probability,reward\n" + body)
    assert solve(load(path, initial=0, terminal=[2], budget=0)).value == Fraction(3, 2)


def test_a_state_that_has_rows_is_never_respelt(tmp_path):
    path = written(tmp_path, "m.csv", HEADER + "1,go,1.0,1,0,0\n1.0,go,1.0,1,5,0\n")
    with pytest.warns(InputWarning, match="two different states"):
        assert solve(load(path, horizon=2, initial=1, budget=0)).value == 5


@pytest.mark.parametrize("column", ["count", "probability"])
def test_steps_may_count_from_0(tmp_path, column):
    def table(first):
        lines = f"step,state,action,next,{column}\n{first + 1},b,go,,1\n{first},a,go,b,1\n"
        return load(written(tmp_path, "m.csv", lines))

    assert table(0) == table(1) and table(0).horizon == 2
