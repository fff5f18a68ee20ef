"""--property. Expected values are exact Storm's, or worked out by hand."""

import json
from fractions import Fraction as F
from pathlib import Path

import pytest

from exactcmdp import InputWarning, frontier, load, save, solve, verify
from tests.formats.support import refusal, through, written
from tests.support import run_cli, run_json

pytestmark = [
    pytest.mark.usefixtures("in_process"),
    pytest.mark.filterwarnings("error::exactcmdp.InputWarning"),
]
FILES = Path(__file__).with_name("files")
PUMP = FILES / "unbounded.nm"


def optimum(path, text=None, **flags):
    result = solve(model := load(path, property=text, **flags))
    assert verify(model, result)
    return str(result.value) if result.status == "optimal" else result.status


@pytest.mark.parametrize(
    ("name", "text", "value"),
    [
        ("target-expression.nm", 'multi(Pmax=? [F<=4 w=2], R{"wear"}<=5 [C<=4])', "51643/101680"),
        ("property.jani", "win", "201/250"),
        ("property.jani", "Pmax=? [F<=3 n*0.1=0.1]", "201/250"),
        ("zero-cycle.nm", 'R{"c"}min=? [F "goal"]', "4"),
        ("zero-cycle.nm", 'R{"c"}min=? [C]', "0"),
        ("zero-cycle.nm", 'Pmax=? [F "goal"]', "1"),
        ("zero-cycle.nm", 'Pmin=? [F "goal"]', "0"),
        ("missed-target.nm", 'R{"r"}max=? [F "goal"]', "unbounded"),
        ("missed-target.nm", 'R{"r"}min=? [F "goal"]', "4"),
        ("missed-target.nm", 'R{"r"}min=? [F "pit"]', "infinite"),
        ("missed-target.nm", 'R{"r"}max=? [C]', "4"),
        (
            "missed-target-multi.nm",
            'multi(R{"time"}min=? [C], R{"fuel"}<=1 [C], P>=1 [F "goal"])',
            "5",
        ),
        ("missed-target-multi.nm", 'multi(R{"time"}min=? [F "over"], R{"fuel"}<=1 [C])', "0"),
        ("until-memory.nm", 'multi(Pmax=? [!"hot" U "a"], P>=3/4 [F "b"])', "3/4"),
        ("until-memory.nm", 'Pmax=? [!"hot" U "b"]', "1/2"),
        ("until-memory.nm", 'Pmin=? [F "home"]', "1"),
        ("label.nm", "Pmax=? [F x*0.1<=0.3]", "1"),
        ("floor.nm", "Tmin=? [F x*0.1=2.9]", "2"),
        ("unbounded.nm", "Rmin=? [F<=2 w=1]", "7/4"),
        ("unbounded.nm", "Pmax=? [F<=0 w=0]", "1"),
        ("unbounded.nm", "Pmax=? [F<=0 w=1]", "0"),
        ("unbounded.nm", "Rmax=? [C<=0]", "0"),
    ],
)
def test_a_property(name, text, value):
    assert optimum(FILES / name, text) == value


def test_the_same_by_flags():
    assert optimum(PUMP, horizon="inf", minimize="wear", limit="reach:burst<=1/10") == "37/5"
    flags = {"horizon": 4, "maximize": "reach:full", "limit": "reach:burst<=1/10"}
    assert optimum(FILES / "no-type.nm", **flags) == "1339/2320"
    text = 'multi(Pmax=? [F<=4 "full"], P<=0.1 [F<=4 "burst"])'
    assert load(PUMP, property=text) == load(PUMP, **flags)


def test_a_target_that_can_be_missed_is_warned_of_inside_multi():
    text = 'multi(R{"time"}min=? [F "goal"], R{"fuel"}<=1 [C])'
    with pytest.warns(InputWarning, match="can be missed"):
        assert optimum(FILES / "missed-target-multi.nm", text) == "5"


@pytest.mark.parametrize(
    "text",
    [
        'Pmax=? ["intact" U<=3 w=2]',
        "Pmin=? [w<1 U w=1]",
        'Pmin=? [F<=2 !"intact" | w=1]',
        "Tmin=? [F w>=2]",
        "Tmax=? [F w>=2]",
        "Rmax=? [F w>0]",
        "R{1}max=? [F w=0]",
        'R{"wear"}max=? [C<=3]',
        'multi(P<=0.15 [F "burst"], Rmin=? [F w>=2])',
        'multi(Pmax=? [F "burst"], P>=0.8 [F "full"], P<=0.9 [F "full"], R<=7.5 [C])',
    ],
)
def test_storm_agrees_and_so_does_its_export(tmp_path, text):
    storm = pytest.importorskip("stormpy")
    program = storm.parse_prism_program(PUMP)
    query = storm.parse_properties(text.replace("{1}", ""), program)
    model = storm.build_model[storm.Rational](program, query)
    environment = storm.environments.default(model)
    environment.modelchecker().multi().precision = storm.Rational(0)
    result = storm.model_checking(model, query[0], environment=environment)
    assert optimum(PUMP, text) == (value := str(result.get_value(model.initial_states[0])))
    if "w" not in text.replace("wear", ""):  # DRN has labels, and no variables
        storm.io.export_to_drn(storm.build_model[storm.Rational](program), tmp_path / "m.drn")
        assert optimum(tmp_path / "m.drn", text) == value


def test_constants_and_formulas_of_the_file(tmp_path):
    text = PUMP.read_text() + "const int K; const double risk = 0.1; formula full = w=K;"
    query = '"safe": multi(Pmax=? [F<=2*K full], P<=risk [F<=4 (w=K+1)]); // as above'
    assert optimum(written(tmp_path, "m.nm", text), query, const="K=2") == "1339/2320"


def test_states_beyond_the_target_are_not_built(tmp_path):
    path = written(tmp_path, "m.nm", "dtmc module m x:[0..3]; [] true -> (x'=x+1); endmodule")
    assert optimum(path, "T=? [F x=3]") == "3"
    assert "out-of-bounds" in refusal(load, path, property="T=? [F x=3]", initial="x=1")


@pytest.mark.parametrize(("bound", "answer", "status"), [("7.4", "yes", 0), ("7.39", "no", 1)])
def test_yes_or_no(tmp_path, bound, answer, status):
    flags = "--property", f'multi(R<={bound} [C], P<=0.1 [F "burst"])'
    result = run_cli("solve", PUMP, *flags)
    assert (result.stdout.split()[:2], result.exit_code) == (["achievable", answer], status)
    assert "value" not in result.stdout
    proof = written(tmp_path, "r.json", run_cli("solve", PUMP, *flags, "--json").stdout)
    assert run_json("verify", PUMP, proof, *flags)["valid"]
    assert "which `solve` answers" in run_cli("frontier", PUMP, *flags).stderr


@pytest.mark.parametrize("steps", ["", "<=3"])
def test_a_pareto_curve_keeps_each_direction(tmp_path, steps):
    text = f'multi(Rmin=? [C{steps}], Pmax=? [F{steps} "full"])'
    model = load(PUMP, property=text)
    vertices = frontier(model).vertices
    assert len(vertices) > 1
    for vertex in vertices:
        bounded = f'multi(Rmin=? [C{steps}], P>={vertex.cost} [F{steps} "full"])'
        assert optimum(PUMP, bounded) == str(vertex.reward)
    assert str(max(x.cost for x in vertices)) == optimum(PUMP, f'Pmax=? [F{steps} "full"]')
    save(model, tmp_path / "m.json")
    assert load(through(tmp_path / "m.json", tmp_path / "m.drn")).constraints == model.constraints
    assert "frontier" in run_cli("solve", PUMP, "--property", text).stderr


def test_evaluate_and_convert(tmp_path):
    flags, policy = ("--property", "Rmin=? [F w>=2]"), tmp_path / "policy.csv"
    value = run_json("solve", PUMP, *flags, "--save-policy", policy)["value"]
    assert F(value) == F(3, 8) * 10 * (1 + F(7, 8))  # push at both levels
    assert run_json("evaluate", PUMP, policy, *flags)["value"] == value
    run_json("convert", PUMP, *flags, "-o", tmp_path / "m.json")
    assert load(tmp_path / "m.json") == load(PUMP, property=flags[1])


CHAIN = "@type: DTMC\n@reward_models\nr s\n@model\nstate 0 [1, 2] init a\n\t0 : 1"


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('multi(Pmax=? [F "a"], P<0.5 [F "a"])', "a strict bound (<)"),
        ('Pmax=? [F<3 "a"]', "a strict step bound"),
        ('Pmax=? [F P>=0.5 [F "a"]]', "a nested operator"),
        ('Pmax=? [R{"r"}<=2 [C] U "a"]', "a nested operator"),
        ('Pmax=? [F G "a"]', "the path formula G"),
        ('Pmax=? [G<=3 "a"]', "the path formula G"),
        ('Pmax=? [X "a"]', "the path formula X"),
        ('Pmax=? ["a" W "a"]', "weak until"),
        ('Pmax=? [F ("a" & F "a")]', "a nested path formula"),
        ('Pmax=? [F "a" || F "a"]', "a conditional query"),
        ('Pmax=? [F>=2 "a"]', "a lower bound on the steps"),
        ('Pmax=? ["a" U[1,2] "a"]', "a lower bound on the steps"),
        ('Pmax=? [F{"r"}<=2 "a"]', "a bound on a reward"),
        ('R{"r"}max=? [S]', "a long-run average"),
        ('LRAmax=? ["a"]', "a long-run average"),
        ('R{"r"}max=? [I=3]', "an instantaneous reward"),
        ('filter(max, Pmax=? [F "a"])', "a filter"),
        ('multi(Pmax=? [F<=2 "a"], R{"r"}<=1 [C<=3])', "step bounds that differ (2 and 3)"),
        ('multi(Pmax=? [F "a"], R{"r"}<=1 [C<=3])', "step bounds that differ (3 and none)"),
        ('multi(Pmax=? [F "a"], Tmin=? [F "a"], P>=0 [F "a"])', "a Pareto curve under bounds"),
        ('P>=0.5 [F "a"]', "is about every policy"),
        ('Pmax=? [F<=1.5 "a"]', "not a count of steps"),
        ('Pmax=? [F "b"]', "no label 'b'"),
        ("Pmax=? [F a]", "a DRN file has no variables"),
        ('Pmax=? [F "a" + 1]', "stands where a number is needed"),
        ("Pmax=? [F 1]", "neither true nor false"),
        ("Rmax=? [C<=2]", "R needs the name of a reward model"),
        ("R{3}max=? [C<=2]", "no reward model 3"),
        ('Pmax=? [F "a"', "expected ']', but the text ends"),
        ('Pmax=? [F "a"]; Pmin=? [F "a"]', "one property at a time"),
        ("", "expected an operator"),
        pytest.param(f"Pmax=? [F {'(' * 2000}true{')' * 2000}]", "too deeply", id="deep"),
    ],
)
def test_anything_else_is_refused_by_name(tmp_path, text, cause):
    message = refusal(load, written(tmp_path, "m.drn", CHAIN), property=text)
    assert "--property: " in message and cause in message


@pytest.mark.parametrize("flag", ["horizon", "discount", "maximize", "minimize", "limit"])
def test_a_flag_that_the_property_stands_for(flag):
    assert f"leave out --{flag}" in refusal(load, PUMP, property="Rmin=? [C]", **{flag: "1"})


def test_names_that_the_file_lacks():
    assert "unknown name 'ww'" in refusal(load, PUMP, property="Pmax=? [F ww=2]")
    assert "needs min or max" in refusal(load, PUMP, property="P=? [F w=2]")
    assert "the file has 'win'" in refusal(load, FILES / "property.jani", property="lose")


def jani(tmp_path, values):
    """One step to the goal, which pays 10 for leaving the state and 100 for the edge."""
    document = json.loads((FILES / "property.jani").read_text())
    document["features"] = ["state-exit-rewards"]
    document["variables"] += [
        {"name": "r", "type": "real", "transient": True, "initial-value": 0},
        {"name": "over", "type": "bool", "transient": True, "initial-value": False},
    ]
    automaton, is_over = document["automata"][0], {"op": ">", "left": "n", "right": 0}
    del automaton["edges"][1]
    automaton["edges"][0]["assignments"] = [{"ref": "r", "value": 100}]
    transient = [{"ref": "r", "value": 10}, {"ref": "over", "value": is_over}]
    automaton["locations"][0]["transient-values"] = transient
    document["properties"][0]["expression"]["values"] = values
    return written(tmp_path, "m.jani", json.dumps(document))


def total(accumulate, **keys):
    return {"op": "Emin", "exp": "r", "accumulate": accumulate, **keys}


@pytest.mark.parametrize(
    ("values", "value"),
    [
        (total(["steps"], reach="over"), "100"),
        (total(["exit"], reach="over"), "10"),
        (total(["steps", "exit"], **{"step-instant": 3}), "130"),
        (total(["steps"], reach="over", exp=1), "1"),
        ({"op": "Pmin", "exp": {"op": "F", "exp": {"op": "=", "left": "n", "right": 2}}}, "2/5"),
    ],
)
def test_a_jani_files_own_property(tmp_path, values, value):
    assert optimum(jani(tmp_path, values), "win") == value


@pytest.mark.parametrize(
    ("values", "cause"),
    [
        ({"op": "Smax", "exp": "over"}, "a long-run average"),
        ({"op": "<", "left": total(["steps"]), "right": 1}, "a strict bound"),
        (total(["steps"], reach={"op": "≥", "left": total([]), "right": 1}), "a nested operator"),
        (total([], **{"step-instant": 3}), "an instantaneous reward"),
        ({"op": "Pmax", "exp": {"op": "F", "exp": True, "reward-bounds": []}}, "on a reward"),
    ],
)
def test_other_jani_properties_are_refused_by_name(tmp_path, values, cause):
    assert cause in refusal(load, jani(tmp_path, values), property="win")
