(** * Discounted models, and their certificates

    A discounted model is given as a CMDP with a single step, step 0, which is repeated for ever.
    A total is the limit of the totals over the first H steps, which are those of Model.v.
    In this file [pi t] is what a policy plays once t steps have been taken.

    This file defines:
      valid_discounted, is_endless_policy          the model and its policies
      first_steps, has_total                       discounted totals
      discounted_feasible, discounted_optimal      the constrained problem
      lookahead, solves_bellman, bounds_bellman    what a certificate's values must satisfy
    and states:
      discounted_totals_exist, discounted_history_does_not_help,
      discounted_optimality_certificate, discounted_infeasibility_certificate *)
From CMDP Require Export Optimum.

Section Discounted.
Variables (S A : finType) (m : nat) (C : cmdp S A m) (gamma : R).

(** There is one step, all of S are its states, and the discount is below 1. *)
Definition valid_discounted : Prop :=
  [/\ horizon C = 1%N, valid C, forall s, is_state C 1 s & 0 <= gamma < 1].

(** A randomised Markov policy, which may change with time. *)
Definition is_endless_policy (pi : policy S A) : Prop :=
  forall t s, distribution_on (available C 0 s) (pi t s).

(** The model that repeats step 0 until the horizon H. *)
Definition repeated (H : nat) : mdp S A := MDP H (fun _ => available C 0) (fun _ => transition C 0).

(** The expected discounted total of f over the first H steps. Before step k, H - (k + 1) are taken. *)
Definition first_steps (pi : policy S A) (f : signal S A) (H : nat) : R :=
  mean (start C)
    (V (repeated H) (fun k => pi (H - k.+1)%N) (fun k s a => gamma ^ (H - k.+1) * f 0%N s a) H).

(** x is the expected discounted total of f. ([Un_cv u x] says that the sequence u tends to x.) *)
Definition has_total (pi : policy S A) (f : signal S A) (x : R) : Prop := Un_cv (first_steps pi f) x.

(** pi keeps every budget. *)
Definition discounted_feasible (pi : policy S A) : Prop :=
  is_endless_policy pi /\ forall i, exists2 spent, has_total pi (cost C i) spent & spent <= budget C i.

(** pi keeps every budget, and no policy that does so earns more. *)
Definition discounted_optimal (pi : policy S A) : Prop :=
  discounted_feasible pi /\ exists2 best, has_total pi (reward C) best &
    forall other earned, discounted_feasible other -> has_total other (reward C) earned -> earned <= best.

(** What the action a earns of f, if the next state is worth [values]. *)
Definition lookahead (f : signal S A) (values : S -> R) (s : S) (a : A) : R :=
  f 0%N s a + gamma * mean (transition C 0 s a) values.

(** [values] solves the Bellman equation of the stationary policy [play]. *)
Definition solves_bellman (play : S -> A -> R) (f : signal S A) (values : S -> R) : Prop :=
  forall s, values s = mean (play s) (lookahead f values s).

(** No action improves on [bound]. A solution of Bellman's optimality equation is such a bound. *)
Definition bounds_bellman (f : signal S A) (bound : S -> R) : Prop :=
  forall s a, available C 0 s a -> lookahead f bound s a <= bound s.
End Discounted.

(** Every policy has a total, so the definitions above leave no policy out. *)
Definition discounted_totals_exist : Prop :=
  forall (S A : finType) m (C : cmdp S A m) gamma pi f,
  valid_discounted C gamma -> is_endless_policy C pi -> exists x, has_total C gamma pi f x.

(** Nor do they lose anything by being Markov. For each policy that remembers its past, one Markov
    policy has the same total of every signal over the first H steps, for all H at once. *)
Definition discounted_history_does_not_help : Prop :=
  forall (S A : finType) m (C : cmdp S A m) gamma (pi : history_policy S A),
  valid_discounted C gamma -> (forall past, is_endless_policy C (pi past)) ->
  exists2 markov, is_endless_policy C markov & forall f H,
  let cut := CMDP (repeated C H) (start C) (reward C) (cost C) (budget C) in
  first_steps C gamma markov f H = mean (start C)
    (V_history cut (fun past k => pi past (H - k.+1)%N) (fun k s a => gamma ^ (H - k.+1) * f 0%N s a) [::] H).

(** A stationary policy is optimal if its values keep the budgets, and meet the bound of some
    multipliers mu / w0. Here [values None] are those of the reward, and [values (Some i)] of a cost. *)
Definition discounted_optimality_certificate : Prop :=
  forall (S A : finType) m (C : cmdp S A m) gamma play values w0 mu bound,
  valid_discounted C gamma -> is_endless_policy C (fun _ => play) ->
  (forall i, solves_bellman C gamma play (signals C i) (values i)) ->
  (forall i, mean (start C) (values (Some i)) <= budget C i) ->
  0 < w0 -> (forall i, 0 <= mu i) -> bounds_bellman C gamma (lagrangian C w0 mu) bound ->
  mean (start C) bound + sum (fun i => mu i * budget C i) <= w0 * mean (start C) (values None) ->
  discounted_optimal C gamma (fun _ => play) /\
  forall i, has_total C gamma (fun _ => play) (signals C i) (mean (start C) (values i)).

(** No policy is feasible if, for some multipliers, even the least mu C is above mu B. *)
Definition discounted_infeasibility_certificate : Prop :=
  forall (S A : finType) m (C : cmdp S A m) gamma mu bound,
  valid_discounted C gamma -> (forall i, 0 <= mu i) ->
  bounds_bellman C gamma (lagrangian C 0 mu) bound ->
  mean (start C) bound + sum (fun i => mu i * budget C i) < 0 ->
  forall pi, ~ discounted_feasible C gamma pi.
