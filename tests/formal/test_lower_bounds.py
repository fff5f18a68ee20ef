"""Coq checks that the coin and the ladder, and their bounds, are those of the formal statements."""

import pytest
from flint import fmpq

from exactcmdp.examples.hard import coin, ladder
from exactcmdp.learning.formulas import Targets
from exactcmdp.studies.samples.lower_bounds import coin_samples, ladder_samples
from tests.formal.small_task import claims
from tests.formal.terms import real

pytestmark = pytest.mark.coq


def crossing(gap, gamma, allowed, too_few, enough):
    """Coq's `gap` is γ, and err is above `allowed` at one number of votes but not at the other."""
    return f"""From CMDP Require Import Ladder ExactErr Enclosure.
        Goal {real(allowed)} < err {too_few} ({gap}) /\\ err {enough} ({gap}) <= {real(allowed)}.
        Proof.
          have -> : {gap} = {real(gamma)}.
            rewrite /least_gap /tolerance /stake /costless.
            by try case: holdsP => ?; [by_intervals || (exfalso; lra)..].
          split; [apply err_above | apply err_at_most]; try lra.
          - vm_cast_no_check (erefl true).
          - vm_cast_no_check (erefl false).
        Qed."""


@pytest.mark.parametrize(
    "H, zeta, epsilon, delta",
    [(2, fmpq(1, 4), fmpq(1, 10), fmpq(1, 10)), (4, fmpq(1, 8), fmpq(2), fmpq(1, 100))],
)
def test_the_coins_bound_is_the_best_that_its_theorem_gives(coq, H, zeta, epsilon, delta):
    N = coin_samples(H, Targets(epsilon, delta, zeta))
    gamma = zeta * epsilon * H / (H - epsilon) / (H - 1)
    coq.run(crossing(f"least_gap {H} {real(zeta)} {real(epsilon)}", gamma, delta, N - 1, N))


@pytest.mark.parametrize("zeta, D", [(fmpq(1, 4), fmpq(3, 118)), (fmpq(1, 2), fmpq(1, 10))])
def test_so_is_the_ladders(coq, zeta, D):
    H, epsilon, delta, W = 6, fmpq(1, 10), fmpq(1, 20), fmpq(194, 81)
    N = ladder_samples(H, Targets(epsilon, delta, zeta))
    (n,) = (n for n in range(1, 4 * N, 2) if n * H // 4 == N - 1)
    gap = f"5 * tolerance {H} {real(zeta)} {real(epsilon)} / stake {H}"
    coq.run(crossing(gap, 5 * D / W, (1 + 4 * delta) / 5, n, n + 2))


def numbers_of(model, name):
    """Every number of the model, as an equation about the CMDP C."""
    yield f"budget C ord0 = {real(model.budget)}"
    for row in model.rows():
        at = f"{model.horizon - row.step}%N {name(row.state)} {name(row.action)}"
        yield f"reward C {at} = {real(row.reward)} /\\ cost C ord0 {at} = {real(row.cost)}"
        for successor, p in (row.next or {}).items():
            yield f"transition C {at} {name(successor)} = {real(p)}"


@pytest.mark.parametrize("hard", [False, True])
def test_the_built_in_coin_is_the_coin_of_the_theorem(coq, hard):
    model, names = coin(3, zeta="1/5", gamma="1/7", hard=hard), {"start": "safe", "quit": "stay"}
    by = "rewrite /= ?mean_bool /dirac /coin /coin_budget /=; by_intervals"
    coq.run(f"""From CMDP Require Import Coin Enclosure.
        Definition C := truth (coin_task 3 (1 / 5) (1 / 7) {str(hard).lower()}).
        {claims(*numbers_of(model, lambda x: names.get(x, x)), by=by)}""")


@pytest.mark.parametrize("zeta, costless", [("1/5", "false"), ("1/2", "true")])
def test_so_is_the_built_in_ladder(coq, zeta, costless):
    model = ladder(states=1, horizon=4, zeta=zeta, gamma="1/7")
    names = {"start": "(Some safe)", "s1": "live", "quit": "stay", "a1": "stay", "a2": "enter"}
    names |= {x: f"(Some {x})" for x in ("safe", "good", "bad")}
    sites = (row for row in model.rows() if row.action in ("a1", "a2"))
    right = {x.step: names[x.action] for x in sites if x.next["good"] > x.next["bad"]}
    by = "rewrite /= /mean ?sum_option /sum ?big_bool ?kind /dirac /stake /=; by_intervals"
    coq.run(f"""From CMDP Require Import Ladder Enclosure.
        Definition right k := if k == 2%N then {right[2]} else {right[3]}.
        Definition C := truth (ladder_task 4 ({zeta}) (1 / 7) right).
        Lemma kind : costless ({zeta}) = {costless}. Proof. by apply/holdsP; lra. Qed.
        {claims(*numbers_of(model, lambda x: names.get(x, x)), by=by)}""")
