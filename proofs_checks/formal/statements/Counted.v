(** * Theorem G: counting the policies needs no noise

    This is what `--constants counted` rests on.

    This file defines:
      estimation_error                  how far the estimate overstates one policy's total
      policy_count, leeway              P and T
      counted_log, error_radius         L0, and the least e0 or e
      counted_size, counted_share       the `counted` constants
      stands_in                         a model that the LP may be given in place of the estimate
      counting_premises                 what the theorem assumes
    and states:
      lemma_G, theorem_G, theorem_G_counted, theorem_G_toolkit *)
From CMDP Require Export Batch Toolkit.

Section Counted.
Variables (S A O : finType) (m : nat) (X : task S A O m).
Notation H := (task_horizon X).

(** The total of f under pi in the estimate from the samples x, less the true total. *)
Definition estimation_error N (x : samples X N) (pi : policy S A) (f : random_signal S A O) : R :=
  expected (estimate x) pi (mean_of (frequencies x) f) - expected (truth X) pi (mean_of (law X) f).

(** The product, over every state of every step, the last included, of its number of actions. *)
Definition policy_count : nat :=
  \prod_(at_ : 'I_H * S | is_state (truth X) at_.1.+1 at_.2) #|task_available X at_.1 at_.2|.

Definition leeway (zeta eps : R) : R := zeta * eps / (1 + zeta).
Definition counted_log (delta : R) : R := ln (2 * (INR m + 1) / delta).
Definition error_radius (N : nat) (L : R) : R := INR H * sqrt (L / (2 * INR N)).

(** The `counted` N, before it is rounded up. *)
Definition counted_size (zeta eps delta : R) : R :=
  let L0 := counted_log delta in
  INR H ^ 2 * (sqrt (L0 + ln (INR policy_count)) + sqrt L0) ^ 2 / (2 * (97 / 100 * leeway zeta eps) ^ 2).

(** e / (e + e0), if both radii are as small as the theorem allows. *)
Definition counted_share (delta : R) : R :=
  let L0 := counted_log delta in
  sqrt (L0 + ln (INR policy_count)) / (sqrt (L0 + ln (INR policy_count)) + sqrt L0).

(** LP has the estimate's steps and actions, and moves no policy's value or cost by more than rho.
    It may be the estimate itself, or come from any rounding, smoothing and noise. *)
Definition stands_in N (x : samples X N) (rho : R) (LP : cmdp S A m) : Prop :=
  [/\ horizon LP = H, available LP = task_available X, valid LP
    & forall pi i, is_policy (truth X) pi ->
      Rabs (expected LP pi (signals LP i) - expected (estimate x) pi (signals (estimate x) i)) <= rho].

(** Samples as in Theorem C, targets that make sense, and a policy with the slack zeta H. *)
Definition counting_premises N (D : samples X N -> R) (zeta eps delta : R) : Prop :=
  [/\ valid_task X, (0 < N)%N, fresh_samples D, [/\ 0 < zeta, 0 < eps <= INR H & 0 < delta <= 1]
    & has_slack X zeta].
End Counted.

(** The lemma: a policy and a signal that are fixed beforehand obey Hoeffding's bound. *)
Definition lemma_G : Prop :=
  forall S A O m (X : task S A O m) N (D : samples X N -> R) pi f t,
  valid_task X -> (0 < task_horizon X)%N -> (0 < N)%N -> fresh_samples D ->
  is_policy (truth X) pi -> unit_valued f -> 0 <= t ->
  let chance := exp (- (2 * INR N * t ^ 2 / INR (task_horizon X) ^ 2)) in
  Pr D (fun x => t <= estimation_error x pi f) <= chance /\
  Pr D (fun x => t <= - estimation_error x pi f) <= chance.

(** With probability 1 - delta, every LP whose budgets lie in the window is feasible, and all its
    optimal solutions succeed. The window is not empty just if e + e0 + 2 rho <= T. *)
Definition theorem_G : Prop :=
  forall S A O m (X : task S A O m) N (D : samples X N -> R) zeta eps delta rho e0 e,
  let T := leeway zeta eps in let L0 := counted_log m delta in
  counting_premises D zeta eps delta ->
  error_radius X N L0 <= e0 -> error_radius X N (L0 + ln (INR (policy_count X))) <= e ->
  e + e0 + 2 * rho <= T ->
  1 - delta <= Pr D (fun x => forall LP, stands_in x rho LP ->
    (forall i, task_budget X i - (T - e0 - rho) <= budget LP i <= task_budget X i - (e + rho)) ->
    succeeds X eps LP).

(** The `counted` constants. At their N the two radii take at most 0.97 T. The budgets hold back e's
    part of that, and between T/100 and 2T/100 more. Rounding may move a total by T/100. *)
Definition theorem_G_counted : Prop :=
  forall S A O m (X : task S A O m) N (D : samples X N -> R) zeta eps delta,
  let T := leeway zeta eps in let e := counted_share X delta * (97 / 100 * T) in
  counting_premises D zeta eps delta -> counted_size X zeta eps delta <= INR N ->
  1 - delta <= Pr D (fun x => forall LP, stands_in x (T / 100) LP ->
    (forall i, e + T / 100 <= task_budget X i - budget LP i <= e + 2 * T / 100) -> succeeds X eps LP).

(** A whole run of the toolkit, with no noise and no smoothing, and with its default rounding. Before
    that rounding, B' holds back e, rounded up by at most T/1000, and T/100. *)
Definition theorem_G_toolkit : Prop :=
  forall S A O m (X : task S A O m) flipped Q N B' zeta eps delta,
  let T := leeway zeta eps in let e := counted_share X delta * (97 / 100 * T) in
  targets X zeta eps delta -> eps <= INR (task_horizon X) -> delta <= 1 -> fine_enough X Q zeta eps ->
  (0 < N)%N -> counted_size X zeta eps delta <= INR N ->
  (forall i, e + T / 100 <= task_budget X i - B' i <= e + 11 / 1000 * T) ->
  1 - delta <= success_probability X (toolkit_learner flipped Q N 1 0 0 B') eps.
