import csv
import json
from fractions import Fraction

import pytest

from exactcmdp.formats.result_table import with_table
from tests.support import run_cli

# Each command, a column of its table, and how to find that column's cell in a row of its JSON.
STUDIES = {
    "precision builtin:example1 --bits 2,30": ("bound", lambda row: row["bound"]),
    "example1 --states 4 --samples 50 --trials 2 --oracles worst": (
        "median_cost",
        lambda row: row["median_cost"],
    ),
    "learn builtin:example1 --samples 9,1e9 --trials 3": ("failures", lambda row: row["failures"]),
    "check builtin:example1 --perturb --grid 1,1e6 --trials 3": (
        "lemma1_rate_high",
        lambda row: row["lemma1"]["rate"]["upper"],
    ),
}


@pytest.mark.parametrize("command", STUDIES)
def test_a_table_has_the_figures_of_the_json(command, tmp_path):
    (column, cell), path = STUDIES[command], tmp_path / "table.csv"
    rows = json.loads(run_cli(*command.split(), "--table", path, "--json").stdout)["rows"]
    written = [float(row[column]) for row in csv.DictReader(path.read_text().splitlines())]
    assert sorted(written) == pytest.approx(sorted(float(Fraction(cell(row))) for row in rows))


@pytest.mark.parametrize(
    ("command", "name", "message"),
    [
        ("precision builtin:example1", "table.txt", "must end in .csv or .tex"),
        ("example1", "missing/table.csv", "its folder does not exist"),
        ("learn builtin:example1", "table.csv", "--table needs --trials"),
        ("check builtin:example1", "table.csv", "--table needs --trials"),
    ],
)
def test_a_table_that_cannot_be_written_is_refused_first(command, name, message, tmp_path):
    result = run_cli(*command.split(), "--table", tmp_path / name)
    assert (result.exit_code, result.stdout, message in result.stderr) == (2, "", True)


def test_text_stays_text(tmp_path):
    class Result:
        def table_rows(self):
            return [{"a_b": r"=\input{x} & 5%", "c": Fraction(-1, 3 * 10**9)}]

    for name in "t.CSV", "t.tex":
        with_table(Result(), tmp_path / name)
    assert (tmp_path / "t.CSV").read_text().splitlines()[1].startswith("'=")
    line = r"=\textbackslash{}input\{x\} \& 5\% & $\approx -3.333\cdot10^{-10}$ \\"
    assert line in (tmp_path / "t.tex").read_text().splitlines()
