(** * Theorem E

    bounds_from_ends_holds    backward induction: each computed value is at least the true one
    theorem_E_holds           the union bound over the J intervals *)
From CMDP Require Export RelativeEntropy Filling Batches.

Section Bounds.
Variables (S A : finType) (m : nat) (C : cmdp S A m) (I : ends S A m).
Hypotheses (Cvalid : valid C) (within : model_within C I).

Definition weighted (weights : option 'I_m -> R) : signal S A :=
  fun k s a => sum (fun i => weights i * signals C i k s a).

Lemma optimistic_Q_ge weights v order k s a : (k < horizon C)%N -> available C k s a -> ranks v order ->
  weighted weights k s a + mean (transition C k s a) v <= optimistic_Q I weights v order k s a.
Proof.
  move=> hk ha ranked; apply: Rplus_le_compat.
    apply: sum_le => i; have /= := within (inr i) hk ha; rewrite /Rmax.
    by case: Rle_dec; case: (Rle_lt_dec 0 (weights i)); nra.
  by apply: filled_greatest ranked (fun t => within (inl t) hk ha) (Cvalid.1 _ _ _ hk ha).1.2.
Qed.

Lemma backward_bound_ge weights r U pi : backward_bound C I weights r U -> covers C r pi ->
  sum (fun i => weights i * expected C pi (signals C i)) <= mean (start C) (U (horizon C)).
Proof.
  move=> [last back] covered; under sum_ext do rewrite -meanZ.
  rewrite -mean_sum; apply: on_le Cvalid.2 _ => s; rewrite -V_sum.
  elim: {-2}(horizon C) (leqnn (horizon C)) s => [_ s _|k IH hk s state]; first exact: last.
  have [order ranked /(_ s state)] := back k hk; apply: Rle_trans.
  apply: (decide_ge covered hk state) => a ha; apply: Rle_trans (optimistic_Q_ge weights hk ha ranked).
  exact/Rplus_le_compat_l/(on_le (Cvalid.1 _ _ _ hk ha))/IH/ltnW.
Qed.
End Bounds.

Theorem bounds_from_ends_holds : bounds_from_ends.
Proof.
  move=> S A m C I Cvalid within; split; first exact: backward_bound_ge.
  move=> mu U pi mu0 bound [policy keeps].
  have := backward_bound_ge Cvalid within bound (conj policy (or_intror erefl)).
  have : 0 <= sum (fun i => - mu i * expected C pi (cost C i) + mu i * budget C i).
    by apply: sum_ge0 => i; move: (mu0 i) (keeps i); nra.
  by rewrite sum_option sumD /=; lra.
Qed.

Section Evidence.
Variables (S A O : finType) (m : nat) (X : task S A O m) (Omega : finType) (E : evidence X Omega).
Hypotheses (task : valid_task X) (sound : sound_evidence E).

Lemma mean_observed k s a q : mean (law X k s a) (observed X k s a q) = true_value (truth X) k s a q.
Proof. by case: q => [t|[i|]]. Qed.

Lemma observed_range k s a q o : 0 <= observed X k s a q o <= 1.
Proof. by case: q => [t|i] /=; [rewrite /dirac; case: ifP; lra | apply: payoff_valid]. Qed.

Definition interval_fails L (u : triple (truth X) * quantity S m) (w : Omega) : Prop :=
  let: (k, s, a, q) := u in
  ~ in_interval (count_of E (k, s, a)) L (average (observed X k s a q) (drawn E (k, s, a) w))
      (true_value (truth X) k s a q).

Lemma some_interval_fails L : 0 <= L ->
  Pr (chance E) (fun w => exists2 u, u \in unknown E & interval_fails L u w)
      <= INR #|unknown E| * (2 * exp (- L)).
Proof.
  move=> L0; apply: (union_bound sound.1 (F := interval_fails L)) => // -[[[k s] a] q] listed.
  have := kl_interval_holds (count_of E (k, s, a)) (law_valid task s a (ltn_ord k))
      (observed_range k s a q) L0.
  by rewrite mean_observed /Pr -(mean_of_law _ (fun x => sound.2 k s a q x listed)).
Qed.

(** With probability 1 - delta, the true model lies within all the ends. *)
Theorem ends_hold J delta : (#|unknown E| <= J)%N -> (0 < J)%N -> 0 < delta <= 1 ->
  1 - delta <= Pr (chance E) (fun w => forall I, ends_from E (ln (2 * INR J / delta)) w I ->
      model_within (truth X) I).
Proof.
  move=> /INR_leq few /INR_ge1 J1 hdelta; have odds : 1 <= 2 * INR J / delta by apply: le_div; lra.
  set L := ln _; have L0 : 0 <= L by rewrite -ln_1; apply: ln_le; lra.
  apply: (Pr_unless sound.1 (Rle_trans _ _ _ (some_interval_fails L0) _)).
    apply: Rle_trans (Rmult_le_compat_r _ _ _ _ few) _; first by move: (exp_pos (- L)); lra.
    by rewrite exp_Ropp exp_ln; [right; field | ]; lra.
  move=> w _ none I from k s a q hk /(from (Ordinal hk) s a q) /=; case: ifP => // listed; apply.
  by apply: NNPP => fails; apply: none; exists (Ordinal hk, s, a, q).
Qed.
End Evidence.

Theorem theorem_E_holds : theorem_E.
Proof.
  move=> S A O m X Omega E J delta task sound few J0 hdelta.
  apply: Rle_trans (ends_hold task sound few J0 hdelta) (Pr_sub sound.1 _) => w inside I /inside.
  exact/bounds_from_ends_holds/valid_truth.
Qed.

Theorem pooled_samples_are_sound_holds : pooled_samples_are_sound.
Proof.
  move=> S A O m X N unknown task H0 alike.
  have each (pair : S * A) : distribution (iid N (law X 0 pair.1 pair.2)) by apply/distr_samples/law_valid.
  split=> [|k s a q outcomes _]; first exact: distr_indep.
  by rewrite /Pr (marginal each (s, a) (fun x => indicator (x = outcomes))) mean_at (alike k).
Qed.
