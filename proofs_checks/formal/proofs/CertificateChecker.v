(** * A checker of results, and its soundness

    [check model result proof] is a computation in integers. [check_sound] says that if it gives
    true, the result is true of the model. So neither this file nor [proof] needs to be read. *)
From Bignums Require Import BigQ.
From CMDP Require Export Backups DiscountedDuality.
Close Scope bigQ_scope.
Open Scope R_scope.

(** The multipliers are [cost_weights] over [reward_weight], which is 0 for infeasibility.
    Only a discounted model needs the vectors: it has no last step to compute them from. *)
Record evidence := Evidence {
  reward_weight : bigZ;
  cost_weights : seq bigZ;
  reward_values : vector;
  cost_values : seq vector;
  bound_values : vector }.

Definition no_values := Vector 0 [::].
Definition flip (negate : bool) (z : bigZ) : bigZ := if negate then BigZ.opp z else z.
Definition flip_fraction (negate : bool) (x : bigQ) : bigQ := if negate then BigQ.opp x else x.

Lemma flipE negate z : integer (flip negate z) = negated_if negate (integer z).
Proof. by case: negate => //; apply: integerN. Qed.
Lemma flip_fractionE negate x : fraction (flip_fraction negate x) = negated_if negate (fraction x).
Proof. by case: negate => //; apply: fractionN. Qed.
Lemma negatedE negate x : negated_if negate x = negated_if negate 1 * x.
Proof. by case: negate => /=; ring. Qed.
Lemma all_below n (f : nat -> bool) (i : 'I_n) : all f (iota 0 n) -> f i.
Proof. by move/allP; apply; rewrite mem_iota ltn_ord. Qed.

Section Checker.
Variables (T : table) (proof : evidence).
Notation H := (size (steps T)).
Notation m := (size (limits T)).
Notation n := (state_count T).

(** ** The computation *)

Definition cost_of (i : nat) (r : row) : bigZ := nth 0%bigZ (row_costs r) i.
Definition multiplier (i : nat) : bigZ := nth 0%bigZ (cost_weights proof) i.
Definition budget_of (i : nat) : bigQ := flip_fraction (at_least (limit_at T i)) (limit_value (limit_at T i)).
Definition from_start (v : vector) : bigQ := mean_of (start_unit T) (starts T) v.

Definition weighted_payoff (r : row) : bigZ :=
  BigZ.sub (BigZ.mul (reward_weight proof) (flip (minimize T) (row_reward r)))
    (add_up (iota 0 m) (fun i => BigZ.mul (multiplier i) (flip (at_least (limit_at T i)) (cost_of i r)))).

(** The dual bound, from the most that each state can earn of [weighted_payoff]. *)
Definition dual_of (bounds : vector) : bigQ :=
  BigQ.add (from_start bounds) (foldr (fun i => BigQ.add (times (budget_of i) (multiplier i))) 0%bigQ (iota 0 m)).

Definition zeros := Vector 1 (nseq n 0%bigZ).
Fixpoint values rules pay (to_go : nat) : vector :=
  if to_go is k.+1 then played (step_at T k) (rule_at rules k) (scores_at T 1 pay k (values rules pay k)) else zeros.
Fixpoint bounds (to_go : nat) : vector :=
  if to_go is k.+1 then best (step_at T k) (scores_at T 1 weighted_payoff k (bounds k)) else zeros.

(** The stated values of a discounted model solve the policy's Bellman equation. *)
Definition is_fixed gamma rules pay (v : vector) : bool :=
  let again := played (step_at T 0) (rule_at rules 0) (scores_at T gamma pay 0 v) in
  [&& size (entries v) == n, entries_at_most n again v & entries_at_most n v again].

Definition discounted_ok gamma : bool :=
  let v := bound_values proof in
  [&& H == 1%nat, at_most 0 gamma, ~~ at_most 1 gamma, size (entries v) == n &
      entries_at_most n (best (step_at T 0) (scores_at T gamma weighted_payoff 0 v)) v].

(** The policy's total of [pay] is x. *)
Definition total_ok rules pay (stated : vector) (x : bigQ) : bool :=
  if discount T is Some gamma then is_fixed gamma rules pay stated && equal (from_start stated) x
  else equal (from_start (values rules pay H)) x.

Definition check (result : claim) : bool :=
  let dual := dual_of (if discount T then bound_values proof else bounds H) in
  [&& table_ok T, if discount T is Some gamma then discounted_ok gamma else true,
      all (fun i => BigZ.leb 0 (multiplier i)) (iota 0 m) &
      if result is Optimum rules value costs then
        [&& rules_ok T rules, total_ok rules row_reward (reward_values proof) value,
            all (fun i => let spent := nth 0%bigQ costs i in
                   total_ok rules (cost_of i) (nth no_values (cost_values proof) i) spent &&
                   at_most (flip_fraction (at_least (limit_at T i)) spent) (budget_of i)) (iota 0 m),
            ~~ BigZ.leb (reward_weight proof) 0 &
            at_most dual (times (flip_fraction (minimize T) value) (reward_weight proof))]
      else BigZ.eqb (reward_weight proof) 0 && ~~ at_most 0 dual].

(** ** Soundness *)

Notation C := (cmdp_of T).
Notation w0 := (integer (reward_weight proof)).
Let mu (i : 'I_m) := integer (multiplier i).

Lemma weighted_payoffE : signal_of (T := T) weighted_payoff = lagrangian C w0 mu.
Proof.
  apply: signal_ext => k s a; rewrite /signal_of /lagrangian integerB integerM flipE add_upE.
  rewrite -{1}[m]subn0 big_mkord -/(sum _) Rmult_minus_distr_l -sumZ /=; congr Rminus.
    by rewrite /stated_reward; case: minimize => /=; ring.
  by apply: sum_ext => i; rewrite integerM flipE /stated_cost /mu /cost_of; case: at_least => /=; ring.
Qed.

Hypothesis ok : table_ok T.

Lemma dual_ofE v : fraction (dual_of v) = mean (start C) (fun s => entry v s) + sum (fun i => mu i * budget C i).
Proof.
  rewrite fractionD from_startE //; congr Rplus.
  rewrite /sum -(big_mkord xpredT (fun i => integer (multiplier i) *
    negated_if (at_least (limit_at T i)) (fraction (limit_value (limit_at T i))))) /index_iota subn0.
  elim: (iota 0 m) => [|i l IH]; rewrite ?big_nil ?fraction0 // big_cons -IH.
  by cbn [foldr]; rewrite fractionD timesE flip_fractionE Rmult_comm.
Qed.

Lemma zerosE s : entry zeros s = 0.
Proof. by rewrite /entry nth_nseq if_same integer0 Rmult_0_r. Qed.

Lemma valuesE rules pay k s : rules_ok T rules -> (k <= H)%nat -> is_state C k s ->
  entry (values rules pay k) s = V C (policy_of T rules) (signal_of pay) k s.
Proof.
  move=> playable; elim: k s => [|k IH] s hk hs; first exact: zerosE.
  cbn [values V]; rewrite playedE //; last first.
    by case: k hk {IH hs} => [|k] /ltnW hk; [apply: size_nseq | apply: played_size].
  apply: on_eq (rules_policy ok playable hk hs) _ => a ha; rewrite fraction1 Rmult_1_l; congr Rplus.
  by apply: on_eq ((table_valid ok).1 k s a hk ha) _ => t; apply/IH/ltnW.
Qed.

Lemma bounds_above k s : (k <= H)%nat -> is_state C k s -> Vopt C (lagrangian C w0 mu) k s <= entry (bounds k) s.
Proof.
  rewrite -weighted_payoffE; elim: k s => [|k IH] s hk hs; first by rewrite zerosE; right.
  have [a [ha /Rminus_diag_uniq ->]] := best_ex (signal_of weighted_payoff) hs.
  apply: Rle_trans (bestE ok _ _ hk _ ha); last by case: (k) => [|j]; [apply: size_nseq | apply: best_size].
  rewrite fraction1 Rmult_1_l; apply/Rplus_le_compat_l/(on_le ((table_valid ok).1 k s a hk ha)) => t.
  exact/IH/ltnW.
Qed.

Lemma dual_above : dual_bound C w0 mu <= fraction (dual_of (bounds H)).
Proof.
  rewrite dual_ofE; apply/Rplus_le_compat_r/(on_le (table_valid ok).2) => s.
  exact: bounds_above.
Qed.

Lemma expected_negated pi negate f :
  expected C pi (fun k s a => negated_if negate (f k s a)) = negated_if negate (expected C pi f).
Proof.
  rewrite negatedE -meanZ; apply: mean_ext => s.
  rewrite (@V_ext _ _ _ _ _ (fun k s a => negated_if negate 1 * f k s a - 0 * f k s a)) ?V_lin => [|k t a]; first ring.
  by case: negate => /=; ring.
Qed.

Lemma finite_sound result : discount T = None -> check result -> is_true_of T result.
Proof.
  rewrite /check /is_true_of /total_ok => ->; case/and4P=> _ _ /all_below signs.
  have Cvalid := table_valid ok; have mu0 i : 0 <= mu i by apply/(integer_leP 0)/signs.
  have duality pi F := Rle_trans _ _ _ (@weak_duality _ _ _ _ _ Cvalid mu0 w0 pi F) dual_above.
  case: result => [rules value costs|]; last first.
    case/andP=> /integer_eqP zero /at_mostP; rewrite fraction0 => negative.
    by split=> // pi /duality; rewrite zero integer0 Rmult_0_l.
  case/and5P=> playable earns /all_below spends /integer_leP positive /at_mostP no_gap.
  have total pay x : equal (from_start (values rules pay H)) x ->
      expected C (policy_of T rules) (signal_of pay) = fraction x.
    by move/equalP <-; rewrite from_startE //; symmetry; apply: on_eq Cvalid.2 _ => s; apply: valuesE.
  have costsE (i : 'I_m) := total _ _ (proj1 (elimT andP (spends i))).
  split=> //; last exact: (total _ _ earns).
  split=> [|other /duality].
    split=> [|i]; first exact: rules_policy.
    by case/andP: (spends i) => _ /at_mostP; rewrite !flip_fractionE expected_negated -costsE.
  rewrite [expected C (policy_of T rules) _]expected_negated (total _ _ earns).
  by move: no_gap positive; rewrite timesE flip_fractionE integer0; cbn [isSome]; nra.
Qed.

Section Discounted.
Variable gamma : bigQ.
Hypothesis one_step : discounted_ok gamma.

Let H1 : H = 1%nat. Proof. by case/andP: one_step => /eqP. Qed.
Let first_step : (0 < H)%nat. Proof. by rewrite H1. Qed.
Let all_states s : is_state C 1 s.
Proof.
  rewrite is_stateE //; apply: leq_trans (ltn_ord s) _; rewrite /state_count /width /step_at.
  by case: (steps T) H1 => [|x []] //= _; rewrite maxn0.
Qed.

Lemma table_discounted : valid_discounted C (fraction gamma).
Proof.
  case/and4P: one_step => _ /at_mostP + /at_mostP + _; rewrite fraction0 fraction1 => ? ?.
  by split=> //; [apply: table_valid | lra].
Qed.

Lemma bound_values_ok :
  bounds_bellman C (fraction gamma) (lagrangian C w0 mu) (fun s => entry (bound_values proof) s).
Proof.
  case/and5P: one_step => _ _ _ /eqP sized below s a ha; rewrite -weighted_payoffE.
  exact: Rle_trans (bestE ok _ _ first_step sized ha) (entries_at_mostP below (ltn_ord s)).
Qed.

Lemma is_fixedP rules pay v negate : rules_ok T rules -> is_fixed gamma rules pay v ->
  solves_bellman C (fraction gamma) (policy_of T rules 0%nat)
    (fun k s a => negated_if negate (signal_of pay k s a)) (fun s => negated_if negate 1 * entry v s).
Proof.
  move=> playable /and3P[/eqP sized below above] s.
  rewrite -(Rle_antisym _ _ (entries_at_mostP below (ltn_ord s)) (entries_at_mostP above (ltn_ord s))).
  rewrite playedE // -meanZ; apply: mean_ext => a.
  by rewrite /lookahead meanZ [negated_if _ (signal_of _ _ _ _)]negatedE; set later := mean _ _; ring.
Qed.

Lemma discounted_sound result : discount T = Some gamma -> check result -> is_true_of T result.
Proof.
  rewrite /check /is_true_of /total_ok => ->; case/and4P=> _ _ /all_below signs.
  have Cvalid := table_discounted; have mu0 i : 0 <= mu i by apply/(integer_leP 0)/signs.
  have := bound_values_ok; case: result => [rules value costs|] bounded; last first.
    case/andP=> /integer_eqP zero /at_mostP; rewrite fraction0 dual_ofE => /Rnot_le_lt negative.
    by split=> //; apply: discounted_infeasibility_certificate_holds Cvalid mu0 _ negative; rewrite -integer0 -zero.
  case/and5P=> playable /andP[fixed /equalP earns] /all_below spends /integer_leP/Rnot_le_lt positive /at_mostP no_gap.
  have hpi : is_endless_policy C (fun _ => policy_of T rules 0%nat) by move=> _ s; apply: rules_policy.
  have total pay v : is_fixed gamma rules pay v ->
      has_total C (fraction gamma) (fun _ => policy_of T rules 0%nat) (signal_of pay) (fraction (from_start v)).
    by move/(is_fixedP false playable)/(bellman_total Cvalid hpi); rewrite meanZ Rmult_1_l from_startE.
  split=> // [||i]; last first.
  - by case/andP: (spends i) => /andP[/total + /equalP <-].
  - by rewrite -earns; apply: total fixed.
  pose signed_values (i : option 'I_m) (s : 'I_n) := if i is Some j
    then negated_if (at_least (limit_at T j)) 1 * entry (nth no_values (cost_values proof) j) s
    else negated_if (minimize T) 1 * entry (reward_values proof) s.
  refine (proj1 (@discounted_optimality_certificate_holds _ _ _ _ _ _ signed_values _ _ _
    Cvalid hpi _ _ positive mu0 bounded _)).
  - case=> [i|]; last exact: (is_fixedP _ playable fixed).
    by case/andP: (spends i) => /andP[+ _] _; apply: (is_fixedP _ playable).
  - move=> i; case/andP: (spends i) => /andP[_ /equalP spent] /at_mostP.
    by rewrite meanZ -from_startE // -negatedE spent !flip_fractionE.
  - by rewrite -dual_ofE meanZ -from_startE // -negatedE earns Rmult_comm -flip_fractionE -timesE.
Qed.
End Discounted.
End Checker.

Theorem check_sound model result proof : check model proof result -> is_true_of model result.
Proof.
  move=> passed; case/and3P: (passed) => ok + _; case kind: (discount model) => [gamma|] one_step.
  - exact: discounted_sound kind passed.
  - exact: finite_sound kind passed.
Qed.
