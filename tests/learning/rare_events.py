"""A known truth with a rare event, and every source of samples that `learn` can have of it.

Each move from `ok` has a chance of 1/100 to lead to the rare state, for good. That is `end`, which
loses all later reward, or `crash`, which also costs 1 a step. The hundred samples of `ok` miss it
37% of the time. Policies are evaluated here, and only the true optimum comes from the package.
"""

import random
import warnings
from collections import Counter
from fractions import Fraction
from functools import cache
from typing import NamedTuple

from exactcmdp import Row, Simulator, build_model, learn, solve
from exactcmdp.formats import load_source

H, DISCOUNT, N, RARE = 40, Fraction(39, 40), 50, Fraction(1, 100)
ACTIONS, BUDGETS = ("go", "wait"), {"harm": 25, "fuel": 15}
# The means of the coins for reward, harm and fuel
PAYOFFS = {
    ("ok", "go"): (1, 0, 0.5),
    ("ok", "wait"): (0.75, 0, 0),
    **{("crash", action): (0, 1, 0) for action in ACTIONS},
    **{("end", action): (0, 0, 0) for action in ACTIONS},
}


def _draw(rng, rare, state, action):
    successor = rare if state == rare or rng.random() < 0.01 else "ok"
    return successor, [int(rng.random() < mean) for mean in PAYOFFS[state, action]]


def _rows(states=("ok",), steps=(None,)):
    """N independent samples of each row."""

    def lines(rng, rare):
        for step, state, action in ((h, s, a) for h in steps for s in states for a in ACTIONS):
            for _ in range(N):
                successor, payoffs = _draw(rng, rare, state, action)
                yield {"step": step, "state": state, "action": action, "next": successor}, payoffs

    return lines


def _episodes(rng, rare, limit=8):
    """Random play, cut off after `limit` steps. If there are crashes, one episode starts in one."""
    for episode, state in enumerate(["crash"] * (rare == "crash") + ["ok"] * (2 * N // limit)):
        for step in range(limit):
            action = rng.choice(ACTIONS)
            successor, payoffs = _draw(rng, rare, state, action)
            cells = {"episode": episode, "step": step, "state": state, "action": action}
            yield cells | {"next": successor, "timeouts": step == limit - 1}, payoffs
            if (state := successor) == "end":
                break


# name: (its lines, its rare state, its columns, its flags)
LOGS = {
    "done": (_rows(), "end", "state action next done", {}),
    "terminal flag": (_rows(), "end", "state action next", {"terminal": "end"}),
    "count of 0": (_rows(), "crash", "state action next count", {"unseen_terminal": True}),
    "all states": (_rows(["ok", "crash"]), "crash", "obs actions next_obs", {}),
    "steps": (_rows(steps=range(1, H + 1)), "end", "step state action next done count", {}),
    "episodes": (_episodes, "crash", "episode state action next", {}),
    "no next": (_episodes, "crash", "episode state action", {}),
    "time-outs": (_episodes, "end", "obs actions terminals timeouts", {}),
    "pooled steps": (_episodes, "end", "step state action next done", {"horizon": "inf"}),
}
_SAME_AS = {"obs": "state", "actions": "action", "next_obs": "next", "terminals": "done"}


class Case(NamedTuple):
    source: str  # a key of LOGS, or "model" or "simulator", with or without "pooled"
    constraints: int = 1
    discounted: bool = False

    @property
    def rare(self):
        return LOGS[self.source][1] if self.source in LOGS else "crash"

    @property
    def flags(self):
        budget = dict(list(BUDGETS.items())[: self.constraints])
        length = {"discount": DISCOUNT} if self.discounted else {"horizon": H}
        return {"initial": "ok", "budget": budget, **length}

    def true_model(self):
        successors = {"ok": {"ok": 1 - RARE, self.rare: RARE}, self.rare: {self.rare: 1}}
        rows = [
            Row(s, a, reward, dict(zip(self.flags["budget"], costs, strict=False)), successors[s])
            for (s, a), (reward, *costs) in PAYOFFS.items()
            if s in successors
        ]
        return build_model(rows, **self.flags)

    def log(self, rng, folder):
        lines, rare, header, flags = LOGS[self.source]
        columns = [_SAME_AS.get(x, x) for x in header.split() if x != "count"]
        text = []
        for cells, payoffs in lines(rng, rare):
            cells["done"] = cells["next"] == "end"
            if cells["done"] and "done" in columns:
                cells["next"] = ""
            text.append([*map(cells.get, columns), *payoffs[: 1 + self.constraints]])
        names = [x for x in header.split() if x != "count"]
        names += ["reward", *(f"cost:{name}" for name in self.flags["budget"])]
        if "count" in header:
            names.append("count")
            text = [[*cells, k] for cells, k in Counter(map(tuple, text)).items()]
        if self.source == "count of 0":
            text.append(["ok", "go", "crash", *[0] * (self.constraints + 2)])
        path = folder / "log.csv"
        path.write_text("\n".join(",".join(map(str, cells)) for cells in [names, *text]))
        return load_source(path, **self.flags | flags)

    def learned(self, seed, folder, edit=lambda log: log):
        rng = random.Random(seed)
        options = {"guarantee": True, "perturb": False, "theta": "exact", "zeta": "1/100"}

        def simulate(step, state, action, _):
            successor, (reward, *costs) = _draw(rng, "crash", state, action)
            return successor, reward, dict(zip(self.flags["budget"], costs, strict=False))

        with warnings.catch_warnings(action="ignore"):
            if self.source in LOGS:
                return learn(edit(self.log(rng, folder)), **options)
            options |= {"samples": N, "seed": seed}
            options |= {"pool": True} if "pooled" in self.source else {}
            if "model" in self.source:
                return learn(self.true_model(), rewards="bernoulli", **options)
            shape = {"states": ["ok", "crash"], "actions": ACTIONS}
            return learn(Simulator(simulate, **shape, **self.flags), **options)

    def true_totals(self, policy):
        """In floats. What is played in the rare state changes nothing."""
        at_ok, totals = 1.0, [0.0] * 3
        for step in range(1, 1500 if self.discounted else H + 1):
            weight = float(DISCOUNT) ** (step - 1) if self.discounted else 1
            played = policy["ok" if self.discounted else (step, "ok")]
            shares = [(("ok", action), at_ok * float(p)) for action, p in played.items()]
            for pair, share in [*shares, ((self.rare, "go"), 1 - at_ok)]:
                totals = [
                    x + weight * share * y for x, y in zip(totals, PAYOFFS[pair], strict=True)
                ]
            at_ok *= 0.99
        return totals

    def is_wrong(self, learned):
        """Whether any of the guarantee's bounds misses the truth."""
        bounds = learned.guarantee
        if bounds.optimum < _optimum(self):
            return True
        if learned.policy is None:
            return False
        value, *costs = self.true_totals(learned.policy)
        return value < bounds.value or any(x > y for x, y in zip(costs, bounds.costs, strict=False))


@cache
def _optimum(case):
    return solve(case.true_model()).value


def _exists(case):
    if case.source in ("steps", "pooled model", "pooled simulator"):
        return not case.discounted
    return case.discounted or case.source != "pooled steps"


_SOURCES = ["model", "pooled model", "simulator", "pooled simulator", *LOGS]
CASES = [
    case
    for case in (
        Case(x, m, discounted) for discounted in (False, True) for x in _SOURCES for m in (1, 2)
    )
    if _exists(case)
]
