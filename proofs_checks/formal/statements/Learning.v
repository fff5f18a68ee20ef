(** * Theorem C: how many samples Algorithm 1 needs

    This file defines:
      fresh_samples                 how independent the samples must be
      has_slack                     Slater's condition
      log_term                      the logarithm L
      common_premises, premises     all that the theorem assumes
    and states:
      theorem_C, independent_samples_are_fresh *)
From CMDP Require Export Algorithm.

(** L = ln(6 (m + 1) n / delta) + m ln(10 n H / sigma). *)
Definition log_term (m n H sigma delta : R) : R :=
  ln (6 * (m + 1) * n / delta) + m * ln (10 * n * H / sigma).

Section Learning.
Variables (S A O : finType) (m : nat) (X : task S A O m).
Notation H := (INR (task_horizon X)).
Notation n := #|triples (truth X)|.

(** D is a distribution of all the samples, under which each triple has N independent draws from
    its law, whatever is known of the later steps. Triples of one step may depend on each other.
    G stands for any quantity that the samples of the later steps decide. *)
Definition fresh_samples N (D : samples X N -> R) : Prop :=
  distribution D /\
  forall (t : triple (truth X)) (G : samples X N -> R) (draws : {ffun 'I_N -> O}),
  t \in triples (truth X) ->
  (forall x x' : samples X N, (forall u : triple (truth X), (u.1.1 < t.1.1)%N -> x u = x' u) -> G x = G x') ->
  mean D (fun x => G x * indicator (x t = draws)) = mean D G * iid N (law X t.1.1 t.1.2 t.2) draws.

(** Some policy keeps every cost zeta H below its budget: zeta is at most the Slater number. *)
Definition has_slack (zeta : R) : Prop :=
  exists2 pi, is_policy (truth X) pi &
  forall i, expected (truth X) pi (cost (truth X) i) <= task_budget X i - zeta * H.

Variables (Y : learner S m) (D : samples X (sample_size Y) -> R) (zeta eps delta Delta : R).
Notation sigma := (INR (level_count Y) * level_step Y).

(** What Theorems C and D both assume. *)
Record common_premises : Prop := CommonPremises {
  (* The task, its samples, and the targets. *)
  task_valid : valid_task X;
  samples_fresh : fresh_samples D;
  N_positive : (0 < sample_size Y)%N;
  slater : has_slack zeta;
  zeta_range : 0 < zeta <= 1;
  eps_range : eps <= H;
  delta_range : 0 < delta;
  Delta_range : 0 < Delta <= zeta * eps / 4;
  (* Rounding keeps a row a distribution on the next step's states, and a payoff in [0, 1]. *)
  rows_stay : forall k p, distribution_on (is_state (truth X) k) p ->
    distribution_on (is_state (truth X) k) (round_row Y p);
  payoffs_stay : forall i y, 0 <= y <= 1 -> 0 <= round_payoff Y i y <= 1;
  (* The smoothing, and the budgets that the LP is given. *)
  alpha_range : 0 <= smoothing Y <= 1;
  budget_range : forall i,
    task_budget X i - 91 * Delta / 90 <= planning_budget Y i <= task_budget X i - Delta }.

Record premises : Prop := Premises {
  common : common_premises;
  (* There is some smoothing. With the rounding, it moves no total by more than rho = Delta / 15. *)
  alpha_positive : 0 < smoothing Y;
  rho_small : forall x pi i, D x <> 0 -> is_policy (truth X) pi ->
    let raw := estimate x in let used := prepared Y raw in
    Rabs (expected used pi (signals used i) - expected raw pi (signals raw i)) <= Delta / 15;
  (* The noise, and the number of samples. *)
  K_large : (n <= level_count Y)%N;
  sigma_range : 0 < sigma <= Delta / (5 * H);
  N_large : 2 * H ^ 3 * log_term (INR m) (INR n) H sigma delta / Delta ^ 2 <= INR (sample_size Y) }.
End Learning.
Arguments common_premises {S A O m} X Y D zeta eps delta Delta.
Arguments premises {S A O m} X Y D zeta eps delta Delta.

(** With probability 1 - delta the LP has an optimal policy, and every one of them keeps the true
    budgets and is within eps of the true optimum. The noise is independent of the samples. *)
Definition theorem_C : Prop :=
  forall (S A O : finType) m (X : task S A O m) Y D zeta eps delta Delta,
  premises X Y D zeta eps delta Delta ->
  1 - delta <= Pr (both D (noise_law (truth X) (level_count Y)))
                  (fun draw => succeeds X eps (planning_model X Y draw.1 draw.2)).

(** Independent samples are one such D. For them, the probability above is [success_probability]. *)
Definition independent_samples_are_fresh : Prop :=
  forall (S A O : finType) m (X : task S A O m) N, valid_task X -> fresh_samples (sample_law X N).
