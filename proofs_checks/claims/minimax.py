"""The claim that the method is minimax optimal. docs/sample-bounds.md has the lower bounds."""

from fractions import Fraction

from exactcmdp.arithmetic.rationals import Rational, to_fmpq, to_rational
from exactcmdp.examples import coin
from exactcmdp.learning import formulas
from exactcmdp.learning.formulas import Targets
from exactcmdp.learning.slater import slater_number
from exactcmdp.model import Model
from exactcmdp.studies.samples.lower_bounds import least_votes, tolerance
from proofs_checks.claims.minimax_lemmas import algebra, coin_lemmas, ladder_lemmas, optimum
from proofs_checks.draws import DELTA
from proofs_checks.evidence import Counterexample, Finding, Replay
from proofs_checks.facts import Comparison
from proofs_checks.lab import Claim, Lab

_H, _ZETA, _EPSILON = 4, Fraction(1, 4), Fraction(1, 10**8)

_REPLAY = """\
from exactcmdp.arithmetic.rationals import to_fmpq
from exactcmdp.studies.samples.lower_bounds import least_votes

H, zeta, epsilon, gamma = {H}, Fraction("{zeta}"), Fraction("{epsilon}"), Fraction("{gamma}")
chosen = parameters(easy, epsilon=epsilon, zeta=zeta, constants="printed")
assert chosen.slater * H >= 20 * zeta * epsilon  # the printed assumption

# A policy has one value in both models. So none that is ε-optimal in one is feasible in the other…
assert exactcmdp.solve(hard).value < exactcmdp.solve(easy).value - epsilon

# …and a learner must tell their two coins apart.
needed = least_votes(to_fmpq(gamma), to_fmpq("1/10"))
print("samples that any algorithm needs:", needed)
assert needed > {N}  # Theorem 1's N, even with 10⁸ in its numerator
"""


class _Coins:
    """Two coins with this Slater number, biased twice as much as it takes to separate them."""

    def __init__(self, slater: Fraction, epsilon: Fraction) -> None:
        targets = Targets(*map(to_fmpq, (epsilon, DELTA, _ZETA)))
        gamma = 2 * tolerance(_H, targets.epsilon, to_fmpq(slater)) / (_H - 1)
        self.gamma: Rational = to_rational(gamma)
        self.easy: Model = coin(_H, slater, self.gamma)
        self.hard: Model = coin(_H, slater, self.gamma, hard=True)
        self.needed = least_votes(gamma, targets.delta)
        self.stated = formulas.paper(self.easy, targets, K=1, repaired=True).N

    def within_the_rate(self, name: str) -> Comparison:
        """The check that the coins need no more samples than the repaired Theorem 1 asks for."""
        sentence = f"{name} needs {{}} times the repaired Theorem 1's N"
        return Comparison(name, Fraction(self.needed, self.stated), "≤", 1, sentence=sentence)


def _least_admitted(epsilon: Fraction) -> _Coins:
    return _Coins(20 * _ZETA * epsilon / _H, epsilon)


def _printed(_: Lab) -> Finding:
    coins, finer = _least_admitted(_EPSILON), _least_admitted(_EPSILON / 10)
    room = min(slater_number(model) or 0 for model in (coins.easy, coins.hard)) * _H
    script = _REPLAY.format(H=_H, zeta=_ZETA, epsilon=_EPSILON, gamma=coins.gamma, N=coins.stated)
    witness = Counterexample(
        f"The two models of the coin, with H = {_H}, ζ = {_ZETA}, ε = 10⁻⁸ and the least Slater "
        "number that the printed assumption admits. A policy that succeeds in one is infeasible in "
        "the other, so a correct algorithm is a test between two binomials. The samples that the "
        "best test needs are bounded in balls. They grow like 1/ε⁴, so no other constant would do.",
        premises=[
            Comparison("Slater number · H", room, "≥", 20 * _ZETA * _EPSILON, "20ζε"),
            Comparison(
                "the easy optimum less the hard one",
                optimum(coins.easy) - optimum(coins.hard),
                ">",
                _EPSILON,
                "ε",
            ),
            Comparison(
                "the growth of the need at a tenth of that ε",
                Fraction(finer.needed, coins.needed),
                ">",
                9_999,
            ),
        ],
        conclusion=coins.within_the_rate("on one of two coins, any algorithm"),
        control=_Coins(_ZETA, _EPSILON).within_the_rate("with a Slater number of ζ, the best test"),
        replay=Replay.of("minimax", script, easy=coins.easy, hard=coins.hard),
        meaning="Under the printed assumption on ζ, no algorithm has the stated rate. That refutes "
        "a rate, and does not show that any algorithm beats plug-in.",
    )
    return Finding(
        "Over the models with Slater number · H ≥ 20ζε, the best algorithm needs SAH⁴/(ε²ζ²) "
        "samples in the worst case, up to logarithms. The paper calls its method “minimax "
        "optimal”, and gives no lower bound.",
        [witness],
    )


def _repaired(_: Lab) -> Finding:
    return Finding(
        "The same if ζ is a lower bound on the Slater number, for the repaired constants. Theorem "
        "C is the upper bound. The ladder is the lower one: on some ladder, a correct algorithm "
        "draws on average 10⁻⁶·(S − 3)·A·H²(H − 2)²/D² samples, where D = ζεH/(H − ε). The "
        "written proof is in docs/sample-bounds.md.",
        [coin_lemmas(), ladder_lemmas(), algebra()],
    )


CLAIMS = (
    Claim("minimax", "The minimax claim: no method needs fewer samples", _printed, _repaired),
)
