(** * How a Q value depends on the noise

    Qopt_noise     it holds its own noise once, and otherwise only the noise of later steps
    Qopt_lands     so it falls into an interval of length j v with probability j / K at most *)
From CMDP Require Export Net.

(** An interval of length j v holds at most j of the levels v, 2v, ..., Kv. *)
Lemma levels_within K v lo j : 0 < v ->
  sum (fun x : 'I_K => indicator (lo < v * INR x.+1 <= lo + INR j * v)) <= INR j.
Proof.
  move=> v0; have one l : sum (fun x : 'I_K => indicator (l < v * INR x.+1 <= l + v)) <= 1.
    rewrite -sum_holds; apply/(le_INR _ 1)/leP/card_le1_eqP => x y; rewrite !inE => /holdsP hx /holdsP hy.
    by apply: ord_inj; case: (ltngtP y x) => // /INR_leq; move: hx hy; rewrite !S_INR; nra.
  elim: j => [|j IH]; first by right; apply: sum_eq0 => x; apply: indF; rewrite [INR 0]/=; lra.
  rewrite [X in _ <= X]S_INR; apply: Rle_trans (Rplus_le_compat _ _ _ _ IH (one (lo + INR j * v))).
  by rewrite -sumD; apply: sum_le => x; apply: ind_or; rewrite (S_INR j); lra.
Qed.

Section Noise.
Variables (S A : finType) (M : mdp S A) (K : nat) (v : R).
Implicit Types (z : {ffun triple M -> 'I_K}) (f : signal S A).

Lemma noiseE z (k : 'I_(horizon M)) s a : noise v z k s a = v * INR (z (k, s, a)).+1.
Proof. by rewrite /noise valK. Qed.

Lemma Qopt_noise f z z' (k : 'I_(horizon M)) s a : (forall t : triple M, (t.1.1 < k)%N -> z' t = z t) ->
  Qopt M (noisy v f z') k s a = Qopt M (noisy v f z) k s a - noise v z k s a + noise v z' k s a.
Proof.
  move=> same; rewrite /Qopt (@Vopt_tail _ _ M M (noisy v f z') (noisy v f z)); first by rewrite /noisy; ring.
  move=> j t hj; split=> //; apply: functional_extensionality => b.
  by rewrite /noisy /noise; case: insubP => // i _ e; rewrite same //= e.
Qed.

(** Redrawing the noise of other triples, at this step or an earlier one, leaves a Q value alone. *)
Lemma Qopt_splice f (J : pred (triple M)) z z' (k : 'I_(horizon M)) s a :
  (forall t, J t -> (k <= t.1.1)%N) -> ~~ J (k, s, a) ->
  Qopt M (noisy v f (splice J z z')) k s a = Qopt M (noisy v f z) k s a.
Proof.
  move=> earlier /negbTE other; rewrite (@Qopt_noise f z) => [|t]; last first.
    by rewrite ffunE ltnNge; case: ifP => // /earlier ->.
  suff -> : noise v (splice J z z') k s a = noise v z k s a by ring.
  by rewrite !noiseE ffunE other.
Qed.

Hypotheses (K0 : (0 < K)%N) (v0 : 0 < v).

Lemma noise_range z k s a : 0 <= noise v z k s a <= INR K * v.
Proof.
  rewrite /noise; case: insub => [j|]; last by move: (pos_INR K); nra.
  by move: (INR_leq (ltn_ord (z (j, s, a)))) (pos_INR (z (j, s, a)).+1); set level := INR _.+1; nra.
Qed.

Lemma distr_level : distribution (uniform [finType of 'I_K]).
Proof. by apply: distr_uniform; rewrite card_ord. Qed.
Lemma distr_noise : distribution (noise_law M K).
Proof. by apply: distr_indep => _; apply: distr_level. Qed.

Lemma level_lands (E : 'I_K -> Prop) lo j :
  (forall x, E x -> lo < v * INR x.+1 <= lo + INR j * v) -> Pr (uniform _) E <= INR j / INR K.
Proof.
  move=> inside; apply: Rle_trans (Pr_sub distr_level inside) _.
  rewrite /Pr /mean /uniform sumZ card_ord Rmult_comm.
  exact/Rmult_le_compat_r/levels_within/v0/Rlt_le/Rinv_0_lt_compat/INR_gt0.
Qed.

Lemma Qopt_lands f z (k : 'I_(horizon M)) s a q j :
  Pr (uniform _) (fun x => q - INR j * v < Qopt M (noisy v f (upd z (k, s, a) x)) k s a <= q)
  <= INR j / INR K.
Proof.
  apply: (@level_lands _ (q - INR j * v - Qopt M (noisy v f z) k s a + noise v z k s a)) => x.
  rewrite (@Qopt_noise f z) => [|t]; first by rewrite (noiseE (upd _ _ _)) ffunE eqxx; lra.
  by rewrite ffunE; case: eqP => // ->; rewrite ltnn.
Qed.
End Noise.

(** Whether an action is optimal depends on its own step and the later ones. *)
Lemma optimal_action_tail (S A : finType) (M M' : mdp S A) f f' k s :
  (forall j t, (j <= k)%N ->
     [/\ available M j t = available M' j t, transition M j t = transition M' j t & f j t = f' j t]) ->
  optimal_action M f k s = optimal_action M' f' k s.
Proof.
  move=> same; rewrite /optimal_action /gap /Qopt (@Vopt_tail _ _ M M' f f' k.+1) //.
  rewrite (@Vopt_tail _ _ M M' f f' k) => [|j t /ltnW]; last exact: same.
  by have [-> -> ->] := same k s (leqnn _).
Qed.

Lemma triples_gt0 (S A : finType) m (C : cmdp S A m) : valid C -> (0 < horizon C)%N -> (0 < #|triples C|)%N.
Proof.
  move=> [_ /on_ex [s]] + H0; rewrite -(prednK H0) => /existsP [a ha].
  have last : ((horizon C).-1 < horizon C)%N by rewrite prednK.
  by apply/card_gt0P; exists (Ordinal last, s, a); rewrite inE.
Qed.

Lemma perturbable_sizes (S A : finType) m (C : cmdp S A m) K v :
  perturbable C K v -> (0 < #|triples C|)%N /\ 0 < v <= INR (horizon C).
Proof.
  case=> Cvalid _ /INR_ge1 K1 v0 small; split; last nra.
  by apply: triples_gt0 => //; apply/ltP/INR_lt; rewrite [INR 0]/=; nra.
Qed.
