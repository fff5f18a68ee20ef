"""Coq's refutations are about the numbers that Python computes."""

from fractions import Fraction

import pytest

from exactcmdp.examples import example1
from proofs_checks import audit
from proofs_checks.claims.theorem1_faults import _COIN, _STEEP
from proofs_checks.draws import DELTA, Setting
from proofs_checks.formal.coq import Rejected
from tests.formal.terms import real

pytestmark = pytest.mark.coq
IMPORTS = "From CMDP Require Import Refutations Enclosure.\n"
CASES = {
    "coin": (_COIN, Fraction(1, 20), Fraction(1, 2)),
    "steep": (_STEEP, Fraction(1, 1000), Fraction(1)),
    "example 1": (example1(3), Fraction(3, 70000), Fraction(1, 500)),
}


def constants_script(model, epsilon, zeta, error=0):
    chosen = Setting("printed", zeta=zeta).parameters(model, epsilon)
    sizes = f"{model.state_count} {model.action_count} {model.horizon}"
    eps, delta, zeta = map(real, (epsilon, DELTA, zeta))
    return f"""{IMPORTS}
    Lemma K : INR (printed_K {sizes} {delta}) = {chosen.K}.
    Proof. apply: ceilingE; rewrite /printed_levels; by_intervals. Qed.
    Goal printed_v {sizes} {eps} {delta} = {real(chosen.v)} /\\
         printed_v {sizes} {eps} {delta} = {real(chosen.alpha)} /\\
         printed_margin {eps} {zeta} = {real(model.budget - chosen.budget)}.
    Proof. rewrite /printed_v K /printed_margin; by_intervals. Qed.
    Goal INR (printed_N {sizes} {eps} {delta} {zeta}) = {chosen.N + error}.
    Proof. apply: ceilingE; rewrite /printed_delta1; by_intervals. Qed."""


@pytest.mark.parametrize("case", CASES.values(), ids=CASES)
def test_the_printed_constants_are_the_toolkits(coq, case):
    coq.run(constants_script(*case))


def test_one_sample_more_is_noticed(coq):
    with pytest.raises(Rejected, match="Unable to unify"):
        coq.run(constants_script(*CASES["steep"], error=1))


def test_the_failure_probabilities_are_the_audits(coq):
    found = audit(["theorem1.N", "theorem1.v"], trials=1)
    coin, sure = (real(1 - claim.printed.evidence[0].conclusion.value) for claim in found.claims)
    sizes, targets = "1 2 1", "(1 / 20) (1 / 2)"
    noise = f"(printed_K {sizes} (1 / 10)) (printed_v {sizes} (1 / 20) (1 / 10))"
    coq.run(f"""{IMPORTS}
    Goal lucky_probability coin_arms {targets} 1 {noise} = {coin} /\\
         lucky_probability sure_arms {targets} 7 {noise} = {sure}.
    Proof. by have [_ -> -> //] := witness_probabilities_holds; lra. Qed.""")
