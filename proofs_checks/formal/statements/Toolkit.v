(** * The toolkit's own runs meet the premises of Theorem C

    The formulas are those of exactcmdp/learning/formulas.py, before they are rounded up.
    tests/formal has Coq check that Python computes the same numbers. Each theorem holds for the
    toolkit's N, K and Q = 1 / theta, and for any larger ones.

    This file defines:
      toolkit_learner                           a run with the toolkit's rounding
      sharp_Delta, ..., sharp_Q                 the sharp constants
      repaired_Delta, ..., fine_enough          the repaired constants
    and states:
      theorem_C_toolkit, theorem_C_unrounded    Theorem C, with rho worked out
      theorem_C_sharp, sharp_K_suffices
      repaired_theorem_1_general, repaired_theorem_1 *)
From CMDP Require Export Learning Rounding Perturbation.

(** The toolkit rounds a quantity f in the user's own signs. Where f is minimised, or bounded
    below, the signal here is 1 - f, and it is [flipped]. That only changes which way a tie goes. *)
Definition toolkit_learner (S : finType) m (flipped : option 'I_m -> bool) (Q N K : nat)
    (v alpha : R) (B' : 'I_m -> R) : learner S m :=
  Learner N K v alpha (fun i => round_down Q (B' i)) (round_distribution Q)
    (fun i y => if flipped i then 1 - round_nearest Q (1 - y) else round_nearest Q y).
Arguments toolkit_learner {S m} flipped Q N K v alpha B'.

Section Conditions.
Variables (S A O : finType) (m : nat) (X : task S A O m).
Notation h := (task_horizon X).
Notation H := (INR h).
Notation n := #|triples (truth X)|.

(** The task is valid, 0 < zeta <= min(1, Slater number), 0 < eps and 0 < delta. *)
Definition targets (zeta eps delta : R) : Prop :=
  [/\ valid_task X, has_slack X zeta, 0 < zeta <= 1, 0 < eps & 0 < delta].

(** The premises of Theorem C on the run's numbers, apart from rho. *)
Definition constants_fit (Y : learner S m) (zeta eps delta Delta : R) : Prop :=
  let sigma := INR (level_count Y) * level_step Y in
  [/\ eps <= H /\ 0 < Delta <= zeta * eps / 4,
      0 < smoothing Y <= 1,
      forall i, task_budget X i - 91 * Delta / 90 <= planning_budget Y i <= task_budget X i - Delta,
      (n <= level_count Y)%N /\ 0 < sigma <= Delta / (5 * H)
    & (0 < sample_size Y)%N /\
      2 * H ^ 3 * log_term (INR m) (INR n) H sigma delta / Delta ^ 2 <= INR (sample_size Y)].

(** Each true row of step k has at most [successors k] of them, and the signal i stays there in an
    interval of length [spread i k] <= 1. This is [estimate_shape] in theta.py. *)
Definition has_shape (successors : nat -> nat) (spread : option 'I_m -> nat -> R) : Prop :=
  (forall k s a, (0 < k < h)%N -> task_available X k s a ->
     (support_size (transition (truth X) k s a) <= successors k)%N) /\
  exists least, forall i k, 0 <= spread i k <= 1 /\
    forall s a o, (k < h)%N -> task_available X k s a ->
    least i k <= payoff X i k s a o <= least i k + spread i k.

(** The default theta = 1 / Q moves a value and the budget by zeta eps / 10^4 at most, between them,
    even if every row reaches all the states of the next step. *)
Definition fine_enough (Q : nat) (zeta eps : R) : Prop :=
  (0 < Q)%N /\
  rounding_shift Q (fun k => #|is_state (truth X) k|) (fun _ => 1) h + / INR Q <= zeta * eps / 10 ^ 4.
End Conditions.

(** What [learn] checks before it says that Theorem C covers a run: learning/premises.py. *)
Definition theorem_C_toolkit : Prop :=
  forall (S A O : finType) m (X : task S A O m) flipped Q N K v alpha B' zeta eps delta Delta successors spread,
  let Y := toolkit_learner flipped Q N K v alpha B' in let H := INR (task_horizon X) in
  targets X zeta eps delta -> constants_fit X Y zeta eps delta Delta ->
  (0 < Q)%N -> has_shape X successors spread ->
  (forall i, rounding_shift Q successors (spread i) (task_horizon X) + alpha * H * (H - 1) / 2 <= Delta / 15) ->
  1 - delta <= success_probability X Y eps.

(** The same for a run that rounds nothing. *)
Definition theorem_C_unrounded : Prop :=
  forall (S A O : finType) m (X : task S A O m) N K v alpha B' zeta eps delta Delta,
  let Y := unrounded N K v alpha B' in let H := INR (task_horizon X) in
  targets X zeta eps delta -> constants_fit X Y zeta eps delta Delta ->
  alpha * H * (H - 1) / 2 <= Delta / 15 ->
  1 - delta <= success_probability X Y eps.

(** ** The sharp constants, for m constraints, n triples and the horizon H *)
Section Sharp.
Variables (m n : nat) (H zeta eps delta : R).

Definition sharp_Delta : R := zeta * eps / 4.
Definition sharp_sigma : R := sharp_Delta / (5 * H).
Definition sharp_alpha : R := sharp_Delta / (15 * H ^ 2).
Definition sharp_Q : R := 90 * INR n * H ^ 2 / sharp_Delta.
Definition sharp_N : R := 2 * H ^ 3 * log_term (INR m) (INR n) H sharp_sigma delta / sharp_Delta ^ 2.
Definition sharp_K : R :=
  if m == 1%N then INR n ^ 2 * H / (sharp_sigma * delta)
  else Rmax (INR n) (INR 'C(n, m.+1) * (5 * H / sharp_sigma) ^ m / delta).
End Sharp.

(** They need only K >= n, so the theorem also covers a K that the user chooses. *)
Definition theorem_C_sharp : Prop :=
  forall (S A O : finType) m (X : task S A O m) flipped Q N K zeta eps delta,
  let n := #|triples (truth X)| in let H := INR (task_horizon X) in
  targets X zeta eps delta -> eps <= H -> delta <= 1 ->
  (n <= K)%N -> sharp_N m n H zeta eps delta <= INR N -> sharp_Q n H zeta eps <= INR Q ->
  1 - delta <= success_probability X
    (toolkit_learner flipped Q N K (sharp_sigma H zeta eps / INR K) (sharp_alpha H zeta eps)
       (fun i => task_budget X i - sharp_Delta zeta eps)) eps.

(** The sharp K is at least n, and with it the excess passes m with probability delta at most. *)
Definition sharp_K_suffices : Prop :=
  forall (S A : finType) m (C : cmdp S A m) K zeta eps delta,
  let n := #|triples C| in let H := INR (horizon C) in
  valid C -> (forall i, in_unit_range C (signals C i)) ->
  0 < zeta <= 1 -> 0 < eps <= H -> 0 < delta <= 1 -> sharp_K m n H zeta eps delta <= INR K ->
  (n <= K)%N /\
  Pr (noise_law C K) (fun z => ties_somewhere (perturbed C (sharp_sigma H zeta eps / INR K) z)) <= delta.

(** ** The repaired constants, for S states, A actions and the horizon H *)
Section Repaired.
Variables (S A H : nat) (zeta eps delta : R).

Definition repaired_Delta : R := zeta * eps / 20.
Definition repaired_K : R :=
  2 * INR S ^ 2 * INR H ^ 2 * INR A ^ (4 + 2 * S * H)%N / (delta / 3).
Definition repaired_v (K : R) : R := zeta * eps / (1000 * K * INR H).   (* also alpha *)
Definition repaired_delta1 : R := eps * (delta / 3) * zeta ^ 2 / (12800 * INR S ^ 2 * INR A * INR H ^ 5).

(** The toolkit's [factor] is 10^8. *)
Definition repaired_N (factor : R) : R := factor * INR H ^ 3 * ln (/ repaired_delta1) / (zeta * eps) ^ 2.
End Repaired.

(** Algorithm 1 with those constants. *)
Definition repaired_learner (S A O : finType) m (X : task S A O m) flipped Q N K zeta eps : learner S m :=
  let v := repaired_v (task_horizon X) zeta eps (INR K) in
  toolkit_learner flipped Q N K v v (fun i => task_budget X i - repaired_Delta zeta eps).

(** Any K >= n will do, and the factor 800 (m + 1): that is 1600 for one constraint.
    So 10^8 serves for up to 6399 constraints. *)
Definition repaired_theorem_1_general : Prop :=
  forall (S A O : finType) m (X : task S A O m) flipped Q N K factor zeta eps delta,
  targets X zeta eps delta -> eps <= 1 -> delta <= 1 -> (0 < task_horizon X)%N -> fine_enough X Q zeta eps ->
  INR m <= 6399 -> 800 * (INR m + 1) <= factor -> (#|triples (truth X)| <= K)%N ->
  repaired_N #|S| #|A| (task_horizon X) zeta eps delta factor <= INR N ->
  1 - delta <= success_probability X (repaired_learner X flipped Q N K zeta eps) eps.

(** The paper's Theorem 1, with the repaired constants and the toolkit's rounding. *)
Definition repaired_theorem_1 : Prop :=
  forall (S A O : finType) (X : task S A O 1) flipped Q N K zeta eps delta,
  targets X zeta eps delta -> eps <= 1 -> delta <= 1 -> (0 < task_horizon X)%N -> fine_enough X Q zeta eps ->
  repaired_K #|S| #|A| (task_horizon X) delta <= INR K ->
  repaired_N #|S| #|A| (task_horizon X) zeta eps delta (10 ^ 8) <= INR N ->
  1 - delta <= success_probability X (repaired_learner X flipped Q N K zeta eps) eps.
