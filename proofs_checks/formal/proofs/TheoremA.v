(** * Theorem A: the excess rarely passes m

    all_land, first_bound       a net of weights, and the noise revealed from the last step back
    dependent, second_bound     m + 1 affine equations in m unknowns
    theorem_A_holds, theorem_A_any_noise_holds *)
From CMDP Require Export Noise Mixtures.

Lemma subset_of_card (T : finType) (B : {set T}) n :
  (n <= #|B|)%N -> exists2 U : {set T}, U \subset B & #|U| = n.
Proof. by rewrite -bin_gt0 -cards_draws => /card_gt0P [U]; rewrite inE => /andP [? /eqP]; exists U. Qed.

Lemma prod_const (T : finType) (B : {set T}) c : \big[Rmult/1]_(t in B) c = c ^ #|B|.
Proof. by rewrite big_const; elim: #|B| => //= n ->. Qed.

(** ** The excess, as a count of triples *)
Section Excess.
Variables (S A : finType) (M : mdp S A) (f : signal S A).
Implicit Types d : nat -> S -> A.

(** The optimal triples that d does not play. *)
Definition unplayed d :=
  [set t : triple M | (t.2 != d t.1.1 t.1.2) && holds (optimal_action M f t.1.1 t.1.2 t.2)].

Lemma card_unplayed d : #|unplayed d| =
  (\sum_(x : 'I_(horizon M) * S) #|[set a | holds (optimal_action M f x.1 x.2 a)] :\ d x.1 x.2|)%N.
Proof.
  under eq_bigr do rewrite -sum1_card.
  by rewrite pair_big_dep -sum1_card; apply: eq_bigl => t; rewrite !inE.
Qed.

Lemma excess_le d : (excess M f <= #|unplayed d|)%N.
Proof.
  rewrite card_unplayed; apply: leq_sum => x _; rewrite (cardsD1 (d x.1 x.2)).
  by case: (_ \in _) => //; apply: leq_pred.
Qed.

Lemma excess_greedy d : greedy M f d -> excess M f = #|unplayed d|.
Proof.
  move=> G; rewrite card_unplayed; apply: eq_bigr => x _; rewrite (cardsD1 (d x.1 x.2)) inE.
  case: holdsP => // not_best; suff -> : #|[set a | holds (optimal_action M f x.1 x.2 a)] :\ d x.1 x.2| = 0%N by [].
  apply: eq_card0 => a; rewrite !inE; case: holdsP => [[/state_of hs _]|]; last by rewrite andbF.
  by case: not_best; apply: G.
Qed.

Lemma excess_action m : (m < excess M f)%N -> inhabited A.
Proof.
  case: (pickP (@predT A)) => [a //|none]; rewrite /excess big1 // => x _.
  by rewrite eq_card0 // => a; move: (none a).
Qed.

Lemma excess_witness d m : (m < excess M f)%N -> exists2 T : {set triple M},
  T \in [set T : {set triple M} | T \subset triples M & #|T| == m.+1] &
  forall t, t \in T -> t.2 != d t.1.1 t.1.2 /\ optimal_action M f t.1.1 t.1.2 t.2.
Proof.
  move=> /leq_trans /(_ (excess_le d)) /subset_of_card [T /subsetP sub size].
  have each t : t \in T -> t.2 != d t.1.1 t.1.2 /\ optimal_action M f t.1.1 t.1.2 t.2.
    by move/sub; rewrite inE => /andP [? /holdsP].
  exists T => //; rewrite inE size eqxx andbT.
  by apply/subsetP => t /each [_ []]; rewrite inE.
Qed.
End Excess.

(** ** The first bound *)
Section Landing.
Variables (S A : finType) (M : mdp S A) (K : nat) (v : R).
Hypotheses (Mwf : well_formed M) (K0 : (0 < K)%N) (v0 : 0 < v).

(** The best Q outside T at a (step, state). A triple lands if its own Q is less than v below that. *)
Definition rival f (T : {set triple M}) (x : 'I_(horizon M) * S) :=
  max_over (fun a => available M x.1 x.2 a && ((x, a) \notin T)) (Qopt M f x.1 x.2).
Definition lands f T (t : triple M) := rival f T t.1 - v < Qopt M f t.1.1 t.1.2 t.2 <= rival f T t.1.

Lemma all_land f (T : {set triple M}) :
  Pr (noise_law M K) (fun z => forall t, t \in T -> lands (noisy v f z) T t) <= (/ INR K) ^ #|T|.
Proof.
  have fixed t (x : 'I_(horizon M) * S) (z z' : {ffun _ -> 'I_K}) : t \in T -> (x.1 <= t.1.1)%N ->
      rival (noisy v f (splice (pred1 t) z z')) T x = rival (noisy v f z) T x.
    case: x => k s ht hk; apply: max_over_ext => a /andP [_ outside].
    by apply: Qopt_splice => [u /eqP -> //|]; apply: contra outside => /eqP ->.
  rewrite -prod_const.
  refine (Rle_trans _ _ _ _ (@reveal (triple M) _ _ (fun _ => distr_level K0) _ T (fun t => pred1 t)
    (fun t => t.1.1) (fun t z => indicator (lands (noisy v f z) T t)) (fun _ => / INR K) _ _ _ _)).
  - apply: (mean_le (distr_noise M K0)) => z.
    apply: ind_le => [|every]; first by apply: bigprod_ge0 => t; apply: ind_ge0.
    by rewrite big1 => [|t /every/indT //]; lra.
  - by move=> *; apply: ind_ge0.
  - by move=> _; apply/Rlt_le/Rinv_0_lt_compat/INR_gt0.
  - move=> [[k s] a] z ht; rewrite /lands; under mean_ext do rewrite fixed //.
    set q := rival _ _ _.
    rewrite (splice1 (fun _ => distr_level K0) _ _ (fun z => indicator (q - v < Qopt M (noisy v f z) k s a <= q))).
    by move: (Qopt_lands K0 v0 f z k s a q 1); rewrite [INR 1]/= /Rdiv !Rmult_1_l.
  - move=> t [[k s] a] z z' ht _ other le; rewrite /lands fixed // Qopt_splice //.
    by move=> u /eqP ->.
Qed.

Lemma excess_lands f g m : near M v f g -> (m < excess M f)%N -> exists2 T : {set triple M},
  T \in [set T : {set triple M} | T \subset triples M & #|T| == m.+1] & forall t, t \in T -> lands g T t.
Proof.
  clear K0 v0 K.
  move=> close many; have [a0] := excess_action many; have [d G] := greedy_ex M g a0.
  have [T size each] := excess_witness d many; exists T => // -[x a] /each /= [_ best_a].
  have [hd gap_d] := G _ _ (ltn_ord x.1) (state_of best_a.1).
  rewrite /lands /rival /=; set outside := fun _ => _ && _.
  have d_outside : outside (d x.1 x.2) by rewrite /outside hd; apply/negP => /each [/eqP].
  have := max_over_ge (Qopt M g x.1 x.2) d_outside.
  have [b /andP [/(gap_ge0 g) + _] ->] := max_over_ex (Qopt M g x.1 x.2) (ex_intro (fun a => outside a) _ d_outside).
  move: gap_d (gap_ge0 g best_a.1) (near_gap Mwf close (ltn_ord _) best_a); rewrite /gap.
  by name_atoms; lra.
Qed.
End Landing.

Lemma first_bound (S A : finType) m (C : cmdp S A m) K v : perturbable C K v -> exists size : R,
  [/\ size <= (5 * INR (horizon C) / v) ^ m, m = 1%N -> size <= INR (horizon C) / v + 2
    & Pr (noise_law C K) (fun z => ties_somewhere (perturbed C v z))
      <= size * INR 'C(#|triples C|, m.+1) * (/ INR K) ^ m.+1].
Proof.
  move=> ok; have [_ /(net_ex m) [net [point [_ size size1 cover]]]] := perturbable_sizes ok.
  have [[Cwf _] unit K0 v0 _] := ok; exists (INR #|net|); split=> //.
  rewrite -mult_INR multE -cards_draws -cardsT -cardsX.
  apply: (@union_bound _ _ (distr_noise C K0) _ _ _ (fun (u : net * {set triple C}) z =>
    forall t, t \in u.2 -> lands v (noisy v (at_weight C (point u.1)) z) u.2 t)).
  - move=> z [w dw]; have [j /(near_weights v z unit) close] := cover w dw.
    rewrite at_weight_perturbed // => /(excess_lands Cwf close) [T inT landed].
    by exists (j, T) => //; apply/setXP; rewrite in_setT.
  - by move=> [j T] /setXP [_]; rewrite inE => /andP [_ /eqP <-]; apply: all_land.
Qed.

(** ** The second bound *)

(** More vectors than coordinates are linearly dependent, by Gaussian elimination. *)
Lemma dependent (J : finType) (I : eqType) (l : seq I) (T : {set J}) (u : I -> J -> R) :
  (size l < #|T|)%N -> exists c : J -> R,
  [/\ exists j, c j <> 0, forall j, c j <> 0 -> j \in T & forall i, i \in l -> mean c (u i) = 0].
Proof.
  elim: l T u => [|i l IH] T u more.
    have /card_gt0P [j inT] := more; exists (dirac j); split=> // [|j'].
      by exists j; rewrite /dirac eqxx; lra.
    by rewrite /dirac; case: eqP => // ->.
  case: (classic (exists2 p, p \in T & u i p <> 0)) => [[p inT pivot]|zero]; last first.
    have [c [some on rest]] := IH T u (ltnW more); exists c; split=> // i'.
    rewrite inE => /orP [/eqP ->|/rest //]; apply: sum_eq0 => j.
    case: (Req_dec (c j) 0) => [->|/on inT]; first ring.
    by case: (Req_dec (u i j) 0) => [->|?]; [ring | case: zero; exists j].
  have [|c [[j used] on rest]] := IH (T :\ p) (fun i' j => u i' j - u i' p / u i p * u i j).
    by move: more; rewrite (cardsD1 p) inT.
  pose x := - mean c (u i) / u i p; exists (fun j => c j + x * dirac p j); split.
  - by exists j; case/setD1P: (on j used) => /negbTE; rewrite /dirac => -> _; lra.
  - move=> j'; rewrite /dirac; case: eqP => [-> //|_ ?].
    by have /on /setD1P [] : c j' <> 0 by lra.
  - move=> i' inl; have -> : mean (fun j => c j + x * dirac p j) (u i') = mean c (u i') + x * u i' p.
      by rewrite -(mean_dirac p (u i')) -sumZ -sumD; apply: sum_ext => j'; ring.
    move: inl; rewrite inE /x => /orP [/eqP ->|/rest]; first by field.
    rewrite meanB meanZ; change [eta u i'] with (u i'); change [eta u i] with (u i).
    by move=> <-; field.
Qed.

Section Advantage.
Variables (S A : finType) (M : mdp S A) (d : nat -> S -> A).
Notation value := (V M (deterministic d)).

(** What playing the triple t once, and d afterwards, gains over d. It is linear in the signal. *)
Definition advantage (f : signal S A) (t : triple M) :=
  f t.1.1 t.1.2 t.2 + mean (transition M t.1.1 t.1.2 t.2) (value f t.1.1) - value f t.1.1.+1 t.1.2.

Lemma advantage_mean (I : finType) (w : I -> R) f t :
  advantage (fun k s a => mean w (fun i => f i k s a)) t = mean w (fun i => advantage (f i) t).
Proof.
  rewrite /advantage V_sum (mean_ext _ (V_sum _ _ _ _ _)) meanB meanD.
  by congr (_ + _ - _); apply: mean_swap.
Qed.

Lemma advantageD f g t : advantage (fun k s a => f k s a + g k s a) t = advantage f t + advantage g t.
Proof.
  have := advantage_mean (fun _ : bool => 1) (fun b => if b then f else g) t.
  by rewrite mean_bool !Rmult_1_l => <-; congr advantage; apply: signal_ext => *; rewrite mean_bool; ring.
Qed.

Lemma advantage_tie f (t : triple M) : well_formed M -> greedy M f d ->
  optimal_action M f t.1.1 t.1.2 t.2 -> advantage f t = 0.
Proof.
  move=> Mwf G [ha]; have hk := ltn_ord t.1.1.
  rewrite /advantage (greedy_V Mwf G hk (state_of ha)).
  by rewrite (on_eq (Mwf _ _ _ hk ha) (fun s => greedy_V Mwf G (ltnW hk))) /gap /Qopt; lra.
Qed.

(** A triple that d does not play puts its noise into its own advantage only. *)
Lemma advantage_noise K v (z : {ffun triple M -> 'I_K}) (t0 t : triple M) x : t0.2 != d t0.1.1 t0.1.2 ->
  advantage (noise v (upd z t0 x)) t =
  advantage (noise v z) t + dirac t0 t * (v * INR x.+1 - v * INR (z t0).+1).
Proof.
  move=> unplayed; have same k : value (noise v (upd z t0 x)) k = value (noise v z) k.
    elim: k => // k IH; apply: functional_extensionality => s; rewrite !V_det IH; congr Rplus.
    rewrite /noise; case: insubP => // i _ <-; rewrite ffunE; case: eqP => // e.
    by move: unplayed; rewrite -e eqxx.
  rewrite /advantage !same !noiseE -!surjective_pairing ffunE /dirac.
  by case: eqP => [->|_]; name_atoms; ring.
Qed.
End Advantage.

Section SecondBound.
Variables (S A : finType) (m : nat) (C : cmdp S A m) (K : nat) (v : R).
Hypotheses (Cwf : well_formed C) (K0 : (0 < K)%N) (v0 : 0 < v).

Definition all_tie (d : nat -> S -> A) (T : {set triple C}) (z : {ffun triple C -> 'I_K}) :=
  exists2 w, distribution w & forall t, t \in T ->
  t.2 != d t.1.1 t.1.2 /\ advantage d (noisy v (at_weight C w) z) t = 0.

Lemma Pr_all_tie d (T : {set triple C}) : #|T| = m.+1 -> Pr (noise_law C K) (all_tie d T) <= / INR K.
Proof.
  move=> size; pose gain j := @advantage _ _ C d (signed C j).
  have [|c [[t0 used] on free]] := @dependent _ _ (enum 'I_m) T (fun i t => gain (Some i) t - gain None t).
    by rewrite size size_enum_ord.
  (* The combination c of the ties is free of w. *)
  have tie z : all_tie d T z -> t0.2 != d t0.1.1 t0.1.2 /\ mean c (gain None) + mean c (advantage d (noise v z)) = 0.
    move=> [w dw each]; split; first exact: (each _ (on _ used)).1.
    have <- : mean w (fun j => mean c (gain j)) = mean c (gain None).
      rewrite -[RHS](mean_const _ dw); apply: mean_ext => -[i|] //.
      by apply: Rminus_diag_uniq; rewrite -meanB; apply/free/mem_enum.
    rewrite mean_swap -meanD; apply: sum_eq0 => t.
    case: (Req_dec (c t) 0) => [->|/on /each [_]]; first ring.
    rewrite advantageD -advantage_mean -(signal_ext (at_weight_mean C w)) => ->; ring.
  rewrite /Pr (resample (fun _ => distr_level K0) t0); apply: mean_ub (distr_noise C K0) _ => z _.
  have [q eq] := quotient (mean c (gain None) + mean c (advantage d (noise v z))) used.
  apply: Rle_trans (@level_lands _ _ K0 v0 _ (v * INR (z t0).+1 - q - v) 1 _) _; last by rewrite /=; lra.
  move=> x /tie [unplayed]; rewrite (mean_ext _ (fun t => advantage_noise v z t x unplayed)) meanD.
  set change := _ * _ - _ * _; have -> : mean c (fun t => dirac t0 t * change) = c t0 * change.
    by rewrite -(mean_dirac t0 (fun t => c t * change)); apply: sum_ext => t; ring.
  rewrite -Rplus_assoc eq (Rmult_comm q) -Rmult_plus_distr_l [INR 1]/=.
  by case/Rmult_integral => //; rewrite /change; name_atoms; lra.
Qed.

Lemma second_bound : Pr (noise_law C K) (fun z => ties_somewhere (perturbed C v z))
  <= INR 'C(#|triples C|, m.+1) * INR #|A| ^ (#|S| * horizon C)%N / INR K.
Proof.
  have -> : (#|S| * horizon C)%N = #|{: 'I_(horizon C) * S}| by rewrite card_prod card_ord mulnC.
  rewrite -INR_expn -card_ffun -mult_INR multE -cards_draws -cardsT -cardsX.
  apply: (@union_bound _ _ (distr_noise C K0) _ _ _
    (fun (u : {set triple C} * {ffun 'I_(horizon C) * S -> A}) z =>
       if [pick a : A] is Some a0 then all_tie (plan a0 u.2) u.1 z else False)).
  - move=> z [w dw]; rewrite at_weight_perturbed //; set f := noisy _ _ _ => many.
    case: pickP => [a0 _|none]; last by have [a] := excess_action many; move: (none a).
    have [d G] := greedy_ex C f a0; pose table := [ffun x : 'I_(horizon C) * S => d x.1 x.2].
    have G' : greedy C f (plan a0 table) by move=> k s hk; rewrite (planE _ _ _ hk) ffunE; apply: G.
    have [T inT each] := excess_witness (plan a0 table) many.
    exists (T, table); first by apply/setXP; rewrite in_setT.
    by exists w => // t /each [? /(advantage_tie Cwf G')].
  - move=> [T table] /setXP []; rewrite inE => /andP [_ /eqP size] _.
    case: pickP => [a0 _|_]; first exact: Pr_all_tie.
    by apply: mean_ub (distr_noise C K0) _ => z _; rewrite indF //; apply/Rlt_le/Rinv_0_lt_compat/INR_gt0.
Qed.
End SecondBound.

Theorem theorem_A_any_noise_holds : theorem_A_any_noise.
Proof. exact: second_bound. Qed.

Lemma both_bounds (S A : finType) m (C : cmdp S A m) K v : perturbable C K v ->
  Pr (noise_law C K) (fun z => ties_somewhere (perturbed C v z)) <= INR 'C(#|triples C|, m.+1) *
  Rmin ((5 * INR (horizon C) / (INR K * v)) ^ m) (INR #|A| ^ (#|S| * horizon C)%N) / INR K.
Proof.
  move=> ok; have [[Cwf _] _ K0 v0 _] := ok; have Kpos := INR_gt0 K0.
  rewrite /Rmin; case: Rle_dec => _; last exact: second_bound.
  have [size [small _ bound]] := first_bound ok; apply: Rle_trans bound _.
  have -> : 5 * INR (horizon C) / (INR K * v) = 5 * INR (horizon C) / v * / INR K by field; lra.
  rewrite Rpow_mult_distr [_ ^ m.+1]/=; move: small; set X := _ ^ m; set sets := INR 'C(_, _) => small.
  have inv0 := Rinv_0_lt_compat _ Kpos; have : 0 <= sets * (/ INR K * (/ INR K) ^ m).
    by apply/Rmult_le_pos/Rmult_le_pos/pow_le; [apply: pos_INR | lra..].
  by nra.
Qed.

Lemma pairs_le n : 2 * INR 'C(n, 2) <= INR n ^ 2.
Proof.
  have /INR_leq : (2 * 'C(n, 2) <= n * n)%N by rewrite -mul_bin_diag bin1 leq_mul // leq_pred.
  by rewrite !mult_INR [INR 2]/=; lra.
Qed.

Lemma one_constraint_bound (S A : finType) (C : cmdp S A 1) K v : perturbable C K v -> (2 <= K)%N ->
  Pr (noise_law C K) (fun z => ties_somewhere (perturbed C v z))
  <= INR #|triples C| ^ 2 * INR (horizon C) / (INR K * v * INR K).
Proof.
  move=> ok /INR_leq; rewrite [INR 2]/= => K2; have [_ _ _ v0 noise_small] := ok.
  have [size [_ /(_ erefl) small bound]] := first_bound ok; apply: Rle_trans bound _.
  have [|x ex] := @quotient (INR (horizon C)) v; first lra.
  have x2 : 2 <= x by apply: (Rmult_le_reg_r v); nra.
  move: small (pairs_le #|triples C|) (pos_INR 'C(#|triples C|, 2)); rewrite ex.
  move: (INR 'C(_, _)) (INR #|_|) => pairs n; have -> : x * v / v = x by field; lra.
  have -> : n ^ 2 * (x * v) / (INR K * v * INR K) = x * n ^ 2 * (/ INR K) ^ 2 by field; lra.
  by move=> ? ? ?; apply: Rmult_le_compat_r; [apply: pow2_ge_0 | nra].
Qed.

Theorem theorem_A_holds : theorem_A.
Proof.
  move=> S A m C K v ok; split=> [|one]; first exact: both_bounds.
  by subst m; apply: one_constraint_bound.
Qed.
