(** * Algorithm 1 on two arms

    What the LP and the true model give a policy on [two_arms], in closed form.

    true_totals, planned_totals    as sums over the steps
    one_step_optimum               with H = 1, the LP plays the first arm as much as the budget allows
    two_levels                     the noise of one step is two independent levels *)
From CMDP Require Export Theorem1 Estimates.

Notation One := [finType of unit].
Notation Two := [finType of bool].

Lemma mean_unit (p f : One -> R) : mean p f = p tt * f tt.
Proof. by rewrite /mean /sum (bigD1 tt) //= big1 ?Rplus_0_r // => -[]. Qed.
Lemma sum_first (f : 'I_1 -> R) : sum f = f ord0.
Proof. by rewrite /sum big_ord_recl big_ord0 Rplus_0_r. Qed.

(** Play the first arm with the probability [p k] at step k. *)
Definition pulling (p : nat -> R) : policy One Two := fun k _ => coin (p k).

Section OneState.
Variable C : cmdp One Two 1.
Hypotheses (all_available : forall k s a, available C k s a) (starts : start C tt = 1).
Hypothesis stays : forall k a, (k < horizon C)%N -> transition C k tt a tt = 1.

Lemma pulling_policy p : (forall k, 0 <= p k <= 1) -> is_policy C (pulling p).
Proof. by move=> p01 k s _ _; split=> //; apply: distr_coin. Qed.

Lemma policy_shares pi k : is_policy C pi -> (k < horizon C)%N ->
  0 <= pi k tt true <= 1 /\ pi k tt false = 1 - pi k tt true.
Proof.
  move=> /(_ k tt) + hk => /(_ hk (state_of (all_available k tt true))) [[ge0]].
  by rewrite /sum big_bool /=; move: (ge0 true) (ge0 false); lra.
Qed.

Lemma one_state_total pi f : is_policy C pi -> expected C pi f =
  sum (fun k : 'I_(horizon C) => pi k tt true * f k tt true + (1 - pi k tt true) * f k tt false).
Proof.
  move=> hpi; rewrite /expected mean_unit starts Rmult_1_l /sum.
  elim: {-2}(horizon C) (leqnn (horizon C)) => [|k IH] hk; first by rewrite big_ord0.
  rewrite big_ord_recr /= -(IH (ltnW hk)) mean_bool !mean_unit !stays // (policy_shares hpi hk).2.
  by move: (V _ _ _ _ _) => later; ring.
Qed.
End OneState.

Section TwoArms.
Variables (H : nat) (B : R) (price : bool -> R).
Notation X := (two_arms H B price).

(** The first arm's true mean cost. *)
Definition true_price : R := 3 / 4 * price true + 1 / 4 * price false.

Lemma true_totals pi : is_policy (truth X) pi ->
  expected (truth X) pi (reward (truth X)) = sum (fun k : 'I_H => pi k tt true) /\
  forall i, expected (truth X) pi (cost (truth X) i) = true_price * sum (fun k : 'I_H => pi k tt true).
Proof.
  have stays k a : (k < H)%N -> transition (truth X) k tt a tt = 1 by rewrite /= mean_bool /dirac /=; lra.
  move=> hpi; split=> [|i]; rewrite one_state_total // -?sumZ.
  all: by apply: sum_ext => k; rewrite /= !mean_bool /true_price /=; field.
Qed.

(** Always playing the first arm with probability p. *)
Lemma steady_totals p : 0 <= p <= 1 -> let pi := pulling (fun _ => p) in
  [/\ is_policy (truth X) pi, expected (truth X) pi (reward (truth X)) = INR H * p &
      forall i, expected (truth X) pi (cost (truth X) i) = true_price * (INR H * p)].
Proof.
  move=> p01 pi; have hpi : is_policy (truth X) pi by apply: pulling_policy.
  by have [] := true_totals hpi; rewrite /pi /pulling /= sum_const card_ord.
Qed.

Lemma two_arms_room room : room <= B -> leaves_room X room.
Proof.
  have [|hpi _ spent] := @steady_totals 0; first lra.
  by exists (pulling (fun _ => 0)); rewrite // spent /=; lra.
Qed.

Lemma two_arms_in_scope eps delta zeta : (0 < H)%N -> (forall side, 0 <= price side <= 1) ->
  0 < eps <= 1 /\ 0 < delta < 1 /\ 0 < zeta <= 1 -> in_scope X eps delta zeta.
Proof.
  have states k s : is_state (truth X) k s by case: k => // k; apply/existsP; exists true.
  move=> H0 price01; split=> //; last by exists tt.
  split=> //; [exact: on_dirac | by move=> *; apply: distr_coin; lra |].
  by move=> [i|] k s [] side //=; lra.
Qed.

Variables (N K : nat) (v B' : R) (x : samples X N) (z : {ffun triple (truth X) -> 'I_K}).
Hypothesis N0 : (0 < N)%N.
Notation P := (planning_model X (unrounded N K v v (fun _ => B')) x z).

Lemma frequency_mean (k : 'I_H) a f : mean (frequencies x k tt a) f = average f (x (k, tt, a)).
Proof. exact: (mean_freq x (k, tt, a)). Qed.

Lemma average_const c (w : {ffun 'I_N -> Two}) : average (fun _ => c) w = c.
Proof. by rewrite /average sum_const card_ord; field; apply/Rgt_not_eq/INR_gt0. Qed.

(** The noise on an arm, and the first arm's estimated cost. *)
Definition bonus (k : 'I_H) (a : bool) : R := v * INR (z (k, tt, a)).+1.
Definition estimated_price (k : 'I_H) : R := average price (x (k, tt, true)).

Lemma bonus_range k a : 0 <= v -> 0 <= bonus k a <= INR K * v.
Proof. by rewrite /bonus; move: (INR_leq (ltn_ord (z (k, tt, a)))) (pos_INR (z (k, tt, a)).+1); nra. Qed.

Lemma planned_totals pi : is_policy (truth X) pi ->
  let noise_of (k : 'I_H) := pi k tt true * bonus k true + (1 - pi k tt true) * bonus k false in
  expected P pi (reward P) = sum (fun k : 'I_H => pi k tt true + noise_of k) /\
  forall i, expected P pi (cost P i) = sum (fun k : 'I_H => pi k tt true * estimated_price k - noise_of k).
Proof.
  have stays k a : (k < H)%N -> transition P k tt a tt = 1.
    move=> hk; rewrite /= (frequency_mean (Ordinal hk)) average_const /uniform_on.
    set states := is_state _ k; have all s : states s by rewrite /states; case: (k) => // j; apply/existsP; exists true.
    by rewrite all (eq_card (B := predT) all) card_unit /dirac /=; lra.
  move=> hpi; split=> [|i]; rewrite one_state_total //; apply: sum_ext => k.
  all: rewrite /= !frequency_mean /noise valK -/(bonus k true) -/(bonus k false) !average_const; last rewrite -/(estimated_price k).
  all: ring.
Qed.
End TwoArms.

Section OneStep.
Variables (B : R) (price : bool -> R) (N K : nat) (v B' : R).
Notation X := (two_arms 1 B price).
Variables (x : samples X N) (z : {ffun triple (truth X) -> 'I_K}).
Notation P := (planning_model X (unrounded N K v v (fun _ => B')) x z).
Notation e1 := (bonus v z ord0 true).
Notation e0 := (bonus v z ord0 false).
Hypotheses (N0 : (0 < N)%N) (v0 : 0 <= v) (small : INR K * v < 1).

(** The LP's budget allows the first arm the probability p. *)
Definition affordable (p : R) : Prop :=
  0 <= p <= 1 /\ p * (estimated_price x ord0 - e1 + e0) <= B' + e0.

Lemma one_step_feasible pi : feasible P pi <-> is_policy (truth X) pi /\ affordable (pi 0%N tt true).
Proof.
  split=> -[hpi within]; split=> //; have [_ spent] := planned_totals v B' x z N0 hpi.
    split; first by case: (@policy_shares (truth X) _ pi 0%N hpi).
    by move: (within ord0); rewrite spent sum_first /=; lra.
  by move=> i; rewrite spent sum_first /=; case: within; lra.
Qed.

Theorem one_step_optimum p : affordable p -> (forall q, affordable q -> q <= p) ->
  optimal P (pulling (fun _ => p)) /\ forall pi, optimal P pi -> pi 0%N tt true = p.
Proof.
  move=> fits most; have F : feasible P (pulling (fun _ => p)).
    by apply/one_step_feasible; split=> //; apply: pulling_policy => // _; case: fits.
  have earned pi : feasible P pi -> expected P pi (reward P) = e0 + pi 0%N tt true * (1 + e1 - e0).
    by case=> /(planned_totals v B' x z N0) [-> _] _; rewrite sum_first /=; ring.
  have gain : 0 < 1 + e1 - e0 by move: (bonus_range z ord0 true v0) (bonus_range z ord0 false v0); lra.
  split=> [|pi [G /(_ _ F)]]; last first.
    by rewrite !earned //=; case/one_step_feasible: G => _ /most; nra.
  by split=> // pi G; rewrite !earned //=; case/one_step_feasible: G => _ /most; nra.
Qed.
End OneStep.

(** The mean of a function of the two arms' levels. *)
Lemma two_levels (M : mdp One Two) (k : 'I_(horizon M)) K (f : 'I_K -> 'I_K -> R) : (0 < K)%N ->
  mean (noise_law M K) (fun z => f (z (k, tt, true)) (z (k, tt, false))) =
  sum (fun i => sum (f i)) / INR K ^ 2.
Proof.
  move=> K0; have d (_ : triple M) : distribution (uniform [finType of 'I_K]) by apply: distr_uniform; rewrite card_ord.
  rewrite /noise_law (resample d (k, tt, false)).
  under mean_ext do under mean_ext do rewrite !ffunE eqxx !xpair_eqE andbF.
  rewrite (marginal d _ (fun i => mean (uniform _) (f i))) /mean /uniform card_ord sumZ.
  under sum_ext do rewrite sumZ.
  by rewrite sumZ; set total := sum _; field; apply/Rgt_not_eq/INR_gt0.
Qed.
