(** * The premises of Theorems E, F and G, and of the lower bounds, can all be met

    Each example applies a theorem with no premise left over. tests/formal has further instances:
    the intervals and values that the toolkit itself computes. *)
From CMDP Require Export TheoremEDiscounted TheoremF TheoremG LadderBound Enclosure.

(** Step 3 can always be carried out. *)
Lemma backward_bound_exists (S A : finType) m (C : cmdp S A m) I weights r :
  exists U, backward_bound C I weights r U.
Proof.
  pose order (v : S -> R) := sort (fun t u => holds (v t >= v u)) (enum S).
  exists (fix U k := if k is k.+1 then fun s
      => decide C r k s (optimistic_Q I weights (U k) (order (U k)) k s) else fun=> 0).
  by split=> [s|k _]; [lra | eexists; [apply: sort_ranks | move=> s _; apply: Rle_refl]].
Qed.

(** ** One state and one action, whose reward and cost are the same fair coin *)

Definition fair (H : nat) : task [finType of unit] [finType of unit] side 1 :=
  Task H (fun _ _ _ => true) (dirac tt) (fun=> INR H) (fun _ _ _ => coin (1 / 2)) (fun _ _ _ _ => tt)
    (fun _ _ _ _ heads => if heads then 1 else 0).

Lemma fair_state H k s : is_state (truth (fair H)) k s.
Proof. by case: k => // k; apply/existsP; exists tt. Qed.

Lemma fair_valid H : valid_task (fair H).
Proof.
  split=> [|k s a _|k s a o _ _|i k s a []]; rewrite ?fair_state //=; try lra.
    exact/on_dirac/fair_state.
  by apply: distr_coin; lra.
Qed.

(** A hundred tosses, which every step shares. Every mean counts as unknown. *)
Definition pool H := Evidence (X := fair H)
  (independent (fun pair : unit * unit => iid 100 (law (fair H) 0 pair.1 pair.2)))
      (fun t pool => pool (t.1.2, t.2)) setT.

Lemma pool_size H : #|unknown (pool H)| = (H * 3)%N.
Proof. by rewrite cardsT !card_prod card_sum card_option !card_unit !card_ord !muln1. Qed.

Example theorem_E_instance : 1 - 1 / 10 <= Pr (chance (pool 2)) (fun w =>
  forall I, ends_from (pool 2) (ln (2 * INR 6 / (1 / 10))) w I -> all_bounds_hold (truth (fair 2)) I).
Proof.
  apply: theorem_E_holds (fair_valid 2) _ _ _ _; rewrite ?pool_size //; last lra.
  exact: pooled_samples_are_sound_holds (fair_valid 2) _ _.
Qed.

Example theorem_E_discounted_instance : 1 - 1 / 10 <= Pr (chance (pool 1)) (fun w =>
  forall I, ends_from (pool 1) (ln (2 * INR 3 / (1 / 10))) w I ->
      all_discounted_bounds_hold (truth (fair 1)) (9 / 10) I).
Proof.
  apply: theorem_E_discounted_holds (fair_valid 1) _ _ _ _ _; rewrite ?pool_size //; try lra.
    by split=> //; [apply/valid_truth/fair_valid | apply: fair_state | lra].
  exact: pooled_samples_are_sound_holds (fair_valid 1) _ _.
Qed.

(** ** The hard coin, at H = 4, zeta = 1/4 and gamma = 1/10 *)

Definition hard_coin := coin_task 4 (1 / 4) (1 / 10) true.

Lemma hard_coin_valid : valid_task hard_coin.
Proof. by apply: coin_valid => //; lra. Qed.

(** Round k draws 8 * 2^k samples a triple, and grades the policy that enters. *)
Definition doubling (earlier : seq (batch hard_coin)) : round hard_coin :=
  let k := (size earlier).+1 in
  written_round hard_coin (8 * 2 ^ k) (ln ((INR 1 + 2) * INR k * (INR k + 1) / (1 / 10)))
    (always_at_start 3 enter) (fun=> 1) (1 / 10) (1 / 10).

Example theorem_F_instance n : 1 - 1 / 10 <= chance_all_hold doubling n [::].
Proof.
  apply: theorem_F_holds hard_coin_valid _ _ => [|earlier]; first lra.
  apply: (written_round_is_covered_holds hard_coin_valid) => //; try by move=> *; lra.
    by rewrite leq_pmulr // expn_gt0.
  exact: always_policy.
Qed.

(** The estimate itself, with tighter budgets, can stand in. So the conclusion is about some LP. *)
Example theorem_G_instance (T := leeway (1 / 4) (1 / 10)) : exists N B,
  1 - 1 / 10 <= Pr (sample_law hard_coin N) (fun x => let C := estimate x in
    succeeds hard_coin (1 / 10) (CMDP C (start C) (reward C) (cost C) (fun=> B))).
Proof.
  have [N large] := nat_floor (Rabs_pos (counted_size hard_coin (1 / 4) (1 / 10) (1 / 10))).
  have batch := independent_samples_are_fresh_holds N.+1 hard_coin_valid.
  exists N.+1, (coin_budget 4 (1 / 10) - (counted_share hard_coin (1 / 10) * (97 / 100 * T) + T / 100)).
  have T0 : 0 < T by rewrite /T /leeway; lra.
  apply: Rle_trans (@theorem_G_counted_holds _ _ _ _ _ _ (sample_law hard_coin N.+1) (1 / 4)
      (1 / 10) _ _ _) _.
  - split=> //; [exact: hard_coin_valid | by split=> /=; lra |].
    have [_ [[pi policy slack] _]] := @coin_models_holds 4%N (1 / 4) (1 / 10) true isT ltac:(lra) ltac:(lra).
    by exists pi => // i; rewrite (ord1 i) -slack; right;
        rewrite [budget _ _]/= /= /hard_coin; ring.
  - by rewrite S_INR; apply: Rle_trans (Rle_abs _) _; lra.
  apply: (Pr_sub batch.1) => x; apply=> [|i]; last by rewrite -/T /=; lra.
  split=> // [|pi i _]; first exact: (estimate_is_valid x hard_coin_valid).
  by rewrite Rminus_diag_eq // Rabs_R0 -/T; lra.
Qed.

(** Two samples a triple are too few. *)
Example coin_instance : exists2 gamma, least_gap 4 (1 / 4) (1 / 10) < gamma <= 1 / 2 &
  forall N (alg : algorithm 4 N), (N <= 2)%N -> is_algorithm alg ->
  ~ (correct alg (1 / 4) gamma false (1 / 10) (1 / 10) /\ correct alg (1 / 4) gamma true (1 / 10) (1 / 10)).
Proof.
  apply: coin_lower_bound_holds; rewrite // /err /sum ?big_ord_recl ?big_ord0 /least_gap /majority_wrong /=.
  all: by_intervals.
Qed.

(** On the ladder with H = 4, one sample a triple is too few. *)
Example ladder_instance (Seed : finType) (p : Seed -> R) run : distribution p ->
  exists right, let X := ladder_task 4 (1 / 4) (5 * tolerance 4 (1 / 4) (1 / 4) / stake 4) right in
  Pr (both (sample_law X 1) p) (fun draw => near_optimal X (1 / 4)
    ((run : {ffun 'I_4 * spot * choice -> _} -> _) draw.1 draw.2)) < 1 - 1 / 10.
Proof.
  have framed : costless (1 / 4) = false by apply/holdsP; lra.
  apply: (@ladder_lower_bound_holds 4%N _ _ _ 1%N) => //.
  all: rewrite /err /sum ?big_ord_recl ?big_ord0 /tolerance ?framed /stake /majority_wrong /=; by_intervals.
Qed.
