(** * Theorem E with a discount

    iterate_above    each iterate bounds the total of the next k steps, up to c gamma^k
    totals_below     so it bounds the limit *)
From CMDP Require Export GuaranteeDiscounted TheoremE DiscountedDuality.

Section Iterates.
Variables (S A : finType) (m : nat) (C : cmdp S A m) (gamma : R) (I : ends S A m).
Variables (weights : option 'I_m -> R) (r : rule S A) (pi : policy S A).
Hypotheses (Cvalid : valid_discounted C gamma) (range : forall i, in_unit_range C (signals C i)).
Hypotheses (within : model_within C I) (policy : is_endless_policy C pi).
Hypothesis covered : r = Best \/ r = Follow pi /\ (forall t, pi t = pi 0%N).

Let gamma01 : 0 <= gamma < 1. Proof. by case: Cvalid. Qed.
Let one_step : (0 < horizon C)%N. Proof. by case: Cvalid => ->. Qed.
Let formed : valid C. Proof. by case: Cvalid. Qed.
Let row s a (ha : available C 0 s a) := (formed.1 _ s a one_step ha).1.
Let total_ahead := ahead C gamma pi (weighted C weights).

Lemma greatest_total k t s : total_ahead k t s <= sum (fun i => Rmax (weights i) 0) / (1 - gamma).
Proof.
  have : 0 <= sum (fun i => Rmax (weights i) 0) by apply: sum_ge0 => i; apply: Rmax_r.
  have step s' a : available C 0 s' a -> weighted C weights 0%N s' a <= sum (fun i => Rmax (weights i) 0).
    by move=> ha; apply: sum_le => i; move: (range i one_step ha); rewrite /Rmax; case: Rle_dec; nra.
  move: step; have [|top ->] := @quotient (sum (fun i => Rmax (weights i) 0)) (1 - gamma); first lra.
  move=> step top0; rewrite (_ : _ / _ = top); last by field; lra.
  elim: k t s => [|k IH] t s; first by rewrite /total_ahead /=; nra.
  apply: on_ub (policy t s) _ => a ha; rewrite /lookahead -/(ahead _ _ _ _ k) -/total_ahead.
  by move: (step s a ha) (mean_ub (row ha) (fun u _ => IH t.+1 u)); nra.
Qed.

Lemma iterate_above n U : iterated_bound C gamma I weights r n U ->
  exists c, forall k t s, total_ahead k t s <= U n s + gamma ^ k * c.
Proof.
  case=> first; elim: n => [_|n IH sweeps].
    by exists 0 => k t s; move: (greatest_total k t s) (first s); lra.
  have [c before] := IH (fun j hj => sweeps j (ltnW hj)).
  have [later [order [rounded ranked sweep]]] := sweeps n (ltnSn n); have [d low] := finite_bound (U n.+1).
  exists (Rmax c d) => -[|k] t s; first by move: (low s) (Rmax_r c d); rewrite /total_ahead /=; lra.
  apply: Rle_trans (Rplus_le_compat _ _ _ _ (sweep s)
      (Rmult_le_compat_l _ _ _ (pow_le _ _ gamma01.1) (Rmax_l c d))).
  set Q := optimistic_Q _ _ _ _ _ _; apply: (Rle_trans _ (mean (pi t s) Q + gamma ^ k.+1 * c)); last first.
    apply: Rplus_le_compat_r; case: covered => [->|[-> ->]]; last exact: Rle_refl.
    by apply: on_ub (policy t s) _ => a; apply: max_over_ge.
  rewrite -(mean_const (_ * c) (policy t s).1) -meanD; apply: (on_le (policy t s)) => a ha.
  move: (optimistic_Q_ge formed within weights one_step ha ranked) (mean_le (row ha) rounded).
  move: (mean_le (row ha) (before k t.+1)); rewrite meanD (mean_const _ (row ha)).
  by rewrite /lookahead -/(ahead _ _ _ _ k) -/total_ahead -/(Q a) (meanZ _ gamma (U n)) [gamma ^ k.+1]/=; nra.
Qed.

Lemma totals_below n U totals : iterated_bound C gamma I weights r n U ->
  (forall i, has_total C gamma pi (signals C i) (totals i)) -> sum (fun i => weights i * totals i)
      <= mean (start C) (U n).
Proof.
  move=> /iterate_above [c above] limits.
  apply: (@Rle_cv_lim _ (fun H => mean (start C) (U n) + gamma ^ H * c) _ _ _
    (sum_cv (fun i => CV_mult _ _ _ _ (constant_cv (weights i)) (limits i)))); last first.
    apply: (geometric_cv (c := Rabs c) gamma01) => H; rewrite (_ : _ - _ = gamma ^ H * c); last ring.
    by rewrite Rabs_mult (Rabs_pos_eq (_ ^ _)); [lra | apply: pow_le; lra].
  move=> H; apply: (Rle_trans _ (first_steps C gamma pi (weighted C weights) H)).
    right; rewrite /first_steps; under sum_ext do rewrite -meanZ.
    rewrite -mean_sum; apply: mean_ext => s; rewrite -V_sum; congr (_ s); apply: V_ext => k t a.
    by rewrite -sumZ; apply: sum_ext => i; ring.
  rewrite first_stepsE -(mean_const (_ * c) formed.2.1) -meanD.
  exact: mean_le formed.2.1 (above H 0%N).
Qed.
End Iterates.

Theorem discounted_bounds_from_ends_holds : discounted_bounds_from_ends.
Proof.
  move=> S A m C gamma I Cvalid range within; split=> [weights r n U pi totals bound policy covered|].
    exact: totals_below bound.
  move=> mu n U pi earned mu0 bound [policy keeps] earns.
  have /fin_all_exists2 [spent spends fits] := keeps.
  pose totals i := if i is Some j then spent j else earned.
  have /(_ totals) := totals_below Cvalid range within policy (or_introl erefl) bound.
  have : 0 <= sum (fun i => - mu i * spent i + mu i * budget C i).
    by apply: sum_ge0 => i; move: (mu0 i) (fits i); nra.
  by rewrite sum_option sumD /= => ? /(_ ltac:(by case)); lra.
Qed.

Theorem theorem_E_discounted_holds : theorem_E_discounted.
Proof.
  move=> S A O m X gamma Omega E J delta task Cvalid sound few J0 hdelta.
  apply: Rle_trans (ends_hold task sound few J0 hdelta) (Pr_sub sound.1 _) => w inside I /inside.
  apply: discounted_bounds_from_ends_holds => // i k s a hk _.
  by rewrite -[signals _ _ _ _ _](mean_observed X k s a (inr i));
      apply: mean_range (law_valid task s a hk) (observed_range task _ _ _ _).
Qed.
