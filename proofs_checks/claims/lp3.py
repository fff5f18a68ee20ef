"""The linear program (3), which leaves it to a footnote to say where a policy starts."""

import itertools
from collections.abc import Iterator, Sequence
from fractions import Fraction
from functools import partial

from exactcmdp.arithmetic.rationals import to_rational
from exactcmdp.certificates import verify
from exactcmdp.lp.occupancy import occupancy_lp
from exactcmdp.lp.simplex import Optimal, maximise
from exactcmdp.model import Model, Row, build_model
from exactcmdp.solving.finite.methods import solve
from proofs_checks.draws import REPAIRED, Draw
from proofs_checks.evidence import Enumeration, Finding, Search
from proofs_checks.facts import Comparison, never
from proofs_checks.families import HALF, MANY_STARTS
from proofs_checks.lab import NEVER, Claim, Lab, on, on_each
from proofs_checks.noise import probability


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


def _small_models(other_starts: Sequence[str]) -> Iterator[Model]:
    """All 64 models of two steps where a1, at `start`, x and y, has reward and cost 0 or 1."""
    for arms in itertools.product(itertools.product((0, 1), (0, 1)), repeat=3):
        rows = [
            Row("start", "a1", *arms[0], {"x": 1}, 1),
            Row("start", "a2", 0, 0, {"x": HALF, "y": HALF}, 1),
            *(Row(state, "a1", 1, 0, {"y": 1}, 1) for state in other_starts),
            *(Row(state, "a1", *arm, step=2) for state, arm in zip("xy", arms[1:], strict=True)),
            *(Row(state, "a2", step=2) for state in "xy"),
        ]
        yield build_model(rows, horizon=2, initial="start", budget=HALF)


def _wrong(name: str, as_printed: bool, other_starts: Sequence[str] = ()) -> Comparison:
    models = _small_models(other_starts)
    share = probability(lambda m: _lp_value(m, as_printed) != _certified_optimum(m), models)
    return never(f"the share of wrong values {name}", share)


def _every_model(lab: Lab, step: Comparison) -> Enumeration:
    return Enumeration(
        "The general simplex solves the LP on all 64 models of two steps in which three actions "
        "have rewards and costs of 0 or 1. Its value is compared with an optimum that the "
        "independent checker has verified. The control adds a second state to step 1, which "
        "footnote 1 excludes: (3) then picks its own start.",
        steps=[step],
        controls=[lab.once(_wrong, "of (3) with two states at step 1", True, ("elsewhere",))],
    )


def _printed(lab: Lab) -> Finding:
    return Finding(
        "The linear program (3) has the optimal value of the constrained MDP. By footnote 1, "
        "step 1 has only the initial state.",
        [_every_model(lab, _wrong("of (3)", as_printed=True))],
    )


def _repaired(lab: Lab) -> Finding:
    as_printed = on(partial(_fails, True), MANY_STARTS, REPAIRED)
    search = Search(
        "Each trial solves the LP by the general simplex, and compares its value with an optimum "
        "that the independent checker has verified by duality.",
        allowed=NEVER,
        families=lab.tally(on_each(partial(_fails, False), [MANY_STARTS], REPAIRED)),
        controls=lab.controls({f"no start constraint ({MANY_STARTS.name})": as_printed}, least=30),
    )
    step = _wrong("with the start constraint", as_printed=False, other_starts=("elsewhere",))
    return Finding(
        "The same without footnote 1, once the constraint Σₐ d(s, a, 1) = initial(s) is added.",
        [search, _every_model(lab, step)],
    )


CLAIMS = (Claim("lp3", "LP (3): its value is the optimum", _printed, _repaired),)
