(** * Lemma 2 fails with two constraints

    At the weight (3, 0, 4)/7 it is optimal to go at the state [true] alone, and at (3, 4, 0)/7 at
    the other alone. Each margin is 1/7, which is more than the noise. *)
From CMDP Require Export Counterexamples Bandits.

Lemma sum_two (f : 'I_2 -> R) : sum f = f ord0 + f (lift ord0 ord0).
Proof. by rewrite /sum !big_ord_recl big_ord0 Rplus_0_r. Qed.

(** The weight at which it pays to go at the state [home] alone. *)
Definition favouring (home : bool) (i : option 'I_2) : R :=
  if i is Some j then (if home == (j == ord0) then 0 else 4 / 7) else 3 / 7.

Lemma favouring_weight home : distribution (favouring home).
Proof.
  split=> [[j|]|]; rewrite /favouring; [case: ifP; lra | lra |].
  by rewrite sum_option sum_two; case: home => /=; lra.
Qed.

Lemma crossing_perturbable K v : (0 < K)%N -> 0 < v -> INR K * v <= 1 -> perturbable crossing K v.
Proof.
  have everywhere k : distribution_on (is_state crossing k) (coin (1 / 2)).
    by split=> [|s _]; [apply: distr_coin; lra | case: k => // k; apply/existsP; exists true].
  split=> //; first by split=> [k s a _ _|]; apply: everywhere.
  by move=> [j|] k s [] _ _ /=; try case: ifP; lra.
Qed.

Theorem lemma_2_fails_with_two_constraints_holds : lemma_2_fails_with_two_constraints.
Proof.
  move=> K v K0 v0 small; split=> [|z i P]; first by apply: crossing_perturbable => //; lra.
  have range s a : 0 <= noise v z 0%N s a <= 1 / 8.
    rewrite /noise; case: insub => [k|]; last lra.
    by move: (INR_leq (ltn_ord (z (k, s, a)))) (pos_INR (z (k, s, a)).+1); nra.
  have nothing q : mean q (fun _ : Two => 0) = 0 by apply: sum_eq0 => t; ring.
  pose only_at (home : bool) (k : nat) (s : bool) := s == home.
  have optimal_there home : greedy P (at_weight P (favouring home)) (only_at home).
    move=> [|//] s _ some; have [a [_ /Rminus_diag_uniq best]] := best_ex (at_weight P (favouring home)) some.
    split=> //; apply: Rle_antisym; last exact: gap_ge0.
    rewrite /gap best /Qopt /= !nothing /at_weight /lagrangian !sum_two.
    move: (range s true) (range s false); rewrite /only_at.
    by case: home s a {some best} => [] [] []; rewrite ?eqb_id ?eqbF_neg /=; lra.
  have ahead home : ~ below P (signals P i) (only_at home) (only_at (~~ home)).
    move/(_ 1%N home isT (@state_of _ _ P 0%N home true isT)); rewrite !V_det /= !nothing.
    have -> : only_at home 0%N home = true by apply: eqxx.
    have -> : only_at (~~ home) 0%N home = false by case: (home).
    by move: (range home true) (range home false); case: (i) => [j|] /=; try case: ifP; lra.
  by case/(_ _ _ _ _ (favouring_weight true) (favouring_weight false) (optimal_there true) (optimal_there false));
    [apply: (ahead true) | apply: (ahead false)].
Qed.
