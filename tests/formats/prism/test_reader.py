import os
import signal
import sys
import tempfile
import time
from contextlib import suppress
from fractions import Fraction

import psutil
import pytest

from exactcmdp import InputWarning, load, save, solve, verify
from tests.discounted.support import machine
from tests.formats.support import refusal, written
from tests.support import run_cli, run_json

storm = pytest.importorskip("stormpy")

# A crash does not end the trip, and the courier may leave the depot's door again.
COURIER = """\
mdp
const int N;
const double slip = 1/3;
module courier
  x : [0..N] init 0;
  dented : bool init false;
  [dash] x < N -> 1 - slip : (x' = min(x + 2, N)) + slip : (x' = x + 1) & (dented' = true);
  [walk] x < N -> 0.7 : (x' = x + 1) + 0.3 : true;
  [mend] dented -> 0.9 : (dented' = false) + 0.1 : (x' = 0);
  [back] x = N -> (x' = N - 1);
endmodule
label "door" = x = N;
label "crash" = dented;
label "home" = x = 0;
label "lost" = x < 0;
rewards "fuel" [dash] true : 3; [walk] true : 1; [back] true : 1/2; dented : 1/7; endrewards
rewards "tips" x = N : 2; [walk] x = 1 : 1/5; endrewards
"""
FLAGS = {"const": "N=4", "horizon": 5, "maximize": "tips"}

FERRY = """{
"jani-version": 1, "name": "ferry", "type": "mdp", "actions": [{"name": "sail"}],
"constants": [{"name": "fare", "type": "real"}],
"variables": [
  {"name": "takings so far", "type": "real", "transient": true, "initial-value": 0},
  {"name": "across", "type": "bool", "transient": true, "initial-value": false}],
"automata": [{
  "name": "boat", "initial-locations": ["quay"],
  "variables": [{"name": "wet", "type": "bool", "initial-value": false}],
  "locations": [{"name": "quay"},
                {"name": "isle", "transient-values": [{"ref": "across", "value": true}]}],
  "edges": [{"location": "quay", "action": "sail", "destinations": [
    {"location": "isle", "probability": {"exp": 0.1234567890123456789012},
     "assignments": [{"ref": "takings so far", "value": "fare"}, {"ref": "wet", "value": true}]},
    {"location": "quay", "probability": {"exp": 0.8765432109876543210988}}]}]}],
"system": {"elements": [{"automaton": "boat"}],
           "syncs": [{"synchronise": ["sail"], "result": "sail"}]}
}"""


def courier(tmp_path, content=COURIER, **flags):
    return load(written(tmp_path, "courier.nm", content), **FLAGS | flags)


def program(tmp_path):
    parsed = storm.parse_prism_program(written(tmp_path, "storm.nm", COURIER))
    return storm.instantiate_constants(parsed, "N=4")[0]


def storm_value(model, query):
    environment = storm.environments.default(model)
    environment.modelchecker().multi().precision = storm.Rational(0)
    result = storm.model_checking(model, storm.parse_property(query), environment=environment)
    return Fraction(str(result.get_value(model.initial_states[0])))


@pytest.mark.parametrize(
    ("flags", "query"),
    [
        (
            {"horizon": 4, "limit": ["reach:door>=7/10", "reach:crash<=3/10", "fuel<=6"]},
            'multi(R{"tips"}max=? [C<=4], P>=7/10 [F<=4 "door"], P<=3/10 [F<=4 "crash"], '
            'R{"fuel"}<=6 [C<=4])',
        ),
        (
            {"horizon": 3, "maximize": "reach:door", "limit": "reach:crash<=1/10"},
            'multi(Pmax=? [F<=3 "door"], P<=1/10 [F<=3 "crash"])',
        ),
        ({"maximize": "reach:home"}, 'Pmax=? [F<=5 "home"]'),
        ({"maximize": "reach:lost"}, 'Pmax=? [F<=5 "lost"]'),
    ],
    ids=["two labels and a reward bound", "a label as objective", "true at the start", "never"],
)
def test_the_optimum_is_storms(tmp_path, in_process, flags, query):
    result = solve(model := courier(tmp_path, **flags))
    assert result.value == storm_value(storm.build_model[storm.Rational](program(tmp_path)), query)
    assert verify(model, result) and all(result.multiplier.values())  # each bound bites


def test_states_are_named_by_their_variables_and_storm_stays_silent(tmp_path, capfd):
    path = written(tmp_path, "trip.prism", COURIER.replace("[back] x = N", "[back] false"))
    flags = "--const", "N=2", "--horizon", "1", "--maximize", "reach:door"
    result = run_json("solve", path, *flags, "--limit", "reach:crash<=1/6")
    assert result["value"] == "1/3"
    first = {"step": 1, "state": "dented=false,x=0", "actions": {"dash": "1/2", "walk": "1/2"}}
    assert result["policy"][0] == first
    assert "dented=true,x=1 [reached crash]" in {entry["state"] for entry in result["policy"]}
    assert capfd.readouterr() == ("", "")


def test_jani_keeps_every_digit_and_names_locations(tmp_path, in_process):
    path, p = written(tmp_path, "ferry.jani", FERRY), Fraction("0.1234567890123456789012")
    flags = {"const": {"fare": "1/3"}, "maximize": "takings so far", "limit": "reach:across<=1"}
    result = solve(load(path, horizon=2, **flags))
    assert (result.value, result.cost) == ((2 - p) * p / 3, {"reach:across": (2 - p) * p})
    assert result.policy[1, "boat=quay,boat_wet=false"] == {"sail": 1}


def test_a_file_from_notepad_and_constants_of_each_type(tmp_path, in_process):
    content = "// café\n" + COURIER.replace("slip = 1/3;", "slip; const bool b;")
    saved = content.replace("\n", "\r\n").replace("init false", "init\xa0b").encode("utf-16")
    assert courier(tmp_path, saved, const=["N=4,slip=1/3", "b=false"]) == courier(tmp_path)


@pytest.mark.parametrize(
    ("old", "new", "flags", "cause"),
    [
        ("", "", {"const": ()}, "the constant N is undefined; give --const N=VALUE"),
        ("", "", {"const": "N=4,slip=1"}, "the file already defines 'slip'; it leaves N undefined"),
        ("", "", {"const": "N=1/2"}, "N must be an integer"),
        ("", "", {"const": "N"}, "--const: expected NAME=VALUE"),
        ("", "", {"const": ["N=2", "N=3"]}, "'N' is given twice"),
        ("init 0;", "init 0", {}, 'line 6, column 3: a syntax error, expecting ";"'),
        ("mdp", "pta", {}, "the model's type is pta; only an mdp or a dtmc can be read"),
        ("N - 1", "N + 1", {}, "out-of-bounds value (5) for the variable 'x'"),
        ("1/7", "1/(x - 1)", {"limit": "fuel<=9"}, "an expression divides by zero"),
        (COURIER, "\n", {}, "the file is empty"),
    ],
)
def test_one_message_for_each_fault(tmp_path, old, new, flags, cause):
    message = refusal(courier, tmp_path, COURIER.replace(old, new), **flags)
    assert cause in message and "\n" not in message


@pytest.mark.parametrize(
    ("new", "cause"), [('"lts"', "only an mdp or a dtmc"), ("mdp", "line 2, column 45: a syntax")]
)
def test_bad_jani(tmp_path, in_process, new, cause):
    path = written(tmp_path, "ferry.jani", FERRY.replace('"mdp"', new))
    assert cause in refusal(load, path, horizon=1, maximize="r")


def test_without_stormpy(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "stormpy", None)
    result = run_cli("solve", written(tmp_path, "c.nm", COURIER), "--horizon", 1, "--maximize", "r")
    assert result.exit_code == 2 and "[storm]" in result.stderr


def test_the_advice_about_a_rounded_export_gives_the_exact_model(tmp_path, in_process):
    flags = {"horizon": 5, "maximize": "reach:door", "limit": "fuel<=5"}
    storm.io.export_to_drn(storm.build_model(program(tmp_path)), tmp_path / "double.drn")
    with pytest.warns(InputWarning, match="export in doubles"):
        rounded = solve(load(tmp_path / "double.drn", **flags)).value
    exact = storm.build_model[storm.Rational](program(tmp_path))
    storm.io.export_to_drn(exact, tmp_path / "exact.drn")
    optimum = solve(courier(tmp_path, **flags)).value
    assert solve(load(tmp_path / "exact.drn", **flags)).value == optimum != rounded


@pytest.mark.filterwarnings("error::exactcmdp.InputWarning")
def test_a_deadlock_loses_its_state_rewards_with_a_warning(tmp_path, in_process):
    flags, back = {"initial": "dented=false,x=4"}, "[back] x = N -> (x' = N - 1);"
    with pytest.warns(InputWarning, match="such as state dented=false,x=4"):
        assert (
            solve(courier(tmp_path, COURIER.replace(back, "[back] false -> true;"), **flags)).value
            == 0
        )
    looping = COURIER.replace(back, "[back] x = N -> true;")
    assert solve(courier(tmp_path, looping, **flags)).value == 2 * 5


@pytest.mark.parametrize("initial", ["new", {"new": "1/3", "worn": "2/3"}])
def test_storm_reads_a_discounted_model_as_the_first_line_says(tmp_path, initial):
    model = machine(initial=initial, budget=10)  # which no policy exceeds
    save(model, tmp_path / "m.drn")
    advice = (tmp_path / "m.drn").read_text().partition("\n")[0]
    bound, divided, _ = advice.partition("rewards: ")[2].partition(", and divide")
    seen = storm.build_model_from_drn(tmp_path / "m.drn")
    result = storm.model_checking(seen, storm.parse_property(f'R{{"reward"}}max=? [{bound}]'))
    value = result.get_value(seen.initial_states[0]) / (0.9 if divided else 1)
    assert value == pytest.approx(float(solve(model).value), rel=1e-4)


def test_the_type_may_stand_anywhere_or_nowhere(tmp_path, in_process):
    untyped = COURIER.replace("mdp", "// no ctmc")
    assert courier(tmp_path, untyped) == courier(tmp_path, untyped + "mdp") == courier(tmp_path)


def test_two_rewards_without_a_name(tmp_path, in_process):
    content = COURIER + "rewards true : 1; endrewards rewards true : 2; endrewards"
    with pytest.warns(InputWarning, match="2 reward models have no name, and the first was taken"):
        assert solve(courier(tmp_path, content, maximize="")).value == 5


def test_a_full_temporary_disk(tmp_path, monkeypatch, in_process):
    if not os.path.exists("/dev/full"):
        pytest.skip("it needs a device that is always full")
    monkeypatch.setattr(tempfile, "TemporaryFile", lambda: open("/dev/full", "wb"))  # noqa: SIM115
    assert "temporary file for Storm: No space left" in refusal(courier, tmp_path)


@pytest.mark.skipif(
    sys.platform != "linux", reason="only Linux tells a process of its parent's end"
)
@pytest.mark.parametrize("ending", [signal.SIGTERM, signal.SIGKILL])
def test_storm_ends_with_the_command(tmp_path, ending):
    endless = "mdp module m x : int; [] true -> (x' = x + 1); endmodule"
    arguments = written(tmp_path, "m.nm", endless), "--horizon", "1", "--maximize", "r"
    command = psutil.Popen([sys.executable, "-m", "exactcmdp", "solve", *arguments])
    children = []
    try:
        while not (children and "stormpy" in str(children[0].memory_maps())):
            assert command.poll() is None
            time.sleep(0.05)
            children = command.children()
        command.send_signal(ending)
        command.wait(60)
        with suppress(psutil.NoSuchProcess):
            for _ in range(600):
                if children[0].status() == psutil.STATUS_ZOMBIE:
                    break
                time.sleep(0.05)
            assert children[0].status() == psutil.STATUS_ZOMBIE
    finally:
        for process in (command, *children):
            with suppress(psutil.NoSuchProcess):
                process.kill()
