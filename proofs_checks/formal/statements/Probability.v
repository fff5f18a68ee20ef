(** * Finite sums and finite probability

    Start here. These files hold definitions and statements only; the proofs are in ../proofs.

    To read them without knowing Coq:
    - [f x y] is f(x, y), and [fun x => e] is the function that takes x to e.
    - [R] is the real numbers and [nat] the natural ones. [INR n] is n as a real, [k.+1] is k + 1,
      and [(...)%N] marks a formula about natural numbers.
    - [T : finType] is a finite set, and [#|T|] its size. ['I_n] is {0, ..., n - 1}.
      [option T] is T with one more element: its members are [Some t] and [None].
    - [{ffun I -> X}] is the finite set of tables from I to X. [x.1] and [x.2] are the parts of a pair.
    - [P -> Q] is "if P then Q", [/\] is "and", [\/] is "or", and [~] is "not".
      [exists2 x, P & Q] is "some x has both P and Q".
    - A [Section] fixes some [Variables], which become arguments of what it defines.

    This file defines:
      sum, prod, max_over                 over a finite set
      distribution, distribution_on       probability vectors
      mean, variance, indicator, Pr       expectation and probability
      dirac, uniform, coin                three distributions
      both, independent, iid, average     independent draws *)
From Coq Require Export Reals.
From mathcomp Require Export all_ssreflect.
#[export] Set Implicit Arguments.
#[export] Unset Strict Implicit.
#[export] Unset Printing Implicit Defensive.
Open Scope R_scope.

(** The sum, and the product, of f(t) over all t. *)
Definition sum (T : finType) (f : T -> R) : R := \big[Rplus/0]_t f t.
Definition prod (T : finType) (f : T -> R) : R := \big[Rmult/1]_t f t.

(** The greatest f(t) among the t that are [allowed], or 0 if none is. *)
Definition max_over (T : finType) (allowed : T -> bool) (f : T -> R) : R :=
  if [pick t | allowed t] is Some t0 then \big[Rmax/f t0]_(t | allowed t) f t else 0.

(** p is a probability distribution. *)
Definition distribution (T : finType) (p : T -> R) : Prop := (forall t, 0 <= p t) /\ sum p = 1.

(** p is a distribution that gives weight only to what is [allowed]. *)
Definition distribution_on (T : finType) (allowed : T -> bool) (p : T -> R) : Prop :=
  distribution p /\ forall t, p t <> 0 -> allowed t.

(** The expectation and the variance of f(t), when t is drawn from p. *)
Definition mean (T : finType) (p f : T -> R) : R := sum (fun t => p t * f t).
Definition variance (T : finType) (p f : T -> R) : R := mean p (fun t => (f t - mean p f) ^ 2).

(** The truth value of P. That every P has one follows from the axioms of Coq's reals. *)
Definition holds (P : Prop) : bool := if ClassicalDedekindReals.sig_not_dec P then true else false.

(** 1 if P is true, and 0 if not. *)
Definition indicator (P : Prop) : R := if holds P then 1 else 0.

(** The probability of an event, when t is drawn from p. *)
Definition Pr (T : finType) (p : T -> R) (event : T -> Prop) : R :=
  mean p (fun t => indicator (event t)).

(** The distribution that is sure to give t. *)
Definition dirac (T : finType) (t : T) : T -> R := fun u => if u == t then 1 else 0.

(** The uniform distribution on T, and on the part of T that is [allowed]. *)
Definition uniform (T : finType) : T -> R := fun _ => / INR #|T|.
Arguments uniform : clear implicits.
Definition uniform_on (T : finType) (allowed : T -> bool) : T -> R :=
  fun t => if allowed t then / INR #|allowed| else 0.

(** A coin that gives [true] with probability p. *)
Definition coin (p : R) (side : bool) : R := if side then p else 1 - p.

(** Two independent draws, one from p and one from q. *)
Definition both (T U : finType) (p : T -> R) (q : U -> R) (x : T * U) : R := p x.1 * q x.2.

(** One independent draw for each i, from the distribution [p i]. *)
Definition independent (I X : finType) (p : I -> X -> R) (w : {ffun I -> X}) : R :=
  prod (fun i => p i (w i)).

(** N independent draws from p. *)
Definition iid (X : finType) (N : nat) (p : X -> R) : {ffun 'I_N -> X} -> R :=
  independent (fun _ : 'I_N => p).
Arguments iid {X} N p.

(** The average of y over the N draws w. *)
Definition average (X : finType) (N : nat) (y : X -> R) (w : {ffun 'I_N -> X}) : R :=
  sum (fun i => y (w i)) / INR N.
