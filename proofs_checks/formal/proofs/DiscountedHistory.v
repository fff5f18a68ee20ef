(** * Memory does not help in a discounted model

    At each time and state, the Markov policy plays each action as often as the other does there. *)
From CMDP Require Export DiscountedDuality.

Section History.
Variables (S A : finType) (m : nat) (C : cmdp S A m) (gamma : R) (pi : history_policy S A).
Hypotheses (Cvalid : valid_discounted C gamma) (playable : forall past, is_endless_policy C (pi past)).
Implicit Types g h : seq (S * A) -> S -> R.

(** The mean of a function of the past and the state, once t steps are taken. *)
Fixpoint at_time (t : nat) g : R :=
  if t is t.+1
  then at_time t (fun past s => mean (pi past t s) (fun a => mean (transition C 0 s a) (g ((s, a) :: past))))
  else mean (start C) (g [::]).

Lemma at_time_ext t g h : (forall past s, g past s = h past s) -> at_time t g = at_time t h.
Proof. by move=> same; congr at_time; do 2 apply: functional_extensionality => ?. Qed.

Lemma at_time_sum (I : finType) (c : I -> R) (g : I -> seq (S * A) -> S -> R) t :
  at_time t (fun past s => sum (fun i => c i * g i past s)) = sum (fun i => c i * at_time t (g i)).
Proof.
  have pull (T : finType) (p : T -> R) y : mean p (fun x => sum (fun i => c i * y i x)) = sum (fun i => c i * mean p (y i)).
    by rewrite mean_sum; apply: sum_ext => i; rewrite meanZ.
  elim: t g => [|t IH] g /=; first exact: pull.
  by rewrite -IH; apply: at_time_ext => past s; rewrite -pull; apply: mean_ext => a; apply: pull.
Qed.

Lemma at_time_add t g h : at_time t (fun past s => g past s + h past s) = at_time t g + at_time t h.
Proof.
  have := at_time_sum (fun _ => 1) (fun b : bool => if b then g else h) t.
  rewrite [in RHS]/sum big_bool /= !Rmult_1_l => <-.
  by apply: at_time_ext => past s; rewrite /sum big_bool /=; ring.
Qed.

Lemma at_time_ge0 t g : (forall past s, 0 <= g past s) -> 0 <= at_time t g.
Proof.
  case: Cvalid => H1 [wf starts] _ _; elim: t g => [|t IH] g ge0 /=; first exact: on_lb starts _.
  apply: IH => past s; apply: on_lb (playable past t s) _ => a ha.
  by apply: on_lb (wf 0%N s a _ ha) _; rewrite ?H1.
Qed.

(** The probability of being at s at time t, and playing a. *)
Definition visits t s a : R := at_time t (fun past u => dirac u s * pi past t u a).

Lemma visits_ge0 t s a : 0 <= visits t s a.
Proof. by apply: at_time_ge0 => past u; apply: Rmult_le_pos; [apply: (distr_dirac u).1 | apply: (playable _ _ _).1.1]. Qed.

Lemma visits_mean t (y : S -> A -> R) :
  at_time t (fun past s => mean (pi past t s) (y s)) = sum (fun s => mean (visits t s) (y s)).
Proof.
  transitivity (sum (fun x : S * A => y x.1 x.2 * visits t x.1 x.2)).
    rewrite -at_time_sum; apply: at_time_ext => past u.
    rewrite sum_pair -(mean_dirac u (fun s => mean (pi past t u) (y s))); apply: sum_ext => s.
    by rewrite -sumZ; apply: sum_ext => a /=; ring.
  by rewrite sum_pair; do 2 apply: sum_ext => ?; apply: Rmult_comm.
Qed.

Definition imitation : policy S A :=
  fun t s => if holds (sum (visits t s) = 0) then pi [::] t s else fun a => / sum (visits t s) * visits t s a.

Lemma imitation_policy : is_endless_policy C imitation.
Proof.
  move=> t s; rewrite /imitation; case: holdsP => [_|reached]; first exact: playable.
  have /Rinv_0_lt_compat positive : 0 < sum (visits t s) by move: (sum_ge0 (visits_ge0 t s)); lra.
  split=> [|a played]; first by split=> [a|]; [move: (visits_ge0 t s a); nra | rewrite sumZ Rinv_l].
  apply: NNPP => absent; apply/played/Rmult_eq_0_compat_l.
  have := at_time_sum (fun _ : 'I_0 => 0) (fun _ _ _ => 0) t; rewrite [in RHS]/sum big_ord0 => <-.
  apply: at_time_ext => past u; rewrite /sum big_ord0 /dirac; case: eqP => [<-|_]; last ring.
  by rewrite Rmult_1_l; apply: NNPP => /(playable past t s).2.
Qed.

Lemma imitates t (y : S -> A -> R) :
  at_time t (fun past s => mean (pi past t s) (y s)) = at_time t (fun _ s => mean (imitation t s) (y s)).
Proof.
  rewrite -(at_time_ext t (fun past s => mean_const (mean (imitation t s) (y s)) (playable past t s).1)).
  rewrite !visits_mean; apply: sum_ext => s; rewrite /imitation; case: holdsP => [never|reached].
    have none a : visits t s a = 0 by move: (sum_term a (visits_ge0 t s)) (visits_ge0 t s a); lra.
    by apply: sum_ext => a; rewrite none !Rmult_0_l.
  rewrite [RHS](sum_ext (fun a => Rmult_comm _ _)) sumZ Rmult_comm -sumZ.
  by apply: sum_ext => a; field.
Qed.
End History.

Theorem discounted_history_does_not_help_holds : discounted_history_does_not_help.
Proof.
  move=> S A m C gamma pi Cvalid playable; exists (imitation C pi); first exact: imitation_policy Cvalid playable.
  move=> f H cut; rewrite /first_steps; set markov := V _ _ _; set remembering := V_history _ _ _.
  suff /(_ H (leqnn _)) : forall k, (k <= H)%N ->
      at_time C pi (H - k) (fun _ => markov k) = at_time C pi (H - k) (fun past => remembering past k).
    by rewrite subnn.
  elim=> // k IH hk; move: (IH (ltnW hk)); rewrite -(subnSK hk) /markov /remembering /= -/markov -/remembering => later.
  rewrite -(imitates Cvalid playable).
  by rewrite !(at_time_ext _ _ _ (fun past s => meanD _ _ _)) !at_time_add later.
Qed.

(** The premises hold in the depot, of a policy that hauls just if it waited last. *)
Example depot_with_memory : valid_discounted (depot 1) (1 / 2) /\
  forall past : seq (unit * bool), is_endless_policy (depot 1) (fun _ _ => dirac (~~ (head (tt, false) past).2)).
Proof. by split=> [|past t s]; [apply: depot_valid | apply: on_dirac]. Qed.
