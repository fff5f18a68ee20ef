(** * The net lemma

    near_gap       an optimal action has a small gap at a payoff that is near
    net_ex         few weights come near to all
    net_lemma_holds *)
From CMDP Require Export Perturbation Duality Remainders Bernstein.

Section Near.
Variables (S A : finType) (M : mdp S A).
Implicit Types f g : signal S A.
Hypothesis Mwf : well_formed M.

(** On the available triples, g - f lies in an interval that is shorter than eta / H. *)
Definition near eta f g := exists lo hi, INR (horizon M) * (hi - lo) < eta /\
  forall k s a, (k < horizon M)%N -> available M k s a -> lo <= g k s a - f k s a <= hi.

Lemma Qopt_shift f g c :
  (forall k s a, (k < horizon M)%N -> available M k s a -> g k s a - f k s a <= c) ->
  forall k s a, (k < horizon M)%N -> available M k s a -> Qopt M g k s a <= Qopt M f k s a + INR k.+1 * c.
Proof.
  move=> shift; elim/ltn_ind => k IH s a hk ha.
  suff : mean (transition M k s a) (fun t => Vopt M g k t - Vopt M f k t) <= INR k * c.
    by rewrite meanB /Qopt S_INR; move: (shift k s a hk ha); lra.
  apply: on_ub (Mwf hk ha) _ => t; case: k IH hk {ha} => [|k] IH /ltnW hk; first by rewrite /=; lra.
  case/(best_ex g) => b [hb].
  by move: (IH k (leqnn _) t b hk hb) (gap_ge0 f hb); rewrite /gap; lra.
Qed.

Lemma near_gap eta f g k s a :
  near eta f g -> (k < horizon M)%N -> optimal_action M f k s a -> gap M g k s a < eta.
Proof.
  move=> [lo [hi [short within]]] hk [ha gap_a]; have [b [hb gap_b]] := best_ex g (state_of ha).
  have upper : Qopt M g k s b <= Qopt M f k s b + INR k.+1 * hi.
    by apply: Qopt_shift => // j t c hj /(within j t c hj); lra.
  have lower : Qopt M f k s a <= Qopt M g k s a + INR k.+1 * - lo.
    by apply: Qopt_shift => // j t c hj /(within j t c hj); lra.
  by move: gap_a gap_b (gap_ge0 f hb) (within k s a hk ha) (INR_leq hk); rewrite /gap; nra.
Qed.
End Near.

Definition noisy (S A : finType) (M : mdp S A) K v (f : signal S A) (z : {ffun triple M -> 'I_K}) : signal S A :=
  fun k s a => f k s a + noise v z k s a.

Section Weights.
Variables (S A : finType) (m : nat) (C : cmdp S A m).
Implicit Types w : option 'I_m -> R.

(** The reward, or minus a cost. *)
Definition signed (j : option 'I_m) : signal S A :=
  fun k s a => if j is Some i then - cost C i k s a else reward C k s a.

Lemma at_weight_mean w k s a : at_weight C w k s a = mean w (fun j => signed j k s a).
Proof.
  rewrite /mean sum_option /at_weight /lagrangian /=.
  by rewrite [in RHS](@sum_ext _ _ (fun i => -1 * (w (Some i) * cost C i k s a))) ?sumZ => *; name_atoms; ring.
Qed.

(** Because a weight sums to 1, the noise enters the same way at every weight. *)
Lemma at_weight_perturbed K v (z : {ffun triple C -> 'I_K}) w :
  distribution w -> at_weight (perturbed C v z) w = noisy v (at_weight C w) z.
Proof.
  case=> _; rewrite sum_option => one; apply: signal_ext => k s a.
  rewrite /noisy /at_weight /lagrangian /=; set e := noise _ _ _ _ _.
  rewrite (@sum_ext _ _ (fun i => w (Some i) * cost C i k s a - e * w (Some i))) => [|i /=]; last ring.
  by rewrite sumB sumZ; move: one; name_atoms; nra.
Qed.

Lemma near_weights eta K v (z : {ffun triple C -> 'I_K}) w w' :
  (forall i, in_unit_range C (signals C i)) -> INR (horizon C) * sum (fun j => Rabs (w' j - w j)) < eta ->
  near C eta (noisy v (at_weight C w) z) (noisy v (at_weight C w') z).
Proof.
  move=> unit close; pose middle (j : option 'I_m) := if j then - (1 / 2) else 1 / 2.
  pose centre := sum (fun j => (w' j - w j) * middle j).
  pose radius := 1 / 2 * sum (fun j => Rabs (w' j - w j)).
  exists (centre - radius), (centre + radius); split=> [|k s a hk ha]; first by rewrite /radius; lra.
  have -> : noisy v (at_weight C w') z k s a - noisy v (at_weight C w) z k s a =
            sum (fun j => w' j * signed j k s a - w j * signed j k s a).
    by rewrite sumB /noisy !at_weight_mean /mean; lra.
  rewrite /radius -sumZ -sumB -sumD.
  by split; apply: sum_le => j; move: (unit j k s a hk ha) (w j) (w' j);
    rewrite /middle; case: j => [i|] /= ? x y; split_Rabs; nra.
Qed.
End Weights.

(** (m + 1)^m / m! <= e^m. *)
Lemma power_factorial m : (INR m + 1) ^ m <= exp 1 ^ m * INR m`!.
Proof.
  elim: m => [|m IH]; first by rewrite /=; lra.
  rewrite factS mult_INR S_INR; have m0 := pos_INR m; set x := INR m + 1 in IH *.
  have x0 : 0 < x by rewrite /x; lra.
  have : (x + 1) ^ m.+1 <= (x * exp (/ x)) ^ m.+1.
    apply: pow_incr; move: (exp_ineq1_le (/ x)) (Rinv_r x (Rgt_not_eq _ _ x0)); nra.
  rewrite Rpow_mult_distr exp_pow S_INR -/x Rinv_r; last lra.
  have : 0 < x * exp 1 by move: (exp_pos 1); nra.
  by rewrite /=; nra.
Qed.

Lemma binomial_bound N m x : 0 <= x -> INR N <= (INR m + 1) * x -> INR 'C(N, m) <= (exp 1 * x) ^ m.
Proof.
  move=> x0 small; apply: (Rmult_le_reg_r _ _ _ (INR_gt0 (fact_gt0 m))).
  rewrite -mult_INR multE bin_ffact; apply: (Rle_trans _ (INR N ^ m)).
    rewrite -INR_expn; apply: INR_leq; elim: m {small} => // j IH.
    by rewrite ffactnSr expnSr leq_mul // leq_subr.
  apply: Rle_trans (pow_incr _ _ m (conj (pos_INR N) small)) _.
  by rewrite !Rpow_mult_distr; move: (power_factorial m) (pow_le _ m x0); nra.
Qed.

(** The net is the weights whose entries are multiples of 1 / J. *)
Lemma net_ex m H eta : 0 < eta <= H -> exists (net : finType) (point : net -> option 'I_m -> R),
  [/\ forall j, distribution (point j), INR #|net| <= (5 * H / eta) ^ m,
      m = 1%N -> INR #|net| <= H / eta + 2
    & forall w, distribution w -> exists j, H * sum (fun i => Rabs (point j i - w i)) < eta].
Proof.
  move=> range; have [|x ex] := @quotient H eta; first lra.
  have x1 : 1 <= x by nra.
  have m0 := pos_INR m; have [|J' floorJ] := @nat_floor ((INR m + 1) * x / 2); first nra.
  pose J := J'.+1; have eJ : INR J = INR J' + 1 by apply: S_INR.
  have J0 : 0 < INR J by apply: INR_gt0.
  pose B := [set t : m.-tuple 'I_J.+1 | (\sum_(i <- t) i <= J)%N].
  pose part (t : m.-tuple 'I_J.+1) i := / INR J * INR (tnth t i).
  have inB t : t \in B <-> sum (part t) <= 1.
    rewrite inE big_tuple sumZ -INR_sum Rmult_comm; split=> [/INR_leq le|le]; first by apply: div_le; rewrite ?Rmult_1_l.
    apply/leP/INR_le; move: (Rmult_le_compat_r _ _ _ (Rlt_le _ _ J0) le).
    by rewrite Rmult_assoc Rinv_l ?Rmult_1_r ?Rmult_1_l //; lra.
  exists [finType of {t | t \in B}],
         (fun (t : {t | t \in B}) j => if j is Some i then part (sval t) i else 1 - sum (part (sval t))).
  rewrite card_sig (eq_card (B := B)) // card_partial_ord_partitions.
  have -> : H / eta = x by rewrite ex; field; lra.
  have -> : 5 * H / eta = 5 * x by rewrite ex; field; lra.
  split.
  - move=> [t /= /inB le]; split=> [[i|]|]; [|lra|by rewrite sum_option; change [eta part t] with (part t); lra].
    exact/Rmult_le_pos/pos_INR/Rlt_le/Rinv_0_lt_compat.
  - apply: Rle_trans (@binomial_bound _ _ (3 / 2 * x) _ _) _; [lra | rewrite plus_INR; nra |].
    by apply: pow_incr; move: e_bound; nra.
  - by move=> m1; move: floorJ; rewrite m1 bin1 plus_INR eJ /=; lra.
  (* Round w by largest remainders. *)
  move=> w dw; have [units e] := @round_units _ J w isT dw.
  have [[pos one] _] := @round_distribution_on _ J w isT dw predT (fun _ _ => isT).
  have small i : (units (Some i) < J.+1)%N.
    rewrite ltnS; apply/leP/INR_le; move: (sum_term (Some i) pos); rewrite one e.
    by move/(Rmult_le_compat_r _ _ _ (Rlt_le _ _ J0)); rewrite Rmult_assoc Rinv_l; lra.
  pose t := [tuple Ordinal (small i) | i < m].
  have partE i : part t i = round_distribution J w (Some i) by rewrite /part tnth_mktuple e Rmult_comm.
  rewrite sum_option -(sum_ext partE) in one.
  have /inB tB : sum (part t) <= 1 by move: (pos None); lra.
  exists (exist (fun t => t \in B) _ tB); rewrite [sval _]/=.
  rewrite (@sum_ext _ _ (fun j => Rabs (round_distribution J w j - w j))); last first.
    by case=> [i|]; congr (Rabs (_ - _)); [apply: partE | lra].
  have := @round_distribution_close _ J w isT dw _ (max_card _); have := quarter_le #|{: option 'I_m}|.
  move: (_ / INR #|_|) (sum _) => q distance; rewrite card_option card_ord S_INR => quarter close.
  have : distance * INR J <= 2 * q.
    by move: (Rmult_le_compat_r _ _ _ (Rlt_le _ _ J0) close); rewrite !Rmult_assoc Rinv_l; lra.
  move=> le; suff : x * distance < 1 by rewrite ex; nra.
  by apply: (Rmult_lt_reg_r (INR J)) => //; nra.
Qed.

Theorem net_lemma_holds : net_lemma.
Proof.
  move=> H m eta /(net_ex m) [net [point [weights size size1 cover]]].
  exists net, point; split=> // w dw; have [j close] := cover w dw.
  exists j => S A C K v z eH Cwf unit P k s a; rewrite -eH in close *.
  by rewrite !at_weight_perturbed //; apply/(near_gap Cwf)/near_weights.
Qed.
