(** * Occupancy measures

    A policy's totals are linear in its occupancy, and occupancies form a convex set.

    lp_is_the_cmdp_holds, printed_lp_agrees_holds, history_does_not_help_holds
    policies_average, policies_mix     a mixture of policies is as good as one policy *)
From CMDP Require Export Optimum Duality Events.

Section Flows.
Variables (S A : finType) (M : mdp S A).
Implicit Types (d : nat -> S -> A -> R) (x : S -> R) (f : signal S A) (F : signal S A -> R).

Definition dot (u g : S -> A -> R) := sum (fun s => sum (fun a => u s a * g s a)).

(** Where the mass u of step k arrives. *)
Definition arrivals k u t := dot u (fun s a => transition M k s a t).

(** d is an occupancy of the last [steps] steps, which are entered with the mass x. *)
Definition flow steps x d := forall k s, (k < steps)%N ->
  (forall a, 0 <= d k s a /\ (d k s a <> 0 -> available M k s a)) /\
  sum (d k s) = if k.+1 == steps then x s else arrivals k.+1 (d k.+1) s.
Definition gain steps d f := sum (fun k : 'I_steps => dot (d k) (f k)).

(** F takes each signal to its total under some flow. *)
Definition achievable steps x F := exists2 d, flow steps x d & forall f, F f = gain steps d f.

Lemma gain0 d f : gain 0 d f = 0.
Proof. exact: big_ord0. Qed.
Lemma gainS k d f : gain k.+1 d f = dot (d k) (f k) + gain k d f.
Proof. by rewrite /gain [LHS]big_ord_recr Rplus_comm. Qed.

Lemma flow_rest k x d : flow k.+1 x d -> flow k (arrivals k (d k)) d.
Proof.
  move=> fl j s hj; have [signs ->] := fl j s (ltnW hj); split=> //.
  by rewrite eqSS (ltn_eqF hj); case: eqP => // ->.
Qed.

Lemma dot_mean (I : finType) (p : I -> R) u g :
  dot (fun s a => mean p (fun i => u i s a)) g = mean p (fun i => dot (u i) g).
Proof.
  rewrite [RHS]mean_sum; apply: sum_ext => s; rewrite [RHS]mean_sum; apply: sum_ext => a.
  by rewrite Rmult_comm -meanZ; apply: mean_ext => i; ring.
Qed.

(** One step of a policy, from the mass x. *)
Lemma V_step pi f k x (u := fun s a => x s * pi k s a) :
  mean x (V M pi f k.+1) = dot u (f k) + mean (arrivals k u) (V M pi f k).
Proof.
  have dotE g : dot u g = mean x (fun s => mean (pi k s) (g s)).
    by apply: sum_ext => s; rewrite -sumZ; apply: sum_ext => a; rewrite /u; ring.
  rewrite dotE /=; under mean_ext do rewrite meanD mean_sum.
  rewrite meanD mean_sum; congr Rplus; apply: sum_ext => t; rewrite /arrivals dotE Rmult_comm -meanZ.
  by apply: mean_ext => s; rewrite -meanZ; apply: mean_ext => a; ring.
Qed.

(** A policy that plays in proportion to a flow has that flow's totals. *)
Lemma flow_value pi f k x d : flow k x d ->
  (forall j s a, (j < k)%N -> sum (d j s) <> 0 -> pi j s a = d j s a / sum (d j s)) ->
  mean x (V M pi f k) = gain k d f.
Proof.
  elim: k x => [|k IH] x fl share; first by rewrite gain0; apply: sum_eq0 => s /=; ring.
  rewrite gainS -(IH _ (flow_rest fl)) => [|j s a /ltnW]; last exact: share.
  rewrite V_step; suff -> : (fun s a => x s * pi k s a) = d k by [].
  apply: functional_extensionality => s; apply: functional_extensionality => a.
  have [signs] := fl k s (leqnn _); rewrite eqxx => <-.
  case: (Req_dec (sum (d k s)) 0) => [zero|visited]; last by rewrite share //; field.
  by move: (sum_term a (fun b => (signs b).1)) (signs a).1; change [eta d k s] with (d k s); nra.
Qed.

Lemma achievable_mean (I : finType) (p : I -> R) k (x : I -> S -> R) (F : I -> signal S A -> R) :
  (forall i, 0 <= p i) -> (forall i, p i <> 0 -> achievable k (x i) (F i)) ->
  achievable k (fun s => mean p (fun i => x i s)) (fun f => mean p (fun i => F i f)).
Proof.
  move=> p0 each; have /fin_all_exists [d hd] :
      forall i, exists d, p i <> 0 -> flow k (x i) d /\ forall f, F i f = gain k d f.
    by move=> i; case: (Req_dec (p i) 0) => [zero|/each [d]]; [exists (fun _ _ _ => 0) | exists d].
  exists (fun j s a => mean p (fun i => d i j s a)) => [j s hj|f]; last first.
    rewrite /gain; under sum_ext do rewrite dot_mean.
    by rewrite -mean_sum; apply: mean_ext_on => i /hd [_ ->].
  have row i (ne : p i <> 0) := (hd i ne).1 j s hj.
  split=> [a|]; first split.
  - apply: sum_ge0 => i; move: (p0 i).
    by case: (Req_dec (p i) 0) => [->|/row [/(_ a) [? _] _]]; nra.
  - move=> used; apply: NNPP => absent; apply/used/sum_eq0 => i.
    case: (Req_dec (p i) 0) => [->|/row [/(_ a) [_ on] _]]; first ring.
    by case: (Req_dec (d i j s a) 0) => [->|/on //]; ring.
  - rewrite -mean_sum /arrivals dot_mean (mean_ext_on (fun i ne => (row i ne).2)).
    by case: ifP.
Qed.

Lemma achievable_from (allowed : S -> bool) p k (F : S -> signal S A -> R) :
  distribution_on allowed p -> (forall s, allowed s -> achievable k (dirac s) (F s)) ->
  achievable k p (fun f => mean p (fun s => F s f)).
Proof.
  move=> [[p0 _] on] each; have := achievable_mean p0 (fun s ne => each s (on s ne)).
  congr achievable; apply: functional_extensionality => s.
  by rewrite -[RHS](mean_dirac s); apply: sum_ext => t; rewrite /dirac eq_sym Rmult_comm.
Qed.

(** Put one more action in front of a flow. *)
Lemma achievable_step k s a F : available M k s a -> achievable k (transition M k s a) F ->
  achievable k.+1 (dirac s) (fun f => f k s a + F f).
Proof.
  move=> ha [d fl total]; pose u t b := dirac s t * dirac a b.
  have dotE g : dot u g = g s a.
    rewrite -(mean_dirac s (fun t => g t a)); apply: sum_ext => t.
    by rewrite -(mean_dirac a (g t)) -sumZ; apply: sum_ext => b; rewrite /u; ring.
  exists (fun j => if j == k then u else d j) => [j t|f]; last first.
    by rewrite gainS eqxx dotE total; congr Rplus; apply: sum_ext => j; rewrite (ltn_eqF (ltn_ord j)).
  rewrite ltnS leq_eqVlt eqSS; case: eqP => [-> _|_ /(fl j t) [signs ->]]; last first.
    by split=> //; case: eqP => // ->; rewrite /arrivals dotE.
  split=> [b|]; last by rewrite sumZ (distr_dirac a).2; ring.
  by rewrite /u /dirac; do 2 case: eqP => [->|_]; split=> //; lra.
Qed.
End Flows.

Section Occupancy.
Variables (S A : finType) (m : nat) (C : cmdp S A m).
Hypothesis Cvalid : valid C.
Notation H := (horizon C).

Lemma recovered_total d pi f : occupancy C d -> recovers C d pi -> expected C pi f = lp_total C d f.
Proof. by move=> occ [_ share]; apply: (@flow_value _ _ C). Qed.

Lemma recovers_ex d : occupancy C d -> exists pi, recovers C d pi.
Proof.
  move=> occ; exists (fun k s => if holds (sum (d k s) = 0) then uniform_on (available C k s)
                                 else fun a => d k s a / sum (d k s)).
  split=> [k s hk /existsP some|k s a _]; last by case: holdsP.
  case: holdsP => [_|visited]; first exact: on_uniform.
  have [signs _] := occ k s hk; have mass := sum_ge0 (fun a => (signs a).1).
  change [eta d k s] with (d k s) in mass; split; first split.
  - by move=> a; apply: le_div; move: (signs a).1; lra.
  - by under sum_ext do rewrite /Rdiv Rmult_comm; rewrite sumZ Rinv_l.
  - by move=> a used; apply: (signs a).2 => zero; apply: used; rewrite zero; field.
Qed.

Lemma achievable_policy F : achievable C H (start C) F ->
  exists2 pi, is_policy C pi & forall f, expected C pi f = F f.
Proof.
  move=> [d occ total]; have [pi rec] := recovers_ex occ.
  by exists pi => [|f]; [case: rec | rewrite total; apply: recovered_total].
Qed.

Lemma history_achievable pi past k s : is_history_policy C pi -> (k <= H)%N -> is_state C k s ->
  achievable C k (dirac s) (fun f => V_history C pi f past k s).
Proof.
  move=> hpi; elim: k past s => [|k IH] past s hk hs.
    by exists (fun _ _ _ => 0) => // f; rewrite gain0.
  have [dist on] := hpi past k s hk hs.
  have -> : dirac s = fun t => mean (pi past k s) (fun _ => dirac s t).
    by apply: functional_extensionality => t; rewrite mean_const.
  apply: achievable_mean dist.1 _ => a /on ha; apply: achievable_step => //.
  by apply: achievable_from (Cvalid.1 _ _ _ hk ha) _ => t; apply/IH/ltnW.
Qed.

(** A Markov policy's own occupancy, with [before] steps behind it. *)
Fixpoint visits (pi : policy S A) (before : nat) : S -> R :=
  if before is j.+1
  then arrivals C (H - j.+1) (fun s a => visits pi j s * pi (H - j.+1)%N s a)
  else start C.

Lemma visits_on pi j : is_policy C pi -> (j <= H)%N ->
  forall s, 0 <= visits pi j s /\ (visits pi j s <> 0 -> is_state C (H - j) s).
Proof.
  move=> hpi; elim: j => [_ s|j IH hj t].
    by rewrite subn0; split; [apply: Cvalid.2.1.1 | apply: Cvalid.2.2].
  have hk : (H - j.+1 < H)%N by rewrite ltn_subrL (leq_trans _ hj).
  have term s a (u := visits pi j s * pi (H - j.+1)%N s a * transition C (H - j.+1) s a t) :
      0 <= u /\ (~ is_state C (H - j.+1) t -> u = 0).
    have [v0 on] := IH (ltnW hj) s; rewrite -(subnSK hj) in on; rewrite /u.
    case: (Req_dec (visits pi j s) 0) => [->|/on /(hpi _ _ hk) [[pi0 _] pi_on]]; first lra.
    case: (Req_dec (pi (H - j.+1)%N s a) 0) => [->|/pi_on /(Cvalid.1 _ _ _ hk) [[p0 _] p_on]]; first lra.
    split=> [|no]; first by do 2 apply: Rmult_le_pos => //.
    by case: (Req_dec (transition C (H - j.+1) s a t) 0) => [->|/p_on //]; ring.
  split=> [|reached]; first by apply: sum_ge0 => s; apply: sum_ge0 => a; apply: (term s a).1.
  by apply: NNPP => no; apply/reached/sum_eq0 => s; apply: sum_eq0 => a; apply: (term s a).2.
Qed.

Lemma occupancy_ex pi : is_policy C pi -> exists2 d, occupancy C d & recovers C d pi.
Proof.
  move=> hpi; pose x k := visits pi (H - k.+1).
  have row k s : (k < H)%N -> x k s = 0 \/ 0 < x k s /\ distribution_on (available C k s) (pi k s).
    move=> hk; have [[pos|zero] on] := visits_on hpi (leq_subr k.+1 H) s; last by left.
    by right; split=> //; apply: hpi => //; rewrite subKn // in on; apply: on; lra.
  have mass k s : (k < H)%N -> sum (fun a => x k s * pi k s a) = x k s.
    by move=> /(row k s) [->|[_ [[_ one] _]]]; rewrite sumZ ?one; ring.
  exists (fun k s a => x k s * pi k s a) => [k s hk|]; last first.
    by split=> // k s a hk; rewrite mass // => visited; field.
  split=> [a|].
    have [->|[pos [[pi0 _] on]]] := row k s hk; first by split; lra.
    by split=> [|used]; [move: (pi0 a) | apply: on]; nra.
  rewrite mass // /x; case: eqP => [->|/eqP later]; first by rewrite subnn.
  have hk1 : (k.+1 < H)%N by rewrite ltn_neqAle later.
  by rewrite -(subnSK hk1) /= (subnSK hk1) subKn.
Qed.

(** Drawing one of several policies before the run is as good as some single policy. *)
Theorem policies_average (I : finType) (p : I -> R) (pis : I -> policy S A) :
  distribution p -> (forall i, p i <> 0 -> is_policy C (pis i)) ->
  exists2 pi, is_policy C pi & forall f, expected C pi f = mean p (fun i => expected C (pis i) f).
Proof.
  move=> dp each; apply: achievable_policy.
  have -> : start C = fun s => mean p (fun _ => start C s).
    by apply: functional_extensionality => s; rewrite mean_const.
  apply: achievable_mean dp.1 _ => i /each /occupancy_ex [d occ rec].
  by exists d => // f; apply: recovered_total.
Qed.

Definition mixed t pi1 pi2 pi :=
  forall f, expected C pi f = t * expected C pi1 f + (1 - t) * expected C pi2 f.

Corollary policies_mix t pi1 pi2 : 0 <= t <= 1 -> is_policy C pi1 -> is_policy C pi2 ->
  exists2 pi, is_policy C pi & mixed t pi1 pi2 pi.
Proof.
  move=> /distr_coin /(@policies_average _ _ (fun b => if b then pi1 else pi2)) avg h1 h2.
  by case: avg => [[]|pi hpi total] //; exists pi => // f; rewrite total mean_bool.
Qed.

Lemma recovered_feasible d pi : occupancy C d -> recovers C d pi -> feasible C pi <-> lp_feasible C d.
Proof.
  move=> occ rec; have total f := recovered_total f occ rec.
  by split=> -[_ within]; (split=> [|i]; first by case: rec); move: (within i); rewrite total.
Qed.
End Occupancy.

Theorem lp_is_the_cmdp_holds : lp_is_the_cmdp.
Proof.
  move=> S A m C Cvalid; split; first exact: recovers_ex.
  split=> [|d pi occ rec]; first exact: occupancy_ex.
  have total f := recovered_total f occ rec; have same := recovered_feasible occ rec.
  split=> //; split=> -[/same F best]; split=> //.
  - move=> d' F'; have [pi' rec'] := recovers_ex F'.1.
    by rewrite -total -(recovered_total _ F'.1 rec'); apply/best/(recovered_feasible F'.1 rec').
  - move=> pi' F'; have [d' occ' rec'] := occupancy_ex Cvalid F'.1.
    by rewrite total (recovered_total _ occ' rec'); apply/best/(recovered_feasible occ' rec').
Qed.

Lemma occupancy_mass (S A : finType) m (C : cmdp S A m) d k : valid C -> occupancy C d ->
  (k < horizon C)%N -> sum (fun s => sum (d k s)) = 1.
Proof.
  move=> [Cwf [[_ one] _]] occ /subnKC; move: (horizon C - k.+1)%N => before.
  elim: before k => [|before IH] k e; have hk : (k < horizon C)%N by rewrite -e leq_addr.
    by rewrite (sum_ext (fun s => (occ k s hk).2)) -e addn0 eqxx.
  have later : (k.+1 < horizon C)%N by rewrite -e addnS ltnS leq_addr.
  rewrite (sum_ext (fun s => (occ k s hk).2)) (ltn_eqF later) -(IH k.+1); last by rewrite addSnnS.
  rewrite [LHS]sum_swap; apply: sum_ext => s; rewrite [LHS]sum_swap; apply: sum_ext => a; rewrite sumZ.
  case: (Req_dec (d k.+1 s a) 0) => [->|/((occ _ s later).1 a).2 /(Cwf _ _ _ later) [[_ ->] _]]; ring.
Qed.

Lemma sum_only (T : finType) (g : T -> R) t : (forall u, u <> t -> g u = 0) -> sum g = g t.
Proof. by move=> zero; rewrite /sum (bigD1 t) //= big1 => [|u /eqP /zero //]; ring. Qed.

Theorem printed_lp_agrees_holds : printed_lp_agrees.
Proof.
  move=> S A m C d Cvalid; split=> [occ k hk|[first only] printed k s hk].
    have mass := occupancy_mass Cvalid occ hk; have d0 s a := ((occ k s hk).1 a).1.
    split=> // [s a|later s]; last by rewrite (occ k s hk).2 (ltn_eqF later).
    split; [split=> // | exact: ((occ k s hk).1 a).2].
    by rewrite -mass; apply: Rle_trans (sum_term a (d0 s)) (sum_term s (fun t => sum_ge0 (d0 t))).
  have [signs mass flows] := printed k hk; split=> [a|]; first by have [[]] := signs s a.
  case: eqP => [top|/eqP later]; last by apply: flows; rewrite ltn_neqAle later.
  have [[_ one] on] := Cvalid.2.
  have no_start t : t <> first -> start C t = 0 by move=> ne; apply: NNPP => /on /only.
  have no_mass t : t <> first -> sum (d k t) = 0.
    by move=> ne; apply: sum_eq0 => a; apply: NNPP => /(signs t a).2 /state_of; rewrite top => /only.
  case: (s =P first) => [->|ne]; last by rewrite no_start ?no_mass.
  by rewrite -(sum_only no_start) -(sum_only no_mass) one.
Qed.

Theorem history_does_not_help_holds : history_does_not_help.
Proof.
  move=> S A m C pi Cvalid hpi; apply: achievable_policy.
  by apply: achievable_from Cvalid.2 _ => s; apply: history_achievable.
Qed.
