(** * The paper's Theorem 1 is false as printed

    The theorem is stated here so as to claim as little as any reading of the paper does, which
    makes its negation as strong as can be. It is asked only of tasks that are in every way like the
    paper's, and only that some optimal solution of the LP be good: the oracle may be as lucky as it
    likes. Nothing is rounded; in the witnesses every sample is 0, 1 or 1/150.

    This file defines:
      ceiling, printed_N, printed_K, printed_v, printed_margin   Algorithm 1's constants
      printed_assumption, repaired_assumption              what is assumed of zeta
      lucky_probability, printed_noise_delivers,
      repaired_noise_delivers, in_scope                    the theorem's conclusion and its scope
      printed_theorem_1                                    the theorem
      two_arms, coin_arms, sure_arms, steep_arms           the witnesses
    and states:
      theorem_1_is_false, printed_N_is_too_small, printed_v_is_too_large,
      printed_assumption_is_too_weak, witness_probabilities *)
From CMDP Require Export Toolkit.

(** The least natural number that is at least x. ([up y] is the least integer above y.) *)
Definition ceiling (x : R) : nat := Z.to_nat (1 - up (- x)).

Section Constants.
Variables (S A H : nat) (eps delta zeta : R).

(** Algorithm 1's constants. N and K are rounded up, and alpha is v. *)
Definition printed_delta1 : R := eps * delta * zeta ^ 2 / (12800 * INR S ^ 2 * INR A * INR H ^ 5).
Definition printed_levels : R :=
  2 * INR S ^ 2 * INR H ^ 2 * INR A ^ 4 * INR A ^ (2 * S * H)%N / delta.
Definition printed_N : nat :=
  ceiling (INR H ^ 3 * ln (/ printed_delta1) / (1000000 * eps ^ 2 * zeta ^ 2)).
Definition printed_K : nat := ceiling printed_levels.
Definition printed_v : R := eps / (10 * INR printed_K * INR H ^ 2).
Definition printed_margin : R := zeta * eps / 20.    (* B - B' *)
End Constants.

Section OneTask.
Variables (S A O : finType) (X : task S A O 1) (eps delta zeta : R).
Notation H := (task_horizon X).

(** Some policy leaves so much of the budget unspent. The most that any leaves is H times the
    paper's Slater number. *)
Definition leaves_room (room : R) : Prop := exists2 pi, is_policy (truth X) pi &
  expected (truth X) pi (cost (truth X) ord0) <= task_budget X ord0 - room.

Definition printed_assumption : Prop := leaves_room (20 * zeta * eps).
Definition repaired_assumption : Prop := leaves_room (zeta * INR H).

(** The probability that at least one optimal solution of the LP is eps-strictly-optimal. *)
Definition lucky_probability (N K : nat) (v : R) : R :=
  let Y := unrounded N K v v (fun i => task_budget X i - printed_margin eps zeta) in
  Pr (both (sample_law X N) (noise_law (truth X) K))
     (fun draw => exists2 pi, optimal (planning_model X Y draw.1 draw.2) pi & near_optimal X eps pi).

(** Theorem 1's conclusion, for N samples and the printed noise, or the repaired one of Toolkit.v. *)
Definition printed_noise_delivers (N : nat) : Prop :=
  1 - delta <= lucky_probability N (printed_K #|S| #|A| H delta) (printed_v #|S| #|A| H eps delta).
Definition repaired_noise_delivers (N : nat) : Prop :=
  let K := ceiling (repaired_K #|S| #|A| H delta) in
  1 - delta <= lucky_probability N K (repaired_v H zeta eps (INR K)).

(** The task is valid, each step has all the states and actions, and the start is one state. *)
Definition in_scope : Prop :=
  [/\ valid_task X, forall k s a, task_available X k s a, exists s, task_start X = dirac s,
      (0 < H)%N & 0 < eps <= 1 /\ 0 < delta < 1 /\ 0 < zeta <= 1].
End OneTask.

(** "Assume the Slater's condition number satisfies ... With probability 1 - delta, Algorithm 1
    outputs an eps-strictly-optimal policy." *)
Definition printed_theorem_1 : Prop :=
  forall (S A O : finType) (X : task S A O 1) eps delta zeta,
  in_scope X eps delta zeta -> printed_assumption X eps zeta ->
  printed_noise_delivers X eps delta zeta (printed_N #|S| #|A| (task_horizon X) eps delta zeta).

Definition theorem_1_is_false : Prop := ~ printed_theorem_1.

(** ** Its three faults, each with the other two repaired *)

(** The printed N fails with the repaired noise, under both assumptions. *)
Definition printed_N_is_too_small : Prop :=
  ~ forall (S A O : finType) (X : task S A O 1) eps delta zeta,
  in_scope X eps delta zeta -> printed_assumption X eps zeta -> repaired_assumption X zeta ->
  repaired_noise_delivers X eps delta zeta (printed_N #|S| #|A| (task_horizon X) eps delta zeta).

(** The printed noise fails under both assumptions, even if N may be chosen to suit the task. *)
Definition printed_v_is_too_large : Prop :=
  ~ forall (S A O : finType) (X : task S A O 1) eps delta zeta,
  in_scope X eps delta zeta -> printed_assumption X eps zeta -> repaired_assumption X zeta ->
  exists2 N, (0 < N)%N & printed_noise_delivers X eps delta zeta N.

(** The printed assumption fails, even if N, and either noise, may be chosen to suit the task. *)
Definition printed_assumption_is_too_weak : Prop :=
  ~ forall (S A O : finType) (X : task S A O 1) eps delta zeta,
  in_scope X eps delta zeta -> printed_assumption X eps zeta ->
  exists2 N, (0 < N)%N &
    printed_noise_delivers X eps delta zeta N \/ repaired_noise_delivers X eps delta zeta N.

(** ** The witnesses *)

(** One state and two arms, with the horizon H and the budget B. A sample is a coin that comes up
    [true] with probability 3/4. The arm [true] earns 1 and costs [price] of that coin. The arm
    [false] has no reward and no cost. *)
Definition two_arms (H : nat) (B : R) (price : bool -> R) :
    task [finType of unit] [finType of bool] [finType of bool] 1 :=
  Task H (fun _ _ _ => true) (dirac tt) (fun _ => B) (fun _ _ _ => coin (3 / 4)) (fun _ _ _ _ => tt)
    (fun i _ _ arm side => if arm then (if i is Some _ then price side else 1) else 0).

Definition coin_arms := two_arms 1 (1 / 2) (fun side => if side then 1 else 0).
Definition sure_arms := two_arms 1 (1 / 2) (fun _ => 1).
Definition steep_arms := two_arms 3 (1 / 50) (fun _ => 1 / 150).

(** Their probabilities of success under the printed constants, where delta = 1/10 asks for 9/10. *)
Definition witness_probabilities : Prop :=
  let delta := 1 / 10 in
  [/\ printed_N 1 2 1 (1 / 20) delta (1 / 2) = 1%N,
      lucky_probability coin_arms (1 / 20) (1 / 2) 1 (printed_K 1 2 1 delta) (printed_v 1 2 1 (1 / 20) delta) = 0,
      forall N, (0 < N)%N ->
      lucky_probability sure_arms (1 / 20) (1 / 2) N (printed_K 1 2 1 delta) (printed_v 1 2 1 (1 / 20) delta)
      = 1 - 4481 / 5120
    & forall N, (0 < N)%N ->
      lucky_probability steep_arms (1 / 1000) 1 N (printed_K 1 2 3 delta) (printed_v 1 2 3 (1 / 1000) delta) = 0].
