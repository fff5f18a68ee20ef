"""Bounds on a logarithm that Coq proves, for checking an N that Python rounded up."""

from fractions import Fraction
from math import isqrt

_SCALE = 2**140

# ln x = 2 ln √x, and 1 − 1/y ≤ ln y ≤ y − 1 is tight once y is near 1. Roots are multiples of 1/D.
LN_LEMMAS = r"""
Fixpoint roots_ok (D low high : Z) (roots : seq (Z * Z)) : bool :=
  if roots is (l, h) :: rest
  then [&& Z.ltb 0 l, Z.ltb 0 h, Z.leb (l * l) (low * D), Z.leb (high * D) (h * h)
        & roots_ok D l h rest]
  else true.
Lemma ln_by_roots D roots low high : 0 < IZR D -> 0 < IZR low -> 0 < IZR high ->
  roots_ok D low high roots -> let: (l, h) := last (low, high) roots in
  2 ^ size roots * (1 - IZR D / IZR l) <= ln (IZR low) - ln (IZR D) /\
  ln (IZR high) - ln (IZR D) <= 2 ^ size roots * (IZR h / IZR D - 1).
Proof.
  move=> D0; elim: roots low high => [|[l h] rest IH] low high low0 high0 /=.
    move: (exp_ineq1_le (ln (IZR high) + - ln (IZR D))).
    move: (exp_ineq1_le (ln (IZR D) + - ln (IZR low))).
    by rewrite !exp_plus !exp_Ropp !exp_ln //; lra.
  case/and5P=> /Z.ltb_lt/IZR_lt l0 /Z.ltb_lt/IZR_lt h0 /Z.leb_le/IZR_le + /Z.leb_le/IZR_le.
  rewrite !mult_IZR => /(ln_le (Rmult_lt_0_compat _ _ l0 l0)).
  move=> + /(ln_le (Rmult_lt_0_compat _ _ high0 D0)).
  by rewrite !ln_mult // => ? ? /(IH _ _ l0 h0); case: last => *; lra.
Qed.
"""


def real(x):
    """A rational as a real number of Coq."""
    x = Fraction(x)
    return f"({x.numerator} / {x.denominator})"


def ln_bounds(name, x, halvings=64):
    """`Lemma name : low <= ln x /\\ ln x <= high`, about ln(x)²/2^halvings apart.

    It needs proofs/Sums.v, and LN_LEMMAS before it.
    """
    x = Fraction(x)
    D, roots = _SCALE * x.denominator, []
    low = high = start = _SCALE * x.numerator
    for _ in range(halvings):
        low, high = isqrt(low * D), isqrt(high * D) + 1
        roots.append(f"({low}, {high})")
    least, most = 2**halvings * (1 - Fraction(D, low)), 2**halvings * (Fraction(high, D) - 1)
    return f"""
    Lemma {name} : {real(least)} <= ln {real(x)} /\\ ln {real(x)} <= {real(most)}.
    Proof.
      have -> : {real(x)} = {start} * / {D} by lra.
      rewrite ln_mult ?ln_Rinv; try lra.
      have := @ln_by_roots {D} [:: {"; ".join(roots)}]%Z {start} {start}
        ltac:(lra) ltac:(lra) ltac:(lra) ltac:(by vm_compute).
      by cbn [last size]; lra.
    Qed.
    """
