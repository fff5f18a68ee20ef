(** * Theorem C, in the five steps of docs/theorems.md

    Steps 1, 3 and 5 are in Accuracy.v.

    failure_rare        Step 2: inequality (1) holds for every policy that is ever optimal
    optimal_accurate    Step 4: the LP's solutions
    theorem_C_holds *)
From CMDP Require Export TheoremB Multipliers Accuracy.

(** The triples that follow each triple number n^2 / 2 at most, in all. *)
Lemma sum_tail_sizes (S A : finType) (M : mdp S A) :
  2 * sum (fun t : triple M => indicator (t \in triples M) * INR (tail_size M t.1.1)) <= INR #|triples M| ^ 2.
Proof.
  pose has (t : triple M) := indicator (t \in triples M).
  pose follows (t u : triple M) := has t * indicator (u \in [set u in triples M | (u.1.1 < t.1.1)%N]).
  rewrite (@sum_ext _ _ (fun t => sum (follows t))) => [|t]; last by rewrite sumZ sum_ind.
  rewrite RIneq.double {2}sum_swap -sumD [_ ^ 2]/= Rmult_1_r -sum_ind -sumZ; apply: sum_le => t.
  rewrite -sumD Rmult_comm -sumZ; apply: sum_le => u; rewrite /follows /has !inE.
  have yes : indicator true = 1 by apply: indT.
  have no : indicator false = 0 by apply: indF.
  by case: (available _ _ _ _); case: (available _ _ _ _); case: ltngtP => _; rewrite /= ?yes ?no; lra.
Qed.

Lemma optimal_table_tail (S A : finType) H actions moves moves' (f f' : signal S A) steps table :
  (forall j, (j < steps)%N -> moves j = moves' j /\ f j = f' j) ->
  optimal_table (MDP H actions moves) f steps table = optimal_table (MDP H actions moves') f' steps table.
Proof.
  move=> same; apply: (f_equal (fun c : 'I_H * S -> Prop => forall p, c p)).
  apply: functional_extensionality => -[k s] /=; case late: (k < steps)%N; last by [].
  rewrite (@optimal_action_tail _ _ _ (MDP H actions moves') _ f') // => j t hj.
  by rewrite /=; have [-> ->] := same j (leq_ltn_trans hj late).
Qed.

Lemma exp_chord x : 0 <= x <= 1 -> exp x <= 1 + 2 * x.
Proof. by move=> range; apply: (Rmult_le_reg_l (1 - x / 3)); move: (exp_pade x); nra. Qed.

Section TheoremC.
Variables (S A O : finType) (m : nat) (X : task S A O m) (Y : learner S m).
Variables (D : samples X (sample_size Y) -> R) (zeta eps delta Delta : R).
Hypothesis P : premises X Y D zeta eps delta Delta.

Notation h := (task_horizon X).
Notation H := (INR h).
Notation C := (truth X).
Notation n := #|triples C|.
Notation N := (sample_size Y).
Notation K := (level_count Y).
Notation v := (level_step Y).
Notation sigma := (INR K * v).
Notation L := (log_term (INR m) (INR n) H sigma delta).
Notation LP := (planning_model X Y).
Notation levels := {ffun triple C -> 'I_K}.
Implicit Types (x : samples X N) (z : levels) (pi : policy S A) (t : triple C) (i : option 'I_m).

Notation bad := (@bad _ _ _ _ X Y Delta L).
Notation agree_after := (@agree_after _ _ _ _ X Y).

Let P0 := common P.
Let Xvalid := task_valid P0.
Let Cvalid := valid_truth Xvalid.
Let dD := (samples_fresh P0).1.
Let laws x := freq_laws x (N_positive P0).

(** ** What the premises imply *)
Lemma n_gt0 : (0 < n)%N.
Proof. by have [_ _ _ h0 _] := sizes P0; apply: triples_gt0 Cvalid h0. Qed.
Lemma K_gt0 : (0 < K)%N.
Proof. exact: leq_trans n_gt0 (K_large P). Qed.
Lemma v_gt0 : 0 < v.
Proof. by move: (sigma_range P).1 (pos_INR K); nra. Qed.

Lemma noise_total : sigma * H <= Delta / 5.
Proof.
  have [_ _ _ _ H1] := sizes P0; apply: Rle_trans (Rmult_le_compat_r _ _ _ (pos_INR h) (sigma_range P).2) _.
  by right; field; lra.
Qed.

Lemma prepared_perturbable x : perturbable (prepared Y (estimate x)) K v.
Proof.
  split; [exact: (valid_prepared P0) | exact: (unit_prepared P0) | exact: K_gt0 | exact: v_gt0 |].
  by have [_ _ ? _ ?] := sizes P0; move: noise_total (sigma_range P).1; rewrite [horizon _]/=; nra.
Qed.

Lemma smoothing_reaches x z k s a u : (k < h)%N -> task_available X k s a -> is_state C k u ->
  0 < transition (LP x z) k s a u.
Proof.
  move=> hk /(rounded_row P0 x hk) [[/(_ u) p0 _] _] /uniform_on_gt0 pos; have [_ alpha1] := alpha_range P0.
  by apply: Rplus_le_lt_0_compat; [apply: Rmult_le_pos p0; lra | apply: Rmult_lt_0_compat (alpha_positive P) pos].
Qed.

(** ** Step 2: concentration *)

(** The tail's set P, in the LP's model. It depends on the later steps only. *)
Definition tail_policies x z k : {set {ffun 'I_h * S -> option A}} := ever_optimal (LP x z) k.

Lemma tail_policies_later x x' z k : agree_after k x x' -> tail_policies x z k = tail_policies x' z k.
Proof.
  move/freq_later => same; rewrite /tail_policies /ever_optimal; apply: eq_finset => table.
  apply: (f_equal (fun c => holds (ex2 (@distribution _) c))); apply: functional_extensionality => w.
  apply: (@optimal_table_tail _ _ h (task_available X) (transition (LP x z)) (transition (LP x' z))).
  by move=> j /same e; rewrite /at_weight /lagrangian /= e.
Qed.

Section Failure.
Variables (a0 : A) (compared : policy S A).
Hypothesis compared_rows : all_rows X compared.

Definition follow (table : {ffun 'I_h * S -> option A}) : policy S A :=
  deterministic (fun k s => odflt a0 (plan None table k s)).

Definition fails x z i t :=
  bad x compared i t \/ exists table, table \in tail_policies x z t.1.1 /\ bad x (follow table) i t.

Notation draw_law := (both D (noise_law C K)).
Notation X_bound := ((10 * INR n * H / sigma) ^ m).

Lemma distr_draw : distribution draw_law.
Proof. exact: distr_both dD (distr_noise C K_gt0). Qed.

Lemma Pr_fails i t : t \in triples C -> Pr draw_law (fun u => fails u.1 u.2 i t)
  <= 2 * exp (- L) * (1 + exp (INR (tail_size C t.1.1) / INR n) * X_bound).
Proof.
  move=> ht; have dN := distr_noise C K_gt0; have e0 := exp_pos (- L).
  apply: Rle_trans (Pr_or distr_draw (fun _ either => either)) _.
  rewrite Rmult_plus_distr_l; apply: Rplus_le_compat.
    rewrite Rmult_1_r; apply: Rle_trans (bad_rare P0 L i ht compared_rows); rewrite /Pr mean_both.
    by right; apply: mean_ext => x; rewrite /= mean_const.
  apply: (Rle_trans _ (2 * exp (- L) * mean D (fun x => mean (noise_law C K) (fun z => INR #|tail_policies x z t.1.1|)))).
    rewrite /Pr mean_both mean_swap [in X in _ <= X]mean_swap -meanZ; apply: mean_le => // z.
    under [in X in _ <= X]mean_ext do rewrite -sum_ind.
    rewrite [in X in _ <= X]mean_sum -sumZ.
    pose member table x := indicator (table \in tail_policies x z t.1.1).
    have each table : mean D (fun x => member table x * indicator (bad x (follow table) i t))
                      <= 2 * exp (- L) * mean D (member table).
      apply: (@bad_given _ _ _ _ _ _ _ _ _ _ _ P0 L (member table) _ i t ht) => [k s _|x|x x' /(tail_policies_later z) e].
      - exact: distr_dirac.
      - exact: ind_ge0.
      - by rewrite /member e.
    apply: Rle_trans (sum_le each); rewrite -mean_sum; apply: (mean_le dD) => x.
    have ge0 table : 0 <= member table x * indicator (bad x (follow table) i t).
      by apply: Rmult_le_pos; apply: ind_ge0.
    apply: ind_le (sum_ge0 ge0) _ => -[table [inP is_bad]]; apply: Rle_trans (sum_term table ge0).
    by rewrite /member !indT //; lra.
  apply: Rmult_le_compat_l; first lra.
  by apply: mean_ub dD _ => x _; apply: (theorem_B_holds t.1.1 (prepared_perturbable x) (K_large P)).
Qed.

Definition failure x z := exists t, t \in triples C /\ exists i, fails x z i t.

Lemma failure_rare : Pr draw_law (fun u => failure u.1 u.2) <= delta.
Proof.
  have [Delta0 _ small _ H1] := sizes P0; have n1 := INR_ge1 n_gt0; have m0 := pos_INR m.
  have sigma0 := (sigma_range P).1; have delta0 := delta_range P0; have e0 := exp_pos (- L).
  have base1 : 1 <= 10 * INR n * H / sigma by apply: le_div => //; move: noise_total; nra.
  have X1 : 1 <= X_bound by apply: pow_R1_Rle.
  pose c := (INR m + 1) * (2 * exp (- L)) * X_bound.
  have total : c * (3 * INR n) = delta.
    rewrite /c exp_Ropp /log_term exp_plus -exp_pow !exp_ln; [|lra|by apply: Rdiv_lt_0_compat; nra].
    by move: (X_bound) X1 => B ?; field; lra.
  have c0 : 0 <= c by nra.
  apply: Rle_trans (union_sum distr_draw (fun _ some => some)) _.
  (* A triple with n' triples after it takes c (2 + 2 n' / n), because exp x <= 1 + 2 x. *)
  apply: (Rle_trans _ (sum (fun t => 2 * c * indicator (t \in triples C) +
                         c / INR n * (2 * (indicator (t \in triples C) * INR (tail_size C t.1.1)))))).
    apply: sum_le => t; case: (classic (t \in triples C)) => ht; last first.
      by rewrite (indF ht); apply: mean_ub distr_draw _ => u _; rewrite indF => [|[]] //; lra.
    apply: Rle_trans (@union_bound _ _ distr_draw _ [set: option 'I_m] _
      (fun i (u : samples X N * levels) => fails u.1 u.2 i t) _ _ (fun i _ => Pr_fails i ht)) _.
      by move=> u [_ [i ?]]; exists i; rewrite ?inE.
    have /exp_chord : 0 <= INR (tail_size C t.1.1) / INR n <= 1.
      split; [apply: le_div | apply: div_le]; rewrite ?Rmult_0_l ?Rmult_1_l; try lra; first exact: pos_INR.
      by apply/INR_leq/subset_leq_card/subsetP => u /setIdP [].
    rewrite cardsT card_option card_ord S_INR (indT ht) => chord.
    apply: (Rle_trans _ (c * (2 + 2 * (INR (tail_size C t.1.1) / INR n)))); last by right; field; lra.
    rewrite /c -Rmult_assoc [X in _ <= X]Rmult_assoc; apply: Rmult_le_compat_l; first nra.
    by move: X1 chord; name_atoms; nra.
  rewrite sumD sumZ sum_ind sumZ sumZ -total.
  have : c / INR n * INR n ^ 2 = c * INR n by field; lra.
  have /Rmult_le_compat_l /(_ (sum_tail_sizes C)) : 0 <= c / INR n by apply: le_div; lra.
  by name_atoms; lra.
Qed.
End Failure.

(** ** Step 4: every optimal solution of the LP is accurate *)

(** Rounding and smoothing add Delta / 15, and the noise Delta / 5. *)
Lemma lp_close x z pi : D x <> 0 -> is_policy C pi -> accurate X (estimate x) pi (13 * Delta / 18) ->
  accurate X (LP x z) pi (89 * Delta / 90).
Proof.
  move=> possible hpi close i; pose used := prepared Y (estimate x).
  have : Rabs (expected (LP x z) pi (signals (LP x z) i) - expected used pi (signals used i)) <= H * sigma.
    apply: on_near Cvalid.2 _ => s; apply: (V_near (valid_prepared P0 x).1 hpi) => // k u a.
    have := noise_range v_gt0 z k u a.
    set e := noise v z k u a => range.
    have [->|->] : signals (LP x z) i k u a = signals used i k u a + e \/
                   signals (LP x z) i k u a = signals used i k u a - e by case: (i); [right | left].
    1,2: by split_Rabs; lra.
  move: (close i) (rho_small P i possible hpi) noise_total; cbv zeta.
  by name_atoms => ? ? ? ?; split_Rabs; lra.
Qed.

Lemma optimal_accurate a0 compared x z pi : is_policy C compared -> ~ failure a0 compared x z ->
  (forall j, expected (LP x z) compared (cost (LP x z) j) < planning_budget Y j) ->
  optimal (LP x z) pi -> accurate X (estimate x) pi (13 * Delta / 18).
Proof.
  move=> compared_policy good strict opt; have hpi : is_policy C pi := opt.1.1.
  have LPvalid : valid (LP x z) := valid_prepared P0 x.
  have [w dw /(plays_best LPvalid hpi (@smoothing_reaches x z)) best] :=
    strong_duality LPvalid compared_policy strict opt.
  (* pi is the same mixture of deterministic policies in the estimate and in the truth. *)
  move=> i; rewrite (expected_mixture a0 _ Cvalid hpi).
  rewrite (expected_mixture a0 _ (valid_model_of Xvalid (laws x)) hpi).
  apply: mean_near (distr_drawn a0 hpi) _ => d possible.
  apply: (never_bad P0 (N_large P)) => [|k s _|i' t ht is_bad];
    [exact: (drawn_policy hpi possible) | exact: distr_dirac |].
  (* After t's step, each of them is in the tail's P. *)
  pose table := [ffun p : 'I_h * S => if (p.1 < t.1.1)%N && is_state C p.1.+1 p.2 then Some (d p) else None].
  apply: good; exists t; split=> //; exists i'; right; exists table; split.
    rewrite inE; apply/holdsP; exists w => // -[k s]; rewrite ffunE.
    rewrite [(k, s).1]/= [(k, s).2]/= -[is_state (LP x z) _ _]/(is_state C k.+1 s).
    case late: (k < t.1.1)%N; last by [].
    case hs: (is_state C k.+1 s); last by [].
    exists (d (k, s)) => //; apply: best => //; first exact: leq_ltn_trans late (ltn_ord _).
    by have := drawn_plays possible (ltn_ord k) hs; rewrite /plan valK.
  move: is_bad; rewrite /Accuracy.bad; congr deviates; apply: functional_extensionality => o; congr Rplus.
  have hk := ltn_ord t.1.1; rewrite inE in ht; symmetry.
  apply: (V_on_states (valid_model_of Xvalid (laws x)).1 _ (drawn_policy hpi possible)).
  - move=> k s late hs; rewrite /follow /deterministic !(planE _ _ _ (ltn_trans late hk)) ffunE.
    by rewrite ifT //; apply/andP.
  - exact: ltnW.
  - exact: (next_valid Xvalid).
Qed.

Lemma likely_success :
  1 - delta <= Pr (both D (noise_law C K)) (fun draw => succeeds X eps (LP draw.1 draw.2)).
Proof.
  have [Delta0 _ _ h0 _] := sizes P0; have [a0] := some_action Cvalid h0.
  have [compared [hcompared rows conclude]] := accurate_near_optimal P0.
  refine (Pr_unless distr_draw (failure_rare a0 rows) _) => -[x z] /Rmult_neq_0_reg [possible _].
  rewrite [(x, z).1]/= [(x, z).2]/= in possible * => good.
  have /(lp_close z possible hcompared) /conclude [strict enough] : accurate X (estimate x) compared (13 * Delta / 18).
    by apply: (never_bad P0 (N_large P)) => // i t ht ?; apply: good; exists t; split=> //; exists i; left.
  have F : feasible (LP x z) compared by split=> // j; apply/Rlt_le/strict.
  split=> [|pi opt]; first by apply: optimum_attained F; apply: (valid_prepared P0).
  apply: (enough pi opt.1.1 _ opt.1.2 (opt.2 _ F)).
  exact: lp_close possible opt.1.1 (optimal_accurate hcompared good strict opt).
Qed.
End TheoremC.

Theorem theorem_C_holds : theorem_C.
Proof. exact: likely_success. Qed.
