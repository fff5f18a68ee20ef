(** * One step of backward induction on a table

    table_ok, rule_ok     the checks that make a table a valid CMDP, and a rule a policy
    scores                each row's payoff, plus the mean of the later values
    played, best          the values of a rule, and bounds on those of any action *)
From Bignums Require Import BigQ.
From CMDP Require Export Vectors Duality.
Close Scope bigQ_scope.
Open Scope R_scope.

Lemma largest_nth (T : Type) (f : T -> nat) d l i : f d = 0%nat -> (f (nth d l i) <= largest (map f l))%nat.
Proof.
  move=> d0; elim: l i => [|x l IH] [|i] /=; rewrite ?d0 ?leq_maxl //.
  exact: leq_trans (IH i) (leq_maxr _ _).
Qed.

Lemma largest_rev l : largest (rev l) = largest l.
Proof. by rewrite /largest !foldrE; apply: perm_big; rewrite perm_rev. Qed.

(** ** The computation *)

Definition length_of (T : Type) (l : seq T) : N := N.of_nat (size l).
Definition no_row := Row 0 [::] [::].

(** Every state has an action, and every row leads to a distribution on n states. *)
Definition step_ok (n : N) (x : step) : bool :=
  all (fun rows => (0 < size rows)%nat && all (fun r => is_distribution n (move_unit x) (row_moves r)) rows)
    (states x).

Definition rule_ok (x : step) (p : rule) : bool :=
  all2 (fun rows => is_distribution (length_of rows) (play_unit p)) (states x) (plays p).

(** A unit, and each row's score as a multiple of it. [ahead] is already smoothed and discounted. *)
Definition scores (x : step) (pay : row -> bigZ) (ahead : vector) : bigQ * (row -> bigZ) :=
  let: (u, now, later) := common (payoff_unit x) (BigQ.mul (move_unit x) (scale ahead)) in
  let value := lookup (entries ahead) in
  (u, fun r => BigZ.add (BigZ.mul now (pay r)) (BigZ.mul later (weighted (row_moves r) value))).

Definition played (x : step) (p : rule) (scored : bigQ * (row -> bigZ)) : vector :=
  Vector (BigQ.mul (play_unit p) scored.1)
    [seq weighted state.2 (fun a => scored.2 (nth no_row state.1 (N.to_nat a))) | state <- zip (states x) (plays p)].

Definition best (x : step) (scored : bigQ * (row -> bigZ)) : vector :=
  Vector scored.1
    [seq foldr BigZ.max (scored.2 (head no_row rows)) (map scored.2 (behead rows)) | rows <- states x].

Section Table.
Variable T : table.
Notation H := (size (steps T)).

(** The number of states with so many steps to go. *)
Definition width (to_go : nat) : nat := if to_go is k.+1 then size (states (step_at T k)) else state_count T.

Definition table_ok : bool :=
  [&& at_most 0 (alpha T), at_most (alpha T) 1,
      is_distribution (N.of_nat (width H)) (start_unit T) (starts T) &
      all (fun k => step_ok (N.of_nat (width k)) (step_at T k)) (iota 0 H)].

Definition rules_ok (rules : seq rule) : bool :=
  all (fun k => rule_ok (step_at T k) (rule_at rules k)) (iota 0 H).

Definition scores_at (gamma : bigQ) pay k (later : vector) := scores (step_at T k) pay (smoothed gamma (alpha T) later).

(** ** Its meaning *)

Notation S := [finType of 'I_(state_count T)].
Notation A := [finType of 'I_(action_count T)].
Notation C := (cmdp_of T).

Definition signal_of (pay : row -> bigZ) : signal S A :=
  fun k s a => fraction (payoff_unit (step_at T k)) * integer (pay (row_at T k s a)).

Lemma width_fits k : (width k <= state_count T)%nat.
Proof.
  case: k => // k; rewrite /state_count -largest_rev -map_rev.
  exact: (largest_nth (f := fun x => size (states x))).
Qed.

Lemma rows_fit k s : (size (rows_at T k s) <= action_count T)%nat.
Proof.
  apply: leq_trans (@largest_nth _ size [::] (states (step_at T k)) s erefl) _.
  rewrite /action_count -[X in (_ <= X)%nat]largest_rev -map_rev.
  exact: (largest_nth (f := fun x => largest (map size (states x)))).
Qed.

Lemma available_state k (s : S) a : available C k s a -> (s < width k.+1)%nat.
Proof. by rewrite /= /rows_at; case: (ltnP s) => // /(nth_default _) ->. Qed.

Hypothesis ok : table_ok.

Lemma start_ok : is_distribution (N.of_nat (width H)) (start_unit T) (starts T).
Proof. by case/and4P: ok. Qed.

Lemma state_ok k s : (k < H)%nat -> (s < width k.+1)%nat -> (0 < size (rows_at T k s))%nat /\
  all (fun r => is_distribution (N.of_nat (width k)) (move_unit (step_at T k)) (row_moves r)) (rows_at T k s).
Proof.
  move=> hk hs; case/and4P: ok => _ _ _ /allP/(_ k); rewrite mem_iota => /(_ hk).
  by move/(all_nthP [::])/(_ s hs)/andP.
Qed.

Lemma row_ok k s a : (k < H)%nat -> available C k s a ->
  is_distribution (N.of_nat (width k)) (move_unit (step_at T k)) (row_moves (row_at T k s a)).
Proof. by move=> hk ha; have [_ /all_nthP] := state_ok hk (available_state ha); apply. Qed.

Lemma is_stateE k : (k <= H)%nat -> is_state C k = fun s : S => (s < width k)%nat.
Proof.
  move=> hk; apply: functional_extensionality => s; case: k hk => [|k] hk; first by rewrite /= ltn_ord.
  apply/existsP/idP => [[a /available_state] //|/(state_ok hk) [some _]].
  by exists (Ordinal (leq_trans some (rows_fit k s))).
Qed.

Theorem table_valid : valid C.
Proof.
  split; last by rewrite is_stateE //; apply: is_distributionP start_ok (width_fits _).
  apply: smooth_well_formed; last first.
    by case/and3P: ok => /at_mostP + /at_mostP; rewrite fraction0 fraction1.
  move=> k s a hk ha; rewrite [is_state _ _](is_stateE (ltnW hk)).
  exact: is_distributionP (row_ok hk ha) (width_fits _).
Qed.

Lemma from_startE v : fraction (mean_of (start_unit T) (starts T) v) = mean (start C) (fun s => entry v s).
Proof. exact: mean_ofE start_ok (width_fits _). Qed.

Lemma uniform_mean n (f : nat -> R) : (n <= state_count T)%nat ->
  mean (uniform_on (fun s : S => (s < n)%nat)) (fun s => f s) = sum (fun t : 'I_n => f t) / INR n.
Proof.
  move=> fits; rewrite /mean /uniform_on.
  have -> : #|fun s : S => (s < n)%nat| = n.
    by rewrite -sum1_card -(big_ord_widen _ (fun _ => 1%nat) fits) sum1_card card_ord.
  rewrite /Rdiv Rmult_comm -sumZ /sum (big_ord_widen _ (fun t => / INR n * f t) fits) [RHS]big_mkcond.
  by apply: eq_bigr => s _; case: ifP => //= _; ring.
Qed.

Lemma scores_unit gamma pay k later : 0 < fraction (scores_at gamma pay k later).1.
Proof. by rewrite /scores_at /scores; case: commonP. Qed.

Lemma scoresE gamma pay k later s a : (k < H)%nat -> size (entries later) = width k -> available C k s a ->
  fraction (scores_at gamma pay k later).1 * integer ((scores_at gamma pay k later).2 (row_at T k s a)) =
  signal_of pay k s a + fraction gamma * mean (transition C k s a) (fun t => entry later t).
Proof.
  move=> hk sized ha; have row := row_ok hk ha; have distr := is_distributionP row (width_fits k).
  have := mean_ofE (smoothed gamma (alpha T) later) row (width_fits k).
  rewrite (on_eq distr (fun t => smoothedE gamma (alpha T) sized (i := t))) meanZ meanD meanZ (mean_const _ distr.1).
  rewrite [transition _ _ _ _]/= mean_mix [is_state _ _](is_stateE (ltnW hk)) (uniform_mean _ (width_fits k)) => <-.
  rewrite /scores_at /scores /signal_of timesE; case: commonP => u now later' _ -> ->.
  by cbn [fst snd]; rewrite integerD !integerM; ring.
Qed.

Lemma best_size k scored : size (entries (best (step_at T k) scored)) = width k.+1.
Proof. exact: size_map. Qed.

Lemma bestE gamma pay k later s a : (k < H)%nat -> size (entries later) = width k -> available C k s a ->
  signal_of pay k s a + fraction gamma * mean (transition C k s a) (fun t => entry later t) <=
  entry (best (step_at T k) (scores_at gamma pay k later)) s.
Proof.
  move=> hk sized ha; rewrite -scoresE //; apply: Rmult_le_compat_l; first exact/Rlt_le/scores_unit.
  cbn [entries best]; rewrite (nth_map [::]) -/(rows_at T k s); last exact: available_state ha.
  move: ha; rewrite /row_at [available _ _ _ _]/=; move: (scores_at _ _ _ _).2 (nat_of_ord a) => score i.
  case: (rows_at T k s) => [//|r0 rows]; cbn [head behead].
  elim: rows i => [|r rows IH] i; first by case: i => // _; right.
  cbn [map foldr]; have [this rest] := integer_max (score r) (foldr BigZ.max (score r0) (map score rows)).
  by case: i => [|[|i]] below //; apply: Rle_trans rest; [apply: (IH 0%nat) | apply: (IH i.+1)].
Qed.

Section Rules.
Variable rules : seq rule.
Hypothesis playable : rules_ok rules.

Lemma rule_at_ok k : (k < H)%nat -> width k.+1 = size (plays (rule_at rules k)) /\ forall s, (s < width k.+1)%nat ->
  is_distribution (length_of (rows_at T k s)) (play_unit (rule_at rules k)) (nth [::] (plays (rule_at rules k)) s).
Proof.
  move=> hk; move/allP/(_ k): playable; rewrite mem_iota /rule_ok all2E => /(_ hk) /andP[/eqP sized all_ok].
  split=> // s hs; move/(all_nthP ([::], [::]))/(_ s): all_ok.
  by rewrite size_zip -sized minnn nth_zip //; apply.
Qed.

Theorem rules_policy : is_policy C (policy_of T rules).
Proof.
  move=> k s hk; rewrite is_stateE // => /(rule_at_ok hk).2 distr.
  exact: is_distributionP distr (rows_fit k s).
Qed.

Lemma played_size k scored : (k < H)%nat ->
  size (entries (played (step_at T k) (rule_at rules k) scored)) = width k.+1.
Proof. by move=> /rule_at_ok [sized _]; rewrite size_map size_zip -sized minnn. Qed.

Lemma playedE gamma pay k later (s : S) : (k < H)%nat -> size (entries later) = width k -> is_state C k.+1 s ->
  entry (played (step_at T k) (rule_at rules k) (scores_at gamma pay k later)) s =
  mean (policy_of T rules k s)
    (fun a => signal_of pay k s a + fraction gamma * mean (transition C k s a) (fun t => entry later t)).
Proof.
  move=> hk sized hs; rewrite -(on_eq (rules_policy hk hs) (fun a => @scoresE gamma pay k later s a hk sized)) meanZ.
  move: hs (scores_at _ _ _ _); rewrite is_stateE // => hs scored; have [same /(_ s hs) distr] := rule_at_ok hk.
  rewrite /entry; cbn [scale entries played].
  rewrite (nth_map ([::], [::])) ?size_zip -?same ?minnn // nth_zip // fractionM; cbn [fst snd].
  rewrite (Rmult_comm (fraction _)) Rmult_assoc -(weightedE distr (rows_fit k s)); congr Rmult.
  by apply: mean_ext => a; rewrite Nnat.Nat2N.id.
Qed.
End Rules.
End Table.
