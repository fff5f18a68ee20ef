(** * Theorem B: few policies are ever optimal

    count_tables      the tables that pick among given actions number a product
    few_candidates    at one payoff, few tables have only small gaps
    theorem_B_holds, few_optimal_policies_holds *)
From CMDP Require Export Noise.

Lemma sum_ind1 (T : finType) (b : T) : sum (fun a => indicator (a = b)) = 1.
Proof. by rewrite /sum (bigD1 b) //= indT // big1 => [|a /eqP /indF //]; ring. Qed.

Section Tables.
Variables (S A : finType) (M : mdp S A) (steps : nat).
Notation place := [finType of 'I_(horizon M) * S].
Implicit Types (ok : nat -> S -> A -> Prop) (x : place).

Definition in_tail x := (x.1 < steps)%N && is_state M x.1.+1 x.2.

(** The table picks an action that is [ok] at each state of the tail, and is blank elsewhere. *)
Definition picks ok (table : {ffun place -> option A}) :=
  forall x, if in_tail x then exists2 a, table x = Some a & ok x.1 x.2 a else table x = None.
Definition choices ok x := if in_tail x then sum (fun a => indicator (ok x.1 x.2 a)) else 1.

Lemma choices_ge0 ok x : 0 <= choices ok x.
Proof. by rewrite /choices; case: ifP => _; [apply: sum_ge0 => a; apply: ind_ge0 | lra]. Qed.

Lemma count_tables ok : sum (fun table => indicator (picks ok table)) <= prod (choices ok).
Proof.
  pose entry x o := if in_tail x then exists2 a, o = Some a & ok x.1 x.2 a else o = None.
  apply: (Rle_trans _ (prod (fun x => sum (fun o => indicator (entry x o))))).
    rewrite /prod /sum bigA_distr_bigA; apply: sum_le => table.
    apply: ind_le => [|each]; first by apply: bigprod_ge0 => x; apply: ind_ge0.
    by rewrite big1 => [|x _]; [right | apply/indT/each].
  apply: prod_le => x; split; first by apply: sum_ge0 => o; apply: ind_ge0.
  rewrite /entry /choices; case: ifP => _; last by rewrite sum_ind1; right.
  rewrite sum_option indF => [|[]] //; rewrite Rplus_0_l; apply: sum_le => a.
  by apply: ind_le (ind_ge0 _) _ => -[b [<-] /indT]; lra.
Qed.
End Tables.
Arguments picks {S A} M steps ok table.

Theorem few_optimal_policies_holds : few_optimal_policies.
Proof.
  move=> S A M f; apply/leP/INR_le; rewrite sum_holds.
  apply: Rle_trans (count_tables M (horizon M) (optimal_action M f)) _.
  rewrite expn_sum (big_morph INR mult_INR (erefl (INR 1))); apply: prod_le => x.
  split; first exact: choices_ge0.
  rewrite /choices -sum_holds; case: ifP => _; last by apply: INR_ge1; rewrite expn_gt0.
  by apply: INR_leq; case: #|_| => // j; apply: ltn_expl.
Qed.

Section Candidates.
Variables (S A : finType) (M : mdp S A) (K j steps : nat) (v : R).
Hypotheses (K0 : (0 < K)%N) (v0 : 0 < v).
Notation place := [finType of 'I_(horizon M) * S].

Definition small_gap f k s a := available M k s a /\ gap M f k s a < INR j * v.

(** The best Q of the other actions, and whether a's own is less than j v below it. *)
Let rival f (x : place) a := max_over (fun b => available M x.1 x.2 b && (b != a)) (Qopt M f x.1 x.2).
Let second f (x : place) a := rival f x a - INR j * v < Qopt M f x.1 x.2 a <= rival f x a.
Let counted (x : place) a := indicator (available M x.1 x.2 a && (x.1 < steps)%N).

Lemma choices_le f (x : place) :
  choices steps (small_gap f) x <= 1 + sum (fun a => counted x a * indicator (second f x a)).
Proof.
  have ge0 a : 0 <= counted x a * indicator (second f x a) by apply: Rmult_le_pos; apply: ind_ge0.
  rewrite /choices; case: ifP => [/andP [late /(best_ex f) [b [hb gap_b]]]|_]; last by move: (sum_ge0 ge0); lra.
  rewrite -(sum_ind1 b) -sumD; apply: sum_le => a; move: (ge0 a) (ind_ge0 (a = b)) => ? ?.
  apply: ind_le => [|[ha gap_a]]; first lra.
  have [/indT|ne] := classic (a = b); first lra.
  suff /indT -> : second f x a by rewrite /counted ha late (@indT true) //; lra.
  rewrite /second /rival; set other := fun _ => _ && _.
  have b_other : other b by rewrite /other hb eq_sym; apply/eqP.
  have := max_over_ge (Qopt M f x.1 x.2) b_other.
  have [c /andP [/(gap_ge0 f) + _] ->] := max_over_ex (Qopt M f x.1 x.2) (ex_intro (fun a => other a) b b_other).
  by move: gap_a gap_b (gap_ge0 f ha); rewrite /gap; lra.
Qed.

(** Given the rest of the noise, an action is second with probability j / K at most. *)
Lemma second_rare f (x : place) a z :
  Pr (noise_law M K) (fun z' => second (noisy v f (splice (fun t : triple M => t.1 == x) z z')) x a)
  <= INR j / INR K.
Proof.
  case: x => k s; rewrite /Pr (resample (fun _ => distr_level K0) (k, s, a)).
  apply: mean_ub (distr_noise M K0) _ => z' _; set here := fun t : triple M => _ == _.
  set y := splice here z z'; apply: Rle_trans (Qopt_lands K0 v0 f y k s a (rival (noisy v f y) (k, s) a) j).
  right; apply: mean_ext => l; have -> : splice here z (upd z' (k, s, a) l) = upd y (k, s, a) l.
    by apply/ffunP => t; rewrite !ffunE; have [->|] := eqVneq t (k, s, a); rewrite // /here eqxx.
  rewrite /second; suff -> : rival (noisy v f (upd y (k, s, a) l)) (k, s) a = rival (noisy v f y) (k, s) a by [].
  apply: max_over_ext => b /andP [_ ne].
  have -> : upd y (k, s, a) l = splice (pred1 (k, s, a)) y [ffun=> l] by apply/ffunP => t; rewrite !ffunE.
  by apply: Qopt_splice => [t /eqP -> //|]; apply: contra ne => /eqP [->].
Qed.

Theorem few_candidates f :
  mean (noise_law M K) (fun z => sum (fun table => indicator (picks M steps (small_gap (noisy v f z)) table)))
  <= exp (INR j / INR K * INR (tail_size M steps)).
Proof.
  have dN := distr_noise M K0; pose c (x : place) := sum (fun a => INR j / INR K * counted x a).
  have -> : INR j / INR K * INR (tail_size M steps) = sum c.
    by rewrite -sum_ind -sumZ sum_pair; apply: sum_ext => x; apply: sum_ext => a; rewrite !inE.
  have whole (g : place -> R) : \big[Rmult/1]_(x in setT) g x = prod g by apply: eq_bigl => x; rewrite inE.
  rewrite exp_sum -whole.
  refine (Rle_trans _ _ _ _ (@reveal (triple M) _ _ (fun _ => distr_level K0) place setT (fun x t => t.1 == x)
    (fun x => x.1) (fun x z => choices steps (small_gap (noisy v f z)) x) (fun x => exp (c x)) _ _ _ _)).
  - by apply: mean_le => // z; rewrite whole; apply: count_tables.
  - by move=> x z; apply: choices_ge0.
  - by move=> x; apply/Rlt_le/exp_pos.
  - move=> x z _; apply: Rle_trans (exp_ineq1_le _).
    apply: Rle_trans (mean_le dN (fun z' => choices_le _ _)) _.
    rewrite meanD mean_const // mean_sum; apply/Rplus_le_compat_l/sum_le => a.
    by rewrite meanZ Rmult_comm; apply/Rmult_le_compat_r/second_rare/ind_ge0.
  - move=> x [k s] z z' _ _ ne le; rewrite /choices; case: ifP => // _.
    apply: sum_ext => a; rewrite /small_gap /gap /=.
    have same b : Qopt M (noisy v f (splice (fun t => t.1 == x) z z')) k s b = Qopt M (noisy v f z) k s b.
      by apply: Qopt_splice => // t /eqP ->.
    by rewrite same (max_over_ext (fun b _ => same b)).
Qed.
End Candidates.

Theorem theorem_B_holds : theorem_B.
Proof.
  move=> S A m C K v steps n ok nK; have [n0 _] := perturbable_sizes ok; rewrite -/n in n0.
  have [[Cwf _] unit K0 v0 small] := ok; have n1 := INR_ge1 n0; have Kpos := INR_gt0 K0.
  (* The net's eta is j v, where j = floor(K / n) >= K / (2 n). *)
  pose j := (K %/ n)%N; have j1 : 1 <= INR j by apply: INR_ge1; rewrite divn_gt0.
  have /INR_leq := leq_trunc_div K n; have /ltP/lt_INR := ltn_ceil K n0.
  rewrite !mult_INR S_INR -/j => j_large j_small; have jK := INR_leq (leq_div K n); rewrite -/j in jK.
  have [|net [point [_ size _ cover]]] := @net_ex m (INR (horizon C)) (INR j * v); first nra.
  pose candidate (z : {ffun triple C -> 'I_K}) p table :=
    indicator (picks C steps (small_gap C j v (noisy v (at_weight C (point p)) z)) table).
  apply: (Rle_trans _ (mean (noise_law C K) (fun z => sum (fun p => sum (candidate z p))))).
    apply: (mean_le (distr_noise C K0)) => z; rewrite sum_holds sum_swap; apply: sum_le => table.
    have ge0 p : 0 <= candidate z p table by apply: ind_ge0.
    apply: ind_le (sum_ge0 ge0) _ => -[w dw]; have [p /(near_weights v z unit) close] := cover w dw.
    rewrite at_weight_perturbed // => optimal; apply: Rle_trans (sum_term p ge0).
    rewrite /candidate indT => [|x]; first lra.
    move: (optimal x); rewrite -[_ && _]/(@in_tail _ _ C steps x); case: ifP => // _ [a picked best].
    by exists a => //; split; [case: best | apply: (near_gap Cwf close (ltn_ord _) best)].
  rewrite mean_sum; apply: Rle_trans (sum_le (fun p => few_candidates C j steps K0 v0 _)) _.
  rewrite sum_const Rmult_comm; apply: Rmult_le_compat; [exact/Rlt_le/exp_pos | exact: pos_INR | |].
  - apply/exp_le; rewrite Rmult_comm; apply/Rmult_le_compat_l; first exact: pos_INR.
    by apply: div_le => //; rewrite Rmult_comm; apply: le_div; lra.
  - have H0 := pos_INR (horizon C); apply: Rle_trans size _; apply: pow_incr.
    split; first by apply: le_div; nra.
    have -> : 5 * INR (horizon C) / (INR j * v) = 5 * INR (horizon C) * INR K / INR j / (INR K * v) by field; lra.
    apply: Rmult_le_compat_r; first by apply/Rlt_le/Rinv_0_lt_compat; nra.
    have : INR K <= 2 * INR j * INR n by nra.
    by move=> ?; apply: div_le; nra.
Qed.
