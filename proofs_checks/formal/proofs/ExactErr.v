(** * Computing err(n, gamma) exactly

    err_compared    whether err(n, a/b) is above p/q, by a sum in big integers

    The tests use it to have Coq check the toolkit's lower bound. *)
From Bignums Require Import BigZ.
From CMDP Require Export Coin Sums.
Local Open Scope R_scope.

Section Sum.
Variables (n : nat) (a b : Z).
Let big (k : nat) := BigZ.of_Z (Z.of_nat k).
Let twice_wrong j : nat := (if 2 * j < n then 2 else if 2 * j == n then 1 else 0)%N.

(** Half of the chance that just j coins are right, and the sum before it, over one denominator. *)
Fixpoint partial_sum (j : nat) : bigZ * bigZ * bigZ :=
  if j is j.+1 then
    let: (term, before, below) := partial_sum j in
    let factor := BigZ.mul (big j.+1) (BigZ.of_Z (b - a)) in
    (BigZ.mul term (BigZ.mul (big (n - j)) (BigZ.of_Z (b + a))),
     BigZ.mul (BigZ.add before (BigZ.mul term (big (twice_wrong j)))) factor,
     BigZ.mul below factor)
  else (BigZ.pow (BigZ.of_Z (b - a)) (big n), big 0, BigZ.mul (big 2) (BigZ.pow (BigZ.of_Z (2 * b)) (big n))).

Definition err_exceeds (p q : Z) : bool :=
  let: (_, total, below) := partial_sum n.+1 in
  BigZ.ltb (BigZ.mul (BigZ.of_Z p) below) (BigZ.mul total (BigZ.of_Z q)).

Hypothesis bias : 0 <= IZR a < IZR b.
Let gamma := IZR a / IZR b.
Let real (x : bigZ) := IZR (BigZ.to_Z x).
Let chance j := INR 'C(n, j) * ((1 + gamma) / 2) ^ j * ((1 - gamma) / 2) ^ (n - j).

Let real_mul x y : real (BigZ.mul x y) = real x * real y. Proof. by rewrite /real BigZ.spec_mul mult_IZR. Qed.
Let real_add x y : real (BigZ.add x y) = real x + real y. Proof. by rewrite /real BigZ.spec_add plus_IZR. Qed.
Let real_Z z : real (BigZ.of_Z z) = IZR z. Proof. by rewrite /real BigZ.spec_of_Z. Qed.
Let real_big k : real (big k) = INR k. Proof. by rewrite real_Z INR_IZR_INZ. Qed.
Let real_pow x k : real (BigZ.pow x (big k)) = real x ^ k.
Proof. by rewrite /real BigZ.spec_pow BigZ.spec_of_Z pow_IZR. Qed.

Lemma next_chance j : chance j.+1 * (INR j.+1 * (IZR b - IZR a)) = chance j * (INR (n - j) * (IZR b + IZR a)).
Proof.
  rewrite /chance; case: (ltnP j n) => [hj|hj]; last first.
    by rewrite bin_small // (eqP (_ : n - j == 0)%N) ?subn_eq0 // [INR 0]/=; ring.
  have /(congr1 INR) := mul_bin_left n j; rewrite !mult_INR => pascal.
  have -> : INR 'C(n, j.+1) = INR (n - j) * INR 'C(n, j) / INR j.+1.
    by rewrite -pascal; field; move: (@INR_gt0 j.+1 isT); lra.
  rewrite -[in _ ^ (n - j)](subnSK hj) -!tech_pow_Rmult.
  by rewrite /gamma; field; move: (@INR_gt0 j.+1 isT); lra.
Qed.

Lemma partial_sumP j : let: (term, before, below) := partial_sum j in
  [/\ 0 < real below, real term = chance j / 2 * real below
    & real before = sum (fun i : 'I_j => chance i * majority_wrong n i) * real below].
Proof.
  elim: j => [|j]; rewrite /partial_sum -/partial_sum.
    rewrite /sum big_ord0 real_mul !real_pow !real_big !real_Z mult_IZR minus_IZR /chance bin0 subn0 /=.
    split; [by move: (@pow_lt (2 * IZR b) n); lra | | ring].
    by rewrite (_ : IZR b - IZR a = (1 - gamma) / 2 * (2 * IZR b)) ?(Rpow_mult_distr _ (2 * _)) /gamma;
        [lra | field; lra].
  case: (partial_sum j) => [[term before] below] [pos term_eq before_eq].
  rewrite !(real_mul, real_add) !real_big !real_Z minus_IZR plus_IZR term_eq before_eq; split.
  - by do 2 (apply: Rmult_lt_0_compat => //; try lra); apply: INR_gt0.
  - by have := congr1 (Rmult (real below / 2)) (next_chance j); lra.
  have -> : INR (twice_wrong j) = 2 * majority_wrong n j.
    by rewrite /twice_wrong /majority_wrong; do 2?case: ifP => _; rewrite /=; lra.
  by rewrite /sum big_ord_recr; move: (INR j.+1) => k /=; set earlier := bigop _ _ _; lra.
Qed.

Theorem err_compared p q : 0 < IZR q ->
  if err_exceeds p q then IZR p / IZR q < err n gamma else err n gamma <= IZR p / IZR q.
Proof.
  move=> q0; rewrite /err_exceeds; case: (partial_sum n.+1) (partial_sumP n.+1)
      => [[term total] below] [pos _].
  rewrite -/(err n gamma) BigZ.spec_ltb => total_eq; have : IZR p = IZR p / IZR q * IZR q by field; lra.
  move: (IZR p / _) (Rmult_lt_0_compat _ _ pos q0) => delta ? p_eq.
  by case: Z.ltb_spec => [/IZR_lt|/IZR_le]; rewrite -!/(real _) !real_mul !real_Z total_eq p_eq; nra.
Qed.

Corollary err_above p q : 0 < IZR q -> err_exceeds p q = true -> IZR p / IZR q < err n gamma.
Proof. by move=> /(err_compared p); case: err_exceeds. Qed.

Corollary err_at_most p q : 0 < IZR q -> err_exceeds p q = false -> err n gamma <= IZR p / IZR q.
Proof. by move=> /(err_compared p); case: err_exceeds. Qed.
End Sum.
