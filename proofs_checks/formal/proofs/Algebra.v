(** * The statements of Identities.v, each with an instance *)
From CMDP Require Export Identities Bandits.

Theorem lemma_10_holds : lemma_10.
Proof.
  move=> S A M f first second Mwf first_policy second_policy Q difference.
  elim=> [|k IH] s hk hs; first by rewrite /=; ring.
  have own := first_policy k s hk hs; have other := (second_policy k s hk hs).1.
  rewrite -[V M second f k.+1 s](mean_const _ own.1) [V M first f _ _]/= -meanB; apply: on_eq own _ => a ha.
  rewrite -/(V _ _ _ _) -(on_eq (Mwf k s a hk ha) (fun t => IH t (ltnW hk))) /difference !meanB (mean_const _ other).
  by rewrite -[mean _ (Q k s)]/(V M second f k.+1 s) /Q; move: (V M second f k.+1 s) (mean _ _) (mean _ _) => *; ring.
Qed.

(** Its premises hold of any two ways to pull the coin's arms. *)
Example lemma_10_premises p : 0 <= p <= 1 ->
  well_formed (truth coin_arms) /\ is_policy (truth coin_arms) (pulling (fun _ => p)).
Proof.
  move=> p01; split; last exact: pulling_policy.
  move=> [|//] s a _ _; split=> //; rewrite (functional_extensionality (transition _ _ _ _) (dirac tt)).
    exact: distr_dirac.
  by case; rewrite /= mean_bool /dirac /=; lra.
Qed.

Theorem constants_agree_holds : constants_agree.
Proof.
  move=> S A H eps delta zeta /INR_gt0 S0 /INR_gt0 A0 /INR_gt0 H0 eps_3 eps_2; split=> //.
    by rewrite /printed_delta1 /eps_2 /eps_3; field; lra.
  by rewrite /printed_levels -mulnA (mulnC 2%N) [INR A ^ (_ * 2)%N]pow_mult /Rdiv; ring.
Qed.
