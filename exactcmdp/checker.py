"""Check a result of `exactcmdp solve` by duality, with the standard library alone.

    python checker.py MODEL RESULT [--budget B] [--json]

Exit status: 0 if the result is proved, 1 if it is rejected, 2 for bad input.

Negate the reward R under "minimize", and a cost C and its budget B under ">=". For any μ ≥ 0, a
policy with C ≤ B has R ≤ R − μ·(C − B) ≤ max over all policies of (R − μ·C), plus μ·B. So a
feasible policy that attains this bound is optimal, and if even the least μ·C exceeds μ·B, no policy
is feasible. Backward induction gives both extremes. Only integers decide anything.
"""

import argparse
import json
import math
import re
import sys
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from decimal import Decimal
from fractions import Fraction
from functools import lru_cache
from operator import mul
from typing import Any, NamedTuple

MAX_EXPONENT, MAX_HORIZON, MAX_STEP_ROWS = 2_000_000, 1_000_000, 50_000_000
Ratio = tuple[int, int]  # a numerator and a positive denominator, not reduced: a gcd is slow
Mixture = tuple[dict[str, int], int]  # positive weights by name, and their sum
Policy = dict[tuple[int, str], Mixture]


class Rejected(ValueError):
    """Says which condition failed."""


def require(condition: object, reason: str) -> None:
    if not condition:
        raise Rejected(reason)


class Row(NamedTuple):
    payoffs: list[Ratio]  # the reward, then each cost, with the signs already flipped
    moves: Mixture


class StepRows:
    """One step's rows, with their payoffs as integers over `unit`."""

    def __init__(self, rows: dict[tuple[str, str], Row]) -> None:
        self.unit = lcm(q for row in rows.values() for _, q in row.payoffs)
        self.move_unit = lcm(row.moves[1] for row in rows.values())
        self.successors = {state for row in rows.values() for state in row.moves[0]}
        self.states: dict[str, dict[str, tuple[list[int], Mixture]]] = {}
        for (state, action), row in rows.items():
            payoffs = [p * (self.unit // q) for p, q in row.payoffs]
            self.states.setdefault(state, {})[action] = payoffs, row.moves


class Model:
    """A validated model. Raises Rejected if the document is not one."""

    def __init__(self, document: Any, budgets: Sequence[str] = ()) -> None:
        keys(document, "the model", "format horizon initial rows", "budget smoothing minimize")
        require(document["format"] == "exactcmdp/1", 'format is not "exactcmdp/1"')
        require(isinstance(document["rows"], list), "rows is not a list")
        for place, row in enumerate(document["rows"], 1):
            keys(row, f"row {place}", "state action", "step reward cost next")
        minimize = document.get("minimize", False)
        require(isinstance(minimize, bool), "minimize is not true or false")
        self.smoothing = number(document.get("smoothing", 0), "smoothing")
        require(0 <= self.smoothing[0] <= self.smoothing[1], "smoothing is not between 0 and 1")
        self.budgets = budgets_of(document, budgets)  # as written; an only one may be named None
        self.bounds = [bound(text) for text in self.budgets.values()]
        self.signs = [-1 if minimize else 1, *(sign for sign, _ in self.bounds)]
        self.steps = self.read_steps(document["rows"], document["horizon"])
        initial = document["initial"]
        initial = initial if isinstance(initial, dict) else {name(initial, "initial"): 1}
        self.initial = mixture(initial, "initial")
        for state in self.initial[0].keys() - self.steps[0].states.keys():
            raise Rejected(f"initial: {shown(state)} has no rows at step 1")

    def read_steps(self, rows: list[Any], horizon: object) -> list[StepRows]:
        H = count(horizon, "horizon", MAX_HORIZON)
        by_step: dict[int, dict[tuple[str, str], Row]] = {0: {}}  # 0 stands for every step
        for place, row in enumerate(rows, 1):
            at = f"row {place}"
            h = 0 if row.get("step") is None else count(row["step"], f"{at}: step", H)
            pair = name(row["state"], at), name(row["action"], at)
            require(pair not in by_step.setdefault(h, {}), f"{at} is a duplicate")
            moves = mixture(row.get("next"), f"{at}: next") if max(h, 1) < H else ({}, 1)
            by_step[h][pair] = Row(self.read_payoffs(row, at), moves)
        shared = by_step.pop(0)
        require(len(shared) * (H - 1) + len(rows) <= MAX_STEP_ROWS, "the model has too many rows")
        for h, own in by_step.items():
            require(shared.keys().isdisjoint(own), f"step {h} duplicates a row that has no step")
        usual = StepRows(shared)
        steps = [StepRows(shared | by_step[h]) if h in by_step else usual for h in range(1, H + 1)]
        for h, step in enumerate(steps, 1):
            require(step.states, f"step {h} has no rows")
            for state in steps[h - 2].successors - step.states.keys() if h > 1 else ():
                raise Rejected(f"the successor {shown(state)} has no rows at step {h}")
        return steps

    def read_payoffs(self, row: dict[str, Any], at: str) -> list[Ratio]:
        costs = row.get("cost")
        if not isinstance(costs, dict):
            costs = {None: costs} if costs is not None and number(costs, f"{at}: cost")[0] else {}
        require(costs.keys() <= self.budgets.keys(), f"{at}: a cost has no budget of its name")
        given = [row.get("reward", 0), *(costs.get(key, 0) for key in self.budgets)]
        return [times(sign, number(x, at)) for sign, x in zip(self.signs, given, strict=True)]

    def total(self, weights: Sequence[int], policy: Policy | None, track: Any) -> Ratio:
        """The expected sum of weights·payoffs: under `policy`, or the most under any policy."""
        a, b = self.smoothing
        values: dict[str, int] = {}  # of the next step's states, over `unit`
        unit = 1
        for h in track(range(len(self.steps), 0, -1)):
            step = self.steps[h - 1]
            # Smoothing the values, to (1−α)·V + α·mean(V), is the same as smoothing the moves.
            n = len(values) if a and values else 1
            ahead_unit = unit * b * n * step.move_unit
            unit = math.lcm(ahead_unit, step.unit)
            scale = unit // ahead_unit
            kept, spread = (b - a) * n * scale, a * sum(values.values()) * scale
            ahead = {state: kept * value + spread for state, value in values.items()}
            scaled = [weight * (unit // step.unit) for weight in weights]
            played = {state: policy[h, state] for state in step.states} if policy else {}
            policy_unit = lcm(whole for _, whole in played.values())
            values = {}
            for state, rows in step.states.items():
                q = {}
                for action in played[state][0] if played else rows:
                    payoffs, moves = rows[action]
                    future = mean(moves, ahead, step.move_unit) if ahead else 0
                    q[action] = sum(map(mul, scaled, payoffs)) + future
                values[state] = mean(played[state], q, policy_unit) if played else max(q.values())
            unit *= policy_unit
        return mean(self.initial, values, self.initial[1]), unit * self.initial[1]


def check(model: Model, result: Any, track: Callable[[range], Iterable[int]] = iter) -> str:
    """Say what `result` proves, or raise Rejected. `track` may show progress over the steps."""
    require(isinstance(result, dict), "the result is not a JSON object")
    require(result.get("format") == "exactcmdp-result/1", 'format is not "exactcmdp-result/1"')
    status, m = result.get("status"), len(model.bounds)
    require(status in ("optimal", "infeasible"), 'status is not "optimal" or "infeasible"')
    for text, (sign, B) in zip(each(model, result, "budget"), model.bounds, strict=True):
        its_sign, its_B = bound(text)
        same = its_sign == sign and compare(its_B, B) == 0
        require(same, f"budget: the result is for another budget, {shown(text)}")
    multipliers = [number(x, "multiplier") for x in each(model, result, "multiplier")]
    require(all(p >= 0 for p, _ in multipliers), "multiplier is negative")
    unit = lcm(q for _, q in multipliers)
    mu = [p * (unit // q) for p, q in multipliers]

    def dual_bound(reward_weight: int) -> Ratio:
        most = model.total([reward_weight, *(-x for x in mu)], None, track)
        p, q = add(most, *(times(x, B) for x, (_, B) in zip(mu, model.bounds, strict=True)))
        return p, q * unit

    def confirm(column: int, stated: object, what: str, actual: Ratio) -> None:
        actual = times(model.signs[column], actual)
        same = compare(number(stated, what), actual) == 0
        require(same, f"{what} is stated as {shown(stated)}, but is {rounded(actual)}")

    if status == "infeasible" and m == 1:
        least = times(-1, model.total([0, -1], None, track))
        confirm(1, result.get("least_cost"), "least_cost", least)
    else:
        require(result.get("least_cost") is None, "least_cost does not belong in this result")
    if status == "infeasible":
        for field in ("value", "cost", "policy"):
            require(result.get(field) is None, f"{field} is not null in an infeasible result")
        require(dual_bound(0)[0] < 0, "infeasibility is not proved by this multiplier")
        return "no policy meets the budget, as the multiplier proves"

    policy = read_policy(model, result.get("policy"))
    totals = [model.total([int(i == k) for i in range(m + 1)], policy, track) for k in range(m + 1)]
    costs = zip(model.budgets, each(model, result, "cost"), model.bounds, strict=True)
    for k, (key, stated, (_, B)) in enumerate(costs, 1):
        what = "cost" if key is None else f"cost {shown(key)}"
        require(compare(totals[k], B) <= 0, f"the policy is infeasible: {what} breaks the budget")
        confirm(k, stated, what, totals[k])
    confirm(0, result.get("value"), "value", totals[0])
    gap = add(dual_bound(unit), times(-1, totals[0]))
    require(
        gap[0] == 0, f"optimality is not proved: this multiplier's duality gap is {rounded(gap)}"
    )
    return "the policy is feasible, and its value equals the multiplier's dual bound"


def read_policy(model: Model, entries: Any) -> Policy:
    require(isinstance(entries, list), "policy is not a list")
    policy: Policy = {}
    for place, entry in enumerate(entries, 1):
        require(isinstance(entry, dict), f"policy entry {place} is not a JSON object")
        h = count(entry.get("step"), f"policy entry {place}: step", len(model.steps))
        state = name(entry.get("state"), f"policy entry {place}")
        at, states = f"policy at step {h}, state {shown(state)}", model.steps[h - 1].states
        require(state in states, f"{at}: the model has no such state")
        require((h, state) not in policy, f"{at}: it is given twice")
        policy[h, state] = mixture(entry.get("actions"), at)
        for action in entry["actions"].keys() - states[state].keys():
            raise Rejected(f"{at}: the model has no action {shown(action)} there")
    for h, step in enumerate(model.steps, 1):
        for state in step.states:
            require((h, state) in policy, f"policy at step {h}, state {shown(state)} is missing")
    return policy


def each(model: Model, result: dict[str, Any], key: str) -> list[Any]:
    """One entry for each constraint, from a field that has the shape of the model's budget."""
    field = result.get(key)
    given = field if isinstance(field, dict) else {None: field}
    require(given.keys() == model.budgets.keys(), f"{key} does not match the model's constraints")
    return [given[constraint] for constraint in model.budgets]


def budgets_of(document: dict[str, Any], flags: Sequence[str]) -> dict[str | None, Any]:
    """The model's budgets, after flags such as 2, >=2 or NAME=2."""
    given = document.get("budget")
    if given is None:
        costs = [row["cost"] for row in document["rows"] if isinstance(row.get("cost"), dict)]
        given = {key: None for cost in costs for key in cost} or None
    budgets: dict[str | None, Any] = dict(given) if isinstance(given, dict) else {None: given}
    for flag in flags:
        key, text = re.findall(r"(.*?)(?:^|=|(?=[<>]=))((?:[<>]=)?[^=]*)$", flag)[0]
        matches = [known for known in budgets if known == key or not key]
        require(len(matches) == 1, f"--budget {shown(flag)} does not name one constraint")
        budgets[matches[0]] = text
    require(None not in budgets.values(), 'a budget is missing; give "budget" or --budget')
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
    require(type(value) in (str, int), f"{what}: {shown(value)} is not a name")
    return value if isinstance(value, str) else str(Decimal(value))


def mixture(given: Any, what: str) -> Mixture:
    require(isinstance(given, dict), f"{what}: expected {{name: probability}}")
    ratios = {key: number(x, what) for key, x in given.items()}
    require(all(p >= 0 for p, _ in ratios.values()), f"{what}: a probability is negative")
    whole = lcm(q for _, q in ratios.values())
    weights = {key: p * (whole // q) for key, (p, q) in ratios.items() if p}
    if (total := sum(weights.values())) != whole:
        raise Rejected(f"{what}: the probabilities sum to {rounded((total, whole))}, not exactly 1")
    return weights, whole


def count(value: object, what: str, most: int) -> int:
    p, q = number(value, what)
    require(q <= p <= most * q and p % q == 0, f"{what} is not a whole number from 1 to {most:,}")
    return p // q


RATIO = re.compile(r"([+-]?)([0-9]+) */ *([+-]?)([0-9]+)")
DECIMAL = re.compile(r"([+-]?)(?=\.?[0-9])([0-9]*)(?:\.([0-9]*))?(?:[eE]([+-]?[0-9]+))?")
power_of_5: Callable[[int], int] = lru_cache(maxsize=64)(lambda exponent: 5**exponent)


def number(value: object, what: str) -> Ratio:
    if isinstance(value, str | Decimal):
        text = str(value).strip()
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
    for q in set(denominators):
        if common % q:
            common = math.lcm(common, q)
    return common


def mean(weights: Mixture, values: dict[str, int], scale: int) -> int:
    """The weighted mean times `scale`, which is a multiple of the weights' sum."""
    return sum(w * values[key] for key, w in weights[0].items()) * (scale // weights[1])


def times(factor: int, x: Ratio) -> Ratio:
    return factor * x[0], x[1]


def add(*terms: Ratio) -> Ratio:
    p, q = 0, 1
    for a, b in terms:
        p, q = p * b + a * q, q * b
    return p, q


def compare(x: Ratio, y: Ratio) -> int:
    """An integer with the sign of x − y."""
    return x[0] - y[0] if x[1] == y[1] else x[0] * y[1] - y[0] * x[1]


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


class DecimalText(str):
    """A JSON number with a point or an exponent. It keeps its digits, and is not a name."""


def read_json(path: str) -> Any:
    def unique(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        if len(fields := dict(pairs)) < len(pairs):
            ((key, _),) = Counter(key for key, _ in pairs).most_common(1)
            raise Rejected(f"duplicate key {shown(key)}")
        return fields

    try:
        with open(path, "rb") as file:
            return json.load(file, object_pairs_hook=unique, parse_int=str, parse_float=DecimalText)
    except (OSError, ValueError, RecursionError) as error:
        raise Rejected(f"cannot read it: {getattr(error, 'strerror', error)}") from None


def main() -> int:
    parser = argparse.ArgumentParser(description="Check a result of `exactcmdp solve` by duality.")
    parser.add_argument("model", help="an exact JSON model, as `exactcmdp convert` writes it")
    parser.add_argument("result", help="the output of `exactcmdp solve --json`")
    parser.add_argument("--budget", action="append", default=[], help="B, >=B or NAME=B")
    parser.add_argument("--json", action="store_true", help="print one JSON object")
    given = parser.parse_args()
    try:
        model = Model(read_json(path := given.model), given.budget)
        result = read_json(path := given.result)
    except Rejected as error:
        print(f"error: {path}: {error}", file=sys.stderr)
        return 2
    try:
        valid, reason = True, check(model, result)
    except Rejected as error:
        valid, reason = False, str(error)
    budget = model.budgets.get(None, model.budgets)
    summary = f"{'valid' if valid else 'rejected'}: {reason}\nbudget checked: {json.dumps(budget)}"
    print(
        json.dumps({"valid": valid, "reason": reason, "budget": budget}) if given.json else summary
    )
    return 0 if valid else 1


if __name__ == "__main__":
    sys.exit(main())
