"""The paragraph on rounding the LP's numbers to multiples of θ."""

from collections.abc import Iterable
from dataclasses import replace
from fractions import Fraction
from functools import partial

from exactcmdp.arithmetic.rationals import Rational, to_rational
from exactcmdp.learning.theta import round_model, rounding_bound
from exactcmdp.lemmas import check
from exactcmdp.lp.occupancy import occupancy_lp
from exactcmdp.lp.simplex import Optimal, maximise
from exactcmdp.model import Distribution, Model, Row, build_model
from exactcmdp.planning.evaluation import totals
from exactcmdp.policy import Policy
from exactcmdp.solving.finite.methods import solve
from proofs_checks.draws import REPAIRED, Draw
from proofs_checks.evidence import Calculation, Enumeration, Finding
from proofs_checks.facts import Comparison, never
from proofs_checks.families import COARSE, EXAMPLE_1, GRID, LEVEL, every_estimate
from proofs_checks.lab import NEVER, Claim, Control, Lab
from proofs_checks.noise import probability
from proofs_checks.values import deterministic_policies, random_policy

_N, _BITS = 3, 10
_POWER_OF_TWO, _COARSE = Rational(1, 2**_BITS), Rational(1, 2**7)
_SAMPLED = replace(REPAIRED, samples=7)
_ROWS = (
    Row("start", "go", next=dict.fromkeys("xyz", Fraction(1, 3)), step=1),
    *(Row(s, "work", Fraction(i, 7), Fraction(4, 5), step=2) for i, s in enumerate("xyz", 2)),
    *(Row(s, "rest", step=2) for s in "xyz"),
)
_THIRDS = build_model(_ROWS, horizon=2, initial="start", budget="2/5")


def round_as_printed(estimate: Model, N: int, theta: Rational) -> Model:
    """R̂, Ĉ, B′ and 1/N as multiples of θ. No reader accepts the rows, which may not sum to 1."""
    unit = round(1 / (N * theta)) * theta

    def rounded(row: Distribution) -> Distribution:
        counts = (weight * N // row.total for weight in row.weights)
        return Distribution(
            row.successors, tuple(n * unit.numerator for n in counts), unit.denominator
        )

    payoffs = round_model(estimate, theta)
    layers = (
        replace(layer, transitions=seen.transitions and tuple(map(rounded, seen.transitions)))
        for layer, seen in zip(payoffs.layers, estimate.layers, strict=True)
    )
    return replace(payoffs, layers=tuple(layers))


def _loses_something(theta: Rational, estimate: Model) -> bool:
    """Whether the rounded LP (3) is infeasible, or its optimum leaves the range that θ allows.

    Totals move by at most Hθ/2 and the budget by less than θ.
    """
    found = maximise(occupancy_lp(round_as_printed(estimate, _N, theta), as_printed=True).program)
    if not isinstance(found, Optimal):
        return True
    (budget,), slack = estimate.require_budgets(), estimate.horizon * theta / 2
    least, most = (solve(estimate, budget=budget + move).value for move in (-slack - theta, slack))
    assert least is not None and most is not None
    return not least - slack <= to_rational(found.value) <= most + slack


def _printed(_: Lab) -> Finding:
    estimates = list(every_estimate(_THIRDS, _N))

    def failing(name: str, theta: Rational) -> Comparison:
        found = probability(partial(_loses_something, theta), estimates)
        return never(f"failure probability at θ = {name}", found)

    enumeration = Enumeration(
        f"A model has three equally likely successors, and payoffs in sevenths and fifths. On all "
        f"{len(estimates)} outcomes of N = {_N} samples, it is rounded by the printed rule and the "
        "general simplex solves LP (3). That fails if the LP is infeasible, or if its optimum "
        "moves further than errors of θ/2 in each payoff and of θ in the budget explain.",
        steps=[failing(f"1/(N·2^{b})", Rational(1, _N * 2**b)) for b in (_BITS, 2 * _BITS)],
        controls=[failing(f"2^-{_BITS}", _POWER_OF_TWO)],
        meaning="θ must divide 1/N, or rows stop summing to 1. θ = 1/(N·2ᵇ) does, and b need only "
        "make Hθ small beside ζε.",
    )

    def row_sum(N: int, theta: Rational) -> Fraction:
        return N * round(1 / (N * theta)) * theta

    cases = [(N, Rational(p, q)) for N in range(1, 13) for p in (1, 2) for q in range(2, 65)]
    exceptions = sum((row_sum(N, x) == 1) != ((1 / (N * x)).denominator == 1) for N, x in cases)
    sums_to = f"at N = {_N} and θ = 2^-{_BITS}, a rounded row sums to {{}}"
    condition = Calculation(
        "The condition on θ. A rounded row sums to N times the rounded 1/N, which is 1 exactly if "
        f"1/N is a multiple of θ. That is checked on {len(cases):,} pairs of N and θ.",
        steps=[Comparison("pairs that are exceptions", exceptions, "=", 0)],
        controls=[Comparison("a row's sum", row_sum(_N, _POWER_OF_TWO), "=", 1, sentence=sums_to)],
    )
    return Finding(
        "For some proper θ of polynomially many bits, nothing is lost by rounding R̂, Ĉ, B′ and 1/N "
        "to multiples of θ. The paper does not say which θ are proper. θ = 1/(N·2ᵇ) is: it has "
        "b + log₂N bits, leaves the transitions as they are, and moves a total by at most Hθ/2.",
        [enumeration, condition],
    )


def _lemma1_fails(after: bool, draw: Draw) -> bool:
    if after:
        return not check(round_model(draw.perturbed_truth, _COARSE)).lemma1.holds
    return not check(draw.perturb(round_model(draw.true, _COARSE))).lemma1.holds


def _moves_too_far(share: Fraction, draw: Draw) -> bool:
    return _breaks_the_bound(share, [random_policy(draw.estimated, draw.rng)], draw.estimated)


def _breaks_the_bound(share: Fraction, policies: Iterable[Policy], model: Model) -> bool:
    rounded, bound = round_model(model, _COARSE), share * rounding_bound(model, _COARSE)
    if any(sum(row.next.values()) != 1 for row in rounded.rows() if row.next):
        return True
    pairs = (zip(totals(model, x), totals(rounded, x), strict=True) for x in policies)
    return any(abs(before - after) > bound for pair in pairs for before, after in pair)


def _every_policy() -> Enumeration:
    estimates = list(every_estimate(_THIRDS, _N))

    def failing(name: str, share: Fraction) -> Comparison:
        breaks = partial(_breaks_the_bound, share, deterministic_policies(_THIRDS))
        return never(name, probability(breaks, estimates))

    return Enumeration(
        f"The same for every deterministic policy of a model with three equally likely successors, "
        f"on all {len(estimates)} outcomes of {_N} samples.",
        steps=[failing("the probability of passing the bound", Fraction(1))],
        controls=[failing("of passing a thousandth of it", Fraction(1, 1000))],
    )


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
        "θ need not divide 1/N if each row is rounded whole, by largest remainder, before "
        "perturbing. Then rows stay distributions, Lemma 1 is untouched, and values move by a "
        "known bound.",
        [ties, values, _every_policy()],
    )


CLAIMS = (Claim("theta", "The rounding to θ: some θ loses nothing", _printed, _repaired),)
