"""Theorem C: Theorem 1 with sharp constants, for any number of constraints and any oracle."""

from dataclasses import replace

from exactcmdp.examples import ladder
from exactcmdp.learning.premises import unmet_premises
from exactcmdp.oracles.worst import cost_range
from proofs_checks import symbolic
from proofs_checks.draws import DELTA, Draw
from proofs_checks.evidence import Calculation, Finding, Trials
from proofs_checks.families import COARSE, Family
from proofs_checks.lab import Claim, Control, Lab, Trial, on
from proofs_checks.symbolic import Expression, Identity
from proofs_checks.theorems import at_scale
from proofs_checks.theorems.algebra import (
    ONE,
    H,
    Inequality,
    at_least,
    delta,
    epsilon,
    margin,
    positive,
    up_to,
    x,
    zeta,
)
from proofs_checks.theorems.theorem_a import SHARP
from proofs_checks.theorems.tiny import TWINS

_LADDER_HORIZON = 8
_DIVISORS = 100, 1000, 2000, 4000  # of the theorem's N
_CONTROL_DIVISOR = 20_000


def _worst_fails(draw: Draw) -> bool | None:
    """Whether an optimal solution with the greatest or the least true cost fails, for any cost."""
    run = at_scale.rounded_run(draw)
    if unmet_premises(draw.true, draw.chosen, draw.chosen.N, run.theta, run.rewards):
        return None
    for constraint in draw.true.constraints:
        found = cost_range(run.perturbed, draw.true, constraint=constraint.name)
        if found is None or not (found.worst.exact and found.best.exact):
            return True  # a solution that was not graded might fail
        is_unique = found.vertices == 1
        for end in (found.worst,) if is_unique else (found.worst, found.best):
            if not run.but(policy=end.policy).grade.epsilon_optimal:
                return True
        if is_unique:
            break
    return False


def _worst_fails_at_scale(draw: Draw) -> bool:
    return at_scale.an_extreme_fails(at_scale.rounded_run(draw))


def _on_the_ladder(lab: Lab) -> Trials:
    model = ladder(horizon=_LADDER_HORIZON)
    family = Family.of(f"the ladder, H = {_LADDER_HORIZON}", model)
    N = SHARP.parameters(model, family.epsilon).N

    def at(*divisors: int) -> dict[str, Trial]:
        settings = {f"N/{d:,}" if d > 1 else "N": replace(SHARP, samples=N // d) for d in divisors}
        return {f"{x} ({family.name})": on(_worst_fails, family, s) for x, s in settings.items()}

    full, *fewer = lab.tally(at(1, *_DIVISORS))
    counts = (f"{x.failures:,} at N/{d:,}" for d, x in zip(_DIVISORS, fewer, strict=True))
    return Trials(
        "The same on the ladder, where the luck of the samples adds up over the steps, so that "
        f"plug-in needs about H³/(ζε)² of them. The theorem's N is {N:,}. To see how far it may "
        "fall, the trials are repeated with fewer samples and the same constants.",
        DELTA,
        [full],
        lab.controls(at(_CONTROL_DIVISOR)),
        meaning=f"On the ladder, of {full.trials:,} trials {full.failures:,} fail at that N, "
        f"{', '.join(counts)}.",
    )


def last_steps(error: Expression) -> list[Inequality]:
    """Steps 1, 4 and 5, where values in the LP are within `error`·Δ of the true ones."""
    lead = ONE * 181 / 90  # the comparator's true costs are this many Δ below the budgets
    return [
        Inequality("1: the Slater policy's share is at most 1", lead * margin / (zeta * H), 1),
        Inequality(
            "4: the comparator's cost in the LP is within B − 92Δ/90", error - lead, -ONE * 92 / 90
        ),
        Inequality("5: the true cost is within B", error - 1, 0),
        Inequality("5: the loss is at most ε", (lead / zeta + 2 * error) * margin, epsilon),
    ]


def _algebra() -> Calculation:
    X, m, n = at_least(1), at_least(1), at_least(1)
    failure = 2 * (m + 1) * n * (2 * X + 1) * delta / (6 * (m + 1) * n * X)
    L, variance, steps, ratio = (positive() for _ in range(4))  # the last two are H and x
    u, N = 2 * ratio / steps, 2 * steps * L / ratio**2
    kappa, c = 4 * x / (3 * H), 7 * x / 18
    error = ONE * 13 / 18 + ONE / 15 + ONE / 5
    return Calculation(
        "The algebra of each step of the proof, for all H ≥ 1, ζ ≤ 1, ε ≤ H and Δ ≤ ζε/4. The "
        "steps about probabilities are left to the formal proof.",
        steps=[
            Inequality("2: x = Δ/H ≤ 1/4", margin / H, ONE / 4),
            Identity(
                "2: at N = 2H³L/Δ², Bernstein's bound is x·Var/H + x/4 + x²/6",
                u * variance / 2 + L / (u * N) + steps * L / (3 * N),
                ratio * variance / steps + ratio / 4 + ratio**2 / 6,
            ),
            Inequality("2: x/4 + x²/6 ≤ 3c/4", x / 4 + x**2 / 6, 3 * c / 4),
            Inequality("2: all the failures together have probability at most δ", failure, delta),
            Inequality("3: κH ≤ 1/3", kappa * H, ONE / 3),
            Inequality("3: κH²/4 + Hc ≤ 13Hx/18", kappa * H**2 / 4 + H * c, 13 * H * x / 18),
            *last_steps(error),
        ],
        controls=[
            Inequality("3: κH²/4 + Hc ≤ 12Hx/18", kappa * H**2 / 4 + H * c, 12 * H * x / 18),
            last_steps(error + ONE / 180)[1],
        ],
    )


def _constants() -> Calculation:
    S, A, zeta, epsilon = at_least(1), at_least(1), up_to(1), up_to(1)
    s, K = symbolic, at_least(H)
    values = {s.S: S, s.A: A, s.H: H, s.K: K, s.zeta: zeta, s.epsilon: epsilon, s.delta: delta / 3}
    v, delta1, repaired = (f.subs(values) for f in (s.repaired_v, s.delta1, s.epsilon3))
    events = 12 * (S * A * H) * (10 * (S * A * H) * H / (K * v)) / delta  # e^L, at the largest n
    share = H * (H - 1) / 2
    # Rounding moves a payoff by θ/2 and a row by Sθ/4 in total variation, and n is at least S.
    theta = margin / (90 * at_least(S) * H**2)
    rho = margin / (15 * H**2) * share + H * theta / 2 + S * theta / 4 * share
    return Calculation(
        "The sharp constants meet the theorem's premises. So do the repaired ones, with Δ = ζε/20 "
        "and ε ≤ 1, which gives the repaired Theorem 1 with 1,600 in place of 10⁸.",
        steps=[
            Inequality("sharp: ρ ≤ Δ/30 + Δ/180", rho, margin / 30 + margin / 180),
            Inequality("sharp: rounding lowers B′ by at most Δ/90", theta, margin / 90),
            Inequality("repaired: σ ≤ Δ/(5H)", K * v, repaired / (5 * H)),
            Inequality("repaired: ρ ≤ Δ/15", v * share + zeta * epsilon / 10**4, repaired / 15),
            Inequality("repaired: θ ≤ Δ/90", zeta * epsilon / 10**4, repaired / 90),
            Inequality("repaired: L ≤ 2 ln(1/δ₁)", events * delta1**2, 1),
            Inequality(
                "repaired: 2·2/Δ² ≤ 1600/(ζε)²", 4 / repaired**2, 1600 / (zeta * epsilon) ** 2
            ),
        ],
        controls=[
            Inequality("printed: σ ≤ Δ/(5H)", K * s.printed_v.subs(values), repaired / (5 * H))
        ],
    )


def _examine(lab: Lab) -> Finding:
    trials = lab.experiment(
        "Each trial runs Algorithm 1 with the sharp constants, at their N and with θ-rounding. The "
        "oracle knows the true model, and returns the optimal solution whose true cost is the "
        "greatest, or the least. Its policy is graded exactly.",
        _worst_fails,
        (COARSE, TWINS),
        SHARP,
        Control("N = 1", TWINS, replace(SHARP, samples=1)),
        meaning="The plug-in method works with any oracle and any number of constraints, at "
        "N = 32H³L/(ζε)².",
    )
    large = at_scale.search(
        lab,
        "The same on a model so large that, at the same N, the worst oracle needs the noise.",
        _worst_fails_at_scale,
        SHARP,
        Control("no noise", at_scale.LARGE, replace(SHARP, noise=False, smoothing=False)),
    )
    return Finding(
        "Let one policy keep every cost ζH within its budget, with ζ ≤ 1 and ε ≤ H. Tighten the "
        "budgets by Δ = ζε/4, add noise of at most σ = Δ/(5H) on K ≥ n levels, and let smoothing "
        "and rounding move no value by more than Δ/15. Draw N ≥ 2H³L/Δ² samples of each of the n "
        "triples, where L = ln(6(m + 1)n/δ) + m·ln(10nH/σ). Then with probability 1 − δ the LP is "
        "feasible, and every optimal solution is truly feasible and ε-optimal.",
        [trials, _on_the_ladder(lab), large, _algebra(), _constants()],
    )


CLAIM = Claim("theoremC", "Theorem C: Theorem 1 with sharp constants", None, _examine, "theorem-c")
