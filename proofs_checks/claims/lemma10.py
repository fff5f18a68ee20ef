"""Lemma 10: the policy difference lemma, whose statement leaves one policy unnamed."""

from fractions import Fraction
from functools import partial
from random import Random

import sympy

from exactcmdp.model import Model, Row, build_model
from exactcmdp.planning.evaluation import value_vectors
from exactcmdp.policy import Policy
from proofs_checks.draws import REPAIRED, Draw
from proofs_checks.evidence import Finding, Proof, Replay, Slip
from proofs_checks.facts import Comparison
from proofs_checks.families import COARSE, GRID
from proofs_checks.lab import NEVER, Claim, Control, Lab
from proofs_checks.symbolic import Identity
from proofs_checks.values import Pair, action_values, actions_of

_REPLAY = """\
def value(first_step, second_step):
    policy = {{(1, "start"): first_step, (2, "left"): second_step, (2, "right"): second_step}}
    return exactcmdp.evaluate(model, policy).value


# π¹ always plays a1 and π² always plays a2. The left side is their difference.
difference = value("a1", "a1") - value("a2", "a2")
# With π¹'s values inside, step 1 adds the first line and step 2 the second.
total = value("a1", "a1") - value("a2", "a1")
total += value("a1", "a1") - value("a1", "a2")
print("left side:", difference, "right side:", total)
assert (difference, total) == ({difference}, {total}) and difference != total
"""


def sides(
    model: Model, first: Policy, second: Policy, inside: Policy
) -> dict[Pair, tuple[Fraction, Fraction]]:
    """Both sides of the lemma at each (step, state), with the values of `inside` on the right."""
    q = action_values(model, inside)

    def bracket(pair: Pair) -> Fraction:
        one, other = (sum(p * q[pair][a][0] for a, p in x[pair].items()) for x in (first, second))
        return Fraction(one - other)

    # The right side is the value of π¹ when the bracket is the reward.
    rows = (
        row._replace(reward=bracket((row.step, row.state))) for row in model.rows(per_step=True)
    )
    bracketed = build_model(
        rows, horizon=model.horizon, initial=model.initial, smoothing=model.smoothing
    )
    right = value_vectors(bracketed, first)
    one, other = value_vectors(model, first), value_vectors(model, second)
    return {pair: (one[pair][0] - other[pair][0], right[pair][0]) for pair in right}


def _randomised_policy(model: Model, rng: Random) -> Policy:
    choices = {}
    for pair, actions in actions_of(model).items():
        weights = {action: rng.randint(1, 4) for action in actions}
        choices[pair] = {a: Fraction(w, sum(weights.values())) for a, w in weights.items()}
    return Policy(choices)


def _fails(inside: int, draw: Draw) -> bool:
    model = draw.true
    first, second = policies = [_randomised_policy(model, draw.rng) for _ in range(2)]
    return any(x != y for x, y in sides(model, first, second, policies[inside - 1]).values())


def _induction() -> Proof:
    n, m = sympy.symbols("n m", positive=True, integer=True)
    r1, r2 = (sympy.MatrixSymbol(name, n, 1) for name in ("r1", "r2"))
    P1, P2 = (sympy.MatrixSymbol(name, n, m) for name in ("P1", "P2"))
    V1, V2 = (sympy.MatrixSymbol(name, m, 1) for name in ("V1", "V2"))
    difference, later = (r1 + P1 * V1) - (r2 + P2 * V2), P1 * (V1 - V2)
    return Proof(
        "Let rᵢ and Pᵢ be one step's rewards and transitions under πⁱ, and Vᵢ "
        "its values at the next step, as matrices of any size. The identity says that both sides "
        "of the lemma obey the same backward recursion. Both are 0 after step H.",
        steps=[
            Identity(
                "(r₁ + P₁V₁) − (r₂ + P₂V₂) = r₁ − r₂ + (P₁ − P₂)V₂ + P₁(V₁ − V₂)",
                difference,
                r1 - r2 + (P1 - P2) * V2 + later,
            )
        ],
        controls=[
            Identity("the same with (P₁ − P₂)V₁", difference, r1 - r2 + (P1 - P2) * V1 + later)
        ],
    )


def _other_reading() -> Slip:
    rows = [
        Row("start", "a1", next={"left": 1}, step=1),
        Row("start", "a2", next={"right": 1}, step=1),
        Row("left", "a1", 1, step=2),
        *(Row(s, a, step=2) for s, a in (("left", "a2"), ("right", "a1"), ("right", "a2"))),
    ]
    model = build_model(rows, horizon=2, initial="start")
    first, second = (Policy(dict.fromkeys(actions_of(model), a)) for a in ("a1", "a2"))
    difference, total = sides(model, first, second, inside=first)[1, "start"]
    _, right_total = sides(model, first, second, inside=second)[1, "start"]
    script = _REPLAY.format(difference=difference, total=total)
    return Slip(
        "The lemma does not name π, and is false of π = π¹. In a model of two steps, only playing "
        "a1 twice earns a reward. π¹ always plays a1, and π² always plays a2.",
        premises=[],
        conclusion=Comparison("the right side with π¹", total, "=", difference, "the left side"),
        control=Comparison("the right side with π²", right_total, "=", difference, "the left side"),
        replay=Replay.of("lemma10", script, model=model),
        meaning="The paper writes V^π for the values of π².",
    )


def _printed(_: Lab) -> Finding:
    return Finding(
        "The values of two policies π¹ and π² differ by the sum, along π¹, of their one-step "
        "differences in reward and in the next state's value V^π. Here π is π², as in the "
        "proof of Lemma 2.",
        [_induction(), _other_reading()],
    )


def _repaired(lab: Lab) -> Finding:
    setup = (
        "Each trial draws two randomised policies, and computes both sides exactly at every "
        "(step, state)."
    )
    fails, control = partial(_fails, 2), Control("π = π¹", COARSE, REPAIRED, partial(_fails, 1))
    trials = lab.experiment(setup, fails, (COARSE, GRID), REPAIRED, control, allowed=NEVER)
    return Finding("The same, with π = π² stated.", [_induction(), trials])


CLAIMS = (Claim("lemma10", "Lemma 10: the policy difference lemma", _printed, _repaired),)
