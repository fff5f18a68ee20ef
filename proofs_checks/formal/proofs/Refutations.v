(** * The refutations of Theorem 1

    coin_arms_fail      with one sample, no draw succeeds
    sure_arms_chance    the printed noise breaks the budget on 4481 of every 5120 draws
    steep_arms_fail     the margin alone loses more than eps
    and from these the statements of Theorem1.v. *)
From CMDP Require Export Bandits.

Lemma ceiling_range x : 0 <= x -> x <= INR (ceiling x) < x + 1.
Proof.
  move=> x0; have [above below] := archimed (- x).
  have : (up (- x) < 2)%Z by apply: lt_IZR; lra.
  by move=> ?; rewrite /ceiling INR_IZR_INZ Z2Nat.id ?minus_IZR; [lra | lia].
Qed.

(** To round up a number, find the integer just above it. *)
Lemma ceilingE x n : 0 <= x -> IZR n - 1 < x <= IZR n -> INR (ceiling x) = IZR n.
Proof.
  move=> /ceiling_range; rewrite INR_IZR_INZ => range near; congr IZR.
  suff : (n - 1 < Z.of_nat (ceiling x) < n + 1)%Z by lia.
  by split; apply: lt_IZR; rewrite ?minus_IZR ?plus_IZR; lra.
Qed.

Lemma ceiling_gt0 x : 0 < x -> (0 < ceiling x)%N.
Proof. by move=> x0; apply/ltP/INR_lt; move: (ceiling_range (Rlt_le _ _ x0)); rewrite [INR 0]/=; lra. Qed.

Lemma Pr_never (T : finType) (p : T -> R) (E : T -> Prop) : (forall t, ~ E t) -> Pr p E = 0.
Proof. by move=> never; apply: sum_eq0 => t; rewrite indF // Rmult_0_r. Qed.

(** ** The constants, with one state and two arms *)

Lemma coin_printed_N : printed_N 1 2 1 (1 / 20) (1 / 10) (1 / 2) = 1%N.
Proof.
  apply: INR_eq; rewrite /printed_N; have -> : / printed_delta1 1 2 1 (1 / 20) (1 / 10) (1 / 2) = 20480000.
    by rewrite /printed_delta1 /=; field.
  have positive : 0 < ln 20480000 by rewrite -ln_1; apply: ln_increasing; lra.
  have : ln 20480000 <= ln (2 ^ 25) by apply: ln_le; lra.
  have : ln 2 <= 1 by rewrite -[X in _ <= X]ln_exp; apply: ln_le; move: (exp_ineq1_le 1); lra.
  by rewrite ln_pow => [? ?|]; [apply: (@ceilingE _ 1); simpl in * | ]; lra.
Qed.

Lemma levels_gt0 H d : (0 < H)%N -> 0 < d -> 0 < printed_levels 1 2 H d.
Proof.
  move=> /INR_gt0 H0 d0; apply: Rdiv_lt_0_compat d0.
  by repeat (apply: pow_lt || apply: Rmult_lt_0_compat); rewrite //=; lra.
Qed.

(** Both noises have levels, and these are their largest values. *)
Lemma printed_noise H eps delta : (0 < H)%N -> 0 < delta -> 0 < eps -> 0 < printed_v 1 2 H eps delta /\
  INR (printed_K 1 2 H delta) * printed_v 1 2 H eps delta = eps / (10 * INR H ^ 2).
Proof.
  move=> H0 /(levels_gt0 H0)/ceiling_gt0/INR_gt0; rewrite /printed_v -/(printed_K _ _ _ _) => K0 eps0.
  move/INR_gt0: H0 => H0; split; last by field; lra.
  by apply: Rdiv_lt_0_compat eps0 _; apply: Rmult_lt_0_compat; nra.
Qed.

Lemma repaired_noise H eps delta zeta : (0 < H)%N -> 0 < delta / 3 -> 0 < zeta * eps ->
  let K := INR (ceiling (repaired_K 1 2 H delta)) in
  0 < repaired_v H zeta eps K /\ K * repaired_v H zeta eps K = zeta * eps / (1000 * INR H).
Proof.
  have -> : repaired_K 1 2 H delta = printed_levels 1 2 H (delta / 3) by rewrite /repaired_K /printed_levels pow_add /Rdiv; ring.
  move=> H0 /(levels_gt0 H0)/ceiling_gt0/INR_gt0 K0 eps0; rewrite /repaired_v; cbv zeta.
  move/INR_gt0: H0 => H0; split; last by field; lra.
  by apply: Rdiv_lt_0_compat eps0 _; nra.
Qed.

(** ** N *)

Theorem coin_arms_fail K v : 0 <= v -> INR K * v <= 1 / 200 ->
  lucky_probability coin_arms (1 / 20) (1 / 2) 1 K v = 0.
Proof.
  move=> v0 small; apply: Pr_never => -[x z] [pi opt [[hpi /(_ ord0) within] near]].
  have [|steady_policy steady_value steady_cost] := @steady_totals 1 (1 / 2) (fun side => if side then 1 else 0) (2 / 3).
    lra.
  have /near : feasible (truth coin_arms) (pulling (fun _ => 2 / 3)).
    by split=> // i; rewrite steady_cost /true_price /=; lra.
  have [-> spent] := true_totals hpi; move: within; rewrite spent steady_value sum_first /true_price /= => within enough.
  have e1 := bonus_range z ord0 true v0; have e0 := bonus_range z ord0 false v0.
  (* So the policy plays the first arm with a probability between 37/60 and 2/3. *)
  have sampled : estimated_price x ord0 = if x (ord0, tt, true) ord0 then 1 else 0.
    by rewrite /estimated_price /average sum_first /=; lra.
  case: (x _ _) sampled => sampled.
  - have [_ []] := (@one_step_feasible _ _ 1%N K v (1 / 2 - printed_margin (1 / 20) (1 / 2)) x z isT pi).1 opt.1.
    by rewrite sampled /printed_margin /=; nra.
  - have [||q []|_ /(_ _ opt)] := @one_step_optimum _ _ 1%N K v (1 / 2 - printed_margin (1 / 20) (1 / 2)) x z isT v0 _ 1; try lra.
    by rewrite /affordable sampled /printed_margin; lra.
Qed.

(** ** v *)

Section SureArms.
Variables (N K : nat) (v : R).
Hypotheses (N0 : (0 < N)%N) (K1280 : INR K = 1280) (vE : v = 1 / 256000).

(** A draw succeeds just if its two noises add up to at most 640 v. *)
Lemma sure_arms_event x (z : {ffun triple (truth sure_arms) -> 'I_K}) :
  (exists2 pi, optimal (planning_model sure_arms (unrounded N K v v (fun _ => 1 / 2 - printed_margin (1 / 20) (1 / 2))) x z) pi
     & near_optimal sure_arms (1 / 20) pi) <-> (z (ord0, tt, false) < 639 - z (ord0, tt, true))%N.
Proof.
  have v0 : 0 <= v by lra. have small : INR K * v < 1 by nra.
  set B' := _ - printed_margin _ _; have B'E : B' = 399 / 800 by rewrite /B' /printed_margin; lra.
  have := bonus_range z ord0 true v0; have := bonus_range z ord0 false v0; rewrite K1280.
  have optimum := @one_step_optimum _ _ N K v B' x z N0 v0 small; move: optimum.
  rewrite /affordable /estimated_price average_const //.
  have -> : (z (ord0, tt, false) < 639 - z (ord0, tt, true))%N <-> bonus v z ord0 true + bonus v z ord0 false <= 1 / 400.
    rewrite ltn_subRL /bonus vE; move: (nat_of_ord (z _)) (nat_of_ord (z _)) => i j.
    have last : INR 639 = 639 by rewrite INR_IZR_INZ.
    move: 639%N last => n last; rewrite !S_INR.
    by split=> [/INR_leq|?]; [| apply/leP/INR_le]; rewrite S_INR plus_INR; lra.
  move: (bonus v z _ true) (bonus v z _ false) => e1 e0 optimum range0 range1.
  have [p binds] := @quotient (B' + e0) (1 - e1 + e0) ltac:(lra).
  have p_range : 9 / 20 <= p <= 1 by split; nra.
  have [|q [_]|opt unique] := optimum p; [lra | nra |].
  split=> [[pi /unique share [[hpi /(_ ord0)]]]|noise_small].
    by rewrite (true_totals hpi).2 sum_first /true_price /= share; nra.
  exists (pulling (fun _ => p)) => //; have [|hpi value spent] := @steady_totals 1 (1 / 2) (fun _ => 1) p; first lra.
  split=> [|other [ho /(_ ord0)]]; first by split=> // i; rewrite spent /true_price /=; nra.
  have [earns spends] := @true_totals 1 (1 / 2) (fun _ => 1) _ ho.
  by rewrite [X in _ -> X - _ <= _]earns spends value /true_price /=; lra.
Qed.

Lemma count_below n c : (c <= n)%N -> sum (fun j : 'I_n => indicator (j < c)%N) = INR c.
Proof.
  move=> fits; rewrite -[RHS]Rmult_1_r -[c in RHS]card_ord -sum_const /sum (big_ord_widen _ (fun _ => 1) fits) [RHS]big_mkcond.
  by apply: eq_bigr => j _; case: ifP => below; [rewrite indT | rewrite indF].
Qed.

Lemma triangle n c : (c <= n)%N -> sum (fun i : 'I_n => INR (c - i)) = INR c * (INR c + 1) / 2.
Proof.
  elim: c n => [|c IH] n fits; first by rewrite sum_eq0 /=; [lra | ].
  case: n fits => // n /IH; rewrite /sum big_ord_recl => rest.
  by rewrite [bigop _ _ _]rest subn0 S_INR; lra.
Qed.

Theorem sure_arms_chance : lucky_probability sure_arms (1 / 20) (1 / 2) N K v = 1 - 4481 / 5120.
Proof.
  have last : INR 639 = 639 by rewrite INR_IZR_INZ.
  have fits : (639 <= K)%N by apply/leP/INR_le; rewrite last; lra.
  have samples_distr : distribution (sample_law sure_arms N).
    by apply: distr_indep => t; apply: distr_indep => _; apply: distr_coin; lra.
  rewrite /lucky_probability /Pr mean_both -[RHS](mean_const _ samples_distr); apply: mean_ext => x.
  pose lands (i j : 'I_K) := indicator (j < 639 - i)%N.
  rewrite (@mean_ext _ _ _ (fun z : {ffun triple (truth sure_arms) -> 'I_K} => lands (z (ord0, tt, true)) (z (ord0, tt, false)))).
    rewrite (@two_levels (truth sure_arms) ord0) ?(leq_trans _ fits) //.
    by rewrite (sum_ext (fun i : 'I_K => count_below (leq_trans (leq_subr i _) fits))) triangle // last K1280; lra.
  by move=> z; have := sure_arms_event x z; rewrite /lands /indicator; do 2 case: holdsP => //; tauto.
Qed.
End SureArms.

Lemma sure_arms_printed N : (0 < N)%N ->
  lucky_probability sure_arms (1 / 20) (1 / 2) N (printed_K 1 2 1 (1 / 10)) (printed_v 1 2 1 (1 / 20) (1 / 10))
  = 1 - 4481 / 5120.
Proof.
  have K : INR (printed_K 1 2 1 (1 / 10)) = 1280 by apply: ceilingE; rewrite /printed_levels /=; lra.
  by move=> N0; apply: sure_arms_chance; rewrite // /printed_v K /=; lra.
Qed.

(** ** The assumption *)

Theorem steep_arms_fail N K v : (0 < N)%N -> 0 <= v -> INR K * v <= 1 / 90000 ->
  lucky_probability steep_arms (1 / 1000) 1 N K v = 0.
Proof.
  move=> N0 v0 small; apply: Pr_never => -[x z] [pi [[hpi /(_ ord0) within] _] [_ near]].
  have [|steady_policy steady_value steady_cost] := @steady_totals 3 (1 / 50) (fun _ => 1 / 150) 1; first lra.
  have /near : feasible (truth steep_arms) (pulling (fun _ => 1)).
    by split=> // i; rewrite steady_cost /true_price /=; lra.
  have [_ spent] := @planned_totals 3 _ _ N K v (1 / 50 - printed_margin (1 / 1000) 1) x z N0 pi hpi.
  move: within; rewrite [expected _ _ _]spent steady_value (@true_totals 3 (1 / 50) (fun _ => 1 / 150) _ hpi).1.
  set planned := sum _.
  have : sum (fun k : 'I_3 => 1 / 150 * pi k tt true - 1 / 90000) <= planned.
    apply: sum_le => k; rewrite /estimated_price average_const //.
    have [share _] := @policy_shares (truth steep_arms) (fun _ _ _ => isT) pi k hpi (ltn_ord k).
    by move: (bonus_range z k true v0) (bonus_range z k false v0) => /=; nra.
  by rewrite sumB sumZ sum_const card_ord /printed_margin /=; lra.
Qed.

(** ** The statements *)

Theorem witness_probabilities_holds : witness_probabilities.
Proof.
  split; [exact: coin_printed_N | | exact: sure_arms_printed | move=> N N0].
  - have [||/Rlt_le v0 largest] := @printed_noise 1 (1 / 20) (1 / 10) isT; try lra.
    by apply: coin_arms_fail; rewrite // largest /=; lra.
  - have [||/Rlt_le v0 largest] := @printed_noise 3 (1 / 1000) (1 / 10) isT; try lra.
    by apply: steep_arms_fail; rewrite // largest /=; lra.
Qed.

(** The witnesses meet the premises. *)
Lemma one_step_premises price : (forall side, 0 <= price side <= 1) -> let X := two_arms 1 (1 / 2) price in
  [/\ in_scope X (1 / 20) (1 / 10) (1 / 2), printed_assumption X (1 / 20) (1 / 2) & repaired_assumption X (1 / 2)].
Proof. by split; [apply: two_arms_in_scope | apply: two_arms_room..]; rewrite //=; lra. Qed.

Let coin_premises := @one_step_premises (fun side => if side then 1 else 0) ltac:(by case; lra).
Let sure_premises := @one_step_premises (fun _ => 1) ltac:(by case; lra).

Theorem theorem_1_is_false_holds : theorem_1_is_false.
Proof.
  have [scope assumed _] := coin_premises; have [N1 never _ _] := witness_probabilities_holds.
  move/(_ _ _ _ _ _ _ _ scope assumed).
  by rewrite /printed_noise_delivers card_unit card_bool [task_horizon _]/= N1 never; lra.
Qed.

Theorem printed_N_is_too_small_holds : printed_N_is_too_small.
Proof.
  have [scope printed repaired] := coin_premises; move/(_ _ _ _ _ _ _ _ scope printed repaired).
  rewrite /repaired_noise_delivers card_unit card_bool [task_horizon _]/= coin_printed_N.
  have [||/Rlt_le v0 largest] := @repaired_noise 1 (1 / 20) (1 / 10) (1 / 2) isT; try lra.
  by rewrite coin_arms_fail ?largest //=; lra.
Qed.

Theorem printed_v_is_too_large_holds : printed_v_is_too_large.
Proof.
  have [scope printed repaired] := sure_premises; case/(_ _ _ _ _ _ _ _ scope printed repaired) => N N0.
  by rewrite /printed_noise_delivers card_unit card_bool [task_horizon _]/= sure_arms_printed //; lra.
Qed.

Theorem printed_assumption_is_too_weak_holds : printed_assumption_is_too_weak.
Proof.
  have scope : in_scope steep_arms (1 / 1000) (1 / 10) 1 by apply: two_arms_in_scope => // *; lra.
  have assumed : printed_assumption steep_arms (1 / 1000) 1 by apply: two_arms_room; lra.
  case/(_ _ _ _ _ _ _ _ scope assumed) => N N0.
  rewrite /printed_noise_delivers /repaired_noise_delivers card_unit card_bool [task_horizon _]/=.
  have [_ _ _ -> //] := witness_probabilities_holds.
  have [||/Rlt_le v0 largest] := @repaired_noise 3 (1 / 1000) (1 / 10) 1 isT; try lra.
  by rewrite steep_arms_fail ?largest //=; lra.
Qed.
