(** * Events and independence

    union_bound       the probability of a union
    mean_prod         the mean of a product of independent factors
    fubini, resample  conditioning on some of the coordinates
    reveal            revealing the coordinates block by block *)
From CMDP Require Export Sums.

Lemma indT (P : Prop) : P -> indicator P = 1. Proof. by rewrite /indicator; case: holdsP. Qed.
Lemma indF (P : Prop) : ~ P -> indicator P = 0. Proof. by rewrite /indicator; case: holdsP. Qed.
Lemma ind_ge0 P : 0 <= indicator P. Proof. by rewrite /indicator; case: ifP; lra. Qed.
Lemma ind_le (P : Prop) x : 0 <= x -> (P -> 1 <= x) -> indicator P <= x.
Proof. by rewrite /indicator; case: holdsP => // ? _; apply. Qed.
Lemma ind_or (P Q1 Q2 : Prop) : (P -> Q1 \/ Q2) -> indicator P <= indicator Q1 + indicator Q2.
Proof. by move: (ind_ge0 Q1) (ind_ge0 Q2) => ? ? h; apply: ind_le => [|/h [] /indT]; lra. Qed.
Lemma sum_ind (T : finType) (B : {set T}) : sum (fun t => indicator (t \in B)) = INR #|B|.
Proof.
  rewrite -sum1_card (big_morph INR plus_INR (erefl (INR 0))) [RHS]big_mkcond.
  by apply: eq_bigr => t _; case: ifP => h; [rewrite indT | rewrite indF].
Qed.

Lemma sum_holds (T : finType) (P : T -> Prop) :
  INR #|[set t | holds (P t)]| = sum (fun t => indicator (P t)).
Proof.
  rewrite -sum_ind; apply: sum_ext => t; rewrite inE {2}/indicator.
  by case: (holds (P t)); [rewrite indT | rewrite indF].
Qed.

Lemma distr_coin p : 0 <= p <= 1 -> distribution (coin p).
Proof. by move=> p01; split; [case=> /= | rewrite /sum big_bool /=]; lra. Qed.
Lemma distr_uniform (T : finType) : (0 < #|T|)%N -> distribution (uniform T).
Proof.
  move=> /ltP/lt_0_INR h; split=> [t|]; first exact/Rlt_le/Rinv_0_lt_compat.
  by rewrite sum_const; field; lra.
Qed.

Lemma bigprod_ge0 (T : finType) (P : pred T) f : (forall t, 0 <= f t) -> 0 <= \big[Rmult/1]_(t | P t) f t.
Proof. by move=> h; apply: (big_ind (Rle 0)) => // *; nra. Qed.
Lemma prod_le (T : finType) (f g : T -> R) : (forall t, 0 <= f t <= g t) -> prod f <= prod g.
Proof.
  move=> h; suff [] : 0 <= prod f <= prod g by [].
  by apply: (big_ind2 (fun x y => 0 <= x <= y)) => // *; nra.
Qed.

Lemma exp_sum (T : finType) (f : T -> R) : exp (sum f) = prod (fun t => exp (f t)).
Proof. exact: (big_morph exp exp_plus exp_0). Qed.

Section Events.
Variables (T : finType) (p : T -> R).
Hypothesis dp : distribution p.

Lemma Pr_sub (E F : T -> Prop) : (forall t, E t -> F t) -> Pr p E <= Pr p F.
Proof. by move=> h; apply: mean_le => // t; apply: ind_le (ind_ge0 _) _ => /h/indT; lra. Qed.
Lemma Pr_sub_on (E F : T -> Prop) : (forall t, p t <> 0 -> E t -> F t) -> Pr p E <= Pr p F.
Proof.
  move=> h; apply: mean_le_on dp.1 _ => t /h EF.
  by apply: ind_le (ind_ge0 _) _ => /EF/indT; lra.
Qed.

Lemma Pr_range (E : T -> Prop) : 0 <= Pr p E <= 1.
Proof. by apply: mean_range => // t; rewrite /indicator; case: ifP; lra. Qed.
Lemma Pr_or (E F G : T -> Prop) : (forall t, E t -> F t \/ G t) -> Pr p E <= Pr p F + Pr p G.
Proof. by move=> h; rewrite -meanD; apply: mean_le => // t; apply/ind_or/h. Qed.
Lemma Pr_not (E : T -> Prop) : Pr p (fun t => ~ E t) = 1 - Pr p E.
Proof.
  rewrite -[X in X - _](mean_const 1 dp) -meanB; apply: mean_ext => t.
  by rewrite /indicator; do 2 case: holdsP => //; move=> *; ring.
Qed.

(** To show that [good] is likely, bound an event outside which it holds. *)
Lemma Pr_unless (bad good : T -> Prop) c :
  Pr p bad <= c -> (forall t, p t <> 0 -> ~ bad t -> good t) -> 1 - c <= Pr p good.
Proof. by move=> small /Pr_sub_on; rewrite Pr_not; lra. Qed.

Theorem union_sum (J : finType) (E : T -> Prop) (F : J -> T -> Prop) :
  (forall t, E t -> exists j, F j t) -> Pr p E <= sum (fun j => Pr p (F j)).
Proof.
  move=> h; rewrite -mean_sum; apply: mean_le => // t.
  have ge0 j : 0 <= indicator (F j t) by apply: ind_ge0.
  apply: ind_le (sum_ge0 ge0) _ => /h [j /indT <-]; exact: (sum_term j ge0).
Qed.

Theorem union_bound (J : finType) (B : {set J}) (E : T -> Prop) (F : J -> T -> Prop) c :
  (forall t, E t -> exists2 j, j \in B & F j t) -> (forall j, j \in B -> Pr p (F j) <= c) ->
  Pr p E <= INR #|B| * c.
Proof.
  move=> h hc; apply: (Rle_trans _ (mean p (fun t => sum (fun j => indicator (j \in B) * indicator (F j t))))).
    have g0 t j : 0 <= indicator (j \in B) * indicator (F j t) by apply: Rmult_le_pos; apply: ind_ge0.
    apply: mean_le => // t; apply: ind_le (sum_ge0 (g0 t)) _ => /h [j hj hF].
    by apply: Rle_trans (sum_term j (g0 t)); rewrite !indT //; lra.
  rewrite mean_sum Rmult_comm -sum_ind -sumZ; apply: sum_le => j; rewrite meanZ.
  by case: (classic (j \in B)) => hj; [move: (hc j hj); rewrite /Pr (indT hj) | rewrite (indF hj)]; lra.
Qed.
End Events.

Section Product.
Variables (I X : finType) (p : I -> X -> R).
Notation Omega := {ffun I -> X}.
Notation E := (mean (independent p)).
Implicit Types w : Omega.

(** [w], with its coordinates in [J] taken from [w']. *)
Definition splice (J : pred I) w w' : Omega := [ffun i => if J i then w' i else w i].
Definition upd w i x : Omega := [ffun j => if j == i then x else w j].

Theorem mean_prod (g : I -> X -> R) :
  E (fun w => prod (fun i => g i (w i))) = prod (fun i => mean (p i) (g i)).
Proof. by rewrite /mean /prod /sum bigA_distr_bigA; apply: eq_bigr => w _; rewrite big_split. Qed.

Hypothesis dp : forall i, distribution (p i).

Lemma distr_indep : distribution (independent p).
Proof.
  split=> [w|]; first by apply: bigprod_ge0 => i; apply: (dp i).1.
  by rewrite /sum /independent /prod -bigA_distr_bigA big1 // => i _; apply: (dp i).2.
Qed.

Lemma marginal i (g : X -> R) : E (fun w => g (w i)) = mean (p i) g.
Proof.
  have := mean_prod (fun j x => if j == i then g x else 1).
  rewrite [in RHS]/prod (bigD1 i) //= eqxx big1 ?Rmult_1_r => [<-|j /negbTE ->]; last exact: mean_const.
  by apply: mean_ext => w; rewrite /prod -big_mkcond big_pred1_eq.
Qed.

(** Conditioning on the coordinates outside [J]. *)
Theorem fubini (J : pred I) (F : Omega -> R) : E F = E (fun w => E (fun w' => F (splice J w w'))).
Proof.
  rewrite (@mean_ext _ _ F (fun w => E (fun _ => F w))) => [|w]; last by rewrite mean_const //; apply: distr_indep.
  rewrite /mean; under sum_ext do rewrite -sumZ. under [RHS]sum_ext do rewrite -sumZ.
  pose sw (u : Omega * Omega) := (splice J u.1 u.2, splice J u.2 u.1).
  have swK : involutive sw.
    by case=> w w'; congr pair; apply/ffunP => i; rewrite !ffunE; case: (J i).
  rewrite /sum !pair_bigA (reindex_inj (inv_inj swK)); apply: eq_bigr => -[w w'] _ /=.
  rewrite -!Rmult_assoc; congr Rmult; rewrite /independent /prod -!big_split.
  by apply: eq_bigr => i _; rewrite !ffunE; case: (J i) => //=; ring.
Qed.

Lemma splice1 i w (F : Omega -> R) :
  E (fun w' => F (splice (pred1 i) w w')) = mean (p i) (fun x => F (upd w i x)).
Proof.
  rewrite -marginal; apply: mean_ext => w'; congr F; apply/ffunP => j.
  by rewrite !ffunE /=; case: eqP => // ->.
Qed.

Corollary resample i (F : Omega -> R) : E F = E (fun w => mean (p i) (fun x => F (upd w i x))).
Proof. by rewrite (fubini (pred1 i)); apply: mean_ext => w; rewrite splice1. Qed.

(** "Reveal the blocks in turn": no factor looks at another's block, unless that has a lower rank. *)
Theorem reveal (B : finType) (T : {set B}) (block : B -> pred I) (rank : B -> nat) (g : B -> Omega -> R) c :
  (forall b w, 0 <= g b w) -> (forall b, 0 <= c b) ->
  (forall b w, b \in T -> E (fun w' => g b (splice (block b) w w')) <= c b) ->
  (forall b b' w w', b \in T -> b' \in T -> b' != b -> (rank b' <= rank b)%N ->
     g b' (splice (block b) w w') = g b' w) ->
  E (fun w => \big[Rmult/1]_(b in T) g b w) <= \big[Rmult/1]_(b in T) c b.
Proof.
  move=> g0 c0 hc hi; have dE := distr_indep.
  suff h n (U : {set B}) : #|U| = n -> {subset U <= T} ->
      E (fun w => \big[Rmult/1]_(b in U) g b w) <= \big[Rmult/1]_(b in U) c b by apply: (h _ _ erefl).
  elim: n U => [|n IH] U.
    by move/cards0_eq => -> _; rewrite big_set0; apply: mean_ub => // w _; rewrite big_set0; lra.
  move=> hU sub; have /card_gt0P [b0 hb0] : (0 < #|U|)%N by rewrite hU.
  case: (arg_maxnP rank hb0) => b hb top; have {}hb : b \in U := hb.
  have le : E (fun w => \big[Rmult/1]_(i in U :\ b) g i w) <= \big[Rmult/1]_(i in U :\ b) c i.
    by apply: IH => [|i /setD1P [_ /sub] //]; move: hU; rewrite (cardsD1 b) hb => -[].
  rewrite (big_setD1 _ hb) /=; apply: Rle_trans (Rmult_le_compat_l _ _ _ (c0 b) le).
  rewrite -meanZ [X in X <= _](fubini (block b)); apply: mean_le => // w.
  have r0 : 0 <= \big[Rmult/1]_(i in U :\ b) g i w by apply: bigprod_ge0.
  apply: Rle_trans (Rmult_le_compat_r _ _ _ r0 (hc b w (sub _ hb))); right.
  rewrite Rmult_comm -meanZ; apply: mean_ext => w'; rewrite (big_setD1 _ hb) /= Rmult_comm.
  by congr Rmult; apply: eq_bigr => i /setD1P [ne hU']; apply: hi => //; [apply: sub..|apply: top].
Qed.
End Product.

Lemma mean_both (T U : finType) (p : T -> R) (q : U -> R) F :
  mean (both p q) F = mean p (fun t => mean q (fun u => F (t, u))).
Proof.
  rewrite /mean; under [RHS]sum_ext do rewrite -sumZ.
  by rewrite /sum pair_bigA; apply: eq_bigr => -[t u] _; apply: Rmult_assoc.
Qed.

Lemma distr_both (T U : finType) (p : T -> R) (q : U -> R) : distribution p -> distribution q -> distribution (both p q).
Proof.
  move=> dp dq; split=> [[t u]|]; first exact: Rmult_le_pos (dp.1 t) (dq.1 u).
  have := mean_both p q (fun _ => 1); rewrite (mean_const _ dq) (mean_const _ dp) => <-.
  by apply: sum_ext => t; rewrite Rmult_1_r.
Qed.

