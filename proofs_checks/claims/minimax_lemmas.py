"""The steps of the lower bounds, each tried on the models themselves.

The notation is that of docs/sample-bounds.md.
"""

import itertools
import math
from collections import Counter
from collections.abc import Iterator, Mapping
from fractions import Fraction

import sympy

from exactcmdp.arithmetic.rationals import to_fmpq, to_rational
from exactcmdp.examples import coin, ladder
from exactcmdp.examples.hard import ladder_stake
from exactcmdp.model import Model, Row
from exactcmdp.planning.evaluation import totals
from exactcmdp.policy import Policy
from exactcmdp.solving.finite.methods import solve
from exactcmdp.studies.samples.lower_bounds import least_votes, tolerance
from proofs_checks.draws import DELTA
from proofs_checks.evidence import Calculation, Enumeration
from proofs_checks.facts import Comparison
from proofs_checks.symbolic import Identity
from proofs_checks.theorems.algebra import ONE, Inequality, at_least, positive, up_to

_ZETA, _GAMMA, _NUDGE = Fraction(1, 4), Fraction(1, 2), Fraction(101, 100)
_LADDERS = (2, 2, 4), (1, 3, 5), (1, 2, 7)  # live states, actions and H


def optimum(model: Model) -> Fraction:
    value = solve(model).value
    assert value is not None
    return value


def _tolerance(H: int, epsilon: Fraction) -> Fraction:
    return to_rational(tolerance(H, to_fmpq(epsilon), to_fmpq(_ZETA)))


def _best_test_errs(one: Mapping[str, Fraction], other: Mapping[str, Fraction], N: int) -> Fraction:
    """The least mean error of any test of which of two rows is which, from N samples of each."""
    laws = [_count_law(row, N) for row in (one, other)]
    outcomes = itertools.product(laws[0], repeat=2)
    likelihoods = (min(laws[0][a] * laws[1][b], laws[1][a] * laws[0][b]) for a, b in outcomes)
    return sum(likelihoods, Fraction(0)) / 2


def _count_law(row: Mapping[str, Fraction], N: int) -> dict[tuple[str, ...], Fraction]:
    """The probability of each multiset of N successors."""
    law = {}
    for drawn in itertools.combinations_with_replacement(sorted(row), N):
        orders = math.factorial(N) // math.prod(map(math.factorial, Counter(drawn).values()))
        law[drawn] = orders * math.prod((row[state] for state in drawn), start=Fraction(1))
    return law


def _majority_errs(k: int, gamma: Fraction) -> Fraction:
    """err(k, γ) for an odd k, as the binomial sum."""
    right, wrong = gamma.denominator + gamma.numerator, gamma.denominator - gamma.numerator
    ways = sum(math.comb(k, i) * right**i * wrong ** (k - i) for i in range(k // 2 + 1))
    return Fraction(ways, (right + wrong) ** k)


def coin_lemmas() -> Enumeration:
    steps, controls = list[Comparison](), list[Comparison]()
    for H, epsilon in (2, Fraction(1, 4)), (4, Fraction(1, 2)), (8, Fraction(1)):
        least, case = _tolerance(H, epsilon) / (H - 1), f"H = {H} and ε = {epsilon}"
        for gamma, name, facts in (least * _NUDGE, "1.01γ₀", steps), (least, "γ₀", controls):
            easy, hard = (optimum(coin(H, _ZETA, gamma, hard=x)) for x in (False, True))
            label = f"the hard coin's optimum at {name}, {case}"
            facts.append(Comparison(label, hard, "<", easy - epsilon, "the easy one's less ε"))
        N = least_votes(to_fmpq(least), to_fmpq(DELTA))
        for k, facts in (N - 2, steps), (N, controls):
            label = f"the best test's error from {k:,} samples, {case}"
            facts.append(Comparison(label, _majority_errs(k, least), ">", DELTA, "δ"))
    return Enumeration(
        "The coin. An exact LP shows that no policy succeeds in both its models. The bound N comes "
        "from binomial tails in balls, and the exact sums confirm it: just under N samples are too "
        "few, and N are not.",
        steps,
        controls,
    )


def _sites(model: Model) -> dict[tuple[int, str], list[Row]]:
    """The rows of each site, with the right action first."""
    sites: dict[tuple[int, str], list[Row]] = {}
    for row in model.rows():
        if row.step > 1 and row.next and {"good", "bad"} <= set(row.next):
            sites.setdefault((row.step, row.state), []).append(row)
    return {at: sorted(rows, key=lambda row: _moves(row)["bad"]) for at, rows in sites.items()}


def _moves(row: Row) -> Mapping[str, Fraction]:
    return row.next or {}


def _ladder_costs(live: int, actions: int, H: int) -> tuple[list[Comparison], Comparison]:
    model, case = ladder(live, actions, H, _ZETA, _GAMMA), f"S′ = {live}, A = {actions}, H = {H}"
    sites, q, W = _sites(model), Fraction(2, H), to_rational(ladder_stake(H))
    weights = {(h, s): q * (1 - q) ** (h - 2) * (H - h) / (live * W) for h, s in sites}
    others = {(row.step, row.state): row.action for row in model.rows()} | {(1, "start"): "enter"}
    (budget,), by_weight, by_count = model.require_budgets(), 0, 0
    for chosen in itertools.product(*sites.values()):
        policy = Policy(others | {(row.step, row.state): row.action for row in chosen})
        wrong = [at for at, row in zip(sites, chosen, strict=True) if row is not sites[at][0]]
        share = (totals(model, policy)[1] - budget) / (_GAMMA * W)
        by_weight += share == sum(weights[at] for at in wrong)
        by_count += share == Fraction(len(wrong), len(sites))
    policies, label = actions ** len(sites), f"policies that enter and cost B + γWf, {case}"
    steps = [
        Comparison(label, by_weight, "=", policies, "all"),
        Comparison(f"the sum of the weights, {case}", sum(weights.values()), "=", 1),
        Comparison("4/(HS′)", Fraction(4, H * live), "≥", max(weights.values()), "the most weight"),
    ]
    return steps, Comparison(f"{label}, with equal weights", by_count, "=", policies, "all")


def _site_errors() -> Iterator[tuple[Comparison, Comparison]]:
    """Checks that the best test at a site errs at least err(k, γ), each with a control at k − 2."""
    for H, N in (4, 3), (4, 5), (8, 6):
        right, wrong = next(iter(_sites(ladder(1, 2, H, _ZETA, _GAMMA)).values()))
        found, k = (
            _best_test_errs(_moves(right), _moves(wrong), N),
            math.ceil(Fraction(4 * N, H)) | 1,
        )
        label = f"the best chance of a wrong action at a site, H = {H} and N = {N}"
        yield (
            Comparison(label, found, "≥", _majority_errs(k, _GAMMA), f"err({k}, γ)"),
            Comparison(label, found, "≥", _majority_errs(k - 2, _GAMMA), f"err({k - 2}, γ)"),
        )


def ladder_lemmas() -> Enumeration:
    costs, errors = [_ladder_costs(*size) for size in _LADDERS], list(_site_errors())
    return Enumeration(
        "The ladder, with γ = 1/2. Every deterministic policy that enters is graded exactly, so "
        "that its cost is known from its weighted share f of wrong actions. And every outcome of "
        "the samples at one site is listed, for the least chance that a rule picks the wrong one.",
        steps=[*(step for steps, _ in costs for step in steps), *(step for step, _ in errors)],
        controls=[control for _, control in (*costs, *errors)],
        meaning="If ζ is a lower bound on the Slater number, which is probably what was meant, the "
        "method with the repaired constants is minimax optimal up to logarithms.",
    )


def algebra() -> Calculation:
    H, D, gamma = at_least(3), positive(), up_to(ONE / 2)
    W = at_least((H - 2) / 2)
    kappa = ONE * 11 / 5 * (2 / H) * (8 * D / W) ** 2
    most = 1127 * D**2 / (H * (H - 2) ** 2)
    # ln((1 + γ)/(1 − γ)) = 2γ(1 + γ²/3 + γ⁴/5 + …), and each later divisor is at least 7.
    series = 2 * (1 + gamma**2 / 3 + gamma**4 / 5 + gamma**6 / (7 * (1 - gamma**2)))
    drawn = (ONE / 3 - ONE * 15 / 64) * H / 4 / (18 * most)  # for each live state and action
    zeta, epsilon, g = up_to(ONE / 4), up_to(1), positive()
    entering = 1 - epsilon / H
    lower = H * (H - 2) ** 2 / (4000 * (zeta * epsilon * H / (H - epsilon)) ** 2)
    upper = 32 * H**3 / (zeta * epsilon) ** 2
    return Calculation(
        "The algebra of the ladder's theorem, for all H ≥ 3, ζ ≤ 1/4 and ε ≤ 1. The steps about "
        "probabilities are in the written proof.",
        steps=[
            Identity(
                "entering with probability 1 − ε/H keeps the budget just up to g = D",
                sympy.solve(entering * g - (1 - entering) * zeta * H, g)[0],
                zeta * epsilon * H / (H - epsilon),
            ),
            Inequality("κ ≤ 2.2qγ² for γ ≤ 1/2", series, ONE * 11 / 5),
            Inequality("κ ≤ 1127·D²/(H(H − 2)²) at γ = 8D/W", kappa, most),
            Inequality("(a): the constant 10⁻⁶", H**2 * (H - 2) ** 2 / (10**6 * D**2), drawn),
            Inequality("(b): the constant 1/4000", ONE / 4000, (ONE * 17 / 32) ** 2 / 1127),
            Inequality("Theorem C's N is at most 3·10⁶·L times (b)", upper, 3 * 10**6 * lower),
        ],
        controls=[
            Inequality("κ ≤ 2.1qγ²", series, ONE * 21 / 10),
            Inequality("the same for an N with H⁴", H * upper, 3 * 10**6 * lower),
        ],
    )
