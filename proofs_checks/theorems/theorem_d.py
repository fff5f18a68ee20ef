"""Theorem D: with one constraint, the sweep oracle needs neither noise nor smoothing."""

from dataclasses import replace

import sympy

from exactcmdp.arithmetic.rationals import to_fmpq, to_rational
from exactcmdp.learning.constants import Parameters
from exactcmdp.learning.formulas import ceiling_of_logarithm, triple_count
from exactcmdp.learning.run import StagedRun
from exactcmdp.model import Model
from proofs_checks.draws import Draw
from proofs_checks.evidence import Calculation, Finding
from proofs_checks.families import EXAMPLE_1, LEVEL
from proofs_checks.lab import Claim, Control, Lab
from proofs_checks.symbolic import Identity
from proofs_checks.theorems import at_scale
from proofs_checks.theorems.algebra import ONE, H, Inequality, at_least, delta, margin, positive
from proofs_checks.theorems.theorem_a import SHARP
from proofs_checks.theorems.theorem_c import last_steps

_UNPERTURBED = replace(SHARP, noise=False, smoothing=False)


def samples_needed(model: Model, chosen: Parameters) -> int:
    """The least N ≥ 2H³L/Δ², with Δ = ζε/4 and L = ln(4n(20SH²/Δ + 2)/δ)."""
    S, H, margin = model.state_count, model.horizon, to_fmpq(chosen.zeta * chosen.epsilon / 4)
    events = 4 * triple_count(model) * (20 * S * H**2 / margin + 2)
    return ceiling_of_logarithm(2 * H**3 / margin**2, events / to_fmpq(chosen.delta))


def _run(draw: Draw) -> StagedRun:
    samples = draw.setting.samples or samples_needed(draw.true, draw.chosen)
    run = at_scale.rounded_run(draw)
    # The sharp θ moves a value by at most Δ/180, so this one by less than Δ/(40H).
    theta = to_rational(to_fmpq(run.theta) / draw.true.horizon)
    return run.but(samples=samples, theta=theta, oracle="sweep")


def _sweep_fails(draw: Draw) -> bool:
    return not _run(draw).grade.epsilon_optimal


def _worst_fails(draw: Draw) -> bool:
    return at_scale.an_extreme_fails(_run(draw))


def _algebra() -> Calculation:
    S, lambda_, total = at_least(1), positive(), positive()
    R, C = sympy.symbols("R C")
    n, gamma, rho = at_least(S), margin / (10 * H), margin / (40 * H)
    switch = sympy.solve([lambda_ * R - (1 - lambda_) * C, R + C - total], [R, C])
    vectors = 20 * S * H**2 / margin + 1
    added = gamma + margin / H**2 * (gamma * H + gamma**2 / 4)
    return Calculation(
        "The algebra of the proof, for all H ≥ 1, ζ ≤ 1, ε ≤ H and Δ ≤ ζε/4. Numbered steps are "
        "those of Theorem C. The steps about probabilities are left to the formal proof.",
        steps=[
            Identity(
                "a switch at λ that adds T to R + C adds (1−λ)T to R, and so λT to C",
                switch[R],
                (1 - lambda_) * total,
            ),
            Inequality(
                "the chain has 20SH²/Δ + 1 rounded vectors", S * H / (gamma / 2) + 1, vectors
            ),
            Inequality("a vector is within a range γ of a rounded one", gamma / 2 + 2 * rho, gamma),
            Inequality("which adds at most 3γ/2 to (1)", added, 3 * gamma / 2),
            Inequality("and so at most Δ/5 to a value", H * (3 * gamma / 2) * 4 / 3, margin / 5),
            *last_steps(ONE * 13 / 18 + ONE / 5 + 1 / (40 * H)),
            Inequality(
                "L is at most Theorem C's, so the sharp N suffices",
                4 * n * (vectors + 1) / delta,
                12 * n * (10 * n * H / (margin / (5 * H))) / delta,
            ),
        ],
        controls=[Inequality("it adds at most 5γ/4 to (1)", added, 5 * gamma / 4)],
    )


def _examine(lab: Lab) -> Finding:
    trials = lab.experiment(
        "Each trial solves the rounded estimate with the sweep oracle, at the theorem's N and with "
        "neither noise nor smoothing. Its policy is graded exactly in the true model.",
        _sweep_fails,
        (EXAMPLE_1, LEVEL),
        _UNPERTURBED,
        Control("N = 1", EXAMPLE_1, replace(_UNPERTURBED, samples=1)),
        meaning="With one constraint, an oracle that breaks ties in a fixed order needs no noise.",
    )
    large = at_scale.search(
        lab,
        "The same on a model so large that, at the same N, the choice of the oracle matters.",
        _sweep_fails,
        _UNPERTURBED,
        Control("the worst oracle", at_scale.LARGE, _UNPERTURBED, _worst_fails),
    )
    return Finding(
        "With one constraint, Theorem C holds for the sweep oracle's policy without noise or "
        "smoothing, if rounding moves no value by more than Δ/(40H) and L = ln(4n(20SH²/Δ + 2)/δ).",
        [trials, large, _algebra()],
    )


CLAIM = Claim("theoremD", "Theorem D: the sweep oracle needs no noise", None, _examine, "theorem-d")
