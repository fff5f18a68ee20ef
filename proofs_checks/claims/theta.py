"""The paragraph on rounding the LP's numbers to multiples of θ."""

from dataclasses import replace
from fractions import Fraction
from functools import partial

from exactcmdp.examples import example1
from exactcmdp.learning.theta import round_model, rounding_bound
from exactcmdp.lemmas import check
from exactcmdp.lp.occupancy import occupancy_lp
from exactcmdp.lp.simplex import Infeasible, maximise
from exactcmdp.model import Distribution, Model
from exactcmdp.planning.evaluation import totals
from exactcmdp.rationals import Rational
from exactcmdp.studies.precision.printed_rule import broken_row
from proofs_checks.draws import REPAIRED, Draw
from proofs_checks.evidence import Counterexample, Finding, Replay
from proofs_checks.facts import Answer, Comparison
from proofs_checks.families import COARSE, EXAMPLE_1, GRID, LEVEL
from proofs_checks.lab import NEVER, Claim, Control, Lab
from proofs_checks.values import random_policy

_N, _FINE, _COARSE = 3, Rational(1, 2**10), Rational(1, 2**7)
_SAMPLED = replace(REPAIRED, samples=7)

_REPLAY = """\
from flint import fmpq
from exactcmdp.lp.simplex import Infeasible, LinearProgram, maximise

p = fmpq(round(1024 / 3), 1024)  # 1/N, as a multiple of θ
print("the row sums to", 3 * p)
assert str(3 * p) == "{total}"

# LP (3) with one action. Rows 0 to 2 are the flow into each state of
# step 2; rows 3 and 4 say that each step's occupancies sum to 1.
one = fmpq(1)
columns = [{{0: -p, 1: -p, 2: -p, 3: one}}] + [{{s: one, 4: one}} for s in range(3)]
lp = LinearProgram([0 * one] * 4, columns, [0 * one] * 3 + [one] * 2)
assert isinstance(maximise(lp), Infeasible)
"""


def _status(model: Model) -> str:
    found = maximise(occupancy_lp(model, as_printed=True).program)
    return "infeasible" if isinstance(found, Infeasible) else "feasible"


def _printed(_: Lab) -> Finding:
    estimate = example1(_N)
    row = broken_row(estimate, [_FINE])
    # No reader would accept such rows, so they are put into the model directly.
    units = tuple(int(p / _FINE) for p in row.printed.values())
    leaking = Distribution(tuple(range(_N)), units, _FINE.denominator)
    first, second = estimate.layers
    broken = replace(estimate, layers=(replace(first, transitions=(leaking, leaking)), second))
    mended_sum = sum(row.largest_remainder.values(), Fraction(0))
    witness = Counterexample(
        "Example 1 with S = N = 3, where each state is sampled once, and θ = 2⁻¹⁰. The rows no "
        "longer sum to 1, and the general simplex proves that LP (3) has no solution. No power of "
        "two would do better.",
        premises=[
            Answer("LP (3) before rounding", _status(estimate), "feasible"),
            Answer("LP (3) after rounding", _status(broken), "infeasible"),
        ],
        conclusion=Comparison("a rounded row's sum", row.printed_sum, "=", 1),
        control=Comparison("its sum when rounded by largest remainder", mended_sum, "=", 1),
        replay=Replay("theta", _REPLAY.format(total=row.printed_sum)),
    )
    return Finding(
        "Nothing is lost by rounding R̂, Ĉ, B′ and 1/N to multiples of a θ that has polynomially "
        "many bits. The paper asks for no more of θ.",
        [witness],
    )


def _lemma1_fails(after: bool, draw: Draw) -> bool:
    if after:
        return not check(round_model(draw.perturbed_truth, _COARSE)).lemma1.holds
    return not check(draw.perturb(round_model(draw.true, _COARSE))).lemma1.holds


def _moves_too_far(share: Fraction, draw: Draw) -> bool:
    model = draw.estimated
    rounded, policy = round_model(model, _COARSE), random_policy(model, draw.rng)
    if any(sum(row.next.values()) != 1 for row in rounded.rows() if row.next):
        return True
    pairs = zip(totals(model, policy), totals(rounded, policy), strict=True)
    return any(abs(x - y) > share * rounding_bound(model, _COARSE) for x, y in pairs)


def _repaired(lab: Lab) -> Finding:
    before, after = partial(_lemma1_fails, False), partial(_lemma1_fails, True)
    setup = "Each trial rounds a model to θ = 2⁻⁷, perturbs it, and checks Lemma 1 for all λ."
    late = Control("rounding after perturbing", EXAMPLE_1, REPAIRED, after)
    ties = lab.experiment(setup, before, (EXAMPLE_1, LEVEL), REPAIRED, late)
    setup = (
        "Each trial rounds an estimate from 7 samples to θ = 2⁻⁷. Every row must sum to 1, and a "
        "random policy's value and cost must move by no more than the bound computed from θ."
    )
    moves, moves_at_all = (partial(_moves_too_far, Fraction(1, parts)) for parts in (1, 1000))
    too_tight = Control("a thousandth of the bound", COARSE, _SAMPLED, moves_at_all)
    values = lab.experiment(setup, moves, (COARSE, GRID), _SAMPLED, too_tight, allowed=NEVER)
    return Finding(
        "Round before perturbing, round each row by largest remainder, and round B′ down. Then "
        "rows stay distributions, Lemma 1 is untouched, and values move by a known bound.",
        [ties, values],
    )


CLAIMS = (Claim("theta", "Rounding to multiples of θ", _printed, _repaired),)
