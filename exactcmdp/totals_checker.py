"""Check a result of `exactcmdp solve` for undiscounted totals, with the standard library alone.

    python totals_checker.py MODEL RESULT [--budget B] [--json]

Keep checker.py beside this file: it reads the files and numbers. The exit statuses are the same.

A row is one action of one state, and only states that the start can reach count. A row *helps* if
it raises R or lowers a cost, after the negations of checker.py. Owing counts as a positive payoff
before them. A *quiet* row pays nothing and owes nothing.

1. Each row can descend a level, or else surely keeps its level and does not help. A set of rows
   that is played for ever cannot descend from its lowest level, so it keeps to that and never
   helps. Other rows are played finitely often in expectation. So no total is infinitely good.
2. Hence a policy whose totals are finite ends up in quiet rows, within *Rest*: the most states that
   each have a quiet row into Rest. It never leaves *Safe*, from where Rest can surely be reached.
3. If U(s) ≥ R − μ·C + ΣP·U for every row within Safe, n steps earn at most U(start) − E[U(sₙ)].
   If also U ≥ 0 on Rest, such a policy has R − μ·C ≤ U(start), whatever it remembers.
4. The stated policy surely settles or falls quiet, so its equations have only one solution.

The rest is the duality of checker.py. Only graph search and products of integers decide anything.
"""

import os
import sys
from collections.abc import Callable, Iterable, Sequence
from operator import mul
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING or __package__:
    from exactcmdp import checker as reader
else:
    sys.path.append(os.path.dirname(os.path.abspath(__file__)))
    import checker as reader

require, confirm, number, shown = reader.require, reader.confirm, reader.number, reader.shown

STATUSES = ("optimal", "infeasible", "infinite", "unbounded")
Ratio = tuple[int, int]
Rows = dict[int, set[int]]  # some rows of each of some states


def search(seeds: Iterable[int], following: Callable[[int], Iterable[int]]) -> set[int]:
    """The seeds, and all that follows from them."""
    found = set(seeds)
    waiting = list(found)
    for state in waiting:
        for other in following(state):
            if other not in found:
                found.add(other)
                waiting.append(other)
    return found


class Process:
    """The states that the start can reach, by number. Column 0 is R, and the costs follow."""

    def __init__(self, model: reader.Problem) -> None:
        gamma, one = model.discount or (0, 1)
        require(gamma == one, "it has a horizon or a discount below 1, which checker.py checks")
        require(not model.smoothing[0], "undiscounted totals cannot be smoothed")
        self.model, self.step, self.start = model, model.steps[0], set(model.initial[0])
        self.names, self.owing = list(self.step.states), owing_states(model)
        every = {s: set(rows.values()) for s, rows in enumerate(self.step.states.values())}
        self.rows = {s: every[s] for s in sorted(self.reached(self.start, every))}

    def next(self, row: int) -> Sequence[int]:
        return self.step.moves[row][0]

    def reached(self, seeds: Iterable[int], rows: Rows) -> set[int]:
        return search(seeds, lambda s: (t for row in rows[s] for t in self.next(row)))

    def arrivals(self, rows: Rows) -> dict[int, list[tuple[int, int]]]:
        """For each state, the states and rows that lead to it."""
        into: dict[int, list[tuple[int, int]]] = {s: [] for s in self.rows}
        for s, own in rows.items():
            for row in own:
                for t in self.next(row):
                    into[t].append((s, row))
        return into

    def reaching(self, goal: Iterable[int], rows: Rows) -> set[int]:
        into = self.arrivals(rows)
        return search(goal, lambda t: (s for s, _ in into[t]))

    def closed(self, rows: Rows, goal: Iterable[int] = ()) -> Rows:
        """Drop the states without rows, except those of `goal`, and the rows that lead to them."""
        into, goal = self.arrivals(rows), set(goal)
        kept = {s: set(rows.get(s, ())) for s in self.rows}
        dropped = [s for s in kept if not kept[s] and s not in goal]
        for t in dropped:
            for s, row in into[t]:
                if row in kept[s]:
                    kept[s].remove(row)
                    if not kept[s] and s not in goal:
                        dropped.append(s)
        return {s: own for s, own in kept.items() if own or s in goal}

    def surely_reaching(self, goal: set[int], rows: Rows) -> Rows:
        """The states and rows from which some policy reaches `goal` with probability 1."""
        while True:
            rows = self.closed(rows, goal)
            if (hopeful := self.reaching(goal, rows)) == rows.keys():
                return rows
            rows = {s: rows[s] for s in hopeful}

    def pulls(self, s: int, row: int, way: int) -> bool:
        """Whether the row helps, for `way` = 1, or does the opposite, for −1."""
        for k, (x, sign) in enumerate(zip(self.step.payoffs[row], self.model.signs, strict=True)):
            better = -way if k else way
            if x * better > 0 or (s in self.owing[k] and sign == better):
                return True
        return False

    def is_quiet(self, s: int, row: int, columns: range) -> bool:
        return not any(self.step.payoffs[row][k] or s in self.owing[k] for k in columns)

    def fail(self, s: int, why: str) -> reader.Rejected:
        return reader.Rejected(f"at state {shown(self.names[s])}, {why}")


def check(model: reader.Problem, result: Any, track: reader.Track = iter) -> str:
    """Say what `result` proves, or raise Rejected. `track` may show progress."""
    reader.require_format(result, reader.RESULT_FORMAT)
    process, status, m = Process(model), result.get("status"), len(model.budgets)
    require(status in STATUSES, f"status is not one of {', '.join(STATUSES)}")
    limits, mu, unit, mu_B = reader.prices(model, result)
    every, costs = range(m + 1), range(1, m + 1)
    stated = Entries(process, result.get("values"), "values")
    check_levels(process, stated, -1 if status == "unbounded" else 1)
    require(status == "optimal" or result.get("value") is None, "value is not null")
    if status != "infeasible" or m != 1:
        require(result.get("least_cost") is None, "least_cost does not belong in this result")

    if status == "unbounded":
        require(not m and not result.get("cost"), "only a model without constraints is unbounded")
        check_witness(process, Policy(process, result), result.get("witness"))
        return "the policy can repeat a gain for ever, and no loss can be repeated"
    if status == "optimal":
        value = check_policy(process, result, stated, every, limits)
        confirm(result.get("value"), reader.times(model.signs[0], value), "value")
        most = Bound(process, stated, every, [unit, *(-x for x in mu)], unit, track).at_start
        require(most, "no policy has finite totals")
        p, q = reader.add(most or (0, 1), mu_B, reader.times(-unit, value))
        gap = reader.rounded((p, q * unit))
        require(not p, f"optimality is not proved: this multiplier's duality gap is {gap}")
        if not m:
            return "the policy's value is the best of any policy"
        return "the policy is feasible, and its value equals the multiplier's dual bound"

    # No policy within the budget has finite costs, or under "infinite" a finite value as well.
    columns = every if status == "infinite" else costs
    bound = Bound(process, stated, columns, [0, *(-x for x in mu)], unit, track)
    most = bound.at_start
    require(not most or reader.add(most, mu_B)[0] < 0, f"{status} is not proved by this multiplier")
    if status == "infinite":
        check_policy(process, result, stated, costs, limits)
        if not m:
            return "every policy has an infinitely bad value"
        return "the policy is feasible, and every feasible policy has an infinitely bad value"
    for field in ("cost", "policy"):
        require(result.get(field) is None, f"{field} is not null in an infeasible result")
    if result.get("least_cost") is not None:
        require(most and bound.is_attained(), "least_cost: no policy is shown to attain it")
        p, q = most or (0, 1)
        confirm(result["least_cost"], (-model.signs[1] * p, q * mu[0]), "least_cost")
    if not most:
        return "no policy meets the budget, as each makes a cost infinite"
    return "no policy meets the budget, as the multiplier proves"


def check_levels(process: Process, stated: "Entries", way: int) -> None:
    """Step 1. For `way` = −1, no row that keeps its level does the opposite of helping."""
    level, _ = stated.numbers(process.rows, "level")
    for s, rows in process.rows.items():
        for row in rows:
            later = [level[t] for t in process.next(row)]
            if min(later) >= level[s] and max(later) > level[s]:
                raise process.fail(s, "an action can climb a level and cannot descend")
            if min(later) >= level[s] and process.pulls(s, row, way):
                raise process.fail(
                    s, f"an action keeps its level, and {'helps' if way > 0 else 'hurts'}"
                )


class Bound:
    """Steps 2 and 3, for the policies that are finite in `columns`.

    `at_start` bounds their weights·payoffs, and is `unit` times U(start). None if there are none.
    """

    def __init__(
        self,
        process: Process,
        stated: "Entries",
        columns: range,
        weights: list[int],
        unit: int,
        track: reader.Track,
    ) -> None:
        self.process, step = process, process.step
        quiet = {
            s: {row for row in rows if process.is_quiet(s, row, columns)}
            for s, rows in process.rows.items()
        }
        rest = set(process.closed(quiet))
        safe = process.surely_reaching(rest, process.rows)
        self.at_start: Ratio | None = None
        if not process.start <= safe.keys():
            return
        U, over = stated.numbers(safe, "bound")
        self.tight: Rows = {s: set() for s in safe}  # the rows that meet the bound exactly
        self.ends, states = {s for s in rest if not U[s]}, list(safe)
        weights, scale = [w * over * step.move_unit for w in weights], unit * step.unit
        for s in map(states.__getitem__, track(range(len(states)))):
            if s in rest and U[s] < 0:
                raise process.fail(s, "play can rest, but the bound is negative")
            for row in safe[s]:
                fall = U[s] * step.move_unit - reader.mean(step.moves[row], U, step.move_unit)
                slack = fall * scale - sum(map(mul, weights, step.payoffs[row]))
                if slack < 0:
                    raise process.fail(s, "an action earns more than the bound")
                if not slack:
                    self.tight[s].add(row)
        whole = process.model.initial[2]
        self.at_start = unit * reader.mean(process.model.initial, U, whole), over * whole

    def is_attained(self) -> bool:
        """Whether tight rows surely lead to rest where U = 0. A policy of those earns U(start)."""
        return self.process.start <= self.process.surely_reaching(self.ends, self.tight).keys()


class Policy:
    """`rows` are those that it plays before it settles, at the states that it then reaches."""

    def __init__(self, process: Process, result: Any) -> None:
        (self.mixtures,) = reader.read_policy(process.model, result.get("policy"))
        self.entries = Entries(process, result["policy"], "policy").by_state
        self.settle = {
            s: reader.proportion(entry.get("settle", 0), "policy: settle")
            for s, entry in self.entries.items()
        }
        rows = {s: set(self.mixtures[s][0] if p < q else ()) for s, (p, q) in self.settle.items()}
        self.rows = {s: rows[s] for s in sorted(process.reached(process.start, rows))}
        self.settling = {s for s in self.rows if self.settle[s][0]}


def check_policy(
    process: Process, result: Any, stated: "Entries", columns: range, limits: list[Ratio]
) -> Ratio:
    """Step 4 for `columns`, and the budgets. Returns the total of the first of them."""
    model, step, policy = process.model, process.step, Policy(process, result)

    def once_settled(s: int) -> Sequence[int]:
        action = reader.name(policy.entries[s].get("settled"), "policy: settled")
        row = step.states[process.names[s]].get(action)
        if row is None or not process.is_quiet(s, row, columns):
            raise process.fail(s, "the settled action is not a quiet action of the model")
        return process.next(row)

    search(policy.settling, once_settled)
    paying = (
        s for s, x in policy.rows.items() if not all(process.is_quiet(s, r, columns) for r in x)
    )
    fallen_quiet = policy.rows.keys() - process.reaching(paying, policy.rows)
    for s in policy.rows.keys() - process.reaching(fallen_quiet | policy.settling, policy.rows):
        raise process.fail(s, "the policy goes on paying or owing for ever")
    totals = {}
    for k in columns:
        V, over = stated.numbers(policy.rows, "cost" if k else "reward", k)
        V = {s: model.signs[k] * x for s, x in V.items()}
        for s, rows in policy.rows.items():
            q = {
                row: step.payoffs[row][k] * over * step.move_unit
                + reader.mean(step.moves[row], V, step.move_unit) * step.unit
                for row in rows
            }
            (stops, of), whole = policy.settle[s], policy.mixtures[s][2]
            ahead = (
                reader.mean(policy.mixtures[s], q, whole) if rows and s not in fallen_quiet else 0
            )
            if V[s] * step.move_unit * step.unit * whole * of != ahead * (of - stops):
                raise process.fail(s, f"the {'cost' if k else 'reward'} fails its Bellman equation")
        totals[k] = reader.mean(model.initial, V, model.initial[2]), over * model.initial[2]
    reader.confirm_costs(model, result, totals, limits)
    return totals.get(0, (0, 1))


def check_witness(process: Process, policy: Policy, name: Any) -> None:
    """The policy may reach the witness, then returns to it for ever, and gains each time."""
    reached = {process.names[s]: s for s in policy.rows}
    witness = reached.get(reader.name(name, "witness"), -1)
    require(witness >= 0 and not policy.settling, "the policy settles, or misses the witness")
    returning = process.reaching([witness], policy.rows)
    require(process.reached([witness], policy.rows) <= returning, "the witness is not recurrent")
    gains = any(process.pulls(witness, row, 1) for row in policy.rows[witness])
    require(gains, "the policy gains nothing at the witness")


# Reading


class Entries:
    """A list of a result, such as "values", by the number of each entry's state."""

    def __init__(self, process: Process, entries: Any, what: str) -> None:
        (found,) = reader.by_state(process.model, entries, what)
        self.process = process
        self.by_state = {s: found[name] for s, name in enumerate(process.names) if name in found}

    def numbers(self, states: Iterable[int], key: str, k: int = 0) -> tuple[dict[int, int], int]:
        """Each state's number under `key`, or its k-th cost, over one denominator."""
        ratios = {}
        for s in states:
            if key not in (entry := self.by_state.get(s, {})):
                raise self.process.fail(s, f"values has no {key}")
            given = reader.each(self.process.model, entry, key)[k - 1] if k else entry[key]
            ratios[s] = number(given, f"values: {key}")
        numerators, over = reader.together(list(ratios.values()))
        return dict(zip(ratios, numerators, strict=True)), over


def owing_states(model: reader.Problem) -> list[set[int]]:
    """For each column, from the model's key "owes"."""
    owes = {} if model.owes is None else model.owes
    reader.keys(owes, "owes", "", "reward cost")
    costs = owes.get("cost", {})
    costs = costs if isinstance(costs, dict) else {} if costs == [] else {None: costs}
    require(costs.keys() <= model.budgets.keys(), "owes: a cost has no budget of its name")
    index, columns = {state: s for s, state in enumerate(model.steps[0].states)}, []
    for given in owes.get("reward", []), *(costs.get(key, []) for key in model.budgets):
        require(isinstance(given, list), "owes: expected a list of states")
        names = {reader.name(state, "owes") for state in given}
        require(names <= index.keys(), "owes: a state has no rows")
        columns.append({index[state] for state in names})
    return columns


def main() -> int:
    about = "Check the output of `exactcmdp solve --json` for undiscounted totals."
    return reader.run(check, about, needs_budgets=True, validate=Process)


if __name__ == "__main__":
    sys.exit(main())
