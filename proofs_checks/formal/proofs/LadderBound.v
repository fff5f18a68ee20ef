(** * The ladder's lower bound

    mistakes                    W times f: the chances of a wrong action, summed by weight
    expected_ladder             a policy's totals, from its chance of entering and its mistakes
    few_mistakes                a policy that succeeds has gamma W f <= D
    site_often_wrong            on average over the family, each site is wrong with chance err(n, gamma)
    ladder_lower_bound_holds *)
From CMDP Require Export Votes CoinBound.

Section Mistakes.
Variable q : R.

(** From the live state with k steps to go, if step j is played wrongly with the chance [wrong j]. *)
Fixpoint mistakes (wrong : nat -> R) (k : nat) : R :=
  if k is k.+1 then q * INR k * wrong k + (1 - q) * mistakes wrong k else 0.

Lemma mistakes_le f g k : 0 <= q <= 1 -> (forall j, (0 < j < k)%N -> f j <= g j) ->
  mistakes f k <= mistakes g k.
Proof.
  move=> hq; elim: k => [|k IH] le /=; first lra.
  apply: Rplus_le_compat; last by apply/Rmult_le_compat_l/IH => [|j /andP [j0 /ltnW hj]];
      [lra | apply/le/andP].
  case: (posnP k) => [-> /=|k0]; first lra.
  by apply: Rmult_le_compat_l; [move: (pos_INR k); nra | apply/le/andP].
Qed.

Lemma mistakes_const c k : q <> 0 -> mistakes (fun=> c) k = c * (INR k - (1 - (1 - q) ^ k) / q).
Proof. by move=> ?; elim: k => [|k IH]; rewrite ?S_INR /= ?IH; field. Qed.

Lemma mistakes_mean (T : finType) (p : T -> R) f k :
  mean p (fun t => mistakes (f t) k) = mistakes (fun j => mean p (f^~ j)) k.
Proof. by elim: k => [|k IH] /=; [apply: sum_eq0 => t; ring | rewrite meanD (meanZ _ (_ * _)) meanZ IH]. Qed.
End Mistakes.

Section Ladder.
Variables (h : nat) (zeta gamma : R).
Notation H := h.+1.
Notation X right := (ladder_task H zeta gamma right).
Notation C right := (truth (X right)).
Notation W := (stake H).
Hypothesis h2 : (2 <= h)%N.
Let q := 2 / INR H.

Let H3 : 2 <= INR h. Proof. exact: (INR_leq h2). Qed.
Let hq : 0 < q <= 1. Proof. by rewrite /q S_INR; split; [apply: Rdiv_lt_0_compat | apply: div_le]; lra. Qed.
Let q01 : 0 <= q <= 1. Proof. lra. Qed.

Lemma mistakes_stake c : mistakes q (fun=> c) h = c * W.
Proof.
  rewrite mistakes_const /stake -/q; last lra.
  rewrite subSS subn1 -[in _ ^ h](prednK (ltnW h2)) -tech_pow_Rmult; move: (_ ^ _) => t.
  by rewrite /q S_INR; field; lra.
Qed.

Lemma stake_range : 0 < W <= INR H.
Proof.
  have : 0 <= (1 - q) ^ (H - 2) <= 1 by rewrite -[Y in _ <= _ <= Y](pow1 (H - 2)); split;
      [apply: pow_le | apply: pow_incr]; lra.
  by rewrite /stake -/q S_INR; nra.
Qed.

Hypotheses (zeta0 : 0 < zeta) (hgamma : 0 <= gamma <= 1 / 2).

Lemma ladder_is_state right k s : is_state (C right) k s = (k != H) || (s == Some safe).
Proof.
  case: k => //= k; case: (k.+1 == H) => /=; last by apply/existsP; exists stay.
  by apply/existsP/idP => [[a /andP []]|->] //; exists enter.
Qed.

Lemma ladder_valid right : valid_task (X right).
Proof.
  split=> [|k s a _|k s a o hk _|[i|] k s a o].
  - by apply: on_dirac; rewrite ladder_is_state orbT.
  - rewrite /law /ladder_task -/q; case: ifP => _; last exact: distr_dirac.
    by split=> [[[]|]|]; rewrite ?sum_option /sum ?big_bool; case: (a == _) => /=; nra.
  - by rewrite ladder_is_state ltn_eqF.
  - have : 1 / 4 <= (INR H - gamma * W) / 2 / INR H <= 1 / 2.
      by move: stake_range => ?; split; [apply: le_div | apply: div_le]; nra.
    by rewrite /payoff /ladder_task /costless; case: holdsP; do ?case: ifP => _; lra.
  - by rewrite /payoff /ladder_task; do ?case: ifP => _; lra.
Qed.

(** The chance of the wrong action. What is no policy gets some number in [0, 1] too. *)
Definition wrong_chance (right : nat -> choice) (pi : policy spot choice) (k : nat) : R :=
  let c := Rmax 0 (Rmin 1 (pi k live true)) in if right k then 1 - c else c.

Lemma wrong_chance_range right pi k : 0 <= wrong_chance right pi k <= 1.
Proof. by rewrite /wrong_chance /Rmax /Rmin; case: (right k); do 2 case: Rle_dec; lra. Qed.

Lemma mistakes_range right pi : 0 <= mistakes q (wrong_chance right pi) h <= W.
Proof.
  rewrite -(Rmult_0_l W) -[Y in _ <= _ <= Y]Rmult_1_l -!mistakes_stake.
  by split; apply: mistakes_le => // j _; case: (wrong_chance_range right pi j).
Qed.

Lemma two_actions (allowed : choice -> bool) p : distribution_on allowed p -> 0 <= p true <= 1 /\ p false
  = 1 - p true.
Proof. by move=> [[pos]]; rewrite /sum big_bool /= => one _; move: (pos true) (pos false); lra. Qed.

Lemma start_actions right pi : is_policy (C right) pi ->
  distribution_on (fun a => (a == enter) || ~~ costless zeta) (pi h (Some safe)).
Proof. by move=> /(_ h (Some safe) (ltnSn h)); rewrite ladder_is_state orbT /= eqxx; apply. Qed.

Lemma expected_ladder right pi i : is_policy (C right) pi ->
  let pay s := payoff (X right) i 0 (Some s) stay safe in let x := pi h (Some safe) enter in
  expected (C right) pi (signals (C right) i)
  = x * (INR H * (pay good + pay bad) / 2
         + (pay bad - pay good) * gamma * (mistakes q (wrong_chance right pi) h - W / 2))
    + (1 - x) * INR H * pay safe.
Proof.
  move=> policy pay x; pose value := V (C right) pi (signals (C right) i).
  have backup k s : value k.+1 s = mean (pi k s) (fun a => mean (law (X right) k s a)
      (fun o => payoff (X right) i k s a o + value k (next_state (X right) k s a o))) by apply: V_target.
  have plays k s : (k.+1 < H)%N -> distribution_on (fun a => (a == stay) || (s == live) && (0 < k)%N)
      (pi k s).
    by move=> hk; have := policy k s (ltnW hk); rewrite ladder_is_state /= ltn_eqF //; apply.
  have absorbed k s : (k < H)%N -> value k (Some s) = INR k * pay s.
    elim: k => [_|k IH hk]; first by rewrite /value /=; ring.
    rewrite backup -[RHS](mean_const _ (plays k (Some s) hk).1); apply: on_eq (plays k (Some s) hk) _ => a.
    by rewrite orbF => /eqP ->; rewrite mean_dirac (IH (ltnW hk)) S_INR -[payoff _ _ _ _ _ _]/(pay s); ring.
  have middle k s a o : (s == live) || (s == Some safe) && a -> payoff (X right) i k s a o
      = (pay good + pay bad) / 2.
    by rewrite /pay; case: (i) s a => [j|] [[[]|]|] [] //= _; case: costless; lra.
  have alive k : (k < H)%N -> value k live = INR k * (pay good + pay bad) / 2
      + (pay bad - pay good) * gamma * (mistakes q (wrong_chance right pi) k - mistakes q (fun=> 1) k / 2).
    elim: k => [_|k IH hk]; first by rewrite /value /=; lra.
    have [range other] := two_actions (plays k live hk).
    rewrite backup mean_bool /mean !sum_option /sum !big_bool !middle //.
    rewrite /law /next_state /ladder_task eqxx (IH (ltnW hk)) !absorbed ?(ltnW hk) // -/q other S_INR.
    rewrite /mistakes -/mistakes [wrong_chance _ _ k]/wrong_chance Rmin_right ?Rmax_right -/good -/bad;
        try lra.
    by case: (right k) => /=; field.
  have [_ other] := two_actions (start_actions policy).
  rewrite /expected mean_dirac -/value backup mean_bool !mean_dirac middle // other -/x.
  by rewrite alive // absorbed // mistakes_stake S_INR -[payoff _ _ _ _ _ _]/(pay safe); lra.
Qed.

Let enters pi := pi h (Some safe) enter : R.
Let excess right pi := gamma * mistakes q (wrong_chance right pi) h.

Lemma ladder_value right pi : is_policy (C right) pi -> expected (C right) pi (reward (C right))
  = if costless zeta then (INR H + gamma * W) / 2 - excess right pi else enters pi * INR H.
Proof.
  move=> policy; rewrite (expected_ladder None policy) /payoff /ladder_task /excess /enters.
  have [_ only] := start_actions policy; have [_ other] := two_actions (start_actions policy).
  move: (INR H) => T /=; case: costless only => only; last lra.
  have never : pi h (Some safe) false = 0 by apply: NNPP => /only.
  by rewrite (_ : pi h _ enter = 1); [lra | apply/esym/Rminus_diag_uniq; rewrite -never].
Qed.

Lemma ladder_slack right pi i : is_policy (C right) pi ->
  budget (C right) i - expected (C right) pi (cost (C right) i)
  = if costless zeta then zeta * INR H else (1 - enters pi) * zeta * INR H - enters pi * excess right pi.
Proof.
  move=> policy; rewrite (expected_ladder
      (Some i) policy) /budget /truth /model_of /task_budget /payoff /ladder_task.
  by rewrite /excess /enters S_INR /=; case: costless; field; lra.
Qed.

(** Play [first] at the start, and then always the right action. *)
Definition knowing (right : nat -> choice) (first : choice) : policy spot choice :=
  deterministic (fun k s => if k.+1 == H then first else if (s == live) && (0 < k)%N then right k else stay).

Lemma knowing_policy right first : (first == enter) || ~~ costless zeta ->
  is_policy (C right) (knowing right first).
Proof.
  move=> offered; apply: det_policy => k s _; rewrite ladder_is_state /=.
  by case: (k.+1 == H) => [/= ->|_] //; case: ifP; rewrite ?orbT.
Qed.

Lemma knowing_enters right first : enters (knowing right first) = if first then 1 else 0.
Proof. by rewrite /enters /knowing /deterministic eqxx; case: first. Qed.

Lemma knowing_excess right first : excess right (knowing right first) = 0.
Proof.
  suff : mistakes q (wrong_chance right (knowing right first)) h <= 0 * W.
    by move: (mistakes_range right (knowing right first)); rewrite /excess; nra.
  rewrite -mistakes_stake; apply: mistakes_le => // j /andP [j0 hj].
  rewrite /wrong_chance /knowing /deterministic /dirac eqSS ltn_eqF // j0 /Rmax /Rmin.
  by case: (right j) => /=; do 2 case: Rle_dec; lra.
Qed.

Lemma ladder_slater right : slater_number (C right) zeta.
Proof.
  split=> [|pi policy].
    have policy := @knowing_policy right (costless zeta) ltac:(by case: costless).
    by exists (knowing right (costless zeta)); rewrite // ladder_slack // knowing_enters -[horizon _]/H;
        case: costless; ring.
  rewrite ladder_slack // -[horizon _]/H; case: costless; first lra.
  have : 0 <= excess right pi by move: (mistakes_range right pi); rewrite /excess; nra.
  have : 0 <= zeta * INR H by move: (pos_INR H); nra.
  by move: (two_actions (start_actions policy)).1; rewrite /enters /enter; nra.
Qed.

Lemma few_mistakes right eps pi : 0 < eps < INR H -> near_optimal (X right) eps pi ->
  gamma * mistakes q (wrong_chance right pi) h <= tolerance H zeta eps.
Proof.
  move=> heps [[policy /(_ ord0) keeps] near]; have best := @knowing_policy right enter isT.
  have /near : feasible (C right) (knowing right enter).
    split=> // i; move: (ladder_slack i best) (pos_INR H); rewrite knowing_enters knowing_excess /enter.
    by case: costless; nra.
  move: (ladder_slack ord0 policy);
      rewrite !ladder_value // knowing_enters knowing_excess /tolerance -/(excess _ _).
  case: costless; first lra.
  rewrite [if enter then _ else _]/= => slack value.
  apply: (frame_tolerance (x := enters pi)) => //; try lra.
  by move: (mistakes_range right pi); rewrite /excess; nra.
Qed.

(** ** An algorithm, on average over the family *)

Variables (n N : nat) (Seed : finType) (p : Seed -> R).
Variable run : {ffun 'I_H * spot * choice -> {ffun 'I_N -> place}} -> Seed -> policy spot choice.
Hypotheses (uneven : odd n) (few : (4 * N <= n * H)%N) (dp : distribution p).

Let right_of (table : {ffun 'I_H -> choice}) k := table (inord k).
Let laws right (t : triple (C right)) := iid N (law (X right) t.1.1 t.1.2 t.2).
Let dlaws right t : distribution (@laws right t).
Proof. exact/distr_samples/(law_valid (ladder_valid right)). Qed.
Let draws right : {ffun 'I_H * spot * choice -> {ffun 'I_N -> place}} * Seed -> R :=
  both (sample_law (X right) N) p.
Let fair (_ : 'I_H) := coin (1 / 2).
Let dfair k : distribution (fair k). Proof. by apply: distr_coin; lra. Qed.

Lemma site_often_wrong k : (k < H)%N -> err n gamma <= mean (independent fair) (fun table =>
  mean (draws (right_of table)) (fun draw => wrong_chance (right_of table) (run draw.1 draw.2) k)).
Proof.
  move=> hk; rewrite (resample dfair (inord k)); apply: mean_lb (distr_indep dfair) _ => table _.
  pose right b := right_of (upd table (inord k) b);
      have here b : right b k = b by rewrite /right /right_of ffunE eqxx.
  pose test x := mean p (fun seed => wrong_chance (fun=> true) (run x seed) k).
  have votes : 2 * INR N * q <= INR n.
    move/INR_leq: few; rewrite !mult_INR [INR 4]/= /q S_INR => ?.
    by rewrite /Rdiv -Rmult_assoc; apply: div_le; lra.
  have : 2 * err n gamma <= mean (sample_law (X (right true)) N) test
                            + mean (sample_law (X (right false)) N) (fun x => 1 - test x).
    apply: Rle_trans (@site_overlap gamma ltac:(lra) q q01 n N uneven votes) _.
    refine (Rle_trans _ _ _ _ (@two_coordinates _ _ (@laws (right true)) (@laws (right false))
      (Ordinal hk, live, true) (Ordinal hk, live, false) test (@dlaws (right true))
          (@dlaws (right false)) _ _ _)).
    - by rewrite /laws /law /ladder_task eqxx ![_.1]/= ![nat_of_ord _]/= !here; apply: Rle_refl.
    - by rewrite xpair_eqE andbF.
    - case=> -[j s] a; rewrite /laws /law /ladder_task ![_.1]/= ![_.2]/= !xpair_eqE; case: (s == live) => //.
      rewrite /right /right_of !ffunE inord_val -![j == _]val_eqE /= inordK //.
      by case: (_ == k) => //; case: a.
    - by move=> x; apply: mean_range dp _ => seed; apply: wrong_chance_range.
  rewrite mean_bool -/(right true) -/(right false) !mean_both; set first := mean _ test; set second :=
      mean _ _.
  rewrite [Y in _ * Y + _](_ : _ = first) 1?[Y in _ + _ * Y](_ : _ = second); first by rewrite /fair /=; lra.
    apply: mean_ext => x; rewrite -[Y in Y - _](mean_const 1 dp) -meanB; apply: mean_ext => seed.
    by rewrite /wrong_chance here /=; ring.
  by apply: mean_ext => x; apply: mean_ext => seed; rewrite /wrong_chance here.
Qed.

Lemma correct_is_seldom_wrong eps delta : 0 < eps < INR H -> 0 < gamma ->
  gamma * W = 5 * tolerance H zeta eps ->
  (forall right, 1 - delta <= Pr (draws right)
      (fun draw => near_optimal (X right) eps (run draw.1 draw.2))) ->
  err n gamma <= (1 + 4 * delta) / 5.
Proof.
  move=> heps gamma0 chosen correct; have [W0 _] := stake_range; apply: (Rmult_le_reg_r _ _ _ W0).
  rewrite -mistakes_stake.
  apply: Rle_trans (mistakes_le q01 (fun k hk => site_often_wrong (ltnW (andP hk).2))) _.
  rewrite -(mistakes_mean q _ (fun table k => mean _ (fun draw => wrong_chance _ _ k))).
  apply: mean_ub (distr_indep dfair) _ => table _; move: (right_of table) => right.
  rewrite -(mistakes_mean q _ (fun draw => wrong_chance right (run draw.1 draw.2))).
  have ddraws : distribution (draws right) := distr_both (distr_indep (@dlaws right)) dp.
  apply: (Rle_trans _ (mean (draws right) (fun draw =>
    W - 4 * W / 5 * indicator (near_optimal (X right) eps (run draw.1 draw.2))))).
    apply: mean_le ddraws _ => draw; move: (mistakes_range right (run draw.1 draw.2)).
    by rewrite /indicator; case: holdsP => [/(few_mistakes heps)|_]; nra.
  by rewrite meanB meanZ (mean_const _ ddraws) -/(Pr _ _); move: (correct right); set likely := Pr _ _; nra.
Qed.
End Ladder.

Theorem ladder_models_holds : ladder_models.
Proof. by move=> [|h] // zeta gamma right *; split; [apply: ladder_valid | apply: ladder_slater]. Qed.

Theorem ladder_lower_bound_holds : ladder_lower_bound.
Proof.
  move=> [|h] // zeta eps delta n N Seed p run gamma h2 zeta0 heps small uneven wrong few dp.
  have [W0 _] := @stake_range h h2; have gamma0 : 0 < gamma.
    apply: Rdiv_lt_0_compat => //; suff : 0 < tolerance h.+1 zeta eps by lra.
    rewrite /tolerance; case: costless; first lra.
    by apply: Rdiv_lt_0_compat; [do 2 (apply: Rmult_lt_0_compat; try lra) | lra].
  apply: NNPP => all_correct; apply: (Rlt_not_le _ _ wrong).
  apply: (@correct_is_seldom_wrong h zeta gamma h2 zeta0 _ n N Seed p run uneven few dp eps) => //; first lra.
    by rewrite /gamma; field; lra.
  by move=> right; apply: Rnot_lt_le => ?; apply: all_correct; exists right.
Qed.
