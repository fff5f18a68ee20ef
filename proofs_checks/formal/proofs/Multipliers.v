(** * Strong duality

    multipliers       Lagrange multipliers exist under Slater's condition
    strong_duality    an optimal policy is optimal without constraints, at some weight
    plays_best        and after smoothing, it plays only optimal actions *)
From CMDP Require Export Mixtures.

(** K is a convex set, in which [mixed t x y z] says that z is t x + (1 - t) y.
    The constraints g i <= 0 receive their multipliers one at a time. *)
Section Multipliers.
Variables (T : Type) (I : finType) (K : T -> Prop) (mixed : R -> T -> T -> T -> Prop) (g : I -> T -> R) (x0 : T).
Definition affine (f : T -> R) := forall t x y z, mixed t x y z -> f z = t * f x + (1 - t) * f y.
Hypothesis convex : forall t x y, 0 <= t <= 1 -> K x -> K y -> exists2 z, K z & mixed t x y z.
Hypotheses (gaff : forall i, affine (g i)) (K0 : K x0) (slater : forall i, g i x0 < 0).

Lemma multipliers (l : seq I) f : affine f -> (forall x, K x -> (forall i, i \in l -> g i x <= 0) -> f x <= 0) ->
  exists2 mu, (forall i, 0 <= mu i) & forall x, K x -> f x <= mean mu (fun i => g i x).
Proof.
  elim: l f => [|i l IH] f faff h.
    exists (fun _ => 0) => [_|x kx]; first lra.
    by rewrite /mean sumZ Rmult_0_l; apply: h.
  pose K' x := K x /\ forall j, j \in l -> g j x <= 0.
  have {}h x : K' x -> g i x <= 0 -> f x <= 0.
    by case=> kx hl gi; apply: h => // j; rewrite inE => /orP [/eqP ->|/hl].
  pose E r := r = 0 \/ exists x, [/\ K' x, 0 < g i x & f x = r * g i x].
  have ub y : K' y -> g i y < 0 -> forall r, E r -> r <= f y / g i y.
    move=> ky gy r; have : f y = f y / g i y * g i y by field; lra.
    move: (f y / g i y) => q fy [->|[x [kx gx fx]]]; first by move: (h y ky (Rlt_le _ _ gy)); nra.
    have [t et] : exists t, t * (g i x - g i y) = - g i y by exists (- g i y / (g i x - g i y)); field; lra.
    have ht : 0 < t <= 1 by nra.
    have [|z kz mz] := @convex t x y _ kx.1 ky.1; first lra.
    have : f z <= 0.
      apply: h; last by rewrite (gaff i mz); lra.
      by split=> // j hj; rewrite (gaff j mz); move: (kx.2 j hj) (ky.2 j hj); nra.
    have -> : f z = t * g i x * (r - q).
      by rewrite (faff _ _ _ _ mz) fx fy; have := f_equal (Rmult q) et; lra.
    have : 0 < t * g i x by nra.
    nra.
  have k0 : K' x0 by split=> // j _; apply/Rlt_le.
  have [m up least] := @lub_ex E 0 _ (or_introl erefl) (ub _ k0 (slater i)).
  have [||mu mu0 hmu] := IH (fun x => f x - m * g i x).
  - by move=> t x y z mz; rewrite (faff _ _ _ _ mz) (gaff i mz); ring.
  - move=> x kx hl; have k' : K' x by [].
    case: (Rtotal_order (g i x) 0) => [gx|[gx|gx]]; [|by move: (h x k'); rewrite gx; lra|].
    1,2: have e : f x = f x / g i x * g i x by field; lra.
      by move: (least _ (ub _ k' gx)); nra.
    suff : f x / g i x <= m by nra.
    by apply: up; right; exists x.
  exists (fun j => mu j + m * dirac i j) => [j|x /hmu].
    by move: (mu0 j) (up 0 (or_introl erefl)) ((distr_dirac i).1 j); nra.
  suff -> : mean (fun j => mu j + m * dirac i j) (g^~ x) = mean mu (g^~ x) + m * g i x by lra.
  by rewrite -(mean_dirac i (g^~ x)) /mean -sumZ -sumD; apply: sum_ext => j; ring.
Qed.
End Multipliers.

Theorem strong_duality (S A : finType) m (C : cmdp S A m) pi0 pi : valid C ->
  is_policy C pi0 -> (forall i, expected C pi0 (cost C i) < budget C i) -> optimal C pi ->
  exists2 w : option 'I_m -> R, distribution w &
  let f := lagrangian C (w None) (fun i => w (Some i)) in
  forall other, is_policy C other -> expected C other f <= expected C pi f.
Proof.
  move=> Cvalid hpi0 slater [[hpi within] best].
  have [||||mu mu0 bound] := @multipliers _ _ _ _ (fun i p => expected C p (cost C i) - budget C i) _
    (policies_mix Cvalid) _ hpi0 _ (enum 'I_m) (fun p => expected C p (reward C) - expected C pi (reward C)).
  - by move=> i t x y z ->; ring.
  - by move=> i; move: (slater i); lra.
  - by move=> t x y z ->; ring.
  - move=> p hp keeps; apply/Rle_minus/best; split=> // i.
    by apply/Rminus_le/keeps; rewrite mem_enum.
  (* Scale (1, mu) so that it sums to 1. *)
  have size0 := sum_ge0 mu0; have [|z ez] := @quotient 1 (1 + sum mu); first lra.
  have z0 : 0 < z by nra.
  exists (fun j => if j is Some i then z * mu i else z).
    by split=> [[i|]|]; [move: (mu0 i); nra | lra | rewrite sum_option sumZ; lra].
  move=> f p /bound; rewrite !total_lagrangian meanB.
  have scaled q : sum (fun i => z * mu i * expected C q (cost C i)) =
                  z * mean mu (fun i => expected C q (cost C i)).
    by rewrite -sumZ; apply: sum_ext => i; ring.
  have : mean mu (fun i => expected C pi (cost C i)) <= mean mu (budget C) by apply: mean_le_on.
  by rewrite !scaled; change (mean mu [eta budget C]) with (mean mu (budget C)); nra.
Qed.

Section PlaysBest.
Variables (S A : finType) (m : nat) (C : cmdp S A m) (pi : policy S A) (f : signal S A).
Hypotheses (Cvalid : valid C) (hpi : is_policy C pi).
Hypothesis reaches_all : forall k s a t, (k < horizon C)%N -> available C k s a -> is_state C k t ->
  0 < transition C k s a t.
Hypothesis best : forall other, is_policy C other -> expected C other f <= expected C pi f.

Let tight k s := is_state C k s /\ Vopt C f k s <= V C pi f k s.

(** Where pi is optimal, its actions are, and it stays optimal at every next state. *)
Lemma tight_step k s a : (k < horizon C)%N -> tight k.+1 s -> pi k s a <> 0 ->
  optimal_action C f k s a /\ forall t, is_state C k t -> tight k t.
Proof.
  move=> hk [hs le] played; have [dist on] := hpi hk hs; have row := Cvalid.1 k s ^~ hk.
  have below t := @V_le_Vopt _ _ _ Cvalid.1 pi f k t hpi (ltnW hk).
  pose Q b := f k s b + mean (transition C k s b) (V C pi f k).
  have Q_le b : available C k s b -> Q b <= Qopt C f k s b <= Vopt C f k.+1 s.
    by move=> hb; move: (on_le (row b hb) below) (gap_ge0 f hb); rewrite /gap /Q /Qopt; lra.
  have : Vopt C f k.+1 s <= Q a.
    apply: (@mean_tight _ _ Q (fun _ => Vopt C f k.+1 s) a dist) => //; last by rewrite mean_const.
    by move=> b /on /Q_le; lra.
  have ha := on a played; move: (Q_le a ha); rewrite /optimal_action /gap /Q /Qopt => ? ?.
  split=> [|t ht]; split=> //; first lra.
  apply: (mean_tight (row a ha).1); [|lra|by move: (reaches_all hk ha ht); lra].
  by move=> u /(row a ha).2; apply: below.
Qed.

Lemma tight_somewhere (a0 : A) k : (k <= horizon C)%N -> exists s, tight k s.
Proof.
  move=> /subnKC; move: (horizon C - k)%N => before; elim: before k => [|before IH] k.
    rewrite addn0 => ->; have [Cwf [dist on]] := Cvalid; have [s starts] := distr_ex dist.
    exists s; split; first exact: on.
    apply: (mean_tight dist) => //; first by move=> t /on; apply: V_le_Vopt.
    have [d G] := greedy_ex C f a0.
    by rewrite -(on_eq Cvalid.2 (fun t => greedy_V Cwf G (leqnn _))); apply/best/greedy_policy/G.
  rewrite addnS -addSn => e; have hk : (k < horizon C)%N by rewrite -e leq_addr.
  have [s ts] := IH _ e; have [dist on] := hpi hk ts.1; have [a played] := distr_ex dist.
  have [t ht] := on_ex (Cvalid.1 _ _ _ hk (on a played)).
  by exists t; apply: (tight_step hk ts played).2.
Qed.

(** After the first step, a policy that is optimal from the start plays only optimal actions. *)
Theorem plays_best k s a : (k.+1 < horizon C)%N -> is_state C k.+1 s -> pi k s a <> 0 ->
  optimal_action C f k s a.
Proof.
  move=> hk hs; have [t tt] := tight_somewhere a hk; have [b played] := distr_ex (hpi hk tt.1).1.
  by case/(tight_step (ltnW hk) ((tight_step hk tt played).2 s hs)).
Qed.
End PlaysBest.
