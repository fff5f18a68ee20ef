"""Check a certificate of `exactcmdp check` or `frontier`, with the standard library alone.

    python lemma_checker.py MODEL CERTIFICATE [--budget B] [--json]

Keep checker.py beside this file: it reads the files and numbers. The exit statuses are the same.

At λ in [0, 1], a row (one action of one state at one step) pays λR − (1−λ)C, and it is *optimal* if
no row of its state has a greater Q. The *points* are 0, the breakpoints and 1, and a *piece* is the
open interval between two neighbouring points. The certificate is trusted for nothing. It says where
to look; this file finds the optimal rows there, and compares what follows with what is stated.

A policy's Q is linear in λ. So if one policy is optimal at two values of λ, every optimal Q is
linear between them, and the optimal rows there are exactly those that are optimal at both. Hence
the list is complete if each point shares, at every state, an optimal row with the next point.
"""

import math
import os
import sys
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from itertools import chain, islice, pairwise, product
from operator import le, mul
from typing import TYPE_CHECKING, Any, NamedTuple

if TYPE_CHECKING or __package__:
    from exactcmdp import checker as reader
else:
    sys.path.append(os.path.dirname(os.path.abspath(__file__)))
    import checker as reader

require, confirm, number = reader.require, reader.confirm, reader.number

MAX_PRECISION = 2**20
MAX_VECTORS = 2**14  # of one step at one point: a chain can double in length at every step
ERROR_PER_STEP = 3  # a rounded backup floors three times
Ratio = tuple[int, int]
Weights = tuple[int, int]  # of R and of C
Rows = list[set[int]]  # some rows of each step


class Factors(NamedTuple):
    """Q = payoff·(the row's payoff)/payoff_divisor + P·(kept·V + even·ΣV)/later_divisor."""

    payoff: int
    payoff_divisor: int
    kept: int
    even: int
    later_divisor: int


class Induction:
    """Backups in integers. Exact values at step h are over units[h]; rounded ones are floored."""

    def __init__(self, model: reader.Problem, *, exact: bool) -> None:
        self.model, self.steps = model, model.steps
        # By step: each state's rows, each row's state, and the greatest |R + C| of a row.
        self.choices = once_a_step(model, lambda s: [list(r.values()) for r in s.states.values()])
        self.state_of = once_a_step(
            model, lambda s: [i for i, rows in enumerate(s.states.values()) for _ in rows]
        )
        self.steepest = once_a_step(
            model, lambda s: (max(abs(r + c) for r, c in s.payoffs), s.unit)
        )
        self.units = [1] * (len(self.steps) + 1)
        self.factors: list[Factors] = []
        # Smoothing the values, to (1−α)·V + α·mean(V), is the same as smoothing the moves.
        (a, b), n = model.smoothing, 1
        for h, step in reversed(list(enumerate(self.steps))):
            factors = Factors(1, step.unit, (b - a) * n, a, b * n)
            if exact:  # a unit so fine that no division leaves a remainder
                later = self.units[h + 1] * b * n
                unit = self.units[h] = math.lcm(later * step.move_unit, step.unit)
                scale = unit // later
                factors = Factors(unit // step.unit, 1, factors.kept * scale, a * scale, 1)
            self.factors.append(factors)
            n = len(step.states) if a else 1
        self.factors.reverse()
        self.start_unit = self.units[0] * model.initial[2]

    def q(self, h: int, rows: Sequence[int], weights: Weights, later: list[int]) -> list[int]:
        step, (payoff, payoff_divisor, kept, even, later_divisor) = self.steps[h], self.factors[h]
        x, y = weights[0] * payoff, weights[1] * payoff
        q = [(x * r + y * c) // payoff_divisor for r, c in map(step.payoffs.__getitem__, rows)]
        if not later:
            return q
        share = even * sum(later)
        ahead = [(kept * value + share) // later_divisor for value in later].__getitem__
        moves = map(step.moves.__getitem__, rows)
        return [
            now + sum(map(mul, chances, map(ahead, states))) // whole
            for now, (states, chances, whole) in zip(q, moves, strict=True)
        ]

    def shortfalls(self, at: Ratio) -> Iterator[list[int]]:
        """How far each row's Q is below the best of its state, from the last step to the first."""
        values: list[int] = []
        for h in reversed(range(len(self.steps))):
            q = self.q(h, range(len(self.state_of[h])), (at[0], at[0] - at[1]), values)
            values = [max(q[rows[0] : rows[-1] + 1]) for rows in self.choices[h]]
            yield [values[state] - x for state, x in zip(self.state_of[h], q, strict=True)]

    def optimal(self, at: Ratio) -> Rows:
        return [{row for row, x in enumerate(step) if not x} for step in self.shortfalls(at)][::-1]

    def ties(self, h: int, rows: set[int]) -> Counter[int]:
        """How many of these rows each state has."""
        return Counter(map(self.state_of[h].__getitem__, rows))


def once_a_step(model: reader.Problem, make: Callable[[reader.Step], Any]) -> list[Any]:
    """`make` of each step. The steps of a stationary model are one object, and share it."""
    made = {key: make(step) for key, step in {id(step): step for step in model.steps}.items()}
    return [made[id(step)] for step in model.steps]


class Point(NamedTuple):
    """A λ that lies in [low, high], with the rows that are optimal at low, at it, and at high."""

    low: Ratio
    high: Ratio
    at_low: Rows
    at: Rows
    at_high: Rows


def check(model: reader.Problem, certificate: Any, track: reader.Track = iter) -> str:
    """Say what `certificate` proves, or raise Rejected. `track` may show progress."""
    reader.require_format(certificate, reader.LEMMAS_FORMAT)
    fits = model.discount is None and len(model.budgets) == 1
    require(fits, "this certificate is for a model with a horizon and exactly one constraint")
    for key, sign in zip(("minimize", "at_least"), model.signs, strict=True):
        require(certificate.get(key) is (sign < 0), f"{key} does not match the model")
    lemma1, lemma2 = section(certificate, "lemma1"), section(certificate, "lemma2")
    holds = lemma2.get("holds", "")
    require(holds is None or isinstance(holds, bool), "lemma2: holds is not true, false or null")
    listed = certificate.get("breakpoints")
    require(isinstance(listed, list), "breakpoints is not a list")
    entries = [certificate.get("start"), *listed, certificate.get("end")]
    labels = ["start", *(f"breakpoint {i + 1}" for i in range(len(listed))), "end"]

    exact, rounded = Induction(model, exact=True), Induction(model, exact=False)
    points = (examine(exact, rounded, entries[i], labels[i]) for i in track(range(len(entries))))
    is_frontier = "vertices" in certificate
    vertices: list[list[int]] = []
    before: Rows = [set() for _ in model.steps]  # the piece below a point; `after` is that above
    most = 0
    for i, (point, following) in enumerate(pairwise(chain(points, [None]))):
        assert point is not None
        entry, label = entries[i], labels[i]
        after = following and piece(exact, point, following, f"{label} and {labels[i + 1]}")
        require_changes(exact, entry.get("changes"), label, before, point.at, after)
        sizes = Counter(n for h, rows in enumerate(point.at) for n in exact.ties(h, rows).values())
        policies = math.prod(size**times for size, times in sizes.items())
        confirm(entry.get("optimal_policies"), (policies, 1), f"{label}: optimal_policies")
        most = max(most, policies)
        if holds and policies > 2:  # two policies that differ at one state are always ordered
            require_chain(exact, point.at, label)
        if after and "bracket" in entry and ("lambda" in entry or is_frontier):
            at = number(entry.get("lambda"), f"{label}: lambda")
            added = switch(exact, before, after, at, label)
            if is_frontier and any(added):
                vertices.append([x + y for x, y in zip(vertices[-1], added, strict=True)])
        elif after and is_frontier and (vertex := totals_on(exact, after)) not in vertices[-1:]:
            vertices.append(vertex)
        before = after or before

    confirm(certificate.get("breakpoint_count"), (len(listed), 1), "breakpoint_count")
    confirm(lemma1.get("max_optimal_policies"), (most, 1), "lemma1: max_optimal_policies")
    first = "holds" if most <= 2 else "fails"
    require(lemma1.get("holds") is (most <= 2), f"lemma1: holds is wrong, for Lemma 1 {first}")
    if holds is False:
        require_witness(exact, section(lemma2, "witness"))
    else:
        require(lemma2.get("witness") is None, "lemma2: only a failure has a witness")
    proved = f"the list of breakpoints ({len(listed):,}) and their ties is complete"
    if is_frontier:
        require_vertices(exact, certificate["vertices"], vertices)
        proved += f", with every lambda and vertex ({len(vertices):,}) exact"
    second = {True: "holds", False: "fails", None: "was left undecided, and is not certified"}
    return f"{proved}; Lemma 1 {first}; Lemma 2 {second[holds]}"


def examine(exact: Induction, rounded: Induction, entry: Any, label: str) -> Point:
    require(isinstance(entry, dict), f"{label} is not a JSON object")
    if "bracket" in entry and label not in ("start", "end"):
        ends = entry["bracket"]
        require(isinstance(ends, list) and len(ends) == 2, f"{label}: bracket is not two numbers")
        low, high = (reader.proportion(x, f"{label}: bracket") for x in ends)
        bits = reader.whole_number(entry.get("precision"), f"{label}: precision", MAX_PRECISION)
        return examine_bracket(rounded, low, high, bits, label)
    require("bracket" not in entry, f"{label} takes no bracket")
    at = reader.proportion(entry.get("lambda"), f"{label}: lambda")
    require(label != "start" or at[0] == 0, "start: lambda is not 0")
    require(label != "end" or at[0] == at[1], "end: lambda is not 1")
    optimal = exact.optimal(at)
    return Point(at, at, optimal, optimal, optimal)


def examine_bracket(rounded: Induction, low: Ratio, high: Ratio, bits: int, label: str) -> Point:
    """Prove that inside [low, high] one state changes its row, once, and that nothing else ties.

    Values are counted in units of 2^−bits and floored. A backup is an average and a maximum, so it
    passes on an error without enlarging it: a Q is never too high, nor as much as `error` low.
    Over the bracket, a true Q moves by at most `drift`, since its slope is a total of R + C.
    """
    (left, rest), (right, other_rest) = (divmod(p << bits, q) for p, q in (low, high))
    require(rest == other_rest == 0, f"{label}: its bracket has more bits than its precision")
    require(left < right, f"{label}: its bracket is empty")
    error = ERROR_PER_STEP * len(rounded.steps)
    drift = sum((right - left) * p // q + 1 for p, q in rounded.steepest)
    behind = list(rounded.shortfalls((left, 1 << bits)))[::-1]
    near = [{row for row, x in enumerate(step) if x <= error + 2 * drift} for step in behind]
    extra = [len(rows) - len(states) for rows, states in zip(near, rounded.choices, strict=True)]
    require(sum(extra) > 0, f"{label}: no optimal action changes inside its bracket")
    require(sum(extra) == 1, f"{label}: its bracket does not single out one tie of two actions")
    # So the later steps keep one policy throughout, and the two rows' Qs are straight lines.
    h = extra.index(1)
    ((state, _),) = rounded.ties(h, near[h]).most_common(1)
    old, new = sorted(near[h].intersection(rounded.choices[h][state]), key=behind[h].__getitem__)
    there = next(islice(rounded.shortfalls((right, 1 << bits)), len(near) - 1 - h, None))
    crossed = behind[h][new] > error and there[old] - there[new] > error
    require(crossed, f"{label}: no change of action is proved inside its bracket")
    at_low, at_high = ([*near[:h], near[h] - {row}, *near[h + 1 :]] for row in (new, old))
    return Point(low, high, at_low, near, at_high)


def piece(exact: Induction, point: Point, following: Point, labels: str) -> Rows:
    """The rows that are optimal all the way between two points."""
    require(reader.compare(point.high, following.low) < 0, f"{labels} are not in increasing order")
    shared = [a & b for a, b in zip(point.at_high, following.at_low, strict=True)]
    for h, rows in enumerate(shared):
        if len(found := exact.ties(h, rows)) < len(exact.choices[h]):
            state = next(name for i, name in enumerate(exact.steps[h].states) if i not in found)
            where = reader.pair(exact.model, h, state)
            raise reader.Rejected(f"a breakpoint is missing between {labels}, at {where}")
    return shared


def require_changes(
    exact: Induction, stated: Any, label: str, before: Rows, at: Rows, after: Rows | None
) -> None:
    """The changes are the states whose optimal rows at the point differ from those beside it."""
    require(at != before or after != at, f"{label}: no optimal action changes at its lambda")
    for h, entries in enumerate(reader.by_state(exact.model, stated, f"{label}: changes")):
        moved = at[h] - (before[h] & after[h] if after else before[h])
        if not moved and not entries:
            continue
        changed = exact.ties(h, moved)
        for index, (state, rows) in enumerate(exact.steps[h].states.items()):
            if index not in changed and state not in entries:
                continue
            where = f"{label}: the change at {reader.pair(exact.model, h, state)}"
            require(state in entries, f"{where} is missing")
            require(index in changed, f"{where} does not happen")
            for key, optimal in (("actions", at[h]), ("after", after[h] if after else set())):
                given = entries[state].get(key)
                require(isinstance(given, list), f"{where}: {key} is not a list")
                names = sorted(action for action, row in rows.items() if row in optimal)
                same = sorted(reader.name(x, where) for x in given) == names
                require(same, f"{where}: {key} should be {', '.join(map(reader.shown, names))}")


def require_chain(exact: Induction, optimal: Rows, label: str) -> None:
    """Lemma 2 at one point: build every distinct value vector of its optimal policies, in order.

    They agree in λR − (1−λ)C, so R and C are ordered if R + C is. The pieces below and above have
    the least and the greatest R + C, which is the slope, so the points' chains join into one.
    """
    fails = f"lemma2: holds is wrong, for Lemma 2 fails at {label}"
    tails: list[list[int]] = [[]]
    for h in reversed(range(len(optimal))):
        require(len(tails) <= MAX_VECTORS, f"lemma2 is not proved: {label} has too many vectors")
        rows = sorted(optimal[h])
        vectors: list[list[int]] = []
        for tail in tails:
            options: list[set[int]] = [set() for _ in exact.choices[h]]
            for row, q in zip(rows, exact.q(h, rows, (1, 1), tail), strict=True):
                options[exact.state_of[h][row]].add(q)
            # With a choice at two states, one vector is high at the first and one at the second.
            require(sum(len(values) > 1 for values in options) <= 1, fails)
            vectors += map(list, product(*map(sorted, options)))
        # The tails increase strictly at some later step, so their vectors must not decrease here.
        require(all(all(map(le, a, b)) for a, b in pairwise(vectors)), fails)
        tails = vectors


def require_witness(exact: Induction, witness: dict[str, Any]) -> None:
    """Two policies that are optimal at one λ, where each has somewhere the greater R + C."""
    optimal = exact.optimal(reader.proportion(witness.get("lambda"), "lemma2: witness: lambda"))
    given = witness.get("policies")
    require(isinstance(given, list) and len(given) == 2, "lemma2: the witness needs two policies")
    vectors = []
    for place, entries in enumerate(given or (), 1):
        what = f"lemma2: witness: policy {place}"
        policy = reader.read_policy(exact.model, entries, what)
        values: list[list[int]] = [[]]
        for h in reversed(range(len(policy))):
            rows = [row for played, _, _ in policy[h] for row in played]
            fits = len(rows) == len(policy[h]) and optimal[h].issuperset(rows)
            require(fits, f"{what} is not deterministic and optimal at its lambda")
            values.append(exact.q(h, rows, (1, 1), values[-1]))
        vectors.append(list(chain.from_iterable(values)))
    ordered = all(map(le, *vectors)) or all(map(le, *vectors[::-1]))
    require(not ordered, "lemma2: the witness's value vectors are ordered")


def totals_on(exact: Induction, piece: Rows) -> list[int]:
    """R and C from the start, over `exact.start_unit`, of a policy that is optimal on a piece."""
    columns: list[list[int]] = [[], []]
    for h in reversed(range(len(piece))):
        rows = list({exact.state_of[h][row]: row for row in sorted(piece[h])}.values())
        columns = [exact.q(h, rows, (1, 0), columns[0]), exact.q(h, rows, (0, 1), columns[1])]
    initial = exact.model.initial
    return [reader.mean(initial, values, initial[2]) for values in columns]


def switch(exact: Induction, before: Rows, after: Rows, at: Ratio, label: str) -> list[int]:
    """Require that a bracket's two rows tie at `at`, and return what the switch adds to R and C.

    That is the new row's gain over the old one, times the chance of reaching their state. Both are
    found with long numbers only once a step, where `totals_on` would need them at every state.
    """
    policy = [sorted(rows) for rows in before]
    ((h, new),) = [(h, row) for h, rows in enumerate(after) for row in rows - before[h]]
    state = exact.state_of[h][new]
    r, c = gain(exact, policy, h, {new: 1, policy[h][state]: -1})
    require(at[0] * (r + c) == at[1] * c, f"{label}: its two actions do not tie at lambda")
    chance = reach(exact, policy, h, state)
    return [chance * r, chance * c]


def gain(exact: Induction, policy: list[list[int]], first: int, flows: dict[int, int]) -> list[int]:
    """Σ flow·Q for R and for C, over units[first], where the rows' flows sum to 0.

    The flows are carried forward. What smoothing adds to every state alike cancels in that sum.
    """
    paid = []
    for h in range(first, len(policy)):
        step = exact.steps[h]
        paid.append([sum(x * step.payoffs[row][k] for row, x in flows.items()) for k in (0, 1)])
        if h + 1 < len(policy):
            arrivals = [0] * len(policy[h + 1])
            for row, flow in flows.items():
                reader.spread(arrivals, flow, step.moves[row], step.move_unit)
            flows = {row: x for row, x in zip(policy[h + 1], arrivals, strict=True) if x}
    totals = [0, 0]
    for h in reversed(range(first, len(policy))):
        factors, now = exact.factors[h], paid.pop()
        kept = factors.kept // exact.steps[h].move_unit
        totals = [factors.payoff * x + kept * later for x, later in zip(now, totals, strict=True)]
    return totals


def reach(exact: Induction, policy: list[list[int]], last: int, state: int) -> int:
    """What 1/units[last] more at one state adds to a total from the start, over `start_unit`.

    It is backed up as scale·values + shift, so that smoothing leaves the values themselves short.
    """
    values, scale, shift = [int(i == state) for i in range(len(policy[last]))], 1, 0
    for h in reversed(range(last)):
        step, factors = exact.steps[h], exact.factors[h]
        shift = factors.kept * shift + factors.even * (scale * sum(values) + shift * len(values))
        scale *= factors.kept // step.move_unit
        values = [reader.mean(step.moves[row], values, step.move_unit) for row in policy[h]]
    initial = exact.model.initial
    return scale * reader.mean(initial, values, initial[2]) + shift * initial[2]


def require_vertices(exact: Induction, stated: Any, vertices: list[list[int]]) -> None:
    fits = isinstance(stated, list) and len(stated) == len(vertices)
    require(fits, f"vertices is not a list of the frontier's {len(vertices):,}")
    signs = exact.model.signs
    for place, (given, vertex) in enumerate(zip(stated, vertices[:: signs[1]], strict=True), 1):
        require(isinstance(given, dict), f"vertex {place} is not a JSON object")
        for key, sign, total in zip(("reward", "cost"), signs, vertex, strict=True):
            confirm(given.get(key), (sign * total, exact.start_unit), f"vertex {place}: {key}")


def section(document: dict[str, Any], key: str) -> dict[str, Any]:
    require(isinstance(document.get(key), dict), f"{key} is not a JSON object")
    return dict(document[key])


def with_progress(points: range) -> Iterable[int]:
    for i in points:
        if sys.stderr and sys.stderr.isatty():
            print(f"point {i + 1:,} of {len(points):,}", end="\r", file=sys.stderr)
        yield i


def main() -> int:
    about = "Check the file that `exactcmdp check --certificate` or `frontier` wrote."
    return reader.run(partial(check, track=with_progress), about, needs_budgets=False)


if __name__ == "__main__":
    sys.exit(main())
