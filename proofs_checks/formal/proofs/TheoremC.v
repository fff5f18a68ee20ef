(** * Theorem C, in the five steps of docs/theorems.md

    comparator          Step 1: a policy to compare with
    failure_rare        Step 2: concentration
    good_accurate       Step 3: the error of one policy
    optimal_accurate    Step 4: the LP's solutions
    theorem_C_holds     Step 5 *)
From CMDP Require Export TheoremB Multipliers Estimates.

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

Let Xvalid := task_valid P.
Let Cvalid := valid_truth Xvalid.
Let dD := (samples_fresh P).1.
Let laws x := freq_laws x (N_positive P).

(** ** What the premises imply *)
Lemma sizes : [/\ 0 < Delta, Delta <= zeta * H / 4, Delta <= H / 4, (0 < h)%N & 1 <= H].
Proof.
  move: (zeta_range P) (eps_range P) (Delta_range P) (pos_INR h) => ? ? ? ?.
  have small : Delta <= zeta * H / 4 by nra.
  have h0 : (0 < h)%N by apply/ltP/INR_lt; rewrite [INR 0]/=; nra.
  by split=> //; [lra | nra | apply: INR_ge1].
Qed.

Lemma n_gt0 : (0 < n)%N.
Proof. by have [_ _ _ h0 _] := sizes; apply: triples_gt0 Cvalid h0. Qed.
Lemma K_gt0 : (0 < K)%N.
Proof. exact: leq_trans n_gt0 (K_large P). Qed.
Lemma v_gt0 : 0 < v.
Proof. by move: (sigma_range P).1 (pos_INR K); nra. Qed.

Lemma noise_total : sigma * H <= Delta / 5.
Proof.
  have [_ _ _ _ H1] := sizes; apply: Rle_trans (Rmult_le_compat_r _ _ _ (pos_INR h) (sigma_range P).2) _.
  by right; field; lra.
Qed.

Lemma rounded_row x k s a : (k < h)%N -> task_available X k s a ->
  distribution_on (is_state C k) (round_row Y (transition (estimate x) k s a)).
Proof. by move=> hk ha; apply/(rows_stay P)/(valid_model_of Xvalid (laws x)).1. Qed.

Lemma valid_prepared x : valid (prepared Y (estimate x)).
Proof.
  split; last exact: Cvalid.2.
  by apply: smooth_well_formed; [move=> k s a; apply: rounded_row | move: (alpha_range P); lra].
Qed.

Lemma prepared_perturbable x : perturbable (prepared Y (estimate x)) K v.
Proof.
  split; [exact: valid_prepared | | exact: K_gt0 | exact: v_gt0 |].
  - move=> i k s a hk ha; have := payoffs_stay P i (unit_model_of Xvalid i (laws x) hk ha).
    by case: i.
  - by have [_ _ ? _ ?] := sizes; move: noise_total (sigma_range P).1; rewrite [horizon _]/=; nra.
Qed.

Lemma smoothing_reaches x z k s a u : (k < h)%N -> task_available X k s a -> is_state C k u ->
  0 < transition (LP x z) k s a u.
Proof.
  move=> hk /(rounded_row x hk) [[/(_ u) p0 _] _] /uniform_on_gt0 pos; have [alpha0 alpha1] := alpha_range P.
  by apply: Rplus_le_lt_0_compat; [apply: Rmult_le_pos p0; lra | apply: Rmult_lt_0_compat pos].
Qed.

(** ** Step 1: a policy to compare with *)
Lemma comparator : exists pi, [/\ is_policy C pi, all_rows X pi,
  forall j, expected C pi (cost C j) <= task_budget X j - 181 * Delta / 90 &
  forall other, feasible C other ->
    expected C other (reward C) - eps + 178 * Delta / 90 <= expected C pi (reward C)].
Proof.
  have [Delta0 small _ h0 H1] := sizes; have zeta01 := zeta_range P; have [safe hsafe slack] := slater P.
  have range pi : is_policy C pi -> H * 0 <= expected C pi (reward C) <= H * 1.
    move=> hpi; apply: on_range Cvalid.2 _ => s.
    exact: (V_between Cvalid.1 hpi (unit_model_of Xvalid None (law_valid Xvalid))).
  have /(optimum_attained Cvalid) [top [[htop within] best]] : feasible C safe.
    by split=> // j; apply: Rle_trans (slack j) _; rewrite /=; nra.
  have zetaH : 0 < zeta * H by nra.
  have [|share eshare] := @quotient (181 * Delta / 90) (zeta * H); first lra.
  have share01 : 0 <= share <= 1 by split; nra.
  have [pi hpi mix] := policies_mix Cvalid share01 hsafe htop; have [a0] := some_action Cvalid h0.
  have same f : expected C (completed C a0 pi) f = expected C pi f.
    by apply: on_eq Cvalid.2 _ => s; apply: (V_completed a0 Cvalid.1 hpi).
  exists (completed C a0 pi); split=> [||j|other /best ?]; rewrite ?same ?mix.
  - exact: completed_policy.
  - exact: (completed_rows a0 hpi).
  - by move: (slack j) (within j); rewrite [budget _ _]/=; nra.
  - have : share * H <= 181 * eps / 360 by apply: (Rmult_le_reg_l zeta); move: (Delta_range P); lra.
    have : Delta <= eps / 4 by move: (Delta_range P); nra.
    by move: (range _ hsafe) (range _ htop); nra.
Qed.

(** ** Step 2: concentration *)

(** Inequality (1) fails at the triple t, for the signal i and the policy pi of the later steps. *)
Definition deviates t (y : O -> R) (draws : {ffun 'I_N -> O}) := let q := law X t.1.1 t.1.2 t.2 in
  radius q N H L (2 * Delta / H ^ 2) y < Rabs (average y draws - mean q y).
Definition bad x pi i t := deviates t (target X (frequencies x) pi i t.1.1 t.1.2 t.2) (x t).

Definition agree_after (k : nat) x x' := forall u : triple C, (u.1.1 < k)%N -> x u = x' u.

Lemma target_later x x' pi i k : agree_after k x x' ->
  target X (frequencies x) pi i k = target X (frequencies x') pi i k.
Proof.
  move/freq_later => same; rewrite /target.
  rewrite (@V_tail _ _ _ (estimate x') _ (signals (estimate x') i) pi pi) // => j s /same e.
  by case: i => [i|] /=; rewrite e.
Qed.

(** Whatever the later steps give, (1) fails with probability 2 exp(-L) at most. *)
Lemma bad_given (G : samples X N -> R) pi i t : t \in triples C -> all_rows X pi ->
  (forall x, 0 <= G x) -> (forall x x', agree_after t.1.1 x x' -> G x = G x') ->
  mean D (fun x => G x * indicator (bad x pi i t)) <= 2 * exp (- L) * mean D G.
Proof.
  move=> ht rows G0 later; have [Delta0 _ _ _ H1] := sizes; have hk := ltn_ord t.1.1.
  pose y x := target X (frequencies x) pi i t.1.1 t.1.2 t.2.
  pose F draws x := G x * indicator (deviates t (y x) draws).
  have -> : mean D (fun x => G x * indicator (bad x pi i t)) =
            mean (iid N (law X t.1.1 t.1.2 t.2)) (fun draws => mean D (F draws)).
    rewrite (@mean_ext _ _ _ (fun x => sum (fun draws => F draws x * indicator (x t = draws)))) => [|x].
      rewrite mean_sum; apply: sum_ext => draws; rewrite (samples_fresh P).2 1?Rmult_comm // => x x' same.
      by rewrite /F /y (later _ _ same) (target_later _ _ same).
    rewrite -[LHS](mean_at (fun draws => F draws x)); apply: sum_ext => draws.
    by congr Rmult; case: (classic (draws = x t)) => [->|ne] //; rewrite !indF //; apply: nesym.
  rewrite mean_swap -meanZ; apply: (mean_le dD) => x.
  rewrite meanZ Rmult_comm; apply: Rmult_le_compat_r => //.
  apply: (bernstein L (law_valid Xvalid t.1.2 t.2 hk) (N_positive P) (pos_INR h)) => [|o].
    by apply: Rdiv_lt_0_compat; nra.
  have [y0 y_le] := target_range Xvalid i t.1.2 t.2 o (laws x) rows hk.
  by split=> //; apply: Rle_trans y_le (INR_leq hk).
Qed.

(** The tail's set P, in the LP's model. It depends on the later steps only. *)
Definition tail_policies x z k : {set {ffun 'I_h * S -> option A}} := ever_optimal (LP x z) k.

Lemma tail_policies_later x x' z k : agree_after k x x' -> tail_policies x z k = tail_policies x' z k.
Proof.
  move/freq_later => same; rewrite /tail_policies /ever_optimal; apply: eq_finset => table.
  apply: (f_equal (fun c => holds (ex2 (@distribution _) c))); apply: functional_extensionality => w.
  apply: (f_equal (fun c : 'I_h * S -> Prop => forall p, c p)); apply: functional_extensionality => -[j s].
  have branch (b : bool) (yes yes' no : Prop) :
    (b -> yes = yes') -> (if b then yes else no) = (if b then yes' else no) by case: b => // ->.
  rewrite [(j, s).1]/= [(j, s).2]/=; apply: (branch ((j < k)%N && is_state C j.+1 s)) => /andP [late _].
  have tails l : (l <= j.+1)%N ->
      Vopt (LP x z) (at_weight (LP x z) w) l = Vopt (LP x' z) (at_weight (LP x' z) w) l.
    move=> hl; apply: (@Vopt_tail _ _ (LP x z) (LP x' z)) => u s' hu.
    by rewrite /at_weight /lagrangian /= (same u (leq_trans (leq_trans hu hl) late)).
  rewrite /optimal_action /gap /Qopt (tails _ (leqnn _)) (tails _ (leqnSn _)).
  by move: (Vopt _ _ j.+1) (Vopt _ _ j) => ? ?; rewrite /at_weight /lagrangian /= (same j late).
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
    rewrite /Pr mean_both -(mean_const 1 dD).
    apply: Rle_trans (@bad_given (fun _ => 1) compared i t ht compared_rows (fun _ => Rle_0_1) (fun _ _ _ => erefl)).
    by right; apply: mean_ext => x; rewrite /= mean_const // Rmult_1_l.
  apply: (Rle_trans _ (2 * exp (- L) * mean D (fun x => mean (noise_law C K) (fun z => INR #|tail_policies x z t.1.1|)))).
    rewrite /Pr mean_both mean_swap [in X in _ <= X]mean_swap -meanZ; apply: mean_le => // z.
    under [in X in _ <= X]mean_ext do rewrite -sum_ind.
    rewrite [in X in _ <= X]mean_sum -sumZ.
    pose member table x := indicator (table \in tail_policies x z t.1.1).
    have each table : mean D (fun x => member table x * indicator (bad x (follow table) i t))
                      <= 2 * exp (- L) * mean D (member table).
      apply: (@bad_given (member table) _ i t ht) => [k s _|x|x x' /(tail_policies_later z) e].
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
  have [Delta0 _ small _ H1] := sizes; have n1 := INR_ge1 n_gt0; have m0 := pos_INR m.
  have sigma0 := (sigma_range P).1; have delta0 := delta_range P; have e0 := exp_pos (- L).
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

(** ** Step 3: the error of one policy *)
Definition accurate x pi := forall i,
  Rabs (expected (estimate x) pi (signals (estimate x) i) - expected C pi (signals C i)) <= 13 * Delta / 18.

Lemma good_accurate x pi : is_policy C pi -> all_rows X pi ->
  (forall i t, t \in triples C -> ~ bad x pi i t) -> accurate x pi.
Proof.
  move=> hpi rows good i; have [Delta0 _ small _ H1] := sizes; have N0 := INR_gt0 (N_positive P).
  have [|r er] := @quotient Delta H; first lra.
  have r_range : 0 < r <= 1 / 4 by nra.
  have [|l el] := @quotient L (r ^ 2 * INR N / (2 * H)).
    by apply/Rgt_not_eq/Rdiv_lt_0_compat; [apply: Rmult_lt_0_compat|]; nra.
  have l1 : l <= 1.
    apply: (Rmult_le_reg_r (INR N)) => //; rewrite Rmult_1_l; apply: Rle_trans (N_large P).
    by right; rewrite el er; field; lra.
  pose kappa := 4 * r / (3 * H); have kappa0 : 0 < kappa by apply: Rdiv_lt_0_compat; lra.
  have kappaH : kappa * H = 4 * r / 3 by rewrite /kappa; field; lra.
  apply: on_near Cvalid.2 _ => s hs.
  refine (Rle_trans _ _ _ (@one_policy _ _ _ _ X Xvalid _ _ pi i kappa (7 * r / 18)
    (law_valid Xvalid) (laws x) hpi rows (Rlt_le _ _ kappa0) _ _ h s (leqnn _) hs) _); first lra.
  - move=> k u a hk ha y; rewrite (mean_freq x (Ordinal hk, u, a)).
    have /(good i)/Rnot_lt_le le : (Ordinal hk, u, a) \in triples C by rewrite inE.
    apply: Rle_trans le _; rewrite /radius -[variance _ _]/(variance (law X k u a) y).
    move: (variance _ _) => var; apply: (Rle_trans _ (3 / 4 * kappa * var + l * (r / 4 + r ^ 2 / 6))).
      by right; rewrite el er /kappa; field; lra.
    have : 0 <= r / 4 + r ^ 2 / 6 <= 7 * r / 24 by nra.
    by nra.
  - move: (V _ _ _ _ _) => w; have /(Rmult_le_compat_l _ _ _ (Rlt_le _ _ kappa0)) : room H w <= H * H / 4.
      by move: (pow2_ge_0 (H - 2 * w)); rewrite /room; lra.
    by have := f_equal (Rmult H) kappaH; lra.
Qed.

(** Rounding and smoothing add Delta / 15, and the noise Delta / 5. *)
Lemma lp_close x z pi : D x <> 0 -> is_policy C pi -> accurate x pi -> forall i,
  Rabs (expected (LP x z) pi (signals (LP x z) i) - expected C pi (signals C i)) <= 89 * Delta / 90.
Proof.
  move=> possible hpi close i; pose used := prepared Y (estimate x).
  have : Rabs (expected (LP x z) pi (signals (LP x z) i) - expected used pi (signals used i)) <= H * sigma.
    apply: on_near Cvalid.2 _ => s; apply: (V_near (valid_prepared x).1 hpi) => // k u a.
    have := noise_range v_gt0 z k u a.
    set e := noise v z k u a => range.
    have [->|->] : signals (LP x z) i k u a = signals used i k u a + e \/
                   signals (LP x z) i k u a = signals used i k u a - e by case: (i); [right | left].
    1,2: by split_Rabs; lra.
  move: (close i) (rho_small P i possible hpi) noise_total; cbv zeta.
  by name_atoms => ? ? ? ?; split_Rabs; lra.
Qed.

(** ** Step 4: every optimal solution of the LP is accurate *)
Lemma optimal_accurate a0 compared x z pi : is_policy C compared -> ~ failure a0 compared x z ->
  (forall j, expected (LP x z) compared (cost (LP x z) j) < planning_budget Y j) ->
  optimal (LP x z) pi -> accurate x pi.
Proof.
  move=> compared_policy good strict opt; have hpi : is_policy C pi := opt.1.1.
  have LPvalid : valid (LP x z) := valid_prepared x.
  have [w dw /(plays_best LPvalid hpi (@smoothing_reaches x z)) best] :=
    strong_duality LPvalid compared_policy strict opt.
  (* pi is the same mixture of deterministic policies in the estimate and in the truth. *)
  move=> i; rewrite (expected_mixture a0 _ Cvalid hpi).
  rewrite (expected_mixture a0 _ (valid_model_of Xvalid (laws x)) hpi).
  apply: mean_near (distr_drawn a0 hpi) _ => d possible.
  apply: good_accurate => [|k s _|i' t ht is_bad]; [exact: (drawn_policy hpi possible) | exact: distr_dirac |].
  (* After t's step, each of them is in the tail's P. *)
  pose table := [ffun p : 'I_h * S => if (p.1 < t.1.1)%N && is_state C p.1.+1 p.2 then Some (d p) else None].
  apply: good; exists t; split=> //; exists i'; right; exists table; split.
    rewrite inE; apply/holdsP; exists w => // -[k s]; rewrite ffunE.
    rewrite [(k, s).1]/= [(k, s).2]/= -[is_state (LP x z) _ _]/(is_state C k.+1 s).
    case late: (k < t.1.1)%N; last by [].
    case hs: (is_state C k.+1 s); last by [].
    exists (d (k, s)) => //; apply: best => //; first exact: leq_ltn_trans late (ltn_ord _).
    by have := drawn_plays possible (ltn_ord k) hs; rewrite /plan valK.
  move: is_bad; rewrite /bad; congr deviates; apply: functional_extensionality => o; congr Rplus.
  have hk := ltn_ord t.1.1; rewrite inE in ht; symmetry.
  apply: (V_on_states (valid_model_of Xvalid (laws x)).1 _ (drawn_policy hpi possible)).
  - move=> k s late hs; rewrite /follow /deterministic !(planE _ _ _ (ltn_trans late hk)) ffunE.
    by rewrite ifT //; apply/andP.
  - exact: ltnW.
  - exact: (next_valid Xvalid).
Qed.

(** ** Step 5: the conclusion *)
Lemma likely_success :
  1 - delta <= Pr (both D (noise_law C K)) (fun draw => succeeds X eps (LP draw.1 draw.2)).
Proof.
  have [Delta0 _ _ h0 _] := sizes; have [a0] := some_action Cvalid h0.
  have [compared [hcompared rows cheap valuable]] := comparator.
  refine (Pr_unless distr_draw (failure_rare a0 rows) _) => -[x z] /Rmult_neq_0_reg [possible _].
  rewrite [(x, z).1]/= [(x, z).2]/= in possible * => good.
  have /(lp_close z possible hcompared) compared_close : accurate x compared.
    by apply: good_accurate => // i t ht is_bad; apply: good; exists t; split=> //; exists i; left.
  have strict j : expected (LP x z) compared (cost (LP x z) j) < planning_budget Y j.
    move: (compared_close (Some j)) (cheap j) (budget_range P j); rewrite /signals.
    by name_atoms => ? ? ?; split_Rabs; lra.
  have F : feasible (LP x z) compared by split=> // j; apply/Rlt_le/strict.
  split=> [|pi opt]; first by apply: optimum_attained F; apply: valid_prepared.
  have close := lp_close z possible opt.1.1 (optimal_accurate hcompared good strict opt).
  split; first split=> [|j]; first exact: opt.1.1.
  - move: (close (Some j)) (opt.1.2 j) (budget_range P j); rewrite /signals ![budget _ _]/=.
    by name_atoms => ? ? ?; split_Rabs; lra.
  - move=> other /valuable; move: (opt.2 _ F) (close None) (compared_close None); rewrite /signals.
    by name_atoms => ? ? ? ?; split_Rabs; lra.
Qed.
End TheoremC.

Theorem theorem_C_holds : theorem_C.
Proof. exact: likely_success. Qed.
