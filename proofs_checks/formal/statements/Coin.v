(** * The coin: no algorithm can do with few samples on every model

    This is the lower bound that `samples` prints.

    This file defines:
      majority_wrong, err               how often a majority of coins is wrong
      coin_budget, coin_task            the easy model and the hard one, `builtin:coin`
      slater_number                     how far under its budget a policy can stay
      algorithm, is_algorithm, correct  any algorithm with N samples a triple
      least_gap                         gamma_0
    and states:
      coin_models, coin_lower_bound, seeded_algorithms *)
From CMDP Require Export Algorithm.

(** The chance that the majority of n coins is wrong, if j of them are right. A fair coin breaks a tie. *)
Definition majority_wrong (n j : nat) : R :=
  if (2 * j < n)%N then 1 else if (2 * j == n)%N then 1 / 2 else 0.

(** The same, if each is right with probability (1 + gamma)/2. ['C(n, j)] is n choose j. *)
Definition err (n : nat) (gamma : R) : R :=
  sum (fun j : 'I_n.+1 =>
    INR 'C(n, j) * ((1 + gamma) / 2) ^ j * ((1 - gamma) / 2) ^ (n - j) * majority_wrong n j).

(** Three states, of which [safe] is also the start, and two actions. *)
Definition place : finType := [finType of option bool].
Definition safe : place := None.
Definition good : place := Some false.
Definition bad : place := Some true.
Definition choice : finType := [finType of bool].
Definition enter : choice := true.
Definition stay : choice := false.    (* at the first step, this is `quit` *)

(** A sample is one toss, where [true] stands for [bad]. *)
Definition side : finType := [finType of bool].

Definition coin_budget (H : nat) (gamma : R) : R := (INR H - gamma * (INR H - 1)) / 2.

(** Only the first step has a choice, and only [enter] has a sample that says anything. *)
Definition coin_task (H : nat) (zeta gamma : R) (hard : bool) : task place choice side 1 := {|
  task_horizon := H;
  task_available k s a := if k.+1 == H then s == safe else a == stay;
  task_start := dirac safe;
  task_budget _ := coin_budget H gamma;
  law k s a :=
    if [&& k.+1 == H, s == safe & a == enter]
    then coin (if hard then (1 + gamma) / 2 else (1 - gamma) / 2) else coin 0;
  next_state k s a toss := if a == enter then (if toss then bad else good) else s;
  payoff i k s a _ :=
    if i is None then (if (a == stay) && (s == safe) then 0 else 1)
    else if a == enter then 1 / 2
    else if s == safe then coin_budget H gamma / INR H - zeta
    else if s == bad then 1 else 0 |}.

(** The most room that a policy can leave under the one budget is exactly zeta H. *)
Definition slater_number (S A : finType) (C : cmdp S A 1) (zeta : R) : Prop :=
  let slack pi := budget C ord0 - expected C pi (cost C ord0) in
  (exists2 pi, is_policy C pi & slack pi = zeta * INR (horizon C)) /\
  forall pi, is_policy C pi -> slack pi <= zeta * INR (horizon C).

(** Both models are tasks with payoffs in [0, 1], and have the Slater number zeta. *)
Definition coin_models : Prop :=
  forall H zeta gamma hard, (2 <= H)%N -> 0 < zeta <= 1 / 4 -> 0 <= gamma <= 1 / 2 ->
  let X := coin_task H zeta gamma hard in valid_task X /\ slater_number (truth X) zeta.

(** An algorithm says, for each table of samples, how likely its policy is to have a given property.
    All that is asked is that two properties which exclude each other have chances that sum to at
    most 1. So it may be randomised in any way. *)
Definition algorithm (H N : nat) :=
  {ffun 'I_H * place * choice -> {ffun 'I_N -> side}} -> (policy place choice -> Prop) -> R.
Definition is_algorithm H N (alg : algorithm H N) : Prop :=
  (forall x P, 0 <= alg x P <= 1) /\
  forall x (P Q : policy place choice -> Prop), (forall pi, P pi -> ~ Q pi) -> alg x P + alg x Q <= 1.

(** One that computes its policy from the samples and a random seed is such an algorithm. *)
Definition seeded_algorithms : Prop :=
  forall H N (Seed : finType) (p : Seed -> R) run, distribution p ->
  @is_algorithm H N (fun x P => Pr p (fun seed => P (run x seed))).

(** With probability 1 - delta, its policy keeps the budget and is within eps of the optimum. *)
Definition correct H N (alg : algorithm H N) zeta gamma hard eps delta : Prop :=
  let X := coin_task H zeta gamma hard in
  1 - delta <= mean (sample_law X N) (fun x => alg x (near_optimal X eps)).

(** gamma_0 = D/(H - 1), where D = zeta eps H/(H - eps). *)
Definition least_gap (H : nat) (zeta eps : R) : R := zeta * eps * INR H / (INR H - eps) / (INR H - 1).

(** If err(n, gamma_0) > delta, then at some gamma no algorithm with n samples a triple, or fewer, is
    correct on both models. The algorithm may know H, zeta, gamma, eps and delta. *)
Definition coin_lower_bound : Prop :=
  forall H zeta eps delta n, (2 <= H)%N -> 0 < zeta <= 1 / 4 -> 0 < eps < INR H ->
  least_gap H zeta eps < 1 / 2 -> delta < err n (least_gap H zeta eps) ->
  exists2 gamma, least_gap H zeta eps < gamma <= 1 / 2 &
    forall N (alg : algorithm H N), (N <= n)%N -> is_algorithm alg ->
    ~ (correct alg zeta gamma false eps delta /\ correct alg zeta gamma true eps delta).
