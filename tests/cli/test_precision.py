from fractions import Fraction

import pytest

from tests.support import run_cli, run_json

TWO = "builtin:example1,states=2"


def test_rows_come_by_bits_and_stage_with_exact_numbers():
    document = run_json("precision", TWO, "--bits", "40,7,9..10,7")
    rows = document["rows"]
    stages = ("before", "after")
    assert [(r["bits"], r["stage"]) for r in rows] == [
        (b, s) for b in (7, 9, 10, 40) for s in stages
    ]
    assert [row["lemma1"] for row in rows] == [True, False] * 3 + [True, True]
    # In Example 1 a policy's value is its cost.
    assert all(row["value"] == row["cost"] for row in rows)
    assert all(Fraction(r["value"]) + Fraction(r["value_lost"]) == Fraction(1, 2) for r in rows)
    assert {stage: row["bits"] for stage, row in document["one_draw"].items()} == {
        "before": 7,
        "after": 40,
    }


def test_the_summary_leads_with_the_answer_and_its_reason():
    lines = run_cli("precision", TWO, "--bits", "1,7,40").stdout.splitlines()
    assert "before perturbing, as the paper does: use 11 bits. That is proved" in lines[1]
    assert "after perturbing: use θ = 1/629145600000. That is proved for this exact θ" in lines[2]


def test_trials_give_rates_whatever_the_jobs_and_expose_a_lucky_draw():
    arguments = ("precision", TWO, "--bits", "19,40", "--trials", 30, "--delta", "1/8")
    result = run_cli(*arguments, "--jobs", 1)
    assert run_cli(*arguments, "--jobs", 2).stdout == result.stdout
    text = " ".join(result.stdout.split())
    assert "after perturbing: use θ = 1/503316480000." in text
    assert "after it, all are from 19 bits on" in text


def test_plot(tmp_path):
    result = run_cli(
        "precision", TWO, "--bits", "0,10", "--theta", "1/300", "--plot", tmp_path / "p.svg"
    )
    assert result.exit_code == 0 and "<svg" in (tmp_path / "p.svg").read_text()


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--bits", "-3"], "--bits: -3 is less than 0"),
        (["--bits", ""], "is not a number"),
        (["--bits", "7,x"], "'x' is not a number"),
        (["--bits", "9..8"], "is empty"),
        (["--bits", "1..1e30"], "at most 1,000"),
        (["--theta", "0"], "theta: 0 is not positive"),
        (["--journal", "file"], "--journal needs --trials"),
    ],
)
def test_bad_flags(flags, message):
    result = run_cli("precision", TWO, *flags)
    assert (result.exit_code, result.stdout) == (2, "")
    assert message in result.stderr
