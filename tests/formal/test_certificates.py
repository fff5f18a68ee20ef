"""`verify --coq`: Coq accepts true results of every kind, and no file that was made false."""

import json
import random
import shlex
import subprocess
from fractions import Fraction

import pytest

import exactcmdp
from exactcmdp import Row, build_model
from exactcmdp.errors import InputError
from proofs_checks import check_coq_file
from tests.support import WEATHER, WEATHER_RESULT, run_cli, run_json

AWKWARD = ["*) Axiom a : False. (*", '"', "(*", "it's\n\\", "é→𝒫", "\x1b[2J", "7"]
DEPOT = [Row("depot", "haul", 3, 1, {"depot": 1}), Row("depot", "wait", 1, 0, {"depot": 1})]


@pytest.fixture
def weather(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "model.json").write_text(json.dumps(WEATHER))
    (tmp_path / "result.json").write_text(json.dumps(WEATHER_RESULT))
    return "verify", "model.json", "result.json"


def written(model, folder, result=None):
    assert exactcmdp.verify(model, result or exactcmdp.solve(model), coq=folder / "case.v")
    return (folder / "case.v").read_text(encoding="utf-8")


def random_model(seed):
    """The seed picks the kind: the length, the number of constraints, and the smoothing."""
    draw, length, m = random.Random(seed), seed % 4, seed // 4 % 3
    names = draw.sample(AWKWARD, m)

    def number():
        return Fraction(draw.randint(-6, 9), draw.choice((1, 2, 3, 7)))

    def distribution(states):
        weights = {s: draw.randint(1, 5) for s in draw.sample(states, draw.randint(1, len(states)))}
        return {s: Fraction(w, sum(weights.values())) for s, w in weights.items()}

    levels = [draw.sample(AWKWARD, draw.randint(1, 4)) for _ in range(1 if length else 3)]
    rows = [
        Row(
            state,
            action,
            number(),
            {name: number() for name in names},
            distribution(levels[(h + 1) % len(levels)]) if length or h < 2 else None,
            None if length else h + 1,
        )
        for h, states in enumerate(levels)
        for state in states
        for action in draw.sample(AWKWARD, draw.randint(1, 3))
    ]
    return build_model(
        rows,
        horizon=(3, 4, 3, None)[length],
        discount=(None, None, "2/3", "9/10")[length],
        initial=distribution(levels[0]),
        budget={name: f"{draw.choice(('<=', '>='))}{3 * number()}" for name in names},
        smoothing=("0", "1/7")[seed // 12 % 2],
        minimize=draw.random() < 0.5,
    )


@pytest.mark.coq
def test_coq_accepts_every_kind_of_result(coq, tmp_path):
    models = [random_model(seed) for seed in range(72)]
    results = [exactcmdp.solve(model) for model in models]
    kinds = {(type(x), len(x.constraints), y.status) for x, y in zip(models, results, strict=True)}
    assert len(kinds) == 2 * (1 + 2 + 2)
    files = [written(x, tmp_path, y) for x, y in zip(models, results, strict=True)]
    opening = "Open Scope bigZ_scope."
    modules = (f"Module M{i}.{x.partition(opening)[2]}End M{i}." for i, x in enumerate(files))
    coq.run("\n".join([files[0].partition(opening)[0], opening, *modules]))


@pytest.mark.coq
def test_the_printed_command_checks_the_file(coq, weather):
    command = run_cli(*weather, "--coq", "it's mine.v").stdout.splitlines()[-1]
    keep = shlex.join(["--keep", str(coq.folder.parent)])
    done = subprocess.run(f"{command} {keep}", shell=True, capture_output=True, text=True, cwd="/")
    assert (done.returncode, done.stdout[:9]) == (0, "accepted:")


FALSE = 'Unable to unify|has type "true = true"'
# The model, the text that is replaced, its replacement, and Coq's objection.
TAMPERED = {
    "value": ("weather", "policy (33 # 40)", "policy (34 # 40)", FALSE),
    "cost": ("weather", "[:: (1 # 2)%bigQ]", "[:: (1 # 3)%bigQ]", FALSE),
    "a lower budget": ("weather", "Limit false (1 # 2)", "Limit false (1 # 3)", FALSE),
    "a higher budget": ("weather", "Limit false (1 # 2)", "Limit false (2 # 3)", FALSE),
    "direction": ("weather", "Limit false", "Limit true", FALSE),
    "objective": ("weather", "minimize := false", "minimize := true", FALSE),
    "smoothing": ("weather", "alpha := (0 # 1)", "alpha := (1 # 9)", FALSE),
    "row sum": ("weather", "Chance 0 2; Chance 1 1", "Chance 0 2; Chance 1 2", FALSE),
    "successor": ("weather", "Chance 0 2; Chance 1 1", "Chance 0 2; Chance 2 1", FALSE),
    "policy": ("weather", "Chance 0 3; Chance 1 7", "Chance 0 2; Chance 1 8", FALSE),
    "a better action": ("weather", "(* 'walk' *) Row 5", "(* 'walk' *) Row 19", FALSE),
    "status": ("weather", "Optimum policy (33 # 40)%bigQ [:: (1 # 2)%bigQ]", "Infeasible", FALSE),
    "feasible after all": ("poor", "Limit false ((-1) # 1)", "Limit false (0 # 1)", FALSE),
    "discount": ("forever", "Some (1 # 2)", "Some (2 # 3)", FALSE),
    "discounted value": ("forever", "policy (4 # 1)", "policy (5 # 1)", FALSE),
    "discounted budget": ("forever", "Limit false (1 # 1)", "Limit false (2 # 1)", FALSE),
    "hole": ("weather", "vm_cast_no_check (erefl true). Qed.", "Admitted.", "assumes Result.cert"),
    "another theorem": (
        "weather",
        "Theorem certified",
        "Theorem certified : True. Proof. exact I. Qed. Theorem unused",
        "expected to have type",
    ),
}


@pytest.mark.coq
@pytest.mark.parametrize(("name", "old", "new", "objection"), TAMPERED.values(), ids=TAMPERED)
def test_a_tampered_file_fails(coq, weather, tmp_path, name, old, new, objection):
    model = {
        "weather": exactcmdp.load("model.json"),
        "poor": exactcmdp.load("model.json").with_budget(-1),
        "forever": build_model(DEPOT, discount="1/2", initial="depot", budget=1),
    }[name]
    text = written(model, tmp_path)
    assert old in text
    (tmp_path / "case.v").write_text(text.replace(old, new, 1), encoding="utf-8")
    result = run_cli("coq", "case.v", "--keep", coq.folder.parent)
    assert result.exit_code == 1 and result.stdout.startswith("rejected: ")
    assert any(words in result.stdout for words in objection.split("|"))


@pytest.mark.coq
def test_frozen_lake(coq, tmp_path):
    lake = exactcmdp.load("gym:FrozenLake-v1,map_name=8x8", horizon=100, cost="hole", budget="1/20")
    written(lake, tmp_path)
    assert check_coq_file(tmp_path / "case.v", keep=coq.folder.parent) is None


def test_names_stay_in_their_comments(tmp_path):
    text = written(random_model(8), tmp_path).partition("Open Scope")[2]
    assert "Axiom" in text and '"' not in text and "\x1b" not in text
    assert text.count("*") == 2 * text.count("(* ") == 2 * text.count(" *)")


def test_a_rejected_result_writes_no_file(weather, tmp_path):
    result = run_cli(*weather, "--budget", "1", "--coq", "case.v")
    assert result.exit_code == 1 and "case.v was not written" in result.stdout
    assert not (tmp_path / "case.v").exists()
    assert shlex.split(run_json(*weather, "--coq", "case.v")["coq_command"])[-2:] == [
        "coq",
        str(tmp_path / "case.v"),
    ]


def test_what_is_not_covered_is_refused(weather, tmp_path):
    run_cli("frontier", "model.json", "--certificate", "lemmas.json")
    result = run_cli("verify", "model.json", "lemmas.json", "--coq", "case.v")
    assert result.exit_code == 2 and "not certificates of check or frontier" in result.stderr
    endless = build_model(DEPOT, horizon="inf", initial="depot", budget=1)
    with pytest.raises(InputError, match="needs a horizon or a discount below 1"):
        exactcmdp.verify(endless, WEATHER_RESULT, coq="case.v")
    with pytest.raises(InputError, match="would overwrite the result"):
        exactcmdp.verify(exactcmdp.load("model.json"), "result.json", coq="./result.json")
    assert "absent.v: no such file" in run_cli("coq", "absent.v").stderr
    assert not (tmp_path / "case.v").exists()
