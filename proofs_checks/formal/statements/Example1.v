(** * The paper's Example 1 meets the premises of the theorems

    A theorem whose premises nothing meets would be true and useless. These instances rule that out.
    The sharp and the repaired numbers are those of `exactcmdp learn builtin:example1,states=4`.

    This file defines:
      example1
    and states:
      example1_is_valid, example1_has_enough_levels, example1_sharp, example1_repaired, example1_sweep *)
From CMDP Require Export Toolkit Sweep.

(** Example 1 with S = last + 1 states at step 2, named 0, ..., last. Step 1, which is k = 1, has only
    the state 0, and both of its actions lead to a uniform state. At step 2, which is k = 0,
    the action [true] earns 1 and costs 1, and [false] does neither. The budget is 1/2. *)
Definition example1 (last : nat) : task [finType of 'I_last.+1] [finType of bool] [finType of 'I_last.+1] 1 :=
  {| task_horizon := 2;
     task_available k s a := (k == 0%N) || (s == ord0);
     task_start := dirac ord0;
     task_budget _ := 1 / 2;
     law k s a := uniform _;
     next_state k s a o := o;
     payoff i k s a o := if (k == 0%N) && a then 1 else 0 |}.

(** For every S it has n = 2S + 2 triples and the slack zeta = 1/4. It is a valid and feasible CMDP,
    so the statements of Optimum.v apply, and so do Theorems A and B for any noise up to H = 2. *)
Definition example1_is_valid : Prop :=
  forall last, let X := example1 last in
  [/\ #|triples (truth X)| = (2 * last.+1 + 2)%N,
      forall eps delta, 0 < eps -> 0 < delta -> targets X (1 / 4) eps delta,
      valid (truth X) /\ (exists pi, feasible (truth X) pi)
    & forall K v, (0 < K)%N -> 0 < v -> INR K * v <= 2 -> perturbable (truth X) K v].

(** From here on S = 4, and eps = delta = 1/10. Lemmas 1 and 2 apply with the paper's K, and with
    Theorem A's, which is 419 times smaller. *)
Definition example1_has_enough_levels : Prop :=
  let C := truth (example1 3) in exists K_paper K_sharp,
  [/\ INR K_paper = 1342177280, paper_K C (1 / 10) = INR K_paper, enough_levels C K_paper (/ 536870912000) (1 / 10),
      INR K_sharp = 3200000 & enough_levels C K_sharp (/ 5120000000) (1 / 10)].

(** The sharp constants meet the premises of [theorem_C_sharp], and of Theorem C with Delta = 1/160. *)
Definition example1_sharp : Prop :=
  let X := example1 3 in exists N K Q,
  let Y := toolkit_learner (fun _ => false) Q N K (/ 5120000000) (1 / 9600) (fun _ => 79 / 160) in
  [/\ [/\ INR N = 8096217, INR K = 3200000 & INR Q = 576000],
      [/\ sharp_N 1 10 2 (1 / 4) (1 / 10) (1 / 10) <= INR N, sharp_K 1 10 2 (1 / 4) (1 / 10) (1 / 10) <= INR K
        & sharp_Q 10 2 (1 / 4) (1 / 10) <= INR Q],
      premises X Y (sample_law X N) (1 / 4) (1 / 10) (1 / 10) (1 / 160)
    & 9 / 10 <= success_probability X Y (1 / 10)].

(** The repaired constants meet the premises of [repaired_theorem_1]. *)
Definition example1_repaired : Prop :=
  let X := example1 3 in exists N K Q,
  [/\ [/\ INR N = 31827255619077, INR K = 4026531840 & INR Q = 1638400],
      repaired_N 4 2 2 (1 / 4) (1 / 10) (1 / 10) (10 ^ 8) <= INR N, repaired_K 4 2 2 (1 / 10) <= INR K,
      fine_enough X Q (1 / 4) (1 / 10)
    & 9 / 10 <= success_probability X (repaired_learner X (fun _ => false) Q N K (1 / 4) (1 / 10)) (1 / 10)].

(** Theorem D applies with no noise, no smoothing and no rounding. *)
Definition example1_sweep : Prop :=
  let X := example1 3 in exists N, INR N = 6895616 /\
  sweep_premises X (unrounded N 0 0 0 (fun _ => 79 / 160)) (sample_law X N) (1 / 4) (1 / 10) (1 / 10) (1 / 160).
