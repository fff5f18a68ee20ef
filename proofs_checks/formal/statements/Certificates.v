(** * What a file of `exactcmdp verify --coq` says

    Such a file gives a [model] as a table of numbers, and a [result] about it. Its theorem is
    [is_true_of model result]. This file says what the table and that theorem mean.

    States and actions are numbered from 0, in the order of their lists. A step's numbers are
    integers times a unit that the step states once: with the unit 1/3, the weight 2 is 2/3.
    [nth d l i] is entry i of the list l, or d if l is too short. [p # q] is the fraction p/q.

    This file defines:
      chance, row, step, limit, table       a model as data
      rule, claim                           a policy and a result as data
      cmdp_of, policy_of                    the CMDP and the policy that they stand for
      is_true_of                            what a result claims *)
From Coq Require Import QArith Qreals.
From Bignums Require Import BigQ.
From CMDP Require Export Discounted.
Close Scope Q_scope.
Close Scope bigQ_scope.
Open Scope R_scope.

(** The Bignums library's integers and fractions, as real numbers. *)
Definition integer (z : bigZ) : R := IZR (BigZ.to_Z z).
Definition fraction (x : bigQ) : R := Q2R (BigQ.to_Q x).

(** The weight of one state or action in a distribution. ([N] is the natural numbers in binary.) *)
Record chance := Chance { outcome : N; weight : bigZ }.

(** One action of one state. Its moves lead to states of the next step, before any smoothing.
    Where no step follows, they may lead to any state. *)
Record row := Row { row_reward : bigZ; row_costs : seq bigZ; row_moves : seq chance }.

(** One step, with a list of rows for each of its states. *)
Record step := Step { payoff_unit : bigQ; move_unit : bigQ; states : seq (seq row) }.

(** A bound on the total of one cost. *)
Record limit := Limit { at_least : bool; limit_value : bigQ }.

Record table := Table {
  steps : seq step;            (* from the first to the last *)
  discount : option bigQ;      (* [Some gamma] if there is one step, which is repeated for ever *)
  start_unit : bigQ;
  starts : seq chance;
  alpha : bigQ;                (* the smoothing *)
  minimize : bool;             (* whether the reward is to be made small *)
  limits : seq limit }.

(** What a policy does at one step: a distribution on the actions of each state. *)
Record rule := Rule { play_unit : bigQ; plays : seq (seq chance) }.

(** A policy, first step first, with its value and costs; or that there is none. *)
Inductive claim := Optimum (rules : seq rule) (value : bigQ) (costs : seq bigQ) | Infeasible.

(** The probability that a list of chances gives to t. *)
Definition probability (unit : bigQ) (chances : seq chance) (t : nat) : R :=
  \big[Rplus/0]_(c <- chances) if N.to_nat (outcome c) == t then fraction unit * integer (weight c) else 0.

Definition negated_if (negate : bool) (x : R) : R := if negate then - x else x.
Definition largest (sizes : seq nat) : nat := foldr maxn 0%N sizes.

Section Meaning.
Variable T : table.

(** The step that k steps follow, and its entries. *)
Definition step_at k : step := nth (Step 0 0 [::]) (rev (steps T)) k.
Definition rows_at k s : seq row := nth [::] (states (step_at k)) s.
Definition row_at k s a : row := nth (Row 0 [::] [::]) (rows_at k s) a.
Definition limit_at i : limit := nth (Limit false 0) (limits T) i.

(** The most states at a step, and the most actions at a state. *)
Definition state_count : nat := largest [seq size (states x) | x <- steps T].
Definition action_count : nat := largest [seq largest (map size (states x)) | x <- steps T].
Notation S := [finType of 'I_state_count].
Notation A := [finType of 'I_action_count].

(** The reward and the costs, in the table's own signs. *)
Definition stated_reward : signal S A :=
  fun k s a => fraction (payoff_unit (step_at k)) * integer (row_reward (row_at k s a)).
Definition stated_cost (i : nat) : signal S A :=
  fun k s a => fraction (payoff_unit (step_at k)) * integer (nth 0%bigZ (row_costs (row_at k s a)) i).

(** The CMDP. To minimise is to maximise the negative, and "at least" is "at most" for the negative. *)
Definition cmdp_of : cmdp S A (size (limits T)) :=
  CMDP
    (smooth (fraction (alpha T))
       (MDP (size (steps T))
          (fun k (s : S) (a : A) => (a < size (rows_at k s))%nat)
          (fun k s a t => probability (move_unit (step_at k)) (row_moves (row_at k s a)) t)))
    (fun s => probability (start_unit T) (starts T) s)
    (fun k s a => negated_if (minimize T) (stated_reward k s a))
    (fun i k s a => negated_if (at_least (limit_at i)) (stated_cost i k s a))
    (fun i => negated_if (at_least (limit_at i)) (fraction (limit_value (limit_at i)))).

Definition rule_at (rules : seq rule) k : rule := nth (Rule 0 [::]) (rev rules) k.
Definition policy_of (rules : seq rule) : policy S A :=
  fun k s a => probability (play_unit (rule_at rules k)) (nth [::] (plays (rule_at rules k)) s) a.

(** The table is a valid model. Either the policy is optimal and has the stated value and costs,
    or no policy is feasible. *)
Definition is_true_of (result : claim) : Prop :=
  let C := cmdp_of in
  match discount T, result with
  | None, Optimum rules value costs =>
      let pi := policy_of rules in
      [/\ valid C, optimal C pi, expected C pi stated_reward = fraction value &
          forall i : 'I_(size (limits T)), expected C pi (stated_cost i) = fraction (nth 0%bigQ costs i)]
  | None, Infeasible => valid C /\ infeasible C
  | Some g, Optimum rules value costs =>
      let gamma := fraction g in
      let pi := fun _ : nat => policy_of rules 0%nat in
      [/\ valid_discounted C gamma, discounted_optimal C gamma pi,
          has_total C gamma pi stated_reward (fraction value) &
          forall i : 'I_(size (limits T)), has_total C gamma pi (stated_cost i) (fraction (nth 0%bigQ costs i))]
  | Some g, Infeasible =>
      valid_discounted C (fraction g) /\ forall pi, ~ discounted_feasible C (fraction g) pi
  end.
End Meaning.
Arguments stated_reward : clear implicits.
Arguments stated_cost : clear implicits.
Arguments policy_of : clear implicits.
