(** * What Theorems E, F and G have in common

    This file defines:
      rule, decide, covers               a bound follows one policy, or takes the best actions
      random_signal, unit_valued, mean_of  a payoff that depends on a sample's outcome
      same_later, independent_steps      what Theorems F and G assume of a batch of samples
    and states:
      independent_triples_suffice        independent samples meet that assumption *)
From CMDP Require Export Algorithm.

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

(** D is the distribution of a batch in which, whatever the later steps' samples are, each triple
    has N independent samples of its law. The triples of one step may depend on each other in any
    way. Samples that are pooled across steps do not meet this. *)
Definition independent_steps (D : samples X N -> R) : Prop :=
  distribution D /\
  forall k s a later outcomes, available (truth X) (nat_of_ord k) s a ->
    Pr D (fun x => same_later k x later /\ x (k, s, a) = outcomes)
    = Pr D (fun x => same_later k x later) * iid N (law X k s a) outcomes.
End Batch.

(** Samples that are all independent, as Algorithm 1 draws them, are such a batch. *)
Definition independent_triples_suffice : Prop :=
  forall S A O m (X : task S A O m) N, valid_task X -> independent_steps (sample_law X N).
