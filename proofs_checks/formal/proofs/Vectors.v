(** * Exact vectors, with no gcd

    A vector is a list of integers times one positive fraction, which is never reduced.

    common       two fractions as integer multiples of one unit
    lookup       an entry of a list, in logarithmic time
    weighted     the mean under a list of chances, and [is_distribution] to check such a list
    smoothed     gamma ((1 - alpha) v + alpha mean(v)) *)
From Coq Require Import QArith Qreals FMapPositive.
From Bignums Require Import BigQ.
From CMDP Require Export Certificates Sums.
Close Scope Q_scope.
Close Scope bigQ_scope.
Open Scope R_scope.

(** ** Integers and fractions *)

Lemma integer0 : integer 0 = 0. Proof. by []. Qed.
Lemma integer1 : integer 1 = 1. Proof. by []. Qed.
Lemma integerD x y : integer (BigZ.add x y) = integer x + integer y.
Proof. by rewrite /integer BigZ.spec_add plus_IZR. Qed.
Lemma integerB x y : integer (BigZ.sub x y) = integer x - integer y.
Proof. by rewrite /integer BigZ.spec_sub minus_IZR. Qed.
Lemma integerM x y : integer (BigZ.mul x y) = integer x * integer y.
Proof. by rewrite /integer BigZ.spec_mul mult_IZR. Qed.
Lemma integerN x : integer (BigZ.opp x) = - integer x.
Proof. by rewrite /integer BigZ.spec_opp opp_IZR. Qed.
Lemma integer_max x y : integer x <= integer (BigZ.max x y) /\ integer y <= integer (BigZ.max x y).
Proof. by rewrite /integer BigZ.spec_max; split; apply: IZR_le; lia. Qed.
Lemma integer_leP x y : reflect (integer x <= integer y) (BigZ.leb x y).
Proof. by rewrite BigZ.spec_leb; apply: (iffP (Z.leb_spec0 _ _)) => [/IZR_le|/le_IZR]. Qed.
Lemma integer_eqP x y : reflect (integer x = integer y) (BigZ.eqb x y).
Proof. by rewrite BigZ.spec_eqb /integer; apply: (iffP (Z.eqb_spec _ _)) => [->|/eq_IZR]. Qed.

Lemma fractionZ z : fraction (BigQ.Qz z) = integer z.
Proof. by rewrite /fraction /Q2R /= Rinv_1 Rmult_1_r. Qed.
Lemma fraction0 : fraction 0 = 0. Proof. exact: fractionZ. Qed.
Lemma fraction1 : fraction 1 = 1. Proof. exact: fractionZ. Qed.
Lemma fractionQ p q : fraction (BigQ.Qq p q) = integer p / integer (BigZ.Pos q).
Proof.
  rewrite /fraction /integer /BigQ.to_Q BigN.spec_eqb BigN.spec_0 [BigZ.to_Z (BigZ.Pos _)]/=.
  case: Z.eqb_spec => [->|ne]; first by rewrite /Q2R /Rdiv Rinv_0 /=; ring.
  by rewrite /Q2R /= Z2Pos.id //; move: (BigN.spec_pos q); lia.
Qed.
Lemma fractionD x y : fraction (BigQ.add x y) = fraction x + fraction y.
Proof. by rewrite /fraction (Qeq_eqR _ _ (BigQ.spec_add x y)) Q2R_plus. Qed.
Lemma fractionB x y : fraction (BigQ.sub x y) = fraction x - fraction y.
Proof. by rewrite /fraction (Qeq_eqR _ _ (BigQ.spec_sub x y)) Q2R_minus. Qed.
Lemma fractionM x y : fraction (BigQ.mul x y) = fraction x * fraction y.
Proof. by rewrite /fraction (Qeq_eqR _ _ (BigQ.spec_mul x y)) Q2R_mult. Qed.
Lemma fractionN x : fraction (BigQ.opp x) = - fraction x.
Proof. by rewrite /fraction (Qeq_eqR _ _ (BigQ.spec_opp x)) Q2R_opp. Qed.

Definition at_most (x y : bigQ) : bool := if BigQ.compare x y is Gt then false else true.
Definition equal (x y : bigQ) : bool := if BigQ.compare x y is Eq then true else false.
Lemma at_mostP x y : reflect (fraction x <= fraction y) (at_most x y).
Proof.
  rewrite /at_most BigQ.spec_compare /fraction.
  by apply: (iffP idP); case: Qcompare_spec => [/Qeq_eqR|/Qlt_Rlt|/Qlt_Rlt] //; lra.
Qed.
Lemma equalP x y : equal x y -> fraction x = fraction y.
Proof. by rewrite /equal BigQ.spec_compare; case: Qcompare_spec => // /Qeq_eqR. Qed.

Definition times (x : bigQ) (z : bigZ) : bigQ := BigQ.mul x (BigQ.Qz z).
Lemma timesE x z : fraction (times x z) = fraction x * integer z.
Proof. by rewrite fractionM fractionZ. Qed.

(** A numerator and a positive denominator. That of 0 is 1, so that it adds no digits. *)
Definition parts (x : bigQ) : bigZ * bigN :=
  match x with
  | BigQ.Qz p => (p, 1%bigN)
  | BigQ.Qq p q => if BigZ.eqb p 0 || BigZ.leb (BigZ.Pos q) 0 then (0%bigZ, 1%bigN) else (p, q)
  end.

Lemma partsE x : 0 < integer (BigZ.Pos (parts x).2) /\
  fraction x = integer (parts x).1 / integer (BigZ.Pos (parts x).2).
Proof.
  have one : integer (BigZ.Pos 1) = 1 by [].
  case: x => [p|p q]; rewrite /parts; first by rewrite fractionZ one [_.1]/=; lra.
  have q0 : 0 <= integer (BigZ.Pos q) by apply/IZR_le/BigN.spec_pos.
  rewrite fractionQ; case: integer_eqP => [->|_]; first by rewrite one integer0; lra.
  case: integer_leP; rewrite integer0 => sign; last by split=> //=; lra.
  by rewrite one (Rle_antisym _ _ sign q0) /Rdiv Rinv_0; lra.
Qed.

(** The unit is 1 over y's denominator if x's divides that, and else 1 over their product. *)
Definition common (x y : bigQ) : bigQ * bigZ * bigZ :=
  let (a, b) := parts x in
  let (c, d) := parts y in
  let ratio := BigZ.Pos (BigN.div d b) in
  if BigZ.eqb (BigZ.mul ratio (BigZ.Pos b)) (BigZ.Pos d)
  then (BigQ.Qq 1 d, BigZ.mul a ratio, c)
  else (BigQ.Qq 1 (BigN.mul b d), BigZ.mul a (BigZ.Pos d), BigZ.mul c (BigZ.Pos b)).

Variant common_spec (x y : bigQ) : bigQ * bigZ * bigZ -> Prop :=
  CommonSpec u X Y of 0 < fraction u & fraction x = fraction u * integer X &
    fraction y = fraction u * integer Y : common_spec x y (u, X, Y).

Lemma commonP x y : common_spec x y (common x y).
Proof.
  rewrite /common; case: (parts x) (parts y) (partsE x) (partsE y) => [a b] [c d] [b0 ex] [d0 ey].
  cbn [fst snd] in b0, ex, d0, ey; move: (BigZ.Pos (BigN.div d b)) => ratio.
  case: integer_eqP => [|_].
    rewrite integerM => divides; split; rewrite ?ex ?ey fractionQ integer1 ?integerM.
    - by apply: Rdiv_lt_0_compat; lra.
    - by rewrite -divides; field; nra.
    - by field; lra.
  have product : integer (BigZ.Pos (BigN.mul b d)) = integer (BigZ.Pos b) * integer (BigZ.Pos d).
    by rewrite -integerM.
  split; rewrite ?ex ?ey fractionQ integer1 product ?integerM; try by field; lra.
  by apply: Rdiv_lt_0_compat; nra.
Qed.

(** ** Lists *)

Definition add_up (T : Type) (l : seq T) (f : T -> bigZ) : bigZ := foldr (fun t => BigZ.add (f t)) 0%bigZ l.

Lemma add_upE (T : Type) (l : seq T) f : integer (add_up l f) = \big[Rplus/0]_(t <- l) integer (f t).
Proof. by elim: l => [|t l IH]; rewrite ?big_nil // big_cons -IH -integerD. Qed.

Fixpoint tree_from (first : N) (l : seq bigZ) : PositiveMap.t bigZ :=
  if l is x :: l then PositiveMap.add (N.succ_pos first) x (tree_from (N.succ first) l)
  else PositiveMap.empty _.
Definition lookup (l : seq bigZ) : N -> bigZ :=
  let tree := tree_from N0 l in fun i => odflt 0%bigZ (PositiveMap.find (N.succ_pos i) tree).

Lemma lookupE l i : lookup l (N.of_nat i) = nth 0%bigZ l i.
Proof.
  rewrite /lookup -[N.of_nat i]/(N.add N0 (N.of_nat i)).
  elim: l N0 i => [|x l IH] first i /=; first by rewrite PositiveMap.gempty nth_nil.
  case: i => [|i]; first by rewrite N.add_0_r PositiveMap.gss.
  rewrite PositiveMap.gso; last by move/(congr1 N.pos); rewrite !N.succ_pos_spec; lia.
  by rewrite [RHS]/= -(IH (N.succ first)); congr (odflt _ (PositiveMap.find (N.succ_pos _) _)); lia.
Qed.

(** ** Distributions *)

Definition weighted (chances : seq chance) (f : N -> bigZ) : bigZ :=
  add_up chances (fun c => BigZ.mul (weight c) (f (outcome c))).

(** The chances are those of a distribution on {0, ..., n - 1}. *)
Definition is_distribution (n : N) (unit : bigQ) (chances : seq chance) : bool :=
  [&& all (fun c => N.ltb (outcome c) n && BigZ.leb 0 (weight c)) chances,
      at_most 0 unit & equal (times unit (add_up chances weight)) 1].

Section Distribution.
Variables (n size : nat) (unit : bigQ) (chances : seq chance).
Hypotheses (ok : is_distribution (N.of_nat n) unit chances) (fits : (n <= size)%nat).
Let p (t : 'I_size) := probability unit chances t.

Let each_chance (P : R -> R -> Prop) (f g : chance -> R) : P 0 0 ->
  (forall c x y, (N.to_nat (outcome c) < n)%nat -> 0 <= integer (weight c) -> P x y -> P (f c + x) (g c + y)) ->
  P (\big[Rplus/0]_(c <- chances) f c) (\big[Rplus/0]_(c <- chances) g c).
Proof.
  move=> P0 step; case/andP: ok => + _; elim: (chances) => [|c l IH]; rewrite ?big_nil // !big_cons.
  case/andP=> /andP[/N.ltb_lt below /integer_leP sign] /IH; apply: step => //.
  by apply/ltP; lia.
Qed.

Lemma weightedE (f : N -> bigZ) :
  mean p (fun t => integer (f (N.of_nat t))) = fraction unit * integer (weighted chances f).
Proof.
  rewrite /mean /sum /p /probability; under eq_bigr do rewrite big_distrl.
  rewrite exchange_big add_upE big_distrr; apply: (each_chance (P := eq)) => // c x y below _ ->.
  congr Rplus; rewrite (bigD1 (Ordinal (leq_trans below fits))) //= eqxx big1.
    by rewrite Nnat.N2Nat.id integerM; ring.
  by move=> t; rewrite -val_eqE eq_sym /= => /negbTE ->; ring.
Qed.

Lemma is_distributionP : distribution_on (fun t : 'I_size => (t < n)%nat) p.
Proof.
  case/and3P: (ok) => _ /at_mostP + /equalP; rewrite fraction0 fraction1 timesE => unit0 whole.
  split; first split.
  - move=> t; apply: (each_chance (P := fun _ y => 0 <= y) (f := fun _ => 0)); first lra.
    by move=> c _ y _; case: ifP; nra.
  - rewrite (@sum_ext _ _ (fun t => p t * integer 1)) => [|t]; last by rewrite integer1; ring.
    rewrite [LHS](weightedE (fun _ => 1%bigZ)) -[RHS]whole !add_upE; congr Rmult.
    by apply: eq_bigr => c _; rewrite integerM integer1; ring.
  - move=> t; apply: (each_chance (P := fun _ y => y <> 0 -> (t < n)%nat) (f := fun _ => 0)) => //.
    by move=> c _ y below _; case: eqP => [<- //|_]; rewrite Rplus_0_l.
Qed.
End Distribution.

(** ** Vectors *)

Record vector := Vector { scale : bigQ; entries : seq bigZ }.
Definition entry (v : vector) (i : nat) : R := fraction (scale v) * integer (nth 0%bigZ (entries v) i).

Definition mean_of (unit : bigQ) (chances : seq chance) (v : vector) : bigQ :=
  times (BigQ.mul unit (scale v)) (weighted chances (lookup (entries v))).

Lemma mean_ofE n size unit chances v : is_distribution (N.of_nat n) unit chances -> (n <= size)%nat ->
  fraction (mean_of unit chances v) = mean (fun t : 'I_size => probability unit chances t) (fun t => entry v t).
Proof.
  move=> ok fits; rewrite timesE fractionM /entry meanZ.
  under mean_ext do rewrite -lookupE.
  by rewrite (weightedE ok fits); ring.
Qed.

(** Smoothing the values in this way is the same as smoothing every row. *)
Definition smoothed (gamma alpha : bigQ) (v : vector) : vector :=
  let share := BigQ.Qq 1 (BigN.of_N (N.of_nat (size (entries v)))) in
  let: (u, kept, spread) := common (BigQ.mul gamma (BigQ.sub 1 alpha)) (BigQ.mul gamma (BigQ.mul alpha share)) in
  let even := BigZ.mul spread (add_up (entries v) id) in
  Vector (BigQ.mul u (scale v)) [seq BigZ.add (BigZ.mul kept x) even | x <- entries v].

Lemma smoothedE gamma alpha v n i : size (entries v) = n -> (i < n)%nat -> entry (smoothed gamma alpha v) i =
  fraction gamma * ((1 - fraction alpha) * entry v i + fraction alpha * (sum (fun t : 'I_n => entry v t) / INR n)).
Proof.
  move=> <- below; rewrite /smoothed; case: commonP => u kept spread _.
  rewrite !fractionM fractionB fractionQ fraction1 integer1.
  have -> j : integer (BigZ.Pos (BigN.of_N (N.of_nat j))) = INR j.
    by rewrite /integer /BigZ.to_Z BigN.spec_of_N nat_N_Z INR_IZR_INZ.
  rewrite /entry sumZ; cbn [scale entries]; rewrite (nth_map 0%bigZ) // fractionM integerD !integerM.
  rewrite add_upE (big_nth 0%bigZ) big_mkord -/(sum _).
  move: (sum _) (integer (nth _ _ _)) (fraction (scale v)) => total x c keptE spreadE.
  transitivity (c * x * (fraction u * integer kept) + c * total * (fraction u * integer spread)); first ring.
  by rewrite -keptE -spreadE /Rdiv; ring.
Qed.

(** Each of the first n entries of v is at most that of w. *)
Definition entries_at_most (n : nat) (v w : vector) : bool :=
  let: (_, of_w, of_v) := common (scale w) (scale v) in
  let x := lookup (entries v) in
  let y := lookup (entries w) in
  all (fun i => BigZ.leb (BigZ.mul of_v (x i)) (BigZ.mul of_w (y i))) (map N.of_nat (iota 0 n)).

Lemma entries_at_mostP n v w i : entries_at_most n v w -> (i < n)%nat -> entry v i <= entry w i.
Proof.
  rewrite /entries_at_most /entry; case: commonP => u of_w of_v u0 -> ->.
  rewrite all_map => /allP/(_ i); rewrite mem_iota => + below => /(_ below) /integer_leP.
  by rewrite !integerM !lookupE; nra.
Qed.
