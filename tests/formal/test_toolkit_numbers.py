"""Coq's theorems are about the constants and the rounding that Python computes."""

import random
from fractions import Fraction

import pytest

from exactcmdp import Row, build_model
from exactcmdp.examples import example1, gridworld, random_model
from exactcmdp.learning.constants import parameters
from exactcmdp.learning.formulas import triple_count
from exactcmdp.learning.theta import default_theta, round_model, rounding_bound, shape_of
from proofs_checks.formal.coq import Rejected
from tests.formal.terms import real

pytestmark = pytest.mark.coq
IMPORTS = "From CMDP Require Import Toolkit Numbers.\n"
MODELS = {
    "example 1": example1(4),
    "gridworld": gridworld(rows=2, columns=3, horizon=3),
    "three constraints": random_model(states=3, horizon=3, constraints=3),
}
TARGETS = {"epsilon": "3/70", "delta": "1/30", "zeta": "2/9", "known": False}


def goal(claim, proof):
    return f"Goal {claim}.\nProof. {proof}. Qed.\n"


def is_ceiling(formula, whole):
    return f"{whole - 1} < {formula} <= {whole}"


def by_steps_to_go(values, default):
    """A list by step, as a function of the number of steps that follow."""
    return f"(nth {default} [:: {'; '.join(reversed(list(values)))}])"


def sharp_script(model, wrong=None):
    chosen = parameters(model, constants="sharp", **TARGETS)
    m, n, H = len(model.constraints), triple_count(model), model.horizon
    zeta_eps, delta = f"{real(chosen.zeta)} {real(chosen.epsilon)}", real(chosen.delta)
    whole = {"N": chosen.N, "K": chosen.K, "Q": int(1 / default_theta(model, chosen))}
    whole = {name: x + (name == wrong) for name, x in whole.items()}
    claims = [
        is_ceiling(f"sharp_N {m} {n} {H} {zeta_eps} {delta}", whole["N"]),
        is_ceiling(f"sharp_K {m} {n} {H} {zeta_eps} {delta}", whole["K"]),
        is_ceiling(f"sharp_Q {n} {H} {zeta_eps}", whole["Q"]),
        f"sharp_sigma {H} {zeta_eps} / {chosen.K} = {real(chosen.v)}",
        f"sharp_alpha {H} {zeta_eps} = {real(chosen.alpha)}",
        *(
            f"{real(given.budget)} - sharp_Delta {zeta_eps} = {real(used)}"
            for given, used in zip(model.constraints, chosen.budgets, strict=True)
        ),
    ]
    unfold = (
        "rewrite /sharp_N /sharp_K /sharp_Q /log_term /sharp_sigma /sharp_alpha /sharp_Delta "
        "-?eqnE; cbn [eqn]"
    )
    return IMPORTS + "".join(goal(claim, f"{unfold}; by_intervals") for claim in claims)


@pytest.mark.parametrize("model", MODELS.values(), ids=MODELS)
def test_the_sharp_constants(coq, model):
    coq.run(sharp_script(model))


@pytest.mark.parametrize("wrong", ["N", "K", "Q"])
def test_a_sharp_constant_that_is_one_too_large_is_noticed(coq, wrong):
    with pytest.raises(Rejected, match="Unable to unify"):
        coq.run(sharp_script(example1(4), wrong))


@pytest.mark.parametrize("model", MODELS.values(), ids=MODELS)
def test_the_repaired_constants_and_their_theta(coq, model):
    chosen = parameters(model, constants="repaired", **TARGETS)
    H, theta = model.horizon, default_theta(model, chosen)
    sizes = f"{model.state_count} {model.action_count} {H}"
    zeta_eps, delta = f"{real(chosen.zeta)} {real(chosen.epsilon)}", real(chosen.delta)
    claims = [
        is_ceiling(f"repaired_N {sizes} {zeta_eps} {delta} (10 ^ 8)", chosen.N),
        is_ceiling(f"repaired_K {sizes} {delta}", chosen.K),
        f"repaired_v {H} {zeta_eps} {chosen.K} = {real(chosen.v)}",
        f"repaired_v {H} {zeta_eps} {chosen.K} = {real(chosen.alpha)}",
        f"{real(model.constraints[0].budget)} - repaired_Delta {zeta_eps} = "
        + real(chosen.budgets[0]),
    ]
    unfold = "rewrite /repaired_N /repaired_K /repaired_v /repaired_delta1 /repaired_Delta"
    widths = by_steps_to_go([f"{len(layer.states)}%N" for layer in model.layers[1:]] + ["1%N"], "O")
    fine_enough = goal(
        f"forall Q, INR Q = {1 / theta} -> rounding_shift Q {widths} (fun _ => 1) {H} + / INR Q "
        f"<= {real(chosen.zeta)} * {real(chosen.epsilon)} / 10 ^ 4",
        "move=> Q eQ; unfold_shift eQ; by_intervals",
    )
    coq.run(IMPORTS + "".join(goal(x, f"{unfold}; by_intervals") for x in claims) + fine_enough)


@pytest.mark.parametrize("name", ["sharp", "repaired"])
def test_the_instances_have_the_numbers_of_example_1(coq, name):
    chosen = parameters(example1(4), constants=name)
    Q = 1 / default_theta(example1(4), chosen)
    learner = (
        f"toolkit_learner (fun _ => false) Q N K (/ {1 / chosen.v}) (1 / {1 / chosen.alpha}) "
        f"(fun _ => {real(chosen.budget)})"
        if name == "sharp"
        else f"repaired_learner (example1 3) (fun _ => false) Q N K {real(chosen.zeta)} (1 / 10)"
    )
    coq.run(
        "From CMDP Require Import Instances.\n"
        + goal(
            f"exists N K Q, [/\\ INR N = {chosen.N}, INR K = {chosen.K} & INR Q = {Q}] /\\ "
            f"{real(1 - chosen.delta)} <= "
            f"success_probability (example1 3) ({learner}) {real(chosen.epsilon)}",
            f"have [N [K [Q met]]] := example1_{name}_holds; exists N, K, Q; "
            "case: met => *; split; assumption",
        )
    )


def one_row(weights, payoff, budget):
    """A model whose first row has these weights, and this reward."""
    states = [f"s{i}" for i in range(len(weights))]
    moves = {s: Fraction(w, sum(weights)) for s, w in zip(states, weights, strict=True) if w}
    rows = [Row("start", "go", payoff, 0, moves, 1), *(Row(s, "stay", step=2) for s in states)]
    return build_model(rows, horizon=2, initial="start", budget=budget), states


def rounding_script(weights, payoff, Q, spoil=lambda units: units):
    model, states = one_row(weights, payoff, budget=payoff)
    assert list(model.layers[1].states) == states, "ties go by this order"
    rounded = round_model(model, Fraction(1, Q))
    first = next(rounded.rows())
    units = spoil([int(first.next.get(state, 0) * Q) for state in states])
    given, wanted = (f"[:: {'; '.join(map(str, x))}]%Z" for x in (weights, units))
    grid, number = f"(Z.to_nat {Q})", real(payoff)
    return (
        goal(
            f"forall t, round_distribution {grid} (@row {sum(weights)} {given}) t = "
            f"IZR (nth 0%Z {wanted} t) / {Q}",
            "apply: round_rowE; vm_compute; reflexivity",
        )
        + goal(
            f"round_nearest {grid} {number} = {real(first.reward)}",
            "rewrite round_nearestE //; by_intervals",
        )
        + goal(
            f"round_down {grid} {number} = {real(rounded.budget)}",
            "rewrite round_downE //; by_intervals",
        )
    )


def test_the_rounding_of_rows_payoffs_and_budgets(coq):
    rng = random.Random(0)
    ties = [
        ([1, 1, 1], Fraction(1, 16), 8),
        ([1, 0, 1, 1, 1], Fraction(1, 2), 3),
        ([3, 1], Fraction(1, 2), 1),
        ([1, 2, 1], Fraction(1), 4),
    ]
    drawn = [
        (
            [rng.randrange(6) for _ in range(rng.randrange(6))] + [1],
            Fraction(rng.randrange(25), 24),
            rng.choice([1, 2, 3, 4, 6, 12, 576_000]),
        )
        for _ in range(60)
    ]
    coq.run(IMPORTS + "".join(rounding_script(*case) for case in ties + drawn))


def test_a_tie_that_goes_the_other_way_is_noticed(coq):
    with pytest.raises(Rejected, match="Unable to unify"):
        coq.run(IMPORTS + rounding_script([1, 1, 1], Fraction(0), 8, lambda units: units[::-1]))


@pytest.mark.parametrize("model", MODELS.values(), ids=MODELS)
def test_the_bound_on_what_rounding_does(coq, model):
    shape = shape_of(model)
    successors = by_steps_to_go((f"{k}%N" for k in shape.supports), "O")
    largest = "0"
    for column in shape.spreads:
        spread = by_steps_to_go((f"({x.p} / {x.q})" for x in column), "0")
        largest = f"Rmax (rounding_shift Q {successors} {spread} {model.horizon}) ({largest})"
    goals = (
        goal(
            f"forall Q, INR Q = {Q} -> {largest} = {real(rounding_bound(model, Fraction(1, Q)))}",
            "move=> Q eQ; unfold_shift eQ; cbn [nth]; by_intervals",
        )
        for Q in (1, 1000)
    )
    coq.run(IMPORTS + "".join(goals))
