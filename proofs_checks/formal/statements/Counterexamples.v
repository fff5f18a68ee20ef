(** * Two things that fail: Example 1 without the perturbation, and Lemma 2 with two constraints

    This file defines:
      unperturbed, crossing, ordered_at_all_weights
    and states:
      example1_fails_unperturbed, example1_fails_at_the_sharp_N, example1_has_a_good_solution,
      lemma_2_fails_with_two_constraints *)
From CMDP Require Export Example1.

(** The plain plug-in method: N samples, no noise, no smoothing, and the budget B'. *)
Definition unperturbed {S : finType} (N : nat) (B' : R) : learner S 1 := unrounded N 1 0 0 (fun _ => B').

(** Let Example 1 have more than 2N states at step 2. Then for every sample, and however far the
    budget is tightened, some optimal solution of the LP breaks the true budget. *)
Definition example1_fails_unperturbed : Prop :=
  forall last N B' eps, (0 < N)%N -> (2 * N < last.+1)%N -> 0 <= B' <= 1 ->
  let X := example1 last in let Y := unperturbed N B' in
  (forall x z, exists2 pi, optimal (planning_model X Y x z) pi & ~ feasible (truth X) pi) /\
  success_probability X Y eps = 0.

(** That happens even with as many samples as Theorem C asks for, since its N grows like log S.
    Here S = 10^8, zeta = 1/4 and eps = delta = 1/10. *)
Definition example1_fails_at_the_sharp_N : Prop :=
  exists last N, let X := example1 last in
  [/\ INR last.+1 = 10 ^ 8,
      sharp_N 1 #|triples (truth X)| 2 (1 / 4) (1 / 10) (1 / 10) <= INR N
    & success_probability X (unperturbed N (1 / 2 - sharp_Delta (1 / 4) (1 / 10))) (1 / 10) = 0].

(** But the method is not "guaranteed to fail". One policy solves the LP of every sample, and is
    eps-strictly-optimal. *)
Definition example1_has_a_good_solution : Prop :=
  forall last N B' eps, (0 < N)%N -> 0 <= B' -> 1 / 2 - eps <= B' <= 1 / 2 ->
  let X := example1 last in
  exists2 pi, near_optimal X eps pi & forall x z, optimal (planning_model X (unperturbed N B') x z) pi.

(** One step and two states, [true] and [false]. The action [false] has no reward and no cost. The
    action [true] earns 1. At the state [true] it costs (1, 1/2), and at the other (1/2, 1). *)
Definition crossing : cmdp [finType of bool] [finType of bool] 2 :=
  CMDP (MDP 1 (fun _ _ _ => true) (fun _ _ _ => coin (1 / 2))) (coin (1 / 2))
    (fun _ _ go => if go then 1 else 0)
    (fun i _ s go => if go then (if s == (i == ord0) then 1 else 1 / 2) else 0)
    (fun _ => 1 / 2).

(** Lemma 2's conclusion, for the signal f and with weights in place of lambda. *)
Definition ordered_at_all_weights (S A : finType) m (C : cmdp S A m) (f : signal S A) : Prop :=
  forall w1 w2 d e, distribution w1 -> distribution w2 ->
  greedy C (at_weight C w1) d -> greedy C (at_weight C w2) e -> below C f d e \/ below C f e d.

(** The model meets the premises of Theorems A and B. Yet for any K, and every draw of a noise of
    at most 1/8, that conclusion is false for the reward and for each cost. *)
Definition lemma_2_fails_with_two_constraints : Prop :=
  forall K v, (0 < K)%N -> 0 < v -> INR K * v <= 1 / 8 ->
  perturbable crossing K v /\
  forall (z : {ffun triple crossing -> 'I_K}) i,
  let P := perturbed crossing v z in ~ ordered_at_all_weights P (signals P i).
