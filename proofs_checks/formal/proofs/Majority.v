(** * Telling two coins apart

    neyman_pearson    no test has a smaller mean error than the majority
    err_decreases     more tosses do no harm
    continuous_err    err is continuous in gamma *)
From CMDP Require Export Coin Exponentials.

(** A coin that is right with probability (1 + gamma)/2. *)
Definition toss (gamma : R) := coin ((1 + gamma) / 2).
Definition rights n (x : {ffun 'I_n -> bool}) := #|[set j | x j]|.

Lemma distr_toss gamma : -1 <= gamma <= 1 -> distribution (toss gamma).
Proof. by move=> ?; apply: distr_coin; lra. Qed.

Lemma rights_le n (x : {ffun 'I_n -> bool}) : (rights x <= n)%N.
Proof. by rewrite -[X in (_ <= X)%N]card_ord max_card. Qed.

Lemma iid_toss n gamma x :
  iid n (toss gamma) x = ((1 + gamma) / 2) ^ rights x * ((1 - gamma) / 2) ^ (n - rights x).
Proof.
  have power (B : {set 'I_n}) c : \big[Rmult/1]_(j in B) c = c ^ #|B| by rewrite big_const;
      elim: #|B| => //= ? ->.
  have -> : (n - rights x)%N = #|~: [set j | x j]| by rewrite [RHS]cardsCs setCK card_ord.
  rewrite /iid /independent /prod (bigID (fun j => x j)) /= -!power.
  by congr (_ * _); apply: eq_big => j; rewrite ?inE //; case: (x j) => //= _; lra.
Qed.

Lemma sum_by_rights n (g : nat -> R) :
  sum (fun x : {ffun 'I_n -> bool} => g (rights x)) = sum (fun j : 'I_n.+1 => INR 'C(n, j) * g j).
Proof.
  rewrite [LHS](partition_big (fun x => inord (rights x) : 'I_n.+1) xpredT) //=; apply: eq_bigr => j _.
  have same (x : {ffun 'I_n -> bool}) : (inord (rights x) == j) = (rights x == j).
    by rewrite -val_eqE /= inordK // ltnS rights_le.
  rewrite (eq_bigr (fun=> g j)) => [|x]; last by rewrite same => /eqP ->.
  rewrite (reindex (fun B : {set 'I_n} => [ffun i => i \in B])); last first.
    exists (fun x : {ffun 'I_n -> bool} => [set i | x i]) => [B|x] _.
      by apply/setP => i; rewrite inE ffunE.
    by apply/ffunP => i; rewrite ffunE inE.
  rewrite (eq_bigl (mem [set B : {set 'I_n} | #|B| == j])) => [|B]; last first.
    by rewrite same !inE; congr (_ == _); apply: eq_card => i; rewrite inE ffunE.
  rewrite big_const card_draws card_ord.
  by elim: 'C(n, j) => [|c IH]; rewrite ?S_INR /= ?IH; ring.
Qed.

Lemma err_mean n gamma : err n gamma = mean (iid n (toss gamma)) (fun x => majority_wrong n (rights x)).
Proof.
  rewrite /mean; under [RHS]sum_ext do rewrite iid_toss.
  rewrite (sum_by_rights n (fun j => _ ^ j * _ ^ (n - j) * majority_wrong n j)).
  by apply: sum_ext => j; rewrite !Rmult_assoc.
Qed.

Lemma majority_wrong_mirror n j : (j <= n)%N -> majority_wrong n (n - j) = 1 - majority_wrong n j.
Proof.
  move=> /subnKC; move: (n - j)%N => i <-; rewrite /majority_wrong !mul2n -!addnn.
  by rewrite ltn_add2r ltn_add2l eqn_add2r eqn_add2l; case: ltngtP; lra.
Qed.

Lemma err_mirror n gamma :
  err n gamma = mean (iid n (toss (- gamma))) (fun x => 1 - majority_wrong n (rights x)).
Proof.
  pose flip (x : {ffun 'I_n -> bool}) := [ffun j => ~~ x j].
  have flipK : involutive flip by move=> x; apply/ffunP => j; rewrite !ffunE negbK.
  rewrite err_mean /mean /sum (reindex_inj (inv_inj flipK)); apply: eq_bigr => x _; congr (_ * _).
    by apply: eq_bigr => j _; rewrite ffunE; case: (x j) => /=; lra.
  rewrite -majority_wrong_mirror ?rights_le //; congr majority_wrong.
  by rewrite /rights cardsCs card_ord; congr (_ - _)%N; apply: eq_card => j; rewrite !inE ffunE negbK.
Qed.

Lemma pow_exchange a b i j : 0 <= b <= a -> (i <= j)%N -> a ^ i * b ^ j <= b ^ i * a ^ j.
Proof.
  move=> hab /subnKC <-; rewrite !pow_add.
  have := pow_incr b a (j - i) hab; have : 0 <= a ^ i * b ^ i by apply: Rmult_le_pos; apply: pow_le; lra.
  nra.
Qed.

(** At each outcome, siding with the majority costs least. [t] is the chance of saying "-gamma". *)
Lemma majority_best n gamma x t : 0 <= gamma <= 1 -> 0 <= t <= 1 ->
  iid n (toss gamma) x * majority_wrong n (rights x) + iid n (toss (- gamma)) x *
      (1 - majority_wrong n (rights x))
  <= iid n (toss gamma) x * t + iid n (toss (- gamma)) x * (1 - t).
Proof.
  move=> hg ht; rewrite !iid_toss; move: (rights x) (subnKC (rights_le x)) => j; move: (n - j)%N => i <-.
  have -> : (1 - - gamma) / 2 = (1 + gamma) / 2 by lra.
  have hab : 0 <= (1 - gamma) / 2 <= (1 + gamma) / 2 by lra.
  rewrite -/(1 - gamma) /majority_wrong mul2n -addnn ltn_add2l eqn_add2l.
  by case: ltngtP => [/ltnW /(pow_exchange hab)|/ltnW /(pow_exchange hab)|->]; nra.
Qed.

(** Neyman and Pearson, for a test that also sees other data, whose law is the same for both coins. *)
Theorem neyman_pearson (I : finType) n gamma (i : I) (p q : I -> {ffun 'I_n -> bool} -> R) test :
  0 <= gamma <= 1 -> (forall j, distribution (p j)) -> (forall j, j != i -> q j = p j) ->
  p i = iid n (toss gamma) -> q i = iid n (toss (- gamma)) -> (forall w, 0 <= test w <= 1) ->
  2 * err n gamma <= mean (independent p) test + mean (independent q) (fun w => 1 - test w).
Proof.
  move=> hg dp same pi qi range.
  have dq j : distribution (q j).
    by case: (eqVneq j i) => [->|/same ->] //; rewrite qi; apply/distr_samples/distr_toss; lra.
  rewrite RIneq.double {1}err_mean err_mirror -pi -qi -(marginal dp) -(marginal dq) -!sumD;
      apply: sum_le => w.
  pose others := \big[Rmult/1]_(j | j != i) p j (w j).
  have -> : independent p w = p i (w i) * others by apply: bigD1.
  have -> : independent q w = q i (w i) * others.
    by rewrite /independent /prod (bigD1 i) //=; congr (_ * _); apply: eq_bigr => j /same ->.
  have : 0 <= others by apply: bigprod_ge0 => j; apply: (dp j).1.
  by move: (majority_best (w i) hg (range w)); rewrite pi qi; nra.
Qed.

(** A test may ignore the last toss. *)
Lemma err_decreases N n gamma : 0 <= gamma <= 1 -> (N <= n)%N -> err n gamma <= err N gamma.
Proof.
  move=> hg /subnK <-; elim: (n - N)%N => [|j]; first by rewrite add0n; lra.
  rewrite addSn; apply: Rle_trans; move: (j + N)%N => {j}n.
  suff : err n.+1 gamma + err n.+1 gamma <= err n gamma + err n gamma by lra.
  rewrite {1}(err_mean n.+1) (err_mirror n.+1) {1}(err_mean n) (err_mirror n).
  rewrite -(@drop_last _ n (toss gamma)) -1?(@drop_last _ n (toss (- gamma))) -?sumD;
      try by apply: distr_toss; lra.
  apply: sum_le => x; apply: majority_best => //.
  by rewrite /majority_wrong; do !case: ifP => _; lra.
Qed.

Lemma continuous_err n : continuity (err n).
Proof.
  rewrite /err /sum; elim: (index_enum _) => [|j l IH].
    by under [X in continuity X]functional_extensionality do rewrite big_nil; apply: continuity_const.
  rewrite (functional_extensionality _ _ (fun gamma => big_cons _ _ _ _ _ _)).
  by apply: continuity_plus IH; reg.
Qed.
