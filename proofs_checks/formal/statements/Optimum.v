(** * The CMDP of Model.v is the problem that the paper and the toolkit solve

    Model.v asks for the best randomised Markov policy. The paper solves the linear program (3),
    and a policy might also remember its past. All three problems are the same.

    This file defines:
      occupancy, lp_total, lp_feasible, lp_optimal, recovers     LP (3), and its policies
      printed_occupancy                                          its constraints as printed
      history_policy, is_history_policy, V_history               policies with a memory
    and states:
      optimum_exists, lp_is_the_cmdp, printed_lp_agrees, history_does_not_help *)
From CMDP Require Export Model.

Section Definitions.
Variables (S A : finType) (m : nat) (C : cmdp S A m).

(** The variables of LP (3): [d k s a] is the probability that a run plays a at s in step k.
    What leaves a state is what the start, or the step before, brings there. *)
Definition occupancy (d : nat -> S -> A -> R) : Prop :=
  forall k s, (k < horizon C)%N ->
  (forall a, 0 <= d k s a /\ (d k s a <> 0 -> available C k s a)) /\
  sum (d k s) = if k.+1 == horizon C then start C s
                else sum (fun s' => sum (fun a => d k.+1 s' a * transition C k.+1 s' a s)).

(** LP (3) as the paper prints it. Each step's variables sum to 1, and nothing names the start. *)
Definition printed_occupancy (d : nat -> S -> A -> R) : Prop :=
  forall k, (k < horizon C)%N ->
  [/\ forall s a, 0 <= d k s a <= 1 /\ (d k s a <> 0 -> available C k s a),
      sum (fun s => sum (d k s)) = 1
    & (k.+1 < horizon C)%N -> forall s,
      sum (d k s) = sum (fun s' => sum (fun a => d k.+1 s' a * transition C k.+1 s' a s))].

(** The LP's objective if f is the reward, and a constraint's left side if f is a cost. *)
Definition lp_total (d : nat -> S -> A -> R) (f : signal S A) : R :=
  sum (fun k : 'I_(horizon C) => sum (fun s => sum (fun a => d k s a * f k s a))).

(** The feasible points of LP (3), and its optimal solutions. *)
Definition lp_feasible d : Prop := occupancy d /\ forall i, lp_total d (cost C i) <= budget C i.
Definition lp_optimal d : Prop :=
  lp_feasible d /\ forall other, lp_feasible other -> lp_total other (reward C) <= lp_total d (reward C).

(** pi plays in proportion to d, and does as it likes at a state that d never visits. *)
Definition recovers (d : nat -> S -> A -> R) (pi : policy S A) : Prop :=
  is_policy C pi /\
  forall k s a, (k < horizon C)%N -> sum (d k s) <> 0 -> pi k s a = d k s a / sum (d k s).

(** A policy that also sees the list of all earlier states and actions, the latest first. *)
Definition history_policy := seq (S * A) -> policy S A.
Definition is_history_policy (pi : history_policy) : Prop := forall past, is_policy C (pi past).

(** Its expected total of f from the state s, after the given past. *)
Fixpoint V_history (pi : history_policy) (f : signal S A) (past : seq (S * A)) (to_go : nat) (s : S) : R :=
  if to_go is k.+1
  then mean (pi past k s)
         (fun a => f k s a + mean (transition C k s a) (V_history pi f ((s, a) :: past) k))
  else 0.
End Definitions.

(** If some policy keeps the budgets, then some policy is optimal. *)
Definition optimum_exists : Prop :=
  forall (S A : finType) m (C : cmdp S A m), valid C ->
  (exists pi, feasible C pi) -> exists pi, optimal C pi.

(** Every occupancy gives a policy, and every policy comes from an occupancy. The two have the same
    totals. So one is feasible, or optimal, just if the other is. *)
Definition lp_is_the_cmdp : Prop :=
  forall (S A : finType) m (C : cmdp S A m), valid C ->
  (forall d, occupancy C d -> exists pi, recovers C d pi) /\
  (forall pi, is_policy C pi -> exists2 d, occupancy C d & recovers C d pi) /\
  forall d pi, occupancy C d -> recovers C d pi ->
    [/\ forall f, expected C pi f = lp_total C d f,
        feasible C pi <-> lp_feasible C d
      & optimal C pi <-> lp_optimal C d].

(** An occupancy meets the printed constraints. If the first step has one state, as the paper's
    footnote 1 assumes, then nothing else does. *)
Definition printed_lp_agrees : Prop :=
  forall (S A : finType) m (C : cmdp S A m) d, valid C ->
  (occupancy C d -> printed_occupancy C d) /\
  ((exists first, forall s, is_state C (horizon C) s -> s = first) -> printed_occupancy C d -> occupancy C d).

(** For each policy with a memory, one Markov policy has the same expected total of every signal. *)
Definition history_does_not_help : Prop :=
  forall (S A : finType) m (C : cmdp S A m) (pi : history_policy S A),
  valid C -> is_history_policy C pi ->
  exists2 markov, is_policy C markov &
  forall f, expected C markov f = mean (start C) (V_history C pi f [::] (horizon C)).
