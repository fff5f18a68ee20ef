(** * Rules, and conditioning on the later steps of a batch

    decide_ge                            a rule gives a state at least what a covered policy does
    backup_outcomes                      one step back, as a mean over the outcomes
    given_later                          given the later steps, a triple's samples are fresh *)
From CMDP Require Export Batch Estimates Exponentials.

Lemma decide_ge (S A : finType) (M : mdp S A) r pi k s (Q Q' : A -> R) :
  covers M r pi -> (k < horizon M)%N -> is_state M k.+1 s ->
  (forall a, available M k s a -> Q a <= Q' a) -> mean (pi k s) Q <= decide M r k s Q'.
Proof.
  case=> policy [] -> hk /(policy _ _ hk) plays le /=; first exact: on_le plays le.
  by apply: on_ub plays _ => a ha; apply: Rle_trans (le a ha) (max_over_ge _ ha).
Qed.

Lemma expected_range (S A : finType) m (C : cmdp S A m) pi f : valid C -> is_policy C pi ->
  in_unit_range C f ->
  0 <= expected C pi f <= INR (horizon C).
Proof.
  move=> [formed starts] policy range; apply: on_range starts _ => s state.
  by have := V_between formed policy range (leqnn _) state; lra.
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

Section Batches.
Variables (S A O : finType) (m : nat) (X : task S A O m).
Notation H := (task_horizon X).

Lemma backup_outcomes q (f : random_signal S A O) (v : S -> R) k s a :
  mean_of q f k s a + mean (transition (model_of X q) k s a) v
  = mean (q k s a) (fun o => f k s a o + v (next_state X k s a o)).
Proof. by rewrite meanD mean_next. Qed.

Variable N : nat.
Implicit Types x y : samples X N.

Lemma mean_frequencies x (k : 'I_H) s a (g : O -> R) : mean (frequencies x k s a) g = average g (x (k, s, a)).
Proof. exact: (mean_freq x (k, s, a)). Qed.

Theorem given_later D (k : 'I_H) s a (F : samples X N -> {ffun 'I_N -> O} -> R) :
  fresh_samples D -> available (truth X) k s a -> (forall x y, same_later k x y -> F x = F y) ->
  mean D (fun x => F x (x (k, s, a))) = mean D (fun x => mean (iid N (law X k s a)) (F x)).
Proof.
  case=> _ fresh ha later_only; rewrite (mean_by_value D (fun x => x (k, s, a)) (fun o x => F x o)) mean_sum.
  apply: sum_ext => o; rewrite meanZ Rmult_comm -(fresh (k, s, a)) ?inE // => [|x y /later_only -> //].
  by apply: mean_ext => x; apply: Rmult_comm.
Qed.
End Batches.
