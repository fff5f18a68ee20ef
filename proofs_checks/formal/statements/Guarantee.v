(** * Theorem E: bounds that hold at any number of samples

    This is what `learn --guarantee` prints. The steps are those of docs/sample-bounds.md.

    This file defines:
      kl, in_interval                     the interval for one mean (step 2)
      ranks, pour, filled                 the greedy filling of one row (step 3)
      quantity, true_value, ends          the numbers of a model, and an interval for each
      optimistic_Q, backward_bound        the backward induction (step 3)
      all_bounds_hold                     what its results claim (steps 3 and 4)
      evidence, sound_evidence, ends_from the samples, and the intervals that they give (step 1)
    and states:
      kl_interval, kl_interval_any_count, interval_ends, greedy_filling, bounds_from_ends
      pooled_samples_are_sound, theorem_E *)
From CMDP Require Export Batch.

(** ** One mean *)

(** The relative entropy of a coin with the bias q to one with the bias p. *)
Definition kl (q p : R) : R := q * ln (q / p) + (1 - q) * ln ((1 - q) / (1 - p)).

(** p is in the interval around the estimate q from N samples: N kl(q, p) <= L. Coq's reals have no
    infinity, so the two cases in which kl is infinite are ruled out by name. *)
Definition in_interval (N : nat) (L q p : R) : Prop :=
  0 <= p <= 1 /\ (N = 0%N \/ (p = 0 -> q = 0) /\ (p = 1 -> q = 1) /\ INR N * kl q p <= L).

(** Hoeffding's inequality in its relative-entropy form. *)
Definition kl_interval : Prop :=
  forall (O : finType) (p y : O -> R) N L, distribution p -> (forall o, 0 <= y o <= 1) -> 0 <= L ->
  Pr (iid N p) (fun x => ~ in_interval N L (average y x) (mean p y)) <= 2 * exp (- L).

(** With L + ln(k (k + 1)) in place of L, the intervals from the first k samples hold for all k at
    once. So k may depend on the samples, as it does in a log of episodes. *)
Definition kl_interval_any_count : Prop :=
  forall (O : finType) (p y : O -> R) N L, distribution p -> (forall o, 0 <= y o <= 1) -> 0 <= L ->
  Pr (iid N p) (fun x => exists2 k, (0 < k <= N)%N &
    let estimate := sum (fun j : 'I_N => if (j < k)%N then y (x j) else 0) / INR k in
    ~ in_interval k (L + ln (INR k * (INR k + 1))) estimate (mean p y)) <= 2 * exp (- L).

(** The test by which the toolkit confirms a rounded end: it lies at 0 or 1, or kl is large there. *)
Definition interval_ends : Prop :=
  forall N L q lo hi p, 0 < L -> 0 <= lo <= q -> q <= hi <= 1 ->
  lo = 0 \/ L <= INR N * kl q lo -> hi = 1 \/ L <= INR N * kl q hi ->
  in_interval N L q p -> lo <= p <= hi.

(** ** One row *)

Section Row.
Variable S : finType.

(** [order] lists every state once, from the greatest value v down. Ties may fall either way. *)
Definition ranks (v : S -> R) (order : seq S) : Prop :=
  perm_eq order (enum S) /\ sorted (fun t u => holds (v t >= v u)) order.

(** Hand the probability [left] to the states in turn, each up to its [room], and sum their values. *)
Fixpoint pour (room v : S -> R) (order : seq S) (left : R) : R :=
  if order is t :: rest
  then Rmin left (room t) * v t + pour room v rest (left - Rmin left (room t))
  else 0.

(** Each successor gets its lower end, and the rest is poured. *)
Definition filled (lo hi v : S -> R) (order : seq S) : R :=
  sum (fun t => lo t * v t) + pour (fun t => hi t - lo t) v order (1 - sum lo).

(** The row p sums to 1, and lies within the intervals. *)
Definition row_within (lo hi p : S -> R) : Prop := (forall t, lo t <= p t <= hi t) /\ sum p = 1.
End Row.

(** No row within the intervals has a greater mean than the filling, and one has the same. *)
Definition greedy_filling : Prop :=
  forall (S : finType) (lo hi v p : S -> R) order, ranks v order -> row_within lo hi p ->
  mean p v <= filled lo hi v order /\
  exists2 best, row_within lo hi best & mean best v = filled lo hi v order.

(** ** A model within intervals *)

Section Bounds.
Variables (S A : finType) (m : nat) (C : cmdp S A m).

(** The numbers of a triple: [inl t] is the probability of the successor t, [inr None] the mean
    reward, and [inr (Some i)] a mean cost. *)
Definition quantity : finType := [finType of S + option 'I_m].
Definition true_value k s a (q : quantity) : R :=
  match q with inl t => transition C k s a t | inr i => signals C i k s a end.

(** An interval for each of them, at each triple. *)
Record ends := Ends { low : nat -> S -> A -> quantity -> R; high : nat -> S -> A -> quantity -> R }.
Definition model_within (I : ends) : Prop :=
  forall k s a q, (k < horizon C)%N -> available C k s a ->
  low I k s a q <= true_value k s a q <= high I k s a q.

(** The most that an action can be worth, if the next step's states are worth v, and the payoff is
    the sum of the reward and the costs with the [weights]. A negative weight takes the lower end. *)
Definition optimistic_Q (I : ends) (weights : option 'I_m -> R) (v : S -> R) order k s a : R :=
  sum (fun i => Rmax (weights i * low I k s a (inr i)) (weights i * high I k s a (inr i)))
  + filled (fun t => low I k s a (inl t)) (fun t => high I k s a (inl t)) v order.

(** U goes back from the last step by the rule r. Any of its values may be rounded up. *)
Definition backward_bound (I : ends) weights (r : rule S A) (U : nat -> S -> R) : Prop :=
  (forall s, 0 <= U 0%N s) /\
  forall k, (k < horizon C)%N -> exists2 order, ranks (U k) order &
    forall s, is_state C k.+1 s -> decide C r k s (optimistic_Q I weights (U k) order k s) <= U k.+1 s.

(** Every such U bounds the weighted totals of the policies that it covers; the weight -1 gives a
    lower bound. And for any mu >= 0, the one for R - mu C bounds the optimum, once mu B is added. *)
Definition all_bounds_hold (I : ends) : Prop :=
  (forall weights r U pi, backward_bound I weights r U -> covers C r pi ->
     sum (fun i => weights i * expected C pi (signals C i)) <= mean (start C) (U (horizon C))) /\
  (forall mu U pi, (forall i, 0 <= mu i) ->
     backward_bound I (fun i => if i is Some j then - mu j else 1) Best U -> feasible C pi ->
     expected C pi (reward C) <= mean (start C) (U (horizon C)) + sum (fun i => mu i * budget C i)).
End Bounds.

(** Wherever the intervals came from, the bounds hold if the intervals do. *)
Definition bounds_from_ends : Prop :=
  forall S A m (C : cmdp S A m) I, valid C -> model_within C I -> all_bounds_hold C I.

(** ** The samples *)

Section Evidence.
Variables (S A O : finType) (m : nat) (X : task S A O m) (Omega : finType).
Notation triple := (triple (truth X)).

(** What one outcome shows of a quantity: 1 or 0 for a successor, and the payoff for a payoff. *)
Definition observed k s a (q : quantity S m) (o : O) : R :=
  match q with inl t => dirac (next_state X k s a o) t | inr i => payoff X i k s a o end.

(** An experiment, whose result w is drawn from Omega. All four parts are fixed before it runs. *)
Record evidence := Evidence {
  chance : Omega -> R;                                             (* the distribution of w *)
  count_of : triple -> nat;                                        (* N, which may vary, or be 0 *)
  drawn : forall t : triple, Omega -> {ffun 'I_(count_of t) -> O}; (* a triple's samples *)
  unknown : {set triple * quantity S m} }.                         (* the means to be estimated *)

(** Each triple that has an unknown mean has independent samples of its law. Nothing is assumed
    between triples, so several steps may share one pool of samples. *)
Definition sound_evidence (E : evidence) : Prop :=
  distribution (chance E) /\
  forall k s a q outcomes, ((k, s, a), q) \in unknown E ->
    Pr (chance E) (fun w => drawn E (k, s, a) w = outcomes) = iid _ (law X k s a) outcomes.

(** The ends of an unknown mean contain its interval. Those of any other contain its true value:
    they may be 0 and 0 for an impossible successor, a known payoff twice, or 0 and 1. *)
Definition ends_from (E : evidence) (L : R) (w : Omega) (I : ends S A m) : Prop :=
  forall k s a q, available (truth X) (nat_of_ord k) s a ->
  let contains p := low I k s a q <= p <= high I k s a q in
  if ((k, s, a), q) \in unknown E
  then forall p, in_interval (count_of E (k, s, a)) L (average (observed k s a q) (drawn E (k, s, a) w)) p ->
       contains p
  else contains (true_value (truth X) k s a q).
End Evidence.

(** If every step has the same laws, all the steps may share N samples of each (state, action). *)
Definition pooled_samples_are_sound : Prop :=
  forall S A O m (X : task S A O m) N unknown,
  valid_task X -> (0 < task_horizon X)%N -> (forall k, law X k = law X 0) ->
  sound_evidence (Evidence (X := X)
    (independent (fun pair : S * A => iid N (law X 0 pair.1 pair.2)))
    (fun t pool => pool (t.1.2, t.2)) unknown).

(** With at most J unknown means, all the bounds hold at once with probability 1 - delta. *)
Definition theorem_E : Prop :=
  forall S A O m (X : task S A O m) Omega (E : evidence X Omega) J delta,
  valid_task X -> sound_evidence E -> (#|unknown E| <= J)%N -> (0 < J)%N -> 0 < delta <= 1 ->
  1 - delta <= Pr (chance E) (fun w =>
    forall I, ends_from E (ln (2 * INR J / delta)) w I -> all_bounds_hold (truth X) I).
