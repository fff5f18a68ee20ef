(** * The intervals of Theorem E

    interval_ends_holds    kl rises away from the estimate, so one test confirms an end
    chernoff               the chance that an average passes q is at most exp(-N kl(q, p))
    kl_interval_holds      an interval misses with probability at most 2 e^-L *)
From CMDP Require Export Guarantee Exponentials.

Lemma kl_mirror q p : kl (1 - q) (1 - p) = kl q p.
Proof. by rewrite /kl Rplus_comm; congr (_ * ln (_ / _) + _); ring. Qed.

Lemma in_interval_mirror N L q p : in_interval N L q p -> in_interval N L (1 - q) (1 - p).
Proof.
  case=> hp inside; split; first lra.
  by case: inside; [left | right; rewrite kl_mirror; lra].
Qed.

Lemma x_ln_ratio q p : 0 <= q -> 0 < p -> q * ln (q / p) = q * (ln q - ln p).
Proof. by case=> [q0 p0|<- _]; [rewrite ln_quotient | ring]. Qed.

Lemma kl_eq q p : 0 <= q <= 1 -> 0 < p < 1 -> kl q p = q * (ln q - ln p)
  + (1 - q) * (ln (1 - q) - ln (1 - p)).
Proof. by move=> hq hp; rewrite /kl !x_ln_ratio //; lra. Qed.

Lemma kl_same q : kl q q = 0.
Proof.
  have same x : x * ln (x / x) = 0.
    by case: (Req_dec x 0) => [->|?]; [|rewrite /Rdiv Rinv_r ?ln_1 //]; ring.
  by rewrite /kl !same; ring.
Qed.

Lemma kl_increases q u p : 0 <= q < u -> u < p < 1 -> kl q u < kl q p.
Proof.
  move=> hu hp; rewrite !kl_eq; try lra.
  have := @ln_below_tangent (p / u) ltac:(apply: Rdiv_lt_0_compat; lra).
  have := @ln_below_tangent ((1 - p) / (1 - u)) ltac:(apply: Rdiv_lt_0_compat; lra).
  rewrite !ln_quotient; try lra.
  move=> /(Rmult_le_compat_l (1 - q) _ _ ltac:(lra)) ? /(Rmult_le_compat_l q _ _ hu.1) ?.
  have : 0 < (p - u) * (u - q) / (u * (1 - u)) by apply: Rdiv_lt_0_compat; nra.
  have -> : (p - u) * (u - q) / (u * (1 - u)) = - q * (p / u - 1) - (1 - q) * ((1 - p) / (1 - u) - 1).
    by field; lra.
  lra.
Qed.

Lemma upper_end_confirmed N L q u p : 0 < L -> 0 <= q <= u ->
  u = 1 \/ L <= INR N * kl q u -> in_interval N L q p -> p <= u.
Proof.
  move=> L0 hq [->|beyond] [hp inside]; first lra.
  case: inside => [N0|[_ [p1 within]]]; first by move: beyond; rewrite N0 /=; lra.
  case: (Rle_lt_dec p u) => // ltp; have n0 := pos_INR N.
  have qu : q <> u by move=> e; move: beyond; rewrite e kl_same; lra.
  have := @kl_increases q u p ltac:(lra) ltac:(lra).
  by case: n0 => [|e]; [nra | move: beyond; rewrite -e; lra].
Qed.

Theorem interval_ends_holds : interval_ends.
Proof.
  move=> N L q lo hi p L0 hlo hhi low high inside; split; last by apply: upper_end_confirmed high inside; lra.
  suff : 1 - p <= 1 - lo by lra.
  by apply: upper_end_confirmed L0 _ _ (in_interval_mirror inside); rewrite ?kl_mirror; lra.
Qed.

Section Chernoff.
Variables (O : finType) (law : O -> R) (N : nat) (L : R).
Hypotheses (dlaw : distribution law) (N0 : (0 < N)%N).
Let n0 : 0 < INR N. Proof. exact/lt_0_INR/ltP. Qed.
Let dN := distr_samples N dlaw.
Implicit Types (x : {ffun 'I_N -> O}) (y : O -> R).

Section UpperTail.
Variable y : O -> R.
Hypothesis hy : forall o, 0 <= y o <= 1.
Let p := mean law y.

Lemma chernoff q : 0 < p < q -> q <= 1 ->
  Pr (iid N law) (fun x => q <= average y x) <= exp (- (INR N * kl q p)).
Proof.
  move=> hp q1; pose a := q / p; pose b := (1 - q) / (1 - p).
  (* The likelihood ratio of the coins q and p, made linear in between, has the mean 1. *)
  pose ratio o := y o * a + (1 - y o) * b.
  have ea : a * p = q by rewrite /a; field; lra.
  have eb : b * (1 - p) = 1 - q by rewrite /b; field; lra.
  have a1 : 1 < a by nra.
  have b1 : 0 <= b < 1 by nra.
  have ratio0 o : 0 <= ratio o by move: (hy o); rewrite /ratio; nra.
  have large x : q <= average y x -> exp (INR N * kl q p) <= prod (fun j => ratio (x j)).
    move=> above; have total : sum (fun j => y (x j)) = INR N * average y x by rewrite /average; field; lra.
    apply: (Rle_trans _ (exp (sum (fun j => ln b + (ln a - ln b) * y (x j))))).
      apply: exp_le; rewrite sumD sumZ sum_const card_ord total /kl -/a -/b.
      suff : 0 <= (ln a - ln b) * (average y x - q) by nra.
      case: b1 => [[b0|b0] b1]; first by have := @ln_increasing b a b0 ltac:(lra); nra.
      by rewrite (_ : average y x = q); move: (average_range N0 x hy); nra.
    rewrite exp_sum; apply: prod_le => j; split; first exact: exp_ge0.
    case: b1 => [[b0|b0] _].
      have := exp_convex (ln a) (ln b) (hy (x j)); rewrite !exp_ln; try lra.
      by apply: Rle_trans; apply: exp_le; lra.
    (* Here q = 1, so every sample is 1. *)
    have := @sum_term _ (fun j => 1 - y (x j)) j ltac:(by move=> i; move: (hy (x i)); lra).
    rewrite sumB sum_const card_ord total => ?.
    have q_one : q = 1 by nra.
    have one : y (x j) = 1 by move: (hy (x j)); nra.
    by rewrite /ratio one Rmult_1_r Rplus_minus exp_ln; lra.
  apply: (Rle_trans _ (mean (iid N law) (fun x => exp (- (INR N * kl q p)) * prod (fun j => ratio (x j))))).
    apply: mean_le => // x; apply: ind_le => [|/large];
        first exact/Rmult_le_pos/bigprod_ge0/(fun j => ratio0 _)/exp_ge0.
    by move/(Rmult_le_compat_l _ _ _ (exp_ge0 (- (INR N * kl q p)))); rewrite -exp_plus Rplus_opp_l exp_0.
  rewrite meanZ (mean_prod _ (fun _ => ratio)) /prod big1 => [|_ _]; first lra.
  rewrite (@mean_ext _ _ _ (fun o => b + (a - b) * y o)) => [|o]; last by rewrite /ratio; ring.
  by rewrite meanD meanZ (mean_const _ dlaw) -/p; lra.
Qed.

(** The true mean lies below the whole interval with probability at most e^-L. *)
Lemma misses_below :
  Pr (iid N law) (fun x => p < average y x /\ (p = 0 \/ L < INR N * kl (average y x) p)) <= exp (- L).
Proof.
  set miss := fun x => _; case: (@mean_lb _ law y 0 dlaw (fun o _ => (hy o).1)); rewrite -/p => p0;
      last first.
    apply: mean_ub => // x seen; rewrite indF; first exact: exp_ge0.
    suff none : average y x <= 0 by case; lra.
    rewrite average_mean; apply: mean_ub (distr_sample_index N0) _ => j _.
    have : law (x j) <> 0 by move=> e; apply: seen; rewrite /iid /independent /prod (bigD1 j) //= e; ring.
    have := sum_term (x j) (fun o => Rmult_le_pos _ _ (dlaw.1 o) (hy o).1).
    rewrite -/(mean law y) -/p -p0; case: (dlaw.1 (x j)) => [pos ? _|<-] //.
    by apply: (Rmult_le_reg_l _ _ _ pos); rewrite Rmult_0_r.
  case: (classic (exists x, holds (miss x))) => [some|none]; last first.
    apply: mean_ub => // x _; rewrite indF; first exact: exp_ge0.
    by move=> /holdsP ?; apply: none; exists x.
  (* Take the miss with the least average. *)
  have [x0 /holdsP [above far] least] := max_over_ex (fun x => - average y x) some.
  apply: Rle_trans (Rle_trans _ _ _ (chernoff (conj p0 above) (average_range N0 x0 hy).2) _).
    apply: Pr_sub => // x /holdsP /(@max_over_ge _ (fun x => holds (miss x)) (fun x => - average y x)).
    by rewrite least; lra.
  by apply: exp_le; lra.
Qed.
End UpperTail.

Theorem interval_misses y : 0 <= L -> (forall o, 0 <= y o <= 1) ->
  Pr (iid N law) (fun x => ~ in_interval N L (average y x) (mean law y)) <= 2 * exp (- L).
Proof.
  move=> L0 hy; have hz o : 0 <= 1 - y o <= 1 by move: (hy o); lra.
  rewrite RIneq.double; apply: Rle_trans (Rplus_le_compat _ _ _ _ (misses_below hy) (misses_below hz)).
  apply: Pr_or => // x outside; rewrite (average_mirror N0) meanB (mean_const _ dlaw) kl_mirror.
  have hp : 0 <= mean law y <= 1 by split; [apply: mean_lb | apply: mean_ub] => // o _; case: (hy o).
  apply: NNPP => neither; apply: outside; split=> //; right; move: (average_range N0 x hy) neither.
  change (mean law [eta y]) with (mean law y).
  by case: (Req_dec (average y x) (mean law y)) => [->|]; rewrite ?kl_same; lra.
Qed.
End Chernoff.

Theorem kl_interval_holds : kl_interval.
Proof.
  move=> O p y N L dp hy L0; case: (posnP N) => [->|N0]; last exact: interval_misses.
  apply: mean_ub (distr_samples _ dp) _ => x _; rewrite indF; first by move: (exp_pos (- L)); lra.
  by apply; split; [apply: mean_range | left].
Qed.

Theorem kl_interval_any_count_holds : kl_interval_any_count.
Proof.
  move=> O p y N L dp hy L0; set chance := Pr _ _.
  have share n : 0 < / (INR n + 1) by apply: Rinv_0_lt_compat; move: (pos_INR n); lra.
  suff : chance <= 2 * exp (- L) * (1 - / (INR N + 1)) by move: (share N) (exp_pos (- L)); nra.
  rewrite {}/chance; elim: N => [|n IH].
    by apply: mean_ub (distr_samples _ dp) _ => x _; rewrite indF => [|[[]]] //=; lra.
  have n0 := pos_INR n; have pairs : 1 <= INR n.+1 * (INR n.+1 + 1) by rewrite S_INR; nra.
  have := ln_le Rlt_0_1 pairs; rewrite ln_1
      => /(Rplus_le_le_0_compat _ _ L0) /(kl_interval_holds n.+1 dp hy) last.
  rewrite /Pr -drop_last // in IH; apply: Rle_trans (Rle_trans _ _ _ (Rplus_le_compat _ _ _ _ IH last) _);
      last first.
    by rewrite Ropp_plus_distr exp_plus (exp_Ropp (ln _)) exp_ln ?S_INR; [right; field; lra | nra].
  apply: (Pr_or (distr_samples _ dp)) => x [k /andP [k0]]; rewrite leq_eqVlt => /orP [/eqP ->|early] misses.
    by right; move: misses; under sum_ext => j do rewrite ltn_ord.
  left; exists k; first by rewrite k0.
  move: misses; rewrite /sum (bigD1_ord ord_max) //= ltnNge -ltnS early Rplus_0_l.
  by under eq_bigr => j _ do rewrite -[bump _ _]/(nat_of_ord (lift ord_max j)) lift_max -(ffunE
      (fun j => x (lift ord_max j))).
Qed.
