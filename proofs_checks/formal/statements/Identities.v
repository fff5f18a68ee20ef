(** * Two claims of the paper that are algebra

    This file states:
      lemma_10            the policy difference lemma
      constants_agree     Algorithm 1 and Appendix A define the same constants *)
From CMDP Require Export Theorem1.

(** The values of two policies differ by the total, along the first, of their differences at one
    step. The paper writes V^pi for the later values, which are the second policy's. *)
Definition lemma_10 : Prop :=
  forall (S A : finType) (M : mdp S A) (f : signal S A) (first second : policy S A),
  well_formed M -> is_policy M first -> is_policy M second ->
  let Q k s a := f k s a + mean (transition M k s a) (V M second f k) in
  let difference : signal S A := fun k s a1 => mean (second k s) (fun a2 => Q k s a1 - Q k s a2) in
  forall k s, (k <= horizon M)%N -> is_state M k s ->
  V M first f k s - V M second f k s = V M first difference k s.

(** Algorithm 1's delta_1 and B - B' are Appendix A's delta_1 and eps_3. Its K is the
    2 |Z|^2 |Pi|^2 / delta that Lemma 12 needs, where |Z| = S H A^2 and |Pi| = A^(SH). *)
Definition constants_agree : Prop :=
  forall (S A H : nat) (eps delta zeta : R), (0 < S)%N -> (0 < A)%N -> (0 < H)%N ->
  let eps_3 := zeta * eps / 20 in
  let eps_2 := eps_3 * zeta / (40 * INR H ^ 2) in
  [/\ printed_delta1 S A H eps delta zeta = delta * eps_2 / (16 * INR S ^ 2 * INR A * INR H ^ 3),
      printed_margin eps zeta = eps_3
    & printed_levels S A H delta = 2 * (INR S * INR H * INR A ^ 2) ^ 2 * (INR A ^ (S * H)%N) ^ 2 / delta].
