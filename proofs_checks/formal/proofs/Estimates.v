(** * Models made of frequencies, and the error of one policy in them

    valid_model_of, freq_laws     the estimate is a valid CMDP
    one_policy                    Step 3 of Theorem C, as one backward induction
    independent_samples_are_fresh_holds *)
From CMDP Require Export Learning Duality Bernstein.

Lemma V_near (S A : finType) (M : mdp S A) pi f g c k s : well_formed M -> is_policy M pi ->
  (forall k s a, Rabs (f k s a - g k s a) <= c) -> (k <= horizon M)%N -> is_state M k s ->
  Rabs (V M pi f k s - V M pi g k s) <= INR k * c.
Proof.
  move=> Mwf hpi close hk hs; have := @V_between _ _ _ Mwf pi (fun k s a => 1 * f k s a - 1 * g k s a) (- c) c k s hpi.
  rewrite V_lin => between; have : INR k * - c <= 1 * V M pi f k s - 1 * V M pi g k s <= INR k * c.
    by apply: between => // j t a _ _; move: (close j t a) => ?; split_Rabs; lra.
  by move=> ?; split_Rabs; lra.
Qed.

(** The most variance that a total in [0, k] with the mean v can have. *)
Definition room (k v : R) := v * (k - v).

Lemma mean_room (T : finType) (p y : T -> R) k : distribution p ->
  mean p (fun t => room k (y t)) = room k (mean p y) - variance p y.
Proof.
  move=> dp; rewrite var_eq // (@mean_ext _ _ _ (fun t => k * y t - y t ^ 2)) /room => [|t]; last ring.
  by rewrite meanB meanZ; lra.
Qed.

Section Estimates.
Variables (S A O : finType) (m : nat) (X : task S A O m).
Hypothesis Xvalid : valid_task X.
Notation H := (task_horizon X).
Notation value q pi i := (V (model_of X q) pi (signals (model_of X q) i)).
Implicit Types (q e : nat -> S -> A -> O -> R) (pi : policy S A).

(** Each triple has a distribution of outcomes. A policy has one of actions, even at no state. *)
Definition all_laws q := forall k s a, (k < H)%N -> distribution (q k s a).
Definition all_rows pi := forall k s, (k < H)%N -> distribution (pi k s).

Lemma signals_of q i k s a : signals (model_of X q) i k s a = mean (q k s a) (payoff X i k s a).
Proof. by case: i. Qed.

Lemma mean_next q k s a g :
  mean (transition (model_of X q) k s a) g = mean (q k s a) (fun o => g (next_state X k s a o)).
Proof.
  under [RHS]mean_ext do rewrite -(mean_dirac _ g).
  rewrite [RHS]mean_sum; apply: sum_ext => t /=; rewrite Rmult_comm -meanZ.
  by apply: mean_ext => o; ring.
Qed.

Lemma reached q k s a t : transition (model_of X q) k s a t <> 0 ->
  exists2 o, q k s a o <> 0 & t = next_state X k s a o.
Proof.
  move=> used; apply: NNPP => no; apply/used/sum_eq0 => o; rewrite /dirac.
  case: (Req_dec (q k s a o) 0) => [->|?]; first ring.
  by case: eqP => [?|_]; [case: no; exists o | ring].
Qed.

Lemma valid_model_of q : all_laws q -> valid (model_of X q).
Proof.
  move=> laws; split=> [k s a hk ha|]; last exact: (start_valid Xvalid).
  have dq := laws k s a hk; split; first split.
  - by move=> t; apply: mean_lb => // o _; apply: (distr_dirac _).1.
  - by rewrite /= -mean_sum -(mean_const 1 dq); apply: mean_ext => o; apply: (distr_dirac _).2.
  - by move=> t /reached [o _ ->]; apply: (next_valid Xvalid).
Qed.

Lemma valid_truth : valid (truth X).
Proof. exact: valid_model_of (law_valid Xvalid). Qed.

Lemma unit_model_of q i : all_laws q -> in_unit_range (model_of X q) (signals (model_of X q) i).
Proof. by move=> laws k s a hk _; rewrite signals_of; apply: mean_range (laws k s a hk) _; apply: payoff_valid. Qed.

(** ** Frequencies *)
Section Frequencies.
Variable N : nat.
Implicit Types x : samples X N.

Lemma mean_freq x (t : triple (truth X)) y : mean (frequencies x t.1.1 t.1.2 t.2) y = average y (x t).
Proof.
  case: t => [[k s] a]; rewrite /frequencies /= valK /average /Rdiv [RHS]Rmult_comm.
  under [in RHS]sum_ext do rewrite -(mean_dirac _ y).
  rewrite /mean [in RHS]sum_swap -sumZ; apply: sum_ext => o.
  by rewrite /sum -big_distrl /= -/(sum _) (Rmult_comm (sum _)) Rmult_assoc.
Qed.

Lemma freq_laws x : (0 < N)%N -> all_laws (frequencies x).
Proof.
  move=> /INR_gt0 N0 k s a hk; split=> [o|].
    rewrite /frequencies insubT; apply: Rmult_le_pos; last exact/Rlt_le/Rinv_0_lt_compat.
    by apply: sum_ge0 => j; apply: (distr_dirac _).1.
  have := mean_freq x (Ordinal hk, s, a) (fun _ => 1); rewrite /average sum_const card_ord Rmult_1_r.
  by rewrite /Rdiv Rinv_r => [<-|]; [apply: sum_ext => o; rewrite Rmult_1_r | lra].
Qed.

Lemma freq_later x x' k : (forall u : triple (truth X), (u.1.1 < k)%N -> x u = x' u) ->
  forall j, (j < k)%N -> frequencies x j = frequencies x' j.
Proof.
  move=> same j hj; do 3 apply: functional_extensionality => ?; rewrite /frequencies.
  by case: insubP => // i _ e; rewrite same //= e.
Qed.

(** Only possible outcomes are ever seen. *)
Lemma freq_possible x k s a o : sample_law X N x <> 0 -> frequencies x k s a o <> 0 -> law X k s a o <> 0.
Proof.
  rewrite /frequencies; case: insubP => // i _ <- possible seen never; apply: seen.
  rewrite /average sum_eq0 => [|j]; first exact: Rmult_0_l.
  rewrite /dirac; case: eqP => // e; case: possible.
  rewrite /sample_law /independent /prod (bigD1 (i, s, a)) //; apply: Rmult_eq_0_compat_r.
  by rewrite /iid /independent /prod (bigD1 j) //; apply: Rmult_eq_0_compat_r; rewrite -e.
Qed.
End Frequencies.

(** ** The error of one policy *)

(** What one sample contributes to a Q value: y = f + V(s'). *)
Definition target q pi i k s a o := payoff X i k s a o + value q pi i k (next_state X k s a o).

Lemma V_target q pi i k s :
  value q pi i k.+1 s = mean (pi k s) (fun a => mean (q k s a) (target q pi i k s a)).
Proof. by apply: mean_ext => a; rewrite meanD mean_next signals_of. Qed.

Lemma V_range q pi i k s : all_laws q -> all_rows pi -> (k <= H)%N -> 0 <= value q pi i k s <= INR k.
Proof.
  move=> laws rows; elim: k s => [|k IH] s hk; first by rewrite /=; lra.
  rewrite V_target; apply: mean_range (rows k s hk) _ => a; apply: mean_range (laws k s a hk) _ => o.
  by rewrite S_INR /target; move: (payoff_valid Xvalid i k s a o) (IH (next_state X k s a o) (ltnW hk)); lra.
Qed.

Lemma target_range q pi i k s a o : all_laws q -> all_rows pi -> (k < H)%N ->
  0 <= target q pi i k s a o <= INR k.+1.
Proof.
  move=> laws rows /ltnW hk; rewrite S_INR /target.
  by move: (payoff_valid Xvalid i k s a o) (V_range i (next_state X k s a o) laws rows hk); lra.
Qed.

(** q is the truth and e the estimate. If each triple's mean errs by 3/4 (kappa Var + c) at most,
    then a value errs by kappa v (k - v) + k c at most, where v is the estimated value. *)
Theorem one_policy q e pi i kappa c : all_laws q -> all_laws e -> is_policy (truth X) pi -> all_rows pi ->
  0 <= kappa -> kappa * INR H <= 1 / 3 ->
  (forall k s a, (k < H)%N -> task_available X k s a -> let y := target e pi i k s a in
     Rabs (mean (e k s a) y - mean (q k s a) y) <= 3 / 4 * (kappa * variance (q k s a) y + c)) ->
  forall k s, (k <= H)%N -> is_state (truth X) k s ->
  Rabs (value e pi i k s - value q pi i k s) <= kappa * room (INR k) (value e pi i k s) + INR k * c.
Proof.
  move=> q_laws e_laws hpi rows kappa0 kappaH concentrated.
  elim=> [|k IH] s hk hs; first by rewrite /room /=; split_Rabs; lra.
  have [dist on] := hpi k s hk hs; rewrite !V_target; set Q := fun a => _.
  (* [room] is concave, so it is enough to bound the error of each action's Q. *)
  apply: (Rle_trans _ (mean (pi k s) (fun a => kappa * room (INR k.+1) (Q a) + INR k.+1 * c))); last first.
    rewrite meanD (meanZ _ kappa) mean_room // mean_const //.
    by move: (var_ge0 Q dist); change [eta Q] with Q; nra.
  apply: mean_abs => // a /on ha; move: (concentrated k s a hk ha).
  rewrite /Q; set y := target e pi i k s a; cbv zeta.
  have dq := q_laws k s a hk; have y_range o := target_range i s a o e_laws rows hk.
  (* The error inherited from the next step. *)
  have : Rabs (mean (q k s a) y - mean (q k s a) (target q pi i k s a)) <=
         mean (q k s a) (fun o => kappa * room (INR k.+1) (y o) + INR k * c).
    apply: mean_abs => // o _; rewrite /y /target S_INR.
    move: (IH _ (ltnW hk) (next_valid Xvalid o hk ha)); set t := next_state _ _ _ _ _.
    move: (V_range i t e_laws rows (ltnW hk)) (payoff_valid Xvalid i k s a o).
    move: (value e _ _ _ _) (value q _ _ _ _) (payoff _ _ _ _ _ _) => w w' f ? ? ?.
    have /(Rmult_le_compat_l _ _ _ kappa0) ? : room (INR k) w <= room (INR k + 1) (f + w).
      by apply: Rmult_le_compat; lra.
    by split_Rabs; lra.
  (* Its mean holds -kappa Var(y), which pays for this step's own error. *)
  rewrite meanD (meanZ _ kappa) mean_room // (mean_const _ dq); change [eta y] with y.
  move: (mean_range dq y_range) (mean_range (e_laws k s a hk) y_range) (INR_leq hk); rewrite -/y S_INR.
  move: (mean (e k s a) y) (mean (q k s a) y) (mean _ (target _ _ _ _ _ _)) (variance _ _).
  move=> Qe Ey Qq var ? ? /= ? ? ?.
  have : room (INR k + 1) Ey - room (INR k + 1) Qe <= INR H * Rabs (Qe - Ey).
    by rewrite /room /Rabs; case: Rcase_abs; nra.
  move/(Rmult_le_compat_l _ _ _ kappa0); move: (Rmult_le_compat_r _ _ _ (Rabs_pos (Qe - Ey)) kappaH).
  by move: (Rabs_triang (Qe - Ey) (Ey - Qq)); rewrite (_ : Qe - Ey + (Ey - Qq) = Qe - Qq); lra.
Qed.
End Estimates.

Lemma mean_at (T : finType) (p : T -> R) (t : T) : mean p (fun u => indicator (u = t)) = p t.
Proof.
  rewrite -(mean_dirac t p); apply: sum_ext => u; rewrite /dirac.
  by case: eqP => [/indT|/indF] ->; ring.
Qed.

Theorem independent_samples_are_fresh_holds : independent_samples_are_fresh.
Proof.
  move=> S A O m X N Xvalid.
  have rows (t : triple (truth X)) : distribution (iid N (law X t.1.1 t.1.2 t.2)).
    by apply: distr_indep => _; apply: (law_valid Xvalid).
  split=> [|t G draws _ later]; first exact: distr_indep.
  rewrite [LHS](resample rows t) Rmult_comm -meanZ; apply: mean_ext => x.
  rewrite Rmult_comm -(mean_at (iid N _) draws) -meanZ; apply: mean_ext => r; rewrite ffunE eqxx (later _ x) // => u.
  by rewrite ffunE; case: eqP => // ->; rewrite ltnn.
Qed.
