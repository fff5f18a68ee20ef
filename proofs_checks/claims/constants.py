"""The constants that the paper defines more than once."""

from dataclasses import replace
from fractions import Fraction

from proofs_checks import symbolic
from proofs_checks.evidence import Counterexample, Finding, Proof, Replay
from proofs_checks.facts import Comparison
from proofs_checks.lab import Claim, Lab
from proofs_checks.symbolic import A, H, Identity, S, at, delta, delta1, epsilon, epsilon3, zeta

_ALGORITHM_DELTA1 = epsilon * delta * zeta**2 / (12800 * S**2 * A * H**5)
_SECTION_DELTA1 = delta * symbolic.epsilon1 / (16 * S**2 * A * H**3)
_SECTION_EPSILON3 = symbolic.epsilon1 * zeta / (8 * H)
_EXAMPLE: dict[symbolic.Expression, Fraction | int] = {
    S: 4,
    A: 2,
    H: 2,
    epsilon: Fraction(1, 10),
    delta: Fraction(1, 10),
    zeta: Fraction(1, 4),
}

_REPLAY = """\
S, A, H, eps, delta, zeta = 4, 2, 2, Fraction(1, 10), Fraction(1, 10), Fraction(1, 4)
eps3 = zeta * eps / 20  # Appendix A
eps1, eps2 = eps3 / (10 * H), eps3 * zeta / (40 * H**2)
appendix, section = {both}
print("{letter} in Appendix A:", appendix, "and in Section 4.2:", section)
assert section / appendix == Fraction("{ratio}") != 1
"""


def _equals_the_appendix(name: str, ratio: Fraction) -> Comparison:
    return Comparison(name, ratio, "=", 1, sentence=f"{name} is {{}} times Appendix A's")


def _clash(name: str, letter: str, setup: str, ratio: Identity, both: str) -> Counterexample:
    """Two definitions of one letter differ by `ratio`. The replay computes them by `both`."""
    found, agreeing = at(ratio.left, _EXAMPLE), at(_ALGORITHM_DELTA1 / delta1, _EXAMPLE)
    return Counterexample(
        setup,
        premises=[ratio],
        conclusion=_equals_the_appendix(f"Section 4.2's {letter}", found),
        control=_equals_the_appendix("Algorithm 1's δ₁", agreeing),
        replay=Replay.of(name, _REPLAY.format(both=both, letter=letter, ratio=found)),
        severity="slip",
    )


def _printed(_: Lab) -> Finding:
    first = _clash(
        "constants.delta1",
        "δ₁",
        "The definitions of δ₁, at S = 4, A = H = 2, ε = δ = 1/10 and ζ = 1/4.",
        Identity("the ratio is 4H/ζ", _SECTION_DELTA1 / delta1, 4 * H / zeta),
        "(delta * e / (16 * S**2 * A * H**3) for e in (eps2, eps1))",
    )
    second = _clash(
        "constants.epsilon3",
        "ε₃",
        "Section 4.2 defines ε₃ from ε₁, which Appendix A defines from ε₃. Both can hold only if "
        "ε₃ = 0. The numbers are as above.",
        Identity("the ratio is ζ/(80H²)", _SECTION_EPSILON3 / epsilon3, zeta / (80 * H**2)),
        "eps3, eps1 * zeta / (8 * H)",
    )
    statement = "Algorithm 1, Section 4.2 and Appendix A define δ₁ and ε₃ in the same way."
    meaning = "Section 4.2 gives δ₁ a formula that differs from the one that Algorithm 1 uses."
    circular = replace(second, meaning="Its ε₃ is circular.")
    return Finding(statement, [replace(first, meaning=meaning), circular])


def _repaired(_: Lab) -> Finding:
    needed_K = 2 * symbolic.Z_size**2 * symbolic.policy_count**2 / delta
    proof = Proof(
        "Each pair of formulas is reduced by sympy, with every letter a free positive number.",
        steps=[
            Identity("Algorithm 1's δ₁ = Appendix A's", _ALGORITHM_DELTA1, delta1),
            Identity("Algorithm 1's B − B′ = Appendix A's ε₃", zeta * epsilon / 20, epsilon3),
            Identity("K = 2|Z|²|Π|²/δ, as Lemma 12 needs", symbolic.grid, needed_K),
        ],
        controls=[
            Identity("Section 4.2's δ₁ = Appendix A's", _SECTION_DELTA1, delta1),
            Identity("Section 4.2's ε₃ = Appendix A's", _SECTION_EPSILON3, epsilon3),
        ],
    )
    return Finding(
        "Once Section 4.2's two definitions give way to those of Appendix A, the rest agree.",
        [proof],
    )


CLAIMS = (Claim("constants", "The constants: each has one definition", _printed, _repaired),)
