(** * The greedy filling of Theorem E

    filled_greatest, filled_attained    it is the greatest mean within the intervals
    sort_ranks                          the states can always be ranked *)
From CMDP Require Export Guarantee Sums.

Section Filling.
Variables (S : finType) (lo hi v : S -> R).
Let room t := hi t - lo t.
Let over (order : seq S) (f : S -> R) := \big[Rplus/0]_(t <- order) f t.
Let better t u := holds (v t >= v u).

Lemma pour_nothing order : (forall t, 0 <= room t) -> pour room v order 0 = 0.
Proof. by move=> room0; elim: order => //= t rest IH; rewrite Rmin_left // Rminus_0_r IH; ring. Qed.

(** What is poured beats any other way to hand out [left], and each further unit is worth at most c. *)
Lemma pour_beats (extra : S -> R) order c left : (forall t, 0 <= extra t <= room t) ->
  pairwise better order -> (forall t, t \in order -> v t <= c) -> 0 <= left <= over order extra ->
  over order (fun t => extra t * v t) <= pour room v order left + c * (over order extra - left).
Proof.
  move=> fits; rewrite /over; elim: order c left => [|t rest IH] c left.
    by rewrite !big_nil /= => _ _ ?; rewrite (_ : left = 0); lra.
  rewrite !big_cons /= => /andP [/allP first /IH {}IH] /(_ t (mem_head _ _)) top hleft.
  have below u : u \in rest -> v u <= v t by move/first/holdsP; lra.
  have rest0 : 0 <= \big[Rplus/0]_(u <- rest) extra u.
    by apply: (big_ind (Rle 0)) => [|? ?|u _]; [lra | lra | case: (fits u)].
  move: (fits t); rewrite /Rmin; case: Rle_dec => ? ?.
    by have := IH (v t) (left - left) below ltac:(lra); nra.
  by have := IH (v t) (left - room t) below ltac:(lra); nra.
Qed.

Let over_all order f : ranks v order -> over order f = sum f.
Proof. by case=> /(perm_big _) e _; rewrite /over e big_enum. Qed.

Theorem filled_greatest order p : ranks v order -> (forall t, lo t <= p t <= hi t) -> sum p = 1 ->
  mean p v <= filled lo hi v order.
Proof.
  move=> ranked within one; pose extra t := p t - lo t.
  have fits t : 0 <= extra t <= room t by move: (within t); rewrite /extra /room; lra.
  have spare : sum extra = 1 - sum lo by rewrite sumB one.
  have sorted : pairwise better order.
    by rewrite -sorted_pairwise; [case: ranked | move=> t u w /holdsP ? /holdsP ?; apply/holdsP; lra].
  have := @pour_beats extra order (max_over xpredT v) (1 - sum lo) fits sorted (fun t _ => max_over_ge v isT).
  have := sum_ge0 (fun t => (fits t).1); rewrite !over_all // spare /filled -/room => ? /(_ ltac:(lra)).
  rewrite (@sum_ext _ _ (fun t => p t * v t - lo t * v t)) => [|t]; last by rewrite /extra; ring.
  by rewrite sumB /mean; lra.
Qed.

Lemma pour_attained order left : (forall t, 0 <= room t) -> uniq order -> 0 <= left <= over order room ->
  exists extra, [/\ forall t, 0 <= extra t <= room t, over order extra = left
                  & over order (fun t => extra t * v t) = pour room v order left].
Proof.
  move=> room0; rewrite /over; elim: order left => [|t rest IH] left.
    by rewrite big_nil => _ ?; exists (fun=> 0); rewrite !big_nil; split=> [t||] //; [move: (room0 t)|]; lra.
  rewrite big_cons /= => /andP [fresh /IH {}IH] hleft; set x := Rmin left (room t).
  have rest0 : 0 <= \big[Rplus/0]_(u <- rest) room u by apply: (big_ind (Rle 0)) => // *; lra.
  have [|extra [fits all value]] := IH (left - x); first by move: hleft rest0; rewrite /x /Rmin;
      set r := bigop _ _ _; case: Rle_dec; lra.
  have other u : u \in rest -> (u == t) = false by apply: contraTF => /eqP ->.
  exists (fun u => if u == t then x else extra u); rewrite !big_cons eqxx; split.
  - by move=> u; case: eqP => // ->; move: (room0 t); rewrite /x /Rmin; case: Rle_dec; lra.
  - by rewrite (eq_big_seq extra) => [|u /other ->] //; rewrite all; ring.
  - by rewrite -value; congr (_ + _); apply: eq_big_seq => u /other ->.
Qed.

Theorem filled_attained order p : ranks v order -> (forall t, lo t <= p t <= hi t) -> sum p = 1 ->
  exists best, [/\ forall t, lo t <= best t <= hi t, sum best = 1 & mean best v = filled lo hi v order].
Proof.
  move=> ranked within one; have [t|||extra [fits]] := @pour_attained order (1 - sum lo).
  - by move: (within t); rewrite /room; lra.
  - by rewrite (perm_uniq ranked.1) enum_uniq.
  - rewrite over_all // sumB.
    by move: (sum_le (fun t => (within t).1)) (sum_le (fun t => (within t).2)); rewrite one; lra.
  rewrite !over_all // => all value; exists (fun t => lo t + extra t); split.
  - by move=> t; move: (fits t); rewrite /room; lra.
  - by rewrite sumD all; ring.
  - by rewrite /filled -/room -value -sumD; apply: sum_ext => t; ring.
Qed.

Lemma sort_ranks : ranks v (sort better (enum S)).
Proof.
  split; first by rewrite perm_sort.
  by apply: sort_sorted => t u; apply/orP; case: (Rle_lt_dec (v t) (v u)) => ?; [right | left]; apply/holdsP;
      lra.
Qed.
End Filling.

Theorem greedy_filling_holds : greedy_filling.
Proof.
  move=> S lo hi v p order ranked [within one]; split; first exact: filled_greatest.
  by have [best [? ? ?]] := filled_attained ranked within one; exists best.
Qed.
