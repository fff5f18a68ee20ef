(** * A policy is a mixture of deterministic ones, and so an optimum exists

    V_mixture              draw all of a policy's actions before the run starts
    simplex_attains        a linear program over a simplex attains its optimum
    optimum_exists_holds *)
From CMDP Require Export Occupancy.

(** A table of actions as a deterministic policy. It plays [a0] outside the horizon. *)
Definition plan (S A : finType) H (a0 : A) (table : {ffun 'I_H * S -> A}) k s :=
  if insub k is Some step then table (step, s) else a0.

Lemma planE (S A : finType) H (a0 : A) (table : {ffun 'I_H * S -> A}) k s (hk : (k < H)%N) :
  plan a0 table k s = table (Ordinal hk, s).
Proof. by rewrite /plan insubT. Qed.

Section Mixture.
Variables (S A : finType) (M : mdp S A) (a0 : A) (pi : policy S A).
Hypotheses (Mwf : well_formed M) (hpi : is_policy M pi).
Notation place := [finType of 'I_(horizon M) * S].

(** pi, made to play [a0] where there is no state. *)
Definition completed : policy S A := fun k s => if is_state M k.+1 s then pi k s else dirac a0.

Lemma completed_rows k s : (k < horizon M)%N -> distribution (completed k s).
Proof. by rewrite /completed => hk; case: ifP => [/(hpi hk) []|_] //; apply: distr_dirac. Qed.
Lemma completed_policy : is_policy M completed.
Proof. by move=> k s hk hs; rewrite /completed hs; apply: hpi. Qed.
Lemma V_completed f k s : (k <= horizon M)%N -> is_state M k s -> V M completed f k s = V M pi f k s.
Proof. by apply: V_on_states => // j t _; rewrite /completed => ->. Qed.

(** The distribution of the table of all the actions that pi would draw. *)
Definition drawn := independent (fun x : place => completed x.1 x.2).

Lemma distr_drawn : distribution drawn.
Proof. by apply: distr_indep => x; apply: completed_rows. Qed.

Lemma drawn_plays table k s : drawn table <> 0 -> (k < horizon M)%N -> is_state M k.+1 s ->
  pi k s (plan a0 table k s) <> 0.
Proof.
  move=> possible hk hs; rewrite (planE _ _ _ hk) => never; apply: possible.
  rewrite /drawn /independent /prod (bigD1 (Ordinal hk, s)) // {1}/completed hs.
  by apply: Rmult_eq_0_compat_r.
Qed.

Lemma drawn_policy table : drawn table <> 0 -> is_policy M (deterministic (plan a0 table)).
Proof. by move=> possible; apply: det_policy => k s hk hs; apply/(hpi hk hs).2/drawn_plays. Qed.

Theorem V_mixture f k s : (k <= horizon M)%N -> is_state M k s ->
  V M pi f k s = mean drawn (fun table => V M (deterministic (plan a0 table)) f k s).
Proof.
  move=> hk /(V_completed f hk) <-; have rows (x : place) := completed_rows x.2 (ltn_ord x.1).
  elim: k s hk => [|k IH] s hk; first by rewrite /= mean_const //; apply: distr_drawn.
  rewrite [RHS](resample rows (Ordinal hk, s)) [RHS]mean_swap [LHS]/=; apply: mean_ext => a.
  rewrite (mean_ext _ (fun t => IH t (ltnW hk))) mean_swap -[f k s a](mean_const _ distr_drawn) -meanD.
  apply: mean_ext => table; rewrite V_det (planE _ _ _ hk) ffunE eqxx; congr (_ + mean _ _).
  apply: V_tail => j t hj; split=> //; rewrite /deterministic !(planE _ _ _ (ltn_trans hj hk)) ffunE.
  by case: eqP => // -[e]; have := ltn_eqF hj; move/eqP.
Qed.
End Mixture.
Arguments completed {S A} M a0 pi.
Arguments drawn {S A} M a0 pi.

Lemma expected_mixture (S A : finType) m (C : cmdp S A m) a0 pi f : valid C -> is_policy C pi ->
  expected C pi f = mean (drawn C a0 pi) (fun table => expected C (deterministic (plan a0 table)) f).
Proof.
  move=> [Cwf from] hpi; rewrite [RHS]mean_swap.
  by apply: on_eq from _ => s; apply: V_mixture.
Qed.

(** ** Compactness of the simplex *)
Section Simplex.
Variable I : finType.
Implicit Types p q : I -> R.

Section Cluster.
(** Sets of points of the unit cube, which shrink with e but are never empty. *)
Variable F : R -> (I -> R) -> Prop.
Hypothesis nonempty : forall e, 0 < e -> exists p, F e p.
Hypothesis nested : forall e e' p, e <= e' -> F e p -> F e' p.
Hypothesis bounded : forall e p i, F e p -> 0 <= p i <= 1.

(** Take the limit superior of one coordinate after another. *)
Lemma cluster_on (l : seq I) : exists q, forall e, 0 < e ->
  exists2 p, F e p & forall i, i \in l -> Rabs (p i - q i) <= e.
Proof.
  elim: l => [|i l [q IH]]; first by exists (fun _ => 0) => e /nonempty [p]; exists p.
  pose G e p := F e p /\ forall j, j \in l -> Rabs (p j - q j) <= e.
  have G_nested e e' p : e <= e' -> G e p -> G e' p.
    by move=> le [/(nested le) inF close]; split=> // j /close; lra.
  pose often c := forall e, 0 < e -> exists2 p, G e p & c <= p i.
  have [||top above least] := @lub_ex often 0 1.
  - by move=> e /IH [p inF close]; exists p => //; case: (bounded i inF).
  - by move=> c /(_ 1 Rlt_0_1) [p [/(bounded i) ? _]]; lra.
  exists (fun j => if j == i then top else q j) => e e0.
  have [e' e'0 below] : exists2 e', 0 < e' & forall p, G e' p -> p i <= top + e.
    apply: NNPP => no; suff /above : often (top + e) by lra.
    move=> e' e'0; apply: NNPP => none; apply: no; exists e' => // p inG.
    by apply: Rnot_lt_le => /Rlt_le ?; apply: none; exists p.
  have [c /(_ _ (Rmin_pos _ _ e0 e'0)) [p inG cp] near] : exists2 c, often c & top - e <= c.
    apply: NNPP => no; suff : top <= top - e by lra.
    by apply: least => c oc; apply: Rnot_lt_le => /Rlt_le ?; apply: no; exists c.
  have [inF close] := G_nested _ _ _ (Rmin_l _ _) inG; have := below _ (G_nested _ _ _ (Rmin_r _ _) inG).
  by exists p => // j; rewrite inE; case: eqP => [-> _|_ /close //]; split_Rabs; lra.
Qed.

(** One point meets every linear inequality that the sets meet in the limit. *)
Lemma cluster : exists q, forall g b, (forall e p, 0 < e -> F e p -> mean p g <= b + e) -> mean q g <= b.
Proof.
  have [q limit] := cluster_on (enum I); exists q => g b ineq; apply: le_epsilon => e' e'0.
  have size0 := sum_ge0 (fun i => Rabs_pos (g i)); set size := sum _ in size0.
  have [|e ee] := @quotient e' (1 + size); first lra.
  have e0 : 0 < e by nra.
  have [p /(ineq _ _ e0) le close] := limit e e0.
  suff : mean q g - mean p g <= e * size by lra.
  rewrite -sumB -sumZ; apply: sum_le => i; move: (close i (mem_enum _ _)).
  by move: (p i) (q i) (g i) => x y z ?; split_Rabs; nra.
Qed.
End Cluster.

Theorem simplex_attains (J : Type) (allowed : I -> bool) (r : I -> R) (c : J -> I -> R) (B : J -> R)
  (ok := fun p => distribution_on allowed p /\ forall j, mean p (c j) <= B j) :
  (exists p, ok p) -> exists2 q, ok q & forall p, ok p -> mean p r <= mean q r.
Proof.
  case=> p0 ok0; pose value x := exists2 p, ok p & x = mean p r.
  have [||top above least] := @lub_ex value (mean p0 r) (max_over predT r); first by exists p0.
    by move=> _ [p [on _] ->]; apply: on_ub on _ => i _; apply: max_over_ge.
  have [|||q limit] := @cluster (fun e p => ok p /\ top - e <= mean p r).
  - move=> e e0; apply: NNPP => no; suff : top <= top - e by lra.
    by apply: least => _ [p okp ->]; apply: Rnot_lt_le => /Rlt_le ?; apply: no; exists p.
  - by move=> e e' p le [okp ?]; split=> //; lra.
  - by move=> e p i [[[[pos <-] _] _] _]; split=> //; apply: sum_term.
  have upper g b : (forall p, ok p -> mean p g <= b) -> mean q g <= b.
    by move=> h; apply: limit => e p e0 [/h]; lra.
  have lower g b : (forall p, ok p -> b <= mean p g) -> b <= mean q g.
    move=> h; suff : mean q (fun i => -1 * g i) <= - b by rewrite meanZ; lra.
    by apply: upper => p /h; rewrite meanZ; lra.
  have entry p i : p i = mean p (dirac i) by rewrite -(mean_dirac i); apply: sum_ext => j; ring.
  have mass p : sum p = mean p (fun _ => 1) by apply: sum_ext => i; ring.
  have q0 i : 0 <= q i by rewrite entry; apply: lower => p [[[pos _] _] _]; rewrite -entry.
  exists q => [|p okp]; first (split; first split; first split) => //.
  - by rewrite mass; apply: Rle_antisym; [apply: upper | apply: lower] => p [[[_ one] _] _];
      rewrite -mass; lra.
  - move=> i used; apply: NNPP => no; apply/used/Rle_antisym => //; rewrite entry.
    apply: upper => p [[_ on] _]; rewrite -entry.
    by case: (Req_dec (p i) 0) => [|/on //]; lra.
  - by move=> j; apply: upper => p [].
  - have : mean p r <= top by apply: above; exists p.
    suff : mean q (fun i => -1 * r i) <= - top by rewrite meanZ; lra.
    by apply: limit => e p' _ [_]; rewrite meanZ; lra.
Qed.
End Simplex.

Lemma some_action (S A : finType) m (C : cmdp S A m) : valid C -> (0 < horizon C)%N -> inhabited A.
Proof. by case=> _ /on_ex [s]; case: (horizon C) => // k /existsP [a]. Qed.

Theorem optimum_exists_holds : optimum_exists.
Proof.
  move=> S A m C Cvalid [pi0 F0]; case: (posnP (horizon C)) => [empty|/(some_action Cvalid) [a0]].
    by exists pi0; split=> // other _; rewrite /expected empty; right.
  pose pure (table : {ffun 'I_(horizon C) * S -> A}) := deterministic (plan a0 table).
  pose total f table := expected C (pure table) f.
  pose ok p := distribution_on (fun table => holds (is_policy C (pure table))) p /\
               forall i, mean p (total (cost C i)) <= budget C i.
  have drawn_ok pi : feasible C pi -> ok (drawn C a0 pi).
    move=> [hpi within]; split=> [|i]; last by rewrite -expected_mixture.
    by split=> [|table /(drawn_policy hpi) /holdsP //]; apply: distr_drawn.
  have [q [[dq on] within] best] := simplex_attains (total (reward C)) (ex_intro ok _ (drawn_ok _ F0)).
  have [|pi hpi same] := @policies_average _ _ _ _ Cvalid _ _ pure dq; first by move=> table /on /holdsP.
  exists pi; split=> [|other F]; first by split=> // i; rewrite same; apply: within.
  by rewrite same (expected_mixture a0 _ Cvalid F.1); apply/best/drawn_ok.
Qed.

Lemma optimum_attained (S A : finType) m (C : cmdp S A m) pi :
  valid C -> feasible C pi -> exists best, optimal C best.
Proof. by move=> Cvalid F; apply: optimum_exists_holds => //; exists pi. Qed.
