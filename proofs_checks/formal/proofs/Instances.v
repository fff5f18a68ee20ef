(** * Example 1 meets the premises of the theorems

    example1_is_valid_holds, example1_has_enough_levels_holds
    example1_sharp_holds, example1_repaired_holds, example1_sweep_holds *)
From CMDP Require Export Example1 Constants TheoremD Numbers.

Section AnySize.
Variable last : nat.
Notation X := (example1 last).
Notation C := (truth X).

Lemma example1_task : valid_task X.
Proof.
  split=> [|k s a _|k s a o|i k s a o /=].
  - by apply: on_dirac; apply/existsP; exists true.
  - by apply: distr_uniform; rewrite card_ord.
  - by case: k => [|[]] // _ _; apply/existsP; exists true.
  - by case: ifP; lra.
Qed.

Lemma example1_triples : #|triples C| = (2 * last.+1 + 2)%N.
Proof.
  apply: INR_eq; rewrite -sum_ind sum_pair sum_pair {1}/sum 2!big_ord_recl big_ord0.
  rewrite Rplus_0_r plus_INR mult_INR.
  congr Rplus.
  - rewrite (@sum_ext _ _ (fun _ => 2)) => [|s]; first by rewrite sum_const card_ord Rmult_comm.
    by rewrite /sum big_bool /= !indT ?inE.
  - rewrite {1}/sum big_ord_recl big1 => [|s _]; last by apply: sum_eq0 => a; rewrite indF ?inE.
    by rewrite /sum big_bool /= !indT ?inE //; lra.
Qed.

(** The policy that never plays [true] costs nothing. *)
Lemma example1_slack : has_slack X (1 / 4).
Proof.
  have idle : is_policy C (deterministic (fun _ _ => false)) by apply: det_policy => k s _ /existsP [].
  exists (deterministic (fun _ _ => false)) => // i.
  have free k s : V C (deterministic (fun _ _ => false)) (cost C i) k s = 0.
    elim: k s => // k IH s; rewrite V_det (mean_ext _ IH) /= andbF.
    by rewrite /mean !sum_eq0 => *; ring.
  by rewrite /expected mean_dirac free /=; lra.
Qed.

Lemma example1_targets eps delta : 0 < eps -> 0 < delta -> targets X (1 / 4) eps delta.
Proof. by split=> //; [apply: example1_task | apply: example1_slack | lra]. Qed.

Lemma example1_perturbable K v : (0 < K)%N -> 0 < v -> INR K * v <= 2 -> perturbable C K v.
Proof.
  split=> // [|i]; first exact: valid_truth example1_task.
  exact: (unit_model_of example1_task i (law_valid example1_task)).
Qed.
End AnySize.

Theorem example1_is_valid_holds : example1_is_valid.
Proof.
  move=> last; split; [exact: example1_triples | exact: example1_targets | | exact: example1_perturbable].
  split; first exact: valid_truth (example1_task last).
  by have [pi hpi slack] := example1_slack last; exists pi; split=> // i; move: (slack i) => /=; lra.
Qed.

Theorem example1_has_enough_levels_holds : example1_has_enough_levels.
Proof.
  have [K1 eK1] := @nat_named 1342177280 isT; have [K2 eK2] := @nat_named 3200000 isT.
  have K1_pos : (0 < K1)%N by apply: (@positive_nat _ 1); lra.
  have K2_pos : (0 < K2)%N by apply: (@positive_nat _ 1); lra.
  have paper : paper_K (truth (example1 3)) (1 / 10) = INR K1.
    by rewrite /paper_K card_ord card_bool eK1 /=; lra.
  exists K1, K2; split=> //; [left | right].
  - by split=> //; [apply: (valid_truth (example1_task 3)).1 | lra | right].
  - split; first by apply: example1_perturbable => //; lra.
    by rewrite example1_triples eK2; numerals; right; field.
Qed.

(** Rounding moves a value of Example 1 by 2 / Q at most. *)
Lemma example1_shift Q : 1 <= INR Q ->
  rounding_shift Q (fun k => #|is_state (truth (example1 3)) k|) (fun _ => 1) 2 <= 2 / INR Q.
Proof.
  move=> Q1; rewrite !rounding_shiftS rounding_shift0 over_stepsS over_steps0.
  have -> : #|is_state (truth (example1 3)) 1| = 4%N.
    by rewrite -[RHS]card_ord; apply: eq_card => s; apply/existsP; exists true.
  have := Rmin_r 1 (INR (4 * 4 %/ 4)%N / INR 4 / INR Q); rewrite -/(row_shift Q 4) Rinv_mult /=; lra.
Qed.

Theorem example1_sharp_holds : example1_sharp.
Proof.
  have [N eN] := @nat_named 8096217 isT; have [K eK] := @nat_named 3200000 isT.
  have [Q eQ] := @nat_named 576000 isT; exists N, K, Q => Y.
  have Q0 : (0 < Q)%N by apply: (@positive_nat _ 1); lra.
  have L_small sigma : sigma = / 1600 -> log_term (INR 1) (INR 10) 2 sigma (1 / 10) <= 8096217 / 409600.
    by move=> ->; rewrite /log_term; by_intervals.
  have met : premises (example1 3) Y (sample_law (example1 3) N) (1 / 4) (1 / 10) (1 / 10) (1 / 160).
    apply: (toolkit_premises _ _ Q0 (widest_shape (example1_task 3))) => [||_].
    - by apply: example1_targets; lra.
    - rewrite /constants_fit example1_triples [level_count _]/= [level_step _]/= [sample_size _]/= eK eN.
      rewrite -[INR (task_horizon _)]/2; split=> [||i||]; [lra | rewrite /=; lra | | |].
      + by move: (round_down_close Q0 (79 / 160)); rewrite eQ /=; lra.
      + by split; [apply/leP/INR_le; rewrite eK; numerals |]; lra.
      + split; first by apply: (@positive_nat _ 1); lra.
        by move: (L_small (3200000 * / 5120000000)); rewrite -[(2 * 4 + 2)%N]/10%N; lra.
    - by move: (@example1_shift Q); rewrite eQ /=; lra.
  split=> //; last by apply: Rle_trans (theorem_C_holds met); lra.
  rewrite /sharp_N /sharp_K /sharp_Q eqxx eN eK eQ; have := L_small (sharp_sigma 2 (1 / 4) (1 / 10)).
  by move: (log_term _ _ _ _ _) => L; rewrite /sharp_sigma /sharp_Delta; numerals => ?; split; lra.
Qed.

Theorem example1_repaired_holds : example1_repaired.
Proof.
  have [N eN] := @nat_named 31827255619077 isT; have [K eK] := @nat_named 4026531840 isT.
  have [Q eQ] := @nat_named 1638400 isT; exists N, K, Q.
  have N_large : repaired_N 4 2 2 (1 / 4) (1 / 10) (1 / 10) (10 ^ 8) <= INR N.
    by rewrite /repaired_N /repaired_delta1 eN; by_intervals.
  have K_large : repaired_K 4 2 2 (1 / 10) <= INR K by rewrite /repaired_K eK /=; lra.
  have fine : fine_enough (example1 3) Q (1 / 4) (1 / 10).
    split; first by apply: (@positive_nat _ 1); lra.
    by move: (@example1_shift Q); rewrite eQ /=; lra.
  split=> //; have -> : 9 / 10 = 1 - 1 / 10 by lra.
  by apply: repaired_theorem_1_holds; rewrite ?card_ord ?card_bool //; try apply: example1_targets; lra.
Qed.

Theorem example1_sweep_holds : example1_sweep.
Proof.
  have [N eN] := @nat_named 6895616 isT; exists N; split=> //.
  have Xvalid := example1_task 3; have N0 : (0 < N)%N by apply: (@positive_nat _ 1); lra.
  split.
  - split=> //=; try (move=> *; lra); [exact: independent_samples_are_fresh_holds | exact: example1_slack].
  - move=> x pi i k s _ _ _ _ raw used; rewrite (@V_tail _ _ used raw _ (signals raw i) pi pi) => [|j t _].
      by rewrite Rminus_diag_eq // Rabs_R0 /=; lra.
    split=> //.
    by do 2 apply: functional_extensionality => ?; rewrite /= Rminus_0_r Rmult_1_l Rmult_0_l Rplus_0_r.
  - by rewrite /sweep_log_term example1_triples card_ord [sample_size _]/= eN; by_intervals.
Qed.
