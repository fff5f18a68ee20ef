(** * Theorem D

    The value vectors of the walk form a chain, so they round to few vectors, the "rungs".
    Inequality (1) for the rungs gives it for every policy of the walk, with a little added.

    rung_unique, rung_height     a rung is known by the sum of its entries, which is small
    off_rare                     Step 2
    deviation_nearby             from a rung to the vectors near it
    theorem_D_holds *)
From CMDP Require Export Walk Accuracy.

Lemma variance_nearby (T : finType) (p y y' : T -> R) c gamma H : distribution p -> 0 <= gamma ->
  (forall o, 0 <= y o <= H) -> (forall o, c <= y o - y' o <= c + gamma) ->
  variance p y' <= variance p y + gamma * H + gamma ^ 2 / 4.
Proof.
  move=> dp gamma0 range close; pose centre := mean p y - c - gamma / 2.
  apply: (Rle_trans _ (mean p (fun o => (y' o - centre) ^ 2))).
    rewrite var_eq // [X in _ <= X](@mean_ext _ _ _ (fun o => y' o ^ 2 - 2 * centre * y' o + centre ^ 2)) => [|o].
      rewrite meanD meanB (meanZ _ (2 * _)) (mean_const _ dp).
      by move: (pow2_ge_0 (mean p y' - centre)); name_atoms; lra.
    by ring.
  rewrite Rplus_assoc -[_ + _ / 4](mean_const _ dp) -meanD; apply: mean_le => // o.
  move: (range o) (close o) (mean_range dp range); rewrite /centre; move: (mean p y) => Ey ? ? ?.
  have [e [-> ?]] : exists e, y' o = y o - c - gamma / 2 + e /\ - gamma <= 2 * e <= gamma.
    by exists (y' o - (y o - c - gamma / 2)); lra.
  have : 2 * e * (y o - Ey) <= gamma * H by case: (Rle_or_lt 0 e); nra.
  by nra.
Qed.

Section TheoremD.
Variables (S A O : finType) (X : task S A O 1) (Y : learner S 1) (a0 : A).
Variables (D : samples X (sample_size Y) -> R) (zeta eps delta Delta : R).
Hypothesis P : sweep_premises X Y D zeta eps delta Delta.

Notation h := (task_horizon X).
Notation H := (INR h).
Notation C := (truth X).
Notation n := #|triples C|.
Notation N := (sample_size Y).
Notation L := (sweep_log_term (INR n) (INR #|S|) H Delta delta).
Notation used x := (prepared Y (estimate x)).
Notation deviation := (@deviation _ _ _ _ X Y).
Notation allowance := (@allowance _ _ _ _ X Y Delta L).
Notation bad := (@bad _ _ _ _ X Y Delta L).
Implicit Types (x : samples X N) (t : triple C) (i : option 'I_1) (u : S -> R).

Let P0 := sweep_common P.
Let Xvalid := task_valid P0.
Let dD := (samples_fresh P0).1.
Let laws x := freq_laws x (N_positive P0).

(** Half of the written proof's gamma. *)
Let grid := Delta / (20 * H).
Lemma grid_size : 0 < grid /\ grid * (20 * H) = Delta.
Proof. by have [? _ _ _ ?] := sizes P0; split; [apply: Rdiv_lt_0_compat | rewrite /grid; field]; lra. Qed.

(** ** Rungs: the walk's value vectors, rounded down, in units of [grid] *)
Definition walk_value x lambda j i := V (used x) (deterministic (walk (used x) a0 lambda j)) (signals (used x) i).
Definition rounded (W : S -> R) k s := if is_state C k s then floor (W s / grid) else 0.
Definition rung x i k u := exists lambda j, 0 <= lambda <= 1 /\ u = rounded (walk_value x lambda j i k) k.

Lemma walk_policy x lambda j : is_policy C (deterministic (walk (used x) a0 lambda j)).
Proof. exact: greedy_policy (walk_greedy (used x) a0 lambda j). Qed.

Lemma rounded_close W k s : is_state C k s -> W s - grid <= grid * rounded W k s <= W s.
Proof.
  rewrite /rounded => ->; have [grid0 _] := grid_size; have [|q ->] := @quotient (W s) grid; first lra.
  by rewrite /Rdiv Rinv_r_simpl_l; move: (floor_range q); nra.
Qed.

Lemma rung_entry x i k u s : (k <= h)%N -> rung x i k u -> (exists c, u s = INR c) /\ grid * u s <= INR k.
Proof.
  move=> hk [lambda [j [_ ->]]]; have [grid0 _] := grid_size.
  case hs: (is_state C k s); last by rewrite /rounded hs; split; [exists 0%N | move: (pos_INR k); lra].
  have := V_between (valid_prepared P0 x).1 (walk_policy x lambda j) (unit_prepared P0 x i) hk hs.
  rewrite -/(walk_value x lambda j i) => range; split; last by move: (rounded_close (walk_value x lambda j i k) hs); lra.
  by rewrite /rounded hs; apply/floor_nat/le_div; lra.
Qed.

Lemma rung_height x i k u : (k <= h)%N -> rung x i k u ->
  exists height, sum u = INR height /\ INR height <= 20 * INR #|S| * H ^ 2 / Delta.
Proof.
  move=> hk /(rung_entry _ hk) entry; have /fin_all_exists [c ec] := fun s => (entry s).1.
  have [Delta0 _ _ _ H1] := sizes P0; have [grid0 egrid] := grid_size.
  exists (\sum_s c s)%N; rewrite INR_sum -(sum_ext ec); split=> //.
  apply: (Rle_trans _ (sum (fun _ : S => H / grid))); last by rewrite sum_const /grid; right; field; lra.
  by apply: sum_le => s; apply: le_div; move: (entry s).2 (INR_leq hk); lra.
Qed.

Lemma rung_unique x i k u u' : (k <= h)%N -> rung x i k u -> rung x i k u' -> sum u = sum u' -> u = u'.
Proof.
  move=> hk [l1 [j1 [range1 ->]]] [l2 [j2 [range2 ->]]]; have [grid0 _] := grid_size.
  have equal (W W' : S -> R) : (forall s, is_state C k s -> W s <= W' s) ->
      sum (rounded W k) = sum (rounded W' k) -> rounded W k = rounded W' k.
    move=> le same; have gaps s : 0 <= rounded W' k s - rounded W k s.
      rewrite /rounded; case: ifP => [/le ?|_]; last lra.
      suff : floor (W s / grid) <= floor (W' s / grid) by lra.
      apply/floor_ge/(Rle_trans _ _ _ (floor_range _).1)/Rmult_le_compat_r => //.
      exact/Rlt_le/Rinv_0_lt_compat.
    apply: functional_extensionality => s; move: (sum_term s gaps) (gaps s) same.
    by rewrite sumB; name_atoms; lra.
  case: (walk_chain a0 (valid_prepared P0 x) j1 j2 i range1 range2) => /(_ k) le.
    by apply: equal => s; apply: le.
  by move/esym => same; apply/esym/equal/same => s; apply: le.
Qed.

Lemma rung_later x x' i k : agree_after k x x' -> rung x i k = rung x' i k.
Proof.
  move/freq_later => same; suff e : (fun l j => walk_value x l j i k) = (fun l j => walk_value x' l j i k).
    exact: (f_equal (fun W u => exists l j, 0 <= l <= 1 /\ u = rounded (W l j) k) e).
  apply: functional_extensionality => l; apply: functional_extensionality => j.
  apply: (@V_tail _ _ (used x) (used x')) => k' s late; split.
  - rewrite /deterministic (@walk_tail _ _ (used x) (used x') a0 l j k erefl _ _ _ late) => [|k'' /same e].
      by [].
    by rewrite /= e.
  - by rewrite /= (same _ late).
  - by case: i => [i|]; rewrite /= (same _ late).
Qed.

(** ** Step 2, for the rungs *)
Definition rung_target i t u o := payoff X i t.1.1 t.1.2 t.2 o + grid * u (next_state X t.1.1 t.1.2 t.2 o).
Definition off x i t (height : nat) draws := exists u,
  [/\ rung x i t.1.1 u, sum u = INR height & allowance t (rung_target i t u) < deviation t (rung_target i t u) draws].

Lemma off_rare i t height : t \in triples C -> Pr D (fun x => off x i t height (x t)) <= 2 * exp (- L).
Proof.
  move=> ht; have hk := ltn_ord t.1.1; have [grid0 _] := grid_size.
  rewrite /Pr (@fresh_mean _ _ _ _ _ _ _ _ _ _ _ P0 t (fun x draws => indicator (off x i t height draws)) ht); last first.
    by move=> x x' draws /(rung_later i) e; rewrite /off e.
  have dq : distribution (iid N (law X t.1.1 t.1.2 t.2)) by apply: distr_indep => _; apply: (law_valid Xvalid).
  apply: mean_ub dD _ => x _; case: (classic (exists2 u, rung x i t.1.1 u & sum u = INR height)); last first.
    move=> none; apply: mean_ub dq _ => draws _; rewrite indF; first by move: (exp_pos (- L)); lra.
    by case=> u [? ? _]; apply: none; exists u.
  case=> u is_rung high; apply: Rle_trans (@deviates_rarely _ _ _ _ _ _ _ _ _ _ _ P0 L t (rung_target i t u) _).
    apply: (Pr_sub dq) => draws [u' [is_rung' high']].
    by rewrite (rung_unique (ltnW hk) is_rung' is_rung) // high.
  move=> o; have [[c ec] le] := rung_entry (next_state X t.1.1 t.1.2 t.2 o) (ltnW hk) is_rung.
  move: (payoff_valid Xvalid i t.1.1 t.1.2 t.2 o) (INR_leq hk) (pos_INR c) le.
  by rewrite /rung_target ec S_INR -[INR (horizon _)]/H; name_atoms; nra.
Qed.

Definition sweep_failure compared x := exists t, t \in triples C /\ exists i,
  bad x compared i t \/ exists2 height, INR height <= 20 * INR #|S| * H ^ 2 / Delta & off x i t height (x t).

Lemma sweep_failure_rare compared : all_rows X compared -> Pr D (sweep_failure compared) <= delta.
Proof.
  move=> rows; have [Delta0 _ _ h0 H1] := sizes P0; have delta0 := delta_range P0.
  have /INR_ge1 n1 := triples_gt0 (valid_truth Xvalid) h0; have e0 := exp_pos (- L).
  have most0 : 0 <= 20 * INR #|S| * H ^ 2 / Delta by apply: le_div; move: (pos_INR #|S|); nra.
  have [top [top_le top_gt]] := nat_floor most0.
  apply: (Rle_trans _ (INR n * (INR #|[set: option 'I_1]| * (2 * exp (- L) + INR #|[set: 'I_top.+1]| * (2 * exp (- L)))))).
    apply: (union_bound dD (F := fun t x => exists i, bad x compared i t \/ exists j : 'I_top.+1, off x i t j (x t))).
      move=> x [t [ht [i either]]]; exists t => //; exists i; case: either => [|[j le ?]]; [by left | right].
      have small : (j < top.+1)%N by apply/ltP/INR_lt; rewrite S_INR; lra.
      by exists (Ordinal small).
    move=> t ht; apply: (union_bound dD (F := fun i x => bad x compared i t \/ exists j : 'I_top.+1, off x i t j (x t))).
      by move=> x [i ?]; exists i; rewrite ?inE.
    move=> i _; apply: Rle_trans (Pr_or dD (fun _ either => either)) (Rplus_le_compat _ _ _ _ (bad_rare P0 L i ht rows) _).
    apply: (union_bound dD (F := fun (j : 'I_top.+1) x => off x i t j (x t))) => [x [j ?]|j _]; last exact: off_rare.
    by exists j; rewrite ?inE.
  have : 4 * INR n * (20 * INR #|S| * H ^ 2 / Delta + 2) * exp (- L) = delta.
    rewrite exp_Ropp exp_ln; last by apply: Rdiv_lt_0_compat; nra.
    by move: (_ / Delta) most0 => most ?; field; lra.
  rewrite !cardsT card_option !card_ord [INR 2]/= S_INR; move: (_ / Delta) top_le => most ?.
  have : 0 < INR n * exp (- L) by nra.
  by nra.
Qed.

(** ** Step 3, for the policies of the walk *)
Lemma deviation_nearby t y y' c draws : (forall o, 0 <= y o <= H) ->
  (forall o, c <= y o - y' o <= c + 2 * grid) ->
  deviation t y' draws <= allowance t y' -> deviation t y draws <= allowance t y + 3 * grid.
Proof.
  move=> range close; have [Delta0 _ small _ H1] := sizes P0; have [grid0 egrid] := grid_size.
  have dq := law_valid Xvalid t.1.2 t.2 (ltn_ord t.1.1).
  have /(mean_range (distr_uniform _)) : forall j : 'I_N, c <= y (draws j) - y' (draws j) <= c + 2 * grid by [].
  rewrite card_ord => /(_ (N_positive P0)); rewrite meanB.
  have averageE z : mean (uniform _) (fun j => z (draws j)) = average z draws.
    by rewrite /mean /uniform sumZ card_ord Rmult_comm.
  rewrite !averageE; move: (mean_range dq close); rewrite meanB.
  have : Delta / H ^ 2 * variance (law X t.1.1 t.1.2 t.2) y' <= Delta / H ^ 2 * variance (law X t.1.1 t.1.2 t.2) y + grid.
    have [|r er] := @quotient Delta (H ^ 2); first nra.
    have -> : Delta / H ^ 2 = r by rewrite er; field; lra.
    have r0 : 0 < r by nra.
    have rH : r * H <= 1 / 4 by nra.
    have gridH : grid <= H by nra.
    have /(Rmult_le_compat_l _ _ _ (Rlt_le _ _ r0)) := @variance_nearby _ _ y y' c (2 * grid) H dq ltac:(lra) range close.
    have : r * grid <= 1 / 4 by nra.
    by nra.
  rewrite /Accuracy.deviation /Accuracy.allowance /radius; move: (L) => log.
  by name_atoms => ? ? ? ?; split_Rabs; lra.
Qed.

Lemma walk_accurate compared x lambda j : D x <> 0 -> ~ sweep_failure compared x -> 0 <= lambda <= 1 ->
  accurate X (estimate x) (deterministic (walk (used x) a0 lambda j)) (13 * Delta / 18 + Delta / 5).
Proof.
  move=> possible good range; have [_ _ _ _ H1] := sizes P0; have [grid0 egrid] := grid_size.
  have -> : Delta / 5 = 4 / 3 * H * (3 * grid) by lra.
  have rows : all_rows X (deterministic (walk (used x) a0 lambda j)) by move=> k s _; apply: distr_dirac.
  apply: (good_accurate P0 (sweep_N P) (walk_policy x lambda j) rows) => i t ht y.
  have hk := ltn_ord t.1.1; pose u := rounded (walk_value x lambda j i t.1.1) t.1.1.
  have is_rung : rung x i t.1.1 u by exists lambda, j.
  apply: (@deviation_nearby t y (rung_target i t u) (- grid / 2)) => [o|o|].
  - have [y0 y_le] := target_range Xvalid i t.1.2 t.2 o (laws x) rows hk.
    by split=> //; apply: Rle_trans y_le (INR_leq hk).
  - rewrite inE in ht; have hs := next_valid Xvalid o hk ht.
    move: (sweep_rho P i possible (walk_policy x lambda j) (ltnW hk) hs) (rounded_close (walk_value x lambda j i t.1.1) hs).
    have -> : Delta / (40 * H) = grid / 2 by rewrite /grid; field; lra.
    by rewrite /y /target /rung_target /u; cbv zeta; rewrite -/(walk_value x lambda j i); name_atoms => ? ?; split_Rabs; lra.
  - have [height [high low]] := rung_height (ltnW hk) is_rung; apply: Rnot_lt_le => ?.
    by apply: good; exists t; split=> //; exists i; right; exists height => //; exists u.
Qed.

Lemma used_close x pi : D x <> 0 -> is_policy C pi ->
  accurate X (estimate x) pi (13 * Delta / 18 + Delta / 5) -> accurate X (used x) pi (89 * Delta / 90).
Proof.
  move=> possible hpi close i; have [Delta0 _ _ _ H1] := sizes P0.
  have : Rabs (expected (used x) pi (signals (used x) i) - expected (estimate x) pi (signals (estimate x) i)) <= Delta / 40.
    apply: on_near (start_valid Xvalid) _ => s /(sweep_rho P i possible hpi (leqnn _)) /Rle_trans; apply.
    by apply: div_le; nra.
  by move: (close i); name_atoms => ? ?; split_Rabs; lra.
Qed.

(** ** Steps 4 and 5 *)
Lemma output_accurate compared x pi : D x <> 0 -> ~ sweep_failure compared x -> sweep_output (used x) a0 pi ->
  is_policy C pi /\ accurate X (estimate x) pi (13 * Delta / 18 + Delta / 5).
Proof.
  move=> possible good [[-> _]|[lambda [j [p [range p01 -> _]]]]].
  - split=> [|i]; first exact: (greedy_policy (end_greedy (used x) a0 1 _)).
    have done (M : mdp S A) f : V M (deterministic (greatest (used x) a0 1)) f h =
                               V M (deterministic (walk (used x) a0 1 (h * #|S|)%N)) f h.
      by apply/esym/walk_done.
    rewrite /expected !done; apply: (walk_accurate _ possible good); lra.
  - split=> [|i]; first exact: (switching_policy (C := used x) a0 lambda j p01).
    rewrite !expected_switching.
    move: (walk_accurate j possible good range i) (walk_accurate j.+1 possible good range i).
    move: (13 * Delta / 18 + Delta / 5) => error; clear -p01.
    by name_atoms => ? ?; split_Rabs; nra.
Qed.

Lemma sweep_succeeds :
  1 - delta <= Pr D (fun x => (exists pi, sweep_output (used x) a0 pi) /\
                              forall pi, sweep_output (used x) a0 pi -> near_optimal X eps pi).
Proof.
  have [Delta0 _ _ _ _] := sizes P0; have [compared [hcompared rows conclude]] := accurate_near_optimal P0.
  refine (Pr_unless dD (sweep_failure_rare rows) _) => x possible good.
  have /(used_close possible hcompared) /conclude [strict enough] :
      accurate X (estimate x) compared (13 * Delta / 18 + Delta / 5).
    move=> i; apply: Rle_trans (never_bad P0 (sweep_N P) hcompared rows _ i) _; last lra.
    by move=> i' t ht ?; apply: good; exists t; split=> //; exists i'; left.
  split=> [|pi output].
    apply: (@output_ex _ _ _ a0 (valid_prepared P0 x) (unit_prepared P0 x) compared).
    by split=> // j; apply/Rlt_le/strict.
  have [hpi /(used_close possible hpi) close] := output_accurate possible good output.
  apply: (enough pi hpi close _ (output_best (valid_prepared P0 x) output hcompared (strict ord0))) => j.
  by rewrite (ord1 j); case: output => [[]|[? [? [? [_ _ _ ->]]]]] //; right.
Qed.
End TheoremD.

Theorem theorem_D_holds : theorem_D.
Proof. by move=> S A O X Y D zeta eps delta Delta unused; apply: sweep_succeeds. Qed.
