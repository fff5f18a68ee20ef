(** * The ladder: a lower bound that grows like H^3

    This is the computable form of docs/sample-bounds.md, which `samples` prints where it is above
    the coin's. It takes the ladder with one live state and two actions.

    This file defines:
      stake, tolerance              W and D
      site_law, ladder_task         the family of models, `builtin:ladder`
    and states:
      ladder_models, ladder_lower_bound *)
From CMDP Require Export Coin.

Definition stake (H : nat) : R := (INR H - 2) * (1 + (1 - 2 / INR H) ^ (H - 2)) / 2.

(** Past zeta = 1/4 the ladder is [costless]: it has no `quit`, and mistakes lose reward. *)
Definition costless (zeta : R) : bool := holds (1 / 4 < zeta).
Definition tolerance (H : nat) (zeta eps : R) : R :=
  if costless zeta then eps else zeta * eps * INR H / (INR H - eps).

(** The states are [live], and [Some] place of the coin. Both actions are offered at [live]. *)
Definition spot : finType := [finType of option place].
Definition live : spot := None.

(** An outcome is [None] if the run stays live. It leaves with probability q, for [good] or [bad]. *)
Definition site_law (q gamma : R) (is_right : bool) (outcome : place) : R :=
  if outcome is Some is_bad then q * coin ((1 + gamma) / 2) (is_bad != is_right) else 1 - q.

(** The member of the family in which [right k] is the right action at step k. *)
Definition ladder_task (H : nat) (zeta gamma : R) (right : nat -> choice) : task spot choice place 1 :=
  let B := (INR H - gamma * stake H) / 2 in
  let has_quit s a := (s == Some safe) && (a == stay) in
  let damage s := if s == Some good then 0 else if s == Some bad then 1 else 1 / 2 in {|
  task_horizon := H;
  task_available k s a :=
    if k.+1 == H then (s == Some safe) && ((a == enter) || ~~ costless zeta)
    else (a == stay) || (s == live) && (0 < k)%N;
  task_start := dirac (Some safe : spot);
  task_budget _ := if costless zeta then zeta * INR H else B;
  law k s a := if s == live then site_law (2 / INR H) gamma (a == right k) else dirac safe;
  next_state k s a outcome :=
    if s == live then (if outcome is Some _ then Some outcome else live)
    else if a == enter then live else s;
  payoff i k s a _ :=
    if i is None then (if has_quit s a then 0 else if costless zeta then 1 - damage s else 1)
    else if costless zeta then 0 else if has_quit s a then B / INR H - zeta else damage s |}.

(** Each is a task with payoffs in [0, 1], and its Slater number is exactly zeta. *)
Definition ladder_models : Prop :=
  forall H zeta gamma right, (3 <= H)%N -> 0 < zeta -> 0 <= gamma <= 1 / 2 ->
  valid_task (ladder_task H zeta gamma right) /\ slater_number (truth (ladder_task H zeta gamma right)) zeta.

(** If n is odd and err(n, 5D/W) > (1 + 4 delta)/5, then N <= nH/4 samples a triple are too few. An
    algorithm [run] computes its policy from the samples, and from a seed that is drawn from p. *)
Definition ladder_lower_bound : Prop :=
  forall H zeta eps delta n N (Seed : finType) (p : Seed -> R)
    (run : {ffun 'I_H * spot * choice -> {ffun 'I_N -> place}} -> Seed -> policy spot choice),
  let gamma := 5 * tolerance H zeta eps / stake H in
  (3 <= H)%N -> 0 < zeta -> 0 < eps < INR H -> gamma <= 1 / 2 ->
  odd n -> (1 + 4 * delta) / 5 < err n gamma -> (4 * N <= n * H)%N -> distribution p ->
  exists right, let X := ladder_task H zeta gamma right in
    Pr (both (sample_law X N) p) (fun draw => near_optimal X eps (run draw.1 draw.2)) < 1 - delta.
