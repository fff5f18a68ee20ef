(** * Theorem F (a): sample until the policy is certified

    This is what `learn --samples adaptive` prints. That it stops, part (b), is not stated here.

    This file defines:
      binary_digits, raised_mean, eta_of, upper    the bound, as docs/sample-bounds.md writes it
      rounded_upper                                the same, with room for rounding
      batch, round, valid_round, written_round     one round of the procedure
      round_holds, chance_all_hold                 what the rounds claim, and how often that is so
    and states:
      lemma_F, upper_is_covered, theorem_F, written_round_is_covered *)
From CMDP Require Export Batch.

Definition binary_digits (N : nat) : nat := (trunc_log 2 N).+1.

(** Q at one triple: the mean of y over N samples with the frequencies q, raised by a multiple of
    their variance s2. The values of y lie in [0, b]. *)
Definition raised_mean (O : finType) (N : nat) (eta b : R) (q y : O -> R) : R :=
  let tau := 1 + INR (binary_digits N) / (INR N - 1) in
  let s2 := variance q y * INR N / (INR N - 1) in
  mean q y + eta * tau * s2 / (2 * (1 - eta * b)).

Section Upper.
Variables (S A O : finType) (m : nat) (X : task S A O m).
Notation H := (task_horizon X).

(** One step back from the values v, in a batch of N samples a triple with the frequencies q. *)
Definition step_back N (q : nat -> S -> A -> O -> R) eta (f : random_signal S A O) r k (v : S -> R) s : R :=
  decide (truth X) r k s (fun a =>
    raised_mean N eta (INR k.+1) (q k s a) (fun o => f k s a o + v (next_state X k s a o))).

Fixpoint upper_values N q eta f r (to_go : nat) : S -> R :=
  if to_go is k.+1 then step_back N q eta f r k (upper_values N q eta f r k) else fun _ => 0.

Definition eta_of (N : nat) (L w : R) : R := Rmin (1 / (2 * INR H)) (L / ((INR N - 1) * w)).

(** upper(f, w, pi or max). *)
Definition upper N q L f w r : R :=
  let eta := eta_of N L w in
  mean (task_start X) (upper_values N q eta f r H) + L / (eta * (INR N - 1)).

(** [bound] turns a batch into a number as [upper] does, but with any eta that is fixed beforehand,
    and with its values U rounded up, as far as the number of steps to go. A value may depend only
    on the samples of its own step and the later ones. The result may be cut off at H. *)
Definition rounded_upper N L f r (bound : samples X N -> R) : Prop :=
  exists eta (U : samples X N -> nat -> S -> R),
  [/\ 0 < eta <= 1 / (2 * INR H),
      forall x s, U x 0%N s = 0,
      forall x k s, (k < H)%N -> is_state (truth X) k.+1 s ->
        step_back N (frequencies x) eta f r k (U x k) s <= U x k.+1 s <= INR k.+1,
      forall x y k, (k <= H)%N -> same_later k x y -> U x k = U y k
    & forall x, Rmin (INR H) (mean (task_start X) (U x H) + L / (eta * (INR N - 1))) <= bound x].

(** ** The rounds *)

Record batch := Batch { batch_size : nat; batch_samples : samples X batch_size }.

(** All that is settled before a round's batch is drawn. *)
Record round := Round {
  round_size : nat;                                   (* N *)
  round_law : samples X round_size -> R;              (* the batch's law, given the earlier ones *)
  round_L : R;
  round_policy : policy S A;                          (* pi *)
  round_mu : 'I_m -> R;
  upper_cost : 'I_m -> samples X round_size -> R;     (* how the batch will bound each cost, *)
  upper_shortfall : samples X round_size -> R;        (* 1 - R, *)
  upper_lagrangian : samples X round_size -> R }.     (* and the third signal *)

(** M, and the two signals that are made of the reward and the costs. *)
Definition scale (mu : 'I_m -> R) : R := 1 + sum mu.
Definition shortfall : random_signal S A O := fun k s a o => 1 - payoff X None k s a o.
Definition scaled_lagrangian (mu : 'I_m -> R) : random_signal S A O := fun k s a o =>
  (payoff X None k s a o + sum (fun i => mu i * (1 - payoff X (Some i) k s a o))) / scale mu.

(** The premises for round number k = 1, 2, ... *)
Record valid_round (delta : R) (k : nat) (r : round) : Prop := ValidRound {
  size_valid : (8 <= round_size r)%N;
  batch_valid : fresh_samples (@round_law r);
  L_valid : ln ((INR m + 2) * INR k * (INR k + 1) / delta) <= round_L r;
  policy_valid : is_policy (truth X) (round_policy r);
  mu_valid : forall i, 0 <= round_mu r i;
  cost_valid : forall i,
    rounded_upper (round_L r) (payoff X (Some i)) (Follow (round_policy r)) (@upper_cost r i);
  shortfall_valid : rounded_upper (round_L r) shortfall (Follow (round_policy r)) (@upper_shortfall r);
  lagrangian_valid : rounded_upper (round_L r) (scaled_lagrangian (round_mu r)) Best (@upper_lagrangian r) }.

(** The round as it is written, with no rounding, on independent samples. *)
Definition written_round N L pi mu Delta eps : round :=
  Round (sample_law X N) L pi mu
    (fun i x => upper N (frequencies x) L (payoff X (Some i)) (Delta / 2) (Follow pi))
    (fun x => upper N (frequencies x) L shortfall (eps / 6) (Follow pi))
    (fun x => upper N (frequencies x) L (scaled_lagrangian mu) (eps / (6 * scale mu)) Best).

(** The bounds that the round prints for the batch x are true: on the costs, the value and the optimum. *)
Definition round_holds (r : round) (x : samples X (round_size r)) : Prop :=
  let C := truth X in let pi := round_policy r in let mu := round_mu r in
  [/\ forall i, expected C pi (cost C i) <= upper_cost i x,
      INR H - upper_shortfall x <= expected C pi (reward C)
    & forall other, feasible C other -> expected C other (reward C)
        <= scale mu * upper_lagrangian x - sum (fun i => mu i * (INR H - budget C i))].

(** The probability that the bounds of the next n rounds all hold, if [plan] settles each round
    from the batches before it. *)
Fixpoint chance_all_hold (plan : seq batch -> round) (n : nat) (earlier : seq batch) : R :=
  if n is n.+1
  then mean (@round_law (plan earlier)) (fun x =>
         indicator (round_holds x) * chance_all_hold plan n (rcons earlier (Batch x)))
  else 1.
End Upper.

(** The lemma: with probability 1 - e^-L, the bound holds for the policy, or for every policy. *)
Definition lemma_F : Prop :=
  forall S A O m (X : task S A O m) N (D : samples X N -> R) L f r bound,
  valid_task X -> (8 <= N)%N -> fresh_samples D -> unit_valued f -> rounded_upper L f r bound ->
  1 - exp (- L) <= Pr D (fun x =>
    forall pi, covers (truth X) r pi -> expected (truth X) pi (mean_of (law X) f) <= bound x).

(** The lemma applies to [upper] itself. *)
Definition upper_is_covered : Prop :=
  forall S A O m (X : task S A O m) N L f w r,
  valid_task X -> (0 < task_horizon X)%N -> (8 <= N)%N -> 0 < L -> 0 < w -> unit_valued f ->
  (exists pi, covers (truth X) r pi) ->
  rounded_upper L f r (fun x : samples X N => upper X N (frequencies x) L f w r).

(** Theorem F (a), for any number n of rounds. N, pi, mu and the rest may depend on the earlier
    batches in any way. The first batch, which bounds nothing, can be a part of [plan]. *)
Definition theorem_F : Prop :=
  forall S A O m (X : task S A O m) (plan : seq (batch X) -> round X) delta n,
  valid_task X -> 0 < delta ->
  (forall earlier, valid_round delta (size earlier).+1 (plan earlier)) ->
  1 - delta <= chance_all_hold plan n [::].

(** The theorem applies to the written procedure, whatever pi, mu and Delta it chooses. *)
Definition written_round_is_covered : Prop :=
  forall S A O m (X : task S A O m) delta k N L pi mu Delta eps,
  valid_task X -> (0 < task_horizon X)%N -> 0 < delta <= 1 -> (0 < k)%N -> (8 <= N)%N ->
  ln ((INR m + 2) * INR k * (INR k + 1) / delta) <= L ->
  is_policy (truth X) pi -> (forall i, 0 <= mu i) -> 0 < Delta -> 0 < eps ->
  valid_round delta k (written_round X N L pi mu Delta eps).
