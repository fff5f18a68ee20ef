(** * What the noise does: the paper's Lemmas 1, 2 and 11, and Theorems A and B

    The transitions are arbitrary here, and the only randomness is the noise z.
    sigma = K v is the largest noise, and n the number of triples.

    This file defines:
      at_weight, excess                      the payoff at a weight, and its ties
      optimal_table, ever_optimal            the optimal deterministic policies, as a finite set
      perturbable, ties_somewhere            the premises and the event of Theorem A
      at_lambda, lemma_1_conclusion, lemma_2_conclusion, lemma_11_conclusion
      paper_K, enough_levels                 the two choices of K
    and states:
      net_lemma, theorem_A, theorem_A_any_noise, few_optimal_policies, theorem_B,
      lemma_1, lemma_2, lemma_11 *)
From CMDP Require Export Algorithm.

Section Definitions.
Variables (S A : finType) (m : nat).
Implicit Types (M : mdp S A) (C : cmdp S A m) (f : signal S A).

(** A weight is a distribution w on the reward and the m costs. At w, a triple earns
    w0 R - sum of w_i C_i. *)
Definition at_weight C (w : option 'I_m -> R) : signal S A :=
  lagrangian C (w None) (fun i => w (Some i)).

(** The optimal actions beyond the first, summed over every (step, state). [.-1] takes 1 away,
    but leaves 0 alone. *)
Definition excess M f : nat :=
  \sum_(x : 'I_(horizon M) * S) #|[set a | holds (optimal_action M f x.1 x.2 a)]|.-1.

(** To count deterministic policies, write each as a table. This one gives an optimal action at
    each state of the last so many steps, and is blank everywhere else. *)
Definition optimal_table M f (steps : nat) (table : {ffun 'I_(horizon M) * S -> option A}) : Prop :=
  forall x : 'I_(horizon M) * S,
  if (x.1 < steps)%N && is_state M x.1.+1 x.2
  then exists2 a, table x = Some a & optimal_action M f x.1 x.2 a
  else table x = None.
Arguments optimal_table : clear implicits.

(** The set P of docs/theorems.md, for the tail of so many steps: the tables that are optimal at
    some weight. *)
Definition ever_optimal C (steps : nat) : {set {ffun 'I_(horizon C) * S -> option A}} :=
  [set table | holds (exists2 w, distribution w & optimal_table C (at_weight C w) steps table)].

(** The number of triples in the last so many steps. *)
Definition tail_size M (steps : nat) : nat := #|[set t in triples M | (t.1.1 < steps)%N]|.

(** Payoffs lie in [0, 1], and the noise is positive and at most H. In practice it is far below 1. *)
Definition perturbable C (K : nat) (v : R) : Prop :=
  [/\ valid C, forall i, in_unit_range C (signals C i), (0 < K)%N, 0 < v & INR K * v <= INR (horizon C)].

(** At some weight the excess passes m. *)
Definition ties_somewhere C : Prop := exists2 w, distribution w & (m < excess C (at_weight C w))%N.
End Definitions.
Arguments optimal_table {S A} M f steps table.

(** A few weights stand in for all: what is optimal at any weight has a gap below eta at one of them.
    They depend on H, m and eta alone. The payoffs may carry any noise. *)
Definition net_lemma : Prop :=
  forall (H m : nat) (eta : R), 0 < eta <= INR H ->
  exists (net : finType) (point : net -> option 'I_m -> R),
  [/\ forall j, distribution (point j),
      INR #|net| <= (5 * INR H / eta) ^ m,
      m = 1%N -> INR #|net| <= INR H / eta + 2
    & forall w, distribution w -> exists j,
      forall (S A : finType) (C : cmdp S A m) K v (z : {ffun triple C -> 'I_K}),
      horizon C = H -> well_formed C -> (forall i, in_unit_range C (signals C i)) ->
      let P := perturbed C v z in
      forall k s a, (k < H)%N ->
      optimal_action P (at_weight P w) k s a -> gap P (at_weight P (point j)) k s a < eta].

(** Theorem A, with its further bound for one constraint. ['C(n, j)] is the binomial coefficient. *)
Definition theorem_A : Prop :=
  forall (S A : finType) m (C : cmdp S A m) K v, perturbable C K v ->
  let n := #|triples C| in let H := horizon C in let sigma := INR K * v in
  let p := Pr (noise_law C K) (fun z => ties_somewhere (perturbed C v z)) in
  p <= INR 'C(n, m.+1) * Rmin ((5 * INR H / sigma) ^ m) (INR #|A| ^ (#|S| * H)%N) / INR K /\
  (m = 1%N -> (2 <= K)%N -> p <= INR n ^ 2 * INR H / (sigma * INR K)).

(** The bound with A^(SH) holds whatever the sizes of the payoffs and of the noise. *)
Definition theorem_A_any_noise : Prop :=
  forall (S A : finType) m (C : cmdp S A m) K v, well_formed C -> (0 < K)%N -> 0 < v ->
  Pr (noise_law C K) (fun z => ties_somewhere (perturbed C v z))
  <= INR 'C(#|triples C|, m.+1) * INR #|A| ^ (#|S| * horizon C)%N / INR K.

(** An excess of m allows at most 2^m optimal deterministic policies. *)
Definition few_optimal_policies : Prop :=
  forall (S A : finType) (M : mdp S A) (f : signal S A),
  (#|[set table | holds (optimal_table M f (horizon M) table)]| <= 2 ^ excess M f)%N.

(** Theorem B, for each tail. For the whole model, [steps] is H and the first factor is e. *)
Definition theorem_B : Prop :=
  forall (S A : finType) m (C : cmdp S A m) K v (steps : nat),
  let n := #|triples C| in perturbable C K v -> (n <= K)%N ->
  mean (noise_law C K) (fun z => INR #|ever_optimal (perturbed C v z) steps|)
  <= exp (INR (tail_size C steps) / INR n) * (10 * INR n * INR (horizon C) / (INR K * v)) ^ m.

(** ** The paper's lemmas, which have one constraint *)
Section OneConstraint.
Variables (S A : finType) (C : cmdp S A 1).
Implicit Types d e : nat -> S -> A.

(** The payoff lambda R - (1 - lambda) C. *)
Definition at_lambda (lambda : R) : signal S A :=
  fun k s a => lambda * reward C k s a - (1 - lambda) * cost C ord0 k s a.

(** Two deterministic policies differ at the state s of step k. They are the same if they never do. *)
Definition differ d e k s : Prop := [/\ (k < horizon C)%N, is_state C k.+1 s & d k s <> e k s].
Definition same_policy d e : Prop := forall k s, ~ differ d e k s.

(** At each lambda, of any three optimal policies two are the same, and any two differ at one
    (step, state) at most. *)
Definition lemma_1_conclusion : Prop :=
  forall lambda, 0 <= lambda <= 1 -> let Opt := greedy C (at_lambda lambda) in
  (forall d1 d2 d3, Opt d1 -> Opt d2 -> Opt d3 ->
     [\/ same_policy d1 d2, same_policy d1 d3 | same_policy d2 d3]) /\
  (forall d e k s k' s', Opt d -> Opt e -> differ d e k s -> differ d e k' s' -> k = k' /\ s = s').

(** The paper's Definition 4: from every (step, state), d's total of f is at most e's. *)
Definition below (M : mdp S A) (f : signal S A) d e : Prop :=
  forall k s, (k <= horizon M)%N -> is_state M k s ->
  V M (deterministic d) f k s <= V M (deterministic e) f k s.

(** That order is total on the values, and on the costs, of the policies that are optimal at some lambda. *)
Definition lemma_2_conclusion : Prop :=
  forall l1 l2 d e, 0 <= l1 <= 1 -> 0 <= l2 <= 1 ->
  greedy C (at_lambda l1) d -> greedy C (at_lambda l2) e ->
  (below C (reward C) d e \/ below C (reward C) e d) /\
  (below C (cost C ord0) d e \/ below C (cost C ord0) e d).

(** At each lambda, at most one (step, state) has two optimal actions. *)
Definition lemma_11_conclusion : Prop :=
  forall lambda, 0 <= lambda <= 1 ->
  let tied k s := (k < horizon C)%N /\ exists a b,
    [/\ a <> b, optimal_action C (at_lambda lambda) k s a & optimal_action C (at_lambda lambda) k s b] in
  forall k s k' s', tied k s -> tied k' s' -> k = k' /\ s = s'.

(** The paper's K = 2 S^2 H^2 A^4 A^(2SH) / delta. *)
Definition paper_K (delta : R) : R :=
  2 * INR #|S| ^ 2 * INR (horizon C) ^ 2 * INR #|A| ^ 4 * INR #|A| ^ (2 * #|S| * horizon C)%N / delta.

(** K is at least the paper's, with any v > 0, or else at least Theorem A's n^2 H / (sigma delta). *)
Definition enough_levels (K : nat) (v delta : R) : Prop :=
  [/\ well_formed C, (0 < K)%N, 0 < v & paper_K delta <= INR K] \/
  (perturbable C K v /\ INR #|triples C| ^ 2 * INR (horizon C) / (INR K * v * delta) <= INR K).

(** The same problem with smoothed transitions. *)
Definition with_smoothing (alpha : R) : cmdp S A 1 :=
  CMDP (smooth alpha C) (start C) (reward C) (cost C) (budget C).
End OneConstraint.

Definition lemma_1 : Prop :=
  forall (S A : finType) (C : cmdp S A 1) K v delta, 0 < delta -> enough_levels C K v delta ->
  1 - delta <= Pr (noise_law C K) (fun z => lemma_1_conclusion (perturbed C v z)).

Definition lemma_11 : Prop :=
  forall (S A : finType) (C : cmdp S A 1) K v delta, 0 < delta -> enough_levels C K v delta ->
  1 - delta <= Pr (noise_law C K) (fun z => lemma_11_conclusion (perturbed C v z)).

Definition lemma_2 : Prop :=
  forall (S A : finType) (C : cmdp S A 1) K v delta alpha,
  0 < delta -> enough_levels C K v delta -> 0 <= alpha <= 1 ->
  1 - delta <= Pr (noise_law C K) (fun z => lemma_2_conclusion (perturbed (with_smoothing C alpha) v z)).
