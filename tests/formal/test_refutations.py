"""Coq's refutations are about the numbers that Python computes."""

from fractions import Fraction

import pytest

from exactcmdp.examples import example1
from proofs_checks import audit
from proofs_checks.claims.theorem1_faults import _COIN, _STEEP
from proofs_checks.draws import DELTA, Setting
from proofs_checks.formal.coq import Rejected
from tests.formal.logarithms import LN_LEMMAS, ln_bounds, real

pytestmark = pytest.mark.coq
IMPORTS = "From CMDP Require Import Refutations.\n"
CASES = {
    "coin": (_COIN, Fraction(1, 20), Fraction(1, 2)),
    "steep": (_STEEP, Fraction(1, 1000), Fraction(1)),
    "example 1": (example1(3), Fraction(3, 70), Fraction(1, 5)),
}


def constants_script(name, model, epsilon, zeta, error=0):
    chosen = Setting(name, zeta=zeta).parameters(model, epsilon)
    sizes = f"{model.state_count} {model.action_count} {model.horizon}"
    eps, delta, zeta = map(real, (epsilon, DELTA, zeta))
    share, v_takes = (delta, "") if name == "printed" else (f"({delta} / 3)", zeta)
    return f"""{IMPORTS}{LN_LEMMAS}{ln_bounds("logarithm", 1 / chosen.delta1)}
    Lemma K : INR ({name}_K {sizes} {delta}) = {chosen.K}.
    Proof. by apply: ceilingE; rewrite /levels /=; lra. Qed.
    Goal {name}_v {sizes} {eps} {delta} {v_takes} = {real(chosen.v)} /\\
         {name}_v {sizes} {eps} {delta} {v_takes} = {real(chosen.alpha)} /\\
         margin {eps} {zeta} = {real(model.budget - chosen.budget)}.
    Proof. by rewrite /{name}_v K /margin /=; lra. Qed.
    Goal INR ({name}_N {sizes} {eps} {delta} {zeta}) = {chosen.N + error}.
    Proof.
      rewrite /{name}_N; have -> : / delta_1 {sizes} {eps} {zeta} {share} = {real(1 / chosen.delta1)}.
        by rewrite /delta_1 /=; field.
      by move: logarithm => ?; apply: ceilingE; rewrite /=; lra.
    Qed."""  # noqa: E501


@pytest.mark.parametrize("name", ["printed", "repaired"])
@pytest.mark.parametrize("case", CASES.values(), ids=CASES)
def test_the_constants_are_the_toolkits(coq, name, case):
    coq.run(constants_script(name, *case))


def test_one_sample_more_is_noticed(coq):
    with pytest.raises(Rejected, match=r"No applicable tactic|Cannot find witness"):
        coq.run(constants_script("repaired", *CASES["example 1"], error=1))


def test_the_failure_probabilities_are_the_audits(coq):
    found = audit(["theorem1.N", "theorem1.v"], trials=1)
    coin, sure = (real(1 - claim.printed.evidence[0].conclusion.value) for claim in found.claims)
    sizes, targets = "1 2 1", "(1 / 20) (1 / 2)"
    noise = f"(printed_K {sizes} (1 / 10)) (printed_v {sizes} (1 / 20) (1 / 10))"
    coq.run(f"""{IMPORTS}
    Goal lucky_probability coin_arms {targets} 1 {noise} = {coin} /\\
         lucky_probability sure_arms {targets} 7 {noise} = {sure}.
    Proof. by have [_ -> -> //] := witness_probabilities_holds; lra. Qed.""")
