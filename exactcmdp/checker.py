"""Check a result of `exactcmdp solve` by duality, with the standard library alone.

    python checker.py MODEL RESULT [--budget B] [--json]

Exit status: 0 if the result is proved, 1 if it is rejected, 2 for bad input or output that cannot
be written, 3 if memory runs out.

Negate the reward R under "minimize", and a cost C and its budget B under ">=". For any μ ≥ 0, a
policy with C ≤ B has R ≤ R − μ·(C − B) ≤ max over all policies of (R − μ·C), plus μ·B. So a
feasible policy that attains this bound is optimal, and if even the least μ·C exceeds μ·B, no policy
is feasible. With a horizon, a pass forward values the policy, and backward induction gives the
maximum. Without one, the result states each state's totals, and one backup must leave those
unchanged: with a discount below 1, only the true ones pass. Only integers decide anything.

The proof comes first in this file. The rest reads files and numbers, and prints.
"""

import argparse
import json
import math
import re
import sys
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from decimal import Decimal
from fractions import Fraction
from functools import cache, lru_cache, reduce
from itertools import compress, count
from operator import methodcaller, mul
from typing import Any, NamedTuple

RESULT_FORMAT, LEMMAS_FORMAT = "exactcmdp-result/1", "exactcmdp-lemmas/1"
MAX_EXPONENT, MAX_HORIZON, MAX_STEP_ROWS = 2_000_000, 1_000_000, 50_000_000
MAX_POWER_DIGITS = 10**9  # that one file's exponents, from 1,000 up, may ask for together
LONG_BITS = 2000  # `contenders` broke even at 1,000 to 3,000 bits, and halved the time at 8,000
Ratio = tuple[int, int]  # a numerator and a positive denominator, not reduced: a gcd is slow
Vector = tuple[list[int], int]  # a numerator for each state, and their one denominator
Mixture = tuple[Sequence[int], Sequence[int], int]  # indices, their positive weights, and the sum
Plays = list[Mixture]  # a policy at one step: for each state, a mixture of rows
ByRow = dict[int, int]
Track = Callable[[range], Iterable[int]]  # may show progress


class Rejected(ValueError):
    """Says which condition failed."""


def require(condition: object, reason: str) -> None:
    if not condition:
        raise Rejected(reason)


class Step(NamedTuple):
    """One step of a model. A row is one action of one state, and rows are numbered from 0."""

    states: dict[str, dict[str, int]]  # each state's rows, by the names of the actions
    payoffs: Sequence[tuple[int, ...]]  # each row's reward and costs over `unit`, signs flipped
    unit: int
    moves: Sequence[Mixture]  # each row's next states, before smoothing; unused at the last step
    move_unit: int  # a multiple of every move's sum


@dataclass
class Problem:
    """A model as the proofs use it. `Model` reads one from JSON data."""

    steps: Sequence[Step]
    initial: Mixture
    smoothing: Ratio
    discount: Ratio | None  # only without a horizon: the one step then leads back to itself
    budgets: dict[str | None, Any]  # as written; an only one may be named None
    signs: list[int]  # of the reward and of each cost: −1 where it was negated
    owes: Any = None  # as written; only undiscounted totals have it


def check(model: Problem, result: Any, track: Track = iter) -> str:
    """Say what `result` proves, or raise Rejected. `track` may show progress over the steps."""
    require_format(result, RESULT_FORMAT)
    gamma, one = model.discount or (0, 1)
    require(gamma < one, "the model's totals are undiscounted, which totals_checker.py checks")
    status, m = result.get("status"), len(model.budgets)
    require(status in ("optimal", "infeasible"), 'status is not "optimal" or "infeasible"')
    limits, mu, unit, mu_B = prices(model, result)
    if status == "optimal" or m != 1:
        require(result.get("least_cost") is None, "least_cost does not belong in this result")
    if status == "infeasible":
        for field in ("value", "cost", "policy"):
            require(result.get(field) is None, f"{field} is not null in an infeasible result")
        most = best_total(model, result, [0, *(-x for x in mu)], unit, track)
        require(add(most, mu_B)[0] < 0, "infeasibility is not proved by this multiplier")
        if m == 1:
            least = -model.signs[1] * most[0], most[1] * mu[0]
            confirm(result.get("least_cost"), least, "least_cost")
        return "no policy meets the budget, as the multiplier proves"

    policy = read_policy(model, result.get("policy"))
    totals = [] if model.discount else walk(model, policy, track)
    for k, key in enumerate(["reward", *["cost"] * m] if model.discount else []):
        values = stated_values(model, result, key, k)
        require_fixed(model, [int(i == k) for i in range(m + 1)], policy[0], values, key)
        totals.append(from_start(model, values))
    confirm_costs(model, result, totals, limits)
    confirm(result.get("value"), times(model.signs[0], totals[0]), "value")
    most = best_total(model, result, [unit, *(-x for x in mu)], unit, track)
    p, q = add(most, mu_B, times(-unit, totals[0]))
    gap = rounded((p, q * unit))
    require(not p, f"optimality is not proved: this multiplier's duality gap is {gap}")
    dual = "the policy is feasible, and its value equals the multiplier's dual bound"
    return dual if m else "the policy's value is the best of any policy"


def prices(model: Problem, result: Any) -> tuple[list[Ratio], list[int], int, Ratio]:
    """The budgets B, which the result must be for; μ·unit, in integers; unit; and μ·B·unit."""
    limits = [bound(text)[1] for text in model.budgets.values()]
    for text, sign, B in zip(each(model, result, "budget"), model.signs[1:], limits, strict=True):
        same = bound(text)[0] == sign and compare(bound(text)[1], B) == 0
        require(same, f"budget: the result is for another budget, {shown(text)}")
    mu, unit = together([number(x, "multiplier") for x in each(model, result, "multiplier")])
    require(all(x >= 0 for x in mu), "multiplier is negative")
    return limits, mu, unit, add(*map(times, mu, limits))


def confirm_costs(model: Problem, result: Any, totals: Any, limits: list[Ratio]) -> None:
    costs = zip(model.budgets, each(model, result, "cost"), limits, strict=True)
    for k, (key, stated, B) in enumerate(costs, 1):
        what = "cost" if key is None else f"cost {shown(key)}"
        require(compare(totals[k], B) <= 0, f"the policy is infeasible: {what} breaks the budget")
        confirm(stated, times(model.signs[k], totals[k]), what)


def confirm(stated: object, actual: Ratio, what: str) -> None:
    if compare(number(stated, what), actual):
        raise Rejected(f"{what} is stated as {shown(stated)}, but is {rounded(actual)}")


def walk(model: Problem, policy: list[Plays], track: Track) -> list[Ratio]:
    """A policy's reward and costs, by carrying the chance of each state forward from step 1."""
    a, b = model.smoothing
    payoff_unit = lcm(step.unit for step in model.steps)
    totals = [0] * len(model.signs)  # over unit·payoff_unit
    chances, unit = [0] * len(policy[0]), model.initial[2]
    spread(chances, 1, model.initial, unit)
    for h in track(range(len(policy))):
        step, policy_unit = model.steps[h], lcm({whole for _, _, whole in policy[h]})
        flows: ByRow = defaultdict(int)  # the chance of each row that is reached
        for chance, play in compress(zip(chances, policy[h], strict=True), chances):
            spread(flows, chance, play, policy_unit)
        paid = [sum(x * step.payoffs[r][k] for r, x in flows.items()) for k in range(len(totals))]
        scale, unit = payoff_unit // step.unit, unit * policy_unit
        totals = [x * policy_unit + y * scale for x, y in zip(totals, paid, strict=True)]
        if h + 1 < len(policy):
            chances = [0] * len(policy[h + 1])
            for row, flow in flows.items():
                spread(chances, flow, step.moves[row], step.move_unit)
            n = len(chances) if a else 1
            kept, even = (b - a) * n, a * unit * step.move_unit
            chances = [kept * chance + even for chance in chances]
            growth = b * n * step.move_unit
            totals, unit = [x * growth for x in totals], unit * growth
    return [(x, unit * payoff_unit) for x in totals]


def best_total(model: Problem, result: Any, weights: list[int], unit: int, track: Track) -> Ratio:
    """The most that any policy earns of weights·payoffs. That is `unit` times a stated bound."""
    values: Vector = [], 1
    if model.discount:
        bounds, over = stated_values(model, result, "bound", 0)
        values = [unit * x for x in bounds], over
        require_fixed(model, weights, [], values, "bound")
    else:
        steps = model.steps if model.smoothing[0] else list(reachable(model))
        for h in track(range(len(steps) - 1, -1, -1)):
            values = backup(model, steps[h], weights, [], values)
    return from_start(model, values)


def reachable(model: Problem) -> Iterator[Step]:
    """The steps, less the rows of each state that no policy reaches: its value is never used."""
    reached = set(model.initial[0])
    for h, step in enumerate(model.steps):
        if not h or step is not model.steps[h - 1]:  # a repeated step leads where it did
            by_row = [states for states, _, _ in step.moves] or [()] * len(step.payoffs)
            leads = [{s for r in rows.values() for s in by_row[r]} for rows in step.states.values()]
        kept = {x: step.states[x] if s in reached else {} for s, x in enumerate(step.states)}
        yield step._replace(states=kept)
        reached = set().union(*map(leads.__getitem__, reached))


def from_start(model: Problem, values: Vector) -> Ratio:
    return mean(model.initial, values[0], model.initial[2]), values[1] * model.initial[2]


def require_fixed(model: Problem, weights: list[int], plays: Plays, V: Vector, key: str) -> None:
    values, unit = backup(model, model.steps[0], weights, plays, V)
    scale = unit // V[1]
    for state, before, after in zip(model.steps[0].states, V[0], values, strict=True):
        if before * scale != after:
            raise Rejected(f"values: the {key} of state {shown(state)} fails its Bellman equation")


def backup(model: Problem, step: Step, weights: list[int], plays: Plays, later: Vector) -> Vector:
    """A step's values from the later ones: under `plays`, or with none, of the best actions."""
    values, unit = later
    # Smoothing the values, to (1−α)·V + α·mean(V), is the same as smoothing the moves.
    (a, b), (gamma, gamma_unit) = model.smoothing, model.discount or (1, 1)
    n = len(values) if a and values else 1
    ahead_unit = unit * b * n * gamma_unit * step.move_unit
    unit = math.lcm(ahead_unit, step.unit)
    scale = unit // ahead_unit * gamma
    kept, even = (b - a) * n * scale, a * sum(values) * scale
    ahead = [kept * value + even for value in values]
    weights = [weight * (unit // step.unit) for weight in weights]
    q = q_of(step, weights, ahead)
    if not plays:
        return [max(map(q, rows)) if rows else 0 for rows in contenders(step, weights, ahead)], unit
    policy_unit = lcm(whole for _, _, whole in plays)
    played = {row: q(row) for rows, _, _ in plays for row in rows}
    return [mean(play, played, policy_unit) for play in plays], unit * policy_unit


def q_of(step: Step, weights: list[int], ahead: list[int]) -> Callable[[int], int]:
    """For any row, its weighted payoffs plus the mean of the values `ahead`."""
    payoffs, moves, unit = step.payoffs, step.moves, step.move_unit
    paid = cache(lambda payoff: sum(map(mul, weights, payoff)))  # many rows pay alike
    return lambda row: paid(payoffs[row]) + (mean(moves[row], ahead, unit) if ahead else 0)


def contenders(step: Step, weights: list[int], ahead: list[int]) -> list[Iterable[int]]:
    """Each state's rows, less those that the leading bits of long numbers already rule out."""
    choices: list[Iterable[int]] = [rows.values() for rows in step.states.values()]
    cut = max(map(int.bit_length, weights)) - step.move_unit.bit_length() - 128
    if cut < LONG_BITS:
        return choices
    q = cache(q_of(step, [x >> cut for x in weights], [x >> cut for x in ahead]))
    # A shift loses less than 1, which is multiplied by a payoff, or by a share of `move_unit`.
    error = max(sum(map(abs, payoffs)) for payoffs in step.payoffs) + step.move_unit
    floors = [max(map(q, rows), default=0) - 2 * error for rows in choices]
    return [[row for row in rows if q(row) >= x] for rows, x in zip(choices, floors, strict=True)]


def mean(mixture: Mixture, values: Sequence[int] | Mapping[int, int], scale: int) -> int:
    """The weighted mean times `scale`, which is a multiple of the weights' sum."""
    indices, weights, whole = mixture
    total = 0
    for index, weight in zip(indices, weights):  # noqa: B905
        total += weight * values[index]
    return total if scale == whole else total * (scale // whole)


def spread(totals: list[int] | ByRow, amount: int, mixture: Mixture, scale: int) -> None:
    """Share out `amount` times `scale`, which is a multiple of the weights' sum, among `totals`."""
    indices, weights, whole = mixture
    amount *= scale // whole
    for index, weight in zip(indices, weights):  # noqa: B905
        totals[index] += weight * amount


# Reading a result


def require_format(document: Any, expected: str) -> None:
    require(isinstance(document, dict), "the result is not a JSON object")
    given = document.get("format")
    for known, script in ((RESULT_FORMAT, "checker.py"), (LEMMAS_FORMAT, "lemma_checker.py")):
        require(given != known or known == expected, f"format is {known}, which {script} checks")
    writer = "solve --json" if expected == RESULT_FORMAT else "--certificate"
    require(given == expected, f'format is not "{expected}", which {writer} writes')


def each(model: Problem, result: dict[str, Any], key: str) -> list[Any]:
    """One entry for each constraint, from a field that has the shape of the model's budget."""
    field = result.get(key)
    given = field if isinstance(field, dict) else {None: field}
    require(given.keys() == model.budgets.keys(), f"{key} does not match the model's constraints")
    return [given[constraint] for constraint in model.budgets]


def by_state(model: Problem, entries: Any, what: str, *, whole: bool = False) -> list[Any]:
    """For each step, a list's entries by their state. None is there twice; if `whole`, all are."""
    require(isinstance(entries, list), f"{what} is not a list")
    found: list[dict[str, Any]] = [{} for _ in model.steps]
    H = 0 if model.discount else len(model.steps)
    index: dict[object, int] = {step: h for h in range(H) for step in (h + 1, str(h + 1))}
    for place, entry in enumerate(entries, 1):
        if not isinstance(entry, dict):
            raise Rejected(f"{what} entry {place} is not a JSON object")
        step, state = entry.get("step"), entry.get("state")
        if type(step) not in (str, int) or (h := index.get(step)) is None or type(state) is not str:
            at = f"{what} entry {place}"  # not spelt as usual, so it needs a closer look
            require(step is None or not model.discount, f"{at}: the model has no steps")
            h = 0 if model.discount else whole_number(step, f"{at}: step", H) - 1
            state = name(state, f"{at}: state")
        if state in found[h] or state not in model.steps[h].states:
            cause = "it is given twice" if state in found[h] else "the model has no such state"
            raise Rejected(f"{what} at {pair(model, h, state)}: {cause}")
        found[h][state] = entry
    for h, states in enumerate(step.states for step in model.steps if whole):
        if len(found[h]) < len(states):
            state = next(state for state in states if state not in found[h])
            raise Rejected(f"{what} at {pair(model, h, state)} is missing")
    return found


def pair(model: Problem, h: int, state: str) -> str:
    return f"state {shown(state)}" if model.discount else f"step {h + 1}, state {shown(state)}"


def read_policy(model: Problem, entries: Any, what: str = "policy") -> list[Plays]:
    policy: list[Plays] = [[] for _ in model.steps]
    always = cache(lambda row: ((row,), (1,), 1))
    for h, found in enumerate(by_state(model, entries, what, whole=True)):
        for state, rows in model.steps[h].states.items():
            given = found[state].get("actions")
            first = next(iter(given), None) if isinstance(given, dict) else None
            if first in rows and given == {first: "1"}:  # nearly all of a large policy
                policy[h].append(always(rows[first]))
                continue
            at = f"{what} at {pair(model, h, state)}"
            actions, weights, whole = probabilities(given, f"{at}: actions")
            for action in given.keys() - rows.keys():
                raise Rejected(f"{at}: the model has no action {shown(action)} there")
            policy[h].append(([rows[action] for action in actions], weights, whole))
    return policy


def stated_values(model: Problem, result: dict[str, Any], key: str, k: int) -> Vector:
    """Each state's "reward", k-th "cost" or "bound", with the signs flipped."""
    sign, values = 1 if key == "bound" else model.signs[k], []
    (found,) = by_state(model, result.get("values"), "values", whole=True)
    for state in model.steps[0].states:
        given = each(model, found[state], key)[k - 1] if k else found[state].get(key)
        values.append(times(sign, number(given, f"values: the {key} of state {shown(state)}")))
    return together(values)


# Reading a model

Named = tuple[tuple[str, ...], tuple[int, ...], int]  # a Mixture of names
UNSET = {None: 1, ">=": -1}  # budgets without a number, and their signs
Rows = dict[str, dict[str, tuple[list[Ratio], Named]]]  # payoffs and moves, by state and action


class Model(Problem):
    """A validated model, from its JSON data. Raises Rejected if the document is not one."""

    def __init__(
        self, document: Any, budgets: Sequence[str] = (), *, needs_budgets: bool = True
    ) -> None:
        optional = "horizon discount budget smoothing minimize owes"
        keys(document, "the model", "format initial rows", optional)
        require(document["format"] == "exactcmdp/1", 'format is not "exactcmdp/1"')
        require(isinstance(document["rows"], list), "rows is not a list")
        for place, row in enumerate(document["rows"], 1):
            keys(row, f"row {place}", "state action", "step reward cost next")
        minimize = document.get("minimize", False)
        require(isinstance(minimize, bool), "minimize is not true or false")
        self.smoothing = proportion(document.get("smoothing", 0), "smoothing")
        self.budgets = budgets_of(document, budgets, needs_budgets)
        missing = needs_budgets and any(x in list(UNSET) for x in self.budgets.values())
        require(not missing, 'a budget is missing; give "budget" or --budget')
        senses = (UNSET[x] if x in list(UNSET) else bound(x)[0] for x in self.budgets.values())
        self.signs = [-1 if minimize else 1, *senses]
        if not isinstance(initial := document["initial"], dict):
            initial = {name(initial, "initial"): 1}
        start = probabilities(initial, "initial")
        a, b = proportion(document.get("discount", 1), "discount")
        endless = str(document.get("horizon", "inf")).strip().lower() in ("inf", "infinity", "∞")
        self.discount, self.owes = (a, b) if endless else None, document.get("owes")
        require(self.owes is None or (endless and a == b), "owes needs undiscounted totals")
        if not endless:
            H = whole_number(document["horizon"], "horizon", MAX_HORIZON)
            self.steps = self.read_steps(document["rows"], H, start)
            self.steps = self.steps if a == b else list(discounted(self.steps, a, b))
        else:
            require(document.keys() & {"horizon", "discount"}, 'the model has no "horizon"')
            self.steps = self.read_steps(document["rows"], 1, start)
        (self.initial,) = indexed([start], self.steps[0].states, "initial:", 1)

    def read_steps(self, rows: list[Any], H: int, start: Named) -> list[Step]:
        by_step: dict[int, Rows] = {0: {}}  # 0 stands for every step
        reached = set(start[0])
        for place, row in enumerate(rows, 1):
            at, step = f"row {place}", row.get("step")
            require(self.discount is None or step is None, f"{at}: a step needs a horizon")
            h = 0 if step is None else whole_number(step, f"{at}: step", H)
            actions = by_step.setdefault(h, {}).setdefault(name(row["state"], at), {})
            require(name(row["action"], at) not in actions, f"{at} is a duplicate")
            moves = self.read_moves(row.get("next"), f"{at}: next", is_last=max(h, 1) == H)
            actions[name(row["action"], at)] = self.read_payoffs(row, at), moves
            reached.update(moves[0])
        for state in set().union(*by_step.values()) - reached:
            require(state.strip(), "a state has a blank name, and nothing leads to it")
        shared = by_step.pop(0)
        repeated = sum(map(len, shared.values())) * (H - 1)
        require(repeated + len(rows) <= MAX_STEP_ROWS, "the model has too many rows")
        for h, own in by_step.items():
            for state, actions in shared.items():
                twice = actions.keys() & own.setdefault(state, {}).keys()
                require(not twice, f"step {h} duplicates a row that has no step")
                own[state] |= actions
        steps: list[Step] = []
        for h in range(1, H + 1):
            here, following = by_step.get(h, shared), by_step.get(h + 1, shared)
            require(here, f"step {h} has no rows")
            if steps and by_step.keys().isdisjoint((h - 1, h, h + 1)):
                steps.append(steps[-1])
            else:
                steps.append(step_of(here, following if h < H or self.discount else None, h))
        return steps

    def read_moves(self, given: Any, what: str, *, is_last: bool) -> Named:
        if self.discount or not is_last:
            return probabilities(given, what)
        if given and type(given) is not str:  # unused, but the solver refuses a NaN even there
            numbers_by_name(given, what)
        return (), (), 1

    def read_payoffs(self, row: dict[str, Any], at: str) -> list[Ratio]:
        costs = row.get("cost", 0)
        if not isinstance(costs, dict):
            costs = {None: costs} if number(costs, f"{at}: cost")[0] else {}
        require(costs.keys() <= self.budgets.keys(), f"{at}: a cost has no budget of its name")
        given = [row.get("reward", 0), *(costs.get(key, 0) for key in self.budgets)]
        return [times(sign, number(x, at)) for sign, x in zip(self.signs, given, strict=True)]


def step_of(here: Rows, following: Rows | None, h: int) -> Step:
    rows, numbers = [row for actions in here.values() for row in actions.values()], count()
    states = {state: {a: next(numbers) for a in actions} for state, actions in here.items()}
    unit = lcm(q for payoffs, _ in rows for _, q in payoffs)
    payoffs = [tuple(p * (unit // q) for p, q in payoffs) for payoffs, _ in rows]
    named = [] if following is None else [moves for _, moves in rows]
    moves = indexed(named, following or {}, "the successor", h + 1)
    return Step(states, payoffs, unit, moves, lcm(whole for _, _, whole in moves))


def discounted(steps: Iterable[Step], a: int, b: int) -> Iterator[Step]:
    """The payoffs of step t are multiplied by (a/b)^(t−1)."""
    p, q = 1, 1
    for step in steps:
        payoffs = [tuple(p * x for x in row) for row in step.payoffs]
        yield step._replace(payoffs=payoffs, unit=q * step.unit)
        p, q = p * a, q * b


def indexed(mixtures: list[Named], states: Iterable[str], what: str, h: int) -> list[Mixture]:
    index = dict(zip(states, count()))
    try:
        return [(tuple(map(index.__getitem__, names)), *rest) for names, *rest in mixtures]  # type: ignore[misc]
    except KeyError as error:
        raise Rejected(f"{what} {shown(error.args[0])} has no rows at step {h}") from None


def budgets_of(
    document: dict[str, Any], flags: Sequence[str], may_be_plain: bool = True
) -> dict[str | None, Any]:
    """The model's budgets, after flags such as 2, >=2 or NAME=2. A missing one is None."""
    given = document.get("budget")
    if given is None:
        costs = [row.get("cost", 0) for row in document["rows"]]
        given = {key: None for cost in costs if isinstance(cost, dict) for key in cost} or None
        if may_be_plain and not given and not flags:
            given = None if any(cost != {} and number(cost, "cost")[0] for cost in costs) else {}
    budgets: dict[str | None, Any] = {None: given}
    if isinstance(given, dict):
        budgets = {name(key, "budget"): text for key, text in given.items()}
    for flag in flags:
        key, text = re.findall(r"(.*?)(?:^|=|(?=[<>]=))((?:[<>]=)?[^=]*)$", flag)[0]
        matches = [known for known in budgets if known == key or not key]
        require(len(matches) == 1, f"--budget {shown(flag)} does not name one constraint")
        budgets[matches[0]] = text
    return budgets


def bound(text: object) -> tuple[int, Ratio]:
    """The sign that makes a budget an upper bound, and that upper bound."""
    sign = 1
    if isinstance(text, str) and (sense := text.lstrip()[:2]) in ("<=", ">="):
        sign, text = 1 if sense == "<=" else -1, text.lstrip()[2:]
    return sign, times(sign, number(text, "budget"))


def keys(value: Any, what: str, required: str, optional: str) -> None:
    require(isinstance(value, dict), f"{what} is not a JSON object")
    for key in value.keys() - f"{required} {optional}".split():
        raise Rejected(f"{what} has the unknown key {shown(key)}")
    for key in required.split():
        require(key in value, f'{what} has no "{key}"')


def name(value: Any, what: str) -> str:
    text = str(Decimal(value)) if type(value) is int else value
    if type(text) is not str or (not text.isascii() and re.search("[\ud800-\udfff]", text)):
        raise Rejected(f"{what}: {shown(value)} is not a name")
    return text


# Numbers


def numbers_by_name(given: Any, what: str) -> list[Ratio]:
    require(isinstance(given, dict), f"{what}: expected {{name: probability}}")
    for key in given:
        name(key, what)
    return [number(x, what) for x in given.values()]


def probabilities(given: Any, what: str) -> Named:
    """The names whose probability is positive, those probabilities, and their denominator."""
    weights, whole = together(numbers_by_name(given, what))
    require(min(weights, default=0) >= 0, f"{what}: a probability is negative")
    if (total := sum(weights)) != whole:
        raise Rejected(f"{what}: the probabilities sum to {rounded((total, whole))}, not exactly 1")
    return tuple(compress(given, weights)), tuple(filter(None, weights)), whole


def proportion(value: object, what: str) -> Ratio:
    p, q = number(value, what)
    require(0 <= p <= q, f"{what} is not between 0 and 1")
    return p, q


def whole_number(value: object, what: str, most: int) -> int:
    p, q = number(value, what)
    require(q <= p <= most * q and not p % q, f"{what} is not a whole number from 1 to {most:,}")
    return p // q


RATIO = re.compile(r"([+-]?)([0-9]+) */ *([+-]?)([0-9]+)")
DECIMAL = re.compile(r"([+-]?)(?=\.?[0-9])([0-9]*)(?:\.([0-9]*))?(?:[eE]([+-]?[0-9]+))?")
power_of_5: Callable[[int], int] = lru_cache(maxsize=64)(lambda exponent: 5**exponent)


def number(value: object, what: str) -> Ratio:
    if isinstance(value, str | Decimal):
        text = str(value).strip()
        if len(text) < 20 and text.isascii() and text.isdigit():
            return int(text), 1
        if (match := RATIO.fullmatch(text)) and (q := integer(match[4])):
            return integer(match[2]) * (-1 if (match[1] == "-") != (match[3] == "-") else 1), q
        if match := DECIMAL.fullmatch(text):
            sign, whole, fraction, exponent = match.groups("")
            small = len(exponent) < 20 and abs(int(exponent or 0)) <= MAX_EXPONENT
            require(small, f"{what}: an exponent is past the limit of {MAX_EXPONENT:,}")
            p, shift = integer(whole + fraction), int(exponent or 0) - len(fraction)
            return (-p if sign == "-" else p) * 10 ** max(shift, 0), 10 ** max(-shift, 0)
    elif isinstance(value, int | Fraction) and not isinstance(value, bool):
        return value.numerator, value.denominator
    raise Rejected(f"{what}: {shown(value)} is not an exact number")


def integer(digits: str) -> int:
    """By halves, which is faster than int() and stays under any limit that Python sets on it."""
    if len(digits) <= 600:
        return int(digits)
    half = len(digits) // 2
    return (integer(digits[:-half]) * power_of_5(half) << half) + integer(digits[-half:])


def lcm(denominators: Iterable[int]) -> int:
    common = 1
    for q in sorted(set(denominators), reverse=True):  # the others often divide the largest
        if common % q:
            common = math.lcm(common, q)
    return common


def together(ratios: Sequence[Ratio]) -> Vector:
    """The same numbers over one denominator."""
    unit = lcm(q for _, q in ratios)
    return [p * (unit // q) for p, q in ratios], unit


def times(factor: int, x: Ratio) -> Ratio:
    return factor * x[0], x[1]


def add(*terms: Ratio) -> Ratio:
    return reduce(lambda x, y: (x[0] * y[1] + y[0] * x[1], x[1] * y[1]), terms, (0, 1))


def compare(x: Ratio, y: Ratio) -> int:
    """An integer with the sign of x − y."""
    scale, rest = divmod(y[1], x[1])  # x is often y in lowest terms, which spares long products
    return x[0] * y[1] - y[0] * x[1] if rest else x[0] * scale - y[0]


def shown(value: object) -> str:
    if isinstance(value, int | Fraction) and not isinstance(value, bool):
        return rounded((value.numerator, value.denominator))
    text = f"a {type(value).__name__}" if isinstance(value, dict | list) else repr(value)
    return text if len(text) <= 60 else f"{text[:40]}...{text[-12:]}"


def rounded(x: Ratio) -> str:
    """For messages only."""
    p, q = x
    if not p or (max(abs(p), q).bit_length() < 2000 and len(str(Fraction(p, q))) <= 60):
        return str(Fraction(p, q))
    size = math.log10(abs(p)) - math.log10(q)
    return f"about {p / q:.12g}" if abs(size) < 300 else f"about {'-' * (p < 0)}1e{round(size)}"


# Files and the command line


class DecimalText(str):
    """A JSON number with a point or an exponent. It keeps its digits, and is not a name."""


def power_digits(value: object) -> int:
    """The large exponents added up, before any power is taken: 1e2000000 fills 830 kB."""
    if isinstance(value, dict):
        value = [x for key, x in value.items() if key not in ("state", "action")]
    if isinstance(value, list):
        return sum(map(power_digits, value))
    has_e = isinstance(value, str) and ("e" in value or "E" in value)
    match = has_e and DECIMAL.fullmatch(str(value).strip())
    size = abs(int(match[4][:20])) if match else 0
    return size if 1000 <= size <= MAX_EXPONENT else 0  # `number` refuses a larger one


def read_json(path: str) -> Any:
    def unique(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        if len(fields := dict(pairs)) < len(pairs):
            ((key, _),) = Counter(key for key, _ in pairs).most_common(1)
            raise Rejected(f"duplicate key {shown(key)}")
        return fields

    digits = methodcaller("replace", "-0", "0")  # -0 names the state 0; no other integer starts so
    decoder = json.JSONDecoder(object_pairs_hook=unique, parse_int=digits, parse_float=DecimalText)
    try:
        with open(path, "rb") as file:
            text = (data := file.read()).decode(json.detect_encoding(data), "surrogatepass")
        document = decoder.decode(text)
        # A large exponent shows in the text as an e with digits, unless an escape hides it.
        if "\\u00" in text or any(re.search(e + "[-+0-9][0-9]{3}", text) for e in "eE"):
            fits = power_digits(document) <= MAX_POWER_DIGITS
            require(fits, f"its exponents add up to more than {MAX_POWER_DIGITS:,}")
        return document
    except (OSError, ValueError, RecursionError) as error:
        raise Rejected(f"cannot read it: {getattr(error, 'strerror', error)}") from None


def run(prove: Callable[..., str], about: str, *, needs_budgets: bool, validate: Any = id) -> int:
    """The command line of each checker, which may `validate` more of the model."""
    parser = argparse.ArgumentParser(description=about)
    parser.add_argument("model", help="an exact JSON model, as `exactcmdp convert` writes it")
    parser.add_argument("result", help="the JSON file to check")
    parser.add_argument("--budget", action="append", default=[], help="B, >=B or NAME=B")
    parser.add_argument("--json", action="store_true", help="print one JSON object")
    given = parser.parse_args()
    try:
        model = Model(read_json(path := given.model), given.budget, needs_budgets=needs_budgets)
        validate(model)
        result = read_json(path := given.result)
        try:
            valid, reason = True, prove(model, result)
        except Rejected as error:
            valid, reason = False, str(error)
    except Rejected as error:
        return fail(2, f"{path}: {error}")
    except MemoryError as error:
        error.__traceback__ = None  # its frames hold the memory
        return fail(3, "out of memory; the answer is undecided")
    text, budget = f"{'valid' if valid else 'rejected'}: {reason}", None
    if needs_budgets:
        budget = model.budgets.get(None, model.budgets)
        text += f"\nbudget checked: {json.dumps(budget) if model.budgets else 'none'}"
    if given.json:
        text = json.dumps({"valid": valid, "reason": reason, "budget": budget})
    return report(0 if valid else 1, text)


def report(status: int, text: str) -> int:
    """Print, and return `status` unless the text was lost. A closed pipe wanted no more of it."""
    if sys.stdout is None:
        return fail(2, "cannot write to standard output: it is closed")
    encoding = sys.stdout.encoding or "utf-8"
    try:
        # An unbuffered write may be cut short in silence, but then the newline after it fails.
        print(text.encode(encoding, "backslashreplace").decode(encoding), flush=True)
    except OSError as error:
        with suppress(OSError):
            sys.stdout.close()  # or Python would try again at exit
        if not isinstance(error, BrokenPipeError):
            return fail(2, f"cannot write to standard output: {error.strerror}")
    return status


def fail(status: int, message: str) -> int:
    with suppress(OSError):
        print(f"error: {message}", file=sys.stderr)
    return status


def main() -> int:
    return run(check, "Check the output of `exactcmdp solve --json`.", needs_budgets=True)


if __name__ == "__main__":
    sys.exit(main())
