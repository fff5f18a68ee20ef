(** * Example 1 without the perturbation

    A policy's reward and its cost are the same number, in truth and in every estimate. So a policy
    solves the LP as soon as it spends the budget B' exactly, and only the sampled states count.

    spends_it_all     such a policy is optimal
    and the three statements of Counterexamples.v on Example 1. *)
From CMDP Require Export Counterexamples Instances Refutations Enclosure.

Section Example.
Variable last : nat.
Notation X := (example1 last).
Notation State := [finType of 'I_last.+1].

(** Take the first action at step 1, and at step 2 the costly one with probability [p s]. *)
Definition spending (p : State -> R) : policy State Two := fun k s => coin (if k is 0%N then p s else 1).

Lemma spending_policy p : (forall s, 0 <= p s <= 1) -> is_policy (truth X) (spending p).
Proof.
  move=> p01 k s _ /existsP [a0 some]; split=> //.
  by apply: distr_coin; case: (k) => [|_]; [apply: p01 | lra].
Qed.

Lemma spending_total (C : cmdp State Two 1) p f : horizon C = 2%N -> start C = dirac ord0 ->
  (forall k s a, (k < 2)%N -> f k s a = payoff X None k s a ord0) ->
  expected C (spending p) f = mean (transition C 1 ord0 true) p.
Proof.
  rewrite /expected => -> -> pays; rewrite mean_dirac /= mean_bool !pays //= Rminus_eq_0 Rmult_0_l.
  rewrite Rplus_0_r Rplus_0_l Rmult_1_l; apply: mean_ext => s.
  have nothing q : mean q (fun _ : State => 0) = 0 by apply: sum_eq0 => t; ring.
  by rewrite mean_bool !pays //= !nothing; ring.
Qed.

Let uniform_states : distribution (uniform State).
Proof. by apply: distr_uniform; rewrite card_ord. Qed.

Lemma true_payoff i k s a : signals (truth X) i k s a = payoff X None k s a ord0.
Proof. by rewrite signals_of; apply: mean_const. Qed.

Lemma true_spending p i : expected (truth X) (spending p) (signals (truth X) i) = mean (uniform State) p.
Proof. by rewrite spending_total ?mean_next // => *; apply: true_payoff. Qed.

Variables (N : nat) (B' : R).
Hypothesis N0 : (0 < N)%N.

(** The states that the first action of step 1 was seen to reach. *)
Definition seen (x : samples X N) : {ffun 'I_N -> State} := x (ord_max, ord0, true).

Theorem spends_it_all x z p : (forall s, 0 <= p s <= 1) -> (forall j, p (seen x j) = B') ->
  optimal (planning_model X (unperturbed N B') x z) (spending p).
Proof.
  move=> p01 at_seen; set P := planning_model X (unperturbed N B') x z.
  have pays i k s a : (k < 2)%N -> signals P i k s a = payoff X None k s a ord0.
    move=> hk; have exact_mean c : mean (frequencies x k s a) (fun _ => c) = c by apply/mean_const/freq_laws.
    by case: i => [i|] /=; rewrite exact_mean /noise; case: insub => *; ring.
  have total i : expected P (spending p) (signals P i) = B'.
    rewrite spending_total //; last exact: pays.
    rewrite mean_mix Rmult_0_l Rplus_0_r Rminus_0_r Rmult_1_l [LHS]mean_next (mean_freq x (ord_max, ord0, true)).
    by rewrite /average (sum_ext at_seen) sum_const card_ord; field; apply/Rgt_not_eq/INR_gt0.
  split=> [|other [_ /(_ ord0)]].
    by split=> [|i]; [apply: spending_policy | right; apply: (total (Some i))].
  rewrite (total None) /expected (@V_tail _ _ P P (reward P) (cost P ord0) other other) // => k s hk.
  by split=> //; apply: functional_extensionality => a; rewrite [LHS](pays None) // [RHS](pays (Some ord0)).
Qed.

(** Spend B' at the states that were seen, and all that one can at the others. *)
Theorem careless_solution x z : (2 * N < last.+1)%N -> 0 <= B' <= 1 ->
  exists2 pi, optimal (planning_model X (unperturbed N B') x z) pi & ~ feasible (truth X) pi.
Proof.
  move=> /INR_leq many B01; pose sampled := [set seen x j | j in [set: 'I_N]].
  pose p s := if s \in sampled then B' else 1.
  exists (spending p) => [|[_ /(_ ord0)]].
    by apply: spends_it_all => [s|j]; rewrite /p ?imset_f //; case: ifP; lra.
  have : mean (uniform State) (fun s => 1 - indicator (s \in sampled)) <= mean (uniform State) p.
    by apply: mean_le => // s; rewrite /p; case: ifP => member; [rewrite indT | rewrite indF] => //; lra.
  rewrite (true_spending p (Some ord0)) meanB mean_const // {1}/mean /uniform sumZ sum_ind card_ord.
  have /INR_leq : (#|sampled| <= N)%N by rewrite -[N in (_ <= N)%N]card_ord -cardsT leq_imset_card.
  move: many (Rinv_l _ (Rgt_not_eq _ _ (INR_gt0 (ltn0Sn last)))) (Rinv_0_lt_compat _ (INR_gt0 (ltn0Sn last))).
  by rewrite S_INR mult_INR [INR 2]/= [budget _ _]/=; nra.
Qed.
End Example.

Theorem example1_fails_unperturbed_holds : example1_fails_unperturbed.
Proof.
  move=> last N B' eps N0 many B01 X Y; split=> [x z|]; first exact: careless_solution.
  apply: Pr_never => -[x z] [_ all_good].
  by have [pi /all_good []] := careless_solution N0 x z many B01.
Qed.

Theorem example1_fails_at_the_sharp_N_holds : example1_fails_at_the_sharp_N.
Proof.
  have [last lastE] : exists last, INR last = 99999999 by exists (ceiling 99999999); apply: ceilingE; lra.
  have [N NE] : exists N, INR N = 22000000 by exists (ceiling 22000000); apply: ceilingE; lra.
  exists last, N; split; first by rewrite S_INR; lra.
    have [-> _ _ _] := example1_is_valid_holds last.
    rewrite /sharp_N /log_term /sharp_sigma /sharp_Delta plus_INR mult_INR (S_INR last) lastE NE.
    by_intervals.
  apply: (proj2 (@example1_fails_unperturbed_holds last N _ _ _ _ _)); last by rewrite /sharp_Delta; lra.
    by apply/ltP/INR_lt; rewrite NE /=; lra.
  by apply/ltP/INR_lt; rewrite mult_INR (S_INR last) /=; lra.
Qed.

Theorem example1_has_a_good_solution_holds : example1_has_a_good_solution.
Proof.
  move=> last N B' eps N0 B0 close X; have B01 (s : 'I_last.+1) : 0 <= B' <= 1 by lra.
  exists (spending (fun _ => B')) => [|x z]; last exact: spends_it_all.
  have total i : expected (truth X) (spending (fun _ => B')) (signals (truth X) i) = B'.
    by rewrite true_spending mean_const //; apply: distr_uniform; rewrite card_ord.
  split=> [|other [_ /(_ ord0) within]].
    by split=> [|i]; [apply: spending_policy | rewrite (total (Some i)) /=; lra].
  by rewrite (total None); apply: Rle_trans close.1; apply: Rplus_le_compat_r within.
Qed.
