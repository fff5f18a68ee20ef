(** * Theorem F at one triple

    raised_average_range     Q stays in [0, b]
    raised_average_moment    E exp(eta (N - 1) (q - Q)) <= 1

    The written proof averages over all orders of the samples. Here the same average is taken one
    sample at a time: the exponent of a set of samples is the mean, over its members, of the exponent
    of the others plus that member's own term. *)
From CMDP Require Export Adaptive Exponentials.

(** [raised_mean], from the samples themselves and not their frequencies. *)
Definition sample_variance (O : finType) N (y : O -> R) (x : {ffun 'I_N -> O}) : R :=
  sum (fun j => (y (x j) - average y x) ^ 2) / (INR N - 1).
Definition raised_average (O : finType) N (eta b : R) (y : O -> R) (x : {ffun 'I_N -> O}) : R :=
  average y x + eta * (1 + INR (binary_digits N) / (INR N - 1)) * sample_variance y x / (2 * (1 - eta * b)).

Fixpoint harmonic (n : nat) : R := if n is n.+1 then harmonic n + / INR n.+1 else 0.

Lemma harmonicS n : harmonic n.+1 = harmonic n + / INR n.+1.
Proof. by []. Qed.

Lemma harmonic_add n j : harmonic (n + j) <= harmonic n + INR j / INR n.+1.
Proof.
  elim: j => [|j IH]; first by rewrite addn0 [INR 0]/=; lra.
  rewrite addnS harmonicS (S_INR j).
  have : / INR (n + j).+1 <= / INR n.+1.
    by apply: Rinv_le_contravar; [apply/lt_0_INR/ltP | apply/le_INR/leP/leq_addr].
  lra.
Qed.

Lemma harmonic_le_digits d n : (n < 2 ^ d)%N -> harmonic n <= INR d.
Proof.
  elim: d n => [[|//] _ /=|d IH n small]; first lra.
  rewrite S_INR; case: (ltnP n (2 ^ d)) => [/IH|large]; first lra.
  have [h half] : exists h, (2 ^ d = h.+1)%N by exists (2 ^ d).-1; rewrite prednK // expn_gt0.
  rewrite expnS half in small large IH; rewrite -(subnKC (ltnW large)).
  apply: Rle_trans (harmonic_add _ _) (Rplus_le_compat _ _ _ _ (IH h (leqnn _)) _).
  have pos : 0 < INR h.+1 by apply/lt_0_INR/ltP.
  apply: (Rmult_le_reg_r _ _ _ pos); rewrite Rmult_assoc Rinv_l ?Rmult_1_r ?Rmult_1_l; last lra.
  by apply/le_INR/leP; rewrite leq_subLR -ltnS -addSn addnn -mul2n.
Qed.

Lemma digits_small N : (8 <= N)%N -> INR (binary_digits N) <= INR N / 2.
Proof.
  move=> large; suff /leP/le_INR : (2 * binary_digits N <= N)%N by rewrite mult_INR [INR 2]/=; lra.
  have : (3 <= trunc_log 2 N)%N by apply: trunc_log_max.
  have : (2 ^ trunc_log 2 N <= N)%N by apply: trunc_logP => //; apply: leq_trans large.
  rewrite /binary_digits => power /subnK digits; apply: leq_trans power; rewrite -digits.
  elim: (_ - 3)%N => // j IH; rewrite addSn expnS leq_mul2l /=.
  by apply: leq_trans IH; rewrite addn3 mul2n -addnn addnS ltnS leq_addr.
Qed.

Section OneTriple.
Variables (O : finType) (N : nat) (y : O -> R) (eta b : R).
Hypotheses (N8 : (8 <= N)%N) (range : forall o, 0 <= y o <= b).
Hypotheses (eta0 : 0 < eta) (eta_b : eta * b <= 1 / 2).
Notation samples := {ffun 'I_N -> O}.
Implicit Types (x : samples) (B : {set 'I_N}).

Let n8 : 8 <= INR N.
Proof. by move/leP/le_INR: N8 => /=; lra. Qed.
Let kappa := / (2 * (1 - eta * b)).
Let kappa_range : 0 < kappa <= 1.
Proof.
  split; first by apply: Rinv_0_lt_compat; lra.
  by rewrite -[X in _ <= X]Rinv_1; apply: Rinv_le_contravar; lra.
Qed.

Lemma sample_variance_ge0 x : 0 <= sample_variance y x.
Proof. by apply: Rle_mult_inv_pos; [apply: sum_ge0 => j; apply: pow2_ge_0 | lra]. Qed.

Lemma sum_samples x : sum (fun j => y (x j)) = INR N * average y x.
Proof. by rewrite /average; field; lra. Qed.

Lemma sample_variance_eq x :
  sample_variance y x = (sum (fun j => y (x j) ^ 2) - INR N * average y x ^ 2) / (INR N - 1).
Proof.
  congr (_ / _); set c := average y x.
  rewrite (@sum_ext _ _ (fun j => y (x j) ^ 2 - 2 * c * y (x j) + c ^ 2)) => [|j]; last ring.
  by rewrite sumD sumB (sumZ (2 * c)) sum_samples sum_const card_ord -/c; ring.
Qed.

Theorem raised_average_range x : 0 <= raised_average eta b y x <= b.
Proof.
  have mean0 : 0 <= INR N * average y x by rewrite -sum_samples; apply: sum_ge0 => j; case: (range (x j)).
  have squares : sum (fun j => y (x j) ^ 2) <= b * (INR N * average y x).
    by rewrite -sum_samples -sumZ; apply: sum_le => j; move: (range (x j)); nra.
  have meanb : INR N * average y x <= INR N * b.
    rewrite -sum_samples -[in INR N](card_ord N) -sum_const.
    by apply: sum_le => j; case: (range (x j)).
  move: (sample_variance_ge0 x) (sample_variance_eq x) (digits_small N8) (pos_INR (binary_digits N)).
  rewrite /raised_average /Rdiv -/kappa; move: (sample_variance y x) (INR (binary_digits N)) => s2 d.
  move: (average y x) (sum _) (INR N) n8 mean0 squares meanb => c S2 n ? ? ? ? s0 s2_eq d_le d0.
  have c_range : 0 <= c <= b by nra.
  have r0 : 0 < / (n - 1) by apply: Rinv_0_lt_compat; lra.
  have r1 : / (n - 1) * (n - 1) = 1 by field; lra.
  move: (/ (n - 1)) r0 r1 s2_eq => r r0 r1 s2_eq; have ratio : 0 <= n * r <= 8 / 7 by nra.
  have tau : 1 <= 1 + d * r <= 11 / 7 by nra.
  have s_le : s2 <= 8 / 7 * (c * (b - c)).
    have : 0 <= c * (b - c) by nra.
    have : s2 <= n * r * (c * (b - c)) by nra.
    nra.
  have : 0 <= eta * s2 <= 4 / 7 * (b - c).
    have : eta * c <= 1 / 2 by nra.
    nra.
  have : 0 <= (1 + d * r) * kappa <= 11 / 7 by nra.
  nra.
Qed.

Variable p : O -> R.
Hypothesis dp : distribution p.
Let q := mean p y.

(** What a sample [v] adds to the exponent, if the others have the mean [c]. *)
Let own_term c v := eta * (q - v) - kappa * eta ^ 2 * (v - c) ^ 2.

Lemma own_term_moment c : 0 <= c <= b -> mean p (fun o => exp (own_term c (y o))) <= 1.
Proof.
  move=> hc; apply: (Rle_trans _ (mean p (fun o => exp (eta * (q - c)) * (1 + eta * (c - y o))))).
    apply: mean_le => // o; have := range o => ?.
    have line := @exp_below_line (eta * b) (eta * (c - y o)) ltac:(nra) ltac:(nra).
    apply: Rle_trans (Rmult_le_compat_l _ _ _ (exp_ge0 _) line).
    by rewrite -exp_plus /Rdiv -/kappa /own_term; apply: exp_le; lra.
  rewrite meanZ meanD meanZ (meanB p _ y) !(mean_const _ dp) -/q -[X in _ <= X]exp_0.
  by apply: Rle_trans (exp_above_tangent (eta * (q - c)) 0); lra.
Qed.

(** The exponent of n + 1 samples, from their sum and the sum of their squares. *)
Let exponent (n : nat) S1 S2 := eta * INR n * (q - S1 / (INR n + 1))
  - kappa * eta ^ 2 * ((INR n + harmonic n) / INR n) * (S2 - S1 ^ 2 / (INR n + 1)).
Let sum_over B (f : 'I_N -> R) := \big[Rplus/0]_(j in B) f j.
Let exponent_of n B x := exponent n (sum_over B (fun j => y (x j))) (sum_over B (fun j => y (x j) ^ 2)).
Let uniform_in B := uniform_on (fun j => j \in B).

Let mean_uniform_in B f : mean (uniform_in B) f = / INR #|B| * sum_over B f.
Proof.
  rewrite /sum_over big_distrr [RHS]big_mkcond; apply: eq_bigr => j _.
  by rewrite /uniform_in /uniform_on (@eq_card _ _ B) //; case: ifP => _ /=; ring.
Qed.

Let distr_uniform_in B : (0 < #|B|)%N -> distribution (uniform_in B).
Proof. by move=> /card_gt0P /on_uniform []. Qed.

Let uniform_in_mem B j : uniform_in B j <> 0 -> j \in B.
Proof. by rewrite /uniform_in /uniform_on; case: ifP. Qed.

Lemma leave_one_out n B x : #|B| = n.+2 -> exponent_of n.+1 B x <= mean (uniform_in B) (fun j =>
  exponent_of n (B :\ j) x + own_term (mean (uniform_in (B :\ j)) (fun i => y (x i))) (y (x j))).
Proof.
  move=> size; have dB : distribution (uniform_in B) by apply: distr_uniform_in; rewrite size.
  rewrite {1}/exponent_of; set S1 := sum_over B _; set S2 := sum_over B _; have n0 := pos_INR n.
  pose term v := exponent n (S1 - v) (S2 - v ^ 2) + own_term (/ (INR n + 1) * (S1 - v)) v.
  pose c2 := (term 1 + term (-1)) / 2 - term 0; pose c1 := (term 1 - term (-1)) / 2.
  apply: (Rle_trans _ (mean (uniform_in B) (fun j => term 0 + c1 * y (x j) + c2 * y (x j) ^ 2))).
    rewrite 2!meanD (meanZ _ c1) (meanZ _ c2) (mean_const _ dB) !mean_uniform_in -/S1 -/S2 size.
    rewrite /c1 /c2 /term /exponent /own_term harmonicS !S_INR; right.
    case: (posnP n) => [->|/ltP/lt_0_INR ?]; last by field; lra.
    by rewrite /= Rplus_0_r [0 / 0]Rmult_0_l; field.
  apply: mean_le_on dB.1 _ => j /uniform_in_mem inB.
  have others f : sum_over (B :\ j) f = sum_over B f - f j by rewrite /sum_over (big_setD1 j inB) /=; ring.
  have rest : #|B :\ j| = n.+1 by move: size; rewrite (cardsD1 j) inB => -[].
  rewrite /exponent_of mean_uniform_in !others -/S1 -/S2 rest S_INR.
  by rewrite /c1 /c2 /term /exponent /own_term; move: (_ / INR n) => c; right; field; lra.
Qed.

Lemma exponent_moment n B : #|B| = n.+1 -> mean (iid N p) (fun x => exp (exponent_of n B x)) <= 1.
Proof.
  have dN := distr_samples N dp; elim: n B => [|n IH] B size.
    apply: mean_ub => // x _; rewrite -exp_0; apply: exp_le.
    by rewrite /exponent_of /exponent /=; lra.
  have dB : distribution (uniform_in B) by apply: distr_uniform_in; rewrite size.
  apply: (mixture_exp_le1 dN dB (fun x => leave_one_out x size)) => j /uniform_in_mem inB.
  have rest : #|B :\ j| = n.+1 by move: size; rewrite (cardsD1 j) inB => -[].
  apply: Rle_trans (IH _ rest); rewrite (resample (fun=> dp) j); apply: mean_le => // x.
  have others (g : O -> R) o : sum_over (B :\ j) (fun i => g (upd x j o i))
      = sum_over (B :\ j) (fun i => g (x i)).
    by apply: eq_bigr => i /setD1P [/negbTE ne _]; rewrite ffunE ne.
  under mean_ext => o.
    rewrite /exponent_of mean_uniform_in others
        (others (fun o => y o ^ 2)) -mean_uniform_in ffunE eqxx exp_plus.
    over.
  rewrite meanZ -[X in _ <= X]Rmult_1_r; apply: Rmult_le_compat_l (exp_ge0 _) (own_term_moment _).
  have drest : distribution (uniform_in (B :\ j)) by apply: distr_uniform_in; rewrite rest.
  by split; [apply: mean_lb | apply: mean_ub] => // i _; case: (range (x i)).
Qed.

Theorem raised_average_moment :
  mean (iid N p) (fun x => exp (eta * (INR N - 1) * (mean p y - raised_average eta b y x))) <= 1.
Proof.
  have pred : N = N.-1.+1 by rewrite prednK //; apply: leq_trans N8.
  have predR : INR N.-1 = INR N - 1 by rewrite [in RHS]pred S_INR; ring.
  apply: Rle_trans (@exponent_moment N.-1 setT _); last by rewrite cardsT card_ord.
  apply: mean_le (distr_samples N dp) _ => x; apply: exp_le.
  have all f : sum_over setT f = sum f by apply: eq_bigl => j; rewrite inE.
  have : harmonic N.-1 <= INR (binary_digits N).
    by apply: harmonic_le_digits; apply: leq_ltn_trans (leq_pred _) (trunc_log_ltn _ _).
  have : 0 <= kappa * eta ^ 2 * sample_variance y x.
    by apply: Rmult_le_pos (sample_variance_ge0 x); apply: Rmult_le_pos; nra.
  have -> : exponent_of N.-1 setT x = eta * (INR N - 1) * (mean p y - raised_average eta b y x)
      + kappa * eta ^ 2 * sample_variance y x * (INR (binary_digits N) - harmonic N.-1).
    rewrite /exponent_of /exponent !all sum_samples predR /raised_average sample_variance_eq -/q /kappa.
    by set S2 := sum _; field; lra.
  nra.
Qed.
End OneTriple.
