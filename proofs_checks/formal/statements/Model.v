(** * Constrained MDPs with a finite horizon

    A step is named by k, the number of steps that follow it: the paper's step h is k = H - h.
    So the last step is k = 0, and a tail of a model is the same model at a smaller k.

    S and A are the names of states and of actions. Each step uses only some of them: its states
    are those at which an action is available. Different steps may reuse a name, so [#|S|] and
    [#|A|] can be the paper's S and A, the most states at a step and the most actions at a state.

    This file defines:
      mdp, is_state, well_formed, triples       the dynamics
      smooth                                    the paper's smoothing
      signal, in_unit_range                     rewards and costs
      policy, is_policy, deterministic, V       policies and their values
      Vopt, Qopt, gap, optimal_action, greedy   the optimum without constraints
      cmdp, valid, expected, feasible, optimal  the constrained problem
      lagrangian, dual_bound                    its dual *)
From CMDP Require Export Probability.

Section Model.
Variables S A : finType.

Record mdp := MDP {
  horizon : nat;                            (* H *)
  available : nat -> S -> A -> bool;        (* whether step k has the action a at the state s *)
  transition : nat -> S -> A -> S -> R }.   (* the probability of moving from there to a state *)

(** A run can be at s with so many steps to go. Once none is left, it may be anywhere. *)
Definition is_state (M : mdp) (to_go : nat) (s : S) : bool :=
  if to_go is k.+1 then [exists a, available M k s a] else true.

(** Each available action leads to a distribution on the next step's states. *)
Definition well_formed (M : mdp) : Prop :=
  forall k s a, (k < horizon M)%N -> available M k s a ->
  distribution_on (is_state M k) (transition M k s a).

(** All the combinations (step, state, action), and those that the model has. n is [#|triples M|]. *)
Definition triple (M : mdp) : finType := [finType of 'I_(horizon M) * S * A].
Definition triples (M : mdp) : {set triple M} := [set t : triple M | available M t.1.1 t.1.2 t.2].

(** With probability alpha, move to a uniform state of the next step. *)
Definition smooth (alpha : R) (M : mdp) : mdp :=
  MDP (horizon M) (available M)
    (fun k s a t => (1 - alpha) * transition M k s a t + alpha * uniform_on (is_state M k) t).

(** A reward or a cost: its mean at each (step, state, action). *)
Definition signal := nat -> S -> A -> R.

(** The signal lies in [0, 1] at each of the model's triples. *)
Definition in_unit_range (M : mdp) (f : signal) : Prop :=
  forall k s a, (k < horizon M)%N -> available M k s a -> 0 <= f k s a <= 1.

(** A randomised Markov policy: the probability of each action at each (step, state). *)
Definition policy := nat -> S -> A -> R.

(** At each state of each step, pi draws one of the available actions. *)
Definition is_policy (M : mdp) (pi : policy) : Prop :=
  forall k s, (k < horizon M)%N -> is_state M k.+1 s -> distribution_on (available M k s) (pi k s).

(** The policy that plays the action [d k s]. *)
Definition deterministic (d : nat -> S -> A) : policy := fun k s => dirac (d k s).

(** The expected total of f under pi, from the state s with so many steps to go. *)
Fixpoint V (M : mdp) (pi : policy) (f : signal) (to_go : nat) (s : S) : R :=
  if to_go is k.+1
  then mean (pi k s) (fun a => f k s a + mean (transition M k s a) (V M pi f k))
  else 0.

(** Bellman's optimal value of a state, and of an action. *)
Fixpoint Vopt (M : mdp) (f : signal) (to_go : nat) (s : S) : R :=
  if to_go is k.+1
  then max_over (available M k s) (fun a => f k s a + mean (transition M k s a) (Vopt M f k))
  else 0.
Definition Qopt (M : mdp) (f : signal) k s a : R :=
  f k s a + mean (transition M k s a) (Vopt M f k).

(** What the action loses against the best one. It is optimal if it loses nothing. *)
Definition gap (M : mdp) (f : signal) k s a : R := Vopt M f k.+1 s - Qopt M f k s a.
Definition optimal_action (M : mdp) (f : signal) k s a : Prop :=
  available M k s a /\ gap M f k s a = 0.

(** d plays an optimal action at every (step, state), reached or not. The paper writes Opt(P, f). *)
Definition greedy (M : mdp) (f : signal) (d : nat -> S -> A) : Prop :=
  forall k s, (k < horizon M)%N -> is_state M k.+1 s -> optimal_action M f k s (d k s).

(** Maximise the reward, while each of m costs stays within its budget. m may be 0. *)
Record cmdp (m : nat) := CMDP {
  dynamics :> mdp;
  start : S -> R;
  reward : signal;
  cost : 'I_m -> signal;
  budget : 'I_m -> R }.

Variables (m : nat) (C : cmdp m).

(** The dynamics are well formed, and the run starts at a state of the first step. *)
Definition valid : Prop := well_formed C /\ distribution_on (is_state C (horizon C)) (start C).

(** The reward and the costs under one index: [None] is the reward, and [Some i] a cost. *)
Definition signals (i : option 'I_m) : signal := if i is Some j then cost C j else reward C.

(** The expected total of f over a whole run of pi. *)
Definition expected (pi : policy) (f : signal) : R := mean (start C) (V C pi f (horizon C)).

(** pi keeps every budget. *)
Definition feasible (pi : policy) : Prop :=
  is_policy C pi /\ forall i, expected pi (cost C i) <= budget C i.

(** pi keeps every budget, and no policy that does so earns more. *)
Definition optimal (pi : policy) : Prop :=
  feasible pi /\ forall other, feasible other -> expected other (reward C) <= expected pi (reward C).

(** No policy keeps every budget. *)
Definition infeasible : Prop := forall pi, ~ feasible pi.

(** The signal w0 R - sum of mu_i C_i, and the bound on w0 times the optimum that it gives. *)
Definition lagrangian (w0 : R) (mu : 'I_m -> R) : signal :=
  fun k s a => w0 * reward C k s a - sum (fun i => mu i * cost C i k s a).
Definition dual_bound (w0 : R) (mu : 'I_m -> R) : R :=
  mean (start C) (Vopt C (lagrangian w0 mu) (horizon C)) + sum (fun i => mu i * budget C i).
End Model.
