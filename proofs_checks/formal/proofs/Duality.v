(** * Values of policies, backward induction and weak duality

    V_lin, V_sum                    a value is linear in the signal
    V_le_Vopt, greedy_V             backward induction is optimal
    smooth_well_formed              smoothing keeps a model well formed
    weak_duality                    multipliers bound the constrained optimum
    certificate_optimal, certificate_infeasible *)
From CMDP Require Export Model Sums.

Lemma signal_ext (S A : finType) (f g : signal S A) : (forall k s a, f k s a = g k s a) -> f = g.
Proof. by move=> h; do 3 apply: functional_extensionality => ?. Qed.

Section Bellman.
Variables (S A : finType) (M : mdp S A).
Implicit Types (pi : policy S A) (f g : signal S A) (d : nat -> S -> A).

Lemma state_of k s a : available M k s a -> is_state M k.+1 s.
Proof. by move=> h; apply/existsP; exists a. Qed.

Lemma V_ext pi f g k : (forall k s a, f k s a = g k s a) -> V M pi f k = V M pi g k.
Proof. by move/signal_ext => ->. Qed.

Lemma V_lin pi f g x y k s :
  V M pi (fun k s a => x * f k s a - y * g k s a) k s = x * V M pi f k s - y * V M pi g k s.
Proof.
  elim: k s => [|k IH] s /=; first ring.
  rewrite -!meanZ -meanB; apply: mean_ext => a.
  by rewrite (mean_ext _ IH) meanB !meanZ; ring.
Qed.

Lemma V_sum (I : finType) pi (mu : I -> R) (f : I -> signal S A) k s :
  V M pi (fun k s a => sum (fun i => mu i * f i k s a)) k s = sum (fun i => mu i * V M pi (f i) k s).
Proof.
  elim: k s => [|k IH] s /=; first by rewrite sum_eq0 // => *; ring.
  under [RHS]sum_ext do rewrite -meanZ.
  rewrite -mean_sum; apply: mean_ext => a.
  by rewrite (mean_ext _ IH) mean_sum -sumD; apply: sum_ext => i; rewrite meanZ; ring.
Qed.

Lemma V_det d f k s : V M (deterministic d) f k.+1 s =
  f k s (d k s) + mean (transition M k s (d k s)) (V M (deterministic d) f k).
Proof. by rewrite /= mean_dirac. Qed.

Lemma det_policy d : (forall k s, (k < horizon M)%N -> is_state M k.+1 s -> available M k s (d k s)) ->
  is_policy M (deterministic d).
Proof. by move=> h k s hk hs; apply/on_dirac/h. Qed.

Lemma greedy_policy f d : greedy M f d -> is_policy M (deterministic d).
Proof. by move=> G; apply: det_policy => k s hk /(G k s hk) []. Qed.

Lemma gap_ge0 f k s a : available M k s a -> 0 <= gap M f k s a.
Proof. by move/(max_over_ge (Qopt M f k s)); rewrite /gap /Qopt /=; lra. Qed.

Lemma best_ex f k s : is_state M k.+1 s -> exists a, optimal_action M f k s a.
Proof.
  move=> /existsP /(max_over_ex (Qopt M f k s)) [a ha e]; exists a; split=> //.
  by rewrite /gap -e; apply: Rminus_diag_eq.
Qed.

(** [a0] is only what the policy plays where there is no state. *)
Lemma greedy_ex f (a0 : A) : exists d, greedy M f d.
Proof.
  exists (fun k s => odflt a0 [pick a | holds (optimal_action M f k s a)]).
  move=> k s _ /(best_ex f) [a /holdsP best].
  by case: pickP => [b /holdsP //|/(_ a)]; rewrite best.
Qed.

Hypothesis Mwf : well_formed M.

Lemma greedy_V f d k s : greedy M f d -> (k <= horizon M)%N -> is_state M k s ->
  V M (deterministic d) f k s = Vopt M f k s.
Proof.
  move=> G; elim: k s => // k IH s hk hs; have [ha] := G k s hk hs.
  by rewrite V_det (on_eq (Mwf hk ha) (fun t => IH t (ltnW hk))) /gap /Qopt; lra.
Qed.

Theorem V_le_Vopt pi f k s : is_policy M pi -> (k <= horizon M)%N -> is_state M k s ->
  V M pi f k s <= Vopt M f k s.
Proof.
  move=> hpi; elim: k s => [|k IH] s hk hs; first by right.
  apply: on_ub (hpi k s hk hs) _ => a ha; apply: Rle_trans (max_over_ge _ ha).
  by apply/Rplus_le_compat_l/(on_le (Mwf hk ha)) => t; apply/IH/ltnW.
Qed.

(** Payoffs in [lo, hi] give values in [k lo, k hi]. *)
Lemma V_between pi f lo hi k s : is_policy M pi ->
  (forall k s a, (k < horizon M)%N -> available M k s a -> lo <= f k s a <= hi) ->
  (k <= horizon M)%N -> is_state M k s -> INR k * lo <= V M pi f k s <= INR k * hi.
Proof.
  move=> hpi range; elim: k s => [|k IH] s hk hs; first by rewrite /=; lra.
  apply: on_range (hpi k s hk hs) _ => a ha; rewrite -/(V _ _ _ _) S_INR.
  by move: (range k s a hk ha) (on_range (Mwf hk ha) (fun t => IH t (ltnW hk))); lra.
Qed.

(** A value depends only on what the policy does at the states of the steps to go. *)
Lemma V_on_states pi pi' f k s : is_policy M pi ->
  (forall j t, (j < k)%N -> is_state M j.+1 t -> pi' j t = pi j t) ->
  (k <= horizon M)%N -> is_state M k s -> V M pi' f k s = V M pi f k s.
Proof.
  move=> hpi; elim: k s => // k IH s same hk hs; rewrite /= same //.
  apply: on_eq (hpi k s hk hs) _ => a ha; congr Rplus; apply: on_eq (Mwf hk ha) _ => t.
  by apply: IH (ltnW hk) => j u /ltnW; apply: same.
Qed.

Lemma smooth_well_formed alpha : 0 <= alpha <= 1 -> well_formed (smooth alpha M).
Proof.
  move=> alpha01 k s a hk ha; have row := Mwf hk ha.
  exact: on_mix alpha01 row (on_uniform (on_ex row)).
Qed.
End Bellman.
Arguments smooth_well_formed {S A M} Mwf {alpha} _ k s a.

Section Tails.
Variables (S A : finType) (M M' : mdp S A) (f f' : signal S A).

Lemma V_tail (pi pi' : policy S A) k :
  (forall j s, (j < k)%N -> [/\ pi j s = pi' j s, transition M j s = transition M' j s & f j s = f' j s]) ->
  V M pi f k = V M' pi' f' k.
Proof.
  elim: k => // k IH h; apply: functional_extensionality => s /=.
  by have [-> -> ->] := h k s (leqnn _); rewrite IH // => j t /ltnW; apply: h.
Qed.

Lemma Vopt_tail k :
  (forall j s, (j < k)%N ->
     [/\ available M j s = available M' j s, transition M j s = transition M' j s & f j s = f' j s]) ->
  Vopt M f k = Vopt M' f' k.
Proof.
  elim: k => // k IH h; apply: functional_extensionality => s /=.
  by have [-> -> ->] := h k s (leqnn _); rewrite IH // => j t /ltnW; apply: h.
Qed.
End Tails.

Section Certificate.
Variables (S A : finType) (m : nat) (C : cmdp S A m) (mu : 'I_m -> R).

Lemma total_lagrangian pi w0 : expected C pi (lagrangian C w0 mu) =
  w0 * expected C pi (reward C) - sum (fun i => mu i * expected C pi (cost C i)).
Proof.
  rewrite /expected; under [in RHS]sum_ext do rewrite -meanZ.
  rewrite -mean_sum -meanZ -meanB; apply: mean_ext => s.
  rewrite -V_sum -[X in _ - X]Rmult_1_l -V_lin.
  by congr (_ s); apply: V_ext => *; rewrite Rmult_1_l.
Qed.

Hypotheses (Cvalid : valid C) (mu0 : forall i, 0 <= mu i).

Theorem weak_duality w0 pi : feasible C pi -> w0 * expected C pi (reward C) <= dual_bound C w0 mu.
Proof.
  case=> hpi within; rewrite /dual_bound.
  have : expected C pi (lagrangian C w0 mu) <= mean (start C) (Vopt C (lagrangian C w0 mu) (horizon C)).
    by apply: on_le Cvalid.2 _ => s; apply: (V_le_Vopt Cvalid.1).
  have : sum (fun i => mu i * expected C pi (cost C i)) <= sum (fun i => mu i * budget C i).
    by apply: sum_le => i; apply: Rmult_le_compat_l.
  by rewrite total_lagrangian; lra.
Qed.

Theorem certificate_optimal pi :
  feasible C pi -> dual_bound C 1 mu <= expected C pi (reward C) -> optimal C pi.
Proof. by move=> F h; split=> // other /(weak_duality 1); lra. Qed.

Theorem certificate_infeasible : dual_bound C 0 mu < 0 -> infeasible C.
Proof. by move=> h pi /(weak_duality 0); lra. Qed.
End Certificate.
