(** * The coin's lower bound

    expected_coin             a policy's totals, from its chance of entering
    no_policy_for_both        no policy succeeds in both the easy model and the hard one
    coin_lower_bound_holds    so a correct algorithm is a test between two coins *)
From CMDP Require Export Majority Batches.

(** A policy that enters with probability x, then costs B + g, and succeeds, has g <= D. *)
Lemma frame_tolerance H zeta eps x g : 0 < zeta -> 0 < eps < H -> 0 <= g ->
  H - eps <= x * H -> x * g <= (1 - x) * zeta * H -> g <= zeta * eps * H / (H - eps).
Proof.
  move=> zeta0 heps g0 value keeps; apply: le_div; first lra.
  have : x * g <= zeta * eps by nra.
  nra.
Qed.

Section Coin.
Variables (h : nat) (zeta gamma : R).
Notation H := h.+1.
Notation X hard := (coin_task H zeta gamma hard).
Notation B := (coin_budget H gamma).
Hypotheses (h1 : (0 < h)%N) (hzeta : 0 < zeta <= 1 / 4) (hgamma : 0 <= gamma <= 1 / 2).

Let H2 : 1 <= INR h. Proof. exact: INR_ge1. Qed.
Let risk (hard : bool) := if hard then (1 + gamma) / 2 else (1 - gamma) / 2.

Lemma coin_is_state hard k s : is_state (truth (X hard)) k s = (k != H) || (s == safe).
Proof.
  case: k => //= k; case: (k.+1 == H) => /=; last by apply/existsP; exists stay.
  by apply/existsP/idP => [[]|] //; exists stay.
Qed.

Lemma coin_valid hard : valid_task (X hard).
Proof.
  split=> [|k s a _|k s a o hk _|[i|] k s a o].
  - by apply: on_dirac; rewrite coin_is_state orbT.
  - by rewrite /=; case: ifP => _; apply: distr_coin; case: hard; lra.
  - by rewrite coin_is_state ltn_eqF.
  - have : 1 / 4 <= B / INR H <= 1 / 2.
      by split; [apply: le_div | apply: div_le]; rewrite /coin_budget S_INR; nra.
    by rewrite [payoff _ _ _ _ _ _]/payoff /coin_task; do !case: ifP => _; lra.
  - by rewrite /=; case: ifP; lra.
Qed.

Lemma policy_at_start hard pi : is_policy (truth (X hard)) pi ->
  0 <= pi h safe enter <= 1 /\ pi h safe stay = 1 - pi h safe enter.
Proof.
  move=> /(_ h safe (ltnSn h)); rewrite coin_is_state orbT => /(_ isT) [[pos]].
  by rewrite /sum big_bool /= => one _; move: (pos true) (pos false); rewrite /enter /stay; lra.
Qed.

Lemma expected_coin hard pi i : is_policy (truth (X hard)) pi ->
  let pay s a := payoff (X hard) i 0 s a true in
  expected (truth (X hard)) pi (signals (truth (X hard)) i)
  = pi h safe enter * (pay safe enter + INR h * (risk hard * pay bad stay + (1 - risk hard) * pay good stay))
    + (1 - pi h safe enter) * (INR h + 1) * pay safe stay.
Proof.
  move=> policy pay; have -> : signals (truth (X hard)) i = mean_of (law (X hard)) (fun _ s a _ => pay s a).
    by rewrite /pay; case: i {pay}.
  set f := mean_of _ _; have later k s : (k < H)%N -> V (truth (X hard)) pi f k s = INR k * pay s stay.
    elim: k s => [s _ /=|k IH s hk]; first ring.
    have plays := policy k s (ltnW hk) ltac:(by rewrite coin_is_state ltn_eqF).
    rewrite -[RHS](mean_const _ plays.1); apply: on_eq plays _ => a.
    rewrite [available _ _ _ _]/= ltn_eqF // => /eqP ->; rewrite backup_outcomes -/(V _ _ _ k).
    under mean_ext => o do rewrite -[next_state _ _ _ _ _]/s (IH s (ltnW hk)).
    by rewrite (mean_const _ (law_valid (coin_valid hard) s stay (ltnW hk))) S_INR; ring.
  rewrite /expected mean_dirac -[LHS]/(mean (pi h safe) (fun a => f h safe a + mean _ (V _ pi f h))).
  rewrite mean_bool !backup_outcomes !mean_bool !later // (policy_at_start policy).2.
  by rewrite /law /next_state /coin_task eqxx /= -/(risk hard) /enter /stay; ring.
Qed.

Lemma coin_value hard pi : is_policy (truth (X hard)) pi ->
  expected (truth (X hard)) pi (reward (truth (X hard))) = pi h safe enter * INR H.
Proof. by move=> /(expected_coin None) ->; rewrite S_INR /=; ring. Qed.

Lemma coin_cost hard pi i : is_policy (truth (X hard)) pi ->
  expected (truth (X hard)) pi (cost (truth (X hard)) i)
  = B + pi h safe enter * (if hard then gamma * INR h else 0) - (1 - pi h safe enter) * zeta * INR H.
Proof.
  move=> /(expected_coin (Some i)) ->; rewrite /payoff /coin_task /coin_budget S_INR /risk /=.
  by case: hard; field; lra.
Qed.

Definition always_at_start (a : choice) : policy place choice :=
  deterministic (fun k _ => if k.+1 == H then a else stay).

Lemma always_policy hard a : is_policy (truth (X hard)) (always_at_start a).
Proof. by apply: det_policy => k s _; rewrite coin_is_state /=; case: (k.+1 == H). Qed.

Lemma always_enters a : always_at_start a h safe enter = if a then 1 else 0.
Proof. by rewrite /always_at_start /deterministic eqxx; case: a. Qed.

Lemma no_policy_for_both eps pi : 0 < eps < INR H -> least_gap H zeta eps < gamma ->
  near_optimal (X false) eps pi -> ~ near_optimal (X true) eps pi.
Proof.
  move=> heps gap [[policy _] near] [[policy' /(_ ord0)]]; rewrite coin_cost // [budget _ _]/= => keeps _.
  have /near : feasible (truth (X false)) (always_at_start enter).
    by split=> [|i]; rewrite ?coin_cost ?always_enters ?[budget _ _]/= /enter;
        [apply: always_policy | lra | apply: always_policy].
  rewrite !coin_value ?always_enters //; last exact: always_policy.
  rewrite [if enter then _ else _]/= => value; have [enters _] := policy_at_start policy.
  have : gamma * INR h <= zeta * eps * INR H / (INR H - eps).
    by apply: (frame_tolerance (x := pi h safe enter)) => //; nra.
  rewrite (_ : _ / _ = least_gap H zeta eps * INR h); first nra.
  by move: heps; rewrite /least_gap S_INR => ?; field; lra.
Qed.

Theorem correct_is_a_test N (alg : algorithm H N) eps delta : 0 < eps < INR H ->
  least_gap H zeta eps < gamma ->
  is_algorithm alg -> correct alg zeta gamma false eps delta -> correct alg zeta gamma true eps delta ->
  err N gamma <= delta.
Proof.
  move=> heps gap [range exclusive]; rewrite /correct /= => easy hard.
  pose laws hard (t : triple (truth (X hard))) := iid N (law (X hard) t.1.1 t.1.2 t.2).
  have dlaws b t : distribution (laws b t) by apply/distr_samples/(law_valid (coin_valid b)).
  pose says_easy x := alg x (near_optimal (X false) eps).
  have : 2 * err N gamma <= mean (sample_law (X true) N) says_easy + mean (sample_law (X false) N)
      (fun x => 1 - says_easy x).
    apply: (@neyman_pearson _ N gamma (ord_max, safe, enter) (laws true) (laws false)) => //; first lra.
    - case=> -[k s] a; rewrite /laws /= !xpair_eqE -andbA eqSS -[k == _]val_eqE /=.
      by move=> /negbTE ->.
    - by rewrite /laws /= eqxx.
    - by rewrite /laws /= eqxx.
    - by move=> x; apply: range.
  have : mean (sample_law (X true) N) says_easy <= mean (sample_law (X true) N)
      (fun x => 1 - alg x (near_optimal (X true) eps)).
    apply: mean_le (distr_indep (dlaws true)) _ => x.
    by move: (exclusive x _ _ (fun pi => no_policy_for_both (pi := pi) heps gap)); rewrite /says_easy; lra.
  rewrite !meanB (mean_const _ (distr_indep (dlaws true))) (mean_const _ (distr_indep (dlaws false))).
  by move: easy hard; rewrite /says_easy; set e := mean (sample_law (X false) N) _;
      set h' := mean _ (fun x => alg x _); lra.
Qed.
End Coin.

Theorem coin_models_holds : coin_models.
Proof.
  move=> [|h] // zeta gamma hard h1 hzeta hgamma X; split; first exact: coin_valid.
  split.
    exists (always_at_start h stay); first exact: always_policy.
    by rewrite coin_cost ?always_enters ?[budget _ _]/= -?[horizon _]/h.+1 /stay //;
        [ring | apply: always_policy].
  move=> pi policy; rewrite coin_cost // [budget _ _]/= -[horizon _]/h.+1.
  have [enters _] := policy_at_start policy.
  have : 0 <= (if hard then gamma * INR h else 0) by move: (pos_INR h); case: (hard); nra.
  have : 0 <= zeta * INR h.+1 by move: (pos_INR h.+1); nra.
  nra.
Qed.

Theorem seeded_algorithms_holds : seeded_algorithms.
Proof.
  move=> H N Seed p run dp; split=> [x P|x P Q exclusive]; first exact: Pr_range.
  by have := Pr_sub dp (fun seed => exclusive (run x seed)); rewrite Pr_not //; lra.
Qed.

Theorem coin_lower_bound_holds : coin_lower_bound.
Proof.
  move=> [|h] // zeta eps delta n h1 hzeta heps; set gamma0 := least_gap _ _ _ => small wrong.
  have gamma0_pos : 0 < gamma0.
    move: heps (@INR_ge1 h h1); rewrite /gamma0 /least_gap S_INR => ? ?.
    by do 2 (apply: Rdiv_lt_0_compat; try lra); do 2 (apply: Rmult_lt_0_compat; try lra).
  (* By continuity, the majority is still wrong too often at some gamma above gamma_0. *)
  have [d [d0 close]] := @continuous_err n gamma0 (err n gamma0 - delta) ltac:(lra).
  pose gamma := Rmin (1 / 2) (gamma0 + d / 2).
  have [above near] : gamma0 < gamma <= 1 / 2 /\ gamma < gamma0 + d by rewrite /gamma /Rmin; case: Rle_dec;
      lra.
  have /Rabs_def2 still : Rabs (err n gamma - err n gamma0) < err n gamma0 - delta.
    by apply: close; split; [split=> //; lra | apply: Rabs_def1; lra].
  exists gamma => // N alg fewer valid [easy hard].
  have := @correct_is_a_test h zeta gamma h1 hzeta ltac:(lra) N alg eps delta heps above.1 valid easy hard.
  by have := @err_decreases N n gamma ltac:(lra) fewer; lra.
Qed.
