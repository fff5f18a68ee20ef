"""The error sums in the proofs of Lemmas 6 and 7, for any choice of N and v = α."""

from sympy import sqrt

from proofs_checks.symbolic import Budget, Expression, H, K, L, epsilon1, epsilon3

_VARIANCE = 9 * H**2  # the proofs' bound on the sum of a run's variances


def variance(name: str, N: Expression, v: Expression) -> Budget:
    """The step that bounds a run's summed variances X by 9H².

    The proofs show X ≤ f(X) for a concave f, so they need f(9H²) ≤ 9H².
    """
    span = 2 * H + 2 * H * K * v
    model_error = 4 * sqrt(H * _VARIANCE * L / N) + 4 * H**2 * L / N + H**2 * v
    return Budget(name, span**2 + span * model_error, _VARIANCE)


def lemma6_on_the_net(name: str, N: Expression, v: Expression) -> Budget:
    """Appendix C.3's last display, with the smoothing's H²α, which it leaves out."""
    sampling = 8 * H * sqrt(L / N) + 8 * H**2 * L / N + 8 * sqrt(H * _VARIANCE * L / N)
    return Budget(name, 2 * K * v * H + sampling + H**2 * v, epsilon3 / 8)


def lemma7_small_terms(name: str, N: Expression, v: Expression) -> Budget:
    """What Appendix C.4 replaces by ε₃/4 between (19) and (20)."""
    rounding = 8 * H * sqrt(epsilon1 * L / N) + 2 * H * epsilon1
    return Budget(name, 4 * H**2 * L / N + rounding + H**2 * v, epsilon3 / 4)


def lemma7_total(name: str, N: Expression, v: Expression) -> Budget:
    """Appendix C.4's (20)."""
    sampling = 6 * H * sqrt(L / N) + 4 * sqrt(H * _VARIANCE * L / N)
    return Budget(name, H * K * v + sampling + epsilon3 / 4, epsilon3)
