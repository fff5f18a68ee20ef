(** * Exponential moments

    jensen, markov_exp, hoelder    the three inequalities, for exp
    hoeffding_lemma                the moment of a coin
    exp_below_line                 the inequality behind Theorem F
    moment_of_sum                  the moment of a sum of independent samples *)
From CMDP Require Export Events.

Lemma exp_ge0 x : 0 <= exp x.
Proof. exact/Rlt_le/exp_pos. Qed.

Lemma ln_below_tangent x : 0 < x -> ln x <= x - 1.
Proof. by move=> x0; have := exp_ineq1_le (ln x); rewrite exp_ln //; lra. Qed.

Lemma ln_quotient x y : 0 < x -> 0 < y -> ln (x / y) = ln x - ln y.
Proof. by move=> x0 y0; rewrite ln_mult ?ln_Rinv //; apply: Rinv_0_lt_compat. Qed.

Lemma exp_above_tangent c x : exp c * (1 + x - c) <= exp x.
Proof.
  have -> : exp x = exp c * exp (x - c) by rewrite -exp_plus; congr exp; ring.
  by move: (exp_ineq1_le (x - c)) (exp_pos c); nra.
Qed.

Lemma exp_convex t x y : 0 <= t <= 1 -> exp (t * x + (1 - t) * y) <= t * exp x + (1 - t) * exp y.
Proof.
  move=> ht; pose c := t * x + (1 - t) * y.
  have := Rmult_le_compat_l t _ _ ht.1 (exp_above_tangent c x).
  have := Rmult_le_compat_l (1 - t) _ _ (ltac:(lra)) (exp_above_tangent c y).
  by rewrite /c; lra.
Qed.

Section Means.
Variables (T : finType) (p : T -> R).
Hypothesis dp : distribution p.

Theorem jensen f : exp (mean p f) <= mean p (fun t => exp (f t)).
Proof.
  apply: Rle_trans (mean_le dp (fun t => exp_above_tangent (mean p f) (f t))).
  by rewrite meanZ meanB (meanD p (fun=> 1) f) !(mean_const _ dp); lra.
Qed.

(** Markov's inequality, for exp X. *)
Theorem markov_exp (X : T -> R) (E : T -> Prop) c L :
  mean p (fun t => exp (X t)) <= exp c -> (forall t, E t -> c + L <= X t) -> Pr p E <= exp (- L).
Proof.
  move=> moment large.
  apply: (Rle_trans _ (mean p (fun t => exp (- (c + L)) * exp (X t)))).
    apply: mean_le => // t; rewrite -exp_plus; apply: ind_le (exp_ge0 _) _ => /large ?.
    by rewrite -exp_0; apply: exp_le; lra.
  rewrite meanZ; apply: Rle_trans (Rmult_le_compat_l _ _ _ (exp_ge0 _) moment) _.
  by rewrite -exp_plus; apply: exp_le; lra.
Qed.

(** Hölder's inequality with the weights [w], in the exponents. *)
Theorem hoelder (I : finType) (w : I -> R) (X : I -> T -> R) (c : I -> R) : distribution w ->
  (forall i, w i <> 0 -> mean p (fun t => exp (X i t)) <= exp (c i)) ->
  mean p (fun t => exp (mean w (fun i => X i t))) <= exp (mean w c).
Proof.
  move=> dw each.
  apply: (Rle_trans _ (mean p (fun t => exp (mean w c) * mean w (fun i => exp (- c i) * exp (X i t))))).
    apply: mean_le => // t; set m := mean w c.
    apply: (Rle_trans _ (mean w (fun i => exp (m + (X i t - c i))))); last first.
      by rewrite -meanZ; right; apply: mean_ext => i; rewrite -!exp_plus; congr exp; ring.
    set x := mean w (fun i => X i t).
    apply: Rle_trans (mean_le dw (fun i => exp_above_tangent x (m + (X i t - c i)))).
    rewrite meanZ meanB meanD meanD (meanB w _ c) !(mean_const _ dw) -/x -/m; lra.
  rewrite meanZ mean_swap -[X in _ <= X]Rmult_1_r; apply: Rmult_le_compat_l (exp_ge0 _) _.
  apply: mean_ub => // i /each le; rewrite meanZ.
  apply: Rle_trans (Rmult_le_compat_l _ _ _ (exp_ge0 _) le) _.
  by rewrite -exp_plus Rplus_opp_l exp_0; lra.
Qed.

(** The same for any exponents below a mixture. *)
Corollary mixture_exp_le1 (I : finType) (w : I -> R) (X : I -> T -> R) (Y : T -> R) : distribution w ->
  (forall t, Y t <= mean w (fun i => X i t)) ->
  (forall i, w i <> 0 -> mean p (fun t => exp (X i t)) <= 1) -> mean p (fun t => exp (Y t)) <= 1.
Proof.
  move=> dw below; rewrite -exp_0 => /(hoelder (c := fun=> 0) dw); rewrite mean_const //.
  by apply: Rle_trans; apply: mean_le => // t; apply: exp_le.
Qed.
End Means.

(** ** Two inequalities that need a derivative *)

Lemma derivative_eq f x d d' : derivable_pt_lim f x d -> d = d' -> derivable_pt_lim f x d'.
Proof. by move=> ? <-. Qed.

(** Differentiates a term. What it leaves are the conditions of ln and of division. *)
Ltac differentiate :=
  lazymatch goal with
  | |- derivable_pt_lim (fun _ => ?c) _ _ => apply: (derivable_pt_lim_const c)
  | |- derivable_pt_lim (fun t => t) _ _ => apply: derivable_pt_lim_id
  | |- derivable_pt_lim exp _ _ => apply: derivable_pt_lim_exp
  | |- derivable_pt_lim (fun t => exp t) _ _ => apply: derivable_pt_lim_exp
  | |- derivable_pt_lim (fun t => @?f t + @?g t) _ _ => eapply (derivable_pt_lim_plus f g); differentiate
  | |- derivable_pt_lim (fun t => @?f t - @?g t) _ _ => eapply (derivable_pt_lim_minus f g); differentiate
  | |- derivable_pt_lim (fun t => @?f t * @?g t) _ _ => eapply (derivable_pt_lim_mult f g); differentiate
  | |- derivable_pt_lim (fun t => @?f t / @?g t) _ _ =>
      eapply (derivable_pt_lim_div f g); [differentiate | differentiate |]
  | |- derivable_pt_lim (fun t => ln (@?f t)) _ _ =>
      eapply (derivable_pt_lim_comp f ln); [differentiate | apply derivable_pt_lim_ln]
  end.

(** The mean value theorem, between 0 and x. *)
Lemma mean_value f f' x : (forall t, 0 <= t <= 1 -> derivable_pt_lim f (t * x) (f' (t * x))) ->
  exists2 t, 0 <= t <= 1 & f x = f 0 + x * f' (t * x).
Proof.
  move=> D; have Dline t : 0 <= t <= 1 -> derivable_pt_lim (fun u => f (u * x)) t (x * f' (t * x)).
    move=> /D Df; eapply derivative_eq.
      by eapply (derivable_pt_lim_comp (fun u => u * x) f); [differentiate | exact: Df].
    by rewrite /=; ring.
  have [t [slope ht]] := MVT_cor2 _ _ _ _ Rlt_0_1 Dline.
  by exists t; move: slope; rewrite ?Rmult_1_l ?Rmult_0_l; lra.
Qed.

(** Hoeffding's lemma, for a coin with the bias [p]. *)
Theorem hoeffding_lemma p x : 0 <= p <= 1 -> 1 - p + p * exp x <= exp (p * x + x * x / 8).
Proof.
  move=> hp; have pos t : 0 < 1 - p + p * exp t by move: (exp_pos t); case: hp => [[|<-]]; nra.
  pose g t := p * t + t * t * / 8 - ln (1 - p + p * exp t).
  pose g' t := p + t * / 4 - p * exp t / (1 - p + p * exp t).
  pose g'' t := (p * exp t / (1 - p + p * exp t) - / 2) ^ 2.
  have D t : derivable_pt_lim g t (g' t).
    by move: (pos t) => ?; eapply derivative_eq; [rewrite /g; differentiate | rewrite /g' /=; field]; lra.
  have D' t : derivable_pt_lim g' t (g'' t).
    move: (pos t) => ?; eapply derivative_eq; first by rewrite /g'; differentiate; lra.
    by rewrite /g'' /Rsqr /=; field; lra.
  have one : 1 - p + p * exp 0 = 1 by rewrite exp_0; ring.
  have [t ht] := @mean_value g g' x (fun t _ => D _).
  have [u hu ->] := @mean_value g' g'' (t * x) (fun t _ => D' _).
  have : 0 <= t * (x * x) * g'' (u * (t * x)).
    by apply: Rmult_le_pos; [apply: Rmult_le_pos; nra | apply: pow2_ge_0].
  rewrite /g /g' one ln_1 exp_0 => ? ?; rewrite -[X in X <= _]exp_ln //; apply: exp_le; lra.
Qed.

Lemma exp_below_line a u : 0 <= a < 1 -> - a <= u -> exp (u - u * u / (2 * (1 - a))) <= 1 + u.
Proof.
  move=> ha hu; pose g t := ln (1 + t) - t + t * t * / (2 * (1 - a)).
  pose g' t := t * ((a + t) / ((1 - a) * (1 + t))).
  have above t : 0 <= t <= 1 -> - a <= t * u by nra.
  have [t /above ?|t ht] := @mean_value g g' u.
    by eapply derivative_eq; [rewrite /g; differentiate | rewrite /g' /=; field]; lra.
  have : 0 <= t * (u * u) * ((a + t * u) / ((1 - a) * (1 + t * u))).
    move: (above t ht) => ?; apply: Rmult_le_pos; first by apply: Rmult_le_pos; nra.
    by apply: Rle_mult_inv_pos; [lra | apply: Rmult_lt_0_compat; lra].
  rewrite /g /g' Rplus_0_r ln_1 => ? ?; rewrite -[X in _ <= X]exp_ln; last lra.
  by apply: exp_le; lra.
Qed.

(** ** Independent samples *)

Section Samples.
Variables (O : finType) (p : O -> R) (N : nat).
Hypothesis dp : distribution p.

Lemma distr_samples : distribution (iid N p).
Proof. exact: distr_indep. Qed.

Lemma moment_of_sum (y : O -> R) c : mean p (fun o => exp (y o)) <= exp c ->
  mean (iid N p) (fun x => exp (sum (fun j => y (x j)))) <= exp (INR N * c).
Proof.
  move=> one; under mean_ext do rewrite exp_sum.
  rewrite (mean_prod _ (fun _ o => exp (y o))) -[in INR N](card_ord N) -sum_const exp_sum.
  by apply: prod_le => _; split=> //; apply: Rle_trans (exp_ge0 _) (jensen dp y).
Qed.

Hypothesis N0 : (0 < N)%N.
Implicit Types (x : {ffun 'I_N -> O}) (y : O -> R).

Lemma average_mean y x : average y x = mean (uniform [finType of 'I_N]) (fun j => y (x j)).
Proof. by rewrite /mean sumZ card_ord Rmult_comm. Qed.

Lemma distr_sample_index : distribution (uniform [finType of 'I_N]).
Proof. by apply: distr_uniform; rewrite card_ord. Qed.

Lemma average_range y x : (forall o, 0 <= y o <= 1) -> 0 <= average y x <= 1.
Proof.
  move=> hy; rewrite average_mean.
  by split; [apply: mean_lb distr_sample_index _ | apply: mean_ub distr_sample_index _] => j _;
      case: (hy (x j)).
Qed.

Lemma average_mirror y x : average (fun o => 1 - y o) x = 1 - average y x.
Proof. by rewrite !average_mean meanB (mean_const _ distr_sample_index). Qed.
End Samples.

(** n samples, and one more. *)
Definition with_last (O : finType) n (x : {ffun 'I_n -> O}) (o : O) : {ffun 'I_n.+1 -> O} :=
  [ffun j => oapp x o (unlift ord_max j)].

Section LastSample.
Variables (O : finType) (n : nat).
Implicit Types (x : {ffun 'I_n -> O}) (p : O -> R).

Let kept x o : [ffun j => with_last x o (lift ord_max j)] = x.
Proof. by apply/ffunP => j; rewrite !ffunE liftK. Qed.

Let last x o : with_last x o ord_max = o.
Proof. by rewrite ffunE unlift_none. Qed.

Lemma sum_last (F : {ffun 'I_n.+1 -> O} -> R) : sum F = sum (fun x => sum (fun o => F (with_last x o))).
Proof.
  rewrite /sum pair_bigA (reindex (fun u => with_last u.1 u.2)) //.
  exists (fun y : {ffun 'I_n.+1 -> O} => ([ffun j => y (lift ord_max j)], y ord_max)) => [[x o]|y] _.
    by rewrite kept last.
  by apply/ffunP => j; rewrite ffunE; case: unliftP => [i ->|->] /=; rewrite ?ffunE.
Qed.

Lemma iid_last p x o : iid n.+1 p (with_last x o) = iid n p x * p o.
Proof.
  rewrite /iid /independent /prod (bigD1_ord ord_max) //= last Rmult_comm.
  by congr (_ * _); apply: eq_bigr => j _; rewrite ffunE liftK.
Qed.

Lemma drop_last p (g : {ffun 'I_n -> O} -> R) : distribution p ->
  mean (iid n.+1 p) (fun y => g [ffun j => y (lift ord_max j)]) = mean (iid n p) g.
Proof.
  move=> dp; rewrite [LHS]sum_last; apply: sum_ext => x; rewrite -[RHS](mean_const _ dp).
  by apply: sum_ext => o; rewrite kept iid_last; ring.
Qed.
End LastSample.
