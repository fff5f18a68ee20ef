(** * Rounding one number, and rounding a distribution by largest remainders

    round_nearest_close, round_nearest_unit, round_down_close
    round_distribution_on       the result is a distribution, with no new successor
    round_distribution_close    it is within floor(k^2 / 4) / (k Q) of the old one *)
From CMDP Require Export Rounding Events.

Lemma floor_range x : floor x <= x < floor x + 1.
Proof. by have := base_Int_part x; rewrite /floor; lra. Qed.

Lemma frac_floor x : frac_part x = x - floor x. Proof. by []. Qed.

Lemma floor_ge z x : IZR z <= x -> IZR z <= floor x.
Proof.
  move=> le; apply/IZR_le/Z.lt_succ_r/lt_IZR.
  by rewrite succ_IZR; move: (floor_range x); rewrite /floor; lra.
Qed.

Lemma Int_partE z x : IZR z <= x < IZR z + 1 -> Int_part x = z.
Proof.
  move=> [/floor_ge /le_IZR le lt]; apply: Z.le_antisymm => //; apply/Z.lt_succ_r/lt_IZR.
  by rewrite succ_IZR; move: (floor_range x); rewrite /floor; lra.
Qed.

Lemma floor_nat x : 0 <= x -> exists j : nat, floor x = INR j.
Proof. by move=> /floor_ge /le_IZR ?; exists (Z.to_nat (Int_part x)); rewrite INR_IZR_INZ Z2Nat.id. Qed.

Section Numbers.
Variable Q : nat.
Hypothesis Q0 : (0 < Q)%N.
Let Qpos := INR_gt0 Q0.

Lemma round_nearest_close x : Rabs (round_nearest Q x - x) <= / (2 * INR Q).
Proof.
  rewrite /round_nearest; set units := _ + indicator _.
  have near : - (1 / 2) <= units - INR Q * x <= 1 / 2.
    move: (floor_range (INR Q * x)); rewrite /units /indicator frac_floor.
    case: holdsP => [[|[]]|/not_or_and []]; lra.
  have -> : units / INR Q - x = (units - INR Q * x) * / INR Q by field; lra.
  by rewrite Rinv_mult; move: (Rinv_0_lt_compat _ Qpos) => ?; split_Rabs; nra.
Qed.

Lemma round_nearest_unit x : 0 <= x <= 1 -> 0 <= round_nearest Q x <= 1.
Proof.
  move=> x01; rewrite /round_nearest; have [|j whole] := @floor_nat (INR Q * x); first nra.
  have := floor_range (INR Q * x); rewrite frac_floor whole => range; have j0 := pos_INR j.
  split; [apply: le_div | apply: div_le] => //; rewrite /indicator; case: holdsP => up; try nra.
  have /INR_lt/le_INR : INR j < INR Q by case: up => [|[]]; nra.
  by rewrite S_INR; lra.
Qed.

Lemma round_down_close x : x - / INR Q <= round_down Q x <= x.
Proof.
  have range := floor_range (INR Q * x); split; [apply: le_div | apply: div_le] => //; last lra.
  by rewrite Rmult_minus_distr_r Rinv_l; lra.
Qed.
End Numbers.

(** Under a strict total order, exactly r elements have fewer than r before them. *)
Lemma first_few (T : finType) (before : T -> T -> Prop) r :
  (forall t, ~ before t t) -> (forall t u w, before t u -> before u w -> before t w) ->
  (forall t u, t <> u -> before t u \/ before u t) -> (r <= #|T|)%N ->
  sum (fun t => indicator (sum (fun u => indicator (before u t)) < INR r)) = INR r.
Proof.
  move=> irrefl trans linear rT; pose earlier t := [set u | holds (before u t)].
  have proper t u : before t u -> (#|earlier t| < #|earlier u|)%N.
    move=> tu; apply/proper_card/properP; split.
      by apply/subsetP => w; rewrite !inE => /holdsP wt; apply/holdsP/(trans _ t).
    by exists t; rewrite inE; apply/holdsP.
  have small t : (#|earlier t| < #|T|)%N.
    rewrite -cardsT; apply/proper_card/properP; split; first exact: subsetT.
    by exists t; rewrite inE //; apply/holdsP.
  pose place t := Ordinal (small t); have /inj_card_bij bij : injective place.
    move=> t u [same]; apply: NNPP => /linear [] /proper; by rewrite same ltnn.
  rewrite (@sum_ext _ _ (fun t => indicator (place t < r)%N)) => [|t]; last first.
    rewrite -sum_holds; rewrite /indicator; do 2 case: holdsP => //.
    - by move=> no /INR_lt/ltP.
    - by move=> /ltP/lt_INR.
  rewrite /sum -(reindex place (P := xpredT) (F := fun i : 'I_#|T| => indicator (i < r)%N)); last first.
    by apply/onW_bij/bij; rewrite card_ord.
  rewrite -[RHS]Rmult_1_r -{2}(card_ord r) -sum_const /sum (big_ord_widen _ (fun _ => 1) rT) [RHS]big_mkcond.
  by apply: eq_bigr => i _; case: ifP => h; [rewrite indT | rewrite indF].
Qed.

Section Row.
Variables (T : finType) (Q : nat) (p : T -> R).
Hypotheses (Q0 : (0 < Q)%N) (dp : distribution p).
Let Qpos := INR_gt0 Q0.
Notation rest := (remainder Q p).

Definition goes_up t := sum (fun u => indicator (ahead Q p u t)) < sum rest.
Notation up t := (indicator (goes_up t)).

Lemma rest_range t : 0 <= rest t < 1.
Proof. by rewrite /remainder frac_floor; move: (floor_range (INR Q * p t)); lra. Qed.

Lemma roundE t : round_distribution Q p t = p t + (up t - rest t) / INR Q.
Proof. by rewrite /round_distribution -/(goes_up t) /remainder frac_floor; field; lra. Qed.

Lemma floors_nat : exists units : T -> nat, forall t, floor (INR Q * p t) = INR (units t).
Proof.
  apply: (@fin_all_exists _ _ (fun t j => floor (INR Q * p t) = INR j)) => t.
  by apply: floor_nat; move: (dp.1 t); nra.
Qed.

Lemma missing_whole : exists r : nat, sum rest = INR r.
Proof.
  have [units whole] := floors_nat; exists (Q - \sum_t units t)%N.
  have e : sum rest = INR Q - INR (\sum_t units t)%N.
    rewrite INR_sum -[INR Q in RHS]Rmult_1_r -dp.2 -sumZ -sumB.
    by apply: sum_ext => t; rewrite -whole.
  rewrite minus_INR //; apply: INR_le.
  by move: (sum_ge0 (fun t => (rest_range t).1)); change [eta rest] with rest; lra.
Qed.

Lemma ahead_trans t u w : ahead Q p t u -> ahead Q p u w -> ahead Q p t w.
Proof.
  case=> [?|[? tu]] [?|[? uw]]; try by left; lra.
  by right; split; [lra | apply: ltn_trans uw].
Qed.

(** Just the missing units are handed out. *)
Lemma sum_up : sum (fun t => up t) = sum rest.
Proof.
  rewrite /goes_up; have [r whole] := missing_whole; rewrite whole; apply: first_few.
  - by move=> t [|[_]]; [lra | rewrite ltnn].
  - exact: ahead_trans.
  - move=> t u ne; rewrite /ahead; case: (Rtotal_order (rest t) (rest u)) => [|[same|]]; try tauto.
    by case: (ltngtP (enum_rank t) (enum_rank u)) => [||/ord_inj/enum_rank_inj //]; auto.
  - apply/leP/INR_le; rewrite -whole -[INR _]Rmult_1_r -sum_const.
    by apply: sum_le => t; move: (rest_range t); lra.
Qed.

Lemma up_largest t u : goes_up t -> ~ goes_up u -> rest u <= rest t.
Proof.
  move=> tup udown; apply: Rnot_lt_le => less; apply: udown; apply: Rle_lt_trans tup.
  apply: sum_le => w; apply: ind_le (ind_ge0 _) _ => wu; rewrite indT; first lra.
  by apply: ahead_trans wu _; left.
Qed.

Lemma rest_zero t : p t = 0 -> rest t = 0.
Proof. by rewrite /remainder => ->; rewrite Rmult_0_r fp_R0. Qed.

Lemma up_needs_weight t : p t = 0 -> ~ goes_up t.
Proof.
  move=> /rest_zero zero tup; have /(sum_term t) : forall u, 0 <= up u - rest u.
    move=> u; move: (rest_range u); rewrite /indicator.
    by case: holdsP => [|/(up_largest tup)]; lra.
  by rewrite sumB sum_up (indT tup); change [eta rest] with rest; lra.
Qed.

Lemma round_units : exists units : T -> nat, forall t, round_distribution Q p t = INR (units t) / INR Q.
Proof.
  have [units whole] := floors_nat; exists (fun t => units t + holds (goes_up t))%N => t.
  by rewrite /round_distribution -/(goes_up t) whole plus_INR /indicator; case: holds.
Qed.

Lemma round_distribution_on (allowed : T -> bool) :
  (forall t, p t <> 0 -> allowed t) -> distribution_on allowed (round_distribution Q p).
Proof.
  move=> on; split; first split.
  - by have [units e] := round_units => t; rewrite e; apply: le_div => //; move: (pos_INR (units t)); lra.
  - under sum_ext do rewrite roundE /Rdiv Rmult_comm.
    by rewrite sumD sumZ sumB sum_up dp.2; change [eta rest] with rest; ring.
  - move=> t used; apply: on => zero; apply: used.
    by rewrite roundE (indF (up_needs_weight zero)) rest_zero // zero; field; lra.
Qed.

(** If r of k entries go up, those that go down lose r (k - r) / k units at most. *)
Theorem round_distribution_close k : (support_size p <= k)%N ->
  sum (fun t => Rabs (round_distribution Q p t - p t)) <= 2 * (INR (k * k %/ 4)%N / INR k / INR Q).
Proof.
  move=> few; have [r whole] := missing_whole.
  have /INR_gt0 k0 : (0 < k)%N.
    have [t /holdsP used] := distr_ex dp.
    by apply: leq_trans few; apply/card_gt0P; exists t; rewrite inE.
  pose down t := indicator (p t <> 0) - up t.
  have cases t : [\/ [/\ goes_up t, up t = 1 & down t = 0], [/\ ~ goes_up t, up t = 0 & down t = 1]
                   | [/\ rest t = 0, up t = 0 & down t = 0]].
    rewrite /down; case: (Req_dec (p t) 0) => [zero|/indT ->].
      by apply: Or33; rewrite (indF (up_needs_weight zero)) indF ?rest_zero //; split=> //; lra.
    by rewrite /indicator; case: holdsP => ?; [apply: Or31 | apply: Or32]; split=> //; lra.
  pose lost := mean down rest; pose kept := mean (fun t => up t) rest.
  have split_r : lost + kept = INR r.
    by rewrite -whole -sumD; apply: sum_ext => t; case: (cases t) => -[? -> ->]; lra.
  have kept0 : 0 <= kept by apply: sum_ge0 => t; move: (rest_range t) (ind_ge0 (goes_up t)); nra.
  have downs : sum down <= INR k - INR r.
    by rewrite sumB sum_up whole -sum_holds; move: (INR_leq few); rewrite /support_size; lra.
  have pairs : lost * INR r <= sum down * kept.
    rewrite -whole -sum_up Rmult_comm (Rmult_comm _ kept) -!sumZ; apply: sum_le => u.
    rewrite Rmult_comm (Rmult_comm kept) -!sumZ; apply: sum_le => t.
    case: (cases t) => -[tup -> _]; case: (cases u) => -[udown _ ->]; try lra.
    by move: (up_largest tup udown); lra.
  have quarter : INR r * (INR k - INR r) <= INR (k * k %/ 4)%N.
    have /ltP/lt_INR := ltn_ceil (k * k) (isT : 0 < 4)%N; rewrite !mult_INR S_INR [INR 4]/= => lt.
    have /INR_lt/ltP/ltnSE/INR_leq : INR (r * k)%N < INR (k * k %/ 4 + r * r).+1.
      by rewrite S_INR plus_INR !mult_INR; move: (pow2_ge_0 (INR k - 2 * INR r)); lra.
    by rewrite plus_INR !mult_INR; lra.
  have -> : sum (fun t => Rabs (round_distribution Q p t - p t)) =
            / INR Q * (sum (fun t => up t) - kept + lost).
    rewrite -sumB -sumD -sumZ; apply: sum_ext => t; rewrite roundE /Rdiv.
    move: (rest_range t) (Rinv_0_lt_compat _ Qpos) => ? ?.
    by case: (cases t) => -[? -> ->]; split_Rabs; nra.
  have : lost <= INR (k * k %/ 4)%N / INR k by apply: le_div => //; nra.
  by rewrite sum_up whole; move: (Rinv_0_lt_compat _ Qpos); rewrite /Rdiv; nra.
Qed.

(** The same with k / 4 for floor(k^2 / 4) / k. *)
Lemma quarter_le k : INR (k * k %/ 4)%N / INR k <= INR k / 4.
Proof.
  case: (posnP k) => [->|/INR_gt0 k0]; first by rewrite /=; lra.
  apply: div_le => //; move: (INR_leq (leq_trunc_div (k * k) 4)).
  by rewrite !mult_INR [INR 4]/=; lra.
Qed.
End Row.
