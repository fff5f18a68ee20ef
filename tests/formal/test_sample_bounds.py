"""Coq checks the numbers of Theorems E, F and G against their formal statements."""

import pytest
from flint import fmpq

from exactcmdp.arithmetic.rationals import to_fmpq
from exactcmdp.learning.adaptive.batches import Batch
from exactcmdp.learning.adaptive.bound import Signal, most, upper
from exactcmdp.learning.constants import parameters
from exactcmdp.learning.guarantee_bounds import PlausibleModels
from exactcmdp.learning.guarantee_intervals import Intervals
from proofs_checks.formal.coq import Rejected
from tests.formal.small_task import THREE, SmallTask, by_state, claims, plays, table
from tests.formal.terms import real

pytestmark = pytest.mark.coq

DELTA = fmpq(1, 10)
QUANTITIES = [*(f"inl {s}" for s in THREE), "inr None", "inr (Some _)"]


def test_a_false_number_is_rejected(coq):
    header = "From CMDP Require Import Enclosure.\n"
    coq.run(header + claims("1414213562 / 10 ^ 9 < sqrt 2", by="by_intervals"))
    with pytest.raises(Rejected, match="Unable to unify"):
        coq.run(header + claims("1414213563 / 10 ^ 9 < sqrt 2", by="by_intervals"))


@pytest.mark.parametrize("any_count", [False, True])
def test_interval_ends_pass_the_test_of_the_theorem_and_are_tight(coq, any_count):
    J, statements = 35, []
    intervals = Intervals(J, DELTA, bits=40, any_count=any_count)
    for mean, N in (fmpq(0), 7), (fmpq(1), 50), (fmpq(3, 7), 20), (fmpq(1, 1000), 10**6):
        L = f"ln (2 * {J} / {real(DELTA)})" + any_count * f" + ln ({N} * ({N} + 1))"
        for end, side in zip(intervals.ends(mean, N), (-1, 1), strict=True):
            outer = fmpq(end, intervals.unit)
            inner = outer - side * abs(outer - mean) / 1000
            assert 0 <= outer <= 1 and side * (outer - mean) >= 0
            if outer == mean:
                assert mean == (1 + side) // 2
                continue
            beyond, within = (f"{N} * kl {real(mean)} {real(p)}" for p in (outer, inner))
            statements += [f"{L} <= {beyond}", f"{within} < {L}"]
    by = "rewrite ?kl_at_0 ?kl_at_1 /kl; by_intervals"
    coq.run(f"""From CMDP Require Import Guarantee Enclosure.
        Lemma kl_at_0 p : kl (0 / 1) p = ln (1 / (1 - p)).
        Proof. by rewrite /kl (_ : 0 / 1 = 0) ?Rminus_0_r; lra. Qed.
        Lemma kl_at_1 p : kl (1 / 1) p = ln (1 / p).
        Proof. by rewrite /kl (_ : 1 / 1 = 1); lra. Qed.
        {claims(*statements, by=by)}""")


@pytest.mark.parametrize("discount", [None, "1/16"])
@pytest.mark.parametrize("reward, cost, rule", [(-1, 0, "Follow play"), (1, fmpq(-2, 3), "Best")])
def test_the_backward_bound_is_one_that_theorem_e_covers(
    coq, monkeypatch, discount, reward, cost, rule
):
    task = SmallTask(H=1 if discount else 3, N=200, seed=1)
    plausible = PlausibleModels(task.estimate(discount), task.N, DELTA, random_payoffs=True)
    unknown_means = 5 * (3 + 2) if discount else 5 * (3 + 3 + 3 * 2)
    assert unknown_means == plausible.J
    intervals, backup, sweeps = plausible._intervals, plausible._backup, []
    unit = intervals.unit

    def recorded(h, payoffs, best, later, plays):
        V = backup(h, payoffs, best, later, plays)
        sweeps.append([[fmpq(x, unit) for x in values] for values in (later or [0, 0, 0], V)])
        return V

    monkeypatch.setattr(plausible, "_backup", recorded)
    bound = plausible.most([fmpq(reward), fmpq(cost)], None if rule == "Best" else plays)
    low, high = (
        table(
            {
                (*triple, quantity): real(fmpq(end(mean, task.N), unit))
                for h, row, triple in task.triples()
                for quantity, mean in zip(QUANTITIES, task.means(h, row), strict=True)
                if discount or h < task.H - 1 or "inr" in quantity
            },
            default,
        )
        for end, default in ((intervals.lower, "0"), (intervals.upper, "1"))
    )
    first = [fmpq((max(reward, 0) * unit * fmpq(16, 15)).ceil(), unit) if discount else fmpq(0)] * 3
    values, n = [first, *(V for _, V in sweeps)], len(sweeps)
    U = table({(f"{k}%N",): by_state(V) for k, V in enumerate(values)}, "fun _ => 0")
    steps, tight = "", []
    for k, (later, _) in enumerate(sweeps):
        order = "; ".join(THREE[s] for s in sorted(range(3), key=later.__getitem__, reverse=True))
        order = f"([:: {order}] : seq three)"
        witnesses = f"{by_state(later)}, {order}; split=> [[[]|]||[[]|]]" if discount else ""
        steps += f"case=> [_|]; first by exists {witnesses or f'{order} => [|[[]|] _]'}; "
        steps += "(ranked || numbers).\n"
        step = 0 if discount else k
        Q = f"(optimistic_Q I weights ({by_state(later)} : three -> R) {order} {step}"
        for s in THREE:
            tight.append(f"U {k + 1} {s} < decide (truth X) r {step} {s} {Q} {s}) + 1 / {unit}")
    covered = f"iterated_bound (truth X) ({discount}) I weights r {n} U"
    coq.run(f"""{task.script()}
        Definition I := @Ends three two 1 {low} {high}.
        Definition weights (i : option 'I_1) := if i is None then {reward} else {real(fmpq(cost))}.
        Definition r : rule three two := {rule}.
        Definition U : nat -> three -> R := {U}.
        Goal {covered if discount else "backward_bound (truth X) I weights r U"}.
        Proof. split; first by case=> [[]|]; numbers.
          {steps} by []. Qed.
        {claims(*tight, f"mean (task_start X) (U {n}) = {real(bound)}")}""")


@pytest.mark.parametrize("N, random_payoffs", [(16, False), (1000, True)])
def test_upper_is_that_of_theorem_f(coq, monkeypatch, N, random_payoffs):
    task = SmallTask(H=2, N=N, seed=2, random_payoffs=random_payoffs)
    batch = Batch(task.estimate(), N, task.sums() if random_payoffs else None)
    L, w, mu, moments, seen = fmpq(4), fmpq(1, 20), fmpq(2, 3), Batch.moments, []
    monkeypatch.setattr(Batch, "moments", lambda *args: seen.append(args[-1]) or moments(*args))

    def claim(f, rule, bound):
        """The last step's values come from the toolkit too, so that Coq computes each only once."""
        return f"""Goal upper X {N} (law X) {real(L)} ({f}) {real(w)} ({rule}) = {real(bound)}.
            Proof. rewrite /upper /upper_values /=; set last := step_back _ _ _ _ _ _ 0 _.
              have -> : last = {by_state(seen[-1])}.
                by apply: functional_extensionality => -[[]|]; rewrite /last; numbers.
              by numbers.
            Qed.\n"""

    cost = upper(batch, Signal([fmpq(0), fmpq(1)]), w, L, plays)
    script = task.script() + claim("payoff X (Some ord0)", "Follow play", cost)
    M = 1 + mu
    third = upper(batch, Signal([1 / M, -mu / M], mu / M), w, L)
    coq.run(script + claim(f"scaled_lagrangian X (fun _ => {real(mu)})", "Best", third))
    # The procedure rounds, and bounds R − μC: that is the theorem's `optimum`, less μB.
    rounded = most(batch, [fmpq(1), -mu], M * w, L, None)
    assert abs(rounded - (M * min(third, 2) - mu * 2)) < fmpq(1, 10**9)


@pytest.mark.parametrize("H, epsilon, zeta", [(1, "1/2", "1"), (5, "1/100", "1/30")])
def test_the_counted_constants_are_those_of_theorem_g(coq, H, epsilon, zeta):
    task = SmallTask(H, N=8, seed=3)
    model = task.estimate().with_budget(H + 1)
    found = parameters(model, constants="counted", epsilon=epsilon, zeta=zeta, delta="1/10")
    T, held_back = f"leeway ({zeta}) ({epsilon})", real(to_fmpq(model.budget - found.budget))
    e = f"counted_share X (1 / 10) * (97 / 100 * {T})"
    coq.run(f"""{task.script()}
        Lemma count : policy_count X = (4 ^ {H})%N.
        Proof.
          pose actions (s : three) := if s is Some false then 1%N else 2%N.
          rewrite /policy_count (eq_big xpredT (fun x => actions x.2)) => [|[k s]|[k s] _].
          - rewrite -(pair_bigA _ (fun _ => actions)) prod_nat_const card_ord.
            by rewrite (bigD1 None) // (bigD1 (Some true)) // big1 // => -[[]|].
          - by apply/existsP; exists true; case: s => [[]|].
          - by rewrite -sum1_card big_mkcond big_bool; case: s => [[]|].
        Qed.
        Goal {found.N} - 1 < counted_size X ({zeta}) ({epsilon}) (1 / 10) <= {found.N}
          /\\ {e} + {T} / 100 <= {held_back} <= {e} + 11 / 1000 * {T}.
        Proof. rewrite /counted_size /counted_share count /leeway /counted_log.
          by_intervals.
        Qed.""")
