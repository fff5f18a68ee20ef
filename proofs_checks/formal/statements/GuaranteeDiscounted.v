(** * Theorem E with a discount

    The model is the single step 0 of Discounted.v, repeated for ever. The intervals are those of
    Guarantee.v. The backward induction becomes an iteration, which may stop at any time.

    This file defines:
      iterated_bound, all_discounted_bounds_hold
    and states:
      discounted_bounds_from_ends, theorem_E_discounted *)
From CMDP Require Export Guarantee Discounted.

Section Bounds.
Variables (S A : finType) (m : nat) (C : cmdp S A m) (gamma : R) (I : ends S A m).

(** [U 0] is at least the greatest possible total. Each of n sweeps backs up gamma times the values
    before it. Those, and its results, may be rounded up. *)
Definition iterated_bound weights (r : rule S A) (n : nat) (U : nat -> S -> R) : Prop :=
  (forall s, sum (fun i => Rmax (weights i) 0) / (1 - gamma) <= U 0%N s) /\
  forall j, (j < n)%N -> exists later order,
    [/\ forall t, gamma * U j t <= later t, ranks later order
      & forall s, decide C r 0 s (optimistic_Q I weights later order 0 s) <= U j.+1 s].

(** The last iterate bounds the weighted totals of the stationary policy that it follows, or of
    every policy, stationary or not. For R - mu C it bounds the optimum, once mu B is added. *)
Definition all_discounted_bounds_hold : Prop :=
  (forall weights r n U pi totals, iterated_bound weights r n U -> is_endless_policy C pi ->
     r = Best \/ r = Follow pi /\ (forall t, pi t = pi 0%N) ->
     (forall i, has_total C gamma pi (signals C i) (totals i)) ->
     sum (fun i => weights i * totals i) <= mean (start C) (U n)) /\
  (forall mu n U pi earned, (forall i, 0 <= mu i) ->
     iterated_bound (fun i => if i is Some j then - mu j else 1) Best n U ->
     discounted_feasible C gamma pi -> has_total C gamma pi (reward C) earned ->
     earned <= mean (start C) (U n) + sum (fun i => mu i * budget C i)).
End Bounds.

(** With payoffs in [0, 1], the bounds hold if the intervals do. *)
Definition discounted_bounds_from_ends : Prop :=
  forall S A m (C : cmdp S A m) gamma I, valid_discounted C gamma ->
  (forall i, in_unit_range C (signals C i)) -> model_within C I -> all_discounted_bounds_hold C gamma I.

Definition theorem_E_discounted : Prop :=
  forall S A O m (X : task S A O m) gamma Omega (E : evidence X Omega) J delta,
  valid_task X -> valid_discounted (truth X) gamma ->
  sound_evidence E -> (#|unknown E| <= J)%N -> (0 < J)%N -> 0 < delta <= 1 ->
  1 - delta <= Pr (chance E) (fun w =>
    forall I, ends_from E (ln (2 * INR J / delta)) w I -> all_discounted_bounds_hold (truth X) gamma I).
