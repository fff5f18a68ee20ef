"""Example 1 with enough states for the worst oracle to fail at the theorems' own N.

The worst oracle overshoots by about 0.4·√(S/N), and N grows only like log S. So on small models it
succeeds even without noise, and only a large one can tell whether the noise or the oracle matters.
"""

from dataclasses import replace
from functools import cache
from random import Random

from exactcmdp.arithmetic.rationals import Rational
from exactcmdp.examples import example1
from exactcmdp.learning.run import StagedRun
from exactcmdp.learning.theta import default_theta
from exactcmdp.model import Model
from exactcmdp.solving.finite.methods import solve
from proofs_checks.draws import DELTA, Draw, Setting
from proofs_checks.evidence import Search
from proofs_checks.example1 import extreme_policies
from proofs_checks.families import Family, per_model
from proofs_checks.lab import Check, Control, Lab, named_controls, on_each

_STATES = 4096  # the overshoot is then about 1.1Δ in every draw that was tried
_TRIALS = 3  # each takes about a second; `exactcmdp example1` runs more


@cache
def _model() -> Model:
    return example1(_STATES)


def _make(_: Random) -> Model:
    return _model()


LARGE = Family(f"Example 1, S = {_STATES:,}", _make)


@per_model
def _optimum(true: Model) -> Rational | None:
    return solve(true).value


def rounded_run(draw: Draw) -> StagedRun:
    """The draw's run, rounded to the default θ. Trials on one model share its true optimum."""
    return draw.run.but(theta=default_theta(draw.true, draw.chosen), optimum=_optimum(draw.true))


def an_extreme_fails(run: StagedRun) -> bool:
    """Whether any optimal solution fails. Value and cost are equal, so the two extremes tell."""
    policies = extreme_policies(run.perturbed) or (None,)
    return not all(run.but(policy=policy).grade.epsilon_optimal for policy in policies)


def search(lab: Lab, setup: str, check: Check, setting: Setting, control: Control) -> Search:
    """Search for a failure in a few trials, with a control. They are too few to bound a rate."""
    few = replace(lab, trials=min(lab.trials, _TRIALS))
    found, failing = few.tally(on_each(check, [LARGE], setting) | named_controls(check, [control]))
    return Search(setup, DELTA, [found], [failing])
