(** * The toolkit's rounding to multiples of theta = 1 / Q, and what it does to a value

    This follows exactcmdp/learning/theta.py. tests/formal has Coq check that both round alike.

    This file defines:
      floor, round_nearest, round_down       one number
      support_size, round_distribution       a row, by largest remainders
      row_shift, rounding_shift              the bound at the top of theta.py
    and states:
      rounding_bound *)
From CMDP Require Export Algorithm.

(** The greatest integer that is at most x. The library's [frac_part x] is x - floor x. *)
Definition floor (x : R) : R := IZR (Int_part x).

(** A reward or a cost goes to the nearest multiple of 1 / Q, and a tie to the even one. *)
Definition round_nearest (Q : nat) (x : R) : R :=
  let y := INR Q * x in
  (floor y + indicator (1 / 2 < frac_part y \/ frac_part y = 1 / 2 /\ Z.odd (Int_part y))) / INR Q.

(** A budget goes down. *)
Definition round_down (Q : nat) (x : R) : R := floor (INR Q * x) / INR Q.

Section Row.
Variables (T : finType) (Q : nat) (p : T -> R).

(** The number of entries that are not 0. *)
Definition support_size : nat := #|[set t | holds (p t <> 0)]|.

(** What rounding down would take from an entry, in units of 1 / Q. *)
Definition remainder (t : T) : R := frac_part (INR Q * p t).

(** u has a larger remainder than t, or has the same one and is listed earlier. *)
Definition ahead (u t : T) : Prop :=
  remainder t < remainder u \/ remainder t = remainder u /\ (enum_rank u < enum_rank t)%N.

(** Round each entry down. Then hand out the missing units, one each, to those that are ahead. *)
Definition round_distribution (t : T) : R :=
  (floor (INR Q * p t) + indicator (sum (fun u => indicator (ahead u t)) < sum remainder)) / INR Q.
End Row.

(** tau: a row of at most so many successors moves by no more, in total variation. [%/] rounds down. *)
Definition row_shift (Q successors : nat) : R :=
  Rmin 1 (INR (successors * successors %/ 4)%N / INR successors / INR Q).

(** steps * theta / 2 + the sum, over those steps, of tau times the spreads of all later steps. *)
Definition rounding_shift (Q : nat) (successors : nat -> nat) (spread : nat -> R) (steps : nat) : R :=
  sum (fun k : 'I_steps =>
    / (2 * INR Q) + row_shift Q (successors k) * sum (fun later : 'I_k => spread later)).

(** Let each row of step k have at most [successors k] of them, and let the signal f stay in an
    interval of length [spread k] there. Round the rows, move f by theta / 2 at most, and smooth.
    Then no policy's value, from any (step, state), moves by more than [rounding_shift], plus
    alpha H (H - 1) / 2 for the smoothing. The last step's rows are never used. *)
Definition rounding_bound : Prop :=
  forall (S A : finType) (M : mdp S A) (f rounded_f : signal S A) Q alpha
         (successors : nat -> nat) (least spread : nat -> R),
  well_formed M -> (0 < Q)%N -> 0 <= alpha <= 1 -> (forall k, 0 <= spread k <= 1) ->
  (forall k s a, (k < horizon M)%N -> available M k s a ->
     [/\ (0 < k)%N -> (support_size (transition M k s a) <= successors k)%N,
         least k <= f k s a <= least k + spread k
       & Rabs (rounded_f k s a - f k s a) <= / (2 * INR Q)]) ->
  let H := horizon M in
  let rounded := MDP H (available M) (fun k s a => round_distribution Q (transition M k s a)) in
  forall pi k s, is_policy M pi -> (k <= H)%N -> is_state M k s ->
  Rabs (V (smooth alpha rounded) pi rounded_f k s - V M pi f k s)
  <= rounding_shift Q successors spread k + alpha * INR k * (INR k - 1) / 2.
