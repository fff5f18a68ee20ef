(** * The paper's Lemmas 1, 2 and 11

    Their conclusions follow, with no more chance, once the excess is at most 1 at every lambda.

    lemma_1_holds, lemma_2_holds, lemma_11_holds *)
From CMDP Require Export TheoremA.

Section Chain.
Variables (S A : finType) (C : cmdp S A 1).
Implicit Types (d e : nat -> S -> A) (f : signal S A).

Lemma no_ties lambda : ~ ties_somewhere C -> 0 <= lambda <= 1 -> (excess C (at_lambda C lambda) <= 1)%N.
Proof.
  move=> none range; rewrite leqNgt; apply/negP => many; apply: none.
  have sum1 (g : 'I_1 -> R) : sum g = g ord0 by rewrite /sum big_ord_recl big_ord0; ring.
  exists (fun j : option 'I_1 => if j then 1 - lambda else lambda).
    by split=> [[i|] /=|]; rewrite ?sum_option ?sum1 /=; lra.
  by rewrite (@signal_ext _ _ (at_weight _ _) (at_lambda C lambda)) // => k s a; rewrite /at_weight /lagrangian sum1.
Qed.

(** With an excess of 1, the optimal policies can depart from d in only one way. *)
Lemma one_departure f d e e' k s k' s' : (excess C f <= 1)%N -> greedy C f d -> greedy C f e -> greedy C f e' ->
  differ C d e k s -> differ C d e' k' s' -> [/\ k = k', s = s' & e k s = e' k' s'].
Proof.
  move=> + Gd Ge Ge' [hk hs ne] [hk' hs' ne']; rewrite (excess_greedy Gd) => /card_le1_eqP one.
  suff [? ? ?] : (Ordinal hk, s, e k s) = (Ordinal hk', s', e' k' s') by [].
  by apply: one; rewrite inE; apply/andP; (split; first exact/eqP/nesym); apply/holdsP; [apply: Ge' | apply: Ge].
Qed.

Lemma lemma_1_without_ties : ~ ties_somewhere C -> lemma_1_conclusion C.
Proof.
  move=> none lambda /(no_ties none) small; split=> [d1 d2 d3 G1 G2 G3|d e k s k' s' Gd Ge at1 at2]; last first.
    by case: (one_departure small Gd Ge Ge at1 at2).
  have some d e : ~ same_policy C d e -> exists k s, differ C d e k s.
    by move=> no; apply: NNPP => never; apply: no => k s ?; apply: never; exists k, s.
  case: (classic (same_policy C d1 d2)) => [|/some [k2 [s2 at2]]]; first exact: Or31.
  case: (classic (same_policy C d1 d3)) => [|/some [k3 [s3 at3]]]; first exact: Or32.
  apply: Or33 => k s [hk hs ne]; case: (classic (d1 k s = d2 k s)) => [same|ne2].
  - have here : differ C d1 d3 k s by split=> //; rewrite same.
    by case: (one_departure small G1 G2 G3 at2 here) => ek es; rewrite ek es.
  - have here : differ C d1 d2 k s by [].
    by case: (one_departure small G1 G2 G3 here at3) => <- <-.
Qed.

Lemma lemma_11_without_ties : ~ ties_somewhere C -> lemma_11_conclusion C.
Proof.
  move=> none lambda /(no_ties none) small tied k s k' s' here there; have [_ [a0 _]] := here.
  have [d G] := greedy_ex C (at_lambda C lambda) a0.
  have spare j t : tied j t -> exists2 u, u \in unplayed C (at_lambda C lambda) d & nat_of_ord u.1.1 = j /\ u.1.2 = t.
    move=> [hj [a [b [ne best_a best_b]]]]; exists (Ordinal hj, t, if a == d j t then b else a) => //.
    rewrite inE /=; case: (a =P d j t) => [<-|other]; apply/andP; split; try exact/holdsP.
      exact/eqP/nesym.
    exact/eqP.
  have [u in_u [<- <-]] := spare _ _ here; have [u' in_u' [<- <-]] := spare _ _ there.
  by move: small; rewrite (excess_greedy G) => /card_le1_eqP /(_ _ _ in_u in_u') ->.
Qed.

Hypothesis Cwf : well_formed C.

(** Two policies that differ at one (step, state) only are comparable, for any signal. *)
Lemma switch_below f g d e k0 s0 : greedy C g d -> (forall k s, differ C d e k s -> k = k0 /\ s = s0) ->
  V C (deterministic d) f k0.+1 s0 <= V C (deterministic e) f k0.+1 s0 -> below C f d e.
Proof.
  move=> G only there; elim=> [|k IH] s hk hs; first by right.
  case: (classic (d k s = e k s)) => [same|ne]; last by have [-> ->] := only k s (And3 hk hs ne).
  rewrite !V_det -same; apply/Rplus_le_compat_l/(on_le (Cwf hk (G k s hk hs).1)) => t.
  exact/IH/ltnW.
Qed.

Lemma greedy_ge l l' d e k s : greedy C (at_lambda C l) d -> greedy C (at_lambda C l') e ->
  (k <= horizon C)%N -> is_state C k s ->
  l * V C (deterministic e) (reward C) k s - (1 - l) * V C (deterministic e) (cost C ord0) k s <=
  l * V C (deterministic d) (reward C) k s - (1 - l) * V C (deterministic d) (cost C ord0) k s.
Proof.
  move=> Gd Ge hk hs; rewrite -!V_lin (greedy_V Cwf Gd hk hs).
  exact: V_le_Vopt (greedy_policy Ge) hk hs.
Qed.

(** Both the value and the cost rise with lambda. *)
Lemma lambda_below l1 l2 d e : 0 <= l1 -> l1 < l2 -> l2 <= 1 ->
  greedy C (at_lambda C l1) d -> greedy C (at_lambda C l2) e ->
  below C (reward C) d e /\ below C (cost C ord0) d e.
Proof.
  move=> ? ? ? Gd Ge; split=> k s hk hs; move: (greedy_ge Gd Ge hk hs) (greedy_ge Ge Gd hk hs).
  all: move: (V _ _ (reward C) _ _) (V _ _ (cost C _) _ _) (V _ _ (reward C) _ _) (V _ _ (cost C _) _ _).
  all: by move=> re ce rd cd ? ?; apply: (Rmult_le_reg_l (l2 - l1)); nra.
Qed.

Lemma lemma_2_of_lemma_1 : lemma_1_conclusion C -> lemma_2_conclusion C.
Proof.
  move=> lemma1 l1 l2 d e range1 range2 Gd Ge; case: (Rtotal_order l1 l2) => [lt|[same|gt]].
  - by have [] := lambda_below range1.1 lt range2.2 Gd Ge; tauto.
  - suff comparable f : below C f d e \/ below C f e d by [].
    case: (pickP (@predT S)) => [s1 _|none]; last by left=> k s; move: (none s).
    rewrite -same in Ge; have [k0 [s0 only]] : exists k0 s0, forall k s, differ C d e k s -> k = k0 /\ s = s0.
      case: (classic (exists k s, differ C d e k s)) => [[k0 [s0 there]]|never].
        by exists k0, s0 => k s here; apply: (lemma1 _ range1).2 here there.
      by exists 0%N, s1 => k s here; case: never; exists k, s.
    case: (Rle_or_lt (V C (deterministic d) f k0.+1 s0) (V C (deterministic e) f k0.+1 s0)) => [|/Rlt_le] le.
      by left; apply: switch_below Gd only le.
    by right; apply: switch_below Ge _ le => k s [hk hs /nesym ne]; apply: only.
  - by have [] := lambda_below range2.1 gt range1.2 Ge Gd; tauto.
Qed.
End Chain.

(** n <= S A H. *)
Lemma triples_le (S A : finType) (M : mdp S A) : INR #|triples M| <= INR #|S| * INR #|A| * INR (horizon M).
Proof.
  apply: Rle_trans (INR_leq (max_card _)) _.
  by rewrite !card_prod card_ord !mult_INR; lra.
Qed.

Lemma levels_basics (S A : finType) (C : cmdp S A 1) K v delta :
  enough_levels C K v delta -> well_formed C /\ (0 < K)%N.
Proof. by case=> [[]|[[[]]]]. Qed.

Lemma ties_rare (S A : finType) (C : cmdp S A 1) K v delta : 0 < delta -> enough_levels C K v delta ->
  Pr (noise_law C K) (fun z => ties_somewhere (perturbed C v z)) <= delta.
Proof.
  move=> delta0 enough; have [_ K0] := levels_basics enough; have Kpos := INR_gt0 K0.
  have cancel x : x / delta <= INR K -> x <= delta * INR K.
    by move/(Rmult_le_compat_r _ _ _ (Rlt_le _ _ delta0)); rewrite /Rdiv Rmult_assoc Rinv_l; lra.
  case: enough => [[Cwf _ v0 /cancel large]|[ok large]].
  - apply: Rle_trans (second_bound Cwf K0 v0) _; apply: div_le => //; apply: Rle_trans large.
    have -> : (2 * #|S| * horizon C = #|S| * horizon C + #|S| * horizon C)%N by rewrite -mulnA mul2n addnn.
    have whole j : 0 <= INR j <= INR j ^ 2 by case: (posnP j) => [->|/INR_ge1] /=; nra.
    move: (whole (#|A| ^ (#|S| * horizon C))%N) (whole (#|A| ^ 2)%N); rewrite pow_add !INR_expn.
    move: (pairs_le #|triples C|) (pos_INR 'C(#|triples C|, 2)).
    move: (pow_incr _ _ 2 (conj (pos_INR _) (triples_le C))).
    move: (INR 'C(_, _)) (INR #|triples C|) (INR #|A| ^ (_ * _)%N) => pairs n tables ? ? ? ? ?.
    have size0 := pow2_ge_0 (INR #|S| * INR (horizon C)).
    have : pairs <= 2 * INR #|S| ^ 2 * INR (horizon C) ^ 2 * INR #|A| ^ 4 by nra.
    by move=> le; apply: Rmult_le_compat => //; lra.
  - have [/INR_ge1 n1 _] := perturbable_sizes ok; have [_ _ _ v0 small] := ok.
    have {}large : INR #|triples C| ^ 2 * INR (horizon C) / (INR K * v) <= delta * INR K.
      by apply: cancel; apply: Rle_trans large; right; field; lra.
    case: (leqP 2 K) => [K2|/ltnSE/INR_leq K1].
      apply: Rle_trans (one_constraint_bound ok K2) _.
      by rewrite /Rdiv Rinv_mult -Rmult_assoc; apply: div_le.
    (* K = 1 is enough only if delta >= 1. *)
    apply: Rle_trans (Pr_range (distr_noise C K0) _).2 _; rewrite [INR 1]/= in K1.
    suff : 1 <= INR #|triples C| ^ 2 * INR (horizon C) / (INR K * v) by nra.
    have : 1 <= INR #|triples C| ^ 2 by nra.
    by move: (pos_INR (horizon C)) => ? ?; apply: le_div; nra.
Qed.

Theorem lemma_1_holds : lemma_1.
Proof.
  move=> S A C K v delta delta0 enough; have [_ K0] := levels_basics enough.
  by apply: (Pr_unless (distr_noise C K0) (ties_rare delta0 enough)) => z _; apply: lemma_1_without_ties.
Qed.

Theorem lemma_11_holds : lemma_11.
Proof.
  move=> S A C K v delta delta0 enough; have [_ K0] := levels_basics enough.
  by apply: (Pr_unless (distr_noise C K0) (ties_rare delta0 enough)) => z _; apply: lemma_11_without_ties.
Qed.

Theorem lemma_2_holds : lemma_2.
Proof.
  move=> S A C K v delta alpha delta0 enough alpha01; have [Cwf K0] := levels_basics enough.
  have smooth_wf := smooth_well_formed Cwf alpha01.
  have /(lemma_1_holds delta0) likely : enough_levels (with_smoothing C alpha) K v delta.
    by case: enough => [[_ ? ? ?]|[[[_ ?] ? ? ? ?] ?]]; [left | right].
  by apply: Rle_trans likely _; apply: (Pr_sub (distr_noise C K0)) => z; apply: lemma_2_of_lemma_1.
Qed.
