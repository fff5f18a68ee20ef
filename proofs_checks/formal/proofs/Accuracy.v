(** * The steps that Theorems C and D share

    comparator                Step 1: a policy to compare with
    fresh_mean, bad_given     Step 2: concentration, given the later steps
    good_accurate             Step 3: the error of one policy
    accurate_near_optimal     Step 5: the conclusion *)
From CMDP Require Export Mixtures Estimates.

Section Accuracy.
Variables (S A O : finType) (m : nat) (X : task S A O m) (Y : learner S m).
Variables (D : samples X (sample_size Y) -> R) (zeta eps delta Delta : R).
Hypothesis P : common_premises X Y D zeta eps delta Delta.

Notation h := (task_horizon X).
Notation H := (INR h).
Notation C := (truth X).
Notation N := (sample_size Y).
Implicit Types (x : samples X N) (pi : policy S A) (t : triple C) (i : option 'I_m).

Let Xvalid := task_valid P.
Let Cvalid := valid_truth Xvalid.
Let dD := (samples_fresh P).1.
Let laws x := freq_laws x (N_positive P).

Lemma sizes : [/\ 0 < Delta, Delta <= zeta * H / 4, Delta <= H / 4, (0 < h)%N & 1 <= H].
Proof.
  move: (zeta_range P) (eps_range P) (Delta_range P) (pos_INR h) => ? ? ? ?.
  have small : Delta <= zeta * H / 4 by nra.
  have h0 : (0 < h)%N by apply/ltP/INR_lt; rewrite [INR 0]/=; nra.
  by split=> //; [lra | nra | apply: INR_ge1].
Qed.

Lemma rounded_row x k s a : (k < h)%N -> task_available X k s a ->
  distribution_on (is_state C k) (round_row Y (transition (estimate x) k s a)).
Proof. by move=> hk ha; apply/(rows_stay P)/(valid_model_of Xvalid (laws x)).1. Qed.

Lemma valid_prepared x : valid (prepared Y (estimate x)).
Proof.
  split; last exact: Cvalid.2.
  by apply: smooth_well_formed (alpha_range P) => k s a; apply: rounded_row.
Qed.

Lemma unit_prepared x i : in_unit_range C (signals (prepared Y (estimate x)) i).
Proof. by move=> k s a hk ha; have := payoffs_stay P i (unit_model_of Xvalid i (laws x) hk ha); case: i. Qed.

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
Variable L : R.

(** The two sides of inequality (1) at the triple t, for a function y of one sample. *)
Definition deviation t (y : O -> R) (draws : {ffun 'I_N -> O}) :=
  Rabs (average y draws - mean (law X t.1.1 t.1.2 t.2) y).
Definition allowance t (y : O -> R) := radius (law X t.1.1 t.1.2 t.2) N H L (2 * Delta / H ^ 2) y.
Definition deviates t y draws := allowance t y < deviation t y draws.

Lemma deviates_rarely t y : (forall o, 0 <= y o <= H) ->
  Pr (iid N (law X t.1.1 t.1.2 t.2)) (deviates t y) <= 2 * exp (- L).
Proof.
  have [Delta0 _ _ _ H1] := sizes.
  apply: (bernstein L (law_valid Xvalid t.1.2 t.2 (ltn_ord t.1.1)) (N_positive P) (pos_INR h)).
  by apply: Rdiv_lt_0_compat; nra.
Qed.

(** (1) fails for the signal i and the policy pi of the later steps. *)
Definition bad x pi i t := deviates t (target X (frequencies x) pi i t.1.1 t.1.2 t.2) (x t).

Definition agree_after (k : nat) x x' := forall u : triple C, (u.1.1 < k)%N -> x u = x' u.

Lemma target_later x x' pi i k : agree_after k x x' ->
  target X (frequencies x) pi i k = target X (frequencies x') pi i k.
Proof.
  move/freq_later => same; rewrite /target.
  rewrite (@V_tail _ _ _ (estimate x') _ (signals (estimate x') i) pi pi) // => j s /same e.
  by case: i => [i|] /=; rewrite e.
Qed.

(** Given the later steps, a triple's samples are independent draws from its law. *)
Lemma fresh_mean t (F : samples X N -> {ffun 'I_N -> O} -> R) : t \in triples C ->
  (forall x x' draws, agree_after t.1.1 x x' -> F x draws = F x' draws) ->
  mean D (fun x => F x (x t)) = mean D (fun x => mean (iid N (law X t.1.1 t.1.2 t.2)) (F x)).
Proof.
  move=> ht later; rewrite [RHS]mean_swap.
  rewrite (@mean_ext _ _ _ (fun x => sum (fun draws => F x draws * indicator (x t = draws)))) => [|x].
    rewrite mean_sum; apply: sum_ext => draws; rewrite (samples_fresh P).2 1?Rmult_comm // => x x'.
    exact: later.
  rewrite -[LHS](mean_at (F x)); apply: sum_ext => draws.
  by congr Rmult; case: (classic (draws = x t)) => [->|ne] //; rewrite !indF //; apply: nesym.
Qed.

(** Whatever the later steps give, (1) fails with probability 2 exp(-L) at most. *)
Lemma bad_given (G : samples X N -> R) pi i t : t \in triples C -> all_rows X pi ->
  (forall x, 0 <= G x) -> (forall x x', agree_after t.1.1 x x' -> G x = G x') ->
  mean D (fun x => G x * indicator (bad x pi i t)) <= 2 * exp (- L) * mean D G.
Proof.
  move=> ht rows G0 later; have hk := ltn_ord t.1.1.
  pose y x := target X (frequencies x) pi i t.1.1 t.1.2 t.2.
  rewrite (@fresh_mean t (fun x draws => G x * indicator (deviates t (y x) draws)) ht) => [|x x' draws same].
    rewrite -meanZ; apply: (mean_le dD) => x.
    rewrite meanZ Rmult_comm; apply/Rmult_le_compat_r/deviates_rarely => // o.
    have [y0 y_le] := target_range Xvalid i t.1.2 t.2 o (laws x) rows hk.
    by split=> //; apply: Rle_trans y_le (INR_leq hk).
  by rewrite /y (later _ _ same) (target_later _ _ same).
Qed.

Corollary bad_rare pi i t : t \in triples C -> all_rows X pi -> Pr D (fun x => bad x pi i t) <= 2 * exp (- L).
Proof.
  move=> ht rows; have := @bad_given (fun _ => 1) pi i t ht rows (fun _ => Rle_0_1) (fun _ _ _ => erefl).
  by rewrite meanZ (mean_const _ dD) Rmult_1_l Rmult_1_r.
Qed.

(** ** Step 3: the error of one policy *)

(** Every total of pi in the model M is within [error] of the true one. *)
Definition accurate (M : cmdp S A m) pi error := forall i,
  Rabs (expected M pi (signals M i) - expected C pi (signals C i)) <= error.

Hypothesis enough_samples : 2 * H ^ 3 * L / Delta ^ 2 <= INR N.

(** Theorem C has no [extra] in (1). Theorem D needs some. *)
Lemma good_accurate x pi extra : is_policy C pi -> all_rows X pi ->
  (forall i t, t \in triples C -> let y := target X (frequencies x) pi i t.1.1 t.1.2 t.2 in
     deviation t y (x t) <= allowance t y + extra) ->
  accurate (estimate x) pi (13 * Delta / 18 + 4 / 3 * H * extra).
Proof.
  move=> hpi rows good i; have [Delta0 _ small _ H1] := sizes; have N0 := INR_gt0 (N_positive P).
  have [|r er] := @quotient Delta H; first lra.
  have r_range : 0 < r <= 1 / 4 by nra.
  have [|l el] := @quotient L (r ^ 2 * INR N / (2 * H)).
    by apply/Rgt_not_eq/Rdiv_lt_0_compat; [apply: Rmult_lt_0_compat|]; nra.
  have l1 : l <= 1.
    apply: (Rmult_le_reg_r (INR N)) => //; rewrite Rmult_1_l; apply: Rle_trans enough_samples.
    by right; rewrite el er; field; lra.
  pose kappa := 4 * r / (3 * H); have kappa0 : 0 < kappa by apply: Rdiv_lt_0_compat; lra.
  have kappaH : kappa * H = 4 * r / 3 by rewrite /kappa; field; lra.
  apply: on_near Cvalid.2 _ => s hs.
  refine (Rle_trans _ _ _ (@one_policy _ _ _ _ X Xvalid _ _ pi i kappa (7 * r / 18 + 4 / 3 * extra)
    (law_valid Xvalid) (laws x) hpi rows (Rlt_le _ _ kappa0) _ _ h s (leqnn _) hs) _); first lra.
  - move=> k u a hk ha y; rewrite (mean_freq x (Ordinal hk, u, a)).
    have /(good i) le : (Ordinal hk, u, a) \in triples C by rewrite inE.
    apply: Rle_trans le _; rewrite /allowance /radius -[variance _ _]/(variance (law X k u a) y).
    move: (variance _ _) => var; apply: (Rle_trans _ (3 / 4 * kappa * var + l * (r / 4 + r ^ 2 / 6) + extra)).
      by right; rewrite el er /kappa; field; lra.
    have : 0 <= r / 4 + r ^ 2 / 6 <= 7 * r / 24 by nra.
    by nra.
  - move: (V _ _ _ _ _) => w; have /(Rmult_le_compat_l _ _ _ (Rlt_le _ _ kappa0)) : room H w <= H * H / 4.
      by move: (pow2_ge_0 (H - 2 * w)); rewrite /room; lra.
    by have := f_equal (Rmult H) kappaH; lra.
Qed.

Corollary never_bad x pi : is_policy C pi -> all_rows X pi ->
  (forall i t, t \in triples C -> ~ bad x pi i t) -> accurate (estimate x) pi (13 * Delta / 18).
Proof.
  move=> hpi rows good; rewrite -[_ / 18]Rplus_0_r -(Rmult_0_r (4 / 3 * H)).
  by apply: good_accurate => // i t /(good i) /Rnot_lt_le le y; rewrite Rplus_0_r.
Qed.
End Accuracy.
Arguments accurate {S A O m} X M pi error.

(** ** Step 5: the conclusion, for the model M that the solver is given *)
Lemma accurate_near_optimal (S A O : finType) m (X : task S A O m) Y D zeta eps delta Delta :
  common_premises X Y D zeta eps delta Delta -> exists compared,
  [/\ is_policy (truth X) compared, all_rows X compared &
  forall M : cmdp S A m, accurate X M compared (89 * Delta / 90) ->
    (forall j, expected M compared (cost M j) < planning_budget Y j) /\
    forall pi, is_policy (truth X) pi -> accurate X M pi (89 * Delta / 90) ->
      (forall j, expected M pi (cost M j) <= planning_budget Y j) ->
      expected M compared (reward M) <= expected M pi (reward M) -> near_optimal X eps pi].
Proof.
  move=> P; have [Delta0 _ _ _ _] := sizes P; have [compared [hcompared rows cheap valuable]] := comparator P.
  exists compared; split=> // M compared_close; split=> [j|pi hpi close within better].
    move: (compared_close (Some j)) (cheap j) (budget_range P j); rewrite /signals.
    by name_atoms => ? ? ?; split_Rabs; lra.
  split; first split=> [//|j].
  - move: (close (Some j)) (within j) (budget_range P j); rewrite /signals [budget _ _]/=.
    by name_atoms => ? ? ?; split_Rabs; lra.
  - move=> other /valuable; move: better (close None) (compared_close None); rewrite /signals.
    by name_atoms => ? ? ? ?; split_Rabs; lra.
Qed.
