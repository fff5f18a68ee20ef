(** * Evaluating the statements' formulas at given numbers

    Coq's reals do not compute. These lemmas reduce a claim about a logarithm, or about rounding,
    to integers, which do. The instances use them, and so do the tests that compare with Python.

    ln_between                          an enclosure of a logarithm, checked by repeated squaring
    round_downE, round_nearestE, round_distributionE
    evaluate_shift                      a tactic that works out [rounding_shift] *)
From CMDP Require Export Shift.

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

Lemma div_below a b : (0 <? b)%Z -> IZR (a / b) <= IZR a / IZR b.
Proof. by move/(ratio_parts a) => [<- _]; case: (floor_range (IZR a / IZR b)). Qed.

(** ** Logarithms *)

(** A lower bound on exp(a / b), in units of 1 / scale: square 1 + a / (b 2^k), k times. *)
Fixpoint exp_below (scale : Z) (k : nat) (a b : Z) : Z :=
  if k is k.+1 then let y := exp_below scale k a (2 * b) in (y * y / scale)%Z
  else Z.max 0 (scale * (b + a) / b).

Lemma exp_below_le scale k a b : (0 <? scale)%Z -> (0 <? b)%Z ->
  0 <= IZR (exp_below scale k a b) <= IZR scale * exp (IZR a / IZR b).
Proof.
  move=> pos; have scale0 := IZR_gt0 pos; elim: k b => [|k IH] b b_pos; have b0 := IZR_gt0 b_pos.
    split; first exact/IZR_le/Z.le_max_l.
    rewrite /exp_below; apply Z.max_case; first by move: (exp_pos (IZR a / IZR b)); nra.
    apply: Rle_trans (div_below _ b_pos) (Rle_trans _ _ _ _ (Rmult_le_compat_l _ _ _ (Rlt_le _ _ scale0) (exp_ineq1_le _))).
    by rewrite mult_IZR plus_IZR; right; field; lra.
  have /IH : (0 <? 2 * b)%Z by apply/Z.ltb_lt; move/Z.ltb_lt: b_pos; lia.
  rewrite -[exp_below _ k.+1 _ _]/(let y := exp_below scale k a (2 * b) in (y * y / scale)%Z).
  move: (exp_below _ _ _ _) => y range; cbv zeta; split.
    by apply/IZR_le/Z.div_pos; [apply: Z.square_nonneg | apply/Z.ltb_lt].
  apply: Rle_trans (div_below _ pos) _; apply: div_le => //; rewrite mult_IZR.
  have -> : IZR a / IZR b = IZR a / IZR (2 * b) + IZR a / IZR (2 * b) by rewrite mult_IZR; field; lra.
  by rewrite exp_plus; nra.
Qed.

Definition ln_check (p q low high d : Z) : bool :=
  let scale := (2 ^ 300)%Z in
  [&& (0 <? p)%Z, (0 <? q)%Z, (0 <? d)%Z,
      (p * scale <=? q * exp_below scale 100 high d)%Z & (q * scale <=? p * exp_below scale 100 (- low) d)%Z].

Lemma ln_between p q low high d x : ln_check p q low high d -> x = IZR p / IZR q ->
  IZR low / IZR d <= ln x <= IZR high / IZR d.
Proof.
  have : (0 <? 2 ^ 300)%Z by [].
  rewrite /ln_check; move: (2 ^ 300)%Z 100%N => scale k pos.
  have upper a b t : 0 < IZR a -> 0 < IZR b -> (0 <? d)%Z ->
      (a * scale <=? b * exp_below scale k t d)%Z -> ln (IZR a / IZR b) <= IZR t / IZR d.
    move=> a0 b0 /(exp_below_le k t pos) [_ le] /Z.leb_le /IZR_le; rewrite !mult_IZR => checked.
    rewrite -[X in _ <= X]ln_exp; apply: ln_le; first exact: Rdiv_lt_0_compat.
    by apply: div_le => //; apply: (Rmult_le_reg_r _ _ _ (IZR_gt0 pos)); nra.
  case/and5P => /IZR_gt0 p0 /IZR_gt0 q0 d0 /(upper _ _ _ p0 q0 d0) above /(upper _ _ _ q0 p0 d0) + ->.
  by rewrite -Rinv_div ln_Rinv ?opp_IZR; [lra | apply: Rdiv_lt_0_compat].
Qed.

(** Replace a logarithm of p / q in the goal by a number between low / d and high / d. *)
Ltac enclose_ln p q low high d :=
  match goal with |- context [ln ?x] =>
    let same := fresh in let checked := fresh in
    assert (same : x = IZR p / IZR q) by (field; lra);
    assert (checked : ln_check p q low high d) by (vm_compute; reflexivity);
    generalize (ln_between checked same); generalize (ln x); clear same checked; intros ? ?
  end.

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

(** [eQ] must say which numeral [INR Q] is. *)
Ltac evaluate_shift eQ :=
  rewrite ?rounding_shiftS rounding_shift0 ?over_stepsS ?over_steps0 /row_shift ?eQ; numerals;
  repeat (rewrite Rmin_right; [|lra]); repeat (rewrite Rmin_left; [|lra]).
