(** * Votes of which some abstain

    The overlap of two distributions, the sum of their minimum, is the least total error of a test.

    err_drop        one more vote helps only after a tie
    err_above_line  so err lies above a line that touches it at a given odd n
    site_overlap    2N samples of a site do no better than n votes, if they hold n on average *)
From CMDP Require Export Ladder Majority.

(** g is a function of an outcome's probabilities under two hypotheses. This sums it over one more sample. *)
Definition one_more (O : finType) (p q : O -> R) (g : R -> R -> R) a b :=
  sum (fun o => g (a * p o) (b * q o)).

Lemma sum_over_samples (O : finType) (p q : O -> R) n g a b :
  sum (fun x => g (a * iid n p x) (b * iid n q x)) = iter n (one_more p q) g a b.
Proof.
  elim: n g => [|n IH] g.
    under sum_ext do rewrite /iid /independent /prod !big_ord0 !Rmult_1_r.
    by rewrite sum_const card_ffun card_ord /=; ring.
  rewrite iterSr -IH sum_last; apply: sum_ext => x; apply: sum_ext => o.
  by rewrite !iid_last !Rmult_assoc.
Qed.

Section Votes.
Variable gamma : R.
Hypothesis hgamma : 0 <= gamma <= 1.
Let r := (1 + gamma) / 2.
Let w := (1 - gamma) / 2.
Let vote := one_more (toss gamma) (toss (- gamma)).

Let vote_eq g a b : vote g a b = g (a * r) (b * w) + g (a * w) (b * r).
Proof. by rewrite /vote /one_more /sum big_bool /r /w /=; congr (g (_ * _) (_ * _) + g (_ * _) (_ * _));
  lra. Qed.

Let toss_mirror n x : iid n (toss (- gamma)) x = w ^ rights x * r ^ (n - rights x).
Proof. by rewrite iid_toss /r /w; congr (_ ^ _ * _ ^ _); lra. Qed.

Lemma err_overlap n : 2 * err n gamma = iter n vote Rmin 1 1.
Proof.
  rewrite -sum_over_samples RIneq.double {1}err_mean err_mirror -sumD; apply: sum_ext => x.
  move: (@majority_best n gamma x 0 hgamma ltac:(lra)) (@majority_best n gamma x 1 hgamma ltac:(lra)).
  have : 0 <= majority_wrong n (rights x) <= 1 by rewrite /majority_wrong; do 2?case: ifP => _; lra.
  by rewrite /Rmin; move: (iid _ _ x) (iid _ _ x) => a b; case: Rle_dec; nra.
Qed.

(** The chance of a tie after n votes. *)
Let tie n := if odd n then 0 else INR 'C(n, n./2) * (r * w) ^ n./2.

Lemma err_drop n : 2 * err n gamma - 2 * err n.+1 gamma = gamma * tie n.
Proof.
  have hw : 0 <= w <= r by rewrite /w /r; lra.
  have lead i j : (i < j)%N -> r ^ i * w ^ j * r <= w ^ i * r ^ j * w.
    by move=> /(pow_exchange hw) /=; lra.
  rewrite !err_overlap iterSr -!sum_over_samples -sumB.
  pose gain j := if (j.*2 == n) then gamma * (r * w) ^ j else 0.
  rewrite (@sum_ext _ _ (fun x : {ffun 'I_n -> bool} => gain (rights x))) => [|x].
    rewrite sum_by_rights /tie /gain; case: ifP => [uneven|even].
      rewrite sum_eq0 => [|j]; first ring.
      by case: eqP => [/(congr1 odd)|_]; [rewrite odd_double uneven | ring].
    have twice : n./2.*2 = n by rewrite -[RHS]odd_double_half even.
    have half : (n./2 < n.+1)%N by rewrite ltnS -{2}twice -addnn leq_addr.
    rewrite /sum (bigD1 (Ordinal half)) //= twice eqxx big1 => [|j]; first ring.
    move=> /eqP other; case: eqP => [e|_]; last ring.
    by case: other; apply/val_inj/double_inj; rewrite /= twice.
  rewrite vote_eq toss_mirror iid_toss -/r -/w !Rmult_1_l /gain.
  move: (rights x) (subnKC (rights_le x)) => i; move: (n - i)%N => j <-; rewrite -addnn eqn_add2l.
  have [a0 b0] : 0 <= r ^ i * w ^ j /\ 0 <= w ^ i * r ^ j by split; apply: Rmult_le_pos; apply: pow_le; lra.
  have one : w = 1 - r by rewrite /w /r; lra.
  case: ltngtP => [less|less|e].
  - move: (lead _ _ less) (pow_exchange hw (ltnW less)) a0 b0; move: (r ^ i * _) (w ^ i * _) => a b *.
    by rewrite !Rmin_left //; nra.
  - move: (lead _ _ less) (pow_exchange hw (ltnW less)) a0 b0;
      rewrite (Rmult_comm (r ^ j)) (Rmult_comm (w ^ j)).
    by move: (r ^ i * _) (w ^ i * _) => a b *; rewrite !Rmin_right //; nra.
  - move: a0; rewrite -e (Rmult_comm (w ^ i)) -Rpow_mult_distr; move: (_ ^ i) => a a0.
    by rewrite (Rmin_left a) ?(Rmin_right (a * r)) ?(Rmin_left (a * w)); rewrite /r /w in hw *; nra.
Qed.

Lemma tie_decreases i j : (i <= j)%N -> 0 <= tie j.*2 <= tie i.*2.
Proof.
  have rw : 0 <= r * w <= 1 / 4 by rewrite /r /w; nra.
  suff step k : 0 <= tie k.+1.*2 <= tie k.*2.
    by move=> /subnK <-; elim: (j - i)%N => [|d]; [move: (step i) | move: (step (d + i)%N)];
        rewrite ?add0n ?addSn; lra.
  rewrite /tie !odd_double !doubleK -tech_pow_Rmult.
  have /INR_leq : ('C(k.+1.*2, k.+1) <= 4 * 'C(k.*2, k))%N.
    rewrite -(leq_pmul2l (ltn0Sn k)) -mul_bin_diag -[X in (X * _ <= _)%N]mul2n -mulnA doubleS [_.-1]/=.
    have := mul_bin_down k.*2.+1 k; rewrite [_.-1]/= -[in (_ - k)%N]addnn -addSn addnK => <-.
    by rewrite -mul2n -!multE; apply/leP; lia.
  rewrite mult_INR [INR 4]/=; move: (pos_INR 'C(k.+1.*2, k.+1)) (pow_le _ k rw.1).
  set c := INR _; set c' := INR _; set t := _ ^ k => ? ? ?; have : 0 <= c * (r * w) <= c' by nra.
  nra.
Qed.

Theorem err_above_line n : odd n -> exists2 slope, 0 <= slope &
  forall j, 2 * err n gamma - slope * (INR j - INR n) <= 2 * err j gamma.
Proof.
  move=> uneven; rewrite -(odd_double_half n) uneven add1n; move: n./2 => {n uneven} p.
  pose slope := gamma * tie p.+1.*2 / 2; have ties := tie_decreases (leq0n p.+1).
  have slope0 : 0 <= slope by rewrite /slope; nra.
  exists slope => //; pose g j := 2 * err j gamma + slope * INR j.
  have even i : g i.+1.*2 = g i.*2.+1 + slope.
    by move: (err_drop i.*2.+1); rewrite /g doubleS (S_INR _.+1) /tie oddS odd_double /=; lra.
  have next i : g i.*2.+1 = g i.*2 + slope - gamma * tie i.*2 by move: (err_drop i.*2); rewrite /g S_INR; lra.
  have least i : g p.*2.+1 <= g i.*2.+1.
    case: (leqP p i) => [/subnK <-|/ltnW /subnK].
      elim: (i - p)%N => [|d]; first by rewrite add0n; lra.
      have := @tie_decreases p.+1 (d + p).+1 (leq_addl _ _).
      by rewrite addSn (next _.+1) even /slope; nra.
    move: (p - i)%N => d; elim: d i => [i <-|d IH i]; first by rewrite add0n; lra.
    rewrite addSnnS => e; have := @tie_decreases i.+1 p.+1 ltac:(by rewrite -e leqW // leq_addl).
    by move: (IH _ e); rewrite (next i.+1) even /slope; nra.
  move=> j; suff : g p.*2.+1 <= g j by rewrite /g; lra.
  rewrite -(odd_double_half j); case: (odd j); first exact: least.
  rewrite add0n; case: j./2 => [|i]; last by rewrite even; move: (least i); lra.
  by move: (least 0%N); rewrite (next 0%N) /slope; nra.
Qed.

(** ** Samples that vote with probability q *)

Variable q : R.
Hypothesis hq : 0 <= q <= 1.
Let homogeneous g := forall c a b, 0 <= c -> g (a * c) (b * c) = c * g a b.
Let sample is_right := one_more (site_law q gamma is_right) (site_law q gamma (~~ is_right)).

Let homogeneous_more (O : finType) (p p' : O -> R) g : homogeneous g -> homogeneous (one_more p p' g).
Proof. by move=> hg c a b c0; rewrite -sumZ; apply: sum_ext => o; rewrite -hg //; congr g; ring. Qed.

Let sample_eq is_right g a b : homogeneous g -> sample is_right g a b = (1 - q) * g a b + q * vote g a b.
Proof.
  move=> hg; rewrite vote_eq Rmult_plus_distr_l -!hg; try lra.
  rewrite /sample /one_more sum_option /sum big_bool; congr (_ + _).
  by case: is_right; [rewrite [RHS]Rplus_comm|]; congr (g _ _ + g _ _); rewrite /= /r /w; lra.
Qed.

(** Whatever samples there are, [g] is a mean of j votes' overlaps, where j has the mean [votes]. *)
Let mixes_votes g votes := homogeneous g /\ exists (T : finType) (p : T -> R) (count : T -> nat),
  [/\ distribution p, mean p (fun t => INR (count t)) = votes
    & forall a b, g a b = mean p (fun t => iter (count t) vote Rmin a b)].

Let mixes_more is_right n g votes : mixes_votes g votes ->
  mixes_votes (iter n (sample is_right) g) (votes + INR n * q).
Proof.
  move=> start; elim: n => [|n [hg [T [p [count [dp total same]]]]]]; first by rewrite Rmult_0_l Rplus_0_r.
  split; first exact: homogeneous_more.
  exists [finType of bool * T], (both (coin q) p), (fun u : bool * T => u.1 + count u.2)%N.
  split=> [||a b]; first exact: distr_both (distr_coin hq) dp.
    rewrite mean_both mean_bool S_INR [mean p _](mean_ext _ (fun t => S_INR (count t))).
    by rewrite meanD (mean_const _ dp) /= total; ring.
  rewrite iterS sample_eq // vote_eq !same -meanD mean_both mean_bool Rplus_comm; congr (_ * _ + _).
  by apply: mean_ext => t; rewrite -vote_eq.
Qed.

Theorem site_overlap n N : odd n -> 2 * INR N * q <= INR n ->
  let right := iid N (site_law q gamma true) in let wrong := iid N (site_law q gamma false) in
  2 * err n gamma <= sum (fun x => sum (fun y => Rmin (right x * wrong y) (wrong x * right y))).
Proof.
  move=> /err_above_line [slope slope0 line] few right wrong.
  have none : mixes_votes Rmin 0.
    split=> [c a b c0|]; first by rewrite /Rmin; do 2 case: Rle_dec; nra.
    by exists [finType of unit], (dirac tt), (fun=> 0%N); split=> [||a b]; rewrite ?mean_dirac //;
        apply: distr_dirac.
  have [_ [T [p [count [dp total /(_ 1 1) same]]]]] := mixes_more true N (mixes_more false N none).
  under sum_ext => x do rewrite sum_over_samples -[right x]Rmult_1_l -[wrong x]Rmult_1_l.
  rewrite sum_over_samples [X in _ <= X]same; under mean_ext do rewrite -err_overlap.
  apply: Rle_trans (mean_le dp (fun t => line (count t))).
  by rewrite meanB (meanZ _ slope) meanB !(mean_const _ dp) total; nra.
Qed.
End Votes.

(** Neyman and Pearson, where the two hypotheses differ at two coordinates. *)
Lemma two_coordinates (I X : finType) (p q : I -> X -> R) i j test :
  (forall k, distribution (p k)) -> (forall k, distribution (q k)) -> j != i ->
  (forall k, k != i -> k != j -> q k = p k) -> (forall w, 0 <= test w <= 1) ->
  sum (fun x => sum (fun y => Rmin (p i x * p j y) (q i x * q j y)))
  <= mean (independent p) test + mean (independent q) (fun w => 1 - test w).
Proof.
  move=> dp dq ne same range; pose best x y := if Rle_dec (p i x * p j y) (q i x * q j y) then 1 else 0.
  have pair (d : I -> X -> R) g : (forall k, distribution (d k)) ->
      mean (independent d) (fun w => g (w i) (w j)) = sum (fun x => sum (fun y => d i x * d j y * g x y)).
    move=> dd; rewrite (resample dd i); under mean_ext do under mean_ext do rewrite !ffunE eqxx (negbTE ne).
    rewrite (marginal dd j (fun y => mean (d i) (g^~ y))) mean_swap; apply: sum_ext => x.
    by rewrite -sumZ; apply: sum_ext => y; ring.
  apply: (Rle_trans _ (mean (independent p) (fun w => best (w i) (w j))
                       + mean (independent q) (fun w => 1 - best (w i) (w j)))).
    rewrite (pair p best) // (pair q (fun x y => 1 - best x y)) // -sumD; apply: sum_le => x.
    by rewrite -sumD; apply: sum_le => y; rewrite /best /Rmin; case: Rle_dec => /=; lra.
  rewrite -!sumD; apply: sum_le => w; pose others (d : I -> X -> R) :=
      \big[Rmult/1]_(k | (k != i) && (k != j)) d k (w k).
  have split d : independent d w = d i (w i) * d j (w j) * others d.
    by rewrite /independent /prod (bigD1 i) // (bigD1 j) //= Rmult_assoc.
  rewrite !split (_ : others q = others p); last by apply: eq_bigr => k /andP [? ?]; rewrite same.
  have : 0 <= others p by apply: bigprod_ge0 => k; apply: (dp k).1.
  rewrite /best; move: (p i _ * _) (q i _ * _) (range w) => a b ht o0; case: Rle_dec => /= ?.
    by have : 0 <= (b - a) * (1 - test w); nra.
  by have : 0 <= (a - b) * test w; nra.
Qed.
