(** * Finite sums, means and maxima

    The algebra of [sum], [mean], [variance] and [max_over], and a few facts about the reals.
    As in MathComp, the suffixes D, B and Z stand for a sum, a difference and a scalar multiple. *)
From Coq Require Export Lra Psatz FunctionalExtensionality Classical_Prop.
From CMDP Require Export Probability.

(** Let MathComp's lemmas on big operators apply to the reals. *)
Fact RplusA : associative Rplus. Proof. by move=> *; ring. Qed.
Fact RmultA : associative Rmult. Proof. by move=> *; ring. Qed.
Canonical Rplus_law := Monoid.Law RplusA Rplus_0_l Rplus_0_r.
Canonical Rplus_com := Monoid.ComLaw Rplus_comm.
Canonical Rmult_law := Monoid.Law RmultA Rmult_1_l Rmult_1_r.
Canonical Rmult_com := Monoid.ComLaw Rmult_comm.
Canonical Rmult_mul := Monoid.MulLaw Rmult_0_l Rmult_0_r.
Canonical Rplus_add := Monoid.AddLaw Rmult_plus_distr_r Rmult_plus_distr_l.

Lemma holdsP (P : Prop) : reflect P (holds P).
Proof. by rewrite /holds; case: ClassicalDedekindReals.sig_not_dec => h; constructor => //; apply: NNPP. Qed.

Section Sums.
Variable T : finType.
Implicit Types (p f g : T -> R) (c : R).

Lemma sum_ext f g : (forall t, f t = g t) -> sum f = sum g.
Proof. by move=> h; apply: eq_bigr. Qed.
Lemma sum_le f g : (forall t, f t <= g t) -> sum f <= sum g.
Proof. by move=> h; apply: (big_ind2 Rle) => // *; lra. Qed.
Lemma sum_ge0 f : (forall t, 0 <= f t) -> 0 <= sum f.
Proof. by move=> h; apply: (big_ind (Rle 0)) => // *; lra. Qed.
Lemma sumD f g : sum (fun t => f t + g t) = sum f + sum g.
Proof. exact: big_split. Qed.
Lemma sumZ c f : sum (fun t => c * f t) = c * sum f.
Proof. by rewrite /sum big_distrr. Qed.
Lemma sumB f g : sum (fun t => f t - g t) = sum f - sum g.
Proof. by rewrite (@sum_ext _ (fun t => f t + -1 * g t)) ?sumD ?sumZ => *; ring. Qed.
Lemma sum_const c : sum (fun _ : T => c) = INR #|T| * c.
Proof. by rewrite /sum big_const; elim: #|_| => [|n IH]; rewrite ?S_INR /= ?IH; ring. Qed.
Lemma sum_term f t : (forall u, 0 <= f u) -> f t <= sum f.
Proof.
  move=> h; rewrite /sum (bigD1 t) //=; set r := bigop _ _ _.
  have : 0 <= r by apply: (big_ind (Rle 0)) => // *; lra.
  lra.
Qed.

Lemma mean_ext p f g : (forall t, f t = g t) -> mean p f = mean p g.
Proof. by move=> h; apply: sum_ext => t; rewrite h. Qed.
Lemma mean_le_on p f g : (forall t, 0 <= p t) ->
  (forall t, p t <> 0 -> f t <= g t) -> mean p f <= mean p g.
Proof. by move=> p0 h; apply: sum_le => t; move: (p0 t); case: (Req_dec (p t) 0) => [->|/h]; nra. Qed.
Lemma mean_le p f g : distribution p -> (forall t, f t <= g t) -> mean p f <= mean p g.
Proof. by case=> p0 _ h; apply: mean_le_on. Qed.
Lemma meanD p f g : mean p (fun t => f t + g t) = mean p f + mean p g.
Proof. by rewrite -sumD; apply: sum_ext => t; ring. Qed.
Lemma meanB p f g : mean p (fun t => f t - g t) = mean p f - mean p g.
Proof. by rewrite -sumB; apply: sum_ext => t; ring. Qed.
Lemma meanZ p c f : mean p (fun t => c * f t) = c * mean p f.
Proof. by rewrite -sumZ; apply: sum_ext => t; ring. Qed.
Lemma mean_const p c : distribution p -> mean p (fun _ => c) = c.
Proof. by case=> _ h; rewrite /mean (@sum_ext _ (fun t => c * p t)) ?sumZ ?h => *; ring. Qed.
Lemma mean_ub p f c : distribution p -> (forall t, p t <> 0 -> f t <= c) -> mean p f <= c.
Proof. by move=> d h; rewrite -(mean_const c d); apply: mean_le_on => //; case: d. Qed.
Lemma mean_lb p f c : distribution p -> (forall t, p t <> 0 -> c <= f t) -> c <= mean p f.
Proof. by move=> d h; rewrite -{1}(mean_const c d); apply: mean_le_on => //; case: d. Qed.
Lemma mean_dirac t f : mean (dirac t) f = f t.
Proof.
  rewrite /mean /sum (bigD1 t) //= big1 /dirac ?eqxx; first ring.
  by move=> u /negbTE ->; ring.
Qed.

Lemma distr_dirac (t : T) : distribution (dirac t).
Proof.
  split=> [u|]; first by rewrite /dirac; case: ifP; lra.
  by rewrite -(mean_dirac t (fun _ => 1)); apply: sum_ext => u; ring.
Qed.

Lemma var_eq p f : distribution p -> variance p f = mean p (fun t => f t ^ 2) - mean p f ^ 2.
Proof.
  move=> d; rewrite /variance (@mean_ext _ _ (fun t => f t ^ 2 - (2 * mean p f) * f t + mean p f ^ 2)).
    by rewrite meanD meanB (meanZ _ (2 * _)) mean_const //; ring.
  by move=> t; ring.
Qed.

Lemma var_ge0 p f : distribution p -> 0 <= variance p f.
Proof. by move=> d; apply: mean_lb => // t _; apply: pow2_ge_0. Qed.

Lemma max_over_ge (ok : T -> bool) f t : ok t -> f t <= max_over ok f.
Proof.
  move=> h; rewrite /max_over; case: pickP => [t0 _|/(_ t)]; last by rewrite h.
  elim: (index_enum _) (mem_index_enum t) => // u l IH; rewrite inE big_cons.
  case/orP=> [/eqP <-|/IH ?]; first by rewrite h; apply: Rmax_l.
  by case: ifP => // _; apply: Rle_trans (Rmax_r _ _).
Qed.

Lemma max_over_ex (ok : T -> bool) f : (exists t, ok t) -> exists2 t, ok t & max_over ok f = f t.
Proof.
  case=> t h; rewrite /max_over; case: pickP => [t0 h0|/(_ t)]; last by rewrite h.
  apply: (big_ind (fun x => exists2 t, ok t & x = f t)); first by exists t0.
    by move=> x y ? ?; rewrite /Rmax; case: Rle_dec.
  by move=> u ?; exists u.
Qed.

Lemma max_over_ext (ok : T -> bool) f g : (forall t, ok t -> f t = g t) -> max_over ok f = max_over ok g.
Proof. by move=> h; rewrite /max_over; case: pickP => // t /h ->; apply: eq_bigr. Qed.
End Sums.

Lemma mean_sum (T U : finType) (p : T -> R) (f : U -> T -> R) :
  mean p (fun t => sum (fun u => f u t)) = sum (fun u => mean p (f u)).
Proof. by rewrite /mean /sum exchange_big; apply: eq_bigr => t _; rewrite big_distrr. Qed.
Lemma mean_swap (T U : finType) (p : T -> R) (q : U -> R) (f : T -> U -> R) :
  mean p (fun t => mean q (f t)) = mean q (fun u => mean p (fun t => f t u)).
Proof. by rewrite [LHS]mean_sum; apply: sum_ext => u; rewrite meanZ. Qed.

Lemma distr_ex (T : finType) (p : T -> R) : distribution p -> exists t, p t <> 0.
Proof.
  case=> _ h; apply: NNPP => no; move: h; rewrite /sum big1 => [|t _]; first lra.
  by apply: NNPP => ?; apply: no; exists t.
Qed.

(** If f <= g and their means agree, then they agree wherever p has weight. *)
Lemma mean_tight (T : finType) (p f g : T -> R) t : distribution p -> (forall t, p t <> 0 -> f t <= g t) ->
  mean p g <= mean p f -> p t <> 0 -> g t <= f t.
Proof.
  move=> [p0 _] h le ne; have /(sum_term t) : forall u, 0 <= p u * (g u - f u).
    by move=> u; move: (p0 u); case: (Req_dec (p u) 0) => [->|/h]; nra.
  by rewrite -[sum _]/(mean p (fun u => g u - f u)) meanB; case: (p0 t) => ?; [nra | case: ne].
Qed.

Lemma mean_abs (T : finType) (p f g h : T -> R) : distribution p ->
  (forall t, p t <> 0 -> Rabs (f t - g t) <= h t) -> Rabs (mean p f - mean p g) <= mean p h.
Proof.
  move=> [p0 _] le; have : mean p (fun t => f t - g t) <= mean p h /\ mean p (fun t => g t - f t) <= mean p h.
    by split; apply: mean_le_on => // t /le ?; split_Rabs; lra.
  by rewrite !meanB => -[? ?]; split_Rabs; lra.
Qed.

Lemma mean_near (T : finType) (p f g : T -> R) c : distribution p ->
  (forall t, p t <> 0 -> Rabs (f t - g t) <= c) -> Rabs (mean p f - mean p g) <= c.
Proof. by move=> d h; rewrite -(mean_const c d); apply: mean_abs. Qed.
Lemma mean_range (T : finType) (p f : T -> R) a b : distribution p -> (forall t, a <= f t <= b) -> a <= mean p f <= b.
Proof. by move=> d h; split; [apply: mean_lb | apply: mean_ub] => // t _; case: (h t). Qed.

Lemma mean_bool (p f : bool -> R) : mean p f = p true * f true + p false * f false.
Proof. by rewrite /mean /sum big_bool. Qed.
Lemma sum_option (T : finType) (f : option T -> R) : sum f = f None + sum (fun t => f (Some t)).
Proof.
  rewrite /sum (bigD1 None) //=; congr Rplus.
  rewrite (reindex_omap Some id) => [|[]] //.
  by apply: eq_bigl => t; rewrite /= eqxx.
Qed.

Lemma sum_swap (T U : finType) (f : T -> U -> R) :
  sum (fun t => sum (f t)) = sum (fun u => sum (fun t => f t u)).
Proof. exact: exchange_big. Qed.
Lemma sum_pair (T U : finType) (f : T * U -> R) : sum f = sum (fun t => sum (fun u => f (t, u))).
Proof. by rewrite /sum pair_bigA; apply: eq_bigr => -[]. Qed.
Lemma sum_eq0 (T : finType) (f : T -> R) : (forall t, f t = 0) -> sum f = 0.
Proof. by move=> h; apply: big1. Qed.
Lemma mean_ext_on (T : finType) (p f g : T -> R) :
  (forall t, p t <> 0 -> f t = g t) -> mean p f = mean p g.
Proof. by move=> h; apply: sum_ext => t; case: (Req_dec (p t) 0) => [|/h] ->; ring. Qed.

(** ** Distributions on part of a set *)
Section On.
Variables (T : finType) (allowed : T -> bool).
Implicit Types p f g : T -> R.

Lemma on_le p f g : distribution_on allowed p -> (forall t, allowed t -> f t <= g t) -> mean p f <= mean p g.
Proof. by move=> [[p0 _] on] h; apply: mean_le_on => // t /on /h. Qed.
Lemma on_eq p f g : distribution_on allowed p -> (forall t, allowed t -> f t = g t) -> mean p f = mean p g.
Proof. by move=> [_ on] h; apply: mean_ext_on => t /on /h. Qed.
Lemma on_ub p f c : distribution_on allowed p -> (forall t, allowed t -> f t <= c) -> mean p f <= c.
Proof. by move=> [d on] h; apply: mean_ub => // t /on /h. Qed.
Lemma on_lb p f c : distribution_on allowed p -> (forall t, allowed t -> c <= f t) -> c <= mean p f.
Proof. by move=> [d on] h; apply: mean_lb => // t /on /h. Qed.
Lemma on_range p f a b : distribution_on allowed p -> (forall t, allowed t -> a <= f t <= b) -> a <= mean p f <= b.
Proof. by move=> d h; split; [apply: on_lb d _ | apply: on_ub d _] => t /h []. Qed.
Lemma on_near p f g c : distribution_on allowed p ->
  (forall t, allowed t -> Rabs (f t - g t) <= c) -> Rabs (mean p f - mean p g) <= c.
Proof. by move=> [d on] h; apply: mean_near => // t /on /h. Qed.
Lemma on_ex p : distribution_on allowed p -> exists t, allowed t.
Proof. by move=> [/distr_ex [t ne] on]; exists t; apply: on. Qed.
Lemma on_dirac t : allowed t -> distribution_on allowed (dirac t).
Proof. by move=> h; split=> [|u]; [apply: distr_dirac | rewrite /dirac; case: eqP => // ->]. Qed.

Lemma uniform_on_gt0 t : allowed t -> 0 < uniform_on allowed t.
Proof.
  by move=> h; rewrite /uniform_on h; apply/Rinv_0_lt_compat/lt_0_INR/ltP/card_gt0P; exists t.
Qed.

Lemma on_uniform : (exists t, allowed t) -> distribution_on allowed (uniform_on allowed).
Proof.
  move=> some; have /ltP/lt_0_INR size0 : (0 < #|allowed|)%N by apply/card_gt0P.
  split=> [|t]; last by rewrite /uniform_on; case: ifP.
  split=> [t|]; first by rewrite /uniform_on; case: ifP => _; [apply/Rlt_le/Rinv_0_lt_compat | lra].
  rewrite /sum -big_mkcond big_const.
  have -> n c : iter n (Rplus c) 0 = INR n * c by elim: n => [|n IH]; rewrite ?S_INR /= ?IH; ring.
  by apply: Rinv_r; apply: Rgt_not_eq.
Qed.

Lemma on_mix p q c : 0 <= c <= 1 -> distribution_on allowed p -> distribution_on allowed q ->
  distribution_on allowed (fun t => (1 - c) * p t + c * q t).
Proof.
  move=> c01 [[p0 p1] on_p] [[q0 q1] on_q]; split; first split.
  - by move=> t; move: (p0 t) (q0 t); nra.
  - by rewrite sumD !sumZ p1 q1; ring.
  - by move=> t; case: (Req_dec (p t) 0) => [->|/on_p //] ne; apply: on_q; nra.
Qed.

Lemma mean_mix p q c f : mean (fun t => (1 - c) * p t + c * q t) f = (1 - c) * mean p f + c * mean q f.
Proof. by rewrite -!sumZ -sumD; apply: sum_ext => t; ring. Qed.
End On.

(** ** The reals *)

(** A set that has a member and an upper bound has a least upper bound. *)
Lemma lub_ex (E : R -> Prop) x0 b : E x0 -> (forall x, E x -> x <= b) ->
  exists2 l, (forall x, E x -> x <= l) & forall c, (forall x, E x -> x <= c) -> l <= c.
Proof. by move=> h0 hb; have [l []] := completeness E (ex_intro _ b hb) (ex_intro _ x0 h0); exists l. Qed.

Lemma nat_floor x : 0 <= x -> exists j : nat, INR j <= x < INR j + 1.
Proof.
  move=> x0; have [h1 h2] := base_Int_part x.
  have z0 : (0 <= Int_part x)%Z by apply/Z.lt_pred_le/lt_IZR => /=; lra.
  by exists (Z.to_nat (Int_part x)); rewrite INR_IZR_INZ Z2Nat.id //; lra.
Qed.

Lemma exp_pow x n : exp x ^ n = exp (INR n * x).
Proof. by elim: n => [|n IH]; rewrite ?S_INR /= ?IH -?exp_plus -?[LHS]exp_0; congr exp; ring. Qed.

Lemma INR_gt0 n : (0 < n)%N -> 0 < INR n. Proof. by move/ltP/lt_0_INR. Qed.
Lemma INR_ge1 n : (0 < n)%N -> 1 <= INR n. Proof. by move/leP/le_INR. Qed.
Lemma INR_leq i j : (i <= j)%N -> INR i <= INR j. Proof. by move/leP/le_INR. Qed.
Lemma INR_sum (T : finType) (f : T -> nat) : INR (\sum_t f t)%N = sum (fun t => INR (f t)).
Proof. exact: (big_morph INR plus_INR (erefl (INR 0))). Qed.
Lemma INR_expn i j : INR (i ^ j)%N = INR i ^ j.
Proof. by elim: j => // j IH; rewrite expnS mult_INR IH. Qed.
Lemma exp_le x y : x <= y -> exp x <= exp y.
Proof. by case=> [/exp_increasing/Rlt_le|->] //; right. Qed.
Lemma ln_le x y : 0 < x -> x <= y -> ln x <= ln y.
Proof. by move=> x0 [/(ln_increasing _ _ x0)/Rlt_le|->] //; right. Qed.
Lemma div_le x y z : 0 < y -> x <= z * y -> x / y <= z.
Proof. by move=> y0 h; apply: (Rmult_le_reg_r y) => //; rewrite /Rdiv Rmult_assoc Rinv_l; lra. Qed.
Lemma le_div x y z : 0 < y -> z * y <= x -> z <= x / y.
Proof. by move=> y0 h; apply: (Rmult_le_reg_r y) => //; rewrite /Rdiv Rmult_assoc Rinv_l; lra. Qed.

(** Name a quotient x / y, so that [nra] sees a product. *)
Lemma quotient x y : y <> 0 -> exists q, x = q * y.
Proof. by move=> y0; exists (x / y); field. Qed.

(** [lra] and [ring] tell equal terms apart if their hidden arguments are written differently.
    [name_atoms] replaces each term of the goal that is not arithmetic by a name. *)
Ltac name_atom t := lazymatch t with
  | IZR _ => fail
  | ?x -> ?y => name_atom x || name_atom y
  | ?x = ?y :> R => name_atom x || name_atom y
  | ?x ^ _ => name_atom x
  | - ?x => name_atom x
  | / ?x => name_atom x
  | Rabs ?x => name_atom x
  | ?op ?x ?y =>
      lazymatch op with
      | and => name_atom x || name_atom y | Rle => name_atom x || name_atom y
      | Rlt => name_atom x || name_atom y | Rplus => name_atom x || name_atom y
      | Rminus => name_atom x || name_atom y | Rmult => name_atom x || name_atom y
      | Rdiv => name_atom x || name_atom y
      | _ => let _ := constr:(t : R) in let atom := fresh "atom" in set atom := t; clearbody atom
      end
  | _ _ => let _ := constr:(t : R) in let atom := fresh "atom" in set atom := t; clearbody atom
  end.
Ltac name_atoms := repeat match goal with |- ?goal => name_atom goal end.
