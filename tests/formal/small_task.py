"""One small set of samples, both as the toolkit's estimate and as a task in Coq.

Every step has three states, of which the last has one action and the others two. A row has three
outcomes, each with a successor, a reward and a cost.
"""

import random
from fractions import Fraction
from itertools import product

from flint import fmpq

from exactcmdp import Row, build_model
from exactcmdp.learning.outcomes import RowSums
from tests.formal.terms import real

THREE, TWO = ("None", "(Some true)", "(Some false)"), ("true", "false")
PAIRS = [(0, 0), (0, 1), (1, 0), (1, 1), (2, 0)]  # the (state, action) of each row
START = [fmpq(1, 2), fmpq(1, 3), fmpq(1, 6)]
PLAY = [fmpq(1, 4), fmpq(3, 4), fmpq(1), fmpq(0), fmpq(1)]  # a policy: each row's probability

_PREAMBLE = """
From CMDP Require Import Guarantee GuaranteeDiscounted Adaptive Counted Enclosure.
Definition three := [finType of option bool].
Definition two := [finType of bool].
Definition offered (k : nat) (s : three) (a : two) := if s is Some false then a else true.

Lemma sum_two : @sum two = fun f => f true + f false.
Proof. by apply: functional_extensionality => f; apply: big_bool. Qed.
Lemma sum_three : @sum three = fun f => f None + (f (Some true) + f (Some false)).
Proof. by apply: functional_extensionality => f; rewrite sum_option sum_two. Qed.
Lemma sum_one : @sum [finType of 'I_1] = fun f => f ord0.
Proof. by apply: functional_extensionality => f; rewrite /sum big_ord_recl big_ord0 Rplus_0_r. Qed.
Lemma sum_signals : @sum [finType of option 'I_1] = fun f => f None + f (Some ord0).
Proof. by apply: functional_extensionality => f; rewrite sum_option sum_one. Qed.
Lemma max_two : @max_over two = fun ok f =>
  if ok true then (if ok false then Rmax (f true) (f false) else f true) else max_over ok f.
Proof.
  apply: functional_extensionality => ok; apply: functional_extensionality => f.
  case: ifP => // first; have [a] := max_over_ex f (ex_intro ok true first).
  move: (max_over_ge f first) (@max_over_ge _ ok f false); rewrite /Rmax.
  by case: a; case: (ok false) => // ? h _ e; case: Rle_dec; move: (h isT); lra.
Qed.

Ltac numbers :=
  cbv beta delta [upper upper_values step_back raised_mean optimistic_Q filled variance mean
    scaled_lagrangian scale decide];
  rewrite ?sum_two ?sum_three ?sum_one ?sum_signals 1?max_two;
  cbv -[Rplus Rminus Rmult Rdiv Ropp Rinv pow Rmin Rmax IZR INR ln sqrt Rle Rge Rlt binary_digits];
  by_intervals.
Ltac ranked :=
  split; [by apply: uniq_perm (enum_uniq _) _ => // -[[]|]; rewrite mem_enum
         |by apply/and3P; split=> //; apply/holdsP; numbers].
"""


def claims(*statements, by="numbers"):
    return "".join(f"Goal {statement}.\nProof. {by}. Qed.\n" for statement in statements)


def table(entries, default="0"):
    """A Coq function, from {the text of its arguments: the text of its value}."""
    arguments = [f"x{i}" for i in range(len(next(iter(entries))))]
    cases = " ".join(f"| {', '.join(key)} => {value}" for key, value in entries.items())
    rest = f"| {', '.join('_' * len(arguments))} => {default}" if default else ""
    return f"(fun {' '.join(arguments)} => match {', '.join(arguments)} with {cases} {rest} end)"


def by_state(values):
    return table({(s,): real(x) for s, x in zip(THREE, values, strict=True)}, default=None)


def plays(h, state):
    return {row: PLAY[row] for row, (s, _) in enumerate(PAIRS) if s == state and PLAY[row]}


class SmallTask:
    """`outcomes[h][row]` lists (successor, (reward, cost), count), where h counts from step 1."""

    def __init__(self, H, N, seed, *, random_payoffs=True):
        self.H, self.N, draw = H, N, random.Random(seed)

        def payoffs():
            return fmpq(draw.randint(0, 4), 4), fmpq(draw.randint(0, 4), 4)

        def row():
            low, high = sorted(draw.sample(range(1, N), 2))
            fixed, counts = None if random_payoffs else payoffs(), (low, high - low, N - high)
            return [(draw.randrange(3), fixed or payoffs(), count) for count in counts]

        self.outcomes = [[row() for _ in PAIRS] for _ in range(H)]

    def sums(self):
        """The last step has no successors."""
        *earlier, last = self.outcomes
        steps = [*earlier, [[(None, x, n) for _, x, n in row] for row in last]]
        return [list(map(RowSums, step)) for step in steps]

    def means(self, h, row):
        """The frequency of each successor, and then the mean reward and cost."""
        outcomes = self.outcomes[h][row]
        moves = [fmpq(sum(n for t, _, n in outcomes if t == s), self.N) for s in range(3)]
        return moves + [sum(x[i] * n for _, x, n in outcomes) / self.N for i in range(2)]

    def estimate(self, discount=None):
        def exact(x):
            return Fraction(int(x.p), int(x.q))

        rows = []
        for h, (row, (s, a)) in product(range(self.H), enumerate(PAIRS)):
            *moves, reward, cost = map(exact, self.means(h, row))
            following = {f"s{t}": p for t, p in enumerate(moves) if p}
            rows.append(Row(f"s{s}", f"a{a}", reward, cost, following, None if discount else h + 1))
        length = {"discount": discount} if discount else {"horizon": self.H}
        initial = {f"s{s}": exact(p) for s, p in enumerate(START)}
        return build_model(rows, initial=initial, budget=1, **length)

    def triples(self):
        """(h, row, the triple's arguments in Coq)."""
        for h, (row, (s, a)) in product(range(self.H), enumerate(PAIRS)):
            yield h, row, (f"{self.H - 1 - h}%N", THREE[s], TWO[a])

    def script(self):
        """Defines the task X, whose laws are the frequencies, and the policy `play`."""
        seen = {
            (*triple, o): outcome
            for h, row, triple in self.triples()
            for o, outcome in zip(THREE, self.outcomes[h][row], strict=True)
        }
        laws = table({key: real(fmpq(n, self.N)) for key, (_, _, n) in seen.items()})
        moves = table({key: THREE[t] for key, (t, _, _) in seen.items()}, default="None")
        reward, cost = (table({key: real(x[i]) for key, (_, x, _) in seen.items()}) for i in (0, 1))
        play = table({(THREE[s], TWO[a]): real(p) for (s, a), p in zip(PAIRS, PLAY, strict=True)})
        return f"""{_PREAMBLE}
            Definition X : task three two three 1 := @Task three two three 1 {self.H} offered
              {by_state(START)} (fun _ => 1) {laws} {moves}
              (fun i => if i is None then {reward} else {cost}).
            Definition play : policy three two := fun _ => {play}.
        """
