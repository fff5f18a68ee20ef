(** * The toolkit's rounding and constants meet the premises of Theorem C

    theorem_C_toolkit_holds, theorem_C_unrounded_holds
    theorem_C_sharp_holds, sharp_K_suffices_holds
    repaired_theorem_1_general_holds, repaired_theorem_1_holds *)
From CMDP Require Export Toolkit TheoremC Chain Shift.

Section Runs.
Variables (S A O : finType) (m : nat) (X : task S A O m).
Notation h := (task_horizon X).
Notation H := (INR h).
Notation C := (truth X).

(** The premises for independent samples, with rho bounded from each state of the first step. *)
Lemma run_premises Y zeta eps delta Delta :
  targets X zeta eps delta -> constants_fit X Y zeta eps delta Delta ->
  (forall k p, distribution_on (is_state C k) p -> distribution_on (is_state C k) (round_row Y p)) ->
  (forall i y, 0 <= y <= 1 -> 0 <= round_payoff Y i y <= 1) ->
  (forall x pi i s, sample_law X (sample_size Y) x <> 0 -> is_policy C pi -> is_state C h s ->
     Rabs (V (prepared Y (estimate x)) pi (fun k s a => round_payoff Y i (signals (estimate x) i k s a)) h s
           - V (estimate x) pi (signals (estimate x) i) h s) <= Delta / 15) ->
  premises X Y (sample_law X (sample_size Y)) zeta eps delta Delta.
Proof.
  move=> [Xvalid slack zeta01 _ delta0] [[epsH DeltaR] alphaR budgets [nK sigmaR] [N0 large]] rows payoffs rho.
  split=> //; [by split=> //; [apply: independent_samples_are_fresh_holds | lra] | lra |].
  move=> x pi i possible hpi; apply: on_near (start_valid Xvalid) _ => s /(rho x pi i s possible hpi).
  by case: i.
Qed.

(** Every task has the widest shape. *)
Lemma widest_shape : valid_task X -> has_shape X (fun k => #|is_state C k|) (fun _ _ => 1).
Proof.
  move=> Xvalid; split=> [k s a /andP [_ hk] ha|].
    by apply/subset_leq_card/subsetP => t; rewrite inE => /holdsP /((valid_truth Xvalid).1 k s a hk ha).2.
  by exists (fun _ _ => 0) => i k; split=> [|s a o _ _]; [|move: (payoff_valid Xvalid i k s a o)]; lra.
Qed.
End Runs.

Lemma toolkit_premises (S A O : finType) m (X : task S A O m) flipped Q N K v alpha B'
    zeta eps delta Delta successors spread :
  let Y := toolkit_learner flipped Q N K v alpha B' in let H := INR (task_horizon X) in
  targets X zeta eps delta -> constants_fit X Y zeta eps delta Delta ->
  (0 < Q)%N -> has_shape X successors spread ->
  (forall i, rounding_shift Q successors (spread i) (task_horizon X) + alpha * H * (H - 1) / 2 <= Delta / 15) ->
  premises X Y (sample_law X N) zeta eps delta Delta.
Proof.
  move=> Y H goals fit Q0 [few [least within]] rho; have [Xvalid _ _ _ _] := goals.
  have [_ /= alphaR _ _ [N0 _]] := fit; apply: (run_premises goals fit).
  - by move=> k p [dp on]; apply: round_distribution_on.
  - move=> i y y01 /=; case: (flipped i); last exact: round_nearest_unit.
    by move: (@round_nearest_unit Q Q0 (1 - y)); lra.
  move=> x pi i s possible hpi hs; have laws := freq_laws x N0; apply: Rle_trans (rho i).
  apply: (@rounding_bound_holds _ _ (estimate x) _ _ Q alpha successors (least i) (spread i)) => //.
  - exact: (valid_model_of Xvalid laws).1.
  - lra.
  - by move=> k; case: (within i k).
  move=> k u a hk ha; split.
  - (* An estimate has no successor that the truth lacks. *)
    move=> k0; apply: leq_trans (few k u a _ ha); last exact/andP.
    apply/subset_leq_card/subsetP => t; rewrite !inE => /holdsP /reached [o /(freq_possible possible) seen ->].
    have [law0 _] := law_valid Xvalid u a hk; apply/holdsP/Rgt_not_eq.
    apply: Rlt_le_trans (sum_term o (fun o' => Rmult_le_pos _ _ (law0 o') ((distr_dirac _).1 _))).
    by rewrite /dirac eqxx; move: (law0 o); lra.
  - by rewrite signals_of; apply: mean_range (laws k u a hk) _ => o; apply: (within i k).2.
  - move: (signals _ _ _ _ _) => y /=; case: (flipped i); last exact: round_nearest_close.
    by move: (round_nearest_close Q0 (1 - y)) => ?; split_Rabs; lra.
Qed.

Theorem theorem_C_toolkit_holds : theorem_C_toolkit.
Proof.
  move=> S A O m X flipped Q N K v alpha B' zeta eps delta Delta successors spread Y H goals fit Q0 shape rho.
  exact: theorem_C_holds (toolkit_premises goals fit Q0 shape rho).
Qed.

Theorem theorem_C_unrounded_holds : theorem_C_unrounded.
Proof.
  move=> S A O m X N K v alpha B' zeta eps delta Delta Y H goals fit rho; have [Xvalid _ _ _ _] := goals.
  have [_ /= alphaR _ _ [N0 _]] := fit; apply: theorem_C_holds (run_premises goals fit _ _ _) => // x pi i s _ hpi hs.
  have laws := freq_laws x N0; have [Mwf _] := valid_model_of Xvalid laws.
  apply: Rle_trans (@V_shift _ _ (estimate x) _ _ id alpha 0 (fun _ => 0) (fun _ => 0) (fun _ => 1) pi
                      Mwf hpi _ _ _ _ s (leqnn _) hs) _; [lra | by move=> _; lra | |].
  - move=> k u a hk ha; split; [exact: Mwf | | by move: (unit_model_of Xvalid i laws hk ha); rewrite Rplus_0_l |].
      by move=> _; rewrite sum_eq0 => [|t]; [lra | rewrite Rminus_diag_eq // Rabs_R0].
    by rewrite Rminus_diag_eq // Rabs_R0; right.
  - by rewrite [over_steps _ _]sum_eq0 => [|j]; [rewrite Rplus_0_l | ring].
Qed.

(** Each step has a state, and each state an action. *)
Section Sizes.
Variables (S A : finType) (m : nat) (C : cmdp S A m).
Hypothesis Cvalid : valid C.

Lemma states_exist k : (k <= horizon C)%N -> exists s, is_state C k s.
Proof.
  move=> /subnKC; move: (horizon C - k)%N => before; elim: before k => [|before IH] k.
    by rewrite addn0 => ->; apply: on_ex Cvalid.2.
  rewrite addnS -addSn => e; have hk : (k < horizon C)%N by rewrite -e leq_addr.
  by have [s /existsP [a /(Cvalid.1 _ _ _ hk) /on_ex]] := IH _ e.
Qed.

Lemma horizon_le_triples : (horizon C <= #|triples C|)%N.
Proof.
  apply: leq_trans (leq_imset_card (fun t : triple C => t.1.1) _).
  rewrite -{1}(card_ord (horizon C)); apply/subset_leq_card/subsetP => k _.
  by have [s /existsP [a ha]] := states_exist (ltn_ord k); apply/imsetP; exists (k, s, a); rewrite ?inE.
Qed.

Lemma states_le_triples k : (0 < k <= horizon C)%N -> (#|is_state C k| <= #|triples C|)%N.
Proof.
  case: k => // k /= hk; apply: leq_trans (leq_imset_card (fun t : triple C => t.1.2) _).
  by apply/subset_leq_card/subsetP => s /existsP [a ha]; apply/imsetP; exists (Ordinal hk, s, a); rewrite ?inE.
Qed.

Lemma widest_shift Q : (0 < Q)%N -> (0 < horizon C)%N ->
  rounding_shift Q (fun k => #|is_state C k|) (fun _ => 1) (horizon C)
  <= INR #|triples C| * INR (horizon C) ^ 2 / INR Q.
Proof.
  move=> /INR_gt0 /Rinv_0_lt_compat theta0 H0; have /INR_ge1 n1 := triples_gt0 Cvalid H0.
  have H1 := INR_ge1 H0; set n := INR #|triples C| in n1 *; set H := INR (horizon C) in H1 *.
  apply: (Rle_trans _ (H * (n * H * / INR Q))); last by right; rewrite /Rdiv; ring.
  apply: (@over_steps_le (fun k => / (2 * INR Q) + row_shift Q #|is_state C k| * sum (fun _ : 'I_k => 1))) => k hk.
  rewrite sum_const card_ord Rmult_1_r Rinv_mult; have nH : 1 <= n * H by nra.
  case: (posnP k) => [->|k0]; first by rewrite [INR 0]/=; nra.
  have tau : row_shift Q #|is_state C k| <= n / 4 * / INR Q.
    apply: Rle_trans (Rmin_r _ _) (Rmult_le_compat_r _ _ _ (Rlt_le _ _ theta0) _).
    have /INR_leq : (#|is_state C k| <= #|triples C|)%N by apply: states_le_triples; rewrite k0 ltnW.
    by move: (quarter_le #|is_state C k|); rewrite -/n; lra.
  move: (Rmult_le_compat_r _ _ _ (pos_INR k) tau) (INR_leq (ltnW hk)); rewrite -/H.
  have : 0 < n * / INR Q by nra.
  by nra.
Qed.
End Sizes.

Lemma ln_gt0 x : 1 < x -> 0 < ln x.
Proof. by rewrite -ln_1; apply: ln_increasing; lra. Qed.

Lemma log_term_gt0 m n H sigma delta : 0 <= m -> 1 <= n -> 0 < sigma <= H -> 0 < delta <= 1 ->
  0 < log_term m n H sigma delta.
Proof.
  move=> m0 n1 sigmaR deltaR; rewrite /log_term.
  have : 0 < ln (6 * (m + 1) * n / delta) by apply/ln_gt0/(Rlt_le_trans _ 2)/le_div; nra.
  have : 0 < ln (10 * n * H / sigma) by apply/ln_gt0/(Rlt_le_trans _ 2)/le_div; nra.
  by nra.
Qed.

Lemma positive_nat j x : 0 < x -> x <= INR j -> (0 < j)%N.
Proof. by case: j => //= ? ?; lra. Qed.

(** ** The sharp constants *)
Lemma sharp_sizes (S A : finType) m (C : cmdp S A m) zeta eps : valid C ->
  let H := INR (horizon C) in 0 < zeta <= 1 -> 0 < eps <= H ->
  [/\ (0 < horizon C)%N, 1 <= INR #|triples C|, 0 < sharp_Delta zeta eps <= H / 4
    & 0 < sharp_sigma H zeta eps <= 1].
Proof.
  move=> Cvalid H zeta01 [eps0 epsH]; have H0 := positive_nat eps0 epsH.
  have DeltaR : 0 < sharp_Delta zeta eps <= H / 4 by rewrite /sharp_Delta; nra.
  split=> //; first exact/INR_ge1/triples_gt0.
  by split; [apply: Rdiv_lt_0_compat | apply: div_le]; lra.
Qed.

Theorem theorem_C_sharp_holds : theorem_C_sharp.
Proof.
  move=> S A O m X flipped Q N K zeta eps delta n H goals epsH delta1 nK N_large Q_large.
  have [Xvalid _ zeta01 eps0 delta0] := goals; have Cvalid := valid_truth Xvalid.
  have [H0] := sharp_sizes Cvalid zeta01 (conj eps0 epsH); rewrite -/n -[INR (horizon _)]/H => n1 DeltaR sigmaR.
  have H1 : 1 <= H := INR_ge1 H0; have K1 : 1 <= INR K by move: (INR_leq nK); lra.
  set Delta := sharp_Delta zeta eps in DeltaR *; have square : H <= H ^ 2 by nra.
  have nH : 1 <= INR n * H ^ 2 by nra.
  have Q0 : (0 < Q)%N by apply: positive_nat Q_large; apply: Rdiv_lt_0_compat; rewrite -/Delta; lra.
  have Qpos := INR_gt0 Q0; have theta0 := Rinv_0_lt_compat _ Qpos.
  have fine : INR n * H ^ 2 / INR Q <= Delta / 90.
    apply: div_le => //; apply: Rle_trans (Rmult_le_compat_l _ _ _ _ Q_large); last lra.
    by right; rewrite /sharp_Q -/Delta; field; lra.
  have ealpha : sharp_alpha H zeta eps * (15 * H ^ 2) = Delta by rewrite /sharp_alpha -/Delta; field; lra.
  have alphaR : 0 < sharp_alpha H zeta eps <= 1 by split; nra.
  apply: (theorem_C_toolkit_holds (Delta := Delta) goals _ Q0 (widest_shape Xvalid)) => [|_].
  - rewrite /constants_fit [level_count _]/= [level_step _]/= -/H -/n.
    have -> : INR K * (sharp_sigma H zeta eps / INR K) = sharp_sigma H zeta eps by field; lra.
    split=> //; [by split=> //; split; [lra | right] | | by split=> //; split; [lra | right] |].
    + by move=> i /=; move: (round_down_close Q0 (task_budget X i - Delta)) fine; rewrite /Rdiv; nra.
    + split=> //; apply: positive_nat N_large; apply: Rdiv_lt_0_compat; last by rewrite -/Delta; nra.
      by apply/Rmult_lt_0_compat/log_term_gt0; [nra | apply: pos_INR | lra..].
  - by move: (widest_shift Cvalid Q0 H0); rewrite [horizon _]/= -/n -/H; nra.
Qed.

Theorem sharp_K_suffices_holds : sharp_K_suffices.
Proof.
  move=> S A m C K zeta eps delta n H Cvalid unit zeta01 epsR deltaR.
  have [H0] := sharp_sizes Cvalid zeta01 epsR; rewrite /sharp_K -/n -/H => n1 _.
  have H1 : 1 <= H := INR_ge1 H0; move: (sharp_sigma _ _ _) => sigma sigmaR large.
  have nK : INR n <= INR K.
    apply: Rle_trans large; case: ifP => _; last exact: Rmax_l.
    have : 0 < sigma * delta <= 1 by nra.
    have : INR n <= INR n ^ 2 by nra.
    by move=> ? ?; apply: le_div; nra.
  have esigma : INR K * (sigma / INR K) = sigma by field; lra.
  have ok : perturbable C K (sigma / INR K).
    by split=> //; [apply: positive_nat nK | apply: Rdiv_lt_0_compat | rewrite esigma -/H]; lra.
  split; first exact/leP/INR_le.
  case: eqP large => [m1|_] large.
    by subst m; apply: ties_rare; [lra | right; rewrite esigma].
  apply: Rle_trans (theorem_A_holds ok).1 _; rewrite esigma; apply: div_le; first lra.
  apply: Rle_trans (Rmult_le_compat_l _ _ _ (pos_INR _) (Rmin_l _ _)) _.
  apply: Rle_trans (Rmult_le_compat_l _ _ _ _ (Rle_trans _ _ _ (Rmax_r _ _) large)); last lra.
  by right; rewrite -/n -/H; field; lra.
Qed.

(** ** The repaired constants *)

(** Each of the m + 1 logarithms in L is at most ln(1 / delta1). *)
Lemma repaired_log S A H n m zeta eps delta : 1 <= S -> 1 <= A -> 1 <= H -> 1 <= n <= S * A * H ->
  0 <= m <= 6399 -> 0 < zeta <= 1 -> 0 < eps <= 1 -> 0 < delta <= 1 ->
  log_term m n H (zeta * eps / (1000 * H)) delta
  <= (m + 1) * ln (/ (eps * (delta / 3) * zeta ^ 2 / (12800 * S ^ 2 * A * H ^ 5))).
Proof.
  move=> S1 A1 H1 nR mR zetaR epsR deltaR; pose u := / (zeta * eps); pose w := / delta.
  have inverse x : 0 < x <= 1 -> 1 <= / x by move=> xR; rewrite -Rinv_1; apply: Rinv_le_contravar; lra.
  have u1 : 1 <= u by apply: inverse; nra.
  have w1 : 1 <= w by apply: inverse.
  have grow x y : 1 <= x -> 1 <= y -> 1 <= x * y by nra.
  have H2 := pow_R1_Rle _ 2 H1; set big := / (eps * _ * _ / _).
  have room : 38400 * n * (H ^ 2 * u) * w <= big.
    have -> : big = 38400 * (S * A * H * (S * H ^ 2 * / zeta)) * (H ^ 2 * u) * w by rewrite /big /u /w; field; lra.
    apply/Rmult_le_compat_r/Rmult_le_compat_r; [lra | nra |].
    by move: (grow _ _ (grow _ _ S1 H2) (inverse _ zetaR)); nra.
  have Hu := grow _ _ H2 u1; have nw := grow _ _ nR.1 w1; have nHu := grow _ _ nR.1 Hu.
  have : ln (6 * (m + 1) * n / delta) <= ln big.
    by rewrite /Rdiv -/w; apply: ln_le; move: (H ^ 2 * u) Hu room => ? ? ?; nra.
  have : ln (10 * n * H / (zeta * eps / (1000 * H))) <= ln big.
    have -> : 10 * n * H / (zeta * eps / (1000 * H)) = 10000 * (n * (H ^ 2 * u)) by rewrite /u; field; lra.
    by apply: ln_le; move: (H ^ 2 * u) nHu room => ? ? ?; nra.
  by rewrite /log_term; nra.
Qed.

Lemma names_exist (S A : finType) (M : mdp S A) : (0 < #|triples M|)%N -> 1 <= INR #|S| /\ 1 <= INR #|A|.
Proof. by case/card_gt0P => -[[_ s] a] _; split; apply/INR_ge1/card_gt0P; [exists s | exists a]. Qed.

Theorem repaired_theorem_1_general_holds : repaired_theorem_1_general.
Proof.
  move=> S A O m X flipped Q N K factor zeta eps delta goals eps1 delta1 H0 [Q0 fine] few enough nK large.
  have [Xvalid _ zeta01 eps0 delta0] := goals; have Cvalid := valid_truth Xvalid.
  have n0 := triples_gt0 Cvalid H0; have [S1 A1] := names_exist n0; have n1 := INR_ge1 n0.
  have H1 := INR_ge1 H0; have m0 := pos_INR m; have theta0 := Rinv_0_lt_compat _ (INR_gt0 Q0).
  have HK : INR (task_horizon X) <= INR K := INR_leq (leq_trans (horizon_le_triples Cvalid) nK).
  have := repaired_log S1 A1 H1 (conj n1 (triples_le (truth X))) (conj m0 few) zeta01 (conj eps0 eps1) (conj delta0 delta1).
  move: large; rewrite /repaired_learner /repaired_N /repaired_delta1 /repaired_Delta; move: (ln _) => log large L_small.
  set H := INR (task_horizon X) in H1 HK large L_small; set v := repaired_v _ _ _ _.
  have ze : 0 < zeta * eps <= 1 by nra.
  have ev : v * (1000 * (INR K * H)) = zeta * eps by rewrite /v /repaired_v -/H; field; lra.
  have KH : H * H <= INR K * H by nra.
  have vR : 0 < v <= 1 by split; nra.
  have shift0 : 0 <= rounding_shift Q (fun k => #|is_state (truth X) k|) (fun _ => 1) (task_horizon X).
    apply: sum_ge0 => k; rewrite Rinv_mult sum_const Rmult_1_r; apply: Rplus_le_le_0_compat; first lra.
    apply/Rmult_le_pos/pos_INR/Rmin_glb/Rmult_le_pos/Rlt_le/theta0; first lra.
    by case: (posnP #|is_state (truth X) k|) => [->|/INR_gt0 ?]; [rewrite /=; lra | apply: le_div; rewrite ?Rmult_0_l //; apply: pos_INR].
  apply: (theorem_C_toolkit_holds (Delta := zeta * eps / 20) goals _ Q0 (widest_shape Xvalid)) => [|_]; last first.
    by rewrite -/H; nra.
  rewrite /constants_fit [level_count _]/= [level_step _]/= [sample_size _]/= -/H.
  have -> : INR K * v = zeta * eps / (1000 * H) by rewrite -ev; field; lra.
  have sigmaR : 0 < zeta * eps / (1000 * H) <= H by split; [apply: Rdiv_lt_0_compat | apply: div_le]; nra.
  split=> //; first lra.
  - by move=> i /=; move: (round_down_close Q0 (task_budget X i - zeta * eps / 20)); lra.
  - split=> //; split; first lra.
    by apply: le_div; [|apply: (Rle_trans _ (zeta * eps / 200)); [right; field|]]; lra.
  - have := log_term_gt0 m0 n1 sigmaR (conj delta0 delta1); move: (log_term _ _ _ _ _) L_small => L L_small L0.
    have scale0 : 0 < H ^ 3 / (zeta * eps) ^ 2 by apply: Rdiv_lt_0_compat; apply: pow_lt; lra.
    have -> : 2 * H ^ 3 * L / (zeta * eps / 20) ^ 2 = 800 * L * (H ^ 3 / (zeta * eps) ^ 2) by field; lra.
    have le : 800 * L * (H ^ 3 / (zeta * eps) ^ 2) <= INR N.
      apply: Rle_trans large; apply: (Rle_trans _ (factor * log * (H ^ 3 / (zeta * eps) ^ 2))); last by right; field; lra.
      have log0 : 0 < log by nra.
      by apply: Rmult_le_compat_r; [lra | clear -enough log0 L_small; nra].
    by split=> //; apply: positive_nat le; apply: Rmult_lt_0_compat; lra.
Qed.

Theorem repaired_theorem_1_holds : repaired_theorem_1.
Proof.
  move=> S A O X flipped Q N K zeta eps delta goals eps1 delta1 H0 fine K_large.
  apply: repaired_theorem_1_general_holds => //; try by rewrite /=; lra.
  have [Xvalid _ _ _ delta0] := goals; have [S1 A1] := names_exist (triples_gt0 (valid_truth Xvalid) H0).
  apply/leP/INR_le; apply: Rle_trans (triples_le _) (Rle_trans _ _ _ _ K_large); apply: le_div; first lra.
  have := Rle_pow _ 1 (4 + 2 * #|S| * task_horizon X)%N A1 (leP (isT : 0 < _.+4)%N).
  move: (INR_ge1 H0) S1 A1; rewrite [horizon _]/= pow_1.
  move: (INR #|S|) (INR #|A|) (INR (task_horizon X)) (INR #|A| ^ _).
  move=> s a H power H1 S1 A1 ?; have sH : 1 <= s * H by nra.
  have : s * H * a <= (s * H) ^ 2 * power by apply: Rmult_le_compat; nra.
  have : 0 <= s * H * a by nra.
  by nra.
Qed.
