"""The linear program (3), which does not say where a policy starts."""

from fractions import Fraction
from functools import partial

from exactcmdp.certificates import verify
from exactcmdp.lp import solve
from exactcmdp.lp.occupancy import occupancy_lp
from exactcmdp.lp.simplex import Optimal, maximise
from exactcmdp.model import Model, Row, build_model
from exactcmdp.rationals import to_rational
from proofs_checks.draws import REPAIRED, Draw
from proofs_checks.evidence import Counterexample, Finding, Replay, Trials
from proofs_checks.facts import Comparison
from proofs_checks.families import MANY_STARTS
from proofs_checks.lab import NEVER, Claim, Lab, on, on_each

_REPLAY = """\
from exactcmdp.lp.occupancy import occupancy_lp
from exactcmdp.lp.simplex import maximise

printed = maximise(occupancy_lp(model, as_printed=True).program).value
optimum = exactcmdp.solve(model).value
print("LP (3):", printed, "the optimum:", optimum)
assert (str(printed), str(optimum)) == ("{printed}", "{optimum}") and printed > 0 == optimum
"""


def _lp_value(model: Model, as_printed: bool) -> Fraction:
    found = maximise(occupancy_lp(model, as_printed=as_printed).program)
    assert isinstance(found, Optimal), "these models are feasible"
    return to_rational(found.value)


def _certified_optimum(model: Model) -> Fraction:
    solution = solve(model)
    assert solution.value is not None and verify(model, solution).valid
    return solution.value


def _fails(as_printed: bool, draw: Draw) -> bool:
    return _lp_value(draw.true, as_printed) != _certified_optimum(draw.true)


def _printed(_: Lab) -> Finding:
    rows = [Row("start", "stay", reward=0), Row("elsewhere", "stay", reward=1)]
    model = build_model(rows, horizon=1, initial="start", budget=1)
    printed, optimum = _lp_value(model, as_printed=True), _certified_optimum(model)
    witness = Counterexample(
        "One step and two states, with rewards 0 and 1; the first is the initial state. The "
        "general simplex solves (3) as written, and it picks its own start. The paper's first "
        "footnote would prevent this only if (3) dropped the other states' variables at step 1.",
        premises=[],
        conclusion=Comparison("the value of LP (3)", printed, "=", optimum, "the optimum"),
        control=Comparison(
            "with the start constraint", _lp_value(model, False), "=", optimum, "the optimum"
        ),
        replay=Replay.of("lp3", _REPLAY.format(printed=printed, optimum=optimum), model=model),
    )
    return Finding(
        "The linear program (3), over an occupancy for every (state, action, step), has the "
        "optimal value of the constrained MDP.",
        [witness],
    )


def _repaired(lab: Lab) -> Finding:
    as_printed = on(partial(_fails, True), MANY_STARTS, REPAIRED)
    trials = Trials(
        "Each trial solves the LP by the general simplex, and compares its value with an optimum "
        "that the independent checker has verified by duality.",
        allowed=NEVER,
        families=lab.tally(on_each(partial(_fails, False), [MANY_STARTS], REPAIRED)),
        controls=lab.controls({f"no start constraint ({MANY_STARTS.name})": as_printed}, least=30),
    )
    return Finding("The same, with the constraint Σₐ d(s, a, 1) = initial(s) added.", [trials])


CLAIMS = (Claim("lp3", "LP (3): the start constraint", _printed, _repaired),)
