(** * Certificates of discounted models

    first_steps_below     values that no step improves on bound every partial total
    bellman_total         a solution of a policy's Bellman equation is its total
    discounted_duality    multipliers bound the constrained optimum
    and the statements of Discounted.v on totals and certificates, with an instance. *)
From CMDP Require Export Discounted Duality Events.

(** A sequence that is within [c gamma^H] of x tends to x. *)
Lemma geometric_cv (u : nat -> R) x c gamma : 0 <= gamma < 1 ->
  (forall H, Rabs (u H - x) <= gamma ^ H * c) -> Un_cv u x.
Proof.
  move=> g01 near eps eps0; have c0 : 0 <= c by move: (near 0%N) (Rabs_pos (u 0%N - x)) => /=; lra.
  have [q e] := @quotient eps (c + 1) ltac:(lra).
  have [|| H small] := pow_lt_1_zero gamma _ q; [split_Rabs; lra | nra |].
  exists H => n /small; rewrite /R_dist; move: (near n) (Rle_abs (gamma ^ n)) (pow_le _ n g01.1); nra.
Qed.

Lemma constant_cv x : Un_cv (fun _ => x) x.
Proof. by apply: (@geometric_cv _ _ 0 0) => [|H]; [|split_Rabs]; lra. Qed.

Lemma sum_cv (I : finType) (u : I -> nat -> R) (x : I -> R) :
  (forall i, Un_cv (u i) (x i)) -> Un_cv (fun H => sum (fun i => u i H)) (sum x).
Proof.
  move=> cv; rewrite /sum; elim: (index_enum I) => [|i l IH].
    by rewrite big_nil; apply: Un_cv_ext (constant_cv 0) => H; rewrite big_nil.
  by rewrite big_cons; apply: Un_cv_ext (CV_plus _ _ _ _ (cv i) IH) => H; rewrite big_cons.
Qed.

Lemma finite_bound (T : finType) (f : T -> R) : exists c, forall t, - c <= f t <= c.
Proof.
  exists (sum (fun t => Rabs (f t))) => t.
  by move: (@sum_term _ (fun t => Rabs (f t)) t (fun t => Rabs_pos _)); split_Rabs; lra.
Qed.

Section Totals.
Variables (S A : finType) (m : nat) (C : cmdp S A m) (gamma : R).
Hypothesis Cvalid : valid_discounted C gamma.
Implicit Types (pi : policy S A) (f : signal S A).

Let gamma01 : 0 <= gamma < 1. Proof. by case: Cvalid. Qed.
Let start_distr : distribution (start C). Proof. by case: Cvalid => _ [_ []]. Qed.
Let row_distr s a : available C 0 s a -> distribution (transition C 0 s a).
Proof. by case: Cvalid => H1 [wf _] _ _ /wf []; rewrite ?H1. Qed.

(** The total of f over k steps, of which the first is played at time t, without the factor gamma^t. *)
Fixpoint ahead pi f (k t : nat) (s : S) : R :=
  if k is k.+1 then mean (pi t s) (lookahead C gamma f (ahead pi f k t.+1) s) else 0.

Lemma first_stepsE pi f H : first_steps C gamma pi f H = mean (start C) (ahead pi f H 0).
Proof.
  apply: mean_ext => s; set value := V _ _ _.
  suff /(_ H s (leqnn _)) -> : forall k s, (k <= H)%N -> value k s = gamma ^ (H - k) * ahead pi f k (H - k) s.
    by rewrite subnn /=; ring.
  elim=> [|k IH] {}s hk; rewrite /value /= -/value; first ring.
  rewrite -meanZ; apply: mean_ext => a.
  by rewrite (mean_ext _ (fun t => IH t (ltnW hk))) meanZ -(subnSK hk) /lookahead /=; ring.
Qed.

Lemma first_steps_opp pi f H :
  first_steps C gamma pi (fun k s a => - f k s a) H = - first_steps C gamma pi f H.
Proof.
  rewrite /first_steps -[X in - X]Rmult_1_l Ropp_mult_distr_l -meanZ; apply: mean_ext => s.
  rewrite (@V_ext _ _ _ _ _ (fun k s a => 0 * 0 - 1 * (gamma ^ (H - k.+1) * f 0%N s a))) => [|*]; last ring.
  by rewrite (V_lin _ _ (fun _ _ _ => 0)); ring.
Qed.

Lemma first_steps_below pi f bound c H : is_endless_policy C pi -> (forall s, - c <= bound s) ->
  (forall t s, mean (pi t s) (lookahead C gamma f bound s) <= bound s) ->
  first_steps C gamma pi f H <= mean (start C) bound + gamma ^ H * c.
Proof.
  move=> hpi low no_gain; rewrite first_stepsE -(mean_const (_ * c) start_distr) -meanD.
  apply: mean_le start_distr _; elim: H 0%N => [|k IH] t s /=; first by move: (low s); lra.
  apply: Rle_trans (Rplus_le_compat_r _ _ _ (no_gain t s)).
  rewrite -(mean_const (_ * c) (hpi t s).1) -meanD; apply: on_le (hpi t s) _ => a /row_distr row.
  by move: (mean_le row (IH t.+1)); rewrite meanD mean_const // /lookahead; nra.
Qed.

Theorem bellman_total play f values : is_endless_policy C (fun _ => play) ->
  solves_bellman C gamma play f values -> has_total C gamma (fun _ => play) f (mean (start C) values).
Proof.
  move=> hpi solves; have [c range] := finite_bound values.
  apply: (geometric_cv (c := c) gamma01) => H.
  have upper := first_steps_below H hpi (fun s => (range s).1) (fun _ s => Req_le_sym _ _ (solves s)).
  have := @first_steps_below _ (fun k s a => - f k s a) (fun s => -1 * values s) c H hpi.
  rewrite first_steps_opp meanZ => lower; apply: Rabs_le; split; last lra.
  suff : - first_steps C gamma (fun _ => play) f H <= -1 * mean (start C) values + gamma ^ H * c by lra.
  apply: lower => [s|_ s]; first by move: (range s); lra.
  by rewrite [in X in _ <= X]solves -meanZ; right; apply: mean_ext => a; rewrite /lookahead meanZ; ring.
Qed.

Lemma first_steps_lagrangian pi w0 mu H : first_steps C gamma pi (lagrangian C w0 mu) H =
  w0 * first_steps C gamma pi (reward C) H - sum (fun i => mu i * first_steps C gamma pi (cost C i) H).
Proof.
  pose discounted f : signal S A := fun k s a => gamma ^ (H - k.+1) * f 0%N s a.
  pose cut := CMDP (repeated C H) (start C) (discounted (reward C)) (fun i => discounted (cost C i)) (budget C).
  rewrite -[RHS](total_lagrangian cut mu); apply: mean_ext => s; congr (_ s); apply: V_ext => k {}s a.
  rewrite /lagrangian /= /discounted Rmult_minus_distr_l -sumZ; congr Rminus; first ring.
  by apply: sum_ext => i; ring.
Qed.

Theorem discounted_duality pi w0 mu bound earned : (forall i, 0 <= mu i) ->
  bounds_bellman C gamma (lagrangian C w0 mu) bound ->
  discounted_feasible C gamma pi -> has_total C gamma pi (reward C) earned ->
  w0 * earned <= mean (start C) bound + sum (fun i => mu i * budget C i).
Proof.
  move=> mu0 bounds [hpi within] total; have [c range] := finite_bound bound.
  have [spent totals kept] := fin_all_exists2 within.
  have : sum (fun i => mu i * spent i) <= sum (fun i => mu i * budget C i).
    by apply: sum_le => i; apply: Rmult_le_compat_l.
  suff : w0 * earned - sum (fun i => mu i * spent i) <= mean (start C) bound by lra.
  have scaled x u l := CV_mult _ u _ l (constant_cv x).
  apply: (Rle_cv_lim (Vn := fun H => mean (start C) bound + gamma ^ H * c) _
    (CV_minus _ _ _ _ (scaled w0 _ _ total) (sum_cv (fun i => scaled (mu i) _ _ (totals i))))) => [H|].
    rewrite -first_steps_lagrangian; apply: first_steps_below => // [s|t s]; first by case: (range s).
    exact: on_ub (hpi t s) (bounds s).
  apply: (geometric_cv (c := Rabs c) gamma01) => H.
  by move: (pow_le _ H gamma01.1) => ?; split_Rabs; nra.
Qed.

(** If d bounds every total, the steps after the first k add at most gamma^k d. *)
Lemma later_steps_small pi f : is_endless_policy C pi -> exists d, forall k j t s,
  Rabs (ahead pi f (k + j) t s - ahead pi f k t s) <= gamma ^ k * d.
Proof.
  move=> hpi; have [c range] := finite_bound (fun x : S * A => f 0%N x.1 x.2).
  have [d e] := @quotient (Rabs c) (1 - gamma) ltac:(lra).
  have small j t s : - d <= ahead pi f j t s <= d.
    elim: j t s => [|j IH] t s /=; first by move: (Rabs_pos c); nra.
    apply: on_range (hpi t s) _ => a /row_distr row; rewrite /lookahead.
    by move: (range (s, a)) (mean_range row (IH t.+1)) (Rle_abs c) => /=; nra.
  exists d; elim=> [|k IH] j t s; first by move: (small j t s); rewrite add0n /=; split_Rabs; lra.
  rewrite addSn /=; apply: on_near (hpi t s) _ => a /row_distr row; rewrite /lookahead.
  by move: (mean_near row (fun u _ => IH j t.+1 u)) => ?; split_Rabs; nra.
Qed.

Lemma total_exists pi f : is_endless_policy C pi -> exists x, has_total C gamma pi f x.
Proof.
  move=> /(later_steps_small f) [d small]; set u := first_steps C gamma pi f.
  have near H K : Rabs (u (H + K)%N - u H) <= gamma ^ H * d.
    by rewrite /u !first_stepsE; apply: mean_near.
  pose lower x := exists H, x = u H - gamma ^ H * d.
  have upper K x : lower x -> x <= u K + gamma ^ K * d.
    by case=> H ->; move: (near H K) (near K H); rewrite addnC; split_Rabs; lra.
  have [x above least] := @lub_ex lower _ _ (ex_intro _ 0%N erefl) (upper 0%N).
  exists x; apply: (geometric_cv (c := d) gamma01) => H; rewrite -/u.
  by move: (above _ (ex_intro _ H erefl)) (least _ (upper H)); split_Rabs; lra.
Qed.
End Totals.

Theorem discounted_totals_exist_holds : discounted_totals_exist.
Proof. by move=> S A m C gamma pi f Cvalid; apply: total_exists. Qed.

Theorem discounted_optimality_certificate_holds : discounted_optimality_certificate.
Proof.
  move=> S A m C gamma play values w0 mu bound Cvalid hpi solves kept w0_gt0 mu0 bounds no_gap.
  have totals i := bellman_total Cvalid hpi (solves i).
  split=> //; split.
    by split=> // i; exists (mean (start C) (values (Some i))); [apply: (totals (Some i)) |].
  exists (mean (start C) (values None)); first exact: (totals None).
  by move=> other earned F /(discounted_duality Cvalid mu0 bounds F); nra.
Qed.

Theorem discounted_infeasibility_certificate_holds : discounted_infeasibility_certificate.
Proof.
  move=> S A m C gamma mu bound Cvalid mu0 bounds negative pi F.
  by have [x /(discounted_duality Cvalid mu0 bounds F)] := total_exists Cvalid (reward C) F.1; lra.
Qed.

(** ** An instance: the depot of docs/certificate.md

    Hauling earns 3 and costs 1, and waiting earns 1. The discount is 1/2. *)
Definition depot (B : R) : cmdp [finType of unit] [finType of bool] 1 :=
  CMDP (MDP 1 (fun _ _ _ => true) (fun _ _ _ => dirac tt)) (dirac tt)
    (fun _ _ haul => if haul then 3 else 1) (fun _ _ _ haul => if haul then 1 else 0) (fun _ => B).

Lemma depot_valid B : valid_discounted (depot B) (1 / 2).
Proof.
  have states k s : is_state (depot B) k s by case: k => // k; apply/existsP; exists true.
  by split=> //; [split=> [k s a _ _|]; apply: on_dirac | lra].
Qed.

Example depot_optimum : discounted_optimal (depot 1) (1 / 2) (fun _ _ => coin (1 / 2)).
Proof.
  pose values (i : option 'I_1) (_ : unit) := if i then 1 else 4.
  refine (proj1 (@discounted_optimality_certificate_holds _ _ _ _ _ (fun _ => coin (1 / 2)) values
    1 (fun _ => 2) (fun _ => 2) (depot_valid 1) _ _ _ _ _ _ _)).
  - by move=> t s; split=> //; apply: distr_coin; lra.
  - by move=> [i|] s; rewrite mean_bool /lookahead /= !mean_dirac /values /=; lra.
  - by move=> i; rewrite mean_dirac /values /=; lra.
  - lra.
  - by move=> _; lra.
  - by move=> s a _; rewrite /lookahead /lagrangian /= mean_dirac sum_const card_ord; case: a => /=; lra.
  - by rewrite /= !mean_dirac sum_const card_ord /values /=; lra.
Qed.

Example depot_infeasible pi : ~ discounted_feasible (depot (-1)) (1 / 2) pi.
Proof.
  apply: (@discounted_infeasibility_certificate_holds _ _ _ _ _ (fun _ => 1) (fun _ => 0) (depot_valid _)).
  - by move=> _; lra.
  - by move=> s a _; rewrite /lookahead /lagrangian /= mean_dirac sum_const card_ord; case: a => /=; lra.
  - by rewrite /= mean_dirac sum_const card_ord /=; lra.
Qed.
