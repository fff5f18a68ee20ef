"""Models and independent answers that many tests share. Only `Fraction` does arithmetic here."""

import itertools
import json
from dataclasses import replace
from fractions import Fraction

from click.testing import CliRunner
from hypothesis import strategies as st

from exactcmdp.arithmetic.column import Column
from exactcmdp.cli import main
from exactcmdp.strategies import models

WEATHER = {
    "format": "exactcmdp/1",
    "horizon": 2,
    "initial": "start",
    "budget": "1/2",
    "rows": [
        {"step": 1, "state": "start", "action": "go", "next": {"dry": "2/3", "wet": "1/3"}},
        {"step": 2, "state": "dry", "action": "run", "reward": 1, "cost": 0.6},
        {"step": 2, "state": "dry", "action": "walk", "reward": "1/4"},
        {"step": 2, "state": "wet", "action": "run", "reward": 1, "cost": 1},
        {"step": 2, "state": "wet", "action": "walk", "reward": "1/4"},
    ],
}
# Running when wet trades 3/4 of reward for each unit of cost, which is the multiplier.
WEATHER_RESULT = {
    "format": "exactcmdp-result/1",
    "status": "optimal",
    "budget": "1/2",
    "value": "33/40",
    "cost": "1/2",
    "multiplier": "3/4",
    "policy": [
        {"step": 1, "state": "start", "actions": {"go": "1"}},
        {"step": 2, "state": "dry", "actions": {"run": "1"}},
        {"step": 2, "state": "wet", "actions": {"run": "3/10", "walk": "7/10"}},
    ],
}


def run_cli(*arguments):
    """Run a command in this process. The result has exit_code, stdout and stderr."""
    return CliRunner().invoke(main, [str(a) for a in arguments], catch_exceptions=False)


def run_json(*arguments):
    return json.loads(run_cli(*arguments, "--json").stdout)


def action_table(model):
    """{(step, state): {action: ((reward, cost, …), smoothed transition)}}."""
    rows = list(model.rows(per_step=True))
    alpha = Fraction(model.smoothing)
    table = {}
    for row in rows:
        following = {other.state for other in rows if other.step == row.step + 1}
        moves = {s: (1 - alpha) * row.next.get(s, 0) + alpha / len(following) for s in following}
        costs = row.cost.values() if isinstance(row.cost, dict) else [row.cost]
        table.setdefault((row.step, row.state), {})[row.action] = ((row.reward, *costs), moves)
    return table


def deterministic_policies(table):
    for actions in itertools.product(*table.values()):
        yield {pair: {action: 1} for pair, action in zip(table, actions, strict=True)}


def value_vectors(table, policy):
    """{(step, state): (value, cost, …)} by the textbook recursion."""
    values = {}
    for step, state in sorted(table, reverse=True):
        terms = [
            [
                p * (x + sum(q * values[step + 1, s][i] for s, q in moves.items()))
                for i, x in enumerate(payoffs)
            ]
            for action, p in policy[step, state].items()
            for payoffs, moves in [table[step, state][action]]
        ]
        values[step, state] = tuple(map(sum, zip(*terms, strict=True)))
    return values


def from_start(model, values):
    terms = [[p * x for x in values[1, state]] for state, p in model.initial.items()]
    return tuple(map(sum, zip(*terms, strict=True)))


@st.composite
def flat_models(draw, **options):
    """The reward is the first cost or nothing, so that the optimal face is large."""
    model, pays = draw(models(states=2, signs=True, **options)), draw(st.booleans())
    layers = (
        replace(layer, reward=layer.costs[0] if pays else Column.of([0] * len(layer.actions)))
        for layer in model.layers
    )
    return replace(model, layers=tuple(layers))
