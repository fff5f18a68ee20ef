(** * Deciding inequalities between numbers

    The tactic [by_intervals] proves a <= b or a < b, where a and b are made of integers with
    + - * / ^ ln sqrt Rmin Rmax. It works in rational interval arithmetic, which is exact but for
    ln and sqrt. The tests use it to have Coq check the toolkit's numbers. *)
From Coq Require Import QArith Qreals.
From Bignums Require BigZ.
From CMDP Require Export Exponentials.
Local Open Scope R_scope.

Module Big := BigZ.BigZ.

Inductive formula :=
  | Integer of Z | Natural of nat | Opposite of formula | Inverse of formula | Power of formula & nat
  | Plus of formula & formula | Times of formula & formula
  | Least of formula & formula | Greatest of formula & formula | Logarithm of formula | Root of formula.

Fixpoint meaning (e : formula) : R :=
  match e with
  | Integer z => IZR z | Natural n => INR n
  | Opposite a => - meaning a | Inverse a => / meaning a | Power a n => meaning a ^ n
  | Plus a b => meaning a + meaning b | Times a b => meaning a * meaning b
  | Least a b => Rmin (meaning a) (meaning b) | Greatest a b => Rmax (meaning a) (meaning b)
  | Logarithm a => ln (meaning a) | Root a => sqrt (meaning a)
  end.

Lemma Q2R_red q : Q2R (Qred q) = Q2R q.
Proof. exact/Qeq_eqR/Qred_correct. Qed.

Lemma Q2R_integer z : Q2R (inject_Z z) = IZR z.
Proof. by rewrite /Q2R /=; lra. Qed.

Lemma QleP p q : if Qle_bool p q then Q2R p <= Q2R q else Q2R q < Q2R p.
Proof.
  case e: Qle_bool; first exact/Qle_Rle/Qle_bool_iff.
  by apply/Qlt_Rlt/Qnot_le_lt => /Qle_bool_iff; rewrite e.
Qed.

Definition lesser p q := if Qle_bool p q then p else q.
Definition greater p q := if Qle_bool p q then q else p.

Lemma Q2R_lesser p q : Q2R (lesser p q) = Rmin (Q2R p) (Q2R q).
Proof. by move: (QleP p q); rewrite /lesser /Rmin; case: ifP; case: Rle_dec; lra. Qed.

Lemma Q2R_greater p q : Q2R (greater p q) = Rmax (Q2R p) (Q2R q).
Proof. by move: (QleP p q); rewrite /greater /Rmax; case: ifP; case: Rle_dec; lra. Qed.

Lemma Q2R_inverse q : Q2R q <> 0 -> Q2R (Qinv q) = / Q2R q.
Proof. by move=> ne; apply: Q2R_inv => /Qeq_eqR; rewrite RMicromega.Q2R_0. Qed.

(** ** Upper bounds on a root and a logarithm *)

Definition root_unit := (2 ^ 128)%positive.
Definition root_above (q : Q) : Q :=
  let big := Big.of_Z in
  let scaled := Big.mul (big (Qnum q)) (Big.square (big (Zpos root_unit))) in
  Qmake (Big.to_Z (Big.sqrt (Big.div scaled (big (Zpos (Qden q))))) + 1) root_unit.

Lemma root_aboveP q x : 0 < x <= Q2R q -> 0 < sqrt x <= Q2R (root_above q).
Proof.
  case=> x0 below; split; first exact: sqrt_lt_R0.
  rewrite /root_above Big.spec_sqrt Big.spec_div Big.spec_mul Big.spec_square !Big.spec_of_Z.
  move: root_unit below => unit; case: q => n d; rewrite /Q2R /= => below.
  have [d0 u0] : 0 < IZR (Zpos d) /\ 0 < IZR (Zpos unit) by split; apply: IZR_lt.
  have xd : x * IZR (Zpos d) <= IZR n.
    by apply: Rle_trans (Rmult_le_compat_r _ _ _ (Rlt_le _ _ d0) below) _; right; field; lra.
  have n0 : (0 < n)%Z by apply: lt_IZR; nra.
  set z := (_ / _)%Z; have z0 : (0 <= z)%Z by apply: Z.div_pos; lia.
  have /IZR_le : (n * (Zpos unit * Zpos unit) <= Zpos d * ((Z.sqrt z + 1) * (Z.sqrt z + 1)))%Z.
    have [_] := Z.sqrt_spec z z0; have := Z.mul_succ_div_gt (n * Zpos (unit * unit)) (Zpos d) erefl.
    by rewrite -/z; nia.
  have : 0 <= IZR (Z.sqrt z + 1) by apply: IZR_le; move: (Z.sqrt_nonneg z); lia.
  rewrite !mult_IZR; move: (IZR (_ + _)) => r r0 square; apply: le_div => //; apply: Rsqr_incr_0_var => //.
  rewrite Rsqr_mult Rsqr_sqrt /Rsqr; last lra.
  by apply: (Rmult_le_reg_l _ _ _ d0); move: (Rmult_lt_0_compat _ _ u0 u0); nra.
Qed.

(** ln x = 2 ln (sqrt x), and ln x <= x - 1. *)
Fixpoint log_above (halvings : nat) (q : Q) : Q :=
  if halvings is n.+1 then Qmult (inject_Z 2) (log_above n (root_above q)) else Qminus q (inject_Z 1).

Lemma log_aboveP n q x : 0 < x <= Q2R q -> ln x <= Q2R (log_above n q).
Proof.
  elim: n q x => [|n IH] q x hx; rewrite /log_above -/log_above.
    by rewrite Q2R_minus Q2R_integer; move: (ln_below_tangent hx.1); lra.
  have root := root_aboveP hx; rewrite Q2R_mult Q2R_integer -[in ln x](sqrt_sqrt x) ?ln_mult; try lra.
  by move: (IH _ _ root); lra.
Qed.

(** ** Intervals *)

Definition interval := option (Q * Q).    (* [None]: nothing is known *)
Definition encloses (i : interval) (x : R) : Prop := if i is Some (lo, hi) then Q2R lo <= x
  <= Q2R hi else True.

Definition with_both (f : Q -> Q -> Q -> Q -> Q * Q) (i j : interval) : interval :=
  if (i, j) is (Some (a, b), Some (c, d)) then Some (f a b c d) else None.
Definition if_positive (f : Q -> Q -> Q * Q) (i : interval) : interval :=
  if i is Some (a, b) then if Qle_bool a (inject_Z 0) then None else Some (f a b) else None.

Definition product := with_both (fun a b c d =>
  let: (ac, ad, bc, bd) := (Qmult a c, Qmult a d, Qmult b c, Qmult b d) in
  (Qred (lesser (lesser ac ad) (lesser bc bd)), Qred (greater (greater ac ad) (greater bc bd)))).

Definition exactly (z : Z) : interval := Some (inject_Z z, inject_Z z).

Fixpoint enclosure (e : formula) : interval :=
  match e with
  | Integer z => exactly z
  | Natural n => exactly (Z.of_nat n)
  | Opposite a => if enclosure a is Some (lo, hi) then Some (Qopp hi, Qopp lo) else None
  | Inverse a => if_positive (fun lo hi => (Qinv hi, Qinv lo)) (enclosure a)
  | Power a n => iter n (product (enclosure a)) (exactly 1)
  | Plus a b => with_both (fun a b c d => (Qred (Qplus a c), Qred (Qplus b d))) (enclosure a) (enclosure b)
  | Times a b => product (enclosure a) (enclosure b)
  | Least a b => with_both (fun a b c d => (lesser a c, lesser b d)) (enclosure a) (enclosure b)
  | Greatest a b => with_both (fun a b c d => (greater a c, greater b d)) (enclosure a) (enclosure b)
  | Logarithm a => if_positive (fun lo hi => (Qopp (log_above 64 (Qinv lo)), log_above 64 hi)) (enclosure a)
  | Root a => if_positive (fun lo hi => (Qmult lo (Qinv (root_above lo)), root_above hi)) (enclosure a)
  end.

Lemma product_encloses i j x y : encloses i x -> encloses j y -> encloses (product i j) (x * y).
Proof.
  case: i j => [[a b]|] [[c d]|] // hx hy.
  rewrite /product /with_both /encloses !Q2R_red !Q2R_lesser !Q2R_greater !Q2R_mult in hx hy *.
  have between u lo v hi : lo <= v <= hi -> Rmin (u * lo) (u * hi) <= u * v <= Rmax (u * lo) (u * hi).
    by rewrite /Rmin /Rmax; case: Rle_dec; case: (Rle_lt_dec 0 u); nra.
  move: (between y _ _ _ hx) (between (Q2R a) _ _ _ hy) (between (Q2R b) _ _ _ hy).
  move: (Rmin (Q2R a * _) _) (Rmin (Q2R b * _) _) (Rmax (Q2R a * _) _) (Rmax (Q2R b * _) _) => ? ? ? ?.
  by rewrite /Rmin /Rmax; do 3 case: Rle_dec; lra.
Qed.

Lemma if_positive_encloses f i x y : encloses i x ->
  (forall lo hi, 0 < Q2R lo -> Q2R lo <= x <= Q2R hi -> encloses (Some (f lo hi)) y) ->
      encloses (if_positive f i) y.
Proof.
  case: i => [[lo hi]|] // hx h; move: (QleP lo (inject_Z 0)); rewrite /if_positive Q2R_integer.
  by case: ifP => // _ /h; apply.
Qed.

Theorem enclosure_encloses e : encloses (enclosure e) (meaning e).
Proof.
  have integer z : encloses (exactly z) (IZR z) by rewrite /= Q2R_integer; lra.
  elim: e => [z|n|a ha|a ha|a ha n|a ha b hb|a ha b hb|a ha b hb|a ha b hb|a ha|a ha];
    rewrite /enclosure -/enclosure /meaning -/meaning.
  - exact: integer.
  - by rewrite INR_IZR_INZ.
  - by case: (enclosure a) ha => [[lo hi]|] //=; rewrite !Q2R_opp; lra.
  - apply: if_positive_encloses ha _ => lo hi ? ?; rewrite /= !Q2R_inverse; try lra.
    by split; apply: Rinv_le_contravar; lra.
  - by elim: n => [|n IH]; [apply: integer | apply: product_encloses].
  - case: (enclosure a) (enclosure b) ha hb => [[? ?]|] [[? ?]|] //.
    by rewrite /with_both /encloses !Q2R_red !Q2R_plus; lra.
  - exact: product_encloses.
  - case: (enclosure a) (enclosure b) ha hb => [[? ?]|] [[? ?]|] //=.
    by rewrite !Q2R_lesser /Rmin; do 3 case: Rle_dec; lra.
  - case: (enclosure a) (enclosure b) ha hb => [[? ?]|] [[? ?]|] //=.
    by rewrite !Q2R_greater /Rmax; do 3 case: Rle_dec; lra.
  - apply: if_positive_encloses ha _ => lo hi ? ?; split; last by apply: log_aboveP; lra.
    suff : ln (/ meaning a) <= Q2R (log_above 64 (Qinv lo)) by rewrite Q2R_opp ln_Rinv; lra.
    apply: log_aboveP; rewrite Q2R_inverse; last lra.
    by split; [apply: Rinv_0_lt_compat | apply: Rinv_le_contravar]; lra.
  - apply: if_positive_encloses ha _ => lo hi lo0 hx; split; last by apply: (root_aboveP _).2; lra.
    have [? ?] := root_aboveP (conj lo0 (Rle_refl _)); apply: Rle_trans (sqrt_le_1_alt _ _ hx.1).
    rewrite Q2R_mult Q2R_inverse; last lra.
    by apply: div_le; move: (sqrt_sqrt _ (Rlt_le _ _ lo0)); nra.
Qed.

Definition surely (test : Q -> Q -> bool) (a b : formula) : bool :=
  if (enclosure a, enclosure b) is (Some (_, hi), Some (lo, _)) then test hi lo else false.

Lemma surely_le a b : surely Qle_bool a b -> meaning a <= meaning b.
Proof.
  move: (enclosure_encloses a) (enclosure_encloses b); rewrite /surely.
  by case: (enclosure a) (enclosure b) => [[? hi]|] [[lo ?]|] //=; move: (QleP hi lo); case: Qle_bool => //;
      lra.
Qed.

Lemma surely_lt a b : surely (fun hi lo => ~~ Qle_bool lo hi) a b -> meaning a < meaning b.
Proof.
  move: (enclosure_encloses a) (enclosure_encloses b); rewrite /surely.
  by case: (enclosure a) (enclosure b) => [[? hi]|] [[lo ?]|] //=; move: (QleP lo hi); case: Qle_bool => //;
      lra.
Qed.

Ltac formula_of x :=
  let one op a := let a := formula_of a in uconstr:(op a) in
  let two op a b := let a := formula_of a in let b := formula_of b in uconstr:(op a b) in
  lazymatch x with
  | IZR ?z => uconstr:(Integer z)
  | INR ?n => uconstr:(Natural n)
  | ?a + ?b => two Plus a b
  | ?a * ?b => two Times a b
  | ?a - ?b => let a := formula_of a in let b := formula_of b in uconstr:(Plus a (Opposite b))
  | ?a / ?b => let a := formula_of a in let b := formula_of b in uconstr:(Times a (Inverse b))
  | - ?a => one Opposite a
  | / ?a => one Inverse a
  | ?a ^ ?n => let a := formula_of a in uconstr:(Power a n)
  | Rmin ?a ?b => two Least a b
  | Rmax ?a ?b => two Greatest a b
  | ln ?a => one Logarithm a
  | sqrt ?a => one Root a
  | _ => fail "not a number:" x
  end.

(** It also splits a conjunction or an equation.
    A divisor, and an argument of ln or sqrt, must be positive. *)
Ltac by_intervals :=
  let settle lemma a b :=
    let a := formula_of a in let b := formula_of b in refine (lemma a b _); vm_compute; reflexivity in
  lazymatch goal with
  | |- _ /\ _ => split; by_intervals
  | |- @eq R _ _ => apply Rle_antisym; by_intervals
  | |- _ >= _ => apply Rle_ge; by_intervals
  | |- ?a <= ?b => settle @surely_le a b
  | |- ?a < ?b => settle @surely_lt a b
  end.

Example ln_two : 693147180559945309 / 10 ^ 18 < ln 2 < 693147180559945310 / 10 ^ 18.
Proof. by_intervals. Qed.
