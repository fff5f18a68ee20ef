(** * Theorem G

    some_policy_flattered      the union bound over the P deterministic policies
    cautious_policy            the policy to compare with
    theorem_G_holds            so the LP is feasible, and its solutions succeed
    theorem_G_counted_holds    the `counted` constants fit the window
    theorem_G_toolkit_holds    and so does the toolkit's rounding *)
From CMDP Require Export LemmaG Mixtures Shift.

Lemma estimate_is_valid S A O m (X : task S A O m) N (x : samples X N) :
  valid_task X -> (0 < N)%N -> valid (estimate x).
Proof. by move=> task /(freq_laws x); apply: valid_model_of. Qed.

Section Counting.
Variables (S A O : finType) (m : nat) (X : task S A O m) (N : nat) (D : samples X N -> R) (a0 : A).
Notation H := (task_horizon X).
Notation C := (truth X).
Hypotheses (task : valid_task X) (H0 : (0 < H)%N) (N0 : (0 < N)%N) (batch : fresh_samples D).
Implicit Types x : samples X N.

(** The deterministic policies, as tables that hold [a0] where there is no state. *)
Let choices (at_ : 'I_H * S) : pred A :=
  if is_state C at_.1.+1 at_.2 then task_available X at_.1 at_.2 else eq_op^~ a0.
Let tables := [set table in family choices].

Lemma count_tables : #|tables| = policy_count X.
Proof.
  rewrite cardsE card_family foldrE big_image /policy_count [RHS]big_mkcond; apply: eq_bigr => at_ _.
  by rewrite /choices; case: ifP => // _; apply: (@eq_card1 _ a0).
Qed.

Lemma drawn_in_tables pi table : is_policy C pi -> drawn C a0 pi table <> 0 -> table \in tables.
Proof.
  move=> policy possible; rewrite inE; apply/familyP => at_.
  have : completed C a0 pi at_.1 at_.2 (table at_) <> 0.
    by move=> e; apply: possible; rewrite /drawn /independent /prod (bigD1 at_) //= e Rmult_0_l.
  rewrite -[_ \in _]/(choices at_ (table at_)) /completed /choices.
  case: ifP => [state|_]; first exact: (policy _ _ (ltn_ord _) state).2.
  by rewrite /dirac; case: ifP.
Qed.

Lemma table_policy table : table \in tables -> is_policy C (deterministic (plan a0 table)).
Proof.
  rewrite inE => /familyP allowed; apply: det_policy => k s hk state.
  by move: (allowed (Ordinal hk, s)); rewrite (planE _ _ _ hk) /choices state.
Qed.

Lemma policy_count_ge1 pi : is_policy C pi -> 1 <= INR (policy_count X).
Proof.
  move=> policy; have [table /(drawn_in_tables policy) listed] := distr_ex (distr_drawn a0 policy).
  by rewrite -count_tables; apply/INR_ge1/card_gt0P; exists table.
Qed.

(** By how much the estimate flatters a policy: it overstates the reward, or understates a cost. *)
Definition better (i : option 'I_m) : R := if i is None then 1 else -1.
Definition flattery x pi i := better i * estimation_error x pi (payoff X i).

Lemma flattery_eq x pi i :
  flattery x pi i = better i * (expected (estimate x) pi (signals (estimate x) i) - expected C pi
      (signals C i)).
Proof. by case: i. Qed.

Lemma some_policy_flattered L e : 0 <= L -> error_radius X N L <= e ->
  Pr D (fun x => exists pi i, is_policy C pi /\ e < flattery x pi i) <= INR (policy_count X) *
      (INR m + 1) * exp (- L).
Proof.
  move=> L0 far; rewrite -S_INR -mult_INR -count_tables.
  have -> : (#|tables| * m.+1)%coq_nat
      = #|setX tables [set: option 'I_m]| by rewrite cardsX cardsT card_option card_ord.
  apply: (union_bound batch.1 (F := fun j x => e < flattery x (deterministic (plan a0 j.1)) j.2)); last first.
    case=> table i /setXP [/table_policy policy _]; apply: beyond_radius => //; first exact: payoff_valid.
    by rewrite /better /=; case: i => *; lra.
  move=> x [pi [i [policy flattered]]]; apply: NNPP => none; apply: (Rlt_not_le _ _ flattered).
  rewrite /flattery /estimation_error (expected_mixture a0 _ (estimate_is_valid x task N0) policy).
  rewrite (expected_mixture a0 _ (valid_truth task) policy) -meanB -meanZ.
  apply: mean_ub (distr_drawn a0 policy) _ => table /(drawn_in_tables policy) listed.
  by apply: Rnot_lt_le => ?; apply: none; exists (table, i); rewrite // in_setX listed inE.
Qed.

Lemma one_policy_slighted pi L e : is_policy C pi -> 0 <= L -> error_radius X N L <= e ->
  Pr D (fun x => exists i, e < - flattery x pi i) <= (INR m + 1) * exp (- L).
Proof.
  move=> policy L0 far; apply: Rle_trans
      (union_sum batch.1 (F := fun i x => e < - better i * estimation_error x pi (payoff X i)) _) _.
    by move=> x [i]; rewrite /flattery; exists i; lra.
  rewrite -S_INR -[in m.+1](card_ord m) -card_option -sum_const; apply: sum_le => i.
  by apply: beyond_radius => //; [apply: payoff_valid | rewrite /better; case: i => *; lra].
Qed.
End Counting.

(** Mix an optimal policy with one that has slack, giving the second the share t. *)
Lemma cautious_policy (S A : finType) m (C : cmdp S A m) safe slack t : valid C ->
  in_unit_range C (reward C) ->
  is_policy C safe -> (forall i, expected C safe (cost C i) <= budget C i - slack) -> 0 <= slack ->
      0 <= t <= 1 ->
  exists pi, [/\ is_policy C pi, forall i, expected C pi (cost C i) <= budget C i - t * slack
    & forall other, feasible C other -> expected C other (reward C) - t * INR (horizon C)
        <= expected C pi (reward C)].
Proof.
  move=> Cvalid range policy spare slack0 ht.
  have [|top [[top_policy keeps] greatest]] := @optimum_attained _ _ _ C safe Cvalid.
    by split=> // i; move: (spare i); lra.
  have [pi ? mix] := policies_mix Cvalid ht policy top_policy.
  exists pi; split=> // [i|other /greatest]; rewrite mix; first by move: (spare i) (keeps i); nra.
  by move: (expected_range Cvalid policy range) (expected_range Cvalid top_policy range); nra.
Qed.

Theorem theorem_G_holds : theorem_G.
Proof.
  move=> S A O m X N D zeta eps delta rho e0 e T L0.
  move=> [task N0 batch [zeta0 heps hdelta] [safe policy spare]] small large room.
  set H := INR (task_horizon X) in heps spare.
  have H0 : (0 < task_horizon X)%N by move: heps; rewrite /H; case: (task_horizon X) => //=; lra.
  have Cvalid := valid_truth task; have [a0] := some_action Cvalid H0.
  have [t share] : exists t, eps = t * ((1 + zeta) * H) by apply: quotient; nra.
  have ht : 0 <= t <= 1 by move: heps; rewrite share => ?; have : 0 < (1 + zeta) * H; nra.
  have T_eq : T = t * (zeta * H) by rewrite /T /leeway share; field; lra.
  have [||comparator [comparator_policy cheap good]] := cautious_policy (t := t) Cvalid _ policy spare _ ht;
      [|nra|].
    by move=> k s a hk _; apply: mean_range (law_valid task s a hk) (payoff_valid task None k s a).
  have m0 := pos_INR m; have P1 := policy_count_ge1 a0 policy.
  have odds : 1 <= 2 * (INR m + 1) / delta by apply: le_div; lra.
  have [L_pos lnP] : 0 <= L0 /\ 0 <= ln (INR (policy_count X)) by rewrite -ln_1; split; apply: ln_le; lra.
  have half : (INR m + 1) * exp (- L0) = delta / 2 by rewrite exp_Ropp exp_ln; [field|]; lra.
  apply: (Pr_unless batch.1 (bad := fun x => (exists i, e0 < - flattery x comparator i)
    \/ exists pi i, is_policy (truth X) pi /\ e < flattery x pi i)).
    apply: Rle_trans (Pr_or batch.1 (fun _ => id)) _.
    apply: Rle_trans (Rplus_le_compat _ _ _ _
        (one_policy_slighted task H0 N0 batch comparator_policy L_pos small)
      (some_policy_flattered a0 task H0 N0 batch (Rplus_le_le_0_compat _ _ L_pos lnP) large)) _.
    rewrite Ropp_plus_distr exp_plus (exp_Ropp (ln (INR _))) (exp_ln (INR _)); last lra.
    by rewrite [X in _ + X](_ : _ = (INR m + 1) * exp (- L0)); [|field]; lra.
  move=> x _ fine LP [same_horizon same_actions LPvalid close] window.
  have same_policies pi : is_policy LP pi
      = is_policy (truth X) pi by rewrite /is_policy /is_state same_horizon same_actions.
  pose gain pi i := better i * (expected LP pi (signals LP i) - expected (truth X) pi (signals (truth X) i)).
  have near pi i : is_policy (truth X) pi -> - rho <= gain pi i - flattery x pi i <= rho.
    by move=> /(close pi i); rewrite flattery_eq /gain /Rabs; case: Rcase_abs; case: i => [i|];
        rewrite /better; lra.
  have not_slighted i : - (e0 + rho) <= gain comparator i.
    by move: (near _ i comparator_policy) => ?; apply: Rnot_lt_le => ?; apply: fine; left; exists i; lra.
  have not_flattered pi i : is_policy (truth X) pi -> gain pi i <= e + rho.
    move=> hpi; move: (near _ i hpi) => ?; apply: Rnot_lt_le => ?; apply: fine; right.
    by exists pi, i; split=> //; lra.
  have comparator_fits : feasible LP comparator.
    split=> [|i]; first by rewrite same_policies.
    by move: (not_slighted (Some i)) (cheap i) (window i);
        rewrite /gain /better /signals -[budget (truth X)]/(task_budget X); lra.
  split=> [|pi [[hpi keeps] /(_ _ comparator_fits) beats]]; first exact: optimum_attained comparator_fits.
  rewrite same_policies in hpi; split; first split=> // i.
    by move: (not_flattered _ (Some i) hpi) (keeps i) (window i);
        rewrite /gain /better /signals -[budget (truth X)]/(task_budget X); lra.
  move=> other /good; move: (not_flattered _ None hpi) (not_slighted None).
  by rewrite /gain /better /signals -[INR (horizon _)]/H; lra.
Qed.

Lemma radii_fit H n T a b : 0 < n -> 0 < T -> 0 < a -> 0 < b ->
  H ^ 2 * (sqrt a + sqrt b) ^ 2 / (2 * T ^ 2) <= n ->
      H * sqrt (a / (2 * n)) <= sqrt a / (sqrt a + sqrt b) * T.
Proof.
  move=> n0 T0 /sqrt_lt_R0 a0 /sqrt_lt_R0 b0; rewrite sqrt_div_alt; last lra.
  move: (@sqrt_lt_R0 (2 * n) ltac:(lra)) (@sqrt_sqrt (2 * n) ltac:(lra)) a0 b0.
  move: (sqrt (2 * n)) (sqrt a) (sqrt b) => r x y r0 rr x0 y0 /(Rmult_le_compat_r (2 * T ^ 2) _ _ ltac:(nra)).
  rewrite Rmult_assoc Rinv_l => [large|]; last nra.
  rewrite (_ : H * (x / r) = x / (x + y) * (H * (x + y) / r)); last by field; lra.
  apply: Rmult_le_compat_l; first by apply: le_div; lra.
  by apply: div_le => //; apply: Rsqr_incr_0_var; rewrite /Rsqr; nra.
Qed.

Theorem theorem_G_counted_holds : theorem_G_counted.
Proof.
  move=> S A O m X N D zeta eps delta T e premises large.
  have [task /INR_gt0 n0 batch [zeta0 heps hdelta] [safe policy _]] := premises.
  have T0 : 0 < 97 / 100 * T by apply: Rmult_lt_0_compat; [|apply: Rdiv_lt_0_compat]; nra.
  have H0 : (0 < task_horizon X)%N by case: (task_horizon X) heps => //=; lra.
  have [a0] := some_action (valid_truth task) H0; have := ln_le Rlt_0_1 (policy_count_ge1 a0 policy).
  have : 2 <= 2 * (INR m + 1) / delta by apply: le_div; move: (pos_INR m); lra.
  move=> /(ln_le Rlt_0_2); rewrite -/(counted_log m delta) ln_1 => L_large lnP.
  have L0 : 0 < counted_log m delta by move: ln_lt_2; lra.
  have L1 := Rplus_lt_le_0_compat _ _ L0 lnP.
  apply: Rle_trans (theorem_G_holds (rho := T / 100) (e0 := 97 / 100 * T - e) (e := e) premises _ _ _) _.
  - apply: Rle_trans (radii_fit n0 T0 L0 L1 _) _; first by rewrite (Rplus_comm (sqrt _)).
    by rewrite /e /counted_share; right; field; move: (sqrt_lt_R0 _ L0) (sqrt_lt_R0 _ L1); lra.
  - exact: radii_fit.
  - by rewrite -/T; lra.
  apply: (Pr_sub batch.1) => x succeeds LP close window; apply: succeeds close _ => i.
  by move: (window i); rewrite -/T; lra.
Qed.

(** The toolkit's rounded estimate stands in for the raw one. *)
Lemma rounded_stands_in S A O m (X : task S A O m) flipped Q N B' (x : samples X N) z rho :
  valid_task X -> (0 < N)%N -> (0 < Q)%N ->
  rounding_shift Q (fun k => #|is_state (truth X) k|) (fun=> 1) (task_horizon X) <= rho ->
  stands_in x rho (planning_model X (toolkit_learner flipped Q N 1 0 0 B') x z).
Proof.
  move=> task N0 Q0 small; have [formed starts] := estimate_is_valid x task N0; split=> // [|pi i policy].
    split=> //; apply: smooth_well_formed => [k s a hk ha|]; last by rewrite /=; lra.
    by have [? ?] := formed k s a hk ha; apply: round_distribution_on.
  apply: on_near starts _ => s state; set LP := planning_model _ _ _ _.
  have := @rounding_bound_holds _ _ (estimate x) (signals (estimate x) i) (signals LP i) Q 0
    (fun k => #|is_state (truth X) k|) (fun=> 0) (fun=> 1) formed Q0 ltac:(lra)
        (fun=> conj Rle_0_1 (Rle_refl 1)).
  move=> bound; apply: Rle_trans (bound _ pi _ s policy (leqnn _) state) _;
      last by rewrite -[horizon _]/(task_horizon X); lra.
  move=> k t a hk ha; split.
  - by move=> _; apply/subset_leq_card/subsetP => u; rewrite inE => /holdsP /(formed k t a hk ha).2.
  - by rewrite Rplus_0_l; apply: (unit_model_of task i (freq_laws x N0)).
  have -> : signals LP i k t a = round_payoff (@toolkit_learner S m flipped Q N 1 0 0 B') i
      (signals (estimate x) i k t a).
    by case: i {bound} => [i|]; rewrite /= /noise; case: insub => *; ring.
  move: (signals _ _ _ _ _) => y /=; case: (flipped i); last exact: round_nearest_close.
  by move: (round_nearest_close Q0 (1 - y)) => ?; split_Rabs; lra.
Qed.

Theorem theorem_G_toolkit_holds : theorem_G_toolkit.
Proof.
  move=> S A O m X flipped Q N B' zeta eps delta T e.
  move=> [task slack hzeta eps0 delta0] epsH delta1 [Q0 fine] N0 large window.
  have batch := independent_samples_are_fresh_holds N task.
  have half : 0 < zeta * eps / 2 <= T by split; [|apply: le_div]; move: (Rmult_lt_0_compat _ _ hzeta.1 eps0);
      nra.
  have theta0 := Rinv_0_lt_compat _ (INR_gt0 Q0).
  apply: Rle_trans (@theorem_G_counted_holds _ _ _ _ X N (sample_law X N) zeta eps delta _ large) _.
    by split=> //; split; lra.
  rewrite /success_probability /Pr mean_both; apply: (mean_le batch.1) => x.
  apply: mean_lb => [|z _]; first by apply: distr_indep => _; apply: distr_uniform; rewrite card_ord.
  apply: ind_le (ind_ge0 _) _ => all_succeed; rewrite indT; first lra.
  apply: all_succeed => [|i]; first by apply: rounded_stands_in => //; rewrite -/T; lra.
  have : 0 <= rounding_shift Q (fun k => #|is_state (truth X) k|) (fun=> 1) (task_horizon X).
    apply: sum_ge0 => k; apply: Rplus_le_le_0_compat; first by rewrite Rinv_mult; lra.
    apply: Rmult_le_pos; last by apply: sum_ge0 => _; lra.
    apply: Rmin_glb; first lra.
    apply: Rmult_le_pos (Rlt_le _ _ theta0); apply: Rmult_le_pos (pos_INR _) _.
    by case: (pos_INR #|is_state (truth X) k|) => [/Rinv_0_lt_compat|<-]; rewrite ?Rinv_0; lra.
  by move: (window i) (round_down_close Q0 (B' i)); rewrite -/T -/e [budget _ _]/=; lra.
Qed.
