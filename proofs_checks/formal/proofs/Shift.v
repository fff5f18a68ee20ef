(** * How far rounding and smoothing move a value

    V_shift                  for any change of the rows and the payoffs
    rounding_bound_holds     for the toolkit's rounding *)
From CMDP Require Export Remainders Duality.

Section TotalVariation.
Variables (T : finType) (allowed : T -> bool) (p q W : T -> R) (lo range : R).
Hypotheses (dp : distribution_on allowed p) (dq : distribution_on allowed q).
Hypothesis within : forall t, allowed t -> lo <= W t <= lo + range.

Lemma means_within : Rabs (mean q W - mean p W) <= range.
Proof. by move: (on_range dp within) (on_range dq within) => ? ?; split_Rabs; lra. Qed.

Lemma means_close tau : sum (fun t => Rabs (q t - p t)) <= 2 * tau -> Rabs (mean q W - mean p W) <= tau * range.
Proof.
  move=> close; have [t0 /within ?] := on_ex dp; pose W0 t := W t - (lo + range / 2).
  have -> : mean q W - mean p W = mean q W0 - mean p W0.
    by rewrite !meanB (mean_const _ dq.1) (mean_const _ dp.1); name_atoms; ring.
  have each t : Rabs (q t * W0 t - p t * W0 t) <= range / 2 * Rabs (q t - p t).
    case: (classic (allowed t)) => [/within|no]; first by rewrite /W0 => ?; split_Rabs; nra.
    case: (Req_dec (q t) 0) => [->|/dq.2 //]; case: (Req_dec (p t) 0) => [->|/dp.2 //].
    by split_Rabs; lra.
  have : mean q W0 - mean p W0 <= range / 2 * sum (fun t => Rabs (q t - p t)) /\
         mean p W0 - mean q W0 <= range / 2 * sum (fun t => Rabs (q t - p t)).
    by rewrite -!sumB -sumZ; split; apply: sum_le => t; move: (Rabs (q t - p t)) (each t) => ? ?; split_Rabs; lra.
  by move: (sum _) close => distance ? [? ?]; split_Rabs; nra.
Qed.
End TotalVariation.

(** The sum of g over the last k steps. *)
Definition over_steps (g : nat -> R) (k : nat) := sum (fun j : 'I_k => g j).
Lemma over_steps0 g : over_steps g 0 = 0. Proof. exact: big_ord0. Qed.
Lemma over_stepsS g k : over_steps g k.+1 = over_steps g k + g k. Proof. exact: big_ord_recr. Qed.
Lemma over_steps_le g c k : (forall j, (j < k)%N -> g j <= c) -> over_steps g k <= INR k * c.
Proof. by move=> le; rewrite -{2}(card_ord k) -sum_const; apply: sum_le => j; apply: le. Qed.

Section Shift.
Variables (S A : finType) (M : mdp S A) (f f' : signal S A) (round : (S -> R) -> S -> R).
Variables (alpha c : R) (tau least spread : nat -> R) (pi : policy S A).
Hypotheses (Mwf : well_formed M) (hpi : is_policy M pi) (alpha01 : 0 <= alpha <= 1).
Hypothesis spread01 : forall k, 0 <= spread k <= 1.
Hypothesis moves : forall k s a, (k < horizon M)%N -> available M k s a ->
  let p := transition M k s a in
  [/\ distribution_on (is_state M k) (round p),
      (0 < k)%N -> sum (fun t => Rabs (round p t - p t)) <= 2 * tau k,
      least k <= f k s a <= least k + spread k & Rabs (f' k s a - f k s a) <= c].
Notation changed := (smooth alpha (MDP (horizon M) (available M) (fun k s a => round (transition M k s a)))).

Lemma V_spread k s : (k <= horizon M)%N -> is_state M k s ->
  over_steps least k <= V M pi f k s <= over_steps least k + over_steps spread k.
Proof.
  elim: k s => [|k IH] s hk hs; first by rewrite !over_steps0 /=; lra.
  apply: on_range (hpi hk hs) _ => a ha; have [_ _ range _] := moves hk ha.
  by rewrite !over_stepsS -/(V _ _ _ _); move: (on_range (Mwf hk ha) (fun t => IH t (ltnW hk))); lra.
Qed.

Theorem V_shift k s : (k <= horizon M)%N -> is_state M k s ->
  Rabs (V changed pi f' k s - V M pi f k s)
  <= over_steps (fun j => c + tau j * over_steps spread j) k + alpha * INR k * (INR k - 1) / 2.
Proof.
  elim: k s => [|k IH] s hk hs; first by rewrite over_steps0 /=; split_Rabs; lra.
  apply: on_near (hpi hk hs) _ => a ha; rewrite -!/(V _ _ _ _) over_stepsS S_INR.
  have [rounded close _ payoff_close] := moves hk ha; have row := Mwf hk ha.
  have anywhere := on_uniform (on_ex row); have within t := @V_spread k t (ltnW hk).
  have inherited := on_near (on_mix alpha01 rounded anywhere) (fun t => IH t (ltnW hk)).
  rewrite [X in Rabs (_ - X)]mean_mix in inherited.
  have smoothed := means_within row anywhere within.
  have : Rabs (mean (round (transition M k s a)) (V M pi f k) - mean (transition M k s a) (V M pi f k))
         <= tau k * over_steps spread k.
    case: (posnP k) => [zero|/close]; last exact: (means_close row rounded within).
    by move: (means_within row rounded within); rewrite zero over_steps0; lra.
  have : over_steps spread k <= INR k * 1 by apply: over_steps_le => j _; case: (spread01 j).
  move: inherited smoothed payoff_close; rewrite [transition changed k s a]/=.
  move: (mean _ (V changed _ _ _)) (mean (round _) _) (mean (uniform_on _) _) (mean (transition _ _ _ _) _).
  move: (over_steps spread k) (over_steps _ k) => range before new by_rounding by_smoothing old.
  move: (tau k * range) (f' k s a) (f k s a) => shift y' y inherited smoothed payoff_close short moved.
  have : Rabs ((1 - alpha) * by_rounding + alpha * by_smoothing - old) <= shift + alpha * INR k.
    by clear -alpha01 smoothed short moved; split_Rabs; nra.
  by move=> ?; split_Rabs; lra.
Qed.
End Shift.

Lemma L1_le2 (T : finType) (p q : T -> R) : distribution p -> distribution q ->
  sum (fun t => Rabs (q t - p t)) <= 2 * 1.
Proof.
  move=> [p0 p1] [q0 q1]; apply: (Rle_trans _ (sum (fun t => q t + p t))).
    by apply: sum_le => t; move: (p0 t) (q0 t) => ? ?; split_Rabs; lra.
  by rewrite sumD p1 q1; lra.
Qed.

Theorem rounding_bound_holds : rounding_bound.
Proof.
  move=> S A M f f' Q alpha successors least spread Mwf Q0 alpha01 spread01 shape H rounded pi k s hpi.
  apply: (@V_shift _ _ M f f' (round_distribution Q) alpha (/ (2 * INR Q))
            (fun k => row_shift Q (successors k)) least spread) => // j t a hj ha.
  have [few range close] := shape j t a hj ha; have [dp on] := Mwf j t a hj ha.
  have new := round_distribution_on Q0 dp on; split=> // /few small.
  rewrite /row_shift /Rmin; case: Rle_dec => _; first exact: L1_le2 dp new.1.
  exact: round_distribution_close.
Qed.
