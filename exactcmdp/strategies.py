"""A Hypothesis strategy for small models full of ties. It needs the `hypothesis` extra.

Hypothesis shrinks by deleting and lowering its own draws. So a model is drawn as nested lists, of
steps, states and actions, and a successor as an index modulo the number of states that are left:
deleting a step, a state or an action always leaves a valid model.
"""

from collections import Counter
from collections.abc import Sequence
from fractions import Fraction
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

from exactcmdp.arithmetic.rationals import to_count, to_rational
from exactcmdp.errors import import_extra, located
from exactcmdp.model import Model, Row, build_model

if TYPE_CHECKING:
    from hypothesis import strategies as st
else:
    st = import_extra("hypothesis.strategies", "hypothesis")

__all__ = ["models"]

# A model's payoffs are multiples of 1/d for one d of these. The coarser, the more ties.
_DENOMINATORS = (1, 2, 4, 12)
_SMOOTHINGS = (Fraction(0), Fraction(1, 5))
_MOST_MOVES = 3


class _Action(NamedTuple):
    payoffs: tuple[Fraction, ...]  # the reward, then the costs
    moves: list[int]  # equally likely successors, which may repeat


def models(
    *,
    states: int = 3,
    actions: int = 3,
    horizon: int = 3,
    constraints: "int | st.SearchStrategy[int]" = 1,
    smoothing: bool = True,
    signs: bool = False,
    stationary: bool = False,
    jitter: object = 0,
) -> "st.SearchStrategy[Model]":
    """Models with at most `states` states a step, `actions` actions a state and `horizon` steps.

    Rewards and costs lie on a coarse grid in [0, 1]. Budgets are drawn blindly, so a model may be
    infeasible. `constraints` is their exact number, or a strategy for it.

    `smoothing` allows α = 1/5, and `signs` allows `minimize` and `>=` budgets. A `stationary`
    model has the same rows at every step. `jitter` is a number, or a strategy for one: each payoff
    may move off the grid by that much, which turns ties into near ties.
    """
    for name, size in {"states": states, "actions": actions, "horizon": horizon}.items():
        with located(name):
            to_count(size, least=1)

    # One draw for a whole transition: the time to shrink grows with the number of draws.
    moves = st.integers(0, _MOST_MOVES * states**_MOST_MOVES - 1).map(partial(_moves, states))

    @st.composite
    def small_models(draw: st.DrawFn) -> Model:
        def drawn(option: object) -> object:
            return draw(option) if isinstance(option, st.SearchStrategy) else option

        with located("constraints"):
            m = to_count(drawn(constraints))
        with located("jitter"):
            shift = to_rational(drawn(jitter))
        d = draw(st.sampled_from(_DENOMINATORS))
        shifts = (0, shift, -shift) if shift else (0,)
        payoff = st.sampled_from([Fraction(k, d) + by for by in shifts for k in range(d + 1)])
        action = st.tuples(st.tuples(*[payoff] * (1 + m)), moves).map(_Action._make)
        step = st.lists(st.lists(action, min_size=1, max_size=actions), min_size=1, max_size=states)
        if stationary:
            steps = [draw(step)] * draw(st.integers(1, horizon))
        else:
            steps = draw(st.lists(step, min_size=1, max_size=horizon))

        def budget() -> str:
            sense = ">=" if signs and draw(st.booleans()) else ""
            return f"{sense}{Fraction(draw(st.integers(1, 3 * len(steps))), 4)}"

        return build_model(
            _rows(steps, stationary),
            horizon=len(steps),
            initial=_distribution(draw(moves), len(steps[0])),
            budget=_named([budget() for _ in range(m)]),
            smoothing=draw(st.sampled_from(_SMOOTHINGS)) if smoothing else 0,
            minimize=signs and draw(st.booleans()),
        )

    return small_models()


def _moves(states: int, code: int) -> list[int]:
    """In base `states`, the leading digit tells how many of the others to read."""
    count = 1 + code // states**_MOST_MOVES
    return [code // states**place % states for place in range(count)]


def _rows(steps: Sequence[list[list[_Action]]], stationary: bool) -> list[Row]:
    return [
        Row(
            f"s{s}",
            f"a{a}",
            action.payoffs[0],
            _named(action.payoffs[1:]),
            _distribution(action.moves, len(steps[step])) if step < len(steps) else None,
            None if stationary else step,
        )
        for step, states in enumerate(steps[:1] if stationary else steps, start=1)
        for s, actions in enumerate(states)
        for a, action in enumerate(actions)
    ]


def _distribution(moves: list[int], states: int) -> dict[str, Fraction]:
    counts = Counter(move % states for move in moves)
    return {f"s{s}": Fraction(counts[s], len(moves)) for s in sorted(counts)}


def _named(values: Sequence[object]) -> object:
    return values[0] if len(values) == 1 else {f"c{i}": value for i, value in enumerate(values)}
