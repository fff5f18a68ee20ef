(** * The paper's Algorithm 1: sample, round, smooth, perturb, and solve

    This file defines:
      noise_law, noise, perturbed             the perturbation
      task, valid_task, model_of, truth       a generative model, and the CMDP behind it
      samples, sample_law, estimate           N samples of each triple, and their frequencies
      learner, unrounded                      the constants and the rounding of one run
      planning_model                          what the LP is given
      near_optimal, succeeds                  what a run should achieve
      success_probability                     how often it does *)
From CMDP Require Export Model.

Section Noise.
Variables (S A : finType) (M : mdp S A) (K : nat).

(** One draw of the noise: a level in {0, ..., K - 1} for each triple, uniform and independent. *)
Definition noise_law : {ffun triple M -> 'I_K} -> R := independent (fun _ => uniform _).

(** The level j stands for the noise (j + 1) v. ([insub] only checks that k < H.) *)
Definition noise (v : R) (z : {ffun triple M -> 'I_K}) : signal S A :=
  fun k s a => if insub k is Some step then v * INR (z (step, s, a)).+1 else 0.
End Noise.
Arguments noise_law {S A} M K.

(** The noise is added to the reward, and taken from every cost. *)
Definition perturbed (S A : finType) m (C : cmdp S A m) K v (z : {ffun triple C -> 'I_K}) : cmdp S A m :=
  CMDP C (start C)
    (fun k s a => reward C k s a + noise v z k s a)
    (fun i k s a => cost C i k s a - noise v z k s a)
    (budget C).
Arguments perturbed {S A m} C {K} v z.

Section Algorithm.
Variables (S A O : finType) (m : nat).

(** A generative model. One sample of a triple is an outcome in the finite set O, which decides
    the next state, the reward and the costs. So these may depend on each other in any way. *)
Record task := Task {
  task_horizon : nat;
  task_available : nat -> S -> A -> bool;
  task_start : S -> R;
  task_budget : 'I_m -> R;
  law : nat -> S -> A -> O -> R;                       (* the distribution of the outcome *)
  next_state : nat -> S -> A -> O -> S;
  payoff : option 'I_m -> nat -> S -> A -> O -> R }.   (* [None]: the reward; [Some i]: a cost *)

(** The constants of a run, and how it rounds the estimate. *)
Record learner := Learner {
  sample_size : nat;                          (* N *)
  level_count : nat;                          (* K *)
  level_step : R;                             (* v *)
  smoothing : R;                              (* alpha *)
  planning_budget : 'I_m -> R;                (* B', after any rounding *)
  round_row : (S -> R) -> S -> R;             (* applied to each row of transitions *)
  round_payoff : option 'I_m -> R -> R }.     (* applied to each mean reward or cost *)

(** Algorithm 1 as the paper prints it, which rounds nothing. *)
Definition unrounded N K v alpha B' : learner := Learner N K v alpha B' (fun p => p) (fun _ x => x).

Variable X : task.

(** The CMDP in which the outcomes have the distributions q. *)
Definition model_of (q : nat -> S -> A -> O -> R) : cmdp S A m :=
  CMDP
    (MDP (task_horizon X) (task_available X)
       (fun k s a t => mean (q k s a) (fun o => dirac (next_state X k s a o) t)))
    (task_start X)
    (fun k s a => mean (q k s a) (payoff X None k s a))
    (fun i k s a => mean (q k s a) (payoff X (Some i) k s a))
    (task_budget X).

(** The true CMDP. *)
Definition truth : cmdp S A m := model_of (law X).

(** What is assumed of every task. An action that is not available also has a law and payoffs,
    which keeps the tables rectangular. They can be anything, since no policy plays it. *)
Record valid_task : Prop := ValidTask {
  start_valid : distribution_on (is_state truth (task_horizon X)) (task_start X);
  law_valid : forall k s a, (k < task_horizon X)%N -> distribution (law X k s a);
  next_valid : forall k s a o, (k < task_horizon X)%N -> task_available X k s a ->
    is_state truth k (next_state X k s a o);
  payoff_valid : forall i k s a o, 0 <= payoff X i k s a o <= 1 }.

(** N outcomes for each triple, and their distribution when all are drawn independently. *)
Definition samples (N : nat) := {ffun triple truth -> {ffun 'I_N -> O}}.
Definition sample_law (N : nat) : samples N -> R :=
  independent (fun t : triple truth => iid N (law X t.1.1 t.1.2 t.2)).

(** The share of a triple's samples that gave the outcome o, and the CMDP of those shares:
    the paper's equation (2). *)
Definition frequencies N (x : samples N) : nat -> S -> A -> O -> R :=
  fun k s a o => if insub k is Some step then average (fun o' => dirac o' o) (x (step, s, a)) else 0.
Definition estimate N (x : samples N) : cmdp S A m := model_of (frequencies x).

(** The paper's "eps-strictly-optimal": pi keeps the true budgets, and is within eps of the optimum. *)
Definition near_optimal (eps : R) (pi : policy S A) : Prop :=
  feasible truth pi /\ forall other, feasible truth other ->
  expected truth other (reward truth) - eps <= expected truth pi (reward truth).

(** The problem P has an optimal policy, and every one of them is near-optimal in truth. *)
Definition succeeds (eps : R) (P : cmdp S A m) : Prop :=
  (exists pi, optimal P pi) /\ forall pi, optimal P pi -> near_optimal eps pi.

Variable Y : learner.

(** A model after rounding and then smoothing, with the budgets B'. *)
Definition prepared (C : cmdp S A m) : cmdp S A m :=
  CMDP
    (smooth (smoothing Y)
       (MDP (horizon C) (available C) (fun k s a => round_row Y (transition C k s a))))
    (start C)
    (fun k s a => round_payoff Y None (reward C k s a))
    (fun i k s a => round_payoff Y (Some i) (cost C i k s a))
    (planning_budget Y).

(** What the LP is given, for the samples x and the noise z. *)
Definition planning_model (x : samples (sample_size Y)) (z : {ffun triple truth -> 'I_(level_count Y)}) :=
  perturbed (prepared (estimate x)) (level_step Y) z.

(** The probability that a run succeeds, over independent samples and noise. *)
Definition success_probability (eps : R) : R :=
  Pr (both (@sample_law (sample_size Y)) (noise_law truth (level_count Y)))
     (fun draw => succeeds eps (planning_model draw.1 draw.2)).
End Algorithm.
Arguments sample_law {S A O m} X N.
Arguments planning_model {S A O m} X Y x z.
Arguments unrounded {S m} N K v alpha B'.
