(** * The sweep oracle's walk, in one model

    walk_chain       the values of its policies form a chain
    walk_tail        its last steps depend on the model's last steps alone
    V_switching      a policy between two of its policies is their mixture, in every model
    output_ex        it has an output if the problem is feasible
    output_best      and that is as good as any policy that is within the budget *)
From CMDP Require Export Sweep Chain.

Lemma least_positive (T : finType) (f : T -> R) : exists2 g, 0 < g & forall t, f t < g -> f t <= 0.
Proof.
  suff [g g0 small] : exists2 g, 0 < g & forall t, t \in enum T -> f t < g -> f t <= 0.
    by exists g => // t; apply/small/mem_enum.
  elim: (enum T) => [|u l [g g0 IH]]; first by exists 1 => //; lra.
  case: (Rle_or_lt (f u) 0) => sign; [exists g | exists (Rmin g (f u))] => //; first last.
  - by move=> t; move: (Rmin_l g (f u)) (Rmin_r g (f u)); rewrite inE => ? ? /orP [/eqP ->|/IH]; lra.
  - exact: Rmin_pos.
  - by move=> t; rewrite inE => /orP [/eqP ->|/IH].
Qed.

Lemma walk_tail (S A : finType) (C C' : cmdp S A 1) a0 lambda j k : available C = available C' ->
  (forall l, (l < k)%N -> [/\ transition C l = transition C' l, reward C l = reward C' l & cost C ord0 l = cost C' ord0 l]) ->
  forall l s, (l < k)%N -> walk C a0 lambda j l s = walk C' a0 lambda j l s.
Proof.
  move=> actions same l s hl; have late i : (i <= l)%N -> (i < k)%N by move/leq_ltn_trans; apply.
  suff ends sign : optimal_action (face C lambda) (reward_plus_cost C sign) l s =
                   optimal_action (face C' lambda) (reward_plus_cost C' sign) l s.
    by rewrite /walk /greatest /least /first_optimal !ends.
  apply: optimal_action_tail => i t hi; have [moves rewards costs] := same i (late i hi).
  rewrite /= /reward_plus_cost moves rewards costs; split=> //.
  rewrite (@optimal_action_tail _ _ C C' _ (at_lambda C' lambda)) // => i' t' hi'.
  by rewrite /at_lambda actions; have [-> -> ->] := same i' (late i' (leq_trans hi' hi)).
Qed.

Section Walk.
Variables (S A : finType) (C : cmdp S A 1) (a0 : A).
Implicit Types (d e : nat -> S -> A) (lambda : R).
Notation walk := (walk C a0).
Notation least := (least C a0).
Notation greatest := (greatest C a0).
Notation value d f := (V C (deterministic d) f).
Notation spent pi := (expected C pi (cost C ord0)).

Lemma V_switching (M : mdp S A) lambda j p f k s : V M (switching C a0 lambda j p) f k s =
  (1 - p) * V M (deterministic (walk lambda j)) f k s + p * V M (deterministic (walk lambda j.+1)) f k s.
Proof.
  have same l t : l != (j %/ #|S|)%N -> walk lambda j.+1 l t = walk lambda j l t.
    rewrite /Sweep.walk ltnS leq_eqVlt; case: (_ =P j) => // <-.
    by rewrite divnMDl ?divn_small ?addn0 ?eqxx //; apply: leq_ltn_trans (ltn_ord (enum_rank t)).
  elim: k s => [|k IH] s; first by rewrite /=; ring.
  rewrite !V_det [LHS]/= mean_mix !mean_dirac !(mean_ext _ IH) !meanD !meanZ.
  have [here|/same ->] := eqVneq k (j %/ #|S|)%N; last by name_atoms; ring.
  rewrite (@V_tail _ _ M M f f (deterministic (walk lambda j.+1)) (deterministic (walk lambda j))).
    by name_atoms; ring.
  by move=> l t; rewrite here /deterministic => /ltn_eqF /negbT /same ->.
Qed.

Lemma expected_switching (M : cmdp S A 1) lambda j p f : expected M (switching C a0 lambda j p) f =
  (1 - p) * expected M (deterministic (walk lambda j)) f + p * expected M (deterministic (walk lambda j.+1)) f.
Proof. by rewrite /expected (mean_ext _ (V_switching _ _ _ _ _ _)) meanD !meanZ. Qed.

Lemma walk_done (M : mdp S A) lambda j f k : (k * #|S| <= j)%N ->
  V M (deterministic (walk lambda j)) f k = V M (deterministic (greatest lambda)) f k.
Proof.
  move=> done; apply: V_tail => l s hl; rewrite /deterministic /Sweep.walk ifT //.
  by apply: leq_trans done; apply: leq_trans (leq_mul hl (leqnn _)); rewrite mulSnr ltn_add2l.
Qed.

Lemma first_best (M : mdp S A) f k s : is_state M k.+1 s -> optimal_action M f k s (first_optimal a0 M f k s).
Proof.
  move=> /(best_ex f) [a /holdsP best]; rewrite /first_optimal.
  by case: pickP => [b /holdsP //|/(_ a)]; rewrite best.
Qed.

Lemma face_states lambda k s : is_state (face C lambda) k s = is_state C k s.
Proof.
  case: k => // k; apply/idP/idP => [/existsP [a /holdsP [/state_of //]]|].
  by case/(best_ex (at_lambda C lambda)) => a /holdsP best; apply/existsP; exists a.
Qed.

Lemma end_greedy lambda f : greedy C (at_lambda C lambda) (first_optimal a0 (face C lambda) f).
Proof. by move=> k s _; rewrite -(face_states lambda) => /(first_best f) [/holdsP]. Qed.

Lemma walk_greedy lambda j : greedy C (at_lambda C lambda) (walk lambda j).
Proof. by move=> k s hk hs; rewrite /Sweep.walk; case: ifP => _; apply: end_greedy. Qed.
Arguments end_greedy : clear implicits.
Arguments walk_greedy : clear implicits.

Lemma switching_policy lambda j p : 0 <= p <= 1 -> is_policy C (switching C a0 lambda j p).
Proof. by move=> p01 k s hk hs; apply: on_mix => //; apply: (greedy_policy (walk_greedy _ _)). Qed.

Hypothesis Cvalid : valid C.
Let Cwf := Cvalid.1.

Definition both_totals d k s := value d (reward C) k s + value d (cost C ord0) k s.

(** No policy that is optimal at lambda goes beyond the ends. *)
Lemma end_extreme lambda sign d k s : greedy C (at_lambda C lambda) d -> (k <= horizon C)%N -> is_state C k s ->
  sign * both_totals d k s <= sign * both_totals (first_optimal a0 (face C lambda) (reward_plus_cost C sign)) k s.
Proof.
  move=> G hk; rewrite -(face_states lambda) => hs.
  have totals e : sign * both_totals e k s = V (face C lambda) (deterministic e) (reward_plus_cost C sign) k s.
    rewrite (@V_tail _ _ _ C _ (fun k s a => sign * reward C k s a - - sign * cost C ord0 k s a) _ (deterministic e)).
      by rewrite V_lin /both_totals; ring.
    by move=> j t _; split=> //; apply: functional_extensionality => a; rewrite /reward_plus_cost; ring.
  have face_wf : well_formed (face C lambda).
    by move=> j t a hj /holdsP [/(Cwf hj) [dist on] _]; split=> // u /on; rewrite face_states.
  rewrite !totals [X in _ <= X](greedy_V face_wf) // => [|j t _]; last exact: first_best.
  by apply: V_le_Vopt => //; apply: det_policy => j t hj; rewrite face_states => /(G j t hj) /holdsP.
Qed.

(** At one lambda, whatever raises R + C raises both. *)
Lemma both_rise lambda d e k s : 0 <= lambda <= 1 ->
  greedy C (at_lambda C lambda) d -> greedy C (at_lambda C lambda) e -> (k <= horizon C)%N -> is_state C k s ->
  both_totals d k s <= both_totals e k s ->
  value d (reward C) k s <= value e (reward C) k s /\ value d (cost C ord0) k s <= value e (cost C ord0) k s.
Proof.
  move=> range Gd Ge hk hs; move: (greedy_ge Cwf Gd Ge hk hs) (greedy_ge Cwf Ge Gd hk hs).
  by rewrite /both_totals; name_atoms => ? ? ?; split; nra.
Qed.

Lemma walk_rises lambda j j' k s : (j <= j')%N -> (k <= horizon C)%N -> is_state C k s ->
  both_totals (walk lambda j) k s <= both_totals (walk lambda j') k s.
Proof.
  move=> le; elim: k s => [|k IH] s hk hs; first by right.
  case switched: (k * #|S| + enum_rank s < j')%N.
  - have := end_extreme 1 (walk_greedy lambda j) hk hs; rewrite !Rmult_1_l => /Rle_trans; apply.
    have done := leq_trans (leq_addr _ _) (ltnW switched).
    have here : walk lambda j' k s = greatest lambda k s by rewrite /Sweep.walk switched.
    by rewrite /both_totals !V_det here !(walk_done _ _ _ done); right.
  - have same : walk lambda j' k s = walk lambda j k s.
      by rewrite /Sweep.walk switched ifF //; apply: contraFF switched => /leq_trans; apply.
    have := on_le (Cwf hk (walk_greedy lambda j k s hk hs).1) (fun t => IH t (ltnW hk)).
    by rewrite /both_totals !V_det same !meanD; name_atoms; lra.
Qed.

Theorem walk_chain l1 j1 l2 j2 i : 0 <= l1 <= 1 -> 0 <= l2 <= 1 ->
  below C (signals C i) (walk l1 j1) (walk l2 j2) \/ below C (signals C i) (walk l2 j2) (walk l1 j1).
Proof.
  have each d e : below C (reward C) d e /\ below C (cost C ord0) d e -> below C (signals C i) d e.
    by case=> ? ?; case: i => // i; rewrite (ord1 i).
  have along l j j' : 0 <= l <= 1 -> (j <= j')%N -> below C (signals C i) (walk l j) (walk l j').
    move=> range le; apply: each; split=> k s hk hs;
      by case: (both_rise range (walk_greedy l j) (walk_greedy l j') hk hs (walk_rises l le hk hs)).
  move=> range1 range2; case: (Rtotal_order l1 l2) => [lt|[<-|gt]].
  - by left; apply/each/(lambda_below Cwf range1.1 lt range2.2); apply: walk_greedy.
  - by case: (leqP j1 j2) => [|/ltnW] le; [left | right]; apply: along.
  - by right; apply/each/(lambda_below Cwf range2.1 gt range1.2); apply: walk_greedy.
Qed.

Lemma greedy_best lambda d pi : greedy C (at_lambda C lambda) d -> is_policy C pi ->
  lambda * expected C pi (reward C) - (1 - lambda) * spent pi <=
  lambda * expected C (deterministic d) (reward C) - (1 - lambda) * spent (deterministic d).
Proof.
  move=> G hpi; rewrite -!meanZ -!meanB; apply: on_le Cvalid.2 _ => s hs.
  by rewrite -!V_lin (greedy_V Cwf G) //; apply: V_le_Vopt.
Qed.

Theorem output_best pi other : sweep_output C a0 pi -> is_policy C other -> spent other < budget C ord0 ->
  expected C other (reward C) <= expected C pi (reward C).
Proof.
  move=> [[-> _]|[lambda [j [p [range p01 -> exact]]]]] hother within.
    by move: (greedy_best (end_greedy 1 (reward_plus_cost C 1)) hother); rewrite /Sweep.greatest; lra.
  have : lambda * expected C other (reward C) - (1 - lambda) * spent other <=
         lambda * expected C (switching C a0 lambda j p) (reward C) - (1 - lambda) * spent (switching C a0 lambda j p).
    move: (greedy_best (walk_greedy lambda j) hother) (greedy_best (walk_greedy lambda j.+1) hother).
    rewrite !expected_switching => before after.
    by move: (Rmult_le_compat_l p _ _ p01.1 after) (@Rmult_le_compat_l (1 - p) _ _ ltac:(lra) before); lra.
  rewrite exact; move: within; name_atoms => ? ?; apply: Rnot_lt_le => ?.
  by case: (Rle_or_lt lambda (1 / 2)); nra.
Qed.

(** ** The walk crosses the budget *)
Lemma cost_between_ends lambda d : 0 <= lambda <= 1 -> greedy C (at_lambda C lambda) d ->
  spent (deterministic (least lambda)) <= spent (deterministic d) <= spent (deterministic (greatest lambda)).
Proof.
  move=> range G; split; apply: on_le Cvalid.2 _ => s hs.
  - apply: (both_rise range (end_greedy _ _) G (leqnn _) hs _).2.
    by move: (end_extreme (-1) G (leqnn _) hs); lra.
  - apply: (both_rise range G (end_greedy _ _) (leqnn _) hs _).2.
    by move: (end_extreme 1 G (leqnn _) hs); lra.
Qed.

Lemma crossing lambda : 0 <= lambda <= 1 ->
  spent (deterministic (least lambda)) <= budget C ord0 < spent (deterministic (greatest lambda)) ->
  exists pi, sweep_output C a0 pi.
Proof.
  move=> range [within]; rewrite /expected -(@walk_done _ _ (horizon C * #|S|)%N) // -/(expected _ _ _).
  elim: (horizon C * #|S|)%N => [/Rlt_not_le //|j IH] over.
  case: (Rle_or_lt (spent (deterministic (walk lambda j))) (budget C ord0)) => [under|/IH //].
  have [|p ep] := @quotient (budget C ord0 - spent (deterministic (walk lambda j)))
    (spent (deterministic (walk lambda j.+1)) - spent (deterministic (walk lambda j))); first lra.
  exists (switching C a0 lambda j p); right; exists lambda, j, p.
  by split=> //; [split; nra | rewrite expected_switching; lra].
Qed.

Hypothesis unit : forall i, in_unit_range C (signals C i).

(** What is optimal close to lambda is optimal at lambda. *)
Lemma greedy_nearby lambda : exists2 eta, 0 < eta &
  forall l d, lambda - eta <= l <= lambda + eta -> greedy C (at_lambda C l) d -> greedy C (at_lambda C lambda) d.
Proof.
  have [g g0 small] := least_positive (fun t : triple C => gap C (at_lambda C lambda) t.1.1 t.1.2 t.2).
  have H0 := pos_INR (horizon C); have [|eta eg] := @quotient g (4 * INR (horizon C) + 1); first lra.
  have eta0 : 0 < eta by nra.
  exists eta => // l d close G k s hk /(G k s hk) best; split; first exact: best.1.
  apply/Rle_antisym/gap_ge0/best.1/(small (Ordinal hk, s, d k s))/(near_gap Cwf _ hk best).
  exists (- 2 * eta), (2 * eta); split=> [|j t a hj ha]; first lra.
  by move: (unit None hj ha) (unit (Some ord0) hj ha); rewrite /at_lambda /=; name_atoms => ? ?; split; nra.
Qed.

Theorem output_ex pi0 : feasible C pi0 -> exists pi, sweep_output C a0 pi.
Proof.
  move=> [hpi0 /(_ ord0) within0].
  pose keeps l := 0 <= l <= 1 /\ spent (deterministic (least l)) <= budget C ord0.
  have keeps0 : keeps 0.
    by split; move: (greedy_best (end_greedy 0 (reward_plus_cost C (-1))) hpi0); rewrite /Sweep.least; lra.
  have [|top above lowest] := @lub_ex keeps 0 1 keeps0; first by move=> l [[]].
  have range : 0 <= top <= 1 by split; [apply: above | apply: lowest => l [[]]].
  have [eta eta0 nearby] := greedy_nearby top.
  have within : spent (deterministic (least top)) <= budget C ord0.
    apply: Rnot_lt_le => over; suff : top <= top - eta by lra.
    apply: lowest => l kept; have := above l kept; case: kept => _ ? ?; apply: Rnot_lt_le => ?.
    have /(cost_between_ends range) : greedy C (at_lambda C top) (least l) by apply: nearby (end_greedy _ _); lra.
    by lra.
  case: (Rle_or_lt (spent (deterministic (greatest top))) (budget C ord0)) => [all_within|over].
    exists (deterministic (greatest top)); left; suff one : top = 1 by rewrite -one.
    pose l := Rmin 1 (top + eta); have : l <= top; last by rewrite /l /Rmin; case: Rle_dec; lra.
    have close : top <= l <= top + eta /\ l <= 1 by rewrite /l /Rmin; case: Rle_dec; lra.
    have /(cost_between_ends range) ? : greedy C (at_lambda C top) (least l) by apply: nearby (end_greedy _ _); lra.
    by apply: above; split; lra.
  exact: (crossing range).
Qed.
End Walk.
Arguments walk_greedy {S A} C a0 lambda j k s.
Arguments end_greedy {S A} C a0 lambda f k s.
