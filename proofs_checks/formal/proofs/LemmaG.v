(** * The lemma of Theorem G: Hoeffding's bound for one policy

    estimate_moment    the estimated total has no greater moments than an average of N true runs
    lemma_G_holds      Hoeffding's lemma and Markov's inequality

    The written proof bounds the estimate's moment by that of one run, and that by a coin's. Here one
    induction does both: it carries the payoff c that the run has already earned. *)
From CMDP Require Export Counted Batches.

Section Moment.
Variables (S A O : finType) (m : nat) (X : task S A O m) (N : nat) (D : samples X N -> R).
Variables (pi : policy S A) (f : random_signal S A O).
Notation H := (task_horizon X).
Notation C := (truth X).
Hypotheses (task : valid_task X) (H0 : (0 < H)%N) (N0 : (0 < N)%N) (batch : fresh_samples D).
Hypotheses (policy : is_policy C pi) (f_range : unit_valued f).
Implicit Types x : samples X N.

Let h0 := INR_gt0 H0.
Let n0 := INR_gt0 N0.
Let value := V C pi (mean_of (law X) f).
Let estimated x := V (estimate x) pi (mean_of (frequencies x) f).

Section Rate.
Variable u : R.

(** E exp(u G) for a total G that is 0 or H, and has the mean z. *)
Let coin_moment z := 1 - z / INR H + z / INR H * exp (u * INR H).
Let share z : 0 <= z <= INR H -> 0 <= z / INR H <= 1.
Proof. by split; [apply: le_div | apply: div_le]; lra. Qed.
Let above_exp z : 0 <= z <= INR H -> exp (u * z) <= coin_moment z.
Proof.
  move=> /share /(exp_convex (u * INR H) 0); rewrite exp_0 /coin_moment.
  by rewrite (_ : _ + _ * 0 = u * z); [|field]; lra.
Qed.
Let exp_ln_moment z : 0 <= z <= INR H -> exp (ln (coin_moment z)) = coin_moment z.
Proof. by move=> /above_exp; move: (exp_pos (u * z)) => ? ?; apply: exp_ln; lra. Qed.

Let mean_moment (T : finType) (ok : T -> bool) p z : distribution_on ok p ->
  (forall t, ok t -> 0 <= z t <= INR H) ->
  mean p (fun t => exp (ln (coin_moment (z t)))) = exp (ln (coin_moment (mean p z))).
Proof.
  move=> dp range; rewrite exp_ln_moment; last exact: on_range dp range.
  rewrite (@on_eq _ _ _ _ (fun t => 1 + (exp (u * INR H) - 1) / INR H * z t) dp)
      => [|t /range /exp_ln_moment ->].
    by rewrite meanD (mean_const _ dp.1) meanZ /coin_moment; field; lra.
  by rewrite /coin_moment; field; lra.
Qed.

(** Y has no greater moment than an average of N such totals with the mean z. *)
Let tame z (Y : samples X N -> R) :=
  0 <= z <= INR H /\ mean D (fun x => exp (INR N * u * Y x)) <= exp (INR N * ln (coin_moment z)).

Let tame_mix (T : finType) (ok : T -> bool) p c z Y : distribution_on ok p ->
  (forall t, ok t -> tame (c + z t) (fun x => c + Y x t)) -> tame (c + mean p z) (fun x => c + mean p (Y x)).
Proof.
  move=> dp each; have shift g : c + mean p g = mean p (fun t => c + g t) by rewrite meanD
      (mean_const _ dp.1).
  have range t (h : ok t) := (each t h).1; rewrite shift; split; first exact: on_range dp range.
  under mean_ext => x do rewrite shift -meanZ.
  apply: Rle_trans (hoelder batch.1 dp.1 (fun t h => (each t (dp.2 t h)).2)) _.
  rewrite meanZ; apply/exp_le/Rmult_le_compat_l; first lra.
  by apply: Rnot_lt_le => /exp_increasing; rewrite -(mean_moment dp range); apply/Rle_not_lt/jensen/dp.1.
Qed.

Let estimated_later k x y : same_later k x y -> estimated x k = estimated y k.
Proof. by move=> same; apply: V_tail => j s hj; rewrite /mean_of /= (freq_later same hj). Qed.

Lemma estimate_moment k c s : (k <= H)%N -> 0 <= c <= INR H - INR k -> is_state C k s ->
  tame (c + value k s) (fun x => c + estimated x k s).
Proof.
  elim: k c s => [c s _|k IH c s hk].
    rewrite /tame /value /estimated /= Rplus_0_r Rminus_0_r => hc _; split=> //.
    rewrite (mean_const _ batch.1) Rmult_assoc; apply/exp_le/Rmult_le_compat_l; first lra.
    by rewrite -[X in X <= _]ln_exp; apply: ln_le (exp_pos _) (above_exp hc).
  rewrite S_INR => hc state; apply: (tame_mix (policy hk state)) => a ha.
  have dlaw : distribution_on xpredT (law X k s a) by split; [apply: law_valid|].
  pose z o := c + f k s a o + value k (next_state X k s a o).
  pose Y x o := c + f k s a o + estimated x k (next_state X k s a o).
  have each o : tame (z o) (Y^~ o).
    by apply: IH (ltnW hk) _ (next_valid task o hk ha); move: (f_range k s a o); lra.
  have -> : c + (mean_of (law X) f k s a + mean (transition C k s a) (value k)) = mean (law X k s a) z.
    by rewrite backup_outcomes /z !meanD (mean_const _ dlaw.1); ring.
  split; first exact: on_range dlaw (fun o _ => (each o).1).
  have index := distr_sample_index N0.
  pose F x (own : {ffun 'I_N -> O}) := exp (mean (uniform _) (fun j => INR N * u * Y x (own j))).
  rewrite (@mean_ext _ _ _ (fun x => F x (x (Ordinal hk, s, a)))) => [|x]; last first.
    rewrite backup_outcomes (mean_frequencies x (Ordinal hk)) average_mean /F meanZ /Y.
    by rewrite !meanD (mean_const _ index) Rplus_assoc.
  rewrite given_later // => [|x y /estimated_later]; last by rewrite /F /Y => ->.
  (* Hölder's inequality over this triple's samples, and then their independence. *)
  rewrite mean_swap; apply: Rle_trans
      (moment_of_sum N dlaw.1 (Req_le _ _ (mean_moment dlaw (fun o _ => (each o).1)))).
  apply: mean_le (distr_samples N dlaw.1) _ => own.
  apply: Rle_trans (hoelder batch.1 index (fun j _ => (each (own j)).2)) _.
  by rewrite meanZ -(average_mean (fun o => ln (coin_moment (z o)))) /average; set t := sum _; right;
      congr exp; field; lra.
Qed.

Lemma error_moment :
  mean D (fun x => exp (INR N * u * estimation_error x pi f)) <= exp (INR N * (u * INR H * (u * INR H) / 8)).
Proof.
  have [] := @tame_mix _ _ _ 0 (value H) (estimated^~ H) (start_valid task)
    (fun s => @estimate_moment H 0 s (leqnn H) ltac:(lra)).
  rewrite Rplus_0_l; set z := mean _ (value H) => range moment.
  rewrite (@mean_ext _ _ _ (fun x => exp (- (INR N * u * z)) * exp
      (INR N * u * (0 + mean (task_start X) (estimated x H))))).
    rewrite meanZ; apply: Rle_trans (Rmult_le_compat_l _ _ _ (exp_ge0 _) moment) _.
    rewrite -exp_plus; apply: exp_le.
    have := ln_le (Rlt_le_trans _ _ _ (exp_pos _) (above_exp range))
        (hoeffding_lemma (u * INR H) (share range)).
    by rewrite ln_exp (_ : z / INR H * (u * INR H) = u * z); [nra | field; lra].
  move=> x; rewrite -exp_plus -[estimation_error _ _ _]/(mean (task_start X) (estimated x H) - z).
  by congr exp; ring.
Qed.
End Rate.

Lemma error_tail sign t : sign * sign = 1 -> 0 <= t ->
  Pr D (fun x => t <= sign * estimation_error x pi f) <= exp (- (2 * INR N * t ^ 2 / INR H ^ 2)).
Proof.
  move=> unit t0; pose v := 4 * t / INR H ^ 2; have v0 : 0 <= v by apply: le_div; nra.
  apply: (markov_exp batch.1 (error_moment (sign * v))) => x /(Rmult_le_compat_l (INR N * v)) large.
  have -> : sign * v * INR H * (sign * v * INR H) = sign * sign * (v * INR H) ^ 2 by ring.
  apply: (Rle_trans _ (INR N * v * t)); first by rewrite unit /v; right; field; lra.
  by have := large ltac:(nra); lra.
Qed.

Lemma beyond_radius sign L e : sign * sign = 1 -> 0 <= L -> error_radius X N L <= e ->
  Pr D (fun x => e < sign * estimation_error x pi f) <= exp (- L).
Proof.
  move=> unit L0 far; have q0 : 0 <= L / (2 * INR N) by apply: le_div; lra.
  have r0 : 0 <= error_radius X N L by apply: Rmult_le_pos (sqrt_pos _); lra.
  apply: Rle_trans (Rle_trans _ _ _ (error_tail unit r0) _); first by apply: (Pr_sub batch.1) => x; lra.
  by rewrite /error_radius Rpow_mult_distr pow2_sqrt //; right; congr (exp (- _)); field; lra.
Qed.
End Moment.

Theorem lemma_G_holds : lemma_G.
Proof.
  move=> S A O m X N D pi f t task H0 N0 batch policy range t0 chance; split.
    apply: Rle_trans (@error_tail _ _ _ _ _ _ _ _ _ task H0 N0 batch policy range 1 t ltac:(lra) t0).
    by apply: (Pr_sub batch.1) => x; lra.
  apply: Rle_trans (@error_tail _ _ _ _ _ _ _ _ _ task H0 N0 batch policy range (-1) t ltac:(lra) t0).
  by apply: (Pr_sub batch.1) => x; lra.
Qed.
