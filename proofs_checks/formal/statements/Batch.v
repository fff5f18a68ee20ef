(** * What Theorems E, F and G have in common

    This file defines:
      rule, decide, covers                   a bound follows one policy, or takes the best actions
      random_signal, unit_valued, mean_of    a payoff that depends on a sample's outcome
      same_later                             two batches of samples agree on the later steps

    Theorems F and G assume of a batch what Theorem C does: [fresh_samples], in Learning.v. *)
From CMDP Require Export Learning.

Section Rules.
Variables (S A : finType) (M : mdp S A).

Inductive rule := Follow of policy S A | Best.

(** The value that the rule gives to a state, if its actions have the values Q. *)
Definition decide (r : rule) (k : nat) (s : S) (Q : A -> R) : R :=
  match r with Follow pi => mean (pi k s) Q | Best => max_over (available M k s) Q end.

(** The policies that a bound speaks of: the one that it follows, or all. *)
Definition covers (r : rule) (pi : policy S A) : Prop :=
  is_policy M pi /\ (r = Follow pi \/ r = Best).
End Rules.
Arguments Best {S A}.

Section Batch.
Variables (S A O : finType) (m : nat) (X : task S A O m).

(** A payoff for each triple and outcome, such as [payoff X None], the reward. *)
Definition random_signal := nat -> S -> A -> O -> R.
Definition unit_valued (f : random_signal) : Prop := forall k s a o, 0 <= f k s a o <= 1.

(** Its mean at each triple, if the outcomes have the distributions q. *)
Definition mean_of (q : nat -> S -> A -> O -> R) (f : random_signal) : signal S A :=
  fun k s a => mean (q k s a) (f k s a).

Variable N : nat.

(** Two batches have the same samples at the last k steps, which are those after step k. *)
Definition same_later (k : nat) (x y : samples X N) : Prop :=
  forall t : triple (truth X), (t.1.1 < k)%N -> x t = y t.
End Batch.
