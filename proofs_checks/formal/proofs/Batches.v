(** * Rules, and conditioning on the later steps of a batch

    decide_ge                            a rule gives a state at least what a covered policy does
    mean_frequencies, estimate_backup    a mean in the estimate is an average of samples
    given_later                          given the later steps, a triple's samples are fresh *)
From CMDP Require Export Batch Duality Exponentials.

Lemma decide_ge (S A : finType) (M : mdp S A) r pi k s (Q Q' : A -> R) :
  covers M r pi -> (k < horizon M)%N -> is_state M k.+1 s ->
  (forall a, available M k s a -> Q a <= Q' a) -> mean (pi k s) Q <= decide M r k s Q'.
Proof.
case=> policy [] -> hk /(policy _ _ hk) plays le /=; first exact: on_le plays le.
by apply: on_ub plays _ => a ha; apply: Rle_trans (le a ha) (max_over_ge _ ha).
Qed.

Lemma expected_range (S A : finType) m (C : cmdp S A m) pi f : valid C -> is_policy C pi -> in_unit_range C f ->
  0 <= expected C pi f <= INR (horizon C).
Proof.
move=> [formed starts] policy range; apply: on_range starts _ => s state.
by have := V_between formed policy range (leqnn _) state; lra.
Qed.

Lemma mean_image (T U : finType) (p : T -> R) (g : T -> U) (v : U -> R) :
  mean (fun u => mean p (fun t => dirac (g t) u)) v = mean p (fun t => v (g t)).
Proof.
under [RHS]mean_ext => t do rewrite -(mean_dirac (g t) v).
rewrite [RHS]mean_sum; apply: sum_ext => u; rewrite Rmult_comm -meanZ.
by apply: mean_ext => t; ring.
Qed.

(** To sum over t, sum over the values of g first. *)
Lemma mean_by_value (T U : finType) (p : T -> R) (g : T -> U) (F : U -> T -> R) :
  mean p (fun t => F (g t) t) = sum (fun u => mean p (fun t => indicator (g t = u) * F u t)).
Proof.
rewrite -mean_sum; apply: mean_ext => t; rewrite -(mean_dirac (g t) (F^~ t)); apply: sum_ext => u.
by rewrite /dirac eq_sym; case: eqP => e; [rewrite indT | rewrite indF].
Qed.

Lemma mean_of_law (T U : finType) (p : T -> R) (g : T -> U) (q F : U -> R) :
  (forall u, Pr p (fun t => g t = u) = q u) -> mean p (fun t => F (g t)) = mean q F.
Proof.
move=> lawq; rewrite (mean_by_value p g (fun u _ => F u)); apply: sum_ext => u.
by rewrite -lawq Rmult_comm -meanZ; apply: mean_ext => t; ring.
Qed.

Lemma indicator_and (P Q : Prop) : indicator (P /\ Q) = indicator P * indicator Q.
Proof. by rewrite /indicator; do 3 case: holdsP; move=> *; try ring; tauto. Qed.

Lemma indicator_iff (P Q : Prop) : (P <-> Q) -> indicator P = indicator Q.
Proof. by rewrite /indicator; do 2 case: holdsP; move=> *; try ring; tauto. Qed.

Lemma Pr_point (T : finType) (p : T -> R) u : Pr p (fun t => t = u) = p u.
Proof.
rewrite -(mean_dirac u p); apply: sum_ext => t; rewrite /dirac.
by case: eqP => e; [rewrite indT | rewrite indF] => //; ring.
Qed.

Section Batches.
Variables (S A O : finType) (m : nat) (X : task S A O m).
Notation H := (task_horizon X).

Lemma backup_outcomes q (f : random_signal S A O) (v : S -> R) k s a :
  mean_of q f k s a + mean (transition (model_of X q) k s a) v
  = mean (q k s a) (fun o => f k s a o + v (next_state X k s a o)).
Proof. by rewrite meanD [mean (transition _ _ _ _) _]mean_image. Qed.

Lemma model_of_valid q : valid_task X -> (forall k s a, (k < H)%N -> distribution (q k s a)) -> valid (model_of X q).
Proof.
move=> task dq; split; last exact: start_valid.
move=> k s a hk ha; have dlaw := dq k s a hk; split; first split.
- by move=> t; apply: mean_lb dlaw _ => o _; apply: (distr_dirac _).1.
- by rewrite -mean_sum; under mean_ext do rewrite (distr_dirac _).2; apply: mean_const.
- move=> t /= seen; apply: NNPP => outside; apply: seen; apply: sum_eq0 => o; rewrite /dirac.
  by case: eqP => [e|_]; [case: outside; rewrite e; apply: next_valid | ring].
Qed.

Lemma truth_is_valid : valid_task X -> valid (truth X).
Proof. by move=> task; apply: model_of_valid (law_valid task). Qed.

Variable N : nat.
Implicit Types x y : samples X N.

Lemma mean_frequencies x (k : 'I_H) s a (g : O -> R) : mean (frequencies x k s a) g = average g (x (k, s, a)).
Proof.
rewrite /frequencies valK average_mean -[RHS](mean_image _ (x (k, s, a)) g); congr mean.
by apply: functional_extensionality => o; rewrite average_mean.
Qed.

Lemma same_later_frequencies k x y j : same_later k x y -> (j < k)%N -> frequencies x j = frequencies y j.
Proof.
move=> same hj; rewrite /frequencies; case: insubP => // step _ e.
by do 3 apply: functional_extensionality => ?; rewrite same //= e.
Qed.

Theorem given_later D (k : 'I_H) s a (F : samples X N -> {ffun 'I_N -> O} -> R) :
  independent_steps D -> available (truth X) k s a -> (forall x y, same_later k x y -> F x = F y) ->
  mean D (fun x => F x (x (k, s, a))) = mean D (fun x => mean (iid N (law X k s a)) (F x)).
Proof.
case=> _ fresh ha later_only.
pose later x := [ffun t : triple (truth X) => if (t.1.1 < k)%N then Some (x t) else None].
have laterP x y : later x = later y <-> same_later k x y.
  split=> [/ffunP e t hk|same]; first by move: (e t); rewrite !ffunE hk => -[].
  by apply/ffunP => t; rewrite !ffunE; case: ifP => // /same ->.
rewrite (mean_by_value D later (fun _ x => F x (x (k, s, a)))).
rewrite (mean_by_value D later (fun _ x => mean _ (F x))); apply: sum_ext => u.
case: (classic (exists y, later y = u)) => [[y <-]|none]; last first.
  by apply: mean_ext => x; rewrite indF ?Rmult_0_l // => e; apply: none; exists x.
have fixed (G : ({ffun 'I_N -> O} -> R) -> R) x :
    indicator (later x = later y) * G (F x) = indicator (same_later k x y) * G (F y).
  rewrite (indicator_iff (laterP x y)); case: (classic (same_later k x y)) => [/later_only -> //|/indF ->].
  ring.
under mean_ext => x do rewrite (fixed (fun g => g (x (k, s, a)))).
under [RHS]mean_ext => x do rewrite (fixed (mean _)) Rmult_comm.
rewrite meanZ Rmult_comm -sumZ.
rewrite (mean_by_value D (fun x => x (k, s, a)) (fun o x => indicator (same_later k x y) * F y o)).
apply: sum_ext => o; rewrite -Rmult_assoc -fresh // Rmult_comm -meanZ.
by apply: mean_ext => x; rewrite indicator_and; set own := indicator (_ = o); set same := indicator _; set value := F y o; ring.
Qed.
End Batches.

Theorem independent_triples_suffice_holds : independent_triples_suffice.
Proof.
move=> S A O m X N task.
have each (t : triple (truth X)) : distribution (iid N (law X t.1.1 t.1.2 t.2)).
  exact/distr_samples/(law_valid task).
split=> [|k s a later outcomes _]; first exact: distr_indep.
rewrite /Pr (resample each (k, s, a)) Rmult_comm -meanZ; apply: mean_ext => x.
rewrite -(Pr_point _ outcomes) Rmult_comm -meanZ; apply: mean_ext => o.
rewrite indicator_and ffunE eqxx; congr (_ * _); apply: indicator_iff.
have kept (t : triple (truth X)) : (t.1.1 < k)%N -> upd x (k, s, a) o t = x t.
  by rewrite ffunE; case: eqP => // ->; rewrite ltnn.
by split=> same t hk; rewrite -same ?kept.
Qed.
