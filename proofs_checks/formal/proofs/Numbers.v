(** * Evaluating the statements' formulas at given numbers

    Coq's reals do not compute. These lemmas reduce a claim about rounding to integers, which do.
    The tests that compare with Python use them.

    round_downE, round_nearestE, round_distributionE
    unfold_shift *)
From CMDP Require Export Enclosure Shift.

Lemma INR_to_nat z : (0 <=? z)%Z -> INR (Z.to_nat z) = IZR z.
Proof. by move/Z.leb_le => ?; rewrite INR_IZR_INZ Z2Nat.id. Qed.

Lemma nat_named z : (0 <=? z)%Z -> exists j, INR j = IZR z.
Proof. by exists (Z.to_nat z); apply: INR_to_nat. Qed.

Lemma IZR_gt0 z : (0 <? z)%Z -> 0 < IZR z.
Proof. by move/Z.ltb_lt/IZR_lt. Qed.

Lemma ratio_parts a b : (0 <? b)%Z ->
  Int_part (IZR a / IZR b) = (a / b)%Z /\ frac_part (IZR a / IZR b) = IZR (a mod b) / IZR b.
Proof.
  move=> pos; have b0 := IZR_gt0 pos; move/Z.ltb_lt: pos => pos.
  have [/IZR_le low /IZR_lt high] := Z.mod_pos_bound a b pos.
  have parts : IZR a / IZR b = IZR (a / b) + IZR (a mod b) / IZR b.
    by rewrite {1}(Z.div_mod a b) ?plus_IZR ?mult_IZR; [field; lra | lia].
  have whole : Int_part (IZR a / IZR b) = (a / b)%Z.
    apply: Int_partE; rewrite parts; have [|r er] := @quotient (IZR (a mod b)) (IZR b); first lra.
    by rewrite er /Rdiv Rmult_assoc Rinv_r; nra.
  by split=> //; rewrite /frac_part whole; lra.
Qed.

(** ** Rounding a / total to multiples of 1 / q *)
Section Rounding.
Variables (q total : Z).
Hypotheses (q_pos : (0 <? q)%Z) (total_pos : (0 <? total)%Z).
Let total0 := IZR_gt0 total_pos.

Lemma qE : INR (Z.to_nat q) = IZR q.
Proof. exact/INR_to_nat/Z.leb_le/Z.lt_le_incl/Z.ltb_lt. Qed.

Lemma scaled a : IZR q * (IZR a / IZR total) = IZR (q * a) / IZR total.
Proof. by rewrite mult_IZR /Rdiv Rmult_assoc. Qed.

Lemma share_lt a b : IZR a / IZR total < IZR b / IZR total <-> (a < b)%Z.
Proof.
  have inv0 := Rinv_0_lt_compat _ total0.
  by split=> [/(Rmult_lt_reg_r _ _ _ inv0)/lt_IZR|/IZR_lt/(Rmult_lt_compat_r _ _ _ inv0)].
Qed.

Lemma share_eq a b : IZR a / IZR total = IZR b / IZR total <-> a = b.
Proof. by split=> [/Rmult_eq_reg_r same|->] //; apply/eq_IZR/same/Rinv_neq_0_compat; lra. Qed.

Lemma indicatorE (P : Prop) (b : bool) : (P <-> b = true) -> indicator P = IZR (Z.b2z b).
Proof. by case: b => same; [rewrite indT // same | rewrite indF // same]. Qed.

Lemma round_downE a : round_down (Z.to_nat q) (IZR a / IZR total) = IZR (q * a / total) / IZR q.
Proof. by rewrite /round_down /floor qE scaled (ratio_parts _ total_pos).1. Qed.

Definition nearest_units a : Z :=
  let whole := (q * a / total)%Z in let twice := (2 * ((q * a) mod total))%Z in
  whole + Z.b2z ((total <? twice)%Z || (twice =? total)%Z && Z.odd whole).

Lemma round_nearestE a : round_nearest (Z.to_nat q) (IZR a / IZR total) = IZR (nearest_units a) / IZR q.
Proof.
  rewrite /round_nearest /floor qE scaled; have [-> ->] := ratio_parts (q * a) total_pos.
  rewrite plus_IZR; congr ((_ + _) / _); apply: indicatorE.
  rewrite Bool.orb_true_iff Bool.andb_true_iff Z.ltb_lt Z.eqb_eq -share_lt -share_eq mult_IZR.
  have -> : IZR total / IZR total = 1 by field; lra.
  by split=> -[?|[? ?]]; [left | right; split | left | right; split] => //; lra.
Qed.

Variable weights : seq Z.
Notation k := (size weights).

Definition row : 'I_k -> R := fun t => IZR (nth 0%Z weights t) / IZR total.
Definition add_up (f : nat -> Z) : Z := foldr (fun i => Z.add (f i)) 0%Z (iota 0 k).
Definition rest_of (t : nat) : Z := ((q * nth 0%Z weights t) mod total)%Z.
Definition row_units (t : nat) : Z :=
  let before u := Z.b2z ((rest_of t <? rest_of u)%Z || (rest_of t =? rest_of u)%Z && (u < t)%N) in
  q * nth 0%Z weights t / total + Z.b2z (add_up before * total <? add_up rest_of)%Z.

Lemma add_upE (f : nat -> Z) : sum (fun t : 'I_k => IZR (f t)) = IZR (add_up f).
Proof.
  rewrite /sum -(big_mkord xpredT (fun t => IZR (f t))) /index_iota subn0 /add_up.
  by elim: (iota 0 k) => [|i l IH]; rewrite ?big_nil // big_cons IH -plus_IZR.
Qed.

Lemma round_distributionE t : round_distribution (Z.to_nat q) row t = IZR (row_units t) / IZR q.
Proof.
  have restE u : remainder (Z.to_nat q) row u = IZR (rest_of u) / IZR total.
    by rewrite /remainder qE scaled (ratio_parts _ total_pos).2.
  rewrite /round_distribution /floor qE scaled (ratio_parts _ total_pos).1 plus_IZR.
  congr ((_ + _) / _); apply: indicatorE; rewrite Z.ltb_lt -share_lt mult_IZR -!add_upE.
  rewrite [_ * _ / _]Rinv_r_simpl_l; last lra.
  have same x x' y y' : x = x' -> y = y' -> x < y <-> x' < y' by move=> -> ->.
  apply: same; last by rewrite /Rdiv Rmult_comm -sumZ; apply: sum_ext => u; rewrite restE Rmult_comm.
  apply: sum_ext => u; apply: indicatorE; rewrite /ahead !restE !enum_rank_ord share_lt share_eq.
  by rewrite Bool.orb_true_iff Bool.andb_true_iff Z.ltb_lt Z.eqb_eq.
Qed.

(** The form that a test uses: the whole rounded row, in units of 1 / q. *)
Lemma round_rowE (units : seq Z) : map row_units (iota 0 k) = units ->
  forall t, round_distribution (Z.to_nat q) row t = IZR (nth 0%Z units t) / IZR q.
Proof. by move=> <- t; rewrite round_distributionE (nth_map 0%N) ?size_iota ?nth_iota. Qed.
End Rounding.

(** ** The bound on what rounding does *)
Lemma rounding_shift0 Q successors spread : rounding_shift Q successors spread 0 = 0.
Proof. exact: big_ord0. Qed.

Lemma rounding_shiftS Q successors spread k : rounding_shift Q successors spread k.+1 =
  rounding_shift Q successors spread k + (/ (2 * INR Q) + row_shift Q (successors k) * over_steps spread k).
Proof. exact: big_ord_recr. Qed.

(** Write each [INR j] of the goal as a numeral, where j computes. *)
Ltac numerals := repeat match goal with |- context [INR ?j] =>
  let z := eval vm_compute in (Z.of_nat j) in
  rewrite (INR_IZR_INZ j) (_ : Z.of_nat j = z); [|vm_compute; reflexivity] end.

(** Unfold [rounding_shift] into a formula for [by_intervals]. [eQ] says which numeral [INR Q] is. *)
Ltac unfold_shift eQ := rewrite ?rounding_shiftS ?rounding_shift0 ?over_stepsS ?over_steps0 /row_shift ?eQ.
