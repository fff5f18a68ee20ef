(** * Theorem D: with one constraint, the sweep oracle needs no noise

    This file defines:
      face, first_optimal, least, greatest     the two ends of the walk at one lambda
      walk, switching, sweep_output            the oracle of exactcmdp/oracles/sweep.py
      sweep_log_term, sweep_premises
    and states:
      theorem_D *)
From CMDP Require Export Learning Perturbation.

Section Oracle.
(** [unused] is any action. A policy plays it where there is no state. *)
Variables (S A : finType) (C : cmdp S A 1) (unused : A).

(** The model that keeps only the actions that are optimal at lambda. *)
Definition face (lambda : R) : mdp S A :=
  MDP (horizon C) (fun k s a => holds (optimal_action C (at_lambda C lambda) k s a)) (transition C).

(** The policy that plays the first of the optimal actions, in the order of A. *)
Definition first_optimal (M : mdp S A) (f : signal S A) : nat -> S -> A :=
  fun k s => odflt unused [pick a | holds (optimal_action M f k s a)].

(** pi- and pi+: among the policies that are optimal at lambda, the least and the greatest R + C. *)
Definition reward_plus_cost (sign : R) : signal S A :=
  fun k s a => sign * (reward C k s a + cost C ord0 k s a).
Definition least (lambda : R) := first_optimal (face lambda) (reward_plus_cost (-1)).
Definition greatest (lambda : R) := first_optimal (face lambda) (reward_plus_cost 1).

(** The policy after j switches from pi- to pi+: the last step first, and its states in order. *)
Definition walk (lambda : R) (j : nat) : nat -> S -> A :=
  fun k s => if (k * #|S| + enum_rank s < j)%N then greatest lambda k s else least lambda k s.

(** Make the next switch with probability p. *)
Definition switching (lambda : R) (j : nat) (p : R) : policy S A :=
  fun k s a => (1 - p) * deterministic (walk lambda j) k s a + p * deterministic (walk lambda j.+1) k s a.

(** The oracle stops at the end of the last walk if that keeps the budget, or else at a point that
    spends the budget exactly. The toolkit takes the last such point; the theorem covers them all. *)
Definition sweep_output (pi : policy S A) : Prop :=
  (pi = deterministic (greatest 1) /\ expected C pi (cost C ord0) <= budget C ord0) \/
  exists lambda j p, [/\ 0 <= lambda <= 1, 0 <= p <= 1, pi = switching lambda j p
                       & expected C pi (cost C ord0) = budget C ord0].
End Oracle.

(** L = ln(4 n (20 S H^2 / Delta + 2) / delta). *)
Definition sweep_log_term (n S H Delta delta : R) : R := ln (4 * n * (20 * S * H ^ 2 / Delta + 2) / delta).

Section Premises.
Variables (S A O : finType) (X : task S A O 1) (Y : learner S 1) (D : samples X (sample_size Y) -> R).
Variables zeta eps delta Delta : R.
Notation H := (INR (task_horizon X)).

(** The smoothing may be 0, and the learner's K and v are not used. *)
Record sweep_premises : Prop := SweepPremises {
  sweep_common : common_premises X Y D zeta eps delta Delta;
  (* Rounding moves no value, from any (step, state), by more than rho = Delta / (40 H). *)
  sweep_rho : forall x pi i k s, D x <> 0 -> is_policy (truth X) pi ->
    (k <= task_horizon X)%N -> is_state (truth X) k s ->
    let raw := estimate x in let used := prepared Y raw in
    Rabs (V used pi (signals used i) k s - V raw pi (signals raw i) k s) <= Delta / (40 * H);
  sweep_N : 2 * H ^ 3 * sweep_log_term (INR #|triples (truth X)|) (INR #|S|) H Delta delta / Delta ^ 2
            <= INR (sample_size Y) }.
End Premises.
Arguments sweep_premises {S A O} X Y D zeta eps delta Delta.

(** With probability 1 - delta the oracle has an output on the rounded estimate, and that policy
    keeps the true budget and is within eps of the true optimum. *)
Definition theorem_D : Prop :=
  forall (S A O : finType) (X : task S A O 1) Y D zeta eps delta Delta unused,
  sweep_premises X Y D zeta eps delta Delta ->
  1 - delta <= Pr D (fun x => let output := sweep_output (prepared Y (estimate x)) unused in
                     (exists pi, output pi) /\ forall pi, output pi -> near_optimal X eps pi).
