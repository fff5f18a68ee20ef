import json
import math
import pickle
from fractions import Fraction

import pytest

from exactcmdp.trials import Runner
from proofs_checks.example1 import compare_oracles
from tests.support import WEATHER, run_cli, run_json


def test_only_the_worst_oracle_and_the_printed_constants_fail():
    result = compare_oracles(128, 4_000_000, trials=6, oracles=["worst", "best", "lowest-index"])
    failures = {(row.perturbation, row.oracle): row.failures for row in result.rows}
    assert {key for key, count in failures.items() if count} == {
        ("none", "worst"),
        *(("printed", oracle) for oracle in ("worst", "best", "lowest-index")),
    }
    assert set(failures.values()) == {0, 6}
    assert (result.zeta, result.rows[0].budget) == (Fraction(1, 4), Fraction(399, 800))
    # The normal approximation: half the states, each short by √(2/π) standard deviations.
    expected = math.sqrt(128 / 4_000_000 / (2 * math.pi))
    assert float(result.row("worst").median_error) == pytest.approx(expected, rel=0.15)
    assert result.row("worst", "repaired").median_cost == result.row("best", "repaired").median_cost
    assert pickle.loads(pickle.dumps(result)) == result


def test_every_exact_oracle_lies_between_the_best_and_the_worst():
    for seed in range(8):
        result = compare_oracles(6, 20, trials=1, grid=2, seed=seed)
        for row in result.rows:
            best, worst = (result.row(end, row.perturbation) for end in ("best", "worst"))
            if row.oracle != "highs":
                assert best.median_cost <= row.median_cost <= worst.median_cost


def test_a_row_does_not_depend_on_the_others_or_on_the_workers():
    alone = compare_oracles(4, 50, trials=5, oracles="worst", perturbations="repaired", seed=3)
    with Runner(jobs=2) as runner:
        sweep = compare_oracles([2, 4], [10, 50], trials=5, seed=3, runner=runner)
    assert alone.rows[0] in sweep.rows
    assert compare_oracles(4, 50, trials=5, oracles="worst", seed=4).rows[2] != alone.rows[0]


def test_the_json_has_a_row_for_each_case():
    flags = "--states", "2,3", "--samples", "1e20,exact", "--trials", 2
    rows = run_json("example1", *flags)["rows"]
    assert len(rows) == 2 * 2 * 3 * 7
    assert {row["samples"] for row in rows} == {str(10**20), "exact"}
    for row in rows:
        assert row["trials"] == 2
        if (row["samples"], row["perturbation"], row["oracle"]) == ("exact", "none", "worst"):
            assert (row["greatest_cost"], row["median_error"]) == ("399/800", "0")


def test_constants_keeps_one_perturbation():
    rows = run_json("example1", "--states", 2, "--trials", 1, "--constants", "printed")["rows"]
    assert {row["perturbation"] for row in rows} == {"none", "printed"}


def test_the_sharp_constants_give_the_unperturbed_rows_their_budget_and_n():
    flags = "--states", 4, "--trials", 1, "--constants", "sharp", "--samples", "theorem"
    rows = run_json("example1", *flags)["rows"]
    assert {(row["perturbation"], row["budget"], row["samples"]) for row in rows} == {
        (kind, "79/160", "8096217") for kind in ("none", "sharp")
    }


def test_unsampled_states_defeat_ordinary_oracles_but_not_the_sweep():
    oracles = ["structured", "lowest-index", "sweep"]
    result = compare_oracles(200, 20, trials=3, oracles=oracles, perturbations="none")
    assert all(result.row(name).least_cost > Fraction(4, 5) for name in oracles[:2])
    assert result.row("sweep").greatest_cost < Fraction(4, 5)


def test_the_slow_simplex_must_be_asked_for_on_a_large_model():
    flags = "--states", "2,300", "--trials", 1, "--perturbations", "none"
    result = run_cli("example1", *flags, "--json")
    rows = json.loads(result.stdout)["rows"]
    assert [row["states"] for row in rows if row["oracle"] == "simplex"] == [2]
    assert "simplex is slow at S = 300" in result.stderr


def test_an_infeasible_estimate_fails_the_trial():
    result = run_cli("example1", "--states", 2, "--trials", 2, "--zeta", 200)
    assert "break Theorem 1's assumption" in result.stderr
    assert "2 of 2" in result.stdout and "was infeasible" in result.stdout


def test_the_vertex_search_agrees_with_the_knapsacks_but_claims_less():
    flags = "--samples", 30, "--trials", 3, "--oracles", "worst,best"
    searched = run_json("example1", "--model", "builtin:example1,states=4", *flags)["rows"]
    exact = run_json("example1", "--states", 4, *flags)["rows"]
    assert [row["bounded"] for row in searched] == [3, 3, 0, 0, 0, 0]
    assert [row | {"bounded": 0} for row in searched] == exact


def test_a_capped_search_exits_3():
    flags = "--model", "builtin:example1,states=4", "--samples", 30, "--trials", 1
    result = run_cli("example1", *flags, "--cap", 5)
    assert result.exit_code == 3
    assert "worst *" in result.stdout and "raise --cap" in result.stdout


def test_a_model_is_graded_in_its_own_signs(tmp_path):
    rows = [
        row | {"reward": str(-Fraction(row.get("reward", 0))), "cost": -row.get("cost", 0)}
        for row in WEATHER["rows"]
    ]
    results = []
    for document in (WEATHER, WEATHER | {"rows": rows, "minimize": True, "budget": ">=-1/2"}):
        (tmp_path / "m.json").write_text(json.dumps(document))
        flags = "--samples", 40, "--trials", 9, "--oracles", "worst,simplex"
        results.append(run_json("example1", "--model", tmp_path / "m.json", *flags)["rows"])
    for plain, mirrored in zip(*results, strict=True):
        assert 0 < plain["failures"] == mirrored["failures"] < 9
        assert mirrored["least_cost"] == f"-{plain['greatest_cost']}"


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--states 0", "states: 0 is less than 1"),
        ("--states 2,,3", "states: '' is not a number"),
        ("--states 1e12", "limit"),
        ("--samples 1.5", "samples: 3/2 is not a whole number"),
        ("--trials 0", "trials: 0 is less than 1"),
        ("--oracles worse", "'worse' is not one of"),
        ("--perturbations some", "'some' is not one of"),
        ("--perturbations repaired --constants printed", "no row would use"),
        ("--epsilon 2", "more than 1"),
        ("--cap 5", "--cap needs --model"),
        ("--horizon 5", "needs --model"),
        ("--model builtin:gridworld --states 3", "not both"),
        ("--plot figure.txt", "ends in .png"),
    ],
)
def test_bad_input(flags, message):
    result = run_cli("example1", *flags.split())
    assert result.exit_code == 2
    assert message in result.stderr


def test_a_variant_is_applied_and_reported():
    naive = compare_oracles(
        4, "exact", trials=1, oracles="worst", perturbations="none", b_prime="B"
    )
    assert naive.row("worst").median_cost == Fraction(1, 2)

    def no_noise(model, parameters, rng):
        return model

    own = {"constants": {"K": 2, "alpha": 0}, "perturbation": no_noise}
    result = compare_oracles(8, 100, trials=2, oracles="worst", **own)
    assert result.row("worst", "own").median_cost == result.row("worst", "none").median_cost
    assert "your no_noise" in repr(result) and result.to_json()["applied"][1]["K"] == "2"
