(** * Theorem F (a)

    step_back_range    the values stay in range, so the bound for one triple applies everywhere
    moment_of_error    E exp(eta (N - 1) (V - U)) <= 1, by induction from the last step
    lemma_F_holds      Markov's inequality
    theorem_F_holds    the union bound over the signals and the rounds *)
From CMDP Require Export OneTriple Batches.

Section OneBatch.
Variables (S A O : finType) (m : nat) (X : task S A O m) (N : nat) (f : random_signal S A O).
Variables (r : rule S A) (pi : policy S A) (eta : R).
Notation H := (task_horizon X).
Notation C := (truth X).
Hypotheses (task : valid_task X) (N8 : (8 <= N)%N) (f_range : unit_valued f).
Hypotheses (covered : covers C r pi) (eta_range : 0 < eta <= 1 / (2 * INR H)).
Implicit Types x : samples X N.

Let n8 : 8 <= INR N.
Proof. by move/INR_leq: N8 => /=; lra. Qed.

Let eta_small k : (k < H)%N -> eta * INR k.+1 <= 1 / 2.
Proof.
  move=> /INR_leq; rewrite S_INR; have := pos_INR k => ? ?.
  have : 1 / (2 * INR H) * INR H = 1 / 2 by field; lra.
  nra.
Qed.

Let outcome (v : S -> R) k s a o := f k s a o + v (next_state X k s a o).
Definition in_range k (v : S -> R) := forall s, is_state C k s -> 0 <= v s <= INR k.

Let outcome_range v k s a o : (k < H)%N -> available C k s a -> in_range k v ->
  0 <= outcome v k s a o <= INR k.+1.
Proof. by move=> hk ha /(_ _ (next_valid task o hk ha)); move: (f_range k s a o); rewrite S_INR /outcome;
  lra. Qed.

Lemma raised_mean_frequencies x (k : 'I_H) s a b y :
  raised_mean N eta b (frequencies x k s a) y = raised_average eta b y (x (k, s, a)).
Proof.
  rewrite /raised_mean /variance !mean_frequencies; congr (_ + _ * (_ / _) / _).
  by rewrite {1}/average Rmult_assoc Rinv_l ?Rmult_1_r //; lra.
Qed.

Lemma step_back_range x k v : (k < H)%N -> in_range k v ->
  in_range k.+1 (step_back X N (frequencies x) eta f r k v).
Proof.
  move=> hk range s state; rewrite /step_back; set Q := fun a => _.
  have each a : available C k s a -> 0 <= Q a <= INR k.+1.
    move=> ha; rewrite /Q (raised_mean_frequencies x (Ordinal hk)).
    exact: raised_average_range N8 (fun o => outcome_range o hk ha range) eta_range.1 (eta_small hk) _.
  case: covered => policy [] ->; first exact: on_range (policy k s hk state) each.
  by rewrite [decide _ _ _ _ _]/=; have [a /each ? ->] := max_over_ex Q (existsP state).
Qed.

Lemma upper_values_range x k : (k <= H)%N -> in_range k (upper_values X N (frequencies x) eta f r k).
Proof. by elim: k => [_ s _ /=|k IH hk]; [lra | apply/step_back_range/IH/ltnW]. Qed.

Variables (D : samples X N -> R) (U : samples X N -> nat -> S -> R).
Hypotheses (batch : fresh_samples D) (U_last : forall x s, U x 0%N s = 0).
Hypothesis U_back : forall x k s, (k < H)%N -> is_state C k.+1 s ->
  step_back X N (frequencies x) eta f r k (U x k) s <= U x k.+1 s <= INR k.+1.
Hypothesis U_later : forall x y k, (k <= H)%N -> same_later k x y -> U x k = U y k.

Let U_range x k : (k <= H)%N -> in_range k (U x k).
Proof.
  elim: k => [_ s _|k IH hk s state]; first by rewrite U_last /=; lra.
  by move: (step_back_range x hk (IH (ltnW hk)) state) (U_back x hk state); lra.
Qed.

Let rate := eta * (INR N - 1).
Let rate0 : 0 < rate. Proof. by rewrite /rate; nra. Qed.
Let value := V C pi (mean_of (law X) f).

(** The estimate Y does not fall far below the truth v. *)
Let safe v (Y : samples X N -> R) := mean D (fun x => exp (rate * (v - Y x))) <= 1.

Let safe_mix (T : finType) (ok : T -> bool) p v Y Z : distribution_on ok p ->
  (forall t, ok t -> safe (v t) (Y^~ t)) ->
  (forall x, mean p (Y x) <= Z x) -> safe (mean p v) Z.
Proof.
  move=> [dp only] each above.
  apply: (mixture_exp_le1 batch.1 (X := fun t x => rate * (v t - Y x t)) dp) => [x|t /only /each //].
  by rewrite meanZ (meanB p v (Y x)); move: (above x); nra.
Qed.

Lemma moment_of_error k s : (k <= H)%N -> is_state C k s -> safe (value k s) (fun x => U x k s).
Proof.
  elim: k s => [s _ _|k IH s hk state].
    by apply: mean_ub batch.1 _ => x _; rewrite U_last Rminus_0_r Rmult_0_r exp_0; lra.
  pose Q x a := raised_mean N eta (INR k.+1) (frequencies x k s a) (outcome (U x k) k s a).
  apply: (@safe_mix _ _ _ _ Q _ (covered.1 k s hk state)) => [a ha|x]; last first.
    by apply: Rle_trans (U_back x hk state).1; apply: decide_ge covered hk state _ => a _; apply: Rle_refl.
  (* Given the later steps, this triple's own error costs nothing. What is left is the next step's. *)
  have row := (valid_truth task).1 k s a hk ha.
  apply: Rle_trans (@safe_mix _ _ _ (value k) (U^~ k) _ row (fun t => IH t (ltnW hk)) (fun x => Rle_refl _)).
  pose F x (own : {ffun 'I_N -> O}) :=
    exp (rate * (mean (transition C k s a) (value k) - mean (transition C k s a) (U x k)))
    * exp (rate * (mean (law X k s a) (outcome (U x k) k s a) - raised_average eta (INR k.+1)
        (outcome (U x k) k s a) own)).
  apply: (Rle_trans _ (mean D (fun x => F x (x (Ordinal hk, s, a))))).
    right; apply: mean_ext => x; rewrite /F /Q -exp_plus (raised_mean_frequencies x (Ordinal hk)).
    by rewrite -(backup_outcomes X (law X)) -/C -/(V _ _ _ k) -/(value k); congr exp; ring.
  rewrite given_later // => [|x y /(U_later (ltnW hk))]; last by rewrite /F => ->.
  apply: mean_le batch.1 _ => x; rewrite meanZ -[X in _ <= X]Rmult_1_r;
      apply: Rmult_le_compat_l (exp_ge0 _) _.
  exact: raised_average_moment N8 (fun o => outcome_range o hk ha (U_range x (ltnW hk)))
    eta_range.1 (eta_small hk) _ (law_valid task s a hk).
Qed.

Lemma bound_fails L : Pr D (fun x =>
  mean (task_start X) (U x H) + L / rate < expected C pi (mean_of (law X) f)) <= exp (- L).
Proof.
  have := @safe_mix _ _ _ (value H) (U^~ H) _ (start_valid task) (fun s => moment_of_error (leqnn H))
      (fun x => Rle_refl _).
  rewrite /safe -exp_0 => /(markov_exp batch.1); apply=> x.
  have : rate * (L / rate) = L by field; lra.
  by rewrite -[expected _ _ _]/(mean (task_start X) (value H)); nra.
Qed.
End OneBatch.

(** Among the policies that a rule covers, one has the greatest total. *)
Lemma best_covered (S A : finType) m (C : cmdp S A m) r pi f : valid C -> covers C r pi ->
  exists2 top, covers C r top & forall other, covers C r other -> expected C other f <= expected C top f.
Proof.
  move=> [formed starts] covered; case: (covered.2) => e.
    by exists pi => // other [_]; rewrite e => -[[->]|] //; lra.
  case: (posnP (horizon C)) => [H0|H0]; first by exists pi => // other _; rewrite /expected H0 /=; lra.
  have [s] := on_ex starts; rewrite -(prednK H0) => /existsP [a0 _]; have [d best] := greedy_ex C f a0.
  exists (deterministic d) => [|other [policy _]]; first by split; [apply: greedy_policy best | right].
  by apply: on_le starts _ => t state; rewrite greedy_V //; apply: V_le_Vopt.
Qed.

Theorem lemma_F_holds : lemma_F.
Proof.
  move=> S A O m X N D L f r bound task N8 batch range [eta [U [small last back later above]]].
  case: (classic (exists pi, covers (truth X) r pi)) => [[pi covered]|none]; last first.
    apply: mean_lb batch.1 _ => x _; rewrite indT; first by move: (exp_pos (- L)); lra.
    by move=> pi ?; case: none; exists pi.
  have [top top_covered greatest] := best_covered (mean_of (law X) f) (valid_truth task) covered.
  apply: (Pr_unless batch.1 (bound_fails task N8 range top_covered small batch last back later L)).
  have [|_ at_most] := expected_range (f := mean_of (law X) f) (valid_truth task) top_covered.1.
    by move=> k s a hk _; apply: mean_range (law_valid task s a hk) (range k s a).
  move=> x _ /Rnot_lt_le fine other /greatest /Rle_trans; apply.
  exact: Rle_trans (Rmin_glb _ _ _ at_most fine) (above x).
Qed.

Theorem upper_is_covered_holds : upper_is_covered.
Proof.
  move=> S A O m X N L f w r task /INR_ge1 H1 N8 L0 w0 range [pi covered].
  have n8 : 8 <= INR N by move/INR_leq: N8 => /=; lra.
  have small : 0 < eta_of X N L w <= 1 / (2 * INR (task_horizon X)).
    by split; [apply: Rmin_pos; apply: Rdiv_lt_0_compat; nra | apply: Rmin_l].
  exists (eta_of X N L w), (fun x => upper_values X N (frequencies x) (eta_of X N L w) f r); split=> //.
  - move=> x k s hk state; split; first exact: Rle_refl.
    exact: (upper_values_range task N8 range covered small x hk state).2.
  - move=> x y k _ same; elim: {-2}k (leqnn k) => //= j IH hj.
    by rewrite (IH (ltnW hj)) /step_back (freq_later same hj).
  - by move=> x; apply: Rmin_r.
Qed.

Section Rounds.
Variables (S A O : finType) (m : nat) (X : task S A O m).
Notation H := (task_horizon X).
Notation C := (truth X).
Hypothesis task : valid_task X.

Lemma scale_ge1 (mu : 'I_m -> R) : (forall i, 0 <= mu i) -> 1 <= scale mu.
Proof. by move/sum_ge0; rewrite /scale; change (sum [eta mu]) with (sum mu); lra. Qed.

Lemma shortfall_range : unit_valued (shortfall X).
Proof. by move=> k s a o; move: (payoff_valid task None k s a o); rewrite /shortfall; lra. Qed.

Lemma lagrangian_range mu : (forall i, 0 <= mu i) -> unit_valued (scaled_lagrangian X mu).
Proof.
  move=> mu0 k s a o; move: (scale_ge1 mu0) (payoff_valid task None k s a o) => M1 reward.
  have : 0 <= sum (fun i => mu i * (1 - payoff X (Some i) k s a o)) <= sum mu.
    by split; [apply: sum_ge0 | apply: sum_le] => i; move: (mu0 i) (payoff_valid task (Some i) k s a o); nra.
  by split; [apply: le_div | apply: div_le]; rewrite /scale in M1 *; lra.
Qed.

(** The total of a constant plus a weighted sum of the reward and the costs. *)
Lemma expected_affine pi (f : random_signal S A O) c (w : option 'I_m -> R) : is_policy C pi ->
  (forall k s a o, f k s a o = c + sum (fun i => w i * payoff X i k s a o)) ->
  expected C pi (mean_of (law X) f) = c * INR H + sum (fun i => w i * expected C pi (signals C i)).
Proof.
  move=> policy affine; have [formed starts] := valid_truth task.
  under sum_ext do rewrite -meanZ.
  rewrite -mean_sum -[c * _](mean_const _ starts.1) -meanD; apply: on_eq starts _ => s state.
  rewrite -V_sum; set g := fun k s a => _.
  have constant k t a : (k < H)%N -> available C k t a -> c <= 1 * mean_of (law X) f k t a - 1 * g k t a <= c.
    move=> hk _; rewrite /mean_of (mean_ext _ (affine k t a)) meanD (mean_const _ (law_valid task t a hk)).
    by rewrite mean_sum (@sum_ext _ _ (fun i => w i * signals C i k t a)) => [|[i|]]; rewrite ?meanZ // /g;
        lra.
  by have := V_between formed policy constant (leqnn _) state; rewrite V_lin -[horizon C]/H; lra.
Qed.

Lemma expected_shortfall pi : is_policy C pi ->
  expected C pi (mean_of (law X) (shortfall X)) = INR H - expected C pi (reward C).
Proof.
  move=> policy; rewrite (@expected_affine _ _ 1 (fun i => if i is None then -1 else 0)) // => [|k s a o].
    by rewrite sum_option sum_eq0 => [|i]; rewrite -?[signals C None]/(reward C); ring.
  by rewrite sum_option sum_eq0 /shortfall => [|i]; [set r := payoff _ _ _ _ _ _|]; ring.
Qed.

Lemma lagrangian_bounds_reward pi mu : (forall i, 0 <= mu i) -> feasible C pi -> expected C pi (reward C) <=
  scale mu * expected C pi (mean_of (law X) (scaled_lagrangian X mu)) - sum
      (fun i => mu i * (INR H - budget C i)).
Proof.
  move=> mu0 [policy keeps]; have M1 := scale_ge1 mu0.
  pose w i := (if i is Some j then - mu j else 1) / scale mu.
  have weigh (v : option 'I_m -> R) :
      sum (fun i => w i * v i) = (v None - sum (fun i => mu i * v (Some i))) / scale mu.
    rewrite sum_option (@sum_ext _ _ (fun i => - / scale mu * (mu i * v (Some i)))) ?sumZ /w => [|i].
      by set spent := sum _; set r := v None; lra.
    by field; lra.
  have spread c (v : 'I_m -> R) : sum (fun i => mu i * (c - v i)) = c * sum mu - sum (fun i => mu i * v i).
    by rewrite -sumZ -sumB; apply: sum_ext => i; ring.
  rewrite (@expected_affine _ _ (sum mu / scale mu) w) // => [|k s a o]; rewrite weigh; last first.
    by rewrite /scaled_lagrangian spread; field; lra.
  have : sum (fun i => mu i * expected C pi (signals C (Some i))) <= sum (fun i => mu i * budget C i).
    by apply: sum_le => i; apply: Rmult_le_compat_l (mu0 i) (keeps i).
  rewrite spread -[signals C None]/(reward C); set spent := sum _ => ?.
  by rewrite [X in _ <= X - _](_ : _ = INR H * sum mu + expected C pi (reward C) - spent); [|field]; lra.
Qed.

(** Round k fails with probability at most delta/(k (k + 1)). *)
Lemma round_likely delta k (r : round X) : 0 < delta -> valid_round delta k.+1 r ->
  1 - (delta / (INR k + 1) - delta / (INR k + 1 + 1)) <= Pr (@round_law _ _ _ _ _ r)
      (@round_holds _ _ _ _ _ r).
Proof.
  move=> delta0 [N8 batch large policy mu0 costs value optimum]; have dD := batch.1.
  have k0 := pos_INR k; have m0 := pos_INR m; pose pi := round_policy r.
  pose fails f rule bound (x : samples X (round_size r)) :=
    ~ forall pi, covers C rule pi -> expected C pi (mean_of (law X) f) <= bound x.
  have rare f rule bound : unit_valued f -> rounded_upper (round_L r) f rule bound ->
      Pr (round_law (r := r)) (fails f rule bound) <= exp (- round_L r).
    by move=> range /(lemma_F_holds task N8 batch range); rewrite Pr_not //; lra.
  pose event (j : option (option 'I_m)) := match j with
    | Some (Some i) => fails (payoff X (Some i)) (Follow pi) (upper_cost i)
    | Some None => fails (shortfall X) (Follow pi) (upper_shortfall (r := r))
    | None => fails (scaled_lagrangian X (round_mu r)) Best (upper_lagrangian (r := r)) end.
  apply: (Pr_unless dD (bad := fun x => exists j, event j x)) => [|x _ none].
    apply: Rle_trans (union_sum dD (F := event) (fun _ => id)) _.
    apply: (Rle_trans _ (sum (fun _ : option (option 'I_m) => exp (- round_L r)))).
      apply: sum_le => -[[i|]|]; apply: rare => //.
      - exact: payoff_valid.
      - exact: shortfall_range.
      - exact: lagrangian_range.
    rewrite sum_const !card_option card_ord !S_INR.
    apply: Rle_trans (Rmult_le_compat_l _ _ _ _ (exp_le (Ropp_le_contravar _ _ large))) _; first lra.
    rewrite exp_Ropp S_INR exp_ln; first by right; field; lra.
    by apply: Rdiv_lt_0_compat => //; do 2 (apply: Rmult_lt_0_compat; try lra).
  have fine j : ~ event j x by move=> ?; apply: none; exists j.
  have follows : covers C (Follow pi) pi by split; [|left].
  split=> [i||other keeps].
  - exact: (NNPP _ (fine (Some (Some i)))).
  - by have := NNPP _ (fine (Some None)) pi follows; rewrite expected_shortfall // /pi; lra.
  - have := NNPP _ (fine None) other (conj keeps.1 (or_intror erefl)).
    by move: (lagrangian_bounds_reward mu0 keeps) (scale_ge1 mu0); nra.
Qed.
End Rounds.

Theorem theorem_F_holds : theorem_F.
Proof.
  move=> S A O m X plan delta n task delta0 valid.
  suff /(_ [::]) : forall earlier, 1 - delta / (INR (size earlier) + 1) <= chance_all_hold plan n earlier.
    by rewrite /= Rplus_0_l; lra.
  have share0 k : 0 < delta / (INR k + 1) by apply: Rdiv_lt_0_compat => //; move: (pos_INR k); lra.
  elim: n => [|n IH] earlier /=; first by move: (share0 (size earlier)); lra.
  have dD := (batch_valid (valid earlier)).1; set rest := delta / (INR (size earlier) + 1 + 1).
  apply: (Rle_trans _ (mean (round_law (r := plan earlier)) (fun x => indicator (round_holds x) - rest))).
    by rewrite meanB (mean_const _ dD); move: (round_likely task delta0 (valid earlier)); rewrite /Pr -/rest;
        lra.
  apply: mean_le dD _ => x; move: (IH (rcons earlier (Batch x))) (share0 (size earlier).+1).
  by rewrite size_rcons S_INR -/rest /indicator; case: ifP; lra.
Qed.

Theorem written_round_is_covered_holds : written_round_is_covered.
Proof.
  move=> S A O m X delta k N L pi mu Delta eps task H0 hdelta /INR_ge1 k1 N8 large policy mu0 Delta0 eps0.
  have L0 : 0 < L.
    apply: Rlt_le_trans large; rewrite -ln_1; apply: ln_increasing; first lra.
    apply: (Rlt_le_trans _ 2); [lra | apply: le_div; first lra].
    have : 2 <= (INR m + 2) * INR k by move: (pos_INR m); nra.
    nra.
  have follows : exists other, covers (truth X) (Follow pi) other by exists pi; split; [|left].
  split=> //= [|i||]; first exact: independent_samples_are_fresh_holds.
  all: apply: upper_is_covered_holds => //; try lra.
  - exact: payoff_valid.
  - exact: shortfall_range.
  - by apply: Rdiv_lt_0_compat; move: (scale_ge1 mu0); lra.
  - exact: lagrangian_range.
  - by exists pi; split; [|right].
Qed.
